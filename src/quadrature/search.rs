//! Searches that take one value of the function at a time, where whole panels would be wasted.

use std::iter;

use super::cell::Cell;
use super::{Domain, NODES, Panel};
use crate::sigma::Batch;

/// A discontinuity of a function.
pub(super) struct Jump {
    /// The first number at which the function has its new value.
    pub(super) at: f64,
    /// The magnitude of the change.
    pub(super) height: f64,
}

impl Jump {
    /// Finds a jump inside a panel by bisection, if the values there suggest one.
    ///
    /// A jump keeps its height as the bracket shrinks. A steep slope loses it, and a pole gains.
    pub(super) fn inside(panel: &Panel, function: &dyn Batch) -> Option<Self> {
        /// A change between two nodes is suspect if it is this many times those beside it.
        const PROMINENCE: f64 = 4.0;
        /// A jump keeps its height within these multiples of the first. `sign` halves it, as it passes through 0.
        const HEIGHTS: std::ops::Range<f64> = 0.4..2.0;
        /// Enough to reach neighbouring numbers, except very near 0.
        const MAX_STEPS: usize = 128;

        // The outermost gaps are left out: a singularity on the panel's edge looks like a jump in them.
        let change = |gap: usize| (panel.values[gap + 1] - panel.values[gap]).abs();
        let gap = (1..NODES - 2).max_by(|&a, &b| change(a).total_cmp(&change(b)))?;
        if change(gap) <= PROMINENCE * change(gap - 1).max(change(gap + 1)) {
            return None;
        }

        let nodes = Panel::nodes(panel.low, panel.high);
        let mut low = nodes[gap];
        let mut high = nodes[gap + 1];
        let mut before = panel.values[gap];
        let mut after = panel.values[gap + 1];
        for _ in 0..MAX_STEPS {
            let middle = low.midpoint(high);
            if middle <= low || middle >= high {
                let is_inside = panel.low < high && high < panel.high;
                return is_inside.then_some(Self { at: high, height: (after - before).abs() });
            }

            let value = function.at(middle);
            if (value - before).abs() >= (after - value).abs() {
                high = middle;
                after = value;
            } else {
                low = middle;
                before = value;
            }
            if !HEIGHTS.contains(&((after - before).abs() / change(gap))) {
                return None;
            }
        }
        None
    }
}

/// The function's value, if it is the same at every node that has weight.
pub(super) fn constant_value(cells: &[Cell]) -> Option<f64> {
    let nodes = cells.iter().flat_map(|cell| cell.panel.values.iter().zip(&cell.weights));
    let mut values = nodes.filter(|(_, weight)| **weight > 0.0).map(|(value, _)| *value);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// One point in each feature of a function that has seemed to be `constant`, from a scan of some 250 000 points.
pub(super) fn hidden_features(function: &dyn Batch, constant: f64, domain: &Domain) -> Vec<f64> {
    /// The widest step within [`Domain::CORE`], which is 1/160 of that between the first nodes.
    const STEP: f64 = 6e-5;
    /// The widest step as a share of |x|. A large input variance moves features towards 0 as it narrows them.
    const RELATIVE_STEP: f64 = 1e-3;
    /// The scan starts here, where the mass between it and 0 is of the order of rounding.
    const NEAREST: f64 = 1e-15;

    let step = |x: f64| if x < Domain::CORE { STEP.min(RELATIVE_STEP * x) } else { RELATIVE_STEP * x };
    let reach = if domain.tails.is_some() { Domain::LEAST_REACH } else { domain.edges[domain.edges.len() - 1] };

    let mut features = Vec::new();
    for side in [1.0, -1.0] {
        let mut was_inside = false;
        for distance in iter::successors(Some(NEAREST), |&x| Some(x + step(x))).take_while(|&x| x < reach) {
            let value = function.at(side * distance);
            let is_inside = value != constant && value.is_finite();
            if is_inside && !was_inside {
                features.push(side * distance);
            }
            was_inside = is_inside;
        }
    }
    features
}
