//! A signal seen through σ, in Laplace noise, where sign finds it sooner than the identity. Writes `spiked.svg`.

use gep::plot::{self, Series};
use gep::{Entries, Estimate, Result, activation::sign, lanczos, prelude::*, rand::rngs::ChaCha8Rng, setting::Spiked};

const SIZE: usize = 1500;
/// The matrices behind each measured point.
const DRAWS: usize = 6;

/// The largest eigenvalue, and the squared cosine between its eigenvector and the signal's direction.
struct Measurement {
    strength: f64,
    eigenvalue: Estimate,
    overlap: Estimate,
}

fn model(strength: f64) -> Result<Spiked> {
    Spiked::new(Entries::Laplace, Entries::Rademacher, strength)
}

fn measure(sigma: fn(f64) -> f64, strength: f64, rng: &mut ChaCha8Rng) -> Result<Measurement> {
    let mut eigenvalues = Vec::new();
    let mut overlaps = Vec::new();
    for _ in 0..DRAWS {
        let sample = model(strength)?.sample(sigma, SIZE, rng)?;
        let top = lanczos::largest(&sample.matrix, 1)?;
        eigenvalues.push(top.eigenvalues()[0]);
        overlaps.push(top.eigenvectors().column(0).dot(&sample.direction).powi(2));
    }
    Ok(Measurement { strength, eigenvalue: Estimate::from_draws(eigenvalues), overlap: Estimate::from_draws(overlaps) })
}

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut eigenvalues = Vec::new();
    let mut overlaps = Vec::new();
    for (name, sigma) in [("identity", (|x| x) as fn(f64) -> f64), ("sign", sign)] {
        println!("{name}: an outlier appears at strength {:.4}", model(1.0)?.predict(sigma)?.threshold);

        let mut theory = Vec::new();
        for strength in (0..=200).map(|i| 0.01 * f64::from(i)) {
            theory.push((strength, model(strength)?.predict(sigma)?));
        }
        eigenvalues.push(Series::curve(name, theory.iter().map(|(strength, spike)| (*strength, spike.eigenvalue))));
        overlaps.push(Series::curve(name, theory.iter().map(|(strength, spike)| (*strength, spike.direction_overlap))));

        // Real matrices, at the strengths 0.25, 0.5, …, 2.
        let mut seen = Vec::new();
        for &(strength, spike) in theory.iter().skip(25).step_by(25) {
            let point = measure(sigma, strength, &mut rng)?;
            assert!((point.eigenvalue.value - spike.eigenvalue).abs() < 0.15);
            seen.push(point);
        }
        let label = format!("simulation, N = {SIZE}");
        eigenvalues.push(Series::measured(&label, seen.iter().map(|point| (point.strength, point.eigenvalue))));
        overlaps.push(Series::measured(&label, seen.iter().map(|point| (point.strength, point.overlap))));
    }

    let left = plot::curves("strength", "largest eigenvalue", eigenvalues).title("The outlier");
    let right = plot::curves("strength", "squared overlap", overlaps).title("Its eigenvector and the signal");
    left.beside(right).save("spiked.svg")
}
