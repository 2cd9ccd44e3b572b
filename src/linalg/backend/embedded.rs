//! The back-end calls on `faer`.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul as triangular_matmul;
pub(crate) use faer::traits::RealField as Element;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::error::{Error, Result};
use crate::linalg::{Real, zeros};

/// `faer` is told its parallelism in each call, so there is no setting to hold.
pub(crate) struct SingleThreaded(());

impl SingleThreaded {
    pub(crate) fn new() -> Self {
        Self(())
    }
}

/// `faer` is compiled with the crate, so there is no unsuitable build to refuse.
pub(crate) fn check_usable() -> Result<()> {
    Ok(())
}

fn borrow<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    // SAFETY: the pointer, shape and strides are those of a view that is borrowed for the same lifetime.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), view.nrows(), view.ncols(), view.strides()[0], view.strides()[1]) }
}

fn borrow_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (rows, columns) = view.dim();
    let down = view.strides()[0];
    let across = view.strides()[1];
    // SAFETY: as in `borrow`; the view is exclusive, and is consumed here.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, down, across) }
}

fn workspace(need: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(need).map_err(|_| Error::OutOfMemory { bytes: need.size_bytes() })
}

/// `target += factor · left · right` on the calling thread.
pub(crate) fn multiply<T: Real>(target: ArrayViewMut2<T>, factor: f64, left: ArrayView2<T>, right: ArrayView2<T>) {
    matmul(borrow_mut(target), Accum::Add, borrow(left), borrow(right), T::narrow(factor), Par::Seq);
}

/// `target += factor · rows · rowsᵀ` on the calling thread, in the lower triangle.
pub(crate) fn add_lower_gram<T: Real>(target: ArrayViewMut2<T>, factor: f64, rows: ArrayView2<T>) {
    let target = borrow_mut(target);
    let left = borrow(rows);
    triangular_matmul(
        target,
        TriangularLower,
        Accum::Add,
        left,
        Rectangular,
        left.transpose(),
        Rectangular,
        T::narrow(factor),
        Par::Seq,
    );
}

/// Writes the Cholesky factor into the lower triangle of a row-major symmetric matrix, and says whether there is one.
pub(crate) fn cholesky(matrix: &mut Array2<f64>) -> Result<bool> {
    let mut buffer = workspace(cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut buffer);
    let outcome =
        cholesky_in_place(borrow_mut(matrix.view_mut()), Default::default(), Par::Seq, stack, Default::default());
    Ok(outcome.is_ok())
}

/// The ascending eigenvalues of a symmetric matrix, from the upper triangle of a row-major array.
pub(crate) fn eigenvalues(matrix: Array2<f64>) -> Result<Vec<f64>> {
    decompose(&matrix, None)
}

/// The ascending eigenvalues of a row-major symmetric matrix, and its eigenvectors as columns.
pub(crate) fn eigenpairs(matrix: Array2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let mut vectors = zeros(matrix.nrows(), matrix.nrows())?.reversed_axes();
    Ok((decompose(&matrix, Some(borrow_mut(vectors.view_mut())))?, vectors))
}

/// Runs on the calling thread, because `faer`'s rounding follows its number of threads.
fn decompose(matrix: &Array2<f64>, vectors: Option<MatMut<f64>>) -> Result<Vec<f64>> {
    let size = matrix.nrows();
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let mut buffer = workspace(self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut buffer);

    let mut values = vec![0.0; size];
    let diagonal = DiagMut::from_slice_mut(&mut values);
    self_adjoint_evd(borrow(matrix.t()), diagonal, vectors, Par::Seq, stack, Default::default())
        .map_err(|error| Error::Backend { detail: format!("faer returned {error:?}") })?;
    Ok(values)
}
