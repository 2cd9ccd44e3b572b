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

mod factor;

use factor::{Factor, Tangent};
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

/// The elimination of I − γDφ for one kind. Its determinant is first·second·factor.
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
    factor: Factor,
}

/// What a stage gives for some inputs.
pub(super) struct Response {
    pub(super) outputs: Messages,
    /// The means over g, for each kind that has gradients. They are most of the cost.
    tangents: Vec<Tangent>,
}

impl Stage {
    /// Whether any gradients' Gram matrix counts here. If not, all is scalar.
    pub(super) fn has_gradients(&self) -> bool {
        self.of_gradients > 0.0
    }

    #[inline(always)]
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
        let factor = Factor { coupling, side: (of_gradients * over_second).re };
        Pivots { outputs, mixed, backward, schur, over_first, over_second, factor }
    }

    pub(super) fn respond(&self, inputs: &Messages) -> Response {
        let mut tangents = Vec::new();
        let outputs = self.means(inputs, |_, factor| {
            let tangent = factor.mean_square_over();
            tangents.push(tangent);
            tangent.value
        });
        Response { outputs, tangents }
    }

    /// The outputs for `inputs` next to those of a `known` response, to first order.
    pub(super) fn respond_near(&self, known: &Response, inputs: &Messages) -> Messages {
        self.means(inputs, |index, factor| known.tangents[index].at(factor.coupling))
    }

    /// The outputs, given E ĝ²/factor for the kind of each index.
    fn means(&self, inputs: &Messages, mut mean_square_over: impl FnMut(usize, Factor) -> Complex64) -> Messages {
        let mut means = [Complex64::ZERO; MESSAGES];
        for (index, kind) in self.kinds.iter().enumerate() {
            let own = if self.has_gradients() {
                let pivots = self.pivots(kind, inputs);
                self.of_pair(kind, inputs, &pivots, mean_square_over(index, pivots.factor))
            } else {
                self.of_outputs_alone(kind, inputs)
            };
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

    /// `standard` is E ĝ²/factor.
    #[inline(always)]
    fn of_pair(&self, kind: &Kind, inputs: &Messages, pivots: &Pivots, standard: Complex64) -> Messages {
        let of_outputs = inputs[input::OF_OUTPUTS];
        let of_gradients = inputs[input::OF_GRADIENTS];

        // The means over g of Q₂₂, and of g²·Q₂₂.
        let plain = (1.0 - pivots.factor.coupling * standard) * pivots.over_second;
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
            let first = pivot_angle(pivots.over_first, inputs[input::OF_OUTPUTS]);
            let second = pivot_angle(pivots.over_second, inputs[input::OF_GRADIENTS]);
            first + second + pivots.factor.mean_phase()
        };
        self.kinds.iter().map(|kind| kind.mass * of_kind(kind)).sum()
    }
}

/// The argument of a pivot 1 − γ·`weight`·φ. Next to the negative axis it has the sign of the weight, whatever the rounding.
fn pivot_angle(over_pivot: Complex64, weight: Complex64) -> f64 {
    if over_pivot.re < 0.0 { over_pivot.arg().abs().copysign(weight.re) } else { -over_pivot.arg() }
}
