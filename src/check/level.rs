//! The trials at one size, as gaps from what the experiment expects.

use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::experiment::{Expected, Observation};
use crate::linalg::{self, Precision, dot};

/// The trials whose spectra are kept for the report.
const KEPT: usize = 64;
/// Each control variate needs this many trials, beyond as many for the mean, or its slope is too uncertain to gain anything.
const TRIALS_PER_CONTROL: usize = 4;
/// A control variate is dropped if the earlier ones leave less than this share of it.
const LEAST_NEW_SHARE: f64 = 1e-6;

pub(super) struct Level {
    pub(super) size: usize,
    pub(super) expected: Vec<Expected>,
    /// For each quantity, its gap in each trial.
    gaps: Vec<Vec<f64>>,
    /// For each trial, its control variates.
    controls: Vec<Vec<f64>>,
    pub(super) kept: Vec<Observation>,
    /// Whether any trial ran in single precision.
    pub(super) has_single: bool,
}

/// A quantity's mean gap at one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct MeanGap {
    pub(super) value: f64,
    pub(super) standard_error: f64,
    /// The degrees of freedom of that standard error.
    pub(super) freedom: f64,
}

/// A control variate over the trials, with its mean and the earlier controls taken out, and scaled to norm 1.
struct Control {
    values: Vec<f64>,
    /// Its mean before that was taken out. Its expectation is 0.
    mean: f64,
}

impl Level {
    pub(super) fn new(size: usize, expected: Vec<Expected>) -> Result<Self> {
        error::count("the experiment's list of quantities", expected.len(), usize::MAX)?;
        for quantity in &expected {
            error::finite("a predicted value", quantity.value + quantity.finite_size_effect)?;
            error::positive("the scale of a gap", quantity.scale)?;
        }
        Ok(Self {
            size,
            gaps: vec![Vec::new(); expected.len()],
            expected,
            controls: Vec::new(),
            kept: Vec::new(),
            has_single: false,
        })
    }

    pub(super) fn trials(&self) -> usize {
        self.controls.len()
    }

    /// The observation of trial `index`, without its spectra unless those will be kept.
    pub(super) fn trimmed(observation: Observation, index: usize) -> Observation {
        if index < KEPT { observation } else { observation.with_spectra(Vec::new()) }
    }

    pub(super) fn add(&mut self, observation: Observation) -> Result<()> {
        error::same_size("the number of observed values", self.expected.len(), observation.values.len())?;
        error::finite_list("a trial's observed values", &observation.values)?;
        let control_count = self.controls.first().map_or(observation.controls.len(), Vec::len);
        error::same_size("the number of control variates", control_count, observation.controls.len())?;
        error::finite("the sum of a trial's control variates", observation.controls.iter().sum())?;
        self.has_single |= observation.precision == Precision::Single;
        self.controls.push(observation.controls.clone());
        for ((gaps, seen), expected) in self.gaps.iter_mut().zip(&observation.values).zip(&self.expected) {
            gaps.push((seen - expected.value - expected.finite_size_effect) / expected.scale);
        }
        if self.kept.len() < KEPT {
            self.kept.push(observation);
        }
        Ok(())
    }

    /// The mean gap of each quantity, from at least two trials.
    ///
    /// It is the least-squares plane of the gaps on the control variates, at the controls' known expectation of 0.
    pub(super) fn mean_gaps(&self) -> Vec<MeanGap> {
        let controls = self.orthonormal_controls();
        let freedom = (self.trials() - 1 - controls.len()) as f64;
        let leverage =
            (self.trials() as f64).recip() + controls.iter().map(|control| control.mean.powi(2)).sum::<f64>();

        let mean_gap = |gaps: &Vec<f64>| {
            let mut residuals = gaps.clone();
            let value = take_out(&mut residuals, &controls);
            MeanGap { value, standard_error: linalg::norm(&residuals) * (leverage / freedom).sqrt(), freedom }
        };
        self.gaps.iter().map(mean_gap).collect()
    }

    /// As many of the control variates as the trials can afford, by Gram and Schmidt's process.
    fn orthonormal_controls(&self) -> Vec<Control> {
        let affordable = (self.trials() / TRIALS_PER_CONTROL).saturating_sub(1);
        let mut controls = Vec::new();
        for index in 0..self.controls[0].len().min(affordable) {
            let mut values: Vec<f64> = self.controls.iter().map(|trial| trial[index]).collect();
            let whole = linalg::norm(&values);
            let mean = take_out(&mut values, &controls);
            let norm = linalg::norm(&values);
            if norm > LEAST_NEW_SHARE * whole {
                linalg::divide(&mut values, norm);
                controls.push(Control { values, mean: mean / norm });
            }
        }
        controls
    }

    /// How far one trial is from the model: the largest of its gaps, or their root mean square.
    pub(super) fn gap_of_one_draw(&self, is_largest: bool) -> Estimate {
        Estimate::from_draws((0..self.trials()).map(|trial| {
            let gaps: Vec<f64> = self.gaps.iter().map(|gaps| gaps[trial]).collect();
            if is_largest { linalg::largest_magnitude(&gaps) } else { linalg::norm(&gaps) / (gaps.len() as f64).sqrt() }
        }))
    }
}

/// Leaves in `values` their residuals from a plane on the controls, and returns that plane's height where those are 0.
fn take_out(values: &mut [f64], controls: &[Control]) -> f64 {
    let mut height = Estimate::from_draws(values.iter().copied()).value;
    values.iter_mut().for_each(|value| *value -= height);
    for control in controls {
        let slope = dot(values, &control.values);
        linalg::add_scaled(values, -slope, &control.values);
        height -= slope * control.mean;
    }
    height
}
