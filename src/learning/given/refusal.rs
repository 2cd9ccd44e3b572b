//! Where the predictions end.
//!
//! The formulas assume that no single feature or row matters. That fails in three ways: a few features have most of the
//! leverage, a few rows do (or come several times), or the fit is within a few dimensions of interpolating. Each spoils only the share of the error
//! that comes from chance, so a firm penalty cures all three.
//!
//! The bounds were fitted to real fits on scikit-learn's bundled data sets and on synthetic rows.
//! `cargo bench --bench own_labels` judges them on other rows. Each test is written so that a NaN fails it.

use super::correction::Term;
use crate::error::{Error, Result};
use crate::learning::problem::Problem;

/// The largest next term that leaves the terms after it below 5%.
const LARGEST_TERM: f64 = 0.1;
/// The largest unevenness of the features, times the root of their share of the error. Beyond it rare features, such as
/// ReLUs that are 0 on nearly all rows, decide the error, and no series in 1/p sees them.
const MOST_UNEVENNESS: f64 = 0.15;
/// The least p − df₂, over the features' share of the error. For normal features without a penalty, the leading term is
/// off by one part in this many.
const LEAST_SPARE_WIDTH: f64 = 10.0;

/// The weights of the [`Doubts`]. Where their sum reaches 1, the error on other rows is off by about 15%.
const ROWS_WEIGHT: f64 = 2.0;
const REPEATS_WEIGHT: f64 = 6.0;
const FEATURES_WEIGHT: f64 = 9.0;
const SAMPLES_WEIGHT: f64 = 5.0;
const WIDTH_WEIGHT: f64 = 3.0;

pub(super) const LOST_MODES: Error = Error::Unsupported {
    request: "a prediction at so small a penalty",
    reason: "the fit would use parts of the features that are lost in the rounding of their kernel; raise the penalty, \
             scale the rows to variance 1, take a large constant off σ, or use `simulate`",
};

/// Refuses a width at which the variance over the features has no finite value.
pub(super) fn require_spare_width(spare: f64) -> Result<()> {
    if spare > 0.0 { Ok(()) } else { Err(Error::FewSpareDimensions { spare: 0.0 }) }
}

/// Refuses a fit on all rows whose error has no series in 1/p. Chance in the features makes this `share` of it.
pub(super) fn refuse_irregular_width(share: f64, spare: f64, unevenness: f64) -> Result<()> {
    let is_even = share == 0.0 || unevenness * share.sqrt() <= MOST_UNEVENNESS;
    let is_roomy = spare >= LEAST_SPARE_WIDTH * share;
    match (is_even, is_roomy) {
        (true, true) => Ok(()),
        (false, _) => Err(Error::UnevenFeatures),
        (true, false) => Err(Error::FewSpareDimensions { spare }),
    }
}

/// Refuses a next term so large that those after it matter too.
pub(super) fn refuse_large_term(term: &Term) -> Result<()> {
    if term.0.abs() <= LARGEST_TERM { Ok(()) } else { Err(Error::UnevenFeatures) }
}

/// What can spoil the error of a fit on rows that are picked at random.
pub(super) struct Doubts {
    /// The share of the error that comes from the chance of the rows and of the features.
    pub(super) chance_share: f64,
    /// The share that an infinite width would remove.
    pub(super) width_share: f64,
    /// df₁.
    pub(super) freedom: f64,
    /// n − df₂.
    pub(super) spare_samples: f64,
    /// p − df₂.
    pub(super) spare_width: f64,
    /// The variance, over its squared mean, of what is new in each row.
    pub(super) uneven_rows: f64,
    /// The picked rows that repeat another. They move the peak.
    pub(super) repeats: f64,
    /// The [unevenness](super::pilot::Pilot::unevenness) of the features.
    pub(super) uneven_features: f64,
}

impl Doubts {
    /// Refuses the fit if the doubts add up to more than 1, and names the largest.
    pub(super) fn refuse(&self) -> Result<()> {
        let per_spare_sample = self.chance_share / self.spare_samples;
        let of_rows =
            (ROWS_WEIGHT * self.uneven_rows * self.freedom + REPEATS_WEIGHT * self.repeats) * per_spare_sample;
        let of_features = FEATURES_WEIGHT * self.uneven_features * self.width_share;
        let of_peak = SAMPLES_WEIGHT * per_spare_sample + WIDTH_WEIGHT * self.width_share / self.spare_width;

        if of_rows + of_features + of_peak <= 1.0 {
            Ok(())
        } else if of_peak < 1.0 && of_rows > of_features.max(of_peak) {
            Err(Error::UnevenRows)
        } else if of_peak < 1.0 && of_features > of_peak {
            Err(Error::UnevenFeatures)
        } else {
            Err(Error::FewSpareDimensions { spare: self.spare_samples.min(self.spare_width).max(0.0) })
        }
    }
}

/// Names the rows' mean as the cause of uneven features, if it is dominant.
pub(super) fn blame_mean(error: Error, problem: &Problem) -> Error {
    match (&error, problem.data.dominant_mean()) {
        (Error::UnevenFeatures, Some(share)) => Error::UncentredRows { share },
        _ => error,
    }
}
