//! The law of a sum of the layers' kernels: the last conjugate kernel, or the tangent kernel.
//!
//! The matrix is r·I + Σ qₗ·Bₗ + Σ mₗ·Jₗ, where Bₗ is the bulk of layer l's kernel and Jₗ that of its gradients. The inputs
//! are layer 0. With the means of each [stage](super::stage),
//!
//! ```text
//! τₗ = E (φQ)₁₁,    kₗ₋₁ = qₗ₋₁ + E tr(QDA),    s = Σₗ E tr(QDS),
//! θₗ = E (φQ)₂₂,    jₗ₊₁ = mₗ₊₁ + E tr(QDR),    G = 1/(z − r − s).
//! ```
//!
//! The top layer has k = q and no θ from above. One sweep upwards maps the unknowns G, k and θ to new values, and the
//! solution is its fixed point. The distribution function is 1 − Im Λ/π, with
//!
//! ```text
//! Λ = −ln G + s·G + Σₗ [(kₗ − qₗ)·τₗ + (jₗ − mₗ)·θₗ + E ln det(I − γDφ)/γ].
//! ```
//!
//! These equations rest on a cavity argument and on simulation. They are not a published theorem.

use std::f64::consts::PI;

use ndarray::{Array1, Array2, ArrayView1};
use num_complex::Complex64;

use super::stage::{MESSAGES, Messages, Response, Stage, input, output};
use crate::law::{Outline, SelfConsistent, reciprocal};
use crate::linalg;

/// The relative step of the finite differences. It points downwards, away from the poles.
const DIFFERENCE: Complex64 = Complex64::new(0.0, -1e-7);

/// The unknowns are G, then k of each stage but the top, and then θ of each stage above one that has gradients.
pub(super) struct Equations {
    pub(super) stages: Vec<Stage>,
    pub(super) outline: Outline,
}

/// What one stage took and gave in a sweep.
struct Visit {
    inputs: Messages,
    response: Response,
}

impl Equations {
    fn depth(&self) -> usize {
        self.stages.len() - 1
    }

    /// The first stage that has gradients. All above it have them too.
    fn first_with_gradients(&self) -> usize {
        self.stages.iter().position(Stage::has_gradients).unwrap_or(self.depth())
    }

    fn count(&self) -> usize {
        1 + 2 * self.depth() - self.first_with_gradients()
    }

    /// The place among the unknowns of a stage's k.
    fn place_of_weight(&self, stage: usize) -> Option<usize> {
        (stage < self.depth()).then_some(1 + stage)
    }

    /// The place of the θ that a stage gets from above.
    fn place_from_above(&self, stage: usize) -> Option<usize> {
        let first = self.first_with_gradients();
        (first..self.depth()).contains(&stage).then(|| 1 + self.depth() + stage - first)
    }

    fn sweep(&self, unknowns: &[Complex64]) -> Vec<Visit> {
        let mut visits: Vec<Visit> = Vec::with_capacity(self.stages.len());
        for (index, stage) in self.stages.iter().enumerate() {
            let below = visits.last().map_or([Complex64::ZERO; MESSAGES], |visit| visit.response.outputs);
            let mut inputs = [Complex64::ZERO; MESSAGES];
            inputs[input::TRANSFORM] = unknowns[0];
            inputs[input::FROM_BELOW] = below[output::UPWARD];
            inputs[input::FROM_ABOVE] = self.place_from_above(index).map_or(Complex64::ZERO, |place| unknowns[place]);
            inputs[input::OF_OUTPUTS] =
                self.place_of_weight(index).map_or(stage.of_outputs.into(), |place| unknowns[place]);
            inputs[input::OF_GRADIENTS] = stage.of_gradients + below[output::OF_GRADIENTS_ABOVE];
            visits.push(Visit { inputs, response: stage.respond(&inputs) });
        }
        visits
    }

    /// The new values of the unknowns after a sweep.
    fn image(&self, visits: &[Visit], z: Complex64) -> Vec<Complex64> {
        let mut image = vec![Complex64::ZERO; self.count()];
        image[0] = reciprocal(z - self_energy(visits));
        for (below, visit) in visits[1..].iter().enumerate() {
            image[1 + below] = self.stages[below].of_outputs + visit.response.outputs[output::OF_OUTPUTS_BELOW];
            if let Some(place) = self.place_from_above(below) {
                image[place] = visit.response.outputs[output::DOWNWARD];
            }
        }
        image
    }

    /// The derivative of [`Self::image`]. Each stage is differenced alone, and the chain rule joins them. So the cost grows
    /// only in proportion to the depth.
    fn derivative(&self, visits: &[Visit], new_transform: Complex64) -> Array2<Complex64> {
        let count = self.count();
        let unit = |place: Option<usize>| {
            Array1::from_shape_fn(count, |index| Complex64::from(f64::from(Some(index) == place)))
        };
        let mut derivative = Array2::zeros((count, count));
        let mut below = Array2::zeros((MESSAGES, count));

        for (index, (stage, visit)) in self.stages.iter().zip(visits).enumerate() {
            let mut of_outputs = Array2::<Complex64>::zeros((MESSAGES, count));
            let mut add = |which: usize, tangent: ArrayView1<Complex64>| {
                let step = DIFFERENCE * visit.inputs[which].l1_norm();
                if step == Complex64::ZERO || tangent.iter().all(|&entry| entry == Complex64::ZERO) {
                    return;
                }
                let mut shifted = visit.inputs;
                shifted[which] += step;
                let changes = stage.respond_near(&visit.response, &shifted).into_iter().zip(visit.response.outputs);
                for (mut row, (new, old)) in of_outputs.rows_mut().into_iter().zip(changes) {
                    row.scaled_add((new - old) * reciprocal(step), &tangent);
                }
            };
            add(input::TRANSFORM, unit(Some(0)).view());
            add(input::FROM_BELOW, below.row(output::UPWARD));
            add(input::FROM_ABOVE, unit(self.place_from_above(index)).view());
            add(input::OF_OUTPUTS, unit(self.place_of_weight(index)).view());
            add(input::OF_GRADIENTS, below.row(output::OF_GRADIENTS_ABOVE));

            derivative.row_mut(0).scaled_add(new_transform, &(&of_outputs.row(output::SELF_ENERGY) * new_transform));
            if let Some(lower) = index.checked_sub(1) {
                derivative.row_mut(1 + lower).assign(&of_outputs.row(output::OF_OUTPUTS_BELOW));
                if let Some(place) = self.place_from_above(lower) {
                    derivative.row_mut(place).assign(&of_outputs.row(output::DOWNWARD));
                }
            }
            below = of_outputs;
        }
        derivative
    }
}

fn self_energy(visits: &[Visit]) -> Complex64 {
    visits.iter().map(|visit| visit.response.outputs[output::SELF_ENERGY]).sum()
}

/// This is the law without the constant r.
impl SelfConsistent for Equations {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    /// Far from the axis, each sweep settles one more layer.
    fn start(&self, z: Complex64) -> Vec<Complex64> {
        let sweeps = 2 * self.stages.len();
        (0..sweeps).fold(vec![Complex64::ZERO; self.count()], |unknowns, _| self.image(&self.sweep(&unknowns), z))
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let visits = self.sweep(unknowns);
        let image = self.image(&visits, z);
        let mut jacobian = Array2::eye(self.count()) - self.derivative(&visits, image[0]);

        // The unknowns can differ by many orders, so the system is solved for their relative changes.
        let units: Vec<f64> = unknowns
            .iter()
            .zip(&image)
            .map(|(old, new)| old.l1_norm().max(new.l1_norm()).max(f64::MIN_POSITIVE))
            .collect();
        jacobian.indexed_iter_mut().for_each(|((row, column), entry)| *entry = *entry * units[column] / units[row]);
        let residuals = (0..self.count()).map(|index| (unknowns[index] - image[index]) / units[index]).collect();
        Some(linalg::solve_small(jacobian, residuals)?.into_iter().zip(units).map(|(step, unit)| step * unit).collect())
    }

    fn stieltjes(&self, unknowns: &[Complex64], _: Complex64) -> Complex64 {
        unknowns[0]
    }

    fn cdf(&self, unknowns: &[Complex64], _: Complex64) -> f64 {
        let visits = self.sweep(unknowns);
        let mut phase = unknowns[0].arg().abs() + (self_energy(&visits) * unknowns[0]).im;
        for (stage, Visit { inputs, response }) in self.stages.iter().zip(&visits) {
            let outputs = response.outputs;
            phase += ((inputs[input::OF_OUTPUTS] - stage.of_outputs) * outputs[output::UPWARD]).im;
            phase += ((inputs[input::OF_GRADIENTS] - stage.of_gradients) * outputs[output::DOWNWARD]).im;
            phase += stage.phase(inputs) / stage.ratio;
        }
        1.0 - phase / PI
    }
}
