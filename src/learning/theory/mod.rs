//! The errors of a fit on random data, by the Gaussian covariate model of Loureiro and others.
//!
//! | Module | Job |
//! |---|---|
//! | [`sums`], [`modes`] | what a fit sees of its features |
//! | [`covariates`], [`degrees`], [`products`] | those modes, in the limit and at a finite size |
//! | [`deep`] | the layers of a network |
//! | [`signal`] | the target, degree by degree |
//! | [`square`] | the explicit solution for the square loss |
//! | [`solver`], [`newton`] | the solution for any loss |
//! | [`labels`], [`margins`], [`values`] | the means over a sample that the solver needs |
//! | [`finite_size`] | what the modes do not show |
//! | [`drawn`], [`case`] | which of these a problem gets |
//! | [`separability`] | how many labels can be separated |

mod case;
mod covariates;
mod deep;
mod degrees;
mod drawn;
mod finite_size;
mod labels;
mod margins;
mod modes;
mod newton;
mod products;
mod separability;
mod signal;
mod solver;
pub(super) mod square;
pub(super) mod sums;
mod values;

pub(super) use covariates::{Covariates, Inputs};
pub(super) use drawn::Drawn;
