//! Mehrotra's interior-point method, for the losses of the form
//!
//! ```text
//! ℓ(y, z) = the maximum of f·(y − z) − softness·f²/2 over the forces f from `lower` to `upper`.
//! ```
//!
//! Each of a sample's two bounds has a slack s ≥ 0, the distance of the force from it, and an excess e ≥ 0, the part of
//! the residual that the force cannot follow. At the optimum the forces balance the penalty (see [`super::space`]), and
//!
//! ```text
//! y − z − softness·f = e_upper − e_lower,    s·e = 0 at each bound.
//! ```
//!
//! The method takes Newton steps towards s·e = μ, keeps s and e positive, and lowers μ to 0. The sum of all s·e is the
//! duality gap.

use ndarray::{Array1, Zip};

use super::space::{Point, Space, System};
use crate::error::{Error, Result};
use crate::linalg;

/// Several times the steps that the hardest problems of the tests take.
const MAX_STEPS: usize = 300;

/// The duality gap at the end, as a share of the work that the forces do.
const TOLERANCE: f64 = 1e-14;

/// The tolerance for the smallest forces.
const LEAST_TOLERANCE: f64 = 1e-18;

/// Below this gap, a step that would leave more than [`STALLED_SHARE`] of it is made of rounding, and ends the run.
const STALLED_TOLERANCE: f64 = 1e-12;
const STALLED_SHARE: f64 = 0.7;

/// A little softness in the steps alone, as a share of the residual per force. It leaves the optimum where it is, and
/// bounds the curvatures, which would otherwise grow like 1/μ and magnify the rounding of the predictions.
const DAMPING: f64 = 3e-9;

/// A step goes at most this share of the way to where a slack or an excess is 0.
const STEP_SHARE: f64 = 0.995;

/// The loss of each sample, and a positive penalty. The targets y are of order 1.
pub(super) struct Problem {
    pub(super) targets: Array1<f64>,
    pub(super) lower: Array1<f64>,
    pub(super) upper: Array1<f64>,
    pub(super) softness: f64,
    pub(super) penalty: f64,
    /// The scale of the duality gap if all forces vanish at the optimum. It is 0 where they cannot.
    pub(super) least_work: f64,
}

impl Problem {
    /// The size of the objective, without what the far outliers among the targets add to it.
    pub(super) fn work(&self, forces: &Array1<f64>, predictions: &Array1<f64>) -> f64 {
        let ranges = &self.upper - &self.lower;
        let near_targets = Zip::from(&self.targets).and(&ranges).map_collect(|target, &range| target.abs().min(range));
        self.least_work + forces.abs().dot(&(predictions.abs() + near_targets))
    }

    pub(super) fn objective(&self, space: &Space, point: &Point) -> f64 {
        let residuals = &self.targets - point.predictions();
        let losses = Zip::from(&residuals).and(&self.lower).and(&self.upper).map_collect(|residual, &lower, &upper| {
            let force = (residual / self.softness).max(lower).min(upper);
            force * (residual - 0.5 * self.softness * force)
        });
        losses.sum() + 0.5 * self.penalty * space.inner(point, point)
    }
}

/// An optimum, with the force of each sample.
pub(super) struct Solution {
    pub(super) point: Point,
    pub(super) forces: Array1<f64>,
    pub(super) holds: Vec<Hold>,
}

/// Where a force is in its range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    AtLower,
    Free,
    AtUpper,
}

pub(super) fn solve(space: &Space, problem: &Problem) -> Result<Solution> {
    let ridge = ridge(space, problem)?;
    let residuals = &problem.targets - ridge.predictions();

    // While no force is at a bound, a loss of softness 1 is the square loss.
    let is_within = Zip::from(&residuals).and(&problem.lower).and(&problem.upper).all(|r, low, up| low <= r && r <= up);
    if is_within && problem.softness == 1.0 {
        return Ok(Solution { point: ridge, holds: vec![Hold::Free; residuals.len()], forces: residuals });
    }

    let mut state = State::start(problem, ridge, &residuals);
    // The share of the starting point's error in the linear equations that is left.
    let mut infeasibility = 1.0;
    for _ in 0..MAX_STEPS {
        let gap = state.gap();
        let error = (gap / problem.work(&state.forces, &state.point.predictions())).max(infeasibility);
        if error <= state.tolerance(problem) {
            return Ok(state.into_solution(problem));
        }

        let step = state.step(space, problem)?;
        let length = (STEP_SHARE * state.room(&step)).min(1.0);
        if error <= STALLED_TOLERANCE && state.gap_after(length, &step) > STALLED_SHARE * gap {
            return Ok(state.into_solution(problem));
        }

        state.advance(space, length, &step);
        infeasibility *= 1.0 - length;
    }
    Err(Error::NotConverged { name: "the interior-point fit", advice: "use a larger penalty" })
}

/// The fit of the targets under the square loss. One step reaches it, and a second takes out the first one's rounding.
fn ridge(space: &Space, problem: &Problem) -> Result<Point> {
    let system = space.system(&Array1::ones(problem.targets.len()), problem.penalty)?;
    let mut point = system.step(&space.constant(0.0), &problem.targets);
    let correction = system.step(&point, &(&problem.targets - point.predictions()));
    space.advance(&mut point, 1.0, &correction);
    Ok(point)
}

/// All unknowns, or a step in them.
struct State {
    point: Point,
    forces: Array1<f64>,
    lower: Bound,
    upper: Bound,
}

/// One of the two bounds, for all samples. The slack is kept apart from the force, to stay exact when it is tiny.
#[derive(Clone)]
struct Bound {
    slacks: Array1<f64>,
    excesses: Array1<f64>,
}

/// The equations of a step, after slacks and excesses are eliminated.
struct Linearised<'a> {
    system: System<'a>,
    curvatures: Array1<f64>,
    /// y − z − softness·f.
    residuals: Array1<f64>,
}

impl State {
    /// Starts from the ridge fit, whose `residuals` tell the size of the forces.
    fn start(problem: &Problem, point: Point, residuals: &Array1<f64>) -> Self {
        let typical = (residuals.dot(residuals) / residuals.len() as f64).sqrt().max(f64::EPSILON);
        let clearances = (&problem.upper - &problem.lower).mapv(|range| typical.min(0.5 * range));
        let forces = Zip::from(&problem.lower)
            .and(&problem.upper)
            .and(&clearances)
            .map_collect(|lower, upper, clearance| (lower + clearance).max(0.0).min(upper - clearance));

        let bound = |slacks: Array1<f64>| Bound { excesses: &clearances / &slacks, slacks };
        Self { point, lower: bound(&forces - &problem.lower), upper: bound(&problem.upper - &forces), forces }
    }

    fn gap(&self) -> f64 {
        self.lower.products().sum() + self.upper.products().sum()
    }

    fn gap_after(&self, length: f64, step: &Self) -> f64 {
        self.lower.gap_after(length, &step.lower) + self.upper.gap_after(length, &step.upper)
    }

    /// Forces that follow the residuals are only as exact as the predictions, so small ones need a smaller gap.
    fn tolerance(&self, problem: &Problem) -> f64 {
        if problem.softness == 0.0 {
            return TOLERANCE;
        }
        (TOLERANCE / self.residual_per_force(problem)).clamp(LEAST_TOLERANCE, TOLERANCE)
    }

    /// The typical prediction over the typical force, which makes the two comparable.
    fn residual_per_force(&self, problem: &Problem) -> f64 {
        let largest_force = linalg::largest_magnitude(&self.forces.to_vec());
        let relative_forces = &self.forces / largest_force;
        let work = problem.work(&self.forces, &self.point.predictions());
        if largest_force == 0.0 { 0.0 } else { work / largest_force / largest_force / relative_forces.pow2().sum() }
    }

    /// Of a slack and its excess, one tends to 0. The bound holds the force if that is the slack.
    fn into_solution(self, problem: &Problem) -> Solution {
        let residual_per_force = self.residual_per_force(problem);
        let is_held = |bound: &Bound, sample: usize| bound.slacks[sample] * residual_per_force < bound.excesses[sample];
        let hold = |sample| match (is_held(&self.lower, sample), is_held(&self.upper, sample)) {
            (true, _) => Hold::AtLower,
            (_, true) => Hold::AtUpper,
            _ => Hold::Free,
        };
        let holds = (0..self.forces.len()).map(hold).collect();
        Solution { point: self.point, forces: self.forces, holds }
    }

    /// Mehrotra's step: a trial towards μ = 0 shows how far μ can fall, and what the linearisation leaves out.
    fn step(&self, space: &Space, problem: &Problem) -> Result<Self> {
        let damping = DAMPING * self.residual_per_force(problem);
        let curvatures = (self.lower.give() + self.upper.give() + (problem.softness + damping)).recip();
        let equations = Linearised {
            system: space.system(&curvatures, problem.penalty)?,
            curvatures,
            residuals: &problem.targets - self.point.predictions() - &self.forces * problem.softness,
        };

        let zeros = Array1::zeros(self.forces.len());
        let trial = self.towards(&equations, &zeros, &zeros);
        let length = self.room(&trial).min(1.0);
        let reached_gap = self.gap_after(length, &trial);

        let mean_product = self.gap() / (2 * self.forces.len()) as f64;
        let goal = mean_product * (reached_gap / self.gap()).powi(3);
        Ok(self.towards(&equations, &(goal - trial.lower.products()), &(goal - trial.upper.products())))
    }

    /// Newton's step towards the given values of s·e at the lower and the upper bounds.
    fn towards(&self, equations: &Linearised, lower_goals: &Array1<f64>, upper_goals: &Array1<f64>) -> Self {
        let drives = &equations.residuals + lower_goals / &self.lower.slacks - upper_goals / &self.upper.slacks;
        let point = equations.system.step(&self.point, &(&self.forces + &equations.curvatures * &drives));
        let forces = &equations.curvatures * (drives - point.predictions());

        let lower = self.lower.step(forces.clone(), lower_goals);
        let upper = self.upper.step(-&forces, upper_goals);
        Self { point, forces, lower, upper }
    }

    /// The length of a `step` at which the first slack or excess is 0.
    fn room(&self, step: &Self) -> f64 {
        self.lower.room(&step.lower).min(self.upper.room(&step.upper))
    }

    fn advance(&mut self, space: &Space, length: f64, step: &Self) {
        space.advance(&mut self.point, length, &step.point);
        self.forces.scaled_add(length, &step.forces);
        self.lower.advance(length, &step.lower);
        self.upper.advance(length, &step.upper);
    }
}

impl Bound {
    fn products(&self) -> Array1<f64> {
        &self.slacks * &self.excesses
    }

    fn gap_after(&self, length: f64, step: &Self) -> f64 {
        let mut reached = self.clone();
        reached.advance(length, step);
        reached.products().sum()
    }

    /// e/s: what the excess loses for each unit of slack, while s·e stays the same.
    fn give(&self) -> Array1<f64> {
        &self.excesses / &self.slacks
    }

    /// The step with these changes of the `slacks` that takes s·e to the `goals`, to first order.
    fn step(&self, slacks: Array1<f64>, goals: &Array1<f64>) -> Self {
        let excesses = (goals - &self.excesses * &slacks) / &self.slacks - &self.excesses;
        Self { slacks, excesses }
    }

    fn room(&self, step: &Self) -> f64 {
        let values = self.slacks.iter().chain(&self.excesses);
        let changes = step.slacks.iter().chain(&step.excesses);
        let falling = values.zip(changes).filter(|&(_, &change)| change < 0.0);
        falling.map(|(value, change)| -value / change).fold(f64::INFINITY, f64::min)
    }

    fn advance(&mut self, length: f64, step: &Self) {
        self.slacks.scaled_add(length, &step.slacks);
        self.excesses.scaled_add(length, &step.excesses);
    }
}
