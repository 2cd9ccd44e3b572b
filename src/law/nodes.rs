//! Quadrature rules over a law, for kernels such as 1/(z − x) that are singular only at one point z.
//!
//! The law is a tree of clusters. Each has a short rule that is exact to rounding for a z that is far from it, and only a
//! cluster that is near z is opened. So a sum takes some hundreds of terms, however many atoms or pieces there are.

use std::f64::consts::PI;
use std::sync::{Arc, LazyLock, OnceLock};

use num_complex::Complex64;

use crate::quadrature::GaussLegendre;

/// The nodes of one cluster. Gauss's rule then serves from half a width away, and Chebyshev's from a whole width.
const NODES: usize = 24;

static RULE: LazyLock<GaussLegendre<NODES>> = LazyLock::new(GaussLegendre::new);

/// Points that are this close, relative to the numbers that they were computed from, differ only by rounding.
const ROUNDING: f64 = 32.0 * f64::EPSILON;

/// A mass at a point.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) x: f64,
    pub(super) mass: f64,
}

/// A part of a density, in a variable t from 0 to 1 in which it is smooth and x is monotone.
#[derive(Clone)]
pub(super) struct Curve {
    /// x at t, with the mass per unit of t.
    pub(super) at: Arc<dyn Fn(f64) -> Node + Send + Sync>,
    /// The number of equal parts on which one rule resolves the mass.
    pub(super) parts: usize,
    /// x is rounded like a number of this magnitude, even where it is smaller.
    pub(super) magnitude: f64,
}

impl Curve {
    /// The curve of `scale`·x + `shift`.
    pub(super) fn moved(self, scale: f64, shift: f64) -> Self {
        let at = move |t: f64| {
            let node = (self.at)(t);
            Node { x: scale * node.x + shift, ..node }
        };
        Self { at: Arc::new(at), parts: self.parts, magnitude: scale.abs() * self.magnitude + shift.abs() }
    }
}

/// Some of a law's mass.
#[derive(Default)]
pub(super) struct Cluster {
    low: f64,
    high: f64,
    /// The nodes serve a z that is at least this far from the interval.
    clearance: f64,
    nodes: Vec<Node>,
    inside: Inside,
}

#[derive(Default)]
enum Inside {
    /// The nodes are all there is.
    #[default]
    Nothing,
    Halves(Box<[Cluster; 2]>),
    /// A range of t on a curve, which is halved when that is first needed.
    Range {
        curve: Curve,
        from: f64,
        to: f64,
        halves: OnceLock<Box<[Cluster; 2]>>,
    },
}

impl Cluster {
    /// The `atoms` are in ascending order.
    pub(super) fn of_atoms(atoms: &[(f64, f64)]) -> Self {
        let leaf = |atoms: &[(f64, f64)]| {
            let nodes: Vec<Node> = atoms.iter().map(|&(x, mass)| Node { x, mass }).collect();
            Self { low: nodes[0].x, high: nodes[nodes.len() - 1].x, nodes, ..Self::default() }
        };
        Self::joined(atoms.chunks(NODES).map(leaf).collect())
    }

    pub(super) fn of_curves(curves: &[Curve]) -> Self {
        let mut leaves = Vec::new();
        for curve in curves {
            let end = |index: usize| index as f64 / curve.parts as f64;
            leaves.extend((0..curve.parts).map(|index| Self::on_curve(curve, end(index), end(index + 1))));
        }
        leaves.sort_by(|a, b| (a.low + a.high).total_cmp(&(b.low + b.high)));
        Self::joined(leaves)
    }

    /// Calls `visit` on the nodes of a rule for kernels that are singular only at `z`.
    pub(super) fn visit(&self, z: Complex64, visit: &mut impl FnMut(Node)) {
        let offset = z - z.re.clamp(self.low, self.high);
        let is_near = offset.l1_norm() < 2.0 * self.clearance && offset.norm() < self.clearance;
        let halves = match &self.inside {
            Inside::Halves(halves) if is_near => halves,
            Inside::Range { curve, from, to, halves } if is_near => halves.get_or_init(|| {
                let middle = from.midpoint(*to);
                Box::new([Self::on_curve(curve, *from, middle), Self::on_curve(curve, middle, *to)])
            }),
            _ => return self.nodes.iter().copied().for_each(visit),
        };
        halves.iter().for_each(|half| half.visit(z, visit));
    }

    fn on_curve(curve: &Curve, from: f64, to: f64) -> Self {
        /// A range this short holds next to no mass.
        const LEAST_LENGTH: f64 = 1e-15;
        /// The share of the range over which dx/dt is read at its ends.
        const NUDGE: f64 = 1.0 / 256.0;

        let length = to - from;
        let at = |share: f64| (curve.at)(from + share * length);
        let node = |(node, weight): (&f64, &f64)| {
            let Node { x, mass } = at(node.midpoint(1.0));
            Node { x, mass: 0.5 * length * weight * mass }
        };
        let nodes = RULE.nodes.iter().zip(&RULE.weights).map(node).collect();

        // Where x is far from linear in t, the steeper end decides how close z may be.
        let [start, after_start, before_end, end] = [0.0, NUDGE, 1.0 - NUDGE, 1.0].map(|share| at(share).x);
        let width = (end - start).abs();
        let steepest = (after_start - start).abs().max((end - before_end).abs()) / NUDGE;

        let is_point = length <= LEAST_LENGTH || width <= ROUNDING * start.abs().max(curve.magnitude);
        let inside = if is_point {
            Inside::Nothing
        } else {
            Inside::Range { curve: curve.clone(), from, to, halves: OnceLock::new() }
        };
        Self { low: start.min(end), high: start.max(end), clearance: 0.5 * width.max(steepest), nodes, inside }
    }

    /// The tree over some leaves, in ascending order.
    fn joined(mut leaves: Vec<Self>) -> Self {
        if leaves.len() <= 1 {
            return leaves.pop().unwrap_or_default();
        }
        let upper = Self::joined(leaves.split_off(leaves.len() / 2));
        let lower = Self::joined(leaves);

        let low = lower.low.min(upper.low);
        let high = lower.high.max(upper.high);
        let clearance = (high - low).max(lower.clearance).max(upper.clearance);
        let nodes = condensed(lower.nodes.iter().chain(&upper.nodes), low, high);
        Self { low, high, clearance, nodes, inside: Inside::Halves(Box::new([lower, upper])) }
    }
}

/// Masses at the Chebyshev nodes of an interval that have the same first moments as some `nodes` in it.
fn condensed<'a>(nodes: impl Iterator<Item = &'a Node>, low: f64, high: f64) -> Vec<Node> {
    let middle = low.midpoint(high);
    let half = (0.5 * (high - low)).max(f64::MIN_POSITIVE);

    let mut moments = [0.0; NODES];
    for node in nodes {
        let values = chebyshev(((node.x - middle) / half).clamp(-1.0, 1.0));
        moments.iter_mut().zip(values).for_each(|(moment, value)| *moment += node.mass * value);
    }

    let node = |index: usize| {
        let u = (PI * (index as f64 + 0.5) / NODES as f64).cos();
        let sum: f64 = moments.iter().zip(chebyshev(u)).map(|(moment, value)| moment * value).sum();
        Node { x: middle + half * u, mass: (2.0 * sum - moments[0]) / NODES as f64 }
    };
    (0..NODES).map(node).collect()
}

/// T₀(u), T₁(u), …
fn chebyshev(u: f64) -> [f64; NODES] {
    let mut values = [1.0; NODES];
    values[1] = u;
    for order in 2..NODES {
        values[order] = 2.0 * u * values[order - 1] - values[order - 2];
    }
    values
}
