//! The samplers.

use gep::activation::tanh;
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::rand::distr::StandardUniform;
use gep::setting::{Inputs, Invariant};
use gep::{Entries, Error, Estimate, Goe, Haar, Law, Precision, Spectrum, Streamed, Symmetric, TridiagonalGoe, Wigner};

use crate::common::*;

#[test]
fn every_goe_sampler_has_the_finite_size_moments() {
    // At N = 2, E tr X²/N = 1 + 1/N and E tr X⁴/N = 2 + 5/N + 5/N². A unit diagonal would give 1 for the first.
    let mut rng = rng(1);
    let dense: Vec<Spectrum> = (0..4000).map(|_| Goe::new(2).unwrap().sample(&mut rng).spectrum().unwrap()).collect();
    let banded = (0..4000).map(|_| TridiagonalGoe::new(2).unwrap().sample(&mut rng).spectrum().unwrap()).collect();
    for spectra in [dense, banded] {
        let moment = |order| Estimate::from_draws(spectra.iter().map(|esd| esd.moment(order)));
        assert_agrees(moment(2), 1.5);
        assert_agrees(moment(4), 5.75);
        assert!(!agrees(moment(2), 1.0));
    }
}

#[test]
fn entries_follow_their_laws() {
    let laws = [
        (Entries::Gaussian, 3.0),
        (Entries::Rademacher, 1.0),
        (Entries::Uniform, 1.8),
        (Entries::Laplace, 6.0),
        (Entries::StudentT { freedom: 16.0 }, 3.5),
        (Entries::Sparse { density: 0.1 }, 10.0),
        (Entries::discrete(&[-0.5, 2.0], &[4.0, 1.0]).unwrap(), 3.25),
    ];
    for (entries, kurtosis) in laws {
        close(entries.expectation(|x| x.powi(4)).unwrap(), kurtosis, 1e-12);
        let matrix = Wigner::new(625, entries).unwrap().sample(&mut rng(1));
        let lower: Vec<f64> =
            matrix.view().indexed_iter().filter(|((i, j), _)| i >= j).map(|(_, x)| 25.0 * x).collect();
        let moment = |order| Estimate::from_draws(lower.iter().map(|x| x.powi(order)));
        [(1, 0.0), (2, 1.0), (4, kurtosis)]
            .into_iter()
            .for_each(|(order, expected)| assert_agrees(moment(order), expected));
        assert!(!agrees(moment(2), 1.05));
    }
}

#[test]
fn the_diagonal_is_a_choice() {
    let signs = Wigner::new(1000, Entries::Rademacher).unwrap();
    assert!(signs.sample(&mut rng(1)).view().iter().all(|entry| entry.abs() == 1.0 / 1000f64.sqrt()));
    for variance in [0.0, 4.0_f64] {
        let matrix = signs.clone().with_diagonal_variance(variance).unwrap().sample(&mut rng(1));
        assert!(matrix.view().diag().iter().all(|entry| entry.abs() == variance.sqrt() / 1000f64.sqrt()));
    }
}

#[test]
fn one_seed_gives_one_matrix_on_any_number_of_threads() {
    let draw = || {
        let mut rng = rng(5);
        let dense = Wigner::new(515, Entries::Laplace).unwrap().sample(&mut rng);
        let banded = TridiagonalGoe::new(10_000).unwrap().sample(&mut rng).off_diagonal().to_vec();
        let streamed = Streamed::goe(2200, tanh, &mut rng).unwrap().apply(Array2::ones((2200, 2)).view()).unwrap();
        (dense.spectrum().unwrap(), dense, Haar::new(300).unwrap().sample(&mut rng), banded, streamed)
    };
    let alone = on_threads(1, draw);
    assert!(alone == on_threads(2, draw) && alone == on_threads(8, draw));
    assert_ne!(goe(5, 1), goe(5, 2));
}

#[test]
fn haar_matrices_are_uniform() {
    // The largest size has two blocks of reflections.
    for size in [1, 2, 3, 6, 20] {
        let draws: Vec<Array2<f64>> = Haar::new(size).unwrap().sample_iter(rng(1)).take(4000).collect();
        let mean = |statistic: &dyn Fn(&Array2<f64>) -> f64| Estimate::from_draws(draws.iter().map(statistic));

        // The trace has mean 0 and variance 1. Without the signs of R's diagonal its mean is far below 0.
        assert_agrees(mean(&|q| q.diag().sum()), 0.0);
        assert_agrees(mean(&|q| determinant(q.clone())), 0.0);
        draws.iter().for_each(|q| close(determinant(q.clone()).abs(), 1.0, 1e-13));
        if size == 1 {
            continue;
        }
        let square = mean(&|q| q.diag().sum().powi(2));
        assert!(agrees(square, 1.0) && !agrees(square, 1.5));

        // Each entry is a coordinate of a uniform point on the sphere.
        let last = size - 1;
        for place in [[0, 0], [0, last], [last, 0], [last, last]] {
            assert_agrees(mean(&|q| q[place]), 0.0);
            assert_agrees(mean(&|q| q[place].powi(4)), 3.0 / (size * (size + 2)) as f64);
        }
    }
}

/// By Gaussian elimination with row pivoting.
fn determinant(mut matrix: Array2<f64>) -> f64 {
    let size = matrix.nrows();
    let mut product = 1.0;
    for step in 0..size {
        let best = (step..size).max_by(|&a, &b| matrix[[a, step]].abs().total_cmp(&matrix[[b, step]].abs())).unwrap();
        (0..size).for_each(|column| matrix.swap([step, column], [best, column]));

        let pivot_row = matrix.row(step).to_owned();
        product *= if best == step { pivot_row[step] } else { -pivot_row[step] };
        for row in step + 1..size {
            let factor = matrix[[row, step]] / pivot_row[step];
            matrix.row_mut(row).scaled_add(-factor, &pivot_row);
        }
    }
    product
}

fn invariant_draw(eigenvalues: &[f64], precision: Precision, seed: u64) -> Symmetric {
    match Invariant::new(eigenvalues).unwrap().inputs_in(precision, eigenvalues.len(), &mut rng(seed)).unwrap() {
        Inputs::ZeroDiagonal(matrix) => matrix,
        _ => panic!("an invariant matrix is symmetric"),
    }
}

#[test]
fn an_invariant_draw_is_its_eigenvalues_under_a_haar_rotation() {
    for size in [2, 3, 40, 330] {
        let eigenvalues: Vec<f64> = (0..size).map(|i| (f64::from(i) / f64::from(size)).powi(3) - 0.5).collect();
        let rotation = Haar::new(eigenvalues.len()).unwrap().sample(&mut rng(5));
        let expected = diagonal(&eigenvalues).conjugated(&rotation).unwrap();

        for (precision, tolerance) in [(Precision::Double, 1e-14), (Precision::Single, 2e-6)] {
            let draw = || invariant_draw(&eigenvalues, precision, 5);
            arrays_close(&draw().view(), &expected.view(), tolerance);
            assert_eq!(on_threads(1, draw), on_threads(3, draw));
        }
    }
}

#[test]
fn the_tridiagonal_model_agrees_with_its_dense_form() {
    let matrix = TridiagonalGoe::new(300).unwrap().sample(&mut rng(1));
    let dense = Array2::from_shape_fn((300, 300), |(i, j)| match i.abs_diff(j) {
        0 => matrix.diagonal()[i],
        1 => matrix.off_diagonal()[i.min(j)],
        _ => 0.0,
    });
    let expected = Symmetric::try_from(dense).unwrap().eigen().unwrap();
    all_close(matrix.spectrum().unwrap().eigenvalues(), expected.eigenvalues(), 1e-13);
    let histogram = matrix.histogram(37).unwrap();
    for (bin, &count) in histogram.edges().windows(2).zip(histogram.counts()) {
        assert_eq!(count, expected.eigenvalues().iter().filter(|value| (bin[0]..bin[1]).contains(value)).count());
    }
}

#[test]
fn a_histogram_of_a_million_eigenvalues_is_the_semicircle() {
    // Counts of eigenvalues fluctuate by √(ln N)/π, about 1.2.
    let histogram = TridiagonalGoe::new(1_000_000).unwrap().sample(&mut rng(1)).histogram(20).unwrap();
    let law = Law::semicircle(1.0).unwrap();
    for (bin, &count) in histogram.edges().windows(2).zip(histogram.counts()) {
        close(count as f64, 1e6 * (law.cdf(bin[1]) - law.cdf(bin[0])), 12.0);
    }
}

#[test]
fn a_streamed_matrix_is_the_dense_one_of_its_seed() {
    let vectors = goe(300, 9).into_array();
    let ensemble = Wigner::new(300, Entries::Sparse { density: 0.5 }).unwrap().with_diagonal_variance(0.0).unwrap();
    let dense = ensemble.sample(&mut rng(1)).entrywise_scaled(f64::cos).unwrap();
    let streamed = Streamed::wigner(300, ensemble.entries().clone(), 0.0, f64::cos, &mut rng(1)).unwrap();
    arrays_close(&streamed.apply(vectors.view()).unwrap(), &dense.view().dot(&vectors), 1e-13);
    assert_eq!(ensemble.sample_nonlinear(f64::cos, &mut rng(1)).unwrap(), dense);
}

#[test]
fn bad_ensembles_are_refused() {
    assert!(Goe::new(1_000_000).unwrap_err().to_string().contains("8.000e12 bytes"));
    fails!(Goe::new(usize::MAX), Error::TooLarge { .. });
    fails!(Haar::new(0), Error::Empty { .. });
    fails!(TridiagonalGoe::new(usize::MAX), Error::LimitExceeded { .. });
    fails!(Wigner::new(5, Entries::StudentT { freedom: 2.0 }), Error::InvalidParameter { .. });
    fails!(Wigner::new(5, Entries::Sparse { density: 1.5 }), Error::InvalidParameter { .. });
    let broken = Entries::from_sampler(StandardUniform.map(|x: f64| (x - 0.5).sqrt()));
    fails!(Wigner::new(20, broken).unwrap().try_sample(&mut rng(1)), Error::NonFiniteEntry { .. });
}
