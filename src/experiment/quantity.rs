//! Quantities, their predicted values and their observed ones.

use std::fmt;

use crate::linalg::Precision;
use crate::number::pad;
use crate::spectrum::Spectrum;

/// Something that a check compares with the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Quantity {
    /// A quantile of the spectrum of Y. Where the law has both atoms and a density, it is of the part with the density.
    Quantile {
        /// Its level: 5, 10, …, 95.
        percent: u8,
    },
    /// A quantile of the spectrum of Y − αX, which should be that of βZ.
    ResidualQuantile {
        /// Its level: 5, 10, …, 95.
        percent: u8,
    },
    /// The mean of the eigenvalues of Y that a claimed law puts in atoms.
    Atoms,
    /// The standard deviation of the spectrum of Y, for a claimed law. It sees the tails that no quantile reaches.
    StandardDeviation,
    /// tr XY/N, which should be α·tr X²/N.
    CrossMoment,
    /// The mean of σ over the entries.
    Mean,
    /// Without a limit, the Kolmogorov distance between the mean spectra of the matrix and of its Gaussian twin, as a
    /// share of the eigenvalues that are not in atoms.
    KolmogorovDistance,
    /// A quantity of any other experiment.
    Named(&'static str),
}

impl Quantity {
    /// Whether two quantities approach their limits together, so that neither has converged while the other moves.
    ///
    /// The averages over entries depend on the law of one entry alone, and converge whether or not the spectrum has.
    pub(crate) fn converges_with(self, other: Self) -> bool {
        let is_of_entries = |quantity| matches!(quantity, Self::CrossMoment | Self::Mean);
        is_of_entries(self) == is_of_entries(other)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantile { percent } => pad(f, &format!("{percent}% quantile of Y")),
            Self::ResidualQuantile { percent } => pad(f, &format!("{percent}% quantile of Y − αX")),
            Self::Atoms => f.pad("atoms of Y"),
            Self::StandardDeviation => f.pad("standard deviation of Y"),
            Self::CrossMoment => f.pad("tr XY/N"),
            Self::Mean => f.pad("mean of the entries"),
            Self::KolmogorovDistance => f.pad("Kolmogorov distance"),
            Self::Named(name) => f.pad(name),
        }
    }
}

/// What an experiment predicts for one quantity. Its gap is (seen − `finite_size_effect` − `value`)/`scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Expected {
    /// The quantity.
    pub quantity: Quantity,
    /// Its value in the limit.
    pub value: f64,
    /// The positive unit of its gap, and so of the tolerance.
    pub scale: f64,
    /// What this size is known to add to the value. It must vanish in the limit.
    pub finite_size_effect: f64,
    /// What this size adds in the user's own matrix, but the trials have taken out before they measure.
    pub removed_effect: f64,
    /// For a count, the step between its possible values. Counts that agree in a few trials are not yet certain.
    pub granularity: f64,
}

impl Expected {
    /// A quantity with this value in the limit, whose gap is measured in this scale.
    pub fn new(quantity: Quantity, value: f64, scale: f64) -> Self {
        Self { quantity, value, scale, finite_size_effect: 0.0, removed_effect: 0.0, granularity: 0.0 }
    }

    /// Sets [`Self::finite_size_effect`].
    pub fn with_finite_size_effect(self, finite_size_effect: f64) -> Self {
        Self { finite_size_effect, ..self }
    }

    /// Sets [`Self::granularity`].
    pub fn with_granularity(self, granularity: f64) -> Self {
        Self { granularity, ..self }
    }
}

/// The outcome of one trial.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Observation {
    /// A value for each [`Expected`] quantity.
    pub values: Vec<f64>,
    /// Control variates, the most useful first: numbers whose expectation is exactly 0. The noise that they explain is
    /// taken out.
    pub controls: Vec<f64>,
    /// Spectra for [`Experiment::evidence`](super::Experiment::evidence).
    pub spectra: Vec<Spectrum>,
    /// The least precision that the trial used.
    pub precision: Precision,
}

impl Observation {
    /// An observation of these values.
    pub fn new(values: Vec<f64>) -> Self {
        Self { values, controls: Vec::new(), spectra: Vec::new(), precision: Precision::Double }
    }

    /// Sets [`Self::controls`].
    pub fn with_controls(self, controls: Vec<f64>) -> Self {
        Self { controls, ..self }
    }

    /// Sets [`Self::precision`].
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets [`Self::spectra`].
    pub fn with_spectra(self, spectra: Vec<Spectrum>) -> Self {
        Self { spectra, ..self }
    }
}
