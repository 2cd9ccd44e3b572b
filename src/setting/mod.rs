//! The random-matrix settings in which the principle holds, and the predictions built on them.
//!
//! A [`Setting`] says what σ is applied to. [`Goe`](crate::Goe) and [`Wigner`](crate::Wigner) are settings, and so are
//! [`Invariant`], [`InnerProductKernel`] and [`RandomFeatures`].
//!
//! ```
//! use gep::setting::{Data, RandomFeatures};
//! use gep::{activation::tanh, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let features = RandomFeatures::new(Data::gaussian(400, 200)?, 600)?;
//! let model = features.equivalent_model(tanh)?;
//! let esd = features.sample_nonlinear(tanh, &mut ChaCha8Rng::seed_from_u64(1))?.spectrum()?;
//! assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.03);
//! # Ok::<(), gep::Error>(())
//! ```

mod data;
mod expected_kernel;
mod features;
mod inputs;
mod invariant;
mod kernel;
mod outliers;
mod resize;
mod ridge;
mod spiked;
mod wigner;

pub use data::Data;
pub use features::{RandomFeatures, Side};
pub use inputs::Inputs;
pub(crate) use inputs::{gram, map_entries};
pub use invariant::Invariant;
pub use kernel::InnerProductKernel;
use std::ops::Range;

use rand::Rng;
use rayon::prelude::*;
pub use ridge::{Ridge, Risk};
pub use spiked::{Spike, Spiked, SpikedSample};

use crate::ensemble::{Entries, stream};
use crate::error::{self, Result};
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use crate::spectrum::Spectrum;

/// A family of random inputs for σ, one for each size, with the spectrum that the principle predicts for it.
///
/// Only [`size`](Self::size) and [`inputs`](Self::inputs) are required. The defaults then claim that the ensemble acts
/// like a GOE.
///
/// ```
/// use gep::setting::Inputs;
/// use gep::{Goe, Haar, Result, Verdict, prelude::*, rand::Rng};
///
/// /// A GOE in a random basis.
/// struct Rotated;
///
/// impl Setting for Rotated {
///     fn size(&self) -> usize {
///         500
///     }
///
///     fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
///         let x = Goe::new(size)?.sample(rng);
///         Ok(Inputs::Symmetric(x.conjugated(&Haar::new(size)?.sample(rng))?))
///     }
/// }
///
/// assert_eq!(gep::check(f64::tanh).on(Rotated).run()?.verdict(), Verdict::Equivalent);
/// # Ok::<(), gep::Error>(())
/// ```
pub trait Setting: Sync {
    /// The number of eigenvalues at the setting's own dimensions.
    fn size(&self) -> usize;

    /// Draws what σ is applied to, with all dimensions scaled so that the result has `size` eigenvalues.
    ///
    /// # Errors
    ///
    /// The setting cannot be drawn at that size.
    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs>;

    /// The limiting law of one input of σ: a standardised law, and the variance that it is scaled to.
    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, 1.0)
    }

    /// The spectrum that a model's coefficients imply, at the dimensions that [`inputs`](Self::inputs) uses for `size`.
    ///
    /// The default is the Wigner prediction, which is wrong for [`Inputs::Rectangular`]. Others are made with
    /// [`EquivalentModel::with_prediction`]. The law leaves the mean out, and must follow from the α and β that are
    /// passed: the checker also calls this with a claim, and with α = 0 for the law of the residual Y − αX.
    ///
    /// # Errors
    ///
    /// The setting has no theory for these coefficients.
    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let _ = size;
        coefficients.as_claim(self.input_law().1)
    }

    /// How the spectrum for a model approaches its limit. The default is as 1/N, from any size.
    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        let _ = model;
        Convergence::Limit { rate: 1.0, least_size: 1 }
    }

    /// The work of one trial of the checker, relative to that on a Wigner matrix of the same size.
    fn relative_work(&self) -> f64 {
        1.0
    }

    /// What about this setting is likely to break the equivalence. A report that refutes it quotes this.
    fn diagnosis(&self) -> Option<String> {
        None
    }

    /// The coefficients of σ, the limit law and the outliers in this setting.
    ///
    /// # Errors
    ///
    /// As for [`equivalent_model`](crate::equivalent_model), under the law of the inputs.
    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let (entries, variance) = self.input_law();
        self.predict(&EquivalentModel::under(sigma, &entries, variance)?, self.size())
    }

    /// Draws the real, nonlinear matrix.
    ///
    /// # Errors
    ///
    /// The matrix is too large, or σ is not finite on an input.
    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        self.inputs(self.size(), rng)?.nonlinear(sigma)
    }

    /// Draws the Gaussian twin: the same matrix, with mean + α·input + β·noise in place of σ(input).
    ///
    /// # Errors
    ///
    /// The matrix is too large, or overflows.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        self.inputs(self.size(), rng)?.twin(model, rng)
    }

    /// The pooled spectra of independent draws of the nonlinear matrix, made in parallel.
    ///
    /// # Errors
    ///
    /// The number of trials is 0, or gives over 2³⁰ eigenvalues; or as for [`sample_nonlinear`](Self::sample_nonlinear).
    fn pooled_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        trials: usize,
        rng: &mut R,
    ) -> Result<Spectrum> {
        error::count("the number of trials", trials, (1 << 30) / self.size().max(64))?;
        let (key, mut spectra) = (rng.next_u64(), Vec::new());
        #[expect(clippy::redundant_closure, reason = "a call through `&sigma` is not inlined, so not vectorised")]
        let trial = |index| self.sample_nonlinear(|x| sigma(x), &mut stream(key, index))?.spectrum();
        for batch in batches(0..trials, self.size()) {
            spectra
                .extend(batch.into_par_iter().map(trial).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
        }
        Spectrum::pooled(spectra)
    }
}

/// Cuts trials of a size into batches that keep every thread busy, and have at most 2²⁶ entries in their square matrices.
pub(crate) fn batches(trials: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let length = (4 * rayon::current_num_threads()).min((1 << 26) / size.max(1) / size.max(1)).max(1);
    trials.clone().step_by(length).map(move |start| start..trials.end.min(start + length))
}

/// How a setting's spectrum approaches its limit, which decides how the checker judges it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub enum Convergence {
    /// The checker extrapolates over sizes.
    Limit {
        /// The gap to the limit falls as N^(−rate).
        rate: f64,
        /// The size from which it does so.
        least_size: usize,
    },
    /// There is no limit, as with given data. The checker compares with the Gaussian twin at the setting's own size.
    FixedSize,
}

impl Convergence {
    /// For inputs that depend on each other. A quadratic part of σ then adds a third moment of order N^(−1/2). So does
    /// the dropped diagonal blur the law's atoms, unless noise has done that already.
    fn dependent(model: &EquivalentModel, least_size: usize) -> Self {
        let is_slow = model.extras.quadratic.abs() > 0.1 * model.deviation() || model.beta() < 0.1 * model.deviation();
        Self::Limit { rate: if is_slow { 0.5 } else { 1.0 }, least_size }
    }
}

impl<S: Setting> Setting for &S {
    fn size(&self) -> usize {
        (**self).size()
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        (**self).inputs(size, rng)
    }

    fn input_law(&self) -> (Entries, f64) {
        (**self).input_law()
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        (**self).predict(coefficients, size)
    }

    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        (**self).convergence(model)
    }

    fn relative_work(&self) -> f64 {
        (**self).relative_work()
    }

    fn diagnosis(&self) -> Option<String> {
        (**self).diagnosis()
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        (**self).equivalent_model(sigma)
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        (**self).sample_nonlinear(sigma, rng)
    }

    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        (**self).sample_twin(model, rng)
    }
}
