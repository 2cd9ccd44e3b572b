//! The check of an experiment without a limit: the trials at its own size are doubled until the verdict is settled.

use super::interval::{self, Look};
use super::options::Options;
use super::run::{Order, Outcome, Run};
use super::{Reason, Statistic};
use crate::error::Result;

const FIRST_TRIALS: usize = 8;
/// A standard error needs two.
const LEAST_TRIALS: usize = 2;

pub(super) fn decide(run: &mut Run) -> Result<Outcome> {
    let mut order = Order { size: run.plan.size, trials: run.options.trials.unwrap_or(FIRST_TRIALS) };
    if run.options.trials.is_some() {
        run.guarantee(&[order]);
    }

    let mut outcome = Outcome { reason: Reason::BudgetSpent, statistics: Vec::new(), gap_at_own_size: None };
    let mut looks = 0;
    while let Some(orders) = run.within_budget(&[order], LEAST_TRIALS) {
        run.draw(&orders)?;
        looks += 1;
        let trials = run.levels[0].trials();
        if trials >= LEAST_TRIALS {
            outcome.statistics = interval::summarise(statistics(run, looks), run.plan.distance);
        }

        let settled = interval::settle(&outcome.statistics, run.options.tolerance);
        if let Some(reason) = run.is_cancelled().then_some(Reason::Cancelled).or(settled) {
            return Ok(Outcome { reason, ..outcome });
        }
        // More trials cannot narrow an interval below the experiment's own allowance.
        let allowance = run.experiment.allowances(order.size, order.size).into_iter().fold(0.0, f64::max);
        let may_be_refuted =
            outcome.statistics.iter().any(|statistic| statistic.gap.abs() > run.options.tolerance + allowance);
        if allowance > run.options.tolerance && !may_be_refuted {
            return Ok(Outcome { reason: Reason::TooSmall, ..outcome });
        }
        order.trials = trials.min(Options::MAX_TRIALS - trials);
    }
    Ok(outcome)
}

fn statistics(run: &Run, looks: usize) -> Vec<Statistic> {
    let level = &run.levels[0];
    let look = Look::new(run.options.confidence, level.expected.len(), looks);
    let gaps = level.mean_gaps();
    // All quantities have the same degrees of freedom, and there may be hundreds of them.
    let standard_errors = look.margin(1.0, gaps[0].freedom);

    let mut statistics = Vec::new();
    for ((gap, expected), allowance) in gaps.iter().zip(&level.expected).zip(interval::allowances(run)) {
        let margin = standard_errors * gap.standard_error + allowance;
        statistics.push(Statistic::new(expected.quantity, gap.value, gap.value - margin, gap.value + margin));
    }
    statistics
}
