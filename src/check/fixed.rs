//! The check of a setting without a limit: the nonlinear matrix against its Gaussian twin, at one size.
//!
//! A few large eigenvalues set the standard deviation of real data's spectrum, and would hide any error in the rest. So
//! the measure here is the Kolmogorov distance between the two mean spectra.

use super::evidence::{Evidence, Step};
use super::interval::{multiplier, settle};
use super::level::KEPT;
use super::runner::{Options, Runner};
use super::{Quantity, Reason, Report, Statistic};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::linalg::largest_magnitude;
use crate::model::EquivalentModel;
use crate::setting::{Convergence, Setting};
use crate::spectrum::Spectrum;

const FIRST_TRIALS: usize = 8;

pub(super) fn run(
    sigma: &(dyn Fn(f64) -> f64 + Sync),
    setting: &impl Setting,
    model: EquivalentModel,
    mut runner: Runner,
) -> Result<Report> {
    let (size, tolerance) = (setting.size(), runner.options.tolerance);
    let mut wanted = runner.options.trials.unwrap_or(FIRST_TRIALS);
    runner.guarantee(runner.work(size, wanted.max(4 * FIRST_TRIALS)));
    let (mut points, mut gaps, mut kept) = (Vec::new(), Vec::<Vec<f64>>::new(), Vec::new());
    let (mut statistics, mut look) = (Vec::new(), 0);

    let reason = loop {
        let trials = (wanted as f64 * runner.affordable(runner.work(size, wanted))) as usize;
        if trials < 2 {
            break Reason::BudgetSpent;
        }
        if points.is_empty() {
            points = grid(&setting.sample_twin(&model, &mut runner.spare_generator(size))?.spectrum()?, tolerance);
        }
        runner.plan(trials);
        let outcomes = runner.run(size, gaps.len()..gaps.len() + trials, |index, rng| {
            let real = setting.sample_nonlinear(sigma, rng)?.spectrum()?;
            let twin = setting.sample_twin(&model, rng)?.spectrum()?;
            let slack = real.resolution().max(twin.resolution());
            Ok((
                points.iter().map(|x| real.cdf(x + slack) - twin.cdf(x + slack)).collect(),
                (index < KEPT).then_some(real),
            ))
        })?;
        for (gap, spectrum) in outcomes {
            gaps.push(gap);
            kept.extend(spectrum);
        }
        look += 1;
        statistics = vec![distance(&gaps, size, runner.options.confidence, look)];
        if let Some(reason) = runner.cancelled.then_some(Reason::Cancelled).or(settle(&statistics, tolerance)) {
            break reason;
        }
        wanted = gaps.len().min(Options::MAX_TRIALS - gaps.len());
    };

    let evidence =
        (!kept.is_empty()).then(|| Evidence::new(&kept.iter().collect::<Vec<_>>(), model.law())).transpose()?;
    let gap = Estimate::from_draws(gaps.iter().map(|gaps| largest_magnitude(gaps)));
    let steps = evidence.iter().map(|_| Step { size, trials: gaps.len(), gap }).collect();
    Ok(Report::new(reason, model, statistics, Convergence::FixedSize, steps, evidence, &runner))
}

/// Where the distribution functions are compared: quantiles of a pilot draw, a quarter of the tolerance apart.
///
/// Each is taken from both sides, so that an atom shows.
fn grid(pilot: &Spectrum, tolerance: f64) -> Vec<f64> {
    let values = pilot.eigenvalues();
    let stride = ((0.25 * tolerance.min(0.02) * values.len() as f64) as usize).max(1);
    let chosen = values.iter().step_by(stride).chain(values.last());
    chosen.flat_map(|&x| [x - 4.0 * pilot.resolution(), x]).collect()
}

/// The largest mean gap over the grid, between the largest lower and upper bounds.
fn distance(gaps: &[Vec<f64>], size: usize, confidence: f64, look: usize) -> Statistic {
    let (trials, points) = (gaps.len(), gaps[0].len());
    let multiplier = multiplier(confidence, points, look, trials as f64 - 1.0);
    // Counts that happen to agree in every trial have no spread, yet are not certain.
    let granularity = 4.0 / (size * trials) as f64;
    let mut statistic = Statistic { quantity: Quantity::KolmogorovDistance, gap: 0.0, low: 0.0, high: 0.0 };
    for point in 0..points {
        let Estimate { value, standard_error } = Estimate::from_draws(gaps.iter().map(|gaps| gaps[point]));
        let margin = (multiplier * standard_error + granularity).min(1.0);
        statistic.gap = statistic.gap.max(value.abs());
        statistic.low = statistic.low.max(value.abs() - margin);
        statistic.high = statistic.high.max(value.abs() + margin).min(1.0);
    }
    statistic
}
