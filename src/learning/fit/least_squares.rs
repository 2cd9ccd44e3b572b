//! Ridge regression that keeps the weak directions of ill-conditioned features.
//!
//! Let M be the features or their transpose, whichever has fewer rows, and MMᵀ = UΛUᵀ. The fit of labels y is
//!
//! ```text
//! Mᵀ·U(Λ + penalty)⁻¹Uᵀ·y  for wide features,    U(Λ + penalty)⁻¹Uᵀ·M·y  for tall ones.
//! ```
//!
//! The Gram matrix MMᵀ squares the condition number, so its small eigenvalues are lost in rounding while M itself still
//! holds those directions. The formula is therefore used on the strong eigenvectors only. What M has along the weak ones
//! is a smaller problem of the same kind, which is solved in the same way, until only the rounding of M is left.

use ndarray::{Array2, ArrayView2, Axis, aview1, concatenate, s};

use super::design::{Design, Shape};
use crate::error::Result;
use crate::linalg::{self, product};

/// An eigenvalue above this share of the largest has ten good digits, and counts as strong.
const STRONG: f64 = 1e-6;

/// The ridge fits of the columns of `labels`. A penalty of 0 gives the fits of least norm.
pub(super) fn fit(design: &Design, labels: ArrayView2<f64>, penalty: f64) -> Result<Array2<f64>> {
    solve(design, design.short_side(), labels, penalty)
}

/// The fit for the matrix M. Each level takes six orders off the largest eigenvalue, so there are at most six.
fn solve(design: &Design, matrix: ArrayView2<f64>, labels: ArrayView2<f64>, penalty: f64) -> Result<Array2<f64>> {
    let Some(level) = Level::of(matrix, design.rounding())? else {
        let width = match design.shape() {
            Shape::Wide => matrix.ncols(),
            Shape::Tall => matrix.nrows(),
        };
        return linalg::zeros(width, labels.ncols());
    };

    let fit = match design.shape() {
        Shape::Wide => product(matrix.t(), level.invert(labels, penalty)?.view())?,
        Shape::Tall => level.invert(product(matrix, labels)?.view(), penalty)?,
    };
    let Some(rest) = level.rest(matrix)? else {
        return Ok(fit);
    };

    let weak_fit = match design.shape() {
        Shape::Wide => solve(design, rest.view(), product(level.weak().t(), labels)?.view(), penalty)?,
        Shape::Tall => product(level.weak(), solve(design, rest.view(), labels, penalty)?.view())?,
    };
    Ok(fit + weak_fit)
}

/// The principal directions of the features as orthonormal rows, or `None` if the features are nothing but rounding.
pub(super) fn principal_directions(design: &Design) -> Result<Option<Array2<f64>>> {
    directions(design, design.short_side())
}

fn directions(design: &Design, matrix: ArrayView2<f64>) -> Result<Option<Array2<f64>>> {
    let Some(level) = Level::of(matrix, design.rounding())? else {
        return Ok(None);
    };

    let strong = match design.shape() {
        Shape::Wide => product(level.strong().t(), matrix)? / level.strong_values().sqrt(),
        Shape::Tall => linalg::copy(&level.strong().t())?,
    };
    let Some(rest) = level.rest(matrix)? else {
        return Ok(Some(strong));
    };
    let Some(of_rest) = directions(design, rest.view())? else {
        return Ok(Some(strong));
    };

    let weak = match design.shape() {
        Shape::Wide => of_rest,
        Shape::Tall => product(of_rest.view(), level.weak().t())?,
    };
    Ok(Some(concatenate![Axis(0), strong, weak]))
}

/// The eigenvalues of MMᵀ in ascending order, and its eigenvectors as columns.
struct Level {
    values: Vec<f64>,
    vectors: Array2<f64>,
    weak_count: usize,
}

impl Level {
    /// `None` if no eigenvalue is above the `rounding`.
    fn of(matrix: ArrayView2<f64>, rounding: f64) -> Result<Option<Self>> {
        let (values, vectors) = linalg::eigenpairs(linalg::gram(1.0, matrix)?.view())?;
        let largest = linalg::largest_magnitude(&values);
        let least = (STRONG * largest).max(rounding);
        let weak_count = values.partition_point(|&value| value <= least);
        Ok((weak_count < values.len()).then_some(Self { values, vectors, weak_count }))
    }

    fn weak(&self) -> ArrayView2<'_, f64> {
        self.vectors.slice(s![.., ..self.weak_count])
    }

    fn strong(&self) -> ArrayView2<'_, f64> {
        self.vectors.slice(s![.., self.weak_count..])
    }

    /// The strong eigenvalues, as a column.
    fn strong_values(&self) -> ArrayView2<'_, f64> {
        aview1(&self.values[self.weak_count..]).insert_axis(Axis(1))
    }

    /// U(Λ + shift)⁻¹Uᵀ on the strong eigenvectors, times some vectors.
    fn invert(&self, vectors: ArrayView2<f64>, shift: f64) -> Result<Array2<f64>> {
        let coordinates = product(self.strong().t(), vectors)? / (&self.strong_values() + shift);
        product(self.strong(), coordinates.view())
    }

    /// What M has along the weak eigenvectors, if there are any.
    fn rest(&self, matrix: ArrayView2<f64>) -> Result<Option<Array2<f64>>> {
        if self.weak_count == 0 {
            return Ok(None);
        }

        // Rounding in the eigenvectors leaks some of the strong rows into the weak ones. That is projected out.
        let rest = product(self.weak().t(), matrix)?;
        let leak = self.invert(product(matrix, rest.t())?.view(), 0.0)?;
        Ok(Some(rest - product(leak.t(), matrix)?))
    }
}
