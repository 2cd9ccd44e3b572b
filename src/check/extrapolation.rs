//! From the gaps at two sizes to an interval for their limit.
//!
//! If a gap goes as limit + c·N^(−rate), then limit = large + weight·(large − small), with
//! weight = 1/((N_large/N_small)^rate − 1). The second term is the *step* from the largest size to the limit.
//!
//! What the next order in N adds is unknown, and is bounded by a share of the step. One quantity's step can vanish by
//! accident, where two orders cancel. So each is given the *motion* of its family: the largest step of any quantity that
//! converges with it, less what noise explains.

use super::interval::{self, Look};
use super::level::{Level, MeanGap};
use super::run::Run;
use super::{Quantity, Statistic};

/// The share of the motion that the next order in N may add. It holds if that order is below a quarter of the first at
/// the larger size. `cargo bench --bench verdicts` measures how often the intervals then cover the truth.
const DRIFT_SHARE: f64 = 0.5;
/// The standard errors of a step that count as noise.
const STEP_NOISE: f64 = 2.0;

/// One quantity's gap in the limit, and what may be wrong with it, all relative to its scale.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    quantity: Quantity,
    pub(super) gap: f64,
    /// The step, less what noise explains of it.
    pub(super) clear_step: f64,
    /// The half-width of the interval for the trials' noise.
    pub(super) noise: f64,
    /// What the next order in N may add.
    pub(super) drift: f64,
    /// What the trials cannot show, such as rare entries.
    pub(super) allowance: f64,
    /// How much nearer to 0 than that the gap may be, should it fall at only half the declared rate.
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
        let step = weight * (last.value - before.value);
        let step_error = weight * before.standard_error.hypot(last.standard_error);
        limits.push(Limit {
            quantity: expected.quantity,
            gap: last.value + step,
            clear_step: (step.abs() - STEP_NOISE * step_error).max(0.0).copysign(step),
            noise: noise(look, [(weight, before), (1.0 + weight, last)]),
            drift: 0.0,
            allowance,
            doubt: 0.0,
        });
    }

    // At half the rate, the limit would lie this many steps further on.
    let further_steps = weight_at(0.5 * rate) / weight - 1.0;
    let with_drift = |limit: &Limit| {
        let family = limits.iter().filter(|other| other.quantity.converges_with(limit.quantity));
        let motion = family.map(|other| other.clear_step.abs()).fold(0.0, f64::max);
        let drift = DRIFT_SHARE * motion;
        let doubt = ((further_steps * motion).min(limit.gap.abs()) - drift).max(0.0);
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
