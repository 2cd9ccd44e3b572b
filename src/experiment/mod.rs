//! What the checker runs: quantities with a predicted value, and a way to observe them at any size.
//!
//! [`check`](crate::check()) knows nothing of σ or of spectra. It asks a [`Subject`] for an [`Experiment`], draws
//! observations, and judges their gaps from the [`Expected`] values. Every [`Setting`](crate::setting::Setting) is a
//! subject. [The manual](crate::manual::extending) shows an experiment that judges something other than a spectrum.

mod diagnosis;
mod drawn;
mod entries;
mod entrywise;
mod evidence;
mod fits;
mod ideal;
mod of_setting;
mod pair;
mod quantity;
mod rounding;
mod twin;
mod windows;

pub use evidence::{Evidence, Moment, Outlier};
pub(crate) use pair::OfPair;
pub use quantity::{Expected, Observation, Quantity};
use rand::Rng;

use crate::error::Result;
use crate::law::Law;
use crate::model::{Description, EquivalentModel};
use crate::setting::{Convergence, PairModel};

/// Something that σ can be checked on.
pub trait Subject {
    /// The experiment that tests a claim about σ, or σ's own prediction if there is no claim.
    ///
    /// # Errors
    ///
    /// There is no prediction for σ, or this kind of claim cannot be tested here.
    fn experiment<'a>(
        &'a self,
        sigma: &'a (impl Fn(f64) -> f64 + Sync),
        claim: Option<Claim>,
    ) -> Result<Box<dyn Experiment + 'a>>;
}

/// What [`Check::against`](crate::check::Check::against) tests in place of σ's own model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Claim {
    /// A mean, an α and a β.
    Coefficients(EquivalentModel),
    /// The limit law of the bulk.
    Law(Law),
    /// A mean, two slopes and a β, for a [`Pair`](crate::setting::Pair).
    Pair(PairModel),
}

impl From<EquivalentModel> for Claim {
    fn from(model: EquivalentModel) -> Self {
        Self::Coefficients(model)
    }
}

impl From<PairModel> for Claim {
    fn from(model: PairModel) -> Self {
        Self::Pair(model)
    }
}

impl From<Law> for Claim {
    fn from(law: Law) -> Self {
        Self::Law(law)
    }
}

/// Quantities that can be predicted and observed at any size. The first three methods are required.
pub trait Experiment: Sync {
    /// The experiment's own size, how it converges, and what a trial costs.
    fn plan(&self) -> Plan;

    /// The quantities, the same ones at every size, with the values that they tend to.
    ///
    /// # Errors
    ///
    /// There is no prediction at this size.
    fn expected(&self, size: usize) -> Result<Vec<Expected>>;

    /// One independent trial: a value for each quantity, in the same order.
    ///
    /// # Errors
    ///
    /// The trial fails. That ends the check.
    fn observe(&self, size: usize, rng: &mut dyn Rng) -> Result<Observation>;

    /// The same trial, with leave to round each value by the share `rounding` of its scale. The checker calls this.
    ///
    /// # Errors
    ///
    /// As for [`observe`](Self::observe), which is the default.
    fn observe_roughly(&self, rounding: f64, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        let _ = rounding;
        self.observe(size, rng)
    }

    /// The number of entries in the largest array of a trial. It bounds how many trials run at once.
    fn footprint(&self, size: usize) -> usize {
        size.saturating_mul(size)
    }

    /// For each quantity, a bound on the bias that the trials cannot show, as a share of its scale. By default, none.
    ///
    /// It is what extrapolation from these two sizes leaves. Without a limit both are the experiment's own size. It
    /// widens the intervals, and is also asked for sizes far beyond any that are drawn.
    fn allowances(&self, smaller: usize, larger: usize) -> Vec<f64> {
        let _ = (smaller, larger);
        Vec::new()
    }

    /// The model under test, for the report. By default the report has that of σ on a GOE, and does not print it.
    fn model(&self) -> Option<EquivalentModel> {
        None
    }

    /// The name and dimensions for the report. By default, those of the [`model`](Self::model), or else the type and size.
    fn description(&self) -> Description {
        match self.model() {
            Some(model) => model.setting().clone(),
            None => Description::new(std::any::type_name::<Self>()).with("size", self.plan().size),
        }
    }

    /// The spectra for the report, from the first observations at the largest size.
    ///
    /// # Errors
    ///
    /// The observations lack what it needs.
    fn evidence(&self, size: usize, observations: &[Observation], rng: &mut dyn Rng) -> Result<Option<Evidence>> {
        let _ = (size, observations, rng);
        Ok(None)
    }

    /// The likely cause of a refutation, if one is found. `size` is the smallest that was drawn.
    fn diagnosis(&self, size: usize, rng: &mut dyn Rng) -> Option<String> {
        let _ = (size, rng);
        None
    }
}

/// What the checker needs to know before it draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The size of the user's own problem.
    pub size: usize,
    /// Whether there is a limit to extrapolate to.
    pub convergence: Convergence,
    /// The work of a trial, relative to one on a Wigner matrix of the same size.
    pub relative_work: f64,
    /// If set, the report has a single statistic of this name: the largest magnitude of any quantity's gap.
    pub distance: Option<Quantity>,
    /// A line for the report on what is compared with what.
    pub method: Option<&'static str>,
}

impl Plan {
    /// The plan of an experiment whose trials cost as much as the checker's on a Wigner matrix.
    pub fn new(size: usize, convergence: Convergence) -> Self {
        Self { size, convergence, relative_work: 1.0, distance: None, method: None }
    }

    /// Sets [`Self::relative_work`].
    pub fn with_relative_work(self, relative_work: f64) -> Self {
        Self { relative_work, ..self }
    }

    /// Sets [`Self::distance`].
    pub fn with_distance(self, name: Quantity) -> Self {
        Self { distance: Some(name), ..self }
    }

    /// Sets [`Self::method`].
    pub fn with_method(self, method: &'static str) -> Self {
        Self { method: Some(method), ..self }
    }
}
