//! Draws of a profile's matrix and of its Gaussian twin. Each row has a stream of its own, so one seed gives one matrix on
//! any number of threads.

use ndarray::Array2;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Profile;
use crate::ensemble::stream;
use crate::error::Result;
use crate::linalg;
use crate::matrix::{Symmetric, map_row};
use crate::model::Coefficients;
use crate::sigma::SyncBatch;

/// σ(m + s·g)/√N, for blocks of these sizes.
pub(super) fn nonlinear<R: Rng + ?Sized>(
    profile: &Profile,
    sigma: SyncBatch,
    sizes: &[usize],
    rng: &mut R,
) -> Result<Symmetric> {
    let input = |pair: [usize; 2], g: f64| profile.input.of(profile.means[pair] + profile.deviations[pair] * g);
    draw([rng.next_u64()], sizes, |pair, [g]| input(pair, g), sigma)
}

/// (mean + α·s·g + β·noise)/√N, with the g that [`nonlinear`] draws from the same generator.
pub(super) fn twin<R: Rng + ?Sized>(
    profile: &Profile,
    blocks: &Array2<Coefficients>,
    rng: &mut R,
) -> Result<Symmetric> {
    let entry = |pair: [usize; 2], [g, noise]: [f64; 2]| {
        let block = &blocks[pair];
        block.mean + block.alpha * profile.deviations[pair] * g + block.beta * noise
    };
    draw([rng.next_u64(), rng.next_u64()], &profile.block_sizes(), entry, &|x| x)
}

/// The matrix σ(input)/√N. `input` is given an entry's pair of blocks, and a standard normal number for each key.
fn draw<const KEYS: usize>(
    keys: [u64; KEYS],
    sizes: &[usize],
    input: impl Fn([usize; 2], [f64; KEYS]) -> f64 + Sync,
    sigma: SyncBatch,
) -> Result<Symmetric> {
    let size = sizes.iter().sum();
    let mut entries = linalg::zeros(size, size)?;
    let block_of: Vec<usize> =
        sizes.iter().enumerate().flat_map(|(block, &rows)| std::iter::repeat_n(block, rows)).collect();

    let up_to_diagonal = |(row, outputs): (usize, &mut [f64])| {
        let mut streams = keys.map(|key| stream(key, row));
        let mut normals = || streams.each_mut().map(|stream| stream.sample(StandardNormal));
        let inputs: Vec<f64> = block_of[..=row].iter().map(|&block| input([block_of[row], block], normals())).collect();
        map_row(&mut outputs[..=row], &inputs, sigma, (size as f64).sqrt(), (row, 0)).err()
    };
    let failure = linalg::flat_mut(&mut entries).par_chunks_mut(size).enumerate().find_map_first(up_to_diagonal);
    failure.map_or_else(|| Ok(Symmetric::from_lower(entries, Vec::new())), Err)
}
