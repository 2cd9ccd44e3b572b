//! Dense linear algebra: every back-end call and all `unsafe` code.
//!
//! Threads come from rayon alone. Work is cut into blocks whose shapes do not depend on the number of threads, and
//! each block is one single-threaded back-end call, so results are the same on any number of threads.
#![allow(unsafe_code)]

mod backend;
mod eigen;
mod memory;
mod products;
mod vector;

pub use backend::{Backend, backend};
pub(crate) use backend::{SingleThreaded, multiply, orthogonal_factor};
pub(crate) use vector::*;
pub(crate) use eigen::{Tridiagonal, eigenpairs, eigenvalues, resolution};
pub use memory::MAX_SIZE;
pub(crate) use memory::{check_shape, copy, flat, flat_mut, zeroed, zeros};
pub(crate) use products::{gram, mirror_lower, product, symmetric_product};
