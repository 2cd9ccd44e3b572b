//! The Gauss–Lobatto rule on [−1, 1].
//!
//! Unlike a Gauss–Kronrod rule it has nodes at the ends, so a jump cannot hide between a panel's edge and its
//! outermost node.

use std::array;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::legendre::{NEWTON_STEPS, polynomials};

/// Nodes in a panel. The rule is exact to degree 39, and no two nodes are more than 0.077 of the width apart.
pub(crate) const NODES: usize = 21;
const DEGREE: usize = NODES - 1;

pub(crate) static RULE: LazyLock<Rule> = LazyLock::new(Rule::new);

pub(crate) struct Rule {
    pub(crate) nodes: [f64; NODES],
    pub(crate) weights: [f64; NODES],
    /// The weights that give the interpolant's four highest Legendre coefficients, each to within a small factor.
    highest: [[f64; NODES]; 4],
    /// The weights of the barycentric interpolation formula.
    barycentric: [f64; NODES],
}

/// Combines a term for each node, in four chains that run side by side.
#[inline(always)]
pub(super) fn combine(term: impl Fn(usize) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let mut chains = [term(0), term(1), term(2), term(3)];
    for round in 1..DEGREE / 4 {
        for (i, chain) in chains.iter_mut().enumerate() {
            *chain = join(*chain, term(4 * round + i));
        }
    }
    join(join(join(chains[0], chains[2]), join(chains[1], chains[3])), term(DEGREE))
}

impl Rule {
    fn new() -> Self {
        // The nodes are the roots of x·Pₙ − Pₙ₋₁, whose derivative is (n + 1)·Pₙ.
        let nodes = array::from_fn(|i| {
            let start = (PI * (i as f64 / DEGREE as f64 - 0.5)).sin().abs();
            let newton = |x: f64, _| {
                let p: [f64; NODES] = polynomials(x);
                x - (x * p[DEGREE] - p[DEGREE - 1]) / (NODES as f64 * p[DEGREE])
            };
            (0..NEWTON_STEPS).fold(start, newton).copysign(i as f64 - (DEGREE / 2) as f64)
        });

        let values = nodes.map(polynomials::<NODES>);
        let weights = values.map(|p| 2.0 / ((DEGREE * NODES) as f64 * p[DEGREE] * p[DEGREE]));
        let highest = array::from_fn(|k| array::from_fn(|i| DEGREE as f64 * weights[i] * values[i][DEGREE - k]));
        Self { nodes, weights, highest, barycentric: values.map(|p| p[DEGREE].recip()) }
    }

    /// An estimate of how far the interpolant of `values` is from the function that gave them.
    ///
    /// It is the mean magnitude of the four highest Legendre coefficients, which are tiny for a smooth function. The
    /// middle value is subtracted first, so that a constant gives exactly 0.
    #[inline(always)]
    pub(crate) fn defect(&self, values: &[f64; NODES]) -> f64 {
        let mut sum = 0.0;
        for weights in &self.highest {
            sum += combine(|i| weights[i] * (values[i] - values[DEGREE / 2]), |a, b| a + b).abs();
        }
        sum / 4.0
    }

    /// The rule's sum, from the term at each node.
    #[inline(always)]
    pub(crate) fn sum(&self, term: impl Fn(usize) -> f64) -> f64 {
        combine(|i| self.weights[i] * term(i), |a, b| a + b)
    }

    /// The interpolant of `values` at `t` in [−1, 1]: Σ sᵢvᵢ / Σ sᵢ, with sᵢ = barycentricᵢ/(t − nodeᵢ).
    pub(crate) fn interpolate(&self, values: &[f64; NODES], t: f64) -> f64 {
        /// This close to a node its value is returned, since the division by the distance could overflow.
        const ON_NODE: f64 = 1e-200;

        let mut numerator = 0.0;
        let mut denominator = 0.0;
        for ((node, weight), value) in self.nodes.iter().zip(self.barycentric).zip(values) {
            if (t - node).abs() < ON_NODE {
                return *value;
            }
            let share = weight / (t - node);
            numerator += share * value;
            denominator += share;
        }
        numerator / denominator
    }

    /// The derivative of the interpolant of `values`, at the nodes.
    pub(crate) fn differentiate(&self, values: &[f64; NODES]) -> [f64; NODES] {
        array::from_fn(|i| {
            let term = |j: usize| self.barycentric[j] * (values[j] - values[i]) / (self.nodes[i] - self.nodes[j]);
            (0..NODES).filter(|&j| j != i).map(term).sum::<f64>() / self.barycentric[i]
        })
    }
}
