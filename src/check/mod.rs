//! Whether simulated matrices agree with an equivalent model.
//!
//! [`check()`] draws real matrices at growing sizes, extrapolates their gaps from the model to N → ∞, and asks whether
//! the limit is within a tolerance. [The manual](crate::manual::checker) has the method and the measured error rates.

mod display;
mod extrapolation;
mod fixed;
mod interval;
mod level;
mod limit;
mod options;
mod report;
mod run;

use std::fmt;
use std::ops::ControlFlow;

use options::Options;
pub use report::{Reason, Report, Statistic, Step, Verdict};
use run::Run;

use crate::ensemble::Goe;
use crate::error::Result;
use crate::experiment::{Claim, Experiment, OfPair, Subject};
pub use crate::experiment::{Moment, Outlier, Quantity};
use crate::linalg::Precision;
use crate::model::{EquivalentModel, equivalent_model};
use crate::progress::{Callback, Progress};
use crate::setting::{Convergence, Pair};
use crate::trials::Trials;

/// Starts a check of σ. By default it tests σ's own model on a GOE, to 2% at 99% confidence.
///
/// For a σ of two arguments, start with [`Pair::check`].
///
/// ```
/// use gep::{EquivalentModel, Verdict, activation::tanh};
///
/// assert_eq!(gep::check(tanh).seed(7).run()?.verdict(), Verdict::Equivalent);
///
/// let without_noise = EquivalentModel::new(0.0, 0.6057, 0.0)?;
/// assert_eq!(gep::check(tanh).against(without_noise).seed(7).run()?.verdict(), Verdict::NotEquivalent);
/// # Ok::<(), gep::Error>(())
/// ```
pub fn check<'a, F: Fn(f64) -> f64 + Sync>(sigma: F) -> Check<'a, F, Goe> {
    Check::new(sigma, crate::simulate::default_ensemble())
}

impl Pair {
    /// Starts a check of σ(x, y) on this pair, with the options and defaults of [`check()`].
    ///
    /// ```
    /// use gep::{Goe, Verdict, setting::{Pair, PairModel}};
    ///
    /// let pair = Pair::new(Goe::new(500)?, Goe::new(500)?)?;
    /// let swapped = PairModel::new(0.0, [2.0, 1.0], 0.0)?; // It has the right law.
    /// assert_eq!(pair.check(|x, y| x + 2.0 * y).against(swapped).run()?.verdict(), Verdict::NotEquivalent);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn check<'a, F: Fn(f64, f64) -> f64 + Sync>(&self, sigma: F) -> Check<'a, F, &Self> {
        Check::new(sigma, self)
    }
}

/// The settings of a check. They chain freely, and [`Self::run`] validates them.
#[must_use = "nothing is computed until `run` is called"]
pub struct Check<'a, F, S> {
    sigma: F,
    subject: S,
    claim: Option<Claim>,
    options: Options,
    trials: Trials<'a>,
}

impl<F, S> fmt::Debug for Check<'_, F, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Check").field("claim", &self.claim).field("options", &self.options).finish_non_exhaustive()
    }
}

impl<'a, F, S> Check<'a, F, S> {
    fn new(sigma: F, subject: S) -> Self {
        Self { sigma, subject, claim: None, options: Options::default(), trials: Trials::default() }
    }

    /// Tests a claim instead of σ's own model: the mean, α and β of an [`EquivalentModel`], those of a
    /// [`PairModel`](crate::setting::PairModel) for a pair, or a whole [`Law`](crate::Law) for the bulk.
    ///
    /// ```
    /// use gep::{Law, Verdict};
    ///
    /// // The signs of a GOE have variance 1.
    /// let report = gep::check(f64::signum).against(Law::semicircle(1.0)?).run()?;
    /// assert_eq!(report.verdict(), Verdict::Equivalent);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn against(self, claim: impl Into<Claim>) -> Self {
        Self { claim: Some(claim.into()), ..self }
    }

    /// The largest gap that counts as equivalent, as a share of the bulk's standard deviation. The default is 0.02.
    ///
    /// Atoms do not count towards that deviation. For given rows it is a Kolmogorov distance.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.options.tolerance = tolerance;
        self
    }

    /// The probability that all the intervals of a run hold together. The default is 0.99.
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.options.confidence = confidence;
        self
    }

    /// The sizes to start with, each at least 32. The default is 256 and 512; a single size is paired with its half.
    ///
    /// Larger ones are added when needed, within the budget. Given rows keep their own size.
    pub fn sizes(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        self.options.sizes = Some(sizes.into_iter().take(Options::MAX_SIZES + 1).collect());
        self
    }

    /// The trials to start with at the largest size, at least 2. Smaller sizes get up to twice as many.
    ///
    /// The default is 16, or 8 for given rows. More are added when needed, within the budget.
    pub fn trials(mut self, trials: usize) -> Self {
        self.options.trials = Some(trials);
        self
    }

    /// The most work to do, in Wigner trials of size 1024. One of size N counts (N/1024)³, and at least (N/2048)².
    ///
    /// The default is 400, or what the sizes and trials that were asked for need. Seconds are never counted, so one
    /// seed gives one verdict on any machine and any number of threads.
    pub fn budget(mut self, work: f64) -> Self {
        self.options.budget = Some(work);
        self
    }

    /// The seed of all draws. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// The least precision of the trials. The default is [`Precision::Single`].
    ///
    /// A trial uses single precision only where a bound on its rounding is below a tenth of the tolerance, so this changes
    /// the time and not the verdict. [`Report::precision`] says which was used.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.options.precision = precision;
        self
    }

    /// Shares the trials among the ranks of an MPI communicator. Every rank gets the report that one process would.
    ///
    /// All ranks must make the same call, and run it on the thread that calls this.
    ///
    /// It needs the `mpi` feature: see [the manual](crate::manual::cluster).
    #[cfg(feature = "mpi")]
    pub fn across(mut self, communicator: &'a impl mpi::topology::Communicator) -> Self {
        self.trials.ranks = crate::ranks::Ranks::of(communicator);
        self
    }

    /// Calls `callback` after each batch of trials. If it breaks, the report is `Inconclusive` and holds the trials
    /// finished.
    pub fn progress(mut self, callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        self.trials.progress = Callback::new(callback);
        self
    }
}

impl<'a, F: Fn(f64) -> f64 + Sync, S: Subject> Check<'a, F, S> {
    /// Checks on another ensemble, setting or [`Subject`]. Its dimensions count as ratios, except for given rows.
    pub fn on<T: Subject>(self, subject: T) -> Check<'a, F, T> {
        let Self { sigma, claim, options, trials, .. } = self;
        Check { sigma, subject, claim, options, trials }
    }

    /// Draws matrices until the verdict is settled or the budget ends.
    ///
    /// # Errors
    ///
    /// An option is out of range; σ is not finite, or has infinite variance, under the law of the inputs; the setting
    /// has no limit law for its data; or coefficients were claimed for given rows.
    pub fn run(self) -> Result<Report> {
        self.trials.ranks.clone().together(|| {
            self.options.validate()?;
            let experiment = self.subject.experiment(&self.sigma, self.claim)?;
            let model = experiment.model().map_or_else(|| equivalent_model(&self.sigma), Ok)?;
            judge(&*experiment, model, self.options, self.trials)
        })
    }
}

impl<F: Fn(f64, f64) -> f64 + Sync> Check<'_, F, &Pair> {
    /// Draws pairs of matrices until the verdict is settled or the budget ends.
    ///
    /// # Errors
    ///
    /// An option is out of range; the claim has one slope; or as for [`Pair::equivalent_model`].
    pub fn run(self) -> Result<Report> {
        self.trials.ranks.clone().together(|| {
            self.options.validate()?;
            let experiment = OfPair::new(self.subject, &self.sigma, self.claim)?;
            let model = experiment.model().expect("a pair's experiment tests a model");
            judge(&experiment, model, self.options, self.trials)
        })
    }
}

/// Runs an experiment to its verdict.
fn judge(experiment: &dyn Experiment, model: EquivalentModel, options: Options, trials: Trials) -> Result<Report> {
    let mut run = Run::new(experiment, options, trials)?;
    let outcome = match run.plan.convergence {
        Convergence::Limit { rate, least_size } => limit::decide(&mut run, rate, least_size)?,
        Convergence::FixedSize => fixed::decide(&mut run)?,
    };
    Report::new(&run, outcome, model)
}
