//! What the rows' unequal leverages do to a fit on some of them, beyond the factor L of the [solution](super::solution).
//!
//! Let τᵢ be what is new in row i, scaled to the mean 1, and eᵢ its residual when it is left out. In the elliptical model
//! a picked row has the leverage hᵢ = τᵢ/(τᵢ + u), where u makes their mean df₁/n. Its residual is chased with the weight
//! hᵢ²/τᵢ. So, against rows that are all alike, the fit chases
//!
//! ```text
//! ρ = mean(h²e²/τ)/(mean(h)²·mean(e²))
//! ```
//!
//! times as much. Without a penalty that is less if the unusual rows have the large residuals, and more if the common
//! rows do. L allows for this on all N rows only. With Γ = df₂/n after the layer and Γ₀ = df₂/N before it, the error E of
//! n rows changes by the share
//!
//! ```text
//! δ = (ρ − 1)·(Γ − Γ₀)/(1 − Γ)·mean(e²)/E.
//! ```
//!
//! Besides, L belongs to the residuals, and not to the share w of the error that the finite width causes. Together these
//! give the factor (1 + δ)·(1 − w + w/L). It is a first-order term, derived and simulated only.

use ndarray::Array1;

use super::ratio;
use crate::error::{Error, Result};
use crate::roots;

/// ln u lies within this distance of 0. Beyond it the leverages are all 1, or proportional to τ.
const LOG_REACH: f64 = 40.0;
/// Where the factor's logarithm is larger than this, the terms after it matter too.
const MOST_SHIFT: f64 = 0.15;

/// The weight h²/(τ·mean(h)²) with which each row's residual is chased.
pub(super) struct Weights(Array1<f64>);

impl Weights {
    /// For the rows' τ, and the mean leverage df₁/n.
    pub(super) fn new(novelties: &Array1<f64>, mean_leverage: f64) -> Self {
        let mean_at = |u: f64| (novelties / (novelties + u)).sum() / novelties.len() as f64;
        let shortfall = |log: f64| mean_leverage - mean_at(log.exp());
        let u = roots::of_increasing(shortfall, 0.0, 1.0, -LOG_REACH..=LOG_REACH).exp();
        Self(novelties / ((novelties + u) * mean_at(u)).pow2())
    }

    /// (ρ − 1)·mean(e²).
    pub(super) fn excess(&self, residuals: &Array1<f64>) -> f64 {
        (&self.0 - 1.0).dot(&residuals.pow2()) / residuals.len() as f64
    }
}

/// The parts of the factor for one label column.
pub(super) struct Shift {
    /// δ.
    pub(super) of_chasing: f64,
    /// w.
    pub(super) width_share: f64,
    /// L.
    pub(super) leverage: f64,
}

impl Shift {
    /// The factor on the error, unless it is too far from 1 to be trusted.
    pub(super) fn factor(&self) -> Result<f64> {
        let of_width = 1.0 - self.width_share + ratio(self.width_share, self.leverage);
        let factor = (1.0 + self.of_chasing) * of_width;
        if factor.ln().abs() <= MOST_SHIFT { Ok(factor) } else { Err(Error::UnevenRows) }
    }
}
