//! The spectrum of a GOE in O(N) memory.

use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};
use rayon::prelude::*;

use super::{impl_distribution, stream};
use crate::error::{self, Result};
use crate::linalg::{self, Tridiagonal};
use crate::spectrum::{Histogram, Spectrum};

/// Tridiagonal matrices whose eigenvalues have exactly the law of a [`Goe`](super::Goe)'s.
///
/// Reflecting a GOE to tridiagonal form leaves independent entries: N(0, 2) on the diagonal and χ with N − 1, …, 1
/// degrees of freedom beside it, all divided by √N. The entries are not those of a GOE, so σ cannot be applied to them.
///
/// ```
/// use gep::{Law, TridiagonalGoe, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let matrix = TridiagonalGoe::new(5000)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// assert!(matrix.spectrum()?.ks_distance(&Law::semicircle(1.0)?) < 0.002);
/// assert_eq!(matrix.histogram(100)?.counts().iter().sum::<usize>(), 5000);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TridiagonalGoe {
    size: usize,
}

impl TridiagonalGoe {
    /// The largest N.
    pub const MAX_SIZE: usize = 100_000_000;

    /// The N × N ensemble.
    ///
    /// # Errors
    ///
    /// The size is 0 or above [`Self::MAX_SIZE`].
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self { size: error::count("the size of the matrix", size, Self::MAX_SIZE)? })
    }

    /// Draws a matrix, in O(N) operations.
    ///
    /// # Errors
    ///
    /// There is no memory for it.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<TridiagonalMatrix> {
        /// The rows that are drawn from one stream. It is fixed, so that the draw does not depend on the threads.
        const CHUNK: usize = 4096;

        let key = rng.next_u64();
        let size = self.size as f64;
        let mut diagonal = linalg::zeroed(self.size)?;
        let mut beside = linalg::zeroed(self.size)?;

        let chunks = diagonal.par_chunks_mut(CHUNK).zip(beside.par_chunks_mut(CHUNK));
        chunks.enumerate().for_each(|(index, (diagonal, beside))| {
            let mut rng = stream(key, index);
            for (row, (diagonal, beside)) in (index * CHUNK..).zip(diagonal.iter_mut().zip(beside)) {
                *diagonal = (2.0 / size).sqrt() * rng.sample::<f64, _>(StandardNormal);
                // The last row has no degrees of freedom, and nothing beside it.
                let freedom = size - 1.0 - row as f64;
                *beside = ChiSquared::new(freedom).map_or(0.0, |law| (rng.sample(law) / size).sqrt());
            }
        });

        beside.pop();
        Ok(TridiagonalMatrix(Tridiagonal::new(diagonal, beside)))
    }
}

impl_distribution!(TridiagonalGoe => TridiagonalMatrix);

/// A draw from [`TridiagonalGoe`].
#[derive(Clone, Debug, PartialEq)]
pub struct TridiagonalMatrix(Tridiagonal);

impl TridiagonalMatrix {
    /// The largest N for [`Self::spectrum`].
    pub const MAX_SPECTRUM_SIZE: usize = 1_000_000;

    pub(crate) fn check_spectrum_size(size: usize) -> Result<usize> {
        error::at_most("the size for a whole spectrum", size, Self::MAX_SPECTRUM_SIZE)
    }

    /// The N entries on the diagonal.
    pub fn diagonal(&self) -> &[f64] {
        self.0.diagonal()
    }

    /// The N − 1 entries beside the diagonal.
    pub fn off_diagonal(&self) -> &[f64] {
        self.0.beside()
    }

    /// All eigenvalues, in O(N²) operations.
    ///
    /// # Errors
    ///
    /// N is above [`Self::MAX_SPECTRUM_SIZE`].
    pub fn spectrum(&self) -> Result<Spectrum> {
        Self::check_spectrum_size(self.diagonal().len())?;
        Spectrum::from_eigenvalues(&self.0.eigenvalues())
    }

    /// An exact histogram by Sturm counts, in O(N) operations a bin. It spans a little more than the spectrum.
    ///
    /// # Errors
    ///
    /// There are no bins, or more than [`Histogram::MAX_BINS`].
    pub fn histogram(&self, bins: usize) -> Result<Histogram> {
        Histogram::new(self.0.bounds(), bins, self.diagonal().len(), |edges| self.0.count_below(edges))
    }
}
