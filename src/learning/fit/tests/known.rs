//! Fits that follow from mathematics, or from other fits.

use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::random::{Features, Labels, gaussian};
use super::{LOSSES, Loss, Objective, distance, fit, fit_column};
use crate::error::Error;

/// Each loss, with and without an intercept.
fn objectives(penalty: f64) -> impl Iterator<Item = Objective> {
    LOSSES
        .into_iter()
        .flat_map(move |loss| [false, true].map(|has_intercept| Objective { loss, penalty, has_intercept }))
}

#[test]
fn copies_of_a_feature_share_its_weight() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for (samples, width) in [(60, 8), (20, 15), (10, 30)] {
        let features = gaussian(samples, width, rng);
        let labels = Labels::Noisy.draw(&features, rng).signum();
        let doubled = concatenate![Axis(1), features, features];

        for objective in objectives(0.0) {
            let single = fit_column(&features, &labels, objective);
            let half = &single.weights.column(0) / 2.0;
            let expected = concatenate![Axis(0), half, half, single.offsets];
            assert!(distance(&fit_column(&doubled, &labels, objective), &expected) < 1e-8, "{objective:?}");
        }
    }
}

#[test]
fn a_tie_goes_to_the_least_norm() {
    // Each row comes twice, with labels so far apart that every prediction between them costs the same.
    // The rows are orthogonal, so each weight is the one nearest to 0 in its own range.
    let features = array![[1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
    for penalty in [0.0, 1e-12] {
        let huber = Objective { loss: Loss::Huber { threshold: 0.5 }, penalty, has_intercept: false };
        let found = fit_column(&features, &array![1.0, 9.0, -1.0, 7.0, 3.0], huber);
        assert!(distance(&found, &array![1.5, 0.0, 3.0, 0.0]) < 1e-8, "{found:?}");

        // The first two samples ask for any weight from 1/2 to 1, and the last for any from 1 up.
        let features = array![[2.0, 0.0], [-1.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
        let found = fit_column(&features, &Array1::ones(4), Objective { loss: Loss::Hinge, ..huber });
        assert!(distance(&found, &array![0.5, 1.0, 0.0]) < 1e-8, "{found:?}");
    }
}

#[test]
fn no_penalty_is_the_limit_of_small_ones() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    for (samples, width) in [(30, 40), (40, 20), (60, 10)].repeat(5) {
        let features = Features::RepeatedRows.draw(samples, width, rng);
        let labels = Labels::Noisy.draw(&features, rng).signum();

        // The logistic fit nears its limit only like 1/ln(penalty) if some labels are separable.
        for objective in objectives(0.0).filter(|objective| objective.loss != Loss::Logistic) {
            let near = fit_column(&features, &labels, Objective { penalty: 1e-6, ..objective });
            let expected = concatenate![Axis(0), near.weights.column(0), near.offsets];
            let distance = distance(&fit_column(&features, &labels, objective), &expected);
            assert!(distance < 1e-3, "{objective:?} on {samples} × {width}: {distance:e}");
        }
    }
}

#[test]
fn a_penalty_beyond_the_range_of_the_features_leaves_their_correlation_with_the_labels() {
    let features = array![[1e-200, 0.0], [2e-200, 1e-200], [0.0, 3e-200]];
    let labels = array![1.0, -1.0, 1.0];
    for (loss, force) in LOSSES.into_iter().zip([1.0, 0.3, 0.5, 1.0]) {
        let found = fit_column(&features, &labels, Objective { loss, penalty: 2.0, has_intercept: false });
        assert!(distance(&found, &(array![-1e-200, 2e-200, 0.0] * force / 2.0)) < 1e-9, "{loss:?}: {found:?}");
    }
}

#[test]
fn constant_features_leave_the_work_to_the_intercept() {
    let labels = array![1.0, 1.0, -1.0, 1.0];
    for (loss, intercept) in LOSSES.into_iter().zip([0.5, 0.9, 3f64.ln(), 1.0]) {
        for (width, value, penalty) in [(2, 0.0, 0.0), (2, 0.1, 1.0), (7, 0.1, 0.0)] {
            let objective = Objective { loss, penalty, has_intercept: true };
            let found = fit_column(&Array2::from_elem((4, width), value), &labels, objective);
            let expected = concatenate![Axis(0), Array1::zeros(width), array![intercept]];
            assert!(distance(&found, &expected) < 1e-9, "{objective:?}: {found:?}");
        }
    }
}

#[test]
fn columns_memory_order_and_threads_change_nothing() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for (samples, width) in [(200, 140), (140, 200)] {
        let features = Features::Relu.draw(samples, width, rng);
        let labels = gaussian(samples, 2, rng).signum();
        let by_columns = features.t().as_standard_layout().into_owned().reversed_axes();

        for objective in objectives(0.01) {
            let both = pool(1).install(|| fit(&features, &labels, objective)).unwrap();
            let second = pool(3).install(|| fit_column(&by_columns, &labels.column(1).to_owned(), objective));
            assert_eq!(both.weights.slice(s![.., 1..]), second.weights, "{objective:?}");

            let expected = features.dot(&both.weights) + &both.offsets;
            assert!((both.predictions(&by_columns).unwrap() - expected).iter().all(|error| error.abs() < 1e-11));
        }
    }
}

#[test]
fn bad_input_is_an_error() {
    let features = array![[1.0, 2.0], [3.0, 5.0]];
    let labels = array![[1.0], [-1.0]];
    for objective in objectives(0.0) {
        for bad in [f64::NAN, f64::INFINITY] {
            let outcome = fit(&array![[1.0, 2.0], [bad, 5.0]], &labels, objective);
            assert!(matches!(outcome, Err(Error::NonFiniteEntry { row: 1, column: 0, .. })));
        }
        assert!(matches!(fit(&features, &array![[1.0]], objective), Err(Error::SizeMismatch { .. })));
        assert!(matches!(fit(&Array2::zeros((2, 0)), &labels, objective), Err(Error::Empty { .. })));
        assert!(matches!(fit(&(&features * 1e-320), &labels, objective), Err(Error::Overflow { .. })));

        let outcome = fit(&features, &labels, objective).unwrap().predictions(&array![[1.0]]);
        assert!(matches!(outcome, Err(Error::SizeMismatch { .. })));
    }
}
