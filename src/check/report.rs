//! The outcome of a check.

use super::evidence::{Evidence, Moment, Outlier, Step};
use super::runner::Runner;
use crate::law::Law;
use crate::linalg::{Backend, backend};
use crate::model::EquivalentModel;
use crate::setting::Convergence;
use crate::spectrum::Spectrum;

/// Whether the model holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub enum Verdict {
    /// Every gap is within the tolerance.
    Equivalent,
    /// Some gap is beyond the tolerance.
    NotEquivalent,
    /// The trials showed neither. [`Report::reason`] says why.
    Inconclusive,
}

/// Why a check ended as it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Reason {
    /// Every interval lies within the tolerance.
    WithinTolerance,
    /// An interval lies wholly beyond the tolerance.
    BeyondTolerance {
        /// The quantity that is most clearly wrong.
        quantity: Quantity,
    },
    /// The sizes that the budget reaches are too far from the limit.
    SlowConvergence {
        /// The size that should settle the question.
        size: usize,
    },
    /// The budget ended while an interval still lay across the tolerance.
    BudgetSpent,
    /// The progress callback stopped the run.
    Cancelled,
}

/// Something that a check compares with the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Quantity {
    /// A quantile of the spectrum of Y.
    Quantile {
        /// Its level: 5, 10, …, 95.
        percent: u8,
    },
    /// A quantile of the spectrum of Y − αX, which should be that of βZ.
    ResidualQuantile {
        /// Its level: 5, 10, …, 95.
        percent: u8,
    },
    /// tr XY/N, which should be α·tr X²/N.
    CrossMoment,
    /// The mean of σ over the entries.
    Mean,
    /// For given rows, the Kolmogorov distance between the mean spectra of the matrix and of its Gaussian twin.
    KolmogorovDistance,
}

/// A quantity's gap from the model in the limit, in the units of the tolerance, with its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Statistic {
    /// What was compared.
    pub quantity: Quantity,
    /// Seen less claimed.
    pub gap: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Statistic {
    /// The least |gap| in the interval. It is negative if the interval holds 0.
    pub(super) fn least_size(&self) -> f64 {
        self.low.max(-self.high)
    }

    /// The greatest |gap| in the interval.
    pub(super) fn greatest_size(&self) -> f64 {
        self.high.max(-self.low)
    }
}

/// The verdict of a [`check`](crate::check()), and the evidence for it.
///
/// It prints as a short table; `{:#}` lists every quantile. The spectra, moments and distances are those at the largest
/// size, from its first 64 trials, with the entries' mean removed (except for given rows). They are missing only when
/// the budget allowed no trial.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Report {
    verdict: Verdict,
    reason: Reason,
    pub(super) diagnosis: Option<String>,
    model: EquivalentModel,
    statistics: Vec<Statistic>,
    tolerance: f64,
    confidence: f64,
    convergence: Convergence,
    steps: Vec<Step>,
    #[cfg_attr(feature = "serde", serde(flatten))]
    evidence: Option<Evidence>,
    seed: u64,
    work: f64,
    backend: Backend,
}

impl Report {
    pub(super) fn new(
        reason: Reason,
        model: EquivalentModel,
        statistics: Vec<Statistic>,
        convergence: Convergence,
        steps: Vec<Step>,
        evidence: Option<Evidence>,
        runner: &Runner,
    ) -> Self {
        let verdict = match reason {
            Reason::WithinTolerance => Verdict::Equivalent,
            Reason::BeyondTolerance { .. } => Verdict::NotEquivalent,
            Reason::SlowConvergence { .. } | Reason::BudgetSpent | Reason::Cancelled => Verdict::Inconclusive,
        };
        let (tolerance, confidence, seed) = (runner.options.tolerance, runner.options.confidence, runner.options.seed);
        let (diagnosis, work, backend) = (None, runner.spent, backend());
        Self {
            verdict,
            reason,
            diagnosis,
            model,
            statistics,
            tolerance,
            confidence,
            convergence,
            steps,
            evidence,
            seed,
            work,
            backend,
        }
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why the check ended with that verdict.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// For a refuted model, what in the setting is the likely cause, if the setting knows.
    pub fn diagnosis(&self) -> Option<&str> {
        self.diagnosis.as_deref()
    }

    /// The model that was tested.
    pub fn model(&self) -> &EquivalentModel {
        &self.model
    }

    /// The gaps that decide the verdict. There are none until two sizes have two trials each.
    pub fn statistics(&self) -> &[Statistic] {
        &self.statistics
    }

    /// The tolerance.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// The confidence with which all intervals hold together.
    pub fn confidence(&self) -> f64 {
        self.confidence
    }

    /// The setting's declared convergence, which the extrapolation used.
    pub fn convergence(&self) -> Convergence {
        self.convergence
    }

    /// The exponent r with which one draw's gap fell as N^(−r) between the two largest sizes.
    ///
    /// It is near 0 for a wrong model. There is none for one size, or for gaps at rounding level.
    pub fn observed_rate(&self) -> Option<f64> {
        let [.., small, large] = self.steps[..] else { return None };
        let rate = (small.gap.value / large.gap.value).ln() / (large.size as f64 / small.size as f64).ln();
        (rate.is_finite() && self.model.deviation() > 0.0).then_some(rate)
    }

    /// The sizes drawn, in ascending order, with their trials.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The pooled spectrum of Y, and the law that it was compared with.
    pub fn spectrum(&self) -> Option<(&Spectrum, &Law)> {
        self.evidence.as_ref().map(|evidence| (&evidence.spectrum, &evidence.law))
    }

    /// The pooled spectrum of Y − αX, and the law that it was compared with. Given rows have none.
    pub fn residual_spectrum(&self) -> Option<(&Spectrum, &Law)> {
        self.evidence.as_ref()?.residual.as_ref().map(|(spectrum, law)| (spectrum, law))
    }

    /// The moments of orders 1 to 4.
    pub fn moments(&self) -> &[Moment] {
        self.evidence.as_ref().map_or(&[], |evidence| &evidence.moments)
    }

    /// The outliers that the model predicts, in ascending order.
    pub fn outliers(&self) -> &[Outlier] {
        self.evidence.as_ref().map_or(&[], |evidence| &evidence.outliers)
    }

    /// The Kolmogorov distance from one draw's spectrum to the law.
    pub fn ks_distance(&self) -> Option<f64> {
        self.evidence.as_ref().map(|evidence| evidence.ks_distance)
    }

    /// The Wasserstein distance from one draw's spectrum to the law.
    pub fn wasserstein_distance(&self) -> Option<f64> {
        self.evidence.as_ref().map(|evidence| evidence.wasserstein_distance)
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The work done, in the units of [`Check::budget`](super::Check::budget).
    pub fn work(&self) -> f64 {
        self.work
    }

    /// The linear-algebra back end.
    pub fn backend(&self) -> Backend {
        self.backend
    }
}
