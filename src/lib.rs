//! The Gaussian Equivalence Principle: a nonlinearity σ applied entry by entry to a large random matrix X has the
//! spectrum of a linear model plus independent noise, αX + βZ.
//!
//! ```
//! use gep::{Goe, activation::relu, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let model = gep::equivalent_model(relu)?;
//! let x = Goe::new(500)?.sample(&mut ChaCha8Rng::seed_from_u64(7));
//! let esd = x.entrywise_scaled(relu)?.spectrum()?;
//! assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.02);
//! # Ok::<(), gep::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | get the model of σ | [`equivalent_model`], [`hermite::Expansion`], [`activation`] |
//! | draw matrices and apply σ | [`Goe`], [`Wigner`], [`Symmetric`], [`simulate()`] |
//! | measure a spectrum | [`Spectrum`], [`moments`], [`lanczos`] |
//! | compute with limit laws | [`law`] |
//! | go beyond Wigner matrices | [`setting`] |
//! | predict the errors of a regression or a classifier | [`learning`] |
//! | tell signal from noise | [`setting::TopEigenvalue`], [`TracyWidom`] |
//! | get a verdict | [`check()`], [`experiment`] |
//!
//! The folder `docs` has the conventions, the theory and the measured figures.

// In order: each module uses only those above it.

mod error;
mod number;
mod roots;

mod linalg;
mod sigma;

mod quadrature;

mod estimate;
mod progress;
mod ranks;
mod trials;

pub mod activation;
pub mod hermite;
pub mod law;
mod tracy_widom;

pub mod spectrum;

pub mod matrix;

pub mod ensemble;
mod probes;

pub mod moments;

pub mod lanczos;

mod model;
pub mod setting;

pub mod learning;

mod simulate;

pub mod experiment;

pub mod check;
#[cfg(feature = "plot")]
pub mod plot;

pub use check::{Report, Verdict, check};
pub use ensemble::{Entries, Goe, Haar, Streamed, TridiagonalGoe, Wigner};
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use law::Law;
pub use linalg::{Backend, MAX_SIZE, Precision, backend};
pub use matrix::{FnOperator, Operator, Symmetric};
pub use model::{Coefficients, Description, Dimensions, EquivalentModel, RowKernel, equivalent_model};
#[cfg(feature = "mpi")]
pub use mpi;
pub use num_complex::Complex64;
pub use progress::Progress;
pub use ranks::Share;
pub use simulate::{Simulation, simulate};
pub use spectrum::Spectrum;
pub use tracy_widom::TracyWidom;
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

/// The snippets of the README and the manual run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/accuracy.md")]
#[doc = include_str!("../docs/checker.md")]
#[cfg_attr(feature = "mpi", doc = include_str!("../docs/cluster.md"))]
#[doc = include_str!("../docs/conventions.md")]
#[doc = include_str!("../docs/extending.md")]
#[doc = include_str!("../docs/finite-size.md")]
#[doc = include_str!("../docs/learning.md")]
#[doc = include_str!("../docs/networks.md")]
#[doc = include_str!("../docs/numpy.md")]
#[doc = include_str!("../docs/pairs.md")]
#[doc = include_str!("../docs/performance.md")]
#[doc = include_str!("../docs/profiles.md")]
#[doc = include_str!("../docs/settings.md")]
#[doc = include_str!("../docs/theory.md")]
struct Manual;
