//! The semicircle of variance 1, on [−2, 2], in closed form.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::reciprocal;
use crate::error::Result;
use crate::quadrature::{FULL_ACCURACY, integrate};

pub(super) fn pdf(x: f64) -> f64 {
    ((2.0 - x) * (2.0 + x)).max(0.0).sqrt() / (2.0 * PI)
}

pub(super) fn cdf(x: f64) -> f64 {
    let x = x.clamp(-2.0, 2.0);
    (angle(x) / PI + 0.5 * x * pdf(x)).clamp(0.0, 1.0)
}

/// The θ in [0, π] with x = −2 cos θ. In θ the density is smooth at the edges.
pub(super) fn angle(x: f64) -> f64 {
    (-0.5 * x).clamp(-1.0, 1.0).acos()
}

/// The integral of `function` over the part of the law between the first and the last of some angles.
pub(super) fn integral(function: impl Fn(f64) -> f64, angles: Vec<f64>) -> Result<f64> {
    integrate(|angle| function(-2.0 * angle.cos()) * angle.sin().powi(2) * (2.0 / PI), angles, FULL_ACCURACY)
}

/// For Im z ≥ 0. The two roots are separate because √(z² − 4) is the wrong branch where Re z < 0.
pub(crate) fn stieltjes(z: Complex64) -> Complex64 {
    let z = Complex64::new(z.re, z.im.abs());
    reciprocal(0.5 * z + 0.5 * (z - 2.0).sqrt() * (z + 2.0).sqrt())
}
