//! Running trials: their seeds, their threads, their budget and their progress.

use std::ops::Range;

use rand::{SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;

use crate::error::{self, Result};
use crate::linalg::check_shape;
use crate::progress::Callback;
use crate::setting::batches;

/// What the user has set.
#[derive(Clone, Debug)]
pub(super) struct Options {
    pub(super) tolerance: f64,
    pub(super) confidence: f64,
    pub(super) sizes: Option<Vec<usize>>,
    pub(super) trials: Option<usize>,
    pub(super) budget: Option<f64>,
    pub(super) seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { tolerance: 0.02, confidence: 0.99, sizes: None, trials: None, budget: None, seed: 0 }
    }
}

impl Options {
    pub(super) const MAX_SIZES: usize = 64;
    /// The most trials at one size.
    pub(super) const MAX_TRIALS: usize = 100_000;

    fn validate(&self) -> Result<()> {
        error::positive("the tolerance", self.tolerance)?;
        let confidence = self.confidence;
        error::require(
            (0.5..=0.999_999_999).contains(&confidence),
            "the confidence",
            confidence,
            "from 0.5 to 1 − 1e-9",
        )?;
        self.budget.map(|budget| error::positive("the budget", budget)).transpose()?;
        if let Some(trials) = self.trials {
            error::require(trials >= 2, "the number of trials", trials as f64, "at least 2, for a standard error")?;
            error::at_most("the number of trials", trials, Self::MAX_TRIALS / 2)?;
        }
        if let Some(sizes) = &self.sizes {
            error::count("the number of sizes", sizes.len(), Self::MAX_SIZES)?;
            for &size in sizes {
                error::require(size >= 32, "a size", size as f64, "at least 32")?;
                check_shape(size, size)?;
            }
        }
        Ok(())
    }
}

pub(super) struct Runner<'a> {
    pub(super) options: Options,
    relative_work: f64,
    budget: f64,
    pub(super) spent: f64,
    progress: Callback<'a>,
    done: usize,
    planned: usize,
    pub(super) cancelled: bool,
}

impl<'a> Runner<'a> {
    const DEFAULT_BUDGET: f64 = 400.0;

    pub(super) fn new(options: Options, relative_work: f64, progress: Callback<'a>) -> Result<Self> {
        options.validate()?;
        let relative_work = error::positive("the setting's relative work", relative_work)?;
        let budget = options.budget.unwrap_or(Self::DEFAULT_BUDGET);
        Ok(Self { options, relative_work, budget, spent: 0.0, progress, done: 0, planned: 0, cancelled: false })
    }

    /// The work of some trials at a size.
    pub(super) fn work(&self, size: usize, trials: usize) -> f64 {
        let relative = size as f64 / 1024.0;
        trials as f64 * self.relative_work * relative * relative * relative.max(0.25)
    }

    /// Raises a default budget to cover this much.
    pub(super) fn guarantee(&mut self, work: f64) {
        if self.options.budget.is_none() {
            self.budget = self.budget.max(work);
        }
    }

    /// The share of this much work that the budget still covers, up to 1.
    pub(super) fn affordable(&self, work: f64) -> f64 {
        ((self.budget - self.spent) / work * (1.0 + 1e-12)).clamp(0.0, 1.0)
    }

    /// A generator that no trial uses.
    pub(super) fn spare_generator(&self, size: usize) -> ChaCha8Rng {
        generator(self.options.seed, size, Options::MAX_TRIALS)
    }

    /// Announces trials that are about to run.
    pub(super) fn plan(&mut self, trials: usize) {
        self.planned = self.done + trials;
    }

    /// Runs the trials with these indices, or as many as finish before the user cancels.
    pub(super) fn run<T: Send>(
        &mut self,
        size: usize,
        indices: Range<usize>,
        trial: impl Fn(usize, &mut ChaCha8Rng) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (mut outcomes, seed) = (Vec::new(), self.options.seed);
        for batch in batches(indices, size) {
            if self.cancelled {
                break;
            }
            self.done += batch.len();
            let results: Vec<_> =
                batch.into_par_iter().map(|index| trial(index, &mut generator(seed, size, index))).collect();
            outcomes.extend(results.into_iter().collect::<Result<Vec<T>>>()?);
            self.cancelled = self.progress.report(self.done, self.planned).is_break();
        }
        self.spent += self.work(size, outcomes.len());
        Ok(outcomes)
    }
}

fn generator(seed: u64, size: usize, index: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream((size as u64) << 32 | index as u64);
    rng
}
