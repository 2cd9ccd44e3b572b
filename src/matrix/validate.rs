//! The checks on a user's array.

use ndarray::{Array2, ArrayRef2};

use crate::error::{Error, Result};
use crate::linalg::{all_finite, check_shape, flat_mut, largest_magnitude};

/// How far mirrored entries may differ, relative to the largest entries in their rows. It admits rounding in `f32`.
const ASYMMETRY: f64 = 1e-5;
/// A row counts as at least this share of the largest entry of all, since a smaller one may be nothing but rounding.
const LEAST_ROW_SHARE: f64 = 1e-9;
/// Rows that are compared together, so that their mirror images fill a cache line.
const TILE: usize = 8;

pub(super) fn check_square(array: &ArrayRef2<f64>) -> Result<()> {
    let (rows, columns) = array.dim();
    if rows != columns {
        return Err(Error::NotSquare { rows, columns });
    }
    check_shape(rows, columns)
}

pub(crate) fn check_finite(array: &ArrayRef2<f64>) -> Result<()> {
    if array.as_slice_memory_order().map_or_else(|| array.iter().all(|value| value.is_finite()), all_finite) {
        return Ok(());
    }

    let ((row, column), &value) = array.indexed_iter().find(|(_, value)| !value.is_finite()).expect("one was seen");
    Err(Error::NonFiniteEntry { row, column, value })
}

/// Averages the mirrored entries of a finite row-major array, unless a pair differs by more than rounding.
pub(super) fn symmetrize(array: &mut Array2<f64>) -> Result<()> {
    let size = array.nrows();
    let entries = flat_mut(array);

    // Rounding in a product scales with the rows involved: entry (i, j) may be off by `allowed[i] * allowed[j]`.
    let largest: Vec<f64> = entries.chunks(size).map(largest_magnitude).collect();
    let floor = LEAST_ROW_SHARE * largest_magnitude(&largest);
    let allowed: Vec<f64> = largest.iter().map(|largest| ASYMMETRY.sqrt() * largest.max(floor).sqrt()).collect();

    for top in (0..size).step_by(TILE) {
        for column in top + 1..size {
            for row in top..column.min(top + TILE) {
                let value = entries[row * size + column];
                let mirror = entries[column * size + row];
                if value == mirror {
                    continue;
                }
                if (value - mirror).abs() > allowed[row] * allowed[column] {
                    return Err(Error::NotSymmetric { row, column, value, mirror });
                }

                let average = value + 0.5 * (mirror - value);
                entries[row * size + column] = average;
                entries[column * size + row] = average;
            }
        }
    }
    Ok(())
}
