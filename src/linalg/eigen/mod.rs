//! Symmetric eigenproblems.
//!
//! Eigenvalues alone take three stages: dense to band by matrix products ([`band`]), band to tridiagonal ([`bulge`]),
//! and the roots of the characteristic polynomial ([`tridiagonal`]). The back ends' own drivers spend half their
//! operations in matrix–vector products, which run at the speed of memory.
//!
//! Eigenvectors take another way, which [`vectors`] describes.

mod band;
mod bulge;
mod householder;
mod reflector;
mod sturm;
#[cfg(test)]
mod tests;
mod tridiagonal;
mod vectors;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
pub(crate) use tridiagonal::Tridiagonal;

use super::{backend, binary_scale, check_usable, dot, largest_magnitude, map_into, zeroed, zeros};
use crate::error::{self, Error, Result};

/// Without optimisation the solvers written here are far slower than a compiled LAPACK.
const LEAVE_ALL_TO_LAPACK: bool = cfg!(all(lapack, unoptimized));
/// Below this size, the back end's solver on one thread finds eigenvectors sooner than [`vectors`] does on several.
const SHARED_VECTORS: usize = if cfg!(lapack) { 512 } else { 256 };

/// The ascending eigenvalues of a finite, row-major, symmetric matrix.
pub(crate) fn eigenvalues(matrix: ArrayView2<f64>) -> Result<Vec<f64>> {
    check_usable()?;
    let invariants = Invariants::of(matrix);
    let values = match matrix.nrows() {
        size if size < 32 || LEAVE_ALL_TO_LAPACK => backend::eigenvalues(invariants.normalize(matrix)?),
        size if size < 700 => in_stages::<16>(matrix, invariants.scale),
        size if size < 4000 => in_stages::<32>(matrix, invariants.scale),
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
    (eigenvalues.len() as f64 * f64::EPSILON).max(1e-13) * largest_magnitude(eigenvalues)
}

/// The eigenvalues of `matrix / scale`, through a band of half-width `B`.
fn in_stages<const B: usize>(matrix: ArrayView2<f64>, scale: f64) -> Result<Vec<f64>> {
    let size = matrix.nrows();
    // An odd number of cache lines from column to column spreads the columns over the cache.
    let stride = size.next_multiple_of(16) + 8;
    // One allocation for the matrix and the panels: the allocator keeps it for the next call, and would not keep two.
    let shape = (size + 3 * B, stride);
    let mut memory = Array2::from_shape_vec(shape, zeroed(shape.0 * shape.1)?).expect("the length is the shape's");
    let (mut work, panels) = memory.slice_mut(s![.., ..size]).split_at(Axis(0), size);
    let factor = scale.recip();
    let rows = work.axis_iter_mut(Axis(0)).into_par_iter().enumerate().with_min_len(256);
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

/// What the eigenvalues of a matrix must add up to. Some OpenBLAS builds compute wrong results on new processors.
struct Invariants {
    /// The matrix is divided by this power of two, so that nothing later overflows or underflows.
    scale: f64,
    trace: f64,
    sum_of_squares: f64,
}

impl Invariants {
    fn of(matrix: ArrayView2<f64>) -> Self {
        let size = matrix.nrows();
        let largest = (0..size).map(|i| largest_magnitude(&row(matrix, i)[i..])).fold(0.0, f64::max);
        let scale = binary_scale(largest);
        let factor = scale.recip();
        let (mut trace, mut sum_of_squares, mut scaled) = (0.0, 0.0, vec![0.0; size]);
        for i in 0..size {
            let upper = &mut scaled[i..];
            map_into(upper, &row(matrix, i)[i..], move |entry| entry * factor);
            trace += upper[0];
            sum_of_squares += 2.0 * dot(upper, upper) - upper[0] * upper[0];
        }
        Self { scale, trace, sum_of_squares }
    }

    fn normalize(&self, matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut normalized = zeros(matrix.nrows(), matrix.ncols())?;
        let factor = self.scale.recip();
        normalized.zip_mut_with(&matrix, |target, entry| *target = entry * factor);
        Ok(normalized)
    }

    /// Checks the eigenvalues of the normalised matrix, and returns those of the matrix itself.
    fn verify(&self, values: Vec<f64>) -> Result<Vec<f64>> {
        let (norm, tolerance) = (self.sum_of_squares.sqrt(), 1e-12 * values.len() as f64);
        let trace_holds = (values.iter().sum::<f64>() - self.trace).abs() <= tolerance * norm;
        let norm_holds = (dot(&values, &values).sqrt() - norm).abs() <= tolerance * norm;
        if !(trace_holds && norm_holds) {
            return Err(Error::Backend { detail: "the eigenvalues miss the matrix's trace or Frobenius norm".into() });
        }
        values.into_iter().map(|value| error::representable("an eigenvalue", value * self.scale)).collect()
    }
}
