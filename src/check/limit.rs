//! The check of an experiment that has a limit: draw, extrapolate, judge, and decide what to draw next.
//!
//! An interval that lies across the tolerance is wide for one of two reasons. Noise shrinks with more trials at the two
//! largest sizes. The systematic part shrinks only at a larger size. After a look that settles nothing, the first of
//! these steps that applies, and that the budget covers, is taken:
//!
//! 1. If no interval is held open by its systematic part, add trials.
//! 2. If a larger size could settle the verdict, double the size.
//! 3. If the systematic part still leaves some room in the tolerance, add trials after all.
//! 4. Stop, and say whether it was the budget or the size that fell short.
//!
//! Each round spends budget, so the loop ends.

use super::extrapolation::{Limit, extrapolate};
use super::interval;
use super::level::Level;
use super::options::{LEAST_SIZE, Options};
use super::run::{Order, Outcome, Run};
use super::{Quantity, Reason};
use crate::error::{self, Result};
use crate::linalg::MAX_SIZE;

/// The smaller of the two sizes to start with, and the trials at the larger. They settle most checks of a Wigner matrix.
const FIRST_SIZE: usize = 256;
const FIRST_TRIALS: usize = 16;
/// A standard error needs two trials.
const LEAST_TRIALS: usize = 2;
/// With fewer trials than this at a new size, Student's t makes the intervals too wide to settle anything.
const USEFUL_TRIALS: usize = 6;
/// A new size starts with at least these, if the budget allows.
const FEW_TRIALS: usize = 8;
/// A round of more trials adds between these multiples of those so far. Each look costs some confidence, so a round is
/// not small, and the noise is itself uncertain, so it is not huge.
const LEAST_GROWTH: f64 = 0.5;
const MOST_GROWTH: f64 = 3.0;
/// The trials at the smaller of two sizes for each at the larger. They cost an eighth and are twice as noisy.
const TRIALS_AT_SMALLER: usize = 2;
/// Noise alone can feign a drift of about a tenth of its own half-width. From this share on, a drift is real.
const REAL_DRIFT: f64 = 0.25;

// These are shares of the tolerance.
/// What an interval's half-width aims for. The rest is room for the estimate itself to be off.
const AIM: f64 = 0.75;
/// A systematic part that is no obstacle. It is also the least noise that is aimed for.
const SMALL: f64 = 0.25;
/// From this systematic part on, doubling the size is cheaper than the trials that it would take to make room.
const COSTLY: f64 = 0.5;

/// Beyond this size, a number would tell the user nothing.
const LARGEST_QUOTED_SIZE: usize = 1 << 30;

/// What follows a look that settled nothing.
enum Next {
    Draw(Vec<Order>),
    Stop(Reason),
}

/// The experiment's declared convergence.
#[derive(Clone, Copy)]
struct Schedule {
    rate: f64,
    least_size: usize,
}

pub(super) fn decide(run: &mut Run, rate: f64, least_size: usize) -> Result<Outcome> {
    error::require((0.01..=10.0).contains(&rate), "the setting's rate", rate, "from 0.01 to 10")?;
    let schedule = Schedule { rate, least_size };

    let mut limits = Vec::new();
    let mut statistics = Vec::new();
    let mut looks = 0;
    let mut next = schedule.first(run);
    let reason = loop {
        match next {
            Next::Draw(orders) => run.draw(&orders)?,
            Next::Stop(reason) => break reason,
        }
        if let Some(pair) = schedule.usable_pair(run) {
            error::same_size("the number of quantities", pair[0].expected.len(), pair[1].expected.len())?;
            looks += 1;
            limits = extrapolate(run, pair, rate, looks);
            statistics = interval::summarise(limits.iter().map(Limit::statistic).collect(), run.plan.distance);
        }
        next = match interval::settle(&statistics, run.options.tolerance) {
            _ if run.is_cancelled() => Next::Stop(Reason::Cancelled),
            Some(reason) => Next::Stop(reason),
            None if limits.is_empty() => schedule.towards_least_size(run),
            None => schedule.after(run, &limits),
        };
    };
    Ok(Outcome { reason, statistics, gap_at_own_size: schedule.gap_at_own_size(run, &limits) })
}

/// Orders for some sizes. Smaller ones are cheap and noisy, so they get more than the `trials` of the largest.
fn starting_orders(mut sizes: Vec<usize>, trials: usize) -> Vec<Order> {
    sizes.sort_unstable();
    sizes.dedup();
    let largest = sizes[sizes.len() - 1];
    if sizes.len() == 1 {
        sizes.insert(0, largest / 2);
    }
    sizes
        .iter()
        .map(|&size| Order { size, trials: (trials * largest / size).min(TRIALS_AT_SMALLER * trials) })
        .collect()
}

/// Whether the budget still covers a full first round at a size.
fn is_in_reach(run: &Run, size: usize) -> bool {
    size <= MAX_SIZE && run.within_budget(&[Order { size, trials: FIRST_TRIALS }], FIRST_TRIALS).is_some()
}

/// The first trials at twice the largest size, if they can be had.
fn doubling(run: &Run, large: &Level) -> Option<Vec<Order>> {
    let order =
        Order { size: 2 * large.size, trials: (large.trials() / TRIALS_AT_SMALLER).clamp(FEW_TRIALS, FIRST_TRIALS) };
    run.within_budget(&[order], USEFUL_TRIALS).filter(|_| order.size <= MAX_SIZE)
}

fn too_slow(needed: Option<usize>) -> Next {
    let quoted = needed.filter(|&size| size <= LARGEST_QUOTED_SIZE);
    Next::Stop(quoted.map_or(Reason::OutOfReach, |size| Reason::SlowConvergence { size }))
}

impl Schedule {
    fn first(self, run: &mut Run) -> Next {
        let trials = run.options.trials.unwrap_or(FIRST_TRIALS);
        let from = |size: usize| starting_orders(vec![2 * size], trials);
        let converging = self.least_size.clamp(FIRST_SIZE, MAX_SIZE);
        let is_feasible =
            2 * converging <= MAX_SIZE && run.within_budget(&from(converging), USEFUL_TRIALS.min(trials)).is_some();

        let orders = match run.options.sizes.clone() {
            Some(sizes) => starting_orders(sizes, trials),
            None if is_feasible => from(converging),
            // What needs more than the budget is still drawn at small sizes, to have something to show.
            None => from(FIRST_SIZE),
        };
        if run.options.sizes.is_some() || run.options.trials.is_some() {
            run.guarantee(&orders);
        }
        run.within_budget(&orders, LEAST_TRIALS).map_or(Next::Stop(Reason::BudgetSpent), Next::Draw)
    }

    /// The two largest levels, if they can be extrapolated from.
    fn usable_pair<'a>(self, run: &'a Run) -> Option<[&'a Level; 2]> {
        let [.., small, large] = &run.levels[..] else { return None };
        (small.size >= self.least_size && small.trials().min(large.trials()) >= LEAST_TRIALS).then_some([small, large])
    }

    /// What follows sizes that are too small for the convergence to have set in.
    fn towards_least_size(self, run: &Run) -> Next {
        let needed = self.least_size.checked_mul(2);
        let larger = run.levels.last().and_then(|large| doubling(run, large));
        match larger {
            Some(orders) if needed.is_some_and(|size| is_in_reach(run, size)) => Next::Draw(orders),
            _ => too_slow(needed.map(|size| size.max(2 * run.levels.last().map_or(0, |large| large.size)))),
        }
    }

    /// What follows intervals that settled nothing.
    fn after(self, run: &Run, limits: &[Limit]) -> Next {
        let Some([small, large]) = self.usable_pair(run) else { return Next::Stop(Reason::BudgetSpent) };
        let tolerance = run.options.tolerance;
        let largest_systematic = limits.iter().map(|limit| limit.systematic(tolerance)).fold(0.0, f64::max);
        let more_trials = more_trials(run, [small, large], limits);

        let needs_size = |limit: &Limit| {
            let systematic = limit.systematic(tolerance);
            let is_open = limit.gap.abs() + limit.noise + systematic > tolerance;
            let is_costly = systematic > limit.noise || systematic > COSTLY * tolerance;
            is_open && is_costly && systematic > REAL_DRIFT * limit.noise
        };
        if !limits.iter().any(needs_size) {
            match more_trials {
                Some(orders) => return Next::Draw(orders),
                None if largest_systematic <= SMALL * tolerance => return Next::Stop(Reason::BudgetSpent),
                None => {}
            }
        }

        if self.size_may_help(run, large, limits)
            && let Some(orders) = doubling(run, large)
        {
            return Next::Draw(orders);
        }
        match more_trials {
            Some(orders) if largest_systematic < AIM * tolerance => Next::Draw(orders),
            _ => too_slow(size_with_drift(run, large, limits, self.rate, SMALL)),
        }
    }

    /// Whether a size within the budget could confirm the claim, or a larger one could refute it. The drift is that of
    /// the next size. The allowances fall faster, and cost nothing to look ahead for, so they are those of the size after.
    fn size_may_help(self, run: &Run, large: &Level, limits: &[Limit]) -> bool {
        // With the known effects out, what is left is often of the next order, and falls at twice the rate.
        if size_with_drift(run, large, limits, 2.0 * self.rate, AIM).is_some_and(|size| is_in_reach(run, size)) {
            return true;
        }
        let later_allowances = run.experiment.allowances(2 * large.size, 4 * large.size);
        let later_share = 2.0_f64.powf(-self.rate);
        limits.iter().enumerate().any(|(index, limit)| {
            let allowance = later_allowances.get(index).copied().unwrap_or(0.0);
            let later_systematic = later_share * (limit.drift + limit.doubt) + allowance;
            limit.gap.abs() - limit.noise - later_systematic > run.options.tolerance
        })
    }

    /// The largest gap between the experiment at its own size and its limit: the known effects, and the correction scaled to
    /// that size. The residual is the checker's own construction, so it does not count.
    fn gap_at_own_size(self, run: &Run, limits: &[Limit]) -> Option<f64> {
        let [_, large] = self.usable_pair(run)?;
        let size = run.plan.size;
        if size < self.least_size.max(LEAST_SIZE) || run.is_cancelled() {
            return None;
        }
        let rescaling = (large.size as f64 / size as f64).powf(self.rate);
        let expected = run.experiment.expected(size).ok()?;
        let own =
            expected.iter().zip(limits).filter(|(own, _)| !matches!(own.quantity, Quantity::ResidualQuantile { .. }));
        own.map(|(own, limit)| {
            ((own.finite_size_effect + own.removed_effect) / own.scale - rescaling * limit.correction).abs()
        })
        .reduce(f64::max)
    }
}

/// The trials at both sizes that should bring the noise down to what the tolerance leaves room for, if they can be had.
fn more_trials(run: &Run, [small, large]: [&Level; 2], limits: &[Limit]) -> Option<Vec<Order>> {
    let tolerance = run.options.tolerance;
    let excess = |limit: &Limit| limit.noise / (AIM * tolerance - limit.systematic(tolerance)).max(SMALL * tolerance);
    // Noise falls as the root of the number of trials.
    let growth = (limits.iter().map(excess).fold(0.0, f64::max).powi(2) - 1.0).clamp(LEAST_GROWTH, MOST_GROWTH);
    let at_large = large.trials() + ((growth * large.trials() as f64) as usize).max(USEFUL_TRIALS);
    let up_to = |level: &Level, total: usize| Order {
        size: level.size,
        trials: total.min(Options::MAX_TRIALS).saturating_sub(level.trials()),
    };
    let mut orders = vec![up_to(small, TRIALS_AT_SMALLER * at_large), up_to(large, at_large)];
    // The smaller size may have had its share already, when it was the larger.
    if orders[0].trials < orders[1].trials {
        orders.remove(0);
    }
    run.within_budget(&orders, LEAST_TRIALS)
}

/// The first size after `large`, by doubling, at which a drift of this `rate` is down to a `share` of the tolerance and the
/// experiment's allowances are small.
fn size_with_drift(run: &Run, large: &Level, limits: &[Limit], rate: f64, share: f64) -> Option<usize> {
    let drift = limits.iter().map(|limit| limit.drift).fold(0.0, f64::max);
    let is_enough = |&size: &usize| {
        let allowance = run.experiment.allowances(size / 2, size).into_iter().fold(0.0, f64::max);
        let later_drift = drift * (large.size as f64 / size as f64).powf(rate);
        later_drift / share + allowance / SMALL <= run.options.tolerance
    };
    let doublings = std::iter::successors(Some(2 * large.size), |size| size.checked_mul(2));
    doublings.take_while(|&size| size <= LARGEST_QUOTED_SIZE).find(is_enough)
}
