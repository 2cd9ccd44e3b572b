//! Real fits: the weights a and the intercept c that minimise Σ ℓ(yᵢ, aᵀuᵢ + c) + penalty·‖a‖²/2.
//!
//! The features are first scaled and centred ([`design`]). The square loss then needs one linear system ([`square`]).
//! The other losses need a sequence of them, which [`space`] solves in the smaller of the two dimensions. Newton's
//! method drives that sequence for the logistic loss ([`logistic`]), and an interior-point method for the hinge and
//! Huber's loss ([`piecewise`], [`interior`] and [`ties`]). Before that, a smooth loss is tried by conjugate
//! [`gradients`], which need no linear system.

mod design;
mod gradients;
mod interior;
mod least_squares;
mod logistic;
mod piecewise;
mod space;
mod square;
#[cfg(test)]
mod tests;
mod ties;

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::Loss;
use crate::error::{Error, Result};
use crate::linalg::{self, product};
use design::Design;
use space::{Point, Space};

/// On features of order 1, a larger penalty only divides the weights. They are found at this one, and then divided.
const LARGEST_PENALTY: f64 = 1e100;

/// What a fit minimises. The intercept is not penalised.
///
/// A penalty of 0 stands for the limit of small penalties. That is the optimum of least norm, or the fit of largest
/// margin where the labels ±1 of the logistic or hinge loss are separable.
#[derive(Clone, Copy, Debug)]
pub(super) struct Objective {
    pub(super) loss: Loss,
    pub(super) penalty: f64,
    pub(super) has_intercept: bool,
}

/// The optimum for each column of the labels.
#[derive(Debug)]
pub(super) struct Fit {
    /// One row a feature, and one column for each of the labels'.
    weights: Array2<f64>,
    offsets: Array1<f64>,
    is_max_margin: bool,
}

/// Fits each column of the `labels` on its own. Both matrices have one row a sample.
///
/// The loss is valid, the penalty is finite and not negative, and the labels are finite, and ±1 if the loss needs that.
pub(super) fn fit(features: &Array2<f64>, labels: &Array2<f64>, objective: Objective) -> Result<Fit> {
    if labels.nrows() != features.nrows() {
        let name = "the number of labels";
        return Err(Error::SizeMismatch { name, expected: features.nrows(), found: labels.nrows() });
    }
    linalg::check_shape(labels.nrows(), labels.ncols())?;
    let _single_threaded = linalg::SingleThreaded::new();

    let design = Design::new(features, objective.has_intercept)?;
    let scaled_penalty = objective.penalty / design.unit() / design.unit();
    let penalty = scaled_penalty.min(LARGEST_PENALTY);

    let is_large = features.nrows() > linalg::job_rows(features);
    let mut fit = match linalg::in_pool_if(is_large, || gradients::fit(&design, labels, objective.loss, penalty)) {
        Some(fit) => fit,
        None => by_linear_systems(&design, labels, objective.loss, penalty)?,
    };

    // Back to the features as they were given.
    if scaled_penalty > LARGEST_PENALTY {
        fit.weights *= LARGEST_PENALTY;
        fit.weights *= design.unit() / objective.penalty;
    } else {
        fit.weights /= design.unit();
    }
    fit.offsets -= &linalg::combine_rows(&fit.weights, &design.means());

    if !fit.weights.iter().chain(&fit.offsets).all(|value| value.is_finite()) {
        return Err(Error::Overflow { name: "a weight of the fit" });
    }
    Ok(fit)
}

fn by_linear_systems(design: &Design, labels: &Array2<f64>, loss: Loss, penalty: f64) -> Result<Fit> {
    match loss {
        Loss::Square => square::fit(design, labels, penalty),
        Loss::Logistic => by_columns(design, labels, |space, labels| logistic::fit(space, labels, penalty)),
        Loss::Hinge => by_columns(design, labels, |space, labels| piecewise::hinge(space, labels, penalty)),
        Loss::Huber { threshold } => {
            by_columns(design, labels, |space, labels| piecewise::huber(space, labels, threshold, penalty))
        }
    }
}

impl Fit {
    /// aᵀu + c, with one row for each row u of the `features`.
    pub(super) fn predictions(&self, features: &Array2<f64>) -> Result<Array2<f64>> {
        if features.ncols() != self.weights.nrows() {
            let name = "the number of features";
            return Err(Error::SizeMismatch { name, expected: self.weights.nrows(), found: features.ncols() });
        }
        Ok(product(features.as_standard_layout().view(), self.weights.view())? + &self.offsets)
    }

    /// Whether every column is the fit of largest margin, scaled to a least margin of 1.
    ///
    /// The logistic loss then has no optimum: it falls to 0 along the multiples of this fit. That happens for separable
    /// labels without a penalty, and at any penalty if there is an intercept and only one class.
    pub(super) fn is_max_margin(&self) -> bool {
        self.is_max_margin
    }
}

/// The optimum for one column of labels.
struct Optimum {
    point: Point,
    is_max_margin: bool,
}

/// Runs an iterative solver on each column.
fn by_columns(
    design: &Design,
    labels: &Array2<f64>,
    solve: impl Fn(&Space, ArrayView1<f64>) -> Result<Optimum>,
) -> Result<Fit> {
    let space = Space::new(design)?;
    let mut weights = linalg::zeros(design.rows().ncols(), labels.ncols())?;
    let mut offsets = Array1::zeros(labels.ncols());
    let mut is_max_margin = true;

    for (index, column) in labels.axis_iter(Axis(1)).enumerate() {
        let optimum = solve(&space, column)?;
        weights.column_mut(index).assign(&space.weights(&optimum.point));
        offsets[index] = optimum.point.offset;
        is_max_margin &= optimum.is_max_margin;
    }
    Ok(Fit { weights, offsets, is_max_margin })
}
