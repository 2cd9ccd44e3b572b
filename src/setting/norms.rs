//! What the unequal norms of a finite matrix's rows do to σ's noise.
//!
//! The input of σ at entry (i, j) has variance 1 + εᵢ + εⱼ, where ε is the fluctuation of a squared norm. To first
//! order in Var ε, that changes the noise's overall size, and gives each row a noise level of its own. Both effects
//! vanish as 1/N. The formulas were derived and simulated; they are not published theorems.

use crate::model::Coefficients;

/// The fourth moment of a standard normal variable.
pub(super) const NORMAL_KURTOSIS: f64 = 3.0;
/// The first-order change of the noise's variance is trusted up to this factor, either way.
const MOST_CHANGE: f64 = 2.0;
/// A term whose variance is below this share of its squared mean is taken as a constant.
pub(super) const NEGLIGIBLE_SPREAD: f64 = 1e-5;

/// σ's coefficients as the bulk sees them, for inputs of this excess kurtosis. `norm_variance` is Var εᵢ + Var εⱼ.
///
/// The kurtosis changes the variance of the residual. Two parts of that are not noise: c₂(εᵢ + εⱼ)/√2 has rank two,
/// and √(3/2)·c₃(εᵢ + εⱼ) times the input lives in the span of the linear part.
pub(super) fn in_bulk(parts: Coefficients, excess_kurtosis: f64, norm_variance: f64) -> Coefficients {
    if parts.beta == 0.0 {
        return parts;
    }
    let share = |coefficient: f64| (coefficient / parts.beta).powi(2).min(1.0);
    let not_noise = 0.5 * norm_variance * (share(parts.quadratic) + 3.0 * share(parts.cubic));
    let change = 1.0 + excess_kurtosis * parts.noise_per_kurtosis - not_noise;
    let factor = change.clamp(MOST_CHANGE.recip(), MOST_CHANGE).sqrt();
    Coefficients { beta: factor * parts.beta, quadratic: factor * parts.quadratic, ..parts }
}

/// The relative variance of a row's noise level β², for this Var ε.
pub(super) fn noise_spread(parts: &Coefficients, norm_variance: f64) -> f64 {
    (norm_variance * parts.noise_elasticity.powi(2)).clamp(0.0, 1.0)
}
