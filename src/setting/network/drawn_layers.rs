//! The conjugate kernel of a finite network, from draws of all its layers but the last.
//!
//! No accurate deterministic law is known for given rows beyond one layer. But given the earlier layers, the last one's
//! neurons are independent, and act like normal vectors whose covariance is their exact expected kernel Φ. So a few fixed
//! draws of the earlier layers stand in for all.

use ndarray::{Array1, Array2, Axis, aview1, concatenate};

use super::Network;
use super::draw::{Offsets, forward};
use crate::ensemble::stream;
use crate::error::Result;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use crate::setting::features::refuse_lost_bulk;
use crate::setting::{Data, RandomFeatures, expected_kernel};
use crate::sigma::SyncBatch;

/// The draws whose eigenvalues are averaged, where anything is random.
const DRAWS: usize = 4;
/// A normal bias of this variance is uniform on the circle to exp(−18).
const PHASE_VARIANCE: f64 = 36.0;

impl Network {
    /// Rows whose plain random features have the law of the last layer's neurons. The bias is one more input.
    fn last_inputs(&self, sigma: SyncBatch, draw: usize) -> Result<Array2<f64>> {
        let mut rng = stream(0, draw);
        let rows = forward(self.hidden(), sigma, self.data.draw(&mut rng)?, Offsets::Stratified, &mut rng)?;
        let last = self.last();
        let columns = rows.ncols() as f64 + 1.0;
        let bias_variance = last.bias_variance + if last.has_phase { PHASE_VARIANCE } else { 0.0 };
        let biases = Array2::from_elem((rows.nrows(), 1), (columns * bias_variance).sqrt());
        linalg::copy(&concatenate![Axis(1), (columns * last.gain(&rows)).sqrt() * &rows, biases])
    }

    /// The model at the network's own size, for the twin of these `rows`.
    pub(super) fn model_from_draws(&self, sigma: SyncBatch, rows: &Data) -> Result<EquivalentModel> {
        self.layers.iter().try_for_each(|layer| layer.check_period(sigma))?;
        linalg::check_shape(self.data.samples(), self.data.samples())?;
        let last_sigma = |x: f64| self.last().sigma(sigma).at(x);

        let first = self.last_inputs(sigma, 0)?;
        let mean_square = linalg::norm(linalg::flat(&first)).powi(2) / first.len() as f64;
        let coefficients = EquivalentModel::with_input_variance(last_sigma, mean_square)?;
        refuse_lost_bulk(&coefficients, first.nrows())?;

        let mut kernel = expected_kernel(&first, &last_sigma)?;
        if !self.hidden().is_empty() || self.data.rows().is_none() {
            let eigen = kernel.eigen()?;
            let mut mean = Array1::from(eigen.eigenvalues().to_vec()) / DRAWS as f64;
            for draw in 1..DRAWS {
                let spectrum = expected_kernel(&self.last_inputs(sigma, draw)?, &last_sigma)?.spectrum()?;
                mean.scaled_add((DRAWS as f64).recip(), &aview1(spectrum.eigenvalues()));
            }
            let scaled = &eigen.eigenvectors() * &mean;
            kernel = Symmetric::from_computed(linalg::symmetric_product(1.0, scaled.view(), eigen.eigenvectors())?)?;
        }
        RandomFeatures::new(rows.clone(), self.last().width)?.model_of_kernel(&coefficients, kernel)
    }
}
