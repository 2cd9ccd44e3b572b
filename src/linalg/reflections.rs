//! The way back from the eigenvectors of a tridiagonal matrix to those of the dense matrix that was reduced to it.
//!
//! The reduction is a product of reflections I − τvvᵀ. A block of them is I − VTVᵀ, with the vectors v as the columns
//! of V and a small triangular T, so that it can be applied by matrix products.

use std::iter::zip;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::products::times;
use super::{Real, SingleThreaded, columns_per_job, flat_mut, multiply};

/// Reflections that are applied together.
const BLOCK: usize = 64;

pub(super) struct Reflections<'a> {
    blocks: Vec<Block<'a>>,
}

/// I − VTVᵀ, which acts on as many of the last rows as V has.
struct Block<'a> {
    t: Array2<f64>,
    v: ArrayViewMut2<'a, f64>,
}

impl<'a> Reflections<'a> {
    /// Groups the reflections of a column-major matrix that has been `reduced` as by LAPACK's `dsytrd`.
    ///
    /// The v of reflection j is 1 in row j + 1, and its later entries are in column j. Its τ is `scalars[j]`.
    pub(super) fn group(reduced: ArrayViewMut2<'a, f64>, scalars: &[f64]) -> Self {
        let _guard = SingleThreaded::new();
        let count = reduced.ncols() - 1;
        let chunks = reduced.slice_move(s![1.., ..count]).into_axis_chunks_iter_mut(Axis(1), BLOCK);

        let blocks = chunks.into_par_iter().enumerate().with_min_len(2).map(|(index, columns)| {
            let first = index * BLOCK;
            Block::new(columns.slice_move(s![first.., ..]), &scalars[first..])
        });
        Self { blocks: blocks.collect() }
    }

    /// Applies the reflections to each column of `vectors`, last first.
    pub(super) fn apply(&self, mut vectors: ArrayViewMut2<f64>) {
        let _guard = SingleThreaded::new();
        let size = vectors.nrows();
        let width = columns_per_job(vectors.ncols());

        vectors.axis_chunks_iter_mut(Axis(1), width).into_par_iter().for_each(|mut vectors| {
            for Block { t, v } in self.blocks.iter().rev() {
                let rows = vectors.slice_mut(s![size - v.nrows().., ..]);
                let weights = times(t.view(), times(v.t(), rows.view()).view());
                multiply(rows, -1.0, v.view(), weights.view());
            }
        });
    }
}

impl<'a> Block<'a> {
    /// Completes V, of which only the part below the diagonal is given, and computes T.
    fn new(mut v: ArrayViewMut2<'a, f64>, scalars: &[f64]) -> Self {
        let width = v.ncols();
        for j in 0..width {
            v.slice_mut(s![..j, j]).fill(0.0);
            v[[j, j]] = 1.0;
        }
        Self { t: triangular_factor(v.view(), &scalars[..width]), v }
    }
}

/// The T of the reflections whose vectors are the columns of `v`, and whose τ are the `scalars`.
pub(super) fn triangular_factor<T: Real>(v: ArrayView2<T>, scalars: &[T]) -> Array2<T> {
    // A further reflection adds the column (−τ·T·Vᵀv, τ) to T. `Array::dot` is avoided: where the host program turns on
    // ndarray's `blas` feature, it would enter BLAS without a permit.
    let width = v.ncols();
    let overlaps = times(v.t(), v.view());
    let mut t = Array2::zeros((width, width));
    for (j, &tau) in scalars.iter().enumerate() {
        let overlap = overlaps.column(j).to_slice().expect("columns are contiguous");
        for (i, row) in flat_mut(&mut t).chunks_mut(width).enumerate().take(j) {
            row[j] = -tau * zip(&row[i..j], &overlap[i..j]).map(|(&a, &b)| a * b).sum::<T>();
        }
        t[[j, j]] = tau;
    }
    t
}
