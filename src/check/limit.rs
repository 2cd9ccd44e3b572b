//! The check of a setting that has a limit: extrapolate, judge, and decide what to draw next.

use super::evidence::{Evidence, Outlier, Step};
use super::extrapolation::Extrapolation;
use super::interval::{multiplier, settle};
use super::level::{self, Level, QUANTILES, QUANTITIES, Scales};
use super::runner::{Options, Runner};
use super::tails::Tail;
use super::{Reason, Report, Statistic};
use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::linalg::{self, MAX_SIZE, Shared};
use crate::model::EquivalentModel;
use crate::setting::{Convergence, Setting};
use crate::spectrum::Spectrum;

const FIRST_SIZE: usize = 256;
const FIRST_TRIALS: usize = 16;
/// The fewest trials that are worth drawing at a new size.
const LEAST_TRIALS: usize = 6;

/// The trials to add at a size, which is either new or that of a level.
type Order = (usize, usize);

struct Experiment<'a, 'b, S> {
    sigma: Shared<'a>,
    setting: &'a S,
    claim: &'a EquivalentModel,
    rate: f64,
    least_size: usize,
    tails: [Tail; 2],
    levels: Vec<Level>,
    runner: Runner<'b>,
}

pub(super) fn run<S: Setting>(
    sigma: Shared,
    setting: &S,
    claim: EquivalentModel,
    (rate, least_size): (f64, usize),
    runner: Runner,
) -> Result<Report> {
    error::require((0.01..=10.0).contains(&rate), "the setting's rate", rate, "from 0.01 to 10")?;
    let tails = Tail::of(sigma, setting, &claim)?;
    let mut experiment =
        Experiment { sigma, setting, claim: &claim, rate, least_size, tails, levels: Vec::new(), runner };
    let (reason, statistics) = experiment.decide()?;
    let (steps, evidence) = (experiment.steps(), experiment.evidence()?);
    let Experiment { runner, .. } = experiment;
    Ok(Report::new(reason, claim, statistics, Convergence::Limit { rate, least_size }, steps, evidence, &runner))
}

impl<S: Setting> Experiment<'_, '_, S> {
    /// Each round adds at least half as many trials again or doubles the size, so the limits on both end the loop.
    fn decide(&mut self) -> Result<(Reason, Vec<Statistic>)> {
        let (mut orders, mut statistics, mut look) = (self.first_orders(), Vec::new(), 0);
        while !orders.is_empty() {
            self.draw(&orders)?;
            look += 1;
            let limits = self.extrapolate(look);
            if !limits.is_empty() {
                statistics =
                    limits.iter().enumerate().map(|(index, limit)| limit.statistic(level::quantity(index))).collect();
            }
            if self.runner.cancelled {
                return Ok((Reason::Cancelled, statistics));
            }
            match settle(&statistics, self.runner.options.tolerance).map_or_else(|| self.next_orders(&limits), Err) {
                Ok(next) => orders = next,
                Err(reason) => return Ok((reason, statistics)),
            }
        }
        Ok((Reason::BudgetSpent, statistics))
    }

    fn work(&self, orders: &[Order]) -> f64 {
        orders.iter().map(|&(size, trials)| self.runner.work(size, trials)).sum()
    }

    /// The orders, cut down in proportion to fit the budget; or none, if one would have fewer than `least` trials.
    fn within_budget(&self, orders: Vec<Order>, least: usize) -> Vec<Order> {
        let share = self.runner.affordable(self.work(&orders));
        let orders: Vec<Order> =
            orders.iter().map(|&(size, trials)| (size, (share * trials as f64) as usize)).collect();
        if orders.iter().all(|&(size, trials)| trials >= least && size <= MAX_SIZE) { orders } else { Vec::new() }
    }

    fn first_orders(&mut self) -> Vec<Order> {
        let Options { sizes, trials, .. } = self.runner.options.clone();
        let orders = |mut sizes: Vec<usize>| {
            sizes.sort_unstable();
            sizes.dedup();
            let (top, trials) = (sizes[sizes.len() - 1], trials.unwrap_or(FIRST_TRIALS));
            if sizes.len() == 1 {
                sizes.insert(0, top / 2);
            }
            sizes.iter().map(|&size| (size, (trials * top / size).min(2 * trials))).collect::<Vec<Order>>()
        };
        let wanted = orders(sizes.clone().unwrap_or(vec![2 * self.least_size.clamp(FIRST_SIZE, MAX_SIZE)]));
        // A setting that needs more than the budget is still drawn at small sizes, to have something to show.
        let is_feasible =
            sizes.is_some() || !self.within_budget(orders(vec![wanted[1].0]), LEAST_TRIALS.min(wanted[1].1)).is_empty();
        let wanted = if is_feasible { wanted } else { orders(vec![2 * FIRST_SIZE]) };
        if sizes.is_some() || trials.is_some() {
            self.runner.guarantee(self.work(&wanted));
        }
        self.within_budget(wanted, 2)
    }

    fn draw(&mut self, orders: &[Order]) -> Result<()> {
        self.runner.plan(orders.iter().map(|order| order.1).sum());
        for &(size, trials) in orders {
            if self.runner.cancelled {
                break;
            }
            let index = self.levels.partition_point(|level| level.size < size);
            if index == self.levels.len() {
                self.levels.push(Level::new(self.setting, self.claim, size)?);
            }
            self.levels[index].add_trials(trials, self.sigma, self.setting, &mut self.runner)?;
        }
        Ok(())
    }

    /// The bias that extrapolating from two sizes can leave: in the quantiles of each spectrum, then in entry averages.
    fn bias(&self, smaller: f64, larger: f64, Scales { bulk, entry }: Scales) -> [f64; 3] {
        if smaller < self.least_size as f64 {
            return [f64::INFINITY; 3];
        }
        let aspect = self.levels[0].aspect();
        let shorter = aspect.map_or(1.0, |aspect| aspect.recip().min(1.0));
        let [own, residual] =
            self.tails.each_ref().map(|tail| (tail.deviation(), tail.bias(shorter * smaller, shorter * larger)));
        // The eigenvalues of a Gram matrix are squares, and reach (1 + √aspect)² times the entries' variance.
        let in_bulk = |(deviation, bias): (f64, f64)| {
            bias * (deviation / bulk) * aspect.map_or(1.0, |aspect| deviation * (1.0 + aspect.sqrt()).powi(2))
        };
        [in_bulk(own), in_bulk(residual), (own.0 * own.1).max(residual.0 * residual.1) / entry]
    }

    /// The limit of each gap, from the two largest sizes; nothing until each has two trials.
    fn extrapolate(&self, look: usize) -> Vec<Extrapolation> {
        let [.., small, large] = &self.levels[..] else { return Vec::new() };
        if small.trials().min(large.trials()) < 2 {
            return Vec::new();
        }
        let scales = large.scales();
        let bias = self.bias(small.size as f64, large.size as f64, scales);
        let limit = |index: usize| {
            let scale = if index < 2 * QUANTILES { scales.bulk } else { scales.entry };
            let multiplier = |freedom| multiplier(self.runner.options.confidence, QUANTITIES, look, freedom);
            Extrapolation::new([small, large], index, scale, self.rate, multiplier, bias[index / QUANTILES])
        };
        (0..QUANTITIES).map(limit).collect()
    }

    /// What to draw after a look that settled nothing, or why to stop.
    fn next_orders(&self, limits: &[Extrapolation]) -> Result<Vec<Order>, Reason> {
        let [.., small, large] = &self.levels[..] else { return Err(Reason::BudgetSpent) };
        let tolerance = self.runner.options.tolerance;
        // Aim for noise that leaves room for the estimate itself to be off. Each look costs some confidence.
        let shortfall =
            |limit: &Extrapolation| limit.noise / (0.75 * tolerance - limit.systematic()).max(0.25 * tolerance);
        let growth = (limits.iter().map(shortfall).fold(0.0, f64::max).powi(2) - 1.0).clamp(0.5, 2.0);
        let more = |level: &Level| {
            (level.size, ((growth * level.trials() as f64) as usize).max(4).min(Options::MAX_TRIALS - level.trials()))
        };
        let more_trials = self.within_budget(vec![more(small), more(large)], 2);

        let needs_size = |limit: &Extrapolation| {
            limit.gap.abs() + limit.noise + limit.systematic() > tolerance
                && limit.systematic() > limit.noise.min(0.5 * tolerance)
        };
        let is_biased = limits.iter().any(|limit| limit.systematic() > 0.25 * tolerance);
        let is_stuck = is_biased && more_trials.is_empty();
        if !is_stuck && !limits.iter().any(needs_size) {
            return Ok(more_trials);
        }

        let needed = self.settling_size(limits, large);
        let in_reach = !self.within_budget(vec![(needed, FIRST_TRIALS)], FIRST_TRIALS).is_empty();
        let scales = large.scales();
        let later_bias = self.bias(2.0 * large.size as f64, 4.0 * large.size as f64, scales);
        let may_be_refuted = |(index, limit): (usize, &Extrapolation)| {
            limit.gap.abs() - limit.noise - limit.drift - limit.doubt > tolerance + later_bias[index / QUANTILES]
        };
        if in_reach || limits.iter().enumerate().any(may_be_refuted) {
            let larger = self.within_budget(vec![(2 * large.size, (large.trials() / 2).clamp(8, 16))], LEAST_TRIALS);
            if !larger.is_empty() {
                return Ok(larger);
            }
        }
        let is_close = limits.iter().all(|limit| limit.systematic() < 0.75 * tolerance);
        if is_close && !more_trials.is_empty() {
            Ok(more_trials)
        } else {
            Err(Reason::SlowConvergence { size: needed })
        }
    }

    /// The size at which drift and bias should be down to a quarter of the tolerance.
    fn settling_size(&self, limits: &[Extrapolation], large: &Level) -> usize {
        // A matrix that is still nearly empty has not shown its scale yet.
        let (scales, deviation) = (large.scales(), self.tails[0].deviation());
        let scales = Scales {
            bulk: scales.bulk.max(if large.aspect().is_some() { 0.0 } else { deviation }),
            entry: scales.entry.max(deviation),
        };
        let drift = limits.iter().map(|limit| limit.drift).fold(0.0, f64::max);
        let is_enough = |&size: &usize| {
            let bias = self.bias(0.5 * size as f64, size as f64, scales).into_iter().fold(0.0, f64::max);
            bias + drift * (large.size as f64 / size as f64).powf(self.rate) <= 0.25 * self.runner.options.tolerance
        };
        std::iter::successors(Some(2 * large.size), |size| size.checked_mul(2)).find(is_enough).unwrap_or(usize::MAX)
    }

    fn steps(&self) -> Vec<Step> {
        let Some(scale) = self.levels.last().map(|level| level.scales().bulk) else { return Vec::new() };
        let typical =
            |gaps: &[f64; QUANTITIES]| linalg::norm(&gaps[..2 * QUANTILES]) / ((2 * QUANTILES) as f64).sqrt() / scale;
        let step = |level: &Level| Step {
            size: level.size,
            trials: level.trials(),
            gap: Estimate::from_draws(level.gaps.iter().map(typical)),
        };
        self.levels.iter().map(step).collect()
    }

    fn evidence(&self) -> Result<Option<Evidence>> {
        let Some(level) = self.levels.last() else { return Ok(None) };
        let mut evidence = Evidence::new(&level.spectra(), level.model.law())?;
        let residual = Spectrum::pooled(level.kept.iter().map(|trial| &trial.residual))?;
        evidence.residual = Some((residual, level.residual_law.clone()));

        // The trials had their mean removed, so the outliers take one more draw.
        let predicted = level.model.outliers(level.size);
        if !predicted.is_empty() && !self.runner.cancelled {
            let inputs = self.setting.inputs(level.size, &mut self.runner.spare_generator(level.size))?;
            // That draw has a diagonal, on which σ need not be finite for the verdict to stand.
            if let Ok(matrix) = inputs.nonlinear(|x| self.sigma.at(x)) {
                evidence.outliers =
                    Outlier::pair(predicted, level.model.outlier_counts(level.size).0, &matrix.spectrum()?);
            }
        }
        Ok(Some(evidence))
    }
}
