//! How much bias rare, large entries can leave after extrapolation.
//!
//! An entry of r standard deviations takes a share of about r²/(N + r²) of its variance out of the bulk. Extrapolating
//! from sizes N₁ and N₂ removes the part that is linear in 1/N, and leaves r⁴/((N₁ + r²)(N₂ + r²)). For tanh that is
//! negligible at once. For 1{x > 4.2} it is nearly all the variance until N is in the millions.

use crate::error::Result;
use crate::linalg::{self, Shared, add_scaled, dot};
use crate::model::EquivalentModel;
use crate::setting::Setting;

/// The law of the centred entries of one matrix.
pub(super) struct Tail {
    deviation: f64,
    /// For each node: its share of the variance, and r².
    nodes: Vec<(f64, f64)>,
}

impl Tail {
    /// The tails of σ(g) and of σ(g) − αg, by quadrature.
    pub(super) fn of(sigma: Shared, setting: &impl Setting, claim: &EquivalentModel) -> Result<[Self; 2]> {
        let (entries, variance) = setting.input_law();
        let nodes = entries.nodes(&|x| sigma.at(variance.sqrt() * x))?;
        let slope = claim.alpha() * variance.sqrt();
        Ok([0.0, slope].map(|slope| {
            let unit = nodes.unit.max(slope.abs());
            let value =
                |(i, root): (usize, &f64)| root * (nodes.values[i] * (nodes.unit / unit) - slope / unit * nodes.x[i]);
            let mut weighted: Vec<f64> = nodes.roots.iter().enumerate().map(value).collect();
            let mean = dot(&weighted, &nodes.roots) / dot(&nodes.roots, &nodes.roots);
            add_scaled(&mut weighted, -mean, &nodes.roots);
            let deviation = linalg::norm(&weighted);
            let shares = weighted.iter().zip(&nodes.roots).filter(|(value, _)| **value != 0.0);
            let nodes = shares.map(|(value, root)| ((value / deviation).powi(2), (value / deviation / root).powi(2)));
            Self { deviation: deviation * unit, nodes: nodes.collect() }
        }))
    }

    pub(super) fn deviation(&self) -> f64 {
        self.deviation
    }

    /// A bound on the bias of a quantile, as a share of [`Self::deviation`], after extrapolating from two sizes.
    ///
    /// The first term is that of a small share: its factor runs from 0.35, just above the 0.27 that the sixth cumulant
    /// gives, to 1. Once most of the variance is in rare entries the matrix is a sparse graph, whose spectrum has atoms.
    /// The second term covers the quantiles of ±1 graphs of mean degree 1/64 to 16.
    pub(super) fn bias(&self, smaller: f64, larger: f64) -> f64 {
        let (mut lost, mut linear) = (0.0, 0.0);
        for &(share, square) in &self.nodes {
            let [first, second] = [smaller, larger].map(|size| (1.0 + size / square).recip());
            lost += share * first * second;
            linear += share * first * second * (0.35 + 0.65 * first);
        }
        linear + lost * (30.0 * lost).min(2.0)
    }
}
