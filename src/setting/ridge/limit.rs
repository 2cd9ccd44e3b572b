//! The errors of a ridge regression as all dimensions grow in proportion.

use super::{NO_THEORY, Ridge, Risk};
use crate::error::{self, Result};
use crate::model::{EquivalentModel, Proportions};
use crate::roots;

impl EquivalentModel {
    /// The limiting errors of a regression on this model's random features.
    ///
    /// Without a penalty they are infinite where samples and width are equal. They hold while samples and width are
    /// well below inputs²/2.
    ///
    /// # Errors
    ///
    /// The model is not of [`RandomFeatures`](crate::setting::RandomFeatures) on Gaussian or spherical data; a parameter is negative or not finite; or
    /// both the penalty and β are 0.
    pub fn ridge(&self, ridge: Ridge) -> Result<Risk> {
        let Ridge { penalty, signal, noise } = ridge.validate()?;
        let Proportions { width_to_inputs: psi, samples_to_width: r } = self.proportions().ok_or(NO_THEORY)?;
        error::require(penalty > 0.0 || self.beta() > 0.0, "the penalty", penalty, "positive for an affine σ")?;
        // Only the ratios of α², β² and the penalty matter.
        let unit = self.deviation().max(penalty.sqrt());
        let [a, s, lambda] = [self.alpha(), self.beta(), penalty.sqrt()].map(|size| (size / unit).powi(2));

        // ∫ν(dx)/(x + κ), where ν is the law of the features' covariance.
        let resolvent = |kappa: f64| {
            let (b, product) = (kappa + s + a * (1.0 - psi), (kappa + s) * psi * a);
            let root = b.hypot(2.0 * product.sqrt());
            if b >= 0.0 { 2.0 / (b + root) } else { (root - b) / (2.0 * product) }
        };
        // The effective penalty κ solves λ = κ·slack(κ).
        let slack = |kappa: f64| r - 1.0 + kappa * resolvent(kappa);
        let (least, most) = (lambda / r, 2.0 * (lambda + a + s) / r);
        let kappa = match lambda {
            0.0 if r >= 1.0 => 0.0,
            0.0 => roots::between(slack, 0.0, most),
            _ => roots::between(|kappa| slack(kappa) - lambda / kappa, least, most),
        };

        let first = resolvent(kappa);
        // κ·∫ν(dx)/(x + κ)² over `first`, arranged so that nothing overflows for a small κ + s.
        let second = kappa * first / (1.0 - psi * (a * first / (1.0 + psi * a * first)).powi(2));
        let load = (1.0 - kappa * first * (2.0 - second)) / r;
        let missed = 1.0 - psi * (1.0 - s * first - (kappa + s) * first * second);
        let amplified = |power: f64| if power == 0.0 { 0.0 } else { power / (1.0 - load).max(0.0) };
        let (bias, variance) = (amplified(signal * missed.max(0.0)), amplified(noise * load.max(0.0)));
        let test_error = bias + variance + noise;
        let shrinkage = if lambda == 0.0 && r <= 1.0 { 0.0 } else { slack(kappa) / r };
        let training_error = if shrinkage == 0.0 { 0.0 } else { shrinkage * shrinkage * test_error };
        Ok(Risk { bias, variance, test_error, training_error })
    }
}
