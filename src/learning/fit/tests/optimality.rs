//! The conditions of an optimum, computed from the given features with plain arithmetic.
//!
//! Forces f prove a fit optimal if they are the negative derivatives of the loss at its predictions, and balance the
//! penalty: λa = Σfᵢuᵢ, and Σfᵢ = 0 with an intercept. A smooth loss has only one choice of forces. For the hinge
//! the solver proposes some, which proves nothing unless they pass.

use ndarray::{Array1, Zip};

use super::super::design::Design;
use super::super::space::Space;
use super::super::{interior, piecewise};
use super::random::Case;
use super::{Fit, LOSSES, Loss, fit_column, norm};

const CASES: u64 = 500;

/// The error allowed in each condition, as a share of its terms.
const TOLERANCE: f64 = 1e-8;

/// The error allowed in a prediction, as a share of the terms that it is the sum of.
const ROUNDING: f64 = 1e-12;

/// A fit of a case, and what follows from it.
struct Judged<'a> {
    case: &'a Case,
    weights: Array1<f64>,
    predictions: Array1<f64>,
    /// What rounding may add to each prediction.
    roundings: Array1<f64>,
    is_max_margin: bool,
}

impl<'a> Judged<'a> {
    fn new(case: &'a Case, fit: &Fit) -> Self {
        let weights = fit.weights.column(0).to_owned();
        Self {
            predictions: case.features.dot(&weights) + fit.offsets[0],
            roundings: (case.features.abs().dot(&weights.abs()) + fit.offsets[0].abs()) * ROUNDING,
            is_max_margin: fit.is_max_margin(),
            weights,
            case,
        }
    }

    /// The largest error in the conditions, over what is allowed.
    fn error(&self) -> f64 {
        let labels = &self.case.labels;
        let residuals = labels - &self.predictions;
        match self.case.objective.loss {
            Loss::Square => self.imbalance(&residuals, &self.roundings),
            Loss::Huber { threshold } => {
                let doubts = Zip::from(&residuals).and(&self.roundings).map_collect(|residual, &rounding| {
                    if residual.abs() < threshold + rounding { rounding } else { 0.0 }
                });
                self.imbalance(&residuals.clamp(-threshold, threshold), &doubts)
            }
            Loss::Logistic if !self.is_max_margin => {
                let forces = labels / ((labels * &self.predictions).exp() + 1.0);
                self.imbalance(&forces, &(forces.abs() * &self.roundings))
            }
            Loss::Logistic | Loss::Hinge => self.hinge_error(),
        }
    }

    /// How far the `forces`, each known up to its entry of the `doubts`, are from balancing the penalty.
    fn imbalance(&self, forces: &Array1<f64>, doubts: &Array1<f64>) -> f64 {
        self.imbalance_at(self.case.objective.penalty, forces, doubts)
    }

    fn imbalance_at(&self, penalty: f64, forces: &Array1<f64>, doubts: &Array1<f64>) -> f64 {
        let allowed = forces.abs() * TOLERANCE + doubts;
        let gradient = &self.weights * penalty - forces.dot(&self.case.features);
        let longest_row = self.case.features.outer_iter().map(|row| norm(&row.to_owned())).fold(0.0, f64::max);
        let of_weights = share(norm(&gradient), allowed.sum() * longest_row);
        let of_intercept = if self.case.objective.has_intercept { share(forces.sum(), allowed.sum()) } else { 0.0 };
        of_weights.max(of_intercept)
    }

    fn hinge_error(&self) -> f64 {
        let Case { features, labels, objective, .. } = self.case;
        let margins = labels * &self.predictions;
        if objective.has_intercept && labels.iter().all(|&label| label == labels[0]) {
            return share(norm(&self.weights) + norm(&(margins - 1.0)), 0.0);
        }

        let design = Design::new(features, objective.has_intercept).unwrap();
        let space = Space::new(&design).unwrap();
        let problem = piecewise::hinge_problem(&space, labels.view(), objective.penalty / design.unit().powi(2));
        let pulls = (interior::solve(&space, &problem).unwrap().forces * labels).clamp(0.0, 1.0);

        // A vanishing penalty stands for 0. The largest margin is its optimum, provided that no margin is below 1.
        let penalty = problem.penalty * design.unit().powi(2);
        assert!(penalty - objective.penalty <= 1e-18 * features.pow2().sum().max(1.0), "{}", self.case.description);
        let imbalance = self.imbalance_at(penalty, &(&pulls * labels), &Array1::zeros(labels.len()));

        // No sample beyond the margin pulls, and each one inside it pulls fully, up to a duality gap.
        let beyond = (&margins - 1.0 - &self.roundings).clamp(0.0, f64::INFINITY);
        let inside = (1.0 - &margins - &self.roundings).clamp(0.0, f64::INFINITY);
        let idle = share(pulls.dot(&beyond), TOLERANCE * pulls.sum());
        let slack = share((1.0 - &pulls).dot(&inside), TOLERANCE * pulls.sum().max(1.0));

        let is_separated = margins.iter().all(|&margin| margin > 0.0);
        assert_eq!(self.is_max_margin, objective.penalty == 0.0 && is_separated, "{}", self.case.description);
        imbalance.max(idle).max(slack)
    }
}

/// |`error`| over the `allowed` one, where 0 is within 0 and NaN is within nothing.
fn share(error: f64, allowed: f64) -> f64 {
    let share = if error == 0.0 { 0.0 } else { error.abs() / allowed };
    if share.is_nan() { f64::INFINITY } else { share }
}

#[test]
fn random_fits_are_optimal() {
    let mut failures = Vec::new();
    for loss in LOSSES {
        for seed in 0..CASES {
            let case = Case::draw(loss, seed);
            let error = Judged::new(&case, &fit_column(&case.features, &case.labels, case.objective)).error();
            if error > 1.0 {
                failures.push(format!("{error:.1e} times the allowed error for {}", case.description));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn fits_that_are_slightly_off_are_not_optimal() {
    const TRIED: u64 = 40;
    for loss in LOSSES {
        let is_caught = |&seed: &u64| {
            let case = Case::draw(loss, seed);
            let mut fit = fit_column(&case.features, &case.labels, case.objective);
            fit.weights *= 1.0 + 1e-5;
            Judged::new(&case, &fit).error() > 1.0
        };

        // Weights that are 0, or that a large penalty keeps from mattering, pass in spite of the factor.
        let caught = (0..TRIED).filter(is_caught).count();
        assert!(2 * caught > TRIED as usize, "{loss:?}: {caught}");
    }
}
