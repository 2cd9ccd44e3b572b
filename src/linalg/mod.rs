//! Dense linear algebra: every back-end call and all `unsafe` code.
//!
//! Rayon spreads the work. It is cut into blocks whose shapes do not depend on the number of threads, and each block is
//! one back-end call. Where the back end is kept to one thread, results are thus the same on any number of threads.
#![allow(unsafe_code)]

mod backend;
mod cholesky;
mod eigen;
#[cfg(test)]
mod memcheck;
mod memory;
mod products;
mod real;
mod reflections;
mod rotation;
mod single;
mod small;
mod symmetric_times;
mod transpose;
mod vector;

pub use backend::{Backend, backend};
pub(crate) use backend::{SingleThreaded, check_usable, multiply};
pub(crate) use cholesky::Cholesky;
pub(crate) use eigen::{SINGLE_RESOLUTION, Triangle, Tridiagonal, eigenpairs, eigenvalues, resolution};
pub use memory::MAX_SIZE;
pub(crate) use memory::{check_shape, copy, flat, flat_mut, prefer_reuse, select_rows, zeroed, zeros, zeros_as};
pub(crate) use products::{
    combine_rows, dot_rows, gram, job_rows, lower_gram, product, symmetric_product, thin_product,
};
pub use real::Precision;
pub(crate) use real::Real;
pub(crate) use rotation::{rotated_diagonal, rotation};
pub(crate) use single::narrowed;
pub(crate) use small::solve_small;
pub(crate) use symmetric_times::symmetric_times;
pub(crate) use transpose::{mirror_lower, transpose_into};
pub(crate) use vector::{
    add_scaled, all_finite, binary_scale, convert, divide, dot, largest_magnitude, map_into, norm, scale, shift,
    vectorized,
};

/// The columns in one job's share of a matrix: few enough to give several threads work, and enough for fast products.
fn columns_per_job(columns: usize) -> usize {
    (columns / 4).next_multiple_of(16).clamp(64, 256)
}

/// Runs a job of many short parallel steps, inside the pool if it is `large` enough to have any.
///
/// From outside, each step would wake the pool's threads and then the caller, which can take longer than the step.
pub(crate) fn in_pool_if<T: Send>(large: bool, job: impl FnOnce() -> T + Send) -> T {
    if large { rayon::scope(|_| job()) } else { job() }
}

/// Runs two jobs, on two threads if they are `large` enough to repay that.
fn join_if<A: Send, B: Send>(
    large: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if large { rayon::join(first, second) } else { (first(), second()) }
}
