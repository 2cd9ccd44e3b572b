//! A function's values at the nodes of one interval.

use super::rule::combine;
use super::{NODES, RULE};
use crate::error::{Error, Result};
use crate::sigma::Batch;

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
        let (middle, half) = (0.5 * low + 0.5 * high, 0.5 * high - 0.5 * low);
        let mut nodes = RULE.nodes.map(|t| middle + half * t);
        let inset = half * (f64::EPSILON / 16.0);
        nodes[0] = (low + inset).max(low.next_up());
        nodes[NODES - 1] = (high - inset).min(high.next_down());
        nodes
    }

    /// Evaluates `function` on some intervals in one batch. Where it is undefined at a lone point, a neighbour
    /// stands in.
    pub(crate) fn on(function: &dyn Batch, spans: &[(f64, f64)]) -> Result<Vec<Self>> {
        let nodes: Vec<_> = spans.iter().map(|&(low, high)| Self::nodes(low, high)).collect();
        let mut values = vec![[0.0; NODES]; spans.len()];
        if !function.map(values.as_flattened_mut(), nodes.as_flattened()) {
            for (index, value) in
                values.as_flattened_mut().iter_mut().enumerate().filter(|(_, value)| !value.is_finite())
            {
                let (x, (low, high)) = (nodes.as_flattened()[index], spans[index / NODES]);
                // A formula such as x/(1 − e⁻ˣ) cancels to 0/0 or x/0 well before x is 0.
                let past_cancellation = (x.abs() < 1e-15 && high - low > 1e-10).then(|| 1e-8_f64.copysign(x));
                let mut stand_ins = [x.next_up()].into_iter().chain(past_cancellation).map(|x| function.at(x));
                *value =
                    stand_ins.find(|value| value.is_finite()).ok_or(Error::NonFiniteFunction { x, value: *value })?;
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

    /// Whether the interval is too short to halve, at a distance from 0 that `f64` can tell from `least`.
    pub(crate) fn is_sliver(&self, least: f64) -> bool {
        self.width() <= (2.0 * f64::EPSILON * self.reach()).max(least)
    }

    /// The least and the greatest of some values at the nodes.
    #[inline(always)]
    pub(crate) fn range(values: &[f64; NODES]) -> (f64, f64) {
        (
            combine(|i| values[i], |a, b| if a < b { a } else { b }),
            combine(|i| values[i], |a, b| if a > b { a } else { b }),
        )
    }

    /// The defect that the rounding of nodes and values alone gives to values in this `range`.
    ///
    /// In a narrow panel a jump looks like a steep line. Up to `steepest`, a range is taken for one.
    #[inline]
    pub(crate) fn noise(&self, (least, most): (f64, f64), steepest: f64) -> f64 {
        f64::EPSILON * (2.0 * most.max(-least) + (most - least) * (self.reach() / self.width()).min(steepest))
    }
}
