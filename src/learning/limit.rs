//! The errors of a ridge regression on random features, as all dimensions grow in proportion. The result is Mei and
//! Montanari's.
//!
//! There are n samples of d inputs, and p features. Put ψ = p/d and r = n/p, and let λ be the penalty.
//!
//! **The features.** By Gaussian equivalence, the features σ(Wx/√d) act like α·Wx/√d plus an independent residual of variance
//! β². Their covariance is Σ = α²·WWᵀ/d + β², a p × p matrix. Its eigenvalues have a Marchenko–Pastur law ν of ratio ψ,
//! scaled by α² and shifted by β². Only two integrals of ν are needed, and both have closed forms:
//!
//! ```text
//! I₁(κ) = ∫ν(dx)/(x + κ),    I₂(κ) = ∫ν(dx)/(x + κ)².
//! ```
//!
//! **The effective penalty.** Having few samples shrinks a fit, just as a penalty does. On average, the fit to n samples
//! acts like a fit to infinitely many with a penalty κ ≥ λ/r on Σ. That fit uses p·(1 − κI₁) degrees of freedom, and κ
//! solves
//!
//! ```text
//! λ = κ·(r − 1 + κI₁).                          (1)
//! ```
//!
//! The bracket is the number of spare samples, n less the degrees of freedom, over p.
//!
//! **The errors.** The fit to infinitely many samples misses a share M of the signal's variance. The real fit also
//! chases whatever it cannot explain in its n labels, and that makes up a share Γ of its test error:
//!
//! ```text
//! M = 1 − ψ·(1 − β²I₁ − (κ + β²)·κI₂),          (2)
//! Γ = (1 − 2κI₁ + κ²I₂)/r.                      (3)
//! ```
//!
//! M is the residual of the population's ridge fit: 1 − 2·c·(Σ + κ)⁻¹c + c·(Σ + κ)⁻¹Σ(Σ + κ)⁻¹c for the covariance c
//! between the features and the standardised target, averaged over the target's direction.
//!
//! So test error = signal·M + noise + Γ·test error, where signal and noise are the two variances in the labels. Hence
//!
//! ```text
//! bias     = signal·M/(1 − Γ),                  (4)
//! variance = noise·Γ/(1 − Γ),                   (5)
//! test error     = bias + variance + noise,
//! training error = (λ/(rκ))²·test error.        (6)
//! ```
//!
//! Without a penalty, Γ reaches 1 at n = p. That is the peak of the double descent.

use super::{Ridge, Risk};
use crate::error::{self, Result};
use crate::model::{Coefficients, Proportions};
use crate::roots;

/// The limiting errors of a valid `ridge`, for a σ with these `coefficients`.
pub(super) fn risk(coefficients: Coefficients, proportions: Proportions, ridge: Ridge) -> Result<Risk> {
    let Ridge { penalty, signal, noise } = ridge;
    error::require(penalty > 0.0 || coefficients.beta > 0.0, "the penalty", penalty, "positive for an affine σ")?;

    let equations = Equations::new(coefficients, proportions, penalty);
    let kappa = equations.effective_penalty();
    let missed = equations.missed_share(kappa);
    let gamma = equations.overfitted_share(kappa);

    // Equations (4) and (5). Rounding can take M, Γ or 1 − Γ just below 0. An error of 0 stays 0 even where Γ is 1.
    let amplified = |error: f64| if error == 0.0 { 0.0 } else { error / (1.0 - gamma).max(0.0) };
    let bias = amplified(signal * missed.max(0.0));
    let variance = amplified(noise * gamma.max(0.0));
    let test_error = bias + variance + noise;

    // Equation (6). A fit through every label has no training error, even where its test error is infinite.
    let ratio = equations.residual_ratio(kappa);
    let training_error = if ratio == 0.0 { 0.0 } else { ratio * ratio * test_error };

    Ok(Risk { bias, variance, test_error, training_error })
}

/// The parameters of the equations above.
#[derive(Clone, Copy)]
struct Equations {
    alpha_squared: f64,
    beta_squared: f64,
    /// The penalty λ.
    lambda: f64,
    /// ψ, the width over the number of inputs.
    psi: f64,
    /// The number of samples over the width.
    r: f64,
}

impl Equations {
    /// The errors depend only on the ratios of α², β² and λ, so these are scaled to at most 1, where none overflows.
    fn new(coefficients: Coefficients, proportions: Proportions, penalty: f64) -> Self {
        let unit = coefficients.standard_deviation().max(penalty.sqrt());
        Self {
            alpha_squared: (coefficients.alpha / unit).powi(2),
            beta_squared: (coefficients.beta / unit).powi(2),
            lambda: (penalty.sqrt() / unit).powi(2),
            psi: proportions.width_to_inputs,
            r: proportions.samples_to_width,
        }
    }

    /// I₁, the positive root of the Marchenko–Pastur equation a·I₁² + b·I₁ = 1, where
    ///
    /// ```text
    /// a = (κ + β²)·ψα²,    b = κ + β² + α²(1 − ψ).
    /// ```
    fn i1(self, kappa: f64) -> f64 {
        let Self { alpha_squared, beta_squared, psi, .. } = self;
        let a = (kappa + beta_squared) * psi * alpha_squared;
        let b = kappa + beta_squared + alpha_squared * (1.0 - psi);
        let radical = b.hypot(2.0 * a.sqrt());

        // The two forms are equal. Each is used where it does not subtract nearly equal numbers.
        if b >= 0.0 { 2.0 / (b + radical) } else { (radical - b) / (2.0 * a) }
    }

    /// κI₂/I₁, which lies between 0 and 1. It stands in for I₂, which overflows where κ + β² is tiny.
    ///
    /// I₂ is −dI₁/dκ, and differentiating the equation of I₁ gives I₂ = I₁²/(1 − ψt²), with t = α²I₁/(1 + ψα²I₁).
    fn kappa_i2_over_i1(self, kappa: f64) -> f64 {
        let Self { alpha_squared, psi, .. } = self;
        let i1 = self.i1(kappa);
        let t = alpha_squared * i1 / (1.0 + psi * alpha_squared * i1);
        kappa * i1 / (1.0 - psi * t.powi(2))
    }

    /// r − 1 + κI₁, the bracket of equation (1). It grows with κ.
    fn spare_samples(self, kappa: f64) -> f64 {
        self.r - 1.0 + kappa * self.i1(kappa)
    }

    /// κ, the root of equation (1).
    fn effective_penalty(self) -> f64 {
        let Self { alpha_squared, beta_squared, lambda, r, .. } = self;

        // κ·(1 − κI₁) lies between 0 and the mean of ν, which is α² + β². So rκ lies between λ and λ + α² + β². The
        // upper end is doubled to keep the root well inside.
        let least = lambda / r;
        let most = 2.0 * (lambda + alpha_squared + beta_squared) / r;

        if lambda != 0.0 {
            roots::between(|kappa| self.spare_samples(kappa) - lambda / kappa, least, most)
        } else if r >= 1.0 {
            // Ordinary least squares: there are samples enough for every feature.
            0.0
        } else {
            // The fit of least norm passes through every label, and leaves no sample spare.
            roots::between(|kappa| self.spare_samples(kappa), 0.0, most)
        }
    }

    /// M, by equation (2).
    fn missed_share(self, kappa: f64) -> f64 {
        let Self { beta_squared, psi, .. } = self;
        let i1 = self.i1(kappa);
        1.0 - psi * (1.0 - beta_squared * i1 - (kappa + beta_squared) * i1 * self.kappa_i2_over_i1(kappa))
    }

    /// Γ, by equation (3).
    fn overfitted_share(self, kappa: f64) -> f64 {
        (1.0 - kappa * self.i1(kappa) * (2.0 - self.kappa_i2_over_i1(kappa))) / self.r
    }

    /// λ/(rκ), a training residual over a test residual. Equation (1) gives it in a form that also holds at κ = 0.
    fn residual_ratio(self, kappa: f64) -> f64 {
        let fits_every_label = self.lambda == 0.0 && self.r <= 1.0;
        if fits_every_label { 0.0 } else { self.spare_samples(kappa) / self.r }
    }
}
