//! The Gaussian Equivalence Principle.
#![allow(dead_code, unused_imports)]
pub mod activation;
mod error;
pub mod hermite;
pub mod law;
mod linalg;
mod number;
mod quadrature;
mod roots;
pub use error::{Error, Result};
pub use linalg::{Backend, MAX_SIZE, backend};
