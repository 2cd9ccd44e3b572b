//! The solvers against the back end's own driver, which is `dsyevd` on LAPACK, and against known spectra.

use std::f64::consts::TAU;

use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::error::Error;
use crate::linalg::{gram, product, rotation, symmetric_product};

fn symmetric(size: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Array2<f64> {
    let upper = Array2::from_shape_fn((size, size), |(i, j)| entry(i, j));
    Array2::from_shape_fn((size, size), |(i, j)| upper[[i.min(j), i.max(j)]])
}

fn hard_matrices(size: usize) -> Vec<(&'static str, Array2<f64>)> {
    let mut rng = ChaCha8Rng::seed_from_u64(size as u64);
    let random = symmetric(size, |_, _| rng.random_range(-1.0..1.0));
    let q = rotation(size, &|index, vector| vector.copy_from_slice(&random.row(index).to_vec()[index..])).unwrap();
    let rotated = |value: &dyn Fn(usize) -> f64| {
        let scaled = Array2::from_shape_fn((size, size), |(i, j)| q[[i, j]] * value(j));
        symmetric_product(1.0, scaled.view(), q.view()).unwrap()
    };
    let grade = |i: usize| 10f64.powf(-20.0 * i as f64 / size as f64);
    let tridiagonal = |d: &dyn Fn(usize) -> f64, e: &dyn Fn(usize) -> f64| {
        symmetric(size, |i, j| if i == j { d(i) } else { e(i) * f64::from(i + 1 == j) })
    };
    vec![
        ("clustered", rotated(&|j| (j % 3) as f64 + 1e-14 * j as f64)),
        ("geometric", rotated(&grade)),
        ("graded", symmetric(size, |i, j| random[[i, j]] * grade(i) * grade(j))),
        ("graded upwards", symmetric(size, |i, j| random[[i, j]] / grade(i) / grade(j))),
        ("rank one", symmetric(size, |i, j| random[[0, i]] * random[[0, j]])),
        ("ones", symmetric(size, |_, _| 1.0)),
        ("banded", symmetric(size, |i, j| random[[i, j]] * f64::from(i.abs_diff(j) < 6))),
        ("zero", symmetric(size, |_, _| 0.0)),
        ("path", tridiagonal(&|_| 0.0, &|_| 1.0)),
        ("Clement", tridiagonal(&|_| 0.0, &|i| (((i + 1) * (size - i - 1)) as f64).sqrt())),
        (
            "glued Wilkinson",
            tridiagonal(&|i| (i % 21).abs_diff(10) as f64, &|i| if i % 21 == 20 { 1e-12 } else { 1.0 }),
        ),
        ("nearly diagonal", tridiagonal(&|i| (i % 2) as f64, &|_| 2e-17)),
        ("nearly the identity", tridiagonal(&|_| 1.0, &|_| 2e-17)),
        ("random", random),
    ]
}

fn assert_agrees(name: &str, matrix: &Array2<f64>, found: &[f64]) {
    let expected = backend::eigenvalues(matrix.clone()).unwrap();
    let tolerance = (matrix.nrows() as f64 * f64::EPSILON).max(1e-13) * largest_magnitude(&expected);
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        assert!((found - expected).abs() <= tolerance, "{name}, N = {}: {found} against {expected}", matrix.nrows());
    }
}

#[test]
fn every_band_width_agrees_with_the_driver() {
    for size in [1, 2, 3, 17, 33, 64, 65, 131, 290] {
        for (name, matrix) in hard_matrices(size) {
            for half_width in [16, 32, 64] {
                let double = Triangle::<f64>::with_band(size, half_width).unwrap().filled_from(matrix.view());
                let double = double.solve(Triangle::in_stages).unwrap();
                assert_agrees(name, &matrix, &double);

                let shrunk = &matrix / largest_magnitude(&double).max(1.0);
                let single = Triangle::<f32>::with_band(size, half_width).unwrap().filled_from(shrunk.view());
                assert_agrees_in_single(name, &shrunk, &single.solve(Triangle::in_stages).unwrap());
            }
        }
    }
}

fn assert_agrees_in_single(name: &str, matrix: &Array2<f64>, found: &[f64]) {
    let expected = backend::eigenvalues(matrix.clone()).unwrap();
    let gap = found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs()).fold(0.0, f64::max);
    let tolerance = SINGLE_RESOLUTION * largest_magnitude(&expected);
    assert!(gap <= tolerance, "{name}, N = {}: {gap} against {tolerance}", matrix.nrows());
}

#[test]
fn large_matrices_agree_in_single_precision() {
    for (name, matrix) in hard_matrices(1031) {
        let matrix = &matrix / largest_magnitude(crate::linalg::flat(&matrix)).max(1.0);
        assert_agrees_in_single(name, &matrix, &Triangle::<f32>::of(matrix.view()).unwrap().eigenvalues().unwrap());
    }
}

#[test]
fn large_matrices_agree_with_the_driver() {
    for (name, matrix) in hard_matrices(1031) {
        assert_agrees(name, &matrix, &eigenvalues(matrix.view()).unwrap());
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let matrix = hard_matrices(690).pop().unwrap().1;
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let double = || Triangle::<f64>::of(matrix.view()).unwrap().solve(Triangle::in_stages).unwrap();
        let single = || Triangle::<f32>::of(matrix.view()).unwrap().solve(Triangle::in_stages).unwrap();
        [pool.install(double), pool.install(single)]
    };
    assert_eq!(on(1), on(2));
    assert_eq!(on(1), on(8));
}

/// H·diag(`values`)·H, where H is the orthogonal matrix of the Hartley transform, in O(N²) operations.
///
/// With θ = 2πk/N, entry (i, j) is the mean over k of λₖ·(cos (i − j)θ + sin (i + j)θ).
fn with_spectrum(values: &[f64]) -> Array2<f64> {
    let size = values.len();
    let transform = |wave: fn(f64) -> f64| -> Vec<f64> {
        let table: Vec<f64> = (0..size).map(|k| wave(TAU * k as f64 / size as f64) / size as f64).collect();
        (0..size).map(|m| values.iter().enumerate().map(|(k, value)| value * table[k * m % size]).sum()).collect()
    };
    let cosines = transform(f64::cos);
    let sines = transform(f64::sin);
    Array2::from_shape_fn((size, size), |(i, j)| cosines[i.abs_diff(j)] + sines[(i + j) % size])
}

/// The blocks of the first stage widen at 1500 and 3000, and its band at 4000.
#[test]
fn known_spectra_are_found_past_each_change_of_blocks() {
    for size in [1511, 3001, 4003] {
        let mut rng = ChaCha8Rng::seed_from_u64(size);
        let mut expected: Vec<f64> = (0..size).map(|_| rng.random_range(-1.0..1.0)).collect();
        let found = eigenvalues(with_spectrum(&expected).view()).unwrap();

        expected.sort_by(f64::total_cmp);
        assert_eq!(found.len(), expected.len());
        for (found, exact) in found.iter().zip(&expected) {
            assert!((found - exact).abs() <= size as f64 * f64::EPSILON, "N = {size}: {found} against {exact}");
        }
    }
}

/// Asserts what defines eigenpairs, AQ = QΛ and QᵀQ = I, to the solver's resolution.
fn assert_eigenpairs(name: &str, matrix: &Array2<f64>) {
    let size = matrix.nrows();
    let matrix = Invariants::of(matrix.view()).unwrap().normalize(matrix.view()).unwrap();
    let (values, q) = vectors::eigenpairs(matrix.clone()).unwrap();
    assert!(values.is_sorted(), "{name}, N = {size}");

    let residual = product(matrix.view(), q.view()).unwrap() - &q * &ndarray::aview1(&values);
    let overlaps = gram(1.0, q.t()).unwrap() - Array2::<f64>::eye(size);
    let tolerance = resolution(&values);
    assert!(residual.iter().all(|entry| entry.abs() <= tolerance), "{name}, N = {size}: not eigenvectors");
    assert!(overlaps.iter().all(|entry| entry.abs() <= 1e-13), "{name}, N = {size}: not orthonormal");
}

#[test]
fn eigenvectors_of_hard_matrices_are_accurate() {
    for size in [1, 2, 3, 17, 33, 64, 131, 290, 531] {
        for (name, matrix) in hard_matrices(size) {
            assert_eigenpairs(name, &matrix);
        }
    }
}

/// Entries of every magnitude, and repeated ones, put the roots of the secular equation very near its poles.
#[test]
fn eigenvectors_of_random_tridiagonal_matrices_are_accurate() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for case in 0..2000 {
        let size = rng.random_range(2..60);
        let decades = rng.random_range(0.0..20.0);
        let levels = rng.random_range(1..5);
        let matrix = symmetric(size, |i, j| {
            let small = rng.random_range(-1.0..1.0) * 10f64.powf(-decades * rng.random::<f64>());
            match i.abs_diff(j) {
                0 => f64::from(rng.random_range(0..levels)) + small,
                1 => small,
                _ => 0.0,
            }
        });
        assert_eigenpairs(&format!("case {case}"), &matrix);
    }
}

#[test]
fn wrong_eigenvalues_fail_verification() {
    let invariants = Invariants::of(ndarray::array![[0.0, 1.0], [1.0, 0.0]].view()).unwrap();
    assert!(invariants.verify(vec![-1.0, 1.0]).is_ok());
    for wrong in [vec![1.0, 1.0], vec![-1.000001, 1.000001], vec![f64::NAN, 1.0]] {
        assert!(matches!(invariants.verify(wrong), Err(Error::Backend { .. })));
    }
}
