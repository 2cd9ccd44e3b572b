//! Means over a standard normal g of functions of the factor 1 + c·g².
//!
//! They have a cut where c is negative. In the tail of a law, c lies next to that cut, and a Newton step or rounding can
//! take it across. So they are continued analytically from the side that c belongs on.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_8, PI};
use std::sync::LazyLock;

use errorfunctions::ComplexErrorFunctions;
use num_complex::Complex64;

use crate::law::reciprocal;

/// Below this |c| the closed form cancels, and eight terms of the asymptotic series give all digits.
const SMALL: f64 = 1e-3;

/// E g², E g⁴, …, E g¹⁶.
const MOMENTS: [f64; 8] = [1.0, 3.0, 15.0, 105.0, 945.0, 10_395.0, 135_135.0, 2_027_025.0];

/// The step of the trapezoid rule in ln g. Its error is exp(−2π·(π/8)/step), 4e-14.
const STEP: f64 = 0.08;

/// The rule on a ray that is turned away from the branch point, from the largest g down.
static RAY: LazyLock<Vec<RayNode>> = LazyLock::new(|| {
    /// The range of ln g. Above it the density is lost in rounding, and below it the mass.
    const TOP: f64 = 2.3;
    const BOTTOM: f64 = -32.0;

    let node = |index: usize| {
        let g = Complex64::from_polar((TOP - STEP * index as f64).exp(), -FRAC_PI_8);
        RayNode { square: g * g, weight: STEP * FRAC_2_PI.sqrt() * g * (-0.5 * g * g).exp() }
    };
    (0..((TOP - BOTTOM) / STEP) as usize).map(node).collect()
});

struct RayNode {
    /// g².
    square: Complex64,
    weight: Complex64,
}

#[derive(Clone, Copy)]
pub(super) struct Factor {
    /// c.
    pub(super) coupling: Complex64,
    /// Where Re c < 0, Im c should have the sign of this number.
    pub(super) side: f64,
}

/// m = E g²/(1 + c·g²) at one c, and to first order around it.
///
/// What is taken as linear is 1/m. That keeps m·c → 1 at a large c, on which the stage's terms cancel.
#[derive(Clone, Copy)]
pub(super) struct Tangent {
    coupling: Complex64,
    pub(super) value: Complex64,
    /// 1/m, and its derivative.
    inverse: Complex64,
    inverse_slope: Complex64,
}

impl Tangent {
    fn new(coupling: Complex64, value: Complex64, slope: Complex64) -> Self {
        let inverse = reciprocal(value);
        Self { coupling, value, inverse, inverse_slope: -slope * inverse * inverse }
    }

    pub(super) fn at(&self, coupling: Complex64) -> Complex64 {
        reciprocal(self.inverse + self.inverse_slope * (coupling - self.coupling))
    }
}

impl Factor {
    /// Whether c counts as lying above the real axis.
    fn is_above(self) -> bool {
        (if self.coupling.re < 0.0 { self.side } else { self.coupling.im }) >= 0.0
    }

    /// m = E g²/(1 + c·g²). It follows from E 1/(1 + c·g²) = √π·y·erfcx(y), with y = 1/√(2c). By Stein's lemma,
    /// 2c·m′ = (1 − m)/c − 3m.
    pub(super) fn mean_square_over(self) -> Tangent {
        let coupling = self.coupling;
        if coupling.l1_norm() < SMALL {
            let mut value = Complex64::ZERO;
            let mut slope = Complex64::ZERO;
            for moment in MOMENTS.iter().rev() {
                slope = -value - slope * coupling;
                value = moment - value * coupling;
            }
            return Tangent::new(coupling, value, slope);
        }

        // The root, without the detour through polar form.
        let inverse = reciprocal(coupling);
        let larger = (0.25 * (inverse.norm_sqr().sqrt() + inverse.re.abs())).sqrt();
        let smaller = 0.25 * inverse.im / larger;
        let root = if inverse.re >= 0.0 {
            Complex64::new(larger, smaller)
        } else {
            Complex64::new(smaller, larger) * if self.is_above() { -1.0 } else { 1.0 }
        };

        let value = (1.0 - PI.sqrt() * root * root.erfcx()) * inverse;
        Tangent::new(coupling, value, 0.5 * inverse * ((1.0 - value) * inverse - 3.0 * value))
    }

    /// E arg(1 + c·g²).
    pub(super) fn mean_phase(self) -> f64 {
        /// Once g² and |c|·g² are below this, the terms are c·g² times the weight, and fall as g³.
        const LINEAR: f64 = 1e-5;

        if self.coupling.l1_norm() < SMALL {
            let terms = MOMENTS.iter().enumerate().rev().map(|(index, moment)| moment / (index + 1) as f64);
            return terms.fold(Complex64::ZERO, |sum, term| (term - sum) * self.coupling).im;
        }

        let coupling = if self.is_above() { self.coupling } else { self.coupling.conj() };
        let least_square = LINEAR / coupling.l1_norm().max(1.0);
        let mut sum = 0.0;
        for RayNode { square, weight } in RAY.iter() {
            if square.l1_norm() < least_square {
                sum += (coupling * square * weight).im / (1.0 - (-3.0 * STEP).exp());
                break;
            }
            let factor = 1.0 + coupling * square;
            sum += weight.re * factor.arg() + weight.im * 0.5 * factor.norm_sqr().ln();
        }
        if self.is_above() { sum } else { -sum }
    }
}
