//! `finite_law` and the limit law against pooled real matrices, each case drawn from its index.

use gep::prelude::*;
use gep::rand::seq::IndexedRandom;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Data, InnerProductKernel, Invariant};
use gep::{Goe, Result};

use super::cases::{self, Named};

/// The ratios of dimensions run from 1 over this to this.
const MOST_RATIO: f64 = 8.0;
/// The eigenvalues that are pooled.
const POOLED: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Goe,
    Invariant,
    Kernel,
    /// A spherical kernel with n from d²/8 to 8d².
    PolynomialKernel,
    Features,
    CorrelatedFeatures,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Goe, Self::Invariant, Self::Kernel, Self::PolynomialKernel, Self::Features, Self::CorrelatedFeatures];
}

/// Kolmogorov distances from the pooled bulk.
pub struct Distances {
    pub kind: Kind,
    pub name: String,
    pub finite: Result<f64>,
    /// None where the setting has no limit law.
    pub limit: Option<f64>,
}

/// A built-in activation, or x².
pub fn sigma(rng: &mut ChaCha8Rng) -> (&'static str, cases::Function) {
    let mut all = cases::BUILT_IN.to_vec();
    all.push(("x²", |x| x * x));
    *all.choose(rng).expect("the list is not empty")
}

/// A setting with about `size` samples.
pub fn setting(kind: Kind, size: usize, rng: &mut ChaCha8Rng) -> Result<Named<Box<dyn Setting>>> {
    let inputs = (size as f64 * cases::ratio(MOST_RATIO, rng)) as usize;
    let width = (size as f64 * cases::ratio(MOST_RATIO, rng)) as usize;
    let kernel = |data: Named<Data>| {
        Ok(Named { name: format!("kernel, {}", data.name), value: Box::new(InnerProductKernel::new(data.value)?) as _ })
    };
    match kind {
        Kind::Goe => Ok(Named { name: format!("GOE, N = {size}"), value: Box::new(Goe::new(size)?) }),
        Kind::Invariant => {
            let spectrum = cases::spectrum(size, rng);
            Ok(Named {
                name: format!("{}, N = {size}", spectrum.name),
                value: Box::new(Invariant::new(&spectrum.value)?),
            })
        }
        Kind::Kernel => kernel(cases::white(size, inputs, rng)?),
        Kind::PolynomialKernel => {
            let inputs = (size as f64 * cases::ratio(MOST_RATIO, rng)).sqrt() as usize;
            kernel(Named { name: format!("spherical {size} × {inputs}"), value: Data::spherical(size, inputs)? })
        }
        Kind::Features => cases::features(cases::white(size, inputs, rng)?, width, rng),
        // A covariance is a dense matrix, so its size is kept moderate.
        Kind::CorrelatedFeatures => {
            cases::features(cases::correlated(size, inputs.min(1500), rng.random_range(0.0..2.0))?, width, rng)
        }
    }
}

pub fn measure(index: u64) -> Result<Distances> {
    let mut rng = ChaCha8Rng::seed_from_u64(index);
    let kind = Kind::ALL[index as usize % Kind::ALL.len()];
    let (sigma_name, sigma) = sigma(&mut rng);
    let setting = loop {
        let setting = setting(kind, rng.random_range(500..800), &mut rng)?;
        if setting.value.size() >= 500 && setting.value.size() <= 2000 {
            break setting;
        }
    };
    let name = format!("{sigma_name} on {}", setting.name);
    let setting = setting.value;

    let pooled = setting.pooled_spectrum(sigma, (POOLED / setting.size()).max(4), &mut rng)?;
    let model = setting.equivalent_model(sigma).ok();
    let bulk = model.as_ref().map_or(pooled.clone(), |model| model.bulk(&pooled));
    let finite = setting.finite_law(sigma).map(|law| bulk.ks_distance(&law));
    Ok(Distances { kind, name, finite, limit: model.map(|model| bulk.ks_distance(&model.law())) })
}
