//! The strategies: hostile values, mixed with enough ordinary ones that calls of several arguments still succeed.

use std::ops::Range;

use gep::{Coefficients, EquivalentModel, Law};
use proptest::prelude::*;
use proptest::sample::select;

/// The ends of `f64`, and magnitudes whose squares underflow or overflow, or that vanish or dominate in a sum with 1.
const MAGNITUDES: [f64; 13] =
    [0.0, 5e-324, f64::MIN_POSITIVE, 1e-160, 1e-17, 1e-6, 1.0, 1e6, 1e17, 1e160, f64::MAX, f64::INFINITY, f64::NAN];

/// Sizes that cost little.
pub const SMALL_SIZES: [usize; 5] = [1, 2, 3, 7, 40];

/// Sizes that no dense matrix can have. A ratio of two large ones is either at most 2, or itself past every limit.
const IMPOSSIBLE_SIZES: [usize; 5] = [0, 1 << 31, 1 << 32, usize::MAX / 2, usize::MAX];

/// An extreme magnitude or an ordinary one, with equal odds. A third are negative.
pub fn hostile() -> impl Strategy<Value = f64> {
    let magnitude = prop_oneof![select(&MAGNITUDES), 0.0..3.0];
    let sign = select(&[1.0, 1.0, -1.0]);
    (magnitude, sign).prop_map(|(magnitude, sign)| magnitude * sign)
}

/// A number from a parameter's `valid` range or a hostile one, with equal odds.
pub fn parameter(valid: Range<f64>) -> impl Strategy<Value = f64> {
    prop_oneof![valid, hostile()]
}

/// A size that is small three times in four, and otherwise impossible.
pub fn size() -> impl Strategy<Value = usize> {
    prop_oneof![3 => select(&SMALL_SIZES), 1 => select(&IMPOSSIBLE_SIZES)]
}

/// ReLU's coefficients, with about three of the ten numbers replaced by hostile ones.
pub fn coefficients() -> impl Strategy<Value = Coefficients> {
    let of_relu = gep::equivalent_model(gep::activation::relu).as_ref().map(EquivalentModel::coefficients).unwrap();
    let replacements = prop::array::uniform10(prop::option::weighted(0.3, hostile()));

    (replacements, prop::bool::weighted(0.9)).prop_map(move |(replacements, has_fourth_moment)| {
        let mut drawn = of_relu;
        drawn.has_fourth_moment = has_fourth_moment;

        let fields = [
            &mut drawn.mean,
            &mut drawn.alpha,
            &mut drawn.beta,
            &mut drawn.input_variance,
            &mut drawn.error_estimate,
            &mut drawn.quadratic,
            &mut drawn.quartic,
            &mut drawn.noise_elasticity,
            &mut drawn.noise_per_kurtosis,
            &mut drawn.diagonal_excess,
        ];
        for (field, replacement) in fields.into_iter().zip(replacements) {
            *field = replacement.unwrap_or(*field);
        }
        drawn
    })
}

/// A law of one of four kinds, at a hostile place and scale. It is an error where those are not valid.
pub fn law() -> impl Strategy<Value = gep::Result<Law>> {
    (0..4, parameter(0.1..3.0), parameter(-2.0..2.0), parameter(-2.0..2.0)).prop_map(|(kind, shape, scale, shift)| {
        let standard = match kind {
            0 => Law::semicircle(shape),
            1 => Law::marchenko_pastur(shape),
            2 => Law::discrete(&[0.0, 1.0], &[1.0, shape]),
            _ => Law::empirical(&[0.0, 1.0, shape]),
        };
        standard?.affine(scale, shift)
    })
}
