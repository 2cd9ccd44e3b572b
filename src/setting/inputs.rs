//! What σ is applied to, and how the matrix of interest is made from the result.

use ndarray::{Array2, ArrayRef2};
use rand::Rng;
use rayon::prelude::*;

use crate::ensemble::gaussian_matrix;
use crate::error::{Error, Result};
use crate::linalg::{self, Precision};
use crate::matrix::{Diagonal, Symmetric, check_finite, map_row};
use crate::model::EquivalentModel;
use crate::sigma::SyncBatch;
use crate::spectrum::Spectrum;

/// The least number of entries that repays a job of its own.
const JOB_ENTRIES: usize = 1 << 15;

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
            Self::Rectangular(inputs) => gram(&into_images(inputs, &sigma, 1.0)?),
        }
    }

    /// The features F = σ(P) of a rectangular input.
    ///
    /// # Errors
    ///
    /// The input is symmetric, or an input or its image is not finite.
    pub fn features(self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Array2<f64>> {
        match self {
            Self::Rectangular(inputs) => into_images(inputs, &sigma, 1.0),
            Self::Symmetric(_) | Self::ZeroDiagonal(_) => Err(Error::Unsupported {
                request: "the feature matrix of this setting",
                reason: "its matrix is not a Gram matrix; `sample_nonlinear` draws it",
            }),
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
                let mut features = into_images(inputs, &|x| model.mean() + model.alpha() * x, 1.0)?;
                let noise = gaussian_matrix(features.nrows(), features.ncols(), rng)?;
                features.scaled_add(model.beta(), &noise);
                gram(&features)
            }
        }
    }

    /// The spectrum of [`Self::nonlinear`].
    pub(crate) fn spectrum(self, sigma: SyncBatch, precision: Precision) -> Result<Spectrum> {
        let matrix = match self {
            Self::Symmetric(x) => x.map_scaled(sigma, Diagonal::Mapped)?,
            Self::ZeroDiagonal(x) => x.off_diagonal_scaled(sigma)?,
            Self::Rectangular(inputs) => {
                let features = into_images(inputs, sigma, 1.0)?;
                return Spectrum::resolved(precision, |precision| Spectrum::of_gram(features.view(), precision));
            }
        };
        matrix.spectrum_in(precision)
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
pub(crate) fn map_entries(inputs: &ArrayRef2<f64>, sigma: SyncBatch) -> Result<Array2<f64>> {
    let columns = inputs.ncols();
    let mut outputs = linalg::zeros(inputs.nrows(), columns)?;
    check_finite(inputs)?;

    let inputs = inputs.as_standard_layout();
    let rows = linalg::flat_mut(&mut outputs).par_chunks_mut(columns).zip(linalg::flat(&inputs).par_chunks(columns));
    let failure = rows
        .enumerate()
        .with_min_len(1 + JOB_ENTRIES / columns)
        .find_map_first(|(row, (outputs, inputs))| map_row(outputs, inputs, sigma, 1.0, (row, 0)).err());
    failure.map_or(Ok(outputs), Err)
}

/// σ of each entry, over a divisor. σ's values replace its inputs, since fresh memory would cost more than σ does.
pub(crate) fn into_images(entries: Array2<f64>, sigma: SyncBatch, divisor: f64) -> Result<Array2<f64>> {
    linalg::check_shape(entries.nrows(), entries.ncols())?;
    let mut entries = if entries.is_standard_layout() { entries } else { linalg::copy(&entries)? };
    check_finite(&entries)?;

    let columns = entries.ncols();
    let rows =
        linalg::flat_mut(&mut entries).par_chunks_mut(columns).enumerate().with_min_len(1 + JOB_ENTRIES / columns);
    let outcomes = rows.map_with(vec![0.0; columns], |inputs, (row, entries)| {
        inputs.copy_from_slice(entries);
        map_row(entries, inputs, sigma, divisor, (row, 0))
    });
    outcomes.find_map_first(Result::err).map_or(Ok(entries), Err)
}

/// FFᵀ/m for an N × m matrix F.
pub(super) fn gram(features: &Array2<f64>) -> Result<Symmetric> {
    linalg::check_shape(features.nrows(), features.nrows())?;
    Symmetric::from_computed(linalg::gram((features.ncols() as f64).recip(), features.view())?)
}
