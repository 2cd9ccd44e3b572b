//! Which gaps survive a free map, found without a grid.
//!
//! Between the poles of the last map its slope dz/dw is concave in w, so the slope is positive on at most one interval
//! there. That interval is a gap of the result, and its ends are edges.

use rayon::prelude::*;

use super::curve::LastSlope;
use super::{Atom, Curve, Interval, Poisson, ROUNDING, Stage};
use crate::roots::{self, Bracket};

/// The most doublings of a step along an unbounded gap. Their square is still within the range of `f64`.
const MAX_DOUBLINGS: i32 = 500;

/// The stretches of u between neighbouring `atoms` that are too close for `stage` to leave a gap, in ascending order.
///
/// All mass lowers the slope, and no point between two atoms is more than half their distance from both. This spares
/// the search nearly all the stretches of a spectrum, each of which would take several sums over every atom.
pub(super) fn crowded(stage: Stage, atoms: &[Atom]) -> Vec<Interval> {
    let is_crowded = |pair: &&[Atom]| {
        let half_distance = 0.5 * (pair[1].location - pair[0].location);
        pair.iter().all(|atom| stage.pull(atom.location, atom.mass) > half_distance * half_distance)
    };
    atoms.windows(2).filter(is_crowded).map(|pair| (pair[0].parameter, pair[1].parameter)).collect()
}

/// The gaps of `curve`, from the `gaps` before its last stage, the u of that stage's `poles`, and what is [`crowded`].
pub(super) fn surviving(curve: &Curve, gaps: &[Interval], poles: Vec<f64>, crowded: &[Interval]) -> Vec<Interval> {
    let shrink = |&(low, high): &Interval| {
        if crowded.get(crowded.partition_point(|&(start, _)| start < low)) == Some(&(low, high)) {
            return None;
        }
        let inside = match (low.is_finite(), high.is_finite()) {
            (true, true) => rising_between(curve, low, high)?,
            (true, false) => rising_beyond(curve, low, 1.0)?,
            (false, _) => rising_beyond(curve, high, -1.0)?,
        };
        Some((edge(curve, inside, low), edge(curve, inside, high)))
    };
    cut(gaps, poles).par_iter().with_min_len(16).filter_map(shrink).collect()
}

/// The u of the poles that `term` would have as the next stage of `curve`, which has these `gaps` and `atoms`.
///
/// G is monotone from one atom or edge to the next, so it passes 1/κ at most once there.
pub(super) fn poles_of(term: Poisson, curve: &Curve, gaps: &[Interval], atoms: Vec<f64>) -> Vec<f64> {
    let denominator = |u: f64| term.denominator(curve.at(u.into()).g).re;
    // Far out G vanishes, and the denominator is 1.
    let far = |end: f64, side: f64| outwards(end, side).find(|&u| denominator(u) > 0.0);

    let pole = |&(low, high): &Interval| {
        let start = if low.is_finite() { clear_of(curve, low, high)? } else { far(high, -1.0)? };
        let end = if high.is_finite() { clear_of(curve, high, low)? } else { far(low, 1.0)? };
        let changes_sign = start < end && (denominator(start) < 0.0) != (denominator(end) < 0.0);
        changes_sign.then(|| roots::between(denominator, start, end))
    };
    cut(gaps, atoms).par_iter().with_min_len(16).filter_map(pole).collect()
}

/// The first point from `end` towards `other` whose z is not the end's to rounding. Any closer, G may be infinite, and
/// of either sign.
fn clear_of(curve: &Curve, end: f64, other: f64) -> Option<f64> {
    let least_step = (ROUNDING * end.abs().max(1.0)).copysign(other - end);
    let steps = (0..MAX_DOUBLINGS).map(|doublings| least_step * 2f64.powi(doublings));
    let mut points = steps.take_while(|step| step.abs() < (other - end).abs()).map(|step| end + step);

    let position = curve.position(end);
    points.find(|&u| (curve.position(u) - position).abs() > ROUNDING)
}

/// The pieces into which some `points` cut the gaps.
fn cut(gaps: &[Interval], mut points: Vec<f64>) -> Vec<Interval> {
    points.sort_by(f64::total_cmp);
    points.dedup();

    let mut pieces = Vec::new();
    for &(low, high) in gaps {
        let inside = points.iter().copied().filter(|&point| low < point && point < high);
        pieces.extend([low].into_iter().chain(inside.clone()).zip(inside.chain([high])));
    }
    pieces
}

/// Points ever further from `end`, on one `side` of it.
fn outwards(end: f64, side: f64) -> impl Iterator<Item = f64> {
    (0..MAX_DOUBLINGS).map(move |doublings| end + side * (1.0 + end.abs()) * 2f64.powi(doublings))
}

/// dz/du, signed so that it is positive in gaps. At a pole it is negative.
fn rise(curve: &Curve, u: f64) -> f64 {
    (curve.orientation() * curve.velocity(u)).max(f64::MIN)
}

/// The point from `inside` towards `end` at which z stops rising. The end itself may be a pole.
fn edge(curve: &Curve, inside: f64, end: f64) -> f64 {
    if end.is_infinite() {
        return end;
    }
    Bracket::new((inside, rise(curve, inside)), (end, f64::MIN)).solve(|u| rise(curve, u), 0.0)
}

/// A point of rising z on an unbounded piece. Far enough out there always is one.
fn rising_beyond(curve: &Curve, end: f64, side: f64) -> Option<f64> {
    outwards(end, side).find(|&u| rise(curve, u) > 0.0)
}

/// A point of rising z on a bounded piece, by golden-section search for the top of the slope.
fn rising_between(curve: &Curve, low: f64, high: f64) -> Option<f64> {
    /// (3 − √5)/2, the share of the longer side at which the next point is tried.
    const GOLDEN: f64 = 0.381_966_011_250_105_1;
    /// These shrink the piece by a factor of more than 1e40.
    const MAX_STEPS: usize = 200;
    /// A slope up to this is rounding, in a gap that has just closed.
    const LEAST_SLOPE: f64 = 1e-12;

    #[derive(Clone, Copy)]
    struct Sample {
        u: f64,
        w: f64,
        slope: f64,
    }

    let unknown = |u| Sample { u, w: f64::NAN, slope: f64::NEG_INFINITY };
    let sample = |u| {
        let LastSlope { w, slope } = curve.last_slope(u);
        Sample { u, w, slope: slope.max(f64::MIN) }
    };

    let mut left = unknown(low);
    let mut best = sample(low.midpoint(high));
    let mut right = unknown(high);
    for _ in 0..MAX_STEPS {
        if best.slope > LEAST_SLOPE && low < best.u && best.u < high {
            return Some(best.u);
        }

        // A concave function stays below the continuations of its chords. If both stay below 0, there is no gap.
        let ratio = ((right.w - best.w) / (best.w - left.w)).abs();
        let rises = [(best.slope - left.slope) * ratio, (best.slope - right.slope) / ratio];
        let far = if right.u - best.u > best.u - left.u { right.u } else { left.u };
        let u = best.u + GOLDEN * (far - best.u);
        if rises.iter().all(|rise| best.slope + rise < 0.0) || u == best.u || u == far {
            break;
        }

        let mut other = sample(u);
        if other.slope > best.slope {
            std::mem::swap(&mut other, &mut best);
        }
        if other.u < best.u {
            left = other;
        } else {
            right = other;
        }
    }
    None
}
