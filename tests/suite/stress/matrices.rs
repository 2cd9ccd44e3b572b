//! The user's own matrices: their algebra, their spectra, and the estimates that need only products.

use gep::activation::tanh;
use gep::ndarray::{Array2, array};
use gep::{Error, Law, Spectrum, Symmetric, lanczos, moments};
use proptest::array::{uniform2, uniform3};
use proptest::prelude::{Strategy, any};

use super::draws::{hostile, size};
use super::soundness::{assert_sound_law, assert_sound_matrix, assert_sound_spectrum};
use super::tally::stress;
use crate::common::rng;

/// A size that is a multiple of no block's length.
const ODD_SIZE: usize = 37;
/// The weights of a Gauss rule add up to 1 within this.
const WEIGHT_ROUNDING: f64 = 1e-12;

/// A symmetric array of three hostile numbers. It is 2 × 2, or larger and of low rank.
fn symmetric_array() -> impl Strategy<Value = Array2<f64>> {
    (uniform3(hostile()), any::<bool>()).prop_map(|([a, b, c], is_large)| {
        if is_large {
            Array2::from_shape_fn((ODD_SIZE, ODD_SIZE), |(i, j)| [a, b, c][(i * j + i + j) % 3])
        } else {
            array![[a, b], [b, c]]
        }
    })
}

#[test]
fn algebra() {
    stress(400, (symmetric_array(), hostile()), |tally, (array, factor)| {
        let Some(matrix) = tally.ok(Symmetric::from_array(&array)) else { return };

        assert_sound_matrix(tally, matrix.times(factor));
        assert_sound_matrix(tally, matrix.plus(&matrix));
        assert_sound_matrix(tally, matrix.conjugated(&array));
        assert_sound_matrix(tally, matrix.spectral(tanh));
        assert_sound_matrix(tally, matrix.entrywise_scaled(|entry| factor * entry));
        assert_sound_matrix(tally, matrix.entrywise_scaled_with(&matrix, |x, y| factor * x + tanh(y)));
        assert_sound_matrix(tally, matrix.entrywise_unscaled_with(&matrix, |x, y| factor * x + tanh(y)));
    });
}

#[test]
fn spectra() {
    let other_law = Law::marchenko_pastur(2.0).unwrap();

    stress(400, (symmetric_array(), uniform2(hostile()), size()), |tally, (array, [x, bandwidth], count)| {
        let Some(matrix) = tally.ok(Symmetric::from_array(&array)) else { return };
        let result = matrix.spectrum();
        assert!(matches!(result, Ok(_) | Err(Error::Overflow { .. })), "{result:?}");

        let Some(spectrum) = tally.ok(result) else { return };
        assert_sound_spectrum(&spectrum, matrix.size());
        assert_sound_law(&spectrum.law(), x, 1.0);
        assert!((0.0..=1.0).contains(&spectrum.ks_distance(&other_law)));
        assert!(spectrum.wasserstein_distance(&other_law) >= 0.0);

        if let Some(histogram) = tally.ok(spectrum.histogram(count)) {
            assert_eq!(histogram.counts().iter().sum::<usize>(), matrix.size());
        }
        if let Some(density) = tally.ok(spectrum.smoothed_density(x, bandwidth)) {
            assert!(x.is_nan() || density >= 0.0, "{density} at {x}");
        }

        let trimmed = tally.ok(Spectrum::pooled([&spectrum]).unwrap().trimmed(count, 0));
        assert_eq!(trimmed.is_some(), count < matrix.size());
    });
}

#[test]
fn moments_and_lanczos() {
    stress(400, (symmetric_array(), hostile(), size()), |tally, (array, x, count)| {
        let Some(matrix) = tally.ok(Symmetric::from_array(&array)) else { return };

        if let Some(traces) = tally.ok(moments::from_traces(&matrix, count)) {
            assert!(traces.iter().all(|trace| trace.is_finite()), "{traces:?}");
        }
        if let Some(traces) = tally.ok(moments::from_probes(&matrix, 2, count, &mut rng(0))) {
            assert!(traces[2].value >= 0.0, "{traces:?}");
        }
        if let Some(density) = tally.ok(lanczos::density(&matrix).steps(count).run()) {
            let cdf = density.cdf(x).value;
            assert!(x.is_nan() || (0.0..=1.0 + WEIGHT_ROUNDING).contains(&cdf), "cdf({x}) = {cdf}");
        }
        if let Some(top) = tally.ok(lanczos::largest(&matrix, count)) {
            assert!(top.eigenvalues().iter().all(|value| value.is_finite()));
        }
    });
}
