//! The samples that kernels and features are built on.

use std::sync::Arc;

use ndarray::{Array2, ArrayRef2, Axis, aview1};
use rand::Rng;

use super::resize::{resample, scale};
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::{Symmetric, check_finite};

/// A data matrix of `samples` rows and `inputs` columns: drawn afresh each time, or given. Clones are cheap.
///
/// ```
/// use gep::{ndarray::array, setting::Data};
///
/// let pixels = Data::from_rows(&array![[0_u8, 255, 3], [9, 1, 0]])?;
/// assert_eq!((pixels.samples(), pixels.inputs()), (2, 3));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Data {
    samples: usize,
    inputs: usize,
    pub(super) source: Source,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Gaussian,
    Spherical,
    /// Gaussian, with this law for the eigenvalues of the covariance.
    Correlated(Law),
    Rows(Arc<Array2<f64>>),
}

impl Data {
    fn new(samples: usize, inputs: usize, source: Source) -> Result<Self> {
        let samples = error::count("the number of samples", samples, usize::MAX)?;
        Ok(Self { samples, inputs: error::count("the number of inputs", inputs, usize::MAX)?, source })
    }

    /// Independent standard normal entries.
    ///
    /// # Errors
    ///
    /// A dimension is 0.
    pub fn gaussian(samples: usize, inputs: usize) -> Result<Self> {
        Self::new(samples, inputs, Source::Gaussian)
    }

    /// Rows uniform on the sphere of radius √inputs.
    ///
    /// # Errors
    ///
    /// A dimension is 0.
    pub fn spherical(samples: usize, inputs: usize) -> Result<Self> {
        Self::new(samples, inputs, Source::Spherical)
    }

    /// Normal rows with this covariance. Only its eigenvalues matter, so rows are drawn in its eigenbasis.
    ///
    /// # Errors
    ///
    /// There are no samples; or the covariance is zero, has a negative eigenvalue beyond rounding, or fails
    /// [`Symmetric::from_array`].
    pub fn with_covariance(samples: usize, covariance: &ArrayRef2<f64>) -> Result<Self> {
        let spectrum = Symmetric::from_array(covariance)?.spectrum()?;
        let (least, greatest) = (spectrum.quantile(0.0), spectrum.quantile(1.0));
        error::require(least >= -1e-5 * greatest, "the covariance's least eigenvalue", least, "at least 0")?;
        error::positive("the covariance's greatest eigenvalue", greatest)?;
        let variances: Vec<f64> = spectrum.eigenvalues().iter().map(|value| value.max(0.0)).collect();
        Self::new(samples, variances.len(), Source::Correlated(Law::empirical(&variances)?))
    }

    /// The user's own samples, one a row, as they are: nothing is centred or scaled.
    ///
    /// # Errors
    ///
    /// The array is empty or too large, or an entry is not finite.
    pub fn from_rows<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Self> {
        let mut copy = linalg::zeros(rows.nrows(), rows.ncols())?;
        copy.zip_mut_with(rows, |target, &entry| *target = entry.into());
        check_finite(&copy)?;
        Self::new(rows.nrows(), rows.ncols(), Source::Rows(Arc::new(copy)))
    }

    /// The number of rows.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The number of columns.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub(super) fn rows(&self) -> Option<&Array2<f64>> {
        if let Source::Rows(rows) = &self.source { Some(rows) } else { None }
    }

    /// The mean square of an entry.
    pub(super) fn mean_square(&self) -> f64 {
        match &self.source {
            Source::Gaussian | Source::Spherical => 1.0,
            Source::Correlated(law) => law.mean(),
            Source::Rows(rows) => linalg::norm(linalg::flat(rows)).powi(2) / rows.len() as f64,
        }
    }

    /// The number of inputs over the number that effectively share the variance: tr Σ²·d/(tr Σ)².
    pub(super) fn anisotropy(&self) -> f64 {
        if let Source::Correlated(law) = &self.source {
            1.0 + (law.standard_deviation() / law.mean()).powi(2)
        } else {
            1.0
        }
    }

    pub(super) fn with_samples(&self, samples: usize) -> Self {
        Self { samples, ..self.clone() }
    }

    /// The same random data with both dimensions multiplied by a factor.
    pub(super) fn scaled(&self, factor: f64) -> Result<Self> {
        let (samples, inputs) = (scale(self.samples, factor), scale(self.inputs, factor));
        let source = match &self.source {
            Source::Correlated(law) if inputs != self.inputs => {
                Source::Correlated(Law::empirical(&resample(law, inputs)?)?)
            }
            source => source.clone(),
        };
        Self::new(samples, inputs, source)
    }

    /// Draws the rows, or copies the given ones.
    pub(super) fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Array2<f64>> {
        if let Some(rows) = self.rows() {
            return linalg::copy(rows);
        }
        let mut rows = gaussian_matrix(self.samples, self.inputs, rng)?;
        match &self.source {
            Source::Correlated(law) => rows *= &aview1(&resample(law, self.inputs)?).mapv(f64::sqrt),
            Source::Spherical => {
                rows.rows_mut().into_iter().for_each(|mut row| row *= (self.inputs as f64 / row.dot(&row)).sqrt())
            }
            Source::Gaussian | Source::Rows(_) => {}
        }
        Ok(rows)
    }

    /// Says which directions dominate given rows. The principle needs many to share the energy.
    pub(super) fn diagnosis(&self) -> Option<String> {
        let rows = self.rows()? / self.mean_square().sqrt();
        let mean = rows.mean_axis(Axis(0))?;
        let mean_share = mean.dot(&mean) / self.inputs as f64;
        if mean_share > 0.2 {
            return Some(format!(
                "the data's mean is dominant, with {:.0}% of its energy; centre the rows",
                100.0 * mean_share
            ));
        }
        let short_side = if self.samples < self.inputs { rows.view() } else { rows.t() };
        let shares = linalg::gram((rows.len() as f64).recip(), short_side).ok()?;
        let directions = linalg::norm(linalg::flat(&shares)).powi(-2);
        Some(format!("the data's energy lies in about {directions:.0} directions, too few for σ at this scale"))
    }
}
