//! The two meanings of σ(X), each under its law. Writes `entrywise_vs_spectral.svg`.

use gep::{Goe, Law, Spectrum, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};

fn compare(name: &str, esd: &Spectrum, law: &Law) {
    let distance = esd.ks_distance(law);
    println!("{name}: {law}; Kolmogorov distance {distance:.4}");
    assert!(distance < 0.01);
}

fn main() -> gep::Result<()> {
    let x = Goe::new(2000)?.sample(&mut ChaCha8Rng::seed_from_u64(1));

    let entrywise = x.entrywise_scaled(relu)?.spectrum()?;
    let semicircle = gep::equivalent_model(relu)?.law();
    compare("entrywise", &entrywise, &semicircle);

    let spectral = x.spectral(relu)?.spectrum()?;
    let pushforward = Law::spectral(relu)?;
    compare("spectral", &spectral, &pushforward);

    let left = plot::spectrum(&entrywise, &[("semicircle", &semicircle)])?.title("ReLU of each entry");
    let right = plot::spectrum(&spectral, &[("push-forward", &pushforward)])?.title("ReLU of each eigenvalue");
    left.beside(right).save("entrywise_vs_spectral.svg")
}
