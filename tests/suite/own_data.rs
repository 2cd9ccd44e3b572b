//! Random features on given rows.

use gep::activation::{erf, relu, sign};
use gep::check::{Quantity, Reason};
use gep::ndarray::{Array2, Axis, array, concatenate, s};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Convergence, Data, InnerProductKernel, RandomFeatures, Ridge, Scaling, Side};
use gep::{EquivalentModel, Error, Verdict};

use crate::common::*;

fn features(rows: &Array2<f64>, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::from_rows(rows).unwrap(), width).unwrap()
}

#[test]
fn laws_of_given_rows_match_the_reference() {
    for case in items(&reference("learning")["data_features"]) {
        let columns = Array2::from_shape_vec((3, 5), numbers(&case["data_d_by_n"])).unwrap();
        let (ratio, sigma) = (number(&case["n_over_p"]), function_in(case, "activation"));
        // Five samples cannot have every ratio, so the map is applied to the kernel's spectrum here.
        let spectrum = features(&columns.t().to_owned(), 1).expected_kernel(sigma).unwrap().spectrum().unwrap();
        all_close(spectrum.eigenvalues(), &numbers(&case["phi_eigenvalues"]), 1e-11);
        assert_learning_case(&spectrum.law().sample_covariance(ratio).unwrap(), case);
        if (5.0 / ratio).fract() == 0.0 {
            assert_learning_case(
                &features(&columns.t().to_owned(), (5.0 / ratio) as usize).equivalent_model(sigma).unwrap().law(),
                case,
            );
        }
    }
}

#[test]
fn unequal_norms_and_repeats_follow_the_exact_law() {
    let mut rows = normal_rows(360, 150, 1);
    rows.slice_mut(s![..;2, ..]).mapv_inplace(|x| 3.0 * x);
    let rows = concatenate![Axis(0), rows, rows.slice(s![..30, ..]), Array2::zeros((10, 150))];
    for side in [Side::Samples, Side::Features] {
        let setting = features(&rows, 600).with_side(side);
        let (model, mut rng) = (setting.equivalent_model(relu).unwrap(), rng(2));
        let bulk_size = setting.size() - model.outliers(setting.size()).len();
        all_close(&flatten(model.law().atoms()), &[0.0, (setting.size() - 360) as f64 / bulk_size as f64], 1e-12);
        for matrix in [setting.sample_nonlinear(relu, &mut rng), setting.sample_twin(&model, &mut rng)] {
            assert!(model.bulk(&matrix.unwrap().spectrum().unwrap()).ks_distance(&model.law()) < 0.025);
        }
        let shortcut = RandomFeatures::new(Data::gaussian(400, 150).unwrap(), 600).unwrap().with_side(side);
        let shortcut = shortcut.equivalent_model(|x| relu(5f64.sqrt() * x)).unwrap().law();
        assert!(setting.pooled_spectrum(relu, 1, &mut rng).unwrap().ks_distance(&shortcut) > 0.05);
    }
}

#[test]
fn the_checker_confirms_centred_rows_and_names_a_dominant_mean() {
    let rows = normal_rows(400, 100, 1);
    let report = gep::check(relu).on(features(&rows, 600)).run().unwrap();
    assert_eq!((report.verdict(), report.convergence()), (Verdict::Equivalent, Convergence::FixedSize), "{report}");
    assert!(report.to_string().contains("compared at its own size"));

    let report = gep::check(relu).on(features(&(rows + 2.0), 600)).run().unwrap();
    assert_eq!(report.reason(), Reason::BeyondTolerance { quantity: Quantity::KolmogorovDistance }, "{report}");
    assert!(report.to_string().contains("mean is dominant"));
}

#[test]
fn any_number_type_and_memory_order_is_data() {
    let pixels = Array2::from_shape_fn((4, 6), |(i, j)| (37 * i * i + 11 * j) as u8);
    let kernel = |data: gep::Result<Data>| RandomFeatures::new(data.unwrap(), 3).unwrap().expected_kernel(erf).unwrap();
    assert_eq!(kernel(Data::from_rows(&pixels.t())), kernel(Data::from_rows(&pixels.t().mapv(f32::from))));
    fails!(Data::from_rows(&gep::ndarray::array![[1.0, f32::NAN]]), Error::NonFiniteEntry { row: 0, column: 1, .. });
}

#[test]
fn given_rows_are_refused_where_there_is_no_theory() {
    let rows = normal_rows(6, 4, 1);
    let setting = features(&rows, 5);
    fails!(InnerProductKernel::new(Data::from_rows(&rows).unwrap()), Error::Unsupported { .. });
    fails!(setting.equivalent_model(sign).unwrap().ridge(Ridge::new(0.1)), Error::Unsupported { .. });
    fails!(setting.simulate_ridge(sign, Ridge::new(0.1), &mut rng(1)), Error::Unsupported { .. });
    fails!(
        gep::check(relu).on(&setting).against(EquivalentModel::new(0.0, 1.0, 1.0).unwrap()).run(),
        Error::Unsupported { .. }
    );
}

#[test]
fn a_twin_needs_the_model_of_its_own_rows() {
    let rows = normal_rows(30, 8, 1);
    let model = features(&rows, 20).equivalent_model(relu).unwrap();
    let mut nudged = rows.clone();
    nudged[[29, 7]] += 1e-3;
    for other in [&rows * 2.0, nudged, normal_rows(31, 8, 1)] {
        fails!(features(&other, 20).sample_twin(&model, &mut rng(1)), Error::Unsupported { .. });
    }
    // The kernel depends on neither the width nor the copy of the rows.
    assert_eq!(features(&rows, 50).sample_twin(&model, &mut rng(1)).unwrap().size(), 30);
}

#[test]
fn scaling_undoes_any_units() {
    // Whatever the columns' offsets and units, the result is that of the plain formula on the rows without them.
    let mut rng = rng(3);
    for seed in 0..20 {
        let plain = normal_rows(rng.random_range(2..40), rng.random_range(1..6), seed);
        let centred = &plain - &plain.mean_axis(Axis(0)).unwrap();
        let units = plain.row(0).mapv(|_| 10.0_f64.powf(rng.random_range(-200.0..200.0)));
        let offset = rng.random_range(-1e3..1e3);

        let rows = ((&plain + offset) * &units).reversed_axes().as_standard_layout().into_owned().reversed_axes();
        let scaled = Scaling::by_column(&rows).unwrap().apply(&rows).unwrap();
        arrays_close(&scaled, &(&centred / &plain.std_axis(Axis(0), 0.0)), 1e-9);

        let rows = (&plain + offset) * units[0];
        let scaled = Scaling::overall(&rows).unwrap().apply(&rows).unwrap();
        arrays_close(&scaled, &(&centred / centred.pow2().mean().unwrap().sqrt()), 1e-9);
    }
}

#[test]
fn scaling_leaves_constant_columns_at_zero_and_refuses_bad_rows() {
    let rows = array![[0.1, 0.3], [0.1, 0.1 + 0.2], [0.1, 0.3]];
    let scaling = Scaling::by_column(&rows).unwrap();
    arrays_close(&scaling.apply(&rows).unwrap(), &Array2::zeros((3, 2)), 1e-16);

    fails!(scaling.apply(&array![[1_u8]]), Error::SizeMismatch { .. });
    fails!(scaling.apply(&array![[1.0, f64::NAN]]), Error::NonFiniteEntry { .. });
    fails!(Scaling::overall(&array![[f64::MAX], [f64::MIN]]), Error::Overflow { .. });
    fails!(Scaling::overall(&Array2::<f32>::zeros((0, 3))), Error::Empty { .. });
}
