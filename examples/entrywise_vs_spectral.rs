//! The two meanings of σ(X), each under its law. Writes `entrywise_vs_spectral.svg`.

use gep::{Goe, Law, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};

fn main() -> gep::Result<()> {
    let x = Goe::new(2000)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
    let (entrywise, semicircle) = (x.entrywise_scaled(relu)?.spectrum()?, gep::equivalent_model(relu)?.law());
    let (spectral, pushforward) = (x.spectral(relu)?.spectrum()?, Law::spectral(relu)?);
    for (name, esd, law) in [("entrywise", &entrywise, &semicircle), ("spectral", &spectral, &pushforward)] {
        println!("{name}: {law}; Kolmogorov distance {:.4}", esd.ks_distance(law));
        assert!(esd.ks_distance(law) < 0.01);
    }
    plot::spectrum(&entrywise, &[("semicircle", &semicircle)])?
        .title("ReLU of each entry")
        .beside(plot::spectrum(&spectral, &[("push-forward", &pushforward)])?.title("ReLU of each eigenvalue"))
        .save("entrywise_vs_spectral.svg")
}
