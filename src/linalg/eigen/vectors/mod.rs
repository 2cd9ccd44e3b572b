//! The eigenvectors of a large symmetric matrix, with the same bits on any number of threads.
//!
//! The steps are those of LAPACK's `dsyevd`: reflect the matrix to a tridiagonal one ([`reduce`]), solve that by
//! divide and conquer ([`divide`]), and reflect its eigenvectors back. The back ends can run these on several threads
//! too, but they cut the sums into one piece a thread, so their rounding follows the number of threads.

mod deflate;
mod divide;
mod reduce;
mod secular;

use ndarray::Array2;

use crate::error::Result;
use crate::linalg::reflections::Reflections;
use crate::linalg::{SingleThreaded, zeros};

/// The ascending eigenvalues and the eigenvectors, as columns, of a row-major symmetric matrix with entries near 1.
pub(super) fn eigenpairs(matrix: Array2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let _guard = SingleThreaded::new();
    let size = matrix.nrows();
    let mut matrix = matrix.reversed_axes();
    let mut vectors = zeros(size, size)?.reversed_axes();

    // The steps share out thousands of short jobs, which is cheap only from a thread of the pool.
    rayon::scope(|_| {
        let reduced = reduce::tridiagonalize(matrix.view_mut());
        let values = divide::eigenpairs(&reduced.tridiagonal, vectors.view_mut())?;
        Reflections::group(matrix.view_mut(), &reduced.scalars).apply(vectors.view_mut());
        Ok((values, vectors))
    })
}
