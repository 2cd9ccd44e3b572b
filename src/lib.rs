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
//! The [`manual`] has the [conventions](manual::conventions), the [theory](manual::theory), the measured
//! [accuracy](manual::accuracy), and [five well-known results](manual::recipes) in a few lines each.
//!
//! # Main calls
//!
//! | To | Start at |
//! |---|---|
//! | get the model of σ | [`equivalent_model`], [`hermite::Expansion`], [`activation`] |
//! | draw matrices and apply σ | [`simulate()`], [`Symmetric::entrywise_scaled`] |
//! | measure a spectrum | [`Symmetric::spectrum`], [`moments`], [`lanczos`] |
//! | predict a spectrum at your own size | [`Setting::finite_law`](setting::Setting::finite_law) |
//! | tell signal from noise | [`Setting::top_eigenvalue`](setting::Setting::top_eigenvalue) |
//! | predict the errors of a regression or a classifier | [`Learner::predict`](learning::Learner::predict) |
//! | get a verdict | [`check()`] |
//!
//! # Main types
//!
//! | Type | What it is |
//! |---|---|
//! | [`EquivalentModel`] | σ's mean, α and β, with the law and the outliers that follow |
//! | [`Law`] | a limit law, with the maps of free probability |
//! | [`Symmetric`], [`Spectrum`] | a real matrix, and the eigenvalues of one or of many |
//! | [`Setting`](setting::Setting) | what σ is applied to: it draws the matrix and predicts its spectrum |
//! | [`Goe`], [`Wigner`], [`Profile`](setting::Profile) | settings with independent entries |
//! | [`Invariant`](setting::Invariant), [`Pair`](setting::Pair) | one or two randomly rotated matrices with given spectra |
//! | [`InnerProductKernel`](setting::InnerProductKernel), [`RandomFeatures`](setting::RandomFeatures), [`Network`](setting::Network) | settings built on [`Data`](setting::Data) |
//! | [`Spiked`](setting::Spiked) | a signal of rank one under σ |
//! | [`Learner`](learning::Learner) | a fit, with its predicted and its real errors |
//! | [`Report`] | a check's [`Verdict`] and its evidence |
//!
//! # Cargo features
//!
//! `embedded` (linear algebra without LAPACK) and `plot` (the module of that name) are on by default. `pdf-png` saves
//! figures as PDF and PNG, `serde` exports results and stores spectra, and `mpi` shares work
//! [on a cluster](manual::cluster). [Back ends](manual::backends) lists them all.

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

#[cfg(any(doc, doctest))]
pub mod manual;

#[doc(inline)]
pub use check::{Report, Verdict, check};
#[doc(inline)]
pub use ensemble::{Entries, Goe, Haar, Streamed, TridiagonalGoe, Wigner};
pub use error::{Error, Result};
pub use estimate::Estimate;
#[doc(inline)]
pub use law::Law;
pub use linalg::{Backend, MAX_SIZE, Precision, backend};
#[doc(inline)]
pub use matrix::{FnOperator, Operator, Symmetric};
pub use model::{Coefficients, Description, Dimensions, EquivalentModel, RowKernel, equivalent_model};
/// The MPI bindings whose communicators `across` takes. It needs the `mpi` feature.
#[cfg(feature = "mpi")]
pub use mpi;
pub use num_complex::Complex64;
pub use progress::Progress;
pub use ranks::Share;
pub use simulate::{Simulation, simulate};
#[doc(inline)]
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

/// The README's snippets run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
