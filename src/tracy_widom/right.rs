//! The asymptotic series for s → ∞, where q is Ai(s) to rounding.
//!
//! To first order in the small quantities, the densities in s are q/2, R and R/2 − qI/4 for β = 1, 2 and 4.

use std::array;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::series::{Series, TERMS, evaluate, product};
use super::{Class, Logarithms, Painleve, ln_complement};

/// The function exp(−`rate`·⅔s^(3/2))·s^`power`·Σ cₙs^(−3n/2).
#[derive(Clone, Copy)]
struct Decay {
    rate: f64,
    power: f64,
    series: Series,
}

impl Decay {
    fn airy() -> Self {
        let mut series = [0.0; TERMS];
        series[0] = 0.5 / PI.sqrt();
        for n in 1..TERMS {
            series[n] = -series[n - 1] * ((6 * n - 5) * (6 * n - 1)) as f64 / (48 * n) as f64;
        }
        Self { rate: 1.0, power: -0.25, series }
    }

    fn times(&self, other: &Self) -> Self {
        let series = product(&self.series, &other.series);
        Self { rate: self.rate + other.rate, power: self.power + other.power, series }
    }

    /// The integral from s to ∞. Its coefficients come from differentiating it and comparing terms.
    fn tail(&self) -> Self {
        let power = self.power - 0.5;
        let mut series = [0.0; TERMS];
        let mut carried = 0.0;
        for (n, coefficient) in series.iter_mut().enumerate() {
            *coefficient = (self.series[n] + carried) / self.rate;
            carried = (power - 1.5 * n as f64) * *coefficient;
        }
        Self { rate: self.rate, power, series }
    }

    fn ln(&self, s: f64) -> f64 {
        let root = s.sqrt();
        let sum = evaluate(&self.series, (s * root).recip());
        -self.rate * (2.0 / 3.0) * s * root + self.power * s.ln() + sum.ln()
    }
}

/// A law's density and upper tail.
struct Tail {
    pdf: Decay,
    sf: Decay,
}

impl Tail {
    fn new(class: Class) -> Self {
        let q = Decay::airy();
        let r = q.times(&q).tail();
        let pdf = match class {
            Class::Orthogonal => Decay { series: q.series.map(|coefficient| coefficient / 2.0), ..q },
            Class::Unitary => r,
            Class::Symplectic => {
                // The leading terms cancel exactly, so the series starts one term later.
                let qi = q.times(&q.tail());
                let term = |n: usize| if n < TERMS { r.series[n] / 2.0 - qi.series[n] / 4.0 } else { 0.0 };
                Decay { rate: r.rate, power: r.power - 1.5, series: array::from_fn(|n| term(n + 1)) }
            }
        };
        Self { pdf, sf: pdf.tail() }
    }
}

/// The law of a `class` at an `s` to the right of the table.
pub(super) fn law(class: Class, s: f64) -> Logarithms {
    static TAILS: LazyLock<[Tail; 3]> = LazyLock::new(|| Class::ALL.map(Tail::new));

    let tail = &TAILS[class as usize];
    let ln_sf = tail.sf.ln(s);
    Logarithms { cdf: ln_complement(ln_sf), sf: ln_sf, pdf: tail.pdf.ln(s) }
}

/// The functions at an `s` near the table's right end, before they underflow.
pub(super) fn at(s: f64) -> Painleve {
    let q = Decay::airy();
    let r = q.times(&q).tail();
    let value = |decay: Decay| decay.ln(s).exp();
    Painleve { q: value(q), i: value(q.tail()), r: value(r), u: value(r.tail()) }
}
