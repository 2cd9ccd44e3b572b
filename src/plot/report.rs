//! The evidence behind a verdict.

use super::distribution::distribution;
use super::figure::{Figure, curves};
use super::histogram::spectrum;
use super::series::Series;
use crate::check::{Report, Step};
use crate::error::{Error, Result};
use crate::setting::Convergence;

/// A report's spectrum, its residual spectrum, and one draw's gap against N.
///
/// A report without a residual spectrum gets one chart, of [`distribution`] functions. For given rows, that compares the
/// real spectrum with the pooled spectrum of the Gaussian twins, or with the law if one was claimed.
///
/// # Errors
///
/// The report holds no trials.
pub fn report(report: &Report) -> Result<Figure> {
    const NO_TRIALS: Error = Error::Empty { name: "the report's list of trials" };

    let (esd, law) = report.spectrum().ok_or(NO_TRIALS)?;
    let largest = report.steps().last().ok_or(NO_TRIALS)?;
    let heading = format!("{}: Y at N = {}", report.verdict(), largest.size);

    let Convergence::Limit { rate, .. } = report.convergence() else {
        return Ok(distribution(esd, &[("pooled twins, or the claimed law", law)])?.title(&heading));
    };
    let Some((residual, residual_law)) = report.residual_spectrum() else {
        return Ok(distribution(esd, &[("model", law)])?.title(&heading));
    };

    let whole = spectrum(esd, &[("model", law)])?.title(&heading);
    let noise = spectrum(residual, &[("noise alone", residual_law)])?.title("Y − αX");
    Ok(whole.beside(noise).beside(gaps(report.steps(), rate)))
}

/// One draw's gap at each size, beside the line N^(−rate) that a true model would follow from the first size.
fn gaps(steps: &[Step], rate: f64) -> Figure {
    let first = steps[0];
    let expected_gap = |size: usize| first.gap.value * (first.size as f64 / size as f64).powf(rate);
    let line = steps.iter().map(|step| (step.size as f64, expected_gap(step.size)));

    let expected = Series::curve(&format!("a true model: slope −{rate}"), line);
    let seen = Series::measured("simulation", steps.iter().map(|step| (step.size as f64, step.gap)));
    curves("N", "quantile gap / standard deviation", [expected, seen]).log_x().log_y().title("Gap of one draw")
}
