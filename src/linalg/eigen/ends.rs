//! The eigenvalues of a tridiagonal matrix, with only the first and the last entry of each eigenvector.
//!
//! The implicit QR method rotates neighbouring rows and columns until the matrix is diagonal. The product of the
//! rotations holds the eigenvectors. Following just two of its rows takes O(N²) operations in all, not O(N³).

use super::Tridiagonal;
use crate::error::{Error, Result};

/// The method converges cubically, and needs about two sweeps for each eigenvalue.
const MAX_SWEEPS_PER_ROW: usize = 30;
/// An entry of the scaled matrix below this is negligible even between two zeros on the diagonal.
const FLOOR: f64 = f64::EPSILON * f64::EPSILON;
/// Below this length, a sum of squares may have underflowed.
const LEAST_PLAIN_LENGTH: f64 = 1e-140;

/// An eigenvalue, and the first and the last entry of its unit eigenvector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ends {
    pub(crate) value: f64,
    pub(crate) first: f64,
    pub(crate) last: f64,
}

impl Tridiagonal {
    /// The ends of all eigenvectors, by ascending eigenvalue.
    pub(crate) fn eigenvector_ends(&self) -> Result<Vec<Ends>> {
        let size = self.diagonal().len();
        let scale = self.scale();

        // Until the end, `value` is the diagonal entry of the scaled and rotated matrix.
        let unrotated =
            |(k, entry)| Ends { value: entry / scale, first: f64::from(k == 0), last: f64::from(k + 1 == size) };
        let mut columns: Vec<Ends> = self.diagonal().iter().enumerate().map(unrotated).collect();
        let mut beside: Vec<f64> = self.beside().iter().map(|entry| entry / scale).collect();

        // The rows after `end` have converged. Each sweep works on the block that ends there.
        let mut end = size - 1;
        let mut sweeps = 0;
        while end > 0 {
            let is_cut = |&k: &usize| {
                let neighbours = columns[k - 1].value.abs() + columns[k].value.abs();
                beside[k - 1].abs() <= 0.5 * f64::EPSILON * neighbours + FLOOR
            };
            let start = (1..=end).rfind(is_cut).unwrap_or(0);

            if start == end {
                end -= 1;
            } else if sweeps < MAX_SWEEPS_PER_ROW * size {
                sweep(&mut columns[start..=end], &mut beside[start..end]);
                sweeps += 1;
            } else {
                return Err(Error::NotConverged { name: "the QR method", advice: "scale the matrix nearer to 1" });
            }
        }

        columns.iter_mut().for_each(|column| column.value *= scale);
        columns.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(columns)
    }
}

/// One QR step. The first rotation is that of the shifted matrix. It makes a bulge outside the three diagonals, and each
/// later one moves the bulge down a row.
fn sweep(columns: &mut [Ends], beside: &mut [f64]) {
    // Wilkinson's shift: the eigenvalue of the last 2 × 2 block that is nearer to the last entry.
    let end = beside.len();
    let half_gap = 0.5 * (columns[end - 1].value - columns[end].value);
    let coupling = beside[end - 1];
    let shift = columns[end].value - coupling * coupling / (half_gap + half_gap.hypot(coupling).copysign(half_gap));

    let mut pivot = columns[0].value - shift;
    let mut bulge = beside[0];
    for k in 0..end {
        let Rotation { cos, sin, length } = Rotation::onto_axis(pivot, bulge);
        if k > 0 {
            beside[k - 1] = length;
        }

        let upper = columns[k];
        let lower = columns[k + 1];
        let exchange = sin * (lower.value - upper.value) + 2.0 * cos * beside[k];
        columns[k] = Ends {
            value: upper.value + sin * exchange,
            first: cos * upper.first + sin * lower.first,
            last: cos * upper.last + sin * lower.last,
        };
        columns[k + 1] = Ends {
            value: lower.value - sin * exchange,
            first: cos * lower.first - sin * upper.first,
            last: cos * lower.last - sin * upper.last,
        };

        pivot = cos * exchange - beside[k];
        beside[k] = pivot;
        if let Some(next) = beside.get_mut(k + 1) {
            bulge = sin * *next;
            *next *= cos;
        }
    }
}

/// The rotation that takes some point to (`length`, 0).
struct Rotation {
    cos: f64,
    sin: f64,
    length: f64,
}

impl Rotation {
    fn onto_axis(x: f64, y: f64) -> Self {
        let plain = (x * x + y * y).sqrt();
        let length = if plain < LEAST_PLAIN_LENGTH { x.hypot(y) } else { plain };
        if length == 0.0 {
            Self { cos: 1.0, sin: 0.0, length }
        } else {
            Self { cos: x / length, sin: y / length, length }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    /// The path of n points has the eigenvalues −2 cos θ, at θ = kπ/(n + 1), and the ends ±√(2/(n + 1))·sin θ.
    #[test]
    fn a_path_has_sines_for_eigenvectors() {
        for (size, scale) in [(1, 1.0), (2, 1e-300), (7, 1e300), (200, 1.0)] {
            let path = Tridiagonal::new(vec![0.0; size], vec![scale; size - 1]);
            for (k, ends) in path.eigenvector_ends().unwrap().iter().enumerate() {
                let angle = (k + 1) as f64 * PI / (size + 1) as f64;
                let magnitude = (2.0 / (size + 1) as f64).sqrt() * angle.sin();

                assert!((ends.value / scale + 2.0 * angle.cos()).abs() < 1e-13);
                assert!((ends.first.abs() - magnitude).abs() < 1e-12);
                assert!((ends.last.abs() - magnitude).abs() < 1e-12);
            }
        }
    }
}
