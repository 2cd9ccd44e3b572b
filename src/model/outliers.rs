//! A model's outliers, and the eigenvalues of a real spectrum that stand for them.

use std::sync::Arc;

use super::EquivalentModel;
use crate::error::{Error, Result};
use crate::spectrum::Spectrum;

/// Where a model's outliers come from.
#[derive(Clone)]
pub(super) enum Outliers {
    /// The one that σ's mean makes in a Wigner matrix.
    OfWigner,
    /// Those that a setting predicts at each size.
    OfSetting(Arc<dyn Fn(usize) -> Vec<f64> + Send + Sync>),
}

/// The stretch outside the bulk that an outlier lies in.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Below,
    Gap { low: f64, high: f64 },
    Above,
}

impl EquivalentModel {
    /// Where the few eigenvalues outside the bulk are expected in a matrix of this size, in ascending order.
    ///
    /// They lie beyond the edges of [`Self::law`] or in its gaps, and there may be none. For a Wigner matrix with
    /// v = Var σ and diagonal mean d₀, once a₀²N > v there is one at a₀√N + (v/a₀ + d₀ − a₀)/√N. It fluctuates by
    /// √(2v/N). Where σ has no fourth moment none can be predicted, as [`Self::try_outliers`] says.
    ///
    /// ```
    /// let outliers = gep::equivalent_model(gep::activation::relu)?.outliers(400);
    /// assert!((outliers[0] - 8.03).abs() < 0.005);
    /// assert!(gep::equivalent_model(f64::tanh)?.outliers(400).is_empty());
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn outliers(&self, size: usize) -> Vec<f64> {
        self.try_outliers(size).unwrap_or_default()
    }

    /// [`Self::outliers`], with an error where the theory of outliers does not hold.
    ///
    /// # Errors
    ///
    /// E σ⁴ is infinite under the law of σ's input.
    pub fn try_outliers(&self, size: usize) -> Result<Vec<f64>> {
        self.require_fourth_moment("predicting outliers")?;
        let mut positions = match &self.outliers {
            Outliers::OfWigner => self.wigner_outlier(size).into_iter().collect(),
            Outliers::OfSetting(at_size) => at_size(size),
        };
        positions.sort_by(f64::total_cmp);
        Ok(positions)
    }

    /// Refuses a `request` about extreme eigenvalues where single entries make those.
    pub(crate) fn require_fourth_moment(&self, request: &'static str) -> Result<()> {
        if self.coefficients.has_fourth_moment {
            return Ok(());
        }
        Err(Error::Unsupported {
            request,
            reason: "σ has no fourth moment under the law of its input, so ever more eigenvalues leave the bulk, at \
                     random places that the largest entries set; bound σ or use lighter tails",
        })
    }

    fn wigner_outlier(&self, size: usize) -> Option<f64> {
        let root_size = (size as f64).sqrt();
        let deviation = self.deviation();
        let spike = self.mean() * root_size;
        let position = spike + deviation * (deviation / spike) + self.coefficients.diagonal_excess / root_size;
        (spike.abs() > deviation).then_some(position)
    }

    /// A spectrum without the outliers that this model predicts. At least one eigenvalue stays.
    ///
    /// They are dropped by count, never by clipping at the predicted edges, which would hide a wrong model.
    ///
    /// ```
    /// use gep::{Goe, activation::relu};
    ///
    /// let esd = gep::simulate(relu).on(Goe::new(200)?).trials(3).run()?;
    /// let bulk = gep::equivalent_model(relu)?.bulk(&esd);
    /// assert_eq!(bulk.eigenvalues().len(), 3 * 199);
    /// assert!(esd.quantile(1.0) > 5.0 && bulk.quantile(1.0) < 1.5);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn bulk(&self, spectrum: &Spectrum) -> Spectrum {
        spectrum.without_ranks(&self.outlier_ranks(spectrum)).unwrap_or_else(|_| spectrum.clone())
    }

    /// The rank in `spectrum` of each outlier of each of its trials, in ascending order. Empty if no bulk would be left.
    pub(crate) fn outlier_ranks(&self, spectrum: &Spectrum) -> Vec<usize> {
        let mut predicted = Vec::new();
        for equal_sizes in spectrum.sizes().chunk_by(usize::eq) {
            predicted.extend(self.outliers(equal_sizes[0]).repeat(equal_sizes.len()));
        }
        predicted.sort_by(f64::total_cmp);
        let eigenvalues = spectrum.eigenvalues();
        if predicted.len() >= eigenvalues.len() {
            return Vec::new();
        }

        let gaps = self.law.gaps();
        let places: Vec<Place> = predicted.iter().map(|&position| self.place_of(position, &gaps)).collect();
        let bulk_count = eigenvalues.len() - predicted.len();
        let mut ranks: Vec<usize> = Vec::new();
        for together in places.chunk_by(Place::eq) {
            let count = together.len();
            let earliest = ranks.last().map_or(0, |last| last + 1);
            let latest = bulk_count + ranks.len();
            let start = match together[0] {
                Place::Below => earliest,
                Place::Above => latest,
                Place::Gap { low, high } => {
                    // The law gives the gap's rank, but not which band each outlier has left. So of the ranks that
                    // it can have, take those whose eigenvalues lie deepest in the gap.
                    let middle = low.midpoint(high);
                    let nominal = ranks.len() + (self.law.cdf(middle) * bulk_count as f64).round() as usize;
                    let first = nominal.saturating_sub(predicted.len()).clamp(earliest, latest);
                    let last = (nominal + predicted.len()).clamp(first, latest);
                    let is_deepest =
                        |&start: &usize| middle - eigenvalues[start] <= eigenvalues[start + count] - middle;
                    (first..last).find(is_deepest).unwrap_or(last)
                }
            };
            ranks.extend(start..start + count);
        }
        ranks
    }

    /// An outlier that has only just left the bulk can be predicted inside its edge. It counts as beyond that edge.
    fn place_of(&self, position: f64, gaps: &[(f64, f64)]) -> Place {
        match gaps.iter().find(|&&(low, high)| low < position && position < high) {
            Some(&(low, high)) => Place::Gap { low, high },
            None if position < self.law.support().0 || self.law.cdf(position) < 0.5 => Place::Below,
            None => Place::Above,
        }
    }
}
