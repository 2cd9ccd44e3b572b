//! The losses that a fit can minimise.

use crate::error::{self, Result};

/// The cost ℓ(y, z) of predicting z for the label y. A fit minimises Σℓ(yᵢ, zᵢ) + penalty·‖a‖²/2.
///
/// So scikit-learn's `C` is 1/penalty, and the `alpha` of its `Ridge` is the penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Loss {
    /// (y − z)²/2.
    Square,
    /// ln(1 + exp(−yz)), for labels ±1.
    Logistic,
    /// max(0, 1 − yz), for labels ±1.
    Hinge,
    /// (y − z)²/2 up to |y − z| = `threshold`, and linear with the same slope beyond.
    Huber {
        /// The residual from which the loss is linear.
        threshold: f64,
    },
}

impl Loss {
    /// ℓ(`label`, `prediction`).
    ///
    /// ```
    /// use gep::learning::Loss;
    ///
    /// assert_eq!(Loss::Huber { threshold: 1.0 }.value(3.0, 0.0), 2.5);
    /// ```
    pub fn value(self, label: f64, prediction: f64) -> f64 {
        let distance = (label - prediction).abs();
        let margin = label * prediction;
        match self {
            Self::Logistic => (-margin).max(0.0) + (-margin.abs()).exp().ln_1p(),
            Self::Hinge => (1.0 - margin).max(0.0),
            Self::Huber { threshold } if distance > threshold => threshold * (distance - 0.5 * threshold),
            Self::Square | Self::Huber { .. } => 0.5 * distance * distance,
        }
    }

    /// Whether the labels must be ±1.
    pub(super) fn needs_signs(self) -> bool {
        matches!(self, Self::Logistic | Self::Hinge)
    }

    pub(super) fn validate(self) -> Result<()> {
        if let Self::Huber { threshold } = self {
            error::positive("the threshold of Huber's loss", threshold)?;
        }
        Ok(())
    }
}
