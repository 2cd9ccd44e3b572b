//! Draws of αX + βZ.

use rand::Rng;

use super::{EquivalentModel, Outliers};
use crate::ensemble::{Goe, TridiagonalGoe, TridiagonalMatrix};
use crate::error::{Error, Result};
use crate::matrix::Symmetric;
use crate::spectrum::Spectrum;

impl EquivalentModel {
    /// Draws αX + βZ, with X and Z independent GOEs. The mean is left out.
    ///
    /// # Errors
    ///
    /// The size is 0 or too large; or the model is of a setting where X is not a Wigner matrix.
    pub fn sample<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Symmetric> {
        // A sum of independent GOEs is a GOE.
        let deviation = self.wigner_deviation()?;
        Goe::new(size)?.try_sample(rng)?.times(deviation)
    }

    /// Draws αX + βZ for the user's own X, with a fresh GOE Z. The mean is left out.
    ///
    /// ```
    /// use gep::{Goe, moments, prelude::*, rand::rngs::ChaCha8Rng};
    ///
    /// let mut rng = ChaCha8Rng::seed_from_u64(1);
    /// let (model, x) = (gep::equivalent_model(f64::tanh)?, Goe::new(300)?.sample(&mut rng));
    /// let (y, twin) = (x.entrywise_scaled(f64::tanh)?, model.sample_with(&x, &mut rng)?);
    /// assert!((moments::mixed(&[&x, &y])? - moments::mixed(&[&x, &twin])?).abs() < 0.02);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There is no memory for the result, or it overflows.
    pub fn sample_with<R: Rng + ?Sized>(&self, x: &Symmetric, rng: &mut R) -> Result<Symmetric> {
        x.combine(self.alpha(), &Goe::new(x.size())?.try_sample(rng)?, self.beta())
    }

    /// Draws the spectrum of αX + βZ from the tridiagonal model, in O(N) memory and O(N²) operations.
    ///
    /// # Errors
    ///
    /// The size is 0 or above 10⁶; or the model is of a setting where X is not a Wigner matrix.
    pub fn sample_spectrum<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Spectrum> {
        let deviation = self.wigner_deviation()?;
        let spectrum =
            TridiagonalGoe::new(TridiagonalMatrix::check_spectrum_size(size)?)?.try_sample(rng)?.spectrum()?;
        Spectrum::from_eigenvalues(&spectrum.eigenvalues().iter().map(|value| deviation * value).collect::<Vec<_>>())
    }

    fn wigner_deviation(&self) -> Result<f64> {
        match self.outliers {
            Outliers::OfWigner => Ok(self.deviation()),
            Outliers::OfSetting(_) => Err(Error::Unsupported {
                request: "drawing a fresh Wigner matrix for this model",
                reason: "it belongs to another setting; call that setting's `sample_twin`",
            }),
        }
    }
}
