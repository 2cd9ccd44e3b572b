//! The back-end calls on LAPACK and BLAS.

use std::ffi::{c_char, c_int};

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use ndarray_linalg::{AllocatedArray, AllocatedArrayMut, Lapack, UPLO};

pub(crate) use super::drivers::{eigenpairs, eigenvalues};
pub(crate) use super::fortran::Element;
use super::fortran::int;
use super::threads::call;
pub(crate) use super::threads::{SingleThreaded, check_usable};
use crate::error::Result;
use crate::linalg::Real;

const AS_IT_IS: c_char = b'N' as c_char;
const TRANSPOSED: c_char = b'T' as c_char;
const UPPER: c_char = b'U' as c_char;
const LOWER: c_char = b'L' as c_char;

/// How BLAS, which knows only column-major matrices, is to read a view.
struct Layout {
    flag: c_char,
    leading_dimension: c_int,
}

impl Layout {
    fn of<T>(matrix: ArrayView2<T>) -> Self {
        if let Some(leading_dimension) = leading_dimension(matrix) {
            return Self { flag: AS_IT_IS, leading_dimension };
        }
        let leading_dimension = leading_dimension(matrix.t()).expect("one axis of an operand is contiguous");
        Self { flag: TRANSPOSED, leading_dimension }
    }
}

/// The leading dimension, if BLAS can read `matrix` as column-major.
fn leading_dimension<T>(matrix: ArrayView2<T>) -> Option<c_int> {
    let (rows, columns) = matrix.dim();
    let strides = matrix.strides();
    let leading = if columns == 1 { rows } else { usize::try_from(strides[1]).ok()? };
    ((rows == 1 || strides[0] == 1) && leading >= rows).then(|| int(leading))
}

/// `target += factor · left · right` on the calling thread. Each matrix has one contiguous axis.
///
/// The caller has passed [`check_usable`].
pub(crate) fn multiply<T: Real>(mut target: ArrayViewMut2<T>, factor: f64, left: ArrayView2<T>, right: ArrayView2<T>) {
    assert_eq!(target.dim(), (left.nrows(), right.ncols()));
    assert_eq!(left.ncols(), right.nrows());
    if target.is_empty() || left.is_empty() {
        return;
    }

    let Layout { flag, leading_dimension: ldc } = Layout::of(target.view());
    if flag == TRANSPOSED {
        return multiply(target.reversed_axes(), factor, right.t(), left.t());
    }
    let Layout { flag: transa, leading_dimension: lda } = Layout::of(left);
    let Layout { flag: transb, leading_dimension: ldb } = Layout::of(right);

    let m = int(target.nrows());
    let n = int(target.ncols());
    let k = int(left.ncols());
    let a = left.as_ptr();
    let b = right.as_ptr();
    let alpha = T::narrow(factor);
    let c = target.as_mut_ptr();
    // SAFETY: the shapes agree, each leading dimension describes its view, and `target` is borrowed exclusively.
    call(|| unsafe { T::GEMM(&transa, &transb, &m, &n, &k, &alpha, a, &lda, b, &ldb, &T::one(), c, &ldc, 1, 1) })
        .expect("the caller has checked the library");
}

/// `target += factor · rows · rowsᵀ` on the calling thread, in the lower triangle. Each matrix has one contiguous axis.
///
/// The caller has passed [`check_usable`].
pub(crate) fn add_lower_gram<T: Real>(mut target: ArrayViewMut2<T>, factor: f64, rows: ArrayView2<T>) {
    assert_eq!(target.dim(), (rows.nrows(), rows.nrows()));
    let Layout { flag, leading_dimension: ldc } = Layout::of(target.view());
    let uplo = if flag == TRANSPOSED { UPPER } else { LOWER };
    let Layout { flag: trans, leading_dimension: lda } = Layout::of(rows);

    let n = int(rows.nrows());
    let k = int(rows.ncols());
    let a = rows.as_ptr();
    let alpha = T::narrow(factor);
    let c = target.as_mut_ptr();
    // SAFETY: the shapes agree, each leading dimension describes its view, and `target` is borrowed exclusively.
    call(|| unsafe { T::SYRK(&uplo, &trans, &n, &k, &alpha, a, &lda, &T::one(), c, &ldc, 1, 1) })
        .expect("the caller has checked the library");
}

/// Writes the Cholesky factor into the lower triangle of a row-major symmetric matrix, and says whether there is one.
pub(crate) fn cholesky(matrix: &mut Array2<f64>) -> Result<bool> {
    // The upper triangle of the column-major transpose is the same memory, and spares `ndarray-linalg` two transposes.
    let mut transpose = matrix.view_mut().reversed_axes();
    let layout = transpose.square_layout().expect("the matrix is square");
    let entries = transpose.as_allocated_mut().expect("the matrix is contiguous");
    call(|| f64::cholesky(layout, UPLO::Upper, entries).is_ok())
}
