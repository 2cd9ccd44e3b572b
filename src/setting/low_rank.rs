//! The terms of rank two that σ's mean and quadratic part add to a matrix, and the outliers that they make.
//!
//! The input of σ at entry (i, j) has variance 1 + εᵢ + εⱼ, where ε is the fluctuation of a row's squared norm. So σ's
//! mean there is a₀ + c₂(εᵢ + εⱼ)/√2. In the plane of the all-ones vector and ε, that is the block
//!
//! ```text
//! ⎡ a₀√N  t ⎤
//! ⎣ t     0 ⎦     with t = c₂·√(N·Var ε/2).
//! ```
//!
//! Each of its eigenvalues θ is a spike. A spike gives an outlier wherever, outside the bulk, a response function of
//! the bulk equals 1/θ. These formulas were derived and simulated; they are not published theorems.

use crate::law::Law;
use crate::model::Coefficients;
use crate::roots;

/// A band that holds fewer eigenvalues than this is a few lone eigenvalues, and a spike merely shifts them.
const FULL_BAND: f64 = 8.0;
/// A solution beside such a band is an outlier only if it is this many standard deviations of the bulk clear of it.
const CLEARANCE: f64 = 0.25;
/// Beside an atom, G is so large that a response loses its digits. So the search starts this share of the gap away.
const OFF_ATOM: f64 = 1e-7;

/// The block above.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    /// a₀√N.
    mean: f64,
    /// |t|.
    coupling: f64,
    /// Whether t² is negative. It is where the rows' norms vary less than those of a Wigner matrix, whose own
    /// fluctuation is part of the noise.
    is_imaginary: bool,
}

impl Block {
    /// The block for a matrix of this size, where `norm_fluctuation` is N·Var ε/2.
    ///
    /// Unequal norms also give the inputs an excess kurtosis, which moves σ's mean by kurtosis·c₄/√24. That is small
    /// beside other terms of its order unless the mean dominates the block, so it counts in proportion to the mean's share.
    pub(super) fn new(parts: &Coefficients, size: usize, norm_fluctuation: f64, excess_kurtosis: f64) -> Self {
        let root_size = (size as f64).sqrt();
        let coupling = parts.quadratic.abs() * norm_fluctuation.abs().sqrt();
        let mut mean = parts.mean * root_size;
        if mean != 0.0 {
            let share_of_mean = (mean / mean.hypot(coupling)).powi(2);
            mean += share_of_mean * root_size * excess_kurtosis * parts.quartic / 24.0_f64.sqrt();
        }
        Self { mean, coupling, is_imaginary: norm_fluctuation < 0.0 }
    }

    /// The spikes: the real roots of θ² − a₀√N·θ − t² = 0. Where t² < 0, the smaller is too weak for any outlier.
    pub(super) fn eigenvalues(self) -> Vec<f64> {
        let half = 0.5 * self.mean;
        if self.is_imaginary {
            let root = (half.abs() - self.coupling).sqrt() * (half.abs() + self.coupling).sqrt();
            return if root.is_nan() { Vec::new() } else { vec![half + root.copysign(half)] };
        }
        let larger = half + half.hypot(self.coupling).copysign(half);
        // The smaller comes from their product, because a difference would cancel.
        if larger == 0.0 { Vec::new() } else { vec![larger, -self.coupling * (self.coupling / larger)] }
    }

    /// The one spike of the block's first row alone.
    pub(super) fn norm_of_first_row(self) -> f64 {
        self.mean.hypot(self.coupling)
    }
}

/// The points outside a bulk of `size` eigenvalues at which `response(z, G(z))` is 1/`spike`.
///
/// The response must fall with z on each stretch outside the bulk, so that each holds at most one. None may lie further
/// than `reach` beyond the edges.
pub(super) fn outliers(
    bulk: &Law,
    size: usize,
    spike: f64,
    reach: f64,
    response: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    if spike == 0.0 {
        return Vec::new();
    }
    let excess = |z: f64| response(z, bulk.stieltjes(z.into()).re) * spike.abs() - spike.signum();
    let (low, high) = bulk.extent();
    let gaps = bulk.gaps();
    let outer = if spike > 0.0 { (high, (high + reach).min(f64::MAX)) } else { ((low - reach).max(f64::MIN), low) };

    // Whether the piece of the bulk that ends, or starts, at an edge is a full band.
    let count_between = |from: f64, to: f64| (bulk.cdf(to) - bulk.cdf(from.next_down())) * size as f64;
    let is_full_at = |edge: f64| {
        let next_gap = gaps.partition_point(|gap| gap.0 < edge);
        let from = next_gap.checked_sub(1).map_or(low, |previous| gaps[previous].1);
        let to = gaps.get(next_gap).map_or(high, |gap| gap.0);
        gaps.is_empty() || count_between(from, to) >= FULL_BAND
    };
    let clearance = CLEARANCE * bulk.standard_deviation();
    let start_beside = |edge: f64, towards: f64| match edge {
        _ if edge < low || edge > high => edge,
        _ if !is_full_at(edge) => edge + clearance.copysign(towards - edge),
        _ if bulk.mass_at(edge) > 0.0 => edge + OFF_ATOM * (towards - edge),
        _ if towards > edge => edge.next_up(),
        _ => edge.next_down(),
    };

    let solve = |(lower_end, upper_end): (f64, f64)| {
        let from = start_beside(lower_end, upper_end);
        let to = start_beside(upper_end, lower_end);
        (from < to && excess(from) > 0.0 && excess(to) < 0.0).then(|| roots::between(excess, from, to))
    };
    gaps.iter().copied().chain([outer]).filter_map(solve).collect()
}
