//! The theory of a problem on random data.

use super::case::{Case, Regime};
use super::covariates::{Covariates, Inputs};
use super::finite_size;
use super::signal::Signal;
use super::values::Values;
use crate::error::{Error, Result};
use crate::hermite::gaussian;
use crate::learning::Loss;
use crate::learning::errors::Column;
use crate::learning::problem::Problem;
use crate::learning::target::Kind;
use crate::model::{Coefficients, EquivalentModel};
use crate::setting::harmonics;

/// What the theory needs of a problem, at any number of samples and any width.
#[derive(Debug)]
pub(in crate::learning) struct Drawn {
    sigma: Coefficients,
    in_the_limit: Regime,
    /// An error if the data has too few directions.
    at_own_size: Result<Regime>,
}

impl Drawn {
    pub(in crate::learning) fn new(problem: &Problem) -> Result<Self> {
        let inputs = match (problem.data.variances()?, &problem.shares) {
            (Some(variances), Some(shares)) => Inputs::aligned(&variances, shares),
            _ => Inputs::of_law(&problem.data.covariance_law()?, problem.data.inputs()),
        };
        // The noise inside a sign or a cluster is a part of ν that the data does not show.
        let hidden = if problem.target.is_classes() { problem.target.noise_variance } else { 0.0 };
        let inputs = inputs.with_visible_share((1.0 + hidden).recip());
        let directions = inputs.directions();

        let function = |x: f64| problem.sigma.as_ref().map_or(x, |sigma| sigma.0.at(x));
        let sigma = EquivalentModel::with_input_variance(function, problem.data.mean_square())?.coefficients();
        let in_the_limit = regime(problem, Covariates::in_the_limit(&inputs, &sigma), directions, false)?;

        let is_spherical = problem.data.is_spherical();
        let at_own_size = || {
            if sigma.beta > 0.0 || is_spherical {
                finite_size::refuse_few_directions(directions, is_spherical)?;
            }
            regime(
                problem,
                Covariates::at_own_size(&inputs, &sigma, &function, is_spherical)?,
                directions,
                is_spherical,
            )
        };
        Ok(Self { sigma, in_the_limit, at_own_size: at_own_size() })
    }

    /// The variance of the features, which is the natural unit of the penalty.
    pub(in crate::learning) fn variance(&self) -> f64 {
        self.in_the_limit.covariates.variance()
    }

    fn limit_case<'a>(&'a self, problem: &'a Problem) -> Result<Case<'a>> {
        if self.sigma.beta > 0.0 {
            problem.data.refuse_few_directions(problem.rank())?;
        }
        Ok(Case::new(&self.in_the_limit, problem))
    }

    pub(in crate::learning) fn limit(&self, problem: &Problem, penalty: f64) -> Result<Column> {
        self.limit_case(problem)?.errors(penalty)
    }

    pub(in crate::learning) fn separability_threshold(&self, problem: &Problem) -> Result<f64> {
        Ok(self.limit_case(problem)?.separability_threshold())
    }

    pub(in crate::learning) fn predict(&self, problem: &Problem, penalty: f64) -> Result<Column> {
        let regime = self.at_own_size.as_ref().map_err(Error::clone)?;
        let case = Case::new(regime, problem);
        let errors = case.errors(penalty)?;
        // A share of wrong signs is bounded, and hardly feels what follows.
        if problem.counts_wrong_signs() {
            return Ok(errors);
        }

        // Ridge regression at the same penalty stands in for Huber's fit here.
        let samples = problem.samples as f64;
        let scaled_penalty = regime.covariates.scaled_penalty(penalty)?;
        let shrinkage = case.shrinkage(scaled_penalty);
        let error_at = |shrinkage| case.squared_errors(shrinkage).test_error;
        let power = (error_at(case.shrinkage(2.0 * scaled_penalty)) / error_at(shrinkage)).log2();
        finite_size::refuse_peak(&shrinkage, samples, power)?;

        let elasticity = if problem.data.is_spherical() { 0.0 } else { self.sigma.noise_elasticity };
        let of_norms = finite_size::of_norms(&shrinkage, samples, elasticity, regime.directions)?;
        Ok(Column { test_error: (1.0 + of_norms) * errors.test_error, ..errors })
    }
}

/// Some features, and the target for a ν that is normal, or else a coordinate on the data's sphere.
fn regime(problem: &Problem, covariates: Covariates, directions: f64, is_on_sphere: bool) -> Result<Regime> {
    let target = &problem.target;
    let Kind::Link(link) = &target.kind else {
        return Ok(Regime { covariates, signal: Signal::of_classes(target), values: None, directions });
    };
    let link = |x: f64| link.0(x);
    let nodes = if is_on_sphere {
        harmonics::nodes_on_sphere(&link, directions)?
    } else {
        gaussian::resolve(&link, &gaussian::domain(1.0))?.nodes()
    };
    let values = match problem.loss {
        Loss::Huber { threshold } => Some(Values::new(&nodes, target.noise(), threshold)),
        _ => None,
    };
    Ok(Regime { covariates, signal: Signal::of_link(&nodes, target)?, values, directions })
}
