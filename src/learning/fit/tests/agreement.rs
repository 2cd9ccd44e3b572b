//! Conjugate gradients against the solvers that use linear systems.

use ndarray::Axis;
use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::random::{Features, Labels};
use crate::learning::Loss;
use crate::learning::fit::{Design, by_linear_systems, gradients};

#[test]
fn gradients_solve_well_conditioned_problems_and_leave_the_others() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for (samples, width) in [(600, 100), (100, 600)] {
        for loss in [Loss::Logistic, Loss::Huber { threshold: 1.0 }, Loss::Huber { threshold: 0.7 }] {
            for has_intercept in [false, true] {
                let features = Features::Gaussian.draw(samples, width, rng);
                let labels = Labels::Noisy.draw(&features, rng).signum().insert_axis(Axis(1));
                let design = Design::new(&features, has_intercept).unwrap();

                let found = gradients::fit(&design, &labels, loss, 0.5).unwrap();
                let expected = by_linear_systems(&design, &labels, loss, 0.5).unwrap();
                let gaps = (found.weights - expected.weights).into_iter().chain(found.offsets - expected.offsets);
                assert!(gaps.map(f64::abs).all(|gap| gap < 1e-8), "{samples} × {width}, {loss:?}, {has_intercept}");

                let graded = Features::Graded.draw(samples, width, rng);
                assert!(gradients::fit(&Design::new(&graded, has_intercept).unwrap(), &labels, loss, 1e-9).is_none());
            }
        }
    }
}
