//! Newton's method with continuation.
//!
//! Far above the real axis the solution is known. It is followed down in strides of ln(Im z), which double after an easy
//! step and halve after a failure. A solution counts only if no unknown has a positive imaginary part.

use std::ops::Range;

use num_complex::Complex64;

use super::{Outline, SelfConsistent};
use crate::error::{self, Error, Result};
use crate::law::reciprocal;

/// "Just above the axis", relative to the distance from the nearest mark. It blurs nothing that is promised, and still
/// lifts the imaginary parts in a gap clear of rounding, so that the branch test works there.
const HEIGHT: f64 = 1e-13;

/// An imaginary part below this share of its number's magnitude may be rounding.
pub(super) const IMAGINARY_NOISE: f64 = 1e-14;

/// The descent starts this many widths of the outline above the axis.
const FAR: f64 = 200.0;

/// The first stride of a descent, in ln(Im z).
const FIRST_STRIDE: f64 = 2.0;

/// A descent whose stride is this short has stalled.
const LEAST_STRIDE: f64 = 1e-3;

/// The most strides, failed ones included. Crossing the whole range of `f64` takes about a hundred.
const MAX_STRIDES: usize = 400;

/// The most steps at one point. Next to an edge each only halves the error.
const MAX_STEPS: usize = 30;

/// A Newton step this small, relative to the unknowns, leaves an error at the level of rounding.
const SMALL_STEP: f64 = 1e-9;

/// Steps that have stopped shrinking below this size are rounding noise.
const NOISY_STEP: f64 = 1e-5;

/// A step this many times larger than an unknown has lost the solution.
const WILD_STEP: f64 = 10.0;

/// On the way to a target, Newton's method stops once its step has shrunk by this factor.
const ROUGH_SHRINKAGE: f64 = 1e-2;

/// The solution of the `equations` at `z`, with Im z ≥ 0.
///
/// For a real z it is the solution just above the axis: by 1e-13 of the outline's width, or of the distance to the
/// nearest atom, end or 0 if that is less.
///
/// # Errors
///
/// `z` is not finite or lies below the axis, the outline is not valid, or Newton's method loses the solution.
pub fn solve(equations: &dyn SelfConsistent, z: Complex64) -> Result<Vec<Complex64>> {
    error::finite("the real part of z", z.re)?;
    error::non_negative("the imaginary part of z", z.im)?;

    let outline = equations.outline().validated()?;
    let solver = Solver { equations, outline: &outline };
    solver.descend(solver.lifted(z))
}

/// The unknowns at one place on a path.
#[derive(Clone)]
pub(super) struct Waypoint {
    pub(super) place: f64,
    pub(super) unknowns: Vec<Complex64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Accuracy {
    /// Enough to take the next stride from.
    Rough,
    Full,
}

#[derive(Clone, Copy)]
pub(super) struct Solver<'a> {
    pub(super) equations: &'a dyn SelfConsistent,
    pub(super) outline: &'a Outline,
}

impl Solver<'_> {
    /// `z`, or the point just above the axis if `z` is lower.
    pub(super) fn lifted(&self, z: Complex64) -> Complex64 {
        let distances = self.outline.marks().map(|mark| (z.re - mark).abs()).filter(|&distance| distance > 0.0);
        let scale = distances.fold(self.outline.width(), f64::min);
        Complex64::new(z.re, z.im.max(HEIGHT * scale).max(f64::MIN_POSITIVE))
    }

    /// The solution at `z`, followed down from far above it.
    pub(super) fn descend(&self, z: Complex64) -> Result<Vec<Complex64>> {
        let reach = self.outline.width().max((z.re - self.outline.low).abs());
        let top = Complex64::new(z.re, z.im.max(FAR * reach));
        let start = self.equations.start(top);
        error::count("the list of unknowns", start.len(), usize::MAX)?;

        let solution = if top == z {
            self.newton(start, z, Accuracy::Full)
        } else {
            let bottom = z.im.ln();
            let path = |place: f64| if place == bottom { z } else { Complex64::new(z.re, place.exp()) };
            self.newton(start, top, Accuracy::Rough).and_then(|unknowns| {
                self.follow(&path, Waypoint { place: top.im.ln(), unknowns }, bottom, LEAST_STRIDE)
            })
        };
        solution.ok_or(Error::NotConverged {
            name: "the solution of the self-consistent equations",
            advice: "Newton's method lost it on the way to the real axis; check the step, the start and the outline",
        })
    }

    /// Follows a solution along a `path`, whose parameter is the logarithm of a distance, to the place `target`.
    pub(super) fn follow(
        &self,
        path: &dyn Fn(f64) -> Complex64,
        start: Waypoint,
        target: f64,
        least_stride: f64,
    ) -> Option<Vec<Complex64>> {
        /// A path is not given up at its start before the stride is this short. With no slope to go by, a steep
        /// equation needs it.
        const LEAST_FIRST_STRIDE: f64 = 0.01;

        let mut current = start.clone();
        let mut previous: Option<Waypoint> = None;
        let mut stride = FIRST_STRIDE;
        let mut has_just_failed = false;
        // Beside an edge, a rough waypoint can be too far off for any stride. So after a failure they are exact.
        let mut has_failed = false;
        for _ in 0..MAX_STRIDES {
            let rest = target - current.place;
            let is_last = rest.abs() <= stride;
            let place = if is_last { target } else { current.place + stride.copysign(rest) };

            let guess = match &previous {
                Some(previous) if follows_power_law(previous, &current) => predict(&[&current, previous], place),
                _ => current.unknowns.clone(),
            };
            let accuracy = if is_last || has_failed { Accuracy::Full } else { Accuracy::Rough };
            match self.newton(guess, path(place), accuracy) {
                Some(unknowns) if is_last => return Some(unknowns),
                Some(unknowns) => {
                    previous = Some(std::mem::replace(&mut current, Waypoint { place, unknowns }));
                    stride *= if has_just_failed { 1.0 } else { 2.0 };
                    has_just_failed = false;
                }
                None => {
                    stride = 0.5 * stride.min(rest.abs());
                    has_just_failed = true;
                    if !std::mem::replace(&mut has_failed, true) {
                        match self.newton(current.unknowns.clone(), path(current.place), Accuracy::Full) {
                            Some(exact) => current.unknowns = exact,
                            // The steps had shrunk by chance, far from the solution.
                            None => {
                                current = start.clone();
                                previous = None;
                            }
                        }
                    }
                    if stride < least_stride && (previous.is_some() || stride < LEAST_FIRST_STRIDE) {
                        break;
                    }
                }
            }
        }
        None
    }

    /// The unknowns after one Newton step.
    pub(super) fn step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let step = self.equations.newton_step(unknowns, z).filter(|step| step.len() == unknowns.len())?;
        let next: Vec<_> = unknowns.iter().zip(step).map(|(unknown, step)| unknown - step).collect();
        next.iter().all(|unknown| unknown.is_finite()).then_some(next)
    }

    /// The solution at `z` that Newton's method reaches from `unknowns`, if it is on the right branch.
    pub(super) fn newton(
        &self,
        mut unknowns: Vec<Complex64>,
        z: Complex64,
        accuracy: Accuracy,
    ) -> Option<Vec<Complex64>> {
        /// Newton's method is given up when this many steps have been larger than the one before.
        const MAX_SETBACKS: usize = 3;

        let mut first = None;
        let mut last = None;
        let mut setbacks = 0;
        for _ in 0..MAX_STEPS {
            let next = self.step(&unknowns, z)?;
            let size = change(&unknowns, &next);
            unknowns = next;

            let first = *first.get_or_insert(size);
            let is_near = accuracy == Accuracy::Rough && size < ROUGH_SHRINKAGE * first.min(1.0);
            if is_near || has_converged(size, last) || is_noise(size, last, &unknowns) {
                // An imaginary part that is smaller than the step may still change its sign.
                let excess = unknowns.iter().map(|unknown| unknown.im / magnitude(*unknown)).fold(0.0, f64::max);
                if excess <= IMAGINARY_NOISE {
                    return self.equations.admits(&unknowns, z).then_some(unknowns);
                }
                if excess > size {
                    return None;
                }
            }

            setbacks += usize::from(last.is_some_and(|last| size >= last));
            if size > WILD_STEP || setbacks == MAX_SETBACKS {
                break;
            }
            last = Some(size);
        }
        None
    }
}

/// Whether the unknowns follow a power law between two waypoints, rather than settle down.
fn follows_power_law(previous: &Waypoint, current: &Waypoint) -> bool {
    /// The least change in a stride. It is less in proportion for one that is shorter than the first.
    const LEAST_CHANGE: f64 = 0.3;

    let length = ((current.place - previous.place).abs() / FIRST_STRIDE).min(1.0);
    change(&previous.unknowns, &current.unknowns) > LEAST_CHANGE * length
}

/// Whether a step of this `size`, after one of the size `last`, leaves only rounding.
fn has_converged(size: f64, last: Option<f64>) -> bool {
    // The error is squared at each step, so the next would have the size size³/last².
    let is_final = |last: f64| size * (size / last).powi(2) < f64::EPSILON;
    size < SMALL_STEP || size < NOISY_STEP && last.is_some_and(is_final)
}

/// Whether a step of this `size`, after one of the size `last`, is rounding noise.
///
/// Steps also stop shrinking just beyond an edge, where Newton's method wanders between two real solutions. It shows in
/// imaginary parts that are about as large as the step, and that would pass for a density.
fn is_noise(size: f64, last: Option<f64>, unknowns: &[Complex64]) -> bool {
    /// The imaginary parts of a wandering iterate, relative to its step.
    const WANDERING: Range<f64> = 1e-3..1e2;
    /// On the edge itself, rounding moves the solution by the square root of its own size.
    const EDGE_NOISE: f64 = 5e-8;

    let imaginary = unknowns.iter().map(|unknown| unknown.im.abs() / magnitude(*unknown)).fold(0.0, f64::max);
    let limit = if WANDERING.contains(&(imaginary / size)) { EDGE_NOISE } else { NOISY_STEP };
    size < limit && last.is_some_and(|last| size >= last)
}

/// The largest change of an unknown, relative to its new value.
fn change(old: &[Complex64], new: &[Complex64]) -> f64 {
    old.iter().zip(new).map(|(old, new)| (new - old).l1_norm() / magnitude(*new)).fold(0.0, f64::max)
}

/// A magnitude that is safe to divide by.
fn magnitude(value: Complex64) -> f64 {
    value.l1_norm().max(f64::MIN_POSITIVE)
}

/// A guess at the unknowns at `place`, from the polynomial through their logarithms at some waypoints, nearest first.
pub(super) fn predict(known: &[&Waypoint], place: f64) -> Vec<Complex64> {
    let lagrange = |own: usize| {
        let others = known.iter().enumerate().filter(|&(index, _)| index != own);
        others.map(|(_, other)| (place - other.place) / (known[own].place - other.place)).product()
    };
    let weights: Vec<f64> = (0..known.len()).map(lagrange).collect();

    let guess = |(index, &nearest): (usize, &Complex64)| {
        let inverse = reciprocal(nearest);
        let terms = known.iter().zip(&weights).skip(1);
        let logarithm: Complex64 = terms.map(|(point, weight)| weight * (point.unknowns[index] * inverse).ln()).sum();
        let guess = nearest * logarithm.exp();
        if guess.is_finite() { Complex64::new(guess.re, -guess.im.abs()) } else { nearest }
    };
    known[0].unknowns.iter().enumerate().map(guess).collect()
}
