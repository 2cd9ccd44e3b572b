//! The expected kernel of random features on given rows.

use std::f64::consts::PI;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::step;
use gep::ndarray::{Array2, Axis, array};
use gep::rand::RngExt;
use gep::setting::{Data, RandomFeatures};

use crate::common::*;

fn features(rows: &Array2<f64>, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::from_rows(rows).unwrap(), width).unwrap()
}

/// The scales of two rows, and the angle between them.
#[derive(Clone, Copy, Debug)]
struct Pair {
    first: f64,
    second: f64,
    angle: f64,
}

impl Pair {
    fn of(rows: &Array2<f64>, i: usize, j: usize) -> Self {
        let length = |factor_i: f64, factor_j: f64| {
            let squares = rows.row(i).into_iter().zip(rows.row(j)).map(|(a, b)| (factor_i * a + factor_j * b).powi(2));
            (squares.sum::<f64>() / rows.ncols() as f64).sqrt()
        };
        let first = length(1.0, 0.0);
        let second = length(0.0, 1.0);
        Self { first, second, angle: 2.0 * length(second, -first).atan2(length(second, first)) }
    }

    /// Φ for a σ that has a closed form.
    fn closed_form(self, name: &str) -> f64 {
        let Self { first, second, angle } = self;
        let product = first * second;
        match name {
            _ if product == 0.0 => 0.0,
            "sign" => 1.0 - 2.0 * angle / PI,
            "step" => 0.5 - 0.5 * angle / PI,
            "relu" => product * (angle.sin() + (PI - angle) * angle.cos()) / (2.0 * PI),
            "erf" => {
                2.0 / PI * (product * angle.cos() / ((first * first + 0.5) * (second * second + 0.5)).sqrt()).asin()
            }
            other => panic!("{other} has no closed form"),
        }
    }
}

/// Asserts the documented accuracy of every entry.
#[track_caller]
fn assert_kernel(rows: &Array2<f64>, sigma: impl Fn(f64) -> f64 + Sync, expected: impl Fn(Pair) -> f64) {
    let kernel = features(rows, 1).expected_kernel(sigma).unwrap();
    let sizes: Vec<f64> = (0..rows.nrows()).map(|i| expected(Pair::of(rows, i, i)).sqrt()).collect();
    for ((i, j), &found) in kernel.view().indexed_iter().filter(|((i, j), _)| j <= i) {
        let pair = Pair::of(rows, i, j);
        let expected = expected(pair);
        assert!((found - expected).abs() <= 1e-6 * sizes[i] * sizes[j], "{pair:?}: {found:e} is not {expected:e}");
    }
}

/// Rows of unequal norms, then zero, repeated, proportional, opposite and nearly repeated ones.
fn awkward_rows() -> Array2<f64> {
    let mut rows = normal_rows(16, 5, 1);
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
            assert_kernel(&(awkward_rows() * scale), function(name), |pair| pair.closed_form(name));
        }
    }
}

/// Rows whose lengths are spread evenly over some `decades`, and one row of zeros.
fn unequal_rows(samples: usize, inputs: usize, decades: f64) -> Array2<f64> {
    let mut rng = rng(3);
    let mut rows = normal_rows(samples, inputs, 1);
    rows.rows_mut().into_iter().for_each(|mut row| row *= 10f64.powf(decades * rng.random_range(-0.5..0.5)));
    rows.row_mut(samples / 2).fill(0.0);
    rows
}

#[test]
fn many_unequal_rows_match_closed_forms_closely() {
    for (inputs, decades) in [(200, 0.0), (20, 0.5), (20, 2.0)] {
        let rows = unequal_rows(400, inputs, decades);
        for name in ["relu", "sign", "erf"] {
            let kernel = features(&rows, 1).expected_kernel(function(name)).unwrap();
            let kernel = kernel.view();
            // A smooth σ's series ends where the squares of the remaining terms sum to 1e-14. That shows beside a far
            // longer row, whose own terms go on.
            let tolerance = if name == "erf" && decades > 0.0 { 1e-7 } else { 1e-12 };
            for ((i, j), &found) in kernel.indexed_iter().filter(|((i, j), _)| j <= i) {
                let size = (kernel[[i, i]] * kernel[[j, j]]).sqrt();
                close(found, Pair::of(&rows, i, j).closed_form(name), tolerance * size);
            }
        }
    }
}

#[test]
fn an_entry_does_not_depend_on_the_other_rows() {
    // Two rows are expanded at their own scales. Among many, they are interpolated wherever that is accurate.
    let functions: [fn(f64) -> f64; 4] =
        [|x| step(x - 2.0), |x| (7.0 * x).cos(), |x| (3.0 * x).round(), |x| (0.5 * x).exp()];
    for inputs in [4, 30] {
        let rows = unequal_rows(300, inputs, 0.7);
        for sigma in functions {
            let whole = features(&rows, 1).expected_kernel(sigma).unwrap();
            for i in (1..300).step_by(7) {
                let alone = features(&rows.select(Axis(0), &[i - 1, i]), 1).expected_kernel(sigma).unwrap();
                let size = (alone.view()[[0, 0]] * alone.view()[[1, 1]]).sqrt();
                close(whole.view()[[i, i - 1]], alone.view()[[0, 1]], 1e-8 * size);
                close(whole.view()[[i, i]], alone.view()[[1, 1]], 1e-11 * alone.view()[[1, 1]]);
            }
        }
    }
}

#[test]
fn rough_functions_match_the_reference() {
    for case in items(&reference("kernels")) {
        let [first, second, angle, scale, expected] =
            ["first", "second", "angle", "scale", "entry"].map(|field| number(&case[field]));
        let rows = array![[first, 0.0], [second * angle.cos(), second * angle.sin()]] * 2f64.sqrt();
        let sigma = match case["sigma"].as_str().unwrap() {
            "hard_shrink" => |x: f64| if x.abs() > 0.5 { x } else { 0.0 },
            name => function(name),
        };
        let kernel = features(&rows, 1).expected_kernel(sigma).unwrap();
        assert!((kernel.view()[[0, 1]] - expected).abs() <= 1e-6 * scale, "{case}: {kernel:?}");
    }
}

#[test]
fn nearly_parallel_pairs_take_no_calls_of_their_own() {
    let mut rng = rng(2);
    let uncentred = normal_rows(800, 4, 1) + 5.0;
    let one_hot = Array2::from_shape_fn((2000, 10), |(i, j)| f64::from(i % 10 == j));
    let weighted = Array2::from_shape_fn((400, 3), |(i, j)| f64::from(i % 3 == j) * rng.random_range(-3.0..3.0));

    for rows in [uncentred, one_hot, weighted] {
        let calls = AtomicUsize::new(0);
        let counted = |x| {
            calls.fetch_add(1, Ordering::Relaxed);
            step(x)
        };
        assert_kernel(&rows, counted, |pair| pair.closed_form("step"));
        // One integral of σ takes over 2000 calls, and each row is nearly parallel to more than a hundred others.
        let calls = calls.into_inner();
        assert!(calls < 30_000 * rows.nrows(), "{calls} calls for {} rows", rows.nrows());
    }
}

#[test]
fn repeated_rows_repeat_their_entries() {
    let rows = (normal_rows(150, 8, 1) + 0.7).select(Axis(0), &(0..150).chain(0..50).collect::<Vec<_>>());
    let kernel = features(&rows, 1).expected_kernel(function("relu")).unwrap();
    let kernel = kernel.view();
    for ((i, j), &entry) in kernel.indexed_iter().filter(|((i, _), _)| *i < 50) {
        close(entry, kernel[[150 + i, j]], 4.0 * f64::EPSILON * (kernel[[i, i]] * kernel[[j, j]]).sqrt());
    }
}

#[test]
fn proportional_rows_keep_their_null_space() {
    // ReLU is homogeneous, so the features of the first three rows are proportional.
    let rows = array![[1.0, 2.0], [0.3, 0.6], [7.0, 14.0], [1.0, 2.1]];
    let spectrum = features(&rows, 1).expected_kernel(function("relu")).unwrap().spectrum().unwrap();
    all_close(&spectrum.eigenvalues()[..2], &[0.0; 2], 1e-13 * spectrum.eigenvalues()[3]);
}

#[test]
fn a_singular_function_of_proportional_rows() {
    // E|z|^p = 2^(p/2)·Γ((p + 1)/2)/√π, here with p = −0.6.
    let moment = 2f64.powf(-0.3) * libm::tgamma(0.2) / PI.sqrt();
    let rows = array![[1.0], [2.5], [-0.3]];
    assert_kernel(&rows, |x| x.abs().powf(-0.3), |pair| moment * (pair.first * pair.second).powf(-0.3));
}

#[test]
fn a_fine_staircase_of_proportional_rows() {
    // Rounding to a step h adds noise of variance h²/12. For inputs z and 2z the two noises have correlation −¼.
    let step = 1.0 / 128.0;
    let kernel = features(&array![[1.0], [2.0]], 1).expected_kernel(|x| (x / step).round() * step).unwrap();
    close(kernel.view()[[0, 1]], 2.0 - step * step / 48.0, 1e-8);
}

#[test]
fn rounding_to_f32_changes_little() {
    assert_kernel(&awkward_rows(), |x| f64::from((x as f32).max(0.0)), |pair| pair.closed_form("relu"));
}

#[test]
fn a_large_scale_hides_no_feature() {
    // The window is 1/255 of a standard deviation wide, and σ is not constant around it.
    let sigma = |x: f64| step(x) + f64::from(10.0 < x && x < 11.0);
    let kernel = features(&array![[255.0]], 1).expected_kernel(sigma).unwrap();
    close(kernel.view()[[0, 0]], 0.5 + 3.0 * (upper_tail(10.0 / 255.0) - upper_tail(11.0 / 255.0)), 1e-12);
}

#[test]
fn a_narrow_window_is_seen_by_parallel_rows() {
    // σ(z)·σ(1.02z) is 1 where both are in the window.
    let rows = array![[1.0], [1.02], [-1.0]];
    let kernel = features(&rows, 1).expected_kernel(|x| f64::from(1.01 < x && x < 1.05)).unwrap();
    close(kernel.view()[[0, 1]], upper_tail(1.01) - upper_tail(1.05 / 1.02), 1e-9);
    close(kernel.view()[[0, 2]], 0.0, 1e-9);
}

#[test]
fn a_narrow_window_is_seen_at_every_scale_of_a_run() {
    // Rows this far from parallel are first tried on coarse panels, whose nodes often miss the window.
    let mut rng = rng(2);
    let rows = normal_rows(60, 50, 1);
    let density = |z: f64| (-0.5 * z * z).exp() / (2.0 * PI).sqrt();
    for _ in 0..10 {
        let low = rng.random_range(0.1..2.0);
        let high = low + rng.random_range(0.015..0.04);
        let kernel = features(&rows, 1).expected_kernel(|x| x + f64::from(low < x && x < high)).unwrap();
        for (row, &entry) in rows.rows().into_iter().zip(kernel.view().diag()) {
            let scale = (row.dot(&row) / 50.0).sqrt();
            let crossed = scale * (density(low / scale) - density(high / scale));
            close(entry, scale * scale + 2.0 * crossed + upper_tail(low / scale) - upper_tail(high / scale), 1e-11);
        }
    }
}
