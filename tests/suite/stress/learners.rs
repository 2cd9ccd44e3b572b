//! Learners: their theory and their real fits, on random data and on given rows.

use gep::Error;
use gep::activation::{relu, tanh};
use gep::learning::{Errors, Learner, Loss, Target};
use gep::ndarray::{Array1, Array2};
use gep::rand::RngExt;
use gep::setting::{Data, Layer, Network, RandomFeatures};
use proptest::array::{uniform2, uniform3};
use proptest::prelude::{Strategy, any};
use proptest::sample::select;

use super::draws::{hostile, parameter, size};
use super::tally::stress;
use crate::common::{fails, rng};

/// The given rows: as many as the largest of the small sizes, and some to test on.
const ROWS: usize = 48;
const INPUTS: usize = 5;

fn loss() -> impl Strategy<Value = Loss> {
    select(&[Loss::Square, Loss::Logistic, Loss::Hinge, Loss::Huber { threshold: 0.5 }])
}

#[track_caller]
fn assert_sound_errors(results: impl IntoIterator<Item = Option<Errors>>) {
    for errors in results.into_iter().flatten() {
        let means = [errors.test_error(), errors.training_error(), errors.training_loss()];
        assert!(means.iter().all(|&mean| mean >= 0.0 && mean.is_finite()), "{errors:?}");
        assert!(errors.misclassification().is_none_or(|share| (0.0..=1.0).contains(&share)), "{errors:?}");
    }
}

/// Rows whose entries have about this size, but for one `odd` entry, with the sum of each ordinary row.
fn rows_and_sums(scale: f64, odd: f64) -> (Array2<f64>, Array1<f64>) {
    let mut rng = rng(0);
    let mut rows = Array2::from_shape_simple_fn((ROWS, INPUTS), || rng.random_range(-1.0..1.0));
    let sums = rows.rows().into_iter().map(|row| row.sum()).collect();
    rows *= scale;
    rows[[0, 0]] = odd;
    (rows, sums)
}

#[test]
fn learners() {
    let numbers = (parameter(0.5..2.0), parameter(-1.0..1.0), parameter(0.01..1.0));
    stress(300, (loss(), size(), size(), numbers), |tally, (loss, samples, width, (scale, threshold, penalty))| {
        let features = RandomFeatures::new(Data::gaussian(40, 30).unwrap(), 40).unwrap();
        let learner = Learner::new(&features, move |x| scale * tanh(x), loss, Target::sign().threshold(threshold));
        let learner = learner.and_then(|learner| learner.with_samples(samples)?.with_width(width));
        let Some(learner) = tally.ok(learner) else { return };

        let limit = tally.ok(learner.limit(penalty));
        let predicted = tally.ok(learner.predict(penalty));
        let real = tally.ok(learner.simulate(penalty, &mut rng(0)));
        for errors in [limit, predicted, real].into_iter().flatten() {
            assert!((0.0..=1.0).contains(&errors.test_error()), "{errors:?}");
            assert!(errors.training_loss() >= 0.0 && errors.training_loss().is_finite(), "{errors:?}");
        }
    });
}

#[test]
fn targets() {
    let strategy = (uniform3(parameter(0.01..1.0)), parameter(0.01..1.0), any::<bool>());

    stress(80, strategy, |tally, ([a, b, c], penalty, has_intercept)| {
        let data = Data::gaussian(200, 30).unwrap();
        let problems = [
            ("a link", Loss::Square, Target::link(move |x| a * tanh(x)).noise_variance(b)),
            ("outliers", Loss::Huber { threshold: a }, Target::linear().noise_variance(0.1).outliers(0.1, c)),
            ("clusters", Loss::Logistic, Target::clusters(a).noise_variance(b)),
            ("flips", Loss::Hinge, Target::sign().flipped(c).direction(&[a, b, 1.0].repeat(10))),
        ];
        for (subject, loss, target) in problems {
            let tally = tally.of(subject);
            let Some(learner) = tally.ok(Learner::linear(&data, loss, target)) else { continue };
            let learner = if has_intercept { learner.with_intercept() } else { learner };

            assert_sound_errors([
                tally.ok(learner.limit(penalty)),
                tally.ok(learner.predict(penalty)),
                tally.ok(learner.simulate(penalty, &mut rng(0))),
            ]);
            assert!(learner.separability_threshold().into_iter().all(|samples| samples >= 0.0));
        }
    });
}

#[test]
fn deep_features_and_kernels() {
    stress(100, (size(), uniform3(parameter(0.1..2.0))), |tally, (width, [weight, noise, penalty])| {
        let layers = [Layer::new(width.saturating_mul(3)).weight_variance(weight), Layer::new(10)];
        let network = Network::new(Data::gaussian(20, 7).unwrap(), layers);
        let target = Target::linear().noise_variance(noise);
        let learner = network.and_then(|network| Learner::new(&network, tanh, Loss::Square, target));
        let Some(learner) = tally.ok(learner) else { return };

        assert_sound_errors([
            tally.ok(learner.limit(penalty)),
            tally.ok(learner.with_infinite_width().and_then(|kernel| kernel.limit(penalty))),
            tally.ok(learner.simulate(penalty, &mut rng(0))),
            learner.predict(penalty).ok(),
        ]);
    });
}

#[test]
fn predictions_on_given_rows() {
    let strategy = (uniform3(parameter(0.5..2.0)), uniform2(size()), parameter(0.5..5.0), any::<bool>());

    stress(70, strategy, |tally, ([scale, odd, unit], [samples, width], penalty, has_intercept)| {
        let (rows, sums) = rows_and_sums(scale, odd);
        let labels = unit * sums;
        let (Ok(data), Ok(target)) = (Data::from_rows(&rows), Target::given(&labels)) else { return };

        let features = RandomFeatures::new(data.clone(), 100).unwrap();
        let learners = [
            ("features", Learner::new(&features, relu, Loss::Square, target.clone())),
            ("a linear model", Learner::linear(&data, Loss::Square, target)),
        ];
        for (subject, learner) in learners {
            let tally = tally.of(subject);
            let Some(learner) = tally.ok(learner) else { continue };
            let learner = if has_intercept { learner.with_intercept() } else { learner };

            assert_sound_errors([
                tally.ok(learner.predict(penalty)),
                tally.ok(learner.with_test_set(&rows, &labels).and_then(|tested| tested.predict(penalty))),
                learner.with_samples(samples).and_then(|fewer| fewer.predict(penalty)).ok(),
                learner.with_width(width).and_then(|other| other.predict(penalty)).ok(),
                learner.with_infinite_width().and_then(|kernel| kernel.predict(penalty)).ok(),
            ]);
            if let Some(best) = tally.ok(learner.best_penalty()) {
                assert!(best >= 0.0 && best.is_finite(), "{best}");
            }
        }
    });
}

#[test]
fn real_fits_on_given_rows() {
    let strategy = (loss(), uniform2(hostile()), uniform2(size()), hostile(), any::<bool>());

    stress(600, strategy, |tally, (loss, [scale, odd], [samples, width], penalty, has_intercept)| {
        let (rows, sums) = rows_and_sums(scale, odd);
        let Ok(data) = Data::from_rows(&rows) else { return };
        let target = Target::given(&sums.mapv(f64::signum)).unwrap();

        // The square loss would pay for the theory's kernel, which a real fit does not use.
        let learner = match loss {
            Loss::Square => Learner::linear(&data, loss, target),
            _ => RandomFeatures::new(data, width).and_then(|features| Learner::new(&features, relu, loss, target)),
        };
        let Some(learner) = tally.ok(learner.and_then(|learner| learner.with_samples(samples))) else { return };
        let learner = if has_intercept { learner.with_intercept() } else { learner };
        assert_sound_errors([tally.ok(learner.simulate(penalty, &mut rng(0)))]);
    });
}

#[test]
fn an_error_that_overflows_is_refused() {
    let target = Target::linear().noise_variance(f64::MAX);
    let learner = Learner::linear(&Data::gaussian(200, 100).unwrap(), Loss::Square, target).unwrap();
    fails!(learner.limit(0.1), Error::Overflow { .. });
}
