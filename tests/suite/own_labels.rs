//! Predictions on given rows and labels.

use gep::activation::{erf, relu, tanh};
use gep::learning::{Errors, Learner, Loss, Target};
use gep::ndarray::{Array1, Array2, ArrayRef2, Axis, ShapeBuilder, concatenate, s};
use gep::rand::RngExt;
use gep::setting::{Data, Layer, Network, RandomFeatures};
use gep::{Error, Estimate};
use rand_distr::StandardNormal;

use crate::common::{close, fails, function_in, items, near, number, numbers, reference, rng};

#[derive(Clone)]
struct Samples {
    rows: Array2<f64>,
    labels: Array2<f64>,
}

impl Samples {
    /// Labels the rows with sign(x₁ + x₂x₃) and with x₁ − |x₂|.
    fn labelled(rows: Array2<f64>) -> Self {
        let labels = Array2::from_shape_fn((rows.nrows(), 2), |(row, column)| {
            let x = rows.row(row);
            let sign = if x[0] + x[1] * x[2] > 0.0 { 1.0 } else { -1.0 };
            if column == 0 { sign } else { x[0] - x[1].abs() }
        });
        Self { rows, labels }
    }

    /// The rows of the reference cases.
    fn reference(count: usize, inputs: usize) -> Self {
        let entry =
            |i: usize, j: usize| ((37 * i * i * j + 101 * i * j * j + 7 * i + 13 * j) % 1009) as f64 / 252.0 - 2.0;
        Self::labelled(Array2::from_shape_fn((count, inputs), |(row, input)| entry(row + 1, input + 1)))
    }

    fn normal(count: usize, inputs: usize, seed: u64) -> Self {
        let mut rng = rng(seed);
        Self::labelled(Array2::from_shape_simple_fn((count, inputs), || rng.sample(StandardNormal)))
    }

    fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let indices: Vec<usize> = indices.into_iter().collect();
        Self { rows: self.rows.select(Axis(0), &indices), labels: self.labels.select(Axis(0), &indices) }
    }

    fn signs(&self) -> Self {
        self.relabelled(&self.labels.slice(s![.., ..1]))
    }

    fn relabelled(&self, labels: &ArrayRef2<f64>) -> Self {
        Self { rows: self.rows.clone(), labels: labels.to_owned() }
    }

    fn shifted(&self, shift: f64) -> Self {
        Self { rows: &self.rows + shift, labels: self.labels.clone() }
    }

    fn learner(&self, sigma: fn(f64) -> f64, width: usize) -> Learner<'static> {
        let features = RandomFeatures::new(Data::from_rows(&self.rows).unwrap(), width).unwrap();
        Learner::new(&features, sigma, Loss::Square, Target::given(&self.labels).unwrap()).unwrap()
    }

    fn kernel(&self, sigma: fn(f64) -> f64) -> Learner<'static> {
        self.learner(sigma, 1).with_infinite_width().unwrap()
    }

    fn linear(&self) -> Learner<'static> {
        Learner::linear(&Data::from_rows(&self.rows).unwrap(), Loss::Square, Target::given(&self.labels).unwrap())
            .unwrap()
    }

    fn testing(&self, learner: &Learner<'static>) -> Learner<'static> {
        learner.with_test_set(&self.rows, &self.labels).unwrap()
    }
}

fn reference_cases(kind: &str) -> Vec<serde_json::Value> {
    let cases: Vec<_> =
        items(&reference("curves")["cases"]).iter().filter(|case| case["kind"] == kind).cloned().collect();
    assert!(!cases.is_empty());
    cases
}

fn mean_of_fits(learner: &Learner, penalty: f64, fits: usize, of: fn(&Errors) -> f64) -> Estimate {
    Estimate::from_draws(learner.mean_of_fits(penalty, fits, &mut rng(1)).unwrap().fits().iter().map(of))
}

/// Within the promised share of the real fits, plus three standard errors. A prediction that is off by the whole promise
/// fails once in 700 times.
fn keeps_promise(predicted: f64, real: Estimate, promise: f64) -> bool {
    (predicted - real.value).abs() <= promise * real.value + 3.0 * real.standard_error
}

#[test]
fn errors_on_a_test_set_match_the_reference() {
    for case in reference_cases("fixed_rows") {
        let count = |name: &str| number(&case[name]) as usize;
        let all = Samples::reference(count("rows"), count("d"));
        let predict = |all: &Samples| {
            let learner = all.select(0..count("n")).learner(function_in(&case, "activation"), count("p"));
            all.select(count("n")..count("rows")).testing(&learner).predict(number(&case["penalty"])).unwrap()
        };

        let expected = &case["expected"];
        let errors = predict(&all);
        for (index, column) in errors.columns().iter().enumerate() {
            near(column.test_error(), numbers(&expected["test_error"])[index], 1e-8);

            // One case all but interpolates. There the reference itself is good to about 1e-15.
            let training_error = numbers(&expected["train_error"])[index];
            close(column.training_error(), training_error, 1e-8 * training_error + 1e-14);
        }
        assert_eq!(errors.misclassification(), None);
        near(predict(&all.signs()).misclassification().unwrap(), number(&expected["test_misclassified"]), 1e-8);
    }
}

#[test]
fn errors_on_the_other_rows_match_the_reference() {
    for case in reference_cases("subsample") {
        let count = |name: &str| number(&case[name]) as usize;
        let all = Samples::reference(count("rows"), count("d"));
        let sigma = function_in(&case, "activation");
        let mut learners = vec![if case["p"].is_null() { all.kernel(sigma) } else { all.learner(sigma, count("p")) }];
        if case["activation"] == "identity" {
            learners.push(all.linear());
        }

        let expected = |name: &str, column: usize| numbers(&case["expected"][name])[column];
        for learner in learners {
            let errors = learner.with_samples(count("n")).unwrap().predict(number(&case["penalty"])).unwrap();
            for (index, column) in errors.columns().iter().enumerate() {
                near(column.test_error(), expected("test_error", index) * expected("leverage", index), 1e-8);
                near(column.training_error(), expected("train_error", index), 1e-8);
            }
        }
    }
}

/// The learners without chance in their features: with and without an intercept, kernels and linear models.
fn exact_learners(samples: &Samples) -> [Learner<'static>; 4] {
    let kernel = samples.kernel(relu);
    let linear = samples.linear();
    [kernel.with_intercept(), linear.with_intercept(), kernel, linear]
}

#[test]
fn without_random_features_the_prediction_is_the_real_fit() {
    for inputs in [8, 60] {
        // Ten rows come twice.
        let training = Samples::normal(30, inputs, 1).shifted(0.7).signs().select((0..30).chain(0..10));
        let test = Samples::normal(20, inputs, 2).shifted(0.7).signs();
        for learner in exact_learners(&training) {
            let learner = test.testing(&learner);
            for penalty in [0.0, 0.3] {
                let predicted = learner.predict(penalty).unwrap();
                let real = learner.simulate(penalty, &mut rng(1)).unwrap();
                near(predicted.test_error(), real.test_error(), 1e-6);
                near(predicted.training_error(), real.training_error(), 1e-6);
                near(predicted.training_loss(), real.training_loss(), 1e-6);
                near(predicted.misclassification().unwrap(), real.misclassification().unwrap(), 1e-12);
            }
        }
    }
}

#[test]
fn on_all_rows_without_a_test_set_a_kernel_leaves_one_out() {
    const COUNT: usize = 12;
    for inputs in [4, 20] {
        let all = Samples::normal(COUNT - 1, inputs, 3).shifted(0.3).select((0..COUNT - 1).chain([0]));
        let without = |row: usize| {
            let learners = exact_learners(&all.select((0..COUNT).filter(|&other| other != row)));
            learners.map(|learner| all.select([row]).testing(&learner))
        };
        let left_out: Vec<_> = (0..COUNT).map(without).collect();

        for (index, learner) in exact_learners(&all).iter().enumerate() {
            for penalty in [0.0, 0.2] {
                let errors =
                    left_out.iter().map(|fits| fits[index].simulate(penalty, &mut rng(1)).unwrap().test_error());
                near(learner.predict(penalty).unwrap().test_error(), errors.sum::<f64>() / COUNT as f64, 1e-5);
            }
        }
    }
}

#[test]
fn random_problems_keep_their_promise() {
    const CASES: u64 = 12;

    let mut answered = 0;
    for seed in 0..CASES {
        let mut rng = rng(seed);
        let inputs = rng.random_range(15..40);
        let sigma = [relu, tanh, erf][rng.random_range(0..3)];
        let mut learner = Samples::normal(100, inputs, 100 + seed).learner(sigma, rng.random_range(20..200));
        if rng.random_bool(0.5) {
            learner = learner.with_intercept();
        }
        if seed % 3 != 1 {
            learner = Samples::normal(60, inputs, 200 + seed).testing(&learner);
        }
        if seed % 3 != 0 {
            learner = learner.with_samples(rng.random_range(20..=60)).unwrap();
        }

        let penalty = 10f64.powf(rng.random_range(-2.5..0.5));
        let Ok(predicted) = learner.predict(penalty).map(|errors| errors.test_error()) else { continue };
        let real = mean_of_fits(&learner, penalty, 100, Errors::test_error);
        let promise = if seed % 3 == 0 { 0.05 } else { 0.15 };
        assert!(keeps_promise(predicted, real, promise), "seed {seed}: {predicted} against {real}");
        assert!(!keeps_promise(1.5 * predicted, real, promise), "seed {seed} would pass any prediction");
        answered += 1;
    }
    assert!(answered >= 3 * CASES / 4, "only {answered} problems were answered");
}

#[test]
fn the_next_term_corrects_a_fit_at_the_peak() {
    const PENALTY: f64 = 1e-3;

    let learner = Samples::normal(80, 20, 1).learner(erf, 80);
    let test = Samples::normal(100, 20, 2);
    let real = mean_of_fits(&test.testing(&learner), PENALTY, 1500, Errors::test_error);
    let predict = |test: &Samples| test.testing(&learner).predict(PENALTY).unwrap().test_error();
    let predicted = predict(&test);
    assert!(keeps_promise(predicted, real, 0.02), "{predicted} against {real}");

    // On 20 test rows the term is left out.
    let leading = (0..5).map(|part| predict(&test.select(20 * part..20 * (part + 1))) / 5.0).sum();
    assert!(!keeps_promise(leading, real, 0.02), "{leading} against {real}");
}

#[test]
fn the_share_of_wrong_signs_is_that_of_real_fits() {
    let learner = Samples::normal(100, 20, 2).signs().testing(&Samples::normal(80, 20, 1).signs().learner(relu, 60));
    let real = mean_of_fits(&learner, 0.03, 200, |errors| errors.misclassification().unwrap());
    assert!(keeps_promise(learner.predict(0.03).unwrap().misclassification().unwrap(), real, 0.05));
}

#[test]
fn the_best_penalty_beats_its_neighbours() {
    let learner = Samples::normal(80, 20, 1).learner(tanh, 70);
    for learner in [learner.with_samples(40).unwrap(), learner] {
        let best = learner.best_penalty().unwrap();
        let error = |factor: f64| learner.predict(factor * best).unwrap().test_error();
        assert!([0.3, 0.9, 1.1, 10.0].iter().all(|&factor| error(factor) > error(1.0)));
        assert_eq!(Samples::normal(50, 20, 2).testing(&learner).best_penalty().unwrap(), best);
    }
}

#[test]
fn the_left_out_error_is_smooth_in_the_penalty() {
    // A kink, as where a correction sets in, can make a false minimum. It shows in the third differences.
    let samples = Samples::normal(150, 10, 1);
    for width in [100, 250, 400] {
        let learner = samples.learner(relu, width);
        let error = |step: i32| learner.predict(1.05_f64.powi(-step)).ok().map(|errors| errors.test_error().ln());
        let logs: Vec<f64> = (0..120).map_while(error).collect();
        assert!(logs.len() > 40);
        for four in logs.windows(4) {
            close(four[3] - four[0], 3.0 * (four[2] - four[1]), 3e-5);
        }
    }
}

#[test]
fn real_fits_of_classes_have_an_argmax_error() {
    // On the rows of an identity matrix, a fit predicts for each class a rising function of its own input.
    let signs = |classes: &[usize]| {
        Array2::from_shape_fn((classes.len(), 3), |(row, column)| if classes[row] == column { 1.0 } else { -1.0 })
    };
    let training = Samples { rows: Array2::eye(3), labels: signs(&[0, 1, 2]) };
    let rows = Samples::normal(200, 3, 1).rows;
    let classes: Vec<usize> = (0..200).map(|row| row % 3).collect();
    let is_beaten = |row: usize| rows.row(row).iter().any(|&input| input > rows[[row, classes[row]]]);
    let expected = (0..200).filter(|&row| is_beaten(row)).count() as f64 / 200.0;

    let test = Samples { rows, labels: signs(&classes) };
    let error = |test: &Samples| test.testing(&training.linear()).simulate(0.1, &mut rng(1)).unwrap().argmax_error();
    assert_eq!(error(&test), Some(expected));
    let tested = test.testing(&training.linear());
    close(tested.mean_of_fits(0.1, 2, &mut rng(1)).unwrap().argmax_error().unwrap().value, expected, 1e-15);
    assert_eq!(tested.predict(0.1).unwrap().argmax_error(), None);

    // Rows of 0 tie all three classes. Labels with two +1 in a row are no classes.
    close(error(&Samples { rows: Array2::zeros((1, 3)), labels: signs(&[0]) }).unwrap(), 2.0 / 3.0, 1e-15);
    assert_eq!(error(&test.relabelled(&-&test.labels)), None);
}

#[test]
fn a_network_on_given_rows_has_real_fits_and_no_prediction() {
    let training = Samples::normal(80, 10, 1);
    let test = Samples::normal(100, 10, 2);
    let learner = |layers: &[Layer]| {
        let network = Network::new(Data::from_rows(&training.rows).unwrap(), layers.to_vec()).unwrap();
        test.testing(&Learner::new(&network, relu, Loss::Square, Target::given(&training.labels).unwrap()).unwrap())
    };
    let holds = |learner: &Learner, plain: &Learner| {
        keeps_promise(
            plain.predict(0.1).unwrap().test_error(),
            mean_of_fits(learner, 0.1, 60, Errors::test_error),
            0.02,
        )
    };

    // A wide linear layer all but keeps the rows' inner products.
    let deep = learner(&[Layer::new(1000).activation(|x| x), Layer::new(10)]).with_width(200).unwrap();
    let plain = test.testing(&training.learner(relu, 200));
    assert!(holds(&deep, &plain));
    fails!(deep.predict(0.1), Error::Unsupported { .. });
    fails!(deep.limit(0.1), Error::Unsupported { .. });
    fails!(deep.best_penalty(), Error::Unsupported { .. });

    // A bias is one more input, which is the same in every row.
    let with_constant = |samples: &Samples| {
        let constant = Array2::from_elem((samples.rows.nrows(), 1), (11.0_f64 * 30.0).sqrt());
        let rows = concatenate![Axis(1), &samples.rows * 1.1_f64.sqrt(), constant];
        Samples { rows, labels: samples.labels.clone() }
    };
    let biased = learner(&[Layer::new(10).bias_variance(30.0)]).with_width(200).unwrap();
    let twin = with_constant(&test).testing(&with_constant(&training).learner(relu, 200));
    let [real, expected, unbiased] =
        [&biased, &twin, &plain].map(|learner| mean_of_fits(learner, 0.1, 60, Errors::test_error));
    let distance = |other: Estimate| (real.value - other.value).abs() / real.standard_error.hypot(other.standard_error);
    assert!(distance(expected) < 4.0 && distance(unbiased) > 4.0, "{real}, {expected}, {unbiased}");
    fails!(biased.with_infinite_width().unwrap().simulate(0.1, &mut rng(1)), Error::Unsupported { .. });
}

#[test]
fn scales_and_memory_order_change_nothing() {
    let training = Samples::normal(60, 20, 1);
    let test = Samples::normal(30, 20, 2);
    let errors = |rows_scale: f64, labels_scale: f64| {
        let rescaled = |samples: &Samples| {
            let mut rows = Array2::zeros(samples.rows.dim().f());
            rows.assign(&(&samples.rows * rows_scale));
            let zeros = Array2::zeros((rows.nrows(), 1));
            Samples { rows, labels: concatenate![Axis(1), &samples.labels * labels_scale, zeros] }
        };
        let learner = rescaled(&training).learner(relu, 100);
        [rescaled(&test).testing(&learner), learner.with_samples(30).unwrap()]
            .map(|learner| learner.predict(0.1 * rows_scale * rows_scale).unwrap().columns())
    };

    let plain = errors(1.0, 1.0);
    for (rows_scale, labels_scale) in [(1e-80, 1e120), (1e80, 1e-120)] {
        for (found, plain) in errors(rows_scale, labels_scale).iter().zip(&plain) {
            near(found[1].test_error() / labels_scale / labels_scale, plain[1].test_error(), 1e-8);
            assert_eq!(found[2].test_error(), 0.0);
            assert_eq!(found[2].training_error(), 0.0);
        }
    }

    let huge = training.relabelled(&(&training.labels * 1e200)).kernel(relu);
    assert!(matches!(huge.predict(0.1), Err(Error::Overflow { .. })));
}

#[test]
fn a_huge_penalty_leaves_the_labels_mean_square() {
    let test = Samples::normal(30, 20, 2);
    let learner = test.testing(&Samples::normal(60, 20, 1).learner(relu, 50));
    for penalty in [1e12, f64::MAX] {
        near(learner.predict(penalty).unwrap().test_error(), test.labels.pow2().mean().unwrap(), 1e-9);
    }
}

#[test]
fn odd_sizes_give_finite_errors_or_a_refusal() {
    for count in [2, 5, 24] {
        let training = Samples::normal(count, 3, 1);
        let plain = training.learner(relu, 1);
        for learner in [plain.with_intercept(), plain] {
            for learner in [Samples::normal(1, 3, 2).testing(&learner.with_infinite_width().unwrap()), learner] {
                for width in [1, count, usize::MAX] {
                    for samples in [1, count] {
                        let learner = learner.with_width(width).unwrap().with_samples(samples).unwrap();
                        for errors in [0.0, 1e-300, 1.0, 1e300].map(|penalty| learner.predict(penalty)).iter().flatten()
                        {
                            assert!(errors.test_error().is_finite() && errors.test_error() >= 0.0, "{errors:?}");
                            assert!(
                                errors.training_error().is_finite() && errors.training_error() >= 0.0,
                                "{errors:?}"
                            );
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn each_failure_of_the_theory_is_named() {
    let tested = |inputs: usize, shift: f64, sigma, width| {
        let learner = Samples::normal(100, inputs, 1).shifted(shift).learner(sigma, width);
        Samples::normal(50, inputs, 2).shifted(shift).testing(&learner)
    };

    let uncentred = tested(30, 2.0, relu, 60).predict(1e-3).unwrap_err();
    assert!(matches!(uncentred, Error::UncentredRows { share } if (share - 0.8).abs() < 0.05), "{uncentred}");
    assert!(uncentred.to_string().contains("centre the rows"));
    assert!(tested(30, 0.0, relu, 60).predict(1e-2).is_ok());

    assert!(matches!(tested(3, 0.0, erf, 60).predict(0.0), Err(Error::UnevenFeatures)));
    assert!(tested(3, 0.0, erf, 60).predict(1.0).is_ok());

    for width in [98, 100, 102] {
        assert!(matches!(tested(30, 0.0, relu, width).predict(0.0), Err(Error::FewSpareDimensions { .. })));
    }

    let repeated = Samples::normal(100, 80, 1).select((0..100).chain(0..100)).linear().with_samples(60).unwrap();
    assert!(matches!(repeated.predict(1e-3), Err(Error::UnevenRows)));

    let mut outlying = Samples::normal(100, 30, 1);
    outlying.rows.slice_mut(s![..3, ..]).mapv_inplace(|entry| 15.0 * entry);
    assert!(matches!(outlying.linear().with_samples(50).unwrap().predict(0.01), Err(Error::UnevenRows)));
}

#[test]
fn bad_input_is_refused() {
    let samples = Samples::normal(20, 5, 1).signs();
    let learner = samples.learner(relu, 10);
    assert!(matches!(learner.with_samples(21), Err(Error::LimitExceeded { .. })));
    assert!(learner.limit(0.1).unwrap_err().to_string().contains("`predict`"));
    for penalty in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(learner.predict(penalty), Err(Error::InvalidParameter { .. })));
    }

    let features = RandomFeatures::new(Data::from_rows(&samples.rows).unwrap(), 10).unwrap();
    let too_few = Target::given(&Array1::<f64>::ones(19)).unwrap();
    assert!(matches!(Learner::new(&features, relu, Loss::Square, too_few), Err(Error::SizeMismatch { .. })));
    assert!(Target::given(&Array1::from_elem(20, f64::NAN)).is_err());
    assert!(learner.with_test_set(&samples.rows, &(&samples.labels * f64::INFINITY)).is_err());
    assert!(learner.with_test_set(&samples.rows.slice(s![.., ..4]), &samples.labels).is_err());

    let labels = Target::given(&samples.labels).unwrap();
    assert!(matches!(Learner::new(&features, |_| 0.0, Loss::Square, labels), Err(Error::Unsupported { .. })));
}

#[test]
fn another_loss_is_only_simulated_and_pays_for_no_kernel() {
    let samples = Samples::normal(20, 5, 1).signs();
    let features = RandomFeatures::new(Data::from_rows(&samples.rows).unwrap(), 10).unwrap();
    let learner = |sigma: fn(f64) -> f64| {
        samples
            .testing(&Learner::new(&features, sigma, Loss::Logistic, Target::given(&samples.labels).unwrap()).unwrap())
    };

    let unused = learner(|_| panic!("σ was called"));
    assert!(unused.predict(0.1).unwrap_err().to_string().contains("`simulate`"));
    assert!(unused.best_penalty().is_err());
    assert!(learner(relu).simulate(0.1, &mut rng(1)).is_ok());
}

/// Under a bounded σ, long rows have the large residuals of a linear label, and short rows those of a sign. Taking the
/// rows as alike is off by 10% or more either way, so the bound here is a third of the promise.
#[test]
fn rows_of_unequal_lengths_are_allowed_for_or_refused() {
    let mut answered = 0;
    for seed in 0..6 {
        let lengths = (Samples::normal(240, 3, 100 + seed).rows.slice(s![.., ..1]).to_owned() * 0.4 - 0.16).exp();
        let all = Samples::labelled(Samples::normal(240, 40, seed).rows * lengths);
        let labels = [all.rows.slice(s![.., ..1]).signum(), all.rows.slice(s![.., ..1]).to_owned()];
        for labels in labels {
            let learner = all.relabelled(&labels).learner(erf, 100).with_samples(25).unwrap();
            let Ok(predicted) = learner.predict(1e-3) else { continue };
            let real = mean_of_fits(&learner, 1e-3, 200, Errors::test_error);
            assert!(keeps_promise(predicted.test_error(), real, 0.05), "{predicted:?} against {real}");
            answered += 1;
        }
    }
    assert!(answered >= 3);
}

#[test]
fn an_intercept_absorbs_any_constant_in_the_features() {
    let all = Samples::normal(120, 10, 1);
    let error = |sigma: fn(f64) -> f64| {
        all.learner(sigma, 200).with_intercept().with_samples(70).unwrap().predict(0.1).unwrap()
    };

    let expected = error(tanh).test_error();
    for lifted in [|x| 1e3 + tanh(x), |x| 1e5 + tanh(x), |x| tanh(x) - 1e6] {
        close(error(lifted).test_error(), expected, 1e-4 * expected);
    }
}

#[test]
fn modes_that_the_kernel_rounds_away_are_not_ignored() {
    let all = Samples::normal(120, 10, 1);
    let lifted = all.learner(|x| 1e7 + tanh(x), 30).with_samples(70).unwrap();
    fails!(lifted.predict(0.1), Error::Unsupported { .. });

    // Only the cubic part of tanh is lost here, and any penalty keeps a fit from using it.
    let tiny = Samples { rows: &all.rows * 1e-4, ..all }.learner(tanh, 30).with_samples(70).unwrap();
    fails!(tiny.predict(0.0), Error::Unsupported { .. });
    let real = mean_of_fits(&tiny, 1e-10, 100, Errors::test_error);
    assert!(keeps_promise(tiny.predict(1e-10).unwrap().test_error(), real, 0.15));
}
