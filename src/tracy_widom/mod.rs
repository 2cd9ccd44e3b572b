//! The Tracy–Widom laws, of the largest eigenvalue of a large random matrix.
//!
//! All three are made of one function: the Hastings–McLeod solution q of Painlevé II, q″ = sq + 2q³, which decays
//! like Ai(s) on the right and grows like √(−s/2) on the left. With integrals from s to ∞,
//!
//! I = ∫q, R = ∫q², U = ∫R,
//!
//! ln F₁(s) = −(U + I)/2, ln F₂(s) = −U, ln F₄(s/√2) = −U/2 + ln cosh(I/2).
//!
//! [`table`] solves the equation once, for moderate s. [`left`] and [`right`] hold the asymptotic series beyond.
//! Nothing here uses threads, so a first use cannot wait on a pool that is waiting for it.

mod left;
mod moments;
mod right;
mod series;
mod table;
mod traits;

use std::f64::consts::{LN_2, SQRT_2};

use crate::error::{Error, Result};
use crate::roots;

/// Every quantile that an `f64` probability can ask for lies within this distance of 0. The furthest is near −26.
const QUANTILE_REACH: f64 = 30.0;

/// The Tracy–Widom law: the limit of the largest eigenvalue of a random matrix, once centred and scaled.
///
/// For an N × N Wigner matrix whose spectrum fills [−2, 2], N^⅔·(λ − 2) has this law with β = 1 if the entries are
/// real, and β = 2 if they are complex. For quaternions, β = 4, it is 2^⅙·N^⅔·(λ − 2), as in Tracy and Widom's tables.
///
/// ```
/// let law = gep::TracyWidom::new(1)?;
/// let threshold = law.quantile(0.95);
/// assert!((threshold - 0.9793160535).abs() < 1e-9);
/// assert!((law.sf(threshold) - 0.05).abs() < 1e-12);
/// assert!((law.mean() + 1.206533574582).abs() < 1e-11);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// The logarithms of the density and of both tails are right to 1e-11 of the larger of 1 and their size, however far
/// out. A NaN argument gives NaN. The first use solves a differential equation; later calls evaluate a few polynomials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TracyWidom {
    class: Class,
}

/// The symmetry class of the matrices, for β = 1, 2 and 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Class {
    Orthogonal,
    Unitary,
    Symplectic,
}

impl Class {
    /// The classes, each at the index `class as usize`.
    const ALL: [Self; 3] = [Self::Orthogonal, Self::Unitary, Self::Symplectic];
}

/// The function q and its integrals I, R and U, at one s.
struct Painleve {
    q: f64,
    i: f64,
    r: f64,
    u: f64,
}

/// The logarithms of a law's two tails and of its density, at one point.
struct Logarithms {
    cdf: f64,
    sf: f64,
    pdf: f64,
}

impl Painleve {
    /// The law of a `class` as a function of s, by the formulas at the top of this module and their derivatives.
    fn law(&self, class: Class) -> Logarithms {
        let Self { q, i, r, u } = *self;
        if u == f64::INFINITY {
            return Logarithms { cdf: f64::NEG_INFINITY, sf: 0.0, pdf: f64::NEG_INFINITY };
        }

        let ln_cdf = match class {
            Class::Orthogonal => -0.5 * (u + i),
            Class::Unitary => -u,
            Class::Symplectic => ln_cosh(0.5 * i) - 0.5 * u,
        };
        let slope = match class {
            Class::Orthogonal => 0.5 * (r + q),
            Class::Unitary => r,
            Class::Symplectic => 0.5 * (r - q * (0.5 * i).tanh()),
        };
        Logarithms { cdf: ln_cdf, sf: ln_complement(ln_cdf), pdf: ln_cdf + slope.ln() }
    }
}

/// ln cosh x for x ≥ 0, without cancellation or overflow.
fn ln_cosh(x: f64) -> f64 {
    if x < 1.0 { (2.0 * (0.5 * x).sinh().powi(2)).ln_1p() } else { x - LN_2 + (-2.0 * x).exp().ln_1p() }
}

/// ln(1 − p) from ln p, without cancellation.
fn ln_complement(ln_p: f64) -> f64 {
    if ln_p < -LN_2 { (-ln_p.exp()).ln_1p() } else { (-ln_p.exp_m1()).ln() }
}

impl TracyWidom {
    /// The law for real (`beta` = 1), complex (2) or quaternion (4) matrices.
    ///
    /// # Errors
    ///
    /// `beta` is any other number.
    pub fn new(beta: u32) -> Result<Self> {
        let class = match beta {
            1 => Class::Orthogonal,
            2 => Class::Unitary,
            4 => Class::Symplectic,
            _ => return Err(Error::InvalidParameter { name: "beta", value: beta.into(), requirement: "1, 2 or 4" }),
        };
        Ok(Self { class })
    }

    fn logarithms(&self, x: f64) -> Logarithms {
        if x.is_nan() {
            return Logarithms { cdf: x, sf: x, pdf: x };
        }

        let stretch = if self.class == Class::Symplectic { SQRT_2 } else { 1.0 };
        let s = stretch * x;
        let in_s = if s < -table::REACH {
            left::at(s).law(self.class)
        } else if s <= table::REACH {
            table::at(s).law(self.class)
        } else {
            right::law(self.class, s)
        };
        Logarithms { pdf: in_s.pdf + stretch.ln(), ..in_s }
    }

    /// The probability of a value at or below `x`.
    pub fn cdf(&self, x: f64) -> f64 {
        self.ln_cdf(x).exp()
    }

    /// The probability of a value above `x`: the p-value of a largest eigenvalue. It keeps its digits when it is small.
    pub fn sf(&self, x: f64) -> f64 {
        self.ln_sf(x).exp()
    }

    /// The density at `x`.
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The logarithm of [`cdf`](Self::cdf), also where that underflows.
    pub fn ln_cdf(&self, x: f64) -> f64 {
        self.logarithms(x).cdf
    }

    /// The logarithm of [`sf`](Self::sf), also where that underflows.
    pub fn ln_sf(&self, x: f64) -> f64 {
        self.logarithms(x).sf
    }

    /// The logarithm of [`pdf`](Self::pdf), also where that underflows.
    pub fn ln_pdf(&self, x: f64) -> f64 {
        self.logarithms(x).pdf
    }

    /// The x with `cdf(x)` = `probability`: −∞ at 0, ∞ at 1, and NaN outside [0, 1].
    pub fn quantile(&self, probability: f64) -> f64 {
        if !(0.0..=1.0).contains(&probability) {
            return f64::NAN;
        }

        // The log-odds keep the digits of whichever tail is the smaller.
        let log_odds = probability.ln() - (-probability).ln_1p();
        if log_odds.is_infinite() {
            return log_odds;
        }

        let excess = |x| {
            let logarithms = self.logarithms(x);
            logarithms.cdf - logarithms.sf - log_odds
        };
        roots::between(excess, -QUANTILE_REACH, QUANTILE_REACH)
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        moments::of(self.class).mean
    }

    /// The variance.
    pub fn variance(&self) -> f64 {
        moments::of(self.class).variance
    }

    /// The standard deviation.
    pub fn standard_deviation(&self) -> f64 {
        self.variance().sqrt()
    }

    /// The third central moment over the cube of the standard deviation.
    pub fn skewness(&self) -> f64 {
        moments::of(self.class).skewness
    }
}
