//! The polynomial through a function's values on one panel.

use crate::quadrature::{NODES, Panel, RULE};

#[derive(Clone, Debug)]
pub(super) struct Interpolant {
    pub(super) panel: Panel,
    /// The derivative at the nodes, per half of the panel's width.
    pub(super) slopes: [f64; NODES],
}

impl Interpolant {
    pub(super) fn new(panel: Panel) -> Self {
        Self { slopes: RULE.differentiate(&panel.values), panel }
    }

    pub(super) fn value(&self, x: f64) -> f64 {
        self.interpolate(&self.panel.values, x)
    }

    pub(super) fn slope(&self, x: f64) -> f64 {
        self.interpolate(&self.slopes, x) / (0.5 * self.panel.width())
    }

    fn interpolate(&self, values: &[f64; NODES], x: f64) -> f64 {
        RULE.interpolate(values, ((x - self.panel.middle()) / (0.5 * self.panel.width())).clamp(-1.0, 1.0))
    }
}
