//! The hinge and Huber's loss, stated as the bounded forces that [`interior`] solves for.

use ndarray::{Array1, ArrayView1};

use super::interior::{self, Problem};
use super::space::{Point, Space};
use super::{Optimum, ties};
use crate::error::Result;
use crate::linalg;

/// A penalty of this share of the Gram matrix's least eigenvalue changes no digit of the loss, and stands for 0.
const VANISHING_PENALTY: f64 = 1e-20;

pub(super) fn vanishing_penalty(space: &Space) -> f64 {
    VANISHING_PENALTY * space.least_eigenvalue()
}

/// Whether every prediction has the sign of its label.
pub(super) fn separates(point: &Point, labels: ArrayView1<f64>) -> bool {
    point.predictions().iter().zip(labels).all(|(prediction, label)| prediction * label > 0.0)
}

/// On separable labels, every penalty below some positive one gives exactly the fit of largest margin.
pub(super) fn hinge(space: &Space, labels: ArrayView1<f64>, penalty: f64) -> Result<Optimum> {
    if let Some(point) = space.exact_constant(labels) {
        return Ok(Optimum { point, is_max_margin: true });
    }

    let point = solve(space, &hinge_problem(space, labels, penalty))?;
    Ok(Optimum { is_max_margin: penalty == 0.0 && separates(&point, labels), point })
}

/// The hinge's force lies between 0 and the label.
pub(super) fn hinge_problem(space: &Space, labels: ArrayView1<f64>, penalty: f64) -> Problem {
    Problem {
        targets: labels.to_owned(),
        lower: labels.mapv(|label| label.min(0.0)),
        upper: labels.mapv(|label| label.max(0.0)),
        softness: 0.0,
        penalty: penalty.max(vanishing_penalty(space)),
        least_work: 0.0,
    }
}

/// Huber's force is the residual, cut off at the threshold.
pub(super) fn huber(space: &Space, labels: ArrayView1<f64>, threshold: f64, penalty: f64) -> Result<Optimum> {
    if let Some(point) = space.exact_constant(labels) {
        return Ok(Optimum { point, is_max_margin: false });
    }

    // Dividing the labels and the threshold by a unit divides the fit by it.
    let unit = linalg::binary_scale(linalg::largest_magnitude(&labels.to_vec()));
    let threshold = threshold / unit;

    let problem = Problem {
        targets: &labels / unit,
        lower: Array1::from_elem(labels.len(), -threshold),
        upper: Array1::from_elem(labels.len(), threshold),
        softness: 1.0,
        penalty: penalty.max(vanishing_penalty(space) * threshold.min(1.0)),
        least_work: 0.0,
    };
    Ok(Optimum { point: solve(space, &problem)?.times(unit), is_max_margin: false })
}

fn solve(space: &Space, problem: &Problem) -> Result<Point> {
    ties::least_norm(space, problem, interior::solve(space, problem)?)
}
