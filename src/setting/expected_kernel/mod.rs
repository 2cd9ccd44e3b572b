//! The expected kernel of random features on given rows.
//!
//! An entry is Φ = E σ(s₁u)·σ(s₂v), for two rows' scales s₁ and s₂ and standard normal u and v whose correlation ρ is
//! the cosine between the rows. There are two ways to it, and each is fast where the other is slow.
//!
//! - [`series`] sums Hermite coefficients times powers of ρ. It serves unless σ is rough and |ρ| is near 1.
//! - [`blur`] integrates over what u and v have in common. It serves the other pairs, whatever σ is.
//!
//! Both start from a row's profile, which [`interpolation`] finds for many scales at once.

mod blur;
mod convolution;
mod interpolation;
mod series;
mod sums;
mod table;

use ndarray::{Array1, Array2, ArrayView1, Axis, aview_mut1, concatenate};
use rayon::prelude::*;

use crate::error::{self, Result};
use crate::linalg;
use crate::matrix::Symmetric;
use blur::Blur;
use series::{Profile, SAFE_GAP};
use sums::{TILE, Tile};

/// Rows with a larger |cosine| are taken to lie on one line when the lengths of series are chosen.
const PARALLEL: f64 = 1.0 - 1e-13;
/// The rows of Φ in one job. They take each tile in turn, while it is in the cache.
const JOB_ROWS: usize = 16;

type Sigma<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

/// Φ for the rows of `data`.
pub(crate) fn expected_kernel(data: &Array2<f64>, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Symmetric> {
    linalg::check_shape(data.nrows(), data.nrows())?;
    linalg::in_pool_if(data.nrows() > JOB_ROWS, || from_cosines(data, sigma))
}

fn from_cosines(data: &Array2<f64>, sigma: Sigma) -> Result<Symmetric> {
    let rows = Rows::new(data)?;
    let mut kernel = linalg::lower_gram(1.0, rows.directions.view())?;

    let size = kernel.nrows();
    let below_diagonal = linalg::flat_mut(&mut kernel).chunks_mut(size).enumerate().map(|(i, row)| &mut row[..i]);
    let diagonal = rows.replace_cosines(sigma, below_diagonal.collect(), 0)?;
    kernel.diag_mut().assign(&diagonal);
    Ok(Symmetric::from_lower(kernel, Vec::new()))
}

/// The entries of Φ that new rows add to those of known rows, except those between two new rows.
pub(crate) struct CrossKernel {
    /// One row for each new row, and one column for each known row.
    pub(crate) between: Array2<f64>,
    /// Each new row with itself.
    pub(crate) diagonal: Array1<f64>,
}

/// Φ between `new` and `known` rows, which have as many inputs.
pub(crate) fn cross_kernel(new: &Array2<f64>, known: &Array2<f64>, sigma: Sigma) -> Result<CrossKernel> {
    let count = new.nrows();
    let rows = Rows::new(&concatenate![Axis(0), *new, *known])?;
    let (new_directions, known_directions) = rows.directions.view().split_at(Axis(0), count);
    let mut between = linalg::product(new_directions, known_directions.t())?;

    let cosines = linalg::flat_mut(&mut between).chunks_mut(known.nrows()).collect();
    let diagonal = rows.replace_cosines(sigma, cosines, count)?;
    Ok(CrossKernel { between, diagonal })
}

/// Some rows, each split into a unit vector and a scale: its length over √inputs.
struct Rows {
    directions: Array2<f64>,
    scales: Vec<f64>,
}

impl Rows {
    fn new(data: &Array2<f64>) -> Result<Self> {
        let inputs = data.ncols();
        let mut directions = linalg::zeros(data.nrows(), inputs)?;
        let split = |(direction, row): (&mut [f64], ArrayView1<f64>)| {
            aview_mut1(direction).assign(&row);
            let length = linalg::norm(direction);
            if length > 0.0 {
                linalg::divide(direction, length);
            }
            length / (inputs as f64).sqrt()
        };
        let rows = linalg::flat_mut(&mut directions).par_chunks_mut(inputs).zip(data.axis_iter(Axis(0)));
        let scales = rows.with_min_len(TILE).map(split).collect();
        Ok(Self { directions, scales })
    }

    /// Turns cosines into entries of Φ, and returns the diagonal entries of the rows that `cosines` has.
    ///
    /// `cosines[i][j]` belongs to the rows i and `first_partner` + j.
    fn replace_cosines(&self, sigma: Sigma, mut cosines: Vec<&mut [f64]>, first_partner: usize) -> Result<Array1<f64>> {
        let closest = cosines.par_iter().with_min_len(JOB_ROWS).map(|row| closest(row)).reduce(|| 0.0, f64::max);
        let mut scales = self.scales.clone();
        scales.sort_by(f64::total_cmp);
        scales.dedup();
        let profiles = interpolation::profiles(sigma, &scales, closest)?;
        let pairs = Pairs::new(sigma, self, &profiles, first_partner);

        // No entry is larger than the diagonal ones of its two rows.
        let diagonal = (0..self.scales.len()).map(|i| error::representable("the expected kernel", pairs.diagonal(i)));
        let mut diagonal: Vec<f64> = diagonal.collect::<Result<_>>()?;
        diagonal.truncate(cosines.len());

        let jobs = cosines.par_chunks_mut(JOB_ROWS).enumerate();
        jobs.try_for_each(|(job, cosines)| pairs.replace_in_rows(job * JOB_ROWS, cosines))?;
        Ok(diagonal.into())
    }
}

/// The largest |cosine| that is not [`PARALLEL`].
fn closest(cosines: &[f64]) -> f64 {
    let largest = linalg::largest_magnitude(cosines);
    if largest <= PARALLEL {
        return largest;
    }
    cosines.iter().map(|cosine| cosine.abs()).filter(|&cosine| cosine <= PARALLEL).fold(0.0, f64::max)
}

/// What gives the entries of Φ between any of some rows and the partners among them.
struct Pairs<'a> {
    rows: &'a Rows,
    /// One for each row.
    profiles: Vec<&'a Profile>,
    /// The rows from this one on are the partners.
    first_partner: usize,
    /// The partners' profiles.
    tiles: Vec<Tile>,
    blur: Blur<'a>,
}

impl<'a> Pairs<'a> {
    /// From one profile for each distinct scale, in ascending order.
    fn new(sigma: Sigma<'a>, rows: &'a Rows, distinct: &'a [Profile], first_partner: usize) -> Self {
        let profile_of = |&scale: &f64| &distinct[distinct.partition_point(|profile| profile.scale < scale)];
        let profiles: Vec<&Profile> = rows.scales.iter().map(profile_of).collect();
        let tiles = profiles[first_partner..].chunks(TILE).map(Tile::new).collect();
        Self { rows, profiles, first_partner, tiles, blur: Blur::new(sigma, distinct) }
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.profiles[i].norm.powi(2)
    }

    /// Turns the cosines of the rows from `first_row` on into entries of Φ.
    fn replace_in_rows(&self, first_row: usize, rows: &mut [&mut [f64]]) -> Result<()> {
        for tile in 0..self.tiles.len() {
            for (i, row) in (first_row..).zip(rows.iter_mut()) {
                if let Some(entries) = row.chunks_mut(TILE).nth(tile) {
                    self.replace_in_tile(i, tile, entries)?;
                }
            }
        }
        Ok(())
    }

    /// Turns the cosines of row `i` with the first partners of a tile into entries of Φ.
    fn replace_in_tile(&self, i: usize, tile: usize, entries: &mut [f64]) -> Result<()> {
        let mut cosines = [0.0; TILE];
        cosines[..entries.len()].copy_from_slice(entries);
        let closest = linalg::largest_magnitude(&cosines);
        entries.copy_from_slice(&self.tiles[tile].sums(self.profiles[i], &cosines, closest)[..entries.len()]);

        let is_near = |cosine: f64| 1.0 - cosine.abs() < SAFE_GAP;
        if is_near(closest) {
            for (lane, entry) in entries.iter_mut().enumerate().filter(|(lane, _)| is_near(cosines[*lane])) {
                *entry = self.near_entry(i, self.first_partner + tile * TILE + lane, cosines[lane], *entry)?;
            }
        }
        Ok(())
    }

    /// The entry of two nearly parallel rows, whose series has given this `sum`.
    fn near_entry(&self, i: usize, j: usize, cosine: f64, sum: f64) -> Result<f64> {
        let is_same_scale = self.rows.scales[i] == self.rows.scales[j];
        if !(is_same_scale && cosine > PARALLEL) && series::suffices(self.profiles[i], self.profiles[j], cosine) {
            return Ok(sum);
        }

        let angle = Angle::between(self.rows.directions.row(i), self.rows.directions.row(j), cosine);
        if is_same_scale && angle.gap == 0.0 && angle.sign > 0.0 {
            // A repeated row repeats its diagonal entry exactly, which keeps the null space of Φ.
            return Ok(self.diagonal(i));
        }
        error::representable("the expected kernel", self.blur.integral(self.profiles[i], self.profiles[j], angle)?)
    }
}

/// The cosine ρ between two rows, in a form that keeps the digits of a small angle.
#[derive(Clone, Copy)]
struct Angle {
    /// The sign of ρ.
    sign: f64,
    /// 1 − |ρ|.
    gap: f64,
}

impl Angle {
    /// The angle between two unit vectors, whose inner product has come out as `cosine`.
    fn between(first: ArrayView1<f64>, second: ArrayView1<f64>, cosine: f64) -> Self {
        /// Above this, a gap that is taken from the cosine has ten digits.
        const WELL_APART: f64 = 1e-5;
        /// Below this, at an angle of 1e-13, the vectors differ by little more than their rounding.
        const ON_ONE_LINE: f64 = 5e-27;

        let sign = cosine.signum();
        let mut gap = 1.0 - cosine.abs();
        if gap < WELL_APART {
            gap = 0.5 * first.iter().zip(second).map(|(a, b)| (a - sign * b).powi(2)).sum::<f64>();
        }
        Self { sign, gap: if gap < ON_ONE_LINE { 0.0 } else { gap } }
    }
}
