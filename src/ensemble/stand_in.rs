//! A fixed sample in place of an entry law that is known only by its draws.
//!
//! A sample mean and its standard error can be trusted only if many draws contribute to them. Where a few draws carry
//! a sum, rarer ones that the sample lacks would carry more, and both come out too small. Each sum is tested for that.

use crate::error::{self, Error, Result};
use crate::estimate::Estimate;
use crate::linalg;
use crate::quadrature::{Nodes, accurate_sum};
use crate::sigma::Batch;

/// A sum is not settled if its [`FEW`] largest terms make more than [`MAX_SHARE`] of it.
const FEW: usize = 32;
/// Terms whose mean only just diverges, with P(term > t) ∝ 1/t, give about ln [`FEW`] / ln [`StandIn::DRAWS`].
const MAX_SHARE: f64 = 0.25;
/// The error estimate is this many standard errors. A normal error is larger once in 16 000 times.
const STANDARD_ERRORS: f64 = 4.0;

const UNSETTLED: Error = Error::NotConverged {
    name: "the mean over draws of the entry law",
    advice: "a few rare draws carry it, so it is far off or infinite; give the law's density to `Entries::from_density`",
};

/// Equally likely draws of an entry law.
pub(super) struct StandIn {
    pub(super) draws: Vec<f64>,
}

impl StandIn {
    /// Enough for three digits.
    pub(super) const DRAWS: usize = 1 << 20;

    fn values(&self, function: &dyn Batch) -> Result<Vec<f64>> {
        self.draws.iter().map(|&x| error::finite_at(|x| function.at(x), x)).collect()
    }

    /// E f(ξ).
    pub(super) fn expectation(&self, function: &dyn Batch) -> Result<f64> {
        let mut terms = self.values(function)?;
        linalg::divide(&mut terms, self.draws.len() as f64);

        let magnitudes = terms.iter().map(|term| term.abs()).collect();
        if is_settled(magnitudes) { Ok(accurate_sum(terms)) } else { Err(UNSETTLED) }
    }

    /// Whether the draws settle the fourth central moment of σ(ξ).
    pub(super) fn settles_fourth_moment(&self, sigma: &dyn Batch) -> bool {
        let Ok(mut values) = self.values(sigma) else {
            return false;
        };
        let unit = linalg::binary_scale(linalg::largest_magnitude(&values));
        linalg::divide(&mut values, unit);

        let mean = accurate_sum(values.iter().copied()) / values.len() as f64;
        is_settled(values.iter().map(|value| (value - mean).powi(4)).collect())
    }

    /// σ on the draws, with the sampling error of its regression.
    ///
    /// With r the residual, one draw moves the mean by at most σ(ξ), the slope by ξ·r, and β by r²/2β, each over the
    /// number of draws. The error comes from whichever of the three varies most.
    pub(super) fn nodes(&self, sigma: &dyn Batch) -> Result<Nodes> {
        let count = self.draws.len() as f64;
        let roots = vec![count.sqrt().recip(); self.draws.len()];
        let mut nodes = Nodes::discrete(self.draws.clone(), roots, self.values(sigma)?);

        // From here on, σ is measured in the nodes' unit.
        let line = nodes.regress();
        let mean = line.mean / nodes.unit;
        let slope = line.slope / nodes.unit;
        let beta = line.residual / nodes.unit;
        let deviation = line.deviation() / nodes.unit;
        let mut standard_error = deviation / count.sqrt();

        if beta > 0.0 {
            let residuals: Vec<f64> = nodes.x.iter().zip(&nodes.values).map(|(x, y)| y - mean - slope * x).collect();
            let squares = || residuals.iter().map(|residual| residual * residual);
            if sum_of_largest(squares().collect()) > MAX_SHARE * count * deviation * deviation {
                return Err(UNSETTLED);
            }

            let of_slope = Estimate::from_draws(nodes.x.iter().zip(&residuals).map(|(x, residual)| x * residual));
            let of_beta = Estimate::from_draws(squares().map(|square| square / (2.0 * beta)));
            standard_error = standard_error.max(of_slope.standard_error).max(of_beta.standard_error);
        }

        nodes.error += STANDARD_ERRORS * standard_error;
        Ok(nodes)
    }
}

/// Whether many of these terms, none negative, contribute to their sum.
fn is_settled(terms: Vec<f64>) -> bool {
    let sum: f64 = terms.iter().sum();
    sum_of_largest(terms) <= MAX_SHARE * sum
}

/// The sum of the [`FEW`] largest terms.
fn sum_of_largest(mut terms: Vec<f64>) -> f64 {
    let (largest, ..) = terms.select_nth_unstable_by(FEW, |a, b| b.total_cmp(a));
    largest.iter().sum()
}
