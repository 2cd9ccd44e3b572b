//! Spectra without an eigensolver, for any symmetric [`Operator`](crate::Operator).
//!
//! [`density`] estimates the whole distribution by stochastic Lanczos quadrature. [`largest`] and [`smallest`] find
//! extreme eigenpairs.

mod distribution;
mod extremes;
mod orthogonal;
mod quadrature;
mod recurrence;
mod rule;
mod subspace;

pub use distribution::SpectralDensity;
pub use extremes::{largest, smallest};
pub use quadrature::{Quadrature, density};
