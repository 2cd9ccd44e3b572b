//! Invariant, kernel and random-feature settings, against the reference and against their own simulations.

use gep::activation::{relu, tanh};
use gep::prelude::*;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Side};
use gep::{EquivalentModel, Error, Estimate};
use serde_json::Value;

use crate::common::*;

/// Dimensions large enough that every ratio in the reference is exact.
fn times(ratio: f64) -> usize {
    (ratio * 1200.0).round() as usize
}

fn kernel(samples: usize, inputs: usize) -> InnerProductKernel {
    InnerProductKernel::new(Data::gaussian(samples, inputs).unwrap()).unwrap()
}

fn features(data: gep::Result<Data>, width: usize) -> RandomFeatures {
    RandomFeatures::new(data.unwrap(), width).unwrap()
}

/// The setting of a reference case, which is about the width × width Gram matrix.
fn feature_case(case: &Value, variances: &[f64]) -> RandomFeatures {
    let width = number(&case["p_over_d"]) * variances.len() as f64;
    let data = Data::with_covariance((width / number(&case["p_over_n"])).round() as usize, &diagonal(variances).view());
    features(data, width as usize).with_side(Side::Features)
}

#[test]
fn invariant_laws_match_the_reference() {
    let reference = &reference("symmetric")["invariant"];
    for case in items(&reference["entrywise_zero_diagonal"]) {
        let sigma = function_in(case, "sigma");
        let law = match case["mu"].as_str().unwrap() {
            "rademacher" => Invariant::new(&[-1.0, 1.0]).unwrap().equivalent_model(sigma).unwrap().law(),
            "three_atoms" => Invariant::new(&[-2.0, 0.0, 0.0, 3.0]).unwrap().equivalent_model(sigma).unwrap().law(),
            _ => {
                let model = EquivalentModel::with_input_variance(sigma, 0.5).unwrap();
                let linear = gep::Law::marchenko_pastur(0.5).unwrap().affine(model.alpha(), -model.alpha()).unwrap();
                linear.add_semicircle(model.beta().powi(2)).unwrap()
            }
        };
        assert_symmetric_case(&law, case);
    }
}

#[test]
fn kernel_laws_match_the_reference() {
    let reference = reference("learning");
    for case in items(&reference["kernel"]) {
        let setting = kernel(times(number(&case["n_over_d"])), times(1.0));
        assert_learning_case(&setting.equivalent_model(function_in(case, "activation")).unwrap().law(), case);
    }
    for case in items(&reference["kernel_outliers"]) {
        let (setting, sigma) = (kernel(times(number(&case["n_over_d"])), times(1.0)), function_in(case, "activation"));
        let mean = gep::equivalent_model(sigma).unwrap().mean();
        all_close(
            &setting.equivalent_model(|x| sigma(x) - mean).unwrap().outliers(1000),
            &numbers(&case["outliers"]),
            1e-9,
        );
    }
}

#[test]
fn feature_laws_match_the_reference() {
    let reference = reference("learning");
    for case in items(&reference["random_features"]) {
        let variances =
            if numbers(&case["covariance"]["points"]).len() == 1 { [1.0; 4] } else { [0.25, 0.25, 1.0, 2.5] };
        let model = feature_case(case, &variances.repeat(3)).equivalent_model(function_in(case, "activation")).unwrap();
        assert_learning_case(&model.law(), case);
        crate::laws::conform(&model.law(), 1e-9);
    }
    for case in items(&reference["feature_outliers"]) {
        let sigma = function_in(case, "activation");
        let mean = gep::equivalent_model(sigma).unwrap().mean();
        let model = feature_case(case, &[1.0; 12]).equivalent_model(|x| sigma(x) - mean).unwrap();
        // The reference does not look inside gaps.
        let outliers: Vec<f64> = model.outliers(1000).into_iter().filter(|&x| x > model.law().support().1).collect();
        all_close(&outliers, &case["outlier"].as_f64().map_or(vec![], |position| vec![position; 2]), 1e-9);
    }
}

/// The nonlinear matrix and its twin both follow the law, and neither follows that of swapped coefficients.
///
/// At these sizes rigidity and finite-size bias put the distance near 0.01.
fn assert_simulation_agrees(setting: impl Setting, sigma: fn(f64) -> f64) {
    let (model, mut rng) = (setting.equivalent_model(sigma).unwrap(), rng(1));
    let deviation = model.input_variance().sqrt();
    let swapped = EquivalentModel::new(model.mean(), model.beta() / deviation, model.alpha() * deviation).unwrap();
    let wrong = setting.predict(&swapped, setting.size()).unwrap().law();
    let twin = setting.sample_twin(&model, &mut rng).unwrap().spectrum().unwrap();
    for esd in [setting.pooled_spectrum(sigma, 2, &mut rng).unwrap(), twin] {
        let bulk = model.bulk(&esd);
        assert!(bulk.ks_distance(&model.law()) < 0.025, "{}", bulk.ks_distance(&model.law()));
        assert!(bulk.ks_distance(&wrong) > 0.04, "{}", bulk.ks_distance(&wrong));
    }
}

#[test]
fn every_setting_follows_its_law() {
    assert_simulation_agrees(Invariant::new(&[3.0, 5.0, 5.0, 8.0].repeat(150)).unwrap(), tanh);
    assert_simulation_agrees(kernel(600, 200), tanh);
    assert_simulation_agrees(InnerProductKernel::new(Data::spherical(600, 300).unwrap()).unwrap(), tanh);
    assert_simulation_agrees(features(Data::gaussian(600, 300), 900), relu);
    assert_simulation_agrees(features(Data::spherical(400, 300), 600).with_side(Side::Features), tanh);
    let covariance = diagonal(&[1.0, 1.0, 4.0, 10.0].repeat(100));
    assert_simulation_agrees(features(Data::with_covariance(500, &covariance.view()), 800), tanh);
}

#[test]
fn many_inputs_are_drawn_in_few_coordinates_with_the_same_law() {
    // With 3 or 5 rows in 24 dimensions, every way of drawing is a rotated one. For weights w and samples x and y,
    // E(w·x)² = tr Σ, and E(w·x)²(w·y)² = (tr Σ)² + 2 tr Σ². E(w·x)⁴ is three times that, less the last term on the sphere.
    let variances = [0.25, 1.75].repeat(12);
    for (samples, width) in [(3, 5), (5, 3)] {
        let covariance = Data::with_covariance(samples, &diagonal(&variances).view());
        for (data, squares, own) in [
            (Data::gaussian(samples, 24), 1.0, 1.0),
            (Data::spherical(samples, 24), 1.0, 0.0),
            (covariance, 1.5625, 1.0),
        ] {
            let (setting, mut rng) = (features(data, width), rng(1));
            let draws: Vec<_> = (0..40_000).map(|_| setting.sample_features(|x| x * x, &mut rng).unwrap()).collect();
            let mean = |of: &dyn Fn(&gep::ndarray::Array2<f64>) -> f64| Estimate::from_draws(draws.iter().map(of));
            let excess = 2.0 * squares / 24.0;
            assert_agrees(mean(&|f| f.mean().unwrap()), 1.0);
            assert_agrees(mean(&|f| f[[2, 2]]), 1.0);
            assert_agrees(mean(&|f| f.mapv(|x| x * x).mean().unwrap()), 3.0 * (1.0 + own * excess));
            // The mean over all pairs of different samples, under one weight; and the same for different weights.
            let pairs = |f: gep::ndarray::ArrayView2<f64>| {
                let (rows, columns) = f.dim();
                let sums = f.sum_axis(gep::ndarray::Axis(0));
                (sums.dot(&sums) - f.mapv(|x| x * x).sum()) / (rows * (rows - 1) * columns) as f64
            };
            assert_agrees(mean(&|f| pairs(f.view())), 1.0 + excess);
            assert_agrees(mean(&|f| pairs(f.t())), 1.0 + own * excess);
            assert!(!agrees(mean(&|f| pairs(f.view())), 1.0));
        }
    }
    // A kernel's entry is an inner product over √d, of fourth moment 3(d + 2)/d, or 3d/(d + 2) on the sphere.
    for (data, fourth) in [(Data::gaussian(3, 12), 3.5), (Data::spherical(3, 12), 36.0 / 14.0)] {
        let (setting, mut rng) = (InnerProductKernel::new(data.unwrap()).unwrap(), rng(1));
        let entry = |_| setting.sample_nonlinear(|x| x.powi(4), &mut rng).unwrap().view()[[2, 1]] * 3f64.sqrt();
        assert_agrees(Estimate::from_draws((0..100_000).map(entry)), fourth);
    }
}

#[test]
fn a_concentrated_covariance_has_no_limit_law() {
    let power_law =
        |inputs: i32, decay: f64| diagonal(&(1..=inputs).map(|k| f64::from(k).powf(-decay)).collect::<Vec<_>>());
    let steep = features(Data::with_covariance(600, &power_law(400, 2.0).view()), 1200);
    // (Σ1/k²)²/Σ1/k⁴ tends to 2.5.
    for error in [steep.equivalent_model(relu).unwrap_err(), gep::check(relu).on(&steep).run().unwrap_err()] {
        assert!(matches!(error, Error::FewDirections { directions, inputs: 400 } if (directions - 2.5).abs() < 0.01));
        assert!(error.to_string().contains("2.5 of its 400") && error.to_string().contains("finite_law"), "{error}");
    }
    let two_levels = diagonal(&[vec![1.0; 190], vec![300.0; 10]].concat());
    let spiked = features(Data::with_covariance(300, &two_levels.view()), 200).with_side(Side::Features);
    fails!(spiked.predict(&gep::equivalent_model(tanh).unwrap(), 200), Error::FewDirections { .. });

    // A linear σ has no noise to go wrong, and directions without variance are no directions.
    assert!(
        steep
            .pooled_spectrum(|x| x, 2, &mut rng(1))
            .unwrap()
            .ks_distance(&steep.equivalent_model(|x| x).unwrap().law())
            < 0.04
    );
    let padded = features(Data::with_covariance(300, &diagonal(&[vec![4.0; 25], vec![0.0; 75]].concat()).view()), 200);
    let median = |setting: RandomFeatures| setting.equivalent_model(relu).unwrap().law().quantile(0.8);
    close(median(padded), median(features(Data::gaussian(300, 25), 200)), 1e-10);

    let mild = features(Data::with_covariance(400, &power_law(300, 0.6).view()), 600);
    let sigma = |x: f64| relu(4.0 * x);
    let (model, esd) = (mild.equivalent_model(sigma).unwrap(), mild.pooled_spectrum(sigma, 2, &mut rng(1)).unwrap());
    assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.025);
}

#[test]
fn sigma_never_sees_a_diagonal_that_is_dropped() {
    let bounded = |x: f64| if x.abs() < 8.0 { x } else { f64::NAN };
    assert!(kernel(50, 400).sample_nonlinear(bounded, &mut rng(1)).unwrap().view().diag().iter().all(|&x| x == 0.0));
}

#[test]
fn theory_needs_no_memory_but_sampling_does() {
    let huge = features(Data::gaussian(1_000_000, 500_000), 2_000_000);
    let model = huge.equivalent_model(relu).unwrap();
    close(model.law().mean(), 0.340_845_056_908_104_7, 1e-14);
    fails!(huge.sample_nonlinear(relu, &mut rng(1)), Error::TooLarge { .. });
    fails!(model.sample(10, &mut rng(1)), Error::Unsupported { .. });
}

#[test]
fn bad_settings_are_refused() {
    fails!(Invariant::new(&[2.0, 2.0]), Error::InvalidParameter { .. });
    fails!(Data::gaussian(0, 3), Error::Empty { .. });
    fails!(Data::with_covariance(3, &diagonal(&[1.0, -0.5]).view()), Error::InvalidParameter { value: -0.5, .. });
    fails!(RandomFeatures::new(Data::gaussian(3, 3).unwrap(), 0), Error::Empty { .. });
}
