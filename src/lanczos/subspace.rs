//! A growing subspace, and the approximate eigenpairs that it holds.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use super::orthogonal::orthogonalize;
use crate::error::Result;
use crate::linalg::{self, product};
use crate::matrix::Operator;
use crate::probes::apply_to_rows;

/// A direction with less than this share outside the subspace adds nothing but rounding.
const LEAST_NEW: f64 = 1e-8;

/// An orthonormal basis V, one vector a row, with its images and the lower triangle of the projection VMVᵀ.
pub(super) struct Subspace {
    basis: Array2<f64>,
    images: Array2<f64>,
    projection: Array2<f64>,
    length: usize,
}

/// The eigenvalues of the projection in ascending order, and the coordinates of its eigenvectors as columns.
pub(super) struct Ritz {
    pub(super) values: Vec<f64>,
    coordinates: Array2<f64>,
}

/// Approximate eigenvectors v, one a row, with their residuals Mv − θv.
pub(super) struct Pairs {
    pub(super) vectors: Array2<f64>,
    pub(super) residuals: Array2<f64>,
}

impl Subspace {
    /// An empty subspace with room for `capacity` vectors of length `size`.
    pub(super) fn new(capacity: usize, size: usize) -> Result<Self> {
        Ok(Self {
            basis: linalg::zeros(capacity, size)?,
            images: linalg::zeros(capacity, size)?,
            projection: linalg::zeros(capacity, capacity)?,
            length: 0,
        })
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    pub(super) fn capacity(&self) -> usize {
        self.basis.nrows()
    }

    fn basis(&self) -> ArrayView2<'_, f64> {
        self.basis.slice(s![..self.length, ..])
    }

    fn images(&self) -> ArrayView2<'_, f64> {
        self.images.slice(s![..self.length, ..])
    }

    fn projection(&self) -> ArrayView2<'_, f64> {
        self.projection.slice(s![..self.length, ..self.length])
    }

    /// Replaces the contents.
    fn fill(&mut self, basis: ArrayView2<f64>, images: ArrayView2<f64>, projection: ArrayView2<f64>) {
        self.length = basis.nrows();
        self.basis.slice_mut(s![..self.length, ..]).assign(&basis);
        self.images.slice_mut(s![..self.length, ..]).assign(&images);
        self.projection.slice_mut(s![..self.length, ..self.length]).assign(&projection);
    }

    /// The same subspace with more room.
    pub(super) fn enlarged(&self, capacity: usize) -> Result<Self> {
        let mut larger = Self::new(capacity, self.basis.ncols())?;
        larger.fill(self.basis(), self.images(), self.projection());
        Ok(larger)
    }

    /// Adds what is new in the rows of `directions`, by one product. Returns the images of what was added, if anything was.
    pub(super) fn extend(
        &mut self,
        operator: &impl Operator,
        mut directions: Array2<f64>,
    ) -> Result<Option<Array2<f64>>> {
        let start = self.length;
        for direction in linalg::flat_mut(&mut directions).chunks_mut(self.basis.ncols()) {
            let original = linalg::norm(direction);
            orthogonalize(direction, linalg::flat(&self.basis()));

            let remainder = linalg::norm(direction);
            if remainder > LEAST_NEW * original && self.length < self.capacity() {
                linalg::divide(direction, remainder);
                self.basis.row_mut(self.length).assign(&aview1(direction));
                self.length += 1;
            }
        }
        if self.length == start {
            return Ok(None);
        }

        let added = linalg::copy(&self.basis.slice(s![start..self.length, ..]))?;
        let images = apply_to_rows(operator, &added)?;
        self.images.slice_mut(s![start..self.length, ..]).assign(&images);

        let overlaps = product(images.view(), self.basis().t())?;
        self.projection.slice_mut(s![start..self.length, ..self.length]).assign(&overlaps);
        Ok(Some(images))
    }

    pub(super) fn ritz(&self) -> Result<Ritz> {
        let mut projection = linalg::copy(&self.projection())?;
        linalg::mirror_lower(projection.view_mut());
        let (values, coordinates) = linalg::eigenpairs(projection.view())?;
        Ok(Ritz { values, coordinates })
    }

    /// The approximate eigenvectors of some ranks.
    pub(super) fn pairs(&self, ritz: &Ritz, ranks: Range<usize>) -> Result<Pairs> {
        let coordinates = ritz.coordinates.slice(s![.., ranks.clone()]);
        let vectors = product(coordinates.t(), self.basis())?;
        let images = product(coordinates.t(), self.images())?;
        let residuals = images - &vectors * &aview1(&ritz.values[ranks]).insert_axis(Axis(1));
        Ok(Pairs { vectors, residuals })
    }

    /// The length of the part of a vector that lies inside the subspace.
    pub(super) fn length_inside(&self, vector: &[f64]) -> f64 {
        let basis = self.basis();
        let parts: Vec<f64> = linalg::flat(&basis).chunks(vector.len()).map(|row| linalg::dot(row, vector)).collect();
        linalg::norm(&parts)
    }

    /// Keeps only the approximate eigenvectors of some ranks.
    pub(super) fn restart(&mut self, ritz: &Ritz, ranks: Range<usize>) -> Result<()> {
        let coordinates = ritz.coordinates.slice(s![.., ranks.clone()]);
        let basis = product(coordinates.t(), self.basis())?;
        let images = product(coordinates.t(), self.images())?;
        self.fill(basis.view(), images.view(), Array2::from_diag(&aview1(&ritz.values[ranks])).view());
        Ok(())
    }
}
