//! The three stages against the back end's own driver, which is `dsyevd` on LAPACK.

use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::linalg::{orthogonal_factor, symmetric_product};

fn symmetric(size: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Array2<f64> {
    let upper = Array2::from_shape_fn((size, size), |(i, j)| entry(i, j));
    Array2::from_shape_fn((size, size), |(i, j)| upper[[i.min(j), i.max(j)]])
}

fn hard_matrices(size: usize) -> Vec<(&'static str, Array2<f64>)> {
    let mut rng = ChaCha8Rng::seed_from_u64(size as u64);
    let random = symmetric(size, |_, _| rng.random_range(-1.0..1.0));
    let q = orthogonal_factor(random.clone()).unwrap().0;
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
            let scale = Invariants::of(matrix.view()).scale;
            for solver in [in_stages::<8>, in_stages::<16>, in_stages::<32>, in_stages::<64>] {
                let values: Vec<f64> = solver(matrix.view(), scale).unwrap().iter().map(|x| x * scale).collect();
                assert_agrees(name, &matrix, &values);
            }
        }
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
    let matrix = hard_matrices(601).pop().unwrap().1;
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| in_stages::<8>(matrix.view(), 1.0).unwrap())
    };
    assert_eq!(on(1), on(2));
    assert_eq!(on(1), on(8));
}

#[test]
fn wrong_eigenvalues_fail_verification() {
    let invariants = Invariants::of(ndarray::array![[0.0, 1.0], [1.0, 0.0]].view());
    assert!(invariants.verify(vec![-1.0, 1.0]).is_ok());
    for wrong in [vec![1.0, 1.0], vec![-1.000001, 1.000001], vec![f64::NAN, 1.0]] {
        assert!(matches!(invariants.verify(wrong), Err(Error::Backend { .. })));
    }
}
