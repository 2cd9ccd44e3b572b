//! The main job: from σ to its equivalent model, checked on real matrices. Writes `quickstart.svg`.

mod common;

use gep::activation::{relu, tanh};
use gep::{Goe, plot, prelude::*, rand::rngs::ChaCha8Rng};

const SIZE: usize = 1024;

fn compare(name: &str, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut ChaCha8Rng) -> gep::Result<plot::Figure> {
    let model = gep::equivalent_model(&sigma)?;
    let esd = Goe::new(SIZE)?.sample(rng).entrywise_scaled(&sigma)?.spectrum()?;

    // The law describes the bulk: the spectrum without the outlier that σ's mean makes.
    let law = model.law();
    let bulk = model.bulk(&esd);
    let kolmogorov = bulk.ks_distance(&law);
    let wasserstein = bulk.wasserstein_distance(&law);

    println!("{name}: {model}");
    println!("      at N = {SIZE}: Kolmogorov distance {kolmogorov:.4}, Wasserstein distance {wasserstein:.4}");
    assert!(kolmogorov < 0.01);

    Ok(plot::spectrum(&esd, &[("αX + βZ", &law)])?.title(&format!("{name} of a GOE, N = {SIZE}")))
}

fn main() -> gep::Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    compare("ReLU", relu, &mut rng)?.beside(compare("tanh", tanh, &mut rng)?).save("quickstart.svg")?;

    let report = gep::check(relu).seed(7).progress(common::progress_bar()).run()?;
    println!("\nThe check of ReLU:\n{report}\n\nWrote quickstart.svg");
    Ok(())
}
