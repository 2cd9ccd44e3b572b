//! Networks, profiles and pairs.

use gep::activation::{relu, step};
use gep::ndarray::Array2;
use gep::setting::{Data, Invariant, Layer, Network, Pair, Profile};
use gep::{Result, prelude::*};

use super::{Bench, rng, rows};

/// ReLU layers with biases, each as wide as there are samples.
fn network(data: Data, depth: usize) -> Result<Network> {
    let layer = Layer::new(data.samples()).weight_variance(2.0).bias_variance(0.1);
    Network::new(data, vec![layer; depth])
}

/// A graph with one community for each block, and blocks of unequal sizes.
fn graph(size: usize, blocks: usize) -> Result<Profile> {
    let shares: Vec<f64> = (0..blocks).map(|block| (blocks + block) as f64).collect();
    Profile::block_model(
        size,
        &shares,
        &Array2::from_shape_fn((blocks, blocks), |(a, b)| if a == b { 0.9 } else { 0.1 }),
    )
}

pub fn of_size(bench: &mut Bench, size: usize) -> Result<()> {
    let drawn = network(Data::gaussian(size, size / 2)?, 2)?;
    let given = network(Data::from_rows(&rows(size, size / 2))?, 2)?;
    let tangent = drawn.tangent_kernel(step, Layer::new(1))?;
    bench.time("Network", size, || drawn.sample_nonlinear(relu, &mut rng()));
    bench.time("Network::finite_law", size, || drawn.finite_law(relu));
    bench.time("Network, model of given rows", size, || given.equivalent_model(relu));
    bench.time("TangentKernel", size, || tangent.sample_nonlinear(relu, &mut rng()));

    let graph = graph(size, 3)?;
    let model = graph.equivalent_model(relu)?;
    bench.time("Profile", size, || graph.sample_nonlinear(relu, &mut rng()));
    bench.time("Profile::sample_twin", size, || graph.sample_twin(&model, &mut rng()));
    bench.time("Profile::finite_law", size, || graph.finite_law(relu));

    let uniform = Invariant::new(&(0..size).map(|rank| rank as f64 / size as f64).collect::<Vec<_>>())?;
    let pair = Pair::new(uniform.clone(), uniform)?;
    let model = pair.equivalent_model(f64::max)?;
    bench.time("Pair", size, || pair.sample_nonlinear(f64::max, &mut rng()));
    bench.time("Pair::sample_twin", size, || pair.sample_twin(&model, &mut rng()));
    bench.time("Pair::equivalent_model", size, || pair.equivalent_model(f64::max));
    bench.time("Pair::finite_law", size, || pair.finite_law(f64::max));
    Ok(())
}

pub fn of_depth(bench: &mut Bench, depth: usize) -> Result<()> {
    let network = network(Data::gaussian(100, 100)?, depth)?;
    let tangent = network.tangent_kernel(step, Layer::new(1))?;

    bench.time("Network, layers", depth, || network.sample_nonlinear(relu, &mut rng()));
    bench.time("Network::equivalent_model, layers", depth, || network.equivalent_model(relu));
    bench.time("Network::averaged_law, layers", depth, || network.averaged_law(relu));
    bench.time("TangentKernel::equivalent_model, layers", depth, || tangent.equivalent_model(relu));
    Ok(())
}

pub fn of_blocks(bench: &mut Bench, blocks: usize) -> Result<()> {
    let smooth = Profile::smooth(4000, blocks, |x, y| x * y, |x, y| (0.1 + x + y).sqrt())?;
    // At this size each community has its outlier.
    let graph = graph(100 * blocks * blocks, blocks)?;

    bench.time("Profile::equivalent_model, smooth blocks", blocks, || smooth.equivalent_model(relu));
    bench.time("Profile::equivalent_model, communities", blocks, || graph.equivalent_model(relu));
    Ok(())
}
