//! Symmetric eigenproblems.
//!
//! Eigenvalues alone take three stages: dense to band by matrix products ([`band`]), band to tridiagonal ([`bulge`]),
//! and the roots of the characteristic polynomial ([`tridiagonal`]). The back ends' own drivers spend half their
//! operations in matrix–vector products, which run at the speed of memory. The first two stages run in `f32` or `f64`.
//!
//! Eigenvectors take another way, which [`vectors`] describes.

mod band;
mod bulge;
mod ends;
mod householder;
mod invariants;
mod reflector;
mod sturm;
#[cfg(test)]
mod tests;
mod triangle;
mod tridiagonal;
mod vectors;

pub(super) use band::reflect_both_sides;
pub(super) use householder::Reflection;
use invariants::Invariants;
use ndarray::{Array2, ArrayView2, Axis};
pub(crate) use triangle::Triangle;
pub(crate) use tridiagonal::Tridiagonal;

use super::{backend, check_usable, largest_magnitude};
use crate::error::Result;

/// Without optimisation the solvers written here are far slower than a compiled LAPACK.
const LEAVE_ALL_TO_LAPACK: bool = cfg!(all(lapack, unoptimized));
/// Below this size, the back end's solver on one thread finds eigenvectors sooner than [`vectors`] does on several.
const SHARED_VECTORS: usize = if cfg!(lapack) { 512 } else { 256 };
/// The least relative error that is claimed for eigenvalues. In a small matrix, rounding can exceed Nε.
const FINEST_RESOLUTION: f64 = 1e-13;
/// The error of eigenvalues in single precision, relative to the largest. The unit tests hold hard matrices to it.
pub(crate) const SINGLE_RESOLUTION: f64 = 64.0 * f32::EPSILON as f64;

/// The ascending eigenvalues of a finite, row-major, symmetric matrix.
pub(crate) fn eigenvalues(matrix: ArrayView2<f64>) -> Result<Vec<f64>> {
    Triangle::<f64>::of(matrix)?.eigenvalues()
}

/// The ascending eigenvalues of a finite, row-major, symmetric matrix, and its eigenvectors as columns.
pub(crate) fn eigenpairs(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    check_usable()?;
    let invariants = Invariants::of(matrix)?;
    let normalized = invariants.normalize(matrix)?;

    let (values, vectors) = if matrix.nrows() < SHARED_VECTORS || LEAVE_ALL_TO_LAPACK {
        backend::eigenpairs(normalized)?
    } else {
        vectors::eigenpairs(normalized)?
    };
    Ok((invariants.verify(values)?, vectors))
}

/// How far rounding may have moved any of a matrix's eigenvalues.
pub(crate) fn resolution(eigenvalues: &[f64]) -> f64 {
    (eigenvalues.len() as f64 * f64::EPSILON).max(FINEST_RESOLUTION) * largest_magnitude(eigenvalues)
}

fn row<'a, T>(matrix: ArrayView2<'a, T>, index: usize) -> &'a [T] {
    matrix.index_axis_move(Axis(0), index).to_slice().expect("rows are contiguous")
}
