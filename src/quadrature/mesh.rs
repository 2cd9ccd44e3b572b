//! Adaptive refinement: panels are halved until a polynomial on each reproduces function times weight.

use std::array;

use super::cell::Cell;
use super::{Domain, NODES, Nodes, Norm, Panel, RULE, Tails, accurate_sum};
use crate::error::{self, Error, Result};
use crate::linalg::{self, Batch, binary_scale};

/// Enough for some 5000 jumps, each located to the last bit.
const MAX_PANELS: usize = 1 << 18;
/// A singularity at 0 is followed down to this width.
const LEAST_WIDTH: f64 = 1e-280;
/// A function that only begins where the weight underflows has about this norm, and all of it is error.
const UNDERFLOW: f64 = 1e-250;
/// A function that is noisy, such as one computed in `f32`, is accepted up to this relative error.
const NOISE_LIMIT: f64 = 1e-5;

/// Makes the cells of some intervals.
type Evaluate<'a> = dyn Fn(&[(f64, f64)]) -> Result<Vec<Cell>> + 'a;

/// A function and a weight, resolved on panels.
#[derive(Clone, Debug)]
pub(crate) struct Mesh {
    cells: Vec<Cell>,
    norm: Norm,
    /// The error of cutting the tails off, relative to the norm.
    truncation: f64,
}

impl Mesh {
    /// Refines until each panel's error is within `tolerance` times the norm of the integrand.
    pub(crate) fn resolve(
        function: &dyn Batch,
        weight: &dyn Batch,
        domain: &Domain,
        norm: Norm,
        tolerance: f64,
    ) -> Result<Self> {
        let cells = |spans: &[(f64, f64)]| Cell::on(function, weight, spans, norm);
        let spans: Vec<_> = domain.edges.windows(2).flat_map(|pair| domain.cut(pair[0], pair[1])).collect();
        let mut mesh = Self { cells: cells(&spans)?, norm, truncation: 0.0 };
        if let Some(tails) = domain.tails {
            for side in [1.0, -1.0] {
                mesh.follow_tail(&cells, domain, tails, side)?;
            }
        }
        mesh.refine(&cells, tolerance)?;
        Ok(mesh)
    }

    fn norm_of(&self, cells: &[Cell]) -> f64 {
        let sizes: Vec<f64> = cells.iter().map(|cell| cell.size).collect();
        match self.norm {
            Norm::Absolute => sizes.iter().sum(),
            Norm::Square => linalg::norm(&sizes),
        }
    }

    fn total(&self) -> f64 {
        self.norm_of(&self.cells).max(f64::MIN_POSITIVE)
    }

    fn divergence(&self, near: f64) -> Error {
        match self.norm {
            Norm::Absolute => Error::NotIntegrable { near },
            Norm::Square => Error::NotSquareIntegrable { near },
        }
    }

    /// Adds panels on one `side` until the integrand has died away.
    fn follow_tail(&mut self, cells: &Evaluate, domain: &Domain, tails: Tails, side: f64) -> Result<()> {
        let power = if self.norm == Norm::Square { 2 } else { 1 };
        let (mut reach, mut total) = (Domain::CORE, self.total());
        let (mut size, mut earlier) = (total, f64::INFINITY);
        let obstacle = loop {
            let next = tails.width.map_or(1.25 * reach, |width| reach + width);
            let (low, high) = if side > 0.0 { (reach, next) } else { (-next, -reach) };
            let added = match cells(&domain.cut(low, high).collect::<Vec<_>>()) {
                Ok(added) => added,
                Err(error) => break Some(error),
            };
            let weights = || added.iter().flat_map(|cell| cell.weights);
            if next > 1e290 || weights().any(|weight| weight > 0.0 && weight < tails.faintest) {
                break None;
            }
            let heaviest = weights().fold(0.0, f64::max);
            (reach, earlier, size) = (next, size, self.norm_of(&added));
            total = if power == 2 { total.hypot(size) } else { total + size };
            self.cells.extend(added);
            // A tail that is heavier than the Gaussian's may fall for a long way and then lose to the function after all.
            let is_spent = tails.width.is_some() && size < 1e-15 * total && total > f64::MIN_POSITIVE;
            if reach >= Domain::LEAST_REACH && (heaviest == 0.0 || is_spent) {
                return Ok(());
            }
        };
        // The function or the weight has left the range of f64. That is harmless where nothing was left to add.
        let share = (size / total).powi(power);
        self.truncation += share;
        match obstacle {
            _ if share < 1e-12 => Ok(()),
            None if total < UNDERFLOW => Ok(()),
            Some(error) if size < 0.99 * earlier => Err(error),
            _ => Err(self.divergence(side * reach)),
        }
    }

    fn refine(&mut self, cells: &Evaluate, tolerance: f64) -> Result<()> {
        let mut checkpoint = (self.cells.len(), self.error());
        loop {
            let (count, total) = (self.cells.len(), self.total());
            for index in 0..count {
                let worst = &self.cells[index];
                let excess = worst.error((worst.defect.0 - worst.defect.1).max(0.0), self.norm, total);
                if excess > tolerance * total && !worst.panel.is_sliver(LEAST_WIDTH) && self.cells.len() < MAX_PANELS {
                    match cells(&worst.panel.halves()) {
                        Ok(halves) => {
                            self.cells.extend(halves);
                            self.cells.swap_remove(index);
                        }
                        // The noise of a cancelling formula leads down to where it fails, and was never worth chasing.
                        Err(_) if excess < 1e-13 * total && worst.panel.width() < 1e-9 => {}
                        Err(error) => return Err(self.blame(error, index)),
                    }
                }
            }
            if self.cells.len() == count {
                return self.accept(tolerance);
            }
            // Noise, unlike detail, looks the same however finely it is cut.
            if self.cells.len() > 16 * checkpoint.0 {
                let error = self.error();
                if error > 0.5 * checkpoint.1 && self.accept(tolerance).is_ok() {
                    return Ok(());
                }
                checkpoint = (self.cells.len(), error);
            }
        }
    }

    /// An overflow that refinement has chased into a tiny panel is a pole.
    fn blame(&self, error: Error, index: usize) -> Error {
        match error {
            Error::NonFiniteFunction { x, value } if value.is_infinite() && self.cells[index].panel.width() < 1e-9 => {
                self.divergence(x)
            }
            other => other,
        }
    }

    /// Whether what refinement could not remove is small beside the function's variation.
    fn accept(&self, tolerance: f64) -> Result<()> {
        let (total, error) = (error::representable("the integral", self.total())?, self.error());
        if error <= (1e3 * tolerance).max(1e-12) * total || self.truncation > 1e-12 && total < UNDERFLOW {
            return Ok(());
        }
        let variation = if self.norm == Norm::Square { self.nodes().regress().deviation() } else { total };
        if error <= NOISE_LIMIT * variation {
            return Ok(());
        }
        let error_of = |cell: &Cell| cell.error(cell.defect.0, self.norm, total);
        match self.cells.iter().max_by(|a, b| error_of(a).total_cmp(&error_of(b))) {
            Some(worst) if worst.panel.width() <= 1e-12 * worst.panel.reach().max(1.0) => {
                Err(self.divergence(worst.panel.middle()))
            }
            _ => Err(Error::NotConverged {
                name: "the integral",
                advice: "the function is too noisy, or has too many jumps or oscillations, to resolve",
            }),
        }
    }

    /// An estimate of the absolute error of the integral, or of any coefficient on a basis of unit norm.
    fn error(&self) -> f64 {
        let total = self.total();
        let panels: f64 = self.cells.iter().map(|cell| cell.error(cell.defect.0, self.norm, total)).sum();
        panels + total * (self.truncation + 2.0 * f64::EPSILON)
    }

    /// The integral of function times weight.
    pub(crate) fn integral(&self) -> Result<f64> {
        let of_cell = |cell: &Cell| 0.5 * cell.panel.width() * RULE.sum(|i| cell.panel.values[i] * cell.weights[i]);
        error::representable("the integral", accurate_sum(self.cells.iter().map(of_cell)))
    }

    /// The nodes of a mesh in [`Norm::Square`].
    pub(crate) fn nodes(&self) -> Nodes {
        let (rule, unit) = (RULE.weights.map(f64::sqrt), binary_scale(self.total()));
        let gather =
            |of: &dyn Fn(&Cell) -> [f64; NODES]| self.cells.iter().map(of).collect::<Vec<_>>().into_flattened();
        let x = gather(&|cell| Panel::nodes(cell.panel.low, cell.panel.high));
        let roots = gather(&|cell| array::from_fn(|i| (0.5 * cell.panel.width()).sqrt() * rule[i] * cell.weights[i]));
        let values = gather(&|cell| cell.panel.values.map(|value| value * unit.recip()));
        Nodes { x, roots, values, unit, error: self.error() / unit }
    }

    /// The edges that isolate the function's kinks and jumps, in ascending order.
    pub(crate) fn breaks(&self) -> Vec<f64> {
        let mut panels: Vec<&Panel> = self.cells.iter().map(|cell| &cell.panel).collect();
        panels.sort_by(|a, b| a.low.total_cmp(&b.low));
        let (mut breaks, total) = (Vec::new(), self.total());
        for window in panels.windows(3) {
            let (before, panel, after) = (window[0], window[1], window[2]);
            let (left, right) = (before.values[NODES - 1], panel.values[0]);
            if panel.width() < 0.5 * Domain::CORE_WIDTH
                && panel.width() < before.width()
                && panel.width() <= after.width()
            {
                breaks.extend([panel.low, panel.high, after.high]);
            } else if (left - right).abs() > 1e-9 * total.max(left.abs()) {
                breaks.push(panel.low);
            }
        }
        breaks
    }
}
