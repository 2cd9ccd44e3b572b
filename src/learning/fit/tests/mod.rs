//! Fits against stored answers, known answers, and the conditions of an optimum.

mod agreement;
mod known;
mod optimality;
mod random;
mod stored;

use ndarray::{Array1, Array2, Axis};

use super::{Fit, Objective, fit};
use crate::learning::Loss;

const LOSSES: [Loss; 4] = [Loss::Square, Loss::Huber { threshold: 0.3 }, Loss::Logistic, Loss::Hinge];

fn fit_column(features: &Array2<f64>, labels: &Array1<f64>, objective: Objective) -> Fit {
    let labels = labels.clone().insert_axis(Axis(1));
    fit(features, &labels, objective).unwrap_or_else(|error| panic!("{objective:?} on {:?}: {error}", features.dim()))
}

fn norm(vector: &Array1<f64>) -> f64 {
    vector.iter().fold(0.0, |norm, entry| entry.hypot(norm))
}

/// The distance of the first column's weights and intercept from the `expected` ones, over the norm of those.
fn distance(fit: &Fit, expected: &Array1<f64>) -> f64 {
    let found: Array1<f64> = fit.weights.column(0).iter().copied().chain([fit.offsets[0]]).collect();
    norm(&(found - expected)) / norm(expected)
}
