//! A fixed draw of real features. The theory takes each feature for a normal vector, and these show how far off that is.

use ndarray::{Array1, Array2, ArrayRef1, Axis, s};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::basis::{Basis, column_means};
use super::{ratio, weighted_squares};
use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::learning::problem::Sigma;
use crate::linalg::{self, product};
use crate::setting::{into_images, preactivations};

/// The weights are drawn in blocks of this many features, so that many inputs need little memory.
const BLOCK: usize = 256;
/// With this many features, their chance moves a corrected error by about 1%.
const LEAST_FEATURES: usize = 4 * BLOCK;
/// The features of few rows are less regular, so they get more: enough to fill [`ENTRIES`], up to this many.
const MOST_FEATURES: usize = 32 * BLOCK;
/// Each prediction reads every entry a few times, which for this many takes milliseconds.
const ENTRIES: usize = 1 << 20;
/// The kernel's errors are known only roughly, so a loss must exceed what they explain by this factor.
const LEAK_MARGIN: f64 = 100.0;

#[derive(Debug)]
pub(super) struct Pilot {
    /// Uᵀs for each feature's values s on the training rows. It is row-major, with one row a feature.
    pub(super) coordinates: Array2<f64>,
    /// What an intercept takes from each feature.
    offsets: Array1<f64>,
    /// The features' mean square outside the kept modes. It is 0 unless it stands above the rounding of those modes.
    pub(super) lost_variance: f64,
}

impl Pilot {
    pub(super) fn new(sigma: &Sigma, basis: &Basis) -> Result<Self> {
        let features = draw(sigma, basis, &basis.rows)?;
        let coordinates = product(features.t(), basis.vectors.view())?;
        let offsets = column_means(&features) * basis.free_modes();
        let lost_variance = lost_variance(features, &offsets, &coordinates, basis)?;
        Ok(Self { coordinates, offsets, lost_variance })
    }

    /// The same features on other rows, with one column a feature.
    pub(super) fn on(&self, sigma: &Sigma, basis: &Basis, rows: &Array2<f64>) -> Result<Array2<f64>> {
        Ok(draw(sigma, basis, rows)? - &self.offsets)
    }

    /// How unequal the features' leverages q = sᵀGs are: the variance of q beyond the 2·tr(ΦG)² of normal vectors, over
    /// its squared mean. The `gains` are the eigenvalues of G, up to a factor.
    pub(super) fn unevenness(&self, basis: &Basis, gains: &ArrayRef1<f64>) -> f64 {
        let gains = gains / gains.dot(&basis.values);
        let leverages = weighted_squares(&gains.view().insert_axis(Axis(0)), &self.coordinates);
        let normal = 2.0 * (gains * &basis.values).pow2().sum();
        let mean = leverages.sum() / leverages.len() as f64;
        ratio(leverages.var(0.0) - normal, mean * mean).abs()
    }
}

/// The kernel squares the features, so it loses weak modes that a real fit still sees. The features themselves show them.
fn lost_variance(
    features: Array2<f64>,
    offsets: &Array1<f64>,
    coordinates: &Array2<f64>,
    basis: &Basis,
) -> Result<f64> {
    if basis.null_modes() == 0.0 {
        return Ok(0.0);
    }
    let outside = features - offsets - product(basis.vectors.view(), coordinates.t())?;
    let variance = outside.pow2().sum() / outside.len() as f64;

    // An error ε in the kernel turns a mode of eigenvalue φ by ε/φ, which moves the power ε²/φ out of the kept modes.
    let leaked = basis.noise.powi(2) * basis.values.recip().sum() / basis.size();
    Ok(if variance > LEAK_MARGIN * leaked { variance } else { 0.0 })
}

/// The features of some rows, in the basis's unit. Every call draws the same weights.
fn draw(sigma: &Sigma, basis: &Basis, rows: &Array2<f64>) -> Result<Array2<f64>> {
    let count = (ENTRIES / basis.rows.nrows()).next_multiple_of(BLOCK).clamp(LEAST_FEATURES, MOST_FEATURES);
    let mut rng = ChaCha8Rng::from_seed(*b"the pilot features of given rows");

    let mut features = linalg::zeros(rows.nrows(), count)?;
    for start in (0..count).step_by(BLOCK) {
        let weights = gaussian_matrix(BLOCK, rows.ncols(), &mut rng)?;
        let block = into_images(preactivations(rows, &weights, rows.ncols())?, &*sigma.0, basis.variance.sqrt())?;
        features.slice_mut(s![.., start..start + BLOCK]).assign(&block);
    }
    Ok(features)
}
