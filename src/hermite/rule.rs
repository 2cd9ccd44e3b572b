//! Gauss–Hermite rules.
//!
//! The n nodes are the roots of hₙ. They are the eigenvalues of the recurrence's tridiagonal matrix, which has 0 on its
//! diagonal and √1, …, √(n − 1) beside it. The weight of a node x is 1/(n·hₙ₋₁(x)²).

use rayon::prelude::*;

use super::Polynomial;
use super::recurrence::{Normalization, Recurrence};
use crate::error::{self, Result};
use crate::linalg::Tridiagonal;
use crate::quadrature::weighted_sum;

/// The Gauss rule for the standard normal law: E f(z) ≈ Σ wᵢf(xᵢ), exact to degree 2n − 1 on n nodes.
///
/// ```
/// let rule = gep::hermite::GaussHermite::new(3)?;
/// assert!((rule.expectation(|z| z.powi(4))? - 3.0).abs() < 1e-14);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// A fixed rule suits smooth functions only: 100 nodes miss ReLU's mean by 1.6e-3. [`Expansion`](super::Expansion)
/// adapts to kinks and jumps.
#[derive(Clone, Debug, PartialEq)]
pub struct GaussHermite {
    nodes: Vec<f64>,
    weights: Vec<f64>,
}

impl GaussHermite {
    /// The rule with this many nodes, in O(n²) operations.
    ///
    /// # Errors
    ///
    /// There are no nodes, or more than [`Polynomial::MAX_DEGREE`].
    pub fn new(nodes: usize) -> Result<Self> {
        let count = error::count("the number of nodes", nodes, Polynomial::MAX_DEGREE)?;
        let roots = Tridiagonal::new(vec![0.0; count], (1..count).map(|k| (k as f64).sqrt()).collect()).eigenvalues();

        // The rule is symmetric, so only its upper half is computed.
        let polish = |index: usize| Node::near(0.5 * (roots[index] - roots[count - 1 - index]), count);
        let upper: Vec<Node> = (count / 2..count).into_par_iter().with_min_len(64).map(polish).collect();
        let lower = upper[count % 2..].iter().rev().map(|&node| Node { x: -node.x, ..node });

        let (nodes, weights) = lower.chain(upper.iter().copied()).map(|node| (node.x, node.weight)).unzip();
        Ok(Self { nodes, weights })
    }

    /// The nodes, in ascending order.
    pub fn nodes(&self) -> &[f64] {
        &self.nodes
    }

    /// The weights, which sum to 1. Those of far nodes underflow to 0.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The rule's value for E f(z).
    ///
    /// # Errors
    ///
    /// `function` is not finite at a node of positive weight.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<f64> {
        let pairs = self.nodes.iter().copied().zip(self.weights.iter().copied());
        weighted_sum(pairs.filter(|&(_, weight)| weight > 0.0), function)
    }
}

#[derive(Clone, Copy)]
struct Node {
    x: f64,
    weight: f64,
}

impl Node {
    /// The node of the rule on `count` nodes that is within rounding of `guess`.
    ///
    /// One Newton step, with hₙ′ = √n·hₙ₋₁, gives the nodes near 0 their full relative accuracy.
    fn near(guess: f64, count: usize) -> Self {
        let at_guess = Recurrence::at_degree(guess, count, Normalization::Orthonormal);
        let x = guess - at_guess.current / ((count as f64).sqrt() * at_guess.previous);

        let at_node = Recurrence::at_degree(x, count, Normalization::Orthonormal);
        let scaled_weight = (count as f64 * at_node.previous.powi(2)).recip();
        Self { x, weight: libm::ldexp(scaled_weight, -2 * at_node.exponent) }
    }
}
