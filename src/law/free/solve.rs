//! The parameter u of a given point z: the root of z(u) = z on the right branch.
//!
//! In a gap u is real and z(u) is monotone, so the root is bracketed. Elsewhere Newton's method finds it, from a guess
//! or by continuation: high above the support z(u) is nearly linear, and the root is followed down from there.

use num_complex::Complex64;

use super::{Band, Curve};
use crate::law::reciprocal;
use crate::roots;

/// The most that rounding moves z, relative to the radius. Ratios far from 1 cost a few digits.
const NOISE: f64 = 1e-12;

/// From this many radii away, every stage is nearly linear.
const FAR: f64 = 8.0;

/// The tolerance of a root that is returned. Newton's method squares the error in the step that meets it.
const FINAL_TOLERANCE: f64 = 1e-7;

/// The tolerance of a root on the way down, which only starts the next solve.
const ROUGH_TOLERANCE: f64 = 0.1;

/// The real u of an `x` outside the bands, between the u of the edges `below` and `above` it.
pub(super) fn in_gap(curve: &Curve, x: f64, below: Option<f64>, above: Option<f64>) -> f64 {
    let far = |side: f64| curve.far_parameter((side * FAR * (curve.radius() + x.abs())).into()).re;
    let start = below.unwrap_or_else(|| far(-1.0));
    let end = above.unwrap_or_else(|| far(1.0));
    roots::between(|u| curve.position(u) - x, start, end)
}

/// The u of an `x` inside a band, approached from above.
pub(super) fn in_band(curve: &Curve, band: &Band, x: f64) -> Complex64 {
    /// A height below this share of the distance to the nearer edge is close enough to try the axis from.
    const LANDING: f64 = 0.1;

    let Band { low, high, .. } = band;
    let from_low = x - low.location;
    let from_high = high.location - x;

    // For a single atom under a single map, u runs along the half circle between the u of the edges.
    let before = from_low / band.width();
    let after = from_high / band.width();
    let guess = low.parameter + (high.parameter - low.parameter) * Complex64::new(before, (before * after).sqrt());

    newton(curve, x.into(), guess, FINAL_TOLERANCE)
        .unwrap_or_else(|| descend(curve, x.into(), LANDING * from_low.min(from_high)))
}

/// The u of `z`, followed down from high above it. Below `landing_height`, `z` itself is tried directly.
///
/// Each step multiplies the height by a ratio. A success squares the ratio, for a longer step, and a failure takes its
/// square root. The result is NaN if the descent gets stuck.
pub(super) fn descend(curve: &Curve, z: Complex64, landing_height: f64) -> Complex64 {
    /// More than are needed to cross the range of `f64` at the first ratio.
    const MAX_STEPS: usize = 2000;
    const FIRST_RATIO: f64 = 0.25;
    /// The ratio of the longest step.
    const LEAST_RATIO: f64 = 0.1;
    /// One failure lifts any ratio above this, so a failed landing is not tried again at once.
    const LANDING_RATIO: f64 = 0.3;
    /// A failure at this ratio ends the descent.
    const STUCK_RATIO: f64 = 0.99;
    /// A descent that is stuck below this share of the radius is within rounding of an edge.
    const STUCK_AT_EDGE: f64 = 1e-10;

    let at_height = |height| Complex64::new(z.re, height);
    let mut height = z.im.max(FAR * curve.radius());
    let mut ratio = FIRST_RATIO;
    let mut u = curve.far_parameter(at_height(height));

    for _ in 0..MAX_STEPS {
        let may_land = height < landing_height && ratio < LANDING_RATIO;
        let lower = if may_land { z.im } else { z.im.max(height * ratio) };
        let is_final = lower == z.im;
        let tolerance = if is_final { FINAL_TOLERANCE } else { ROUGH_TOLERANCE };

        match newton(curve, at_height(lower), u, tolerance) {
            Some(root) if is_final => return root,
            Some(root) => {
                u = root;
                height = lower;
                ratio = (ratio * ratio).max(LEAST_RATIO);
            }
            None if ratio < STUCK_RATIO => ratio = ratio.sqrt(),
            None => break,
        }
    }

    // At an edge no step can be told from noise, and the last point is as good as any.
    if height < STUCK_AT_EDGE * curve.radius() { u } else { Complex64::new(f64::NAN, f64::NAN) }
}

/// Newton's method for z(u) = `target`, until a step is within `tolerance` of u's distance from the axis.
///
/// That measure keeps out the real roots, which belong to other branches.
fn newton(curve: &Curve, target: Complex64, mut u: Complex64, tolerance: f64) -> Option<Complex64> {
    /// A start that needs more steps is given up, and the caller finds a closer one.
    const MAX_STEPS: usize = 12;
    /// The method has stalled if a step is more than this share of the one before,
    const STALLED: f64 = 0.5;
    /// although it is less than this share of the distance from the axis.
    const SHORT: f64 = 1e-2;

    let mut previous_length = f64::INFINITY;
    for _ in 0..MAX_STEPS {
        let (jet, on_branch) = curve.on_branch(u);
        let step = (jet.z - target) * reciprocal(jet.dz);
        let length = step.l1_norm();
        let clearance = u.im.abs();
        u -= step;

        // Steps also stop shrinking near a double root, where the miss is far above rounding.
        let has_stalled = length > STALLED * previous_length && length < SHORT * clearance;
        let is_noise = has_stalled && (jet.z - target).l1_norm() < NOISE * curve.radius();
        if length <= tolerance * clearance || is_noise {
            return on_branch.then_some(u);
        }

        // The roots of a real target come in conjugate pairs.
        if target.im == 0.0 {
            u.im = u.im.copysign(curve.orientation());
        }
        previous_length = length;
    }
    None
}
