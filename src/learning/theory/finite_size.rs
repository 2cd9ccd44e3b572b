//! What the modes do not show at a finite size, and where that is too much for a prediction.
//!
//! Two effects raise a squared error. Each is a share of the part that comes from chasing the labels. That part is
//! Γ = df₂/n times the [error that the fit feels](super::case::Regression::felt_error).
//!
//! - *Unequal norms.* A sample's squared norm has the relative variance 2/d. Let the noise in its features grow as the
//!   power a of that, and its squared residual as the power b. A fit leans on the quiet samples and is tested on all. With
//!   x = df₁/n, that adds Γ·(2/d)·a·(a·x² + b·(1 − 2x)), the first order of the elliptical model. It is added to the
//!   prediction. Huber's fit is taken as a ridge regression at its own effective penalty.
//! - *The peak.* Near an interpolation threshold the least singular values fluctuate, which adds about Γ/(n − df₂). That is
//!   exact for least squares on normal features. It is only used to refuse.
//!
//! The limits are calibrated with `cargo bench --bench learning`.

use super::square::Shrinkage;
use super::sums::Freedom;
use crate::error::{Error, Result};
use crate::learning::problem::Problem;

/// The least effective dimension of nonlinear features: of normal data, and of data on a sphere.
const LEAST_DIRECTIONS: f64 = 20.0;
const LEAST_ON_SPHERE: f64 = 12.0;
/// The most that unequal norms may add to a squared error. Beyond it, their higher orders matter.
const MOST_OF_NORMS: f64 = 0.1;
/// The most that the peak may add.
const MOST_OF_PEAK: f64 = 0.04;

pub(super) fn refuse_few_directions(directions: f64, is_spherical: bool) -> Result<()> {
    let least = if is_spherical { LEAST_ON_SPHERE } else { LEAST_DIRECTIONS };
    if directions.round() >= least { Ok(()) } else { Err(Error::TooFewInputs { directions, least }) }
}

/// Refuses features that are far from normal vectors at this size: very few of them, or a σ with heavy tails.
///
/// `excess_kurtosis` is σ's. Its rare large values make some samples and some features much longer than the others.
pub(super) fn refuse_uneven_features(problem: &Problem, excess_kurtosis: f64, directions: f64) -> Result<()> {
    const LEAST_WIDTH: usize = 10;
    const MOST_SPREAD: f64 = 0.17;

    let reason = if problem.width.is_some_and(|width| width < LEAST_WIDTH) {
        "with fewer than 10 features, the error depends on the draw of each; `simulate` gives the answer"
    } else if excess_kurtosis * (directions.recip() + (problem.rank() as f64).recip()) > MOST_SPREAD {
        "σ's tails are too heavy for so few samples, inputs or features; `simulate` gives the answer"
    } else {
        return Ok(());
    };
    Err(Error::Unsupported { request: "a prediction at this size", reason })
}

/// Refuses a target that lies along a few strong directions of a covariance. Their square is then much of a sample's norm,
/// which nonlinear features see, and is far from a normal mode.
///
/// `weight` is the share of the data's variance in one such direction. `quadratic` is the variance of the link's quadratic
/// part over the predicted error without outliers.
pub(super) fn refuse_strong_target(weight: f64, quadratic: f64) -> Result<()> {
    const MOST_WEIGHT: f64 = 0.07;
    const MOST_OF_QUADRATIC: f64 = 0.02;

    if weight <= MOST_WEIGHT && weight * quadratic <= MOST_OF_QUADRATIC {
        return Ok(());
    }
    Err(Error::Unsupported {
        request: "a prediction for this covariance and target",
        reason: "the target lies along a few strong directions, so that it shows in the samples' norms; `simulate` gives \
                 the answer",
    })
}

/// The powers a and b above.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    pub(super) of_features: f64,
    pub(super) of_residuals: f64,
}

/// What unequal norms add, as a share of the error that a fit feels.
pub(super) fn of_norms(freedom: Freedom, samples: f64, growth: Growth, directions: f64) -> Result<f64> {
    let fitted = freedom.used / samples;
    let factor = freedom.squared / samples * (2.0 / directions) * growth.of_features;
    let of_features = factor * growth.of_features * fitted * fitted;
    if of_features > MOST_OF_NORMS {
        return Err(Error::TooFewInputs { directions, least: (directions * of_features / MOST_OF_NORMS).ceil() });
    }
    Ok(of_features + factor * growth.of_residuals * (1.0 - 2.0 * fitted))
}

/// Refuses a robust fit near its breakdown, where the draws that have the most outliers decide the mean error.
///
/// The outliers have this `share` on average, and `excess_at` gives the excess error at any other. A mean over the draws
/// is the error at the mean share only while that function is nearly straight.
pub(super) fn refuse_breakdown(
    share: f64,
    samples: f64,
    excess: f64,
    excess_at: impl Fn(f64) -> Result<f64>,
) -> Result<()> {
    /// The share is moved by this many of its standard deviations.
    const DEVIATIONS: f64 = 3.0;
    /// The most that the error there may lie above the straight line, relative to the excess. Real fits then have about a
    /// tenth more than is predicted.
    const MOST_BEND: f64 = 0.6;

    let step = DEVIATIONS * (share * (1.0 - share) / samples).sqrt();
    let fewer = (share - step).max(0.0);
    let more = (share + step).min(1.0);
    if fewer == share {
        return Ok(());
    }
    let straight = excess + (excess - excess_at(fewer)?) * (more - share) / (share - fewer);
    if excess_at(more)? - straight <= MOST_BEND * excess {
        return Ok(());
    }
    Err(Error::Unsupported {
        request: "a prediction at this size and penalty",
        reason: "a few more outliers would break the fit, so rare draws decide its mean error; raise the penalty, or use \
                 `simulate`",
    })
}

/// Refuses a squared error near the peak. An error that grows as the `power` of the penalty fluctuates the more.
pub(super) fn refuse_peak(shrinkage: &Shrinkage, samples: f64, power: f64) -> Result<()> {
    let spare_samples = shrinkage.distance_from_peak();
    let share = shrinkage.sums.freedom.squared / samples / spare_samples * (1.0 + 2.0 * power.max(0.0));
    if share <= MOST_OF_PEAK { Ok(()) } else { Err(Error::NearInterpolation { spare_samples }) }
}

/// Refuses deep features whose nonlinear part is not yet noise. They have no modes by degree.
pub(super) fn refuse_narrow_layers(directions: f64, rank: usize) -> Result<()> {
    const LEAST_OF_DEEP: f64 = 80.0;
    /// The least d² for each mode that is learned.
    const SQUARES_PER_MODE: f64 = 30.0;

    let least = (SQUARES_PER_MODE * rank as f64).sqrt().max(LEAST_OF_DEEP).ceil();
    if directions.round() >= least { Ok(()) } else { Err(Error::TooFewInputs { directions, least }) }
}

/// Refuses a fit whose offset few samples hold in place, as under the hinge with a large penalty. It then jumps from draw to
/// draw. Its `deviation` is relative to the labels, and its `share` is that of the variance s².
pub(super) fn refuse_loose_offset(deviation: f64, share: f64) -> Result<()> {
    const MOST_DEVIATION: f64 = 0.15;
    const MOST_SHARE: f64 = 0.15;

    if deviation <= MOST_DEVIATION || share <= MOST_SHARE {
        return Ok(());
    }
    Err(Error::Unsupported {
        request: "a prediction at this size and penalty",
        reason: "the loss is linear at nearly every sample, so the fit's offset jumps from draw to draw; lower the \
                 penalty, or use `simulate`",
    })
}
