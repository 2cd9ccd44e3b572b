//! Bracketed root finding, by Chandrupatla's mix of bisection and inverse quadratic interpolation.
//!
//! Let a and b be the ends of the bracket, with a the newer, and c the end that was dropped last. The next point is
//! a + t·(b − a). With ξ = (a − b)/(c − b) and Φ = (f(a) − f(b))/(f(c) − f(b)), the parabola x(f) through the three
//! points is monotone if Φ² < ξ and (1 − Φ)² < 1 − ξ. Then t is where that parabola has f = 0. Otherwise t = ½.

use std::ops::RangeInclusive;

/// A function's value at a point.
#[derive(Clone, Copy, Debug)]
struct Sample {
    x: f64,
    value: f64,
}

/// A sign change of some function, narrowed one value at a time so that callers can batch the evaluations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bracket {
    /// The end that was evaluated last.
    newest: Sample,
    /// The end of the other sign.
    opposite: Sample,
    /// Where to look next, as a fraction of the way from `newest` to `opposite`.
    fraction: f64,
    steps: u32,
}

impl Bracket {
    /// After this many steps only bisection is used, which bounds the search.
    const INTERPOLATED_STEPS: u32 = 100;

    /// A bracket between two points (x, value) whose values differ in sign.
    pub(crate) fn new(one: (f64, f64), other: (f64, f64)) -> Self {
        let [newest, opposite] = [one, other].map(|(x, value)| Sample { x, value });
        Self { newest, opposite, fraction: 0.5, steps: 0 }
    }

    /// The next point to evaluate, or `None` once the root is known to `tolerance` or to the last bit.
    #[inline]
    pub(crate) fn next(&self, tolerance: f64) -> Option<f64> {
        let a = self.newest.x;
        let b = self.opposite.x;

        // The least step from either end, as a fraction of the bracket.
        let least = at_least(f64::EPSILON * self.root().abs(), at_least(tolerance, f64::MIN_POSITIVE)) / (b - a).abs();
        let is_open = least < 0.5 && self.newest.value != 0.0;
        is_open.then(|| {
            let x = a + self.fraction.clamp(least, 1.0 - least) * (b - a);

            // Rounding can carry the point past an end.
            at_most(at_least(x, at_most(a, b)), at_least(a, b))
        })
    }

    /// Narrows the bracket with the function's `value` at `x`.
    #[inline]
    pub(crate) fn update(&mut self, x: f64, value: f64) {
        let dropped = if (value < 0.0) == (self.newest.value < 0.0) {
            self.newest
        } else {
            std::mem::replace(&mut self.opposite, self.newest)
        };
        self.newest = Sample { x, value };
        self.steps += 1;

        let Sample { x: a, value: fa } = self.newest;
        let Sample { x: b, value: fb } = self.opposite;
        let Sample { x: c, value: fc } = dropped;

        let xi = (a - b) / (c - b);
        let phi = (fa - fb) / (fc - fb);
        let monotone = phi * phi < xi && (1.0 - phi).powi(2) < 1.0 - xi;
        self.fraction = if monotone && self.steps < Self::INTERPOLATED_STEPS {
            fa / (fc - fb) * ((c - a) / (b - a) * (fb / (fc - fa)) - fc / (fb - fa))
        } else {
            0.5
        };
    }

    /// The end at which the function is smaller in magnitude.
    #[inline]
    pub(crate) fn root(&self) -> f64 {
        if self.newest.value.abs() <= self.opposite.value.abs() { self.newest.x } else { self.opposite.x }
    }

    /// This bracket, with its first look where the chord is 0. That saves steps on a nearly straight function.
    pub(crate) fn along_chord(self) -> Self {
        Self { fraction: self.newest.value / (self.newest.value - self.opposite.value), ..self }
    }

    /// The root of `function`, to the last bit. Without a sign change, the better end.
    pub(crate) fn root_or_end(self, function: impl FnMut(f64) -> f64) -> f64 {
        let has_one_sign = (self.newest.value < 0.0) == (self.opposite.value < 0.0);
        if has_one_sign || self.opposite.value == 0.0 { self.root() } else { self.solve(function, 0.0) }
    }

    /// The root of `function` in this bracket.
    pub(crate) fn solve(mut self, mut function: impl FnMut(f64) -> f64, tolerance: f64) -> f64 {
        while let Some(x) = self.next(tolerance) {
            self.update(x, function(x));
        }
        self.root()
    }
}

/// [`f64::max`] for a `bound` that is not NaN, which takes one instruction instead of several.
#[inline]
fn at_least(x: f64, bound: f64) -> f64 {
    if x > bound { x } else { bound }
}

/// [`f64::min`] for a `bound` that is not NaN.
#[inline]
fn at_most(x: f64, bound: f64) -> f64 {
    if x < bound { x } else { bound }
}

/// The root of `function` between `a` and `b`, to the last bit. Without a sign change, the better end.
pub(crate) fn between(mut function: impl FnMut(f64) -> f64, a: f64, b: f64) -> f64 {
    let fa = function(a);
    let fb = function(b);
    Bracket::new((a, fa), (b, fb)).root_or_end(function)
}

/// The root of an increasing `function`, sought from `start` in strides that double. If there is none in the `range`, the
/// end beyond which it lies.
pub(crate) fn of_increasing(
    mut function: impl FnMut(f64) -> f64,
    start: f64,
    stride: f64,
    range: RangeInclusive<f64>,
) -> f64 {
    let within_range = |x: f64| at_most(at_least(x, *range.start()), *range.end());
    let mut near = within_range(start);
    let mut value = function(near);
    let mut stride = -at_least(stride, f64::EPSILON * near.abs().max(f64::EPSILON)).copysign(value);

    // The stride doubles, so it soon spans the range.
    while value != 0.0 && !value.is_nan() {
        let far = within_range(near + stride);
        if far == near {
            break;
        }
        let far_value = function(far);
        if far_value != 0.0 && (far_value < 0.0) != (value < 0.0) {
            let bracket = Bracket::new((far, far_value), (near, value));
            return if (far_value - value).is_finite() { bracket.along_chord() } else { bracket }.solve(function, 0.0);
        }
        near = far;
        value = far_value;
        stride *= 2.0;
    }
    near
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smooth_roots_take_few_steps() {
        let mut calls = 0;
        let cubic = |x: f64| {
            calls += 1;
            x * x * x - 2.0
        };
        assert!((between(cubic, 0.0, 3.0) - 2f64.cbrt()).abs() < 5e-16);
        assert!(calls < 14, "{calls} calls");
    }

    #[test]
    fn jumps_and_infinite_ends_are_bisected() {
        assert!((between(|x| if x < 0.3 { -1.0 } else { 1.0 }, 0.0, 1.0) - 0.3).abs() < 2e-16);
        assert!((between(|x| 2.0 - 1.0 / x, 0.0, 3.0) - 0.5).abs() < 3e-16);
    }
}
