//! A function under the standard normal law, and its projection on the basis.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::Basis;
use crate::activation::exp;
use crate::error::Result;
use crate::linalg::{add_scaled, dot, map_into};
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
pub(crate) fn even_parts(nodes: &Nodes) -> (f64, f64) {
    let (values, mut factors) = (nodes.weighted_values(), vec![0.0; nodes.x.len()]);
    let expectation = |factors: &mut [f64]| {
        factors.iter_mut().zip(&nodes.roots).for_each(|(factor, root)| *factor *= root);
        nodes.coefficient(FRAC_1_SQRT_2 * dot(factors, &values))
    };
    map_into(&mut factors, &nodes.x, |x| exp(-0.25 * x * x).recip());
    let diagonal_mean = expectation(&mut factors);
    map_into(&mut factors, &nodes.x, |x| x * x - 1.0);
    (diagonal_mean, expectation(&mut factors))
}

/// The coefficients c₀, …, c_degree of the function on `nodes`, in its `unit`, and what they leave of it there.
pub(crate) fn project(nodes: &Nodes, degree: usize) -> (Vec<f64>, Vec<f64>) {
    let function = nodes.weighted_values();
    let (mut basis, mut residual) = (Basis::new(&nodes.x, nodes.roots.clone()), function.clone());
    let mut coefficients = Vec::with_capacity(degree + 1);
    for _ in 0..=degree {
        let coefficient = dot(&function, basis.current());
        add_scaled(&mut residual, -coefficient, basis.current());
        coefficients.push(coefficient);
        basis.advance();
    }
    (coefficients, residual)
}
