//! A whole row of the comparison in one call.

use gep::ndarray::Array2;
use gep::rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;

use crate::peer::{Answers, Peer, Result};

/// A job, and how nearly the two sides' answers must agree.
pub struct Row {
    pub name: String,
    /// The Python function.
    pub job: &'static str,
    pub arguments: Value,
    pub tolerance: f64,
}

impl Row {
    /// Races `ours`, if the command line asks for it. `answer` picks the numbers to compare, and is not timed.
    pub fn race<T>(
        self,
        peer: &mut Peer,
        ours: impl FnMut() -> gep::Result<T>,
        answer: impl FnOnce(&T) -> Vec<f64>,
    ) -> Result<()> {
        if !peer.wants(&self.name) {
            return Ok(());
        }
        let race = peer.race(self.job, self.arguments, ours)?;
        let answers = Answers { ours: &answer(&race.ours), theirs: &race.theirs, tolerance: self.tolerance };
        race.report(&self.name, answers)
    }
}

/// Standard normal rows, the same on every call.
pub fn normal_rows(samples: usize, inputs: usize) -> Array2<f64> {
    let mut rng = crate::rng();
    Array2::from_shape_simple_fn((samples, inputs), || rng.sample(StandardNormal))
}

/// The middles of `count` equal parts of an interval.
pub fn grid(low: f64, high: f64, count: usize) -> Vec<f64> {
    (0..count).map(|i| low + (high - low) * (i as f64 + 0.5) / count as f64).collect()
}
