//! The nonlinear spiked Wigner model.

mod information;

use ndarray::{Array1, Axis};
use rand::Rng;

use super::{Setting, TopEigenvalue};
use crate::ensemble::{Entries, Wigner, stream};
use crate::error::{self, Error, Result};
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use information::{Information, factorial};

/// A rank-one signal seen through σ: Yᵢⱼ = σ(ξᵢⱼ + γ·xᵢxⱼ/√N)/√N, for noise ξ and a signal x of order one.
///
/// The information index k is the order of the first nonzero derivative ϑₖ of ε ↦ E σ(ξ + ε). With
/// γ = strength·N^((1 − 1/k)/2), Y acts like a Wigner matrix plus θ·uuᵀ, where u is xᵏ, entry by entry, normalised.
///
/// ```
/// use gep::{Entries, setting::Spiked};
///
/// let spike = Spiked::new(Entries::Gaussian, Entries::Rademacher, 2.0)?.predict(|x| x)?;
/// assert!((spike.threshold - 1.0).abs() < 1e-14 && (spike.eigenvalue - 2.5).abs() < 1e-14);
/// assert!((spike.direction_overlap - 0.75).abs() < 1e-14);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// From k = 2 the limit is approached only as N^(−1/2k).
#[derive(Clone, Debug)]
pub struct Spiked {
    noise: Entries,
    prior: Entries,
    strength: f64,
    centred: bool,
}

/// What [`Spiked`] predicts as N → ∞.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Spike {
    /// The information index k.
    pub index: usize,
    /// ϑₖ, the k-th derivative of E σ(ξ + ε) at ε = 0.
    pub coefficient: f64,
    /// The effective spike θ = ϑₖ·strengthᵏ·E x²ᵏ/k!.
    pub effective_strength: f64,
    /// The strength above which an eigenvalue leaves the bulk.
    pub threshold: f64,
    /// Whether the strength is above the threshold.
    pub has_outlier: bool,
    /// The extreme eigenvalue on the side of θ: θ + s²/θ with s² = Var σ(ξ), or the edge ±2s.
    pub eigenvalue: f64,
    /// The squared cosine between its eigenvector and the direction u.
    pub direction_overlap: f64,
    /// The squared cosine between its eigenvector and the signal x.
    pub signal_overlap: f64,
}

/// One draw from [`Spiked`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpikedSample {
    /// Y.
    pub matrix: Symmetric,
    /// x.
    pub signal: Array1<f64>,
    /// The unit vector u.
    pub direction: Array1<f64>,
}

impl Spiked {
    /// The model with these laws for the noise and for the entries of the signal. E σ(ξ) is subtracted from σ.
    ///
    /// # Errors
    ///
    /// The strength is negative or not finite, or a law's parameter is out of range.
    pub fn new(noise: Entries, prior: Entries, strength: f64) -> Result<Self> {
        noise.validate()?;
        prior.validate()?;
        Ok(Self { noise, prior, strength: error::non_negative("the strength", strength)?, centred: true })
    }

    /// Leaves σ's mean in. Its own outlier then takes the all-ones direction out of u, and predictions are for the
    /// next eigenvalue.
    pub fn uncentred(self) -> Self {
        Self { centred: false, ..self }
    }

    /// The threshold, the extreme eigenvalue and the overlaps.
    ///
    /// # Errors
    ///
    /// σ is constant, or E σ(ξ)⁴ is infinite; the prior lacks the moment of order 2k; or the index is beyond 12 for
    /// Gaussian noise, or beyond 2 for uniform, Laplace and Student noise. Other noise is not covered.
    pub fn predict(&self, sigma: impl Fn(f64) -> f64) -> Result<Spike> {
        let Information { model, index, coefficient } = Information::new(&sigma, &self.noise)?;
        if !self.noise.has_fourth_moment(&sigma) {
            return Err(Error::Unsupported {
                request: "a spike under noise whose image σ(ξ) has no finite fourth moment",
                reason: "the largest entries then make the extreme eigenvalues, whose eigenvectors know nothing of \
                         the signal; bound σ or use lighter tails",
            });
        }

        let k = index as i32;
        let deviation = model.deviation();

        // The direction u is xᵏ − offset, normalised. `energy` is its mean square before that.
        let offset = if self.keeps_mean(&model) { self.prior.expectation(|x| x.powi(k))? } else { 0.0 };
        let energy = self.prior.expectation(|x| (x.powi(k) - offset).powi(2))?;
        let alignment = self.prior.expectation(|x| (x.powi(k) - offset) * x)?;

        // θ = gain·strengthᵏ. An eigenvalue leaves the bulk once |θ| exceeds the deviation s, and the squared cosine
        // between its eigenvector and u is then 1 − s²/θ².
        let gain = coefficient * energy / factorial(index);
        let theta = error::representable("the effective spike", gain * self.strength.powi(k))?;
        let has_outlier = theta.abs() > deviation;
        let direction_overlap = if has_outlier { 1.0 - (deviation / theta).powi(2) } else { 0.0 };
        Ok(Spike {
            index,
            coefficient,
            effective_strength: theta,
            threshold: (deviation / gain.abs()).powf((index as f64).recip()),
            has_outlier,
            eigenvalue: if has_outlier {
                theta + deviation * (deviation / theta)
            } else {
                (2.0 * deviation).copysign(gain)
            },
            direction_overlap,
            signal_overlap: if has_outlier { direction_overlap * alignment * alignment / energy } else { 0.0 },
        })
    }

    /// The law of the top of the bulk of an N × N matrix without the signal, against which a spike is tested.
    ///
    /// It is [`Setting::top_eigenvalue`] of the noise alone. For [`Self::uncentred`], compare it with the top of the
    /// [`bulk`](EquivalentModel::bulk) that the noise's model leaves of a spectrum.
    ///
    /// ```
    /// use gep::{Entries, activation::relu, prelude::*, rand::rngs::ChaCha8Rng, setting::Spiked};
    ///
    /// let mut rng = ChaCha8Rng::seed_from_u64(1);
    /// let spiked = Spiked::new(Entries::Gaussian, Entries::Rademacher, 3.0)?;
    /// let seen = spiked.sample(relu, 300, &mut rng)?.matrix.spectrum()?.quantile(1.0);
    /// assert!(spiked.top_eigenvalue(relu, 300, &mut rng)?.p_value(seen) < 0.01);
    /// assert!(spiked.top_eigenvalue(|x| -relu(x), 300, &mut rng).is_err());
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The spike would leave at the bottom, because ϑₖ is negative; or as for [`Self::sample`] and
    /// [`Setting::top_eigenvalue`].
    pub fn top_eigenvalue<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<TopEigenvalue> {
        let Information { model, coefficient, .. } = Information::new(&sigma, &self.noise)?;
        if coefficient < 0.0 {
            return Err(Error::Unsupported {
                request: "a test of the top eigenvalue under this σ",
                reason: "its spike leaves at the bottom of the spectrum; use −σ, which negates the matrix",
            });
        }
        let mean = if self.centred { model.mean() } else { 0.0 };
        Wigner::new(size, self.noise.clone())?.top_eigenvalue(|x| sigma(x) - mean, rng)
    }

    /// Whether Y holds σ's mean, which takes the all-ones direction for an outlier of its own.
    fn keeps_mean(&self, model: &EquivalentModel) -> bool {
        !self.centred && model.mean() != 0.0
    }

    /// Draws the signal and the N × N matrix.
    ///
    /// # Errors
    ///
    /// The size is 0 or too large; σ is constant, not square-integrable, or not finite on an entry; or the index is
    /// not found, as for [`Self::predict`].
    pub fn sample<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<SpikedSample> {
        let Information { model, index, .. } = Information::new(&sigma, &self.noise)?;
        let mut inputs = Wigner::new(size, self.noise.clone())?.try_sample(rng)?.into_array();

        let mut signal = vec![0.0; size];
        self.prior.fill(&mut signal, &mut stream(rng.next_u64(), 0));
        error::finite_list("the signal", &signal)?;
        let signal = Array1::from(signal);

        // γ/N: the signal's γ/√N, in a matrix whose entries are divided by √N.
        let shift = self.strength * (size as f64).powf(-0.5 - 0.5 / index as f64);
        for (mut row, x) in inputs.axis_iter_mut(Axis(0)).zip(&signal) {
            row.zip_mut_with(&signal, |entry, y| *entry += shift * (x * y));
        }

        let mean = if self.centred { model.mean() } else { 0.0 };
        let matrix = Symmetric::from_computed(inputs)?.entrywise_scaled(|x| sigma(x) - mean)?;

        let mut direction = signal.mapv(|x| x.powi(index as i32));
        if self.keeps_mean(&model) {
            direction -= direction.sum() / size as f64;
        }
        direction /= linalg::norm(&direction.to_vec()).max(f64::MIN_POSITIVE);
        Ok(SpikedSample { matrix, signal, direction })
    }
}
