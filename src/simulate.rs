//! The pooled spectrum of many trials, with progress and cancelling.

use std::fmt;
use std::ops::ControlFlow;

use rand::{Rng, SeedableRng, rngs::ChaCha8Rng};

use crate::ensemble::Goe;
use crate::error::Result;
use crate::linalg::Precision;
use crate::progress::{Callback, Progress};
use crate::setting::{Pair, Pool, Setting};
use crate::spectrum::Spectrum;

const DEFAULT_SIZE: usize = 1024;
const DEFAULT_TRIALS: usize = 16;

/// The setting of a simulation or a check that names none.
pub(crate) fn default_ensemble() -> Goe {
    Goe::new(DEFAULT_SIZE).expect("the size is valid")
}

/// Starts a simulation of σ. By default it pools 16 draws on a GOE of size 1024.
///
/// For a σ of two arguments, start with [`Pair::simulate`].
///
/// ```
/// use gep::{Goe, activation::tanh};
///
/// let esd = gep::simulate(tanh).on(Goe::new(200)?).trials(8).seed(1).run()?;
/// assert_eq!(esd.eigenvalues().len(), 8 * 200);
/// assert!(esd.ks_distance(&gep::equivalent_model(tanh)?.law()) < 0.02);
/// # Ok::<(), gep::Error>(())
/// ```
pub fn simulate<'a, F: Fn(f64) -> f64 + Sync>(sigma: F) -> Simulation<'a, F, Goe> {
    Simulation::new(sigma, default_ensemble())
}

impl Pair {
    /// Starts a simulation of σ(x, y) on this pair, with the options and defaults of [`simulate()`].
    pub fn simulate<'a, F: Fn(f64, f64) -> f64 + Sync>(&self, sigma: F) -> Simulation<'a, F, &Self> {
        Simulation::new(sigma, self)
    }
}

/// The options of a simulation. They chain freely, and [`Self::run`] validates them.
#[must_use = "nothing is computed until `run` is called"]
pub struct Simulation<'a, F, S> {
    sigma: F,
    setting: S,
    pool: Pool<'a>,
}

impl<F, S> fmt::Debug for Simulation<'_, F, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("pool", &self.pool).finish_non_exhaustive()
    }
}

impl<'a, F, S> Simulation<'a, F, S> {
    fn new(sigma: F, setting: S) -> Self {
        Self { sigma, setting, pool: Pool::new(DEFAULT_TRIALS, &mut ChaCha8Rng::seed_from_u64(0)) }
    }

    /// The number of independent draws. The default is 16.
    pub fn trials(mut self, trials: usize) -> Self {
        self.pool.count = trials;
        self
    }

    /// The seed of all draws. The default is 0.
    ///
    /// The result is that of [`Setting::pooled_spectrum`] with a `ChaCha8Rng` of this seed, on any number of threads.
    pub fn seed(mut self, seed: u64) -> Self {
        self.pool.key = ChaCha8Rng::seed_from_u64(seed).next_u64();
        self
    }

    /// The precision of the matrix products and the eigenvalues. The default is [`Precision::Double`].
    ///
    /// Both draw the same random numbers. Where σ's inputs are products, single precision rounds them too, so one in some
    /// millions can land on the other side of a jump. A trial that fails, or whose bulk would be lost in rounding, as under a
    /// σ with a huge mean, is done again in double.
    ///
    /// ```
    /// use gep::{Goe, Precision, activation::tanh};
    ///
    /// let simulation = || gep::simulate(tanh).on(Goe::new(200).unwrap()).trials(2);
    /// let single = simulation().precision(Precision::Single).run()?;
    /// assert!(single.wasserstein_distance(&simulation().run()?) < 1e-6);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn precision(mut self, precision: Precision) -> Self {
        self.pool.precision = precision;
        self
    }

    /// Shares the trials among the ranks of an MPI communicator. Every rank gets the spectrum that one process would.
    ///
    /// All ranks must make the same call, and run it on the thread that calls this.
    ///
    /// It needs the `mpi` feature: see [the manual](crate::manual::cluster).
    #[cfg(feature = "mpi")]
    pub fn across(mut self, communicator: &'a impl mpi::topology::Communicator) -> Self {
        self.pool.trials.ranks = crate::ranks::Ranks::of(communicator);
        self
    }

    /// Calls `callback` after each batch of trials. If it breaks, the result pools the trials finished.
    pub fn progress(mut self, callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        self.pool.trials.progress = Callback::new(callback);
        self
    }
}

impl<'a, F: Fn(f64) -> f64 + Sync, S: Setting> Simulation<'a, F, S> {
    /// Draws another ensemble or setting, at its own dimensions.
    pub fn on<T: Setting>(self, setting: T) -> Simulation<'a, F, T> {
        Simulation { sigma: self.sigma, setting, pool: self.pool }
    }

    /// Draws the matrices and pools their spectra.
    ///
    /// Trials run in parallel as long as their largest arrays fit in 512 MiB together, and one at a time beyond that.
    ///
    /// # Errors
    ///
    /// As for [`Setting::pooled_spectrum`].
    pub fn run(self) -> Result<Spectrum> {
        self.pool.trials.ranks.clone().together(|| Spectrum::pooled(self.pool.of_setting(&self.setting, self.sigma)?))
    }
}

impl<F: Fn(f64, f64) -> f64 + Sync> Simulation<'_, F, &Pair> {
    /// Draws the pairs of matrices and pools the spectra that σ makes of them.
    ///
    /// # Errors
    ///
    /// As for [`Pair::pooled_spectrum`].
    pub fn run(self) -> Result<Spectrum> {
        self.pool.trials.ranks.clone().together(|| self.setting.pool(&self.sigma, self.pool))
    }
}
