//! Carrying a setting from its own dimensions to others.

use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg;

/// `count` values with about this law: the means of as many slices of equal mass. No far atom is lost on the way.
pub(super) fn resample(law: &Law, count: usize) -> Result<Vec<f64>> {
    let mut values = linalg::zeroed(error::count("the size", count, 1 << 26)?)?;
    let mut start = 0.0;
    for &(x, _) in law.atoms() {
        let end = law.cdf(x) * count as f64;
        let end = if (end - end.round()).abs() < 1e-6 { end.round() } else { end };
        for (index, value) in values.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            *value += x * (end.min(index as f64 + 1.0) - f64::max(start, index as f64));
        }
        start = end;
    }
    Ok(values)
}

/// A dimension multiplied by a factor.
pub(super) fn scale(dimension: usize, factor: f64) -> usize {
    if factor == 1.0 { dimension } else { ((dimension as f64 * factor).round() as usize).max(1) }
}

/// The size N from which a setting converges at its rate, where N is `ratio` times the effective number of inputs d.
///
/// Inner products look normal from d = 32. Their squares span d²/2 dimensions, which must well exceed N.
pub(super) fn least_size(ratio: f64) -> usize {
    (32.0 * ratio).max(4.0 * ratio * ratio).ceil() as usize
}
