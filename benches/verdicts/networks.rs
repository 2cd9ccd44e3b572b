//! Networks, drawn at random.

use std::ops::Range;

use gep::Result;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Data, Layer, Network};

use super::cases::{Named, ratio};

/// Each dimension is within this factor of the number of samples.
const MOST_RATIO: f64 = 2.5;
const BIASES: Range<f64> = 0.0..0.5;

/// A network of some depth on Gaussian data. Half of all networks have biases.
pub fn network(samples: usize, depth: usize, rng: &mut ChaCha8Rng) -> Result<Named<Network>> {
    with_biases(samples, depth, rng.random::<bool>().then_some(BIASES), rng)
}

/// The same, with each layer's bias variance drawn from `biases`.
pub fn with_biases(
    samples: usize,
    depth: usize,
    biases: Option<Range<f64>>,
    rng: &mut ChaCha8Rng,
) -> Result<Named<Network>> {
    let dimension = |rng: &mut ChaCha8Rng| (samples as f64 * ratio(MOST_RATIO, rng)) as usize;
    let inputs = dimension(rng);

    let mut name = format!("a network on {samples} × {inputs}");
    let mut layers = Vec::new();
    for _ in 0..depth {
        let width = dimension(rng);
        let weight = rng.random_range(1.0..2.5);
        let bias = biases.clone().map_or(0.0, |range| rng.random_range(range));
        name += &format!(", ({width}, w = {weight:.2}, b = {bias:.2})");
        layers.push(Layer::new(width).weight_variance(weight).bias_variance(bias));
    }
    Ok(Named { name, value: Network::new(Data::gaussian(samples, inputs)?, layers)? })
}
