//! The estimate that the probes' rules make together.

use super::rule::{Node, Rule};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::law::Law;
use crate::quadrature::weighted_sum;

/// A spectral distribution estimated by [`density`](super::density).
///
/// Standard errors are over the probes. They leave out the bias of too few steps, which moments below twice the number
/// of steps do not have.
#[derive(Clone, Debug)]
pub struct SpectralDensity {
    rules: Vec<Rule>,
}

impl SpectralDensity {
    pub(super) fn new(rules: Vec<Rule>) -> Self {
        Self { rules }
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.rules.iter().flat_map(|rule| &rule.nodes)
    }

    fn resolution(&self) -> f64 {
        self.rules.iter().map(|rule| rule.resolution).fold(0.0, f64::max)
    }

    /// The number of products that were made.
    pub fn steps(&self) -> usize {
        self.rules.iter().map(|rule| rule.nodes.len()).max().unwrap_or(0)
    }

    /// The share of the eigenvalues at or below `x`.
    pub fn cdf(&self, x: f64) -> Estimate {
        Estimate::from_draws(self.rules.iter().map(|rule| rule.cdf(x)))
    }

    /// The density at `x`, apart from the atoms. It is constant between neighbouring nodes of a probe.
    pub fn pdf(&self, x: f64) -> Estimate {
        Estimate::from_draws(self.rules.iter().map(|rule| rule.pdf(x)))
    }

    /// tr Mᵏ/N.
    pub fn moment(&self, order: usize) -> Estimate {
        let moment = |rule: &Rule| rule.nodes.iter().map(|node| node.weight * node.position.powf(order as f64)).sum();
        Estimate::from_draws(self.rules.iter().map(moment))
    }

    /// tr f(M)/N, by the Gauss rules themselves.
    ///
    /// # Errors
    ///
    /// `function` is not finite at a node.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<Estimate> {
        let sum = |rule: &Rule| weighted_sum(rule.nodes.iter().map(|node| (node.position, node.weight)), &function);
        let sums = self.rules.iter().map(sum);
        Ok(Estimate::from_draws(sums.collect::<Result<Vec<_>>>()?))
    }

    /// The eigenvalues that have converged, as (location, estimated mass), in ascending order.
    pub fn atoms(&self) -> Vec<(f64, f64)> {
        let mut atoms: Vec<&Node> =
            self.nodes().filter(|node| node.spread == [0.0; 2] && node.weight > 1e-20).collect();
        atoms.sort_by(|a, b| a.position.total_cmp(&b.position));
        let merge = |same: &[&Node]| {
            let weight: f64 = same.iter().map(|node| node.weight).sum();
            (same[same.len() / 2].position, weight / self.rules.len() as f64)
        };
        let resolution = self.resolution();
        atoms.chunk_by(|a, b| b.position - a.position <= resolution).map(merge).collect()
    }

    /// The least and the greatest node. They approach the extreme eigenvalues from inside.
    pub fn support(&self) -> (f64, f64) {
        self.nodes().fold((f64::MAX, f64::MIN), |(low, high), node| (low.min(node.position), high.max(node.position)))
    }

    /// The largest gap between the estimated distribution function and a law's, over all corners of the two.
    pub fn ks_distance(&self, law: &Law) -> f64 {
        let corners =
            self.nodes().flat_map(|node| [-node.spread[0], 0.0, node.spread[1]].map(|step| node.position + step));
        let slack = 2.0 * self.resolution().max(f64::MIN_POSITIVE);
        let gap = |x: f64| {
            let (below, above) = (x - slack, x + slack);
            (self.cdf(below).value - law.cdf(above)).max(law.cdf(below) - self.cdf(above).value)
        };
        let points = corners.chain(law.landmarks().iter().copied());
        points.flat_map(|x| [x - 2.0 * slack, x + 2.0 * slack]).map(gap).fold(0.0, f64::max)
    }
}
