//! Seeded problems over all that a fit covers.

use ndarray::{Array1, Array2, Axis};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{Loss, Objective};

/// The most entries that the features have.
const MOST_ENTRIES: f64 = 4000.0;

#[derive(Clone, Copy, Debug)]
pub(super) enum Features {
    Gaussian,
    /// Random ReLU features, which have a mean as large as their spread.
    Relu,
    /// A common mean of a thousand times the spread.
    Shifted,
    LowRank,
    RepeatedRows,
    /// Columns whose scales span six orders.
    Graded,
    /// Entries of 0 and 1, which make ties.
    Binary,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Labels {
    Linear,
    Noisy,
    /// Noise with the tails of Cauchy's law.
    Outliers,
    /// Nearly all are positive.
    Lopsided,
    Constant,
}

pub(super) struct Case {
    pub(super) features: Array2<f64>,
    pub(super) labels: Array1<f64>,
    pub(super) objective: Objective,
    pub(super) description: String,
}

pub(super) fn gaussian(rows: usize, columns: usize, rng: &mut ChaCha8Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

/// 10 to a power that is uniform between the two given.
fn magnitude(least: f64, most: f64, rng: &mut ChaCha8Rng) -> f64 {
    10f64.powf(rng.random_range(least..most))
}

/// 1 for most problems, and otherwise a scale far from it.
fn odd_scale(rng: &mut ChaCha8Rng) -> f64 {
    if rng.random_bool(0.7) { 1.0 } else { magnitude(-100.0, 100.0, rng) }
}

impl Features {
    const ALL: [Self; 7] =
        [Self::Gaussian, Self::Relu, Self::Shifted, Self::LowRank, Self::RepeatedRows, Self::Graded, Self::Binary];

    pub(super) fn draw(self, samples: usize, width: usize, rng: &mut ChaCha8Rng) -> Array2<f64> {
        let rank = samples.min(width).div_ceil(2);
        let plain = gaussian(samples, width, rng);
        let low_rank = gaussian(samples, rank, rng).dot(&gaussian(rank, width, rng)) / (rank as f64).sqrt();

        let features = match self {
            Self::Gaussian => plain,
            Self::Relu => low_rank.mapv(|entry| entry.max(0.0)),
            Self::Shifted => plain + 1e3,
            Self::LowRank => low_rank,
            Self::RepeatedRows => {
                let chosen: Vec<usize> = (0..samples).map(|_| rng.random_range(0..samples.div_ceil(2))).collect();
                plain.select(Axis(0), &chosen)
            }
            Self::Graded => plain * Array1::from_shape_simple_fn(width, || magnitude(-6.0, 0.0, rng)),
            Self::Binary => plain.mapv(|entry| f64::from(entry > 0.5)),
        };
        features / (width as f64).sqrt()
    }
}

impl Labels {
    const ALL: [Self; 5] = [Self::Linear, Self::Noisy, Self::Outliers, Self::Lopsided, Self::Constant];

    pub(super) fn draw(self, features: &Array2<f64>, rng: &mut ChaCha8Rng) -> Array1<f64> {
        let centred = features - features.mean_axis(Axis(0)).unwrap();
        let linear = centred.dot(&gaussian(1, features.ncols(), rng).row(0));
        let noise = gaussian(2, features.nrows(), rng);

        match self {
            Self::Linear => linear,
            Self::Noisy => linear + noise.row(0),
            Self::Outliers => linear + &noise.row(0) / &noise.row(1),
            Self::Lopsided => &noise.row(0) + 1.5,
            Self::Constant => Array1::from_elem(features.nrows(), noise[[0, 0]]),
        }
    }
}

impl Case {
    pub(super) fn draw(loss: Loss, seed: u64) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);

        // Half of the shapes are near the thresholds of interpolation and of separability.
        let ratio = if rng.random() { magnitude(-2.0, 2.0, rng) } else { magnitude(-0.1, 0.5, rng) };
        let entries = rng.random_range(0.0..MOST_ENTRIES);
        let samples = (entries * ratio).sqrt().ceil() as usize;
        let width = (entries / ratio).sqrt().ceil() as usize;

        let feature_kind = *Features::ALL.choose(rng).unwrap();
        let label_kind = *Labels::ALL.choose(rng).unwrap();
        let features = feature_kind.draw(samples, width, rng);
        let labels = label_kind.draw(&features, rng);

        let feature_scale = odd_scale(rng);
        let label_scale = odd_scale(rng);
        let penalty = match rng.random_range(0..10) {
            0..3 => 0.0,
            3 => magnitude(-40.0, 40.0, rng),
            _ => magnitude(-12.0, 3.0, rng),
        };
        let loss = match loss {
            Loss::Huber { .. } => Loss::Huber { threshold: label_scale * magnitude(-4.0, 1.0, rng) },
            other => other,
        };
        let objective = Objective { loss, penalty: penalty * feature_scale.powi(2), has_intercept: rng.random() };

        Self {
            features: features * feature_scale,
            labels: if loss.needs_signs() { labels.signum() } else { labels * label_scale },
            objective,
            description: format!(
                "seed {seed}: {samples} × {width} {feature_kind:?} features times {feature_scale:.0e}, \
                 {label_kind:?} labels, {objective:?}"
            ),
        }
    }
}
