//! An entrywise image, split by Hermite degree.

use super::Symmetric;
use crate::error::Result;
use crate::hermite::Expansion;

/// The terms of Y = a₀11ᵀ/√N + αX + a₂Q + R, where Y = σ(√N·X)/√N and Q = He₂(√N·X)/√N.
///
/// ```
/// use gep::{Goe, moments, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let x = Goe::new(300)?.sample(&mut ChaCha8Rng::seed_from_u64(1));
/// // tanh has no quadratic term, yet R carries β² = 0.0274.
/// let split = x.split(f64::tanh)?;
/// assert_eq!(moments::from_traces(&split.quadratic, 2)?[2], 0.0);
/// assert!((moments::from_traces(&split.remainder, 2)?[2] - 0.0274).abs() < 0.003);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    /// a₀11ᵀ/√N, of rank one.
    pub mean: Symmetric,
    /// αX.
    pub linear: Symmetric,
    /// a₂Q.
    pub quadratic: Symmetric,
    /// R: all terms of degree 3 and above.
    pub remainder: Symmetric,
}

impl Symmetric {
    /// Splits [`Self::entrywise_scaled`] by the Hermite coefficients of σ.
    ///
    /// # Errors
    ///
    /// As for [`Expansion::new`] and [`Self::entrywise_scaled`].
    pub fn split(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Split> {
        let expansion = Expansion::new(&sigma, 2)?;
        let a = expansion.coefficients();
        Ok(Split {
            mean: self.entrywise_scaled(|_| a[0])?,
            linear: self.times(a[1])?,
            quadratic: self.entrywise_scaled(|x| a[2] * (x * x - 1.0))?,
            remainder: self.entrywise_scaled(|x| sigma(x) - a[0] - a[1] * x - a[2] * (x * x - 1.0))?,
        })
    }
}
