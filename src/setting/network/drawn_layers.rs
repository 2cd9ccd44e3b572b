//! The conjugate kernel of a finite network, from draws of all its layers but the last.
//!
//! No accurate deterministic law is known for given rows beyond one layer. But given the earlier layers, the last one's
//! neurons are independent, and their mean covariance is the exact expected kernel Φ. So a few fixed draws of the earlier
//! layers stand in for all.
//!
//! Each neuron's own covariance is taken as Φ times a factor that its offset sets. If those factors have the variance s,
//! they act like one more Marchenko–Pastur map, of ratio s·samples/width. That is right to first order in s.

use ndarray::{Array1, Array2, Axis, aview1, concatenate, par_azip};

use super::draw::{Manner, forward};
use super::neuron::Kind;
use super::population::{Fineness, Kernel, Population};
use super::{Layer, Network};
use crate::ensemble::stream;
use crate::error::Result;
use crate::law::{Law, checked_ratio};
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use crate::setting::features::refuse_lost_bulk;
use crate::setting::norms::NEGLIGIBLE_SPREAD;
use crate::setting::{Data, RandomFeatures, Setting, expected_kernel};
use crate::sigma::SyncBatch;

/// The draws whose eigenvalues are averaged, where anything is random.
const DRAWS: usize = 4;
/// A normal bias of this variance is uniform on the circle to exp(−18).
const PHASE_VARIANCE: f64 = 36.0;

impl Network {
    /// Rows whose plain random features have the law of the last layer's neurons. The bias is one more input.
    fn last_inputs(&self, sigma: SyncBatch, draw: usize) -> Result<Array2<f64>> {
        let mut rng = stream(0, draw);
        let rows = forward(self.hidden(), sigma, self.data.draw(&mut rng)?, Manner::EvenOffsets, &mut rng)?;
        let last = self.last();
        let columns = rows.ncols() as f64 + 1.0;
        let bias_variance = last.bias_variance + if last.has_phase { PHASE_VARIANCE } else { 0.0 };
        let biases = Array2::from_elem((rows.nrows(), 1), (columns * bias_variance).sqrt());
        linalg::copy(&concatenate![Axis(1), (columns * last.gain(&rows)).sqrt() * &rows, biases])
    }

    /// The variance s, on [these inputs](Self::last_inputs).
    ///
    /// The offset changes a neuron's linear part and its noise differently. They are mixed as in Φ's `median` eigenvalue.
    fn spread_of_neurons(&self, sigma: SyncBatch, inputs: &Array2<f64>, median: f64) -> Result<f64> {
        let mean_row = inputs.sum_axis(Axis(0)) / inputs.nrows() as f64;
        let common = mean_row.dot(&mean_row) / inputs.ncols() as f64;
        let private = (inputs - &mean_row).pow2().sum() / inputs.len() as f64;
        let plain = Layer { weight_variance: 1.0, bias_variance: 0.0, ..self.last().clone() };
        let neurons = Population::new(&plain, plain.sigma(sigma), None, Kernel { common, private }, Fineness::Plain)?;

        let linear = neurons.mean(|kind| kind.linear.outputs);
        let noise = neurons.mean(|kind| kind.noise.outputs);
        let share = if linear > 0.0 { ((median - noise) / linear).clamp(0.0, 1.0) } else { 0.0 };
        let typical = share * linear + noise;
        let deviation = |kind: &Kind| (share * kind.linear.outputs + kind.noise.outputs) / typical - 1.0;
        Ok(if typical > 0.0 { neurons.mean(|kind| deviation(kind).powi(2)) } else { 0.0 })
    }

    /// The model at the network's own size, for the twin of these `rows`.
    pub(super) fn model_from_draws(&self, sigma: SyncBatch, rows: &Data) -> Result<EquivalentModel> {
        linalg::check_shape(self.data.samples(), self.data.samples())?;
        self.check_shapes(self.hidden(), self.size())?;
        checked_ratio(self.size() as f64 / self.last().width as f64)?;
        self.layers.iter().try_for_each(|layer| layer.check_period(sigma))?;
        let last_sigma = |x: f64| self.last().sigma(sigma).at(x);

        let first = self.last_inputs(sigma, 0)?;
        let mean_square = linalg::norm(linalg::flat(&first)).powi(2) / first.len() as f64;
        let coefficients = EquivalentModel::with_input_variance(last_sigma, mean_square)?;
        refuse_lost_bulk(&coefficients, first.nrows())?;

        let eigen = expected_kernel(&first, &last_sigma)?.eigen()?;
        let draws = if self.hidden().is_empty() && self.data.rows().is_some() { 1 } else { DRAWS };
        let mut eigenvalues = Array1::from(eigen.eigenvalues().to_vec()) / draws as f64;
        for draw in 1..draws {
            let spectrum = expected_kernel(&self.last_inputs(sigma, draw)?, &last_sigma)?.spectrum()?;
            eigenvalues.scaled_add((draws as f64).recip(), &aview1(spectrum.eigenvalues()));
        }

        let ratio = self.spread_of_neurons(sigma, &first, eigenvalues[self.size() / 2])? * self.size() as f64
            / self.last().width as f64;
        if ratio > NEGLIGIBLE_SPREAD {
            let law = Law::empirical(&eigenvalues.mapv(|value| value.max(0.0)).to_vec())?.sample_covariance(ratio)?;
            par_azip!((index rank, value in &mut eigenvalues) *value = law.quantile((rank as f64 + 0.5) / self.size() as f64));
        }
        let scaled = &eigen.eigenvectors() * &eigenvalues;
        let kernel = Symmetric::from_computed(linalg::symmetric_product(1.0, scaled.view(), eigen.eigenvectors())?)?;
        RandomFeatures::new(rows.clone(), self.last().width)?.model_of_kernel(&coefficients, kernel)
    }
}
