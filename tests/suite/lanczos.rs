//! Spectra without an eigensolver.

use std::ops::ControlFlow;

use gep::activation::{relu, tanh};
use gep::ndarray::{Array1, aview1};
use gep::{Error, FnOperator, Law, Streamed, equivalent_model, lanczos};

use crate::common::*;

/// On a diagonal matrix every probe of signs sees the exact spectrum, so only the error of the steps is left.
fn with_quantiles_of(law: &Law, size: usize) -> impl gep::Operator + use<> {
    let values: Array1<f64> = (0..size).map(|i| law.quantile((i as f64 + 0.5) / size as f64)).collect();
    FnOperator::new(size, move |vector| &values * &vector)
}

#[test]
fn twenty_steps_resolve_the_semicircle() {
    let law = Law::semicircle(1.0).unwrap();
    let density = lanczos::density(with_quantiles_of(&law, 20_000)).probes(2).steps(20).run().unwrap();
    // The step function would be off by half the middle weight, 1/21.
    assert!(density.ks_distance(&law) < 0.002, "{}", density.ks_distance(&law));
    assert!(density.ks_distance(&Law::semicircle(1.1).unwrap()) > 0.01);
    close(density.pdf(0.5).value, law.pdf(0.5), 0.01);
    close(density.moment(6).value, 5.0, 1e-3);
    assert!(density.atoms().is_empty());
}

#[test]
fn converged_atoms_stay_and_gaps_stay_empty() {
    let law = Law::marchenko_pastur(4.0).unwrap();
    let density = lanczos::density(with_quantiles_of(&law, 4000)).probes(2).run().unwrap();
    all_close(&flatten(&density.atoms()[..1]), &[0.0, 0.75], 1e-8);
    // Any others are single eigenvalues at the edges.
    density.atoms()[1..].iter().for_each(|atom| close(atom.1, 1.0 / 4000.0, 1e-8));
    all_close(&[-0.01, 0.0, 0.5].map(|x| density.cdf(x).value), &[0.0, 0.75, 0.75], 1e-4);
    assert!(density.ks_distance(&law) < 0.002);
}

#[test]
fn more_steps_than_rows_give_exact_atoms() {
    for value in [0.0, 1.0, 1e-200, -1e200] {
        let density = lanczos::density(diagonal(&[value; 6])).steps(50).run().unwrap();
        let [(location, mass)] = density.atoms()[..] else { panic!("{:?}", density.atoms()) };
        close(location, value, 1e-15 * value.abs());
        all_close(
            &[mass, density.cdf(value).value, density.ks_distance(&Law::point_mass(value).unwrap())],
            &[1.0, 1.0, 0.0],
            1e-14,
        );
    }
    let density = lanczos::density(diagonal(&[1.0, 2.0, 2.0, 5.0])).run().unwrap();
    all_close(&flatten(&density.atoms()), &[1.0, 0.25, 2.0, 0.5, 5.0, 0.25], 1e-13);
}

#[test]
fn standard_errors_cover_the_true_spectrum() {
    let y = goe(400, 1).entrywise_scaled(relu).unwrap();
    let (esd, density) = (y.spectrum().unwrap(), lanczos::density(&y).probes(60).run().unwrap());
    [-0.8, 0.0, 0.6, 4.0].into_iter().for_each(|x| assert_agrees(density.cdf(x), esd.cdf(x)));
    assert_agrees(density.expectation(f64::cos).unwrap(), esd.expectation(f64::cos).unwrap());
    assert!(!agrees(density.cdf(0.0), esd.cdf(0.1)));
    close(density.support().1, esd.quantile(1.0), 1e-10);
}

#[test]
fn a_streamed_matrix_follows_its_limit() {
    // The probes' noise is at most 0.71/√(N·probes) = 0.004.
    let density = lanczos::density(Streamed::goe(2000, tanh, &mut rng(1)).unwrap()).probes(16).steps(20).run().unwrap();
    assert!(density.ks_distance(&equivalent_model(tanh).unwrap().law()) < 0.02);
}

#[test]
fn cancelling_keeps_the_finished_steps() {
    let stop =
        |progress: gep::Progress| if progress.done == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert_eq!(lanczos::density(goe(50, 1)).progress(stop).run().unwrap().steps(), 3);
}

#[test]
fn extreme_eigenpairs_match_the_dense_solver() {
    for (size, count) in [(1, 1), (5, 5), (70, 3), (400, 1), (400, 4)] {
        let y = goe(size, 1).entrywise_scaled(relu).unwrap();
        let all = y.eigen().unwrap();
        let (top, bottom) = (lanczos::largest(&y, count).unwrap(), lanczos::smallest(&y, count).unwrap());
        all_close(top.eigenvalues(), &all.eigenvalues()[size - count..], 1e-12);
        all_close(bottom.eigenvalues(), &all.eigenvalues()[..count], 1e-12);
        arrays_close(&y.view().dot(&top.eigenvectors()), &(&top.eigenvectors() * &aview1(top.eigenvalues())), 1e-9);
    }
    let repeated = diagonal(&[(0..200).map(|i| f64::from(i) / 100.0).collect(), vec![3.0; 3]].concat());
    all_close(lanczos::largest(&repeated, 4).unwrap().eigenvalues(), &[1.99, 3.0, 3.0, 3.0], 1e-12);
    assert_eq!(lanczos::smallest(&diagonal(&[0.0; 90]), 2).unwrap().eigenvalues(), [0.0; 2]);
}

#[test]
fn start_vectors_are_not_the_users_draws() {
    let values: Vec<f64> = (1..=100).map(f64::from).collect();
    let matrix = diagonal(&values).conjugated(&gep::Haar::new(100).unwrap().try_sample(&mut rng(0)).unwrap()).unwrap();
    all_close(lanczos::largest(&matrix, 3).unwrap().eigenvalues(), &[98.0, 99.0, 100.0], 1e-10);
}

#[test]
fn a_small_graded_matrix_is_resolved() {
    let values: Vec<f64> = (1..=10).map(|k| f64::from(k).powi(-3)).collect();
    let estimate = lanczos::density(diagonal(&values)).run().unwrap().expectation(f64::ln).unwrap();
    close(estimate.value, values.iter().map(|value| value.ln() / 10.0).sum(), 1e-11);
}

#[test]
fn bad_operators_are_refused() {
    let shift = FnOperator::new(100, |vector| (0..100).map(|i| vector[(i + 1) % 100]).collect());
    fails!(lanczos::largest(&shift, 1), Error::InvalidParameter { .. });
    fails!(lanczos::density(&shift).run(), Error::InvalidParameter { .. });
    fails!(lanczos::density(FnOperator::new(5, |_| Array1::zeros(4))).run(), Error::SizeMismatch { .. });
    fails!(lanczos::density(FnOperator::new(5, |vector| &vector / 0.0)).run(), Error::NonFiniteEntry { .. });
    fails!(lanczos::density(FnOperator::new(usize::MAX, |vector| vector.to_owned())).run(), Error::TooLarge { .. });
    fails!(lanczos::largest(&goe(3, 1), 4), Error::LimitExceeded { .. });
}
