//! One probe's Gauss rule, and the distribution function that interpolates it.

use crate::error::Result;
use crate::linalg;

/// A node of a rule. About half its weight is spread evenly over each of the two stretches beside it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) position: f64,
    pub(super) weight: f64,
    /// The lengths of the stretches below and above. Both are 0 for an atom.
    pub(super) spread: [f64; 2],
    /// The shares of the weight below and above.
    shares: [f64; 2],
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

        // Summing to the middle of a weight is the trapezoid rule. The tilt is its Euler–Maclaurin correction.
        let shares = |k: usize| {
            let slope = weights.get(k + 1).unwrap_or(&0.0) - k.checked_sub(1).map_or(0.0, |j| weights[j]);
            let tilt = (slope / (24.0 * weights[k])).clamp(-0.2, 0.2);
            [0.5 - tilt, 0.5 + tilt]
        };
        let node = |k: usize| {
            let residual = Some((beside[size - 1] * vectors[[size - 1, k]]).abs()).filter(|&r| r > resolution);
            let stretch = |side: usize, j: usize| {
                let (own, other) = (weights[k] * shares(k)[side], weights[j] * shares(j)[1 - side]);
                (positions[j] - positions[k]).abs() * own / (own + other)
            };
            let (below, above) = (k.checked_sub(1).map(|j| stretch(0, j)), (k + 1 < size).then(|| stretch(1, k + 1)));
            let spread =
                [below.or(above), above.or(below)].map(|side| side.unwrap_or(f64::MAX).min(residual.unwrap_or(0.0)));
            Node { position: positions[k], weight: weights[k], spread, shares: shares(k) }
        };
        Ok(Self { nodes: (0..size).map(node).collect(), resolution })
    }

    /// Atoms up to the resolution above `x` count too, since each probe places them a little differently.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let share = |node: &Node| {
            let (offset, side) = (x - node.position, usize::from(x >= node.position));
            match node.spread[side] {
                0.0 => f64::from(offset >= -self.resolution),
                spread => node.shares[0] + node.shares[side] * (offset / spread).clamp(-1.0, 1.0),
            }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(|node| node.weight * share(node)).sum::<f64>().min(1.0) }
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let height = |node: &Node| {
            let side = usize::from(x >= node.position);
            let spread = node.spread[side];
            if (-spread..spread).contains(&(x - node.position)) {
                node.shares[side] * node.weight / spread
            } else {
                0.0
            }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(height).sum() }
    }
}
