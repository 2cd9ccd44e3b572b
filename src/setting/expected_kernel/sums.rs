//! Mehler's series of one row with many others, side by side.

use super::series::Profile;
use crate::linalg::vectorized;

/// The rows in a [`Tile`]. Their sums fill eight of the widest registers, which keeps the processor from waiting.
pub(super) const TILE: usize = 64;
/// Terms that add less than this are left out. It is below rounding, so that an entry does not depend on the others in
/// its tile: a fit without a penalty would take any difference between repeated rows for a feature.
const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;

/// The profiles of up to [`TILE`] rows, degree by degree. Missing rows and terms are zeros.
pub(super) struct Tile {
    norms: [f64; TILE],
    coefficients: Vec<[f64; TILE]>,
    /// The largest tail of each degree.
    tails: Vec<f64>,
}

impl Tile {
    pub(super) fn new(profiles: &[&Profile]) -> Self {
        let length = profiles.iter().map(|profile| profile.terms.len()).max().unwrap_or(0);
        let mut tile = Self { norms: [0.0; TILE], coefficients: vec![[0.0; TILE]; length], tails: vec![0.0; length] };
        for (lane, profile) in profiles.iter().enumerate() {
            tile.norms[lane] = profile.norm;
            for (degree, term) in profile.terms.iter().enumerate() {
                tile.coefficients[degree][lane] = term.coefficient;
                tile.tails[degree] = tile.tails[degree].max(term.tail);
            }
        }
        tile
    }

    /// The series of a row that has this `profile` and these `cosines` with the tile's rows, none above `closest`.
    pub(super) fn sums(&self, profile: &Profile, cosines: &[f64; TILE], closest: f64) -> [f64; TILE] {
        let count = self.terms_needed(profile, closest);
        vectorized(
            #[inline(always)]
            || {
                // Horner's rule.
                let mut sums = [0.0; TILE];
                for (term, coefficients) in profile.terms[..count].iter().zip(&self.coefficients[..count]).rev() {
                    for lane in 0..TILE {
                        sums[lane] = sums[lane] * cosines[lane] + term.coefficient * coefficients[lane];
                    }
                }
                for (sum, norm) in sums.iter_mut().zip(&self.norms) {
                    *sum *= profile.norm * norm;
                }
                sums
            },
        )
    }

    /// The terms that are not [`NEGLIGIBLE`] where |cosine| is at most `closest`.
    fn terms_needed(&self, profile: &Profile, closest: f64) -> usize {
        /// Asking at every degree would take half as long as the sums themselves.
        const STRIDE: usize = 4;

        let length = profile.terms.len().min(self.tails.len());
        let fall = closest.powi(2 * STRIDE as i32);
        let mut squared_power = 1.0;
        for count in (STRIDE..length).step_by(STRIDE) {
            squared_power *= fall;
            if profile.terms[count - 1].tail * self.tails[count - 1] * squared_power <= NEGLIGIBLE * NEGLIGIBLE {
                return count;
            }
        }
        length
    }
}
