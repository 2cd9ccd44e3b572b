//! One panel of a mesh, with the norm of the integrand there and how well it is resolved.

use std::array;

use super::{NODES, Norm, Panel, RULE, Range};
use crate::error::Result;
use crate::linalg::vectorized;
use crate::sigma::Batch;

/// What a mesh resolves: g = function · weight, in a norm.
#[derive(Clone, Copy)]
pub(super) struct Integrand<'a> {
    pub(super) function: &'a dyn Batch,
    pub(super) weight: &'a dyn Batch,
    pub(super) norm: Norm,
}

impl Integrand<'_> {
    /// The cells on some intervals.
    pub(super) fn cells(&self, spans: &[(f64, f64)]) -> Result<Vec<Cell>> {
        let weights = Panel::on(self.weight, spans)?;

        // Where there is no weight, the function need not be defined.
        let masked = |x| if self.weight.at(x) > 0.0 { self.function.at(x) } else { 0.0 };
        let panels = Panel::on(self.function, spans).or_else(|_| Panel::on(&masked, spans))?;

        // The spare room is for the cells that refinement will add.
        let mut cells = Vec::with_capacity(spans.len() + spans.len() / 2);
        vectorized(
            #[inline(always)]
            || {
                for (panel, weights) in panels.into_iter().zip(&weights) {
                    cells.push(Cell::new(panel, weights.values, self.norm));
                }
            },
        );
        Ok(cells)
    }
}

/// The steepest slope that counts as one in [`Panel::noise`], in ranges of the values per unit of ln |x|.
const STEEPEST: f64 = 1e4;

/// The weight's defect counts only above this many times what rounding explains.
const WEIGHT_NOISE_MARGIN: f64 = 4.0;

/// The least peak by which g is divided. Its reciprocal is finite.
const LEAST_PEAK: f64 = 1e-300;

/// The norm of g on some cells together.
pub(super) fn joint_norm(cells: &[Cell], norm: Norm) -> f64 {
    norm.join(&cells.iter().map(|cell| cell.local_norm).collect::<Vec<_>>())
}

/// The integrand g = function · weight on one panel.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// The values of the function alone.
    pub(super) panel: Panel,
    /// The values of the weight at the same nodes.
    pub(super) weights: [f64; NODES],
    /// The norm of g on this panel.
    local_norm: f64,
    /// The largest |g|.
    peak: f64,
    /// How far g is from its interpolant.
    defect: f64,
    /// How much of the defect rounding explains.
    rounding: f64,
    /// The defect of the weight beyond rounding: a user's density has breaks of its own.
    weight_defect: f64,
}

impl Cell {
    #[inline(always)]
    fn new(panel: Panel, weights: [f64; NODES], norm: Norm) -> Self {
        let products: [f64; NODES] = array::from_fn(|i| panel.values[i] * weights[i]);
        let range = Range::of(&products);
        let peak = range.peak();

        // Powers are taken of g over its peak, so that they neither overflow nor underflow.
        let half = 0.5 * panel.width();
        let shrink = peak.max(LEAST_PEAK).recip();
        let local_norm = match norm {
            Norm::Absolute => half * RULE.sum(|i| products[i].abs()),
            Norm::Square => (half * RULE.sum(|i| (products[i] * shrink).powi(2))).sqrt() / shrink,
            Norm::Fourth => (half * RULE.sum(|i| (products[i] * shrink).powi(4))).sqrt().sqrt() / shrink,
        };

        let defect = RULE.defect(&products);
        let rounding = panel.noise(range, STEEPEST);
        let weight_rounding = panel.noise(Range::of(&weights), STEEPEST);
        let weight_defect = (RULE.defect(&weights) - WEIGHT_NOISE_MARGIN * weight_rounding).max(0.0);
        Self { panel, weights, local_norm, peak, defect, rounding, weight_defect }
    }

    /// How far an error in g on this panel, of unit area, moves the integrals. The whole of g has the norm `total`.
    ///
    /// An error δ moves the norm (∫gᵖ)^(1/p) by ∫δ·(g/total)ᵖ⁻¹, and |g| is at most its peak.
    pub(super) fn leverage(&self, norm: Norm, total: f64) -> f64 {
        match norm {
            Norm::Absolute => 1.0,
            // The other factor of an inner product is g itself, or a basis function of unit norm. At a distance r from
            // 0 such a function has spread over a stretch of order r, so it is taken to be at least 1/r there.
            Norm::Square => (self.peak / total).max(self.panel.reach().max(1.0).recip()),
            Norm::Fourth => (self.peak / total).powi(3),
        }
    }

    /// This panel's part in the error of the integrals.
    pub(super) fn error(&self, norm: Norm, total: f64) -> f64 {
        self.error_from(self.defect, norm, total)
    }

    /// The part of [`Self::error`] that finer panels can remove.
    pub(super) fn removable_error(&self, norm: Norm, total: f64) -> f64 {
        self.error_from((self.defect - self.rounding).max(0.0), norm, total)
    }

    /// Width × defect × leverage. An error in the weight is scaled by the norm of g.
    fn error_from(&self, defect: f64, norm: Norm, total: f64) -> f64 {
        self.panel.width() * (defect + total * self.weight_defect) * self.leverage(norm, total)
    }
}
