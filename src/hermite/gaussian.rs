//! The standard normal density, and integrals of a function against it.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use crate::activation::exp;
use crate::error::Result;
use crate::linalg::{dot, map_into};
use crate::quadrature::{Domain, FULL_ACCURACY, Mesh, Nodes, Norm};
use crate::sigma::Batch;

/// (2π)^(−1/4).
const ROOT_DENSITY_AT_ZERO: f64 = 0.631_618_777_746_064_7;

/// The square root of the standard normal density.
#[inline(always)]
pub(crate) fn root_density(x: f64) -> f64 {
    ROOT_DENSITY_AT_ZERO * exp(-0.25 * x * x)
}

/// The standard normal density.
#[inline(always)]
pub(crate) fn density(x: f64) -> f64 {
    exp(-0.5 * x * x) / TAU.sqrt()
}

/// The line, with tail panels of this `width`.
pub(crate) fn domain(width: f64) -> Domain {
    Domain::line(Some(width), Domain::FAINTEST)
}

/// Resolves σ in the mean square.
pub(crate) fn resolve(sigma: &dyn Batch, domain: &Domain) -> Result<Mesh> {
    Mesh::resolve(sigma, &root_density, domain, Norm::Square, FULL_ACCURACY)
}

/// From the nodes that resolve σ(z): E σ(√2·z), which is σ's mean on the diagonal of a GOE, and the coefficient c₂.
///
/// They are E[σ(z)·exp(z²/4)]/√2, by the ratio of the two normal densities, and E[σ(z)·(z² − 1)]/√2.
pub(crate) fn even_parts(nodes: &Nodes) -> (f64, f64) {
    let values = nodes.weighted_values();
    let mut factors = vec![0.0; nodes.x.len()];
    let expectation = |factors: &mut [f64]| {
        factors.iter_mut().zip(&nodes.roots).for_each(|(factor, root)| *factor *= root);
        nodes.coefficient(FRAC_1_SQRT_2 * dot(factors, &values))
    };

    map_into(&mut factors, &nodes.x, |x| exp(-0.25 * x * x).recip());
    let diagonal_mean = expectation(&mut factors);

    map_into(&mut factors, &nodes.x, |x| x * x - 1.0);
    let quadratic = expectation(&mut factors);
    (diagonal_mean, quadratic)
}
