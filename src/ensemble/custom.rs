//! The user's own entry laws.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::distr::{Distribution, weighted::WeightedIndex};

use super::Entries;
use super::stand_in::StandIn;
use super::tiles::{Stream, stream};
use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::law::Law;

/// A law whose mass, mean and variance are this close to 1, 0 and 1 is taken as standardised.
const TOLERANCE: f64 = 1e-6;
/// The standard errors by which a sample's mean may be off. A normal error is larger twice in 10⁹ times.
const MEAN_ERRORS: f64 = 6.0;
/// Its variance is allowed more: with heavy tails it falls short more often than its standard error says.
const VARIANCE_ERRORS: f64 = 10.0;
/// A sample's variance that is further than this from 1 is refused, however large its standard error.
const MAX_VARIANCE_GAP: f64 = 0.5;
/// The draws on which a sampler is compared with its density. The mean of a wave then has a standard error below 0.004.
const COMPARED_DRAWS: usize = 1 << 16;
/// A gap between the two that is always allowed, since a nearly constant wave has almost no standard error.
const WAVE_TOLERANCE: f64 = 1e-3;

/// Fills a slice with independent draws.
type Filler = dyn Fn(&mut [f64], &mut Stream) + Send + Sync;

/// The user's own entry law. [`Entries`] has the constructors.
#[derive(Clone)]
pub struct CustomEntries {
    filler: Arc<Filler>,
    pub(super) knowledge: Knowledge,
}

/// What is known of a law besides how to draw from it.
#[derive(Clone)]
pub(super) enum Knowledge {
    Atoms(Law),
    Density(Arc<dyn Fn(f64) -> f64 + Send + Sync>),
    /// Nothing but a sample, which is drawn when it is first needed and shared among clones.
    Draws(Arc<OnceLock<Result<StandIn>>>),
}

/// Equal to its clones only.
impl PartialEq for CustomEntries {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.filler, &other.filler)
    }
}

impl Eq for CustomEntries {}

impl fmt::Debug for CustomEntries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.knowledge {
            Knowledge::Atoms(law) => f.debug_tuple("Discrete").field(&law.atoms()).finish(),
            Knowledge::Density(_) => f.write_str("FromDensity"),
            Knowledge::Draws(_) => f.write_str("FromSampler"),
        }
    }
}

impl CustomEntries {
    fn entries(sampler: impl Distribution<f64> + Send + Sync + 'static, knowledge: Knowledge) -> Entries {
        let filler =
            move |values: &mut [f64], rng: &mut Stream| values.iter_mut().for_each(|x| *x = sampler.sample(rng));
        Entries::Custom(Self { filler: Arc::new(filler), knowledge })
    }

    pub(super) fn fill(&self, values: &mut [f64], rng: &mut Stream) {
        (self.filler)(values, rng);
    }

    /// Draws the sample that stands in for this law, and checks that it is standardised.
    pub(super) fn draw_stand_in(&self) -> Result<StandIn> {
        let draws = fixed_draws(StandIn::DRAWS, |draws, rng| self.fill(draws, rng))?;
        let mean = Estimate::from_draws(draws.iter().copied());
        let square = Estimate::from_draws(draws.iter().map(|x| x * x));

        check_mean(mean.value, MEAN_ERRORS * mean.standard_error)?;
        check_variance(square.value, (VARIANCE_ERRORS * square.standard_error).min(MAX_VARIANCE_GAP))?;
        Ok(StandIn { draws })
    }
}

/// The same finite draws every time.
fn fixed_draws(count: usize, fill: impl Fn(&mut [f64], &mut Stream)) -> Result<Vec<f64>> {
    let mut draws = vec![0.0; count];
    fill(&mut draws, &mut stream(0, 0));
    error::finite_list("a sample of the entry law", &draws).map(|()| draws)
}

/// Checks that a `mean` is 0, up to the `uncertainty` with which it is known.
fn check_mean(mean: f64, uncertainty: f64) -> Result<f64> {
    error::require(mean.abs() <= uncertainty + TOLERANCE, "the mean of the entry law", mean, "0; subtract it")
}

/// Checks that a `variance` is 1, up to the `uncertainty` with which it is known.
fn check_variance(variance: f64, uncertainty: f64) -> Result<f64> {
    let remedy = "1; divide the entries by their standard deviation";
    error::require((variance - 1.0).abs() <= uncertainty + TOLERANCE, "the variance of the entry law", variance, remedy)
}

/// Checks that a law's sampler and its density agree on the means of a few waves, which exist however heavy the tails.
fn check_sampler(entries: &Entries) -> Result<()> {
    let name = "the gap between the sampler's and the density's characteristic functions";
    let remedy = "0; pass the density that the sampler draws from";

    let draws = fixed_draws(COMPARED_DRAWS, |draws, rng| entries.fill(draws, rng))?;
    for wave in [f64::cos, f64::sin, |x: f64| (3.0 * x).cos()] {
        let seen = Estimate::from_draws(draws.iter().copied().map(wave));
        let gap = (seen.value - entries.expectation(wave)?).abs();
        error::require(gap <= MEAN_ERRORS * seen.standard_error + WAVE_TOLERANCE, name, gap, remedy)?;
    }
    Ok(())
}

impl Entries {
    /// The law on `points`, with probabilities in proportion to `weights`.
    ///
    /// # Errors
    ///
    /// As for [`Law::discrete`]; or the mean is not 0 or the variance not 1, to 1e-6.
    pub fn discrete(points: &[f64], weights: &[f64]) -> Result<Self> {
        let law = Law::discrete(points, weights)?;
        check_mean(law.mean(), 0.0)?;
        check_variance(law.moment(2), 0.0)?;

        let (points, masses): (Vec<f64>, Vec<f64>) = law.atoms().iter().copied().unzip();
        let index = WeightedIndex::new(masses).expect("the masses are positive and sum to 1");
        Ok(CustomEntries::entries(index.map(move |index| points[index]), Knowledge::Atoms(law)))
    }

    /// The law that `sampler` draws from, which has this `density`. Coefficients under it are exact.
    ///
    /// # Errors
    ///
    /// The density is negative or not finite somewhere; or its integral is not 1, its mean not 0 or its variance not
    /// 1, to 1e-6; or the sampler plainly draws from another law.
    pub fn from_density(
        sampler: impl Distribution<f64> + Send + Sync + 'static,
        density: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Result<Self> {
        let entries = CustomEntries::entries(sampler, Knowledge::Density(Arc::new(density)));
        let mass = entries.expectation(|_| 1.0)?;
        error::require((mass - 1.0).abs() <= TOLERANCE, "the integral of the density", mass, "1")?;
        check_mean(entries.expectation(|x| x)?, 0.0)?;
        check_variance(entries.expectation(|x| x * x)?, 0.0)?;

        check_sampler(&entries)?;
        Ok(entries)
    }

    /// The law that `sampler` draws from. rand's `Distribution::map` standardises one: `Exp1.map(|x: f64| x - 1.0)`.
    ///
    /// Coefficients under it come from 2²⁰ fixed draws, which are made once and kept. For a σ that grows no faster
    /// than x they are good to about 0.4% of its standard deviation; a model's `error_estimate` is four standard errors.
    /// What σ does beyond the largest draw goes unseen.
    ///
    /// Asking for coefficients or an expectation fails unless the draws have mean 0 and variance 1. It also fails if 32
    /// draws carry a quarter of the answer, as for exp 2x of a normal law: [`Self::from_density`] serves there.
    pub fn from_sampler(sampler: impl Distribution<f64> + Send + Sync + 'static) -> Self {
        CustomEntries::entries(sampler, Knowledge::Draws(Arc::default()))
    }
}
