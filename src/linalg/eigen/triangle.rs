//! The solver's own copy of a matrix, and its way through the three stages.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::invariants::Invariants;
use super::{LEAVE_ALL_TO_LAPACK, band, row};
use crate::error::Result;
use crate::linalg::memory::zeroed_as;
use crate::linalg::products::add_gram;
use crate::linalg::{Real, backend, check_shape, check_usable, convert, scale, zeros};

/// Below this size, the back end finds the eigenvalues: the matrix is hardly wider than the narrowest band.
const STAGED_SIZE: usize = 32;
/// From this size on, the band's half-width is 32, not 16. A wider band speeds up stage 1 and slows down stage 2.
const MEDIUM_BAND_SIZE: usize = 1200;
/// From this size on, it is 64.
const WIDE_BAND_SIZE: usize = 4000;
/// The least number of rows whose copying repays a job of its own.
const JOB_ROWS: usize = 256;

/// The upper triangle of a symmetric matrix, in the memory that the solver works in.
///
/// A caller that writes its entries here needs no matrix of its own.
pub(crate) struct Triangle<T> {
    size: usize,
    half_width: usize,
    /// The matrix's rows, and then the panels of stage 1. The allocator keeps one block for the next call, and would
    /// not keep two.
    memory: Array2<T>,
}

impl<T: Real> Triangle<T> {
    /// A matrix of zeros.
    pub(crate) fn new(size: usize) -> Result<Self> {
        let half_width = match size {
            ..MEDIUM_BAND_SIZE => 16,
            MEDIUM_BAND_SIZE..WIDE_BAND_SIZE => 32,
            _ => 64,
        };
        Self::with_band(size, half_width)
    }

    pub(super) fn with_band(size: usize, half_width: usize) -> Result<Self> {
        check_usable()?;
        check_shape(size, size)?;
        // An odd number of cache lines from row to row spreads the rows over the cache.
        let stride = size.next_multiple_of(2 * T::LINE) + T::LINE;
        let rows = size + 3 * half_width;
        let memory =
            Array2::from_shape_vec((rows, stride), zeroed_as(rows * stride)?).expect("the length fits the shape");
        Ok(Self { size, half_width, memory })
    }

    /// A copy of a row-major symmetric matrix.
    pub(crate) fn of(matrix: ArrayView2<f64>) -> Result<Self> {
        Ok(Self::new(matrix.nrows())?.filled_from(matrix))
    }

    pub(super) fn filled_from(mut self, matrix: ArrayView2<f64>) -> Self {
        self.for_each_row(|index, entries| convert(entries, &row(matrix, index)[index..], T::narrow));
        self
    }

    /// The inner products of the rows, times `factor`.
    pub(crate) fn gram(factor: f64, rows: ArrayView2<T>) -> Result<Self> {
        let mut triangle = Self::new(rows.nrows())?;
        add_gram(triangle.square_mut().reversed_axes(), factor, rows);
        Ok(triangle)
    }

    /// The whole square, whose rows are contiguous. What lies below its diagonal is ignored.
    pub(crate) fn square_mut(&mut self) -> ArrayViewMut2<'_, T> {
        self.memory.slice_mut(s![..self.size, ..self.size])
    }

    /// Calls `work` on each row's index and its entries from the diagonal on.
    fn for_each_row(&mut self, work: impl Fn(usize, &mut [T]) + Sync) {
        let mut square = self.square_mut();
        let rows = square.axis_iter_mut(Axis(0)).into_par_iter().enumerate().with_min_len(JOB_ROWS);
        rows.for_each(|(index, row)| work(index, &mut row.into_slice().expect("rows are contiguous")[index..]));
    }

    /// The ascending eigenvalues. Entries that are not finite are an overflow.
    pub(crate) fn eigenvalues(self) -> Result<Vec<f64>> {
        let is_staged = self.size >= STAGED_SIZE && !LEAVE_ALL_TO_LAPACK;
        self.solve(if is_staged { Self::in_stages } else { Self::by_driver })
    }

    /// Scales the matrix, passes it to a `solver`, and checks the answer.
    pub(super) fn solve(mut self, solver: fn(Self) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
        let invariants = Invariants::of(self.square_mut().view())?;
        let factor = T::narrow(invariants.scale.recip());
        self.for_each_row(|_, entries| scale(entries, factor));
        invariants.verify(solver(self)?)
    }

    fn by_driver(self) -> Result<Vec<f64>> {
        let mut matrix = zeros(self.size, self.size)?;
        for (index, mut target) in matrix.rows_mut().into_iter().enumerate() {
            let target = target.as_slice_mut().expect("rows are contiguous");
            convert(&mut target[index..], &row(self.memory.view(), index)[index..self.size], T::widen);
        }
        backend::eigenvalues(matrix)
    }

    pub(super) fn in_stages(self) -> Result<Vec<f64>> {
        Ok(match self.half_width {
            16 => self.through_band::<16>(),
            32 => self.through_band::<32>(),
            _ => self.through_band::<64>(),
        })
    }

    fn through_band<const B: usize>(mut self) -> Vec<f64> {
        let size = self.size;
        let (mut work, panels) = self.memory.slice_mut(s![.., ..size]).split_at(Axis(0), size);

        // Row i is column i too. Stage 1 reads it from the top of its diagonal block down.
        let width = band::block_width::<B>(size);
        for index in 0..size {
            for earlier in index - index % width..index {
                work[[index, earlier]] = work[[earlier, index]];
            }
        }

        let band = band::reduce::<T, B>(work.reversed_axes(), panels.reversed_axes());
        drop(self);
        band.tridiagonalize().eigenvalues_as::<T>()
    }
}
