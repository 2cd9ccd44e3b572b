//! When a trial may use single precision.
//!
//! Householder's method finds the exact eigenvalues of A + E, where ‖E‖ ≤ N·u·‖A‖ in the Frobenius norm, to first order
//! in the unit roundoff u. The sums of a Gram matrix with m terms make that √(N·m), if their errors add at random. By
//! Hoffman and Wielandt's theorem, the mean of any k eigenvalues then moves by at most ‖E‖/√k.

use super::windows::Bulk;
use crate::error::Result;
use crate::law::Law;
use crate::linalg::{self, Precision};
use crate::spectrum::Spectrum;

const UNIT_ROUNDOFF: f64 = 0.5 * f32::EPSILON as f64;
/// The least scale of a gap at which nothing that matters underflows in `f32`.
const LEAST_SCALE: f64 = 1e-20;

/// The precision of one trial.
pub(super) struct Rounding {
    /// How far a quantile may move.
    allowed: f64,
    /// The ranks that a quantile is the mean of.
    window: f64,
    /// It starts as the law suggests, and falls back for good on a spectrum that is too large.
    pub(super) precision: Precision,
}

impl Rounding {
    /// For a matrix of this size and law, whose gaps may move by the `share` of their scale.
    pub(super) fn new(share: f64, bulk: &Bulk, law: &Law, size: usize) -> Self {
        let mut rounding =
            Self { allowed: share * bulk.scale, window: bulk.window(size), precision: Precision::Double };
        let norm = law.mean().hypot(law.standard_deviation()) * (size as f64).sqrt();
        if bulk.scale >= LEAST_SCALE && rounding.is_small(size as f64, norm) {
            rounding.precision = Precision::Single;
        }
        rounding
    }

    fn is_small(&self, terms: f64, norm: f64) -> bool {
        terms * UNIT_ROUNDOFF * norm <= self.allowed * self.window.sqrt()
    }

    /// What `solve` gives in the least precision that is enough. `terms` is N, or √(N·m).
    pub(super) fn spectrum(&mut self, terms: f64, solve: impl Fn(Precision) -> Result<Spectrum>) -> Result<Spectrum> {
        if self.precision == Precision::Single
            && let Ok(spectrum) = solve(Precision::Single)
            && self.is_small(terms, linalg::norm(spectrum.eigenvalues()))
        {
            return Ok(spectrum);
        }
        self.precision = Precision::Double;
        solve(Precision::Double)
    }

    /// The spectrum of a row-major symmetric matrix.
    pub(super) fn of_matrix(&mut self, matrix: ndarray::ArrayView2<f64>) -> Result<Spectrum> {
        self.spectrum(matrix.nrows() as f64, |precision| Spectrum::of_matrix(matrix, precision))
    }
}
