//! One probe's Gauss rule, and the distribution function that interpolates it.
//!
//! The nodes are the eigenvalues of the probe's tridiagonal matrix, and the weights are the squared first entries of its
//! eigenvectors. At a node the true distribution function lies between the weights summed without and with it (the
//! Chebyshev–Markov–Stieltjes inequalities). Steps would err by half a weight, about 1/steps, so the midpoints are joined
//! by lines instead, with two limits:
//!
//! - An eigenvalue lies within a node's residual, so no weight is spread further than that. Gaps stay empty, and
//!   converged nodes stay atoms.
//! - The spectrum may end at the outermost nodes, so their weight is spread inwards only.

use std::ops::RangeInclusive;

use super::recurrence::Jacobi;
use crate::error::Result;
use crate::linalg::{self, Tridiagonal};

/// Weights are raised to this, so that their ratios exist.
const LEAST_WEIGHT: f64 = 1e-300;
/// The most by which the share of a weight on one side differs from a half. A larger correction means that the weights
/// are not smooth, and then it does not apply.
const MAX_TILT: f64 = 0.2;

/// The part of a node's weight that is spread evenly on one side of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    share: f64,
    /// 0 where the weight stays on the node.
    pub(super) length: f64,
}

/// A node of a Gauss rule, with the way in which its weight is spread.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) position: f64,
    pub(super) weight: f64,
    /// Whether the node has converged on an eigenvalue.
    pub(super) is_atom: bool,
    pub(super) below: Stretch,
    pub(super) above: Stretch,
}

impl Node {
    /// The stretch on the same side as `x`.
    fn towards(&self, x: f64) -> Stretch {
        if x < self.position { self.below } else { self.above }
    }
}

/// The nodes of a Gauss rule in ascending order, with their weights and their residuals ‖Mv − θv‖.
#[derive(Clone, Debug)]
pub(super) struct Gauss {
    pub(super) positions: Vec<f64>,
    pub(super) weights: Vec<f64>,
    residuals: Vec<f64>,
}

impl Gauss {
    pub(super) fn new(jacobi: &Jacobi) -> Result<Self> {
        let last = jacobi.steps() - 1;
        let matrix = Tridiagonal::new(jacobi.diagonal.clone(), jacobi.beside[..last].to_vec());
        let pairs = matrix.eigenvector_ends()?;

        let positions = pairs.iter().map(|pair| pair.value).collect();
        let weights = pairs.iter().map(|pair| pair.first.powi(2).max(LEAST_WEIGHT)).collect();
        let residuals = pairs.iter().map(|pair| jacobi.beside[last] * pair.last.abs()).collect();
        Ok(Self { positions, weights, residuals })
    }

    /// The share of a node's weight that lies below it.
    ///
    /// Summing to the middle of a weight is the trapezoid rule. The tilt is its Euler–Maclaurin correction,
    /// (wₖ₊₁ − wₖ₋₁)/24wₖ for weights w.
    fn share_below(&self, k: usize) -> f64 {
        let before = k.checked_sub(1).map_or(0.0, |j| self.weights[j]);
        let after = self.weights.get(k + 1).unwrap_or(&0.0);
        let tilt = (after - before) / (24.0 * self.weights[k]);
        0.5 - tilt.clamp(-MAX_TILT, MAX_TILT)
    }

    /// The part of the way to the neighbour `j` that node `k` fills, so that the density between the two is constant.
    fn reach(&self, k: usize, j: usize) -> f64 {
        let facing = |from: usize, to: usize| {
            let share = if to < from { self.share_below(from) } else { 1.0 - self.share_below(from) };
            share * self.weights[from]
        };
        (self.positions[j] - self.positions[k]).abs() * (facing(k, j) / (facing(k, j) + facing(j, k)))
    }

    /// Whether a node is within the resolution of an eigenvalue.
    ///
    /// Its error is at most its residual r, and at most r²/gap where the rest of the spectrum is a gap away. The gap is
    /// taken to be no wider than `unresolved`, or a whole bulk would pass for one eigenvalue beside a far outlier.
    fn has_converged(&self, k: usize, resolution: f64, unresolved: f64) -> bool {
        let distances = self.positions.iter().map(|other| (other - self.positions[k]).abs());
        let gap = distances.filter(|&distance| distance > resolution).fold(unresolved, f64::min);
        self.residuals[k] <= resolution.max(resolution.sqrt() * gap.sqrt())
    }

    fn node(&self, k: usize, is_atom: bool) -> Node {
        let is_first = k == 0;
        let is_last = k + 1 == self.positions.len();
        let limit = if is_atom { 0.0 } else { self.residuals[k] };
        let length_below = if is_first { 0.0 } else { self.reach(k, k - 1).min(limit) };
        let length_above = if is_last { 0.0 } else { self.reach(k, k + 1).min(limit) };

        let share_below = if is_first {
            0.0
        } else if is_last {
            1.0
        } else {
            self.share_below(k)
        };
        Node {
            position: self.positions[k],
            weight: self.weights[k],
            is_atom,
            below: Stretch { share: share_below, length: length_below },
            above: Stretch { share: 1.0 - share_below, length: length_above },
        }
    }
}

/// One probe's estimate of the spectral distribution.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) nodes: Vec<Node>,
    /// How far rounding, the operator's own included, may have moved a node.
    pub(super) resolution: f64,
    pub(super) jacobi: Jacobi,
}

impl Rule {
    /// The rule of a recurrence whose operator's errors may have moved the nodes by `noise`.
    pub(super) fn new(jacobi: Jacobi, noise: f64) -> Result<Self> {
        let gauss = Gauss::new(&jacobi)?;
        let resolution = linalg::resolution(&gauss.positions).max(noise);

        // The last β is of the order of the width of what the steps have not yet resolved.
        let unresolved = jacobi.beside[jacobi.steps() - 1];
        let node = |k| gauss.node(k, gauss.has_converged(k, resolution, unresolved));
        let nodes = (0..jacobi.steps()).map(node).collect();
        Ok(Self { nodes, resolution, jacobi })
    }

    /// Atoms up to the resolution above `x` count too, since each probe places them a little differently.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let share = |node: &Node| {
            let offset = x - node.position;
            if node.is_atom {
                return f64::from(offset >= -self.resolution);
            }
            match node.towards(x) {
                Stretch { length: 0.0, .. } => f64::from(offset >= 0.0),
                Stretch { share, length } => node.below.share + share * (offset / length).clamp(-1.0, 1.0),
            }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(|node| node.weight * share(node)).sum::<f64>().min(1.0) }
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let height = |node: &Node| {
            let Stretch { share, length } = node.towards(x);
            if (-length..length).contains(&(x - node.position)) { share * node.weight / length } else { 0.0 }
        };
        if x.is_nan() { x } else { self.nodes.iter().map(height).sum() }
    }

    /// An interval that holds the probe's true distribution function at `x`.
    ///
    /// The weights summed up to `x` are off by no more than the weight of the nearest node on either side, and by no more
    /// than the Christoffel function.
    fn bounds(&self, x: f64) -> RangeInclusive<f64> {
        let x = x + self.resolution;
        let (below, above) = self.nodes.split_at(self.nodes.partition_point(|node| node.position <= x));
        let sum: f64 = below.iter().map(|node| node.weight).sum();

        let christoffel = self.jacobi.christoffel(x);
        let slack = |nearest: Option<&Node>| nearest.map_or(0.0, |node| node.weight.min(christoffel));
        (sum - slack(below.last())).clamp(0.0, 1.0)..=(sum + slack(above.first())).min(1.0)
    }

    /// The root mean square of the error of [`Self::cdf`], if all values that the steps leave open are equally likely.
    ///
    /// Those fill an interval as long as the Christoffel function. It is centred on the estimate, as far as
    /// [`Self::bounds`] allow.
    pub(super) fn bias(&self, x: f64) -> f64 {
        let (low, high) = self.bounds(x).into_inner();
        let length = self.jacobi.christoffel(x + self.resolution).min(high - low);

        let estimate = self.cdf(x);
        let centre = estimate.max(low + 0.5 * length).min(high - 0.5 * length);

        // A uniform law on an interval has a standard deviation of its length over √12.
        (centre - estimate).hypot(length / 12f64.sqrt())
    }
}
