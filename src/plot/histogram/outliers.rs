//! Telling the outliers of an ESD from its bulk, where no model lists them.
//!
//! A group of neighbouring eigenvalues are outliers if they are few, if no law accounts for any of them, and if a wide gap
//! parts them from the other eigenvalues on each side. The last test needs no law. So the eigenvalues that spill over the
//! edge of a wrong law stay in the bulk, and a true outlier beyond them is still found.

use std::ops::Range;

use crate::law::Law;
use crate::spectrum::Spectrum;

/// "Few" is at most this share of a matrix's N eigenvalues, and at most √N.
const MAX_SHARE: f64 = 0.05;
/// A wide gap is longer than the stretch that this many eigenvalues of a matrix fill beside it. At the edge of a semicircle
/// that is about four times the mean gap.
const NEIGHBOURS: usize = 8;
/// A wide gap is also longer than this share of the central 90% of the spectrum, so that it shows in the figure.
const VISIBLE: f64 = 0.05;
/// A band accounts for eigenvalues as far outside its edge as this many of them reach inside. At the edge of a semicircle
/// that is 5.8 units of the Tracy–Widom law.
const EDGE_EIGENVALUES: f64 = 3.0;

/// The eigenvalues of an ESD in two ascending lists. The bulk is never empty.
pub(super) struct Split {
    pub(super) bulk: Vec<f64>,
    pub(super) outliers: Vec<f64>,
}

impl Split {
    /// The outliers are what `bulk` lacks of `esd`, with repeats.
    pub(super) fn by_difference(esd: &Spectrum, bulk: &Spectrum) -> Self {
        let mut kept = bulk.eigenvalues().iter().peekable();
        let outliers = esd.eigenvalues().iter().filter(|value| kept.next_if_eq(value).is_none()).copied().collect();
        Self { bulk: bulk.eigenvalues().to_vec(), outliers }
    }

    /// The outliers are found from the gaps in `esd`, and from what the laws account for.
    pub(super) fn by_gaps(esd: &Spectrum, laws: &[&Law]) -> Self {
        let search = Search::new(esd);
        let values = esd.eigenvalues();
        let mut is_expected = vec![false; values.len()];
        for ranks in laws.iter().flat_map(|law| search.accounted_for(law)) {
            is_expected[ranks].fill(true);
        }

        let mut groups = search.isolated_groups(&is_expected);
        if groups.iter().map(Range::len).sum::<usize>() > search.few {
            // Many small groups are the shape of the spectrum itself.
            groups.retain(|group| group.start == 0 || group.end == values.len());
        }

        let mut split = Self { bulk: Vec::new(), outliers: Vec::new() };
        for (rank, &value) in values.iter().enumerate() {
            let is_outlier = groups.iter().any(|group| group.contains(&rank));
            if is_outlier { split.outliers.push(value) } else { split.bulk.push(value) }
        }
        split
    }
}

/// An ESD, with the counts and the lengths that its outliers are judged by.
struct Search<'a> {
    values: &'a [f64],
    resolution: f64,
    /// The number of eigenvalues of one of the pooled matrices.
    size: f64,
    /// The most outliers that all the pooled matrices may have together.
    few: usize,
    /// [`NEIGHBOURS`], for all the pooled matrices together.
    neighbours: usize,
    /// No shorter gap counts as wide.
    least_gap: f64,
}

impl<'a> Search<'a> {
    fn new(esd: &'a Spectrum) -> Self {
        let values = esd.eigenvalues();
        let trials = esd.sizes().len().max(1);
        let size = values.len() as f64 / trials as f64;

        // A tiny matrix has no bulk to stand apart from.
        let few_of_one = if size > NEIGHBOURS as f64 { (MAX_SHARE * size).min(size.sqrt()).ceil() } else { 0.0 };
        let central_width = esd.quantile(0.95) - esd.quantile(0.05);
        Self {
            values,
            resolution: esd.resolution(),
            size,
            few: trials * few_of_one as usize,
            neighbours: trials * NEIGHBOURS,
            least_gap: (VISIBLE * central_width).max(2.0 * esd.resolution()),
        }
    }

    /// The ranks of the eigenvalues from `low` to `high`, give or take rounding.
    fn ranks_between(&self, low: f64, high: f64) -> Range<usize> {
        let start = self.values.partition_point(|&x| x < low - self.resolution);
        let end = self.values.partition_point(|&x| x <= high + self.resolution);
        start..end
    }

    /// The ranks of the eigenvalues that belong to each band and each atom of a law.
    fn accounted_for(&self, law: &Law) -> Vec<Range<usize>> {
        let (bottom, top) = law.extent();
        let in_band = |&(low, high): &(f64, f64)| {
            // A tail without an edge ends where no eigenvalue is expected any more.
            let low = low.max(bottom);
            let high = high.min(top);

            let edge_mass = EDGE_EIGENVALUES / self.size;
            let inner_low = law.quantile((law.cdf(low) + edge_mass).min(1.0)).clamp(low, high);
            let inner_high = law.quantile((law.cdf(high) - edge_mass).max(0.0)).clamp(low, high);
            self.ranks_between(low - (inner_low - low), high + (high - inner_high))
        };

        // The few eigenvalues of a light atom are its own even where a finite matrix has moved them.
        let on_atom = |&(location, mass): &(f64, f64)| {
            let expected = (mass * self.values.len() as f64).round() as usize;
            let reach = if expected <= self.few { self.distance_to_nearest(location, expected) } else { 0.0 };
            self.ranks_between(location - reach, location + reach)
        };
        law.bands().iter().map(in_band).chain(law.atoms().iter().map(on_atom)).collect()
    }

    /// The distance from `x` within which `count` eigenvalues lie.
    fn distance_to_nearest(&self, x: f64, count: usize) -> f64 {
        let rank = self.values.partition_point(|&value| value < x);
        let near = &self.values[rank.saturating_sub(count)..self.values.len().min(rank + count)];
        let mut distances: Vec<f64> = near.iter().map(|value| (value - x).abs()).collect();
        distances.sort_by(f64::total_cmp);
        distances[..count].last().copied().unwrap_or(0.0)
    }

    /// Whether the eigenvalues from this rank up stand apart from those below.
    fn can_start(&self, start: usize) -> bool {
        let below = &self.values[start.saturating_sub(self.neighbours)..start];
        below.last().is_none_or(|nearest| self.is_wide(self.values[start] - nearest, below))
    }

    /// Whether the eigenvalues below this rank stand apart from the others.
    fn can_end(&self, end: usize) -> bool {
        let above = &self.values[end..self.values.len().min(end + self.neighbours)];
        above.first().is_none_or(|nearest| self.is_wide(nearest - self.values[end - 1], above))
    }

    fn is_wide(&self, gap: f64, neighbours: &[f64]) -> bool {
        gap > self.least_gap.max(neighbours[neighbours.len() - 1] - neighbours[0])
    }

    /// The groups of few unexpected eigenvalues that stand apart on both sides, each as long as it can be.
    fn isolated_groups(&self, is_expected: &[bool]) -> Vec<Range<usize>> {
        let mut groups: Vec<Range<usize>> = Vec::new();
        for start in (0..self.values.len()).filter(|&start| self.can_start(start)) {
            let longest = is_expected[start..].iter().take(self.few).take_while(|&&expected| !expected).count();
            let end = (start + 1..=start + longest).rfind(|&end| self.can_end(end));
            if groups.last().is_none_or(|last| last.end <= start) {
                groups.extend(end.map(|end| start..end));
            }
        }
        groups
    }
}
