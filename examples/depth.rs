//! The spectra of a ReLU network's layers, and of its tangent kernel, under their laws. Writes `depth.svg`.

use gep::activation::{relu, step};
use gep::plot::{self, Figure};
use gep::setting::{Data, Layer, Network};
use gep::{Law, Result, prelude::*};

const SAMPLES: usize = 800;
const WIDTH: usize = 1600;
const DEPTH: usize = 3;
const TRIALS: usize = 8;

/// The bulk of real draws under the setting's law, and under another if there is one.
fn panel(setting: impl Setting, title: &str, averaged: Option<Law>) -> Result<Figure> {
    let model = setting.equivalent_model(relu)?;
    let law = model.law();
    let bulk = model.bulk(&gep::simulate(relu).on(&setting).trials(TRIALS).run()?);
    let distance = bulk.wasserstein_distance(&law) / law.standard_deviation();
    println!("{title:<15} mean {:.3}, {:.1}% of a deviation from real networks", law.mean(), 100.0 * distance);
    assert!(distance < 0.1);

    let mut laws = vec![("each neuron its own", &law)];
    laws.extend(averaged.as_ref().map(|averaged| ("all neurons alike", averaged)));
    Ok(plot::spectrum(&bulk, &laws)?.log_x().title(title))
}

fn main() -> Result<()> {
    let layer = Layer::new(WIDTH).weight_variance(2.0).bias_variance(0.2);
    let network = Network::new(Data::gaussian(SAMPLES, WIDTH)?, vec![layer; DEPTH])?;
    let at_depth = |depth: usize| {
        let lower = network.up_to(depth)?;
        panel(&lower, &format!("Layer {depth}"), Some(lower.averaged_law(relu)?))
    };

    let mut figure = at_depth(1)?;
    for depth in 2..=DEPTH {
        figure = figure.beside(at_depth(depth)?);
    }
    let tangent = panel(network.tangent_kernel(step, Layer::new(1))?, "Tangent kernel", None)?;
    figure.beside(tangent).columns(2).save("depth.svg")
}
