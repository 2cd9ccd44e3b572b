//! Transposition that reads and writes whole cache lines.

use std::array;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};

use super::join_if;

/// The entries in a cache line.
const LINE: usize = 8;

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
    let ((first, upper), (lower, second)) = (top.split_at(Axis(1), half), bottom.split_at(Axis(1), half));
    let diagonal = || join_if(size > 256, || mirror_lower(first), || mirror_lower(second));
    join_if(size > 256, diagonal, || transpose_into(upper, lower.view()));
}

/// Writes the transpose of `source`. Both matrices have contiguous rows.
pub(crate) fn transpose_into(mut target: ArrayViewMut2<f64>, source: ArrayView2<f64>) {
    let (rows, columns) = target.dim();
    if rows.max(columns) > 128 {
        let axis = usize::from(columns > rows);
        let half = (rows.max(columns) / 2).next_multiple_of(LINE);
        let (targets, sources) = (target.split_at(Axis(axis), half), source.split_at(Axis(1 - axis), half));
        let large = rows * columns > 1 << 15;
        join_if(large, || transpose_into(targets.0, sources.0), || transpose_into(targets.1, sources.1));
        return;
    }
    let (whole_rows, whole_columns) = (rows - rows % LINE, columns - columns % LINE);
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
