//! The parameter u of a given point z.

use num_complex::Complex64;

use super::{Band, Curve};
use crate::law::reciprocal;
use crate::roots;

/// The most that rounding moves z, relative to the radius. Ratios far from 1 cost a few digits.
const NOISE: f64 = 1e-12;

/// The real u of an `x` outside the bands, between the u of the edges `below` and `above` it.
pub(super) fn in_gap(curve: &Curve, x: f64, below: Option<f64>, above: Option<f64>) -> f64 {
    let far = |side: f64| curve.far_parameter((side * 8.0 * (curve.radius() + x.abs())).into()).re;
    roots::between(|u| curve.position(u) - x, below.unwrap_or_else(|| far(-1.0)), above.unwrap_or_else(|| far(1.0)))
}

/// The u of an `x` inside a band, approached from above.
pub(super) fn in_band(
    curve: &Curve,
    Band { edges: (low, high), parameters: (start, end), .. }: &Band,
    x: f64,
) -> Complex64 {
    // For a single atom under a single map, u runs along the half circle between the u of the edges.
    let (before, after) = ((x - low) / (high - low), (high - x) / (high - low));
    let guess = start + (end - start) * Complex64::new(before, (before * after).sqrt());
    newton(curve, x.into(), guess, 1e-7).unwrap_or_else(|| descend(curve, x.into(), 0.1 * (x - low).min(high - x)))
}

/// The u of `z`, followed down from high above it. From the height `jump` on, `z` itself is tried directly.
pub(super) fn descend(curve: &Curve, z: Complex64, jump: f64) -> Complex64 {
    let above = |height| Complex64::new(z.re, height);
    let (mut height, mut ratio) = (z.im.max(8.0 * curve.radius()), 0.25_f64);
    let mut u = curve.far_parameter(above(height));
    for _ in 0..2000 {
        let lower = if height < jump && ratio < 0.3 { z.im } else { z.im.max(height * ratio) };
        match newton(curve, above(lower), u, if lower == z.im { 1e-7 } else { 0.1 }) {
            Some(root) if lower == z.im => return root,
            Some(root) => (u, height, ratio) = (root, lower, (ratio * ratio).max(0.1)),
            None if ratio < 0.99 => ratio = ratio.sqrt(),
            None => break,
        }
    }
    // Within rounding of an edge no step can be told from noise, and the last point is as good as any.
    if height < 1e-10 * curve.radius() { u } else { Complex64::new(f64::NAN, f64::NAN) }
}

/// Newton's method for z(u) = `target`, until a step is within `tolerance` of u's distance from the axis.
///
/// That measure keeps out the real roots, which belong to other branches.
fn newton(curve: &Curve, target: Complex64, mut u: Complex64, tolerance: f64) -> Option<Complex64> {
    let mut previous = f64::INFINITY;
    for _ in 0..12 {
        let (jet, on_branch) = curve.on_branch(u);
        let step = (jet.z - target) * reciprocal(jet.dz);
        let size = step.l1_norm();
        let clearance = u.im.abs();
        u -= step;

        // Steps also stop shrinking near a double root, where the miss is far above rounding.
        let has_stalled = size > 0.5 * previous && size < 1e-2 * clearance;
        let is_noise = has_stalled && (jet.z - target).l1_norm() < NOISE * curve.radius();
        if size <= tolerance * clearance || is_noise {
            return on_branch.then_some(u);
        }
        // The roots of a real target come in conjugate pairs.
        if target.im == 0.0 {
            u.im = u.im.copysign(curve.orientation());
        }
        previous = size;
    }
    None
}
