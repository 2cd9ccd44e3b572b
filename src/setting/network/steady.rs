//! Changes to a draw that take out noise and leave the limit alone.
//!
//! Each replaces something that converges as the network grows by the value that it converges to. Those values follow
//! from the normal weights and from the layer's real inputs, and not from the theory that a check tests.

use std::f64::consts::{SQRT_2, TAU};

use ndarray::{Array1, Array2, Axis};
use statrs::function::erf::erfc_inv;

use super::Layer;
use crate::error::Result;
use crate::matrix::Symmetric;
use crate::setting::inputs::gram;

/// Gives every row of random data this mean square.
pub(super) fn rows(rows: &mut Array2<f64>, mean_square: f64) {
    for mut row in rows.rows_mut() {
        row *= (mean_square * row.len() as f64 / row.dot(&row)).sqrt();
    }
}

fn mean_row(rows: &Array2<f64>) -> Array1<f64> {
    rows.sum_axis(Axis(0)) / rows.nrows() as f64
}

/// Puts the neurons' offsets, the means of their inputs, at evenly spaced quantiles of their law. A neuron's inputs follow
/// by their regression on its offset.
pub(super) fn spread_offsets(layer: &Layer, preactivations: &mut Array2<f64>, rows: &Array2<f64>) {
    let mean = mean_row(rows);
    let variance = layer.gain(rows) * mean.dot(&mean) + layer.bias_variance;
    if variance == 0.0 {
        return;
    }
    let covariances = layer.gain(rows) * rows.dot(&mean) + layer.bias_variance;
    // A phase is the same for all samples, and hides the rest of the offset.
    let slopes = if layer.has_phase { Array1::ones(rows.nrows()) } else { covariances / variance };

    let offset = |neuron: usize| {
        let level = (neuron as f64 + 0.5) / layer.width as f64;
        if layer.has_phase { TAU * level } else { -SQRT_2 * variance.sqrt() * erfc_inv(2.0 * level) }
    };
    let changes = Array1::from_shape_fn(layer.width, offset) - mean_row(preactivations);
    for (mut row, &slope) in preactivations.rows_mut().into_iter().zip(&slopes) {
        row.scaled_add(slope, &changes);
    }
}

/// Gives each neuron's inputs the variance over the samples that they have on average.
pub(super) fn fix_norms(layer: &Layer, preactivations: &mut Array2<f64>, rows: &Array2<f64>) {
    let expected = layer.gain(rows) * (rows - &mean_row(rows)).pow2().sum();
    let offsets = mean_row(preactivations);
    *preactivations -= &offsets;
    let factor = |squares: f64| if squares > 0.0 { (expected / squares).sqrt() } else { 1.0 };
    *preactivations *= &preactivations.pow2().sum_axis(Axis(0)).mapv(factor);
    *preactivations += &offsets;
}

/// The kernel of some features, without the terms that couple their mean to the rest.
///
/// Those have rank 2. They push the bulk's top eigenvalues down by up to one rank, which is far where the density is low.
pub(super) fn decoupled_kernel(mut features: Array2<f64>) -> Result<Symmetric> {
    let mean = mean_row(&features);
    features -= &mean;
    let common = mean.dot(&mean) / mean.len() as f64;
    Symmetric::from_computed(gram(&features)?.into_array() + common)
}
