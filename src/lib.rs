//! The Gaussian Equivalence Principle.
#![allow(dead_code, unused_imports)]
mod error;
mod linalg;
mod roots;
pub use error::{Error, Result};
pub use linalg::{Backend, MAX_SIZE, backend};
