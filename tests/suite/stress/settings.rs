//! Every built-in setting: its draws, its predictions, and both from behind a `Box<dyn Setting>`.

use std::ops::RangeInclusive;

use gep::activation::{relu, step, tanh};
use gep::ndarray::array;
use gep::prelude::*;
use gep::setting::{
    Data, InnerProductKernel, Invariant, Layer, Network, Pair, PairModel, Profile, RandomFeatures, Ridge, Side,
};
use gep::{Coefficients, Entries, EquivalentModel, Goe, MAX_SIZE, Precision, Wigner};
use proptest::array::{uniform2, uniform3};
use proptest::prelude::{Strategy, prop_compose};
use proptest::sample::select;

use super::draws::{coefficients, hostile, parameter, size};
use super::soundness::*;
use super::tally::{Tally, stress};
use crate::common::rng;

/// Enough for the rarest call, which needs a valid setting, a valid claim and a valid size together.
const CASES: u32 = 200;
/// A setting of extreme proportions can ask for a draw that is within the limits, but takes gigabytes. Draws with this
/// many entries are left out.
const COSTLY_FOOTPRINTS: RangeInclusive<usize> = 1 << 20..=2 * MAX_SIZE * MAX_SIZE;

/// The arguments of a setting's calls.
#[derive(Clone, Debug)]
struct Request {
    /// The factor in front of σ.
    scale: f64,
    claim: Coefficients,
    /// A size to carry the setting to, from its own.
    size: usize,
    trials: usize,
}

prop_compose! {
    fn request()(scale in hostile(), claim in coefficients(), size in size(), trials in size()) -> Request {
        Request { scale, claim, size, trials }
    }
}

/// Whether a setting has a law for finite sizes.
#[derive(Clone, Copy, PartialEq)]
enum FiniteEffects {
    Known,
    Unknown,
}

/// Whether a setting has a Gaussian twin.
#[derive(Clone, Copy, PartialEq)]
enum Twin {
    Exists,
    Refused,
}

fn side() -> impl Strategy<Value = Side> {
    select(&[Side::Samples, Side::Features])
}

/// Boxes a setting, and asserts that the box answers as the setting does.
fn boxed(setting: impl Setting + 'static, request: &Request) -> Box<dyn Setting> {
    let sigma = |x| request.scale * tanh(x);
    let size = setting.size();
    let draw = setting.sample_nonlinear(sigma, &mut rng(0)).ok();

    let boxed: Box<dyn Setting> = Box::new(setting);
    let boxed_draw = boxed.sample_nonlinear(sigma, &mut rng(0)).ok();
    assert_eq!(boxed.size(), size);
    assert_eq!(boxed_draw.as_ref().map(|matrix| matrix.view()), draw.as_ref().map(|matrix| matrix.view()));
    boxed
}

/// The calls that every setting takes, at its own size.
fn exercise_own_size(tally: Tally, setting: &impl Setting, twin: Twin, request: &Request) {
    let sigma = |x| request.scale * relu(x);
    assert_sound_matrix(tally, setting.sample_nonlinear(sigma, &mut rng(0)));
    assert_sound_matrix(tally, setting.sample_at(sigma, setting.size(), &mut rng(0)));

    let spectrum = tally.ok(gep::simulate(sigma).on(setting).trials(request.trials).run());
    if let Some(spectrum) = &spectrum {
        assert_sound_spectrum(spectrum, request.trials * setting.size());
    }

    let in_single = gep::simulate(sigma).on(setting).trials(request.trials).precision(Precision::Single).run();
    assert_eq!(in_single.is_ok(), spectrum.is_some(), "{in_single:?}");
    if let Ok(in_single) = &in_single {
        assert_sound_spectrum(in_single, request.trials * setting.size());
    }

    if let Some(single) = tally.ok(setting.sample_spectrum(sigma, Precision::Single, &mut rng(0))) {
        assert_sound_spectrum(&single, setting.size());
    }

    let Some(model) = tally.ok(setting.equivalent_model(sigma)) else { return };
    assert_sound_law(&model.law(), request.scale, 1.0);
    assert_sound_outliers(tally, &model, setting.size());
    if twin == Twin::Exists {
        assert_sound_matrix(tally, setting.sample_twin(&model, &mut rng(0)));
    }

    tally.often(spectrum.is_some());
    if let Some(spectrum) = &spectrum {
        assert_sound_bulk(&model, spectrum, request.trials);
    }
}

/// The calls of a setting that has a limit: other sizes, and claimed coefficients.
fn exercise_limit(tally: Tally, setting: &impl Setting, effects: FiniteEffects, request: &Request) {
    let is_affordable = !COSTLY_FOOTPRINTS.contains(&setting.footprint(request.size));
    tally.often(is_affordable);
    if is_affordable {
        let draw = setting.sample_at(|x| request.scale * tanh(x), request.size, &mut rng(0));
        assert!(draw.iter().all(|matrix| matrix.size() == request.size));
        assert_sound_matrix(tally, draw);
    }

    let Some(claim) = tally.ok(EquivalentModel::from_coefficients(request.claim)) else { return };
    if let Some(finite_law) = tally.ok(setting.predict_finite(&claim, request.size)) {
        assert_eq!(finite_law.is_some(), effects == FiniteEffects::Known);
        if let Some(law) = finite_law {
            assert_sound_law(&law, request.scale, 1.0);
        }
    }

    let Some(model) = tally.ok(setting.predict(&claim, request.size)) else { return };
    assert_sound_law(&model.law(), request.scale, 1.0);
    assert_sound_outliers(tally, &model, request.size);
    assert_sound_matrix(tally, setting.sample_twin(&model, &mut rng(0)));
}

/// The calls of a setting whose matrix is not a Gram matrix.
fn exercise_symmetric(
    tally: Tally,
    setting: gep::Result<impl Setting + 'static>,
    effects: FiniteEffects,
    request: &Request,
) {
    let Some(setting) = tally.ok(setting) else { return };
    let setting = boxed(setting, request);

    exercise_own_size(tally, &setting, Twin::Exists, request);
    exercise_limit(tally, &setting, effects, request);
    assert!(setting.sample_features(tanh, &mut rng(0)).is_err());
}

/// The calls that features take on any data. It gives the setting back for those that depend on the data.
fn exercise_features(
    tally: Tally,
    data: gep::Result<Data>,
    width: usize,
    side: Side,
    request: &Request,
) -> Option<Box<dyn Setting>> {
    let data = tally.ok(data)?;
    let samples = data.samples();
    let setting = boxed(tally.ok(RandomFeatures::new(data, width))?.with_side(side), request);

    exercise_own_size(tally, &setting, Twin::Exists, request);
    if let Some(features) = tally.ok(setting.sample_features(|x| request.scale * tanh(x), &mut rng(0))) {
        assert_eq!(features.dim(), (samples, width));
        assert!(features.iter().all(|entry| entry.is_finite()), "{features}");
    }
    Some(setting)
}

#[test]
fn goe() {
    stress(CASES, (size(), request()), |tally, (size, request)| {
        exercise_symmetric(tally, Goe::new(size), FiniteEffects::Unknown, &request);
    });
}

#[test]
fn wigner() {
    stress(CASES, (size(), parameter(2.0..12.0), request()), |tally, (size, freedom, request)| {
        exercise_symmetric(tally, Wigner::new(size, Entries::StudentT { freedom }), FiniteEffects::Unknown, &request);
    });
}

#[test]
fn invariant() {
    stress(CASES, (uniform3(hostile()), request()), |tally, (eigenvalues, request)| {
        exercise_symmetric(tally, Invariant::new(&eigenvalues), FiniteEffects::Known, &request);
    });
}

#[test]
fn kernel() {
    stress(CASES, (uniform2(size()), request()), |tally, ([samples, inputs], request)| {
        let kernel = Data::spherical(samples, inputs).and_then(InnerProductKernel::new);
        exercise_symmetric(tally, kernel, FiniteEffects::Known, &request);
    });
}

#[test]
fn features_of_white_data() {
    stress(CASES, (uniform3(size()), side(), request()), |tally, ([samples, inputs, width], side, request)| {
        if let Some(setting) = exercise_features(tally, Data::gaussian(samples, inputs), width, side, &request) {
            exercise_limit(tally, &setting, FiniteEffects::Known, &request);
        }
    });
}

#[test]
fn features_of_correlated_data() {
    let strategy = (uniform2(size()), uniform2(parameter(0.0..3.0)), side(), request());

    stress(CASES, strategy, |tally, ([samples, width], [a, b], side, request)| {
        let data = Data::with_covariance(samples, &array![[a, 0.0], [0.0, b]]);
        if let Some(setting) = exercise_features(tally, data, width, side, &request) {
            exercise_limit(tally, &setting, FiniteEffects::Known, &request);
        }
    });
}

#[test]
fn features_of_given_rows() {
    stress(CASES, (uniform3(hostile()), size(), side(), request()), |tally, ([a, b, c], width, side, request)| {
        let data = Data::from_rows(&array![[a, b], [c, 1.0]]);
        let Some(setting) = exercise_features(tally, data, width, side, &request) else { return };

        // Given rows have no other size, and coefficients do not describe them.
        let draw = setting.sample_at(tanh, request.size, &mut rng(0));
        assert!(draw.is_err() || request.size == setting.size());

        let Some(claim) = tally.ok(EquivalentModel::from_coefficients(request.claim)) else { return };
        assert!(setting.predict(&claim, setting.size()).is_err());
        assert!(setting.predict_finite(&claim, setting.size()).is_err());
    });
}

#[test]
fn ridge_regression() {
    let strategy = (uniform3(size()), uniform2(parameter(0.0..3.0)), coefficients());

    stress(CASES, strategy, |tally, ([samples, inputs, width], [penalty, noise_variance], claim)| {
        let features = Data::gaussian(samples, inputs).and_then(|data| RandomFeatures::new(data, width));
        let Some(features) = tally.ok(features) else { return };

        let ridge = Ridge::new(penalty).noise_variance(noise_variance);
        let model = EquivalentModel::from_coefficients(claim).and_then(|claim| features.predict(&claim, samples));
        let risks = [
            tally.ok(model.and_then(|model| model.ridge(ridge))),
            tally.ok(features.simulate_ridge(tanh, ridge, &mut rng(0))),
        ];
        for risk in risks.into_iter().flatten() {
            assert!(risk.test_error() >= 0.0 && risk.training_error() >= 0.0, "{risk:?}");
        }
    });
}

#[test]
fn networks() {
    let variances = (parameter(0.5..2.0), parameter(0.0..1.0));
    stress(CASES, (size(), size(), variances, request()), |tally, (samples, width, (weight, bias), request)| {
        let layer = Layer::new(width).weight_variance(weight).bias_variance(bias);
        let network = Data::gaussian(samples, 7).and_then(|data| Network::new(data, [layer]));
        let Some(network) = tally.ok(network) else { return };
        exercise_own_size(tally.of("conjugate"), &network, Twin::Refused, &request);

        let scale = request.scale;
        let tangent = network.tangent_kernel(move |x| scale * step(x), Layer::new(1)).unwrap();
        exercise_own_size(tally.of("tangent"), &tangent, Twin::Refused, &request);
    });
}

#[test]
fn profiles() {
    let numbers = (parameter(0.1..1.0), parameter(-1.0..1.0), parameter(0.5..2.0));
    stress(2 * CASES, (size(), numbers, request()), |tally, (size, (share, mean, deviation), request)| {
        let means = array![[mean, 0.0], [0.0, 0.5]];
        let deviations = array![[1.0, deviation], [deviation, 0.5]];
        let Some(profile) = tally.ok(Profile::new(size, &[share, 1.0], &means, &deviations)) else { return };
        exercise_own_size(tally, &profile, Twin::Exists, &request);
    });
}

#[test]
fn graphs_and_smooth_profiles() {
    stress(CASES, (size(), size(), parameter(0.0..1.0), request()), |tally, (size, blocks, number, request)| {
        // Many blocks are no hostile input, and take a while.
        let blocks = if blocks <= MAX_SIZE { blocks.min(3) } else { blocks };
        let profiles = [
            ("a graph", Profile::block_model(size, &[0.3, 0.7], &array![[number, 0.2], [0.2, 0.5]])),
            ("a smooth profile", Profile::smooth(size, blocks, |x, y| x * y, |x, y| number + x * y)),
        ];
        for (subject, profile) in profiles {
            let tally = tally.of(subject);
            let Some(profile) = tally.ok(profile) else { continue };
            assert_eq!(profile.block_sizes().iter().sum::<usize>(), size);
            exercise_own_size(tally, &profile, Twin::Exists, &request);
        }
    });
}

#[test]
fn claims_on_pairs() {
    let strategy = (uniform2(parameter(-2.0..2.0)), uniform2(hostile()), parameter(0.0..2.0), uniform2(size()));

    stress(CASES, strategy, |tally, (eigenvalues, [mean, slope], beta, [size, trials])| {
        let first = Invariant::new(&eigenvalues.repeat(4));
        let Some(pair) = tally.ok(first.and_then(|first| Pair::new(first.clone(), first))) else { return };
        let sigma = |x: f64, y: f64| slope * x.max(y);

        assert_sound_matrix(tally, pair.sample_at(sigma, size, &mut rng(0)));
        for precision in [Precision::Double, Precision::Single] {
            if let Some(spectrum) = tally.ok(pair.simulate(sigma).trials(trials).precision(precision).run()) {
                assert_sound_spectrum(&spectrum, trials * pair.size());
            }
        }

        let claim = PairModel::new(mean, [slope, 1.0], beta);
        let Some(model) = tally.ok(claim.and_then(|claim| pair.predict(&claim))) else { return };
        assert_sound_law(&model.law(), mean, 1.0);
        assert_sound_outliers(tally, &model, size);
    });
}

#[test]
fn pairs() {
    stress(CASES / 2, (uniform2(parameter(-2.0..2.0)), hostile()), |tally, (eigenvalues, scale)| {
        let first = Invariant::new(&eigenvalues.repeat(4));
        let Some(pair) = tally.ok(first.and_then(|first| Pair::new(first, Goe::new(8)?))) else { return };
        let sigma = |x: f64, y: f64| scale * (x + tanh(y));
        assert_sound_matrix(tally, pair.sample_nonlinear(sigma, &mut rng(0)));

        let Some(model) = tally.ok(pair.equivalent_model(sigma)) else { return };
        assert_sound_law(&model.law(), scale, 1.0);
        assert_sound_outliers(tally, &model, 8);
        assert_sound_matrix(tally, pair.sample_twin(&model, &mut rng(0)));
    });
}
