//! The discrete part of a law.

use crate::error::Result;
use crate::quadrature::{accurate_sum, weighted_sum};

/// Distinct locations in ascending order, with positive masses.
#[derive(Clone, Debug, Default)]
pub(super) struct Atoms {
    /// Each atom, as (location, mass).
    list: Vec<(f64, f64)>,
    /// The mass up to and including each atom.
    cumulative: Vec<f64>,
}

impl Atoms {
    /// Sorts and merges pairs (location, weight). The masses are the weights divided by `total`.
    pub(super) fn new(pairs: impl IntoIterator<Item = (f64, f64)>, total: f64) -> Self {
        // Adding 0 turns −0 into 0.
        let mut pairs: Vec<_> =
            pairs.into_iter().filter(|&(_, weight)| weight > 0.0).map(|(x, weight)| (x + 0.0, weight)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut atoms = Self::default();
        let mut sum = 0.0;
        for equal in pairs.chunk_by(|a, b| a.0 == b.0) {
            let weight = accurate_sum(equal.iter().map(|&(_, weight)| weight));
            sum += weight;
            atoms.list.push((equal[0].0, weight / total));
            atoms.cumulative.push(sum / total);
        }
        atoms
    }

    pub(super) fn list(&self) -> &[(f64, f64)] {
        &self.list
    }

    pub(super) fn moved(&self, map: impl Fn(f64) -> f64) -> Self {
        Self::new(self.list.iter().map(|&(x, mass)| (map(x), mass)), 1.0)
    }

    /// Each run of atoms that are at most `distance` apart, as one atom at the middle one's place.
    pub(super) fn merged(&self, distance: f64) -> Self {
        let runs = self.list.chunk_by(|a, b| b.0 - a.0 <= distance);
        Self::new(runs.flat_map(|run| run.iter().map(|atom| (run[run.len() / 2].0, atom.1))), 1.0)
    }

    pub(super) fn mass_up_to(&self, x: f64) -> f64 {
        let count = self.list.partition_point(|&(location, _)| location <= x);
        count.checked_sub(1).map_or(0.0, |last| self.cumulative[last])
    }

    pub(super) fn mass_at(&self, x: f64) -> f64 {
        let next = self.list.get(self.list.partition_point(|&(location, _)| location < x));
        next.filter(|&&(location, _)| location == x).map_or(0.0, |&(_, mass)| mass)
    }

    pub(super) fn integral(&self, function: impl Fn(f64) -> f64) -> Result<f64> {
        weighted_sum(self.list.iter().copied(), function)
    }
}
