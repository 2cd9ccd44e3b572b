//! Rows that have the same inner products in fewer dimensions.
//!
//! k normal rows in d > k dimensions can be rotated into a lower triangle, whose diagonal holds χ variables with d,
//! d − 1, … degrees of freedom (Bartlett's decomposition). Any further row meets them only through its first k
//! coordinates. So a draw of white rows costs no more for a million inputs than for k.

use ndarray::{Array2, s};
use rand::{Rng, distr::Distribution};
use rand_distr::ChiSquared;

use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::linalg;
use crate::matrix::Symmetric;

/// Whether white rows have their natural length, or lie on the sphere of radius √inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Length {
    Natural,
    Fixed,
}

/// Whether rotating this many rows saves enough to be worth it.
pub(super) fn is_worth_reducing(rows: usize, inputs: usize) -> bool {
    inputs / 4 >= rows
}

/// `count` white rows in `inputs` ≥ `count` dimensions, rotated into a lower triangle.
pub(super) fn triangle<R: Rng + ?Sized>(
    count: usize,
    inputs: usize,
    length: Length,
    rng: &mut R,
) -> Result<Array2<f64>> {
    let mut rows = gaussian_matrix(count, count, rng)?;
    for (index, mut row) in rows.rows_mut().into_iter().enumerate() {
        row.slice_mut(s![index..]).fill(0.0);
        row[index] = chi_squared(inputs - index, rng).sqrt();
    }
    Ok(with_length(rows, inputs, length, || 0.0))
}

/// The first `kept` coordinates of `count` white rows in `inputs` ≥ `kept` dimensions.
pub(super) fn leading_coordinates<R: Rng + ?Sized>(
    count: usize,
    kept: usize,
    inputs: usize,
    length: Length,
    rng: &mut R,
) -> Result<Array2<f64>> {
    let rows = gaussian_matrix(count, kept, rng)?;
    Ok(with_length(rows, inputs, length, || chi_squared(inputs - kept, rng)))
}

/// Any rows, rotated into as many dimensions as there are rows: the square root of their Gram matrix.
pub(super) fn square_factor(rows: &Array2<f64>) -> Result<Array2<f64>> {
    let gram = Symmetric::from_computed(linalg::gram(1.0, rows.view())?)?;
    Ok(gram.spectral(|x| x.max(0.0).sqrt())?.into_array())
}

/// Scales rows to their length. `hidden` gives each row's sum of squares over the coordinates that are left out.
fn with_length(mut rows: Array2<f64>, inputs: usize, length: Length, mut hidden: impl FnMut() -> f64) -> Array2<f64> {
    if length == Length::Fixed {
        for mut row in rows.rows_mut() {
            row *= (inputs as f64 / (row.dot(&row) + hidden())).sqrt();
        }
    }
    rows
}

fn chi_squared<R: Rng + ?Sized>(freedom: usize, rng: &mut R) -> f64 {
    ChiSquared::new(freedom as f64).map_or(0.0, |law| law.sample(rng))
}
