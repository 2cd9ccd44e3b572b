//! The spectra of random features and of a kernel matrix. Writes `random_features.svg`.

use gep::activation::{relu, tanh};
use gep::setting::{Data, InnerProductKernel, RandomFeatures};
use gep::{plot, prelude::*, rand::rngs::ChaCha8Rng};

fn panel(title: &str, setting: impl Setting, sigma: fn(f64) -> f64) -> gep::Result<plot::Figure> {
    let model = setting.equivalent_model(sigma)?;
    let esd = setting.pooled_spectrum(sigma, 4, &mut ChaCha8Rng::seed_from_u64(1))?;

    let distance = model.bulk(&esd).ks_distance(&model.law());
    println!("{title}: {model:.4}; Kolmogorov distance {distance:.4}");
    assert!(distance < 0.02);

    Ok(plot::spectrum(&esd, &[("equivalent model", &model.law())])?.title(title))
}

fn main() -> gep::Result<()> {
    let wide = RandomFeatures::new(Data::gaussian(1000, 500)?, 4000)?;
    let narrow = RandomFeatures::new(Data::gaussian(1000, 2000)?, 500)?;
    let kernel = InnerProductKernel::new(Data::gaussian(1000, 500)?)?;

    panel("ReLU features, n : d : p = 2 : 1 : 8", wide, relu)?
        .beside(panel("tanh features, n : d : p = 2 : 4 : 1", narrow, tanh)?)
        .beside(panel("tanh kernel, n : d = 2 : 1", kernel, tanh)?)
        .save("random_features.svg")
}
