//! Smooth losses by conjugate gradients, where those converge quickly.
//!
//! A step takes two passes over the features, while one of Newton's takes their Gram matrix. So well-conditioned
//! problems are solved far sooner here. The others show themselves by slow progress, and are left to the other solvers.
//!
//! The penalty λ makes the objective strongly convex, so weights with the gradient g are within ‖g‖/λ of the optimum.

use ndarray::{Array1, Array2, ArrayRef1, Zip};

use super::Fit;
use super::design::Design;
use crate::learning::Loss;
use crate::linalg::{self, combine_rows, dot_rows};

/// The bound on the weights' relative error, and on the share of the forces that the intercept leaves unbalanced.
const TOLERANCE: f64 = 1e-11;
/// Newton's method costs about as much as one step for this many rows of the Gram matrix.
const LOGISTIC_ROWS_PER_STEP: usize = 4;
/// The interior-point method costs several times as much.
const HUBER_ROWS_PER_STEP: usize = 1;
/// On small problems they cost as much as this many steps.
const LEAST_BUDGET: usize = 80;
/// Progress is judged after this many steps at a time.
const REVIEW: usize = 10;
/// A line search ends where the slope is within this share of the slope at its start. Conjugacy needs a close one.
const FLAT_SLOPE: f64 = 0.01;
/// The trials of a line search.
const MAX_TRIALS: usize = 30;

/// The fits of all columns, unless that takes too many steps or the loss is not smooth.
pub(super) fn fit(design: &Design, labels: &Array2<f64>, loss: Loss, penalty: f64) -> Option<Fit> {
    if penalty == 0.0 {
        return None;
    }
    let budget = |rows_per_step: usize| (design.short_side().nrows() / rows_per_step).max(LEAST_BUDGET);
    match loss {
        Loss::Logistic => {
            let force = |label: f64, prediction: f64| label / (1.0 + (label * prediction).exp());
            Problem::new(design, penalty, force, budget(LOGISTIC_ROWS_PER_STEP)).fit(labels)
        }
        Loss::Huber { threshold } => {
            let force = |label: f64, prediction: f64| (label - prediction).min(threshold).max(-threshold);
            Problem::new(design, penalty, force, budget(HUBER_ROWS_PER_STEP)).fit(labels)
        }
        Loss::Square | Loss::Hinge => None,
    }
}

struct Problem<'a, F> {
    design: &'a Design<'a>,
    penalty: f64,
    /// −∂ℓ/∂z, from a label and its prediction.
    force: F,
    /// The intercept is the weight of one more feature with this value, which is typical of the others. 0 for none.
    constant: f64,
    /// The most steps.
    budget: usize,
}

/// Weights and that of the constant feature, or a direction among them.
#[derive(Clone)]
struct Vector {
    weights: Array1<f64>,
    of_constant: f64,
}

impl Vector {
    fn dot(&self, other: &Self) -> f64 {
        self.weights.dot(&other.weights) + self.of_constant * other.of_constant
    }

    fn add_scaled(&mut self, factor: f64, other: &Self) {
        self.weights.scaled_add(factor, &other.weights);
        self.of_constant += factor * other.of_constant;
    }
}

fn norm(values: &Array1<f64>) -> f64 {
    linalg::norm(values.as_slice().expect("the vector is contiguous"))
}

impl<'a, F: Fn(f64, f64) -> f64> Problem<'a, F> {
    fn new(design: &'a Design<'a>, penalty: f64, force: F, budget: usize) -> Self {
        let rows = design.rows();
        let typical = || linalg::norm(linalg::flat(rows)) / (rows.len() as f64).sqrt();
        Self { design, penalty, force, budget, constant: if design.has_intercept() { typical() } else { 0.0 } }
    }

    fn fit(&self, labels: &Array2<f64>) -> Option<Fit> {
        let mut weights = Array2::zeros((self.design.rows().ncols(), labels.ncols()));
        let mut offsets = Array1::zeros(labels.ncols());
        for (index, column) in labels.columns().into_iter().enumerate() {
            let optimum = self.solve(&column.to_owned())?;
            weights.column_mut(index).assign(&optimum.weights);
            offsets[index] = self.constant * optimum.of_constant;
        }
        Some(Fit { weights, offsets, is_max_margin: false })
    }

    /// Polak and Ribière's method, from 0.
    fn solve(&self, labels: &ArrayRef1<f64>) -> Option<Vector> {
        let rows = self.design.rows();
        let needed_gain = TOLERANCE.powf(REVIEW as f64 / self.budget as f64);

        let mut point = Vector { weights: Array1::zeros(rows.ncols()), of_constant: 0.0 };
        let mut predictions = Array1::zeros(rows.nrows());
        let mut direction = point.clone();
        let mut last_pull = point.clone();
        let mut reviewed = f64::INFINITY;

        for step in 0..=self.budget {
            // The pull is minus the gradient.
            let forces = Zip::from(labels).and(&predictions).map_collect(|&y, &z| (self.force)(y, z));
            let mut pull = Vector { weights: combine_rows(rows, &forces), of_constant: self.constant * forces.sum() };
            pull.weights.scaled_add(-self.penalty, &point.weights);

            let is_balanced = !self.design.has_intercept() || forces.sum().abs() < TOLERANCE * norm(&forces);
            if is_balanced && norm(&pull.weights) < TOLERANCE * self.penalty * norm(&point.weights) {
                return Some(point);
            }
            let strength = pull.dot(&pull);
            if step % REVIEW == 0 {
                let is_on_course = strength.sqrt() <= needed_gain * reviewed;
                reviewed = is_on_course.then_some(strength.sqrt())?;
            }

            let memory = if step == 0 { 0.0 } else { (strength - pull.dot(&last_pull)) / last_pull.dot(&last_pull) };
            let last_direction = std::mem::replace(&mut direction, pull.clone());
            direction.add_scaled(memory.max(0.0), &last_direction);

            let changes = dot_rows(rows, &direction.weights) + self.constant * direction.of_constant;
            let line = Line { labels, predictions: &predictions, forces: &forces, changes: &changes };
            let length =
                self.search(&line, pull.dot(&direction), self.penalty * direction.weights.dot(&direction.weights))?;
            point.add_scaled(length, &direction);
            predictions.scaled_add(length, &changes);
            last_pull = pull;
        }
        None
    }

    /// A length near the minimum along a line, by the secant method on the slope.
    ///
    /// The slope starts at −`descent`, and the penalty raises it at the rate `stiffness`.
    fn search(&self, line: &Line, descent: f64, stiffness: f64) -> Option<f64> {
        let slope_at = |length: f64| {
            let samples = Zip::from(line.labels).and(line.predictions).and(line.forces).and(line.changes);
            let of_losses = samples.fold(0.0, |sum, &y, &z, &force, &change| {
                sum + change * (force - (self.force)(y, z + length * change))
            });
            of_losses + length * stiffness - descent
        };

        // No loss has a curvature above 1, so the first length is never too long.
        let mut length = descent / (line.changes.dot(line.changes) + stiffness);
        let mut too_short = 0.0;
        let mut too_long = f64::INFINITY;
        let mut last_length = 0.0;
        let mut last_slope = -descent;
        for _ in 0..MAX_TRIALS {
            let slope = slope_at(length);
            if slope.abs() <= FLAT_SLOPE * descent {
                return Some(length);
            }
            if slope < 0.0 {
                too_short = length;
            } else {
                too_long = length;
            }

            // Where the loss is nearly linear, a secant can leave the range that is left, which is then halved.
            let secant = length - slope * (length - last_length) / (slope - last_slope);
            let next = if too_short < secant && secant < too_long { secant } else { too_short.midpoint(too_long) };
            last_length = std::mem::replace(&mut length, next);
            last_slope = slope;
        }
        None
    }
}

/// The samples at the start of a line search.
struct Line<'a> {
    labels: &'a ArrayRef1<f64>,
    predictions: &'a ArrayRef1<f64>,
    forces: &'a ArrayRef1<f64>,
    /// How far the predictions move in a step of length 1.
    changes: &'a ArrayRef1<f64>,
}
