//! What a model of random features keeps for the calls that are handed the model alone.

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayRef2};

use super::EquivalentModel;
use crate::error::{self, Result};
use crate::matrix::Symmetric;

/// The ratios of random features on white data, from which [`EquivalentModel::ridge`] follows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proportions {
    /// The width over the number of inputs.
    pub width_to_inputs: f64,
    /// The number of samples over the width.
    pub samples_to_width: f64,
}

impl Proportions {
    /// The ratios of these dimensions.
    ///
    /// # Errors
    ///
    /// A dimension is 0.
    pub fn new(samples: usize, inputs: usize, width: usize) -> Result<Self> {
        error::count("a dimension of the features", samples.min(inputs).min(width), usize::MAX)?;
        Ok(Self { width_to_inputs: width as f64 / inputs as f64, samples_to_width: samples as f64 / width as f64 })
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
    /// Marks this as a model of random features on white data with these ratios.
    pub fn with_proportions(self, proportions: Proportions) -> Self {
        Self { proportions: Some(proportions), ..self }
    }

    /// The ratios, if this is a model of random features on white data.
    pub fn proportions(&self) -> Option<Proportions> {
        self.proportions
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
