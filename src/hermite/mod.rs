//! The probabilists' Hermite basis, which is orthogonal under the standard normal law.
//!
//! Heₖ has leading coefficient 1 and E Heⱼ(z)Heₖ(z) = k!·δⱼₖ. The orthonormal polynomials are hₖ = Heₖ/√k!.
//! A square-integrable σ is Σ aₖHeₖ = Σ cₖhₖ.
//!
//! The recurrences are Heₖ₊₁ = x·Heₖ − k·Heₖ₋₁ and hₖ₊₁ = (x·hₖ − √k·hₖ₋₁)/√(k + 1).

mod basis;
mod expansion;
pub(crate) mod gaussian;
mod polynomial;
mod recurrence;
mod rule;

pub(crate) use basis::Basis;
pub use expansion::Expansion;
pub use polynomial::Polynomial;
pub use rule::GaussHermite;
