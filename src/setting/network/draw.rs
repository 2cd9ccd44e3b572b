//! Real networks: the pass forward, and the pass back.

use std::f64::consts::TAU;

use ndarray::Array2;
use rand::{Rng, RngExt};

use super::neuron::check_derivative;
use super::{Layer, steady};
use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::linalg::{self, product};
use crate::setting::{into_images, map_entries};
use crate::sigma::SyncBatch;

/// How a network is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// With the neurons' offsets spread evenly, which takes out the kernel's fluctuation of order 1/√width.
    EvenOffsets,
    /// With fixed norms as well. The limit is still the same.
    Steady,
}

/// One draw of a layer.
pub(super) struct Pass {
    /// √(w/inputs)·W, with one row a neuron.
    pub(super) weights: Array2<f64>,
    /// h, with one row a sample.
    pub(super) preactivations: Array2<f64>,
}

impl Layer {
    pub(super) fn draw<R: Rng + ?Sized>(&self, rows: &Array2<f64>, rng: &mut R) -> Result<Pass> {
        linalg::check_shape(rows.nrows(), self.width)?;
        let weights = gaussian_matrix(self.width, rows.ncols(), rng)? * self.gain(rows).sqrt();
        let mut biases = gaussian_matrix(1, self.width, rng)? * self.bias_variance.sqrt();
        if self.has_phase {
            biases.mapv_inplace(|bias| bias + rng.random_range(0.0..TAU));
        }
        Ok(Pass { preactivations: product(rows.view(), weights.t())? + &biases, weights })
    }

    /// w/inputs.
    pub(super) fn gain(&self, rows: &Array2<f64>) -> f64 {
        self.weight_variance / rows.ncols() as f64
    }

    /// The neurons' outputs.
    fn outputs<R: Rng + ?Sized>(
        &self,
        sigma: SyncBatch,
        rows: &Array2<f64>,
        manner: Manner,
        rng: &mut R,
    ) -> Result<Array2<f64>> {
        let mut preactivations = self.draw(rows, rng)?.preactivations;
        if manner != Manner::Plain {
            steady::spread_offsets(self, &mut preactivations, rows);
        }
        if manner == Manner::Steady {
            steady::fix_norms(self, &mut preactivations, rows);
        }
        into_images(preactivations, self.sigma(sigma), 1.0)
    }
}

/// The outputs of the last of some layers.
pub(super) fn forward<R: Rng + ?Sized>(
    layers: &[Layer],
    sigma: SyncBatch,
    rows: Array2<f64>,
    manner: Manner,
    rng: &mut R,
) -> Result<Array2<f64>> {
    layers.iter().try_fold(rows, |rows, layer| layer.outputs(sigma, &rows, manner, rng))
}

/// A layer with its σ and σ′.
#[derive(Clone, Copy)]
pub(super) struct Differentiable<'a> {
    pub(super) layer: &'a Layer,
    pub(super) sigma: SyncBatch<'a>,
    pub(super) derivative: SyncBatch<'a>,
}

/// The inner products of the gradients of a readout with respect to every W and ν.
///
/// With δ the gradient with respect to a layer's h, that layer adds ⟨δᵢ, δⱼ⟩·(w·⟨xᵢ, xⱼ⟩/inputs + b).
pub(super) fn tangent_kernel<R: Rng + ?Sized>(
    layers: &[Differentiable],
    readout: &Layer,
    mut rows: Array2<f64>,
    rng: &mut R,
) -> Result<Array2<f64>> {
    let of_inputs = |layer: &Layer, rows: &Array2<f64>| {
        Ok::<_, crate::Error>(linalg::gram(layer.gain(rows), rows.view())? + layer.bias_variance)
    };

    let mut passes = Vec::new();
    for stage in layers {
        let pass = stage.layer.draw(&rows, rng)?;
        let outputs = map_entries(&pass.preactivations, stage.sigma)?;
        let deviation = linalg::norm(linalg::flat(&pass.preactivations)) / (outputs.len() as f64).sqrt();
        if deviation > 0.0 {
            check_derivative(stage.sigma, stage.derivative, deviation)?;
        }
        passes.push((std::mem::replace(&mut rows, outputs), pass));
    }

    let mut kernel = of_inputs(readout, &rows)?;
    let mut weights_above = readout.draw(&rows, rng)?.weights;
    let mut gradients = Array2::ones((rows.nrows(), 1));
    for (stage, (inputs, pass)) in layers.iter().zip(passes).rev() {
        gradients =
            product(gradients.view(), weights_above.view())? * map_entries(&pass.preactivations, stage.derivative)?;
        kernel += &(linalg::gram(1.0, gradients.view())? * of_inputs(stage.layer, &inputs)?);
        weights_above = pass.weights;
    }
    Ok(kernel)
}
