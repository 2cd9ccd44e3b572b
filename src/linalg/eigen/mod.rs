//! Symmetric eigenproblems.
//!
//! Eigenvalues alone take three stages: dense to band by matrix products ([`band`]), band to tridiagonal ([`bulge`]),
//! and the roots of the characteristic polynomial ([`tridiagonal`]). The back ends' own drivers spend half their
//! operations in matrix–vector products, which run at the speed of memory.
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
mod tridiagonal;
mod vectors;

use invariants::Invariants;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
pub(crate) use tridiagonal::Tridiagonal;

use super::{backend, check_usable, largest_magnitude, map_into, zeroed};
use crate::error::Result;

/// Without optimisation the solvers written here are far slower than a compiled LAPACK.
const LEAVE_ALL_TO_LAPACK: bool = cfg!(all(lapack, unoptimized));
/// Below this size, the back end's solver on one thread finds eigenvectors sooner than [`vectors`] does on several.
const SHARED_VECTORS: usize = if cfg!(lapack) { 512 } else { 256 };
/// Below this size, the back end finds the eigenvalues: the matrix is hardly wider than the narrowest band.
const STAGED_SIZE: usize = 32;
/// From this size on, the band's half-width is 32, not 16. A wider band speeds up stage 1 and slows down stage 2.
const MEDIUM_BAND_SIZE: usize = 700;
/// From this size on, it is 64.
const WIDE_BAND_SIZE: usize = 4000;
/// The least number of rows whose copying repays a job of its own.
const JOB_ROWS: usize = 256;
/// The least relative error that is claimed for eigenvalues. In a small matrix, rounding can exceed Nε.
const FINEST_RESOLUTION: f64 = 1e-13;

/// The ascending eigenvalues of a finite, row-major, symmetric matrix.
pub(crate) fn eigenvalues(matrix: ArrayView2<f64>) -> Result<Vec<f64>> {
    check_usable()?;
    let invariants = Invariants::of(matrix);
    let values = match matrix.nrows() {
        size if size < STAGED_SIZE || LEAVE_ALL_TO_LAPACK => backend::eigenvalues(invariants.normalize(matrix)?),
        size if size < MEDIUM_BAND_SIZE => in_stages::<16>(matrix, invariants.scale),
        size if size < WIDE_BAND_SIZE => in_stages::<32>(matrix, invariants.scale),
        _ => in_stages::<64>(matrix, invariants.scale),
    };
    invariants.verify(values?)
}

/// The ascending eigenvalues of a finite, row-major, symmetric matrix, and its eigenvectors as columns.
pub(crate) fn eigenpairs(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    check_usable()?;
    let invariants = Invariants::of(matrix);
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

/// The eigenvalues of `matrix / scale`, through a band of half-width `B`.
fn in_stages<const B: usize>(matrix: ArrayView2<f64>, scale: f64) -> Result<Vec<f64>> {
    let size = matrix.nrows();
    // An odd number of cache lines from column to column spreads the columns over the cache.
    let stride = size.next_multiple_of(16) + 8;
    // One allocation for the matrix and the panels: the allocator keeps it for the next call, and would not keep two.
    let columns = size + 3 * B;
    let entries = zeroed(columns * stride)?;
    let mut memory = Array2::from_shape_vec((columns, stride), entries).expect("the length matches the shape");
    let (mut work, panels) = memory.slice_mut(s![.., ..size]).split_at(Axis(0), size);

    // Row i is column i too. Stage 1 reads it from the top of its diagonal block down.
    let factor = scale.recip();
    let rows = work.axis_iter_mut(Axis(0)).into_par_iter().enumerate().with_min_len(JOB_ROWS);
    rows.for_each(|(index, target)| {
        let start = index - index % band::block_width::<B>(size);
        let target = &mut target.into_slice().expect("rows are contiguous")[start..size];
        map_into(target, &row(matrix, index)[start..], move |entry| entry * factor);
    });

    let band = band::reduce::<B>(work.reversed_axes(), panels.reversed_axes());
    drop(memory);
    Ok(band.tridiagonalize().eigenvalues())
}

fn row<'a>(matrix: ArrayView2<'a, f64>, index: usize) -> &'a [f64] {
    matrix.index_axis_move(Axis(0), index).to_slice().expect("rows are contiguous")
}
