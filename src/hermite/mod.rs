//! The probabilists' Hermite basis, which is orthogonal under the standard normal law.
//!
//! Heₖ has leading coefficient 1 and E Heⱼ(z)Heₖ(z) = k!·δⱼₖ. The orthonormal polynomials are hₖ = Heₖ/√k!.
//! A square-integrable σ is Σ aₖHeₖ = Σ cₖhₖ.

mod basis;
mod expansion;
mod gauss;
pub(crate) mod gaussian;
mod polynomial;
mod recurrence;

pub(crate) use basis::Basis;
pub use expansion::Expansion;
pub use gauss::GaussHermite;
pub use polynomial::Polynomial;
