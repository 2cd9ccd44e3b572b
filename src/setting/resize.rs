//! Carrying a setting from its own dimensions to others.

use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg;

/// The most values that are resampled, 512 MiB.
const MAX_VALUES: usize = 1 << 26;
/// A slice's end that is this close to a whole number is that number, so that equal masses stay whole.
const RANK_ROUNDING: f64 = 1e-6;

/// `count` values with about this law of atoms, in ascending order: the means of as many slices of equal mass.
///
/// No far atom is lost on the way.
pub(super) fn resample(law: &Law, count: usize) -> Result<Vec<f64>> {
    let mut values = linalg::zeroed(error::count("the size", count, MAX_VALUES)?)?;
    // Each atom covers the ranks from `start` to `end`, and adds to the slices that those overlap.
    let mut start = 0.0;
    for &(location, _) in law.atoms() {
        let end = law.cdf(location) * count as f64;
        let end = if (end - end.round()).abs() < RANK_ROUNDING { end.round() } else { end };
        for (slice, value) in values.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            let overlap = end.min(slice as f64 + 1.0) - f64::max(start, slice as f64);
            *value += location * overlap;
        }
        start = end;
    }
    Ok(values)
}

/// A dimension multiplied by a factor.
pub(super) fn scale(dimension: usize, factor: f64) -> usize {
    if factor == 1.0 { dimension } else { ((dimension as f64 * factor).round() as usize).max(1) }
}
