//! Linear systems with a positive definite matrix A, through its factorisation A = LLᵀ.

use ndarray::{Array1, Array2};

use super::{add_scaled, backend, divide, dot, flat, norm};
use crate::error::Result;

/// Steps of inverse iteration. From a start without structure, these find the least eigenvalue within a small factor.
const INVERSE_STEPS: usize = 2;

/// The factor L of a positive definite matrix.
pub(crate) struct Cholesky {
    /// L is the lower triangle of this row-major matrix. The entries above the diagonal mean nothing.
    factor: Array2<f64>,
}

impl Cholesky {
    /// Factorises a row-major symmetric matrix, or gives `None` if rounding leaves it not positive definite.
    pub(crate) fn new(mut matrix: Array2<f64>) -> Result<Option<Self>> {
        // Some libraries report success on a matrix with NaN.
        let is_definite = backend::cholesky(&mut matrix)? && matrix.diag().iter().all(|pivot| pivot.is_finite());
        Ok(is_definite.then_some(Self { factor: matrix }))
    }

    /// A⁻¹ times a vector, by substitution in L and then in Lᵀ.
    pub(crate) fn solve(&self, mut vector: Array1<f64>) -> Array1<f64> {
        self.solve_in_place(vector.as_slice_mut().expect("the vector is contiguous"));
        vector
    }

    fn solve_in_place(&self, values: &mut [f64]) {
        let rows = flat(&self.factor).chunks_exact(values.len()).enumerate();
        for (index, row) in rows.clone() {
            values[index] = (values[index] - dot(&row[..index], &values[..index])) / row[index];
        }
        for (index, row) in rows.rev() {
            let solved = values[index] / row[index];
            values[index] = solved;
            add_scaled(&mut values[..index], -solved, &row[..index]);
        }
    }

    /// An estimate of the least eigenvalue of A, which is never too small.
    pub(crate) fn least_eigenvalue(&self) -> f64 {
        let mut vector: Vec<f64> = (1..=self.factor.nrows()).map(|index| ((index * index) as f64).sin()).collect();
        for _ in 0..INVERSE_STEPS {
            let length = norm(&vector);
            divide(&mut vector, length);
            self.solve_in_place(&mut vector);
        }
        norm(&vector).recip()
    }
}
