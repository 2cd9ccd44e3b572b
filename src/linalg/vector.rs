//! Operations on slices, with the processor's vector instructions chosen at run time.

use std::array;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::Real;

/// Norms whose squares are far from both overflow and underflow, so that a plain sum of squares is accurate.
const SAFE_NORMS: Range<f64> = 1e-140..1e140;

/// Runs `work`, compiled for the widest vector instructions that this processor has.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> WithSimd for Work<F> {
        type Output = T;
        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> T {
            self.0()
        }
    }
    Arch::new().dispatch(Work(work))
}

/// Combines `term(aᵢ, bᵢ)` over two slices, in a fixed number of lanes so that every processor rounds alike.
#[inline(always)]
fn reduce<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T, combine: impl Fn(T, T) -> T) -> T {
    const LANES: usize = 16;
    debug_assert_eq!(a.len(), b.len());
    vectorized(
        #[inline(always)]
        || {
            let (a, a_rest) = a.as_chunks::<LANES>();
            let (b, b_rest) = b.as_chunks::<LANES>();

            let mut lanes = [T::zero(); LANES];
            for (a, b) in a.iter().zip(b) {
                for i in 0..LANES {
                    lanes[i] = combine(lanes[i], term(a[i], b[i]));
                }
            }

            // If the compiler sees how the lanes are used below, it keeps them in separate registers above.
            let mut lanes = std::hint::black_box(lanes);
            for (lane, (&a, &b)) in lanes.iter_mut().zip(a_rest.iter().zip(b_rest)) {
                *lane = combine(*lane, term(a, b));
            }

            let quarters: [T; 4] =
                array::from_fn(|i| combine(combine(lanes[i], lanes[i + 4]), combine(lanes[i + 8], lanes[i + 12])));
            combine(combine(quarters[0], quarters[1]), combine(quarters[2], quarters[3]))
        },
    )
}

pub(crate) fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    reduce(a, b, |a, b| a * b, |sum, term| sum + term)
}

/// Whether no value is NaN or infinite: 0 times either is NaN, and 0 times any other number is 0.
pub(crate) fn all_finite(values: &[f64]) -> bool {
    reduce(values, values, |value, _| 0.0 * value, |sum, term| sum + term) == 0.0
}

/// The largest absolute value. NaN is passed over.
pub(crate) fn largest_magnitude<T: Real>(values: &[T]) -> T {
    let larger = |largest: T, magnitude: T| if magnitude > largest { magnitude } else { largest };
    reduce(values, values, |value, _| value.abs(), larger)
}

/// The Euclidean norm, without overflow or underflow on the way.
pub(crate) fn norm(values: &[f64]) -> f64 {
    let plain = dot(values, values).sqrt();
    if SAFE_NORMS.contains(&plain) {
        return plain;
    }

    let scale = binary_scale(largest_magnitude(values));
    scale * reduce(values, values, |value, _| (value / scale).powi(2), |sum, term| sum + term).sqrt()
}

/// The power of two at or just below `magnitude`, by which numbers divide exactly. Its reciprocal is finite.
pub(crate) fn binary_scale(magnitude: f64) -> f64 {
    if magnitude == 0.0 {
        return 1.0;
    }
    let normal_exponent = libm::ilogb(magnitude).clamp(f64::MIN_EXP - 1, f64::MAX_EXP - 1);
    libm::ldexp(1.0, normal_exponent)
}

/// `target += factor · source`.
pub(crate) fn add_scaled<T: Real>(target: &mut [T], factor: T, source: &[T]) {
    vectorized(
        #[inline(always)]
        || target.iter_mut().zip(source).for_each(|(target, &source)| *target += factor * source),
    );
}

/// Writes `function` of each input, and says whether all results are finite.
///
/// A branch-free function that can be inlined runs on several inputs at once.
#[inline]
pub(crate) fn map_into(outputs: &mut [f64], inputs: &[f64], function: impl Fn(f64) -> f64) -> bool {
    vectorized(
        #[inline(always)]
        || {
            let mut all_finite = true;
            for (output, &input) in outputs.iter_mut().zip(inputs) {
                *output = function(input);
                all_finite &= output.is_finite();
            }
            all_finite
        },
    )
}

/// Writes each input in another precision.
#[inline]
pub(crate) fn convert<From: Copy, To>(outputs: &mut [To], inputs: &[From], conversion: impl Fn(From) -> To) {
    vectorized(
        #[inline(always)]
        || outputs.iter_mut().zip(inputs).for_each(|(output, &input)| *output = conversion(input)),
    );
}

/// Multiplies each value.
pub(crate) fn scale<T: Real>(values: &mut [T], factor: T) {
    vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value *= factor),
    );
}

/// Adds a constant to each value.
pub(crate) fn shift(values: &mut [f64], term: f64) {
    vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value += term),
    );
}

/// Divides each value.
pub(crate) fn divide(values: &mut [f64], divisor: f64) {
    vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value /= divisor),
    );
}
