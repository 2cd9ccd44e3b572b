//! What σ is applied to, and how the matrix of interest is made from the result.

use ndarray::{Array2, ArrayRef2};
use rand::Rng;
use rayon::prelude::*;

use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::linalg::{self, Shared};
use crate::matrix::{Symmetric, check_finite, map_row};
use crate::model::EquivalentModel;

/// One draw of a [`Setting`](super::Setting), before σ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Inputs {
    /// An N × N matrix X with entries of order 1/√N, its diagonal included. The result is σ(√N·X)/√N.
    ///
    /// The checker leaves the diagonal out, since one of that order does not change the limit.
    Symmetric(Symmetric),
    /// The same, but X's diagonal may be anything, and the result's is zero.
    ZeroDiagonal(Symmetric),
    /// An N × m matrix P with entries of order 1. With F = σ(P), the result is FFᵀ/m.
    Rectangular(Array2<f64>),
}

impl Inputs {
    /// The matrix that σ makes of these inputs.
    ///
    /// # Errors
    ///
    /// An input or its image is not finite, or the result overflows.
    pub fn nonlinear(self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Symmetric> {
        match self {
            Self::Symmetric(x) => x.entrywise_scaled(sigma),
            Self::ZeroDiagonal(x) => x.off_diagonal_scaled(&sigma),
            Self::Rectangular(inputs) => gram(&map_entries(&inputs, &sigma)?),
        }
    }

    /// The matrix that a model makes of these inputs, with fresh noise.
    ///
    /// # Errors
    ///
    /// An input is not finite, or the result overflows.
    pub fn twin<R: Rng + ?Sized>(self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        let mut symmetric = |x: &Symmetric| {
            let mean = model.mean() / (x.size() as f64).sqrt();
            Symmetric::from_computed(model.sample_with(x, rng)?.into_array() + mean)
        };
        match self {
            Self::Symmetric(x) => symmetric(&x),
            Self::ZeroDiagonal(x) => Ok(symmetric(&x.with_zero_diagonal())?.with_zero_diagonal()),
            Self::Rectangular(inputs) => {
                let mut features = map_entries(&inputs, &|x| model.mean() + model.alpha() * x)?;
                features.scaled_add(model.beta(), &gaussian_matrix(inputs.nrows(), inputs.ncols(), rng)?);
                gram(&features)
            }
        }
    }

    /// The size of the result.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Symmetric(x) | Self::ZeroDiagonal(x) => x.size(),
            Self::Rectangular(inputs) => inputs.nrows(),
        }
    }
}

/// σ of each entry of an array in any memory order, as a row-major array.
pub(crate) fn map_entries(inputs: &ArrayRef2<f64>, sigma: Shared) -> Result<Array2<f64>> {
    let (mut outputs, columns) = (linalg::zeros(inputs.nrows(), inputs.ncols())?, inputs.ncols());
    check_finite(inputs)?;
    let inputs = inputs.as_standard_layout();
    let rows = linalg::flat_mut(&mut outputs).par_chunks_mut(columns).zip(linalg::flat(&inputs).par_chunks(columns));
    let failure = rows
        .enumerate()
        .find_map_first(|(row, (outputs, inputs))| map_row(outputs, inputs, sigma, 1.0, (row, 0)).err());
    failure.map_or(Ok(outputs), Err)
}

/// FFᵀ/m for an N × m matrix F.
pub(crate) fn gram(features: &Array2<f64>) -> Result<Symmetric> {
    Symmetric::from_computed(linalg::gram((features.ncols() as f64).recip(), features.view())?)
}
