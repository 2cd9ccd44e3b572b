//! The built-in activations against mpmath and the standard library.

use gep::activation::*;

use crate::common::*;

#[test]
fn every_activation_has_its_stated_accuracy() {
    let table = reference("activations");
    let arguments = numbers(&table["x"]);
    for (name, values) in table.as_object().unwrap().iter().filter(|(name, _)| *name != "x") {
        for (&x, expected) in arguments.iter().zip(numbers(values)) {
            let found = function(name)(x);
            let allowed = if expected.abs() < 1e-300 { 1e-300 } else { 4.0 * f64::EPSILON * expected.abs() };
            assert!((found - expected).abs() <= allowed, "{name}({x}) is {found:e}, not {expected:e}");
        }
    }
}

#[test]
fn smooth_activations_are_within_a_few_last_places() {
    type Pair = (fn(f64) -> f64, fn(f64) -> f64);
    let pairs: [Pair; 5] = [
        (tanh, f64::tanh),
        (sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
        (silu, |x| x / (1.0 + (-x).exp())),
        (softplus, |x| x.exp().ln_1p()),
        (elu, |x| if x > 0.0 { x } else { x.exp_m1() }),
    ];
    let sizes = (0..40_000).map(|i| 1e-12 * 1.000_85_f64.powi(i)).chain([0.0, 1e-300, 700.0]);
    for x in sizes.flat_map(|size| [size, -size]) {
        for (own, plain) in pairs {
            close(own(x), plain(x), 4.0 * f64::EPSILON * plain(x).abs());
        }
    }
}

#[test]
fn extreme_inputs_give_the_limits() {
    for far in [1e3, 1e300, f64::INFINITY] {
        for unbounded in [relu, gelu, silu, softplus] {
            assert_eq!((unbounded(-far), unbounded(far)), (0.0, far));
        }
        for odd in [tanh, erf, sign] {
            assert_eq!((odd(-far), odd(0.0), odd(far)), (-1.0, 0.0, 1.0));
        }
        assert_eq!(
            [sigmoid(-far), sigmoid(far), elu(-far), step(-far), step(0.0), step(far)],
            [0., 1., -1., 0., 0., 1.]
        );
    }
}

#[test]
fn nan_is_passed_on() {
    for activation in [relu, leaky_relu, elu, gelu, silu, softplus, sigmoid, tanh, erf, sign, step, abs] {
        assert!(activation(f64::NAN).is_nan());
    }
}
