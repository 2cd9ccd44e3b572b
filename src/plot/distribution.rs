//! The distribution function of an ESD, beside those of its laws.

use super::chart::{Chart, Extent, Scale, Series, grid};
use super::figure::Figure;
use super::render;
use crate::error::{self, Result};
use crate::law::Law;
use crate::spectrum::Spectrum;

/// The room above 1 is for the legend, and ends short of another tick.
const Y_RANGE: Extent = Extent { low: 0.0, high: 1.19 };
/// The ESD gets a dot at one point in this many of the curves' grid, so that the dots stand apart.
const POINTS_PER_DOT: usize = 12;

/// The distribution functions of an ESD and of some laws, on a logarithmic axis if no eigenvalue is negative.
///
/// The spectra of real data span too many decades for a histogram.
///
/// # Errors
///
/// There are more than 12 laws.
pub fn distribution(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), render::COLOURS.len())?;

    // A logarithmic axis has no place for the eigenvalues that are 0 up to rounding.
    let is_positive = esd.quantile(0.0) >= -esd.resolution() && esd.quantile(1.0) > 0.0;
    let is_shown = |&x: &f64| !is_positive || x > esd.resolution();
    let points: Vec<f64> = grid(0.0, 1.0).map(|level| esd.quantile(level)).filter(is_shown).collect();

    let seen = points.iter().step_by(POINTS_PER_DOT).chain(points.last()).map(|&x| (x, esd.cdf(x)));
    let mut series = vec![Series::points("simulation", seen)];
    series.extend(laws.iter().map(|(label, law)| Series::curve(label, points.iter().map(|&x| (x, law.cdf(x))))));

    let x_scale = if is_positive { Scale::Log } else { Scale::Linear };
    let chart = Chart::new("eigenvalue", "distribution function", series);
    Ok(Chart { x_scale, y_range: Some(Y_RANGE), ..chart }.into())
}
