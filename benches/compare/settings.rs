//! Finite laws, the edge, networks, profiles and pairs. `settings.py` has the peers.

use gep::activation::{relu, tanh};
use gep::ndarray::s;
use gep::setting::{Data, InnerProductKernel, Invariant, Layer, Network, Pair, Profile, RandomFeatures};
use gep::{Law, Symmetric, TracyWidom, prelude::*};
use serde_json::json;

use crate::peer::{Peer, Result};
use crate::row::{Row, grid};
use crate::{mean_square, rng};

/// The points at which a density is evaluated.
const POINTS: usize = 200;
/// The peers' solvers stop this near to the axis, which blurs their densities.
const DENSITY_TOLERANCE: f64 = 1e-5;
/// The variance of every network's biases.
const BIAS_VARIANCE: f64 = 0.2;
const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];

pub fn run(peer: &mut Peer) -> Result<()> {
    finite_laws(peer)?;
    edge(peer)?;
    networks(peer)?;
    profiles(peer)?;
    free_sums(peer)
}

fn densities(law: &Law, points: &[f64]) -> Vec<f64> {
    points.iter().map(|&x| law.pdf(x)).collect()
}

/// In logarithms, so that a tolerance is a relative one.
fn log_quartiles(law: &Law) -> Vec<f64> {
    QUARTILES.map(|probability| law.quantile(probability).ln()).to_vec()
}

fn log_mean_diagonal(matrix: &Symmetric) -> Vec<f64> {
    vec![(matrix.view().diag().sum() / matrix.size() as f64).ln()]
}

/// Without a formula, a user pools some 2000 eigenvalues of real matrices.
fn finite_laws(peer: &mut Peer) -> Result<()> {
    for (samples, inputs) in [(256, 64), (2048, 512)] {
        let kernel = InnerProductKernel::new(Data::gaussian(samples, inputs)?)?;
        let name = format!("`finite_law` of a kernel, n, d = {samples}, {inputs}");
        let row = Row { name, job: "kernel_quartiles", arguments: json!([samples, inputs]), tolerance: 0.03 };
        let quartiles = || kernel.finite_law(relu).map(|law| QUARTILES.map(|probability| law.quantile(probability)));
        row.race(peer, quartiles, |quartiles| quartiles.to_vec())?;

        let width = 4 * samples;
        let features = RandomFeatures::new(Data::gaussian(samples, inputs)?, width)?;
        let name = format!("`finite_law` of features, n, d, p = {samples}, {inputs}, {width}");
        let row = Row { name, job: "feature_quartiles", arguments: json!([samples, inputs, width]), tolerance: 0.1 };
        // The upper quartile lies where the inputs' directions end, in a gap.
        row.race(
            peer,
            || features.finite_law(relu).map(|law| log_quartiles(&law)),
            |logarithms| logarithms[..2].to_vec(),
        )?;
    }
    Ok(())
}

fn edge(peer: &mut Peer) -> Result<()> {
    let law = TracyWidom::new(1)?;
    for count in [1, 10_000] {
        let points = grid(-5.0, 4.0, count);
        let name = format!("`TracyWidom` cdf, points: {count}");
        let row = Row { name, job: "tracy_widom", arguments: json!([points]), tolerance: 1e-10 };
        row.race(peer, || Ok(points.iter().map(|&x| law.cdf(x)).collect()), Vec::clone)?;
    }

    for samples in [32, 128] {
        let features = RandomFeatures::new(Data::gaussian(samples, samples)?, 2 * samples)?;
        let name = format!("`top_eigenvalue` of features by 800 draws, n = d = {samples}, p = {}", 2 * samples);
        // Each side's quantile has a standard error of up to 1%.
        let row = Row { name, job: "top_quantile", arguments: json!([samples, 800]), tolerance: 0.04 };
        row.race(peer, || features.top_eigenvalue(tanh, &mut rng()), |top| vec![top.quantile(0.95).ln()])?;
    }
    Ok(())
}

/// A network in which samples and inputs are `size`, and each layer is twice as wide.
fn network(size: usize, depth: usize) -> gep::Result<Network> {
    Network::new(Data::gaussian(size, size)?, vec![Layer::new(2 * size).bias_variance(BIAS_VARIANCE); depth])
}

fn networks(peer: &mut Peer) -> Result<()> {
    let derivative = |x: f64| 1.0 - tanh(x).powi(2);
    for (depth, size) in [(1, 100), (3, 1000)] {
        let wide = network(1000, depth)?;
        let points = grid(0.0, 1.0, POINTS);
        let name = format!("a network's law, depth {depth}, pdf at {POINTS} points");
        let arguments = json!([depth, BIAS_VARIANCE, points]);
        let row = Row { name, job: "network_density", arguments, tolerance: DENSITY_TOLERANCE };
        row.race(peer, || Ok(densities(&wide.equivalent_model(tanh)?.law(), &points)), Vec::clone)?;

        // One real kernel's scale scatters by about √(depth/width), and its lower edge is smeared.
        let tangent = wide.tangent_kernel(derivative, Layer::new(1))?;
        let name = format!("a tangent kernel's law, depth {depth}, quartiles");
        let row =
            Row { name, job: "tangent_quartiles", arguments: json!([1000, depth, BIAS_VARIANCE]), tolerance: 0.2 };
        row.race(peer, || Ok(log_quartiles(&tangent.equivalent_model(tanh)?.law())), Vec::clone)?;

        let network = network(size, depth)?;
        let arguments = json!([size, depth, BIAS_VARIANCE]);
        let name = format!("a network's draw, depth {depth}, n = {size}");
        let row = Row { name, job: "network_draw", arguments: arguments.clone(), tolerance: 0.1 };
        row.race(peer, || network.sample_nonlinear(tanh, &mut rng()), log_mean_diagonal)?;

        let tangent = network.tangent_kernel(derivative, Layer::new(1))?;
        let name = format!("a tangent kernel's draw, depth {depth}, n = {size}");
        let row = Row { name, job: "tangent_draw", arguments, tolerance: 0.3 };
        row.race(peer, || tangent.sample_nonlinear(tanh, &mut rng()), log_mean_diagonal)?;
    }
    Ok(())
}

/// The input at the positions x and y has mean 0 and variance x + y.
fn profiles(peer: &mut Peer) -> Result<()> {
    for (blocks, size) in [(2, 100), (32, 4096)] {
        let profile = Profile::smooth(size, blocks, |_, _| 0.0, |x, y| (x + y).sqrt())?;
        let points = grid(-1.5, 1.5, POINTS);
        let name = format!("a profile's law, {blocks} blocks, pdf at {POINTS} points");
        let row =
            Row { name, job: "profile_density", arguments: json!([blocks, points]), tolerance: DENSITY_TOLERANCE };
        row.race(peer, || Ok(densities(&profile.equivalent_model(tanh)?.law(), &points)), Vec::clone)?;

        let name = format!("a profile's draw, {blocks} blocks, N = {size}");
        let row = Row { name, job: "profile_draw", arguments: json!([blocks, size]), tolerance: 0.05 };
        let last_rows = |matrix: &Symmetric| vec![size as f64 * mean_square(matrix.view().slice(s![-50.., ..]).iter())];
        row.race(peer, || profile.sample_nonlinear(tanh, &mut rng()), last_rows)?;
    }
    Ok(())
}

/// Two spectra of evenly spaced atoms, one three times as wide as the other.
fn free_sums(peer: &mut Peer) -> Result<()> {
    for atoms in [2, 200] {
        let first = grid(-1.0, 1.0, atoms);
        let second = grid(-3.0, 3.0, atoms);
        let points = grid(-3.0, 3.0, POINTS);
        let arguments = json!([first, second, points]);

        let laws = [Law::empirical(&first)?, Law::empirical(&second)?];
        let name = format!("`add_free`, {atoms} atoms each, pdf at {POINTS} points");
        let row = Row { name, job: "free_sum", arguments: arguments.clone(), tolerance: DENSITY_TOLERANCE };
        row.race(peer, || Ok(densities(&laws[0].add_free(&laws[1])?, &points)), Vec::clone)?;

        let invariant = |spectrum: &[f64]| Invariant::new(&spectrum.repeat(1000 / atoms));
        let pair = Pair::new(invariant(&first)?, invariant(&second)?)?;
        let name = format!("a pair's model of max, {atoms} atoms each, pdf at {POINTS} points");
        let row = Row { name, job: "pair_density", arguments, tolerance: DENSITY_TOLERANCE };
        row.race(peer, || Ok(densities(&pair.equivalent_model(f64::max)?.law(), &points)), Vec::clone)?;
    }
    Ok(())
}
