//! Real networks: the pass forward, and the pass back.

use std::f64::consts::{SQRT_2, TAU};

use ndarray::{Array1, Array2, Axis};
use rand::{Rng, RngExt};
use statrs::function::erf::erfc_inv;

use super::Layer;
use super::neuron::check_derivative;
use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::linalg::{self, product};
use crate::setting::map_entries;
use crate::sigma::SyncBatch;

/// How the neurons' offsets are drawn. A neuron's offset is the mean of its input over the samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offsets {
    Independent,
    /// One from each of as many slices of their law as there are neurons. That leaves each neuron's law, and so the
    /// limit, as it is. It takes out the fluctuation of order 1/√width in the kernel's scale.
    Stratified,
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
    fn outputs<R: Rng + ?Sized>(&self, sigma: SyncBatch, rows: &Array2<f64>, offsets: Offsets, rng: &mut R) -> Result<Array2<f64>> {
        let mut preactivations = self.draw(rows, rng)?.preactivations;
        if offsets == Offsets::Stratified {
            self.stratify(&mut preactivations, rows, rng);
        }
        map_entries(&preactivations, self.sigma(sigma))
    }

    /// Moves each neuron's offset into its own slice. The neuron's inputs follow by their regression on the offset.
    fn stratify<R: Rng + ?Sized>(&self, preactivations: &mut Array2<f64>, rows: &Array2<f64>, rng: &mut R) {
        let mean_row = rows.sum_axis(Axis(0)) / rows.nrows() as f64;
        let variance = self.gain(rows) * mean_row.dot(&mean_row) + self.bias_variance;
        if variance == 0.0 {
            return;
        }
        let covariances = self.gain(rows) * rows.dot(&mean_row) + self.bias_variance;
        // A phase is the same for all samples, and hides the rest of the offset.
        let slopes = if self.has_phase { Array1::ones(rows.nrows()) } else { covariances / variance };

        let mut offset_of = |neuron: usize| {
            let level = (neuron as f64 + rng.sample::<f64, _>(rand::distr::Open01)) / self.width as f64;
            if self.has_phase { TAU * level } else { -SQRT_2 * variance.sqrt() * erfc_inv(2.0 * level) }
        };
        let drawn = preactivations.sum_axis(Axis(0)) / rows.nrows() as f64;
        let changes = Array1::from_shape_fn(self.width, &mut offset_of) - drawn;
        for (mut row, &slope) in preactivations.rows_mut().into_iter().zip(&slopes) {
            row.scaled_add(slope, &changes);
        }
    }
}

/// The outputs of the last of some layers.
pub(super) fn forward<R: Rng + ?Sized>(
    layers: &[Layer],
    sigma: SyncBatch,
    rows: Array2<f64>,
    offsets: Offsets,
    rng: &mut R,
) -> Result<Array2<f64>> {
    layers.iter().try_fold(rows, |rows, layer| layer.outputs(sigma, &rows, offsets, rng))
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
    let of_inputs = |layer: &Layer, rows: &Array2<f64>| Ok::<_, crate::Error>(linalg::gram(layer.gain(rows), rows.view())? + layer.bias_variance);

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
        gradients = product(gradients.view(), weights_above.view())? * map_entries(&pass.preactivations, stage.derivative)?;
        kernel += &(linalg::gram(1.0, gradients.view())? * of_inputs(stage.layer, &inputs)?);
        weights_above = pass.weights;
    }
    Ok(kernel)
}
