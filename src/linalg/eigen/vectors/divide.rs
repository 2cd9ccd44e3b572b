//! The eigenvectors of a tridiagonal matrix, by Cuppen's divide and conquer.
//!
//! Cut T in the middle, at an entry β beside the diagonal. Then T = diag(T₁, T₂) + |β|uuᵀ, where u is 1 just before the
//! cut and sign β just after it, and each half has lost |β| from its diagonal entry at the cut. If the halves have
//! the eigenvalues D and the eigenvectors Q, then
//!
//! T = Q(D + zzᵀ)Qᵀ,  z = √|β|·Qᵀu.
//!
//! Some columns of Q are eigenvectors of T already ([`deflate`]). The others are multiplied by the eigenvectors of
//! D + zzᵀ ([`Secular`]).

use std::iter::zip;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::deflate::{Column, Deflated, deflate};
use super::secular::Secular;
use crate::error::Result;
use crate::linalg::eigen::Tridiagonal;
use crate::linalg::eigen::householder::columns;
use crate::linalg::products::column_major;
use crate::linalg::{columns_per_job, join_if, largest_magnitude, multiply, zeroed};

/// A change of the matrix by this much, relative to its largest entry, counts as rounding.
const NEGLIGIBLE: f64 = 4.0 * f64::EPSILON;
/// From this size on, the halves are worth a thread each.
const SHARED_SIZE: usize = 64;

/// The ascending eigenvalues. The eigenvectors are written to `vectors`, a column-major matrix of zeros.
pub(super) fn eigenpairs(matrix: &Tridiagonal, vectors: ArrayViewMut2<f64>) -> Result<Vec<f64>> {
    let largest = largest_magnitude(matrix.diagonal()).max(largest_magnitude(matrix.beside()));
    let mut values = matrix.diagonal().to_vec();
    solve(&mut values, matrix.beside(), vectors, NEGLIGIBLE * largest)?;
    Ok(values)
}

/// Replaces the `diagonal` by the ascending eigenvalues.
fn solve(diagonal: &mut [f64], beside: &[f64], mut vectors: ArrayViewMut2<f64>, tolerance: f64) -> Result<()> {
    let size = diagonal.len();
    if size == 1 {
        vectors[[0, 0]] = 1.0;
        return Ok(());
    }

    let cut = size / 2;
    let beta = beside[cut - 1];
    diagonal[cut - 1] -= beta.abs();
    diagonal[cut] -= beta.abs();

    let (upper, lower) = diagonal.split_at_mut(cut);
    let (upper_vectors, lower_vectors) = vectors.multi_slice_mut((s![..cut, ..cut], s![cut.., cut..]));
    let (upper_result, lower_result) = join_if(
        size >= SHARED_SIZE,
        || solve(upper, &beside[..cut - 1], upper_vectors, tolerance),
        || solve(lower, &beside[cut..], lower_vectors, tolerance),
    );
    upper_result.and(lower_result)?;

    let root = beta.abs().sqrt();
    let describe = |index: usize| {
        let is_upper = index < cut;
        let z = if is_upper { root * vectors[[cut - 1, index]] } else { root.copysign(beta) * vectors[[cut, index]] };
        Column { index, value: diagonal[index], z, in_upper: is_upper, in_lower: !is_upper }
    };
    let deflated = deflate((0..size).map(describe).collect(), vectors.view_mut(), tolerance);
    merge(&deflated, cut, diagonal, vectors)
}

/// Where an eigenvector of T comes from.
#[derive(Clone, Copy)]
enum Source {
    /// The column of Q that has this place among the finished ones.
    Finished(usize),
    /// This root of the secular equation.
    Root(usize),
}

/// Replaces Q by the eigenvectors of T, and writes their `values`, in ascending order.
fn merge(deflated: &Deflated, cut: usize, values: &mut [f64], mut q: ArrayViewMut2<f64>) -> Result<()> {
    let Deflated { finished, coupled } = deflated;
    let size = values.len();
    let secular = Secular::solve(coupled)?;

    // Q is about to be overwritten. Leaving its two blocks of zeros out of the copies halves the products.
    let upper = Half::copy(q.slice(s![..cut, ..]), coupled, |column| column.in_upper)?;
    let lower = Half::copy(q.slice(s![cut.., ..]), coupled, |column| column.in_lower)?;
    let kept = gather(q.view(), finished.iter())?;

    let from_finished = finished.iter().enumerate().map(|(place, column)| (column.value, Source::Finished(place)));
    let from_roots = (0..coupled.len()).map(|root| (secular.eigenvalue(root), Source::Root(root)));
    let mut sorted: Vec<(f64, Source)> = from_finished.chain(from_roots).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (sorted_values, sources): (Vec<f64>, Vec<Source>) = sorted.into_iter().unzip();
    values.copy_from_slice(&sorted_values);

    let write_block = |(block, sources): (ArrayViewMut2<f64>, &[Source])| {
        let roots = sources.iter().filter_map(|source| match *source {
            Source::Root(root) => Some(root),
            Source::Finished(_) => None,
        });
        let small_vectors: Vec<Vec<f64>> = roots.map(|root| secular.eigenvector(root)).collect();

        let mut products = column_major(size, small_vectors.len());
        upper.times(&small_vectors, products.slice_mut(s![..cut, ..]));
        lower.times(&small_vectors, products.slice_mut(s![cut.., ..]));

        let mut products = columns(products.view_mut());
        for (target, source) in zip(columns(block), sources) {
            target.copy_from_slice(match *source {
                Source::Root(_) => products.next().expect("each root has its product"),
                Source::Finished(place) => kept.column(place).to_slice().expect("columns are contiguous"),
            });
        }
    };
    let width = columns_per_job(size);
    q.axis_chunks_iter_mut(Axis(1), width).into_par_iter().zip(sources.par_chunks(width)).for_each(write_block);
    Ok(())
}

/// The rows of Q on one side of the cut, in those coupled columns that are not zero there.
struct Half {
    entries: Array2<f64>,
    /// The place of each of these columns among the coupled ones.
    places: Vec<usize>,
}

impl Half {
    fn copy(rows: ArrayView2<f64>, coupled: &[Column], is_filled: fn(&Column) -> bool) -> Result<Self> {
        let places: Vec<usize> = (0..coupled.len()).filter(|&place| is_filled(&coupled[place])).collect();
        let entries = gather(rows, places.iter().map(|&place| &coupled[place]))?;
        Ok(Self { entries, places })
    }

    /// Adds these rows of Q times each of the `vectors` to a column of `products`.
    fn times(&self, vectors: &[Vec<f64>], products: ArrayViewMut2<f64>) {
        let shape = (vectors.len(), self.places.len());
        let weights = Array2::from_shape_fn(shape, |(vector, column)| vectors[vector][self.places[column]]);
        multiply(products, 1.0, self.entries.view(), weights.t());
    }
}

/// A column-major copy of the `chosen` columns.
fn gather<'a>(matrix: ArrayView2<f64>, chosen: impl ExactSizeIterator<Item = &'a Column>) -> Result<Array2<f64>> {
    let rows = matrix.nrows();
    let count = chosen.len();
    let mut entries = zeroed(count * rows)?;
    for (target, column) in zip(entries.chunks_mut(rows), chosen) {
        target.copy_from_slice(matrix.column(column.index).to_slice().expect("columns are contiguous"));
    }
    Ok(Array2::from_shape_vec((count, rows), entries).expect("the length matches the shape").reversed_axes())
}
