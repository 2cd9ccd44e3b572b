//! Figures as SVG, one call each. This module needs the default feature `plot`.
//!
//! ```
//! use gep::{Goe, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let esd = Goe::new(300)?.pooled_spectrum(relu, 4, &mut ChaCha8Rng::seed_from_u64(1))?;
//! let figure = plot::spectrum(&esd, &[("αX + βZ", &gep::equivalent_model(relu)?.law())])?;
//! assert!(figure.title("ReLU of a GOE").to_svg().contains("4 outliers"));
//! # Ok::<(), gep::Error>(())
//! ```

mod axis;
mod figure;
mod histogram;
mod render;

use figure::Chart;
pub use figure::{Figure, Series};
pub use histogram::spectrum;

use crate::check::Report;
use crate::error::{self, Error, Result};
use crate::hermite::Expansion;
use crate::law::Law;
use crate::setting::Convergence;
use crate::spectrum::Spectrum;

/// Any curves and measured points on one pair of axes. The n-th curve and the n-th set of points share a colour.
///
/// There are 12 colours.
pub fn curves(x_label: &str, y_label: &str, series: impl IntoIterator<Item = Series>) -> Figure {
    Chart::new(x_label, y_label, series.into_iter().collect()).into()
}

/// σ, and the sum of an expansion's known terms, for |x| ≤ 4.
pub fn expansion(sigma: impl Fn(f64) -> f64, expansion: &Expansion) -> Figure {
    let of = |function: &dyn Fn(f64) -> f64| grid(-4.0, 4.0).map(|x| (x, function(x))).collect::<Vec<_>>();
    let exact = Series::curve("σ", of(&sigma));
    let series = Series::curve(&format!("expansion to degree {}", expansion.degree()), of(&|x| expansion.evaluate(x)));
    // A polynomial runs away where the weight is small, so σ alone sets the range.
    let (low, high) = Chart::extent(exact.points.iter().map(|point| point.y));
    let y_range = Some((low - 0.25 * (high - low), high + 0.45 * (high - low)));
    Chart { y_range, ..Chart::new("x", "σ(x)", vec![exact, series]) }.into()
}

/// A report's spectrum, its residual spectrum, and one draw's gap against N.
///
/// For given rows, the spectrum's [`distribution`] function.
///
/// # Errors
///
/// The report holds no trials.
pub fn report(report: &Report) -> Result<Figure> {
    let (Some((esd, law)), Some(last)) = (report.spectrum(), report.steps().last()) else {
        return Err(Error::Empty { name: "the report's list of trials" });
    };
    let heading = format!("{}: Y at N = {}", report.verdict(), last.size);
    let (Some((residual, residual_law)), Convergence::Limit { rate, .. }) =
        (report.residual_spectrum(), report.convergence())
    else {
        return Ok(distribution(esd, &[("model", law)])?.title(&heading));
    };
    let figure = spectrum(esd, &[("model", law)])?.title(&heading);
    let first = report.steps()[0];
    let declared = report
        .steps()
        .iter()
        .map(|step| (step.size as f64, first.gap.value * (first.size as f64 / step.size as f64).powf(rate)));
    let seen = Series::measured("simulation", report.steps().iter().map(|step| (step.size as f64, step.gap)));
    let gaps = curves(
        "N",
        "quantile gap / standard deviation",
        [Series::curve(&format!("a true model: slope −{rate}"), declared), seen],
    );
    Ok(figure
        .beside(spectrum(residual, &[("noise alone", residual_law)])?.title("Y − αX"))
        .beside(gaps.log_x().log_y().title("Gap of one draw")))
}

/// The distribution functions of an ESD and of some laws, on a logarithmic axis if no eigenvalue is negative.
///
/// The spectra of real data span too many decades for a histogram.
///
/// # Errors
///
/// There are more than 12 laws.
pub fn distribution(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), render::COLOURS.len())?;
    let is_positive = esd.quantile(0.0) >= -esd.resolution() && esd.quantile(1.0) > 0.0;
    let shown = |&x: &f64| !is_positive || x > esd.resolution();
    let points: Vec<f64> = grid(0.0, 1.0).map(|level| esd.quantile(level)).filter(shown).collect();
    let seen = points.iter().step_by(12).chain(points.last()).map(|&x| (x, esd.cdf(x)));
    let mut series = vec![Series::points("simulation", seen)];
    series.extend(laws.iter().map(|(label, law)| Series::curve(label, points.iter().map(|&x| (x, law.cdf(x))))));
    let chart = Chart::new("eigenvalue", "distribution function", series);
    Ok(Chart { log_x: is_positive, y_range: Some((0.0, 1.19)), ..chart }.into())
}

/// Points enough for a smooth curve.
fn grid(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..=500).map(move |i| low + (high - low) * (f64::from(i) / 500.0))
}
