//! One probe's Gauss rule, and the distribution function that interpolates it.

use crate::error::Result;
use crate::linalg;

/// A node of a rule. Half its weight is spread evenly over each of the two stretches beside it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) position: f64,
    pub(super) weight: f64,
    /// The lengths of the stretches below and above. Both are 0 for an atom.
    pub(super) spread: [f64; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) nodes: Vec<Node>,
    /// A node with a smaller residual is an eigenvalue.
    pub(super) resolution: f64,
}

impl Rule {
    /// The rule of a Lanczos recurrence, whose last `beside` entry leads out of the tridiagonal matrix.
    ///
    /// At a node the true distribution function lies between the weights summed without and with it. Steps would err by
    /// half a weight, about 1/steps, so the midpoints are joined by lines instead. But an eigenvalue lies within a
    /// node's residual, so no weight is spread further than that: gaps stay empty, and converged nodes stay atoms.
    pub(super) fn new(diagonal: &[f64], beside: &[f64]) -> Result<Self> {
        let size = diagonal.len();
        let mut matrix = linalg::zeros(size, size)?;
        matrix.diag_mut().assign(&ndarray::aview1(diagonal));
        for (i, &entry) in beside[..size - 1].iter().enumerate() {
            (matrix[[i, i + 1]], matrix[[i + 1, i]]) = (entry, entry);
        }
        let (positions, vectors) = linalg::eigenpairs(matrix.view())?;
        let resolution = 1e-8 * (positions[size - 1] - positions[0]) + linalg::resolution(&positions);
        let weights: Vec<f64> = vectors.row(0).iter().map(|first| (first * first).max(1e-300)).collect();

        let node = |k: usize| {
            let residual = Some((beside[size - 1] * vectors[[size - 1, k]]).abs()).filter(|&r| r > resolution);
            let share = |j: usize| (positions[j] - positions[k]).abs() * weights[k] / (weights[j] + weights[k]);
            let (below, above) = (k.checked_sub(1).map(share), (k + 1 < size).then(|| share(k + 1)));
            let spread =
                [below.or(above), above.or(below)].map(|side| side.unwrap_or(f64::MAX).min(residual.unwrap_or(0.0)));
            Node { position: positions[k], weight: weights[k], spread }
        };
        Ok(Self { nodes: (0..size).map(node).collect(), resolution })
    }

    /// Atoms up to the resolution above `x` count too, since each probe places them a little differently.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let share = |node: &Node| {
            let offset = x - node.position;
            match node.spread[usize::from(offset > 0.0)] {
                0.0 => f64::from(offset >= -self.resolution),
                spread => 0.5 + 0.5 * (offset / spread).clamp(-1.0, 1.0),
            }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(|node| node.weight * share(node)).sum::<f64>().min(1.0) }
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let height = |node: &Node| {
            let spread = node.spread[usize::from(x >= node.position)];
            if (-spread..spread).contains(&(x - node.position)) { 0.5 * node.weight / spread } else { 0.0 }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(height).sum() }
    }
}
