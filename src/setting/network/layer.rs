//! One layer of a network.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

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
