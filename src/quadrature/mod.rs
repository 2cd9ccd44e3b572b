//! Integrals of functions that are known only by their values.
//!
//! A [`Mesh`] is refined until a polynomial on each panel reproduces the function. Its nodes then serve every
//! integral that involves the function, so a thousand Hermite coefficients cost one set of evaluations.
//!
//! # The words
//!
//! | Word | Meaning |
//! |---|---|
//! | integrand | g = function · weight. The weight is a density, or a root of one: see [`Norm`]. |
//! | span | An interval, as (low, high). |
//! | [`Panel`] | A span, with a function's values at the 21 nodes of the [`RULE`]. |
//! | cell | A panel of the function, with the weight at its nodes and a measure of how well g is resolved there. |
//! | defect | An estimate of how far g is from the polynomial through its values on a panel. |
//! | leverage | The factor by which an error in g on one panel enters the integrals. |
//! | total | The norm of g over the whole mesh. Tolerances are shares of it. |
//!
//! # How a mesh is made
//!
//! 1. The [`Domain`] gives the first panels. If the function is constant on them all, a much finer scan looks for
//!    features between the nodes (`search`).
//! 2. On the whole line, panels are added outwards until g has died away (`tail`). If it does not, the integral
//!    diverges.
//! 3. Each cell's error is width × defect × leverage (`cell`). In rounds, every cell whose error is above
//!    tolerance × total is split: at a jump if it has one, and otherwise in the middle (`mesh`).
//! 4. The rounds end when no cell needs or allows a split, or when splitting has stopped helping. The error that is
//!    left is then accepted as rounding or noise, or reported as a pole or as a failure to converge.

mod cell;
mod domain;
mod legendre;
mod mesh;
mod nodes;
mod norm;
mod panel;
mod rule;
mod search;
mod sum;
mod tail;

pub(crate) use domain::Domain;
pub(crate) use legendre::GaussLegendre;
pub(crate) use mesh::Mesh;
pub(crate) use nodes::{Nodes, Regression};
pub(crate) use norm::Norm;
pub(crate) use panel::{Panel, Range};
pub(crate) use rule::{NODES, RULE};
pub(crate) use sum::{accurate_sum, weighted_sum};

use crate::error::Result;

/// The tolerance that stands for "as exact as `f64` allows".
pub(crate) const FULL_ACCURACY: f64 = 1e-16;

/// The integral of `function` from the first to the last of the ascending `edges`.
///
/// Each panel is held to `tolerance` times the integral of |`function`|.
pub(crate) fn integrate(function: impl Fn(f64) -> f64, edges: Vec<f64>, tolerance: f64) -> Result<f64> {
    Mesh::resolve(&function, &|_| 1.0, &Domain::bounded(edges), Norm::Absolute, tolerance)?.integral()
}
