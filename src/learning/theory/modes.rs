//! The modes of features whose covariance is known.

use super::sums::{Freedom, Overlap, Source};

/// Some eigenvectors of the features' covariance that share an eigenvalue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    /// ω. It is infinite for a direction without a penalty.
    pub(super) variance: f64,
    pub(super) count: f64,
    /// Their share of the target's part of the same degree.
    pub(super) share: f64,
}

impl Mode {
    /// A share of the target that no feature sees.
    pub(super) fn hidden(share: f64) -> Self {
        Self { variance: 0.0, count: 0.0, share }
    }

    /// A direction without a penalty.
    pub(super) fn free(count: f64, share: f64) -> Self {
        Self { variance: f64::INFINITY, count, share }
    }

    /// h = ω/(ω + κ).
    fn seen(&self, kappa: f64) -> f64 {
        (1.0 + kappa / self.variance).recip()
    }

    /// 1 − h.
    fn missed(&self, kappa: f64) -> f64 {
        (1.0 + self.variance / kappa).recip()
    }
}

/// The modes that are polynomials of each degree in the inputs, from degree 0. The shares of each degree sum to 1.
#[derive(Clone, Debug)]
pub(super) struct Modes(pub(super) Vec<Vec<Mode>>);

impl Source for Modes {
    fn freedom(&self, kappa: f64) -> Freedom {
        let mut freedom = Freedom { kappa, used: 0.0, squared: 0.0, partial: 0.0, rank: 0.0, unused: 0.0 };
        for mode in self.0.iter().flatten().filter(|mode| mode.variance > 0.0) {
            let seen = mode.seen(kappa);
            let missed = mode.missed(kappa);
            freedom.used += mode.count * seen;
            freedom.squared += mode.count * seen * seen;
            freedom.partial += mode.count * seen * missed;
            freedom.rank += mode.count;
            freedom.unused += mode.count * missed;
        }
        freedom
    }

    fn overlap(&self, kappa: f64, degree: usize) -> Overlap {
        let mean = |of: &dyn Fn(&Mode) -> f64| self.0[degree].iter().map(|mode| mode.share * of(mode)).sum::<f64>();
        let seen = mean(&|mode| mode.seen(kappa));
        let missed = mean(&|mode| mode.missed(kappa));
        // The variance of h is that of 1 − h. The smaller of the two has more digits.
        let spread = if seen < missed {
            mean(&|mode| (mode.seen(kappa) - seen).powi(2))
        } else {
            mean(&|mode| (mode.missed(kappa) - missed).powi(2))
        };
        Overlap { seen, missed, spread }
    }
}
