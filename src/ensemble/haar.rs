//! Uniformly random rotations.

use ndarray::Array2;
use rand::Rng;

use super::{Entries, impl_distribution, stream};
use crate::error::Result;
use crate::linalg::{self, Precision};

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

    /// Draws a matrix, in 4N³/3 operations.
    ///
    /// # Errors
    ///
    /// There is no memory for it.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Array2<f64>> {
        linalg::rotation(self.size, &normals(rng))
    }
}

/// Q·diag(`values`)·Qᵀ, for the Haar matrix Q that the same generator would give.
pub(crate) fn randomly_rotated<R: Rng + ?Sized>(
    values: &[f64],
    precision: Precision,
    rng: &mut R,
) -> Result<Array2<f64>> {
    linalg::rotated_diagonal(values, precision, &normals(rng))
}

/// Gives each reflection a stream of its own, so that any thread can draw it.
fn normals<R: Rng + ?Sized>(rng: &mut R) -> impl Fn(usize, &mut [f64]) + Sync + use<R> {
    let key = rng.next_u64();
    move |index, vector| Entries::Gaussian.fill(vector, &mut stream(key, index))
}

impl_distribution!(Haar => Array2<f64>);
