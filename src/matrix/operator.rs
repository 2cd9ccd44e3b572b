//! Symmetric matrices that are known only by their products with vectors.

use std::fmt;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use super::Symmetric;
use crate::error::{self, Result};
use crate::linalg;
use crate::ranks::Share;

/// Up to this many vectors, one pass over a triangle is faster than the back end, which first repacks the whole matrix.
const FEW_VECTORS: usize = 8;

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

    /// Whether a block of vectors costs about as much as its vectors do one by one. The default is no.
    ///
    /// If so, [`lanczos::largest`](crate::lanczos::largest) takes more products, with fewer vectors in all.
    fn pays_for_each_vector(&self) -> bool {
        false
    }

    /// One process's term of the product, where several share the work. The terms of all add up to the product.
    ///
    /// By default each takes some of the vectors.
    ///
    /// # Errors
    ///
    /// As for [`apply`](Self::apply).
    fn apply_share(&self, vectors: ArrayView2<f64>, share: Share) -> Result<Array2<f64>> {
        let mut term = linalg::zeros(vectors.nrows(), vectors.ncols())?;
        if share.rank < vectors.ncols() {
            let own = s![.., share.rank..;share.ranks];
            let images = self.apply(vectors.slice(own))?;
            check_images(vectors.slice(own), images.view())?;
            term.slice_mut(own).assign(&images);
        }
        Ok(term)
    }

    /// What tells this operator from others. Processes that share its products must have the same.
    fn fingerprint(&self) -> String {
        format!("an operator of size {}", self.size())
    }
}

/// Refuses a product that has another shape than its vectors.
pub(crate) fn check_images(vectors: ArrayView2<f64>, images: ArrayView2<f64>) -> Result<()> {
    error::same_size("the number of rows of the operator's result", vectors.nrows(), images.nrows())?;
    error::same_size("the number of columns of the operator's result", vectors.ncols(), images.ncols())
}

impl<T: Operator + ?Sized> Operator for &T {
    fn size(&self) -> usize {
        (**self).size()
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        (**self).apply(vectors)
    }

    fn apply_share(&self, vectors: ArrayView2<f64>, share: Share) -> Result<Array2<f64>> {
        (**self).apply_share(vectors, share)
    }

    fn fingerprint(&self) -> String {
        (**self).fingerprint()
    }

    fn pays_for_each_vector(&self) -> bool {
        (**self).pays_for_each_vector()
    }
}

impl Operator for Symmetric {
    fn size(&self) -> usize {
        Symmetric::size(self)
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        error::same_size("the length of the vectors", self.size(), vectors.nrows())?;
        let rows = linalg::copy(&vectors.t())?;
        if rows.nrows() > FEW_VECTORS {
            return linalg::thin_product(self.view(), rows.t());
        }

        let images = linalg::symmetric_times(self.view().t(), linalg::flat(&rows));
        Ok(Array2::from_shape_vec(rows.dim(), images).expect("each vector has an image").reversed_axes())
    }

    fn pays_for_each_vector(&self) -> bool {
        true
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

    fn pays_for_each_vector(&self) -> bool {
        true
    }
}
