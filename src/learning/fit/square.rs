//! The square loss, by the Cholesky factor of the smaller Gram matrix.
//!
//! With features U and labels y, both centred if there is an intercept, the weights are
//!
//! ```text
//! Uᵀ(UUᵀ + penalty)⁻¹y  for wide features,    (UᵀU + penalty)⁻¹Uᵀy  for tall ones.
//! ```
//!
//! Where that matrix is too near to singular, [`least_squares`] takes over.

use ndarray::{Array1, Array2, Axis};

use super::design::{Conditioned, Design, Shape};
use super::{Fit, least_squares};
use crate::error::Result;
use crate::linalg::{self, combine_rows, dot_rows};

/// Up to this condition number, one solve has ten good digits. Beyond it, a second one corrects the first.
const CONDITION_FOR_ONE_SOLVE: f64 = 1e6;

/// Up to this condition number, eight digits are left even of the errors that a correction cannot see.
const LARGEST_CONDITION: f64 = 1e9;

pub(super) fn fit(design: &Design, labels: &Array2<f64>, penalty: f64) -> Result<Fit> {
    let units = labels.map_axis(Axis(0), |column| linalg::binary_scale(linalg::largest_magnitude(&column.to_vec())));
    let mut labels = linalg::copy(labels)? / &units;

    let mut offsets = Array1::zeros(labels.ncols());
    if design.has_intercept() {
        offsets = labels.sum_axis(Axis(0)) / labels.nrows() as f64;
        labels -= &offsets;
    }

    let weights = weights(design, &labels, penalty)?;
    Ok(Fit { weights: weights * &units, offsets: offsets * &units, is_max_margin: false })
}

fn weights(design: &Design, labels: &Array2<f64>, penalty: f64) -> Result<Array2<f64>> {
    let mut gram = design.gram()?;
    gram.diag_mut().mapv_inplace(|entry| entry + penalty);
    let Some(system) = design.factorise(gram, LARGEST_CONDITION)? else {
        return least_squares::fit(design, labels.view(), penalty);
    };

    let mut weights = linalg::zeros(design.rows().ncols(), labels.ncols())?;
    for (mut weights, labels) in weights.columns_mut().into_iter().zip(labels.columns()) {
        weights.assign(&solve(design, &system, labels.iter().copied().collect(), penalty));
    }
    Ok(weights)
}

/// The weights for one column. The correction takes its residual from the features, which are more exact than UUᵀ.
fn solve(design: &Design, system: &Conditioned, labels: Array1<f64>, penalty: f64) -> Array1<f64> {
    let rows = design.rows();
    let first = match design.shape() {
        Shape::Wide => system.factor.solve(labels.clone()),
        Shape::Tall => system.factor.solve(combine_rows(rows, &labels)),
    };
    let weights = match design.shape() {
        Shape::Wide => combine_rows(rows, &first),
        Shape::Tall => first.clone(),
    };
    if system.condition <= CONDITION_FOR_ONE_SOLVE {
        return weights;
    }

    let residuals = labels - dot_rows(rows, &weights);
    let correction = match design.shape() {
        Shape::Wide => combine_rows(rows, &system.factor.solve(residuals - first * penalty)),
        Shape::Tall => system.factor.solve(combine_rows(rows, &residuals) - first * penalty),
    };
    weights + correction
}
