//! What the unequal norms of a finite matrix's rows do to σ's noise.
//!
//! The input of σ at entry (i, j) has variance 1 + εᵢ + εⱼ, where ε is the fluctuation of a squared norm. To first
//! order in Var ε, that changes the noise's overall size, and gives each row a noise level of its own. Both effects
//! vanish as 1/N. The formulas were derived and simulated; they are not published theorems.

use crate::model::Coefficients;

/// The first-order change of the noise's variance is trusted up to this factor, either way.
const MOST_CHANGE: f64 = 2.0;

/// σ's coefficients as the bulk sees them, for inputs of this excess kurtosis. `norm_variance` is Var εᵢ + Var εⱼ.
///
/// The kurtosis changes the variance of the residual. The part c₂(εᵢ + εⱼ)/√2 of it has rank two, and leaves the bulk.
pub(super) fn in_bulk(sigma: Coefficients, excess_kurtosis: f64, norm_variance: f64) -> Coefficients {
    if sigma.beta == 0.0 {
        return sigma;
    }
    let quadratic_share = (sigma.quadratic / sigma.beta).powi(2).min(1.0);
    let change = 1.0 + excess_kurtosis * sigma.noise_per_kurtosis - 0.5 * norm_variance * quadratic_share;
    let factor = change.clamp(MOST_CHANGE.recip(), MOST_CHANGE).sqrt();
    Coefficients { beta: factor * sigma.beta, quadratic: factor * sigma.quadratic, ..sigma }
}

/// The relative variance of a row's noise level β², for this Var ε.
pub(super) fn noise_spread(sigma: &Coefficients, norm_variance: f64) -> f64 {
    (norm_variance * sigma.noise_elasticity.powi(2)).clamp(0.0, 1.0)
}
