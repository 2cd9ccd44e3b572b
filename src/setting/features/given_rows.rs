//! Random features of given rows. Each feature acts like a normal vector whose covariance is the expected kernel Φ.

use std::sync::Arc;

use ndarray::Array2;
use rand::Rng;

use super::{Shape, Side};
use crate::ensemble::gaussian_matrix;
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::{EquivalentModel, RowKernel};
use crate::setting::expected_kernel::expected_kernel;
use crate::setting::inputs::gram;
use crate::setting::isolated::{Isolated, Origin};

pub(super) const NOT_COEFFICIENTS: Error = Error::Unsupported {
    request: "a model of three coefficients on given rows",
    reason: "their spectrum follows from the expected kernel, which only `equivalent_model(sigma)` of the same setting computes",
};

const OTHER_ROWS: Error = Error::Unsupported {
    request: "a twin from the model of other rows",
    reason: "it is drawn from the rows' own expected kernel; call `equivalent_model(sigma)` on this setting",
};

pub(super) struct GivenRows<'a> {
    pub(super) rows: &'a Arc<Array2<f64>>,
    pub(super) side: Side,
    pub(super) shape: Shape,
}

impl GivenRows<'_> {
    pub(super) fn model(
        &self,
        coefficients: &EquivalentModel,
        sigma: &(dyn Fn(f64) -> f64 + Sync),
    ) -> Result<EquivalentModel> {
        let kernel = expected_kernel(self.rows, sigma)?;
        let eigenvalues = kernel_eigenvalues(&kernel)?;
        let whole = self.law(&eigenvalues, self.shape)?;

        let nonzero = eigenvalues.iter().filter(|&&value| value > 0.0).count();
        let isolated = Isolated::find(&whole, self.shape.size, self.shape.rank().min(nonzero), Origin::Zero);
        let bulk = match isolated.len() {
            0 => whole,
            count => self.law(&isolated.remove_from(&eigenvalues), self.shape.without(count))?,
        };
        let model = coefficients.with_prediction(bulk, move |_| isolated.positions.clone());
        Ok(model.with_row_kernel(RowKernel::new(self.rows.clone(), kernel)?))
    }

    /// The law that some of Φ's eigenvalues give, where they span this much of the factor.
    fn law(&self, eigenvalues: &[f64], span: Shape) -> Result<Law> {
        let population = Law::empirical(eigenvalues)?;
        match self.side {
            Side::Samples => span.sample_covariance(&population, self.shape.other),
            Side::Features => {
                let shrinkage = span.other as f64 / self.shape.other as f64;
                population.gram(span.size as f64 / span.other as f64)?.affine(shrinkage, 0.0)
            }
        }
    }

    pub(super) fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        let kernel = model.row_kernel().ok_or(NOT_COEFFICIENTS)?;
        if !kernel.belongs_to(self.rows) {
            return Err(OTHER_ROWS);
        }
        let width = if self.side == Side::Samples { self.shape.other } else { self.shape.size };
        let noise = gaussian_matrix(self.rows.nrows(), width, rng)?;
        let features = linalg::product(kernel.square_root()?.view(), noise.view())?;
        gram(&if self.side == Side::Samples { features } else { features.reversed_axes() })
    }
}

/// Φ's eigenvalues in ascending order, with those that its errors explain set to 0.
fn kernel_eigenvalues(kernel: &Symmetric) -> Result<Vec<f64>> {
    let spectrum = kernel.spectrum()?;
    // Φ is positive semidefinite, so its most negative eigenvalue shows the size of the errors.
    let noise = spectrum.resolution().max(-2.0 * spectrum.eigenvalues()[0]);
    Ok(spectrum.eigenvalues().iter().map(|&value| if value > noise { value } else { 0.0 }).collect())
}
