//! LAPACK's symmetric eigensolvers. `ndarray-linalg` wraps only `dsyev`, which is many times slower.

use std::ffi::{c_char, c_int};

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::calls::{int, multiply};
use super::threads::SingleThreaded;
use crate::error::{Error, Result};
use crate::linalg::products::times;
use crate::linalg::{join_if, zeroed, zeros};

const LOWER: c_char = b'L' as c_char;
/// Below this size BLAS's own threads cost more than they give.
const THREADED_SIZE: usize = 512;
/// Reflections that are applied together.
const BLOCK: usize = 64;

fn checked(routine: &str, info: c_int) -> Result<()> {
    if info == 0 { Ok(()) } else { Err(Error::Backend { detail: format!("{routine} returned {info}") }) }
}

/// The size of a matrix that LAPACK can take as it lies.
fn size_of(matrix: &Array2<f64>) -> usize {
    assert!(!matrix.is_empty() && matrix.is_square() && matrix.is_standard_layout());
    matrix.nrows()
}

/// The ascending eigenvalues of a row-major symmetric matrix, by `dsyevd`.
pub(crate) fn eigenvalues(mut matrix: Array2<f64>) -> Result<Vec<f64>> {
    let size = size_of(&matrix);
    let _guard = (size < THREADED_SIZE).then(SingleThreaded::new);
    let (mut values, mut work) = (vec![0.0; size], zeroed((BLOCK + 2) * size)?);
    let (n, length, mut info) = (int(size), int(work.len()), 0);
    let (a, w, work) = (matrix.as_mut_ptr(), values.as_mut_ptr(), work.as_mut_ptr());
    // SAFETY: the matrix is a contiguous n × n block, and the workspaces have the lengths that are passed.
    unsafe { lapack_sys::dsyevd_(&(b'N' as c_char), &LOWER, &n, a, &n, w, work, &length, &mut 0, &1, &mut info) };
    checked("dsyevd", info).map(|()| values)
}

/// The ascending eigenvalues of a row-major symmetric matrix, and its eigenvectors as columns.
///
/// These are the steps of `dsyevd`, but for the last, which runs at half the speed of matrix products there.
pub(crate) fn eigenpairs(mut matrix: Array2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = size_of(&matrix);
    let _guard = (size < THREADED_SIZE).then(SingleThreaded::new);
    let (mut values, mut beside, mut scalars) = (vec![0.0; size], vec![0.0; size], vec![0.0; size]);
    let (mut vectors, mut work) = (zeros(size, size)?.reversed_axes(), zeroed((size + BLOCK) * size)?);
    let (n, length, mut info) = (int(size), int(work.len()), 0);
    let (a, d, e, tau) = (matrix.as_mut_ptr(), values.as_mut_ptr(), beside.as_mut_ptr(), scalars.as_mut_ptr());
    // SAFETY: the matrix is a contiguous n × n block, the vectors hold n numbers, and the workspace has this length.
    unsafe { lapack_sys::dsytrd_(&LOWER, &n, a, &n, d, e, tau, work.as_mut_ptr(), &length, &mut info) };
    checked("dsytrd", info)?;

    let solve = || {
        let (mut work, mut integers) = (work, vec![0; 3 + 5 * size]);
        let (d, e, z, w) = (values.as_mut_ptr(), beside.as_mut_ptr(), vectors.as_mut_ptr(), work.as_mut_ptr());
        let (count, iw) = (int(integers.len()), integers.as_mut_ptr());
        // SAFETY: likewise; the workspaces are at least the documented 1 + 4n + n² and 3 + 5n.
        unsafe { lapack_sys::dstedc_(&(b'I' as c_char), &n, d, e, z, &n, w, &length, iw, &count, &mut info) };
    };
    let (reflections, mut blocks) = (matrix.slice_mut(s![..size - 1, 1..]).reversed_axes(), Vec::new());
    // Where BLAS has one thread, another is free to prepare the way back.
    join_if((2 * BLOCK..THREADED_SIZE).contains(&size), solve, || blocks = group(reflections, &scalars));
    checked("dstedc", info)?;
    reflect_back(&blocks, vectors.slice_mut(s![1.., ..]));
    Ok((values, vectors))
}

/// The T and the V of the reflections I − VTVᵀ.
type Block<'a> = (Array2<f64>, ArrayViewMut2<'a, f64>);

/// Groups the reflections that `dsytrd` has left below the diagonal.
fn group<'a>(reflections: ArrayViewMut2<'a, f64>, scalars: &[f64]) -> Vec<Block<'a>> {
    let _guard = SingleThreaded::new();
    let block = |(index, columns): (usize, ArrayViewMut2<'a, f64>)| {
        let mut v = columns.slice_move(s![index * BLOCK.., ..]);
        for j in 0..v.ncols() {
            v.slice_mut(s![..j, j]).fill(0.0);
            v[[j, j]] = 1.0;
        }
        (triangular_factor(times(v.t(), v.view()), &scalars[index * BLOCK..]), v)
    };
    reflections
        .into_axis_chunks_iter_mut(Axis(1), BLOCK)
        .into_par_iter()
        .enumerate()
        .with_min_len(2)
        .map(block)
        .collect()
}

/// Applies the blocks to the vectors, last first.
fn reflect_back(blocks: &[Block], mut vectors: ArrayViewMut2<f64>) {
    let _guard = SingleThreaded::new();
    let width = (vectors.ncols() / 4).next_multiple_of(16).clamp(64, 256);
    vectors.axis_chunks_iter_mut(Axis(1), width).into_par_iter().for_each(|mut vectors| {
        for (index, (t, v)) in blocks.iter().enumerate().rev() {
            let rows = vectors.slice_mut(s![index * BLOCK.., ..]);
            let weights = times(t.view(), times(v.t(), rows.view()).view());
            multiply(rows, -1.0, v.view(), weights.view());
        }
    });
}

/// The T for which a block of reflections is I − VTVᵀ, from VᵀV.
fn triangular_factor(overlaps: Array2<f64>, scalars: &[f64]) -> Array2<f64> {
    let mut t = Array2::zeros(overlaps.dim());
    for (j, &tau) in scalars.iter().enumerate().take(overlaps.ncols()) {
        let column = t.slice(s![..j, ..j]).dot(&overlaps.slice(s![..j, j])) * -tau;
        t.slice_mut(s![..j, j]).assign(&column);
        t[[j, j]] = tau;
    }
    t
}
