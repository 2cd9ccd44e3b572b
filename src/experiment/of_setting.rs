//! Which experiment a setting gets.

use rand::Rng;

use super::drawn::{Drawn, Sizes};
use super::entrywise::Entrywise;
use super::twin::Twin;
use super::{Claim, Experiment, Subject};
use crate::ensemble::stream;
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg::{self, flat};
use crate::matrix::Symmetric;
use crate::model::{EquivalentModel, Tail};
use crate::setting::{Convergence, Setting};
use crate::sigma::SyncBatch;
use crate::trials::BATCH_FOOTPRINT;

/// The size at which a setting's samplers are compared, where a draw at its own size would take too much memory.
const SMALL_PROBE: usize = 256;
/// Two samplers give the same matrix if no entry differs by more than this share of the largest.
const ROUNDING: f64 = 1e-9;

impl<S: Setting> Subject for S {
    fn experiment<'a>(
        &'a self,
        sigma: &'a (impl Fn(f64) -> f64 + Sync),
        claim: Option<Claim>,
    ) -> Result<Box<dyn Experiment + 'a>> {
        let shared: &(dyn Fn(f64) -> f64 + Sync) = sigma;
        let own = self.equivalent_model(shared)?;
        if self.convergence(&own) == Convergence::FixedSize {
            return Ok(Box::new(Twin::new(self, shared, &own, claim)?));
        }
        Ok(match own_sampler(self, shared) {
            None => Box::new(Entrywise::new(self, sigma, own, claim)?),
            Some(sizes) => Box::new(Drawn::new(self, shared, own, claim, sizes)?),
        })
    }
}

/// The sizes at which a setting draws its matrix, if that is not the one that σ makes of its inputs.
///
/// A trait cannot tell whether a method is overridden. So each sampler is given the same generator, and their matrices
/// are compared. Inputs that differ from themselves ignore the generator, and then nothing can be told.
fn own_sampler(setting: &impl Setting, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Option<Sizes> {
    if setting.draws_from_inputs() {
        return None;
    }
    let has_room = setting.footprint(setting.size()) <= BATCH_FOOTPRINT;
    let size = if has_room { setting.size() } else { SMALL_PROBE };
    let draw = |sampler: &dyn Fn(&mut dyn Rng) -> Result<Symmetric>| sampler(&mut stream(0, 0)).ok();
    let from_inputs = || draw(&|rng| setting.inputs(size, rng)?.nonlinear(sigma));

    let at_any_size = draw(&|rng| setting.sample_at(sigma, size, rng));
    let at_own_size = has_room.then(|| draw(&|rng| setting.sample_nonlinear(sigma, rng))).flatten();
    let plain = from_inputs();
    let sizes = if differs(&at_own_size, &at_any_size) {
        Sizes::OwnOnly
    } else if differs(&at_any_size, &plain) {
        Sizes::Any
    } else {
        return None;
    };
    (!differs(&plain, &from_inputs())).then_some(sizes)
}

/// Whether a matrix was drawn that the `reference` is not.
fn differs(drawn: &Option<Symmetric>, reference: &Option<Symmetric>) -> bool {
    let Some(drawn) = drawn else { return false };
    let largest = |matrix: &Symmetric| linalg::largest_magnitude(flat(&matrix.view()));
    let difference = reference.as_ref().and_then(|reference| drawn.minus(reference).ok());
    difference.is_none_or(|difference| largest(&difference) > ROUNDING * largest(drawn))
}

/// The model under test at the setting's own dimensions, and the law if that is what is claimed.
pub(super) fn claimed_model(
    setting: &impl Setting,
    own: &EquivalentModel,
    claim: Option<Claim>,
) -> Result<(EquivalentModel, Option<Law>)> {
    let (model, law) = match claim {
        None => (own.clone(), None),
        Some(Claim::Coefficients(model)) => (setting.predict(&model, setting.size())?, None),
        Some(Claim::Law(law)) => {
            let with_outliers = own.clone();
            (own.with_prediction(law.clone(), move |size| with_outliers.outliers(size)), Some(law))
        }
        Some(Claim::Pair(_)) => {
            return Err(Error::Unsupported {
                request: "a model with two slopes as the claim about a σ of one argument",
                reason: "it belongs to a pair; use `Pair::check`",
            });
        }
    };
    Ok((model.with_setting(setting.description()), law))
}

/// The tail of σ(x) − αx under the law of the setting's inputs.
pub(super) fn tail(setting: &impl Setting, sigma: SyncBatch, own: &EquivalentModel, alpha: f64) -> Result<Tail> {
    let (entries, variance) = setting.input_law();
    let deviation = variance.sqrt();
    Ok(match own.nodes() {
        Some(nodes) => Tail::new(nodes, alpha * deviation),
        None => Tail::new(&entries.magnified_nodes(&|z| sigma.at(deviation * z), deviation)?, alpha * deviation),
    })
}

/// Whether a law is that of a Gram matrix, as far as can be told before one is drawn.
pub(super) fn looks_like_gram(law: &Law) -> bool {
    let (low, high) = law.support();
    low >= 0.0 && high > 0.0
}
