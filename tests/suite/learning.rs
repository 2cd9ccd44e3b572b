//! Learning curves on random data.

#[path = "../../benches/learning/cases.rs"]
pub mod cases;

use cases::{Case, Sizes, between, power_law};
use gep::activation::{relu, tanh};
use gep::learning::{Errors, Learner, Loss, Ridge, Target};
use gep::ndarray::{Array2, array};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, RandomFeatures};
use gep::{Error, Estimate, Haar};
use proptest::prelude::{any, prop_assert, proptest};
use serde_json::Value;

use crate::common::*;

const LOSSES: [Loss; 4] = [Loss::Square, Loss::Logistic, Loss::Hinge, Loss::Huber { threshold: 0.5 }];

fn white(samples: usize, inputs: usize, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::gaussian(samples, inputs).unwrap(), width).unwrap()
}

fn option(case: &Value, field: &str) -> f64 {
    case[field].as_f64().unwrap_or(0.0)
}

fn of_kind(kind: &str) -> Vec<Value> {
    items(&reference("curves")["cases"]).iter().filter(|case| case["kind"] == kind).cloned().collect()
}

/// The learner of a reference case with at most one layer.
fn learner_of(case: &Value) -> Learner<'static> {
    let samples = option(case, "n").max(1.0) as usize;
    let inputs = number(&case["d"]) as usize;
    let loss = match case["loss"].as_str() {
        Some("square") => Loss::Square,
        Some("logistic") => Loss::Logistic,
        Some("huber") => Loss::Huber { threshold: number(&case["delta"]) },
        _ => Loss::Hinge,
    };

    let mut target = Target::sign().threshold(option(case, "threshold")).flipped(option(case, "flip"));
    if case["link"].is_string() {
        target = Target::link(function_in(case, "link")).noise_variance(number(&case["noise"][0][1]));
        if let Some(outliers) = case["noise"].get(1) {
            target = target.outliers(number(&outliers[0]), number(&outliers[1]));
        }
    } else if let Some(share) = case["positive"].as_f64() {
        target = Target::clusters(share);
    }
    let target = target.alignment(&power_law(inputs, option(case, "teacher_decay")).to_vec());

    let covariance = Array2::from_diag(&power_law(inputs, option(case, "decay")));
    let data = Data::with_covariance(samples, &covariance).unwrap();
    let learner = match items(&case["layers"]) {
        [] => Learner::linear(&data, loss, target),
        [layer] => {
            let features = RandomFeatures::new(data, number(&layer[1]) as usize).unwrap();
            Learner::new(&features, function(layer[0].as_str().unwrap()), loss, target)
        }
        _ => unreachable!(),
    };
    if case["intercept"] == true { learner.unwrap().with_intercept() } else { learner.unwrap() }
}

#[test]
fn the_limit_matches_the_reference() {
    let cases: Vec<Value> = of_kind("model").into_iter().filter(|case| items(&case["layers"]).len() <= 1).collect();
    assert_eq!(cases.len(), 17);
    for case in cases {
        let errors =
            learner_of(&case).limit(number(&case["penalty"])).unwrap_or_else(|error| panic!("{case}: {error}"));
        let expected = ["test_error", "train_error", "train_loss"].map(|field| number(&case["expected"][field]));
        all_close(&[errors.test_error(), errors.training_error(), errors.training_loss()], &expected, 1e-8);
    }
}

#[test]
fn the_separability_threshold_matches_the_reference_and_real_fits() {
    let case = &of_kind("separability")[0];
    let learner = learner_of(case);
    close(learner.separability_threshold().unwrap() / 400.0, number(&case["expected"]["n_over_p"]), 1e-8);

    // The threshold is sharp to a few times √n, so no draw should be on the wrong side of it by a third.
    let learner =
        Learner::new(&white(1, 50, 100), relu, Loss::Hinge, Target::sign().flipped(0.1).threshold(0.5)).unwrap();
    let threshold = learner.separability_threshold().unwrap();
    let mut rng = rng(1);
    for (share, is_separable) in [(0.65, true), (1.5, false)].repeat(3) {
        let real = learner.with_samples((share * threshold) as usize).unwrap().simulate(0.0, &mut rng).unwrap();
        assert_eq!(real.training_error() == 0.0, is_separable);
    }

    let noiseless = Learner::linear(&Data::gaussian(10, 10).unwrap(), Loss::Hinge, Target::sign()).unwrap();
    assert_eq!(noiseless.separability_threshold().unwrap(), f64::INFINITY);
    assert_eq!(learner.with_infinite_width().unwrap().separability_threshold().unwrap(), f64::INFINITY);
}

#[test]
fn predictions_match_the_reference_for_modes_by_degree() {
    for case in of_kind("polynomial") {
        let roots: Vec<f64> = numbers(&case["shares"]).into_iter().map(f64::sqrt).chain([0.0]).collect();
        let link = |x: f64| roots[1] * x + roots[2] * (x * x - 1.0) / 2f64.sqrt() + roots[3] * he3(x) / 6f64.sqrt();
        let data = Data::spherical(number(&case["n"]) as usize, number(&case["d"]) as usize).unwrap();
        let features = RandomFeatures::new(data, option(&case, "p").max(1.0) as usize).unwrap();
        let target = Target::link(link).noise_variance(number(&case["noise"]));
        let learner = Learner::new(&features, function_in(&case, "activation"), Loss::Square, target).unwrap();
        let learner = if case["p"].is_null() { learner.with_infinite_width().unwrap() } else { learner };

        let errors = learner.predict(number(&case["penalty"])).unwrap();
        close(errors.test_error(), number(&case["expected"]["test_error"]), 1e-8);
        close(errors.training_error(), number(&case["expected"]["train_error"]), 1e-8);
    }
}

fn is_sound(errors: &Errors) -> bool {
    let parts = [errors.test_error(), errors.training_error(), errors.training_loss()];
    parts.iter().all(|&part| part >= 0.0) && errors.misclassification().is_none_or(|share| share <= 1.0 + 1e-12)
}

/// A problem with n/p from 0.01 to 100, of which a third lie exactly at a threshold.
fn hard_case(seed: u64) -> (Case, f64) {
    let mut rng = rng(seed);
    let inputs = between(100.0, 400.0, &mut rng) as usize;
    let width = between(100.0, 3000.0, &mut rng) as usize;
    let samples = (width as f64 * between(0.01, 100.0, &mut rng)).ceil() as usize;
    let mut case = Case::new(Sizes { samples, inputs, width }, &mut rng).unwrap();
    let separable = case.learner.separability_threshold().ok().filter(|threshold| threshold.is_finite());
    let samples = match rng.random_range(0..9) {
        0 => width,
        1 => inputs,
        2 => separable.map_or(width, |threshold| threshold.round() as usize),
        _ => samples,
    };
    case.learner = case.learner.with_samples(samples).unwrap();
    (case, between(1e-12, 1e3, &mut rng))
}

proptest! {
    #![proptest_config(cases(300))]

    /// Only a concentrated covariance is refused. Training on the loss beats the fit 0, whose loss is at most the
    /// loss of that fit at a huge penalty.
    #[test]
    fn the_solver_converges(seed in any::<u64>()) {
        let (case, penalty) = hard_case(seed);
        match case.learner.limit(penalty) {
            Ok(errors) => {
                prop_assert!(is_sound(&errors), "{errors:?} for {}, penalty {penalty:e}", case.name);
                let firmer = case.learner.limit(2.0 * penalty).unwrap();
                prop_assert!(errors.training_loss() <= firmer.training_loss() + 1e-8, "{}, penalty {penalty:e}", case.name);
            }
            Err(error) => prop_assert!(matches!(error, Error::FewDirections { .. }), "{error} for {}, penalty {penalty:e}", case.name),
        }
    }
}
