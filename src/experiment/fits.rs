//! The experiment on a predicted test error: real fits at the learner's own size.

use rand::Rng;

use super::{Claim, Expected, Experiment, Observation, Plan, Quantity, Subject};
use crate::error::{self, Error, Result};
use crate::learning::Prediction;
use crate::setting::Convergence;

/// A trial on a Wigner matrix of size N takes about as long as this many times N³ multiplications in a product.
const WIGNER_MULTIPLICATIONS: f64 = 3.0;
/// The checker counts the work of a smaller matrix as N² times this, and not as N³.
const LEAST_CUBIC_SIZE: f64 = 256.0;

struct Fits<'a> {
    prediction: &'a Prediction<'a>,
    sigma: &'a (dyn Fn(f64) -> f64 + Sync),
}

impl Subject for Prediction<'_> {
    fn experiment<'a>(
        &'a self,
        sigma: &'a (impl Fn(f64) -> f64 + Sync),
        claim: Option<Claim>,
    ) -> Result<Box<dyn Experiment + 'a>> {
        if claim.is_some() {
            let reason = "its claim is a test error; use `Learner::claim`";
            return Err(Error::Unsupported { request: "a model or a law as the claim about a learner", reason });
        }
        error::positive("the predicted test error", self.test_error())?;
        Ok(Box::new(Fits { prediction: self, sigma }))
    }
}

impl Experiment for Fits<'_> {
    fn plan(&self) -> Plan {
        let size = self.prediction.samples() as f64;
        let of_wigner = WIGNER_MULTIPLICATIONS * size * size * size.max(LEAST_CUBIC_SIZE);
        Plan::new(self.prediction.samples(), Convergence::FixedSize)
            .with_relative_work(self.prediction.multiplications() / of_wigner)
            .with_method("the mean test error of real fits is compared with the prediction, as a share of it")
    }

    fn expected(&self, _: usize) -> Result<Vec<Expected>> {
        let error = self.prediction.test_error();
        Ok(vec![Expected::new(Quantity::Named("test error"), error, error)])
    }

    fn observe(&self, _: usize, rng: &mut dyn Rng) -> Result<Observation> {
        Ok(Observation::new(vec![self.prediction.observe(self.sigma, rng)?]))
    }

    fn footprint(&self, _: usize) -> usize {
        self.prediction.footprint()
    }
}
