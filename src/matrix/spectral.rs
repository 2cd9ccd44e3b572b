//! Eigenvectors, and a function applied to the eigenvalues.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::Symmetric;
use crate::error::{self, Result};
use crate::linalg;
use crate::spectrum::Spectrum;

/// Eigenvalues with their unit eigenvectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigen {
    pub(crate) values: Vec<f64>,
    pub(crate) vectors: Array2<f64>,
}

impl Eigen {
    /// The eigenvalues, in ascending order.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.values
    }

    /// The eigenvectors, one a column, in the order of the eigenvalues.
    pub fn eigenvectors(&self) -> ArrayView2<'_, f64> {
        self.vectors.view()
    }

    /// Σ f(λ)vvᵀ over these eigenpairs.
    pub(crate) fn rebuild(&self, function: impl Fn(f64) -> f64) -> Result<Symmetric> {
        let images = self.values.iter().map(|&value| error::finite_at(&function, value)).collect::<Result<Vec<_>>>()?;

        let mut scaled = linalg::copy(&self.vectors.t())?;
        scaled *= &ArrayView1::from(&images).insert_axis(Axis(1));
        Symmetric::from_computed(linalg::symmetric_product(1.0, scaled.t(), self.vectors.view())?)
    }
}

impl Symmetric {
    /// All eigenvalues and eigenvectors. [`Self::spectrum`] is several times faster for the values alone.
    ///
    /// ```
    /// let matrix = gep::Symmetric::from_array(&gep::ndarray::array![[2.0, 1.0], [1.0, 2.0]])?;
    /// let eigen = matrix.eigen()?;
    /// let vectors = eigen.eigenvectors();
    /// let top = vectors.column(1); // of the eigenvalue 3
    /// assert!((top[0] * top[1] - 0.5).abs() < 1e-13);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::spectrum`].
    pub fn eigen(&self) -> Result<Eigen> {
        let (values, vectors) = linalg::eigenpairs(self.view())?;
        Ok(Eigen { values, vectors })
    }

    /// Qσ(Λ)Qᵀ, where this matrix is QΛQᵀ. There is no scaling by √N.
    ///
    /// Eigenvalues that rounding alone has put outside σ's domain are moved back, as in [`Spectrum::expectation`], so
    /// that a singular covariance has a square root.
    ///
    /// ```
    /// use gep::{Symmetric, activation::relu, ndarray::array};
    ///
    /// let y = Symmetric::from_array(&array![[0.0, 1.0], [1.0, 0.0]])?.spectral(relu)?;
    /// assert!(y.view().iter().all(|entry| (entry - 0.5).abs() < 1e-15));
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// σ is not finite at an eigenvalue; or as for [`Self::spectrum`].
    pub fn spectral(&self, sigma: impl Fn(f64) -> f64) -> Result<Self> {
        let eigen = self.eigen()?;
        let spectrum = Spectrum::with_rounding(&eigen.values, self.rounding)?;
        Ok(eigen.rebuild(spectrum.within_domain(sigma))?.derived_from(self))
    }
}
