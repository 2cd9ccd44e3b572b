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

use ndarray::{Array2, ArrayView2, Axis, aview1};

use crate::error::Result;
use crate::linalg::{self, product};
use crate::matrix::Symmetric;

/// An eigenvalue above this share of the largest has ten good digits, and counts as strong.
const STRONG: f64 = 1e-6;

/// How the matrix M is made from the features.
#[derive(Clone, Copy)]
enum Shape {
    /// There are no more samples than features, and M is the features.
    Wide,
    /// There are more samples, and M is the transpose.
    Tall,
}

/// What all levels of one regression share.
struct Problem {
    shape: Shape,
    penalty: f64,
    /// The largest eigenvalue that the rounding of the features can make.
    rounding: f64,
}

/// The ridge fits of the columns of `labels`. A penalty of 0 gives the fits of least norm.
pub(super) fn fit(features: &Array2<f64>, labels: &Array2<f64>, penalty: f64) -> Result<Array2<f64>> {
    // Entries of order 1 keep the Gram matrix within the range of `f64`.
    let unit = linalg::binary_scale(linalg::largest_magnitude(linalg::flat(features)));
    let mut scaled = linalg::copy(features)?;
    scaled /= unit;

    // A sum of n terms has a rounding error of about ε·√n of their magnitude.
    let (samples, width) = scaled.dim();
    let rounding = samples.max(width) as f64 * (f64::EPSILON * linalg::norm(linalg::flat(&scaled))).powi(2);

    let shape = if samples <= width { Shape::Wide } else { Shape::Tall };
    let problem = Problem { shape, penalty: penalty / unit / unit, rounding };
    let matrix = match shape {
        Shape::Wide => scaled.view(),
        Shape::Tall => scaled.t(),
    };
    Ok(problem.solve(matrix, labels.view())? / unit)
}

impl Problem {
    /// The fit for the matrix M. Each level takes six orders off the largest eigenvalue, so there are at most six.
    fn solve(&self, matrix: ArrayView2<f64>, labels: ArrayView2<f64>) -> Result<Array2<f64>> {
        let eigen = Symmetric::from_computed(linalg::gram(1.0, matrix)?)?.eigen()?;
        let largest = linalg::largest_magnitude(eigen.eigenvalues());
        if largest <= self.rounding {
            let width = match self.shape {
                Shape::Wide => matrix.ncols(),
                Shape::Tall => matrix.nrows(),
            };
            return linalg::zeros(width, labels.ncols());
        }

        let least = (STRONG * largest).max(self.rounding);
        let weak_count = eigen.eigenvalues().partition_point(|&value| value <= least);
        let (weak, strong) = eigen.eigenvectors().split_at(Axis(1), weak_count);
        let values = aview1(&eigen.eigenvalues()[weak_count..]).insert_axis(Axis(1));

        // U(Λ + shift)⁻¹Uᵀ on the strong eigenvectors, times some vectors.
        let invert = |vectors: ArrayView2<f64>, shift: f64| {
            let coordinates = product(strong.t(), vectors)? / (&values + shift);
            product(strong, coordinates.view())
        };
        let fit = match self.shape {
            Shape::Wide => product(matrix.t(), invert(labels, self.penalty)?.view())?,
            Shape::Tall => invert(product(matrix, labels)?.view(), self.penalty)?,
        };
        if weak_count == 0 {
            return Ok(fit);
        }

        // Rounding in the eigenvectors leaks some of the strong rows into the weak ones. That is projected out.
        let mut rest = product(weak.t(), matrix)?;
        let leak = invert(product(matrix, rest.t())?.view(), 0.0)?;
        rest -= &product(leak.t(), matrix)?;

        let weak_fit = match self.shape {
            Shape::Wide => self.solve(rest.view(), product(weak.t(), labels)?.view())?,
            Shape::Tall => product(weak, self.solve(rest.view(), labels)?.view())?,
        };
        Ok(fit + weak_fit)
    }
}
