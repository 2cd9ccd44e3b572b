//! An entry of the expected kernel by Mehler's formula.
//!
//! With cₖ(i) the Hermite coefficients of z ↦ σ(sᵢz), Φᵢⱼ = Σ cₖ(i)·cₖ(j)·ρᵏ. By Cauchy–Schwarz the terms beyond k add
//! at most √(Tₖ(i)·Tₖ(j))·|ρ|ᵏ⁺¹, where Tₖ is the sum of the squares of the coefficients beyond k.

use super::Sigma;
use crate::error::Result;
use crate::hermite::{Basis, gaussian};
use crate::linalg::{self, dot};
use crate::quadrature::Mesh;

/// Beyond this degree, a series costs more than an integral.
const MAX_DEGREE: usize = 256;
/// Where 1 − |ρ| is at least this, the series serves for any σ: |ρ| to the power [`MAX_DEGREE`] is below 1e-9.
pub(super) const SAFE_GAP: f64 = 0.08;
/// The error allowed for rows nearer than [`SAFE_GAP`], relative to √(ΦᵢᵢΦⱼⱼ). An integral would do no better.
pub(super) const TOLERANCE: f64 = 1e-10;
/// The error aimed for. Unless two rows are nearly parallel, it takes few more terms than [`TOLERANCE`] does.
pub(super) const TARGET: f64 = 1e-13;
/// A tail is a difference of numbers near 1, so one below this is rounding.
const LEAST_TAIL: f64 = 1e-14;

/// The function z ↦ σ(scale·z), which all rows of one length share.
pub(super) struct Profile {
    pub(super) scale: f64,
    /// Its root mean square, √Φᵢᵢ.
    pub(super) norm: f64,
    /// The absolute error of its coefficients.
    pub(super) error: f64,
    /// Beyond this |z| it adds less than rounding to its mean square.
    pub(super) reach: f64,
    pub(super) terms: Vec<Term>,
}

/// One degree k of a function that has been divided by its norm.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// cₖ.
    pub(super) coefficient: f64,
    /// Tₖ.
    pub(super) tail: f64,
}

/// How far a profile is expanded, for entries with rows whose |cosine| is at most `closest`.
#[derive(Clone, Copy)]
pub(super) enum Length {
    /// As far as this function needs.
    Needed { closest: f64 },
    /// As far as the roughest function would need, which is the same at every scale.
    ForAnyFunction { closest: f64 },
}

impl Length {
    /// Whether a series may end with the term of this `degree`, which leaves this `tail`.
    fn is_reached(self, degree: usize, tail: f64) -> bool {
        let power = |closest: f64| closest.powi(degree as i32 + 1);
        match self {
            Self::Needed { closest } => tail <= LEAST_TAIL || tail.sqrt() * power(closest) <= TARGET,
            Self::ForAnyFunction { closest } => power(closest) <= TARGET,
        }
    }
}

/// The first panels on which a profile is resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Panels {
    /// Narrow enough to show narrow features, and for the polynomials up to [`MAX_DEGREE`].
    Fine,
    /// A fifth as many. What comes of them must be checked against a fine profile.
    Coarse,
}

/// Resolves z ↦ σ(`scale`·z).
pub(super) fn resolve(sigma: Sigma, scale: f64, panels: Panels) -> Result<Mesh> {
    /// hₖ oscillates √k radians per unit, and a panel integrates some 16 radians exactly.
    const TAIL_WIDTH: f64 = 0.5;
    const COARSE_TAIL_WIDTH: f64 = 1.75;

    let domain = match panels {
        Panels::Fine => gaussian::domain(TAIL_WIDTH).magnified(scale),
        Panels::Coarse => gaussian::domain(COARSE_TAIL_WIDTH).coarse(),
    };
    gaussian::resolve(&|z| sigma(scale * z), &domain).map_err(|error| error.relocated(|z| scale * z))
}

impl Profile {
    pub(super) fn new(sigma: Sigma, scale: f64, length: Length, panels: Panels) -> Result<Self> {
        /// A node with less than this share of the norm adds less than rounding to its square.
        const WEIGHTLESS: f64 = 1e-9;

        let nodes = resolve(sigma, scale, panels)?.nodes();
        let mut function = nodes.weighted_values();
        let norm = linalg::norm(&function);
        linalg::divide(&mut function, norm.max(f64::MIN_POSITIVE));

        let mut basis = Basis::new(&nodes.x, nodes.roots.clone());
        let mut terms = Vec::new();
        let mut tail = dot(&function, &function);
        for degree in 0..=MAX_DEGREE {
            let coefficient = dot(&function, basis.current());
            tail = (tail - coefficient * coefficient).max(0.0);
            terms.push(Term { coefficient, tail });
            if length.is_reached(degree, tail) {
                break;
            }
            basis.advance();
        }

        let weighty = nodes.x.iter().zip(&function).filter(|(_, value)| value.abs() > WEIGHTLESS);
        let reach = weighty.map(|(z, _)| z.abs()).fold(0.0, f64::max);
        Ok(Self { scale, norm: norm * nodes.unit, error: nodes.error * nodes.unit, reach, terms })
    }

    /// Drops the terms that no entry needs whose |cosine| is at most `closest`.
    pub(super) fn shortened(mut self, closest: f64) -> Self {
        let is_last = |(degree, term): (usize, &Term)| Length::Needed { closest }.is_reached(degree, term.tail);
        if let Some(last) = self.terms.iter().enumerate().position(is_last) {
            self.terms.truncate(last + 1);
        }
        self
    }
}

/// Whether the series of two rows are long enough for a `cosine` within [`SAFE_GAP`] of ±1.
pub(super) fn suffices(first: &Profile, second: &Profile, cosine: f64) -> bool {
    let count = first.terms.len().min(second.terms.len());
    let tails = first.terms[count - 1].tail * second.terms[count - 1].tail;
    tails.sqrt() * cosine.abs().powi(count as i32) <= TOLERANCE
}
