//! The Lanczos recurrence on a block of random probes.

use std::ops::ControlFlow;

use ndarray::Array2;
use rayon::prelude::*;

use super::{SpectralDensity, rule::Rule};
use crate::error::{self, Result};
use crate::linalg::{self, add_scaled, dot};
use crate::matrix::{Operator, apply_to_rows, check_symmetry, probe_generator, sign_probes};
use crate::progress::{Callback, Progress};

/// Estimates an operator's spectral distribution by stochastic Lanczos quadrature.
///
/// Each step is one product with a block of probes. The standard error of the distribution function is at most
/// 0.71/√(N·probes), and 20 steps resolve a semicircle to about 0.2%.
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
    Quadrature { operator, probes: 20, steps: 80, seed: 0, progress: Callback::default() }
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

    /// Calls `callback` after each step. If it breaks, the estimate is made from the steps finished.
    pub fn progress(self, callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        Self { progress: Callback::new(callback), ..self }
    }

    /// Runs the recurrence.
    ///
    /// # Errors
    ///
    /// A setting is out of range; or the operator fails, is not finite or is not symmetric.
    pub fn run(mut self) -> Result<SpectralDensity> {
        let size = error::count("the size of the operator", self.operator.size(), usize::MAX)?;
        let steps = error::count("the number of steps", self.steps, 2000)?;
        let mut current = sign_probes(self.probes, size, &mut probe_generator(self.seed))?;
        let mut previous = linalg::zeros(self.probes, size)?;
        let mut recurrences = vec![Recurrence::default(); self.probes];
        for step in 0..steps {
            let mut next = apply_to_rows(&self.operator, &current)?;
            if step == 0 {
                check_symmetry(&current, &next)?;
            }
            let rows = |vectors| linalg::flat(vectors).par_chunks(size);
            let rows = linalg::flat_mut(&mut next).par_chunks_mut(size).zip(rows(&current).zip(rows(&previous)));
            (recurrences.par_iter_mut().zip(rows).with_min_len(1 + (1 << 14) / size))
                .for_each(|(recurrence, (next, (current, previous)))| recurrence.advance(next, current, previous));
            previous = std::mem::replace::<Array2<f64>>(&mut current, next);
            let cancelled = self.progress.report(step + 1, steps).is_break();
            if cancelled || recurrences.iter().all(Recurrence::is_complete) {
                break;
            }
        }
        let rules = recurrences.par_iter().map(|recurrence| Rule::new(&recurrence.diagonal, &recurrence.beside));
        Ok(SpectralDensity::new(rules.collect::<Result<_>>()?))
    }
}

/// The tridiagonal matrix that one probe has built. The last of `beside` leads to the next vector.
#[derive(Clone, Default)]
struct Recurrence {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
}

impl Recurrence {
    /// Whether the probe's Krylov space is exhausted, so that its rule is exact.
    fn is_complete(&self) -> bool {
        self.beside.last() == Some(&0.0)
    }

    /// Turns `next`, the image of `current`, into the next unit vector.
    ///
    /// Orthogonality is left to decay. That repeats converged nodes and shares out their weight, which is harmless.
    fn advance(&mut self, next: &mut [f64], current: &[f64], previous: &[f64]) {
        if self.is_complete() {
            return;
        }
        add_scaled(next, -self.beside.last().unwrap_or(&0.0), previous);
        let projection = dot(next, current);
        add_scaled(next, -projection, current);
        self.diagonal.push(projection);
        let scale = linalg::largest_magnitude(&self.diagonal).max(linalg::largest_magnitude(&self.beside));
        let length = Some(linalg::norm(next)).filter(|&length| length > 1e-12 * scale).unwrap_or(0.0);
        self.beside.push(length);
        next.iter_mut().for_each(|entry| *entry = if length > 0.0 { *entry / length } else { 0.0 });
    }
}
