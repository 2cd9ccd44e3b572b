//! From a problem and its modes to its errors.

use super::covariates::Covariates;
use super::finite_size;
use super::labels::Labels;
use super::margins::Response;
use super::separability;
use super::signal::{ByDegree, Signal};
use super::solver::{Equations, Pull, State};
use super::square::Shrinkage;
use super::sums::Sums;
use super::values::Values;
use crate::error::{Error, Result};
use crate::learning::errors::Column;
use crate::learning::problem::Problem;
use crate::learning::{Errors, Loss};
use crate::setting::harmonics;

/// The penalty that stands for none outside the square loss, relative to the features' variance.
const VANISHING_PENALTY: f64 = 1e-12;
/// The last Newton step, which is itself taken: for the limit, and for modes by degree, which hold to a percent at best.
const LIMIT_ACCURACY: f64 = 1e-10;
const FINITE_ACCURACY: f64 = 1e-6;
/// A degree from 2 joins the unknowns if a fit might learn this share of the labels' nonlinear variance through it.
const LEARNABLE_SHARE: f64 = 2e-3;

const CONSTANT_FEATURES: Error = Error::Unsupported {
    request: "a share of wrong signs for a constant σ",
    reason: "the features do not depend on the sample, so every sample gets the same prediction",
};

/// The features and the target, either in the limit or at the data's own dimension.
#[derive(Debug)]
pub(super) struct Regime {
    pub(super) covariates: Covariates,
    pub(super) signal: Signal,
    /// For a link under Huber's loss.
    pub(super) values: Option<Values>,
    /// The data's effective dimension.
    pub(super) directions: f64,
}

/// A fit to the values of a link.
pub(super) struct Regression<'a> {
    pub(super) column: Column,
    pub(super) excess_error: f64,
    /// The sums at the fit's own effective penalty.
    pub(super) sums: Sums<'a>,
    /// E r²/D², the mean square of the residuals as the loss feels them. The fit's chasing adds df₂/n of it to the error.
    /// It is the test error under the square loss. Under Huber's, it does not grow with the size of the outliers.
    pub(super) felt_error: f64,
}

impl Regression<'_> {
    /// The errors, with a term `added` to those on fresh samples.
    pub(super) fn errors(&self, added: f64) -> Errors {
        let column = Column { test_error: self.column.test_error + added, ..self.column };
        Errors::from(column).with_excess_error(Some(self.excess_error + added))
    }
}

/// A problem with the modes that stand for its features.
pub(super) struct Case<'a> {
    regime: &'a Regime,
    problem: &'a Problem<'a>,
    covariates: Covariates,
    samples: f64,
    is_finite: bool,
}

impl<'a> Case<'a> {
    pub(super) fn new(regime: &'a Regime, problem: &'a Problem) -> Self {
        let covariates = regime.covariates.clone().with_width(problem.width);
        let covariates = if problem.has_intercept { covariates.with_intercept() } else { covariates };
        Self { regime, problem, covariates, samples: problem.samples as f64, is_finite: false }
    }

    /// The same case as a prediction for real fits, which refuses what those would not follow.
    pub(super) fn at_finite_size(self) -> Self {
        Self { is_finite: true, ..self }
    }

    /// For a link.
    pub(super) fn regression(&self, penalty: f64) -> Result<Regression<'_>> {
        let penalty = self.covariates.scaled_penalty(penalty)?;
        let shrinkage = self.shrinkage(penalty);
        let is_clipped = |values: &&Values| !values.is_never_clipped(&self.square_state(shrinkage));
        let Some(values) = self.regime.values.as_ref().filter(is_clipped) else { return Ok(self.ridge(shrinkage)) };

        let penalty = or_vanishing(penalty);
        let state = self.solve(&|state| values.pull(state), self.problem.loss, penalty)?;
        let excess_error = values.excess_error(&state);
        if self.is_finite {
            self.refuse_breakdown(values, penalty, excess_error)?;
        }

        let pull = values.pull(&state);
        Ok(Regression {
            column: values.errors(&state),
            excess_error,
            sums: self.sums_of(&state, &pull, penalty),
            felt_error: (pull.square.sqrt() / pull.slope.max(f64::MIN_POSITIVE)).powi(2),
        })
    }

    fn refuse_breakdown(&self, values: &Values, penalty: f64, excess_error: f64) -> Result<()> {
        let target = &self.problem.target;
        let Some(outliers) = target.outliers else { return Ok(()) };
        let excess_at = |share: f64| {
            let values = values.with_noise(target.clone().outliers(share, outliers.variance).noise());
            let state = self.fixed_point(&|state| values.pull(state), self.problem.loss, penalty)?;
            Ok(values.excess_error(&state))
        };
        finite_size::refuse_breakdown(outliers.probability, self.samples, excess_error, excess_at)
    }

    /// For a sign or clusters.
    pub(super) fn classification(&self, penalty: f64) -> Result<Errors> {
        let column = self.wrong_signs(penalty)?;
        Ok(Errors::from(column).with_excess_error(self.problem.target.excess_of_signs(column.test_error)))
    }

    fn wrong_signs(&self, penalty: f64) -> Result<Column> {
        let penalty = self.covariates.scaled_penalty(penalty)?;
        let positive_penalty = or_vanishing(penalty);
        let shrinkage = self.shrinkage(penalty);
        let loss = self.problem.loss;

        if shrinkage.sums.freedom.rank == 0.0 {
            return Err(CONSTANT_FEATURES);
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
                Err(_) if loss == Loss::Hinge && self.hinge_is_constant(&labels, penalty) => self.errors_of_majority(),
                solution => labels.errors(loss, &solution?),
            },
        })
    }

    /// Whether the hinge's optimum has no weights, and gives every sample the commoner label. That happens at every
    /// penalty if the features say too little about a rare class, and beside an intercept at a huge penalty. V and s are then
    /// 0, which the solver cannot reach. But with the hinge's corner rounded, they are of the order of that rounding.
    ///
    /// V and s also vanish as the samples grow, so the prediction must not follow ν either.
    fn hinge_is_constant(&self, labels: &Labels, penalty: f64) -> bool {
        const CORNER: f64 = 1e-5;

        // A sample pulls with at most 1, so the weights move a prediction by at most n/penalty. An intercept sits at ±1.
        if self.problem.has_intercept && penalty >= self.samples {
            return true;
        }
        let pull = |state: &State| labels.pull(Response::rounded_hinge(CORNER, state.reach), state);
        let is_constant = |state: State| state.reach.max(state.means[1].abs()) < CORNER.sqrt();
        self.solve(&pull, Loss::Hinge, penalty.max(1.0)).is_ok_and(is_constant)
    }

    fn errors_of_majority(&self) -> Column {
        let rarer = 0.5 - 0.5 * self.regime.signal.coefficients[0].abs();
        Column { test_error: rarer, training_error: rarer, training_loss: 2.0 * rarer, misclassification: Some(rarer) }
    }

    pub(super) fn separability_threshold(&self) -> f64 {
        separability::threshold(self.covariates.features(), &Labels::new(&self.problem.target, 2))
    }

    /// Refuses a share of wrong signs, this `error`, if much of it comes from the fit's chance along ν itself.
    ///
    /// The equations count all chance as noise beside ν. But the share T₂/df₂ of it only rescales ν, and changes no sign.
    /// Ridge regression at the same penalty shows how much that matters.
    pub(super) fn refuse_chance_along_target(&self, penalty: f64, error: f64) -> Result<()> {
        /// The most that the error may change without that chance: this share of it, or else this much.
        const MOST_SHARE: f64 = 0.05;
        const NEGLIGIBLE: f64 = 2e-3;

        let penalty = self.covariates.scaled_penalty(penalty)?.max(VANISHING_PENALTY);
        let shrinkage = self.shrinkage(penalty);
        let linear = shrinkage.sums.overlap(1);
        let share = (linear.spread + linear.seen * linear.seen) / shrinkage.sums.freedom.squared;
        let along = share.min(0.99) * shrinkage.chased(self.unexplained(shrinkage));

        let labels = Labels::new(&self.problem.target, self.learned_degrees());
        let state = self.square_state(shrinkage);
        let calmer = State { deviation: (state.deviation.powi(2) - along).sqrt(), ..state };
        let change =
            1.0 - labels.errors(Loss::Square, &calmer).test_error / labels.errors(Loss::Square, &state).test_error;
        if change > MOST_SHARE && change * error > NEGLIGIBLE {
            let reason =
                "the fit varies in so few directions that its chance is not like noise; `simulate` gives the answer";
            return Err(Error::Unsupported { request: "a share of wrong signs at this size", reason });
        }
        Ok(())
    }

    /// The square loss at a scaled penalty.
    pub(super) fn shrinkage(&self, penalty: f64) -> Shrinkage<'_> {
        Shrinkage::new(self.covariates.features(), self.samples, penalty)
    }

    /// What a ridge fit to infinitely many samples misses of the target's part of one degree.
    fn missed_of(&self, degree: usize, sums: &Sums) -> f64 {
        self.regime.signal.coefficients[degree].powi(2) * sums.overlap(degree).squared_error()
    }

    /// What it misses of this degree and all higher ones.
    fn missed_from(&self, degree: usize, sums: &Sums) -> f64 {
        let degrees = self.covariates.degrees();
        self.regime.signal.power_from(degrees) + (degree..degrees).map(|own| self.missed_of(own, sums)).sum::<f64>()
    }

    /// The error of that fit, noise included.
    fn unexplained(&self, shrinkage: Shrinkage) -> f64 {
        self.missed_from(0, &shrinkage.sums) + self.regime.signal.noise
    }

    /// The power of a sample's squared norm with which the felt residuals grow. It is 0 for the labels' noise, 1 for the
    /// linear part, and this `elasticity` for the nonlinear one.
    pub(super) fn growth_of_residuals(&self, fit: &Regression, elasticity: f64) -> f64 {
        let before_chasing = fit.felt_error * (1.0 - fit.sums.freedom.squared / self.samples);
        let whole = before_chasing.max(self.missed_from(0, &fit.sums));
        (self.missed_of(1, &fit.sums) + elasticity * self.missed_from(2, &fit.sums)) / whole.max(f64::MIN_POSITIVE)
    }

    /// The fit under the square loss.
    pub(super) fn ridge<'s>(&self, shrinkage: Shrinkage<'s>) -> Regression<'s> {
        let unexplained = self.unexplained(shrinkage);
        let test_error = shrinkage.test_error(unexplained);
        let training_error = shrinkage.training_error(unexplained);
        Regression {
            column: Column { test_error, training_error, training_loss: 0.5 * training_error, misclassification: None },
            excess_error: self.missed_from(0, &shrinkage.sums) + shrinkage.chased(unexplained),
            sums: shrinkage.sums,
            felt_error: test_error,
        }
    }

    /// The solution for the square loss, where μₖ = gₖ. The degrees that are not learned count as noise.
    fn square_state(&self, shrinkage: Shrinkage) -> State {
        let mut means = ByDegree::default();
        let mut variance = shrinkage.barely_penalised().chased(self.unexplained(shrinkage));
        for (degree, mean) in means.iter_mut().enumerate().take(self.learned_degrees()) {
            let coefficient = self.regime.signal.coefficients[degree];
            let overlap = shrinkage.sums.overlap(degree);
            *mean = coefficient * overlap.seen;
            variance += coefficient * coefficient * overlap.spread;
        }
        State { reach: shrinkage.reach(), means, deviation: variance.sqrt() }
    }

    /// The number of degrees, 0 included, of which a fit may learn enough to matter.
    fn learned_degrees(&self) -> usize {
        let signal = &self.regime.signal;
        // The noise is left out, since a robust loss learns beside any amount of it. A linear link has only rounding here.
        let least = (LEARNABLE_SHARE * signal.power_from(2)).max(f64::EPSILON * signal.power_from(0));
        let is_learnable = |&degree: &usize| {
            let most_seen = (self.problem.rank() as f64 / harmonics::count(degree, self.regime.directions)).min(1.0);
            signal.coefficients[degree].powi(2) * most_seen > least
        };
        (2..self.covariates.degrees()).rfind(is_learnable).map_or(2, |degree| degree + 1)
    }

    fn fixed_point(&self, pull: &dyn Fn(&State) -> Pull, loss: Loss, penalty: f64) -> Result<State> {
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
            label_scale: (self.regime.signal.power_from(0) + self.regime.signal.noise).sqrt(),
        };
        equations.solve(penalty)
    }

    /// The fixed point, unless real fits would not keep to its offset.
    fn solve(&self, pull: &dyn Fn(&State) -> Pull, loss: Loss, penalty: f64) -> Result<State> {
        let state = self.fixed_point(pull, loss, penalty)?;
        if self.is_finite && loss != Loss::Logistic {
            let pull = pull(&state);
            let constant = self.sums_of(&state, &pull, penalty).overlap(0);
            let of_offset = constant.seen * (pull.square / self.samples).sqrt() / pull.slope;
            let noise = self.regime.signal.noise.min(self.problem.target.usual_noise());
            let label_deviation = (self.regime.signal.power_from(1) + noise).sqrt();
            if pull.slope > 0.0 {
                finite_size::refuse_loose_offset(of_offset / label_deviation, (of_offset / state.deviation).powi(2))?;
            }
        }
        Ok(state)
    }

    /// The sums at a solution's κ = λV/(nD).
    fn sums_of(&self, state: &State, pull: &Pull, penalty: f64) -> Sums<'_> {
        self.covariates.features().at(penalty * state.reach / (self.samples * pull.slope.max(f64::MIN_POSITIVE)))
    }
}

fn or_vanishing(penalty: f64) -> f64 {
    if penalty == 0.0 { VANISHING_PENALTY } else { penalty }
}
