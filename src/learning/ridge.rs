//! A ridge regression, and its errors.

use std::sync::Arc;

use rand::Rng;

use super::problem::{Problem, Sigma};
use super::theory::square::Shrinkage;
use super::theory::{Covariates, Inputs};
use super::{Loss, Target, simulate};
use crate::error::{self, Error, Result};
use crate::model::EquivalentModel;
use crate::setting::RandomFeatures;

const NO_THEORY: Error = Error::Unsupported {
    request: "ridge regression in this setting",
    reason: "it needs `RandomFeatures` of random data; for given rows, use `Learner` with their labels",
};

/// A regression of y = b·x + noise on the features σ(Wx/√inputs)/√width.
///
/// The fit a minimises Σ(yᵢ − predictionᵢ)² + penalty·‖a‖². A penalty of 0 gives the fit of least norm.
///
/// ```
/// use gep::{activation::relu, learning::Ridge, prelude::*, setting::{Data, RandomFeatures}};
///
/// let model = RandomFeatures::new(Data::gaussian(900, 300)?, 450)?.equivalent_model(relu)?;
/// let risk = model.ridge(Ridge::new(0.01).signal_variance(1.0).noise_variance(0.25))?;
/// assert!((risk.test_error() - 1.018_364).abs() < 1e-6);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ridge {
    penalty: f64,
    signal: f64,
    noise: f64,
}

impl Ridge {
    /// The regression with this penalty, a signal of variance 1 and no noise.
    pub fn new(penalty: f64) -> Self {
        Self { penalty, signal: 1.0, noise: 0.0 }
    }

    /// Sets the variance of the linear target b·x. Its direction b is random.
    pub fn signal_variance(self, variance: f64) -> Self {
        Self { signal: variance, ..self }
    }

    /// Sets the variance of the label noise. A nonlinear part of the target acts as noise, so add its variance here.
    pub fn noise_variance(self, variance: f64) -> Self {
        Self { noise: variance, ..self }
    }

    fn validate(self) -> Result<()> {
        error::non_negative("the penalty", self.penalty)?;
        error::non_negative("the signal's variance", self.signal)?;
        error::non_negative("the noise's variance", self.noise)?;
        Ok(())
    }
}

/// The mean squared errors of a [`Ridge`] regression.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Risk {
    pub(super) bias: f64,
    pub(super) variance: f64,
    pub(super) test_error: f64,
    pub(super) training_error: f64,
}

impl Risk {
    /// The error on fresh, noisy labels: bias + variance + the noise's variance.
    pub fn test_error(&self) -> f64 {
        self.test_error
    }

    /// The mean squared residual on the training set, without the penalty.
    pub fn training_error(&self) -> f64 {
        self.training_error
    }

    /// The test error that there would be without noise.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// What fitting the noise adds to the test error.
    pub fn variance(&self) -> f64 {
        self.variance
    }
}

impl EquivalentModel {
    /// The limiting errors of a regression on this model's random features, as in [`Learner::limit`](super::Learner::limit).
    ///
    /// Without a penalty they are infinite where samples and width are equal. They hold while samples and width are
    /// well below inputs²/2.
    ///
    /// # Errors
    ///
    /// The model is not of [`RandomFeatures`] on random data, or a parameter is negative or not finite.
    pub fn ridge(&self, ridge: Ridge) -> Result<Risk> {
        ridge.validate()?;
        let dimensions = self.dimensions().ok_or(NO_THEORY)?;
        let inputs = Inputs::of_law(&dimensions.covariance, dimensions.inputs);
        let covariates = Covariates::in_the_limit(&inputs, &self.coefficients()).with_width(Some(dimensions.width));
        let penalty = covariates.scaled_penalty(ridge.penalty)?;
        let shrinkage = Shrinkage::new(covariates.features(), dimensions.samples as f64, penalty);

        let missed = ridge.signal * shrinkage.sums.overlap(1).squared_error();
        Ok(Risk {
            bias: shrinkage.test_error(missed),
            variance: shrinkage.chased(ridge.noise),
            test_error: shrinkage.test_error(missed + ridge.noise),
            training_error: shrinkage.training_error(missed + ridge.noise),
        })
    }
}

impl RandomFeatures {
    /// Runs one regression on fresh data, weights and labels, and measures its errors on 2000 more samples.
    ///
    /// # Errors
    ///
    /// The rows are given, a parameter is negative or not finite, a matrix is too large, or σ is not finite on an input.
    pub fn simulate_ridge<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        ridge: Ridge,
        rng: &mut R,
    ) -> Result<Risk> {
        ridge.validate()?;
        if self.data.rows().is_some() {
            return Err(NO_THEORY);
        }
        let target = Target::link(|x| ridge.signal.sqrt() * x).noise_variance(ridge.noise);
        let linear = Problem::new(&self.data, Loss::Square, target)?;
        let problem = Problem { sigma: Some(Sigma(Arc::new(&sigma))), width: Some(self.width), ..linear };
        simulate::risk(&problem, ridge.penalty, rng)
    }
}
