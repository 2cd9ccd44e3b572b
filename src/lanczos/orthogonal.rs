//! Gram–Schmidt against stored vectors.

use crate::linalg::{self, add_scaled, dot};

/// A pass that leaves less than this share of a vector has cancelled digits, and needs a second one.
const CANCELLATION: f64 = 0.7;

/// Removes from `vector` its parts along some orthonormal vectors, which lie end to end in `basis`.
///
/// Returns the length of the largest part.
pub(super) fn orthogonalize(vector: &mut [f64], basis: &[f64]) -> f64 {
    let original = linalg::norm(vector);
    let largest = remove_parts(vector, original, basis);

    let remainder = linalg::norm(vector);
    if remainder < CANCELLATION * original {
        remove_parts(vector, remainder, basis);
    }
    largest
}

/// One pass over the basis. A part within the rounding of the vector's `length` is not worth a subtraction.
fn remove_parts(vector: &mut [f64], length: f64, basis: &[f64]) -> f64 {
    let mut largest = 0.0_f64;
    for direction in basis.chunks(vector.len()) {
        let part = dot(vector, direction);
        if part.abs() > f64::EPSILON * length {
            add_scaled(vector, -part, direction);
        }
        largest = largest.max(part.abs());
    }
    largest
}
