//! Free sums and products of laws that have no closed form.
//!
//! The result's transform at z is an input's transform at another point ω(z), the subordination function. The equations
//! for ω make a numeric law.

mod operand;
mod product;
mod sum;

pub(super) use product::Side;
