//! Learning problems, drawn at random over all that `Learner` takes on random data.

use gep::Result;
use gep::activation::{abs, elu, erf, gelu, relu, sigmoid, sign, softplus, step, tanh};
use gep::learning::{Learner, Loss, Target};
use gep::ndarray::{Array1, Array2};
use gep::rand::{RngExt, rngs::ChaCha8Rng, seq::IndexedRandom};
use gep::setting::{Data, RandomFeatures};

type Function = fn(f64) -> f64;

const ACTIVATIONS: [(&str, Function); 12] = [
    ("relu", relu),
    ("tanh", tanh),
    ("erf", erf),
    ("gelu", gelu),
    ("abs", abs),
    ("sign", sign),
    ("step", step),
    ("sigmoid", sigmoid),
    ("softplus", softplus),
    ("elu", elu),
    ("centred relu", |x| relu(x) - 0.398_942_280_401_432_7),
    ("x + x²/2", |x| x + 0.5 * x * x),
];
const LINKS: [(&str, Function); 6] = [
    ("ν", |x| x),
    ("tanh ν", tanh),
    ("relu ν", relu),
    ("sin 2ν", |x| (2.0 * x).sin()),
    ("ν + ν²/2", |x| x + 0.5 * x * x),
    ("sign ν", sign),
];

/// The dimensions of a problem.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub samples: usize,
    pub inputs: usize,
    pub width: usize,
}

#[allow(dead_code, reason = "the tests do not read every field")]
pub struct Case {
    pub name: String,
    pub loss: Loss,
    pub is_white: bool,
    pub learner: Learner<'static>,
}

/// A number whose logarithm is uniform.
pub fn between(low: f64, high: f64, rng: &mut ChaCha8Rng) -> f64 {
    rng.random_range(low.ln()..high.ln()).exp()
}

/// The values 1, 2^−decay, 3^−decay, …, scaled to the mean 1.
pub fn power_law(count: usize, decay: f64) -> Array1<f64> {
    let values = Array1::from_shape_fn(count, |index| (index as f64 + 1.0).powf(-decay));
    &values * (count as f64 / values.sum())
}

impl Case {
    pub fn new(sizes: Sizes, rng: &mut ChaCha8Rng) -> Result<Self> {
        let Sizes { samples, inputs, width } = sizes;
        let loss = match rng.random_range(0..4) {
            0 => Loss::Square,
            1 => Loss::Logistic,
            2 => Loss::Hinge,
            _ => Loss::Huber { threshold: between(0.1, 3.0, rng) },
        };
        let mut name = format!("{loss:.2?}, {sizes:?}");
        let mut target = target(loss, &mut name, rng);

        let is_white = rng.random_bool(0.6);
        let data = if !is_white {
            let decay = rng.random_range(0.0..1.5);
            let teacher_decay = rng.random_range(0.0..2.0);
            name += &format!(", covariance k^−{decay:.2}, alignment k^−{teacher_decay:.2}");
            target = target.alignment(&power_law(inputs, teacher_decay).to_vec());
            Data::with_covariance(samples, &Array2::from_diag(&power_law(inputs, decay)))?
        } else if rng.random_bool(0.3) {
            name += ", spherical";
            Data::spherical(samples, inputs)?
        } else {
            Data::gaussian(samples, inputs)?
        };

        let mut learner = match ACTIVATIONS.choose(rng).filter(|_| rng.random_bool(0.85)) {
            Some(&(sigma_name, sigma)) => {
                name += &format!(", {sigma_name}");
                Learner::new(&RandomFeatures::new(data, width)?, sigma, loss, target)?
            }
            None => {
                name += ", linear";
                Learner::linear(&data, loss, target)?
            }
        };
        if rng.random_bool(0.3) {
            name += ", intercept";
            learner = learner.with_intercept();
        }
        Ok(Self { name, loss, is_white, learner })
    }
}

/// A target that suits the loss. Its description is added to the name.
fn target(loss: Loss, name: &mut String, rng: &mut ChaCha8Rng) -> Target<'static> {
    let sometimes =
        |low: f64, high: f64, rng: &mut ChaCha8Rng| if rng.random() { rng.random_range(low..high) } else { 0.0 };
    if !matches!(loss, Loss::Logistic | Loss::Hinge) && rng.random_bool(0.75) {
        let (link_name, link) = LINKS[rng.random_range(0..LINKS.len())];
        let noise = sometimes(0.0, 0.5, rng);
        let outliers = if noise > 0.0 { sometimes(0.0, 0.1, rng) } else { 0.0 };
        *name += &format!(", {link_name} with noise {noise:.2} and outliers {outliers:.2}");
        return Target::link(link).noise_variance(noise).outliers(outliers, 10.0);
    }

    let flips = sometimes(0.0, 0.2, rng);
    if rng.random_bool(0.15) {
        let share = rng.random_range(0.2..0.8);
        let noise = rng.random_range(0.2..1.0);
        *name += &format!(", clusters of {share:.2} with noise {noise:.2} and flips {flips:.2}");
        return Target::clusters(share).noise_variance(noise).flipped(flips);
    }
    let threshold = sometimes(-1.0, 1.0, rng);
    *name += &format!(", sign at {threshold:.2} with flips {flips:.2}");
    Target::sign().threshold(threshold).flipped(flips)
}
