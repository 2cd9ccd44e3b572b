//! How far a matrix may be from the one that its source meant.

use ndarray::Array2;

use super::Symmetric;
use crate::linalg;
use crate::spectrum::{SINGLE_ROUNDING, is_single_precision};

/// A bound on the spectral norm of the rounding in a user's square array: 0, unless it was computed in `f32`.
pub(super) fn of_source(array: &Array2<f64>) -> f64 {
    let size = array.nrows();
    let diagonal = |offset: usize| (offset..size).map(move |row| array[[row, row - offset]]);

    // The main diagonal is looked at last, since a penalty is often added to it after the product.
    let is_single = is_single_precision((1..size).chain([0]).flat_map(diagonal));
    // The eigenvalues of a diagonal matrix keep their digits, however small they are.
    let is_diagonal = || (1..size).flat_map(diagonal).all(|entry| entry == 0.0);

    if is_single && !is_diagonal() { in_single_precision(array) } else { 0.0 }
}

/// The rounding that a row-major array has if it is a product in `f32`.
///
/// The errors of the sums are independent, so their spectral norm is about that of the longest row of errors. The last
/// rounding of equal entries is not independent, and is bounded by its Frobenius norm.
fn in_single_precision(array: &Array2<f64>) -> f64 {
    let norms = row_norms(array);
    SINGLE_ROUNDING * linalg::largest_magnitude(&norms) + 0.5 * f64::from(f32::EPSILON) * linalg::norm(&norms)
}

fn row_norms(array: &Array2<f64>) -> Vec<f64> {
    array.rows().into_iter().map(|row| linalg::norm(&row.to_vec())).collect()
}

impl Symmetric {
    /// Gives a matrix that was computed from `source` the same rounding, relative to its norm.
    pub(super) fn derived_from(mut self, source: &Self) -> Self {
        if source.rounding > 0.0 {
            let relative = source.rounding / in_single_precision(&source.entries).max(source.rounding * f64::EPSILON);
            self.rounding = relative * in_single_precision(&self.entries);
        }
        self
    }

    /// The rounding of UMUᵀ. U stretches independent errors about as much as its longest row or column.
    pub(super) fn rounding_after(&self, u: &Array2<f64>) -> f64 {
        if self.rounding == 0.0 {
            return 0.0;
        }
        let norms = u.rows().into_iter().chain(u.columns()).map(|line| linalg::norm(&line.to_vec()));
        let stretch = norms.fold(0.0, f64::max);
        self.rounding * stretch * stretch
    }
}
