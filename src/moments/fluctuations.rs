//! The 1/N correction to the semicircle, and the central limit theorem for linear statistics.

use std::f64::consts::PI;

use num_complex::Complex64;

use crate::ensemble::check_diagonal_variance;
use crate::error::{self, Error, Result};
use crate::law::{reciprocal, semicircle};

/// No law has a smaller excess kurtosis than random signs.
pub(super) const LEAST_EXCESS_KURTOSIS: f64 = -2.0;

/// The lengths of Chebyshev series that are tried in turn. Each costs its square in operations.
const SERIES_LENGTHS: [usize; 3] = [512, 2048, MOST_TERMS];
const MOST_TERMS: usize = 8192;
/// A series is long enough if its second half adds this share of the variance, which is lost in rounding.
const SETTLED: f64 = 1e-16;
/// The longest series need only give the six digits that are promised.
const SETTLED_AT_LAST: f64 = 1e-6;
/// A variance of this share of c₀² counts as rounding. Without it, a constant function would never settle.
const ROUNDING_OF_CONSTANT: f64 = 1e-24;

/// How a Wigner matrix with centred entries of variance 1/N differs from the semicircle at order 1/N.
///
/// Only the entries' excess kurtosis κ₄ and the diagonal's variance s₂ matter.
///
/// ```
/// let goe = gep::moments::Fluctuations::new(0.0, 2.0)?;
/// assert_eq!(goe.moment_correction(4)?, 5.0);
/// let trace_of_square = goe.linear_statistic(|x| x * x)?;
/// assert!((trace_of_square.mean - 1.0).abs() < 1e-13 && (trace_of_square.variance - 4.0).abs() < 1e-13);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Fluctuations {
    excess_kurtosis: f64,
    diagonal_variance: f64,
}

/// The normal limit of tr f(X) − N∫f dρ, where ρ is the semicircle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LinearStatistic {
    /// The limit of its mean.
    pub mean: f64,
    /// The limit of its variance. There is no factor of N.
    pub variance: f64,
}

impl Fluctuations {
    /// For entries with κ₄ = Eξ⁴ − 3 and a diagonal of variance s₂. A GOE has 0 and 2.
    ///
    /// # Errors
    ///
    /// The excess kurtosis is below −2, the variance is negative, or either is not finite.
    pub fn new(excess_kurtosis: f64, diagonal_variance: f64) -> Result<Self> {
        let possible = (LEAST_EXCESS_KURTOSIS..f64::INFINITY).contains(&excess_kurtosis);
        error::require(possible, "the excess kurtosis", excess_kurtosis, "finite and at least −2")?;
        Ok(Self { excess_kurtosis, diagonal_variance: check_diagonal_variance(diagonal_variance)? })
    }

    /// κ₄.
    pub fn excess_kurtosis(&self) -> f64 {
        self.excess_kurtosis
    }

    /// s₂.
    pub fn diagonal_variance(&self) -> f64 {
        self.diagonal_variance
    }

    /// The coefficient of 1/N in E tr Xᵏ/N.
    ///
    /// It is 0 for odd k. For k = 2m it is ½(2ᵏ − C(k, m)) + (s₂ − 2)·C(k, m + 1) + κ₄·C(k, m + 2).
    ///
    /// # Errors
    ///
    /// The order is above [`MAX_ORDER`](super::MAX_ORDER).
    pub fn moment_correction(&self, order: usize) -> Result<f64> {
        error::at_most("the order", order, super::MAX_ORDER)?;
        if order % 2 == 1 {
            return Ok(0.0);
        }

        let choose = |offset: usize| statrs::function::factorial::binomial(order as u64, (order / 2 + offset) as u64);
        let of_goe = 0.5 * (2f64.powi(order as i32) - choose(0));
        let correction = of_goe + (self.diagonal_variance - 2.0) * choose(1) + self.excess_kurtosis * choose(2);
        error::representable("the correction", correction)
    }

    /// G₁ in E G_N(z) = G(z) + G₁(z)/N + o(1/N), for z off the support.
    ///
    /// With w = G(z) and u = w/(1 − w²), it is G₁ = (wu + (s₂ − 2)w² + κ₄w⁴)·u.
    pub fn stieltjes_correction(&self, z: Complex64) -> Complex64 {
        if z.im < 0.0 {
            return self.stieltjes_correction(z.conj()).conj();
        }

        let w = semicircle::stieltjes(z);
        let u = w * reciprocal(1.0 - w * w);
        (w * u + (self.diagonal_variance - 2.0) * w.powi(2) + self.excess_kurtosis * w.powi(4)) * u
    }

    /// The limiting mean and variance of tr f(X) − N∫f dρ, from the Chebyshev series of f on [−2, 2].
    ///
    /// With cₖ = (2/π)∫f(2 cos t) cos kt dt over [0, π],
    ///
    /// - mean = (f(2) + f(−2) − c₀)/4 + (s₂ − 2)c₂/2 + κ₄c₄/2,
    /// - variance = ½Σₖ k·cₖ² + (s₂ − 2)c₁²/4 + κ₄c₂²/2.
    ///
    /// # Errors
    ///
    /// `function` is not finite there, or too rough for the variance to settle to six digits. With a jump it grows
    /// like ln N.
    pub fn linear_statistic(&self, function: impl Fn(f64) -> f64) -> Result<LinearStatistic> {
        let ends = error::finite_at(&function, 2.0)? + error::finite_at(&function, -2.0)?;
        let excess_diagonal = self.diagonal_variance - 2.0;
        let kurtosis = self.excess_kurtosis;

        for terms in SERIES_LENGTHS {
            let c = chebyshev(&function, terms)?;
            let variance_from = |first: usize| (first..terms).map(|k| 0.5 * k as f64 * c[k] * c[k]).sum::<f64>();
            let goe_variance = error::representable("the variance", variance_from(1))?;

            let share = if terms < MOST_TERMS { SETTLED } else { SETTLED_AT_LAST };
            if variance_from(terms / 2) <= share * goe_variance + ROUNDING_OF_CONSTANT * c[0] * c[0] {
                let mean = (ends - c[0]) / 4.0 + excess_diagonal * c[2] / 2.0 + kurtosis * c[4] / 2.0;
                let variance = goe_variance + excess_diagonal * c[1] * c[1] / 4.0 + kurtosis * c[2] * c[2] / 2.0;
                return Ok(LinearStatistic { mean, variance: variance.max(0.0) });
            }
        }
        Err(Error::NotConverged { name: "the variance", advice: "use a smoother test function" })
    }
}

/// cₖ = (2/π)∫f(2 cos t) cos kt dt over [0, π], by the midpoint rule on as many nodes as `terms`, a power of two.
fn chebyshev(function: impl Fn(f64) -> f64, terms: usize) -> Result<Vec<f64>> {
    // Node j is t = (2j + 1)·π/(2·terms). So one period of the cosine, in steps of π/(2·terms), holds every cos kt.
    let period = 4 * terms;
    let cosines: Vec<f64> = (0..period).map(|i| (PI * i as f64 / (2 * terms) as f64).cos()).collect();
    let cosine = |k: usize, node: usize| cosines[(k * (2 * node + 1)) & (period - 1)];

    let value_at = |node: usize| error::finite_at(&function, 2.0 * cosine(1, node));
    let values = (0..terms).map(value_at).collect::<Result<Vec<_>>>()?;

    let coefficient = |k: usize| {
        let sum: f64 = values.iter().enumerate().map(|(node, value)| value * cosine(k, node)).sum();
        2.0 / terms as f64 * sum
    };
    Ok((0..terms).map(coefficient).collect())
}
