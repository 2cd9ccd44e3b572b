//! The standard traits that lead from an array to a [`Symmetric`], and back to its entries.

use std::ops::Index;

use ndarray::Array2;

use super::{Symmetric, check_finite, rounding, validate};
use crate::error::{Error, Result};
use crate::linalg;

/// Like [`Symmetric::from_array`], but keeps the array's memory where its layout allows.
impl TryFrom<Array2<f64>> for Symmetric {
    type Error = Error;

    fn try_from(array: Array2<f64>) -> Result<Self> {
        validate::check_square(&array)?;
        let mut entries = if array.is_standard_layout() { array } else { linalg::copy(&array)? };
        check_finite(&entries)?;

        let rounding = rounding::of_source(&entries);
        validate::symmetrize(&mut entries)?;
        Ok(Self { entries, levels: Vec::new(), rounding })
    }
}

/// The same as [`Symmetric::into_array`]. Nothing is copied.
///
/// ```
/// use gep::{Symmetric, ndarray::{Array2, array}};
///
/// let array = array![[1.0, 2.0], [2.0, 3.0]];
/// assert_eq!(Array2::from(Symmetric::from_array(&array)?), array);
/// # Ok::<(), gep::Error>(())
/// ```
impl From<Symmetric> for Array2<f64> {
    fn from(matrix: Symmetric) -> Self {
        matrix.into_array()
    }
}

/// Borrows the entries as a row-major array.
///
/// ```
/// use gep::{Symmetric, ndarray::array};
///
/// let matrix = Symmetric::from_array(&array![[1.0, 2.0], [2.0, 3.0]])?;
/// assert_eq!(matrix.as_ref().dot(&array![1.0, 1.0]), array![3.0, 5.0]);
/// # Ok::<(), gep::Error>(())
/// ```
impl AsRef<Array2<f64>> for Symmetric {
    fn as_ref(&self) -> &Array2<f64> {
        &self.entries
    }
}

/// The entry at `[row, column]`. Entries cannot be assigned, since that could break the symmetry.
///
/// ```
/// use gep::{Symmetric, ndarray::array};
///
/// let matrix = Symmetric::from_array(&array![[1.0, 2.0], [2.0, 3.0]])?;
/// assert_eq!(matrix[[0, 1]], 2.0);
/// assert_eq!(matrix[(1, 1)], 3.0);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Panics
///
/// The row or the column is N or more.
impl Index<[usize; 2]> for Symmetric {
    type Output = f64;

    #[inline]
    fn index(&self, index: [usize; 2]) -> &f64 {
        &self.entries[index]
    }
}

/// The entry at `(row, column)`.
///
/// # Panics
///
/// The row or the column is N or more.
impl Index<(usize, usize)> for Symmetric {
    type Output = f64;

    #[inline]
    fn index(&self, index: (usize, usize)) -> &f64 {
        &self.entries[index]
    }
}
