//! Confidence intervals that all hold together, over every statistic and every look at the data.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::run::Run;
use super::{Quantity, Reason, Statistic};

/// Beyond this many degrees of freedom Student's t is nearly normal, and its quantiles get slow.
const MAX_FREEDOM: f64 = 1000.0;
/// A count that is the same in n trials can still differ in a share of about this over n of all trials.
const UNSEEN_EVENTS: f64 = 4.0;

/// One look at the data.
#[derive(Clone, Copy, Debug)]
pub(super) struct Look {
    /// The probability that each end of each interval may be wrong.
    tail: f64,
}

impl Look {
    /// Look number `look`, from 1, at this many intervals.
    ///
    /// Look k may use the share 1/(k(k + 1)) of the error probability. Those shares sum to 1. Within a look, the
    /// intervals share alike, by Bonferroni's rule.
    pub(super) fn new(confidence: f64, intervals: usize, look: usize) -> Self {
        Self { tail: (1.0 - confidence) / (2 * intervals * look * (look + 1)) as f64 }
    }

    /// The half-width of an interval, from a standard error with these degrees of freedom.
    pub(super) fn margin(self, standard_error: f64, freedom: f64) -> f64 {
        let law = StudentsT::new(0.0, 1.0, freedom.min(MAX_FREEDOM));
        law.map_or(f64::INFINITY, |law| -law.inverse_cdf(self.tail) * standard_error)
    }
}

/// For each quantity, the bias that the last two levels' trials cannot show: the experiment's own allowance, and that
/// for a count that has not varied yet. A single level stands for both.
pub(super) fn allowances(run: &Run) -> Vec<f64> {
    let Some(large) = run.levels.last() else { return Vec::new() };
    let small = &run.levels[run.levels.len().saturating_sub(2)];
    let mut allowances = run.experiment.allowances(small.size, large.size);
    allowances.resize(large.expected.len(), 0.0);
    for (allowance, expected) in allowances.iter_mut().zip(&large.expected) {
        *allowance = allowance.abs() + UNSEEN_EVENTS * expected.granularity / expected.scale / large.trials() as f64;
    }
    allowances
}

impl Statistic {
    /// A gap with its interval. One that could not be computed has the whole line.
    pub(super) fn new(quantity: Quantity, gap: f64, low: f64, high: f64) -> Self {
        Self { quantity, gap, low: low.max(f64::NEG_INFINITY), high: high.min(f64::INFINITY) }
    }
}

/// The statistics as the report has them: as they are, or as the one `distance` that is their largest magnitude.
pub(super) fn summarise(statistics: Vec<Statistic>, distance: Option<Quantity>) -> Vec<Statistic> {
    let Some(name) = distance else { return statistics };
    let largest = |magnitude: fn(&Statistic) -> f64| statistics.iter().map(magnitude).fold(0.0, f64::max);
    let gap = largest(|statistic| statistic.gap.abs());
    vec![Statistic::new(name, gap, largest(Statistic::least_magnitude), largest(Statistic::greatest_magnitude))]
}

/// The reason for a verdict, if the intervals settle one.
pub(super) fn settle(statistics: &[Statistic], tolerance: f64) -> Option<Reason> {
    let clearest = statistics.iter().max_by(|a, b| a.least_magnitude().total_cmp(&b.least_magnitude()))?;
    if clearest.least_magnitude() > tolerance {
        return Some(Reason::BeyondTolerance { quantity: clearest.quantity });
    }
    statistics.iter().all(|statistic| statistic.greatest_magnitude() <= tolerance).then_some(Reason::WithinTolerance)
}
