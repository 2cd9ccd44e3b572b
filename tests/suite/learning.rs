//! Learning curves on random data.

#[path = "../../benches/learning/cases.rs"]
pub mod cases;

use cases::{Case, Sizes, between, power_law};
use gep::activation::{abs, relu, tanh};
use gep::learning::{Errors, Learner, Loss, MeanErrors, Ridge, Target};
use gep::ndarray::{Array2, array};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, Layer, Network, RandomFeatures};
use gep::{Error, Estimate, Haar, Verdict, check};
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

/// The learner of a reference case.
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
        layers => {
            // The reference standardises the hidden layers, which the next layer's weights can do.
            let mut variance = 1.0;
            let layer = |layer: &Value| {
                let sigma = function(layer[0].as_str().unwrap());
                let below = std::mem::replace(&mut variance, gep::equivalent_model(sigma).unwrap().output_variance());
                Layer::new(number(&layer[1]) as usize).activation(sigma).weight_variance(below.recip())
            };
            Learner::new(&Network::new(data, layers.iter().map(layer)).unwrap(), |x| x, loss, target)
        }
    };
    if case["intercept"] == true { learner.unwrap().with_intercept() } else { learner.unwrap() }
}

#[test]
fn the_limit_matches_the_reference() {
    let cases = of_kind("model");
    assert_eq!(cases.len(), 18);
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
        // The orthonormal polynomials of a coordinate on the sphere, from its moments.
        let d = number(&case["d"]);
        let fourth = 3.0 * d / (d + 2.0);
        let sixth = 5.0 * fourth * d / (d + 4.0);
        let quadratic = |x: f64| (x * x - 1.0) / (fourth - 1.0).sqrt();
        let cubic = |x: f64| (x * x - fourth) * x / (sixth - fourth * fourth).sqrt();
        let link = |x: f64| roots[1] * x + roots[2] * quadratic(x) + roots[3] * cubic(x);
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

    /// Only a concentrated covariance is refused. In any convex problem, the training loss rises with the penalty.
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

fn real_mean(learner: &Learner, penalty: f64, fits: usize, part: fn(&Errors) -> f64) -> Estimate {
    Estimate::from_draws(learner.mean_of_fits(penalty, fits, &mut rng(1)).unwrap().fits().iter().map(part))
}

#[test]
fn a_mean_of_fits_depends_on_the_seed_and_not_on_the_threads() {
    for loss in LOSSES {
        let learner = Learner::new(&white(150, 30, 140), tanh, loss, Target::sign().flipped(0.1)).unwrap();
        let mean = |threads, seed| on_threads(threads, || learner.mean_of_fits(0.1, 6, &mut rng(seed)).unwrap());
        assert_eq!(mean(1, 1), mean(3, 1));
        assert_ne!(mean(1, 1), mean(1, 2));
    }
}

#[test]
fn a_mean_of_fits_has_the_exact_errors_of_least_squares() {
    // With n = 41 normal samples of d = 10 inputs, the noise adds d/(n − d − 1), and leaves (n − d)/n in the residuals.
    let target = Target::linear().noise_variance(1.0);
    let learner = Learner::linear(&Data::gaussian(41, 10).unwrap(), Loss::Square, target).unwrap();
    let mean = learner.mean_of_fits(0.0, 300, &mut rng(1)).unwrap();
    assert_agrees(mean.test_error(), 4.0 / 3.0);
    assert_agrees(mean.excess_error().unwrap(), 1.0 / 3.0);
    assert_agrees(mean.training_error(), 31.0 / 41.0);
    assert_agrees(mean.training_loss(), 15.5 / 41.0);
    assert!(!agrees(mean.test_error(), 1.45));
    assert_eq!((mean.fits().len(), mean.misclassification(), mean.argmax_error()), (300, None, None));

    fails!(learner.mean_of_fits(0.0, 0, &mut rng(1)), Error::Empty { .. });
    fails!(learner.mean_of_fits(0.0, MeanErrors::MAX_FITS + 1, &mut rng(1)), Error::LimitExceeded { .. });
    fails!(learner.mean_of_fits(-1.0, 2, &mut rng(1)), Error::InvalidParameter { .. });
}

#[test]
fn the_separating_width_is_the_least_that_reaches_the_samples() {
    let learner = |sigma: fn(f64) -> f64, samples, flips| {
        Learner::new(&white(samples, 50, 10), sigma, Loss::Hinge, Target::sign().flipped(flips)).unwrap()
    };
    for (samples, flips) in [(40, 0.0), (300, 0.0), (5000, 0.1)] {
        let learner = learner(relu, samples, flips);
        let width = learner.separating_width().unwrap();
        let threshold = |width| learner.with_width(width).unwrap().separability_threshold().unwrap();
        assert!(threshold(width - 1) < samples as f64 && samples as f64 <= threshold(width));
    }
    assert_eq!(learner(relu, 1, 0.0).separating_width().unwrap(), 1);
    fails!(learner(|x| x, 300, 0.5).separating_width(), Error::Unsupported { .. });
}

/// Whether a mean of real fits is within 7% of a prediction, up to four standard errors. From 16 fits, a true promise
/// fails less than once in 1000.
fn keeps_promise(real: Estimate, predicted: f64) -> bool {
    (real.value - predicted).abs() <= 0.07 * real.value + 4.0 * real.standard_error + 1e-20
}

#[test]
fn predictions_hold_for_random_problems() {
    let mut judged = 0;
    for seed in 0..24 {
        let mut rng = rng(seed);
        let mut size = |low, high| between(low, high, &mut rng) as usize;
        let sizes = Sizes { samples: size(80.0, 250.0), inputs: size(30.0, 80.0), width: size(60.0, 250.0) };
        let case = Case::new(sizes, &mut rng).unwrap();
        let penalty = between(1e-4, 1.0, &mut rng);
        match case.learner.predict(penalty) {
            Ok(predicted) => {
                let real = real_mean(&case.learner, penalty, 16, Errors::test_error);
                assert!(keeps_promise(real, predicted.test_error()), "{real} for {predicted:?}: {}", case.name);
                assert!(!keeps_promise(real, 2.0 * predicted.test_error()), "{}", case.name);
                judged += 1;
            }
            Err(error) => {
                assert!(
                    matches!(
                        error,
                        Error::TooFewInputs { .. }
                            | Error::FewDirections { .. }
                            | Error::NearInterpolation { .. }
                            | Error::Unsupported { .. }
                    ),
                    "{error}"
                )
            }
        }
    }
    assert!(judged >= 12, "only {judged} problems had a prediction");
}

fn excess(errors: &Errors) -> f64 {
    errors.excess_error().unwrap()
}

/// A large noise hides any fault of the test error, so this judges what is left without it.
#[test]
fn excess_errors_hold_beside_any_noise_and_outliers() {
    let mut judged = 0;
    for seed in 0..24 {
        let rng = &mut rng(seed);
        let mut size = |low, high| between(low, high, rng) as usize;
        let features = white(size(120.0, 300.0), size(25.0, 70.0), size(60.0, 250.0));
        let sigma = [relu, tanh, abs][rng.random_range(0..3)];
        let link = [|x| x, tanh, |x| x + 0.5 * x * x][rng.random_range(0..3)];
        let noisy = Target::link(link).noise_variance(between(0.01, 10.0, rng));
        let target = noisy.outliers(rng.random_range(0.05..0.25), between(10.0, 1e10, rng));
        let loss = if seed % 4 == 0 { Loss::Square } else { Loss::Huber { threshold: between(0.05, 3.0, rng) } };
        let penalty = between(1e-3, 1.0, rng);

        let learner = Learner::new(&features, sigma, loss, target).unwrap();
        let Ok(predicted) = learner.predict(penalty) else { continue };
        let real = real_mean(&learner, penalty, 32, excess);
        assert!(keeps_promise(real, excess(&predicted)), "seed {seed}: {real} for {predicted:?}");
        assert!(!keeps_promise(real, 2.0 * excess(&predicted)), "seed {seed}: {real}");
        judged += 1;
    }
    assert!(judged >= 16, "only {judged} problems had a prediction");
}

#[test]
fn hubers_fit_does_not_feel_how_far_the_outliers_lie() {
    // The second link has a quadratic part that these features learn.
    let links: [fn(f64) -> f64; 2] = [|x| x, |x| x * x];
    for (link, features) in links.into_iter().zip([white(400, 60, 200), white(700, 22, 300)]) {
        let learner = |variance| {
            let target = Target::link(link).noise_variance(0.1).outliers(0.1, variance);
            Learner::new(&features, relu, Loss::Huber { threshold: 0.1 }, target).unwrap()
        };
        let near_ones = learner(1e6);
        let predicted = excess(&near_ones.predict(0.03).unwrap());
        assert!(keeps_promise(real_mean(&near_ones, 0.03, 16, excess), predicted));

        let far_ones = learner(1e30);
        near(excess(&far_ones.predict(0.03).unwrap()), predicted, 0.01);
        near(far_ones.best_penalty().unwrap(), near_ones.best_penalty().unwrap(), 0.05);
    }
}

#[test]
fn a_robust_fit_near_its_breakdown_is_refused() {
    let target = Target::linear().noise_variance(0.5).outliers(0.18, 1e6);
    let learner = Learner::new(&white(140, 30, 70), tanh, Loss::Huber { threshold: 1.0 }, target).unwrap();
    fails!(learner.predict(1e-4), Error::Unsupported { .. });
    assert!(learner.predict(1.0).is_ok());
}

#[test]
fn the_excess_error_leaves_out_what_no_fit_can_remove() {
    let data = Data::gaussian(300, 100).unwrap();
    let outliers = Target::link(tanh).noise_variance(0.5).outliers(0.1, 4.0);
    let huber = Loss::Huber { threshold: 0.5 };
    for (loss, target, floor) in [
        (Loss::Square, outliers.clone(), Some(0.85)),
        (huber, outliers, Some(0.85)),
        (Loss::Logistic, Target::sign().flipped(0.1), Some(0.1)),
        (Loss::Square, Target::sign().flipped(0.8), Some(0.2)),
        (Loss::Hinge, Target::sign().noise_variance(0.1), None),
    ] {
        let learner = Learner::new(&RandomFeatures::new(data.clone(), 150).unwrap(), relu, loss, target).unwrap();
        for errors in [learner.limit(0.1), learner.predict(0.1), learner.simulate(0.1, &mut rng(1))] {
            let errors = errors.unwrap();
            assert_eq!(errors.columns(), std::slice::from_ref(&errors));
            match floor {
                Some(floor) => close(excess(&errors), errors.test_error() - floor, 1e-9),
                None => assert_eq!(errors.excess_error(), None),
            }
        }
    }

    // Least squares on n samples of d inputs adds d/(n − d) of the noise, however small a share that is.
    let plenty = Data::gaussian(1 << 50, 100).unwrap();
    let learner = Learner::linear(&plenty, Loss::Square, Target::linear().noise_variance(1.0)).unwrap();
    near(excess(&learner.limit(0.0).unwrap()), 100.0 / (1_u64 << 50) as f64, 1e-8);
}

#[test]
fn training_errors_and_losses_match_real_fits() {
    for loss in LOSSES {
        let learner = Learner::new(&white(240, 80, 100), tanh, loss, Target::sign().flipped(0.1)).unwrap();
        let predicted = learner.predict(0.1).unwrap();
        for part in [Errors::training_error, Errors::training_loss] {
            assert!(keeps_promise(real_mean(&learner, 0.1, 16, part), part(&predicted)), "{loss:?}");
        }
    }
}

#[test]
fn every_loss_learns_a_quadratic_part_past_half_the_squared_inputs() {
    // These features are nearly even, so in the limit they learn little.
    let features = white(700, 22, 300);
    for loss in LOSSES {
        let target = match loss {
            Loss::Logistic | Loss::Hinge => Target::sign().threshold(0.8),
            _ => Target::link(|x| x * x).noise_variance(0.2),
        };
        let learner = Learner::new(&features, |x| abs(x) + 0.3 * x, loss, target).unwrap();
        let real = real_mean(&learner, 0.1, 16, Errors::test_error);
        assert!(keeps_promise(real, learner.predict(0.1).unwrap().test_error()), "{loss:?}: {real}");
        assert!(!keeps_promise(real, learner.limit(0.1).unwrap().test_error()), "{loss:?}: {real}");
    }
}

#[test]
fn no_penalty_gives_the_fit_of_least_norm_or_largest_margin() {
    let limit = |loss, samples| {
        Learner::new(&white(samples, 100, 300), relu, loss, Target::sign()).unwrap().limit(0.0).unwrap()
    };
    close(limit(Loss::Logistic, 400).test_error(), limit(Loss::Hinge, 400).test_error(), 1e-12);
    assert_eq!(limit(Loss::Logistic, 400).training_loss(), 0.0);
    assert!(limit(Loss::Logistic, 40_000).training_loss() > 0.01);
    close(limit(Loss::Huber { threshold: 0.1 }, 200).test_error(), limit(Loss::Square, 200).test_error(), 1e-9);

    // Least squares on d normal inputs, and the fit of least norm (Hastie, Montanari, Rosset and Tibshirani).
    let linear =
        Learner::linear(&Data::gaussian(300, 100).unwrap(), Loss::Square, Target::linear().noise_variance(0.5));
    let error = |samples| linear.as_ref().unwrap().with_samples(samples).unwrap().limit(0.0).unwrap().test_error();
    all_close(&[error(300), error(25)], &[0.5 * 1.5, 0.75 + 0.5 / 0.75], 1e-12);
    assert_eq!(error(100), f64::INFINITY);
}

#[test]
fn a_hinge_gives_up_on_a_rare_class_that_it_cannot_see() {
    let learner = Learner::new(&white(600, 50, 20), abs, Loss::Hinge, Target::sign().threshold(1.0)).unwrap();
    close(learner.limit(0.01).unwrap().test_error(), upper_tail(1.0), 1e-12);
    assert_agrees(real_mean(&learner.with_intercept(), 0.01, 30, Errors::training_loss), 2.0 * upper_tail(1.0));
}

#[test]
fn the_best_penalty_is_the_known_one() {
    // Ridge on white inputs is Bayes-optimal at the penalty noise/signal, here for the features x/√d and ‖a‖² = d.
    for (samples, noise) in [(150, 0.25), (2000, 4.0), (60, 1e-3)] {
        let target = Target::linear().noise_variance(noise);
        let learner = Learner::linear(&Data::gaussian(samples, 400).unwrap(), Loss::Square, target).unwrap();
        near(learner.best_penalty().unwrap(), noise, 1e-3);
    }
    let exact = Learner::linear(&Data::gaussian(900, 100).unwrap(), Loss::Square, Target::linear()).unwrap();
    assert_eq!(exact.best_penalty().unwrap(), 0.0);

    let learner = Learner::new(&white(700, 150, 450), tanh, Loss::Logistic, Target::sign().flipped(0.03)).unwrap();
    let error = |penalty| learner.predict(penalty).unwrap().test_error();
    let best = learner.best_penalty().unwrap();
    assert!([1e-3, 0.9, 1.1, 1e3].iter().all(|factor| error(best) < error(factor * best)));
}

#[test]
fn a_direction_is_read_in_the_coordinates_of_the_covariance() {
    let basis = Haar::new(40).unwrap().sample(&mut rng(1));
    let variances = power_law(40, 0.5);
    let covariance = (&basis * &variances).dot(&basis.t());
    let data = Data::with_covariance(60, &covariance).unwrap();
    let error = |target| Learner::linear(&data, Loss::Logistic, target).unwrap().limit(0.1).unwrap().test_error();

    let b = 3.0 * &basis.column(0) - 2.0 * &basis.column(30);
    let mut shares = [0.0; 40];
    shares[0] = 9.0 * variances[0];
    shares[30] = 4.0 * variances[30];
    let along_b = error(Target::sign().direction(&b.to_vec()));
    close(along_b, error(Target::sign().alignment(&shares)), 1e-9);
    assert!(along_b < error(Target::sign()) - 0.01);
}

#[test]
fn ridge_takes_a_covariance() {
    let ridge = Ridge::new(0.05).noise_variance(0.25);
    let of_covariance = |variances| {
        RandomFeatures::new(Data::with_covariance(200, &Array2::from_diag(&variances)).unwrap(), 120).unwrap()
    };
    let error = |features: &RandomFeatures| features.equivalent_model(relu).unwrap().ridge(ridge).unwrap().test_error();
    close(error(&of_covariance(power_law(150, 0.0))), error(&white(200, 150, 120)), 1e-12);

    let features = of_covariance(4.0 * power_law(150, 0.5));
    let mut rng = rng(1);
    let real =
        Estimate::from_draws((0..30).map(|_| features.simulate_ridge(relu, ridge, &mut rng).unwrap().test_error()));
    assert_agrees(real, error(&features));
    assert!(!agrees(real, error(&white(200, 150, 120))));
}

#[test]
fn an_infinite_width_is_the_limit_of_wide_features() {
    let learner = Learner::new(&white(150, 40, 1), relu, Loss::Square, Target::link(tanh).noise_variance(0.1)).unwrap();
    let kernel = learner.with_infinite_width().unwrap();
    let predicted = kernel.predict(0.01).unwrap().test_error();
    close(learner.with_width(1 << 50).unwrap().predict(0.01).unwrap().test_error(), predicted, 1e-9);
    assert!(keeps_promise(real_mean(&kernel, 0.01, 6, Errors::test_error), predicted));
}

#[test]
fn the_scales_of_features_and_labels_do_not_matter() {
    let error = |loss, of_features: f64, target| {
        let learner = Learner::new(&white(300, 100, 200), move |x| of_features * relu(x), loss, target).unwrap();
        learner.predict(0.01 * of_features * of_features).unwrap().test_error()
    };
    for scale in [1e-60, 1e60] {
        near(error(Loss::Logistic, scale, Target::sign()), error(Loss::Logistic, 1.0, Target::sign()), 1e-6);
        let huber = |scale: f64| {
            let target = Target::link(move |x| scale * relu(x)).noise_variance(0.1 * scale * scale);
            error(Loss::Huber { threshold: 0.3 * scale }, 1.0, target) / scale / scale
        };
        near(huber(scale), huber(1.0), 1e-6);
    }
}

#[test]
fn the_checker_judges_a_predicted_error() {
    let learner = Learner::new(&white(120, 60, 80), tanh, Loss::Logistic, Target::sign().flipped(0.05)).unwrap();
    let verdict =
        |sigma: fn(f64) -> f64, prediction| check(sigma).on(prediction).tolerance(0.07).run().unwrap().verdict();
    let prediction = learner.prediction(0.1).unwrap();
    assert_eq!(verdict(tanh, learner.claim(0.1, 1.25 * prediction.test_error())), Verdict::NotEquivalent);
    assert_eq!(verdict(abs, prediction.clone()), Verdict::NotEquivalent);
    assert_eq!(verdict(tanh, prediction), Verdict::Equivalent);
    fails!(check(tanh).on(learner.claim(0.1, f64::NAN)).run(), Error::InvalidParameter { .. });
}

#[test]
fn problems_without_a_prediction_name_the_cause() {
    let steep = Data::with_covariance(400, &Array2::from_diag(&power_law(400, 1.5))).unwrap();
    let learner = Learner::new(&RandomFeatures::new(steep.clone(), 600).unwrap(), relu, Loss::Square, Target::linear());
    fails!(learner.as_ref().unwrap().predict(0.01), Error::TooFewInputs { .. });
    fails!(learner.as_ref().unwrap().limit(0.01), Error::FewDirections { .. });
    assert!(Learner::linear(&steep, Loss::Logistic, Target::sign()).unwrap().predict(0.01).is_ok());

    let at_peak = Learner::new(&white(300, 100, 302), relu, Loss::Square, Target::linear()).unwrap();
    fails!(at_peak.predict(0.0), Error::NearInterpolation { .. });
}

#[test]
fn bad_problems_are_refused() {
    let features = white(30, 20, 10);
    let new = |loss, target| Learner::new(&features, relu, loss, target);
    for target in [
        Target::sign().flipped(1.5),
        Target::sign().threshold(f64::NAN),
        Target::linear().noise_variance(-1.0),
        Target::linear().outliers(2.0, 1.0),
        Target::clusters(0.0),
        Target::sign().alignment(&[-1.0; 20]),
        Target::sign().direction(&[0.0; 20]),
    ] {
        fails!(new(Loss::Square, target), Error::InvalidParameter { .. });
    }
    for target in [
        Target::linear().flipped(0.1),
        Target::linear().threshold(1.0),
        Target::sign().outliers(0.1, 1.0),
        Target::given(&array![1.0, -1.0]).unwrap(),
    ] {
        fails!(new(Loss::Square, target), Error::Unsupported { .. });
    }
    fails!(new(Loss::Hinge, Target::linear()), Error::Unsupported { .. });
    fails!(new(Loss::Huber { threshold: 0.0 }, Target::linear()), Error::InvalidParameter { .. });
    fails!(new(Loss::Square, Target::sign().direction(&[1.0; 3])), Error::SizeMismatch { .. });
    fails!(
        new(Loss::Square, Target::link(|x| (x * x).exp())),
        Error::NotSquareIntegrable { .. } | Error::NonFiniteFunction { .. }
    );

    let learner = new(Loss::Square, Target::linear()).unwrap();
    for penalty in [-1.0, f64::NAN, f64::INFINITY] {
        fails!(learner.limit(penalty), Error::InvalidParameter { .. });
        fails!(learner.predict(penalty), Error::InvalidParameter { .. });
        fails!(learner.simulate(penalty, &mut rng(1)), Error::InvalidParameter { .. });
    }
    fails!(learner.with_width(0), Error::Empty { .. });
    fails!(learner.with_samples(0), Error::Empty { .. });
    fails!(learner.separability_threshold(), Error::Unsupported { .. });
    fails!(learner.with_samples(1 << 40).unwrap().simulate(1.0, &mut rng(1)), Error::TooLarge { .. });
}

#[test]
fn beside_an_intercept_a_huge_penalty_leaves_a_hinge_the_commoner_label() {
    for threshold in [0.0, 0.5] {
        let learner = Learner::new(&white(100, 30, 40), tanh, Loss::Hinge, Target::sign().threshold(threshold));
        let learner = learner.unwrap().with_intercept();
        for penalty in [1e2, 1e4, 1e300] {
            close(learner.predict(penalty).unwrap().test_error(), upper_tail(threshold), 0.035);
        }
    }
}

/// Real fits are 10% to 30% from the modes' answer in each of these.
#[test]
fn what_real_fits_do_not_follow_is_refused() {
    let cause = |learner: gep::Result<Learner>, penalty| learner.unwrap().predict(penalty).unwrap_err().to_string();
    let offset = || Target::link(|x| 2.0 + tanh(x));
    assert!(cause(Learner::new(&white(200, 40, 4), relu, Loss::Square, offset()), 0.01).contains("10 features"));
    assert!(cause(Learner::new(&white(200, 40, 100), f64::exp, Loss::Square, offset()), 0.5).contains("tails"));

    let mut variances = gep::ndarray::Array1::ones(70);
    variances[0] = 9.0;
    let spiked = Data::with_covariance(350, &gep::ndarray::Array2::from_diag(&variances)).unwrap();
    let along_spike = Target::link(|x| x * x).direction(&(variances - 1.0).to_vec());
    let learner = Learner::new(&RandomFeatures::new(spiked, 240).unwrap(), f64::abs, Loss::Square, along_spike);
    assert!(cause(learner, 0.1).contains("strong directions"));
}

/// Past 1e8 samples the error no longer changes.
#[test]
fn a_hinge_on_very_many_samples_is_not_taken_for_a_constant() {
    let learner = Learner::new(&white(100_000_000, 100, 200), relu, Loss::Hinge, Target::sign().flipped(0.02)).unwrap();
    let settled = learner.predict(0.01).unwrap().test_error();
    if let Ok(errors) = learner.with_samples(usize::MAX).unwrap().predict(0.01) {
        near(errors.test_error(), settled, 1e-3);
    }
}

#[test]
fn constant_features_are_not_said_to_classify_perfectly() {
    for loss in LOSSES {
        let learner = Learner::new(&white(100, 30, 40), |_| 0.0, loss, Target::sign().threshold(0.5)).unwrap();
        fails!(learner.predict(0.1), Error::Unsupported { .. });
        fails!(learner.with_intercept().limit(0.1), Error::Unsupported { .. });
    }
}

#[test]
fn deep_features_match_real_fits() {
    let odd: [fn(f64) -> f64; 3] = [tanh, gep::activation::erf, f64::sin];
    for (seed, loss) in (0..).zip(LOSSES) {
        let mut rng = rng(seed);
        let depth = rng.random_range(2..=3);
        let mut layer = || Layer::new(rng.random_range(100..250)).weight_variance(rng.random_range(0.7..2.5));
        let mut layers: Vec<Layer> =
            (0..depth).map(|index| layer().activation(odd[(seed as usize + index) % 3])).collect();
        layers[depth - 1] = layer();
        let network = Network::new(Data::gaussian(250, 120).unwrap(), layers).unwrap();

        let learner = Learner::new(&network, relu, loss, Target::sign().flipped(0.02)).unwrap();
        let real = real_mean(&learner, 0.05, 16, Errors::test_error);
        assert!(keeps_promise(real, learner.predict(0.05).unwrap().test_error()), "{loss:?}: {real}");
        let shallow = Learner::new(&white(250, 120, 2000), relu, loss, Target::sign().flipped(0.02)).unwrap();
        assert!(!keeps_promise(real, shallow.predict(0.05).unwrap().test_error()), "{loss:?}: {real}");
    }
}

#[test]
fn networks_without_a_theory_of_learning_are_refused() {
    let data = Data::gaussian(300, 200).unwrap();
    let learner = |layers: &[Layer], sigma: fn(f64) -> f64| {
        Learner::new(&Network::new(data.clone(), layers.to_vec()).unwrap(), sigma, Loss::Square, Target::linear())
    };
    fails!(learner(&[Layer::new(100), Layer::new(100)], relu), Error::Unsupported { .. });
    fails!(learner(&[Layer::new(100).bias_variance(0.1)], tanh), Error::Unsupported { .. });
    fails!(learner(&[Layer::new(40), Layer::new(200)], tanh).unwrap().predict(0.1), Error::TooFewInputs { .. });

    // The weight variance of a single layer only rescales σ's input.
    let scaled = learner(&[Layer::new(100).weight_variance(4.0)], tanh).unwrap().predict(0.1).unwrap();
    let plain = Learner::new(&white(300, 200, 100), |x| tanh(2.0 * x), Loss::Square, Target::linear()).unwrap();
    close(scaled.test_error(), plain.predict(0.1).unwrap().test_error(), 1e-10);
}
