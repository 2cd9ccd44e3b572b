//! Extreme eigenpairs, by block Lanczos with full orthogonalisation and thick restarts.

use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg::{self, add_scaled, dot, product};
use crate::matrix::{Eigen, Operator, apply_to_rows, check_symmetry, probe_generator};

/// The residual ‖Mv − λv‖ at which a pair has converged, relative to ‖M‖.
const TOLERANCE: f64 = 1e-10;
const MAX_PRODUCTS: usize = 5000;

/// The `count` largest eigenvalues of an operator, with repeats, and their eigenvectors.
///
/// Each pair has a residual ‖Mv − λv‖ within 1e-10·‖M‖. An outlier takes a dozen products, and the edge of a bulk some
/// hundreds.
///
/// ```
/// use gep::{Symmetric, lanczos, ndarray::{Array1, Array2}};
///
/// let matrix = Symmetric::from_array(&Array2::from_diag(&Array1::range(1.0, 101.0, 1.0)))?;
/// let top = lanczos::largest(&matrix, 2)?;
/// assert!((top.eigenvalues()[0] - 99.0).abs() < 1e-10 && (top.eigenvalues()[1] - 100.0).abs() < 1e-10);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The count is 0, or above N or 256; the operator fails, is not finite or is not symmetric; or 5000 products are not
/// enough.
pub fn largest(operator: &impl Operator, count: usize) -> Result<Eigen> {
    extremes(operator, count, true)
}

/// The `count` smallest eigenvalues of an operator, with repeats, and their eigenvectors.
///
/// # Errors
///
/// As for [`largest`].
pub fn smallest(operator: &impl Operator, count: usize) -> Result<Eigen> {
    extremes(operator, count, false)
}

fn extremes(operator: &impl Operator, count: usize, from_top: bool) -> Result<Eigen> {
    let size = operator.size();
    error::count("the number of eigenpairs", count, size.min(256))?;
    let wanted = |of: usize, count: usize| if from_top { of - count..of } else { 0..count };
    let mut space = Subspace::new((60 + 6 * count).min(size), size)?;
    // A block as wide as `count` finds that many copies of a repeated eigenvalue.
    let mut directions = gaussian_matrix(count.max(2).min(size), size, &mut probe_generator(0))?;
    let mut norm = 0.0_f64;
    for _ in 0..MAX_PRODUCTS {
        if !space.extend(operator, directions)? {
            break;
        }
        let (values, rotation) = linalg::eigenpairs(linalg::copy(&space.projection())?.view())?;
        norm = norm.max(linalg::largest_magnitude(&values));
        let chosen = wanted(space.length, count);
        let (vectors, mut residuals) = space.combine(rotation.slice(s![.., chosen.clone()]))?;
        residuals -= &(&vectors * &aview1(&values[chosen.clone()]).insert_axis(Axis(1)));

        let is_open = |&row: &usize| linalg::norm(&linalg::flat(&residuals)[row * size..][..size]) > TOLERANCE * norm;
        let open: Vec<usize> = (0..count).filter(is_open).collect();
        if open.is_empty() {
            return Ok(Eigen { values: values[chosen].to_vec(), vectors: vectors.reversed_axes() });
        }
        // The residuals span the next block of the Krylov space.
        directions = linalg::copy(&residuals.select(Axis(0), &open))?;
        if space.length + open.len() > space.basis.nrows() && space.basis.nrows() < size {
            let kept = wanted(space.length, space.length / 2);
            space.restart(rotation.slice(s![.., kept.clone()]), &values[kept])?;
        }
    }
    Err(Error::NotConverged {
        name: "Lanczos",
        advice: "the extreme eigenvalues are too tightly packed, or the operator is noisier than 1e-10",
    })
}

/// An orthonormal basis V, one vector a row, with its images and the projection VMVᵀ.
struct Subspace {
    basis: Array2<f64>,
    images: Array2<f64>,
    projection: Array2<f64>,
    length: usize,
}

impl Subspace {
    fn new(capacity: usize, size: usize) -> Result<Self> {
        let (basis, images) = (linalg::zeros(capacity, size)?, linalg::zeros(capacity, size)?);
        Ok(Self { basis, images, projection: linalg::zeros(capacity, capacity)?, length: 0 })
    }

    fn projection(&self) -> ArrayView2<'_, f64> {
        self.projection.slice(s![..self.length, ..self.length])
    }

    /// Adds what is new in `directions`, and says whether there was any.
    fn extend(&mut self, operator: &impl Operator, mut directions: Array2<f64>) -> Result<bool> {
        let (start, size) = (self.length, self.basis.ncols());
        for direction in linalg::flat_mut(&mut directions).chunks_mut(size) {
            let original = linalg::norm(direction);
            // Twice, because one pass leaves as much as it cancels digits.
            for _ in 0..2 {
                for vector in linalg::flat(&self.basis).chunks(size).take(self.length) {
                    add_scaled(direction, -dot(direction, vector), vector);
                }
            }
            let length = linalg::norm(direction);
            if length > 1e-8 * original && self.length < self.basis.nrows() {
                self.basis.row_mut(self.length).assign(&(&aview1(direction) / length));
                self.length += 1;
            }
        }
        if self.length == start {
            return Ok(false);
        }
        let added = linalg::copy(&self.basis.slice(s![start..self.length, ..]))?;
        let images = apply_to_rows(operator, &added)?;
        if start == 0 && self.length > 1 {
            check_symmetry(&added, &images)?;
        }
        self.images.slice_mut(s![start..self.length, ..]).assign(&images);
        let overlaps = product(images.view(), self.basis.slice(s![..self.length, ..]).t())?;
        self.projection.slice_mut(s![start..self.length, ..self.length]).assign(&overlaps);
        linalg::mirror_lower(self.projection.slice_mut(s![..self.length, ..self.length]));
        Ok(true)
    }

    /// The vectors whose coordinates are the columns of `weights`, and their images.
    fn combine(&self, weights: ArrayView2<f64>) -> Result<(Array2<f64>, Array2<f64>)> {
        let of = |rows: &Array2<f64>| product(weights.t(), rows.slice(s![..self.length, ..]));
        Ok((of(&self.basis)?, of(&self.images)?))
    }

    /// Keeps only some eigenvectors of the projection.
    fn restart(&mut self, weights: ArrayView2<f64>, values: &[f64]) -> Result<()> {
        let (basis, images) = self.combine(weights)?;
        self.length = values.len();
        self.basis.slice_mut(s![..self.length, ..]).assign(&basis);
        self.images.slice_mut(s![..self.length, ..]).assign(&images);
        self.projection.slice_mut(s![..self.length, ..self.length]).assign(&Array2::from_diag(&aview1(values)));
        Ok(())
    }
}
