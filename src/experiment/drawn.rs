//! The experiment on a setting that draws its matrix in a way of its own, such as with σ applied twice.
//!
//! There is no residual to look at, so the spectrum as a whole is compared with the law. A claim of coefficients is also
//! tested on the averages over the entries of σ(inputs).

use rand::Rng;

use super::entries::{Averages, Entries, LEAST_SCALE};
use super::evidence::spectra_at;
use super::ideal::ideal_spectrum;
use super::rounding::Rounding;
use super::windows::Bulk;
use super::{Claim, Evidence, Expected, Experiment, Observation, Plan, diagnosis, of_setting};
use crate::error::{self, Result};
use crate::model::{EquivalentModel, Tail};
use crate::setting::{Convergence, Setting};

/// The least scale of a gap, as a share of the law's radius.
const ROUNDING: f64 = 1e-11;
/// How much more a rare entry can move the spectrum of a square Gram matrix than that of a Wigner matrix.
const GRAM_GAIN: f64 = 4.0;
/// A matrix that is drawn at one size only is allowed the gap (c/N)^rate from its limit. This c covers a Wigner matrix
/// and one outlier that its model does not list. A slower setting adds a share of the size from which it converges.
const PLAIN_BIAS: f64 = 3.0;
const BIAS_PER_LEAST_SIZE: f64 = 0.25;

/// The sizes at which a setting can draw its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sizes {
    /// It overrides [`Setting::sample_at`].
    Any,
    /// It overrides [`Setting::sample_nonlinear`] alone.
    OwnOnly,
}

pub(super) struct Drawn<'a, S> {
    setting: &'a S,
    sigma: &'a (dyn Fn(f64) -> f64 + Sync),
    sizes: Sizes,
    convergence: Convergence,
    model: EquivalentModel,
    bulk: Bulk,
    tail: Tail,
    averages: Option<Averages>,
}

impl<'a, S: Setting> Drawn<'a, S> {
    pub(super) fn new(
        setting: &'a S,
        sigma: &'a (dyn Fn(f64) -> f64 + Sync),
        own: EquivalentModel,
        claim: Option<Claim>,
        sizes: Sizes,
    ) -> Result<Self> {
        let has_coefficients = matches!(claim, Some(Claim::Coefficients(_)));
        let (model, _) = of_setting::claimed_model(setting, &own, claim)?;
        let law = model.law();
        Ok(Self {
            setting,
            sigma,
            sizes,
            convergence: setting.convergence(&own),
            bulk: Bulk::of_law(&law, (ROUNDING * law.radius()).max(LEAST_SCALE)).away_from_gaps(&law),
            tail: of_setting::tail(setting, &sigma, &own, 0.0)?,
            averages: has_coefficients.then(|| Averages::new(&own.coefficients(), model.coefficients())),
            model,
        })
    }
}

impl<S: Setting> Experiment for Drawn<'_, S> {
    fn plan(&self) -> Plan {
        let plan = Plan::new(self.setting.size(), self.convergence).with_relative_work(self.setting.relative_work());
        match self.sizes {
            Sizes::Any => plan,
            Sizes::OwnOnly => Plan { convergence: Convergence::FixedSize, ..plan }.with_method(
                "the setting draws its matrix at one size only, so that is compared with the law; \
                 override `Setting::sample_at` to reach the limit",
            ),
        }
    }

    fn expected(&self, size: usize) -> Result<Vec<Expected>> {
        let values = self.bulk.measure(&ideal_spectrum(&self.model.law(), &self.model.outliers(size), size));
        let of_bulk = self.bulk.quantities().into_iter().zip(values);
        let of_bulk = of_bulk.map(|(quantity, value)| Expected::new(quantity, value, self.bulk.scale));
        Ok(of_bulk.chain(self.averages.iter().flat_map(Averages::expected)).collect())
    }

    fn observe(&self, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        self.observe_roughly(0.0, size, rng)
    }

    fn observe_roughly(&self, rounding: f64, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        let mut rounding = Rounding::new(rounding, &self.bulk, &self.model.law(), size);
        let matrix = match self.sizes {
            Sizes::Any => self.setting.sample_steadily(self.sigma, size, rng)?,
            Sizes::OwnOnly => self.setting.sample_nonlinear(self.sigma, rng)?,
        };
        error::same_size("the size of the setting's matrix", size, matrix.size())?;
        let spectrum = rounding.of_matrix(matrix.view())?;
        let mut values = self.bulk.measure(spectrum.eigenvalues());
        if let Some(averages) = &self.averages {
            values.extend(averages.observe(&mut Entries::new(self.setting.inputs(size, rng)?, &self.sigma, size)?));
        }
        Ok(Observation::new(values).with_precision(rounding.precision).with_spectra(vec![spectrum]))
    }

    fn footprint(&self, size: usize) -> usize {
        self.setting.footprint(size)
    }

    fn allowances(&self, smaller: usize, larger: usize) -> Vec<f64> {
        let gain = if of_setting::looks_like_gram(&self.model.law()) { GRAM_GAIN } else { 1.0 };
        let allowance = match (self.sizes, self.convergence) {
            (Sizes::OwnOnly, Convergence::Limit { rate, least_size }) => {
                let size = larger as f64;
                // The diagonal is drawn too, and its mean shifts the whole spectrum.
                let shift = self.model.coefficients().diagonal_excess.abs() / size.sqrt() / self.bulk.scale;
                let smooth = ((PLAIN_BIAS + BIAS_PER_LEAST_SIZE * least_size as f64) / size).powf(rate);
                shift + smooth + gain * self.tail.bias_at(size)
            }
            _ => gain * self.tail.bias_after_extrapolation(smaller as f64, larger as f64),
        };
        // The averages over entries converge at least as fast, relative to their own scale.
        let averages = self.averages.iter().flat_map(Averages::expected).count();
        vec![allowance; self.bulk.quantities().len() + averages]
    }

    fn model(&self) -> Option<EquivalentModel> {
        Some(self.model.clone())
    }

    fn evidence(&self, _: usize, observations: &[Observation], _: &mut dyn Rng) -> Result<Option<Evidence>> {
        let draws = spectra_at(observations, 0);
        let bulks: Vec<_> = draws.iter().map(|draw| self.model.bulk(draw)).collect();
        let evidence = Evidence::new(&bulks.iter().collect::<Vec<_>>(), self.model.law())?;
        Ok(Some(evidence.with_outliers(&self.model, draws[0])))
    }

    fn diagnosis(&self, size: usize, rng: &mut dyn Rng) -> Option<String> {
        diagnosis::cause(self.setting, &self.model.law(), size, rng)
    }
}
