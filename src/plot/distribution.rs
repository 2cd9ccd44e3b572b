//! The distribution function of an ESD, beside those of its laws.

use super::chart::Chart;
use super::figure::Figure;
use super::scale::{Extent, Scale};
use super::series::Series;
use super::style::DISTINCT_CURVES;
use crate::error::{self, Result};
use crate::law::Law;
use crate::spectrum::Spectrum;

/// A distribution function's range, and room for a dot at 1.
const HEIGHTS: Extent = Extent { low: 0.0, high: 1.05 };
/// The ESD gets a dot at one point in this many of the curves' grid, so that the dots stand apart.
const POINTS_PER_DOT: usize = 12;

/// The distribution functions of an ESD and of some laws, on a logarithmic axis if no eigenvalue is negative.
///
/// Unlike a histogram it needs no bins, and shows the Kolmogorov distance directly.
///
/// # Errors
///
/// There are more than 36 laws.
pub fn distribution(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), DISTINCT_CURVES)?;

    // A logarithmic axis has no place for the eigenvalues that are 0 up to rounding.
    let is_positive = esd.quantile(0.0) >= -esd.resolution() && esd.quantile(1.0) > 0.0;
    let is_shown = |&x: &f64| !is_positive || x > esd.resolution();
    let points: Vec<f64> = Extent::UNIT.grid().map(|level| esd.quantile(level)).filter(is_shown).collect();

    let seen = points.iter().step_by(POINTS_PER_DOT).chain(points.last()).map(|&x| (x, esd.cdf(x)));
    let mut series = vec![Series::points("simulation", seen)];
    series.extend(laws.iter().map(|(label, law)| Series::curve(label, points.iter().map(|&x| (x, law.cdf(x))))));

    let mut chart = Chart { own_heights: Some(HEIGHTS), ..Chart::new("eigenvalue", "distribution function", series) };
    chart.x.scale = is_positive.then_some(Scale::Log);
    Ok(chart.into())
}
