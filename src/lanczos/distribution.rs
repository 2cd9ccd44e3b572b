//! The spectral distribution that is estimated by averaging the probes' Gauss rules.

use std::sync::OnceLock;

use super::rule::{Gauss, Node, Rule};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::law::Law;
use crate::quadrature::weighted_sum;

/// A converged node with less weight is made of rounding errors: an eigenvalue has about 1/N.
const LEAST_ATOM: f64 = 1e-20;

/// A spectral distribution estimated by [`density`](super::density).
///
/// An estimate has two errors: the noise of the probes, and the bias of too few steps. The standard errors of
/// [`cdf`](Self::cdf), [`moment`](Self::moment) and [`expectation`](Self::expectation) hold both.
///
/// Eigenvalues are told apart down to 1e-13·‖M‖, or to the precision of the operator's products where that is coarser.
#[derive(Clone, Debug)]
pub struct SpectralDensity {
    rules: Vec<Rule>,
    /// The rules after about half the steps, made when first needed.
    halfway: OnceLock<Result<Vec<Gauss>>>,
}

impl SpectralDensity {
    pub(super) fn new(rules: Vec<Rule>) -> Self {
        Self { rules, halfway: OnceLock::new() }
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.rules.iter().flat_map(|rule| &rule.nodes)
    }

    fn resolution(&self) -> f64 {
        self.rules.iter().map(|rule| rule.resolution).fold(0.0, f64::max)
    }

    fn over_probes(&self, value: impl Fn(&Rule) -> f64) -> Estimate {
        Estimate::from_draws(self.rules.iter().map(value))
    }

    /// The number of products that were made.
    pub fn steps(&self) -> usize {
        self.rules.iter().map(|rule| rule.nodes.len()).max().unwrap_or(0)
    }

    /// The share of the eigenvalues at or below `x`. It is 0 below the least eigenvalue, and 1 above the greatest.
    ///
    /// The steps so far confine it to an interval, and the standard error includes the spread of that interval: 0.6/steps
    /// in the middle of a band, nearly nothing in a gap, and much where eigenvalues crowd together. A smooth density is
    /// estimated far better than that, but the steps cannot show that it is smooth.
    pub fn cdf(&self, x: f64) -> Estimate {
        let bias = self.over_probes(|rule| rule.bias(x)).value;
        with_bias(self.over_probes(|rule| rule.cdf(x)), bias)
    }

    /// The mean density between the nodes on either side of `x`, apart from the atoms.
    ///
    /// No number of steps bounds a density at one point, so the standard error is that of the probes alone.
    pub fn pdf(&self, x: f64) -> Estimate {
        self.over_probes(|rule| rule.pdf(x))
    }

    /// tr Mᵏ/N. Orders below twice the number of steps have no bias.
    pub fn moment(&self, order: usize) -> Estimate {
        let power = |x: f64| x.powf(order as f64);
        let plain = self.over_probes(|rule| rule.nodes.iter().map(|node| node.weight * power(node.position)).sum());
        if order < 2 * self.steps() { plain } else { self.expectation(power).unwrap_or(plain) }
    }

    /// tr f(M)/N, by the Gauss rules themselves.
    ///
    /// The change over the second half of the steps stands for the bias. That is an estimate, not a bound: it falls short
    /// where f is steep on eigenvalues that the steps have not reached, as 1/x is on an ill-conditioned matrix.
    ///
    /// # Errors
    ///
    /// `function` is not finite at a node.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<Estimate> {
        // Rounding puts a zero eigenvalue on either side of 0, where a function such as √x ends.
        let resolution = self.resolution();
        let tolerant = |x: f64| match function(x) {
            value if value.is_nan() && x.abs() <= resolution => function(0.0),
            value => value,
        };

        let final_sum =
            |rule: &Rule| weighted_sum(rule.nodes.iter().map(|node| (node.position, node.weight)), tolerant);
        let estimate = Estimate::from_draws(self.rules.iter().map(final_sum).collect::<Result<Vec<_>>>()?);

        let halfway_sum =
            |rule: &Gauss| weighted_sum(rule.positions.iter().copied().zip(rule.weights.clone()), tolerant);
        let earlier = Estimate::from_draws(self.halfway()?.iter().map(halfway_sum).collect::<Result<Vec<_>>>()?);
        Ok(with_bias(estimate, estimate.value - earlier.value))
    }

    /// The rules after about half the steps. An exact rule stays whole.
    fn halfway(&self) -> Result<&[Gauss]> {
        let shortened = |rule: &Rule| {
            // An even number of steps is dropped: only odd rules have a node in the central gap of a symmetric spectrum.
            let steps = rule.jacobi.steps();
            let dropped = if rule.jacobi.is_complete() { 0 } else { (steps + 1) / 4 * 2 };
            Gauss::new(&rule.jacobi.after(steps - dropped))
        };
        self.halfway.get_or_init(|| self.rules.iter().map(shortened).collect()).as_deref().map_err(Clone::clone)
    }

    /// The eigenvalues that have converged, as (location, estimated mass), in ascending order.
    ///
    /// A cluster narrower than about 1e-6·‖M‖ can pass for one eigenvalue until more steps resolve it.
    pub fn atoms(&self) -> Vec<(f64, f64)> {
        let mut atoms: Vec<&Node> = self.nodes().filter(|node| node.is_atom && node.weight > LEAST_ATOM).collect();
        atoms.sort_by(|a, b| a.position.total_cmp(&b.position));

        let merge = |same: &[&Node]| {
            let weight: f64 = same.iter().map(|node| node.weight).sum();
            let origin = same[0].position;
            let offset: f64 = same.iter().map(|node| node.weight / weight * (node.position - origin)).sum();
            (origin + offset, weight / self.rules.len() as f64)
        };
        let resolution = self.resolution();
        atoms.chunk_by(|a, b| b.position - a.position <= resolution).map(merge).collect()
    }

    /// The least and the greatest node. They approach the extreme eigenvalues from inside.
    pub fn support(&self) -> (f64, f64) {
        let positions = || self.nodes().map(|node| node.position);
        let least = positions().fold(f64::MAX, f64::min);
        let greatest = positions().fold(f64::MIN, f64::max);
        (least, greatest)
    }

    /// The largest gap between the estimated distribution function and a law's, over all corners of the two.
    ///
    /// It includes the estimate's own error, which [`cdf`](Self::cdf) reports.
    pub fn ks_distance(&self, law: &Law) -> f64 {
        // An atom that rounding has moved is still the same atom.
        let slack = 2.0 * self.resolution().max(f64::MIN_POSITIVE);
        let cdf = |x: f64| self.over_probes(|rule| rule.cdf(x)).value;
        let gap = |x: f64| (cdf(x - slack) - law.cdf(x + slack)).max(law.cdf(x - slack) - cdf(x + slack));

        let corners = |node: &Node| [-node.below.length, 0.0, node.above.length].map(|step| node.position + step);
        let points = self.nodes().flat_map(corners).chain(law.landmarks().iter().copied());
        points.flat_map(|x| [x - 2.0 * slack, x + 2.0 * slack]).map(gap).fold(0.0, f64::max)
    }
}

/// The estimate with this bias in its standard error. All probes share the bias, so it does not average out.
fn with_bias(estimate: Estimate, bias: f64) -> Estimate {
    Estimate { standard_error: estimate.standard_error.hypot(bias), ..estimate }
}
