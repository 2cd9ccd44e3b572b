//! Random entries in tiles, each with a stream of its own, so that any thread can draw any tile at any time.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, Axis};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use super::Entries;
use crate::error::{Error, Result};
use crate::linalg;

/// The generator inside every sampler. The user's generator gives only a key.
pub(crate) type Stream = Xoshiro256PlusPlus;

/// One of a key's independent streams.
pub(crate) fn stream(key: u64, index: usize) -> Stream {
    // An odd multiplier keeps the streams of neighbouring keys, such as the seeds 1 and 2, apart.
    Stream::seed_from_u64(key.wrapping_add((index as u64).wrapping_mul(0xd134_2543_de82_ef95)))
}

/// The rows and columns of a tile.
pub(super) const TILE: usize = 128;

/// The place of a tile in the lower triangle, counted in tiles from the top left.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) down: usize,
    pub(super) across: usize,
}

impl Tile {
    /// The number of tiles before it, strip after strip.
    pub(super) fn index(self) -> usize {
        self.down * (self.down + 1) / 2 + self.across
    }
}

/// One draw of the unscaled entries of a Wigner matrix. Nothing is stored: a tile is drawn whenever it is asked for.
#[derive(Clone, Debug)]
pub(super) struct Tiles {
    pub(super) size: usize,
    pub(super) entries: Entries,
    pub(super) diagonal_deviation: f64,
    pub(super) key: u64,
}

impl Tiles {
    /// The rows, or columns, of the tiles with this index.
    pub(super) fn span(&self, index: usize) -> Range<usize> {
        index * TILE..self.size.min((index + 1) * TILE)
    }

    /// Draws one tile, a row at a time.
    ///
    /// `write` gets the row of `target` to fill in its memory order, the entries drawn for it, and the (row, column) of the first. On
    /// the diagonal a row ends with its diagonal entry.
    #[inline]
    pub(super) fn draw<T>(
        &self,
        Tile { down, across }: Tile,
        mut target: ArrayViewMut2<T>,
        write: impl Fn(&mut [T], &[f64], (usize, usize)) -> Result<()>,
    ) -> Result<()> {
        let mut rng = stream(self.key, Tile { down, across }.index());
        let mut buffer = [0.0; TILE];

        for (offset, target) in target.rows_mut().into_iter().enumerate() {
            let length = if down == across { offset + 1 } else { TILE };
            let draws = &mut buffer[..length];
            self.entries.fill(draws, &mut rng);
            if down == across {
                draws[offset] *= self.diagonal_deviation;
            }

            let target = target.split_at(Axis(0), length).0.into_slice_memory_order().expect("rows are contiguous");
            let place = (down * TILE + offset, across * TILE);
            write(target, draws, place).map_err(blame_the_draw)?;
        }
        Ok(())
    }
}

/// Where σ failed on a draw that was not finite itself, the fault is the entry law's.
fn blame_the_draw(error: Error) -> Error {
    match error {
        Error::NonFiniteImage { row, column, x, .. } if !x.is_finite() => {
            Error::NonFiniteEntry { row, column, value: x }
        }
        other => other,
    }
}

/// A row-major matrix of independent standard normal entries.
pub(crate) fn gaussian_matrix<R: Rng + ?Sized>(rows: usize, columns: usize, rng: &mut R) -> Result<Array2<f64>> {
    let key = rng.next_u64();
    let mut matrix = linalg::zeros(rows, columns)?;

    let chunks = linalg::flat_mut(&mut matrix).par_chunks_mut(TILE * TILE).enumerate();
    chunks.for_each(|(index, chunk)| Entries::Gaussian.fill(chunk, &mut stream(key, index)));
    Ok(matrix)
}
