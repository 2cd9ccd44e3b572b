//! The expected kernel of random features on given rows.

use std::f64::consts::PI;

use gep::ndarray::Array2;
use gep::prelude::*;
use gep::setting::{Data, RandomFeatures};

use crate::common::*;

fn features(rows: &Array2<f64>, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::from_rows(rows).unwrap(), width).unwrap()
}

fn normal_rows(samples: usize, inputs: usize) -> Array2<f64> {
    let mut rng = rng(1);
    Array2::from_shape_simple_fn((samples, inputs), || rand_distr::StandardNormal.sample(&mut rng))
}

/// Φ in closed form, from the product of two rows' scales, their squares and their angle.
fn closed_form(name: &str, rows: &Array2<f64>) -> Array2<f64> {
    let scaled = rows / (rows.ncols() as f64).sqrt();
    Array2::from_shape_fn((rows.nrows(), rows.nrows()), |(i, j)| {
        let (a, b) = (scaled.row(i), scaled.row(j));
        let (first, second) = (a.dot(&a).sqrt(), b.dot(&b).sqrt());
        let length = |v: gep::ndarray::Array1<f64>| v.dot(&v).sqrt();
        let angle = 2.0 * length(&a * second - &b * first).atan2(length(&a * second + &b * first));
        match name {
            _ if first * second == 0.0 => 0.0,
            "sign" => 1.0 - 2.0 * angle / PI,
            "relu" => first * second * (angle.sin() + (PI - angle) * angle.cos()) / (2.0 * PI),
            _ => 2.0 / PI * (a.dot(&b) / ((first * first + 0.5) * (second * second + 0.5)).sqrt()).asin(),
        }
    })
}

/// Rows of unequal norms, then zero, repeated, proportional, opposite and nearly repeated ones.
fn awkward_rows() -> Array2<f64> {
    let mut rows = normal_rows(16, 5);
    let first = rows.row(0).to_owned();
    for (index, factor) in [(1, 0.0), (2, 1.0), (3, 2.5), (4, -0.3)] {
        rows.row_mut(index).assign(&(factor * &first));
    }
    for (index, size) in (5..).zip([1e-13, 1e-9, 1e-6, 1e-4, 1e-2, 0.05, 0.2]) {
        let nearby = &first + &(size * &rows.row(index));
        rows.row_mut(index).assign(&nearby);
    }
    rows.row_mut(15).mapv_inplace(|x| 1e-3 * x);
    rows
}

#[test]
fn the_expected_kernel_matches_closed_forms() {
    for name in ["relu", "sign", "erf"] {
        for scale in [1.0, 255.0] {
            let rows = awkward_rows() * scale;
            let (found, expected) =
                (features(&rows, 1).expected_kernel(function(name)).unwrap(), closed_form(name, &rows));
            for ((i, j), &value) in found.view().indexed_iter() {
                close(value, expected[[i, j]], 1e-6 * (expected[[i, i]] * expected[[j, j]]).sqrt());
            }
        }
    }
}

#[test]
fn a_narrow_window_is_seen_by_parallel_rows() {
    // σ(z)·σ(1.02z) is 1 where both are in the window.
    let rows = gep::ndarray::array![[1.0], [1.02], [-1.0]];
    let kernel = features(&rows, 1).expected_kernel(|x| f64::from(1.01 < x && x < 1.05)).unwrap();
    close(kernel.view()[[0, 1]], upper_tail(1.01) - upper_tail(1.05 / 1.02), 1e-9);
    close(kernel.view()[[0, 2]], 0.0, 1e-9);
}
