//! Transposition that reads and writes whole cache lines.

use std::array;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};

use super::join_if;

/// The entries in a cache line.
const LINE: usize = 8;
/// A block with more rows or columns than this is halved, so that the part at work fits in the cache.
const LARGEST_BLOCK: usize = 128;
/// Above this size, the parts of a mirrored matrix are worth a thread each.
const SHARED_SIZE: usize = 256;
/// Above this many entries, the halves of a transposed block are worth a thread each.
const SHARED_ENTRIES: usize = 1 << 15;

/// Copies the lower triangle of a square matrix with contiguous rows over the upper one.
pub(crate) fn mirror_lower(mut matrix: ArrayViewMut2<f64>) {
    let size = matrix.nrows();
    if size <= 2 * LINE {
        for row in 1..size {
            for column in 0..row {
                matrix[[column, row]] = matrix[[row, column]];
            }
        }
        return;
    }

    let half = (size / 2).next_multiple_of(LINE);
    let (top, bottom) = matrix.split_at(Axis(0), half);
    let (top_left, top_right) = top.split_at(Axis(1), half);
    let (bottom_left, bottom_right) = bottom.split_at(Axis(1), half);

    let large = size > SHARED_SIZE;
    let diagonal_blocks = || join_if(large, || mirror_lower(top_left), || mirror_lower(bottom_right));
    join_if(large, diagonal_blocks, || transpose_into(top_right, bottom_left.view()));
}

/// Writes the transpose of `source`. Both matrices have contiguous rows.
pub(crate) fn transpose_into(target: ArrayViewMut2<f64>, source: ArrayView2<f64>) {
    let (rows, columns) = target.dim();
    if rows.max(columns) <= LARGEST_BLOCK {
        return transpose_block(target, source);
    }

    let longer_axis = usize::from(columns > rows);
    let half = (rows.max(columns) / 2).next_multiple_of(LINE);
    let (first_target, second_target) = target.split_at(Axis(longer_axis), half);
    let (first_source, second_source) = source.split_at(Axis(1 - longer_axis), half);
    join_if(
        rows * columns > SHARED_ENTRIES,
        || transpose_into(first_target, first_source),
        || transpose_into(second_target, second_source),
    );
}

/// Transposes a small block, in square tiles whose rows are one cache line long.
fn transpose_block(mut target: ArrayViewMut2<f64>, source: ArrayView2<f64>) {
    // The last rows and columns, which fill no tile.
    let (rows, columns) = target.dim();
    let whole_rows = rows - rows % LINE;
    let whole_columns = columns - columns % LINE;
    target.slice_mut(s![whole_rows.., ..]).assign(&source.t().slice(s![whole_rows.., ..]));
    target.slice_mut(s![.., whole_columns..]).assign(&source.t().slice(s![.., whole_columns..]));

    let sources: Vec<&[f64]> =
        source.into_outer_iter().map(|row| row.to_slice().expect("rows are contiguous")).collect();
    let mut targets: Vec<&mut [f64]> =
        target.into_outer_iter_mut().map(|row| row.into_slice().expect("rows are contiguous")).collect();

    for (down, targets) in targets.chunks_exact_mut(LINE).enumerate() {
        for (across, sources) in sources.chunks_exact(LINE).enumerate() {
            let tile: [[f64; LINE]; LINE] = array::from_fn(|i| sources[i].as_chunks().0[down]);
            for (i, target) in targets.iter_mut().enumerate() {
                target.as_chunks_mut::<LINE>().0[across] = array::from_fn(|j| tile[j][i]);
            }
        }
    }
}
