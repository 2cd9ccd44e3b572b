//! The variances of the products of k inputs, which make the harmonics of degree k.
//!
//! They are the products of k of the covariance's eigenvalues. There are far too many to list, so those within a factor of
//! two are pooled after each multiplication.

use std::collections::BTreeMap;

use super::covariates::Inputs;
use super::modes::Mode;
use crate::setting::harmonics;

/// Some products, as shares of the number, of the variance, and of the target's part of this degree.
#[derive(Clone, Copy, Default)]
struct Pool {
    count: f64,
    power: f64,
    share: f64,
}

pub(super) struct Products {
    pools: Vec<Pool>,
    degree: usize,
    /// The number of harmonics.
    count: f64,
}

impl Products {
    /// The empty product, of degree 0.
    pub(super) fn of_none() -> Self {
        Self { pools: vec![Pool { count: 1.0, power: 1.0, share: 1.0 }], degree: 0, count: 1.0 }
    }

    /// The products of one more input.
    pub(super) fn times(&self, inputs: &Inputs) -> Self {
        let varying = || inputs.linear_modes(1.0, 1.0).filter(|mode| mode.variance > 0.0);
        let rank: f64 = varying().map(|mode| mode.count).sum();
        let factors = pooled(varying().map(|mode| Pool {
            count: mode.count / rank,
            power: mode.count * mode.variance,
            share: mode.share,
        }));

        let product =
            |a: &Pool, b: &Pool| Pool { count: a.count * b.count, power: a.power * b.power, share: a.share * b.share };
        let pools = pooled(self.pools.iter().flat_map(|pool| factors.iter().map(move |factor| product(pool, factor))));
        Self { pools, degree: self.degree + 1, count: harmonics::count(self.degree + 1, rank) }
    }

    /// The modes of features whose part of this degree has the variance `power`, and sees this `share` of the target's.
    pub(super) fn modes(&self, power: f64, share: f64) -> impl Iterator<Item = Mode> {
        self.pools.iter().map(move |pool| {
            let count = pool.count * self.count;
            Mode { variance: power * pool.power / count, count, share: share * pool.share }
        })
    }
}

/// Joins the pools whose variances round to the same power of two. All that are weaker than rounding go together.
fn pooled(pools: impl Iterator<Item = Pool>) -> Vec<Pool> {
    let mut by_octave: BTreeMap<i32, Pool> = BTreeMap::new();
    for pool in pools {
        let octave = (pool.power / pool.count).max(f64::EPSILON).log2().round();
        let joined = by_octave.entry(octave as i32).or_default();
        joined.count += pool.count;
        joined.power += pool.power;
        joined.share += pool.share;
    }
    by_octave.into_values().collect()
}
