//! A function of two independent invariant matrices.
//!
//! `slice` and `plane` integrate σ(x, y), and `parts` reads its coefficients off. `linear` has the law of α₁X₁ + α₂X₂
//! and its outliers, and `reduction` those of σ's mean and the effects of a finite size.

mod linear;
mod model;
mod operand;
mod parts;
mod plane;
mod reduction;
mod slice;

use linear::Linear;
pub use model::PairModel;
pub use operand::Operand;
pub(crate) use parts::Parts;
pub(crate) use plane::{Binary, Plane};
use rand::Rng;
use reduction::Reduction;

use super::Pool;
use super::convergence::least_size;
use super::{Convergence, finite};
use crate::ensemble::{Goe, Stream};
use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::spectrum::Spectrum;

/// Two independent invariant matrices X₁ and X₂, and Y = σ(√N·X₁, √N·X₂)/√N with a zero diagonal.
///
/// σ sees independent normal inputs, whose variances are those of the two spectra. The limit law is the free sum of
/// α₁(X₁ − its mean), α₂(X₂ − its mean) and a semicircle of variance β².
///
/// ```
/// use gep::setting::{Invariant, Pair};
///
/// let signs = Invariant::new(&[-1.0, 1.0].repeat(150))?;
/// let pair = Pair::new(signs, Invariant::new(&[-2.0, 2.0].repeat(150))?)?;
/// let model = pair.equivalent_model(f64::max)?;
/// assert!(model.slopes().iter().all(|slope| (slope - 0.5).abs() < 1e-9));
///
/// let esd = pair.simulate(f64::max).trials(2).run()?;
/// assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.03);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// A [`Setting`](super::Setting) takes a σ of one argument, so a pair has the same calls as methods of its own.
/// [`Self::simulate`] and [`Self::check`] start the builders of [`simulate`](crate::simulate()) and
/// [`check`](crate::check()).
#[derive(Clone, Debug)]
pub struct Pair {
    operands: [Operand; 2],
}

impl Pair {
    /// The pair of two matrices, each an [`Invariant`](super::Invariant) or a [`Goe`].
    ///
    /// # Errors
    ///
    /// Their sizes differ.
    pub fn new(first: impl Into<Operand>, second: impl Into<Operand>) -> Result<Self> {
        let operands = [first.into(), second.into()];
        error::same_size("the size of the second matrix", operands[0].size(), operands[1].size())?;
        Ok(Self { operands })
    }

    /// The number of eigenvalues.
    pub fn size(&self) -> usize {
        self.operands[0].size()
    }

    /// The mean, the slopes and β of σ, with the limit law and the outliers.
    ///
    /// # Errors
    ///
    /// σ is not finite on some region, is not square-integrable, or is too rough to resolve. An error's x is σ's first
    /// argument.
    ///
    /// # Accuracy and cost
    ///
    /// Nothing is sampled. A few million calls of σ give the coefficients to 1e-9 of its root mean square. They find
    /// kinks and jumps along any curve, and features at least 0.02 standard deviations wide within 3 of the origin.
    pub fn equivalent_model(&self, sigma: impl Fn(f64, f64) -> f64 + Sync) -> Result<PairModel> {
        self.model_of(&self.resolve(&sigma)?.parts()?)
    }

    /// The law and the outliers that a model's mean, slopes and β imply for this pair.
    ///
    /// # Errors
    ///
    /// The law overflows.
    pub fn predict(&self, claim: &PairModel) -> Result<PairModel> {
        self.model_of(&claim.claim())
    }

    /// The law of the bulk at the pair's own size, as [`Setting::finite_law`](super::Setting::finite_law) gives it.
    ///
    /// # Errors
    ///
    /// The matrices are too small for the law to hold, and the error says why; or as for [`Self::equivalent_model`].
    pub fn finite_law(&self, sigma: impl Fn(f64, f64) -> f64 + Sync) -> Result<Law> {
        let size = self.size();
        let plane = self.resolve(&sigma)?;
        let parts = plane.parts()?;
        finite::refuse_heavy_tail(&plane.tail(parts.mean, [0.0; 2]), size as f64)?;
        self.operands.iter().try_for_each(|operand| operand.dependence().refuse_few_directions(size))?;

        let mut linear = Linear::new(&self.operands, parts.slopes, size)?;
        linear.remove_outliers(parts.beta)?;
        let reduction = Reduction::new(&self.operands, &parts)?;
        linear.law(|law| reduction.dependence.law_with_mean(reduction.coefficients, law, size))
    }

    /// Draws the real, nonlinear matrix.
    ///
    /// # Errors
    ///
    /// The matrix is too large, or σ is not finite on a pair of entries.
    pub fn sample_nonlinear<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64, f64) -> f64 + Sync,
        rng: &mut R,
    ) -> Result<Symmetric> {
        self.sample_at(sigma, self.size(), rng)
    }

    /// Draws it at another size, with both spectra resampled as [`Invariant::new`](super::Invariant::new) says.
    ///
    /// # Errors
    ///
    /// The size is 0; or as for [`Self::sample_nonlinear`].
    pub fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64, f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        let [first, second] = self.inputs(size, rng)?;
        first.off_diagonal_scaled_with(&second, sigma)
    }

    /// Draws the Gaussian twin: the same matrix, with mean + α₁x + α₂y + β·noise in place of σ(x, y).
    ///
    /// # Errors
    ///
    /// The matrix is too large, or overflows.
    pub fn sample_twin<R: Rng + ?Sized>(&self, model: &PairModel, rng: &mut R) -> Result<Symmetric> {
        let size = self.size();
        let [first, second] = self.inputs(size, rng)?;
        let linear = first.combine(model.slopes[0], &second, model.slopes[1])?;
        let noisy = linear.combine(1.0, &Goe::new(size)?.try_sample(rng)?, model.beta())?;
        let mean = model.mean() / (size as f64).sqrt();
        Ok(Symmetric::from_computed(noisy.into_array() + mean)?.with_zero_diagonal())
    }

    /// The pooled spectra of independent draws of the nonlinear matrix, made in parallel.
    ///
    /// # Errors
    ///
    /// The number of trials is 0, or gives over 2³⁰ eigenvalues; or as for [`Self::sample_nonlinear`].
    pub fn pooled_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64, f64) -> f64 + Sync,
        trials: usize,
        rng: &mut R,
    ) -> Result<Spectrum> {
        self.pool(&sigma, Pool::new(trials, rng))
    }

    /// The pooled spectra of all trials, or of as many as finish before the user cancels.
    pub(crate) fn pool(&self, sigma: Binary, pool: Pool) -> Result<Spectrum> {
        let size = self.size();
        let trial = |precision, rng: &mut Stream| self.sample_nonlinear(sigma, rng)?.spectrum_in(precision);
        Spectrum::pooled(pool.run(size, Self::footprint(size), &trial)?)
    }

    /// The entries of both inputs, which are held at once.
    pub(crate) fn footprint(size: usize) -> usize {
        size.saturating_mul(size).saturating_mul(2)
    }

    /// Draws both matrices, with zero diagonals.
    pub(crate) fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<[Symmetric; 2]> {
        linalg::check_shape(size, size)?;
        Ok([self.operands[0].sample(size, rng)?, self.operands[1].sample(size, rng)?])
    }

    /// The standard deviations of σ's inputs.
    pub(crate) fn deviations(&self) -> [f64; 2] {
        self.operands.each_ref().map(Operand::deviation)
    }

    pub(crate) fn resolve<'a>(&self, sigma: Binary<'a>) -> Result<Plane<'a>> {
        Plane::resolve(sigma, self.deviations())
    }

    pub(crate) fn model_of(&self, parts: &Parts) -> Result<PairModel> {
        let model = self.model_at(parts, self.size())?;
        let combined = model.combined.with_setting(Description::new("pair").with("size", self.size()));
        Ok(PairModel { combined, ..model })
    }

    /// The model for the spectra as they are resampled at a size.
    pub(crate) fn model_at(&self, parts: &Parts, size: usize) -> Result<PairModel> {
        let reduction = Reduction::new(&self.operands, parts)?;
        let mut linear = Linear::new(&self.operands, parts.slopes, size)?;
        let lone = linear.remove_outliers(parts.beta)?;
        let bulk = linear.law(|law| law.add_noise(parts.beta))?;

        let of_wigner = EquivalentModel::from_coefficients(reduction.coefficients)?;
        let combined = reduction.dependence.model(&of_wigner, bulk, lone.clone());
        Ok(PairModel { slopes: parts.slopes, combined, lone })
    }

    /// The law at a size with the entries' mean removed. Each lone eigenvalue's outlier is a thin band of it.
    pub(crate) fn whole_finite_law(&self, parts: &Parts, size: usize) -> Result<Law> {
        let reduction = Reduction::new(&self.operands, parts)?;
        let linear = Linear::new(&self.operands, parts.slopes, size)?;
        linear.law(|law| reduction.dependence.finite_law(reduction.coefficients, law, size))
    }

    /// As for the slower of the two matrices. A spectrum's kurtosis is its fourth free cumulant plus 2.
    pub(crate) fn convergence(&self) -> Convergence {
        let [first, second] = self.operands.each_ref().map(|operand| operand.dependence().norm_fluctuation + 2.0);
        Convergence::Limit { rate: 1.0, least_size: least_size(first.max(second)) }
    }

    /// The number of Haar rotations in a draw.
    pub(crate) fn rotations(&self) -> usize {
        self.operands.iter().filter(|operand| matches!(operand, Operand::Invariant(_))).count()
    }
}
