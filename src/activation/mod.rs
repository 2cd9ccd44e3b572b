//! Common activations, as plain functions.
//!
//! Any `Fn(f64) -> f64` serves as σ, so other parameters are closures: `|x| x.max(0.2 * x)`. These ones do not
//! overflow, pass NaN on, and are within a few units in the last place. All but [`erf`] and [`gelu`] are written
//! without branches, so that a matrix is mapped several entries at a time.
//!
//! ```
//! use gep::activation::{gelu, relu, softplus};
//!
//! assert_eq!(relu(-2.0), 0.0);
//! assert_eq!(softplus(1000.0), 1000.0);
//! assert!((gelu(1.0) - 0.841_344_746_068_543).abs() < 1e-15);
//! ```

mod exponential;

use std::f64::consts::FRAC_1_SQRT_2;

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
    gated(x, 0.5 * libm::erfc(-x * FRAC_1_SQRT_2))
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
