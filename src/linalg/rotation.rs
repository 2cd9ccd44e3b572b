//! Random rotations as products of reflections, by Stewart's method.
//!
//! The Q of a Gaussian matrix's QR factorisation is uniform once R's diagonal is made positive. Each step of the
//! factorisation reflects a column onto its first axis, and leaves the later columns as Gaussian as they were. So the
//! reflections can be made from fresh vectors of N, N − 1, … normal numbers, and nothing has to be factorised.

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::eigen::{Reflection, reflect_both_sides};
use super::products::times;
use super::reflections::triangular_factor;
use super::single::widened;
use super::{Precision, Real, SingleThreaded, binary_scale, check_usable, columns_per_job, convert, dot, flat_mut};
use super::{largest_magnitude, mirror_lower, multiply, zeros, zeros_as};
use crate::error::Result;

/// Reflections that are applied together. Seeded draws do not depend on it, except for their rounding.
const BLOCK: usize = 64;
/// A small matrix takes narrower blocks, since a block's T costs the cube of its width.
const NARROW_BLOCK: usize = 16;
const SMALL_SIZE: usize = 256;

/// Fills the vector of the reflection that has this index with standard normal numbers.
pub(crate) type Normals<'a> = &'a (dyn Fn(usize, &mut [f64]) + Sync);

/// Some successive reflections, whose product is I − VTVᵀ on the rows from `first` on.
struct Block<T> {
    first: usize,
    v: Array2<T>,
    t: Array2<T>,
    /// The signs of R's diagonal.
    signs: Vec<f64>,
}

impl<T: Real> Block<T> {
    /// The blocks of a rotation, in the order of their product.
    fn draw_all(size: usize, normals: Normals) -> Result<Vec<Self>> {
        let width = if size <= SMALL_SIZE { NARROW_BLOCK } else { BLOCK };
        let firsts = (0..size).into_par_iter().step_by(width).with_min_len(SMALL_SIZE.pow(2) / (size * width));
        firsts.map(|first| Self::draw(first, size - first, width.min(size - first), normals)).collect()
    }

    fn draw(first: usize, rows: usize, width: usize, normals: Normals) -> Result<Self> {
        let mut vectors = zeros_as(width, rows)?;
        let mut scalars = Vec::with_capacity(width);
        let mut signs = Vec::with_capacity(width);

        let mut draws = vec![0.0; rows];
        for (j, v) in flat_mut(&mut vectors).chunks_mut(rows).enumerate() {
            normals(first + j, &mut draws[j..]);
            let rest = &draws[j + 1..];
            let Reflection { tau, image, factor } = Reflection::new(draws[j], dot(rest, rest));

            v[j] = T::one();
            convert(&mut v[j + 1..], rest, |draw| T::narrow(factor * draw));
            scalars.push(T::narrow(tau));
            signs.push(image.signum());
        }

        let v = vectors.reversed_axes();
        Ok(Self { first, t: triangular_factor(v.view(), &scalars), v, signs })
    }
}

/// A Haar orthogonal matrix Q, in 4N³/3 operations.
pub(crate) fn rotation(size: usize, normals: Normals) -> Result<Array2<f64>> {
    check_usable()?;
    let _guard = SingleThreaded::new();
    let mut rotation = zeros(size, size)?.reversed_axes();
    let blocks = Block::<f64>::draw_all(size, normals)?;
    let signs: Vec<f64> = blocks.iter().flat_map(|block| &block.signs).copied().collect();

    // Later columns meet more reflections, so their jobs start first.
    let width = columns_per_job(size).min(2 * BLOCK);
    let jobs = rotation.axis_chunks_iter_mut(Axis(1), width).into_par_iter().enumerate().rev().with_max_len(1);
    jobs.for_each(|(job, mut columns)| {
        let start = job * width;
        let end = start + columns.ncols();
        columns.slice_mut(s![start..end, ..]).diag_mut().assign(&ndarray::aview1(&signs[start..end]));

        // A column is still on its own axis when it meets the blocks that begin after it, and they leave it alone.
        for Block { first, v, t, .. } in blocks.iter().rev().filter(|block| block.first < end) {
            let part = columns.slice_mut(s![*first.., first.saturating_sub(start)..]);
            let weights = times(t.view(), times(v.t(), part.view()).view());
            multiply(part, -1.0, v.view(), weights.view());
        }
    });
    Ok(rotation)
}

/// Q·diag(`values`)·Qᵀ for the Q that [`rotation`] gives, in 4N³/3 operations. Q itself is never formed.
pub(crate) fn rotated_diagonal(values: &[f64], precision: Precision, normals: Normals) -> Result<Array2<f64>> {
    check_usable()?;
    let unit = binary_scale(largest_magnitude(values));
    let mut matrix = match precision {
        Precision::Single => widened(&rotated_lower(values, unit, normals)?, unit)?,
        // The values' squares sum to a finite variance, so nothing overflows.
        Precision::Double => rotated_lower(values, 1.0, normals)?,
    };
    mirror_lower(matrix.view_mut());
    Ok(matrix)
}

/// The lower triangle of that matrix, divided by `unit`. The signs in Q cancel.
fn rotated_lower<T: Real>(values: &[f64], unit: f64, normals: Normals) -> Result<Array2<T>> {
    let _guard = SingleThreaded::new();
    let mut matrix = zeros_as(values.len(), values.len())?;
    matrix.diag_mut().iter_mut().zip(values).for_each(|(entry, value)| *entry = T::narrow(value / unit));

    let blocks = Block::<T>::draw_all(values.len(), normals)?;
    let mut buffer = zeros_as(3 * blocks[0].v.ncols(), values.len())?.reversed_axes();
    let reflect = |mut matrix: ArrayViewMut2<T>| {
        for Block { first, v, t, .. } in blocks.into_iter().rev() {
            reflect_both_sides(matrix.view_mut(), first, v, t.t(), &mut buffer);
        }
    };

    // The steps share out many short jobs, which is cheap only from a thread of the pool.
    if values.len() <= SMALL_SIZE {
        reflect(matrix.view_mut())
    } else {
        rayon::scope(|_| reflect(matrix.view_mut()))
    }
    Ok(matrix)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, aview1};

    use super::*;

    fn wavy(index: usize, vector: &mut [f64]) {
        for (i, entry) in vector.iter_mut().enumerate() {
            *entry = ((i * i + 3 * index * index + i * index + 1) as f64).sin();
        }
    }

    fn largest_gap(found: &Array2<f64>, expected: &Array2<f64>) -> f64 {
        (found - expected).iter().fold(0.0, |largest, gap| gap.abs().max(largest))
    }

    #[test]
    fn a_rotation_is_orthogonal_and_starts_with_the_first_vector() {
        for size in [1, 2, 3, 16, 17, 100, 257, 400] {
            let q = rotation(size, &wavy).unwrap();
            assert!(largest_gap(&q.t().dot(&q), &Array2::eye(size)) < 1e-14, "{size}");

            let mut first = vec![0.0; size];
            wavy(0, &mut first);
            let errors = &q.column(0) * dot(&first, &first).sqrt() - aview1(&first);
            assert!(errors.iter().all(|error| error.abs() < 1e-14), "{size}");
        }
    }

    #[test]
    fn a_rotated_diagonal_has_the_rotation_for_eigenvectors() {
        for (size, scale) in [(1, 1.0), (2, 1e-100), (3, 1e100), (17, 1.0), (100, 1.0), (321, 1.0), (1540, 1.0)] {
            let values = Array1::from_shape_fn(size, |i| scale * (i as f64).cos());
            let q = rotation(size, &wavy).unwrap();
            let expected = (&q * &values).dot(&q.t());

            for (precision, tolerance) in [(Precision::Double, 1e-14), (Precision::Single, 2e-6)] {
                let found = rotated_diagonal(values.as_slice().unwrap(), precision, &wavy).unwrap();
                assert!(largest_gap(&found, &expected) < tolerance * scale, "{size}, {precision}");
            }
        }
    }
}
