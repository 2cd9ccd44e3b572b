//! One layer's part of the [equations](super::equations).
//!
//! Each neuron's outputs and gradients act like a pair of Gaussian vectors over the samples. With G the transform, τ the
//! message from the layer below and θ that from the layer above, their 2 × 2 load is
//!
//! ```text
//! φ = A·τ + S·G + R·θ,    D = diag(k, j),    Q = (I − γ·D·φ)⁻¹.
//! ```
//!
//! A is aaᵀ over the u of the layer below, γ is the samples over the width, and k and j weigh the layer's kernel and that of
//! its gradients. A neuron's gradients share a normal factor g, which multiplies the second row and column of A and S. The
//! determinant is linear in g², so the mean over g has a closed form.

use std::f64::consts::{FRAC_PI_8, PI};

use errorfunctions::ComplexErrorFunctions;
use num_complex::Complex64;

use super::neuron::{Covariance, Kind};
use crate::law::reciprocal;

/// The gradients that reach a layer from above.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Backward {
    /// The weight variance of the layer above.
    pub(super) weight_variance: f64,
    /// The variance of g, which all samples share.
    pub(super) common: f64,
    /// The variance of the rest.
    pub(super) private: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) kinds: Vec<Kind>,
    /// The u of the layer below.
    pub(super) input_variance: f64,
    /// γ.
    pub(super) ratio: f64,
    /// The weight of this layer's bulk in the matrix.
    pub(super) of_outputs: f64,
    /// The weight of the bulk of its gradients' Gram matrix.
    pub(super) of_gradients: f64,
    pub(super) backward: Backward,
}

/// The places of what a stage takes: G, τ, θ, k and j.
pub(super) mod input {
    pub(in super::super) const TRANSFORM: usize = 0;
    pub(in super::super) const FROM_BELOW: usize = 1;
    pub(in super::super) const FROM_ABOVE: usize = 2;
    pub(in super::super) const OF_OUTPUTS: usize = 3;
    pub(in super::super) const OF_GRADIENTS: usize = 4;
}

/// The places of what it gives: E tr(QDS), E (φQ)₁₁, E (φQ)₂₂, E tr(QDA) and E tr(QDR).
pub(super) mod output {
    pub(in super::super) const SELF_ENERGY: usize = 0;
    pub(in super::super) const UPWARD: usize = 1;
    pub(in super::super) const DOWNWARD: usize = 2;
    pub(in super::super) const OF_OUTPUTS_BELOW: usize = 3;
    pub(in super::super) const OF_GRADIENTS_ABOVE: usize = 4;
}

pub(super) const MESSAGES: usize = 5;
pub(super) type Messages = [Complex64; MESSAGES];

/// The elimination of I − γDφ for one kind. Its determinant is first·second·(1 + coupling·ĝ²) for a standard normal ĝ.
struct Pivots {
    /// φ₁₁ and φ₁₂/g.
    outputs: Complex64,
    mixed: Complex64,
    /// The part of φ₂₂ without g, and the Schur complement of the rest, over g².
    backward: Complex64,
    schur: Complex64,
    /// The reciprocals of the two pivots.
    over_first: Complex64,
    over_second: Complex64,
    coupling: Complex64,
}

impl Stage {
    /// Whether any gradients' Gram matrix counts here. If not, all is scalar.
    pub(super) fn has_gradients(&self) -> bool {
        self.of_gradients > 0.0
    }

    fn pivots(&self, kind: &Kind, inputs: &Messages) -> Pivots {
        let [transform, from_below, from_above, of_outputs, of_gradients] = *inputs;
        let from_below = from_below / self.input_variance;
        let load = |part: fn(&Covariance) -> f64| part(&kind.linear) * from_below + part(&kind.noise) * transform;

        let outputs = load(|entry| entry.outputs);
        let mixed = load(|entry| entry.mixed);
        let backward = kind.mean_slope.powi(2) * self.backward.weight_variance * from_above
            + kind.slope_variance() * self.backward.private * transform;
        let over_first = reciprocal(1.0 - self.ratio * of_outputs * outputs);
        let over_second = reciprocal(1.0 - self.ratio * of_gradients * backward);
        let schur = load(|entry| entry.slopes) + self.ratio * of_outputs * mixed * mixed * over_first;
        let coupling = -self.ratio * self.backward.common * of_gradients * schur * over_second;
        Pivots { outputs, mixed, backward, schur, over_first, over_second, coupling }
    }

    pub(super) fn respond(&self, inputs: &Messages) -> Messages {
        let mut means = [Complex64::ZERO; MESSAGES];
        for kind in &self.kinds {
            let own =
                if self.has_gradients() { self.of_pair(kind, inputs) } else { self.of_outputs_alone(kind, inputs) };
            means.iter_mut().zip(own).for_each(|(mean, own)| *mean += kind.mass * own);
        }
        means[output::OF_OUTPUTS_BELOW] /= self.input_variance;
        means
    }

    /// [`Self::of_pair`] where j = 0. Then θ is of no use to the layers below.
    fn of_outputs_alone(&self, kind: &Kind, inputs: &Messages) -> Messages {
        let of_outputs = inputs[input::OF_OUTPUTS];
        let load = kind.linear.outputs / self.input_variance * inputs[input::FROM_BELOW]
            + kind.noise.outputs * inputs[input::TRANSFORM];
        let over_pivot = reciprocal(1.0 - self.ratio * of_outputs * load);
        let weight = of_outputs * over_pivot;
        [kind.noise.outputs * weight, load * over_pivot, Complex64::ZERO, kind.linear.outputs * weight, Complex64::ZERO]
    }

    fn of_pair(&self, kind: &Kind, inputs: &Messages) -> Messages {
        let of_outputs = inputs[input::OF_OUTPUTS];
        let of_gradients = inputs[input::OF_GRADIENTS];
        let pivots = self.pivots(kind, inputs);

        // The means over g of Q₂₂, and of g²·Q₂₂.
        let standard = mean_square_over(pivots.coupling);
        let plain = (1.0 - pivots.coupling * standard) * pivots.over_second;
        let squared = self.backward.common * standard * pivots.over_second;

        // The trace of QD with a matrix whose second row and column have the factor g.
        let shear = pivots.mixed * pivots.over_first;
        let lean = self.ratio * of_outputs * shear;
        let trace = |matrix: &Covariance| {
            of_outputs * pivots.over_first * matrix.outputs
                + of_gradients * squared * (lean * lean * matrix.outputs + 2.0 * lean * matrix.mixed + matrix.slopes)
        };
        [
            trace(&kind.noise) + self.backward.private * kind.slope_variance() * of_gradients * plain,
            pivots.outputs * pivots.over_first + self.ratio * of_gradients * shear * shear * squared,
            pivots.backward * plain + pivots.schur * squared,
            trace(&kind.linear),
            self.backward.weight_variance * kind.mean_slope.powi(2) * of_gradients * plain,
        ]
    }

    /// E arg det(I − γDφ), as the sum of the principal arguments of its factors.
    pub(super) fn phase(&self, inputs: &Messages) -> f64 {
        let of_kind = |kind: &Kind| {
            let pivots = self.pivots(kind, inputs);
            mean_phase(pivots.coupling) - pivots.over_first.arg() - pivots.over_second.arg()
        };
        self.kinds.iter().map(|kind| kind.mass * of_kind(kind)).sum()
    }
}

/// E g²/(1 + c·g²) for a standard normal g. It follows from E 1/(1 + c·g²) = √π·y·erfcx(y), with y = 1/√(2c).
fn mean_square_over(coupling: Complex64) -> Complex64 {
    /// Below this the closed form cancels, and eight terms of the asymptotic series give all digits.
    const SMALL: f64 = 1e-3;
    /// E g¹⁶, E g¹⁴, …, E g².
    const MOMENTS: [f64; 8] = [2_027_025.0, 135_135.0, 10_395.0, 945.0, 105.0, 15.0, 3.0, 1.0];

    if coupling.l1_norm() < SMALL {
        return MOMENTS.iter().fold(Complex64::ZERO, |sum, moment| moment - sum * coupling);
    }
    let inverse = reciprocal(coupling);
    // The principal root, without the detour through polar form.
    let larger = (0.25 * (inverse.norm_sqr().sqrt() + inverse.re.abs())).sqrt();
    let smaller = 0.25 * inverse.im / larger;
    let root = if inverse.re >= 0.0 {
        Complex64::new(larger, smaller)
    } else {
        Complex64::new(smaller.abs(), larger.copysign(inverse.im))
    };
    (1.0 - PI.sqrt() * root * root.erfcx()) * inverse
}

/// E arg(1 + c·g²), by the trapezoid rule in ln g on a ray that is turned away from the branch point.
fn mean_phase(coupling: Complex64) -> f64 {
    /// The error is exp(−2π·(π/8)/step), 2e-11.
    const STEP: f64 = 0.1;
    /// The integrand falls as g³ below 1/√|c|, and as the normal density above 1.
    const BELOW: f64 = -8.0;
    const ABOVE: f64 = 2.4;

    if coupling == Complex64::ZERO {
        return 0.0;
    }
    let start = (BELOW - 0.5 * coupling.norm().max(1.0).ln()).max(3.0 * BELOW);
    let turn = -FRAC_PI_8.copysign(coupling.im);
    let term = |index: usize| {
        let g = Complex64::from_polar((start + STEP * index as f64).exp(), turn);
        ((1.0 + coupling * g * g).ln() * (-0.5 * g * g).exp() * g).im
    };
    (0..=((ABOVE - start) / STEP) as usize).map(term).sum::<f64>() * STEP * (2.0 / PI).sqrt()
}
