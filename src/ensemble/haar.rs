//! Uniformly random rotations.

use ndarray::{Array2, ArrayView1};
use rand::Rng;

use super::{gaussian_matrix, impl_distribution};
use crate::error::Result;
use crate::linalg;

/// Orthogonal matrices under Haar measure.
///
/// ```
/// use gep::{Haar, ndarray::Array2, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let q = Haar::new(20)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// assert!((q.dot(&q.t()) - Array2::<f64>::eye(20)).iter().all(|gap| gap.abs() < 1e-14));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Haar {
    size: usize,
}

impl Haar {
    /// The N × N ensemble.
    ///
    /// # Errors
    ///
    /// The size is 0 or above [`MAX_SIZE`](crate::MAX_SIZE).
    pub fn new(size: usize) -> Result<Self> {
        linalg::check_shape(size, size).map(|()| Self { size })
    }

    /// Draws a matrix, in O(N³) operations.
    ///
    /// # Errors
    ///
    /// There is no memory for it.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Array2<f64>> {
        let gaussian = gaussian_matrix(self.size, self.size, rng)?.reversed_axes();
        let (mut q, diagonal) = linalg::orthogonal_factor(gaussian)?;

        // Q is uniform only once the signs are fixed so that R's diagonal is positive.
        q *= &ArrayView1::from(&diagonal).mapv(f64::signum);
        Ok(q)
    }
}

impl_distribution!(Haar => Array2<f64>);
