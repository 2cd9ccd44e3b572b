//! The features as the solvers see them: row-major, of moderate size, and centred if there is an intercept.
//!
//! Centring changes nothing but the intercept, and takes a large common mean out of every linear system.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayRef2, ArrayView2};

use crate::error::Result;
use crate::linalg::{self, Cholesky};
use crate::matrix;

/// Features whose norm is in this range are used without scaling, which spares a copy.
const MODERATE_NORMS: Range<f64> = 1e-6..1e6;

/// Which Gram matrix is the smaller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// There are no more samples than features.
    Wide,
    /// There are more samples.
    Tall,
}

/// The given features are `unit` times the sum of `rows` and `means`.
pub(super) struct Design<'a> {
    rows: Cow<'a, Array2<f64>>,
    means: Array1<f64>,
    unit: f64,
    /// The norm of the scaled features before centring.
    norm: f64,
    has_intercept: bool,
}

impl<'a> Design<'a> {
    pub(super) fn new(features: &'a Array2<f64>, has_intercept: bool) -> Result<Self> {
        linalg::check_shape(features.nrows(), features.ncols())?;
        let mut rows =
            if features.is_standard_layout() { Cow::Borrowed(features) } else { Cow::Owned(linalg::copy(features)?) };

        let mut unit = 1.0;
        let mut norm = linalg::norm(linalg::flat(&rows));
        if !MODERATE_NORMS.contains(&norm) {
            matrix::check_finite(&rows)?;
            unit = linalg::binary_scale(linalg::largest_magnitude(linalg::flat(&rows)));
            rows = Cow::Owned(linalg::copy(&rows)? / unit);
            norm = linalg::norm(linalg::flat(&rows));
        }

        let mut means = Array1::zeros(rows.ncols());
        if has_intercept {
            means = centre(rows.to_mut());
        }
        Ok(Self { rows, means, unit, norm, has_intercept })
    }

    pub(super) fn rows(&self) -> &ArrayRef2<f64> {
        &self.rows
    }

    /// What was subtracted from each given feature.
    pub(super) fn means(&self) -> Array1<f64> {
        &self.means * self.unit
    }

    pub(super) fn unit(&self) -> f64 {
        self.unit
    }

    pub(super) fn has_intercept(&self) -> bool {
        self.has_intercept
    }

    pub(super) fn shape(&self) -> Shape {
        if self.rows.nrows() <= self.rows.ncols() { Shape::Wide } else { Shape::Tall }
    }

    /// The features or their transpose, whichever has fewer rows.
    pub(super) fn short_side(&self) -> ArrayView2<'_, f64> {
        match self.shape() {
            Shape::Wide => self.rows.view(),
            Shape::Tall => self.rows.t(),
        }
    }

    /// The largest eigenvalue of a Gram matrix that the rounding of the features can make.
    pub(super) fn rounding(&self) -> f64 {
        // A sum of n terms has a rounding error of about ε·√n of their magnitude.
        self.short_side().ncols() as f64 * (f64::EPSILON * self.norm).powi(2)
    }

    /// The smaller Gram matrix.
    ///
    /// Centred rows sum to 0, so their Gram matrix is singular. It gets the share of one more feature that is constant.
    /// The intercept does that feature's work at no cost, so its weight is 0 and the fit stays the same.
    pub(super) fn gram(&self) -> Result<Array2<f64>> {
        let mut gram = linalg::gram(1.0, self.short_side())?;
        if self.has_intercept && self.shape() == Shape::Wide {
            gram += gram.diag().sum() / gram.len() as f64;
        }
        Ok(gram)
    }

    /// The factor of a Gram matrix, unless its condition number is above the `limit` or it is only rounding.
    pub(super) fn factorise(&self, gram: Array2<f64>, limit: f64) -> Result<Option<Conditioned>> {
        let norm = linalg::norm(linalg::flat(&gram));
        let Some(factor) = Cholesky::new(gram)? else {
            return Ok(None);
        };

        let least_eigenvalue = factor.least_eigenvalue();
        let condition = norm / least_eigenvalue;
        let is_usable = condition <= limit && least_eigenvalue > self.rounding();
        Ok(is_usable.then_some(Conditioned { factor, least_eigenvalue, condition }))
    }
}

/// Subtracts the mean row from each row, and returns it.
fn centre(rows: &mut Array2<f64>) -> Array1<f64> {
    let (samples, width) = rows.dim();
    let entries = linalg::flat_mut(rows);

    // Taking off the first row first keeps a large common mean from rounding the sums.
    let first = entries[..width].to_vec();
    let mut rest = vec![0.0; width];
    for row in entries.chunks_exact_mut(width) {
        linalg::add_scaled(row, -1.0, &first);
        linalg::add_scaled(&mut rest, 1.0, row);
    }
    linalg::divide(&mut rest, samples as f64);

    for row in entries.chunks_exact_mut(width) {
        linalg::add_scaled(row, -1.0, &rest);
    }
    Array1::from(first) + Array1::from(rest)
}

/// A factorised matrix, with estimates of how far it is from singular.
pub(super) struct Conditioned {
    pub(super) factor: Cholesky,
    pub(super) least_eigenvalue: f64,
    /// The Frobenius norm over the least eigenvalue.
    pub(super) condition: f64,
}
