//! The logistic loss, by Newton's method with a line search.
//!
//! At the margin m = yz, a sample has the force y·s and the curvature s(1 − s), with s = 1/(1 + eᵐ).

use ndarray::{Array1, ArrayRef1, ArrayView1, Zip};

use super::space::{Point, Space};
use super::{Optimum, piecewise};
use crate::error::{Error, Result};
use crate::learning::Loss;

/// On separable labels the margins grow to ln(1/penalty), which is below 700, and a step adds about 1 or more.
const MAX_STEPS: usize = 1000;

/// A step that promises less than this share of the objective is the last. It leaves about the square of that share.
const TOLERANCE: f64 = 1e-12;

/// A smaller penalty counts as 0, since the forces that balance it would underflow.
const LEAST_PENALTY: f64 = 1e-270;

/// A line search ends where the slope is within this share of the slope at its start.
const FLAT_SLOPE: f64 = 0.1;

/// The trials of a line search. Each one doubles the length, or halves the range that is left for it.
const MAX_TRIALS: usize = 200;

/// A curvature below this share of both the penalty and the largest curvature is dropped, which makes a step cheaper.
const NEGLIGIBLE_CURVATURE: f64 = 1e-20;

const NOT_CONVERGED: Error = Error::NotConverged { name: "the logistic fit", advice: "use a larger penalty" };

pub(super) fn fit(space: &Space, labels: ArrayView1<f64>, penalty: f64) -> Result<Optimum> {
    if let Some(point) = space.exact_constant(labels) {
        return Ok(Optimum { point, is_max_margin: true });
    }

    let is_unpenalised = penalty < LEAST_PENALTY;
    let penalty = if is_unpenalised { piecewise::vanishing_penalty(space) } else { penalty };
    let problem = Problem { space, labels: &labels, penalty };

    let mut point = problem.best_constant();
    for _ in 0..MAX_STEPS {
        if is_unpenalised && piecewise::separates(&point, labels) {
            return piecewise::hinge(space, labels, 0.0);
        }

        let predictions = point.predictions();
        let system = space.system(&problem.curvatures(&predictions), penalty)?;
        let step = system.step(&point, &problem.forces(&predictions));

        let descent = -problem.slope(&point, &step, 0.0);
        if descent.abs() <= TOLERANCE * problem.objective(&point) {
            space.advance(&mut point, 1.0, &step);
            return Ok(Optimum { point, is_max_margin: false });
        }
        let length = problem.search(&point, &step, descent)?;
        space.advance(&mut point, length, &step);
    }
    Err(NOT_CONVERGED)
}

struct Problem<'a> {
    space: &'a Space<'a>,
    labels: &'a ArrayRef1<f64>,
    penalty: f64,
}

impl Problem<'_> {
    /// The best fit without weights: the log-odds of the labels.
    fn best_constant(&self) -> Point {
        let mean = self.labels.sum() / self.labels.len() as f64;
        self.space.constant(if self.space.has_intercept() { 2.0 * mean.atanh() } else { 0.0 })
    }

    fn objective(&self, point: &Point) -> f64 {
        let losses = Zip::from(self.labels).and(&point.predictions()).map_collect(|&y, &z| Loss::Logistic.value(y, z));
        losses.sum() + 0.5 * self.penalty * self.space.inner(point, point)
    }

    fn forces(&self, predictions: &Array1<f64>) -> Array1<f64> {
        Zip::from(self.labels).and(predictions).map_collect(|&y, &z| y / (1.0 + (y * z).exp()))
    }

    fn curvatures(&self, predictions: &Array1<f64>) -> Array1<f64> {
        let curvatures = predictions.mapv(|z| 0.25 / (0.5 * z).cosh().powi(2));
        let largest = curvatures.fold(0.0, |largest: f64, &curvature| largest.max(curvature));
        let least = NEGLIGIBLE_CURVATURE * largest.min(self.penalty);
        curvatures.mapv(|curvature| if curvature < least { 0.0 } else { curvature })
    }

    /// The derivative of the objective along a `step`, at this `length` of it.
    fn slope(&self, point: &Point, step: &Point, length: f64) -> f64 {
        let changes = step.predictions();
        let forces = self.forces(&(point.predictions() + &changes * length));
        self.penalty * (self.space.inner(point, step) + length * self.space.inner(step, step)) - forces.dot(&changes)
    }

    /// A length near the minimum along a `step` that starts with the slope −`descent`.
    fn search(&self, point: &Point, step: &Point, descent: f64) -> Result<f64> {
        let mut too_short = 0.0;
        let mut too_long = f64::INFINITY;
        let mut length = 1.0;
        for _ in 0..MAX_TRIALS {
            let slope = self.slope(point, step, length);
            if slope.abs() <= FLAT_SLOPE * descent {
                return Ok(length);
            }

            if slope < 0.0 {
                too_short = length;
            } else {
                too_long = length;
            }
            length = if too_long.is_finite() { 0.5 * (too_short + too_long) } else { 2.0 * length };
        }
        Err(NOT_CONVERGED)
    }
}
