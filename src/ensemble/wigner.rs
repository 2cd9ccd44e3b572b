//! Dense Wigner matrices.

use std::iter::zip;

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rand::Rng;
use rayon::prelude::*;

use super::tiles::{TILE, Tile, Tiles};
use super::{Entries, impl_distribution};
use crate::error::{self, Result};
use crate::linalg::{self, Precision, Real, Triangle};
use crate::matrix::{Symmetric, map_row};
use crate::sigma::SyncBatch;
use crate::spectrum::Spectrum;

/// Symmetric matrices ξ/√N, with independent entries ξ on and above the diagonal.
///
/// ```
/// use gep::{Entries, Wigner, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let signs = Wigner::new(100, Entries::Rademacher)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// assert!(signs.view().iter().all(|entry| entry.abs() == 0.1));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Wigner {
    size: usize,
    entries: Entries,
    diagonal_variance: f64,
}

impl Wigner {
    /// The N × N ensemble whose diagonal has the same law as the other entries.
    ///
    /// # Errors
    ///
    /// The size is 0 or above [`MAX_SIZE`](crate::MAX_SIZE), or the entry law's parameter is out of range.
    pub fn new(size: usize, entries: Entries) -> Result<Self> {
        linalg::check_shape(size, size)?;
        entries.validate()?;
        Ok(Self { size, entries, diagonal_variance: 1.0 })
    }

    /// Scales the diagonal of ξ to this variance: 0 for a zero diagonal, 2 for that of a GOE.
    ///
    /// # Errors
    ///
    /// The variance is negative or not finite.
    pub fn with_diagonal_variance(self, variance: f64) -> Result<Self> {
        Ok(Self { diagonal_variance: check_diagonal_variance(variance)?, ..self })
    }

    /// The number of rows, N.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The law of the entries of ξ.
    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    /// The variance on the diagonal of ξ.
    pub fn diagonal_variance(&self) -> f64 {
        self.diagonal_variance
    }

    /// Draws a matrix.
    ///
    /// # Errors
    ///
    /// There is no memory for it, or the user's entry law gives NaN or an infinity.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Symmetric> {
        self.sample_at(self.size, rng)
    }

    /// Draws a matrix of any size.
    pub(crate) fn sample_at<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Symmetric> {
        let levels = self.entries.atoms().into_iter().map(|(value, _)| value).collect();
        Ok(Symmetric::from_lower(self.draw_lower(size, &|x| x, rng.next_u64())?, levels))
    }

    /// Draws σ(√N·X)/√N without storing X.
    pub(crate) fn sample_image<R: Rng + ?Sized>(&self, sigma: SyncBatch, rng: &mut R) -> Result<Symmetric> {
        Ok(Symmetric::from_lower(self.draw_lower(self.size, sigma, rng.next_u64())?, Vec::new()))
    }

    /// The spectrum of [`Self::sample_image`], which is drawn straight into the solver's triangle.
    pub(crate) fn image_spectrum(&self, sigma: SyncBatch, precision: Precision, key: u64) -> Result<Spectrum> {
        Spectrum::resolved(precision, |precision| match precision {
            Precision::Single => Spectrum::of_triangle(self.draw_triangle::<f32>(sigma, key)?, self.size),
            Precision::Double => Spectrum::of_triangle(self.draw_triangle::<f64>(sigma, key)?, self.size),
        })
    }

    /// With its rows and columns in reverse order, the lower triangle is the upper one that the solver reads.
    fn draw_triangle<T: Real>(&self, sigma: SyncBatch, key: u64) -> Result<Triangle<T>> {
        let mut triangle = Triangle::new(self.size)?;
        let factor = (self.size as f64).sqrt().recip();
        self.draw_into(triangle.square_mut().slice_move(s![..;-1, ..;-1]), key, |row, draws, place| {
            let mut outputs = [0.0; TILE];
            let outputs = &mut outputs[..draws.len()];
            map_row(outputs, draws, sigma, 1.0, place)?;
            linalg::vectorized(
                #[inline(always)]
                || zip(row, outputs.iter().rev()).for_each(|(entry, output)| *entry = T::narrow(factor * output)),
            );
            Ok(())
        })?;
        Ok(triangle)
    }

    /// The lower triangle of σ(ξ)/√N.
    fn draw_lower(&self, size: usize, sigma: SyncBatch, key: u64) -> Result<Array2<f64>> {
        let divisor = (size as f64).sqrt();
        let mut matrix = linalg::zeros(size, size)?;
        self.draw_into(matrix.view_mut(), key, |row, draws, place| map_row(row, draws, sigma, divisor, place))?;
        Ok(matrix)
    }

    /// Draws all tiles of a square matrix's lower triangle. `write` is as for [`Tiles::draw`].
    fn draw_into<T: Real>(
        &self,
        mut matrix: ArrayViewMut2<T>,
        key: u64,
        write: impl Fn(&mut [T], &[f64], (usize, usize)) -> Result<()> + Sync,
    ) -> Result<()> {
        let diagonal_deviation = self.diagonal_variance.sqrt();
        let tiles = Tiles { size: matrix.nrows(), entries: self.entries.clone(), diagonal_deviation, key };

        let strips = matrix.axis_chunks_iter_mut(Axis(0), TILE).into_par_iter().enumerate();
        let failure = strips.with_max_len(1).find_map_first(|(down, mut strip)| {
            let draw_tile =
                |across| tiles.draw(Tile { down, across }, strip.slice_mut(s![.., tiles.span(across)]), &write);
            (0..=down).try_for_each(draw_tile).err()
        });
        failure.map_or(Ok(()), Err)
    }
}

impl_distribution!(Wigner => Symmetric);

/// The `variance`, if the diagonal of a Wigner matrix can have it.
pub(crate) fn check_diagonal_variance(variance: f64) -> Result<f64> {
    error::non_negative("the diagonal's variance", variance)
}

/// The Gaussian orthogonal ensemble: variance 1/N off the diagonal and 2/N on it.
///
/// ```
/// use gep::{Goe, Law, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let x = Goe::new(200)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// assert!(x.spectrum()?.ks_distance(&Law::semicircle(1.0)?) < 0.03);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Goe {
    size: usize,
}

impl Goe {
    /// The N × N ensemble.
    ///
    /// # Errors
    ///
    /// The size is 0 or above [`MAX_SIZE`](crate::MAX_SIZE).
    pub fn new(size: usize) -> Result<Self> {
        linalg::check_shape(size, size).map(|()| Self { size })
    }

    /// The number of rows, N.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Draws a matrix.
    ///
    /// # Errors
    ///
    /// There is no memory for it.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Symmetric> {
        Wigner::from(*self).try_sample(rng)
    }
}

impl From<Goe> for Wigner {
    fn from(Goe { size }: Goe) -> Self {
        Self { size, entries: Entries::Gaussian, diagonal_variance: 2.0 }
    }
}

impl_distribution!(Goe => Symmetric);
