//! The density on one stretch of the axis.

use std::sync::{Arc, LazyLock};

use super::chart::Chart;
use super::polynomial::Polynomial;
use crate::error::Result;
use crate::law::band::Band;
use crate::law::nodes::{Curve, Node};
use crate::quadrature::{GaussLegendre, integrate};

/// The most nodes of a piece.
pub(super) const MAX_NODES: usize = 63;

/// A rule that is exact for t²·p(t²), where p is the polynomial of any piece.
static EXACT_RULE: LazyLock<GaussLegendre<{ MAX_NODES + 1 }>> = LazyLock::new(GaussLegendre::new);

/// The tolerance of an integral: well below the error of the density itself.
const TOLERANCE: f64 = 1e-13;

/// The measure sᵃ·p(s)·ds on a chart. The power a is that of an edge at the chart's start, and otherwise 0.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) chart: Chart,
    power: f64,
    /// p.
    factor: Polynomial,
    /// The q for which the mass from the start to s is sᵃ⁺¹·q(s).
    mass_factor: Polynomial,
}

impl Piece {
    /// For a `power` of 0 or ±½. Then q(s) = ∫2t²ᵃ⁺¹·p(st²)dt over [0, 1], whose integrand is a polynomial.
    pub(super) fn new(chart: Chart, power: f64, factor: Polynomial) -> Self {
        let mass_factor_at = |s: f64| {
            let term = |(node, weight): (&f64, &f64)| {
                let t = node.midpoint(1.0);
                weight * t.powi((2.0 * power + 1.0) as i32) * factor.at(s * t * t)
            };
            EXACT_RULE.nodes.iter().zip(&EXACT_RULE.weights).map(term).sum()
        };
        let values: Vec<f64> = Polynomial::nodes(factor.len()).map(mass_factor_at).collect();
        Self { chart, power, mass_factor: Polynomial::through(&values), factor }
    }

    /// A pure power law, whose mass up to s is `mass`·s^`exponent`.
    pub(super) fn power_law(chart: Chart, mass: f64, exponent: f64) -> Self {
        Self {
            chart,
            power: exponent - 1.0,
            factor: Polynomial::through(&[mass * exponent]),
            mass_factor: Polynomial::through(&[mass]),
        }
    }

    /// The straight line between two densities at the ends of a linear chart.
    pub(super) fn line(chart: Chart, at_start: f64, at_end: f64) -> Self {
        let values: Vec<f64> =
            Polynomial::nodes(2).map(|s| chart.width() * (at_start + s * (at_end - at_start))).collect();
        Self::new(chart, 0.0, Polynomial::through(&values))
    }

    pub(super) fn mass(&self) -> f64 {
        self.mass_factor.at(1.0).max(0.0)
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let s = self.chart.share(x);
        (s.powf(self.power) * self.factor.at(s) / self.chart.stretch(x)).max(0.0)
    }

    /// The mass between the chart's start and `x`.
    pub(super) fn mass_from_start(&self, x: f64) -> f64 {
        let s = self.chart.share(x);
        s.powf(self.power + 1.0) * self.mass_factor.at(s)
    }

    /// The k for which the measure is smooth in t, where s = tᵏ.
    fn smoothing_power(&self) -> f64 {
        match self.factor.len() {
            1 => (self.power + 1.0).recip(),
            _ if self.power == 0.0 => 1.0,
            _ => 2.0,
        }
    }

    /// x at `t`.
    fn point(&self, t: f64) -> f64 {
        self.chart.point(t.powf(self.smoothing_power()))
    }

    /// dμ/dt.
    fn weight(&self, t: f64) -> f64 {
        let k = self.smoothing_power();
        k * t.powi((k * (self.power + 1.0) - 1.0).round() as i32) * self.factor.at(t.powf(k))
    }

    /// ∫f dμ. `function` is not called closer to a steep edge at 0 than `least_distance`.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        // A power law at 0 can reach beyond the range of f64.
        if self.chart.start == 0.0 && self.power < 0.0 {
            let ends = (self.chart.low(), self.chart.high());
            return Band::new(ends, self.mass(), &|x| self.pdf(x)).integral(function, least_distance);
        }
        integrate(|t| function(self.point(t)) * self.weight(t), vec![0.0, 0.5, 1.0], TOLERANCE)
            .map_err(|error| error.relocated(|t| self.point(t)))
    }

    /// The piece as a curve, with its mass multiplied by `correction`.
    pub(super) fn curve(&self, correction: f64) -> Curve {
        /// One rule resolves this many degrees of the polynomial, and has enough left for a kernel.
        const DEGREES_PER_PART: usize = 16;

        let degree = self.factor.len() * if self.power == 0.0 { 1 } else { 2 };
        let piece = self.clone();
        Curve {
            at: Arc::new(move |t| Node { x: piece.point(t), mass: correction * piece.weight(t) }),
            parts: degree.div_ceil(DEGREES_PER_PART),
            magnitude: self.chart.origin.map_or(0.0, f64::abs),
        }
    }
}
