//! The Hermite basis.

use std::f64::consts::PI;

use gep::activation::{relu, sign};
use gep::hermite::{Expansion, GaussHermite, Polynomial};
use gep::{Error, ndarray::array};
use proptest::prelude::*;

use crate::common::*;

#[test]
fn polynomials_on_scalars_and_arrays() {
    assert_eq!(
        Polynomial::new(4).unwrap().evaluate_array(&array![[0.0, 1.0], [2.0, -3.0]].t()),
        array![[3.0, -5.0], [-2.0, 30.0]]
    );
    close(Polynomial::orthonormal(400).unwrap().evaluate(1.0), 0.102_197_156_248_16, 1e-13);
    // Heₖ(0) = (−1)^(k/2)·(k − 1)!!
    let at_zero: f64 = (1..=500).map(|j| ((2.0 * f64::from(j) - 1.0) / (2.0 * f64::from(j))).sqrt()).product();
    close(Polynomial::orthonormal(1000).unwrap().evaluate(0.0), at_zero, 1e-14);
    assert_eq!(Polynomial::new(400).unwrap().evaluate(1.0), f64::INFINITY);
    assert_eq!(Polynomial::orthonormal(999).unwrap().evaluate(-1e200), f64::NEG_INFINITY);
    let (high, points) = (Polynomial::orthonormal(999).unwrap(), array![0.3, 60.0, -1e200]);
    close(high.evaluate_array(&points)[0], high.evaluate(0.3), 1e-14);
    assert_eq!(high.evaluate_array(&points).to_vec()[1..], [high.evaluate(60.0), f64::NEG_INFINITY]);
    assert!(Polynomial::new(0).unwrap().evaluate(f64::NAN).is_nan());
    fails!(Polynomial::new(usize::MAX), Error::LimitExceeded { .. });
}

#[test]
fn gauss_rules() {
    let three = GaussHermite::new(3).unwrap();
    all_close(three.nodes(), &[-(3f64.sqrt()), 0.0, 3f64.sqrt()], 3e-16);
    all_close(three.weights(), &[1.0 / 6.0, 2.0 / 3.0, 1.0 / 6.0], 3e-16);
    assert_eq!(GaussHermite::new(1).unwrap().weights(), [1.0]);
    for nodes in [3, 371, 372, 1000, 10_000] {
        let rule = GaussHermite::new(nodes).unwrap();
        close(rule.weights().iter().sum(), 1.0, 1e-13);
        close(rule.expectation(|z| z.powi(4)).unwrap(), 3.0, 1e-12);
    }
    fails!(GaussHermite::new(0), Error::Empty { .. });
}

#[test]
fn expansions_are_stable_to_degree_1000() {
    // For sign, cₖ = √(2/π)·hₖ₋₁(0)/√k, and the squares sum to 1.
    let expansion = Expansion::new(sign, 1000).unwrap();
    let (mut at_zero, mut explained) = (1.0, 0.0);
    for k in (1..1000).step_by(2) {
        let expected = (2.0 / PI / k as f64).sqrt() * at_zero;
        close(expansion.orthonormal_coefficients()[k], expected, 1e-13);
        explained += expected * expected;
        close(expansion.tail_variance(k).unwrap(), 1.0 - explained, 1e-13);
        at_zero *= -(k as f64 / (k + 1) as f64).sqrt();
    }
    fails!(Expansion::new(sign, 1001), Error::LimitExceeded { .. });
}

#[test]
fn a_series_sums_to_its_function() {
    // eˣ = √e·Σ Heₖ/k!
    let expansion = Expansion::new(f64::exp, 40).unwrap();
    all_close(&expansion.coefficients()[..4], &[1.0, 1.0, 0.5, 1.0 / 6.0].map(|a| a * 0.5f64.exp()), 1e-15);
    all_close(&expansion.evaluate_array(&array![-2.0, 0.3]).to_vec(), &[(-2f64).exp(), 0.3f64.exp()], 1e-12);

    let line = Expansion::new(relu, 6).unwrap().truncated(1).unwrap();
    close(line.evaluate(3.0), (2.0 * PI).sqrt().recip() + 1.5, 1e-15);
    assert_eq!((line.degree(), line.tail_variance(1).unwrap()), (1, 0.0));
    fails!(line.truncated(2), Error::LimitExceeded { .. });
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn the_basis_is_orthonormal(j in 0..150_usize, offset in 0..3_usize) {
        let [first, second] = [j, j + offset].map(|degree| Polynomial::orthonormal(degree).unwrap());
        let product = GaussHermite::new(j + 3).unwrap().expectation(|z| first.evaluate(z) * second.evaluate(z));
        close(product.unwrap(), f64::from(offset == 0), 1e-12);
    }

    #[test]
    fn parseval_holds_at_every_degree(at in -3.0..3.0, degree in 0..120_usize) {
        let expansion = Expansion::new(|x| f64::from(x > at), degree).unwrap();
        let known: f64 = expansion.orthonormal_coefficients().iter().map(|c| c * c).sum();
        close(known + expansion.tail_variance(degree).unwrap(), upper_tail(at), 1e-14);
    }
}
