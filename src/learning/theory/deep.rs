//! Deep random features, where each layer repeats the map of one (Schröder, Cui, Dmitriev and Loureiro).
//!
//! That needs all neurons of a layer to have the same α and β. So no layer may have a bias, and no hidden layer a mean.

use crate::error::{Error, Result};
use crate::model::{Coefficients, EquivalentModel};
use crate::setting::Network;
use crate::sigma::SyncBatch;

/// A hidden mean below this share of σ's standard deviation changes no error by more than 1e-8. It allows for a σ that was
/// centred with a rounded constant.
const NO_MEAN: f64 = 1e-4;

/// Each layer's coefficients and width, from the data upwards.
#[derive(Debug)]
pub(super) struct Stack(pub(super) Vec<(Coefficients, usize)>);

impl Stack {
    /// One layer on inputs of this variance. The width of a last layer is set later.
    pub(super) fn single(sigma: SyncBatch, variance: f64) -> Result<Self> {
        Ok(Self(vec![(EquivalentModel::with_input_variance(|x| sigma.at(x), variance)?.coefficients(), usize::MAX)]))
    }

    pub(super) fn new(network: &Network, sigma: SyncBatch) -> Result<Self> {
        let refuse = |reason| Err(Error::Unsupported { request: "a learner on this network", reason });

        let mut layers = Vec::new();
        let mut variance = network.data.mean_square();
        for (index, layer) in network.layers.iter().enumerate() {
            if layer.bias_variance > 0.0 || layer.has_phase {
                return refuse("a bias gives each neuron its own α and β, and no theory of learning is known for that");
            }
            let own = |x: f64| layer.sigma(sigma).at(x);
            let coefficients =
                EquivalentModel::with_input_variance(own, layer.weight_variance * variance)?.coefficients();
            let deviation = coefficients.standard_deviation();
            if index + 1 < network.depth() && (deviation == 0.0 || coefficients.mean.abs() > NO_MEAN * deviation) {
                return refuse(
                    "a hidden layer's mean gives each later neuron its own α and β; centre the hidden activations",
                );
            }
            variance = deviation * deviation;
            layers.push((coefficients, layer.width));
        }
        Ok(Self(layers))
    }

    pub(super) fn last(&self) -> Coefficients {
        self.0[self.0.len() - 1].0
    }

    /// The widths that the last layer's inputs have come through.
    pub(super) fn hidden_widths(&self) -> impl Iterator<Item = f64> {
        self.0[..self.0.len() - 1].iter().map(|&(_, width)| width as f64)
    }

    pub(super) fn is_nonlinear(&self) -> bool {
        self.0.iter().any(|(sigma, _)| sigma.beta > 0.0)
    }

    /// Refuses deep features that learn some of a constant, by an amount that the theory does not give.
    pub(super) fn refuse_stray_constant(&self, has_intercept: bool) -> Result<()> {
        let has_quadratic_part = self.0.iter().any(|(sigma, _)| sigma.quadratic != 0.0);
        if self.0.len() == 1 || has_intercept || self.last().mean != 0.0 || !has_quadratic_part {
            return Ok(());
        }
        let reason = "a centred σ with a quadratic part learns some of a constant; add `with_intercept`";
        Err(Error::Unsupported { request: "a prediction for these deep features", reason })
    }
}
