//! What a model of random features keeps for the calls that are handed the model alone.

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayRef2};

use super::EquivalentModel;
use crate::error::{self, Result};
use crate::law::Law;
use crate::matrix::Symmetric;

/// The dimensions of random features on random data, from which [`EquivalentModel::ridge`] follows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dimensions {
    /// The number of samples.
    pub samples: usize,
    /// The number of inputs of each.
    pub inputs: usize,
    /// The number of features.
    pub width: usize,
    /// The law of the eigenvalues of the data's covariance. It has atoms only.
    pub covariance: Law,
}

impl Dimensions {
    /// For data whose covariance has eigenvalues with this law.
    ///
    /// # Errors
    ///
    /// A dimension is 0; or the law has a density, a negative atom or the mean 0.
    pub fn new(samples: usize, inputs: usize, width: usize, covariance: Law) -> Result<Self> {
        error::count("a dimension of the features", samples.min(inputs).min(width), usize::MAX)?;
        error::at_most("the number of bands in the covariance's law", covariance.bands().len(), 0)?;
        error::non_negative("the covariance's least eigenvalue", covariance.support().0)?;
        error::positive("the covariance's mean eigenvalue", covariance.mean())?;
        Ok(Self { samples, inputs, width, covariance })
    }
}

/// The expected kernel Φ of the features of given rows, from which their Gaussian twin is drawn. Clones are cheap.
#[derive(Clone, Debug)]
pub struct RowKernel(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    rows: Arc<Array2<f64>>,
    kernel: Symmetric,
    square_root: OnceLock<Symmetric>,
}

impl RowKernel {
    /// A kernel, and the rows that it belongs to.
    ///
    /// # Errors
    ///
    /// The kernel's size is not the number of rows.
    pub fn new(rows: Arc<Array2<f64>>, kernel: Symmetric) -> Result<Self> {
        error::same_size("the size of the kernel", rows.nrows(), kernel.size())?;
        Ok(Self(Arc::new(Parts { rows, kernel, square_root: OnceLock::new() })))
    }

    /// Whether the kernel is that of these rows.
    pub fn belongs_to(&self, rows: &ArrayRef2<f64>) -> bool {
        self.0.rows.view() == rows.view()
    }

    /// Φ.
    pub fn matrix(&self) -> &Symmetric {
        &self.0.kernel
    }

    /// The square root of Φ. It is computed once, and negative eigenvalues count as 0.
    ///
    /// # Errors
    ///
    /// As for [`Symmetric::spectral`].
    pub fn square_root(&self) -> Result<&Symmetric> {
        if let Some(root) = self.0.square_root.get() {
            return Ok(root);
        }
        // Computed outside `get_or_init`, because a rayon thread that waited in there could deadlock.
        let root = self.0.kernel.spectral(|x| x.max(0.0).sqrt())?;
        Ok(self.0.square_root.get_or_init(|| root))
    }
}

impl EquivalentModel {
    /// Marks this as a model of random features on random data with these dimensions.
    pub fn with_dimensions(self, dimensions: Dimensions) -> Self {
        Self { dimensions: Some(dimensions), ..self }
    }

    /// The dimensions, if this is a model of random features on random data.
    pub fn dimensions(&self) -> Option<&Dimensions> {
        self.dimensions.as_ref()
    }

    /// Marks this as the model of given rows with this expected kernel.
    pub fn with_row_kernel(self, kernel: RowKernel) -> Self {
        Self { row_kernel: Some(kernel), ..self }
    }

    /// The expected kernel, if this is a model of given rows.
    pub fn row_kernel(&self) -> Option<&RowKernel> {
        self.row_kernel.as_ref()
    }
}
