//! The outcome of a check.

use super::level::Level;
use super::run::{Outcome, Run};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::experiment::{Evidence, Moment, Outlier, Quantity};
use crate::law::Law;
use crate::linalg::{Backend, Precision, backend};
use crate::model::{Description, EquivalentModel};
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
        /// The size that should settle the question. It may be beyond [`MAX_SIZE`](crate::MAX_SIZE).
        size: usize,
    },
    /// The spectrum converges so slowly that no size that could ever be drawn would settle the question.
    OutOfReach,
    /// The experiment has one size only, and that is too small to tell a gap of the tolerance from its own bias.
    TooSmall,
    /// The budget, or the 100 000 trials that one size may have, ended while an interval still lay across the tolerance.
    BudgetSpent,
    /// The progress callback stopped the run.
    Cancelled,
}

impl Reason {
    fn verdict(self) -> Verdict {
        match self {
            Self::WithinTolerance => Verdict::Equivalent,
            Self::BeyondTolerance { .. } => Verdict::NotEquivalent,
            Self::SlowConvergence { .. } | Self::OutOfReach | Self::TooSmall | Self::BudgetSpent | Self::Cancelled => {
                Verdict::Inconclusive
            }
        }
    }
}

/// The trials at one size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Step {
    /// The size N.
    pub size: usize,
    /// The number of trials.
    pub trials: usize,
    /// How far one draw is from the model, known effects aside: the root mean square of its gaps, in the same scale
    /// as the tolerance. For given rows, its Kolmogorov distance from a twin.
    pub gap: Estimate,
}

/// A quantity's gap from the model in the limit, in the same scale as the tolerance, with its confidence interval.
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
    pub(super) fn least_magnitude(&self) -> f64 {
        self.low.max(-self.high)
    }

    /// The greatest |gap| in the interval.
    pub(super) fn greatest_magnitude(&self) -> f64 {
        self.high.max(-self.low)
    }
}

/// The verdict of a [`check`](crate::check()), and the evidence for it.
///
/// It prints as a short table; `{:#}` lists every quantile. The spectra, moments and distances are those at the largest
/// size, from its first 64 trials, with the entries' mean removed where σ is applied once to random inputs. They are missing only when
/// the budget allowed no trial.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Report {
    #[cfg(feature = "serde")]
    version: crate::model::Version,
    setting: Description,
    verdict: Verdict,
    reason: Reason,
    diagnosis: Option<String>,
    model: EquivalentModel,
    /// Whether the experiment tested `model`, which otherwise only describes σ.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) tests_model: bool,
    pub(super) method: Option<&'static str>,
    statistics: Vec<Statistic>,
    pub(super) own_size: usize,
    gap_at_own_size: Option<f64>,
    tolerance: f64,
    confidence: f64,
    convergence: Convergence,
    steps: Vec<Step>,
    #[cfg_attr(feature = "serde", serde(flatten, serialize_with = "Evidence::export"))]
    evidence: Option<Evidence>,
    seed: u64,
    work: f64,
    backend: Backend,
    precision: Precision,
}

impl Report {
    pub(super) fn new(run: &Run, outcome: Outcome, model: EquivalentModel) -> Result<Self> {
        let experiment = run.experiment;
        let verdict = outcome.reason.verdict();
        let step = |level: &Level| Step {
            size: level.size,
            trials: level.trials(),
            gap: level.gap_of_one_draw(run.plan.distance.is_some()),
        };

        let mut evidence = None;
        if let Some(largest) = run.levels.last() {
            evidence = experiment.evidence(largest.size, &largest.kept, &mut run.spare_generator(largest.size))?;
        }
        let mut diagnosis = None;
        if verdict == Verdict::NotEquivalent
            && let Some(smallest) = run.levels.first()
        {
            diagnosis = experiment.diagnosis(smallest.size, &mut run.spare_generator(smallest.size));
        }

        Ok(Self {
            #[cfg(feature = "serde")]
            version: crate::model::Version,
            setting: experiment.description(),
            verdict,
            reason: outcome.reason,
            diagnosis,
            model,
            tests_model: experiment.model().is_some(),
            method: run.plan.method,
            statistics: outcome.statistics,
            own_size: run.plan.size,
            gap_at_own_size: outcome.gap_at_own_size,
            tolerance: run.options.tolerance,
            confidence: run.options.confidence,
            convergence: run.plan.convergence,
            steps: run.levels.iter().map(step).collect(),
            evidence,
            seed: run.options.seed,
            work: run.spent(),
            backend: backend(),
            precision: if run.levels.iter().any(|level| level.has_single) {
                Precision::Single
            } else {
                Precision::Double
            },
        })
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

    /// The setting that was checked.
    pub fn setting(&self) -> &Description {
        &self.setting
    }

    /// The model that was tested. A claimed law comes with σ's own coefficients.
    pub fn model(&self) -> &EquivalentModel {
        &self.model
    }

    /// The gaps that decide the verdict. With a limit, there are none until two sizes have two trials each, and both are large enough
    /// for the setting's convergence to have set in.
    pub fn statistics(&self) -> &[Statistic] {
        &self.statistics
    }

    /// How far the matrix is from its limit at the setting's own size: its largest gap, in the same scale as the tolerance.
    ///
    /// It is the known effects at that size, plus what the trials show of the others, with their noise. The shift
    /// by σ's mean on the diagonal counts, but not the spread of an unusually large diagonal. There is none without a limit, or
    /// where that size is too small for the convergence to have set in.
    pub fn gap_at_own_size(&self) -> Option<f64> {
        self.gap_at_own_size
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

    /// The pooled spectrum of Y, and the law that it was compared with. For a comparison with a twin, that is
    /// the twins' pooled spectrum.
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

    /// The least precision that any trial used.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The linear-algebra back end.
    pub fn backend(&self) -> Backend {
        self.backend
    }
}
