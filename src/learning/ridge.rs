//! A ridge regression, and its errors.

use crate::error::{self, Result};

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
    pub(super) penalty: f64,
    pub(super) signal: f64,
    pub(super) noise: f64,
}

impl Ridge {
    /// The regression with this penalty, a signal of variance 1 and no noise.
    pub fn new(penalty: f64) -> Self {
        Self { penalty, signal: 1.0, noise: 0.0 }
    }

    /// Sets ‖b‖², the variance of the linear target.
    pub fn signal_variance(self, variance: f64) -> Self {
        Self { signal: variance, ..self }
    }

    /// Sets the variance of the label noise. A nonlinear part of the target acts as noise, so add its variance here.
    pub fn noise_variance(self, variance: f64) -> Self {
        Self { noise: variance, ..self }
    }

    pub(super) fn validate(self) -> Result<()> {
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
