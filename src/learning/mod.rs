//! Learning on random features: the errors that theory predicts, and those of a real fit.
//!
//! A [`Ridge`] states a regression, and a [`Risk`] holds its errors. [`EquivalentModel::ridge`] gives their limit as all
//! dimensions grow, and [`RandomFeatures::simulate_ridge`] measures them on one draw.

mod fit;
mod limit;
mod loss;
mod ridge;
mod simulate;

use rand::Rng;

use crate::error::{Error, Result};
use crate::model::EquivalentModel;
use crate::setting::RandomFeatures;
pub use loss::Loss;
pub use ridge::{Ridge, Risk};

const NO_THEORY: Error = Error::Unsupported {
    request: "ridge regression in this setting",
    reason: "its theory needs `RandomFeatures` of Gaussian or spherical data, and does not hold for given or correlated data",
};

impl EquivalentModel {
    /// The limiting errors of a regression on this model's random features, by Mei and Montanari's formula.
    ///
    /// Without a penalty they are infinite where samples and width are equal. They hold while samples and width are
    /// well below inputs²/2.
    ///
    /// # Errors
    ///
    /// The model is not of [`RandomFeatures`] on Gaussian or spherical data; a parameter is negative or not finite; or
    /// both the penalty and β are 0.
    pub fn ridge(&self, ridge: Ridge) -> Result<Risk> {
        ridge.validate()?;
        let proportions = self.proportions().ok_or(NO_THEORY)?;
        limit::risk(self.coefficients(), proportions, ridge)
    }
}

impl RandomFeatures {
    /// Runs one regression on fresh data, weights and labels, and measures its errors on 2000 more samples.
    ///
    /// # Errors
    ///
    /// The data is not Gaussian or spherical, a parameter is negative or not finite, a matrix is too large, or σ is
    /// not finite on an input.
    pub fn simulate_ridge<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        ridge: Ridge,
        rng: &mut R,
    ) -> Result<Risk> {
        ridge.validate()?;
        if !self.data.is_white() {
            return Err(NO_THEORY);
        }
        simulate::risk(&self.data, self.width, sigma, ridge, rng)
    }
}
