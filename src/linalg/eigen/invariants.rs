//! The scaling of a matrix before it is solved, and the check of its eigenvalues afterwards.
//!
//! The eigenvalues of a symmetric A obey Σλ = tr A and Σλ² = Σaᵢⱼ². Both are checked, because some OpenBLAS builds
//! compute wrong results on new processors.

use ndarray::{Array2, ArrayView2};

use super::row;
use crate::error::{self, Error, Result};
use crate::linalg::{Real, binary_scale, convert, dot, largest_magnitude, zeros};

/// The share of the Frobenius norm that each eigenvalue may add to either gap, or this many ε if that is more.
/// Rounding adds far less.
const LEAST_TOLERANCE: f64 = 1e-12;
const EPSILONS: f64 = 4.0;

/// What the eigenvalues of a matrix must add up to, once it is divided by `scale`.
pub(super) struct Invariants {
    /// The matrix is divided by this power of two, so that nothing later overflows or underflows.
    pub(super) scale: f64,
    trace: f64,
    sum_of_squares: f64,
    tolerance: f64,
}

impl Invariants {
    /// Reads the upper triangle of a matrix with contiguous rows.
    pub(super) fn of<T: Real>(matrix: ArrayView2<T>) -> Result<Self> {
        let size = matrix.nrows();
        let largest = (0..size).map(|i| largest_magnitude(&row(matrix, i)[i..])).fold(T::zero(), T::max);
        // The reciprocal of a smaller scale would overflow.
        let scale = binary_scale(largest.widen()).max(T::min_positive_value().widen());
        let factor = T::narrow(scale.recip());

        let mut trace = 0.0;
        let mut sum_of_squares = 0.0;
        let mut scaled = vec![T::zero(); size];
        for i in 0..size {
            let upper = &mut scaled[i..];
            convert(upper, &row(matrix, i)[i..], move |entry| entry * factor);
            trace += upper[0].widen();
            sum_of_squares += 2.0 * dot(upper, upper).widen() - upper[0].widen().powi(2);
        }
        error::representable("an entry of the matrix", sum_of_squares)?;
        Ok(Self { scale, trace, sum_of_squares, tolerance: LEAST_TOLERANCE.max(EPSILONS * T::epsilon().widen()) })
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
        let allowed_gap = self.tolerance * values.len() as f64 * norm;

        let trace_holds = (values.iter().sum::<f64>() - self.trace).abs() <= allowed_gap;
        let norm_holds = (dot(&values, &values).sqrt() - norm).abs() <= allowed_gap;
        if !(trace_holds && norm_holds) {
            return Err(Error::Backend { detail: "the eigenvalues miss the matrix's trace or Frobenius norm".into() });
        }

        values.into_iter().map(|value| error::representable("an eigenvalue", value * self.scale)).collect()
    }
}
