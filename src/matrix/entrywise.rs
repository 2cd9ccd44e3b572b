//! A function applied to each entry of a matrix, or to each pair of entries of two.

use rayon::prelude::*;

use super::Symmetric;
use crate::error::{self, Error, Result};
use crate::linalg;
use crate::sigma::{Batch, SyncBatch};

/// What an entrywise map does with the diagonal.
#[derive(Clone, Copy)]
pub(crate) enum Diagonal {
    Mapped,
    Zero,
}

/// Takes a row's index, writes its entries, and may use a scratch row of the same length.
type RowWriter<'a> = &'a (dyn Fn(usize, &mut [f64], &mut [f64]) -> Result<()> + Sync);

/// The least number of rows that repays a job of its own.
const JOB_ROWS: usize = 64;

impl Symmetric {
    /// σ(√N·X)/√N, entry by entry: the matrix that the principle is about.
    ///
    /// σ sees entries of order one. Where X was drawn from a discrete law, or √N·X holds whole numbers, σ sees those
    /// values exactly, although √N·(1/√N) need not round to 1.
    ///
    /// ```
    /// use gep::{Symmetric, activation::relu, ndarray::array};
    ///
    /// let x = Symmetric::from_array(&array![[0.5, -1.0], [-1.0, 2.0]])?;
    /// let y = x.entrywise_scaled(relu)?;
    /// assert!((&y.view() - &array![[0.5, 0.0], [0.0, 2.0]]).iter().all(|gap| gap.abs() < 1e-15));
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// σ is not finite on an entry.
    pub fn entrywise_scaled(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Self> {
        self.map_scaled(&sigma, Diagonal::Mapped)
    }

    /// [`Self::entrywise_scaled`] with a zero diagonal, on which σ is never called.
    pub(crate) fn off_diagonal_scaled(&self, sigma: SyncBatch) -> Result<Self> {
        self.map_scaled(sigma, Diagonal::Zero)
    }

    pub(crate) fn map_scaled(&self, sigma: SyncBatch, diagonal: Diagonal) -> Result<Self> {
        self.map_lower(&*self.unscaling(), sigma, (self.size() as f64).sqrt(), diagonal)
    }

    /// The map from an entry to √N times it.
    fn unscaling(&self) -> Box<dyn Batch + Sync + '_> {
        let root = (self.size() as f64).sqrt();
        if self.levels.is_empty() {
            return Box::new(move |entry: f64| round_off(entry * root));
        }

        // Look each entry up among the values of its discrete law, so that σ sees that value exactly.
        let scaled: Vec<f64> = self.levels.iter().map(|level| level / root).collect();
        Box::new(move |entry: f64| match scaled.binary_search_by(|level| level.total_cmp(&entry)) {
            Ok(index) => self.levels[index],
            Err(_) => round_off(entry * root),
        })
    }

    /// σ(Xᵢⱼ), entry by entry. The entries of a Wigner matrix are small, so this sees σ only near 0.
    ///
    /// # Errors
    ///
    /// σ is not finite on an entry.
    pub fn entrywise_unscaled(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Self> {
        self.map_lower(&|entry| entry, &sigma, 1.0, Diagonal::Mapped)
    }

    /// σ(√N·X, √N·Y)/√N, entry by entry, where Y is `other`. σ sees the entries as in [`Self::entrywise_scaled`].
    ///
    /// ```
    /// use gep::{Symmetric, ndarray::Array2};
    ///
    /// let x = Symmetric::from_array(&Array2::from_elem((4, 4), 1.5))?;
    /// let y = Symmetric::from_array(&Array2::eye(4))?;
    /// assert_eq!(x.entrywise_scaled_with(&y, |x, y| x * y)?, y.times(3.0)?);
    /// assert_eq!(x.entrywise_unscaled_with(&y, |x, y| x * y)?, y.times(1.5)?);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The sizes differ, or σ is not finite on a pair of entries.
    pub fn entrywise_scaled_with(&self, other: &Self, sigma: impl Fn(f64, f64) -> f64 + Sync) -> Result<Self> {
        self.zip_scaled(other, sigma, Diagonal::Mapped)
    }

    /// [`Self::entrywise_scaled_with`] with a zero diagonal, on which σ is never called.
    pub(crate) fn off_diagonal_scaled_with(
        &self,
        other: &Self,
        sigma: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<Self> {
        self.zip_scaled(other, sigma, Diagonal::Zero)
    }

    /// σ(Xᵢⱼ, Yᵢⱼ), entry by entry, where Y is `other`.
    ///
    /// # Errors
    ///
    /// The sizes differ, or σ is not finite on a pair of entries.
    pub fn entrywise_unscaled_with(&self, other: &Self, sigma: impl Fn(f64, f64) -> f64 + Sync) -> Result<Self> {
        let unchanged: SyncBatch = &|entry| entry;
        self.zip_lower(other, [unchanged; 2], sigma, 1.0, Diagonal::Mapped)
    }

    fn zip_scaled(&self, other: &Self, sigma: impl Fn(f64, f64) -> f64 + Sync, diagonal: Diagonal) -> Result<Self> {
        self.zip_lower(other, [&*self.unscaling(), &*other.unscaling()], sigma, (self.size() as f64).sqrt(), diagonal)
    }

    /// σ(input(entry))/divisor, with σ called once for each entry of the lower triangle.
    fn map_lower(&self, input: SyncBatch, sigma: SyncBatch, divisor: f64, diagonal: Diagonal) -> Result<Self> {
        let mapped = Self::from_rows(self.size(), diagonal, &|row, outputs, inputs| {
            input.map(inputs, &self.row(row)[..outputs.len()]);
            map_row(outputs, inputs, sigma, divisor, (row, 0))
        })?;
        Ok(mapped.derived_from(self))
    }

    /// The same for two matrices, each with its own map to σ's input.
    fn zip_lower(
        &self,
        other: &Self,
        inputs: [SyncBatch; 2],
        sigma: impl Fn(f64, f64) -> f64 + Sync,
        divisor: f64,
        diagonal: Diagonal,
    ) -> Result<Self> {
        error::same_size("the size of the second matrix", self.size(), other.size())?;
        let mapped = Self::from_rows(self.size(), diagonal, &|row, outputs, seconds| {
            inputs[0].map(outputs, &self.row(row)[..seconds.len()]);
            inputs[1].map(seconds, &other.row(row)[..outputs.len()]);
            outputs.iter_mut().zip(seconds).for_each(|(entry, y)| *entry = sigma(*entry, *y) / divisor);

            let failure = outputs.iter().position(|value| !value.is_finite());
            failure.map_or(Ok(()), |column| Err(Error::NonFiniteEntry { row, column, value: outputs[column] }))
        })?;
        Ok(mapped.derived_from(if other.rounding > self.rounding { other } else { self }))
    }

    /// The matrix whose lower triangle is written row by row, in parallel. The error is that of the first row that fails.
    fn from_rows(size: usize, diagonal: Diagonal, write: RowWriter) -> Result<Self> {
        let mut entries = linalg::zeros(size, size)?;

        let write_row = |scratch: &mut Vec<f64>, (row, outputs): (usize, &mut [f64])| {
            let length = match diagonal {
                Diagonal::Mapped => row + 1,
                Diagonal::Zero => row,
            };
            write(row, &mut outputs[..length], &mut scratch[..length]).err()
        };
        let rows = linalg::flat_mut(&mut entries).par_chunks_mut(size).enumerate().with_min_len(JOB_ROWS);
        let first_failure = rows.map_init(|| vec![0.0; size], write_row).find_map_first(|failure| failure);

        match first_failure {
            Some(error) => Err(error),
            None => Ok(Self::from_lower(entries, Vec::new())),
        }
    }
}

/// Writes σ(input)/divisor along a row whose first entry is at this (row, column).
pub(crate) fn map_row(
    outputs: &mut [f64],
    inputs: &[f64],
    sigma: SyncBatch,
    divisor: f64,
    (row, first): (usize, usize),
) -> Result<()> {
    if sigma.map(outputs, inputs) {
        if divisor != 1.0 {
            linalg::divide(outputs, divisor);
        }
        return Ok(());
    }

    let index = outputs.iter().position(|value| !value.is_finite()).expect("one was seen");
    Err(Error::NonFiniteImage { row, column: first + index, x: inputs[index], value: outputs[index] })
}

/// The nearest number of 33 significant bits, if `x` is within two units in the last place of it.
///
/// This undoes the rounding of a division and a multiplication by √N, for whole numbers and other short ones.
#[inline(always)]
fn round_off(x: f64) -> f64 {
    /// The last 20 of the 53 significant bits.
    const LOW_BITS: u64 = (1 << 20) - 1;
    /// Units in the last place: one for each of the two operations.
    const SLACK: u64 = 2;

    let shifted = x.to_bits().wrapping_add(SLACK);
    if shifted & LOW_BITS <= 2 * SLACK { f64::from_bits(shifted & !LOW_BITS) } else { x }
}
