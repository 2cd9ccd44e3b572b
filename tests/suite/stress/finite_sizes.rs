//! `finite_law` in every setting, and deep networks. A law needs some dozens of rows, so these have a fixed size.

use gep::activation::{relu, tanh};
use gep::ndarray::{Array2, array, aview1};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, InnerProductKernel, Invariant, Layer, Network, Pair, Profile, RandomFeatures};
use gep::{Entries, Goe, Law, Result, Wigner};
use proptest::array::uniform2;

use super::draws::{hostile, parameter, size};
use super::soundness::{assert_sound_law, assert_sound_outliers};
use super::tally::{Tally, stress};
use crate::common::rng;

/// Just enough rows, and inputs, for every setting to have a law.
const SIZE: usize = 48;

fn exercise(tally: Tally, law: Result<Law>, x: f64) {
    if let Some(law) = tally.ok(law) {
        assert_sound_law(&law, x, 1.0);
    }
}

/// Centred rows whose entries have about this size.
fn rows(scale: f64) -> Result<Data> {
    let mut rng = rng(0);
    Data::from_rows(&Array2::from_shape_simple_fn((SIZE, SIZE), || scale * rng.random_range(-1.0..1.0)))
}

#[test]
fn symmetric_matrices() {
    stress(120, (hostile(), parameter(0.5..1.0), size(), hostile()), |tally, (scale, number, count, x)| {
        let sigma = |x| scale * relu(x);
        let count = count.saturating_mul(SIZE);
        let wigner = Wigner::new(count, Entries::Uniform).and_then(|wigner| wigner.with_diagonal_variance(number));
        let kernel = |data: Result<Data>| InnerProductKernel::new(data?)?.finite_law(sigma);
        let profile = Profile::block_model(count, &[0.3, 0.7], &array![[number, 0.2], [0.2, 0.5]]);

        let laws = [
            ("a Wigner matrix", wigner.and_then(|wigner| wigner.finite_law(sigma))),
            ("an invariant matrix", Invariant::new(&[-1.0, number].repeat(SIZE)).and_then(|x| x.finite_law(sigma))),
            ("a Gaussian kernel", kernel(Data::gaussian(SIZE, count))),
            ("a spherical kernel", kernel(Data::spherical(count, SIZE))),
            ("a graph", profile.and_then(|profile| profile.finite_law(sigma))),
        ];
        for (subject, law) in laws {
            exercise(tally.of(subject), law, x);
        }
    });
}

#[test]
fn pairs() {
    stress(40, (parameter(0.5..2.0), parameter(0.5..2.0), hostile()), |tally, (scale, eigenvalue, x)| {
        let pair = Invariant::new(&[-1.0, eigenvalue].repeat(SIZE)).and_then(|x| Pair::new(x, Goe::new(2 * SIZE)?));
        exercise(tally, pair.and_then(|pair| pair.finite_law(|x, y| scale * (x + tanh(y)))), x);
    });
}

#[test]
fn features() {
    /// A shorter side is drawn more often, and costs more.
    const RANK: usize = 150;

    stress(60, (uniform2(parameter(0.5..2.0)), size(), hostile()), |tally, ([scale, number], width, x)| {
        let covariance = Array2::from_diag(&aview1(&[1.0, number].repeat(SIZE / 2)));
        for (subject, data) in
            [("a covariance", Data::with_covariance(RANK, &covariance)), ("given rows", rows(number))]
        {
            let features = data.and_then(|data| RandomFeatures::new(data, width.saturating_mul(RANK)));
            exercise(tally.of(subject), features.and_then(|features| features.finite_law(|x| scale * relu(x))), x);
        }
    });
}

#[test]
fn deep_networks() {
    let variances = (parameter(0.5..2.0), parameter(0.0..1.0));

    stress(80, (size(), variances, hostile()), |tally, (width, (weight, bias), x)| {
        let layers = [Layer::new(width).weight_variance(weight), Layer::new(7).bias_variance(bias)];
        let network = |data: Result<Data>| Network::new(data?, layers.clone());
        let Some(drawn) = tally.ok(network(Data::gaussian(7, 9))) else { return };

        exercise(tally.of("the finite law"), drawn.finite_law(tanh), x);
        exercise(tally.of("the averaged law"), drawn.averaged_law(tanh), x);
        let given = network(Data::from_rows(&array![[1.0, -2.0], [0.5, 1.0], [-1.0, 0.3]]));
        let models = [
            ("random data", drawn.equivalent_model(tanh)),
            ("given rows", given.and_then(|given| given.equivalent_model(tanh))),
        ];
        for (subject, model) in models {
            let Some(model) = tally.of(subject).ok(model) else { continue };
            assert_sound_law(&model.law(), x, 1.0);
            assert_sound_outliers(tally, &model, 7);
        }
    });
}
