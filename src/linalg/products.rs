//! Matrix products, cut into row blocks for rayon.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::{multiply, zeros};
use crate::error::Result;

/// Rows in a block: enough that repacking the right factor for each block costs little.
fn block_rows(rows: usize) -> usize {
    (rows / 8).next_multiple_of(16).clamp(128, 512)
}

/// The product `left · right`.
pub(crate) fn product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut result = zeros(left.nrows(), right.ncols())?;
    let rows = block_rows(left.nrows());
    let blocks = result.axis_chunks_iter_mut(Axis(0), rows).into_par_iter().zip(left.axis_chunks_iter(Axis(0), rows));
    blocks.for_each(|(block, left)| multiply(block, 1.0, left, right));
    Ok(result)
}

/// The product `factor · left · rightᵀ`, which the caller knows to be symmetric, for half the work.
pub(crate) fn symmetric_product(factor: f64, left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    let size = left.nrows();
    let mut result = zeros(size, size)?;
    let rows = block_rows(size / 2);
    result.axis_chunks_iter_mut(Axis(0), rows).into_par_iter().enumerate().for_each(|(index, mut block)| {
        let (start, end) = (index * rows, index * rows + block.nrows());
        let (left, right) = (left.slice(s![start..end, ..]), right.slice(s![..end, ..]));
        multiply(block.slice_mut(s![.., ..end]), factor, left, right.t());
    });
    mirror_lower(result.view_mut());
    Ok(result)
}

/// The inner products of the rows, times `factor`.
pub(crate) fn gram(factor: f64, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
    symmetric_product(factor, rows, rows)
}

/// Copies the lower triangle of a square matrix over the upper one.
pub(crate) fn mirror_lower(mut matrix: ArrayViewMut2<f64>) {
    let size = matrix.nrows();
    if size <= 16 {
        for row in 1..size {
            for column in 0..row {
                matrix[[column, row]] = matrix[[row, column]];
            }
        }
        return;
    }
    let half = (size / 2).next_multiple_of(8);
    let (top, bottom) = matrix.split_at(Axis(0), half);
    let ((first, upper), (lower, second)) = (top.split_at(Axis(1), half), bottom.split_at(Axis(1), half));
    let diagonal = || join_if(size > 256, || mirror_lower(first), || mirror_lower(second));
    join_if(size > 256, diagonal, || transpose_into(upper, lower.view()));
}

/// Transposes by halving, so that both matrices are walked a cache line at a time.
fn transpose_into(mut target: ArrayViewMut2<f64>, source: ArrayView2<f64>) {
    let (rows, columns) = target.dim();
    if rows <= 8 && columns <= 256 {
        return target.assign(&source.t());
    }
    let axis = usize::from(columns > 256);
    let half = (target.len_of(Axis(axis)) / 2).next_multiple_of(8);
    let (targets, sources) = (target.split_at(Axis(axis), half), source.split_at(Axis(1 - axis), half));
    let large = rows * columns > 1 << 15;
    join_if(large, || transpose_into(targets.0, sources.0), || transpose_into(targets.1, sources.1));
}

/// Runs two jobs, on two threads if they are `large` enough to repay that.
pub(super) fn join_if(large: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if large {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}
