//! Variance profiles drawn at random.

use gep::Result;
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::Profile;

use crate::cases::{Named, ratio};

const SIZE: usize = 1024;

/// A few blocks with their own means and deviations, a small block of hubs (whose law often has gaps), a block model, or a
/// smooth profile.
pub fn profile(rng: &mut ChaCha8Rng) -> Result<Named<Box<dyn Setting>>> {
    let Named { name, value } = match rng.random_range(0..4) {
        0 => blocks(rng)?,
        1 => hubs(rng)?,
        2 => block_model(rng)?,
        _ => smooth(rng)?,
    };
    Ok(Named { name, value: Box::new(value) })
}

/// Rounded, so that the name of a case describes it exactly.
fn rounded(value: f64) -> f64 {
    (100.0 * value).round() / 100.0
}

fn shares(rng: &mut ChaCha8Rng) -> Vec<f64> {
    (0..rng.random_range(2..=6)).map(|_| rounded(ratio(3.0, rng))).collect()
}

fn symmetric(blocks: usize, mut entry: impl FnMut() -> f64) -> Array2<f64> {
    let drawn = Array2::from_shape_simple_fn((blocks, blocks), || rounded(entry()));
    Array2::from_shape_fn((blocks, blocks), |(a, b)| drawn[[a.min(b), a.max(b)]])
}

fn listed(table: &Array2<f64>) -> String {
    table.to_string().replace('\n', "")
}

fn named(shares: &[f64], means: &Array2<f64>, deviations: &Array2<f64>) -> Result<Named<Profile>> {
    let name = format!("profile, shares {shares:?}, means {}, deviations {}", listed(means), listed(deviations));
    Ok(Named { name, value: Profile::new(SIZE, shares, means, deviations)? })
}

fn blocks(rng: &mut ChaCha8Rng) -> Result<Named<Profile>> {
    let shares = shares(rng);
    let means = symmetric(shares.len(), || rng.random_range(-1.0..1.0));
    named(&shares, &means, &symmetric(shares.len(), || 1.2 * ratio(2.0, rng)))
}

fn hubs(rng: &mut ChaCha8Rng) -> Result<Named<Profile>> {
    let share = rounded(rng.random_range(0.03..0.3));
    let means = symmetric(2, || rng.random_range(-0.3..0.3));
    let mut deviations = symmetric(2, || rng.random_range(2.0..4.0));
    deviations.diag_mut().mapv_inplace(|_| rounded(rng.random_range(0.5..1.0)));
    named(&[share, rounded(1.0 - share)], &means, &deviations)
}

fn block_model(rng: &mut ChaCha8Rng) -> Result<Named<Profile>> {
    let shares = shares(rng);
    let probabilities = symmetric(shares.len(), || rng.random_range(0.03..0.9));
    let name = format!("block model, shares {shares:?}, probabilities {}", listed(&probabilities));
    Ok(Named { name, value: Profile::block_model(SIZE, &shares, &probabilities)? })
}

fn smooth(rng: &mut ChaCha8Rng) -> Result<Named<Profile>> {
    let blocks = rng.random_range(10..=60);
    let tilt = rounded(rng.random_range(-1.0..1.0));
    let growth = rounded(rng.random_range(0.0..2.0));
    let decay = rounded(rng.random_range(0.0..2.0));

    let mean = |x: f64, y: f64| tilt * (x + y - 1.0);
    let deviation = |x: f64, y: f64| (1.0 + growth * x * y) * (-decay * (x - y).powi(2)).exp();
    let name = format!("{blocks} blocks of mean {tilt}(x + y − 1), deviation (1 + {growth}xy)·exp(−{decay}(x − y)²)");
    Ok(Named { name, value: Profile::smooth(SIZE, blocks, mean, deviation)? })
}
