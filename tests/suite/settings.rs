//! Invariant, kernel and random-feature settings, against the reference and against their own simulations.

use gep::activation::{abs, relu, tanh};
use gep::prelude::*;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Side};
use gep::{EquivalentModel, Error, Estimate, Goe};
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
        let outliers = feature_case(case, &[1.0; 12]).equivalent_model(|x| sigma(x) - mean).unwrap().outliers(1000);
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

/// The eigenvalues that the model calls outliers are where it says, to 6% of their size, and clear of the bulk.
///
/// Only the mean of the sizes is compared: a double outlier splits, and a pair shifts together, by O(N^(−1/2)).
fn assert_outliers(setting: impl Setting, sigma: impl Fn(f64) -> f64 + Sync, count: usize) {
    let (model, mut rng) = (setting.equivalent_model(&sigma).unwrap(), rng(1));
    let (predicted, (low, high)) = (model.outliers(setting.size()), model.law().support());
    assert_eq!(predicted.len(), count);
    assert!(predicted.iter().all(|&position| position > 1.1 * high || position < 1.1 * low), "{predicted:?}");
    let esd = setting.pooled_spectrum(&sigma, 4, &mut rng).unwrap();
    let (least, greatest) = model.bulk(&esd).law().support();
    let seen: Vec<f64> = esd.eigenvalues().iter().copied().filter(|x| !(least..=greatest).contains(x)).collect();
    let mean_size = |values: &[f64]| Estimate::from_draws(values.iter().map(|x| x.abs())).value;
    close(mean_size(&seen), mean_size(&predicted), 0.06 * mean_size(&predicted));
}

#[test]
fn outliers_are_where_they_are_predicted() {
    let centred = |x: f64| abs(x) - (2.0 / std::f64::consts::PI).sqrt();
    assert_outliers(Goe::new(500).unwrap(), |x| -relu(x), 1);
    assert_outliers(kernel(600, 300), abs, 1);
    assert_outliers(kernel(800, 200), centred, 2);
    assert_outliers(features(Data::gaussian(500, 400), 700), relu, 1);
    assert_outliers(features(Data::gaussian(600, 600), 600), |x| tanh(x) + 0.06, 1);
    assert_outliers(features(Data::gaussian(800, 200), 400), centred, 2);
    assert_outliers(features(Data::spherical(800, 200), 400), centred, 1);
    let spiky = [vec![-(10f64.sqrt()), 10f64.sqrt()], vec![0.0; 18]].concat().repeat(40);
    assert_outliers(Invariant::new(&spiky).unwrap(), |x| x * x - 1.0, 2);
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
