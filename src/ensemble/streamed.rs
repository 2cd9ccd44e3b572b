//! σ of a Wigner matrix too large to store.

use std::fmt;

use ndarray::{Array2, ArrayView2, s};
use rand::Rng;
use rayon::prelude::*;

use super::Entries;
use super::tiles::{TILE, Tile, Tiles};
use crate::error::{self, Result};
use crate::linalg::{self, multiply};
use crate::matrix::{Operator, map_row};
use crate::ranks::Share;

/// The matrix σ(√N·X)/√N as an [`Operator`], with its entries drawn again for each product.
///
/// It is the matrix that [`Goe`](super::Goe) or [`Wigner`](super::Wigner), then `entrywise_scaled`, make from the same
/// state of the generator. A product costs N²/2 draws and calls of σ, and memory for a few blocks of vectors.
///
/// ```
/// use gep::{Goe, Streamed, activation::tanh, ndarray::Array2, prelude::*};
/// use gep::rand::rngs::ChaCha8Rng;
///
/// let streamed = Streamed::goe(150, tanh, &mut ChaCha8Rng::seed_from_u64(1))?;
/// let dense = Goe::new(150)?.sample(&mut ChaCha8Rng::seed_from_u64(1)).entrywise_scaled(tanh)?;
/// let gaps = streamed.apply(Array2::eye(150).view())? - dense.view();
/// assert!(gaps.iter().all(|gap| gap.abs() < 1e-15));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone)]
pub struct Streamed<F> {
    tiles: Tiles,
    sigma: F,
}

impl<F> fmt::Debug for Streamed<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamed").field("tiles", &self.tiles).finish_non_exhaustive()
    }
}

/// The largest N.
const MAX_SIZE: usize = 1_000_000;
/// A product is summed in this many parts, in a fixed order, whatever the number of threads.
const PARTS: usize = 16;

impl<F: Fn(f64) -> f64 + Sync> Streamed<F> {
    /// Draws σ of a GOE.
    ///
    /// # Errors
    ///
    /// The size is 0 or above 10⁶.
    pub fn goe<R: Rng + ?Sized>(size: usize, sigma: F, rng: &mut R) -> Result<Self> {
        Self::wigner(size, Entries::Gaussian, 2.0, sigma, rng)
    }

    /// Draws σ of a Wigner matrix. A `diagonal_variance` of 1 is that of [`Wigner::new`](super::Wigner::new).
    ///
    /// # Errors
    ///
    /// The size is 0 or above 10⁶, or the variance or the entry law's parameter is out of range.
    pub fn wigner<R: Rng + ?Sized>(
        size: usize,
        entries: Entries,
        diagonal_variance: f64,
        sigma: F,
        rng: &mut R,
    ) -> Result<Self> {
        error::count("the size of the matrix", size, MAX_SIZE)?;
        entries.validate()?;
        let diagonal_deviation = super::check_diagonal_variance(diagonal_variance)?.sqrt();

        let tiles = Tiles { size, entries, diagonal_deviation, key: rng.next_u64() };
        Ok(Self { tiles, sigma })
    }

    /// The product with a share of the tiles in every [`PARTS`]-th strip, from `first`, and with their mirror images.
    fn apply_part(&self, first: usize, share: Share, vectors: &Array2<f64>) -> Result<Array2<f64>> {
        let size = self.tiles.size;
        let factor = (size as f64).sqrt().recip();
        let write = |row: &mut [f64], draws: &[f64], place| map_row(row, draws, &self.sigma, 1.0, place);

        let mut sum = linalg::zeros(size, vectors.ncols())?;
        let mut buffer = Array2::zeros((TILE, TILE));
        for down in (first..size.div_ceil(TILE)).step_by(PARTS) {
            for across in (0..=down).filter(|&across| share.holds(Tile { down, across }.index())) {
                let rows = self.tiles.span(down);
                let columns = self.tiles.span(across);
                let mut tile = buffer.slice_mut(s![..rows.len(), ..columns.len()]);
                self.tiles.draw(Tile { down, across }, tile.view_mut(), write)?;

                // A tile on the diagonal holds its own mirror image. Any other is used again, transposed.
                if down == across {
                    linalg::mirror_lower(tile.view_mut());
                } else {
                    let mirrored_rows = sum.slice_mut(s![columns.clone(), ..]);
                    multiply(mirrored_rows, factor, tile.t(), vectors.slice(s![rows.clone(), ..]));
                }
                multiply(sum.slice_mut(s![rows, ..]), factor, tile.view(), vectors.slice(s![columns, ..]));
            }
        }
        Ok(sum)
    }
}

impl<F: Fn(f64) -> f64 + Sync> Operator for Streamed<F> {
    fn size(&self) -> usize {
        self.tiles.size
    }

    fn fingerprint(&self) -> String {
        format!("{self:?}")
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        self.apply_share(vectors, Share::WHOLE)
    }

    /// Each process draws some of the tiles.
    fn apply_share(&self, vectors: ArrayView2<f64>, share: Share) -> Result<Array2<f64>> {
        error::same_size("the length of the vectors", self.tiles.size, vectors.nrows())?;
        linalg::check_usable()?;
        let _guard = linalg::SingleThreaded::new();

        let vectors = linalg::copy(&vectors)?;
        let mut sum = linalg::zeros(vectors.nrows(), vectors.ncols())?;

        // Each part has a sum of its own, so only one part for each thread is in memory at a time.
        let parts: Vec<usize> = (0..PARTS.min(self.tiles.size.div_ceil(TILE))).collect();
        for batch in parts.chunks(rayon::current_num_threads()) {
            for part in batch.par_iter().map(|&first| self.apply_part(first, share, &vectors)).collect::<Vec<_>>() {
                sum += &part?;
            }
        }
        Ok(sum)
    }
}
