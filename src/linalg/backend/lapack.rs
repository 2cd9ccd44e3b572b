//! The back-end calls on LAPACK and BLAS.

use std::ffi::{c_char, c_int};

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use ndarray_linalg::QRSquareInto;

pub(crate) use super::drivers::{eigenpairs, eigenvalues};
pub(crate) use super::threads::SingleThreaded;
use crate::error::{Error, Result};

// `lapack-sys` binds no BLAS. The last two arguments are Fortran's hidden string lengths.
unsafe extern "C" {
    fn dgemm_(
        transa: *const c_char,
        transb: *const c_char,
        m: *const c_int,
        n: *const c_int,
        k: *const c_int,
        alpha: *const f64,
        a: *const f64,
        lda: *const c_int,
        b: *const f64,
        ldb: *const c_int,
        beta: *const f64,
        c: *mut f64,
        ldc: *const c_int,
        transa_length: usize,
        transb_length: usize,
    );
}

pub(super) fn int(value: usize) -> c_int {
    value.try_into().expect("sizes are checked against MAX_SIZE")
}

/// The leading dimension, if BLAS can read `matrix` as column-major.
fn leading_dimension(matrix: ArrayView2<f64>) -> Option<c_int> {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    let leading = if columns == 1 { rows } else { usize::try_from(strides[1]).ok()? };
    ((rows == 1 || strides[0] == 1) && leading >= rows).then(|| int(leading))
}

/// BLAS's transposition flag and leading dimension for `matrix`.
fn operand(matrix: ArrayView2<f64>) -> (c_char, c_int) {
    let (flag, leading) = match leading_dimension(matrix) {
        Some(leading) => (b'N', leading),
        None => (b'T', leading_dimension(matrix.t()).expect("one axis of an operand is contiguous")),
    };
    (flag as c_char, leading)
}

/// `target += factor · left · right` on the calling thread. Each matrix has one contiguous axis.
pub(crate) fn multiply(mut target: ArrayViewMut2<f64>, factor: f64, left: ArrayView2<f64>, right: ArrayView2<f64>) {
    assert_eq!((target.dim(), left.ncols()), ((left.nrows(), right.ncols()), right.nrows()));
    if target.is_empty() || left.is_empty() {
        return;
    }
    let (flag, ldc) = operand(target.view());
    if flag == b'T' as c_char {
        return multiply(target.reversed_axes(), factor, right.t(), left.t());
    }
    let ((transa, lda), (transb, ldb)) = (operand(left), operand(right));
    let (m, n, k) = (int(target.nrows()), int(target.ncols()), int(left.ncols()));
    let (a, b, c) = (left.as_ptr(), right.as_ptr(), target.as_mut_ptr());
    let _guard = SingleThreaded::new();
    // SAFETY: the shapes agree, each leading dimension describes its view, and `target` is borrowed exclusively.
    unsafe { dgemm_(&transa, &transb, &m, &n, &k, &factor, a, &lda, b, &ldb, &1.0, c, &ldc, 1, 1) };
}

/// Q and the diagonal of R, in the QR factorisation of a square matrix.
pub(crate) fn orthogonal_factor(matrix: Array2<f64>) -> Result<(Array2<f64>, Vec<f64>)> {
    let _guard = SingleThreaded::new();
    let (q, r) = matrix.qr_square_into().map_err(|error| Error::Backend { detail: error.to_string() })?;
    Ok((q, r.diag().to_vec()))
}
