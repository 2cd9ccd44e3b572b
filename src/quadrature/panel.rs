//! A function's values at the nodes of one interval.

use super::rule::combine;
use super::{NODES, RULE};
use crate::error::{Error, Result};
use crate::sigma::Batch;

/// The end nodes lie at least this share of half the width inside. Beside 0 the next `f64` would be far closer.
const INSET: f64 = f64::EPSILON / 16.0;

/// The interval from `low` to `high`, and a function's `values` at its [`Panel::nodes`].
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) values: [f64; NODES],
}

impl Panel {
    /// The nodes of an interval. The end nodes lie just inside, so a break on an edge costs no refinement.
    #[inline]
    pub(crate) fn nodes(low: f64, high: f64) -> [f64; NODES] {
        let middle = 0.5 * low + 0.5 * high;
        let half = 0.5 * high - 0.5 * low;
        let mut nodes = RULE.nodes.map(|t| middle + half * t);

        let inset = half * INSET;
        nodes[0] = (low + inset).max(low.next_up());
        nodes[NODES - 1] = (high - inset).min(high.next_down());
        nodes
    }

    /// Evaluates `function` on some intervals in one batch. Where it is undefined at a lone point, a neighbour
    /// stands in.
    pub(crate) fn on(function: &dyn Batch, spans: &[(f64, f64)]) -> Result<Vec<Self>> {
        let nodes: Vec<_> = spans.iter().map(|&(low, high)| Self::nodes(low, high)).collect();
        let mut values = vec![[0.0; NODES]; spans.len()];

        let all_finite = function.map(values.as_flattened_mut(), nodes.as_flattened());
        if !all_finite {
            for (index, value) in values.as_flattened_mut().iter_mut().enumerate() {
                if !value.is_finite() {
                    let x = nodes.as_flattened()[index];
                    let (low, high) = spans[index / NODES];
                    *value = stand_in(function, x, high - low).ok_or(Error::NonFiniteFunction { x, value: *value })?;
                }
            }
        }
        Ok(spans.iter().zip(values).map(|(&(low, high), values)| Self { low, high, values }).collect())
    }

    pub(crate) fn halves(&self) -> [(f64, f64); 2] {
        [(self.low, self.middle()), (self.middle(), self.high)]
    }

    pub(crate) fn width(&self) -> f64 {
        self.high - self.low
    }

    pub(crate) fn middle(&self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The largest |x| in the interval.
    pub(crate) fn reach(&self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// Whether the interval is too short to halve: a few units in the last place, or at most `least_width`.
    pub(crate) fn is_sliver(&self, least_width: f64) -> bool {
        self.width() <= (2.0 * f64::EPSILON * self.reach()).max(least_width)
    }

    /// The defect that rounding alone gives to values in this `range`.
    ///
    /// Each value is rounded, and so is each node, which moves the value by slope × ε|x|. The slope is taken as the
    /// range over the width. In a narrow panel a jump would pass for a steep slope, so |x|/width is capped at `steepest`.
    #[inline]
    pub(crate) fn noise(&self, range: Range, steepest: f64) -> f64 {
        f64::EPSILON * (2.0 * range.peak() + range.length() * (self.reach() / self.width()).min(steepest))
    }
}

/// A finite value of `function` from beside `x`, where it has none, for a panel of this `width`.
fn stand_in(function: &dyn Batch, x: f64, width: f64) -> Option<f64> {
    /// A formula such as x/(1 − e⁻ˣ) cancels to 0/0 or x/0 this close to 0.
    const CANCELLED: f64 = 1e-15;
    /// About √ε. Here such a formula has half its digits, and is as close to its value at 0.
    const PAST_CANCELLATION: f64 = 1e-8;
    /// A narrower panel is following a singularity, which a value from so far away would hide.
    const LEAST_WIDTH: f64 = 1e-10;

    let may_have_cancelled = x.abs() < CANCELLED && width > LEAST_WIDTH;
    let further = may_have_cancelled.then(|| PAST_CANCELLATION.copysign(x));
    [x.next_up()].into_iter().chain(further).map(|x| function.at(x)).find(|value| value.is_finite())
}

/// The least and the greatest of some values at the nodes.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub(crate) least: f64,
    pub(crate) most: f64,
}

impl Range {
    #[inline(always)]
    pub(crate) fn of(values: &[f64; NODES]) -> Self {
        Self {
            least: combine(|i| values[i], |a, b| if a < b { a } else { b }),
            most: combine(|i| values[i], |a, b| if a > b { a } else { b }),
        }
    }

    /// The largest magnitude.
    #[inline(always)]
    pub(crate) fn peak(self) -> f64 {
        self.most.max(-self.least)
    }

    #[inline(always)]
    pub(crate) fn length(self) -> f64 {
        self.most - self.least
    }
}
