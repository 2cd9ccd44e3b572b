//! Default checks of networks, profiles and pairs, each with its function, parameters and seed drawn from its index.

use gep::activation::{relu, step, tanh};
use gep::prelude::*;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::Layer;
use gep::{Law, Report, Result, Verdict};

use super::cases::{self, Function, Named};
use super::networks::{network, with_biases};
use super::sweep::{FALSE_GAPS, TOLERANCE};
use super::{pairs, profiles};

const SAMPLES: usize = 1024;
/// With smaller biases, the averaged chain is often within two tolerances of the true law.
const LARGE_BIASES: std::ops::Range<f64> = 0.5..1.5;
/// Two activations with their derivatives.
const DIFFERENTIABLE: [(&str, Function, Function); 2] =
    [("relu", relu, step), ("tanh", tanh, |x| 1.0 - tanh(x).powi(2))];

/// A kind of random case.
pub struct Group {
    pub name: &'static str,
    pub cases: u64,
    /// The verdict that each case should get.
    pub right: Verdict,
    pub check: fn(u64) -> Result<Named<Report>>,
}

const fn true_models(name: &'static str, cases: u64, check: fn(u64) -> Result<Named<Report>>) -> Group {
    Group { name, cases, right: Verdict::Equivalent, check }
}

const fn false_claims(name: &'static str, cases: u64, check: fn(u64) -> Result<Named<Report>>) -> Group {
    Group { name, cases, right: Verdict::NotEquivalent, check }
}

pub const GROUPS: [Group; 8] = [
    true_models("networks of three ReLU or tanh layers", 12, three_layers),
    true_models("networks of 1 to 4 layers, any σ", 12, any_network),
    true_models("tangent kernels of 1 or 2 ReLU or tanh layers", 4, tangent_kernel),
    true_models("profiles", 20, profile),
    true_models("pairs", 20, pairs::true_model),
    false_claims("the averaged chain, for ReLU with biases", 8, averaged_chain),
    false_claims("a profile's law, scaled", 8, scaled_profile),
    false_claims("a pair's slopes, β, mean or law", 12, pairs::false_claim),
];

fn checked(
    name: &str,
    sigma: impl Fn(f64) -> f64 + Sync,
    setting: Named<impl Setting>,
    claim: Option<Law>,
    rng: &mut ChaCha8Rng,
) -> Result<Named<Report>> {
    let mut check = gep::check(sigma).on(setting.value).seed(rng.random());
    if let Some(law) = claim {
        check = check.against(law);
    }
    Ok(Named { name: format!("{name} on {}", setting.name), value: check.run()? })
}

fn three_layers(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(index);
    let (name, sigma, _) = DIFFERENTIABLE[index as usize % DIFFERENTIABLE.len()];
    checked(name, sigma, network(SAMPLES, 3, rng)?, None, rng)
}

fn any_network(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(!index);
    let sigma = cases::sigma(rng);
    let depth = 1 + index as usize % 4;
    checked(&sigma.name, sigma.value, network(SAMPLES, depth, rng)?, None, rng)
}

fn tangent_kernel(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(index);
    let (name, sigma, derivative) = DIFFERENTIABLE[index as usize % DIFFERENTIABLE.len()];
    let depth = 1 + index as usize / DIFFERENTIABLE.len() % 2;
    let network = network(SAMPLES, depth, rng)?;
    let kernel = network.value.tangent_kernel(derivative, Layer::new(1))?;
    checked(name, sigma, Named { name: network.name, value: kernel }, None, rng)
}

fn averaged_chain(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(index);
    let network = with_biases(SAMPLES, 1 + index as usize % 3, Some(LARGE_BIASES), rng)?;
    let claim = network.value.averaged_law(relu)?;
    checked("relu", relu, network, Some(claim), rng)
}

fn profile(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(index);
    let sigma = cases::sigma(rng);
    checked(&sigma.name, sigma.value, profiles::profile(rng)?, None, rng)
}

/// A σ that is constant in every block has no law to scale, and is drawn again.
fn scaled_profile(index: u64) -> Result<Named<Report>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(!index);
    loop {
        let sigma = cases::sigma(rng);
        let profile = profiles::profile(rng)?;
        let law = profile.value.equivalent_model(&sigma.value)?.law();
        if law.standard_deviation() > 0.0 {
            let claim = law.affine(1.0 - TOLERANCE * rng.random_range(FALSE_GAPS), 0.0)?;
            return checked(&sigma.name, sigma.value, profile, Some(claim), rng);
        }
    }
}
