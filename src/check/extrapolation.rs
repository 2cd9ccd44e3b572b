//! From the gaps at two sizes to an interval for their limit.

use super::level::Level;
use super::{Quantity, Statistic};

/// One quantity's gap in the limit, and what may be wrong with it, all relative to its scale.
#[derive(Clone, Copy)]
pub(super) struct Extrapolation {
    pub(super) gap: f64,
    pub(super) noise: f64,
    /// What the next order in N may add: half the step from the largest size to the limit, where that is not noise.
    pub(super) drift: f64,
    /// What rare entries may add.
    bias: f64,
    /// How much nearer to 0 the gap may be, should it fall at only half the declared rate.
    pub(super) doubt: f64,
}

impl Extrapolation {
    /// Extrapolates the quantity `index` from two levels. `multiplier` turns degrees of freedom into standard errors.
    pub(super) fn new(
        levels: [&Level; 2],
        index: usize,
        scale: f64,
        rate: f64,
        multiplier: impl Fn(f64) -> f64,
        bias: f64,
    ) -> Self {
        let [small, large] = levels;
        // limit = large + weight·(large − small)
        let [weight, slow_weight] =
            [rate, 0.5 * rate].map(|rate| ((large.size as f64 / small.size as f64).powf(rate) - 1.0).recip());
        let [(before, before_error), (last, last_error)] =
            levels.map(|level| level.gap(index)).map(|gap| (gap.value / scale, gap.standard_error / scale));
        let parts = [(weight * before_error, small.trials()), ((1.0 + weight) * last_error, large.trials())];
        let error = parts[0].0.hypot(parts[1].0).max(f64::MIN_POSITIVE);
        // Welch and Satterthwaite's degrees of freedom.
        let freedom =
            parts.iter().map(|(part, trials)| (part / error).powi(4) / (trials - 1) as f64).sum::<f64>().recip();

        let step = weight * (last - before);
        let (gap, clear_step) = (last + step, (step.abs() - 2.0 * weight * before_error.hypot(last_error)).max(0.0));
        let drift = 0.5 * clear_step;
        let further = if gap * step < 0.0 { (slow_weight / weight - 1.0) * clear_step } else { 0.0 };
        Self { gap, noise: error * multiplier(freedom), drift, bias, doubt: (further.min(gap.abs()) - drift).max(0.0) }
    }

    /// The part of the interval that more trials would not shrink.
    pub(super) fn systematic(&self) -> f64 {
        self.drift + self.bias + self.doubt
    }

    pub(super) fn statistic(&self, quantity: Quantity) -> Statistic {
        let margin = self.noise + self.drift + self.bias;
        let nearer = self.gap - self.doubt.copysign(self.gap);
        // A gap that could not be computed has the whole line as its interval.
        let low = (self.gap.min(nearer) - margin).max(f64::NEG_INFINITY);
        Statistic { quantity, gap: self.gap, low, high: (self.gap.max(nearer) + margin).min(f64::INFINITY) }
    }
}
