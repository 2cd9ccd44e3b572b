//! σ along one line of the plane: v ↦ σ(u, v) at a fixed u, for standard normal u and v.
//!
//! A curve on which σ has a kink or a jump crosses the line in *breaks*, and the quadrature finds those by itself. But
//! where a curve turns, or two curves meet, two breaks come so close that no node lies between them. So each slice keeps
//! the middles of its close breaks, and the slices beside it put a node there.

use crate::error::{Error, Result};
use crate::hermite::gaussian::root_density;
use crate::quadrature::{Domain, Mesh, Norm, Regression};
use crate::sigma::Batch;

/// Only a kink draws refinement into a panel this narrow.
const KINK_WIDTH: f64 = 2e-4;
/// A change between neighbouring numbers is a jump from this share of the slice's root mean square on.
const LEAST_JUMP: f64 = 1e-10;
/// Breaks further apart than this always have a node between them.
const CLOSE: f64 = 0.5;
/// More close breaks than this are noise, or come of a pole. They make no hints.
const MAX_MIDDLES: usize = 48;
/// An integrand that falls by this factor within a unit of v is dying away.
const FALL: f64 = 1e-3;
/// The mass beyond this |v| is below 1e-280.
const FARTHEST: f64 = 36.0;

/// One resolved line.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    /// σ(u, v) = mean + slope·v + residual.
    pub(super) line: Regression,
    /// The lower edges of the panels, in ascending order.
    pub(super) edges: Vec<f64>,
    /// The points halfway between close breaks, in ascending order.
    pub(super) middles: Vec<f64>,
}

impl Slice {
    /// Resolves σ from the first panels of a domain, with an edge at each of the `hints`.
    pub(super) fn resolve(sigma: impl Fn(f64) -> f64, domain: &Domain, hints: &[f64], tolerance: f64) -> Result<Self> {
        let domain = &domain.clone().with_breaks(hints);
        let resolve = |function: &dyn Batch| Mesh::resolve(function, &root_density, domain, Norm::Square, tolerance);
        let integrand = |v: f64| sigma(v).abs() * root_density(v);
        let is_dying = |v: f64| v.abs() > FARTHEST && integrand(v + v.signum()) < FALL * integrand(v);
        let mesh = match resolve(&sigma) {
            // A steep curve can leave σ = 0 until the density all but underflows. That is no divergence.
            Err(Error::NotSquareIntegrable { near }) if is_dying(near) => {
                resolve(&|v: f64| if v.abs() < FARTHEST { sigma(v) } else { 0.0 })?
            }
            outcome => outcome?,
        };

        let mut edges: Vec<f64> = mesh.edges().collect();
        edges.sort_by(f64::total_cmp);

        let mut slice = Self { line: mesh.nodes().regress(), edges, middles: Vec::new() };
        let breaks = slice.breaks(sigma, hints);
        let close = breaks.windows(2).filter(|ends| ends[1] - ends[0] < CLOSE);
        slice.middles = close.map(|ends| ends[0].midpoint(ends[1])).collect();
        if slice.middles.len() > MAX_MIDDLES {
            slice.middles.clear();
        }
        Ok(slice)
    }

    pub(super) fn root_mean_square(&self) -> f64 {
        self.line.mean.hypot(self.line.deviation())
    }

    /// One number that is smooth in u only where the mean, the slope and the mean square all are.
    ///
    /// The weights are arbitrary, so that no two breaks cancel, and small enough to keep the sum positive.
    pub(super) fn signature(&self) -> f64 {
        const OF_MEAN: f64 = 0.437;
        const OF_SLOPE: f64 = 0.319;

        self.root_mean_square() + OF_MEAN * self.line.mean + OF_SLOPE * self.line.slope
    }

    /// The kinks and the jumps, in ascending order. 0 always counts, since a kink there draws no refinement.
    fn breaks(&self, sigma: impl Fn(f64) -> f64, hints: &[f64]) -> Vec<f64> {
        let least_jump = LEAST_JUMP * self.root_mean_square();
        let is_break = |around: &&[f64]| {
            let edge = around[1];
            let width = around[2] - edge;
            let is_narrowest = width < KINK_WIDTH && width < edge - around[0] && width <= around[3] - around[2];
            let is_kink = is_narrowest && !(hints.contains(&edge) && hints.contains(&around[2]));
            // A function such as `sign` takes two steps to jump.
            let change = sigma(edge.next_up()) - sigma(edge.next_down().next_down());
            edge == 0.0 || is_kink || change.abs() > least_jump
        };
        self.edges.windows(4).filter(is_break).map(|around| around[1]).collect()
    }
}
