//! What kernels and invariant matrices share: Y = σ(√N·X)/√N with a zero diagonal, for an X of dependent entries.

use std::f64::consts::FRAC_1_SQRT_2;

use super::low_rank::{self, Block};
use super::norms;
use crate::error::Result;
use crate::law::Law;
use crate::model::{Coefficients, EquivalentModel};

/// A Wishart term whose deviation is below this share of its jump has a rank under N/1000, and shows in no quantile.
const NEGLIGIBLE: f64 = 0.03;

/// What the outliers and the finite-size effects of Y depend on, of X.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dependence {
    /// The skewness of X's spectrum.
    pub(super) skewness: f64,
    /// N/2 times the relative variance of a row's squared norm.
    pub(super) norm_fluctuation: f64,
    /// N times the excess kurtosis of an entry.
    pub(super) scaled_kurtosis: f64,
    /// N times the variance of a diagonal entry, over the variance of X's spectrum.
    pub(super) diagonal_variance: f64,
}

impl Dependence {
    /// The model whose `bulk` has this law, with the outliers that X brings and those of σ's low-rank terms.
    ///
    /// A spike θ gives an outlier where G(z) = 1/θ. The zero diagonal then shifts it by −a₀/√N.
    pub(super) fn model(self, model: &EquivalentModel, bulk: Law, isolated: Vec<f64>) -> EquivalentModel {
        let sigma = model.coefficients();
        model.with_prediction(bulk.clone(), move |size| {
            let size = size.max(1);
            let block = Block::new(&sigma, size, self.norm_fluctuation, self.scaled_kurtosis / size as f64);
            let of_spike = |spike: f64| low_rank::outliers(&bulk, size, spike, 2.0 * spike.abs(), |_, g| g);

            let shift = -sigma.mean / (size as f64).sqrt();
            let mut positions = isolated.clone();
            positions.extend(block.eigenvalues().into_iter().flat_map(of_spike));
            positions.into_iter().map(|position| shifted_outside(&bulk, position, shift)).collect()
        })
    }

    /// The law of the bulk of the real matrix. Its zero diagonal lacks σ's mean, which shifts the bulk by −a₀/√N.
    pub(super) fn law_with_mean(self, sigma: Coefficients, linear: &Law, size: usize) -> Result<Law> {
        self.finite_law(sigma, linear, size)?.affine(1.0, -sigma.mean / (size as f64).sqrt())
    }

    /// The law at a size, with the entries' mean removed, given the law of α·(X less its mean).
    ///
    /// The quadratic part of σ is not yet noise. It is a centred Wishart matrix of variance c₂² and skewness
    /// √2·skewness(X)²/√N. Dropping X's diagonal adds a little noise, which matters where the law has atoms.
    pub(super) fn finite_law(self, sigma: Coefficients, linear: &Law, size: usize) -> Result<Law> {
        let size = size as f64;
        let norm_variance = 2.0 * self.norm_fluctuation / size;
        let sigma = norms::in_bulk(sigma, self.scaled_kurtosis / size, 2.0 * norm_variance);
        let blur = sigma.alpha * (sigma.input_variance * self.diagonal_variance / size).sqrt();

        // Two Wishart terms whose jumps are j ± s have the third free cumulant of one with jump j, and a fourth that is
        // larger by s² times their variance. Rows of unequal noise add 2·spread·β⁴ to the fourth cumulant. The quadratic
        // part's own is 2·c₂⁴·norm_fluctuation²/N, which is more than a single term has unless X is itself a Wishart.
        let of_rows = (2.0 * norms::noise_spread(&sigma, norm_variance)).sqrt() * sigma.beta;
        let quadratic = sigma.quadratic.clamp(-sigma.beta, sigma.beta);
        let unit_jump = quadratic * (2.0 / size).sqrt();
        let of_squares = unit_jump * (self.norm_fluctuation.powi(2) - self.skewness.powi(4)).max(0.0).sqrt();

        let law = add_halves(linear, sigma.beyond_quadratic(), 0.0, of_rows)?;
        add_halves(&law, quadratic.abs(), unit_jump * self.skewness.powi(2), of_rows.hypot(of_squares))?
            .add_noise(blur.abs())
    }
}

/// Adds noise of this `deviation`, as two Wishart terms whose jumps, skewness times deviation, are `jump` ± `split`.
fn add_halves(law: &Law, deviation: f64, jump: f64, split: f64) -> Result<Law> {
    if deviation <= NEGLIGIBLE * jump.hypot(split) || deviation == 0.0 {
        return Ok(law.clone());
    }
    if split == 0.0 {
        return law.add_skewed_noise(deviation, jump / deviation);
    }
    let half = FRAC_1_SQRT_2 * deviation;
    law.add_skewed_noise(half, (jump - split) / half)?.add_skewed_noise(half, (jump + split) / half)
}

/// `position + shift`, unless that lies in the bulk, whose limit law has not moved with it.
fn shifted_outside(bulk: &Law, position: f64, shift: f64) -> f64 {
    if bulk.cdf(position + shift) == bulk.cdf(position) { position + shift } else { position }
}
