//! The theory of a problem on random data.

use super::case::{Case, Regime};
use super::covariates::{Covariates, Inputs};
use super::deep::Stack;
use super::degrees::{RadialLink, Radii};
use super::finite_size::{self, Growth};
use super::signal::Signal;
use super::values::Values;
use crate::error::{Error, Result};
use crate::hermite::gaussian;
use crate::learning::problem::Problem;
use crate::learning::target::Kind;
use crate::learning::{Errors, Loss};
use crate::model::{Coefficients, equivalent_model};
use crate::setting::harmonics;

/// What the theory needs of a problem, at any number of samples and any width.
#[derive(Debug)]
pub(in crate::learning) struct Drawn {
    stack: Stack,
    /// d(ln of the variance of a link's nonlinear part)/d(ln Var ν).
    link_elasticity: f64,
    /// The [weight](Inputs::weight_of_target) of the target's directions, if there is a covariance.
    target_weight: Option<f64>,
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

        let shared = |x: f64| problem.sigma.as_ref().map_or(x, |sigma| sigma.0.at(x));
        let stack = match &problem.network {
            Some(network) => Stack::new(network, &shared)?,
            None => Stack::single(&shared, problem.data.mean_square())?,
        };
        let covariates = Covariates::deep(&inputs, &stack);
        let in_the_limit = regime(problem, covariates.clone(), inputs.directions(), Coordinate::Normal)?;

        let at_own_size = match &problem.network {
            Some(network) if network.depth() == 1 => {
                let own = network.last().sigma(&shared);
                at_own_size(problem, &inputs, &stack.last(), &|x| own.at(x))
            }
            Some(_) => {
                let directions = stack.hidden_widths().fold(inputs.directions(), f64::min);
                regime(problem, covariates.with_finite_constant(stack.last().mean), directions, Coordinate::Normal)
            }
            None => at_own_size(problem, &inputs, &stack.last(), &shared),
        };
        let link_elasticity = match &problem.target.kind {
            Kind::Link(link) => equivalent_model(&*link.0)?.coefficients().noise_elasticity,
            _ => 0.0,
        };
        let is_white = problem.data.covariance_law()?.atoms().len() == 1;
        let target_weight = (!is_white).then(|| inputs.weight_of_target());
        Ok(Self { stack, link_elasticity, target_weight, in_the_limit, at_own_size })
    }

    /// The variance of the features, which is the natural unit of the penalty.
    pub(in crate::learning) fn variance(&self) -> f64 {
        self.in_the_limit.covariates.variance()
    }

    fn limit_case<'a>(&'a self, problem: &'a Problem) -> Result<Case<'a>> {
        self.stack.refuse_stray_constant(problem.has_intercept)?;
        if self.stack.is_nonlinear() {
            problem.data.refuse_few_directions(problem.rank())?;
        }
        Ok(Case::new(&self.in_the_limit, problem))
    }

    pub(in crate::learning) fn limit(&self, problem: &Problem, penalty: f64) -> Result<Errors> {
        let case = self.limit_case(problem)?;
        if problem.counts_wrong_signs() {
            case.classification(penalty)
        } else {
            Ok(case.regression(penalty)?.errors(0.0))
        }
    }

    pub(in crate::learning) fn separability_threshold(&self, problem: &Problem) -> Result<f64> {
        Ok(self.limit_case(problem)?.separability_threshold())
    }

    pub(in crate::learning) fn predict(&self, problem: &Problem, penalty: f64) -> Result<Errors> {
        let regime = self.at_own_size.as_ref().map_err(Error::clone)?;
        if self.stack.0.len() > 1 {
            self.stack.refuse_stray_constant(problem.has_intercept)?;
            finite_size::refuse_narrow_layers(regime.directions, problem.rank())?;
        }
        let case = Case::new(regime, problem).at_finite_size();

        // A share of wrong signs is bounded, and hardly feels the peak or the norms.
        if problem.counts_wrong_signs() {
            let errors = case.classification(penalty)?;
            self.refuse_far_from_normal(problem, regime, 0.0)?;
            case.refuse_chance_along_target(penalty, errors.test_error())?;
            return Ok(errors);
        }

        let fit = case.regression(penalty)?;
        let quadratic = regime.signal.coefficients[2].powi(2) / (fit.excess_error + problem.target.usual_noise());
        self.refuse_far_from_normal(problem, regime, quadratic)?;

        // Ridge regression at the same penalty stands in for Huber's fit at the peak.
        let samples = problem.samples as f64;
        let scaled_penalty = regime.covariates.scaled_penalty(penalty)?;
        let shrinkage = case.shrinkage(scaled_penalty);
        let error_at = |shrinkage| case.ridge(shrinkage).column.test_error;
        let power = (error_at(case.shrinkage(2.0 * scaled_penalty)) / error_at(shrinkage)).log2();
        finite_size::refuse_peak(&shrinkage, samples, power)?;
        if !self.stack.is_nonlinear() || problem.data.is_spherical() {
            return Ok(fit.errors(0.0));
        }

        problem.data.refuse_few_directions(problem.rank())?;
        let of_residuals = case.growth_of_residuals(&fit, self.link_elasticity);
        let growth = Growth { of_features: self.stack.last().noise_elasticity, of_residuals };
        let of_norms = finite_size::of_norms(fit.sums.freedom, samples, growth, regime.directions)?;
        Ok(fit.errors(of_norms * fit.felt_error))
    }

    /// Refuses nonlinear features that normal modes cannot stand for. `quadratic` is as for
    /// [`refuse_strong_target`](finite_size::refuse_strong_target).
    fn refuse_far_from_normal(&self, problem: &Problem, regime: &Regime, quadratic: f64) -> Result<()> {
        if !self.stack.is_nonlinear() {
            return Ok(());
        }
        finite_size::refuse_uneven_features(problem, self.stack.last().excess_kurtosis, regime.directions)?;
        self.target_weight.map_or(Ok(()), |weight| finite_size::refuse_strong_target(weight, quadratic))
    }
}

fn at_own_size(
    problem: &Problem,
    inputs: &Inputs,
    sigma: &Coefficients,
    function: &dyn Fn(f64) -> f64,
) -> Result<Regime> {
    let directions = inputs.directions();
    let is_spherical = problem.data.is_spherical();
    if sigma.beta > 0.0 || is_spherical {
        finite_size::refuse_few_directions(directions, is_spherical)?;
    }
    let coordinate = if is_spherical { Coordinate::OnSphere } else { Coordinate::Normal };
    if sigma.beta == 0.0 {
        return regime(
            problem,
            Covariates::in_the_limit(inputs, sigma).with_finite_constant(sigma.mean),
            directions,
            coordinate,
        );
    }

    let radii = if is_spherical { Radii::fixed(directions) } else { Radii::normal(directions)? };
    let link = match &problem.target.kind {
        Kind::Link(link) if !is_spherical => Some(radii.expand(&*link.0)?),
        _ => None,
    };
    let covariates = Covariates::by_degree(inputs, sigma, function, &radii, link.as_ref())?;
    regime(problem, covariates, directions, link.as_ref().map_or(coordinate, Coordinate::Radial))
}

/// The law of ν on which a link is expanded.
#[derive(Clone, Copy)]
enum Coordinate<'a> {
    Normal,
    OnSphere,
    /// A coordinate on the sphere, times a radius.
    Radial(&'a RadialLink),
}

fn regime(problem: &Problem, covariates: Covariates, directions: f64, coordinate: Coordinate) -> Result<Regime> {
    let target = &problem.target;
    let Kind::Link(link) = &target.kind else {
        return Ok(Regime { covariates, signal: Signal::of_classes(target), values: None, directions });
    };

    let link = |x: f64| link.0(x);
    let nodes = match coordinate {
        Coordinate::Normal => gaussian::resolve(&link, &gaussian::domain(1.0))?.nodes(),
        Coordinate::OnSphere | Coordinate::Radial(_) => harmonics::nodes_on_sphere(&link, directions)?,
    };
    let signal = match coordinate {
        Coordinate::Radial(radial) => Signal::of_radial_link(radial, target)?,
        Coordinate::Normal | Coordinate::OnSphere => Signal::of_link(&nodes, target)?,
    };
    let values = match problem.loss {
        Loss::Huber { threshold } => Some(Values::new(&nodes, &signal, target.noise(), threshold)),
        _ => None,
    };
    Ok(Regime { covariates, signal, values, directions })
}
