//! The samplers of Wigner matrices, with and without a spike.

use gep::activation::tanh;
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::setting::Spiked;
use gep::{Entries, Goe, Haar, Streamed, TridiagonalGoe, Wigner};
use proptest::prelude::{Just, prop_oneof};

use super::draws::{SMALL_SIZES, hostile, parameter, size};
use super::soundness::assert_sound_matrix;
use super::tally::{Tally, stress};
use crate::common::rng;

/// The length of the vector that a streamed matrix is applied to. Other sizes must refuse it.
const VECTOR_LENGTH: usize = 3;

fn exercise_wigner(tally: Tally, entries: &Entries, size: usize, diagonal_variance: f64) {
    let wigner = Wigner::new(size, entries.clone()).and_then(|wigner| wigner.with_diagonal_variance(diagonal_variance));
    assert_sound_matrix(tally, wigner.and_then(|wigner| wigner.try_sample(&mut rng(0))));

    let streamed = Streamed::wigner(size, entries.clone(), diagonal_variance, tanh, &mut rng(0));
    let Some(streamed) = tally.ok(streamed) else { return };
    if let Some(image) = tally.ok(streamed.apply(Array2::ones((VECTOR_LENGTH, 1)).view())) {
        assert_eq!(size, VECTOR_LENGTH);
        assert!(image.iter().all(|entry| entry.is_finite()), "{image}");
    }
}

fn exercise_spiked(tally: Tally, prior: &Entries, size: usize, strength: f64) {
    let Some(spiked) = tally.ok(Spiked::new(Entries::Gaussian, prior.clone(), strength)) else { return };

    if let Some(spike) = tally.ok(spiked.predict(tanh)) {
        assert!((0.0..=1.0).contains(&spike.direction_overlap) && spike.threshold > 0.0, "{spike:?}");
    }
    assert_sound_matrix(tally, spiked.sample(tanh, size, &mut rng(0)).map(|sample| sample.matrix));
}

#[test]
fn every_law_of_entries() {
    // Discrete entries must have variance 1, so of the pairs ±value only ±1 is valid.
    let value = prop_oneof![3 => Just(1.0), 1 => hostile()];
    let entry_parameters = (parameter(2.0..12.0), parameter(0.0..1.0), value, parameter(0.0..3.0));
    let strategy = (entry_parameters, parameter(0.0..3.0), hostile(), size());

    stress(700, strategy, |tally, ((freedom, density, value, weight), diagonal_variance, strength, size)| {
        let laws = [
            ("Student entries", Ok(Entries::StudentT { freedom })),
            ("sparse entries", Ok(Entries::Sparse { density })),
            ("discrete entries", Entries::discrete(&[-value, value], &[weight, weight])),
        ];
        for (subject, entries) in laws {
            let tally = tally.of(subject);
            let Some(entries) = tally.ok(entries) else { continue };

            exercise_wigner(tally, &entries, size, diagonal_variance);
            exercise_spiked(tally, &entries, size, strength);
        }
    });
}

#[test]
fn only_possible_sizes_are_taken() {
    stress(100, size(), |tally, size| {
        let is_possible = SMALL_SIZES.contains(&size);

        assert_eq!(tally.ok(Goe::new(size)).is_some(), is_possible);
        assert_eq!(tally.ok(Haar::new(size)).is_some(), is_possible);
        assert_eq!(tally.ok(TridiagonalGoe::new(size)).is_some(), is_possible);
    });
}
