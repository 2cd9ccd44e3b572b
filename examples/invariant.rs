//! A gap between the eigenvalues ±1 closes as β grows past α. Writes `invariant.svg`.

use gep::{plot, prelude::*, rand::rngs::ChaCha8Rng, setting::Invariant};

/// σ(x) = x + weight·sin 3x, which has more noise and nearly the same slope as the weight grows.
fn panel(setting: &Invariant, weight: f64) -> gep::Result<plot::Figure> {
    let sigma = |x: f64| x + weight * (3.0 * x).sin();
    let model = setting.equivalent_model(sigma)?;
    let law = model.law();
    let esd = setting.pooled_spectrum(sigma, 4, &mut ChaCha8Rng::seed_from_u64(1))?;

    println!("{model:.3}; Kolmogorov distance {:.4}", esd.ks_distance(&law));
    assert_eq!(law.gaps().is_empty(), model.beta() > model.alpha());

    Ok(plot::spectrum(&esd, &[("αX + βZ", &law)])?.title(&format!("β/α = {:.2}", model.beta() / model.alpha())))
}

fn main() -> gep::Result<()> {
    let setting = Invariant::new(&[-1.0, 1.0].repeat(500))?;
    panel(&setting, 0.5)?.beside(panel(&setting, 1.1)?).beside(panel(&setting, 2.0)?).save("invariant.svg")
}
