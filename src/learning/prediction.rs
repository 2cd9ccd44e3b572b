//! A predicted error, as something to check.

use std::sync::Arc;

use rand::Rng;

use super::problem::{Problem, Sigma};
use super::{Learner, Loss, samples, simulate};
use crate::error::Result;

/// The test error of a learner at one penalty. [`check`](crate::check()) compares it with the mean of real fits.
///
/// The fits are at the learner's own size, and use the σ that is being checked. The tolerance is a share of the
/// predicted error.
///
/// ```
/// use gep::learning::{Learner, Loss, Target};
/// use gep::{Verdict, activation::relu, setting::{Data, RandomFeatures}};
///
/// let features = RandomFeatures::new(Data::gaussian(300, 40)?, 150)?;
/// let learner = Learner::new(&features, relu, Loss::Square, Target::linear().noise_variance(0.25))?;
/// let prediction = learner.prediction(0.01)?;
/// assert_eq!(gep::check(relu).on(prediction).tolerance(0.07).run()?.verdict(), Verdict::Equivalent);
/// assert_eq!(gep::check(relu).on(learner.claim(0.01, 0.3)).run()?.verdict(), Verdict::NotEquivalent);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prediction<'a> {
    problem: Problem<'a>,
    penalty: f64,
    test_error: f64,
}

impl<'a> Learner<'a> {
    /// The test error that [`predict`](Self::predict) gives, to be checked against real fits.
    ///
    /// # Errors
    ///
    /// As for `predict`.
    pub fn prediction(&self, penalty: f64) -> Result<Prediction<'a>> {
        Ok(self.claim(penalty, self.predict(penalty)?.test_error()))
    }

    /// A test error of your own, or that of [`limit`](Self::limit), to be checked against real fits.
    pub fn claim(&self, penalty: f64, test_error: f64) -> Prediction<'a> {
        Prediction { problem: self.problem.clone(), penalty, test_error }
    }
}

impl Prediction<'_> {
    /// The predicted test error.
    pub fn test_error(&self) -> f64 {
        self.test_error
    }

    pub(crate) fn samples(&self) -> usize {
        self.problem.samples
    }

    /// The test error of one real fit, with this σ in place of the learner's. A linear model has none.
    pub(crate) fn observe(&self, sigma: &(dyn Fn(f64) -> f64 + Sync), rng: &mut dyn Rng) -> Result<f64> {
        let sigma = self.problem.sigma.as_ref().map(|_| Sigma(Arc::new(sigma)));
        Ok(simulate::errors(&Problem { sigma, ..self.problem.clone() }, self.penalty, rng)?.test_error())
    }

    pub(crate) fn footprint(&self) -> usize {
        samples::footprint(&self.problem)
    }

    /// Roughly the multiplications of one fit: for its features, and for the linear systems that its loss needs.
    pub(crate) fn multiplications(&self) -> f64 {
        /// The steps of an iterative fit, and what one value of σ costs.
        const STEPS: f64 = 15.0;
        const PER_VALUE: f64 = 100.0;

        let systems = if self.problem.loss == Loss::Square { 1.0 } else { STEPS };
        let columns = samples::columns(&self.problem);
        let shorter = self.problem.samples.min(columns) as f64;
        let of_system = 0.5 * self.problem.samples as f64 * columns as f64 * shorter;
        self.footprint() as f64 * (self.problem.data.inputs() as f64 + PER_VALUE) + systems * of_system
    }
}
