//! Symmetric matrices that are known only by their products with vectors.

use std::fmt;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{Symmetric, check_finite};
use crate::error::{self, Result};
use crate::linalg;

/// A symmetric linear map.
///
/// [`Symmetric`] and [`Streamed`](crate::Streamed) are operators, and [`FnOperator`] makes one of a closure. Implement
/// the trait yourself where a block of vectors costs little more than one.
pub trait Operator {
    /// The number of rows, N.
    fn size(&self) -> usize;

    /// The product with an N × k block whose columns are the vectors.
    ///
    /// # Errors
    ///
    /// The block does not have N rows, or the product cannot be formed.
    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>>;
}

impl<T: Operator + ?Sized> Operator for &T {
    fn size(&self) -> usize {
        (**self).size()
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        (**self).apply(vectors)
    }
}

impl Operator for Symmetric {
    fn size(&self) -> usize {
        Symmetric::size(self)
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        error::same_size("the length of the vectors", self.size(), vectors.nrows())?;
        linalg::product(self.view(), linalg::copy(&vectors)?.view())
    }
}

/// An [`Operator`] from a closure that multiplies one vector, such as a Hessian–vector product.
///
/// ```
/// use gep::{FnOperator, lanczos};
///
/// let doubling = FnOperator::new(50, |vector| 2.0 * &vector);
/// let atoms = lanczos::density(&doubling).run()?.atoms();
/// assert!(atoms.len() == 1 && (atoms[0].0 - 2.0).abs() < 1e-14);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone)]
pub struct FnOperator<F> {
    size: usize,
    product: F,
}

impl<F: Fn(ArrayView1<f64>) -> Array1<f64>> FnOperator<F> {
    /// The operator on vectors of length `size`.
    pub fn new(size: usize, product: F) -> Self {
        Self { size, product }
    }
}

impl<F> fmt::Debug for FnOperator<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FnOperator").field("size", &self.size).finish_non_exhaustive()
    }
}

impl<F: Fn(ArrayView1<f64>) -> Array1<f64>> Operator for FnOperator<F> {
    fn size(&self) -> usize {
        self.size
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        error::same_size("the length of the vectors", self.size, vectors.nrows())?;
        let mut images = linalg::zeros(vectors.ncols(), self.size)?;
        for (mut target, vector) in images.rows_mut().into_iter().zip(vectors.columns()) {
            let image = (self.product)(vector);
            error::same_size("the length of the closure's result", self.size, image.len())?;
            target.assign(&image);
        }
        Ok(images.reversed_axes())
    }
}

/// Applies an operator to the rows of a row-major array, and checks what comes back.
pub(crate) fn apply_to_rows(operator: &impl Operator, rows: &Array2<f64>) -> Result<Array2<f64>> {
    let images = operator.apply(rows.t())?;
    error::same_size("the number of rows of the operator's result", rows.ncols(), images.nrows())?;
    error::same_size("the number of columns of the operator's result", rows.nrows(), images.ncols())?;
    check_finite(&images)?;
    if images.t().is_standard_layout() { Ok(images.reversed_axes()) } else { linalg::copy(&images.t()) }
}

/// Tests uᵀMv = vᵀMu on the first two of some random vectors and their images. Finite differences pass.
pub(crate) fn check_symmetry(rows: &Array2<f64>, images: &Array2<f64>) -> Result<()> {
    let (rows, images) = (rows.slice(s![..2, ..]), images.slice(s![..2, ..]));
    let size = |pair: ArrayView2<f64>| linalg::norm(linalg::flat(&pair));
    let typical = size(rows) * size(images) / (rows.ncols() as f64).sqrt();
    let gap = (rows.row(0).dot(&images.row(1)) - rows.row(1).dot(&images.row(0))).abs();
    error::require(gap <= 1e-3 * typical + 1e-300, "uᵀMv − vᵀMu", gap, "0, as it is for a symmetric operator").map(drop)
}

/// Unit vectors with independent signs, one a row.
pub(crate) fn sign_probes<R: Rng + ?Sized>(probes: usize, size: usize, rng: &mut R) -> Result<Array2<f64>> {
    error::require(probes >= 2, "the number of probes", probes as f64, "at least 2, for a standard error")?;
    let (mut rows, entry) =
        (linalg::zeros(error::at_most("the number of probes", probes, 1 << 16)?, size)?, (size as f64).sqrt().recip());
    rows.mapv_inplace(|_| if rng.random() { entry } else { -entry });
    Ok(rows)
}

/// A generator for start vectors. Its stream is not the one that the same seed gives a user, who may have built the
/// operator from that: start vectors in an invariant subspace would never leave it.
pub(crate) fn probe_generator(seed: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(0x6c61_6e63_7a6f_7321);
    rng
}
