//! One panel of a mesh, with the size of the integrand there and how well it is resolved.

use std::array;

use super::{NODES, Panel, RULE};
use crate::error::Result;
use crate::linalg::{Batch, vectorized};

/// The sense in which the integrand g = function · weight must be resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Norm {
    /// For ∫g. The weight is a density.
    Absolute,
    /// For ∫g², and the inner products of g. The weight is the square root of a density.
    Square,
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) panel: Panel,
    pub(super) weights: [f64; NODES],
    /// The norm of g on this panel.
    pub(super) size: f64,
    /// The largest |g|.
    peak: f64,
    /// The defect of g, and how much of it rounding explains.
    pub(super) defect: (f64, f64),
    /// The defect of the weight beyond rounding: a user's density has breaks of its own.
    weight_defect: f64,
}

impl Cell {
    pub(super) fn on(function: &dyn Batch, weight: &dyn Batch, spans: &[(f64, f64)], norm: Norm) -> Result<Vec<Self>> {
        let weights = Panel::on(weight, spans)?;
        // Where there is no weight, the function need not be defined.
        let masked = |x| if weight.at(x) > 0.0 { function.at(x) } else { 0.0 };
        let panels = Panel::on(function, spans).or_else(|_| Panel::on(&masked, spans))?;
        let mut cells = Vec::with_capacity(spans.len() + spans.len() / 2);
        vectorized(
            #[inline(always)]
            || {
                for (panel, weights) in panels.into_iter().zip(&weights) {
                    cells.push(Self::new(panel, weights.values, norm));
                }
            },
        );
        Ok(cells)
    }

    #[inline(always)]
    fn new(panel: Panel, weights: [f64; NODES], norm: Norm) -> Self {
        let products: [f64; NODES] = array::from_fn(|i| panel.values[i] * weights[i]);
        let range = Panel::range(&products);
        let (peak, half) = (range.1.max(-range.0), 0.5 * panel.width());
        let size = match norm {
            Norm::Absolute => half * RULE.sum(|i| products[i].abs()),
            Norm::Square => {
                let unit = peak.max(1e-300).recip();
                (half * RULE.sum(|i| (products[i] * unit).powi(2))).sqrt() / unit
            }
        };
        let defect = (RULE.defect(&products), panel.noise(range, 1e4));
        let weight_defect = (RULE.defect(&weights) - 4.0 * panel.noise(Panel::range(&weights), 1e4)).max(0.0);
        Self { panel, weights, size, peak, defect, weight_defect }
    }

    /// What a `defect` of g on this panel can do to the integrals, where the whole of g has the norm `total`.
    pub(super) fn error(&self, defect: f64, norm: Norm, total: f64) -> f64 {
        let partner = match norm {
            Norm::Absolute => 1.0,
            Norm::Square => (self.peak / total).max(self.panel.reach().max(1.0).recip()),
        };
        self.panel.width() * (defect + total * self.weight_defect) * partner
    }
}
