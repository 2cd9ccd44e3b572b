//! The 1/N correction to the semicircle, and the central limit theorem for linear statistics.

use std::f64::consts::PI;

use num_complex::Complex64;

use crate::ensemble::check_diagonal_variance;
use crate::error::{self, Error, Result};
use crate::law::{reciprocal, semicircle};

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
pub struct Fluctuations {
    excess_kurtosis: f64,
    diagonal_variance: f64,
}

/// The normal limit of tr f(X) − N∫f dρ, where ρ is the semicircle.
#[derive(Clone, Copy, Debug, PartialEq)]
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
        let possible = (-2.0..f64::INFINITY).contains(&excess_kurtosis);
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
    /// # Errors
    ///
    /// The order is above [`MAX_ORDER`](super::MAX_ORDER).
    pub fn moment_correction(&self, order: usize) -> Result<f64> {
        if error::at_most("the order", order, super::MAX_ORDER)? % 2 == 1 {
            return Ok(0.0);
        }
        let choose = |offset: usize| statrs::function::factorial::binomial(order as u64, (order / 2 + offset) as u64);
        let gaussian = 0.5 * (2f64.powi(order as i32) - choose(0));
        error::representable(
            "the correction",
            gaussian + (self.diagonal_variance - 2.0) * choose(1) + self.excess_kurtosis * choose(2),
        )
    }

    /// G₁ in E G_N(z) = G(z) + G₁(z)/N + o(1/N), for z off the support.
    pub fn stieltjes_correction(&self, z: Complex64) -> Complex64 {
        if z.im < 0.0 {
            return self.stieltjes_correction(z.conj()).conj();
        }
        let w = semicircle::stieltjes(z);
        let inverse = w * reciprocal(1.0 - w * w);
        (w * inverse + (self.diagonal_variance - 2.0) * w.powi(2) + self.excess_kurtosis * w.powi(4)) * inverse
    }

    /// The limiting mean and variance of tr f(X) − N∫f dρ, from the Chebyshev series of f on [−2, 2].
    ///
    /// # Errors
    ///
    /// `function` is not finite there, or too rough for the variance to settle to six digits. With a jump it grows
    /// like ln N.
    pub fn linear_statistic(&self, function: impl Fn(f64) -> f64) -> Result<LinearStatistic> {
        const MOST_TERMS: usize = 8192;
        let ends = error::finite_at(&function, 2.0)? + error::finite_at(&function, -2.0)?;
        let mut terms = 512;
        loop {
            let c = chebyshev(&function, terms)?;
            let energy = |from: usize| (from..terms).map(|k| 0.5 * k as f64 * c[k] * c[k]).sum::<f64>();
            let (total, rest) = (error::representable("the variance", energy(1))?, energy(terms / 2));
            if rest <= if terms < MOST_TERMS { 1e-16 } else { 1e-6 } * total + 1e-24 * c[0] * c[0] {
                let (diagonal, kurtosis) = (self.diagonal_variance - 2.0, self.excess_kurtosis);
                return Ok(LinearStatistic {
                    mean: (ends - c[0]) / 4.0 + diagonal * c[2] / 2.0 + kurtosis * c[4] / 2.0,
                    variance: (total + diagonal * c[1] * c[1] / 4.0 + kurtosis * c[2] * c[2] / 2.0).max(0.0),
                });
            }
            terms *= 4;
            if terms > MOST_TERMS {
                return Err(Error::NotConverged { name: "the variance", advice: "use a smoother test function" });
            }
        }
    }
}

/// cₖ = (2/π)∫f(2 cos t) cos kt dt over [0, π], by the midpoint rule on a power of two of nodes.
fn chebyshev(function: impl Fn(f64) -> f64, terms: usize) -> Result<Vec<f64>> {
    let cosines: Vec<f64> = (0..4 * terms).map(|i| (PI * i as f64 / (2 * terms) as f64).cos()).collect();
    let values =
        (0..terms).map(|j| error::finite_at(&function, 2.0 * cosines[2 * j + 1])).collect::<Result<Vec<_>>>()?;
    let term = |k: usize, (j, value): (usize, &f64)| value * cosines[(k * (2 * j + 1)) & (4 * terms - 1)];
    Ok((0..terms)
        .map(|k| 2.0 / terms as f64 * values.iter().enumerate().map(|node| term(k, node)).sum::<f64>())
        .collect())
}
