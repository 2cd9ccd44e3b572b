//! Products of `f64` matrices that may run in single precision.

use ndarray::{Array2, ArrayView2, ShapeBuilder};

use super::{Precision, Real, binary_scale, convert, flat, flat_mut, largest_magnitude, mirror_lower};
use super::{gram, lower_gram, product, scale, zeros, zeros_as};
use crate::error::Result;

/// Sums in `f32` hit 0 and other round numbers exactly once in some millions, and a σ such as ln|x| is infinite there. This
/// is added to each. It is far below their rounding, since the factors' entries are of order 1.
const NUDGE: f64 = 1.1e-10;

/// A contiguous matrix times `factor`, in another precision and in the same memory order.
pub(crate) fn narrowed<T: Real>(matrix: ArrayView2<f64>, factor: f64) -> Result<Array2<T>> {
    let (mut entries, _) = zeros_as(matrix.nrows(), matrix.ncols())?.into_raw_vec_and_offset();
    convert(&mut entries, in_memory_order(matrix), |entry| T::narrow(factor * entry));
    let shape = matrix.dim().set_f(!matrix.is_standard_layout());
    Ok(Array2::from_shape_vec(shape, entries).expect("the length fits the shape"))
}

fn in_memory_order(matrix: ArrayView2<'_, f64>) -> &[f64] {
    matrix.to_slice_memory_order().expect("the matrix is contiguous")
}

/// A factor of a product, as `unit` times entries below 2.
struct Factor {
    entries: Array2<f32>,
    unit: f64,
}

impl Factor {
    fn new(matrix: ArrayView2<f64>) -> Result<Self> {
        let unit = binary_scale(largest_magnitude(in_memory_order(matrix)));
        Ok(Self { entries: narrowed(matrix, unit.recip())?, unit })
    }
}

pub(super) fn widened(sums: &Array2<f32>, factor: f64) -> Result<Array2<f64>> {
    let mut result = zeros(sums.nrows(), sums.ncols())?;
    convert(flat_mut(&mut result), flat(sums), |sum| factor * (sum.widen() + NUDGE));
    Ok(result)
}

impl Precision {
    /// `factor · left · right`, for contiguous matrices.
    pub(crate) fn product(self, factor: f64, left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self == Self::Double {
            let mut result = product(left, right)?;
            scale(flat_mut(&mut result), factor);
            return Ok(result);
        }
        let left = Factor::new(left)?;
        let right = Factor::new(right)?;
        widened(&product(left.entries.view(), right.entries.view())?, factor * left.unit * right.unit)
    }

    /// The inner products of the rows of a contiguous matrix, times `factor`.
    pub(crate) fn gram(self, factor: f64, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self == Self::Double {
            return gram(factor, rows);
        }
        let Factor { entries, unit } = Factor::new(rows)?;
        let mut result = widened(&lower_gram(1.0, entries.view())?, factor * unit * unit)?;
        mirror_lower(result.view_mut());
        Ok(result)
    }
}
