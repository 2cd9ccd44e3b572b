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

use ndarray::{Array2, ArrayView1, Axis};
use rayon::prelude::*;

use crate::error::Result;
use crate::linalg;
use crate::matrix::Symmetric;
use blur::Blur;
use series::Profile;

/// Rows with a larger |cosine| are taken to lie on one line when the lengths of series are chosen.
const PARALLEL: f64 = 1.0 - 1e-13;

type Sigma<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

/// Φ for the rows of `data`. A row's scale is its length over √inputs.
pub(crate) fn expected_kernel(data: &Array2<f64>, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Symmetric> {
    let (samples, inputs) = data.dim();
    linalg::check_shape(samples, samples)?;

    let mut directions = linalg::copy(data)?;
    let mut scales = Vec::with_capacity(samples);
    for row in linalg::flat_mut(&mut directions).chunks_mut(inputs) {
        let length = linalg::norm(row);
        if length > 0.0 {
            linalg::divide(row, length);
        }
        scales.push(length / (inputs as f64).sqrt());
    }

    let mut kernel = linalg::gram(1.0, directions.view())?;
    let profiles = profiles(sigma, &scales, &kernel)?;
    let profile_of = |&scale: &f64| &profiles[profiles.partition_point(|profile| profile.scale < scale)];
    let rows: Vec<&Profile> = scales.iter().map(profile_of).collect();
    let blur = Blur::new(sigma, &profiles);

    let entry = |i: usize, j: usize, cosine: f64| {
        let is_same_scale = scales[i] == scales[j];
        if !(is_same_scale && cosine > PARALLEL)
            && let Some(sum) = series::sum(rows[i], rows[j], cosine)
        {
            return Ok(sum);
        }

        let angle = Angle::between(directions.row(i), directions.row(j), cosine);
        if is_same_scale && angle.gap == 0.0 && angle.sign > 0.0 {
            // A repeated row repeats its entries exactly, which keeps the null space of Φ.
            return Ok(rows[i].norm.powi(2));
        }
        blur.integral(rows[i], rows[j], angle)
    };

    // The lower triangle turns from cosines into Φ.
    kernel.axis_iter_mut(Axis(0)).into_par_iter().enumerate().try_for_each(|(i, mut entries)| -> Result<()> {
        for j in 0..i {
            entries[j] = entry(i, j, entries[j])?;
        }
        entries[i] = rows[i].norm.powi(2);
        Ok(())
    })?;
    linalg::mirror_lower(kernel.view_mut());
    Symmetric::from_computed(kernel)
}

/// One profile for each distinct scale, in ascending order.
fn profiles(sigma: Sigma, scales: &[f64], cosines: &Array2<f64>) -> Result<Vec<Profile>> {
    let mut order: Vec<usize> = (0..scales.len()).collect();
    order.sort_by(|&i, &j| scales[i].total_cmp(&scales[j]));
    let groups: Vec<&[usize]> = order.chunk_by(|&i, &j| scales[i] == scales[j]).collect();

    let expand = |group: &&[usize]| {
        let partners = group.iter().flat_map(|&row| cosines.row(row)).map(|cosine| cosine.abs());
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
