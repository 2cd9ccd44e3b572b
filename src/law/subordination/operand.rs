//! What the subordination equations need to know about a law at a point ω above the real axis.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use num_complex::Complex64;

use crate::law::continuous::Continuous;
use crate::law::free::Series;
use crate::law::nodes::{Cluster, Node};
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

/// G = ∫dμ/(ω − x) and N = ∫x dμ/(ω − x) over a part of a law, and their derivatives.
#[derive(Clone, Copy, Default)]
struct Sums {
    g: Complex64,
    g_slope: Complex64,
    n: Complex64,
    n_slope: Complex64,
}

impl Sums {
    fn over(cluster: &Cluster, omega: Complex64) -> Self {
        let mut sums = Self::default();
        cluster.visit(omega, &mut |Node { x, mass }| {
            let inverse = reciprocal(omega - x);
            let g = mass * inverse;
            let g_slope = -g * inverse;
            sums = sums.plus(Self { g, g_slope, n: x * g, n_slope: x * g_slope });
        });
        sums
    }

    fn plus(self, other: Self) -> Self {
        Self {
            g: self.g + other.g,
            g_slope: self.g_slope + other.g_slope,
            n: self.n + other.n,
            n_slope: self.n_slope + other.n_slope,
        }
    }

    /// For the whole law H = −N/G, which does not cancel at a large ω.
    fn excess(self) -> Excess {
        let inverse = reciprocal(self.g);
        let value = -self.n * inverse;
        Excess { value, slope: -self.n_slope * inverse - value * (self.g_slope * inverse) }
    }
}

/// A law of about unit width.
pub(super) struct Operand {
    law: Law,
    pub(super) mean: f64,
    form: Form,
}

#[expect(clippy::large_enum_variant, reason = "a law has at most two")]
enum Form {
    /// Sums over nodes give everything.
    Nodes { atoms: Cluster, bands: Cluster },
    /// The law has a transform of its own. These are its central moments of orders 0, 1, …
    Transform { moments: Vec<f64> },
}

impl Operand {
    pub(super) fn new(law: Law) -> Self {
        let mean = law.mean();
        let form = match law.0.continuous.as_ref().map_or(Some(Vec::new()), Continuous::curves) {
            Some(curves) => Form::Nodes { atoms: Cluster::of_atoms(law.atoms()), bands: Cluster::of_curves(&curves) },
            None => Form::Transform {
                moments: (0..=Series::MAX_ORDER).map(|order| law.standardized_moment(order, mean, 1.0)).collect(),
            },
        };
        Self { law, mean, form }
    }

    pub(super) fn excess(&self, omega: Complex64) -> Excess {
        match &self.form {
            Form::Nodes { atoms, bands } => Sums::over(atoms, omega).plus(self.sums_over_bands(bands, omega)).excess(),
            Form::Transform { moments } if (omega - self.mean).norm() > FAR * self.law.width() => {
                self.excess_from_moments(moments, omega)
            }
            Form::Transform { .. } => self.excess_from_transform(omega),
        }
    }

    /// Just above a band, nodes would have to lie closer together than rounding allows. There the sums are continued
    /// down from a safe height, and the density gives Im G on the axis.
    fn sums_over_bands(&self, bands: &Cluster, omega: Complex64) -> Sums {
        /// At this height the noise of the nodes is below 1e-9, and the error of the continuation is smaller still.
        const SAFE_HEIGHT: f64 = 3e-7;
        /// Next to an edge, the height is at most this share of the distance.
        const SAFE_SHARE: f64 = 3e-3;

        let x = omega.re;
        let band = self.law.bands().get(self.law.bands().partition_point(|&(_, high)| high <= x));
        let height = band.map_or(0.0, |&(low, high)| SAFE_HEIGHT.min(SAFE_SHARE * (x - low).min(high - x)));
        if omega.im.abs() >= height {
            return Sums::over(bands, omega);
        }

        let safe = Complex64::new(x, height);
        let above = Sums::over(bands, safe);
        let on_axis = -PI * self.law.pdf(x);
        let g = Complex64::new(
            (above.g + above.g_slope * (omega - safe)).re,
            on_axis + (above.g.im - on_axis) * omega.im / height,
        );

        // N − ω·G is minus the mass, wherever ω is.
        let n = (above.n - safe * above.g).re + omega * g;
        Sums { g, g_slope: above.g_slope, n, n_slope: g + omega * above.g_slope }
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
        if let Form::Nodes { atoms, bands } = &self.form {
            let mut sum = 0.0;
            for cluster in [atoms, bands] {
                cluster.visit(omega, &mut |Node { x, mass }| sum += mass * (omega - x).arg());
            }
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
}
