//! Random features of given rows. Each feature acts like a normal vector whose covariance is the expected kernel Φ.

use std::sync::Arc;

use ndarray::Array2;
use rand::Rng;

use super::from_kernel::{KernelPlace, kernel_eigenvalues, refuse_lost_bulk};
use crate::ensemble::gaussian_matrix;
use crate::error::{Error, Result};
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::{EquivalentModel, RowKernel};
use crate::setting::expected_kernel::expected_kernel;
use crate::setting::finite;
use crate::setting::inputs::gram;

/// The least (tr √S)²/tr S of the rows' Gram matrix S for which their law is given as that of their size. It is twice that
/// for random data, whose law also allows for the weights' norms.
const LEAST_BREADTH: f64 = 20.0;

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
    pub(super) place: KernelPlace,
}

impl GivenRows<'_> {
    pub(super) fn model(
        &self,
        coefficients: &EquivalentModel,
        sigma: &(dyn Fn(f64) -> f64 + Sync),
    ) -> Result<EquivalentModel> {
        refuse_lost_bulk(coefficients, self.rows.nrows())?;
        self.model_of_kernel(coefficients, expected_kernel(self.rows, sigma)?)
    }

    pub(super) fn model_of_kernel(&self, coefficients: &EquivalentModel, kernel: Symmetric) -> Result<EquivalentModel> {
        let eigenvalues = kernel_eigenvalues(&kernel)?;
        let (whole, isolated) = self.place.whole_law(&eigenvalues)?;
        let bulk = match isolated.len() {
            0 => whole,
            count => self.place.law(&isolated.remove_from(&eigenvalues), count)?,
        };
        let model = coefficients.with_prediction(bulk, move |_| isolated.positions.clone());
        Ok(model.with_row_kernel(RowKernel::new(self.rows.clone(), kernel)?))
    }

    /// Refuses rows that span so few directions that their features are far from normal vectors.
    pub(super) fn refuse_few_inputs(&self) -> Result<()> {
        let (samples, inputs) = self.rows.dim();
        let short_side = if samples < inputs { self.rows.view() } else { self.rows.t() };
        let squares = linalg::eigenvalues(linalg::gram(1.0, short_side)?.view())?;
        let singular_values: Vec<f64> = squares.iter().map(|square| square.max(0.0).sqrt()).collect();
        let breadth = (singular_values.iter().sum::<f64>() / linalg::norm(&singular_values)).powi(2);
        finite::refuse_few_inputs(breadth, LEAST_BREADTH)
    }

    pub(super) fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        let kernel = model.row_kernel().ok_or(NOT_COEFFICIENTS)?;
        if !kernel.belongs_to(self.rows) {
            return Err(OTHER_ROWS);
        }
        let width = if self.place.is_own_side { self.place.shape.other } else { self.place.shape.size };
        let noise = gaussian_matrix(self.rows.nrows(), width, rng)?;
        let features = linalg::product(kernel.square_root()?.view(), noise.view())?;
        gram(&if self.place.is_own_side { features } else { features.reversed_axes() })
    }
}
