//! Stochastic Lanczos quadrature: its settings, and the loop over a block of random probes.

use std::ops::ControlFlow;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::distribution::SpectralDensity;
use super::recurrence::Recurrence;
use super::rule::Rule;
use crate::error::{self, Result};
use crate::linalg;
use crate::matrix::Operator;
use crate::probes::{apply_to_rows, check_symmetry, probe_generator, sign_probes};
use crate::progress::{Callback, Progress};
use crate::ranks::{Ranks, Share};

/// Each probe's rule comes from an eigenproblem with one row a step.
const MAX_STEPS: usize = 2000;
/// The probes keep their earliest vectors, up to this many numbers in all: 32 MiB.
const KEPT_NUMBERS: usize = 1 << 22;
/// However long the vectors are, a probe keeps this many. They hold the eigenvectors of two far outliers.
const MIN_KEPT: usize = 4;
/// A thread is given vectors of at least this many numbers in all, to repay the hand-over.
const TASK_NUMBERS: usize = 1 << 14;

/// Estimates an operator's spectral distribution by stochastic Lanczos quadrature.
///
/// Each step is one product with a block of probes. Their noise in the distribution function is at most 0.71/√(N·probes),
/// and 20 steps resolve a semicircle to about 0.2%. A far outlier costs one step. Eigenvalues that crowd together, as those
/// of a power law do near 0, need many more steps, and the standard errors show where.
///
/// ```
/// use gep::{Goe, Law, lanczos, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let x = Goe::new(500)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// let density = lanczos::density(&x).probes(40).steps(30).seed(2).run()?;
/// assert!(density.ks_distance(&Law::semicircle(1.0)?) < 0.03);
/// # Ok::<(), gep::Error>(())
/// ```
pub fn density<'a, O: Operator>(operator: O) -> Quadrature<'a, O> {
    Quadrature { operator, probes: 20, steps: 80, seed: 0, progress: Callback::default(), ranks: Ranks::default() }
}

/// The settings of a stochastic Lanczos quadrature. [`density`] makes one.
#[derive(Debug)]
#[must_use = "nothing is computed until `run` is called"]
pub struct Quadrature<'a, O> {
    operator: O,
    probes: usize,
    steps: usize,
    seed: u64,
    progress: Callback<'a>,
    ranks: Ranks<'a>,
}

impl<'a, O: Operator> Quadrature<'a, O> {
    /// The number of random vectors, from 2 to 65 536. The default is 20.
    pub fn probes(self, probes: usize) -> Self {
        Self { probes, ..self }
    }

    /// The number of products, from 1 to 2000. The default is 80. The run ends sooner if the result is exact.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// The seed of the probes. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Shares each product among the ranks of an MPI communicator. Every rank gets the density that one process would, to rounding.
    ///
    /// All ranks must make the same call, and run it on the thread that calls this.
    ///
    /// It needs the `mpi` feature: see [the manual](crate::manual::cluster).
    #[cfg(feature = "mpi")]
    pub fn across(mut self, communicator: &'a impl mpi::topology::Communicator) -> Self {
        self.ranks = crate::ranks::Ranks::of(communicator);
        self
    }

    /// Calls `callback` after each step. If it breaks, the estimate is made from the steps finished.
    pub fn progress(self, callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        Self { progress: Callback::new(callback), ..self }
    }

    /// Runs the recurrence.
    ///
    /// # Errors
    ///
    /// A setting is out of range; or the operator fails, is not finite or is not symmetric.
    pub fn run(self) -> Result<SpectralDensity> {
        self.ranks.clone().together(|| self.estimate())
    }

    fn estimate(mut self) -> Result<SpectralDensity> {
        let Self { probes, steps, seed, .. } = self;
        self.ranks
            .agree(&format!("{probes} probes of seed {seed} and {steps} steps on {}", self.operator.fingerprint()))?;
        let operator = Shared { operator: &self.operator, ranks: &self.ranks };

        let size = error::count("the size of the operator", self.operator.size(), usize::MAX)?;
        let steps = error::count("the number of steps", self.steps, MAX_STEPS)?;

        let mut current = sign_probes(self.probes, size, &mut probe_generator(self.seed))?;
        let mut previous = linalg::zeros(self.probes, size)?;

        let kept = (KEPT_NUMBERS / current.len()).max(MIN_KEPT).min(steps);
        let mut recurrences = (0..self.probes).map(|_| Recurrence::new(kept, size)).collect::<Result<Vec<_>>>()?;
        for step in 0..steps {
            let mut next = apply_to_rows(&operator, &current)?;
            if step == 0 {
                check_symmetry(&current, &next)?;
            }
            advance_all(&mut recurrences, &mut next, &current, &previous);
            previous = std::mem::replace(&mut current, next);

            let cancelled = self.ranks.any_cancels(self.progress.report(step + 1, steps).is_break())?;
            if cancelled || recurrences.iter().all(|recurrence| recurrence.jacobi.is_complete()) {
                break;
            }
        }

        let noise = recurrences.iter().map(Recurrence::noise).fold(0.0, f64::max);
        let rules = recurrences.into_par_iter().map(|recurrence| Rule::new(recurrence.jacobi, noise));
        Ok(SpectralDensity::new(rules.collect::<Result<_>>()?))
    }
}

/// An operator whose products are the sums of all ranks' terms.
struct Shared<'a, O> {
    operator: &'a O,
    ranks: &'a Ranks<'a>,
}

impl<O: Operator> Operator for Shared<'_, O> {
    fn size(&self) -> usize {
        self.operator.size()
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.ranks.share() == Share::WHOLE {
            return self.operator.apply(vectors);
        }
        let mut product = linalg::copy(&self.operator.apply_share(vectors, self.ranks.share())?)?;
        self.ranks.sum(linalg::flat_mut(&mut product))?;
        Ok(product)
    }
}

/// One step of every probe. Each has its row in the three arrays.
fn advance_all(recurrences: &mut [Recurrence], next: &mut Array2<f64>, current: &Array2<f64>, previous: &Array2<f64>) {
    let size = next.ncols();
    let next = linalg::flat_mut(next).par_chunks_mut(size);
    let current = linalg::flat(current).par_chunks(size);
    let previous = linalg::flat(previous).par_chunks(size);

    let probes = (recurrences, next, current, previous).into_par_iter().with_min_len(1 + TASK_NUMBERS / size);
    probes.for_each(|(recurrence, next, current, previous)| recurrence.advance(next, current, previous));
}
