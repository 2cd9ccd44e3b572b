//! LAPACK's symmetric eigensolvers. `ndarray-linalg` wraps only `dsyev`, which is many times slower.

use std::ffi::{c_char, c_int};

use ndarray::Array2;

use super::fortran::{dstedc_, dsyevd_, dsytrd_, int};
use super::threads::call;
use crate::error::{Error, Result};
use crate::linalg::reflections::Reflections;
use crate::linalg::{join_if, zeroed, zeros};

/// The triangle that is read.
const LOWER: c_char = b'L' as c_char;
/// Asks `dsyevd` for no eigenvectors.
const NO_VECTORS: c_char = b'N' as c_char;
/// Asks `dstedc` for the eigenvectors of the tridiagonal matrix itself.
const OWN_VECTORS: c_char = b'I' as c_char;
/// Columns of workspace, enough for any block size that LAPACK chooses.
const BLOCK: usize = 64;
/// From this size on, it pays to group the reflections on a second thread.
const SHARED_SIZE: usize = 128;

/// Calls a routine, and turns the `info` that it writes into an error.
fn checked(name: &str, routine: impl FnOnce(&mut c_int)) -> Result<()> {
    let mut info = 0;
    call(|| routine(&mut info))?;
    if info == 0 { Ok(()) } else { Err(Error::Backend { detail: format!("{name} returned {info}") }) }
}

/// The size of a matrix that LAPACK can take as it lies.
fn checked_size(matrix: &Array2<f64>) -> usize {
    assert!(!matrix.is_empty() && matrix.is_square() && matrix.is_standard_layout());
    matrix.nrows()
}

/// The ascending eigenvalues of a symmetric matrix, from the upper triangle of a row-major array, by `dsyevd`.
pub(crate) fn eigenvalues(mut matrix: Array2<f64>) -> Result<Vec<f64>> {
    let size = checked_size(&matrix);
    let mut values = vec![0.0; size];
    let mut workspace = zeroed((BLOCK + 2) * size)?;

    let n = int(size);
    let a = matrix.as_mut_ptr();
    let w = values.as_mut_ptr();
    let lwork = int(workspace.len());
    let work = workspace.as_mut_ptr();
    // SAFETY: the matrix is a contiguous n × n block, and the workspaces have the lengths that are passed.
    checked("dsyevd", |info| unsafe {
        dsyevd_(&NO_VECTORS, &LOWER, &n, a, &n, w, work, &lwork, &mut 0, &1, info, 1, 1)
    })?;
    Ok(values)
}

/// The ascending eigenvalues of a row-major symmetric matrix, and its eigenvectors as columns.
///
/// These are the steps of `dsyevd`. Only the last, which reflects the eigenvectors back, is left to [`Reflections`]:
/// LAPACK's own runs at half the speed of matrix products.
pub(crate) fn eigenpairs(mut matrix: Array2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = checked_size(&matrix);
    let mut values = vec![0.0; size];
    let mut beside = vec![0.0; size];
    let mut scalars = vec![0.0; size];
    let mut vectors = zeros(size, size)?.reversed_axes();
    let mut workspace = zeroed((size + BLOCK) * size)?;

    let n = int(size);
    let a = matrix.as_mut_ptr();
    let d = values.as_mut_ptr();
    let e = beside.as_mut_ptr();
    let tau = scalars.as_mut_ptr();
    let lwork = int(workspace.len());
    let work = workspace.as_mut_ptr();
    // SAFETY: the matrix is a contiguous n × n block, the vectors hold n numbers, and the workspace has this length.
    checked("dsytrd", |info| unsafe { dsytrd_(&LOWER, &n, a, &n, d, e, tau, work, &lwork, info, 1) })?;

    let (solved, reflections) = join_if(
        size >= SHARED_SIZE,
        || solve_tridiagonal(&mut values, beside, &mut vectors, workspace),
        || Reflections::group(matrix.view_mut().reversed_axes(), &scalars),
    );
    solved?;
    reflections.apply(vectors.view_mut());
    Ok((values, vectors))
}

/// Replaces the `diagonal` of a tridiagonal matrix by its eigenvalues, and writes its column-major `vectors`.
fn solve_tridiagonal(
    diagonal: &mut [f64],
    mut beside: Vec<f64>,
    vectors: &mut Array2<f64>,
    mut workspace: Vec<f64>,
) -> Result<()> {
    let size = diagonal.len();
    assert!(beside.len() == size && vectors.dim() == (size, size));
    let mut integers = vec![0; 3 + 5 * size];

    let n = int(size);
    let d = diagonal.as_mut_ptr();
    let e = beside.as_mut_ptr();
    let z = vectors.as_mut_ptr();
    let lwork = int(workspace.len());
    let work = workspace.as_mut_ptr();
    let liwork = int(integers.len());
    let iwork = integers.as_mut_ptr();
    // SAFETY: the sizes are checked above, and the workspaces have the lengths that are passed.
    checked("dstedc", |info| unsafe { dstedc_(&OWN_VECTORS, &n, d, e, z, &n, work, &lwork, iwork, &liwork, info, 1) })
}
