//! Deep networks at initialisation: their conjugate kernels and their tangent kernel.

mod draw;
mod drawn_layers;
mod equations;
mod layer;
mod limit;
mod neuron;
mod outliers;
mod population;
mod stage;
mod steady;
mod tangent;

use std::sync::Arc;

use draw::{Manner, forward};
use layer::Function;
pub use layer::Layer;
use limit::Limit;
use ndarray::Array2;
use outliers::Spectrum;
use rand::Rng;
pub use tangent::TangentKernel;

use super::convergence::least_size;
use super::inputs::gram;
use super::profile::is_lost_in_rounding;
use super::resize::scale;
use super::{Convergence, Data, RandomFeatures, Setting};
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::sigma::SyncBatch;

/// The work of a trial's parts where all dimensions are equal, relative to a trial on a Wigner matrix.
const EIGENVALUES_WORK: f64 = 0.5;
const GRAM_WORK: f64 = 0.15;
const LAYER_WORK: f64 = 0.35;
/// The checker's windows of ranks need this many nonzero eigenvalues.
const LEAST_RANK: f64 = 64.0;

const NOT_COEFFICIENTS: Error = Error::Unsupported {
    request: "a model of three coefficients for a network",
    reason: "each neuron has its own α and β; call `equivalent_model(sigma)`, or claim a `Law`",
};

const NO_TWIN: Error = Error::Unsupported {
    request: "the Gaussian twin of this network",
    reason: "each neuron has its own α and β, which a model does not keep; only one layer without a bias, \
             or a conjugate kernel of given rows, has one",
};

/// A fully connected network with random weights, and the spectrum of its last layer's conjugate kernel FFᵀ/width.
///
/// Nothing is centred or normalised. One σ serves all layers, except those that have [their own](Layer::activation).
/// The model's three coefficients only describe the last σ, on that layer's inputs. One layer without a bias has the
/// model of [`RandomFeatures`] under σ(√w·x), whose α includes the √w.
///
/// ```
/// use gep::setting::{Data, Layer, Network};
/// use gep::{activation::relu, prelude::*};
///
/// let layer = Layer::new(600).weight_variance(2.0).bias_variance(0.1);
/// let network = Network::new(Data::gaussian(300, 300)?, vec![layer; 3])?;
/// let model = network.equivalent_model(relu)?;
/// let esd = gep::simulate(relu).on(&network).trials(8).run()?;
/// assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.04);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) data: Data,
    pub(crate) layers: Vec<Layer>,
}

impl Network {
    /// The most layers.
    pub const MAX_DEPTH: usize = 60;

    /// The layers, from the data upwards.
    ///
    /// A law needs the number of samples over each width, and over the inputs, to be from 1e-6 to 1e6. A draw needs each
    /// layer's weights and outputs to have at most [`MAX_SIZE`](crate::MAX_SIZE)² entries. Those calls refuse any other.
    ///
    /// # Errors
    ///
    /// There is no layer, or more than [`Self::MAX_DEPTH`]; or a width is 0, a weight variance is not positive, or a bias
    /// variance is negative.
    pub fn new(data: Data, layers: impl IntoIterator<Item = Layer>) -> Result<Self> {
        let layers: Vec<Layer> = layers.into_iter().take(Self::MAX_DEPTH + 1).collect();
        error::count("the number of layers", layers.len(), Self::MAX_DEPTH)?;
        layers.iter().try_for_each(Layer::validate)?;
        Ok(Self { data, layers })
    }

    /// The number of layers.
    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    /// The network of the first layers, whose kernel is this network's at that depth.
    ///
    /// # Errors
    ///
    /// The depth is 0, or more than this network's.
    pub fn up_to(&self, depth: usize) -> Result<Self> {
        let depth = error::count("the depth", depth, self.depth())?;
        Ok(Self { data: self.data.clone(), layers: self.layers[..depth].to_vec() })
    }

    /// The tangent kernel of this network under a linear `readout` of width 1. `derivative` is that of the shared σ.
    ///
    /// # Errors
    ///
    /// The readout is not linear or is wider; or a layer has its own σ without its own derivative. A function that is
    /// not σ's derivative is refused by the calls that are given σ.
    pub fn tangent_kernel(
        &self,
        derivative: impl Fn(f64) -> f64 + Send + Sync + 'static,
        readout: Layer,
    ) -> Result<TangentKernel> {
        TangentKernel::new(self.clone(), Function(Arc::new(derivative)), readout)
    }

    /// The law that would hold if all neurons of a layer had that layer's mean α² and β².
    ///
    /// It is the chain of Marchenko–Pastur maps of Fan and Wang, and is exact for centred activations without biases.
    /// Otherwise it is wrong even in the limit. It is here to compare with.
    ///
    /// # Errors
    ///
    /// The rows are given; or as for [`equivalent_model`](Setting::equivalent_model).
    pub fn averaged_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        if self.data.rows().is_some() {
            return Err(Error::Unsupported {
                request: "the averaged law of given rows",
                reason: "it is for random data",
            });
        }
        Limit::new(self, &sigma, &[])?.averaged_chain()
    }

    pub(crate) fn last(&self) -> &Layer {
        &self.layers[self.depth() - 1]
    }

    pub(crate) fn hidden(&self) -> &[Layer] {
        &self.layers[..self.depth() - 1]
    }

    /// The outputs of the last hidden layer for some rows, in one draw of the weights.
    pub(crate) fn hidden_outputs<R: Rng + ?Sized>(
        &self,
        sigma: SyncBatch,
        rows: Array2<f64>,
        rng: &mut R,
    ) -> Result<Array2<f64>> {
        forward(self.hidden(), sigma, rows, Manner::Plain, rng)
    }

    fn resized(&self, size: usize) -> Result<Self> {
        if self.data.rows().is_some() {
            error::same_size("the size, for given rows,", self.size(), size)?;
        }
        let factor = error::count("the size", size, usize::MAX)? as f64 / self.size() as f64;
        let resized = |layer: &Layer| Layer { width: scale(layer.width, factor), ..layer.clone() };
        Ok(Self { data: self.data.scaled(factor)?, layers: self.layers.iter().map(resized).collect() })
    }

    /// Refuses the first of these layers whose weights or outputs are too large, before any is drawn.
    pub(crate) fn check_shapes(&self, layers: &[Layer], samples: usize) -> Result<()> {
        let mut inputs = self.data.inputs();
        linalg::check_shape(samples, inputs)?;
        for layer in layers {
            linalg::check_shape(samples, layer.width)?;
            linalg::check_shape(layer.width, inputs)?;
            inputs = layer.width;
        }
        Ok(())
    }

    fn features<R: Rng + ?Sized>(
        &self,
        sigma: SyncBatch,
        size: usize,
        manner: Manner,
        rng: &mut R,
    ) -> Result<Array2<f64>> {
        let network = self.resized(size)?;
        network.check_shapes(&network.layers, size)?;
        let mut rows = network.data.draw(rng)?;
        if manner == Manner::Steady && network.data.rows().is_none() {
            steady::rows(&mut rows, network.data.mean_square());
        }
        forward(&network.layers, sigma, rows, manner, rng)
    }

    fn refuse_few_directions(&self) -> Result<()> {
        self.data.refuse_few_directions(self.size().min(self.layers[0].width))
    }

    /// The same matrix as random features, if there is one layer without a bias.
    fn as_features<'a>(
        &'a self,
        sigma: SyncBatch<'a>,
    ) -> Result<Option<(RandomFeatures, impl Fn(f64) -> f64 + Sync + 'a)>> {
        let layer = self.last();
        let scaled = move |x: f64| layer.sigma(sigma).at(layer.weight_variance.sqrt() * x);
        Ok(self.is_features().then_some((RandomFeatures::new(self.data.clone(), layer.width)?, scaled)))
    }

    /// Whether there is one layer, and it has no bias.
    fn is_features(&self) -> bool {
        self.depth() == 1 && self.last().bias_variance == 0.0 && !self.last().has_phase
    }

    fn model(&self, sigma: SyncBatch, limit: &Limit, spectrum: Spectrum) -> Result<EquivalentModel> {
        let variance = limit.input_deviations().last().map_or(1.0, |deviation| deviation * deviation);
        let coefficients = EquivalentModel::with_input_variance(|x| self.last().sigma(sigma).at(x), variance)?;
        Ok(coefficients.with_prediction(spectrum.bulk.clone(), move |size| spectrum.outliers(size)))
    }

    fn describe(&self, kernel: &str) -> Description {
        let with_width = |description: Description, layer: &Layer| description.with("width", layer.width);
        self.layers.iter().fold(self.data.describe(kernel), with_width)
    }

    /// The dimension of the data and of each layer, over the number of samples.
    fn shares(&self) -> Vec<f64> {
        let widths = std::iter::once(self.data.inputs()).chain(self.layers.iter().map(|layer| layer.width));
        widths.map(|width| width as f64 / self.size() as f64).collect()
    }
}

impl Setting for Network {
    fn description(&self) -> Description {
        self.describe("conjugate kernel")
    }

    fn size(&self) -> usize {
        self.data.samples()
    }

    fn predict(&self, _: &EquivalentModel, _: usize) -> Result<EquivalentModel> {
        Err(NOT_COEFFICIENTS)
    }

    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        if self.data.rows().is_some() {
            return Convergence::FixedSize;
        }
        if is_lost_in_rounding(model, self.size()) {
            return Convergence::Limit { rate: 1.0, least_size: usize::MAX };
        }
        let shares = self.shares();
        let narrowest =
            shares[1..self.depth()].iter().fold(self.data.directions() / self.size() as f64, |a, &b| a.min(b));
        let for_rank = (LEAST_RANK / shares[self.depth()].min(1.0)).ceil() as usize;
        Convergence::Limit { rate: 1.0, least_size: least_size(narrowest.recip()).max(for_rank) }
    }

    fn relative_work(&self) -> f64 {
        let shares = self.shares();
        let products: f64 = shares.windows(2).map(|pair| pair[0] * pair[1]).sum();
        EIGENVALUES_WORK + GRAM_WORK * shares[self.depth()] + LAYER_WORK * products
    }

    fn footprint(&self, size: usize) -> usize {
        let widest = self.shares().into_iter().fold(1.0, f64::max);
        (widest * size as f64).powi(2) as usize
    }

    fn diagnosis(&self) -> Option<String> {
        self.data.diagnosis()
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let model = if let Some((features, scaled)) = self.as_features(&sigma)? {
            features.equivalent_model(scaled)?
        } else if self.data.rows().is_some() {
            self.model_from_draws(&sigma, &self.data)?
        } else {
            self.refuse_few_directions()?;
            let limit = Limit::new(self, &sigma, &[])?;
            self.model(&sigma, &limit, limit.conjugate_kernel()?)?
        };
        Ok(model.with_setting(self.description()))
    }

    /// It draws the data and all layers but the last a few times, and takes the last layer's exact kernel.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        if let Some((features, scaled)) = self.as_features(&sigma)? {
            return features.finite_law(scaled);
        }
        self.data.refuse_dominant_mean()?;
        linalg::check_shape(self.size(), self.size())?;
        // Only the law is kept, so any rows of the right number will do for the twin.
        let rows = Data::from_rows(&linalg::zeros(self.size(), 1)?)?;
        Ok(self.model_from_draws(&sigma, &rows)?.law())
    }

    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        linalg::check_shape(size, size)?;
        gram(&self.features(&sigma, size, Manner::Plain, rng)?)
    }

    /// The neurons' offsets are spread evenly over their law, the norms of samples and neurons are fixed, and the
    /// outlier is kept apart from the bulk.
    fn sample_steadily<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        linalg::check_shape(size, size)?;
        steady::decoupled_kernel(self.features(&sigma, size, Manner::Steady, rng)?)
    }

    /// The last layer's outputs, with one row a sample.
    fn sample_features<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Array2<f64>> {
        self.features(&sigma, self.size(), Manner::Plain, rng)
    }

    /// One layer without a bias has the twin of random features. For given rows, the twin's neurons are normal, with the
    /// model's kernel as their covariance.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        if self.data.rows().is_none() && !self.is_features() {
            return Err(NO_TWIN);
        }
        RandomFeatures::new(self.data.clone(), self.last().width)?.sample_twin(model, rng)
    }
}
