//! One real ridge regression, to compare with the limit.
//!
//! The fit is linear in the labels, so their signal and their noise are fitted apart, as two columns. The test error of
//! the first column is the bias, and that of the second is the variance. The real fit is the sum of the two.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::Rng;

use super::fit::{self, Objective};
use super::{Loss, Ridge, Risk};
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Result};
use crate::linalg;
use crate::setting::{Data, map_entries, preactivations};

/// The fresh samples on which the errors are measured. A mean of this many normal squares is good to about 3%.
const TEST_SAMPLES: usize = 2000;

/// The columns of the labels, and of everything that is computed from them.
const SIGNAL: usize = 0;
const NOISE: usize = 1;
const COLUMNS: usize = 2;

/// The errors of a valid `ridge` on one draw of `width` features of the `data`.
pub(super) fn risk<R: Rng + ?Sized>(
    data: &Data,
    width: usize,
    sigma: impl Fn(f64) -> f64 + Sync,
    ridge: Ridge,
    rng: &mut R,
) -> Result<Risk> {
    let Ridge { penalty, signal, noise } = ridge;
    linalg::check_shape(data.samples(), width)?;

    let weights = gaussian_matrix(width, data.inputs(), rng)?;
    let target = random_vector(data.inputs(), signal.sqrt(), rng)?;
    let features_of = |rows: &Array2<f64>| -> Result<Array2<f64>> {
        let features = map_entries(&preactivations(rows, &weights, data.inputs())?, &sigma)?;
        Ok(features / (width as f64).sqrt())
    };

    let rows = data.draw(rng)?;
    let mut labels = gaussian_matrix(data.samples(), COLUMNS, rng)? * noise.sqrt();
    labels.column_mut(SIGNAL).assign(&rows.dot(&target));

    let features = features_of(&rows)?;
    let fit = fit::fit(&features, &labels, Objective { loss: Loss::Square, penalty, has_intercept: false })?;
    let training_residuals = fit.predictions(&features)? - labels;

    // The test labels are drawn without noise, and its variance is added to the test error instead.
    let test_rows = data.with_samples(TEST_SAMPLES).draw(rng)?;
    let mut test_residuals = fit.predictions(&features_of(&test_rows)?)?;
    test_residuals.column_mut(SIGNAL).scaled_add(-1.0, &test_rows.dot(&target));

    Ok(Risk {
        bias: mean_square(test_residuals.column(SIGNAL))?,
        variance: mean_square(test_residuals.column(NOISE))?,
        test_error: mean_square(test_residuals.sum_axis(Axis(1)).view())? + noise,
        training_error: mean_square(training_residuals.sum_axis(Axis(1)).view())?,
    })
}

/// A vector of this `norm` in a uniformly random direction.
fn random_vector<R: Rng + ?Sized>(entries: usize, norm: f64, rng: &mut R) -> Result<Array1<f64>> {
    let normal = gaussian_matrix(1, entries, rng)?;
    Ok(normal.row(0).mapv(|entry| entry * norm) / linalg::norm(linalg::flat(&normal)))
}

fn mean_square(residuals: ArrayView1<f64>) -> Result<f64> {
    error::representable("the error", residuals.dot(&residuals) / residuals.len() as f64)
}
