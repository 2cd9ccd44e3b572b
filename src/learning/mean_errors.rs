//! The mean errors of many real fits.

use rand::Rng;

use super::problem::Problem;
use super::{Errors, samples, simulate};
use crate::ensemble::stream;
use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::trials::Trials;

/// The mean [`Errors`] of independent real fits, from [`Learner::mean_of_fits`](super::Learner::mean_of_fits).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct MeanErrors {
    fits: Vec<Errors>,
}

impl MeanErrors {
    /// The most fits in one call. The errors of each are kept.
    pub const MAX_FITS: usize = 100_000;

    pub(super) fn new<R: Rng + ?Sized>(problem: &Problem, penalty: f64, fits: usize, rng: &mut R) -> Result<Self> {
        error::count("the number of fits", fits, Self::MAX_FITS)?;
        let key = rng.next_u64();
        let fit = |index| simulate::errors(problem, penalty, &mut stream(key, index));
        Ok(Self { fits: Trials::default().run(0..fits, samples::footprint(problem), fit)? })
    }

    fn mean(&self, part: fn(&Errors) -> f64) -> Estimate {
        Estimate::from_draws(self.fits.iter().map(part))
    }

    fn mean_if_known(&self, part: fn(&Errors) -> Option<f64>) -> Option<Estimate> {
        self.fits.iter().map(part).collect::<Option<Vec<f64>>>().map(Estimate::from_draws)
    }

    /// The mean of [`Errors::test_error`].
    pub fn test_error(&self) -> Estimate {
        self.mean(Errors::test_error)
    }

    /// The mean of [`Errors::excess_error`].
    pub fn excess_error(&self) -> Option<Estimate> {
        self.mean_if_known(Errors::excess_error)
    }

    /// The mean of [`Errors::training_error`].
    pub fn training_error(&self) -> Estimate {
        self.mean(Errors::training_error)
    }

    /// The mean of [`Errors::training_loss`].
    pub fn training_loss(&self) -> Estimate {
        self.mean(Errors::training_loss)
    }

    /// The mean of [`Errors::misclassification`].
    pub fn misclassification(&self) -> Option<Estimate> {
        self.mean_if_known(Errors::misclassification)
    }

    /// The mean of [`Errors::argmax_error`].
    pub fn argmax_error(&self) -> Option<Estimate> {
        self.mean_if_known(Errors::argmax_error)
    }

    /// The errors of each fit.
    pub fn fits(&self) -> &[Errors] {
        &self.fits
    }
}
