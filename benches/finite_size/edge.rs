//! The level of a 5% test of the largest eigenvalue, each case drawn from its index.

use gep::prelude::*;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{InnerProductKernel, Invariant};
use gep::{Result, Wigner};
use rayon::prelude::*;

use super::cases::{self, Kind, Named};
use super::laws;

const NOMINAL_LEVEL: f64 = 0.05;
/// The ratios of dimensions run from 1 over this to this.
const MOST_RATIO: f64 = 4.0;

pub struct Level {
    pub kind: Kind,
    pub name: String,
    /// The share of the null draws that the test rejects.
    pub level: f64,
}

/// A setting with 100 to 250 samples, or up to 400 given rows. Small sizes are the hard ones.
fn setting(kind: Kind, rng: &mut ChaCha8Rng) -> Result<Named<Box<dyn Setting>>> {
    let size = rng.random_range(100..250);
    let inputs = (size as f64 * cases::ratio(MOST_RATIO, rng)) as usize;
    let width = (size as f64 * cases::ratio(MOST_RATIO.sqrt(), rng)) as usize;
    let named = |name: String, value: Box<dyn Setting>| Ok(Named { name: format!("{name}, N = {size}"), value });
    match kind {
        Kind::Wigner => {
            let entries = cases::entries(rng)?;
            let diagonal = f64::from(rng.random_range(0..3));
            let ensemble = Wigner::new(size, entries.value)?.with_diagonal_variance(diagonal)?;
            named(format!("Wigner, {} entries, diagonal variance {diagonal}", entries.name), Box::new(ensemble))
        }
        Kind::Invariant => {
            let spectrum = cases::spectrum(size, rng);
            named(spectrum.name, Box::new(Invariant::new(&spectrum.value)?))
        }
        Kind::Kernel => {
            let data = cases::white(size, inputs, rng)?;
            named(format!("kernel, {}", data.name), Box::new(InnerProductKernel::new(data.value)?))
        }
        Kind::Features => cases::features(cases::white(size, inputs, rng)?, width, rng),
        Kind::CorrelatedFeatures => {
            cases::features(cases::correlated(size, inputs, rng.random_range(0.1..0.5))?, width, rng)
        }
        Kind::GivenRows => cases::features(cases::given_rows(rng)?, width, rng),
    }
}

/// Builds the test of case `index`, and runs it on fresh null draws.
pub fn measure(index: u64, null_draws: usize) -> Result<Level> {
    let mut rng = ChaCha8Rng::seed_from_u64(index);
    let kind = Kind::ALL[index as usize % Kind::ALL.len()];
    // A σ that is constant on a discrete law, or has no fourth moment, has no test.
    let (sigma_name, sigma, setting, model) = loop {
        let (name, sigma) = laws::sigma(&mut rng);
        let setting = setting(kind, &mut rng)?;
        let model = setting.value.equivalent_model(sigma)?;
        if model.output_variance() > 0.0 && model.coefficients().has_fourth_moment {
            break (name, sigma, setting, model);
        }
    };
    let top = setting.value.top_eigenvalue(sigma, &mut rng)?;

    let first_seed: u64 = rng.random();
    let is_rejected = |draw: usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(first_seed.wrapping_add(draw as u64));
        let bulk = model.bulk(&setting.value.sample_nonlinear(sigma, &mut rng)?.spectrum()?);
        Ok(f64::from(top.p_value(bulk.quantile(1.0)) < NOMINAL_LEVEL))
    };
    let rejected: f64 = (0..null_draws).into_par_iter().map(is_rejected).sum::<Result<f64>>()?;
    Ok(Level { kind, name: format!("{sigma_name} on {}", setting.name), level: rejected / null_draws as f64 })
}
