//! The neural tangent kernel.

use std::f64::consts::PI;

use rand::Rng;

use super::draw::{self, Differentiable};
use super::layer::Function;
use super::limit::Limit;
use super::neuron::check_derivative;
use super::{Layer, NO_TWIN, NOT_COEFFICIENTS, Network};
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::setting::{Convergence, Setting};
use crate::sigma::SyncBatch;

/// The pass back and the gradients' Gram matrices cost about this much beside the pass forward.
const WORK_OVER_FORWARD: f64 = 2.5;
/// The law's lower edge r comes from the diagonal, to whose variance each layer adds at least 2r²/width. A size of this
/// many times Σ(samples/width)·r² over the law's variance keeps that a small part of the spectrum's variance.
const DIAGONAL_SIZE: f64 = 64.0;

/// The Gram matrix of the gradients of a network's one output, with respect to all its standard normal weights and biases.
///
/// [`Network::tangent_kernel`] makes one. If any hidden layer has a bias, or inputs with a mean, its law has an exponential
/// tail and no upper edge.
///
/// ```
/// use gep::setting::{Data, Layer, Network};
/// use gep::{activation::{relu, step, tanh}, prelude::*};
///
/// let network = Network::new(Data::gaussian(400, 400)?, [Layer::new(400).bias_variance(1.0)])?;
/// let tangent = network.tangent_kernel(step, Layer::new(1))?;
/// assert_eq!(tangent.equivalent_model(relu)?.law().support().1, f64::INFINITY);
/// assert!(tangent.equivalent_model(tanh).is_err()); // the step is not its derivative
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TangentKernel {
    network: Network,
    derivative: Function,
    readout: Layer,
}

impl TangentKernel {
    pub(super) fn new(network: Network, derivative: Function, readout: Layer) -> Result<Self> {
        readout.validate()?;
        error::same_size("the width of the readout", 1, readout.width)?;
        if readout.activation.is_some() || readout.has_phase {
            return Err(Error::Unsupported {
                request: "an activation or a phase in the readout",
                reason: "it is linear",
            });
        }
        if network.layers.iter().any(|layer| layer.activation.is_some() && layer.derivative.is_none()) {
            let reason = "a layer has its own σ but not its own derivative; give that with `Layer::derivative`";
            return Err(Error::Unsupported { request: "the tangent kernel of this network", reason });
        }
        Ok(Self { network, derivative, readout })
    }

    fn derivatives(&self) -> Vec<SyncBatch<'_>> {
        self.network
            .layers
            .iter()
            .map(|layer| &*layer.derivative.as_ref().unwrap_or(&self.derivative).0 as SyncBatch)
            .collect()
    }
}

impl Setting for TangentKernel {
    fn description(&self) -> Description {
        self.network.describe("tangent kernel")
    }

    fn size(&self) -> usize {
        self.network.size()
    }

    fn predict(&self, _: &EquivalentModel, _: usize) -> Result<EquivalentModel> {
        Err(NOT_COEFFICIENTS)
    }

    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        let of_network = self.network.convergence(model);
        let Convergence::Limit { rate, least_size } = of_network else { return of_network };

        let law = model.law();
        let ratios: f64 = self.network.shares().iter().map(|share| share.recip()).sum();
        let for_diagonal = DIAGONAL_SIZE * ratios * (law.support().0 / law.standard_deviation()).powi(2);
        Convergence::Limit { rate, least_size: least_size.max(for_diagonal.ceil() as usize) }
    }

    fn relative_work(&self) -> f64 {
        WORK_OVER_FORWARD * self.network.relative_work()
    }

    /// Every layer is kept for the pass back.
    fn footprint(&self, size: usize) -> usize {
        self.network.footprint(size).saturating_mul(self.network.layers.len())
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        if self.network.data.rows().is_some() {
            let reason = "no accurate one is known; `simulate` gives the spectrum";
            return Err(Error::Unsupported { request: "a law for the tangent kernel of given rows", reason });
        }
        self.network.refuse_few_directions()?;
        let derivatives = self.derivatives();
        let limit = Limit::new(&self.network, &sigma, &derivatives)?;
        for ((layer, derivative), deviation) in
            self.network.layers.iter().zip(derivatives).zip(limit.input_deviations())
        {
            // A phase spreads the inputs over a whole period.
            let deviation = if layer.has_phase { deviation.max(PI) } else { deviation };
            check_derivative(layer.sigma(&sigma), derivative, deviation)?;
        }
        let model = self.network.model(&sigma, &limit, limit.tangent_kernel(&self.readout)?)?;
        Ok(model.with_setting(self.description()))
    }

    fn finite_law(&self, _: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        Err(Error::Unsupported {
            request: "the law of a tangent kernel at its own size",
            reason: "its random diagonal smears the lower edge, and no law for that is known; `equivalent_model` gives \
                     the limit, and `simulate` the spectrum",
        })
    }

    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        linalg::check_shape(size, size)?;
        let network = self.network.resized(size)?;
        network.check_shapes(&network.layers, size)?;
        let stage = |(layer, derivative)| Differentiable { layer, sigma: Layer::sigma(layer, &sigma), derivative };
        let layers: Vec<Differentiable> = network.layers.iter().zip(self.derivatives()).map(stage).collect();
        Symmetric::from_computed(draw::tangent_kernel(&layers, &self.readout, network.data.draw(rng)?, rng)?)
    }

    fn sample_twin<R: Rng + ?Sized>(&self, _: &EquivalentModel, _: &mut R) -> Result<Symmetric> {
        Err(NO_TWIN)
    }
}
