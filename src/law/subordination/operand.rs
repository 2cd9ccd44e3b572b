//! What the subordination equations need to know about a law at a point ω above the real axis.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use num_complex::Complex64;

use crate::law::continuous::Shape;
use crate::law::free::Series;
use crate::law::{Law, reciprocal};
use crate::quadrature::GaussLegendre;

/// From this many widths away, the moments to [`Series::MAX_ORDER`] give the transform to rounding.
const FAR: f64 = 16.0;

/// A point whose height is below this share of its distance from any singularity is on the axis, to first order.
const LOW: f64 = 1e-7;

/// The step of a central difference, relative to the distance from the nearest edge.
const STEP: f64 = 1e-5;

/// H(ω) = 1/G(ω) − ω, and its derivative. Im H ≥ 0, and H tends to minus the mean.
#[derive(Clone, Copy)]
pub(super) struct Excess {
    pub(super) value: Complex64,
    pub(super) slope: Complex64,
}

/// A law of about unit width.
pub(super) struct Operand {
    law: Law,
    pub(super) mean: f64,
    /// The central moments of orders 0, 1, …, for a law that has no nodes.
    moments: Option<Vec<f64>>,
}

impl Operand {
    pub(super) fn new(law: Law) -> Self {
        let mean = law.mean();
        let has_nodes = law.0.continuous.is_none() || law.is_numeric();
        let moments = || (0..=Series::MAX_ORDER).map(|order| law.standardized_moment(order, mean, 1.0)).collect();
        Self { mean, moments: (!has_nodes).then(moments), law }
    }

    pub(super) fn excess(&self, omega: Complex64) -> Excess {
        let (low, high) = self.law.extent();
        match &self.moments {
            None => self.excess_from_nodes(omega),
            Some(moments) if (omega - self.mean).norm() > FAR * (high - low) => {
                self.excess_from_moments(moments, omega)
            }
            Some(_) => self.excess_from_transform(omega),
        }
    }

    /// H = −N/G with N = ∫x dμ/(ω − x), which does not cancel at a large ω.
    fn excess_from_nodes(&self, omega: Complex64) -> Excess {
        let [mut g, mut g_slope, mut n, mut n_slope] = [Complex64::ZERO; 4];
        self.visit_nodes(omega, |x, mass| {
            let inverse = reciprocal(omega - x);
            let term = mass * inverse;
            let slope = -term * inverse;
            g += term;
            g_slope += slope;
            n += x * term;
            n_slope += x * slope;
        });

        let inverse = reciprocal(g);
        let value = -n * inverse;
        Excess { value, slope: -n_slope * inverse - value * (g_slope * inverse) }
    }

    /// With u = 1/(ω − mean) and P = Σ mₖ·uᵏ⁻¹ over k ≥ 2, H = −mean − P/(1 + uP).
    fn excess_from_moments(&self, moments: &[f64], omega: Complex64) -> Excess {
        let u = reciprocal(omega - self.mean);
        let mut p = Complex64::ZERO;
        let mut p_slope = Complex64::ZERO;
        for moment in moments[2..].iter().rev() {
            p_slope = p_slope * u + p + moment;
            p = (p + moment) * u;
        }

        let inverse = reciprocal(1.0 + u * p);
        Excess { value: -self.mean - p * inverse, slope: (u * inverse).powi(2) * (p_slope - p * p) }
    }

    fn excess_from_transform(&self, omega: Complex64) -> Excess {
        let edges = self.law.bands().iter().flat_map(|&(low, high)| [low, high]);
        let distance = edges.map(|edge| (omega - edge).norm()).fold(f64::INFINITY, f64::min);

        // Just above a gap, the imaginary part is too small for the transform to get right. The slope gives it.
        let is_on_gap = omega.im.abs() < LOW * distance && !self.law.has_density(omega.re, omega.re);
        let base = if is_on_gap { omega.re.into() } else { omega };
        let step = STEP * distance;
        let [left, middle, right] = [-step, 0.0, step].map(|offset| self.law.stieltjes(base + offset));

        // G has poles at the atoms, and 1/G between them, so the difference is taken of the smaller.
        let inverse = reciprocal(middle);
        let is_large = middle.norm() * distance > 1.0;
        let rise = if is_large { reciprocal(right) - reciprocal(left) } else { (left - right) * inverse * inverse };
        let slope = rise / (2.0 * step) - 1.0;
        Excess { value: inverse - base + slope * (omega - base), slope }
    }

    /// ∫arg(ω − x) dμ, the imaginary part of the logarithmic potential.
    pub(super) fn angle(&self, omega: Complex64) -> f64 {
        let omega = Complex64::new(omega.re, omega.im.abs());
        if self.moments.is_none() {
            let mut sum = 0.0;
            self.visit_nodes(omega, |x, mass| sum += mass * (omega - x).arg());
            return sum;
        }

        // The angle is π·(1 − F) on the axis and π/2 far above it, and its derivative in the height is Re G.
        let distance = self.law.landmarks().iter().map(|x| (omega.re - x).abs()).fold(f64::INFINITY, f64::min);
        if omega.im < LOW * distance {
            PI * (1.0 - self.law.cdf(omega.re)) + omega.im * self.law.stieltjes(omega).re
        } else {
            FRAC_PI_2 - self.integral_upwards(omega)
        }
    }

    /// ∫Re G dy from ω straight up to infinity.
    fn integral_upwards(&self, omega: Complex64) -> f64 {
        /// In ln y the integrand is analytic within π/2 of the path, so this rule is exact on a panel of this length.
        static RULE: LazyLock<GaussLegendre<14>> = LazyLock::new(GaussLegendre::new);
        const PANEL: f64 = 2.0;
        /// From this many widths up, Re G is that of a point mass.
        const TOP: f64 = 1e5;

        let (low, high) = self.law.extent();
        let bottom = omega.im.max(f64::MIN_POSITIVE).ln();
        let top = (TOP * (high - low + (omega - self.mean).norm())).ln();
        let panels = ((top - bottom) / PANEL).ceil();

        let mut sum = ((omega.re - self.mean) / (bottom + panels * PANEL).exp()).atan();
        for panel in 0..panels as u32 {
            for (node, weight) in RULE.nodes.iter().zip(&RULE.weights) {
                let height = (bottom + PANEL * (f64::from(panel) + node.midpoint(1.0))).exp();
                sum += 0.5 * PANEL * weight * height * self.law.stieltjes(Complex64::new(omega.re, height)).re;
            }
        }
        sum
    }

    /// Calls `visit(x, mass)` on the atoms and, for a numeric law, on the nodes of a rule for kernels singular at ω.
    fn visit_nodes(&self, omega: Complex64, mut visit: impl FnMut(f64, f64)) {
        self.law.atoms().iter().for_each(|&(x, mass)| visit(x, mass));
        if let Some(part) = &self.law.0.continuous
            && let Shape::Numeric(numeric) = &*part.shape
        {
            numeric.visit_nodes((omega - part.shift) / part.scale, &mut |x, mass| {
                visit(part.scale * x + part.shift, mass)
            });
        }
    }
}
