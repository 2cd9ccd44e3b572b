//! Stage 1: from a dense matrix to a band, with all O(N³) work in matrix products.
//!
//! Each step reflects a panel of `B` columns into the band. With Q = I − VTVᵀ, the rest of the matrix becomes
//! QᵀAQ = A − VWᵀ − WVᵀ, where W = AVT − ½V(TᵀVᵀAVT).
//!
//! Only the lower triangle is kept, in column blocks on a fixed grid. The blocks on the diagonal are kept whole, so
//! that general products serve throughout.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, s};

use super::bulge::Band;
use super::householder::{Factors, columns, factorize};
use crate::linalg::products::{column_major, times};
use crate::linalg::{Real, backend::SingleThreaded, join_if, multiply};

/// Below this many remaining rows, a step is too short to share between threads.
const SHARED_ROWS: usize = 192;

/// The width of the grid's blocks, a multiple of `B`.
///
/// Wide blocks waste work above the diagonal. With narrow ones, the back end spends longer repacking its operands.
pub(super) fn block_width<const B: usize>(size: usize) -> usize {
    let width = match size {
        ..1500 => 64,
        1500..3000 => 128,
        _ => 192,
    };
    width.max(B)
}

/// Reduces a column-major matrix, of which the blocks on and below the diagonal are read and destroyed.
///
/// The `buffer` is for the 3B columns [V W V]: its first two thirds times the transpose of its last two is VWᵀ + WVᵀ.
pub(super) fn reduce<T: Real, const B: usize>(
    mut matrix: ArrayViewMut2<T>,
    mut buffer: ArrayViewMut2<T>,
) -> Band<T, B> {
    let _guard = SingleThreaded::new();
    let size = matrix.nrows();
    let width = block_width::<B>(size);
    let mut band = Band::zeros(size);
    let mut panel = take_panel(matrix.slice_mut(s![.., ..B.min(size)]), 0, &mut band);

    for start in (B..size).step_by(B) {
        let mut rest = matrix.slice_mut(s![start.., start..]);
        let grid = Grid { offset: start % width, width, size: size - start };
        let update = Update::of(&panel, rest.view(), grid, &mut buffer);

        // The next panel is factorised while the other columns are still being updated.
        let (mut next, others) = rest.view_mut().split_at(Axis(1), B.min(grid.size));
        let look_ahead = || {
            update.apply(next.view_mut(), 0);
            panel = take_panel(next, start, &mut band);
        };
        join_if(grid.size > SHARED_ROWS, look_ahead, || update.apply(others, B));
    }
    band
}

/// Replaces A by QᵀAQ, for Q = I − VTVᵀ and the part A of a matrix from row and column `start` on.
///
/// The `buffer` is as for [`reduce`], and the same blocks of the matrix are kept. It may be row-major.
pub(crate) fn reflect_both_sides<T: Real>(
    matrix: ArrayViewMut2<T>,
    start: usize,
    v: Array2<T>,
    t: ArrayView2<T>,
    buffer: &mut ArrayRef2<T>,
) {
    let width = block_width::<1>(matrix.nrows());
    let rest = matrix.slice_move(s![start.., start..]);
    let grid = Grid { offset: start % width, width, size: rest.nrows() };
    let panel = Panel { vt: times(v.view(), t), v };
    Update::of(&panel, rest.view(), grid, buffer).apply(rest, 0);
}

/// The reflection I − VTVᵀ of one panel.
struct Panel<T> {
    v: Array2<T>,
    /// VT.
    vt: Array2<T>,
}

/// Moves the columns that begin at the diagonal entry `start` into the band, and returns the reflection that does so.
fn take_panel<T: Real, const B: usize>(panel: ArrayViewMut2<T>, start: usize, band: &mut Band<T, B>) -> Panel<T> {
    let (rows, width) = panel.dim();
    let mut v = column_major(rows - width, width);
    copy_columns(v.view_mut(), panel.slice(s![width.., ..]));

    let Factors { t, r } = factorize(v.view_mut());

    for j in 0..width {
        let entries = panel.slice(s![j..width, j]).into_iter().chain(r.slice(s![..=j, j]));
        band.column_mut(start + j).iter_mut().zip(entries).for_each(|(target, entry)| *target = *entry);
    }
    Panel { vt: times(v.view(), t.view()), v }
}

/// Copies column by column, since `assign` does not see that the columns of a view with padding are contiguous.
fn copy_columns<T: Real>(target: ArrayViewMut2<T>, source: ArrayView2<T>) {
    for (target, source) in columns(target).zip(source.columns()) {
        target.copy_from_slice(source.to_slice().expect("columns are contiguous"));
    }
}

/// The blocks of the part that remains, whose first block has lost `offset` rows and columns.
#[derive(Clone, Copy)]
struct Grid {
    offset: usize,
    width: usize,
    size: usize,
}

impl Grid {
    /// The rows, or columns, of the block that holds this one.
    fn block_of(&self, index: usize) -> Range<usize> {
        let end = (index + self.offset + 1).next_multiple_of(self.width) - self.offset;
        end.saturating_sub(self.width)..end.min(self.size)
    }

    /// Calls `work` on the part of `matrix` in each block, where its `axis` begins at index `first`.
    fn for_each_block<T: Real, F>(&self, matrix: ArrayViewMut2<T>, axis: Axis, first: usize, work: &F)
    where
        F: Fn(ArrayViewMut2<T>, Range<usize>) + Sync,
    {
        let end = first + matrix.len_of(axis);
        if first == end {
            return;
        }

        let cut = self.block_of(first.midpoint(end)).start.max(self.block_of(first).end);
        if cut >= end {
            return work(matrix, first..end);
        }

        let (before, after) = matrix.split_at(axis, cut - first);
        join_if(
            self.size > SHARED_ROWS,
            || self.for_each_block(before, axis, first, work),
            || self.for_each_block(after, axis, cut, work),
        );
    }
}

/// Writes W = AVT − ½V(TᵀVᵀAVT). The part of A above the diagonal blocks is read from its mirror image.
fn compute_w<T: Real>(mut w: ArrayViewMut2<T>, matrix: ArrayView2<T>, Panel { v, vt }: &Panel<T>, grid: Grid) {
    grid.for_each_block(w.view_mut(), Axis(0), 0, &|mut w, rows| {
        let end = rows.end;
        columns(w.view_mut()).for_each(|column| column.fill(T::zero()));
        multiply(w.view_mut(), 1.0, matrix.slice(s![rows.clone(), ..end]), vt.slice(s![..end, ..]));
        multiply(w, 1.0, matrix.slice(s![end.., rows]).t(), vt.slice(s![end.., ..]));
    });

    let inner = times(vt.t(), w.view());
    multiply(w, -0.5, v.view(), inner.view());
}

/// Subtracts the symmetric product `left · rightᵀ` from the lower triangle of a column-major matrix.
pub(super) fn subtract_symmetric<T: Real>(matrix: ArrayViewMut2<T>, left: ArrayView2<T>, right: ArrayView2<T>) {
    let size = matrix.nrows();
    let grid = Grid { offset: 0, width: block_width::<1>(size), size };
    Update { left: left.view(), right: right.view(), grid }.apply(matrix, 0);
}

/// The subtraction of `left · rightᵀ`.
struct Update<'a, T> {
    left: ArrayView2<'a, T>,
    right: ArrayView2<'a, T>,
    grid: Grid,
}

impl<'a, T: Real> Update<'a, T> {
    /// The subtraction of VWᵀ + WVᵀ, which reflects `matrix` from both sides.
    fn of(panel: &Panel<T>, matrix: ArrayView2<T>, grid: Grid, buffer: &'a mut ArrayRef2<T>) -> Self {
        let width = panel.v.ncols();
        let mut sides = buffer.slice_mut(s![..grid.size, ..3 * width]);
        let (v, w, v_again) = sides.multi_slice_mut((s![.., ..width], s![.., width..2 * width], s![.., 2 * width..]));

        copy_columns(v, panel.v.view());
        copy_columns(v_again, panel.v.view());
        compute_w(w, matrix, panel, grid);

        let sides = buffer.slice(s![..grid.size, ..3 * width]);
        Self { left: sides.slice_move(s![.., ..2 * width]), right: sides.slice_move(s![.., width..]), grid }
    }

    /// Applies it to the columns that begin at index `first`.
    fn apply(&self, columns: ArrayViewMut2<T>, first: usize) {
        self.grid.for_each_block(columns, Axis(1), first, &|block, range| {
            let top = range.start;
            let left = self.left.slice(s![top.., ..]);
            let right = self.right.slice(s![range, ..]);
            multiply(block.slice_move(s![top.., ..]), -1.0, left, right.t());
        });
    }
}
