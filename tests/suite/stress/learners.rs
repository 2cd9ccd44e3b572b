//! Learning curves on random data.

use gep::activation::tanh;
use gep::learning::{Learner, Loss, Target};
use gep::setting::{Data, RandomFeatures};
use proptest::sample::select;

use super::draws::{parameter, size};
use super::tally::stress;
use crate::common::rng;

#[test]
fn learners() {
    let losses = select(&[Loss::Square, Loss::Logistic, Loss::Hinge, Loss::Huber { threshold: 0.5 }]);
    let numbers = (parameter(0.5..2.0), parameter(-1.0..1.0), parameter(0.01..1.0));
    stress(300, (losses, size(), size(), numbers), |tally, (loss, samples, width, (scale, threshold, penalty))| {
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
