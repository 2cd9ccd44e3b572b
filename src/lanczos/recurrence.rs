//! The Lanczos recurrence of one probe.
//!
//! From a unit vector q₁ it makes orthonormal vectors by βₖqₖ₊₁ = Mqₖ − αₖqₖ − βₖ₋₁qₖ₋₁, with αₖ = qₖᵀMqₖ.
//!
//! Rounding brings back every eigenvector that has converged, and the recurrence then spends steps on finding it again.
//! A far outlier would come back every other step. Its eigenvector lies in the span of the earliest vectors, so those are
//! kept, and each new vector is made orthogonal to them. Repeats that still arise only share out a node's weight.

use super::orthogonal::orthogonalize;
use crate::error::Result;
use crate::linalg::{self, add_scaled, dot};

/// A new vector this short, relative to the entries so far, is rounding: the Krylov space is exhausted.
const EXHAUSTED: f64 = 1e-13;

/// The tridiagonal matrix of a recurrence.
#[derive(Clone, Debug, Default)]
pub(super) struct Jacobi {
    /// α₁ to αₘ.
    pub(super) diagonal: Vec<f64>,
    /// β₁ to βₘ. The last leads out of the matrix, to the next vector.
    pub(super) beside: Vec<f64>,
}

impl Jacobi {
    pub(super) fn steps(&self) -> usize {
        self.diagonal.len()
    }

    /// Whether the probe's Krylov space is exhausted, so that its rule is exact.
    pub(super) fn is_complete(&self) -> bool {
        self.beside.last() == Some(&0.0)
    }

    /// The matrix as it was after fewer steps.
    pub(super) fn after(&self, steps: usize) -> Self {
        Self { diagonal: self.diagonal[..steps].to_vec(), beside: self.beside[..steps].to_vec() }
    }

    /// The Christoffel function 1/Σpₖ(x)², over the orthonormal polynomials p₀ to pₘ of the recurrence.
    ///
    /// It is the most mass that a spectrum with this matrix can have at `x`. It is also the length of the interval in
    /// which the distribution functions of all such spectra lie there.
    pub(super) fn christoffel(&self, x: f64) -> f64 {
        /// A sum beyond this leaves no mass that counts, and its terms could overflow.
        const HUGE: f64 = 1e60;

        if self.is_complete() {
            return 0.0;
        }

        // βₖpₖ = (x − αₖ)pₖ₋₁ − βₖ₋₁pₖ₋₂, from p₀ = 1. `from_previous` is the last term.
        let mut current = 1.0;
        let mut from_previous = 0.0;
        let mut sum = 1.0;
        for (alpha, beta) in self.diagonal.iter().zip(&self.beside) {
            let next = (x - alpha) / beta * current - from_previous / beta;
            from_previous = beta * current;
            current = next;
            sum += next * next;
            if sum > HUGE || sum.is_nan() {
                return 0.0;
            }
        }
        sum.recip()
    }
}

/// One probe's recurrence, as far as it has run.
pub(super) struct Recurrence {
    pub(super) jacobi: Jacobi,
    /// Room for the earliest vectors, end to end.
    kept: Vec<f64>,
    /// The largest part of a new vector along the kept ones. Exact products would leave none.
    stray: f64,
}

impl Recurrence {
    /// A recurrence that keeps its first `kept` vectors of length `size`.
    pub(super) fn new(kept: usize, size: usize) -> Result<Self> {
        Ok(Self { jacobi: Jacobi::default(), kept: linalg::zeroed(kept * size)?, stray: 0.0 })
    }

    /// How far the errors of the operator's products may have moved a node.
    ///
    /// They add a matrix of entries like `stray` to the tridiagonal one, and a random matrix of m rows has a norm of 2√m
    /// times its entries.
    pub(super) fn noise(&self) -> f64 {
        2.0 * (self.jacobi.steps() as f64).sqrt() * self.stray
    }

    /// Turns `next`, the image of `current`, into the next unit vector.
    pub(super) fn advance(&mut self, next: &mut [f64], current: &[f64], previous: &[f64]) {
        if self.jacobi.is_complete() {
            next.fill(0.0);
            return;
        }

        let previous_beta = self.jacobi.beside.last().unwrap_or(&0.0);
        add_scaled(next, -previous_beta, previous);
        let alpha = dot(next, current);
        add_scaled(next, -alpha, current);

        let start = self.jacobi.steps() * current.len();
        let end = start + current.len();
        if end <= self.kept.len() {
            self.kept[start..end].copy_from_slice(current);
            self.stray = self.stray.max(orthogonalize(next, &self.kept[..end]));
        } else {
            // From here on the vectors lose their orthogonality, so what is removed no longer measures the operator.
            orthogonalize(next, &self.kept);
        }

        let Jacobi { diagonal, beside } = &mut self.jacobi;
        diagonal.push(alpha);
        let scale = linalg::largest_magnitude(diagonal).max(linalg::largest_magnitude(beside));
        let beta = linalg::norm(next);
        if beta > EXHAUSTED * scale {
            beside.push(beta);
            linalg::divide(next, beta);
        } else {
            beside.push(0.0);
            next.fill(0.0);
        }
    }
}
