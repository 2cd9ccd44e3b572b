//! The trials at one size, as gaps from the model.

use rayon::prelude::*;

use super::Quantity;
use super::runner::Runner;
use super::trial::Trial;
use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::law::Law;
use crate::linalg::Shared;
use crate::model::EquivalentModel;
use crate::setting::Setting;
use crate::spectrum::Spectrum;

/// The quantiles at 5%, 10%, …, 95%.
pub(super) const QUANTILES: usize = 19;
/// The quantiles of both spectra, tr XY/N and the mean.
pub(super) const QUANTITIES: usize = 2 * QUANTILES + 2;
/// The trials whose whole spectra are kept for the report.
pub(super) const KEPT: usize = 64;

/// What each gap of a trial is a gap in.
pub(super) fn quantity(index: usize) -> Quantity {
    let percent = 5 * (index % QUANTILES + 1) as u8;
    match index {
        _ if index < QUANTILES => Quantity::Quantile { percent },
        _ if index < 2 * QUANTILES => Quantity::ResidualQuantile { percent },
        _ if index == 2 * QUANTILES => Quantity::CrossMoment,
        _ => Quantity::Mean,
    }
}

/// Each quantile as the mean over the ranks within 2.5% of it.
///
/// A single rank is noisier, and has no limit where it falls in a gap of the law.
fn windows(ascending: &[f64]) -> [f64; QUANTILES] {
    let rank = |fortieths: usize| (ascending.len() * fortieths + 20) / 40;
    std::array::from_fn(|i| {
        let (start, end) = (rank(2 * i + 1), rank(2 * i + 3));
        let window = &ascending[start.min(end - 1)..end];
        window.iter().map(|value| value / window.len() as f64).sum()
    })
}

/// The windows of a spectrum that follows `law` perfectly.
fn predicted_windows(law: &Law, size: usize) -> [f64; QUANTILES] {
    let rank = |rank: usize| law.quantile((rank as f64 + 0.5) / size as f64);
    windows(&(0..size).into_par_iter().with_min_len(64).map(rank).collect::<Vec<_>>())
}

pub(super) struct Level {
    pub(super) size: usize,
    /// The claim at this size's dimensions.
    pub(super) model: EquivalentModel,
    pub(super) residual_law: Law,
    targets: [[f64; QUANTILES]; 2],
    /// For each trial, what it showed less what the model claims.
    pub(super) gaps: Vec<[f64; QUANTITIES]>,
    pub(super) kept: Vec<Trial>,
}

impl Level {
    pub(super) fn new(setting: &impl Setting, claim: &EquivalentModel, size: usize) -> Result<Self> {
        let model = setting.predict(claim, size)?;
        let residual_law = setting.predict(&EquivalentModel::new(0.0, 0.0, claim.beta())?, size)?.law();
        let targets = [predicted_windows(&model.law(), size), predicted_windows(&residual_law, size)];
        Ok(Self { size, model, residual_law, targets, gaps: Vec::new(), kept: Vec::new() })
    }

    pub(super) fn trials(&self) -> usize {
        self.gaps.len()
    }

    pub(super) fn add_trials(
        &mut self,
        count: usize,
        sigma: Shared,
        setting: &impl Setting,
        runner: &mut Runner,
    ) -> Result<()> {
        let outcomes = runner.run(self.size, self.trials()..self.trials() + count, |index, rng| {
            let inputs = setting.inputs(self.size, rng)?;
            error::same_size("the size of the setting's inputs", self.size, inputs.size())?;
            let trial = Trial::measure(inputs, sigma, self.model.alpha())?;
            Ok((self.gaps_of(&trial), (index < KEPT).then_some(trial)))
        })?;
        for (gaps, trial) in outcomes {
            self.gaps.push(gaps);
            self.kept.extend(trial);
        }
        Ok(())
    }

    fn gaps_of(&self, trial: &Trial) -> [f64; QUANTITIES] {
        let seen = [&trial.spectrum, &trial.residual].map(|spectrum| windows(spectrum.eigenvalues()));
        std::array::from_fn(|index| match quantity(index) {
            Quantity::CrossMoment => trial.cross / self.model.input_variance().sqrt(),
            Quantity::Mean => trial.mean - self.model.mean(),
            _ => seen.as_flattened()[index] - self.targets.as_flattened()[index],
        })
    }

    /// The mean gap in one quantity.
    pub(super) fn gap(&self, index: usize) -> Estimate {
        Estimate::from_draws(self.gaps.iter().map(|gaps| gaps[index]))
    }

    /// The standard deviations that gaps are measured in, of the bulk and of an entry: the larger of seen and claimed.
    ///
    /// They are floored at rounding level, so that a constant σ has a scale.
    pub(super) fn scales(&self) -> Scales {
        let seen = |of: &dyn Fn(&Trial) -> f64| Estimate::from_draws(self.kept.iter().map(of)).value;
        let floor = (1e-11 * seen(&|trial| trial.mean.hypot(trial.deviation))).max(1e-290);
        let bulk_floor = if self.aspect().is_some() { (floor * floor).max(1e-290) } else { floor };
        Scales {
            bulk: seen(&|trial| trial.spectrum.standard_deviation())
                .max(self.model.law().standard_deviation())
                .max(bulk_floor),
            entry: seen(&|trial| trial.deviation).max(self.model.deviation()).max(floor),
        }
    }

    pub(super) fn aspect(&self) -> Option<f64> {
        self.kept.first().and_then(|trial| trial.aspect)
    }

    pub(super) fn spectra(&self) -> Vec<&Spectrum> {
        self.kept.iter().map(|trial| &trial.spectrum).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scales {
    pub(super) bulk: f64,
    pub(super) entry: f64,
}
