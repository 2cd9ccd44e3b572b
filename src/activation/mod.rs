//! Common activations, as plain functions.
//!
//! Any `Fn(f64) -> f64` serves as σ, so other parameters are closures: `|x| x.max(0.2 * x)`. These ones do not
//! overflow, and pass NaN on. Their relative error is at most 4ε, except that a value below 1e-300 may come out as 0.
//! All but [`erf`] and [`gelu`] are written without branches, so that a matrix is mapped several entries at a time.
//!
//! ```
//! use gep::activation::{gelu, relu, softplus};
//!
//! assert_eq!(relu(-2.0), 0.0);
//! assert_eq!(softplus(1000.0), 1000.0);
//! assert!((gelu(1.0) - 0.841_344_746_068_543).abs() < 1e-15);
//! ```

mod exponential;

use std::f64::consts::{FRAC_1_SQRT_2, PI};

pub(crate) use exponential::exp;
use exponential::{exp_m1, ln_1p};

/// max(x, 0).
#[inline(always)]
pub fn relu(x: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { x }
}

/// max(x, 0.01·x).
#[inline(always)]
pub fn leaky_relu(x: f64) -> f64 {
    if x < 0.0 { 0.01 * x } else { x }
}

/// x for x > 0, and eˣ − 1 otherwise.
#[inline(always)]
pub fn elu(x: f64) -> f64 {
    let negative = exp_m1(-x.abs());
    if x < 0.0 { negative } else { x }
}

/// x·Φ(x), with Φ the standard normal distribution function: the exact form, not the one in tanh.
#[inline]
pub fn gelu(x: f64) -> f64 {
    gated(x, normal_cdf(x))
}

/// Φ(x) = erfc(t)/2, with t = −x/√2.
///
/// In the lower tail, erfc magnifies the rounding of t by a factor of x². So the part δ of t that rounding has lost is
/// put back to first order: erfc(t + δ) = erfc(t)·(1 − δ·h), where h = −erfc′/erfc is close to t + √(t² + 4/π).
#[inline]
pub(crate) fn normal_cdf(x: f64) -> f64 {
    /// 1/√2 less its nearest `f64`.
    const FRAC_1_SQRT_2_REST: f64 = -4.833_646_656_726_457e-17;
    /// Above this range the rounding of t is not magnified, and below it Φ underflows.
    const LOWER_TAIL: std::ops::Range<f64> = -40.0..-0.5;

    let t = -x * FRAC_1_SQRT_2;
    let rounded = 0.5 * libm::erfc(t);
    if !LOWER_TAIL.contains(&x) {
        return rounded;
    }

    let lost = (-x).mul_add(FRAC_1_SQRT_2, -t) - x * FRAC_1_SQRT_2_REST;
    let hazard = t + (t * t + 4.0 / PI).sqrt();
    rounded - rounded * (lost * hazard)
}

/// x/(1 + e⁻ˣ), also called swish.
#[inline(always)]
pub fn silu(x: f64) -> f64 {
    gated(x, sigmoid(x))
}

/// x times a gate that closes faster than x grows.
#[inline(always)]
fn gated(x: f64, gate: f64) -> f64 {
    if gate == 0.0 { 0.0 } else { x * gate }
}

/// ln(1 + eˣ).
#[inline(always)]
pub fn softplus(x: f64) -> f64 {
    relu(x) + ln_1p(exp(-x.abs()))
}

/// 1/(1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let change = exp_m1(-2.0 * x.abs());
    (change / (2.0 + change)).copysign(x)
}

/// The error function erf(x), not erf(x/√2).
#[inline]
pub fn erf(x: f64) -> f64 {
    libm::erf(x)
}

/// −1, 0 or 1. Unlike [`f64::signum`], it is 0 at 0.
#[inline(always)]
pub fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

/// 1 for x > 0, and 0 otherwise.
#[inline(always)]
pub fn step(x: f64) -> f64 {
    relu(sign(x))
}

/// |x|.
#[inline(always)]
pub fn abs(x: f64) -> f64 {
    x.abs()
}
