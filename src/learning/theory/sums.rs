//! All that a fit can see of its features: a few sums over their modes.
//!
//! Let the features' covariance have eigenvalues ω, and let each mode carry a share t of some part of the target. Having
//! few samples shrinks a fit, as a penalty κ on that covariance would. A mode is then learned to the extent
//! h = ω/(ω + κ). The sums are
//!
//! ```text
//! df₁ = Σh,    df₂ = Σh²,    T₁ = Σt·h,    T₂ = Σt·h².
//! ```
//!
//! A [`Layer`] of p random features maps the sums at κ to those at κ⁺ (Schröder, Cui, Dmitriev and Loureiro):
//!
//! ```text
//! κ⁺ = κ·(1 − df₁/p),    w = (df₁ − df₂)/(p − df₂),    df₂⁺ = w·df₁ + (1 − w)·df₂,    T₂⁺ = w·T₁ + (1 − w)·T₂,
//! ```
//!
//! and leaves df₁ and T₁ as they are. Near an interpolation threshold, differences such as p − df₁ and 1 − T₁ are tiny. So
//! they are carried as numbers of their own, and never found by subtraction.

use crate::roots;

/// ln of the least and the greatest parameter that a search may reach.
const LOG_RANGE: std::ops::RangeInclusive<f64> = -690.0..=690.0;

/// The degrees of freedom of a fit at one effective penalty.
#[derive(Clone, Copy, Debug)]
pub(in crate::learning) struct Freedom {
    /// κ.
    pub(in crate::learning) kappa: f64,
    /// df₁.
    pub(in crate::learning) used: f64,
    /// df₂.
    pub(in crate::learning) squared: f64,
    /// df₁ − df₂, which counts the modes that are learned in part.
    pub(in crate::learning) partial: f64,
    /// What df₁ tends to as κ → 0. It may be infinite.
    pub(in crate::learning) rank: f64,
    /// The rank less df₁.
    pub(in crate::learning) unused: f64,
}

impl Freedom {
    /// `count` − df₁.
    pub(in crate::learning) fn spare(&self, count: f64) -> f64 {
        if self.unused < self.used { (count - self.rank) + self.unused } else { count - self.used }
    }
}

/// How much of one part of the target is learned.
#[derive(Clone, Copy, Debug)]
pub(in crate::learning) struct Overlap {
    /// T₁.
    pub(in crate::learning) seen: f64,
    /// 1 − T₁.
    pub(in crate::learning) missed: f64,
    /// T₂ − T₁², the variance of the fit that does not follow the target.
    pub(in crate::learning) spread: f64,
}

impl Overlap {
    /// 1 − 2T₁ + T₂, the squared error of a fit to infinitely many samples.
    pub(in crate::learning) fn squared_error(&self) -> f64 {
        self.spread + self.missed * self.missed
    }
}

/// The sums before any layer. They depend on a positive parameter, with which κ rises from 0 to ∞.
pub(in crate::learning) trait Source {
    fn freedom(&self, parameter: f64) -> Freedom;

    /// For one part of the target: a degree of its link, or a column of labels.
    fn overlap(&self, parameter: f64, part: usize) -> Overlap;
}

/// One layer of random features, which makes √gain·Wx + noise of its input x.
#[derive(Clone, Copy, Debug)]
pub(in crate::learning) struct Layer {
    /// The factor on each ω. It is positive.
    pub(in crate::learning) gain: f64,
    /// The variance of the noise. It acts as infinitely many, infinitely weak modes.
    pub(in crate::learning) noise: f64,
    pub(in crate::learning) width: Option<usize>,
}

/// The weight w of some layers together, and 1 − w.
#[derive(Clone, Copy, Debug)]
struct Mixing {
    mixed: f64,
    kept: f64,
}

/// A source, and the layers after it.
#[derive(Clone, Copy)]
pub(in crate::learning) struct Features<'a> {
    pub(in crate::learning) source: &'a dyn Source,
    pub(in crate::learning) layers: &'a [Layer],
}

/// The sums after all layers.
#[derive(Clone, Copy)]
pub(in crate::learning) struct Sums<'a> {
    source: &'a dyn Source,
    /// The source's parameter.
    pub(in crate::learning) parameter: f64,
    pub(in crate::learning) freedom: Freedom,
    mixing: Mixing,
}

impl Sums<'_> {
    pub(in crate::learning) fn overlap(&self, part: usize) -> Overlap {
        let inner = self.source.overlap(self.parameter, part);
        Overlap { spread: self.mixing.mixed * inner.seen * inner.missed + self.mixing.kept * inner.spread, ..inner }
    }
}

impl<'a> Features<'a> {
    /// The sums at a positive κ.
    pub(in crate::learning) fn at(&self, kappa: f64) -> Sums<'a> {
        // With features of variance 1, a layer lowers κ by at most 1/p.
        let start =
            kappa + self.layers.iter().filter_map(|layer| layer.width).map(|width| (width as f64).recip()).sum::<f64>();
        let excess = |log: f64| self.push(log.exp(), None).freedom.kappa / kappa - 1.0;
        let log = roots::of_increasing(excess, start.ln(), 1.0, LOG_RANGE);
        self.push(log.exp(), Some(kappa))
    }

    /// The sums for a parameter of the source. If that is too small for a layer, their κ is not positive.
    ///
    /// Near 0 the last κ is lost in rounding, so it is taken from `known_kappa` if that is given.
    fn push(&self, parameter: f64, known_kappa: Option<f64>) -> Sums<'a> {
        let mut freedom = self.source.freedom(parameter);
        let mut mixing = Mixing { mixed: 0.0, kept: 1.0 };
        for (index, layer) in self.layers.iter().enumerate() {
            if freedom.kappa <= 0.0 {
                break;
            }
            freedom.kappa *= layer.gain;
            if layer.noise > 0.0 {
                freedom.used += layer.noise / freedom.kappa;
                freedom.partial += layer.noise / freedom.kappa;
                freedom.rank = f64::INFINITY;
                freedom.unused = f64::INFINITY;
            }

            let Some(width) = layer.width.map(|width| width as f64) else { continue };
            let spare = match known_kappa {
                Some(kappa) if index + 1 == self.layers.len() => width * (kappa / freedom.kappa),
                _ => freedom.spare(width),
            };
            let mixed = freedom.partial / (spare + freedom.partial);
            let kept = spare / (spare + freedom.partial);
            mixing = Mixing { mixed: mixed + kept * mixing.mixed, kept: kept * mixing.kept };

            freedom.kappa *= spare / width;
            freedom.squared += mixed * freedom.partial;
            freedom.partial *= kept;
            if width <= freedom.rank {
                freedom.rank = width;
                freedom.unused = spare;
            }
        }
        Sums { source: self.source, parameter, freedom, mixing }
    }
}
