//! Histograms of eigenvalues.

use crate::error::{self, Result};

/// A bin must be wider than this share of its edges' magnitude, or rounding could make two edges equal.
const LEAST_RELATIVE_WIDTH: f64 = 4.0 * f64::EPSILON;

/// A range that is too short to cut is widened on each side by this share of its magnitude.
const RELATIVE_MARGIN: f64 = 0.05;

/// Below this magnitude the bins of that margin could underflow. The values count as 0, and get [`MARGIN_AT_ZERO`].
const NEARLY_ZERO: f64 = 1e-290;
const MARGIN_AT_ZERO: f64 = 0.5;

/// Counts of eigenvalues in bins of equal width. Each bin holds its lower edge, and the last also its upper one.
///
/// ```
/// let histogram = gep::Spectrum::from_eigenvalues(&[0.0, 0.5, 1.0, 4.0])?.histogram(2)?;
/// assert_eq!(histogram.edges(), [0.0, 2.0, 4.0]);
/// assert_eq!(histogram.counts(), [3, 1]);
/// assert_eq!(histogram.densities(), [0.375, 0.125]);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Histogram {
    edges: Vec<f64>,
    counts: Vec<usize>,
}

impl Histogram {
    /// The most bins.
    pub const MAX_BINS: usize = 1 << 20;

    /// Bins `total` values that lie in a range, given how many lie `below` each inner edge.
    pub(crate) fn new(
        (mut low, mut high): (f64, f64),
        bins: usize,
        total: usize,
        below: impl FnOnce(&[f64]) -> Vec<usize>,
    ) -> Result<Self> {
        error::count("the number of bins", bins, Self::MAX_BINS)?;

        // A range too short to cut is widened around its values.
        let magnitude = high.max(-low);
        if (high - low) / bins as f64 <= (LEAST_RELATIVE_WIDTH * magnitude).max(f64::MIN_POSITIVE) {
            let margin = if magnitude < NEARLY_ZERO { MARGIN_AT_ZERO } else { RELATIVE_MARGIN * magnitude };
            low = (low - margin).max(f64::MIN);
            high = (high + margin).min(f64::MAX);
        }
        let edges: Vec<f64> = (0..bins).map(|i| low + (high - low) * (i as f64 / bins as f64)).chain([high]).collect();

        let mut counted = 0;
        let in_bin = |up_to: usize| {
            let count = up_to.saturating_sub(counted);
            counted += count;
            count
        };
        let counts = below(&edges[1..bins]).into_iter().chain([total]).map(in_bin).collect();
        Ok(Self { edges, counts })
    }

    /// The edges, one more than there are bins.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The number of eigenvalues in each bin.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// The counts as heights of total area 1.
    pub fn densities(&self) -> Vec<f64> {
        let total = self.counts.iter().sum::<usize>() as f64;
        self.counts
            .iter()
            .zip(self.edges.windows(2))
            .map(|(&count, bin)| count as f64 / total / (bin[1] - bin[0]))
            .collect()
    }
}
