//! Confidence intervals that all hold together, over every statistic and every look at the data.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Reason, Statistic};

/// The multiple of a standard error that makes one of `intervals` simultaneous intervals at the `look`-th look.
///
/// Look k may use the share 1/(k(k + 1)) of the error probability. Those shares sum to 1.
pub(super) fn multiplier(confidence: f64, intervals: usize, look: usize, freedom: f64) -> f64 {
    let tail = (1.0 - confidence) / (2 * intervals * look * (look + 1)) as f64;
    StudentsT::new(0.0, 1.0, freedom.min(1000.0)).map_or(f64::INFINITY, |law| -law.inverse_cdf(tail))
}

/// The reason for a verdict, if the intervals settle one.
pub(super) fn settle(statistics: &[Statistic], tolerance: f64) -> Option<Reason> {
    let clearest = statistics.iter().max_by(|a, b| a.least_size().total_cmp(&b.least_size()))?;
    if clearest.least_size() > tolerance {
        return Some(Reason::BeyondTolerance { quantity: clearest.quantity });
    }
    statistics.iter().all(|statistic| statistic.greatest_size() <= tolerance).then_some(Reason::WithinTolerance)
}
