//! Householder reflections, one at a time and in blocks.

use ndarray::{Array2, ArrayViewMut2, Axis, s};

use crate::linalg::products::{column_major, times};
use crate::linalg::{Real, add_scaled, dot, multiply, scale};

/// Up to this many columns are too few for matrix products, and are reflected one by one.
const NARROW: usize = 8;

/// The reflection I − τvvᵀ with v₀ = 1 that maps a vector onto its first axis.
pub(crate) struct Reflection<T> {
    pub(crate) tau: T,
    /// The first entry of the image; the others are zero.
    pub(crate) image: T,
    /// The rest of v is the rest of the vector times this.
    pub(crate) factor: T,
}

impl<T: Real> Reflection<T> {
    /// From the vector's first entry and the sum of squares of the others, in a matrix of norm 1 or more.
    #[inline(always)]
    pub(crate) fn new(first: T, rest: T) -> Self {
        if rest < T::NEGLIGIBLE_SQUARES {
            return Self { tau: T::zero(), image: first, factor: T::zero() };
        }
        let image = -(first * first + rest).sqrt().copysign(first);
        Self { tau: (image - first) / image, image, factor: (first - image).recip() }
    }
}

/// The columns of a column-major view.
pub(super) fn columns<'a, T>(matrix: ArrayViewMut2<'a, T>) -> impl Iterator<Item = &'a mut [T]> {
    matrix.reversed_axes().into_outer_iter_mut().map(|column| column.into_slice().expect("columns are contiguous"))
}

/// The factors of a tall matrix, (I − VTVᵀ)·R, apart from V.
pub(super) struct Factors<T> {
    pub(super) t: Array2<T>,
    pub(super) r: Array2<T>,
}

/// Factorises a column-major panel, and leaves V in its place.
pub(super) fn factorize<T: Real>(panel: ArrayViewMut2<T>) -> Factors<T> {
    let width = panel.ncols();
    let mut factors = Factors { t: column_major(width, width), r: column_major(width, width) };
    factorize_columns(panel, 0, factors.t.view_mut(), factors.r.view_mut());
    factors
}

/// Handles the panel's columns from `first` on, by halving, so that most of the work is in matrix products.
///
/// If the halves give I − V₁T₁V₁ᵀ and I − V₂T₂V₂ᵀ, then T has T₁ and T₂ on its diagonal, and −T₁V₁ᵀV₂T₂ in its corner.
fn factorize_columns<T: Real>(columns: ArrayViewMut2<T>, first: usize, t: ArrayViewMut2<T>, r: ArrayViewMut2<T>) {
    if columns.ncols() <= NARROW {
        return factorize_narrow(columns, first, t, r);
    }

    let half = columns.ncols() / 2;
    let (mut left, mut right) = columns.split_at(Axis(1), half);
    let (r_left, r_right) = r.split_at(Axis(1), half);
    let (top, bottom) = t.split_at(Axis(0), half);
    let (mut t_left, corner) = top.split_at(Axis(1), half);
    let mut t_right = bottom.slice_move(s![.., half..]);

    factorize_columns(left.view_mut(), first, t_left.view_mut(), r_left);
    let weights = times(t_left.t(), times(left.t(), right.view()).view());
    multiply(right.view_mut(), -1.0, left.view(), weights.view());

    factorize_columns(right.view_mut(), first + half, t_right.view_mut(), r_right);
    let overlap = times(t_left.view(), times(left.t(), right.view()).view());
    multiply(corner, -1.0, overlap.view(), t_right.view());
}

/// Does the same a column at a time.
fn factorize_narrow<T: Real>(panel: ArrayViewMut2<T>, first: usize, mut t: ArrayViewMut2<T>, mut r: ArrayViewMut2<T>) {
    let mut columns: Vec<&mut [T]> = columns(panel).collect();
    for j in 0..columns.len() {
        let (done, rest) = columns.split_at_mut(j);
        let (column, later) = rest.split_first_mut().expect("column j exists");

        // The entries above the diagonal are finished, and move to R.
        let pivot = (first + j).min(column.len());
        let (above, v) = column.split_at_mut(pivot);
        for (i, entry) in above.iter_mut().enumerate() {
            r[[i, j]] = std::mem::take(entry);
        }

        let Some((head, tail)) = v.split_first_mut() else { continue };
        let Reflection { tau, image, factor } = Reflection::new(*head, dot(tail, tail));
        r[[pivot, j]] = image;
        t[[j, j]] = tau;
        *head = T::one();
        scale(tail, factor);

        for other in later {
            let weight = tau * dot(v, &other[pivot..]);
            add_scaled(&mut other[pivot..], -weight, v);
        }

        // Above its diagonal, column j of T is −τ·T·Vᵀv.
        for (k, earlier) in done.iter().enumerate() {
            let weight = tau * dot(v, &earlier[pivot..]);
            for i in 0..=k {
                let change = weight * t[[i, k]];
                t[[i, j]] -= change;
            }
        }
    }
}
