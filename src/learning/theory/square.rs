//! The square loss, whose equations are explicit. On random features the result is Mei and Montanari's.
//!
//! With n samples and the penalty λ, the effective penalty κ solves
//!
//! ```text
//! λ = κ·(n − df₁).
//! ```
//!
//! Let B be the error of a fit to infinitely many samples at κ, label noise included. The real fit also chases whatever
//! it cannot explain in its n labels, so that
//!
//! ```text
//! test error = B/(1 − df₂/n),    training error = (λ/(nκ))²·test error.
//! ```
//!
//! Without a penalty, df₂ reaches n where n is the features' rank. That is the peak of the double descent.

use super::sums::{Features, Sums};
use crate::roots;

/// Penalties are held within this range, relative to the features' variance. Beyond it no error changes, except at the
/// very peak, and no sum overflows within it.
const LEAST_PENALTY: f64 = 1e-200;
const MOST_PENALTY: f64 = 1e100;

/// A ridge regression at its effective penalty.
#[derive(Clone, Copy)]
pub(in crate::learning) struct Shrinkage<'a> {
    pub(in crate::learning) sums: Sums<'a>,
    samples: f64,
    /// n − df₁.
    spare: f64,
    is_unpenalised: bool,
}

impl<'a> Shrinkage<'a> {
    /// For features whose variance is of order 1, and a penalty that is not negative.
    pub(in crate::learning) fn new(features: Features<'a>, samples: f64, penalty: f64) -> Self {
        let lambda = penalty.clamp(LEAST_PENALTY, MOST_PENALTY);
        let excess = |log: f64| features.at(log.exp()).freedom.spare(samples) - lambda / log.exp();

        // κ·df₁ lies between 0 and the features' variance, so nκ lies between λ and λ plus that variance.
        let least = (lambda / samples).ln();
        let start = ((lambda + 1.0) / samples).ln();
        let kappa = roots::of_increasing(excess, start, 1.0, least..=MOST_PENALTY.ln()).exp();
        Self { sums: features.at(kappa), samples, spare: lambda / kappa, is_unpenalised: penalty == 0.0 }
    }

    /// df₂/(n − df₂): the test error that the fit adds by chasing each unit of B.
    pub(in crate::learning) fn overfitting(&self) -> f64 {
        if self.is_unpenalised && self.samples == self.sums.freedom.rank {
            return f64::INFINITY;
        }
        self.sums.freedom.squared / self.distance_from_peak()
    }

    /// n − df₂.
    pub(in crate::learning) fn distance_from_peak(&self) -> f64 {
        self.spare + self.sums.freedom.partial
    }

    /// What the fit adds by chasing an `error`. An error of 0 adds nothing, even at the peak.
    pub(in crate::learning) fn chased(&self, error: f64) -> f64 {
        if error == 0.0 { 0.0 } else { error * self.overfitting() }
    }

    /// The mean squared test error, from B.
    pub(in crate::learning) fn test_error(&self, unexplained: f64) -> f64 {
        unexplained + self.chased(unexplained)
    }

    /// The mean squared training error, from B. A fit through every label has none.
    pub(in crate::learning) fn training_error(&self, unexplained: f64) -> f64 {
        if self.is_unpenalised && self.samples <= self.sums.freedom.rank {
            return 0.0;
        }
        (self.spare / self.samples).powi(2) * self.test_error(unexplained)
    }

    /// df₁/(n − df₁): how far a training prediction moves towards its label, over what is left of the distance.
    pub(super) fn reach(&self) -> f64 {
        self.sums.freedom.used / self.spare
    }

    /// The same fit with a vanishing penalty in place of none, so that all its errors are finite.
    pub(super) fn barely_penalised(self) -> Self {
        Self { is_unpenalised: false, ..self }
    }
}
