//! How far rare, large entries keep a finite matrix from its limit.
//!
//! An entry of r standard deviations takes a share of about r²/(N + r²) of its variance out of the bulk. Extrapolating
//! from sizes N₁ and N₂ removes the part that is linear in 1/N, and leaves r⁴/((N₁ + r²)(N₂ + r²)). For tanh that is
//! negligible at once. For 1{x > 4.2} it is nearly all the variance until N is in the millions.

use crate::linalg::{self, add_scaled, dot};
use crate::quadrature::Nodes;

/// The bias of a quantile for each share of the variance that is lost, where r² is well below N. The sixth cumulant of
/// the entries gives 0.27, and this leaves a margin. The factor rises to 1 as r² passes N.
const BIAS_OF_MILD_ENTRIES: f64 = 0.35;

/// Once much of the variance is in rare entries, the matrix is a sparse graph, whose spectrum has atoms. For a lost
/// share s, the bias s·min(`SPARSE_GROWTH`·s, `SPARSE_CAP`) covers the quantiles of ±1 graphs of mean degree 1/64 to 16.
const SPARSE_GROWTH: f64 = 30.0;
const SPARSE_CAP: f64 = 2.0;

/// The law of the centred entries of one matrix.
pub(crate) struct Tail {
    deviation: f64,
    levels: Vec<Level>,
}

/// The entries that one node of the quadrature stands for.
struct Level {
    variance_share: f64,
    /// r²: their square over the variance of all entries.
    relative_square: f64,
}

impl Level {
    /// The share of their variance that a matrix of this size keeps out of its bulk.
    fn lost_at(&self, size: f64) -> f64 {
        (1.0 + size / self.relative_square).recip()
    }
}

impl Tail {
    /// The tail of σ(z) − `slope`·z, from σ on `nodes`.
    pub(crate) fn new(nodes: &Nodes, slope: f64) -> Self {
        let unit = nodes.unit.max(slope.abs());
        let mut weighted = nodes.weighted_values();
        for ((value, root_mass), z) in weighted.iter_mut().zip(&nodes.roots).zip(&nodes.x) {
            *value = *value * (nodes.unit / unit) - root_mass * (slope / unit) * z;
        }
        let mean = dot(&weighted, &nodes.roots) / dot(&nodes.roots, &nodes.roots);
        add_scaled(&mut weighted, -mean, &nodes.roots);
        let deviation = linalg::norm(&weighted);

        let level = |(value, root_mass): (&f64, &f64)| Level {
            variance_share: (value / deviation).powi(2),
            relative_square: (value / deviation / root_mass).powi(2),
        };
        let levels = weighted.iter().zip(&nodes.roots).filter(|(value, _)| **value != 0.0).map(level).collect();
        Self { deviation: deviation * unit, levels }
    }

    /// The standard deviation of an entry.
    pub(crate) fn deviation(&self) -> f64 {
        self.deviation
    }

    /// The share of the variance that a matrix of this size keeps out of its bulk.
    pub(crate) fn lost_share(&self, size: f64) -> f64 {
        self.levels.iter().map(|level| level.variance_share * level.lost_at(size)).sum()
    }

    /// A bound on the bias of a quantile at one size, as a share of [`Self::deviation`].
    pub(crate) fn bias_at(&self, size: f64) -> f64 {
        // Extrapolating from size 0 removes nothing.
        self.bias_after_extrapolation(size, 0.0)
    }

    /// A bound on the bias of a quantile, as a share of [`Self::deviation`], after extrapolating from two sizes.
    pub(crate) fn bias_after_extrapolation(&self, smaller: f64, larger: f64) -> f64 {
        let mut lost = 0.0;
        let mut bias = 0.0;
        for level in &self.levels {
            let rarity = level.lost_at(smaller);
            let share = level.variance_share * rarity * level.lost_at(larger);
            lost += share;
            bias += share * (BIAS_OF_MILD_ENTRIES + (1.0 - BIAS_OF_MILD_ENTRIES) * rarity);
        }
        bias + lost * (SPARSE_GROWTH * lost).min(SPARSE_CAP)
    }
}
