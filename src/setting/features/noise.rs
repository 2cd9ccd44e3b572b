//! The noise's part of the kernel Φ at a finite size. In the limit it is the constant β².
//!
//! It is D^½·W·D^½. W is a constant plus the Wishart matrix of σ's quadratic part, and D is the diagonal of each row's
//! own noise level, (1 + ε)^elasticity. It is replaced by the sum of two Wishart matrices that has the same first four
//! free cumulants, because such a sum acts as further inputs beside the linear ones.

use crate::model::Coefficients;
use crate::setting::norms::{self, NEGLIGIBLE_SPREAD};

/// A Wishart matrix that is part of Φ/β².
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub(super) mean: f64,
    /// The ratio of each free cumulant to the one before. It is the mean times the size over the degrees of freedom.
    pub(super) jump: f64,
}

/// The terms for rows of this `norm_variance`, where the size is `squares_ratio` times the dimension that the squares of
/// the inputs span. What they leave of the mean 1 is constant.
pub(super) fn terms(parts: &Coefficients, norm_variance: f64, squares_ratio: f64) -> Vec<Term> {
    if parts.beta == 0.0 {
        return Vec::new();
    }
    // The free cumulants of D, to leading order. A normal law's fourth is the square of its variance.
    let d2 = norms::noise_spread(parts, norm_variance);
    let inverse = if d2 > 0.0 { parts.noise_elasticity.recip() } else { 0.0 };
    let d3 = (3.0 - inverse) * d2 * d2;
    let d4 = d2 * d2 + (16.0 - 12.0 * inverse + 2.0 * inverse * inverse) * d2.powi(3);

    // Those of W.
    let share = (parts.quadratic / parts.beta).powi(2).min(1.0);
    let jump = share * squares_ratio;
    let [w2, w3, w4] = [1, 2, 3].map(|order| share * jump.powi(order));

    // Those of their free product. Both have mean 1.
    let second = d2 + w2;
    let third = d3 + w3 + 3.0 * d2 * w2;
    let fourth = d4 + w4 + 4.0 * (d3 * w2 + d2 * w3) + 2.0 * d2 * w2 * second;

    let mut terms = two_point_rule(second, third, fourth);
    terms.retain(|term| term.mean > NEGLIGIBLE_SPREAD && term.jump > NEGLIGIBLE_SPREAD * term.mean);
    terms
}

/// The terms' means as weights on their jumps, such that the jumps have these first three moments.
fn two_point_rule(first: f64, second: f64, third: f64) -> Vec<Term> {
    let variance = second - first * first;
    if variance <= NEGLIGIBLE_SPREAD * second {
        return vec![Term { mean: 1.0, jump: first }];
    }
    // Relative to their mean, the jumps are the roots of x² − skew·x − variance. None can be below 0.
    let skew = (third - 3.0 * first * variance - first.powi(3)) / variance;
    let below = (0.5 * skew - (0.25 * skew * skew + variance).sqrt()).max(-first);
    let above = -variance / below;
    let upper_weight = below / (below - above);
    vec![Term { mean: 1.0 - upper_weight, jump: first + below }, Term { mean: upper_weight, jump: first + above }]
}
