//! From a problem on random data to its errors.

use super::covariates::{Covariates, Inputs};
use super::labels::Labels;
use super::margins::Response;
use super::separability;
use super::signal::{ByDegree, Signal};
use super::solver::{Equations, Pull, State};
use super::square::Shrinkage;
use super::values::Values;
use crate::error::{Error, Result};
use crate::learning::Loss;
use crate::learning::errors::Column;
use crate::learning::problem::Problem;
use crate::learning::target::Kind;
use crate::model::{Coefficients, EquivalentModel};
use crate::setting::harmonics;

/// The penalty that stands for none outside the square loss, relative to the features' variance.
const VANISHING_PENALTY: f64 = 1e-12;
/// The last Newton step, which is itself taken: for the limit, and for modes by degree, which hold to a percent at best.
const LIMIT_ACCURACY: f64 = 1e-10;
const FINITE_ACCURACY: f64 = 1e-6;
/// A degree from 2 joins the unknowns if a fit might learn this share of the labels' nonlinear variance through it.
const LEARNABLE_SHARE: f64 = 2e-3;

/// What the theory needs of a problem, at any number of samples and any width.
#[derive(Debug)]
pub(in crate::learning) struct Drawn {
    sigma: Coefficients,
    inputs: Inputs,
    in_the_limit: Covariates,
    /// None if σ is affine, so that the limit has all its modes.
    by_degree: Option<Result<Covariates>>,
    signal: Signal,
    /// For a link under Huber's loss.
    values: Option<Values>,
}

impl Drawn {
    pub(in crate::learning) fn new(problem: &Problem) -> Result<Self> {
        let signal = Signal::new(&problem.target)?;
        let inputs = match (problem.data.variances()?, &problem.shares) {
            (Some(variances), Some(shares)) => Inputs::aligned(&variances, shares),
            _ => Inputs::of_law(&problem.data.covariance_law()?, problem.data.inputs()),
        };
        let inputs = inputs.with_visible_share(signal.visible_share);

        let variance = problem.data.mean_square();
        let function = |x: f64| problem.sigma.as_ref().map_or(x, |sigma| sigma.0.at(x));
        let sigma = EquivalentModel::with_input_variance(function, variance)?.coefficients();
        let by_degree =
            (sigma.beta > 0.0).then(|| Covariates::by_degree(&inputs, &sigma, &|z| function(variance.sqrt() * z)));

        let values = match (&problem.target.kind, problem.loss) {
            (Kind::Link(link), Loss::Huber { threshold }) => {
                Some(Values::new(&*link.0, problem.target.noise(), threshold)?)
            }
            _ => None,
        };
        Ok(Self { in_the_limit: Covariates::in_the_limit(&inputs, &sigma), sigma, inputs, by_degree, signal, values })
    }

    /// The variance of the features, which is the natural unit of the penalty.
    pub(in crate::learning) fn variance(&self) -> f64 {
        self.in_the_limit.variance()
    }

    fn case<'a>(&'a self, problem: &'a Problem, covariates: &Covariates) -> Case<'a> {
        let covariates = covariates.clone().with_width(problem.width);
        Case {
            theory: self,
            problem,
            covariates: if problem.has_intercept { covariates.with_intercept() } else { covariates },
            samples: problem.samples as f64,
        }
    }

    fn limit_case<'a>(&'a self, problem: &'a Problem) -> Result<Case<'a>> {
        if self.sigma.beta > 0.0 {
            problem.data.refuse_few_directions(rank(problem))?;
        }
        Ok(self.case(problem, &self.in_the_limit))
    }

    pub(in crate::learning) fn limit(&self, problem: &Problem, penalty: f64) -> Result<Column> {
        self.limit_case(problem)?.errors(penalty)
    }

    pub(in crate::learning) fn predict(&self, problem: &Problem, penalty: f64) -> Result<Column> {
        let covariates =
            self.by_degree.as_ref().map_or(Ok(&self.in_the_limit), |modes| modes.as_ref().map_err(Error::clone))?;
        self.case(problem, covariates).errors(penalty)
    }

    pub(in crate::learning) fn separability_threshold(&self, problem: &Problem) -> Result<f64> {
        Ok(self.limit_case(problem)?.separability_threshold())
    }
}

/// The most modes that a fit can learn.
fn rank(problem: &Problem) -> usize {
    problem.samples.min(problem.width.unwrap_or(usize::MAX))
}

/// A problem with the modes that stand for its features.
struct Case<'a> {
    theory: &'a Drawn,
    problem: &'a Problem<'a>,
    covariates: Covariates,
    samples: f64,
}

impl Case<'_> {
    fn errors(&self, penalty: f64) -> Result<Column> {
        let penalty = self.covariates.scaled_penalty(penalty)?;
        let positive_penalty = if penalty == 0.0 { VANISHING_PENALTY } else { penalty };
        let shrinkage = self.shrinkage(penalty);
        let loss = self.problem.loss;

        if !self.problem.target.is_classes() {
            return match &self.theory.values {
                Some(values) if !values.is_never_clipped(&self.square_state(shrinkage)) => {
                    Ok(values.errors(&self.solve(&|state| values.pull(state), loss, positive_penalty)?))
                }
                _ => Ok(self.squared_errors(shrinkage)),
            };
        }

        let labels = Labels::new(&self.problem.target, self.learned_degrees());
        let solve =
            |loss| self.solve(&|state| labels.pull(Response::new(loss, state.reach), state), loss, positive_penalty);
        Ok(match loss {
            Loss::Square => labels.errors(loss, &self.square_state(self.shrinkage(positive_penalty))),
            // The logistic fit nears the max-margin one only as the logarithm of the penalty. The hinge gets there.
            Loss::Logistic if penalty == 0.0 && self.samples < self.separability_threshold() => {
                Column { training_loss: 0.0, ..labels.errors(Loss::Hinge, &solve(Loss::Hinge)?) }
            }
            _ => match solve(loss) {
                Err(_) if loss == Loss::Hinge && self.hinge_is_constant(&labels) => self.errors_of_majority(),
                solution => labels.errors(loss, &solution?),
            },
        })
    }

    /// Whether the hinge's optimum has no weights, and gives every sample the commoner label. That happens at every
    /// penalty if the features say too little about a rare class. V and s are then 0, which the solver cannot reach. But with
    /// the hinge's corner rounded, they are of the order of that rounding.
    fn hinge_is_constant(&self, labels: &Labels) -> bool {
        const CORNER: f64 = 1e-5;
        let pull = |state: &State| labels.pull(Response::rounded_hinge(CORNER, state.reach), state);
        self.solve(&pull, Loss::Hinge, 1.0).is_ok_and(|state| state.reach < CORNER.sqrt())
    }

    fn errors_of_majority(&self) -> Column {
        let rarer = 0.5 - 0.5 * self.theory.signal.coefficients[0].abs();
        Column { test_error: rarer, training_error: rarer, training_loss: 2.0 * rarer, misclassification: Some(rarer) }
    }

    fn separability_threshold(&self) -> f64 {
        separability::threshold(self.covariates.features(), &Labels::new(&self.problem.target, 2))
    }

    fn shrinkage(&self, penalty: f64) -> Shrinkage<'_> {
        Shrinkage::new(self.covariates.features(), self.samples, penalty)
    }

    /// The error of a ridge fit to infinitely many samples.
    fn unexplained(&self, shrinkage: Shrinkage) -> f64 {
        let signal = &self.theory.signal;
        let degrees = self.covariates.degrees();
        let of_degree =
            |degree: usize| signal.coefficients[degree].powi(2) * shrinkage.sums.overlap(degree).squared_error();
        signal.power_from(degrees) + (0..degrees).map(of_degree).sum::<f64>()
    }

    fn squared_errors(&self, shrinkage: Shrinkage) -> Column {
        let unexplained = self.unexplained(shrinkage);
        let training_error = shrinkage.training_error(unexplained);
        Column {
            test_error: shrinkage.test_error(unexplained),
            training_error,
            training_loss: 0.5 * training_error,
            misclassification: None,
        }
    }

    /// The solution for the square loss, where μₖ = gₖ. The degrees that are not learned count as noise.
    fn square_state(&self, shrinkage: Shrinkage) -> State {
        let mut means = ByDegree::default();
        let mut variance = shrinkage.barely_penalised().chased(self.unexplained(shrinkage));
        for (degree, mean) in means.iter_mut().enumerate().take(self.learned_degrees()) {
            let coefficient = self.theory.signal.coefficients[degree];
            let overlap = shrinkage.sums.overlap(degree);
            *mean = coefficient * overlap.seen;
            variance += coefficient * coefficient * overlap.spread;
        }
        State { reach: shrinkage.reach(), means, deviation: variance.sqrt() }
    }

    /// The number of degrees, 0 included, of which a fit may learn enough to matter.
    fn learned_degrees(&self) -> usize {
        let signal = &self.theory.signal;
        let is_learnable = |&degree: &usize| {
            let most_seen =
                (rank(self.problem) as f64 / harmonics::count(degree, self.theory.inputs.directions())).min(1.0);
            signal.coefficients[degree].powi(2) * most_seen > LEARNABLE_SHARE * signal.power_from(2)
        };
        (2..self.covariates.degrees()).rfind(is_learnable).map_or(2, |degree| degree + 1)
    }

    fn solve(&self, pull: &dyn Fn(&State) -> Pull, loss: Loss, penalty: f64) -> Result<State> {
        // Near z = 0 the logistic loss is (y − z/2)²/2 plus a constant, so it acts like the square loss on z/2.
        let stretch = if loss == Loss::Logistic { 2.0 } else { 1.0 };
        let start = |penalty: f64| {
            let state = self.square_state(self.shrinkage(stretch * stretch * penalty));
            State {
                reach: stretch * stretch * state.reach,
                means: state.means.map(|mean| stretch * mean),
                deviation: stretch * state.deviation,
            }
        };
        let equations = Equations {
            features: self.covariates.features(),
            pull,
            start: &start,
            degrees: self.learned_degrees(),
            samples: self.samples,
            accuracy: if self.covariates.degrees() > 2 { FINITE_ACCURACY } else { LIMIT_ACCURACY },
            label_scale: self.theory.signal.power_from(0).sqrt(),
        };
        equations.solve(penalty)
    }
}
