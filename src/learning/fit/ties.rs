//! The optimum of least norm, where a piecewise linear loss has many.
//!
//! That happens with repeated rows whose labels disagree, for example. A penalty breaks the tie, but a very small one
//! is lost in the duality gap of [`interior`]. All optima have the same forces. So they share the prediction of each
//! sample whose force is free, and keep each other sample on the linear piece of the loss where it is. The least norm
//! under those constraints is a second problem for the same method, in which breaking a constraint costs its square.

use ndarray::Array1;

use super::interior::{self, Hold, Problem, Solution};
use super::space::{Point, Space};
use crate::error::Result;

/// A penalty term below this share of the objective leaves a tie open by more than a millionth of the weights.
const UNSEEN_SHARE: f64 = 1e-8;

/// Predictions that differ by less than this share of their norm are those of the same fit.
const SAME_FIT: f64 = 1e-7;

/// The second problem's penalty, over the Gram matrix's least eigenvalue. Constraints are broken by about this much,
/// and its reciprocal is the condition number of the steps.
const PENALTY_SHARE: f64 = 1e-11;

/// The share of the objective that the broken constraints may cost.
const ALLOWED_COST: f64 = 1e-9;

/// A smaller share of the square norm than this may be gained just by breaking the constraints.
const LEAST_GAIN: f64 = 1e-8;

/// The optimum of least norm, given any `solution` of the `problem`.
pub(super) fn least_norm(space: &Space, problem: &Problem, solution: Solution) -> Result<Point> {
    let Solution { point, forces, holds } = solution;
    let predictions = point.predictions();
    let work = problem.work(&forces, &predictions);
    let square_norm = space.inner(&point, &point);

    // The penalty's term is also small where a large penalty leaves almost no weights, but then it has decided.
    let is_unseen = problem.penalty * square_norm <= UNSEEN_SHARE * work;
    let is_small = problem.penalty <= UNSEEN_SHARE * space.least_eigenvalue();
    let may_be_tied = is_unseen && is_small && square_norm > 0.0;
    if !may_be_tied || follows_from_free_samples(space, &predictions, &holds)? {
        return Ok(point);
    }

    // Each constraint is broken by its force. Moving the targets by as much takes that error out.
    let mut constraints = constraints(space, problem, &point, &holds);
    let first = interior::solve(space, &constraints)?;
    constraints.targets += &first.forces;

    // If the objective rises, the penalty had decided already, along directions in which the features are weak.
    let shortest = interior::solve(space, &constraints)?.point;
    let cost = problem.objective(space, &shortest) - problem.objective(space, &point);
    let is_shorter = space.inner(&shortest, &shortest) < (1.0 - LEAST_GAIN) * square_norm;
    Ok(if is_shorter && cost <= ALLOWED_COST * work { shortest } else { point })
}

/// Whether the least-norm fit of the free samples' predictions gives all the others too, as it does without a tie.
fn follows_from_free_samples(space: &Space, predictions: &Array1<f64>, holds: &[Hold]) -> Result<bool> {
    if !holds.contains(&Hold::Free) {
        return Ok(false);
    }

    let is_free: Array1<f64> = holds.iter().map(|&hold| f64::from(hold == Hold::Free)).collect();
    let penalty = f64::EPSILON * space.least_eigenvalue();
    let refit = space.system(&is_free, penalty)?.step(&space.constant(0.0), &(&is_free * predictions));
    Ok((refit.predictions() - predictions).pow2().sum() <= SAME_FIT.powi(2) * predictions.pow2().sum())
}

/// The problem whose loss is 0 on the optima that share the `holds` of this `point`.
fn constraints(space: &Space, problem: &Problem, point: &Point, holds: &[Hold]) -> Problem {
    let predictions = point.predictions();
    let penalty = PENALTY_SHARE * space.least_eigenvalue();
    let mut constraints = Problem {
        targets: predictions.clone(),
        lower: Array1::from_elem(holds.len(), -1.0),
        upper: Array1::ones(holds.len()),
        softness: 1.0,
        penalty,
        least_work: penalty * space.inner(point, point),
    };
    for (sample, hold) in holds.iter().enumerate() {
        let piece_end = |bound: f64| problem.targets[sample] - problem.softness * bound;
        match hold {
            Hold::Free => {}
            Hold::AtLower => {
                constraints.targets[sample] = piece_end(problem.lower[sample]).min(predictions[sample]);
                constraints.lower[sample] = 0.0;
            }
            Hold::AtUpper => {
                constraints.targets[sample] = piece_end(problem.upper[sample]).max(predictions[sample]);
                constraints.upper[sample] = 0.0;
            }
        }
    }
    constraints
}
