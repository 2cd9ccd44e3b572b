//! The spectra of computed matrices, in either precision.

use ndarray::ArrayView2;

use super::Spectrum;
use crate::error::Result;
use crate::linalg::{self, Precision, Real, SINGLE_RESOLUTION, Triangle};

/// Single precision resolves a bulk if its resolution is below this share of the distance between the quartiles.
const COARSEST: f64 = 0.05;
/// The share of the eigenvalues that may lie within the resolution of 0. More are a band of their own.
const MOST_LOST: f64 = 0.1;
/// Below this, entries lose digits to the range of `f32`.
const LEAST_SINGLE: f64 = 1e-30;

impl Spectrum {
    /// The spectrum of a matrix of this size, which is the `triangle` and then zeros.
    pub(crate) fn of_triangle<T: Real>(triangle: Triangle<T>, size: usize) -> Result<Self> {
        let mut eigenvalues = triangle.eigenvalues()?;
        eigenvalues.resize(size, 0.0);
        let relative = SINGLE_RESOLUTION * T::epsilon().widen() / f64::from(f32::EPSILON);
        Self::with_rounding(&eigenvalues, relative * linalg::largest_magnitude(&eigenvalues))
    }

    /// The spectrum of a row-major symmetric matrix.
    pub(crate) fn of_matrix(matrix: ArrayView2<f64>, precision: Precision) -> Result<Self> {
        match precision {
            Precision::Single => Self::of_triangle(Triangle::<f32>::of(matrix)?, matrix.nrows()),
            Precision::Double => Self::of_triangle(Triangle::<f64>::of(matrix)?, matrix.nrows()),
        }
    }

    /// The spectrum of FFᵀ/m for a contiguous N × m matrix F. That of a tall F is the spectrum of FᵀF/m, and zeros.
    pub(crate) fn of_gram(features: ArrayView2<f64>, precision: Precision) -> Result<Self> {
        let (rows, columns) = features.dim();
        let factor = (columns as f64).recip();
        let wide = if rows <= columns { features } else { features.reversed_axes() };
        match precision {
            Precision::Single => {
                Self::of_triangle(Triangle::<f32>::gram(factor, linalg::narrowed(wide, 1.0)?.view())?, rows)
            }
            Precision::Double => Self::of_triangle(Triangle::gram(factor, wide)?, rows),
        }
    }

    /// What `solve` gives in the `wanted` precision. Where single precision overflows or loses the bulk in its rounding,
    /// it is what `solve` gives in double.
    pub(crate) fn resolved(wanted: Precision, solve: impl Fn(Precision) -> Result<Self>) -> Result<Self> {
        match solve(wanted) {
            Ok(spectrum) if wanted == Precision::Double || spectrum.resolves_bulk() => Ok(spectrum),
            Err(error) if wanted == Precision::Double => Err(error),
            _ => solve(Precision::Double),
        }
    }

    /// The exact zeros of a Gram matrix do not count.
    fn resolves_bulk(&self) -> bool {
        let solved: Vec<f64> = self.eigenvalues.iter().copied().filter(|&value| value != 0.0).collect();
        let Some(upper_quartile) = solved.get(3 * solved.len() / 4) else { return false };
        let resolution = self.resolution.max(LEAST_SINGLE);
        let lost = solved.iter().filter(|value| value.abs() <= resolution).count();
        resolution <= COARSEST * (upper_quartile - solved[solved.len() / 4])
            && lost as f64 <= MOST_LOST * solved.len() as f64
    }
}
