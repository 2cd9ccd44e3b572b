//! Expected traces at finite N, by counting closed walks, and their limits, by non-crossing pairings.
//!
//! Different entries are independent. So for a word W of k letters, with ξ for an unscaled entry,
//!
//! E tr W/N = N^(−1 − k/2) · Σ N(N − 1)⋯(N − v + 1) · Π E ξᵖσ(ξ)^q.
//!
//! The sum is over the closed [`walks`] of k steps, and v is a walk's number of vertices. The product is over the
//! entries that it uses, p times in X and q times in Y.
//!
//! As N → ∞, what remains is a sum over the non-crossing pairings of the letters, of the product of the pairs'
//! covariances.

use std::collections::{BTreeMap, btree_map::Entry};
use std::fmt;

use super::fluctuations::{Fluctuations, LEAST_EXCESS_KURTOSIS};
use super::walks::{Letter, Position, Use, parse, uses, vertex_count, walks};
use crate::ensemble::{Entries, check_diagonal_variance};
use crate::error::{self, Result};
use crate::quadrature::accurate_sum;

/// Expected traces of words in a Wigner matrix X and its image Y = σ(√N·X)/√N.
///
/// ```
/// use gep::moments::Exact;
///
/// let goe = Exact::new(|x| x);
/// assert!((goe.moment(4, 10)? - (2.0 + 0.5 + 0.05)).abs() < 1e-13); // 2 + 5/N + 5/N²
///
/// let quadratic = Exact::new(|x| x * x + x - 1.0); // α = 1 and β² = 2
/// assert!((quadratic.limit("XYXY")? - 2.0).abs() < 1e-13);
/// assert!((quadratic.limit("XXYY")? - 4.0).abs() < 1e-13);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone)]
pub struct Exact<F> {
    sigma: F,
    entries: Entries,
    diagonal_variance: f64,
}

impl<F> fmt::Debug for Exact<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exact")
            .field("entries", &self.entries)
            .field("diagonal_variance", &self.diagonal_variance)
            .finish_non_exhaustive()
    }
}

/// The longest word at finite N. It has 4140 walks.
const MAX_WALK: usize = 8;
/// The longest word in the limit, whose pairings take O(k³) operations for k letters.
const MAX_PAIRED: usize = 256;

impl<F: Fn(f64) -> f64> Exact<F> {
    /// For σ of a GOE.
    pub fn new(sigma: F) -> Self {
        Self { sigma, entries: Entries::Gaussian, diagonal_variance: 2.0 }
    }

    /// For another Wigner ensemble. A `diagonal_variance` of 1 is that of [`Wigner::new`](crate::Wigner::new).
    ///
    /// # Errors
    ///
    /// The variance or the entry law's parameter is out of range.
    pub fn with_entries(self, entries: Entries, diagonal_variance: f64) -> Result<Self> {
        entries.validate()?;
        Ok(Self { entries, diagonal_variance: check_diagonal_variance(diagonal_variance)?, ..self })
    }

    /// E f(ξ, σ(ξ)) for one unscaled entry ξ.
    fn expectation(&self, position: Position, function: impl Fn(f64, f64) -> f64) -> Result<f64> {
        let scale = match position {
            Position::Diagonal => self.diagonal_variance.sqrt(),
            Position::OffDiagonal => 1.0,
        };
        self.entries.expectation(|x| function(scale * x, (self.sigma)(scale * x)))
    }

    /// E ξᵖσ(ξ)^q, with the powers that a walk takes of one entry.
    fn joint_moment(&self, Use { position, x_power, y_power }: Use) -> Result<f64> {
        self.expectation(position, |x, y| x.powi(x_power) * y.powi(y_power))
    }

    /// E tr Yᵏ/N at size N, outlier included.
    ///
    /// # Errors
    ///
    /// As for [`Self::word`].
    pub fn moment(&self, order: usize, size: usize) -> Result<f64> {
        self.word(&"Y".repeat(error::at_most("the order", order, MAX_WALK)?), size)
    }

    /// E tr W/N at size N, for a word W in the letters `X` and `Y`.
    ///
    /// # Errors
    ///
    /// The word has another letter or more than 8; the size is 0; or a moment of the entries is not finite.
    pub fn word(&self, word: &str, size: usize) -> Result<f64> {
        let letters = parse(word, MAX_WALK)?;
        let size = error::count("the size of the matrix", size, usize::MAX)? as f64;
        if letters.is_empty() {
            return Ok(1.0);
        }

        // Many walks need the same joint moment, and each is an integral.
        let mut known = BTreeMap::new();
        let mut terms = Vec::new();
        for walk in walks(letters.len()) {
            let labellings: f64 = (0..vertex_count(&walk)).map(|used| size - used as f64).product();
            let mut term = labellings / size.powf(1.0 + 0.5 * letters.len() as f64);
            for entry_use in uses(&walk, &letters) {
                term *= match known.entry(entry_use) {
                    Entry::Occupied(moment) => *moment.get(),
                    Entry::Vacant(slot) => *slot.insert(self.joint_moment(entry_use)?),
                };
            }
            terms.push(term);
        }
        error::representable("the moment", accurate_sum(terms))
    }

    /// The limit of E tr W/N as N → ∞, with Y's mean removed. It is the same with αX + βZ in place of Y.
    ///
    /// # Errors
    ///
    /// The word has a letter other than `X` and `Y`, or more than 256; or σ is not square-integrable.
    pub fn limit(&self, word: &str) -> Result<f64> {
        let letters = parse(word, MAX_PAIRED)?;
        let line = self.entries.nodes(&self.sigma)?.regress();
        let variance = line.deviation().powi(2);
        let covariance = |first: Letter, second: Letter| match (first, second) {
            (Letter::X, Letter::X) => 1.0,
            (Letter::X, Letter::Y) | (Letter::Y, Letter::X) => line.slope,
            (Letter::Y, Letter::Y) => variance,
        };

        // pairings[i][j] is the sum for the letters i..j. If letter i is paired with letter k, those between the two
        // pair among themselves, and so do those after k.
        let length = letters.len();
        let mut pairings = vec![vec![1.0; length + 1]; length + 1];
        for i in (0..length).rev() {
            for j in i + 1..=length {
                let with = |k: usize| covariance(letters[i], letters[k]) * pairings[i + 1][k] * pairings[k + 1][j];
                pairings[i][j] = (i + 1..j).step_by(2).map(with).fold(0.0, |sum, term| sum + term);
            }
        }
        error::representable("the moment", pairings[0][length])
    }

    /// The 1/N corrections for Y once it is standardised: each entry less its own mean, divided by sd σ(ξ).
    ///
    /// # Errors
    ///
    /// σ is constant, or has no finite fourth moment.
    pub fn fluctuations(&self) -> Result<Fluctuations> {
        let line = self.entries.nodes(&self.sigma)?.regress();
        let deviation = error::positive("the standard deviation of σ", line.deviation())?;

        let kurtosis = self.expectation(Position::OffDiagonal, |_, y| ((y - line.mean) / deviation).powi(4))?;
        let diagonal_mean = self.expectation(Position::Diagonal, |_, y| y)?;
        let diagonal_variance =
            self.expectation(Position::Diagonal, |_, y| ((y - diagonal_mean) / deviation).powi(2))?;

        // Rounding can put the result just below what is possible.
        let excess_kurtosis = (kurtosis - 3.0).max(LEAST_EXCESS_KURTOSIS);
        Fluctuations::new(excess_kurtosis, diagonal_variance)
    }
}
