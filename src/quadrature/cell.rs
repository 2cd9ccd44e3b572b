//! One panel of a mesh, with the size of the integrand there and how well it is resolved.

use std::array;

use super::{NODES, Panel, RULE};
use crate::error::{Error, Result};
use crate::linalg::{self, vectorized};
use crate::sigma::Batch;

/// The sense in which the integrand g = function · weight must be resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Norm {
    /// For ∫g. The weight is a density.
    Absolute,
    /// For ∫g², and the inner products of g. The weight is the square root of a density.
    Square,
    /// For ∫g⁴. The weight is the fourth root of a density.
    Fourth,
}

impl Norm {
    /// The power of g that is integrated.
    pub(super) fn power(self) -> i32 {
        match self {
            Self::Absolute => 1,
            Self::Square => 2,
            Self::Fourth => 4,
        }
    }

    /// The norm on a union of intervals, from the norms on each.
    pub(super) fn join(self, parts: &[f64]) -> f64 {
        match self {
            Self::Absolute => parts.iter().sum(),
            Self::Square => linalg::norm(parts),
            Self::Fourth => {
                let unit = linalg::binary_scale(linalg::largest_magnitude(parts));
                unit * parts.iter().map(|part| (part / unit).powi(4)).sum::<f64>().sqrt().sqrt()
            }
        }
    }

    /// The norm on some cells together.
    pub(super) fn of(self, cells: &[Cell]) -> f64 {
        self.join(&cells.iter().map(|cell| cell.size).collect::<Vec<_>>())
    }

    /// The error for an integral that does not settle `near` a point.
    pub(super) fn divergence(self, near: f64) -> Error {
        match self {
            Self::Square => Error::NotSquareIntegrable { near },
            Self::Absolute | Self::Fourth => Error::NotIntegrable { near },
        }
    }
}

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

/// Values that change by more than this many times their size per unit of relative change in x hide a jump.
const STEEPEST: f64 = 1e4;

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) panel: Panel,
    pub(super) weights: [f64; NODES],
    /// The norm of g on this panel.
    size: f64,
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
        let (least, most) = Panel::range(&products);
        let peak = most.max(-least);

        // Powers are taken of g over its peak, so that they neither overflow nor underflow.
        let half = 0.5 * panel.width();
        let shrink = peak.max(1e-300).recip();
        let size = match norm {
            Norm::Absolute => half * RULE.sum(|i| products[i].abs()),
            Norm::Square => (half * RULE.sum(|i| (products[i] * shrink).powi(2))).sqrt() / shrink,
            Norm::Fourth => (half * RULE.sum(|i| (products[i] * shrink).powi(4))).sqrt().sqrt() / shrink,
        };

        let defect = RULE.defect(&products);
        let rounding = panel.noise((least, most), STEEPEST);
        let weight_defect = (RULE.defect(&weights) - 4.0 * panel.noise(Panel::range(&weights), STEEPEST)).max(0.0);
        Self { panel, weights, size, peak, defect, rounding, weight_defect }
    }

    /// How far an error in g on this panel, of unit area, moves the integrals. The whole of g has the norm `total`.
    pub(super) fn leverage(&self, norm: Norm, total: f64) -> f64 {
        match norm {
            Norm::Absolute => 1.0,
            // The other factor of an inner product is g itself, or a basis function of unit norm.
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

    fn error_from(&self, defect: f64, norm: Norm, total: f64) -> f64 {
        self.panel.width() * (defect + total * self.weight_defect) * self.leverage(norm, total)
    }
}
