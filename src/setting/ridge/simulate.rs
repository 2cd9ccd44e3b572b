//! One real ridge regression, to compare with the limit.

mod least_squares;

use ndarray::{Array2, ArrayView1, Axis};
use rand::Rng;

use super::{NO_THEORY, Ridge, Risk};
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg::{self, product};
use crate::setting::features::preactivations;
use crate::setting::{RandomFeatures, map_entries};

impl RandomFeatures {
    /// Runs one regression on fresh data, weights and labels, and measures its errors on 2000 more samples.
    ///
    /// # Errors
    ///
    /// The data is not Gaussian or spherical, a parameter is negative or not finite, a matrix is too large, or σ is
    /// not finite on an input.
    pub fn simulate_ridge<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        ridge: Ridge,
        rng: &mut R,
    ) -> Result<Risk> {
        const TEST_SAMPLES: usize = 2000;

        let Ridge { penalty, signal, noise } = ridge.validate()?;
        self.data.white_length().ok_or(NO_THEORY)?;
        let samples = self.data.samples();
        let inputs = self.data.inputs();
        linalg::check_shape(samples, self.width)?;

        let weights = gaussian_matrix(self.width, inputs, rng)?;
        let target = gaussian_matrix(1, inputs, rng)?;
        let target = target.row(0).mapv(|entry| entry * signal.sqrt()) / linalg::norm(linalg::flat(&target));
        let features = |rows: &Array2<f64>| {
            Ok::<_, Error>(map_entries(&preactivations(rows, &weights, inputs)?, &sigma)? / (self.width as f64).sqrt())
        };

        // The fit is linear in the labels, so the signal (column 0) and the noise (column 1) are fitted apart.
        let rows = self.data.draw(rng)?;
        let mut labels = gaussian_matrix(samples, 2, rng)? * noise.sqrt();
        labels.column_mut(0).assign(&rows.dot(&target));
        let training = features(&rows)?;
        let fit = least_squares::fit(&training, &labels, penalty)?;
        let residuals = product(training.view(), fit.view())? - labels;

        let fresh = self.data.with_samples(TEST_SAMPLES).draw(rng)?;
        let mut errors = product(features(&fresh)?.view(), fit.view())?;
        errors.column_mut(0).scaled_add(-1.0, &fresh.dot(&target));
        let mean_square =
            |values: ArrayView1<f64>| error::representable("the error", values.dot(&values) / values.len() as f64);
        Ok(Risk {
            bias: mean_square(errors.column(0))?,
            variance: mean_square(errors.column(1))?,
            test_error: mean_square(errors.sum_axis(Axis(1)).view())? + noise,
            training_error: mean_square(residuals.sum_axis(Axis(1)).view())?,
        })
    }
}
