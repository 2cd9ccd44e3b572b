//! The evidence behind a verdict.

use super::chart::Series;
use super::distribution::distribution;
use super::figure::{Figure, curves};
use super::histogram::spectrum;
use crate::check::Report;
use crate::error::{Error, Result};
use crate::setting::Convergence;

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
