//! One layer of a network.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use super::neuron::check_derivative;
use crate::ensemble::Entries;
use crate::error::{self, Error, Result};
use crate::sigma::{Batch, SyncBatch};

/// A dense layer: h = √(w/inputs)·Wx + √b·ν, and then σ(h), for standard normal W and ν.
///
/// The settings chain freely, and [`Network::new`](super::Network::new) validates them.
///
/// ```
/// use gep::setting::Layer;
///
/// let he = Layer::new(1000).weight_variance(2.0).bias_variance(0.1);
/// let fourier = Layer::new(1000).activation(|x| 2.0_f64.sqrt() * x.cos()).uniform_phase();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Layer {
    pub(crate) width: usize,
    pub(crate) weight_variance: f64,
    pub(crate) bias_variance: f64,
    pub(crate) has_phase: bool,
    pub(super) activation: Option<Function>,
    pub(super) derivative: Option<Function>,
}

#[derive(Clone)]
pub(super) struct Function(pub(super) Arc<dyn Batch + Send + Sync>);

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("a function")
    }
}

impl Layer {
    /// A layer of this many neurons, with w = 1 and b = 0.
    pub fn new(width: usize) -> Self {
        Self { width, weight_variance: 1.0, bias_variance: 0.0, has_phase: false, activation: None, derivative: None }
    }

    /// A layer at the edge of chaos, for which the `variance` q of the preactivations is a fixed point.
    ///
    /// For h of that variance, w = 1/E σ′(h)² and b = q − w·E σ(h)². The network still applies the σ that a call gives it.
    ///
    /// The fixed point attracts under tanh, but not under ReLU, and under GELU it repels. So start at q: on data of mean
    /// square 1, let the first layer be `Layer::new(width).weight_variance(q)`.
    ///
    /// ```
    /// use gep::{activation::{relu, step}, setting::Layer};
    ///
    /// let he = Layer::critical(1000, relu, step, 1.0)?;
    /// assert!((he.variances().0 - 2.0).abs() < 1e-14 && he.variances().1 == 0.0);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// q is not positive; the `derivative` is not σ's, or vanishes; either is not square-integrable; or σ is so large
    /// beside its slope that b would be negative.
    pub fn critical(
        width: usize,
        sigma: impl Fn(f64) -> f64 + Sync,
        derivative: impl Fn(f64) -> f64 + Sync,
        variance: f64,
    ) -> Result<Self> {
        /// A bias variance within this share of q is the rounding of the integrals.
        const ROUNDING: f64 = 1e-12;

        let deviation = error::positive("the variance of the preactivations", variance)?.sqrt();
        check_derivative(&sigma, &derivative, deviation)?;
        let mean_square = |function: SyncBatch| Entries::Gaussian.expectation(|z| function.at(deviation * z).powi(2));

        let weight_variance = error::positive("the mean square of σ′", mean_square(&derivative)?)?.recip();
        let bias_variance = variance - weight_variance * mean_square(&sigma)?;
        let requirement = "at least 0, which takes a σ of a smaller mean or another variance";
        error::require(
            bias_variance >= -ROUNDING * variance,
            "the critical bias variance",
            bias_variance,
            requirement,
        )?;

        let bias_variance = if bias_variance > ROUNDING * variance { bias_variance } else { 0.0 };
        Ok(Self { weight_variance, bias_variance, ..Self::new(width) })
    }

    /// w and b.
    pub fn variances(&self) -> (f64, f64) {
        (self.weight_variance, self.bias_variance)
    }

    /// Sets w.
    pub fn weight_variance(self, weight_variance: f64) -> Self {
        Self { weight_variance, ..self }
    }

    /// Sets b.
    pub fn bias_variance(self, bias_variance: f64) -> Self {
        Self { bias_variance, ..self }
    }

    /// Adds to each bias a phase that is uniform on [0, 2π). The activation must have that period.
    ///
    /// With √2·cos these are the random Fourier features of the kernel exp(−w‖x − y‖²/2·inputs).
    pub fn uniform_phase(self) -> Self {
        Self { has_phase: true, ..self }
    }

    /// Gives this layer its own σ, in place of the one that a call is given.
    pub fn activation(self, sigma: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { activation: Some(Function(Arc::new(sigma))), ..self }
    }

    /// The derivative of this layer's own σ, which a tangent kernel needs.
    pub fn derivative(self, derivative: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { derivative: Some(Function(Arc::new(derivative))), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        error::count("a layer's width", self.width, usize::MAX)?;
        error::positive("a layer's weight variance", self.weight_variance)?;
        error::non_negative("a layer's bias variance", self.bias_variance)?;
        Ok(())
    }

    /// Whether this is a layer of plain random features.
    pub(crate) fn is_plain(&self) -> bool {
        self.weight_variance == 1.0 && self.bias_variance == 0.0 && !self.has_phase && self.activation.is_none()
    }

    /// This layer's σ.
    pub(crate) fn sigma<'a>(&'a self, shared: SyncBatch<'a>) -> SyncBatch<'a> {
        self.activation.as_ref().map_or(shared, |own| &*own.0)
    }

    /// Refuses a phase for a σ that does not have the period 2π.
    pub(super) fn check_period(&self, shared: SyncBatch) -> Result<()> {
        /// Points that are no simple fractions of π, so that none is at a jump.
        const PROBES: [f64; 5] = [-2.9, -1.3, 0.2, 1.1, 2.3];
        const ROUNDING: f64 = 1e-9;

        let sigma = self.sigma(shared);
        let scale = PROBES.iter().map(|&x| sigma.at(x).abs()).fold(0.0, f64::max);
        if !self.has_phase || PROBES.iter().all(|&x| (sigma.at(x + TAU) - sigma.at(x)).abs() <= ROUNDING * scale) {
            return Ok(());
        }
        let reason = "it needs a σ of period 2π, such as cos; give other functions a `bias_variance`";
        Err(Error::Unsupported { request: "a uniform phase under this σ", reason })
    }
}
