//! What is computed from σ or from its coefficients: models, expansions and moments.

use gep::activation::{relu, tanh};
use gep::hermite::{Expansion, GaussHermite, Polynomial};
use gep::moments::{Exact, Fluctuations};
use gep::{Entries, EquivalentModel, Law};
use proptest::array::uniform3;

use super::draws::{coefficients, hostile, parameter, size};
use super::soundness::*;
use super::tally::{Tally, stress};
use crate::common::rng;

/// A ReLU with any slope, offset and kink.
fn bent(slope: f64, offset: f64, kink: f64) -> impl Fn(f64) -> f64 + Copy {
    move |x| slope * relu(x - kink) + offset
}

/// Puts the model of a Wigner matrix through its calls.
fn exercise(tally: Tally, model: gep::Result<EquivalentModel>, size: usize) {
    let Some(model) = tally.ok(model) else { return };
    assert!(model.mean().is_finite() && model.alpha().is_finite(), "{model:?}");
    assert!(model.beta() >= 0.0 && model.error_estimate() >= 0.0, "{model:?}");

    assert_sound_law(&model.law(), model.mean(), 1.0);
    assert_sound_outliers(tally, &model, size);
    assert_sound_matrix(tally, model.sample(size, &mut rng(0)));

    if let Some(spectrum) = tally.ok(model.sample_spectrum(size, &mut rng(0))) {
        assert_sound_spectrum(&spectrum, size);
        assert_sound_bulk(&model, &spectrum, 1);
    }
}

#[test]
fn models_of_functions() {
    let strategy = (uniform3(hostile()), parameter(2.0..12.0), parameter(0.0..1.0), size());

    stress(200, strategy, |tally, ([a, b, c], freedom, density, size)| {
        let student = Entries::StudentT { freedom };
        let sparse = Entries::Sparse { density };

        exercise(tally.of("a bent line"), gep::equivalent_model(bent(a, b, c)), size);
        exercise(tally.of("an input variance"), EquivalentModel::with_input_variance(tanh, a), size);
        exercise(tally.of("Student entries"), EquivalentModel::with_entries(relu, &student), size);
        exercise(tally.of("sparse entries"), EquivalentModel::with_entries(relu, &sparse), size);
    });
}

#[test]
fn models_of_coefficients() {
    let strategy = (uniform3(hostile()), coefficients(), size());

    stress(400, strategy, |tally, ([mean, alpha, beta], coefficients, size)| {
        exercise(tally.of("three numbers"), EquivalentModel::new(mean, alpha, beta), size);
        exercise(tally.of("all coefficients"), EquivalentModel::from_coefficients(coefficients), size);
    });
}

#[test]
fn expansions_and_rules() {
    stress(400, (uniform3(hostile()), hostile(), size()), |tally, ([slope, offset, kink], x, degree)| {
        let sigma = bent(slope, offset, kink);

        if let Some(expansion) = tally.ok(Expansion::with_breaks(sigma, degree, &[kink, x])) {
            assert!(expansion.coefficients().iter().all(|coefficient| coefficient.is_finite()));
            assert!(expansion.tail_variance(0).unwrap() >= 0.0);
            assert!(!expansion.evaluate(x).is_nan());
        }
        if let Some(polynomial) = tally.ok(Polynomial::new(degree)) {
            assert_eq!(polynomial.evaluate(x).is_nan(), x.is_nan());
        }
        if let Some(mean) = tally.ok(GaussHermite::new(degree).and_then(|rule| rule.expectation(sigma))) {
            assert!(!mean.is_nan());
        }
    });
}

#[test]
fn spectral_laws_and_moments() {
    stress(400, (uniform3(hostile()), hostile(), size()), |tally, ([a, b, c], x, size)| {
        let sigma = bent(a, b, c);

        if let Some(law) = tally.ok(Law::spectral(sigma)) {
            assert_sound_law(&law, x, 1.0);
        }
        if let Some(moment) = tally.ok(Exact::new(sigma).moment(2, size)) {
            assert!(moment >= 0.0);
        }

        let Some(theory) = tally.ok(Fluctuations::new(a, b)) else { return };
        if let Some(statistic) = tally.ok(theory.linear_statistic(|x| c * x * x)) {
            assert!(statistic.variance >= 0.0 && !statistic.mean.is_nan(), "{statistic:?}");
        }
    });
}
