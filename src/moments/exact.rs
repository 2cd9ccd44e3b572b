//! Expected traces at finite N, by counting closed walks, and their limits, by non-crossing pairings.

use std::collections::{BTreeMap, btree_map::Entry};
use std::fmt;

use super::Fluctuations;
use crate::ensemble::{Entries, check_diagonal_variance};
use crate::error::{self, Error, Result};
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
        let mut fields = f.debug_struct("Exact");
        fields
            .field("entries", &self.entries)
            .field("diagonal_variance", &self.diagonal_variance)
            .finish_non_exhaustive()
    }
}

/// The longest word at finite N. It has 4140 walks.
const MAX_WALK: usize = 8;

/// How a walk uses one entry: whether it is on the diagonal, and how often X and Y cross it.
type Use = (bool, [i32; 2]);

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
    fn expectation(&self, on_diagonal: bool, function: impl Fn(f64, f64) -> f64) -> Result<f64> {
        let scale = if on_diagonal { self.diagonal_variance.sqrt() } else { 1.0 };
        self.entries.expectation(|x| function(scale * x, (self.sigma)(scale * x)))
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
        let (mut moments, mut terms) = (BTreeMap::<Use, f64>::new(), Vec::new());
        for walk in walks(letters.len()) {
            let vertices = walk.iter().max().map_or(0, |last| last + 1);
            let labellings: f64 = (0..vertices).map(|used| size - used as f64).product();
            let mut term = labellings / size.powf(1.0 + 0.5 * letters.len() as f64);
            for key @ (on_diagonal, [p, q]) in uses(&walk, &letters) {
                term *= match moments.entry(key) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(self.expectation(on_diagonal, |x, y| x.powi(p) * y.powi(q))?),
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
        let letters = parse(word, 256)?;
        let line = self.entries.nodes(&self.sigma)?.regress();
        let covariances = [1.0, line.slope, line.deviation().powi(2)];
        // pairings[i][j] sums over the non-crossing pairings of the letters from i up to j, by the partner of i.
        let length = letters.len();
        let mut pairings = vec![vec![1.0; length + 1]; length + 1];
        for i in (0..length).rev() {
            for j in i + 1..=length {
                let with = |k: usize| covariances[letters[i] + letters[k]] * pairings[i + 1][k] * pairings[k + 1][j];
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
        let kurtosis = self.expectation(false, |_, y| ((y - line.mean) / deviation).powi(4))?;
        let diagonal_mean = self.expectation(true, |_, y| y)?;
        let diagonal_variance = self.expectation(true, |_, y| ((y - diagonal_mean) / deviation).powi(2))?;
        Fluctuations::new((kurtosis - 3.0).max(-2.0), diagonal_variance)
    }
}

/// A word as indices: 0 for X and 1 for Y.
fn parse(word: &str, limit: usize) -> Result<Vec<usize>> {
    let letters = word.chars().map(|letter| "XY".find(letter).ok_or(Error::UnknownLetter { letter }));
    let letters = letters.collect::<Result<Vec<_>>>()?;
    error::at_most("the length of the word", letters.len(), limit).map(|_| letters)
}

/// The closed walks of a length up to relabelling: each new vertex takes the least unused label.
fn walks(length: usize) -> Vec<Vec<usize>> {
    (1..length).fold(vec![vec![0]], |walks, _| {
        let extend = |walk: Vec<usize>| {
            let fresh = walk.iter().max().map_or(0, |last| last + 1);
            (0..=fresh).map(move |vertex| [&walk[..], &[vertex]].concat())
        };
        walks.into_iter().flat_map(extend).collect()
    })
}

/// How a walk uses each of its entries. Different entries are independent.
fn uses(walk: &[usize], letters: &[usize]) -> impl Iterator<Item = Use> {
    let mut crossings = BTreeMap::<(usize, usize), [i32; 2]>::new();
    for (step, &letter) in letters.iter().enumerate() {
        let (from, to) = (walk[step], walk[(step + 1) % walk.len()]);
        crossings.entry((from.min(to), from.max(to))).or_default()[letter] += 1;
    }
    crossings.into_iter().map(|((from, to), counts)| (from == to, counts))
}
