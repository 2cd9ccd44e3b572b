//! The kernel matrix of n points on a sphere in d dimensions, degree by degree.
//!
//! Expand σ in the orthonormal polynomials of the law of one input, which are Gegenbauer's, with coefficients cₖ.
//! Degree k is then exactly the Gram matrix of the Nₖ spherical harmonics of that degree. It is taken to be a Wishart
//! matrix, free of the other degrees. So it adds a centred Marchenko–Pastur term of variance cₖ² and ratio n/Nₖ. That
//! was derived and simulated; it is not a published theorem.

use std::f64::consts::FRAC_PI_2;

use super::finite;
use crate::error::Result;
use crate::law::Law;
use crate::linalg::{self, add_scaled, dot};
use crate::quadrature::{Domain, FULL_ACCURACY, Mesh, Nodes, Norm};

/// A degree whose ratio n/Nₖ is below this is plain noise, and so are all above it.
const NOISE_RATIO: f64 = 1e-4;
const MOST_DEGREES: usize = 24;
/// In fewer dimensions, the harmonics of a point are too far from normal.
const LEAST_INPUTS: f64 = 7.0;
/// An input has no mass to speak of beyond this many standard deviations.
const REACH: f64 = 13.0;

/// The law of the bulk.
pub(super) fn kernel_law(sigma: &dyn Fn(f64) -> f64, samples: usize, inputs: usize) -> Result<Law> {
    let samples = samples as f64;
    let ratio_of = |degree: usize| samples / count(degree, inputs as f64);
    let top_degree = (1..=MOST_DEGREES).take_while(|&degree| ratio_of(degree) >= NOISE_RATIO).count();
    let Harmonics { coefficients, remainder } = Harmonics::new(sigma, inputs as f64, top_degree)?;

    // The zero diagonal lacks σ's mean.
    let mut law = Law::point_mass(-coefficients[0] / samples.sqrt())?;
    for (degree, &coefficient) in coefficients.iter().enumerate().skip(1) {
        law = law.add_skewed_noise(coefficient.abs(), ratio_of(degree).sqrt().copysign(coefficient))?;
    }
    law.add_noise(remainder)
}

/// σ of an inner product on a sphere, as a series in the orthonormal polynomials of that product's law.
pub(crate) struct Harmonics {
    /// cₖ, from degree 0.
    pub(crate) coefficients: Vec<f64>,
    /// The root mean square of all higher degrees.
    pub(crate) remainder: f64,
}

impl Harmonics {
    /// The series up to a degree. The number of inputs need not be whole.
    pub(crate) fn new(sigma: &dyn Fn(f64) -> f64, inputs: f64, top_degree: usize) -> Result<Self> {
        finite::refuse_few_inputs(inputs, LEAST_INPUTS)?;
        Ok(Self::of_nodes(&nodes_on_sphere(sigma, inputs)?, top_degree))
    }

    /// The series of a function on nodes for any symmetric law, in the orthonormal polynomials of that law.
    pub(crate) fn of_nodes(nodes: &Nodes, top_degree: usize) -> Self {
        let mut basis = Gegenbauer::new(nodes);
        let mut residual: Vec<f64> =
            nodes.values.iter().zip(&basis.current).map(|(value, root)| value * root).collect();

        let mut coefficients = Vec::new();
        for _ in 0..=top_degree {
            let coefficient = dot(&residual, &basis.current);
            add_scaled(&mut residual, -coefficient, &basis.current);
            basis.advance();
            coefficients.push(nodes.coefficient(coefficient));
        }
        Self { coefficients, remainder: nodes.coefficient(linalg::norm(&residual)) }
    }
}

/// σ on nodes for the law of an input x = √d·sin θ. The latitude θ has the density cosᵈ⁻²θ, which is smooth to its ends.
pub(crate) fn nodes_on_sphere(sigma: &dyn Fn(f64) -> f64, inputs: f64) -> Result<Nodes> {
    let radius = inputs.sqrt();
    let input_at = |arc: f64| radius * (arc / radius).sin();
    // The cosine comes from the sine of half the angle, which keeps its digits where d is large.
    let root_density = |arc: f64| {
        let versine = 2.0 * (0.5 * arc / radius).sin().powi(2);
        (0.5 * (inputs - 2.0) * (-versine.min(1.0)).ln_1p()).exp()
    };
    let domain = Domain::fine((FRAC_PI_2 * radius).min(REACH));
    let mut nodes =
        Mesh::resolve(&|arc| sigma(input_at(arc)), &root_density, &domain, Norm::Square, FULL_ACCURACY)?.nodes();
    nodes.x.iter_mut().for_each(|x| *x = input_at(*x));
    Ok(nodes)
}

/// Nₖ = (2k + d − 2)/k · C(k + d − 3, k − 1), for k ≥ 1.
pub(crate) fn count(degree: usize, inputs: f64) -> f64 {
    let binomial: f64 = (1..degree).map(|factor| (inputs - 2.0 + factor as f64) / factor as f64).product();
    (2.0 * degree as f64 + inputs - 2.0) / degree as f64 * binomial
}

/// The orthonormal polynomials of x = √d times a coordinate of a random unit vector, each times the roots of the masses.
pub(crate) struct Gegenbauer<'a> {
    x: &'a [f64],
    previous: Vec<f64>,
    pub(crate) current: Vec<f64>,
}

impl<'a> Gegenbauer<'a> {
    pub(crate) fn new(nodes: &'a Nodes) -> Self {
        let mut current = nodes.roots.clone();
        let norm = linalg::norm(&current);
        linalg::divide(&mut current, norm);
        Self { x: &nodes.x, previous: vec![0.0; current.len()], current }
    }

    /// Multiplies by x, and takes out the last two degrees. The lower ones are orthogonal already.
    pub(crate) fn advance(&mut self) {
        let mut next: Vec<f64> = self.current.iter().zip(self.x).map(|(value, x)| value * x).collect();
        for earlier in [&self.previous, &self.current] {
            let overlap = dot(&next, earlier);
            add_scaled(&mut next, -overlap, earlier);
        }
        let norm = linalg::norm(&next);
        linalg::divide(&mut next, norm);
        self.previous = std::mem::replace(&mut self.current, next);
    }
}
