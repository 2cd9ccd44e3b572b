//! The outliers that a setting brings with it: lone eigenvalues of a kernel, a covariance or a given spectrum.
//!
//! A free map turns each of them into a thin band of its own. A separate band of k eigenvalues comes from the k
//! eigenvalues of the source that have the same ranks from the top (Bai and Silverstein's exact separation). So the
//! bulk's law is the same map of the source without those.

use crate::law::Law;

/// Pieces of a law are apart if the gap between them is this share of their distance from the origin. Neighbours in a
/// tail that thins out smoothly are closer than that. Distances from 0 are the longer, so their share is the smaller.
const SEPARATION_FROM_ZERO: f64 = 0.1;
const SEPARATION_FROM_MEDIAN: f64 = 0.2;
/// The most eigenvalues that stand together and are still outliers, as those of some classes of data do. More are a band.
const MOST_TOGETHER: f64 = 16.0;
/// The outliers are at most one in this many of the eigenvalues that are not 0, or else one in all.
const RARITY: usize = 16;

/// Where distances in a law are measured from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// 0, for a Gram matrix, whose eigenvalues spread in proportion to their size.
    Zero,
    /// The median, with no distance counted as less than a standard deviation.
    Median,
}

/// What is searched for outliers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    pub(super) origin: Origin,
    /// The number of the source's eigenvalues. Among very few, none is an outlier.
    pub(super) sources: usize,
    /// How many eigenvalues, from the top, are not in the null space.
    pub(super) rank: usize,
    /// The size over the setting's own size. Resampling multiplies lone eigenvalues by it, and they stay outliers.
    pub(super) growth: f64,
}

/// Some outliers of a law.
#[derive(Clone, Debug, Default)]
pub(super) struct Isolated {
    /// For each, the number of eigenvalues above it.
    depths: Vec<usize>,
    pub(super) positions: Vec<f64>,
}

impl Isolated {
    /// The outliers in the `law` of `size` eigenvalues.
    pub(super) fn find(law: &Law, size: usize, search: Search) -> Self {
        if search.sources < RARITY {
            return Self::default();
        }
        let (centre, least_distance, separation) = match search.origin {
            Origin::Zero => (0.0, 0.0, SEPARATION_FROM_ZERO),
            Origin::Median => (law.quantile(0.5), law.standard_deviation(), SEPARATION_FROM_MEDIAN),
        };
        let is_wide = |&(low, high): &(f64, f64)| {
            let distance = (low - centre).abs().max((high - centre).abs());
            high - low > separation * distance.max(least_distance)
        };
        let depth_of = |(low, high): (f64, f64)| ((1.0 - law.cdf(low.midpoint(high))) * size as f64).round() as usize;
        let mut cuts = vec![0];
        cuts.extend(law.gaps().into_iter().rev().filter(is_wide).map(depth_of));
        cuts.push(size);

        let most_together = (MOST_TOGETHER * search.growth).ceil() as usize;
        let most = (search.rank / RARITY).max(1);
        let mut isolated = Self::default();
        for group in cuts.windows(2).map(|ends| ends[0]..ends[1]) {
            let is_few = group.len() <= most_together && isolated.len() + group.len() <= most;
            if is_few && group.end <= search.rank {
                isolated.depths.extend(group);
            }
        }
        let position = |&depth: &usize| law.quantile(1.0 - (depth as f64 + 0.5) / size as f64);
        isolated.positions = isolated.depths.iter().map(position).collect();
        isolated
    }

    /// Only the top `count` of them.
    pub(super) fn truncated(mut self, count: usize) -> Self {
        self.depths.truncate(count);
        self.positions.truncate(count);
        self
    }

    pub(super) fn len(&self) -> usize {
        self.depths.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.depths.is_empty()
    }

    /// The source's eigenvalues, given in ascending order, without those that make these outliers.
    pub(super) fn remove_from(&self, ascending: &[f64]) -> Vec<f64> {
        let stays = |&(index, _): &(usize, &f64)| !self.depths.contains(&(ascending.len() - 1 - index));
        ascending.iter().enumerate().filter(stays).map(|(_, &value)| value).collect()
    }
}
