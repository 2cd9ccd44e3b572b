//! The Gaussian Equivalence Principle.
#![allow(dead_code, unused_imports)]
pub mod activation;
pub mod ensemble;
mod error;
mod estimate;
pub mod hermite;
pub mod lanczos;
pub mod law;
mod linalg;
pub mod matrix;
pub mod moments;
mod number;
mod progress;
mod quadrature;
mod roots;
pub mod spectrum;
pub use error::{Error, Result};
pub use linalg::{Backend, MAX_SIZE, backend};
