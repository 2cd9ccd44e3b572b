//! What must hold of any result, whatever the input was.

use gep::prelude::*;
use gep::{Complex64, EquivalentModel, Law, Spectrum, Symmetric};

use super::tally::Tally;
use crate::common::rng;

/// The relative error that is put down to rounding.
const ROUNDING: f64 = 1e-9;
/// The absolute error that is put down to underflow.
const UNDERFLOW: f64 = 1e-300;
/// The Stieltjes transform is tested at least this far from the real axis, as a share of the law's reach.
const LEAST_HEIGHT: f64 = 1e-6;
/// A law that reaches less far counts as reaching this far, so that 1/height² does not overflow.
const LEAST_REACH: f64 = 1e-100;
/// That near the axis, the transform may exceed its bound by this share.
const TRANSFORM_SLACK: f64 = 1e-3;

/// The law is a probability law, as far as `x` and x + iy show. Only a numeric law may lack an upper edge.
#[track_caller]
pub fn assert_sound_law(law: &Law, x: f64, y: f64) {
    let (low, edge) = law.support();
    let high = if edge == f64::INFINITY { law.quantile(1.0 - 1e-12) } else { edge };
    assert!(low.is_finite() && high.is_finite() && low <= high, "the support of {law}");
    assert!((low..=high).contains(&law.sample(&mut rng(0))), "a draw of {law}");

    let cdf = law.cdf(x);
    let pdf = law.pdf(x);
    assert!(if x.is_nan() { cdf.is_nan() } else { (0.0..=1.0).contains(&cdf) }, "cdf({x}) = {cdf} for {law}");
    assert!(if x.is_nan() { pdf.is_nan() } else { pdf >= 0.0 }, "pdf({x}) = {pdf} for {law}");

    let quantile = law.quantile(x);
    let is_probability = (0.0..=1.0).contains(&x);
    assert_eq!((low..=edge).contains(&quantile), is_probability, "quantile({x:e}) = {quantile:e} for {law}");

    let reach = high.max(-low);
    let slack = ROUNDING * reach + UNDERFLOW;
    assert!((low - slack..=high + slack).contains(&law.mean()), "mean {} for {law}", law.mean());
    assert!(law.standard_deviation() <= high - low + slack, "the deviation of {law}");
    assert!(law.moment(4) >= 0.0, "the fourth moment of {law}");

    // Every probability law has |G(x + iy)| ≤ 1/|y|, and Im G has the sign opposite to y's.
    if x.is_finite() && y.is_finite() && y.abs() > LEAST_HEIGHT * reach.max(LEAST_REACH) {
        let transform = law.stieltjes(Complex64::new(x, y));
        assert!(transform.norm() <= (1.0 + TRANSFORM_SLACK) / y.abs(), "G = {transform} for {law}");
        assert!(transform.im * y.signum() <= ROUNDING * transform.norm(), "G = {transform} for {law}");
    }
}

/// The call often gives a matrix, and that is always finite and symmetric.
#[track_caller]
pub fn assert_sound_matrix(tally: Tally, result: gep::Result<Symmetric>) {
    let Some(matrix) = tally.ok(result) else { return };
    let entries = matrix.view();

    assert!(entries.iter().all(|entry| entry.is_finite()), "{entries}");
    assert_eq!(entries, entries.t());
}

/// The spectrum has `count` finite eigenvalues, in ascending order.
#[track_caller]
pub fn assert_sound_spectrum(spectrum: &Spectrum, count: usize) {
    let eigenvalues = spectrum.eigenvalues();

    assert_eq!(eigenvalues.len(), count);
    assert!(eigenvalues.is_sorted() && eigenvalues.iter().all(|value| value.is_finite()), "{eigenvalues:?}");
}

/// The model's outliers at a size are numbers in ascending order, and are refused only without a fourth moment.
#[track_caller]
pub fn assert_sound_outliers(tally: Tally, model: &EquivalentModel, size: usize) {
    let result = tally.ok(model.try_outliers(size));
    assert_eq!(result.is_some(), model.coefficients().has_fourth_moment, "{model:?}");

    let outliers = result.unwrap_or_default();
    assert!(outliers.is_sorted() && !outliers.iter().any(|outlier| outlier.is_nan()), "{outliers:?} for {model:?}");
    assert_eq!(model.outliers(size), outliers);
}

/// The bulk of a spectrum of `trials` draws lacks the outliers of each, unless nothing would be left.
#[track_caller]
pub fn assert_sound_bulk(model: &EquivalentModel, spectrum: &Spectrum, trials: usize) {
    let count = spectrum.eigenvalues().len();
    let outlier_count = trials * model.outliers(count / trials).len();
    let bulk_count = if outlier_count < count { count - outlier_count } else { count };

    assert_sound_spectrum(&model.bulk(spectrum), bulk_count);
}
