//! The density on one stretch of the axis.

use std::sync::LazyLock;

use num_complex::Complex64;

use super::chart::Chart;
use super::polynomial::Polynomial;
use crate::error::Result;
use crate::law::band::Band;
use crate::quadrature::{GaussLegendre, integrate};

/// The most nodes of a piece.
pub(super) const MAX_NODES: usize = 63;

/// A rule that is exact for t²·p(t²), where p is the polynomial of any piece.
static EXACT_RULE: LazyLock<GaussLegendre<{ MAX_NODES + 1 }>> = LazyLock::new(GaussLegendre::new);

/// The rule for one part of a piece against a kernel such as 1/(z − x).
static KERNEL_RULE: LazyLock<GaussLegendre<24>> = LazyLock::new(GaussLegendre::new);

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

    /// Calls `visit(x, mass)` on the nodes of a rule for kernels that are singular only at `z`.
    pub(super) fn visit_nodes(&self, z: Complex64, visit: &mut dyn FnMut(f64, f64)) {
        /// A part this short, in t, holds next to no mass.
        const LEAST_LENGTH: f64 = 1e-15;
        /// The share of a part over which dx/dt is read at its ends.
        const NUDGE: f64 = 1.0 / 256.0;

        // One rule is not exact for the longest polynomials, so they start in halves.
        let is_long = self.factor.len() > KERNEL_RULE.nodes.len();
        let mut pending = if is_long { vec![(0.0, 0.5), (0.5, 1.0)] } else { vec![(0.0, 1.0)] };
        while let Some((from, to)) = pending.pop() {
            let middle = f64::midpoint(from, to);
            let part = Chart::linear(self.point(from), self.point(to));
            let distance = (z - z.re.clamp(part.low(), part.high())).norm();

            // Where x is far from linear in t, the steeper end decides how close z is.
            let nudge = NUDGE * (to - from);
            let rises = [self.point(from + nudge) - part.start, self.point(to - nudge) - part.end];
            let span = rises.iter().fold(part.width(), |span, rise| span.max(rise.abs() / NUDGE));
            if distance < 0.5 * span && to - from > LEAST_LENGTH {
                pending.extend([(from, middle), (middle, to)]);
                continue;
            }

            let half = 0.5 * (to - from);
            for (node, weight) in KERNEL_RULE.nodes.iter().zip(&KERNEL_RULE.weights) {
                let t = middle + half * node;
                visit(self.point(t), half * weight * self.weight(t));
            }
        }
    }
}
