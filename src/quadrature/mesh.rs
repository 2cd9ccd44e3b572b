//! Adaptive refinement: panels are split until a polynomial on each reproduces function times weight.
//!
//! A panel is split at a jump if it shows one, and otherwise in the middle. The [parent module](super) defines the
//! words and lists the steps.

use std::array;
use std::borrow::Cow;

use super::cell::{Cell, Integrand, joint_norm};
use super::search::{self, Jump};
use super::tail::Tail;
use super::{Domain, NODES, Nodes, Norm, Panel, RULE, accurate_sum};
use crate::error::{self, Error, Result};
use crate::linalg::binary_scale;
use crate::sigma::Batch;

/// Enough for some 100 000 jumps, each located to the last bit.
const MAX_PANELS: usize = 1 << 18;
/// One round splits at most this many panels, the worst, so that [`MAX_PANELS`] are spent where they matter.
const MAX_SPLITS: usize = MAX_PANELS / 32;
/// A singularity at 0 is followed down to this width.
const LEAST_WIDTH: f64 = 1e-280;
/// Only a singularity draws refinement into a panel this narrow.
const SINGULAR_WIDTH: f64 = 1e-9;
/// A function that only begins where the weight underflows has about this norm, and all of it is error.
const UNDERFLOW: f64 = 1e-250;
/// Up to this relative error, noise such as that of `f32` is not chased, and a singularity counts as resolved.
const NOISE_LIMIT: f64 = 1e-5;
/// A staircase with too many steps to locate is noise as well, of a relative error up to some 10/[`MAX_PANELS`]. This
/// limit leaves room for it, so that no height of step is both too low to locate and too high to accept.
const STAIRCASE_LIMIT: f64 = 2e-4;

/// A function and a weight, resolved on panels.
#[derive(Clone, Debug)]
pub(crate) struct Mesh {
    /// They cover the domain without overlap, in no order.
    cells: Vec<Cell>,
    norm: Norm,
    /// The error of cutting the tails off, relative to the norm.
    truncation: f64,
    /// The absolute error that comes of knowing the place of each jump only to the last bit.
    misplacement: f64,
}

/// A cell that needs splitting.
struct Unresolved {
    index: usize,
    error: f64,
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
        let integrand = Integrand { function, weight, norm };
        let (mut mesh, tails) = Self::unrefined(integrand, domain)?;

        // An integrand that is all underflow has not diverged. It is returned as it is, with its error estimate.
        let total = mesh.total();
        if total < UNDERFLOW && tails.iter().any(|tail| tail.is_cut_short(total)) {
            return Ok(mesh);
        }
        tails.iter().try_for_each(|tail| tail.check(total))?;

        mesh.refine(integrand, tolerance)?;
        Ok(mesh)
    }

    /// Whether the integrand has a finite norm: its tails die away, and no pole is too strong.
    pub(crate) fn converges(function: &dyn Batch, weight: &dyn Batch, domain: Domain, norm: Norm) -> bool {
        /// Each halving towards a pole that diverges adds far more than this share.
        const TOLERANCE: f64 = 1e-6;

        let integrand = Integrand { function, weight, norm };
        let Ok((mut mesh, tails)) = Self::unrefined(integrand, &domain.coarse()) else {
            return false;
        };
        if !tails.iter().all(Tail::converges) {
            return false;
        }

        // The tails are judged, so only poles are left. A function that is merely too rough to resolve has none.
        mesh.truncation = 0.0;
        matches!(mesh.refine(integrand, TOLERANCE), Ok(()) | Err(Error::NotConverged { .. }))
    }

    /// The first panels and those of the tails.
    fn unrefined(integrand: Integrand, domain: &Domain) -> Result<(Self, Vec<Tail>)> {
        let mut domain = Cow::Borrowed(domain);
        let mut cells = integrand.cells(&domain.spans())?;

        // A function that seems constant more likely has features that fell between the nodes.
        if domain.doubts_constants
            && let Some(constant) = search::constant_value(&cells)
        {
            let features = search::hidden_features(integrand.function, constant, &domain);
            domain = Cow::Owned(domain.into_owned().with_breaks(&features));
            cells = integrand.cells(&domain.spans())?;
        }

        let tails = Tail::follow_both(integrand, &domain, &mut cells);
        let mut mesh = Self { cells, norm: integrand.norm, truncation: 0.0, misplacement: 0.0 };
        let total = mesh.total();
        mesh.truncation = tails.iter().map(|tail| tail.truncation(total)).sum();
        Ok((mesh, tails))
    }

    /// The norm of the integrand, or the least positive number.
    fn total(&self) -> f64 {
        joint_norm(&self.cells, self.norm).max(f64::MIN_POSITIVE)
    }

    /// Splits cells in rounds, until none is left to split or the error that remains is noise.
    fn refine(&mut self, integrand: Integrand, tolerance: f64) -> Result<()> {
        /// Progress is judged each time that the panels have multiplied by this.
        const REVIEW: usize = 16;
        /// Refinement has stalled if more than this share of the error is left at the next review.
        const STALLED: f64 = 0.5;

        let mut reviewed_count = self.cells.len();
        let mut reviewed_error = self.error();
        loop {
            let count = self.cells.len();
            let total = self.total();
            for cell in self.unresolved(tolerance, total) {
                self.split(integrand, cell, total)?;
            }
            if self.cells.len() == count {
                return self.accept(tolerance);
            }

            // Noise, unlike detail, looks the same however finely it is cut.
            if self.cells.len() > REVIEW * reviewed_count {
                let error = self.error();
                let has_stalled = error > STALLED * reviewed_error;
                if has_stalled && error <= NOISE_LIMIT * self.variation() {
                    return self.accept(tolerance);
                }
                reviewed_count = self.cells.len();
                reviewed_error = error;
            }
        }
    }

    /// The cells to split in the next round.
    fn unresolved(&self, tolerance: f64, total: f64) -> Vec<Unresolved> {
        let mut unresolved = Vec::new();
        for (index, cell) in self.cells.iter().enumerate() {
            let error = cell.removable_error(self.norm, total);
            if error > tolerance * total && !cell.panel.is_sliver(LEAST_WIDTH) {
                unresolved.push(Unresolved { index, error });
            }
        }

        let allowed = MAX_SPLITS.min(MAX_PANELS.saturating_sub(self.cells.len()));
        if unresolved.len() > allowed {
            unresolved.select_nth_unstable_by(allowed, |a, b| b.error.total_cmp(&a.error));
            unresolved.truncate(allowed);
        }
        unresolved
    }

    /// Replaces a cell by two. Every other cell keeps its index.
    fn split(&mut self, integrand: Integrand, unresolved: Unresolved, total: f64) -> Result<()> {
        /// An error below this share of the norm is within a few hundred roundings.
        const HARMLESS: f64 = 1e-13;

        let cell = &self.cells[unresolved.index];
        let panel = &cell.panel;
        let jump = Jump::inside(panel, integrand.function);
        let spans = jump.as_ref().map_or(panel.halves(), |jump| [(panel.low, jump.at), (jump.at, panel.high)]);

        let is_singular = panel.width() < SINGULAR_WIDTH;
        let parts = match integrand.cells(&spans) {
            Ok(parts) => parts,
            // Rounding noise in a formula that cancels has drawn refinement to a point where the formula fails. The
            // error here is harmless, so the cell stays whole.
            Err(_) if is_singular && unresolved.error < HARMLESS * total => return Ok(()),
            // An overflow that refinement has chased this far is a pole.
            Err(Error::NonFiniteFunction { x, value }) if is_singular && value.is_infinite() => {
                return Err(self.norm.divergence(x));
            }
            Err(error) => return Err(error),
        };

        if let Some(jump) = jump {
            let area = f64::EPSILON * jump.at.abs() * (jump.height * integrand.weight.at(jump.at));
            self.misplacement += area * cell.leverage(self.norm, total);
        }
        self.cells.extend(parts);
        self.cells.swap_remove(unresolved.index);
        Ok(())
    }

    /// The magnitude beside which noise is judged. For coefficients it is the function's standard deviation, since a
    /// large constant offset would make any noise look small beside the norm.
    fn variation(&self) -> f64 {
        if self.norm == Norm::Square { self.nodes().regress().deviation() } else { self.total() }
    }

    /// Fails unless what refinement could not remove is small.
    ///
    /// An error within the tolerance or [`NOISE_LIMIT`] always passes. Above that, it is a pole if the worst panel has
    /// shrunk to a point. Otherwise it passes as a fine staircase up to [`STAIRCASE_LIMIT`].
    fn accept(&self, tolerance: f64) -> Result<()> {
        /// The errors of this many panels may add up.
        const PANELS: f64 = 1e3;
        /// A relative error or width this small is that of rounding.
        const ROUNDING: f64 = 1e-12;

        let total = error::representable("the integral", self.total())?;
        let error = self.error();
        if error <= (PANELS * tolerance).max(ROUNDING) * total {
            return Ok(());
        }

        let relative_error = error / self.variation();
        if relative_error <= NOISE_LIMIT {
            return Ok(());
        }

        let error_of = |cell: &&Cell| cell.error(self.norm, total);
        let worst = self.cells.iter().max_by(|a, b| error_of(a).total_cmp(&error_of(b))).map(|cell| &cell.panel);
        match worst.filter(|panel| panel.width() <= ROUNDING * panel.reach().max(1.0)) {
            Some(pole) => Err(self.norm.divergence(pole.middle())),
            None if relative_error <= STAIRCASE_LIMIT => Ok(()),
            None => Err(Error::NotConverged {
                name: "the integral",
                advice: "the function is too noisy, or has too many jumps or oscillations, to resolve",
            }),
        }
    }

    /// An estimate of the absolute error of the integral, or of any coefficient on a basis of unit norm.
    ///
    /// It adds up the cells, the places of jumps, the tails that were cut off, and the rounding of the sum.
    fn error(&self) -> f64 {
        let total = self.total();
        let panels: f64 = self.cells.iter().map(|cell| cell.error(self.norm, total)).sum();
        panels + self.misplacement + total * (self.truncation + 2.0 * f64::EPSILON)
    }

    /// The integral of function times weight.
    pub(crate) fn integral(&self) -> Result<f64> {
        let of_cell = |cell: &Cell| 0.5 * cell.panel.width() * RULE.sum(|i| cell.panel.values[i] * cell.weights[i]);
        error::representable("the integral", accurate_sum(self.cells.iter().map(of_cell)))
    }

    /// The nodes of a mesh in [`Norm::Square`], as a discrete measure. The mass of a node is half its panel's width,
    /// times the rule's weight, times the density.
    pub(crate) fn nodes(&self) -> Nodes {
        let rule_roots = RULE.weights.map(f64::sqrt);
        let unit = binary_scale(self.total());
        let gather =
            |of: &dyn Fn(&Cell) -> [f64; NODES]| self.cells.iter().map(of).collect::<Vec<_>>().into_flattened();

        let x = gather(&|cell| Panel::nodes(cell.panel.low, cell.panel.high));
        let roots =
            gather(&|cell| array::from_fn(|i| (0.5 * cell.panel.width()).sqrt() * rule_roots[i] * cell.weights[i]));
        let values = gather(&|cell| cell.panel.values.map(|value| value * unit.recip()));
        Nodes { x, roots, values, unit, error: self.error() / unit }
    }

    /// The lower edges of the panels, in no order. The function is smooth between each and the next.
    pub(crate) fn edges(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().map(|cell| cell.panel.low)
    }
}
