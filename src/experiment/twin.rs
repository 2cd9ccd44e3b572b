//! The experiment on a setting without a limit: the nonlinear matrix against its Gaussian twin, at one size.
//!
//! A few large eigenvalues set the standard deviation of real data's spectrum, and would hide any error in the rest. So
//! the measure here is the Kolmogorov distance between the two mean spectra. Atoms would cap that distance, as the zeros
//! of a low rank do, so it is taken as a share of the eigenvalues outside them. Outliers are left out, since a twin's
//! fluctuate far more than real ones.

use std::sync::OnceLock;

use rand::Rng;

use super::evidence::spectra_at;
use super::ideal::ideal_spectrum;
use super::{Claim, Evidence, Expected, Experiment, Observation, Plan, Quantity, of_setting};
use crate::ensemble::stream;
use crate::error::Result;
use crate::model::EquivalentModel;
use crate::setting::{Convergence, Setting};
use crate::spectrum::Spectrum;

/// The points at which the distribution functions are compared, outside the atoms. They are half a percent apart.
const GRID_POINTS: usize = 200;
/// An atom is also seen from this many times the spectrum's resolution below it.
const BELOW_ATOM: f64 = 4.0;
/// The steps of an ideal spectrum are up to half an eigenvalue from its law, and a bulk's ranks shift by one more.
const IDEAL_RANK_ERROR: f64 = 1.5;

pub(super) struct Twin<'a, S> {
    setting: &'a S,
    sigma: &'a (dyn Fn(f64) -> f64 + Sync),
    model: EquivalentModel,
    /// Where a law is claimed, the spectrum that follows it perfectly stands in for every twin.
    claimed: Option<Spectrum>,
    /// Made once the budget is known to allow a trial.
    grid: OnceLock<Grid>,
}

struct Grid {
    points: Vec<f64>,
    /// The share of the eigenvalues that are not in atoms, or 1 if all are.
    free_share: f64,
}

impl Grid {
    /// From one draw of the twin.
    fn new(pilot: &Spectrum) -> Self {
        let resolution = pilot.resolution();
        let mut points = Vec::new();
        let mut free = Vec::new();
        for level in pilot.eigenvalues().chunk_by(|a, b| b - a <= resolution) {
            match *level {
                [alone] => free.push(alone),
                _ => points.extend([level[0] - BELOW_ATOM * resolution, level[level.len() - 1]]),
            }
        }
        let Some(last) = free.len().checked_sub(1) else { return Self { points, free_share: 1.0 } };

        // Where there are few eigenvalues, the points between them matter too.
        points.extend((0..=GRID_POINTS).map(|index| {
            let rank = (index * last) as f64 / GRID_POINTS as f64;
            let below = free[rank.floor() as usize];
            let above = free[rank.ceil() as usize];
            below + rank.fract() * (above - below)
        }));
        Self { points, free_share: free.len() as f64 / pilot.eigenvalues().len() as f64 }
    }
}

impl<'a, S: Setting> Twin<'a, S> {
    pub(super) fn new(
        setting: &'a S,
        sigma: &'a (dyn Fn(f64) -> f64 + Sync),
        own: &EquivalentModel,
        claim: Option<Claim>,
    ) -> Result<Self> {
        let size = setting.size();
        let (model, claimed_law) = of_setting::claimed_model(setting, own, claim)?;
        let ideal =
            claimed_law.map(|law| Spectrum::from_eigenvalues(&ideal_spectrum(&law, &model.outliers(size), size)));
        Ok(Self { setting, sigma, model, claimed: ideal.transpose()?, grid: OnceLock::new() })
    }

    fn twin(&self, rng: &mut dyn Rng) -> Result<Spectrum> {
        match &self.claimed {
            Some(spectrum) => Ok(spectrum.clone()),
            None => self.setting.sample_twin(&self.model, rng)?.spectrum(),
        }
    }

    fn grid(&self) -> Result<&Grid> {
        if let Some(grid) = self.grid.get() {
            return Ok(grid);
        }
        // The trials use another kind of generator, so the pilot is independent of them under every seed.
        let grid = Grid::new(&self.model.bulk(&self.twin(&mut stream(0, 0))?));
        Ok(self.grid.get_or_init(|| grid))
    }
}

impl<S: Setting> Experiment for Twin<'_, S> {
    fn plan(&self) -> Plan {
        let method = match self.claimed {
            None => "fixed data has no limit, so it is compared at its own size, with its Gaussian twin",
            Some(_) => "fixed data has no limit, so it is compared at its own size, with the claimed law",
        };
        Plan::new(self.setting.size(), Convergence::FixedSize)
            .with_relative_work(self.setting.relative_work())
            .with_distance(Quantity::KolmogorovDistance)
            .with_method(method)
    }

    fn expected(&self, size: usize) -> Result<Vec<Expected>> {
        let grid = self.grid()?;
        let no_gap = Expected::new(Quantity::KolmogorovDistance, 0.0, grid.free_share);
        Ok(vec![no_gap.with_granularity((size as f64).recip()); grid.points.len()])
    }

    fn observe(&self, _: usize, rng: &mut dyn Rng) -> Result<Observation> {
        let real = self.setting.sample_nonlinear(self.sigma, rng)?.spectrum()?;
        let twin = self.twin(rng)?;
        let slack = real.resolution().max(twin.resolution());
        let [real_bulk, twin_bulk] = [&real, &twin].map(|spectrum| self.model.bulk(spectrum));
        let gaps = self.grid()?.points.iter().map(|x| real_bulk.cdf(x + slack) - twin_bulk.cdf(x + slack)).collect();
        Ok(Observation::new(gaps).with_spectra(vec![real, twin]))
    }

    fn footprint(&self, size: usize) -> usize {
        self.setting.footprint(size)
    }

    fn allowances(&self, _: usize, size: usize) -> Vec<f64> {
        match (&self.claimed, self.grid.get()) {
            (Some(_), Some(grid)) => vec![IDEAL_RANK_ERROR / (size as f64 * grid.free_share); grid.points.len()],
            _ => Vec::new(),
        }
    }

    fn model(&self) -> Option<EquivalentModel> {
        Some(self.model.clone())
    }

    fn evidence(&self, _: usize, observations: &[Observation], _: &mut dyn Rng) -> Result<Option<Evidence>> {
        let real = spectra_at(observations, 0);
        let twins = Spectrum::pooled(spectra_at(observations, 1))?;
        let mut evidence = Evidence::new(&real, twins.law())?;
        // Against the twins as a spectrum, eigenvalues that differ by rounding count as equal.
        evidence.ks_distance = real[0].ks_distance(&twins);
        Ok(Some(evidence.with_outliers(&self.model, real[0])))
    }

    fn diagnosis(&self, _: usize, _: &mut dyn Rng) -> Option<String> {
        self.setting.diagnosis()
    }
}
