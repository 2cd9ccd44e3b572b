//! The state of a check: its trials so far, and its budget.

use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::level::Level;
use super::options::Options;
use super::{Reason, Statistic};
use crate::error::{self, Error, Result};
use crate::experiment::{Experiment, Plan};
use crate::trials::Trials;

/// The unit of work is one trial on a Wigner matrix of this size.
const UNIT_SIZE: f64 = 1024.0;
/// Below this size, drawing the entries costs more than the eigenvalues, so work goes as N² and not N³.
const QUADRATIC_BELOW: f64 = 256.0;
/// Enough for some forty trials at N = 2048, which take under half a minute on two cores.
const DEFAULT_BUDGET: f64 = 400.0;
/// Work that fits the budget exactly must not be refused for its rounding.
const BUDGET_ROUNDING: f64 = 1e-12;

/// Trials to add at one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    pub(super) size: usize,
    pub(super) trials: usize,
}

/// How a check ended.
pub(super) struct Outcome {
    pub(super) reason: Reason,
    pub(super) statistics: Vec<Statistic>,
    pub(super) gap_at_own_size: Option<f64>,
}

pub(super) struct Run<'a, 'b> {
    pub(super) experiment: &'a dyn Experiment,
    pub(super) plan: Plan,
    pub(super) options: Options,
    /// In ascending order of size. Each has a trial.
    pub(super) levels: Vec<Level>,
    budget: f64,
    trials: Trials<'b>,
}

impl<'a, 'b> Run<'a, 'b> {
    pub(super) fn new(experiment: &'a dyn Experiment, options: Options, trials: Trials<'b>) -> Result<Self> {
        let plan = experiment.plan();
        error::positive("the setting's relative work", plan.relative_work)?;
        trials.ranks.agree(&format!("a check of {:?} with {options:?}", experiment.description()))?;
        let budget = options.budget.unwrap_or(DEFAULT_BUDGET);
        Ok(Self { experiment, plan, options, levels: Vec::new(), budget, trials })
    }

    fn work(&self, orders: impl IntoIterator<Item = Order>) -> f64 {
        let work = |order: Order| {
            let size = order.size as f64;
            order.trials as f64 * (size / UNIT_SIZE).powi(2) * (size.max(QUADRATIC_BELOW) / UNIT_SIZE)
        };
        self.plan.relative_work * orders.into_iter().map(work).fold(0.0, |sum, work| sum + work)
    }

    pub(super) fn spent(&self) -> f64 {
        self.work(self.levels.iter().map(|level| Order { size: level.size, trials: level.trials() }))
    }

    /// Raises a default budget to cover orders that the user has asked for by name.
    pub(super) fn guarantee(&mut self, orders: &[Order]) {
        if self.options.budget.is_none() {
            self.budget = self.budget.max(self.work(orders.iter().copied()));
        }
    }

    /// The orders, cut down in proportion to fit what is left of the budget; or none, if one of them would be left with
    /// fewer than `least` trials.
    pub(super) fn within_budget(&self, orders: &[Order], least: usize) -> Option<Vec<Order>> {
        let left = (self.budget - self.spent()) * (1.0 + BUDGET_ROUNDING);
        let share = (left / self.work(orders.iter().copied())).clamp(0.0, 1.0);
        let cut = |order: &Order| Order { trials: (share * order.trials as f64) as usize, ..*order };
        let orders: Vec<Order> = orders.iter().map(cut).collect();
        orders.iter().all(|order| order.trials >= least).then_some(orders)
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.trials.is_cancelled()
    }

    /// Runs the orders, or as much of them as finishes before the user cancels. A new size must be the largest so far.
    pub(super) fn draw(&mut self, orders: &[Order]) -> Result<()> {
        self.trials.plan(orders.iter().map(|order| order.trials).sum());
        for &Order { size, trials } in orders {
            if self.is_cancelled() {
                break;
            }
            let place = self.levels.partition_point(|level| level.size < size);
            if place == self.levels.len() {
                let level = Level::new(size, self.experiment.expected(size)?)?;
                self.compare_with_other_ranks(&level)?;
                self.levels.push(level);
            }

            let level = &mut self.levels[place];
            let trial = |index| {
                let rng = &mut generator(self.options.seed, size, index);
                let observation = self.experiment.observe_roughly(self.options.rounding(), size, rng)?;
                Ok(Level::trimmed(observation, index))
            };
            let indices = level.trials()..level.trials() + trials;
            for observation in self.trials.run(indices, self.experiment.footprint(size), trial)? {
                level.add(observation)?;
            }
        }
        Ok(())
    }

    /// Fails unless all ranks predict the same values. They do not if their σ, their claims or their settings differ.
    fn compare_with_other_ranks(&self, level: &Level) -> Result<()> {
        /// Unlike machines may differ by this share of the tolerance.
        const SLACK: f64 = 1e-3;

        let own: Vec<[f64; 2]> = level.expected.iter().map(|expected| [expected.value, expected.scale]).collect();
        let all = self.trials.ranks.gather(&format!("{} quantities at size {}", own.len(), level.size), own)?;
        for (rank, others) in all.iter().enumerate() {
            for (([first, scale], [other, _]), expected) in all[0].iter().zip(others).zip(&level.expected) {
                if (first - other).abs() > SLACK * self.options.tolerance * scale {
                    let describe = |value: &f64| format!("a predicted {} of {value}", expected.quantity);
                    return Err(Error::RanksDisagree { rank, first: describe(first), other: describe(other) });
                }
            }
        }
        Ok(())
    }

    /// A generator that no trial uses.
    pub(super) fn spare_generator(&self, size: usize) -> ChaCha8Rng {
        generator(self.options.seed, size, Options::MAX_TRIALS)
    }
}

/// Each trial has its own stream, named by its size and its index.
fn generator(seed: u64, size: usize, index: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream((size as u64) << 32 | index as u64);
    rng
}
