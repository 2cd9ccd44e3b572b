//! Matrix products, cut into row blocks for rayon.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder, s};
use rayon::prelude::*;

use super::backend::add_lower_gram;
use super::{Real, add_scaled, check_usable, dot, flat, mirror_lower, multiply, zeros, zeros_as};
use crate::error::Result;

/// The most rows in one job of [`add_gram`].
const LARGEST_TRIANGLE: usize = 256;
/// The least number of entries for which one cheap pass repays a job of its own.
const JOB_ENTRIES: usize = 1 << 17;

/// Rows in a block: enough that repacking the right factor for each block costs little.
fn block_rows(rows: usize) -> usize {
    (rows / 8).max((rows / 2).min(256)).next_multiple_of(16).clamp(128, 512)
}

/// The product `left · right`.
pub(crate) fn product<T: Real>(left: ArrayView2<T>, right: ArrayView2<T>) -> Result<Array2<T>> {
    check_usable()?;
    let mut result = zeros_as(left.nrows(), right.ncols())?;
    add_product(result.view_mut(), left, right);
    Ok(result)
}

/// The same product in column-major order, which the back end forms sooner if `right` has few columns.
pub(crate) fn thin_product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    check_usable()?;
    let mut result = zeros(right.ncols(), left.nrows())?.reversed_axes();
    add_product(result.view_mut(), left, right);
    Ok(result)
}

fn add_product<T: Real>(mut target: ArrayViewMut2<T>, left: ArrayView2<T>, right: ArrayView2<T>) {
    let rows = block_rows(left.nrows());
    let blocks = target.axis_chunks_iter_mut(Axis(0), rows).into_par_iter().zip(left.axis_chunks_iter(Axis(0), rows));
    blocks.for_each(|(block, left)| multiply(block, 1.0, left, right));
}

/// The product `factor · left · rightᵀ`, which the caller knows to be symmetric, for half the work.
pub(crate) fn symmetric_product(factor: f64, left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    check_usable()?;
    let mut result = zeros(left.nrows(), left.nrows())?;

    // The transpose's upper triangle, a block of rows at a time.
    let rows = block_rows(left.nrows()) / 2;
    let mut transpose = result.view_mut().reversed_axes();
    transpose.axis_chunks_iter_mut(Axis(0), rows).into_par_iter().enumerate().for_each(|(index, mut block)| {
        let start = index * rows;
        let left = left.slice(s![start..start + block.nrows(), ..]);
        multiply(block.slice_mut(s![.., start..]), factor, left, right.slice(s![start.., ..]).t());
    });
    mirror_lower(result.view_mut());
    Ok(result)
}

/// The inner products of the rows, times `factor`.
pub(crate) fn gram(factor: f64, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut result = lower_gram(factor, rows)?;
    mirror_lower(result.view_mut());
    Ok(result)
}

/// The lower triangle of [`gram`], in either precision.
pub(crate) fn lower_gram<T: Real>(factor: f64, rows: ArrayView2<T>) -> Result<Array2<T>> {
    check_usable()?;
    let mut result = zeros_as(rows.nrows(), rows.nrows())?;
    add_gram(result.view_mut(), factor, rows);
    Ok(result)
}

/// Adds that to the lower triangle of `target`.
///
/// Each halving makes three jobs: two triangles on the diagonal, and the rectangle below them.
pub(super) fn add_gram<T: Real>(target: ArrayViewMut2<T>, factor: f64, rows: ArrayView2<T>) {
    if rows.nrows() <= LARGEST_TRIANGLE {
        return add_lower_gram(target, factor, rows);
    }

    let half = (rows.nrows() / 2).next_multiple_of(16);
    let (first, second) = rows.split_at(Axis(0), half);
    let (top, bottom) = target.split_at(Axis(0), half);
    let (top_left, _) = top.split_at(Axis(1), half);
    let (mut bottom_left, bottom_right) = bottom.split_at(Axis(1), half);

    let triangles = || rayon::join(|| add_gram(top_left, factor, first), || add_gram(bottom_right, factor, second));
    rayon::join(triangles, || {
        let blocks = bottom_left.axis_chunks_iter_mut(Axis(0), LARGEST_TRIANGLE).into_par_iter();
        let factors = second.axis_chunks_iter(Axis(0), LARGEST_TRIANGLE);
        blocks.zip(factors).for_each(|(block, left)| multiply(block, factor, left, first.t()));
    });
}

/// The rows of a row-major matrix in one job of a pass over it.
pub(crate) fn job_rows(matrix: &ArrayRef2<f64>) -> usize {
    JOB_ENTRIES.div_ceil(matrix.ncols())
}

/// The product `matrix · vector` for a row-major matrix.
pub(crate) fn dot_rows(matrix: &ArrayRef2<f64>, vector: &ArrayRef1<f64>) -> Array1<f64> {
    let vector = vector.to_vec();
    let rows = flat(matrix).par_chunks_exact(matrix.ncols()).with_min_len(job_rows(matrix));
    rows.map(|row| dot(row, &vector)).collect::<Vec<_>>().into()
}

/// The product `matrixᵀ · factors` for a row-major matrix.
pub(crate) fn combine_rows(matrix: &ArrayRef2<f64>, factors: &ArrayRef1<f64>) -> Array1<f64> {
    if matrix.nrows() >= 2 * job_rows(matrix) {
        let half = matrix.nrows() / 2;
        let part = |rows: Range<usize>| combine_rows(&matrix.slice(s![rows.clone(), ..]), &factors.slice(s![rows]));
        let (first, second) = rayon::join(|| part(0..half), || part(half..matrix.nrows()));
        return first + second;
    }

    let mut sum = vec![0.0; matrix.ncols()];
    for (row, &factor) in flat(matrix).chunks_exact(matrix.ncols()).zip(factors) {
        add_scaled(&mut sum, factor, row);
    }
    sum.into()
}

/// A column-major matrix of zeros.
pub(super) fn column_major<T: Real>(rows: usize, columns: usize) -> Array2<T> {
    Array2::zeros((rows, columns).f())
}

/// A column-major product on the calling thread.
pub(super) fn times<T: Real>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    let mut result = column_major(left.nrows(), right.ncols());
    multiply(result.view_mut(), 1.0, left, right);
    result
}
