//! The Gaussian Equivalence Principle.

// In order: each module uses only those above it.

mod error;
mod number;
mod roots;

mod linalg;

mod quadrature;

mod estimate;
mod progress;

pub mod activation;
pub mod hermite;
pub mod law;

pub mod spectrum;

pub mod matrix;

pub mod ensemble;

pub mod moments;

pub mod lanczos;

mod model;
pub mod setting;

pub mod check;
#[cfg(feature = "plot")]
pub mod plot;

pub use check::{Report, Verdict, check};
pub use ensemble::{Entries, Goe, Haar, Streamed, TridiagonalGoe, Wigner};
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use law::Law;
pub use linalg::{Backend, MAX_SIZE, backend};
pub use matrix::{FnOperator, Operator, Symmetric};
pub use model::{EquivalentModel, equivalent_model};
pub use num_complex::Complex64;
pub use progress::Progress;
pub use spectrum::Spectrum;
pub use {ndarray, rand};

/// The traits whose methods the crate's calls need: `use gep::prelude::*`.
///
/// statrs's traits are left out, because their names clash with rand's.
pub mod prelude {
    pub use rand::SeedableRng;
    pub use rand::distr::Distribution;

    pub use crate::matrix::Operator;
    pub use crate::setting::Setting;
}
