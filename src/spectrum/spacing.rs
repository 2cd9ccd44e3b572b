//! The ratio of consecutive spacings, and the record of trials that it needs.

use super::Spectrum;
use crate::error::{self, Result};

/// Which trial each eigenvalue of a pooled spectrum came from. Empty for the spectrum of one matrix.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    /// For each eigenvalue, the index of its trial.
    pub(super) trials: Vec<usize>,
    /// For each trial, how far rounding may have moved its eigenvalues.
    pub(super) resolutions: Vec<f64>,
}

impl Origins {
    /// Adds the eigenvalues of a `spectrum`, whose trials are distinct from all earlier ones.
    pub(super) fn append(&mut self, spectrum: &Spectrum) {
        let first = self.resolutions.len();
        self.trials.extend((0..spectrum.eigenvalues.len()).map(|rank| first + spectrum.trial_of(rank)));
        self.resolutions.extend(spectrum.trial_resolutions());
    }

    /// Sorts the `eigenvalues` that were appended, and their origins with them.
    pub(super) fn sort_with(&mut self, eigenvalues: &mut Vec<f64>) {
        let mut labelled: Vec<(f64, usize)> = eigenvalues.drain(..).zip(self.trials.drain(..)).collect();
        labelled.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        (*eigenvalues, self.trials) = labelled.into_iter().unzip();
    }

    /// The origins of the eigenvalues at these `ranks`.
    pub(super) fn select(&self, ranks: impl Iterator<Item = usize>) -> Self {
        if self.trials.is_empty() {
            return Self::default();
        }
        Self { trials: ranks.map(|rank| self.trials[rank]).collect(), resolutions: self.resolutions.clone() }
    }
}

impl Spectrum {
    /// The mean of min(s, s′)/max(s, s′) over consecutive spacings s and s′, which tells whether eigenvalues repel.
    ///
    /// It does not depend on their density. For many eigenvalues it is 2 ln 2 − 1 = 0.3863 if they are independent,
    /// and 0.5307 for a real symmetric random matrix.
    ///
    /// Spacings are taken within each trial of a pooled spectrum, also after trimming, and all ratios count equally.
    /// Eigenvalues that are equal but for rounding, such as those of a null space, count as one level.
    ///
    /// ```
    /// use gep::Spectrum;
    ///
    /// let even = Spectrum::from_eigenvalues(&[0.0, 1.0, 2.0])?;
    /// let uneven = Spectrum::from_eigenvalues(&[0.5, 0.5, 1.5, 3.5])?;
    /// assert_eq!(uneven.mean_spacing_ratio()?, 0.5);
    /// assert_eq!(Spectrum::pooled([even, uneven])?.mean_spacing_ratio()?, 0.75);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// No trial has three distinct levels.
    pub fn mean_spacing_ratio(&self) -> Result<f64> {
        let spacings = self.spacings_by_trial();
        let levels = 1 + spacings.iter().map(Vec::len).max().unwrap_or(0);
        let name = "the number of distinct eigenvalues in a trial";
        error::require(levels >= 3, name, levels as f64, "at least 3 for a ratio of spacings")?;

        let pairs = spacings.iter().flat_map(|trial| trial.windows(2));
        let ratios = pairs.map(|pair| pair[0].min(pair[1]) / pair[0].max(pair[1]));
        Ok(ratios.clone().sum::<f64>() / ratios.count() as f64)
    }

    /// For each trial, in order, the spacings that rounding does not explain.
    fn spacings_by_trial(&self) -> Vec<Vec<f64>> {
        let resolutions = self.trial_resolutions();
        let mut spacings = vec![Vec::new(); resolutions.len()];
        let mut latest = vec![None; resolutions.len()];
        for (rank, &value) in self.eigenvalues.iter().enumerate() {
            let trial = self.trial_of(rank);
            let spacing = latest[trial].replace(value).map(|previous| value - previous);
            spacings[trial].extend(spacing.filter(|&spacing| spacing > resolutions[trial]));
        }
        spacings
    }

    fn trial_of(&self, rank: usize) -> usize {
        if self.origins.trials.is_empty() { 0 } else { self.origins.trials[rank] }
    }

    fn trial_resolutions(&self) -> &[f64] {
        if self.origins.trials.is_empty() { std::slice::from_ref(&self.resolution) } else { &self.origins.resolutions }
    }
}
