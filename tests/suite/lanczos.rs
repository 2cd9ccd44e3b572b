//! Spectra without an eigensolver.

use std::ops::ControlFlow;

use gep::activation::{relu, tanh};
use gep::ndarray::{Array1, Array2, aview1};
use gep::rand::RngExt;
use gep::{Error, FnOperator, Law, Operator, Streamed, equivalent_model, lanczos};

use crate::common::*;

/// On a diagonal matrix every probe of signs sees the exact spectrum, so only the error of the steps is left.
fn with_spectrum(values: &[f64]) -> impl Operator + use<> {
    let values = aview1(values).to_owned();
    FnOperator::new(values.len(), move |vector| &values * &vector)
}

/// The same operator, with its products made in `f32`.
fn in_single_precision(values: &[f64]) -> impl Operator + use<> {
    let values = aview1(values).mapv(|value| value as f32);
    FnOperator::new(values.len(), move |vector| (&values * &vector.mapv(|entry| entry as f32)).mapv(f64::from))
}

fn quantiles(law: &Law, size: usize) -> Vec<f64> {
    (0..size).map(|i| law.quantile((i as f64 + 0.5) / size as f64)).collect()
}

fn with_quantiles_of(law: &Law, size: usize) -> impl Operator + use<> {
    with_spectrum(&quantiles(law, size))
}

/// An ascending spectrum at a random scale and sign. The seed goes through six shapes in turn.
fn random_spectrum(seed: u64, max_size: usize) -> Vec<f64> {
    let mut rng = rng(seed);
    let size = rng.random_range(30..max_size);
    let decades = rng.random_range(2.0..11.0);
    let few = rng.random_range(1..6);
    let centres: Vec<f64> = (0..few).map(|_| rng.random_range(-1.0..1.0)).collect();
    let scale = 10f64.powf(rng.random_range(-20.0..20.0)) * if rng.random() { 1.0 } else { -1.0 };

    let eigenvalue = |i: usize| {
        let uniform: f64 = rng.random();
        let unscaled = match seed % 6 {
            // Far outliers on both sides of a bulk.
            0 if i < few => centres[i] * 10f64.powf(decades),
            0 => uniform,
            // Graded geometrically, and by a power.
            1 => 10f64.powf(-decades * uniform),
            2 => (i as f64 + 1.0).powf(-decades / 3.0),
            // Tight clusters.
            3 => centres[i % few] + uniform * 10f64.powf(-decades),
            // Atoms in and beside a band.
            4 if i.is_multiple_of(3) => uniform,
            4 => centres[i % few],
            // Heavy tails.
            _ => (3.1 * (uniform - 0.5)).tan().powi(3),
        };
        scale * unscaled
    };
    let mut values: Vec<f64> = (0..size).map(eigenvalue).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn norm_of(ascending: &[f64]) -> f64 {
    ascending[ascending.len() - 1].max(-ascending[0])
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
fn no_copy_of_an_eigenvalue_is_passed_over() {
    // Some copies, equal or nearly so, lie among the largest eigenvalues of a bulk. There may be more than a narrow block has.
    for seed in 0..60 {
        let mut rng = rng(seed);
        let count = rng.random_range(3..14);
        let mut values: Vec<f64> = (0..300).map(|_| rng.random()).collect();
        let place = rng.random_range(0.99..1.05);
        let spread = [0.0, 1e-12, 1e-9, 1e-7, 1e-5, 1e-4][seed as usize % 6];
        values.extend((0..rng.random_range(2..8)).map(|copy| place + spread * f64::from(copy)));
        values.sort_by(f64::total_cmp);

        let expected = &values[values.len() - count..];
        all_close(lanczos::largest(&with_spectrum(&values), count).unwrap().eigenvalues(), expected, 2e-10);
        all_close(lanczos::largest(&in_single_precision(&values), count).unwrap().eigenvalues(), expected, 1e-6);
    }
}

#[test]
fn a_matrix_multiplies_blocks_of_any_width() {
    for size in [1, 3, 70, 301] {
        let matrix = goe(size, 1);
        for width in [1, 2, 8, 9, 30] {
            let vectors = Array2::from_shape_fn((size, width), |(i, j)| ((i * i + 7 * j) as f64).sin());
            arrays_close(&matrix.apply(vectors.view()).unwrap(), &matrix.view().dot(&vectors), 1e-13);
        }
    }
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

#[test]
fn far_outliers_leave_the_bulk_its_resolution() {
    let values: Vec<f64> = (1..100).map(|i| f64::from(i) / 100.0).chain([1e9]).collect();
    let density = lanczos::density(with_spectrum(&values)).run().unwrap();
    assert_eq!(density.cdf(-1.0).value, 0.0);
    all_close(&[0.255, 0.505, 2.0].map(|x| density.cdf(x).value), &[0.25, 0.5, 0.99], 0.005);
    close(lanczos::smallest(&with_spectrum(&values), 1).unwrap().eigenvalues()[0], 0.01, 1e-6);

    // The probes' noise is at most 0.71/√(N·probes) = 0.008.
    let shifted = goe(400, 1).entrywise_scaled(|x| 1e7 + x.tanh()).unwrap();
    let density = lanczos::density(&shifted).run().unwrap();
    assert!(density.ks_distance(&equivalent_model(tanh).unwrap().law()) < 0.03);
    assert!(density.atoms().iter().all(|atom| atom.1 < 0.01));

    // Each outlier costs one step, so twenty are left for the semicircle.
    let law = Law::semicircle(1.0).unwrap();
    let values = [quantiles(&law, 20_000), vec![-3e8, -1e4, 1e3, 1e6, 2e6, 1e9]].concat();
    let distance = lanczos::density(with_spectrum(&values)).probes(2).steps(26).run().unwrap().ks_distance(&law);
    assert!(distance < 0.002, "{distance}");
}

#[test]
fn an_outlier_costs_one_step_where_few_vectors_are_kept() {
    // A million numbers a step leave room for four vectors a probe. The bulk is uniform on [0, 1].
    let size = 1 << 19;
    let values: Vec<f64> = (1..size).map(|i| f64::from(i) / f64::from(size)).chain([1e9]).collect();
    let density = lanczos::density(with_spectrum(&values)).probes(2).steps(21).run().unwrap();
    // Twenty Gauss–Legendre nodes start at (1 − 0.993 128 6)/2.
    close(density.support().0, 0.003_435_7, 1e-5);
}

#[test]
fn graded_spectra_get_honest_errors() {
    let geometric: Vec<f64> = (0..300).map(|i| 0.95f64.powi(i)).collect();
    assert_eq!(lanczos::density(with_spectrum(&geometric)).run().unwrap().cdf(0.0).value, 0.0);

    let power: Vec<f64> = (1..=2000).map(|i| f64::from(i).powi(-2)).collect();
    let density = lanczos::density(with_spectrum(&power)).run().unwrap();
    let median = density.cdf(power[1000]);
    assert!((median.value - 0.5).abs() <= 2.0 * median.standard_error, "{median}");

    let logarithm = density.expectation(f64::ln).unwrap();
    let exact: f64 = power.iter().map(|value| value.ln() / 2000.0).sum();
    assert!((logarithm.value - exact).abs() <= 2.0 * logarithm.standard_error, "{logarithm}");

    // Where the steps have resolved the spectrum, the error is small.
    let resolved = density.cdf(0.02);
    close(resolved.value, 1.0 - 7.0 / 2000.0, 1e-12);
    assert!(resolved.standard_error < 1e-12);
}

#[test]
fn random_spectra_lie_within_the_errors_of_the_density() {
    // Rounding moves a weight by about ε·‖M‖ over the width of its bulk or cluster, and that ratio reaches 1e11 here.
    const WEIGHT_ROUNDING: f64 = 1e-4;

    for seed in 0..300 {
        let values = random_spectrum(seed, 600);
        let steps = [2, 5, 20, 80, 150][seed as usize % 5];
        let density = lanczos::density(with_spectrum(&values)).probes(2).steps(steps).run().unwrap();
        let rounding = 3e-13 * norm_of(&values);
        let exact = |x: f64| values.partition_point(|&value| value <= x) as f64 / values.len() as f64;

        assert_eq!(density.cdf(values[0] - rounding).value, 0.0, "seed {seed}");
        close(density.cdf(values[values.len() - 1] + rounding).value, 1.0, 1e-12);

        // The errors are those of a uniform law on the interval that the steps leave open, which is √12 of them long.
        let midpoints = values.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        for x in midpoints.chain(values.iter().copied()).step_by(5) {
            let estimate = density.cdf(x);
            let error = (exact(x - rounding) - estimate.value).max(estimate.value - exact(x + rounding));
            assert!(
                error <= 3.5 * estimate.standard_error + WEIGHT_ROUNDING,
                "seed {seed}: {estimate} is off by {error}"
            );
        }

        // A tight cluster passes for an atom until the steps have resolved it.
        let reach = if seed % 6 == 3 { 1e-6 * norm_of(&values) } else { 10.0 * rounding };
        for (location, mass) in density.atoms() {
            let there = exact(location + reach) - exact(location - reach);
            assert!(mass <= there + WEIGHT_ROUNDING, "seed {seed}: a false atom of mass {mass} at {location}");
        }
    }
}

#[test]
fn an_atom_survives_the_rounding_of_the_products() {
    let mut rng = rng(1);
    let data = Array2::from_shape_fn((100, 300), |_| if rng.random() { 0.1 } else { -0.1 });
    let single = data.mapv(|entry| entry as f32);
    let in_f64 = FnOperator::new(300, |vector| data.t().dot(&data.dot(&vector)));
    let in_f32 = FnOperator::new(300, |vector| single.t().dot(&single.dot(&vector.mapv(|x| x as f32))).mapv(f64::from));

    for density in [lanczos::density(in_f64).run().unwrap(), lanczos::density(in_f32).run().unwrap()] {
        // The probes' noise is at most 0.009.
        assert!(density.ks_distance(&Law::marchenko_pastur(3.0).unwrap()) < 0.04);
        assert_agrees(density.cdf(0.0), 2.0 / 3.0);
        assert!(density.cdf(0.0).standard_error < 0.02, "{}", density.cdf(0.0));
        assert!(density.expectation(f64::sqrt).is_ok());
    }
}

#[test]
fn extremes_reach_the_precision_of_the_operator() {
    close(lanczos::largest(&in_single_precision(&[1.0, 2.0, 3.0]), 1).unwrap().eigenvalues()[0], 3.0, 1e-6);

    for seed in 0..18 {
        let values = random_spectrum(seed, 200);
        let values: Vec<f64> = values.iter().map(|value| value / norm_of(&values)).collect();
        let found = lanczos::largest(&in_single_precision(&values), 2).unwrap();
        all_close(found.eigenvalues(), &values[values.len() - 2..], 1e-6);
    }
}

#[test]
fn extremes_of_random_spectra_keep_their_promise() {
    let graded: Vec<f64> = (0..150).map(|i| 0.85f64.powi(i)).collect();
    close(lanczos::smallest(&with_spectrum(&graded), 1).unwrap().eigenvalues()[0], graded[149], 1e-12);

    for seed in 0..24 {
        let values = random_spectrum(seed, 250);
        let count = [1, 1, 2, 5][seed as usize / 6 % 4];
        let tolerance = 1e-10 * norm_of(&values);
        let operator = with_spectrum(&values);

        let bottom = lanczos::smallest(&operator, count).unwrap();
        let top = lanczos::largest(&operator, count).unwrap();
        all_close(bottom.eigenvalues(), &values[..count], tolerance);
        all_close(top.eigenvalues(), &values[values.len() - count..], tolerance);
        for pairs in [bottom, top] {
            let images = operator.apply(pairs.eigenvectors()).unwrap();
            arrays_close(&images, &(&pairs.eigenvectors() * &aview1(pairs.eigenvalues())), tolerance);
        }
    }
}
