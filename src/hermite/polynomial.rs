//! Single Hermite polynomials.

use ndarray::{Array, ArrayRef, Dimension};

use super::basis::{Basis, map_array};
use super::recurrence::{Normalization, Recurrence};
use crate::error::{self, Result};

/// One Hermite polynomial, plain (Heₖ) or orthonormal (Heₖ/√k!).
///
/// ```
/// use gep::hermite::Polynomial;
///
/// assert_eq!(Polynomial::new(3)?.evaluate(2.0), 2.0); // x³ − 3x
/// // He₄₀₀(1) overflows, but its orthonormal form does not.
/// assert!((Polynomial::orthonormal(400)?.evaluate(1.0) - 0.102_197_156_248_16).abs() < 1e-13);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// An evaluation costs O(k). A value beyond the range of `f64` is the infinity of the right sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Polynomial {
    degree: usize,
    normalization: Normalization,
}

impl Polynomial {
    /// The highest degree.
    pub const MAX_DEGREE: usize = 10_000;

    /// Heₖ, for k = `degree`.
    ///
    /// # Errors
    ///
    /// The degree is above [`Self::MAX_DEGREE`].
    pub fn new(degree: usize) -> Result<Self> {
        error::at_most("the degree", degree, Self::MAX_DEGREE)?;
        Ok(Self { degree, normalization: Normalization::Plain })
    }

    /// Heₖ/√k!, for k = `degree`.
    ///
    /// # Errors
    ///
    /// The degree is above [`Self::MAX_DEGREE`].
    pub fn orthonormal(degree: usize) -> Result<Self> {
        Ok(Self { normalization: Normalization::Orthonormal, ..Self::new(degree)? })
    }

    /// The degree k.
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// The value at `x`.
    pub fn evaluate(&self, x: f64) -> f64 {
        let last = Recurrence::at_degree(x, self.degree, self.normalization);
        last.unscaled(last.current)
    }

    /// The value at each element of an array.
    pub fn evaluate_array<D: Dimension>(&self, points: &ArrayRef<f64, D>) -> Array<f64, D> {
        let last = |mut basis: Basis| {
            for _ in 0..self.degree {
                match self.normalization {
                    Normalization::Plain => basis.advance_plain(),
                    Normalization::Orthonormal => basis.advance(),
                }
            }
            basis.current().to_vec()
        };
        map_array(points, last, |x| self.evaluate(x))
    }
}
