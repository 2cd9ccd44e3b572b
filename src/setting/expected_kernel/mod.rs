//! The expected kernel of random features on given rows.
//!
//! An entry is Φ = E σ(s₁u)·σ(s₂v), for two rows' scales s₁ and s₂ and standard normal u and v whose correlation ρ is
//! the cosine between the rows. There are two ways to it, and each is fast where the other is slow.
//!
//! - [`series`] sums Hermite coefficients times powers of ρ. It serves unless σ is rough and |ρ| is near 1.
//! - [`blur`] integrates over what u and v have in common. It serves the other pairs, whatever σ is.

mod blur;
mod convolution;
mod series;
mod table;

use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate};
use rayon::prelude::*;

use crate::error::{self, Result};
use crate::linalg;
use crate::matrix::Symmetric;
use blur::Blur;
use series::Profile;

/// Rows with a larger |cosine| are taken to lie on one line when the lengths of series are chosen.
const PARALLEL: f64 = 1.0 - 1e-13;

type Sigma<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

/// Φ for the rows of `data`.
pub(crate) fn expected_kernel(data: &Array2<f64>, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Symmetric> {
    linalg::check_shape(data.nrows(), data.nrows())?;
    let rows = Rows::new(linalg::copy(data)?);
    let mut kernel = linalg::gram(1.0, rows.directions.view())?;
    let profiles = profiles(sigma, &rows.scales, |row| kernel.row(row))?;
    let pairs = Pairs::new(sigma, &rows, &profiles);

    // The lower triangle turns from cosines into Φ.
    kernel.axis_iter_mut(Axis(0)).into_par_iter().enumerate().try_for_each(|(i, mut entries)| -> Result<()> {
        for j in 0..i {
            entries[j] = pairs.entry(i, j, entries[j])?;
        }
        entries[i] = pairs.diagonal(i);
        Ok(())
    })?;
    linalg::mirror_lower(kernel.view_mut());
    Symmetric::from_computed(kernel)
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
    let rows = Rows::new(linalg::copy(&concatenate![Axis(0), *new, *known])?);
    let (new_directions, known_directions) = rows.directions.view().split_at(Axis(0), count);
    let mut between = linalg::product(new_directions, known_directions.t())?;
    let cosines = |row: usize| if row < count { between.row(row) } else { between.column(row - count) };
    let profiles = profiles(sigma, &rows.scales, cosines)?;
    let pairs = Pairs::new(sigma, &rows, &profiles);

    between.axis_iter_mut(Axis(0)).into_par_iter().enumerate().try_for_each(|(i, mut entries)| -> Result<()> {
        for (j, entry) in entries.iter_mut().enumerate() {
            *entry = pairs.entry(i, count + j, *entry)?;
        }
        Ok(())
    })?;

    // No entry is larger than the diagonal ones of its two rows.
    let diagonal = (0..count).map(|i| error::representable("the expected kernel", pairs.diagonal(i)));
    Ok(CrossKernel { between, diagonal: diagonal.collect::<Result<_>>()? })
}

/// Some rows, each split into a unit vector and a scale: its length over √inputs.
struct Rows {
    directions: Array2<f64>,
    scales: Vec<f64>,
}

impl Rows {
    /// From a row-major array.
    fn new(mut directions: Array2<f64>) -> Self {
        let inputs = directions.ncols();
        let mut scales = Vec::with_capacity(directions.nrows());
        for row in linalg::flat_mut(&mut directions).chunks_mut(inputs) {
            let length = linalg::norm(row);
            if length > 0.0 {
                linalg::divide(row, length);
            }
            scales.push(length / (inputs as f64).sqrt());
        }
        Self { directions, scales }
    }
}

/// What gives the entry of Φ for any pair of some rows.
struct Pairs<'a> {
    rows: &'a Rows,
    /// One for each row.
    profiles: Vec<&'a Profile>,
    blur: Blur<'a>,
}

impl<'a> Pairs<'a> {
    fn new(sigma: Sigma<'a>, rows: &'a Rows, profiles: &'a [Profile]) -> Self {
        let profile_of = |&scale: &f64| &profiles[profiles.partition_point(|profile| profile.scale < scale)];
        Self { rows, profiles: rows.scales.iter().map(profile_of).collect(), blur: Blur::new(sigma, profiles) }
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.profiles[i].norm.powi(2)
    }

    #[inline]
    fn entry(&self, i: usize, j: usize, cosine: f64) -> Result<f64> {
        let is_same_scale = self.rows.scales[i] == self.rows.scales[j];
        if !(is_same_scale && cosine > PARALLEL)
            && let Some(sum) = series::sum(self.profiles[i], self.profiles[j], cosine)
        {
            return Ok(sum);
        }

        let angle = Angle::between(self.rows.directions.row(i), self.rows.directions.row(j), cosine);
        if is_same_scale && angle.gap == 0.0 && angle.sign > 0.0 {
            // A repeated row repeats its entries exactly, which keeps the null space of Φ.
            return Ok(self.diagonal(i));
        }
        self.blur.integral(self.profiles[i], self.profiles[j], angle)
    }
}

/// One profile for each distinct scale, in ascending order. `cosines` gives those of a row with all its partners.
fn profiles<'a>(
    sigma: Sigma,
    scales: &[f64],
    cosines: impl Fn(usize) -> ArrayView1<'a, f64> + Sync,
) -> Result<Vec<Profile>> {
    let mut order: Vec<usize> = (0..scales.len()).collect();
    order.sort_by(|&i, &j| scales[i].total_cmp(&scales[j]));
    let groups: Vec<&[usize]> = order.chunk_by(|&i, &j| scales[i] == scales[j]).collect();

    let expand = |group: &&[usize]| {
        let partners = group.iter().flat_map(|&row| cosines(row)).map(|cosine| cosine.abs());
        let closest = partners.filter(|&cosine| cosine <= PARALLEL).fold(0.0, f64::max);
        Profile::new(sigma, scales[group[0]], closest)
    };
    groups.par_iter().map(expand).collect()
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
