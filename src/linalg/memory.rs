//! Allocation that fails with an error instead of an abort.

use ndarray::{Array2, ArrayRef2};

use super::Real;
use crate::error::{self, Error, Result};

/// The largest N of a dense N × N matrix, which takes 8.6 GB.
///
/// It is a chosen cap, the same on every back end. It keeps a matrix below 2³⁰ entries, so that no length overflows a 32-bit
/// integer. [`TridiagonalGoe`](crate::TridiagonalGoe) and [`Streamed`](crate::Streamed) go beyond it.
pub const MAX_SIZE: usize = 32_766;

/// Refuses an empty shape, and one with more entries than the largest square matrix.
pub(crate) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    error::count("the size of the matrix", rows.min(columns), usize::MAX)?;
    if rows.saturating_mul(columns) > MAX_SIZE * MAX_SIZE {
        return Err(Error::TooLarge { rows, columns });
    }
    Ok(())
}

/// A vector of zeros.
pub(crate) fn zeroed(length: usize) -> Result<Vec<f64>> {
    zeroed_as(length)
}

pub(super) fn zeroed_as<T: Real>(length: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::allocation::try_zeroed_vec(length)
        .map_err(|()| Error::OutOfMemory { bytes: length.saturating_mul(size_of::<T>()) })?;
    prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// A row-major matrix of zeros.
pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Array2<f64>> {
    zeros_as(rows, columns)
}

pub(crate) fn zeros_as<T: Real>(rows: usize, columns: usize) -> Result<Array2<T>> {
    check_shape(rows, columns)?;
    Ok(Array2::from_shape_vec((rows, columns), zeroed_as(rows * columns)?).expect("the length matches the shape"))
}

/// A row-major copy of a matrix in any memory order.
pub(crate) fn copy(matrix: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    let mut copy = zeros(matrix.nrows(), matrix.ncols())?;
    if !matrix.is_standard_layout() && matrix.t().is_standard_layout() {
        super::transpose_into(copy.view_mut(), matrix.t());
    } else {
        copy.assign(matrix);
    }
    Ok(copy)
}

/// A copy of some rows of a matrix.
pub(crate) fn select_rows(matrix: &ArrayRef2<f64>, indices: &[usize]) -> Result<Array2<f64>> {
    let mut selected = zeros(indices.len(), matrix.ncols())?;
    selected.rows_mut().into_iter().zip(indices).for_each(|(mut row, &index)| row.assign(&matrix.row(index)));
    Ok(selected)
}

/// The entries of a row-major matrix, row after row.
pub(crate) fn flat<T>(matrix: &ArrayRef2<T>) -> &[T] {
    matrix.as_slice().expect("the array is row-major")
}

pub(crate) fn flat_mut<T>(matrix: &mut ArrayRef2<T>) -> &mut [T] {
    matrix.as_slice_mut().expect("the array is row-major")
}

/// Has the allocator keep the memory that one trial frees for the next, where otherwise each would fault its pages in anew.
///
/// glibc keeps up to twice the largest block that it has seen freed, if that was under 32 MiB. This block is never touched.
pub(crate) fn prefer_reuse() {
    const BYTES: usize = 31 << 20;
    let mut block: Vec<u8> = Vec::new();
    if block.try_reserve_exact(BYTES).is_ok() {
        std::hint::black_box(block);
    }
}

/// With 4 KiB pages, touching a large matrix for the first time costs more than drawing its entries.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = bytes.get_mut(skipped..).filter(|rest| rest.len() >= HUGE_PAGE) {
        // SAFETY: the range starts on a page boundary inside memory that we own, and this advice changes no contents.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}
