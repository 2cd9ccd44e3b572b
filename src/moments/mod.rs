//! Normalised traces tr Mᵏ/N: measured on matrices, and predicted by counting walks.
//!
//! [`Spectrum::moment`](crate::Spectrum::moment) takes them from eigenvalues, [`from_traces`] from matrix products and
//! [`from_probes`] from matrix–vector products. [`Exact`] gives their expectations at any finite N.

mod estimators;
mod exact;
mod fluctuations;
mod walks;

pub use estimators::{MAX_ORDER, from_probes, from_traces, mixed};
pub use exact::Exact;
pub use fluctuations::{Fluctuations, LinearStatistic};
