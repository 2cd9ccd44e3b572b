//! `Symmetric` and its functions.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{relu, tanh};
use gep::ndarray::{Array2, ShapeBuilder, arr0, array, s};
use gep::prelude::*;
use gep::{Backend, Entries, Error, Goe, Haar, Law, Spectrum, Symmetric, TridiagonalGoe, Wigner};
use proptest::prelude::*;

use crate::common::*;

#[test]
fn special_matrices_have_the_right_eigenvalues() {
    let descending: Vec<f64> = (1..=33).rev().map(f64::from).collect();
    let ones = |size: usize| Symmetric::from_array(&Array2::ones((size, size))).unwrap();
    let spectrum_of_ones = |size: usize| [vec![0.0; size - 1], vec![size as f64]].concat();
    let cases = [
        (diagonal(&[-3.0]), vec![-3.0]),
        (diagonal(&[0.0; 70]), vec![0.0; 70]),
        (diagonal(&[1.0; 70]), vec![1.0; 70]),
        (diagonal(&descending), (1..=33).map(f64::from).collect()),
        (ones(5), spectrum_of_ones(5)),
        (ones(200), spectrum_of_ones(200)),
    ];

    for (matrix, expected) in cases {
        for scale in [1.0, 1e-150, 1e150, 1e-300, 1e300] {
            let scaled = matrix.times(scale).unwrap();
            let tolerance = 1e-13 * scale * expected[expected.len() - 1].abs();
            let expected: Vec<f64> = expected.iter().map(|value| value * scale).collect();
            all_close(scaled.spectrum().unwrap().eigenvalues(), &expected, tolerance);
            arrays_close(&scaled.spectral(|x| x).unwrap().view(), &scaled.view(), tolerance);
        }
    }

    fails!(ones(3).times(f64::MAX).unwrap().spectrum(), Error::Overflow { .. });
}

#[test]
fn a_rotation_keeps_known_eigenvalues() {
    for size in [31, 100, 777] {
        let values: Vec<f64> = (0..size).map(|i| (f64::from(i) / f64::from(size)).powi(3) - 0.3).collect();
        let matrix = diagonal(&values).conjugated(&Haar::new(values.len()).unwrap().sample(&mut rng(1))).unwrap();
        all_close(matrix.spectrum().unwrap().eigenvalues(), &values, 1e-13);

        let eigen = matrix.eigen().unwrap();
        let scaled = &eigen.eigenvectors() * &gep::ndarray::aview1(&values);
        arrays_close(&matrix.view().dot(&eigen.eigenvectors()), &scaled, 1e-13);
    }
}

#[test]
fn asymmetry_from_rounding_is_accepted() {
    let q = Haar::new(400).unwrap().sample(&mut rng(1));
    let scaled = &q * &gep::ndarray::Array1::linspace(-1.0, 3.0, 400);
    let single = scaled.mapv(|x| x as f32).dot(&q.t().mapv(|x| x as f32)).mapv(f64::from);
    for product in [scaled.dot(&q.t()), single] {
        assert_ne!(product, product.t());
        let matrix = Symmetric::from_array(&product).unwrap();
        assert_eq!(matrix.view(), matrix.view().t());
        close(matrix.spectrum().unwrap().quantile(1.0), 3.0, 1e-5);
    }
}

#[test]
fn the_standard_traits_reach_the_entries_without_a_copy() {
    let array = array![[1.0, 2.0, 3.0], [2.0, 4.0, 5.0], [3.0, 5.0, 6.0]];
    let matrix = Symmetric::from_array(&array).unwrap();
    for ((row, column), &entry) in array.indexed_iter() {
        assert_eq!(matrix[[row, column]], entry);
        assert_eq!(matrix[(row, column)], entry);
    }
    assert_eq!(matrix.as_ref(), &array);

    let address = matrix.as_ref().as_ptr();
    let owned = Array2::from(matrix);
    assert_eq!(owned.as_ptr(), address);
    assert_eq!(owned, array);
}

#[test]
#[should_panic(expected = "out of bounds")]
fn an_index_does_not_run_on_into_the_next_row() {
    let _entry = goe(3, 1)[[0, 3]];
}

#[test]
fn ensembles_serve_as_keys_and_draws_compare() {
    fn distinct<T: Eq + Hash>(values: [T; 3]) -> usize {
        HashSet::from(values).len()
    }
    assert_eq!(distinct([2, 3, 2].map(|size| Goe::new(size).unwrap())), 2);
    assert_eq!(distinct([2, 3, 2].map(|size| Haar::new(size).unwrap())), 2);
    assert_eq!(distinct([2, 3, 2].map(|size| TridiagonalGoe::new(size).unwrap())), 2);
    assert_eq!(distinct([Backend::Lapack, Backend::Embedded, gep::backend()]), 2);

    let draw = |seed| TridiagonalGoe::new(5).unwrap().sample(&mut rng(seed));
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
}

#[test]
fn bad_arrays_are_named() {
    let from = |array: Array2<f64>| Symmetric::from_array(&array);
    fails!(from(array![[1.0, 2.0], [2.001, 1.0]]), Error::NotSymmetric { row: 0, column: 1, .. });
    fails!(
        from(array![[1e7, 0.0, 0.0], [0.0, 1.0, 2.0], [0.0, 3.0, 1.0]]),
        Error::NotSymmetric { row: 1, column: 2, .. }
    );
    fails!(from(array![[f64::NAN, 1.0], [1.0, 2.0]]), Error::NonFiniteEntry { row: 0, column: 0, .. });
    fails!(from(array![[0.0, 1.0], [f64::INFINITY, 2.0]]), Error::NonFiniteEntry { row: 1, column: 0, .. });
    fails!(from(Array2::zeros((0, 0))), Error::Empty { .. });
    fails!(from(Array2::zeros((2, 3))), Error::NotSquare { rows: 2, columns: 3 });
    fails!(Symmetric::from_array(&arr0(1.0).broadcast((1_000_000, 1_000_000)).unwrap()), Error::TooLarge { .. });
    fails!(goe(2, 1).plus(&goe(3, 1)), Error::SizeMismatch { expected: 2, found: 3, .. });

    let matrix = from(array![[1.0, 1.0, 1.0], [1.0, 1.0, -1.0], [1.0, -1.0, 1.0]]).unwrap();
    fails!(matrix.entrywise_unscaled(f64::sqrt), Error::NonFiniteImage { row: 2, column: 1, x: -1.0, .. });
    fails!(matrix.spectral(f64::sqrt), Error::NonFiniteFunction { .. });
}

#[test]
fn a_singular_covariance_has_a_square_root() {
    let factor = goe(40, 1).into_array().slice_move(s![.., ..10]);
    let covariance = Symmetric::try_from(factor.dot(&factor.t())).unwrap();
    let root = covariance.spectral(f64::sqrt).unwrap();
    arrays_close(&root.view().dot(&root.view()), &covariance.view(), 1e-13);
}

/// XᵀX, multiplied in `f32`.
fn single_product(rows: &Array2<f64>) -> Array2<f64> {
    let rows = rows.mapv(|x| x as f32);
    rows.t().dot(&rows).mapv(f64::from)
}

/// The mass that a spectrum cannot tell from an atom at `location`, where no eigenvalue is clearly below it.
fn mass_at(spectrum: &Spectrum, location: f64) -> f64 {
    1.0 - spectrum.ks_distance(&Law::point_mass(location).unwrap())
}

#[test]
fn a_product_in_single_precision_keeps_its_null_space() {
    let rows = normal_rows(100, 300, 1);
    let law = Law::marchenko_pastur(3.0).unwrap();
    let double = Symmetric::try_from(rows.t().dot(&rows) / 100.0).unwrap();
    let expected = double.spectrum().unwrap();

    let product = single_product(&rows);
    let scaled_in_single = Symmetric::try_from(product.mapv(|x| f64::from(x as f32 / 100.0))).unwrap();
    let scaled_in_double = Symmetric::try_from(&product / 100.0).unwrap();
    let scaled_as_matrix = Symmetric::from_array(&product).unwrap().times(0.01).unwrap();
    let rotated = scaled_in_double.conjugated(&Haar::new(300).unwrap().sample(&mut rng(2))).unwrap();

    for matrix in [scaled_in_single, scaled_in_double, scaled_as_matrix, rotated] {
        let spectrum = matrix.spectrum().unwrap();
        close(spectrum.ks_distance(&law), expected.ks_distance(&law), 1e-5);
        close(spectrum.expectation(f64::sqrt).unwrap(), expected.expectation(f64::sqrt).unwrap(), 1e-6);
        close(spectrum.law().sample_covariance(0.5).unwrap().cdf(0.0), 2.0 / 3.0, 1e-14);

        let root = matrix.spectral(f64::sqrt).unwrap();
        arrays_close(&root.view().dot(&root.view()), &matrix.view(), 1e-6);
        close(mass_at(&matrix.spectral(tanh).unwrap().spectrum().unwrap(), 0.0), 2.0 / 3.0, 1e-14);
    }
}

#[test]
fn exact_matrices_keep_their_small_eigenvalues() {
    // The least eigenvalue of each is below 1e-7 of the greatest, and well above the rounding of f64.
    let hilbert = Array2::from_shape_fn((8, 8), |(i, j)| 1.0 / (i + j + 1) as f64);
    let pascal = Array2::from_shape_fn((11, 11), |(i, j)| (1..=j).fold(1.0, |c, k| c * (i + k) as f64 / k as f64));
    let graded = Array2::from_diag(&array![1.3e-9_f32, 0.37, 0.71, 1.9, 2.3].mapv(f64::from));
    for array in [&pascal / 7.0, &hilbert * 360_360.0, hilbert, pascal, graded] {
        let matrix = Symmetric::from_array(&array).unwrap();
        let spectrum = matrix.spectrum().unwrap();
        assert!(spectrum.quantile(0.0) < 1e-7 * spectrum.quantile(1.0));
        assert_eq!(mass_at(&spectrum, 0.0), 0.0);
    }
}

#[test]
fn sigma_sees_discrete_entries_exactly() {
    let signs = Wigner::new(1000, Entries::Rademacher).unwrap().sample(&mut rng(1));
    for matrix in [Symmetric::from_array(&signs.view()).unwrap(), signs] {
        assert_eq!(matrix.entrywise_scaled(f64::floor).unwrap(), matrix);
        assert_eq!(matrix.entrywise_scaled(|x| f64::from(x >= 1.0)).unwrap(), matrix.entrywise_unscaled(relu).unwrap());
    }
    for size in 20..60 {
        let sparse = Wigner::new(size, Entries::Sparse { density: 0.3 }).unwrap().sample(&mut rng(1));
        let exact = |x: f64| if x == 0.0 || x.abs() == 1.0 / 0.3f64.sqrt() { x } else { f64::NAN };
        assert_eq!(sparse.entrywise_scaled(exact).unwrap(), sparse);
    }
}

#[test]
fn each_entry_of_a_triangle_is_mapped_once() {
    let x = goe(300, 1);
    let calls = AtomicUsize::new(0);
    let counted = |x: f64| {
        calls.fetch_add(1, Ordering::Relaxed);
        x.sin()
    };
    let y = x.entrywise_scaled(counted).unwrap();
    assert_eq!(calls.into_inner(), 300 * 301 / 2);
    arrays_close(&y.view(), &x.view().mapv(|x| (x * 300f64.sqrt()).sin() / 300f64.sqrt()), 1e-15);
}

#[test]
fn the_split_sums_to_the_image() {
    let x = goe(50, 1);
    let split = x.split(|x| 2.0 + 3.0 * x + 4.0 * (x * x - 1.0) + he3(x)).unwrap();
    let term = |sigma: fn(f64) -> f64| x.entrywise_scaled(sigma).unwrap().into_array();
    arrays_close(&split.mean.view(), &term(|_| 2.0), 1e-13);
    arrays_close(&split.linear.view(), &term(|x| 3.0 * x), 1e-13);
    arrays_close(&split.quadratic.view(), &term(|x| 4.0 * (x * x - 1.0)), 1e-13);
    arrays_close(&split.remainder.view(), &term(he3), 1e-13);
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn memory_order_does_not_matter(size in 1..70_usize, seed: u64) {
        let matrix = goe(size, seed);
        let mut wide = Array2::zeros((2 * size, 3 * size).f());
        wide.slice_mut(s![..;2, ..;-3]).assign(&matrix.view());
        let reversed = matrix.view().slice(s![.., ..;-1]).as_standard_layout().into_owned();
        for view in [matrix.view().t(), wide.slice(s![..;2, ..;-3]), reversed.slice(s![.., ..;-1])] {
            assert_eq!(Symmetric::from_array(&view).unwrap().spectrum().unwrap(), matrix.spectrum().unwrap());
            arrays_close(&matrix.conjugated(&view).unwrap().view(), &view.dot(&view).dot(&view), 1e-12);
            arrays_close(&matrix.apply(view).unwrap(), &view.dot(&view), 1e-12);
        }
        assert_eq!(Symmetric::try_from(wide.slice_move(s![..;2, ..;-3])).unwrap(), matrix);
    }

    #[test]
    fn rounding_is_that_of_the_source(
        size in 7..60_usize,
        rank in 1..7_usize,
        mean in prop_oneof![Just(0.0), 0.0..3.0],
        exponent in prop_oneof![Just(0.0), -150.0..150.0],
        penalty in prop_oneof![Just(0.0), 0.0..1.0],
        seed: u64,
    ) {
        let rows = normal_rows(rank, size, seed) + mean;
        let scale = 10f64.powf(exponent);
        let spectrum = |product: Array2<f64>, shift: f64| {
            let shifted = (product / 3.0 + shift * Array2::<f64>::eye(size)) * scale;
            Symmetric::try_from(shifted).unwrap().spectrum().unwrap()
        };

        let null_share = 1.0 - rank as f64 / size as f64;
        assert!(mass_at(&spectrum(single_product(&rows), penalty), penalty * scale) >= null_share - 1e-14);
        assert_eq!(mass_at(&spectrum(rows.t().dot(&rows), 1e-9), 0.0), 0.0);
    }

    #[test]
    fn only_the_spectral_calculus_is_equivariant(size in 8..50_usize, seed: u64) {
        let x = goe(size, seed);
        let q = Haar::new(size).unwrap().sample(&mut rng(!seed));
        let rotate = |matrix: &Symmetric| matrix.conjugated(&q).unwrap();

        let rotated_first = rotate(&x).spectral(tanh).unwrap();
        let rotated_last = rotate(&x.spectral(tanh).unwrap());
        arrays_close(&rotated_first.view(), &rotated_last.view(), 1e-13);

        let rotated_first = rotate(&x).entrywise_scaled(relu).unwrap();
        let rotated_last = rotate(&x.entrywise_scaled(relu).unwrap());
        let gap = rotated_first.minus(&rotated_last).unwrap();
        assert!(gap.spectrum().unwrap().moment(2) > 1e-3);
    }
}
