//! How σ passes a small signal on: the derivatives ϑₖ of ε ↦ E σ(ξ + ε) at 0, for noise ξ.
//!
//! σ need not be smooth. For noise of density p, the derivatives move onto p: ϑₖ = (−1)ᵏ∫σ·p⁽ᵏ⁾.

use std::f64::consts::SQRT_2;

use crate::activation::sign;
use crate::ensemble::Entries;
use crate::error::{self, Error, Result};
use crate::hermite::Expansion;
use crate::model::EquivalentModel;

/// The highest information index that is looked for under Gaussian noise.
const MAX_GAUSSIAN_INDEX: usize = 12;
/// The step of the difference quotient that gives σ′ at the ends of uniform noise. It balances a truncation error of
/// step⁴ against a rounding error of ε/step.
const DIFFERENCE_STEP: f64 = 1e-3;
/// σ is read this far to each side of 0, to get its two limits where it jumps there.
const BESIDE_ZERO: f64 = 1e-100;

/// The first of the derivatives that is not zero.
pub(super) struct Information {
    /// σ's model under the noise.
    pub(super) model: EquivalentModel,
    /// The information index k.
    pub(super) index: usize,
    /// ϑₖ.
    pub(super) coefficient: f64,
}

impl Information {
    pub(super) fn new(sigma: &impl Fn(f64) -> f64, noise: &Entries) -> Result<Self> {
        /// A derivative below this share of σ's standard deviation is taken for zero: a numerical one is no better.
        const LEAST_SHARE: f64 = 1e-9;
        /// A derivative within this multiple of the model's error is also taken for zero.
        const ERROR_MARGIN: f64 = 10.0;

        let model = EquivalentModel::with_entries(sigma, noise)?;
        let deviation = error::positive("σ's standard deviation", model.deviation())?;

        // A difference quotient divides σ's errors by its step.
        let magnification = if *noise == Entries::Uniform { DIFFERENCE_STEP.recip() } else { 1.0 };
        let floor = (LEAST_SHARE * deviation).max(ERROR_MARGIN * magnification * model.error_estimate());

        for (index, coefficient) in (1..).zip(derivatives(sigma, noise, model.mean())?) {
            if coefficient.abs() > floor * factorial(index).sqrt() {
                return Ok(Self { model, index, coefficient });
            }
        }
        Err(Error::Unsupported {
            request: "this σ and noise in the spiked model",
            reason: "the information index is found up to 12 for Gaussian noise, and up to 2 for uniform, Laplace and Student noise",
        })
    }
}

/// ϑ₁, ϑ₂, …, as far as they are known for this noise. `mean` is E σ(ξ).
fn derivatives(sigma: &impl Fn(f64) -> f64, noise: &Entries, mean: f64) -> Result<Vec<f64>> {
    let covariance_with = |weight: &dyn Fn(f64) -> f64| noise.expectation(|x| (sigma(x) - mean) * weight(x));
    match *noise {
        // ϑₖ = k!·aₖ, for the Hermite coefficients aₖ.
        Entries::Gaussian => {
            let expansion = Expansion::new(sigma, MAX_GAUSSIAN_INDEX)?;
            Ok(expansion.coefficients().iter().enumerate().skip(1).map(|(k, a)| a * factorial(k)).collect())
        }
        Entries::Uniform => uniform_derivatives(sigma),
        // −p′/p = √2·sign x, and p″ = 2p − 2δ.
        Entries::Laplace => {
            let first = SQRT_2 * covariance_with(&sign)?;
            let second = 2.0 * mean - sigma(BESIDE_ZERO) - sigma(-BESIDE_ZERO);
            Ok(vec![first, second])
        }
        // −p′/p = x·decay(x), and p″/p = curvature(x).
        Entries::StudentT { freedom } => {
            let decay = |x: f64| (freedom + 1.0) / (freedom - 2.0 + x * x);
            let curvature = |x: f64| (x * decay(x)).powi(2) * (freedom + 3.0) / (freedom + 1.0) - decay(x);
            Ok(vec![covariance_with(&|x| x * decay(x))?, covariance_with(&curvature)?])
        }
        _ => Ok(Vec::new()),
    }
}

/// For noise that is uniform on [−e, e], ϑ₁ = (σ(e) − σ(−e))/2e and ϑ₂ = (σ′(e) − σ′(−e))/2e. Variance 1 means e = √3.
fn uniform_derivatives(sigma: &impl Fn(f64) -> f64) -> Result<Vec<f64>> {
    let end = 3.0_f64.sqrt();
    let step = DIFFERENCE_STEP;
    let change =
        |x: f64, by: f64| -> Result<f64> { Ok(error::finite_at(sigma, x + by)? - error::finite_at(sigma, x - by)?) };

    // The central difference of fourth order.
    let slope = |x: f64| -> Result<f64> { Ok((8.0 * change(x, step)? - change(x, 2.0 * step)?) / (12.0 * step)) };

    let first = change(0.0, end)? / (2.0 * end);
    let second = (slope(end)? - slope(-end)?) / (2.0 * end);
    Ok(vec![first, second])
}

pub(super) fn factorial(k: usize) -> f64 {
    statrs::function::factorial::factorial(k as u64)
}
