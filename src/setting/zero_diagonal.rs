//! What kernels and invariant matrices share: Y = σ(√N·X)/√N with a zero diagonal, for an X of dependent entries.

use std::f64::consts::FRAC_1_SQRT_2;

use super::low_rank::{self, Block};
use super::{finite, norms};
use crate::error::Result;
use crate::law::Law;
use crate::model::{Coefficients, EquivalentModel};

/// A Wishart term whose deviation is below this share of its jump has a rank under N/1000, and shows in no quantile.
const NEGLIGIBLE: f64 = 0.03;
/// The effects of unequal norms are known to first order. That kept the law within 0.05 of real matrices from this many
/// directions d on, with N up to this multiple of d².
const LEAST_DIRECTIONS: f64 = 30.0;
const MOST_SQUARES: f64 = 0.6;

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
        let parts = model.coefficients();
        model.with_prediction(bulk.clone(), move |size| {
            let size = size.max(1);
            let block = Block::new(&parts, size, self.norm_fluctuation, self.scaled_kurtosis / size as f64);
            let of_spike = |spike: f64| low_rank::outliers(&bulk, size, spike, 2.0 * spike.abs(), |_, g| g);

            let shift = -parts.mean / (size as f64).sqrt();
            let mut positions = isolated.clone();
            positions.extend(block.eigenvalues().into_iter().flat_map(of_spike));
            positions.into_iter().map(|position| shifted_outside(&bulk, position, shift)).collect()
        })
    }

    /// The law of the bulk of the real matrix. Its zero diagonal lacks σ's mean, which shifts the bulk by −a₀/√N.
    pub(super) fn law_with_mean(self, parts: Coefficients, linear: &Law, size: usize) -> Result<Law> {
        self.refuse_few_directions(size)?;
        self.finite_law(parts, linear, size)?.affine(1.0, -parts.mean / (size as f64).sqrt())
    }

    /// Refuses an X whose variance lies in too few directions for a law of this size.
    pub(super) fn refuse_few_directions(self, size: usize) -> Result<()> {
        let directions = size as f64 / self.norm_fluctuation.max(1.0);
        finite::refuse_few_inputs(directions, LEAST_DIRECTIONS.max((size as f64 / MOST_SQUARES).sqrt()))
    }

    /// The law at a size, with the entries' mean removed, given the law of α·(X less its mean).
    ///
    /// The quadratic part of σ is not yet noise. It is a centred Wishart matrix of variance c₂² and skewness
    /// √2·skewness(X)²/√N. Dropping X's diagonal adds a little noise, which matters where the law has atoms.
    pub(super) fn finite_law(self, parts: Coefficients, linear: &Law, size: usize) -> Result<Law> {
        let size = size as f64;
        let norm_variance = 2.0 * self.norm_fluctuation / size;
        let parts = norms::in_bulk(parts, self.scaled_kurtosis / size, 2.0 * norm_variance);

        // Two Wishart terms whose jumps are j ± s have the third free cumulant of one with jump j, and a fourth that is
        // larger by s² times their variance. Rows of unequal noise add 2·spread·β⁴ to the fourth cumulant. The quadratic
        // part's own is 2·c₂⁴·norm_fluctuation²/N, which is more than a single term has unless X is itself a Wishart.
        let of_rows = (2.0 * norms::noise_spread(&parts, norm_variance)).sqrt() * parts.beta;
        let quadratic = parts.quadratic.clamp(-parts.beta, parts.beta);
        let unit_jump = quadratic * (2.0 / size).sqrt();
        let of_squares = unit_jump * (self.norm_fluctuation.powi(2) - self.skewness.powi(4)).max(0.0).sqrt();

        let shared_jump = self.shared_jump(&parts, size);
        let law = add_halves(linear, parts.beyond_quadratic(), shared_jump, of_rows)?;
        let law = add_halves(
            &law,
            quadratic.abs(),
            shared_jump + unit_jump * self.skewness.powi(2),
            of_rows.hypot(of_squares),
        )?;
        self.add_dropped_diagonal(&law, &parts, size)
    }

    /// The noise's third cumulant of order 1/N, over its variance. It shows where the noise is a narrow band.
    ///
    /// The cubic part is a Wishart matrix of skewness √6·skewness(X)³/N. And a row with a large diagonal entry to lose
    /// also has a large norm, and so more noise: that covariance counts three times.
    fn shared_jump(self, parts: &Coefficients, size: f64) -> f64 {
        if parts.beta == 0.0 {
            return 0.0;
        }
        let of_cubic =
            parts.cubic * (parts.cubic / parts.beta).powi(2).min(1.0) * 6.0_f64.sqrt() * self.skewness.powi(3);
        let of_diagonal =
            -3.0 * diagonal_slope(parts) * parts.noise_elasticity * self.diagonal_variance * self.skewness;
        (of_cubic + of_diagonal) / size
    }

    /// Subtracts the diagonal of σ's linear part.
    ///
    /// That diagonal is nearly normal, with skewness √(8/N) times X's. A semicircle, with a quarter of its variance moved
    /// to jumps of ±2, has the first six free cumulants of a normal law.
    fn add_dropped_diagonal(self, law: &Law, parts: &Coefficients, size: f64) -> Result<Law> {
        let slope = diagonal_slope(parts);
        let deviation = slope.abs() * (self.diagonal_variance / size).sqrt();
        let skewness = -slope.signum() * self.skewness * (8.0 / size).sqrt();

        let mean_jump = 4.0 * skewness;
        let split = (4.0 - mean_jump * mean_jump).max(0.0).sqrt();
        let smooth = law.add_noise(0.75_f64.sqrt() * deviation)?;
        add_halves(&smooth, 0.5 * deviation, mean_jump * deviation, split * deviation)
    }
}

/// How the diagonal of σ's linear part grows with X's. The slope itself follows the rows' norms, hence the term in c₃.
fn diagonal_slope(parts: &Coefficients) -> f64 {
    parts.alpha * parts.input_variance.sqrt() + 6.0_f64.sqrt() * parts.cubic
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
