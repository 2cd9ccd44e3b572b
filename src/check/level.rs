//! The trials at one size, as gaps from what the experiment expects.

use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::experiment::{Expected, Observation};
use crate::linalg::{self, dot};

/// The trials whose spectra are kept for the report.
const KEPT: usize = 64;
/// With fewer trials than this, the slope on a control variate is too uncertain to gain anything.
const LEAST_FOR_CONTROL: usize = 8;

pub(super) struct Level {
    pub(super) size: usize,
    pub(super) expected: Vec<Expected>,
    /// For each quantity, its gap in each trial.
    gaps: Vec<Vec<f64>>,
    controls: Vec<f64>,
    pub(super) kept: Vec<Observation>,
}

/// A quantity's mean gap at one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct MeanGap {
    pub(super) value: f64,
    pub(super) standard_error: f64,
    /// The degrees of freedom of that standard error.
    pub(super) freedom: f64,
}

impl Level {
    pub(super) fn new(size: usize, expected: Vec<Expected>) -> Result<Self> {
        error::count("the experiment's list of quantities", expected.len(), usize::MAX)?;
        for quantity in &expected {
            error::finite("a predicted value", quantity.value + quantity.finite_size_effect)?;
            error::positive("the scale of a gap", quantity.scale)?;
        }
        Ok(Self { size, gaps: vec![Vec::new(); expected.len()], expected, controls: Vec::new(), kept: Vec::new() })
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
        self.controls.push(error::finite("a trial's control variate", observation.control)?);
        for ((gaps, seen), expected) in self.gaps.iter_mut().zip(&observation.values).zip(&self.expected) {
            gaps.push((seen - expected.value - expected.finite_size_effect) / expected.scale);
        }
        if self.kept.len() < KEPT {
            self.kept.push(observation);
        }
        Ok(())
    }

    /// The mean gap of each quantity, from at least two trials.
    pub(super) fn mean_gaps(&self) -> Vec<MeanGap> {
        self.gaps.iter().map(|gaps| self.controlled_mean(gaps)).collect()
    }

    /// The least-squares line of the gaps on the control variate, at the control's known expectation of 0.
    fn controlled_mean(&self, gaps: &[f64]) -> MeanGap {
        let count = gaps.len() as f64;
        let plain = Estimate::from_draws(gaps.iter().copied());
        let mean_control = self.controls.iter().sum::<f64>() / count;
        let controls: Vec<f64> = self.controls.iter().map(|control| control - mean_control).collect();
        let spread = dot(&controls, &controls);
        if gaps.len() < LEAST_FOR_CONTROL || spread == 0.0 {
            return MeanGap { value: plain.value, standard_error: plain.standard_error, freedom: count - 1.0 };
        }

        let mut residuals: Vec<f64> = gaps.iter().map(|gap| gap - plain.value).collect();
        let slope = dot(&residuals, &controls) / spread;
        linalg::add_scaled(&mut residuals, -slope, &controls);
        let freedom = count - 2.0;
        let leverage = count.recip() + mean_control * mean_control / spread;
        MeanGap {
            value: plain.value - slope * mean_control,
            standard_error: linalg::norm(&residuals) * (leverage / freedom).sqrt(),
            freedom,
        }
    }

    /// How far one trial is from the model: the largest of its gaps, or their root mean square.
    pub(super) fn gap_of_one_draw(&self, is_largest: bool) -> Estimate {
        Estimate::from_draws((0..self.trials()).map(|trial| {
            let gaps: Vec<f64> = self.gaps.iter().map(|gaps| gaps[trial]).collect();
            if is_largest { linalg::largest_magnitude(&gaps) } else { linalg::norm(&gaps) / (gaps.len() as f64).sqrt() }
        }))
    }
}
