//! Symmetric matrices, and the two ways to apply a function to one.

mod convert;
mod entrywise;
mod operator;
mod rounding;
mod spectral;
mod split;
mod validate;

pub(crate) use entrywise::{Diagonal, map_row};
use ndarray::{Array2, ArrayRef2, ArrayView2, Zip};
pub(crate) use operator::check_images;
pub use operator::{FnOperator, Operator};
pub use spectral::Eigen;
pub use split::Split;
pub(crate) use validate::check_finite;

use crate::error::{self, Error, Result};
use crate::linalg::{self, Precision};
use crate::spectrum::Spectrum;

/// A dense real matrix that is square, finite and exactly symmetric.
///
/// ```
/// use gep::{Symmetric, ndarray::array};
///
/// let matrix = Symmetric::from_array(&array![[0.0, 1.0], [1.0, 0.0]])?;
/// assert_eq!(matrix.times(2.0)?.spectrum()?.eigenvalues().len(), 2);
/// assert_eq!(matrix.plus(&matrix)?.view()[[0, 1]], 2.0);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// Every operation that makes a matrix returns an error, not an abort, if there is no memory for it.
#[derive(Clone, Debug)]
pub struct Symmetric {
    /// Row-major.
    entries: Array2<f64>,
    /// For a draw from a discrete law, the values of √N times an entry, in ascending order.
    levels: Vec<f64>,
    /// How far a source in `f32` may have moved the eigenvalues. It is 0 for every other source.
    rounding: f64,
}

impl PartialEq for Symmetric {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Symmetric {
    /// Copies an array in any memory order.
    ///
    /// Mirrored entries that differ by rounding, even that of `f32`, are averaged. They may differ by 1e-5 of the
    /// largest entries in their rows.
    ///
    /// Entries that were computed in `f32` are recognised by their bits, even if they were all scaled afterwards. The
    /// eigenvalues are then taken to be only as exact as `f32` makes them, so a singular covariance keeps its null space.
    ///
    /// # Errors
    ///
    /// The array is empty, not square or larger than [`MAX_SIZE`](crate::MAX_SIZE), or an entry is not finite or
    /// differs from its mirror image by more than that.
    pub fn from_array(array: &ArrayRef2<f64>) -> Result<Self> {
        validate::check_square(array)?;
        Self::try_from(linalg::copy(array)?)
    }

    /// Wraps a row-major array that is symmetric by construction, but may have overflowed.
    pub(crate) fn from_computed(entries: Array2<f64>) -> Result<Self> {
        check_finite(&entries).map_err(|_| Error::Overflow { name: "an entry of the result" })?;
        Ok(Self { entries, levels: Vec::new(), rounding: 0.0 })
    }

    /// Completes a row-major array whose lower triangle is finite.
    pub(crate) fn from_lower(mut entries: Array2<f64>, levels: Vec<f64>) -> Self {
        linalg::mirror_lower(entries.view_mut());
        Self { entries, levels, rounding: 0.0 }
    }

    /// The number of rows, N.
    pub fn size(&self) -> usize {
        self.entries.nrows()
    }

    /// The entries.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.entries.view()
    }

    /// The entries, as an owned row-major array.
    pub fn into_array(self) -> Array2<f64> {
        self.entries
    }

    pub(crate) fn row(&self, index: usize) -> &[f64] {
        self.entries.row(index).to_slice().expect("rows are contiguous")
    }

    /// The matrix with its diagonal set to zero.
    pub fn with_zero_diagonal(mut self) -> Self {
        self.entries.diag_mut().fill(0.0);
        self
    }

    /// The eigenvalues, each within max(1e-13, Nε)·‖M‖₂, in 4N³/3 operations and room for one more matrix.
    ///
    /// ```
    /// let matrix = gep::Symmetric::from_array(&gep::ndarray::array![[2.0, 1.0], [1.0, 2.0]])?;
    /// let esd = matrix.spectrum()?;
    /// assert!((esd.eigenvalues()[0] - 1.0).abs() < 1e-13 && (esd.eigenvalues()[1] - 3.0).abs() < 1e-13);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An eigenvalue overflows, or the back end's answer does not match the matrix's trace and Frobenius norm.
    pub fn spectrum(&self) -> Result<Spectrum> {
        Spectrum::with_rounding(&linalg::eigenvalues(self.view())?, self.rounding)
    }

    /// [`Self::spectrum`], in single precision if that is wanted and resolves the bulk.
    pub(crate) fn spectrum_in(&self, precision: Precision) -> Result<Spectrum> {
        Spectrum::resolved(precision, |precision| match precision {
            Precision::Single => Spectrum::of_matrix(self.view(), precision),
            Precision::Double => self.spectrum(),
        })
    }

    /// The sum of two matrices.
    ///
    /// # Errors
    ///
    /// The sizes differ, or an entry overflows.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        self.combine(1.0, other, 1.0)
    }

    /// The difference of two matrices.
    ///
    /// # Errors
    ///
    /// The sizes differ, or an entry overflows.
    pub fn minus(&self, other: &Self) -> Result<Self> {
        self.combine(1.0, other, -1.0)
    }

    /// A scalar multiple.
    ///
    /// # Errors
    ///
    /// The factor is not finite, or an entry overflows.
    pub fn times(&self, factor: f64) -> Result<Self> {
        self.combine(error::finite("the factor", factor)?, self, 0.0)
    }

    /// `factor · self + other_factor · other`.
    pub(crate) fn combine(&self, factor: f64, other: &Self, other_factor: f64) -> Result<Self> {
        error::same_size("the size of the second matrix", self.size(), other.size())?;
        let mut entries = linalg::zeros(self.size(), self.size())?;
        Zip::from(&mut entries)
            .and(&self.entries)
            .and(&other.entries)
            .for_each(|sum, a, b| *sum = factor * a + other_factor * b);

        let rounding = factor.abs() * self.rounding + other_factor.abs() * other.rounding;
        Ok(Self { rounding, ..Self::from_computed(entries)? })
    }

    /// UMUᵀ, for any U with N columns. An orthogonal U keeps the spectrum.
    ///
    /// # Errors
    ///
    /// U has another number of columns or no rows, an entry of U is not finite, or the result overflows.
    pub fn conjugated(&self, by: &ArrayRef2<f64>) -> Result<Self> {
        error::same_size("the number of columns of U", self.size(), by.ncols())?;
        let by = linalg::copy(by)?;
        check_finite(&by)?;

        let half = linalg::product(by.view(), self.view())?;
        let product = Self::from_computed(linalg::symmetric_product(1.0, half.view(), by.view())?)?;
        Ok(Self { rounding: self.rounding_after(&by), ..product })
    }
}
