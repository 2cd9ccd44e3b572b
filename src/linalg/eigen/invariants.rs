//! The scaling of a matrix before it is solved, and the check of its eigenvalues afterwards.
//!
//! The eigenvalues of a symmetric A obey Σλ = tr A and Σλ² = Σaᵢⱼ². Both are checked, because some OpenBLAS builds
//! compute wrong results on new processors.

use ndarray::{Array2, ArrayView2};

use super::row;
use crate::error::{self, Error, Result};
use crate::linalg::{binary_scale, dot, largest_magnitude, map_into, zeros};

/// The share of the Frobenius norm that each eigenvalue may add to either gap. Rounding adds far less.
const TOLERANCE: f64 = 1e-12;

/// What the eigenvalues of a matrix must add up to, once it is divided by `scale`.
pub(super) struct Invariants {
    /// The matrix is divided by this power of two, so that nothing later overflows or underflows.
    pub(super) scale: f64,
    trace: f64,
    sum_of_squares: f64,
}

impl Invariants {
    pub(super) fn of(matrix: ArrayView2<f64>) -> Self {
        let size = matrix.nrows();
        let largest = (0..size).map(|i| largest_magnitude(&row(matrix, i)[i..])).fold(0.0, f64::max);
        let scale = binary_scale(largest);
        let factor = scale.recip();

        let mut trace = 0.0;
        let mut sum_of_squares = 0.0;
        let mut scaled = vec![0.0; size];
        for i in 0..size {
            let upper = &mut scaled[i..];
            map_into(upper, &row(matrix, i)[i..], move |entry| entry * factor);
            trace += upper[0];
            sum_of_squares += 2.0 * dot(upper, upper) - upper[0] * upper[0];
        }
        Self { scale, trace, sum_of_squares }
    }

    /// The matrix divided by its scale.
    pub(super) fn normalize(&self, matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut normalized = zeros(matrix.nrows(), matrix.ncols())?;
        let factor = self.scale.recip();
        normalized.zip_mut_with(&matrix, |target, entry| *target = entry * factor);
        Ok(normalized)
    }

    /// Checks the eigenvalues of the normalised matrix, and returns those of the matrix itself.
    pub(super) fn verify(&self, values: Vec<f64>) -> Result<Vec<f64>> {
        let norm = self.sum_of_squares.sqrt();
        let allowed_gap = TOLERANCE * values.len() as f64 * norm;

        let trace_holds = (values.iter().sum::<f64>() - self.trace).abs() <= allowed_gap;
        let norm_holds = (dot(&values, &values).sqrt() - norm).abs() <= allowed_gap;
        if !(trace_holds && norm_holds) {
            return Err(Error::Backend { detail: "the eigenvalues miss the matrix's trace or Frobenius norm".into() });
        }

        values.into_iter().map(|value| error::representable("an eigenvalue", value * self.scale)).collect()
    }
}
