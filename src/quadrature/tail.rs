//! Following an integrand outwards, one stretch at a time, until it has died away or left the range of `f64`.

use super::cell::{Cell, Integrand, joint_norm};
use super::domain::{Spacing, Tails};
use super::{Domain, Norm};
use crate::error::{Error, Result};
use crate::linalg::largest_magnitude;

/// Where widths grow with |x|, each stretch ends this many times as far out as it starts.
const GROWTH: f64 = 1.25;
/// A stretch with less than this share of the norm adds only rounding.
const SPENT: f64 = 1e-15;
/// A tail may be cut off where its last stretch has less than this share of the integral.
const NEGLIGIBLE: f64 = 1e-12;

/// Why a tail was followed no further.
enum End {
    /// Nothing is left to add.
    Spent,
    /// The weight is about to underflow, or x to overflow.
    OutOfRange,
    /// The function is not finite.
    Failed(Error),
}

/// The integrand on one side, beyond the first panels.
pub(super) struct Tail {
    norm: Norm,
    /// The norm of the first panels, then that of each stretch.
    stretch_norms: Vec<f64>,
    /// The outer edge of the last stretch.
    edge: f64,
    end: End,
}

impl Tail {
    /// Follows both tails, if the domain has any, and adds their cells to `cells`.
    pub(super) fn follow_both(integrand: Integrand, domain: &Domain, cells: &mut Vec<Cell>) -> Vec<Self> {
        let both = |tails| [1.0, -1.0].map(|side| Self::follow(integrand, domain, tails, side, cells));
        domain.tails.map(both).into_iter().flatten().collect()
    }

    /// Follows the tail on one `side`: 1 for the right, and −1 for the left.
    fn follow(integrand: Integrand, domain: &Domain, tails: Tails, side: f64, cells: &mut Vec<Cell>) -> Self {
        let norm = integrand.norm;
        let mut reach = Domain::CORE;
        let mut total = joint_norm(cells, norm);
        let mut stretch_norms = vec![total];

        let end = loop {
            let next = match tails.spacing {
                Spacing::Even { width } => reach + width,
                Spacing::Growing => GROWTH * reach,
            };
            let spans = if side > 0.0 { domain.cut(reach, next) } else { domain.cut(-next, -reach) };
            let stretch = match integrand.cells(&spans.collect::<Vec<_>>()) {
                Ok(stretch) => stretch,
                Err(error) => break End::Failed(error),
            };

            let weights = || stretch.iter().flat_map(|cell| cell.weights);
            if next > tails.farthest || weights().any(|weight| weight > 0.0 && weight < tails.faintest) {
                break End::OutOfRange;
            }
            let is_weightless = weights().all(|weight| weight == 0.0);

            let stretch_norm = joint_norm(&stretch, norm);
            reach = next;
            total = norm.join(&[total, stretch_norm]);
            stretch_norms.push(stretch_norm);
            cells.extend(stretch);

            // Growing panels serve weights with heavy tails. There the integrand may fall for a long way and then
            // rise again, so a small stretch does not end the search.
            let may_stop_early = matches!(tails.spacing, Spacing::Even { .. });
            let is_spent = may_stop_early && stretch_norm < SPENT * total && total > f64::MIN_POSITIVE;
            if reach >= Domain::LEAST_REACH && (is_weightless || is_spent) {
                break End::Spent;
            }
        };
        Self { norm, stretch_norms, edge: side * reach, end }
    }

    /// The error of cutting this tail off, as a share of an integral whose integrand has the norm `total`.
    pub(super) fn truncation(&self, total: f64) -> f64 {
        match (&self.end, self.stretch_norms.last()) {
            (End::OutOfRange | End::Failed(_), Some(last)) => (last / total).powi(self.norm.power()),
            _ => 0.0,
        }
    }

    /// Whether the range of `f64` ended while this tail still mattered.
    pub(super) fn is_cut_short(&self, total: f64) -> bool {
        matches!(self.end, End::OutOfRange) && self.truncation(total) >= NEGLIGIBLE
    }

    /// Fails unless what was cut off is negligible.
    pub(super) fn check(&self, total: f64) -> Result<()> {
        /// A stretch that is smaller than the one before by this factor shows a fall, and not just rounding.
        const FALL: f64 = 0.99;

        if self.truncation(total) < NEGLIGIBLE {
            return Ok(());
        }
        // If the integrand was still falling, the fault is the function's own and not that of its growth.
        let was_falling = !matches!(self.stretch_norms[..], [.., earlier, last] if last >= FALL * earlier);
        match &self.end {
            End::Failed(error) if was_falling => Err(error.clone()),
            _ => Err(self.norm.divergence(self.edge)),
        }
    }

    /// Whether the integral over this tail converges, however slowly, and however small it is beside the rest.
    ///
    /// The largest stretch of the last quarter must hold at most half as much as that of the quarter before. Taking
    /// the largest of many keeps an oscillating function from deciding by chance.
    pub(super) fn converges(&self) -> bool {
        let stretches = &self.stretch_norms[1..];
        let mut quarters = stretches.rchunks((stretches.len() / 4).max(1)).map(largest_magnitude);
        match (&self.end, quarters.next(), quarters.next()) {
            (End::OutOfRange | End::Failed(_), Some(last), Some(earlier)) if last > 0.0 => {
                (last / earlier).powi(self.norm.power()) <= 0.5
            }
            _ => true,
        }
    }
}
