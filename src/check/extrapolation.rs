//! From the gaps at two sizes to an interval for their limit.
//!
//! If a gap goes as limit + c·N^(−rate), then limit = large + weight·(large − small), with
//! weight = 1/((N_large/N_small)^rate − 1). The second term is the *correction* from the largest size to the limit.
//!
//! What the next order in N adds is unknown, and is bounded by a share of the correction. One quantity's correction can vanish by
//! accident, where two orders cancel. So each is given the *motion* of its family: the largest correction of any quantity that
//! converges with it, less what noise explains.

use super::interval::{self, Look};
use super::level::{Level, MeanGap};
use super::run::Run;
use super::{Quantity, Statistic};

/// The share of the motion that the next order in N may add. It holds if that order is below a seventh of the first at
/// the larger size. `cargo bench --bench verdicts` measures how often the intervals then cover the truth.
const DRIFT_SHARE: f64 = 0.5;
/// The standard errors of a correction that count as noise.
const CORRECTION_NOISE: f64 = 2.0;

/// One quantity's gap in the limit, and what may be wrong with it, all relative to its scale.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    quantity: Quantity,
    pub(super) gap: f64,
    pub(super) correction: f64,
    /// The magnitude of the correction, less what noise explains of it.
    clear_correction: f64,
    /// The half-width of the interval for the trials' noise.
    pub(super) noise: f64,
    /// What the next order in N may add.
    pub(super) drift: f64,
    /// What the trials cannot show, such as rare entries.
    pub(super) allowance: f64,
    /// How much further the interval reaches on the side of 0, in case the gap falls at only half the declared rate.
    pub(super) doubt: f64,
}

impl Limit {
    pub(super) fn statistic(&self) -> Statistic {
        let margin = self.noise + self.drift + self.allowance;
        let nearer = self.gap - self.doubt.copysign(self.gap);
        Statistic::new(self.quantity, self.gap, self.gap.min(nearer) - margin, self.gap.max(nearer) + margin)
    }

    /// The part of the interval that stands in the way of a verdict, and that more trials would not shrink.
    pub(super) fn systematic(&self, tolerance: f64) -> f64 {
        self.drift + self.allowance + if self.gap.abs() > tolerance { self.doubt } else { 0.0 }
    }
}

/// The limit of each gap, from the two largest sizes of a run, at look number `looks`.
pub(super) fn extrapolate(run: &Run, [small, large]: [&Level; 2], rate: f64, looks: usize) -> Vec<Limit> {
    let weight_at = |rate: f64| ((large.size as f64 / small.size as f64).powf(rate) - 1.0).recip();
    let weight = weight_at(rate);
    let look = Look::new(run.options.confidence, large.expected.len(), looks);

    let mut limits = Vec::new();
    let pairs = small.mean_gaps().into_iter().zip(large.mean_gaps());
    for (((before, last), expected), allowance) in pairs.zip(&large.expected).zip(interval::allowances(run)) {
        let correction = weight * (last.value - before.value);
        let correction_error = weight * before.standard_error.hypot(last.standard_error);
        limits.push(Limit {
            quantity: expected.quantity,
            gap: last.value + correction,
            clear_correction: (correction.abs() - CORRECTION_NOISE * correction_error).max(0.0),
            correction,
            noise: noise(look, [(weight, before), (1.0 + weight, last)]),
            drift: 0.0,
            allowance,
            doubt: 0.0,
        });
    }

    // At half the rate, the limit would lie this many corrections further on.
    let further_corrections = weight_at(0.5 * rate) / weight - 1.0;
    let with_drift = |limit: &Limit| {
        let family = limits.iter().filter(|other| other.quantity.converges_with(limit.quantity));
        let motion = family.map(|other| other.clear_correction).fold(0.0, f64::max);
        let drift = DRIFT_SHARE * motion;
        let doubt = ((further_corrections * motion).min(limit.gap.abs()) - drift).max(0.0);
        Limit { drift, doubt, ..*limit }
    };
    limits.iter().map(with_drift).collect()
}

/// The half-width for a weighted sum of two independent means, with Welch and Satterthwaite's degrees of freedom.
fn noise(look: Look, terms: [(f64, MeanGap); 2]) -> f64 {
    let parts = terms.map(|(weight, mean)| weight * mean.standard_error);
    let standard_error = parts[0].hypot(parts[1]);
    if standard_error == 0.0 {
        return 0.0;
    }
    let share_of_freedom = |index: usize| (parts[index] / standard_error).powi(4) / terms[index].1.freedom;
    look.margin(standard_error, (share_of_freedom(0) + share_of_freedom(1)).recip())
}
