//! Integrals of functions that are known only by their values.
//!
//! A [`Mesh`] is refined until a polynomial on each panel reproduces the function. Its nodes then serve every
//! integral that involves the function, so a thousand Hermite coefficients cost one set of evaluations.

mod cell;
mod domain;
mod legendre;
mod mesh;
mod nodes;
mod panel;
mod rule;
mod search;
mod tail;

pub(crate) use cell::Norm;
pub(crate) use domain::Domain;
pub(crate) use legendre::GaussLegendre;
pub(crate) use mesh::Mesh;
pub(crate) use nodes::{Nodes, Regression, accurate_sum, weighted_sum};
pub(crate) use panel::Panel;
pub(crate) use rule::{NODES, RULE};

use crate::error::Result;

/// The tolerance that stands for "as exact as `f64` allows".
pub(crate) const FULL_ACCURACY: f64 = 1e-16;

/// The integral of `function` from the first to the last of the ascending `edges`.
///
/// Each panel is held to `tolerance` times the integral of |`function`|.
pub(crate) fn integrate(function: impl Fn(f64) -> f64, edges: Vec<f64>, tolerance: f64) -> Result<f64> {
    Mesh::resolve(&function, &|_| 1.0, &Domain::bounded(edges), Norm::Absolute, tolerance)?.integral()
}
