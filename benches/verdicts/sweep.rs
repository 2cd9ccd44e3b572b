//! Checks of true models and of false claims, each with its function, setting and seed drawn from its index.

use gep::prelude::*;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::{EquivalentModel, Error, Law, Report, Result};

use super::cases::{self, Kind, Named, Sigma};

/// The checker's default.
pub const TOLERANCE: f64 = 0.02;
/// A false claim's limiting gap is between these multiples of the tolerance.
pub const FALSE_GAPS: std::ops::Range<f64> = 2.05..4.0;

pub struct Case {
    pub kind: Kind,
    pub name: String,
    pub sigma: Sigma,
    pub setting: Box<dyn Setting>,
    claim: Option<EquivalentModel>,
    seed: u64,
}

impl Case {
    /// σ's own model. The kinds of setting take turns.
    pub fn true_model(index: u64) -> Result<Self> {
        let kind = Kind::ALL[index as usize % Kind::ALL.len()];
        Self::draw(kind, &mut ChaCha8Rng::seed_from_u64(index))
    }

    /// A claim that is wrong in the mean, in α or in β. Given rows take no such claims.
    pub fn false_claim(index: u64) -> Result<Self> {
        let kind = Kind::ALL[index as usize % (Kind::ALL.len() - 1)];
        let mut rng = ChaCha8Rng::seed_from_u64(!index);
        let case = Self::draw(kind, &mut rng)?;
        let own = case.setting.equivalent_model(&case.sigma)?;
        let claim = false_claim(&case.setting, &own, &mut rng)?;
        Ok(Self { name: format!("{}; {}", case.name, claim.name), claim: Some(claim.value), ..case })
    }

    /// A σ that is constant on a discrete law's few values has no gap to measure, and a concentrated covariance has no
    /// limit law. Both are drawn again.
    fn draw(kind: Kind, rng: &mut ChaCha8Rng) -> Result<Self> {
        loop {
            let sigma = cases::sigma(rng);
            let setting = cases::setting(kind, rng)?;
            let (entries, variance) = setting.value.input_law();
            let model = EquivalentModel::with_input_law(&sigma.value, &entries, variance)?;
            let is_refused =
                matches!(setting.value.predict(&model, setting.value.size()), Err(Error::FewDirections { .. }));
            if model.output_variance() > 0.0 && !is_refused {
                let name = format!("{} on {}", sigma.name, setting.name);
                return Ok(Self {
                    kind,
                    name,
                    sigma: sigma.value,
                    setting: setting.value,
                    claim: None,
                    seed: rng.random(),
                });
            }
        }
    }

    /// Runs the check, with default settings unless there is a `budget`.
    pub fn check(&self, budget: Option<f64>) -> Result<Report> {
        let mut check = gep::check(&self.sigma).on(&self.setting).seed(self.seed);
        if let Some(budget) = budget {
            check = check.budget(budget);
        }
        if let Some(claim) = &self.claim {
            check = check.against(claim.clone());
        }
        check.run()
    }
}

/// Whether every interval of a report holds the gap 0.
pub fn covers_zero(report: &Report) -> bool {
    report.statistics().iter().all(|statistic| statistic.low <= 0.0 && 0.0 <= statistic.high)
}

/// Moves one coefficient until the limiting gap is a random multiple of the tolerance.
fn false_claim(setting: &impl Setting, own: &EquivalentModel, rng: &mut ChaCha8Rng) -> Result<Named<EquivalentModel>> {
    /// Each try moves the coefficient this much further, from a move too small for any setting to show.
    const GROWTH: f64 = 1.1;
    const FIRST_MOVE: f64 = 0.002;

    let wanted = TOLERANCE * rng.random_range(FALSE_GAPS);
    let wrong = ["mean", "α", "β"][rng.random_range(0..3)];
    let deviation = own.output_variance().sqrt();
    let mut change = deviation * if rng.random() { FIRST_MOVE } else { -FIRST_MOVE };
    loop {
        let claim = match wrong {
            "mean" => EquivalentModel::new(own.mean() + change, own.alpha(), own.beta())?,
            "α" => EquivalentModel::new(own.mean(), own.alpha() + change / own.input_variance().sqrt(), own.beta())?,
            _ => EquivalentModel::new(own.mean(), own.alpha(), (own.beta() + change).abs())?,
        };
        let gap = if wrong == "mean" { change.abs() / deviation } else { spectral_gap(setting, own, &claim)? };
        if gap >= wanted {
            return Ok(Named { name: format!("{wrong} wrong, gap {:.1}%", 100.0 * gap), value: claim });
        }
        change *= GROWTH;
    }
}

/// The limiting gap between the spectra of σ and of a claim: the largest over the quantiles of Y and of Y − αX, outside
/// the atoms, in standard deviations of Y there. It is computed from the laws alone.
fn spectral_gap(setting: &impl Setting, own: &EquivalentModel, claim: &EquivalentModel) -> Result<f64> {
    let law =
        |alpha, beta| Ok::<_, Error>(setting.predict(&EquivalentModel::new(0.0, alpha, beta)?, setting.size())?.law());
    let [real, claimed] = outside_atoms([law(own.alpha(), own.beta())?, law(claim.alpha(), claim.beta())?]);
    let residuals = outside_atoms([law(own.alpha() - claim.alpha(), own.beta())?, law(0.0, claim.beta())?]);

    let scale = real.deviation.max(claimed.deviation);
    let largest =
        |a: &Part, b: &Part| a.quantiles.iter().zip(&b.quantiles).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    Ok(largest(&real, &claimed).max(largest(&residuals[0], &residuals[1])) / scale)
}

/// The part of a law above some share of its mass.
struct Part {
    /// At 5%, 10%, …, 95% of the part, each averaged over the 5% around it.
    quantiles: Vec<f64>,
    deviation: f64,
}

/// Two laws without the atom at 0 that both have, which is the null space of a Gram matrix.
fn outside_atoms(laws: [Law; 2]) -> [Part; 2] {
    const POINTS: u32 = 4;
    let null_mass = |law: &Law| law.atoms().iter().find(|atom| atom.0 == 0.0).map_or(0.0, |atom| atom.1);
    let shared = null_mass(&laws[0]).min(null_mass(&laws[1]));
    let shared = if shared == 1.0 { 0.0 } else { shared };
    laws.map(|law| {
        let at = |level: f64| law.quantile(shared + (1.0 - shared) * level);
        let around = |centre: f64| {
            (0..POINTS)
                .map(|point| at(centre + 0.05 * ((f64::from(point) + 0.5) / f64::from(POINTS) - 0.5)))
                .sum::<f64>()
        };
        let mean = law.mean() / (1.0 - shared);
        Part {
            quantiles: (1..20).map(|index| around(0.05 * f64::from(index)) / f64::from(POINTS)).collect(),
            deviation: (law.moment(2) / (1.0 - shared) - mean * mean).sqrt(),
        }
    })
}
