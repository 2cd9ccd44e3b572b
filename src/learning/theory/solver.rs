//! The fixed point of the Gaussian covariate model, for any convex loss.
//!
//! The prediction for a fresh sample is z = Σ mₖ·hₖ(ν) + s·ξ, with an independent standard normal ξ. A training sample
//! has pulled its prediction to z + r, where r minimises ℓ(y, z + r) + r²/2V. With D = −E ∂r/∂z, n samples and the
//! penalty λ, the sums are taken at κ = λV/(nD), and
//!
//! ```text
//! df₁ = nD,
//! mₖ  = μₖ·T₁ₖ,                                     where μₖ = mₖ + E[hₖ·r]/D,
//! s²  = Σ μₖ²·(T₂ₖ − T₁ₖ²) + E[r²]·df₂/(nD²).
//! ```
//!
//! With degrees 0 and 1 these are the equations of Loureiro and others; m₀ is the offset. The higher degrees, for a
//! finite size, were derived and simulated only.
//!
//! Plain iteration slows without bound at a threshold, and V can span thirty decades. So Newton's method runs on
//! (ln V, ln s, m₁/s, m₂/s, …), from the solution for the square loss. The offset is found inside each evaluation. If
//! Newton fails, the penalty is raised until it succeeds, and then lowered again in steps.

use std::cell::Cell;

use ndarray::Array2;

use super::signal::{ByDegree, TOP_DEGREE};
use super::sums::{Features, Sums};
use crate::error::{Error, Result};
use crate::{linalg, roots};

/// The hinge's D underflows at a large penalty. By then D cancels from all the equations.
const LEAST_SLOPE: f64 = 1e-30;
/// The offset is settled once its equation holds to this share of r's root mean square.
const OFFSET_TOLERANCE: f64 = 1e-14;
/// The offset is sought within this many root mean squares of the labels and of the prediction.
const OFFSET_REACH: f64 = 100.0;

const NEWTON_STEPS: usize = 30;
/// The step of the finite differences. It balances their truncation and their rounding.
const DIFFERENCE: f64 = 1e-7;
/// No unknown moves further than this in one step.
const LONGEST_STEP: f64 = 2.0;
/// A step that does not lower the residual is halved up to this many times.
const HALVINGS: i32 = 5;
/// A Jacobian is kept for the next step if it cut the residual by this factor.
const GOOD_PROGRESS: f64 = 0.05;
/// The length of a step that ends the search: at the wanted penalty, and on the way there.
const FINAL_STEP: f64 = 1e-10;
const PASSING_STEP: f64 = 1e-3;
/// A residual that no step can lower is rounding if it is below this.
const ROUNDING: f64 = 1e-10;

/// ln of the factor by which the penalty is raised after a failed start.
const RETREAT: f64 = 4.0;
/// From this multiple of n on, the penalty dominates and a retreat gains nothing more.
const DOMINANT_PENALTY: f64 = 1e3;
/// The most attempts on the way back.
const STRIDES: usize = 200;

const NOT_CONVERGED: Error = Error::NotConverged {
    name: "the fixed point of the learning curve",
    advice: "the predictions may have almost no spread, as with noiseless labels that the features explain fully, or \
             with an extreme penalty; add noise, or move the penalty towards the features' variance",
};

/// The law of a prediction.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    /// V.
    pub(super) reach: f64,
    /// mₖ.
    pub(super) means: ByDegree,
    /// s.
    pub(super) deviation: f64,
}

impl State {
    /// The standard deviation of z.
    pub(super) fn total_deviation(&self) -> f64 {
        linalg::norm(&self.means[1..]).hypot(self.deviation)
    }
}

/// The means of the pull r over the training samples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pull {
    /// E hₖ·r.
    pub(super) along: ByDegree,
    /// E r².
    pub(super) square: f64,
    /// D.
    pub(super) slope: f64,
}

/// The equations of one problem.
pub(super) struct Equations<'a> {
    pub(super) features: Features<'a>,
    pub(super) pull: &'a dyn Fn(&State) -> Pull,
    /// The state of the same problem under the square loss, at a penalty.
    pub(super) start: &'a dyn Fn(f64) -> State,
    /// The number of degrees that are learned, 0 included.
    pub(super) degrees: usize,
    pub(super) samples: f64,
    /// The root mean square of the labels.
    pub(super) label_scale: f64,
}

impl Equations<'_> {
    /// The solution at a positive penalty.
    pub(super) fn solve(&self, penalty: f64) -> Result<State> {
        let goal = penalty.ln();
        let at = |log: f64, offset: f64| AtPenalty { equations: self, penalty: log.exp(), offset: Cell::new(offset) };
        let accuracy = |log: f64| if log == goal { FINAL_STEP } else { PASSING_STEP };

        let mut log = goal;
        let mut found = loop {
            let start = (self.start)(log.exp());
            match at(log, start.means[0]).newton(self.unknowns(&start), accuracy(log)) {
                Some(found) => break found,
                None if log > (DOMINANT_PENALTY * self.samples).ln() => return Err(NOT_CONVERGED),
                None => log += RETREAT,
            }
        };

        // The change of the unknowns for each unit by which ln λ falls, as last seen.
        let mut tangent = vec![0.0; found.unknowns.len()];
        let mut stride: f64 = 1.0;
        for _ in 0..STRIDES {
            if log == goal {
                return Ok(found.state);
            }
            let next = goal.max(log - stride);
            stride = log - next;
            let guess = moved(&found.unknowns, stride, &tangent);
            let Some(closer) = at(next, found.state.means[0]).newton(guess, accuracy(next)) else {
                stride /= 4.0;
                continue;
            };
            tangent = closer.unknowns.iter().zip(&found.unknowns).map(|(new, old)| (new - old) / stride).collect();
            found = closer;
            log = next;
            stride *= 2.0;
        }
        Err(NOT_CONVERGED)
    }

    fn unknowns(&self, state: &State) -> Vec<f64> {
        let ratios = state.means[1..self.degrees].iter().map(|mean| mean / state.deviation);
        [state.reach.ln(), state.deviation.ln()].into_iter().chain(ratios).collect()
    }
}

fn state_of(unknowns: &[f64], offset: f64) -> State {
    let deviation = unknowns[1].exp();
    let mut means = [0.0; TOP_DEGREE + 1];
    means[0] = offset;
    means[1..].iter_mut().zip(&unknowns[2..]).for_each(|(mean, ratio)| *mean = ratio * deviation);
    State { reach: unknowns[0].exp(), means, deviation }
}

fn moved(unknowns: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    unknowns.iter().zip(direction).map(|(unknown, change)| unknown + length * change).collect()
}

/// Some unknowns, and how far they are from solving the equations.
struct Point {
    unknowns: Vec<f64>,
    state: State,
    residuals: Vec<f64>,
}

struct AtPenalty<'a> {
    equations: &'a Equations<'a>,
    penalty: f64,
    /// The last offset that was found. The next search starts there.
    offset: Cell<f64>,
}

/// A state, and the means and sums that follow from it.
#[derive(Clone, Copy)]
struct Response<'a> {
    state: State,
    pull: Pull,
    sums: Sums<'a>,
}

impl Response<'_> {
    /// The offset's equation, as a quantity that rises with the offset. It is exactly 0 once that is settled.
    fn imbalance(&self) -> f64 {
        let constant = self.sums.overlap(0);
        if constant.seen == 0.0 {
            return self.state.means[0];
        }
        let imbalance = constant.missed / constant.seen * self.pull.slope * self.state.means[0] - self.pull.along[0];
        if imbalance.abs() <= OFFSET_TOLERANCE * self.pull.square.sqrt() { 0.0 } else { imbalance }
    }
}

impl<'a> AtPenalty<'a> {
    fn respond(&self, state: State) -> Response<'a> {
        let mut pull = (self.equations.pull)(&state);
        pull.slope = pull.slope.max(LEAST_SLOPE);
        let kappa = self.penalty * state.reach / (self.equations.samples * pull.slope);
        Response { state, pull, sums: self.equations.features.at(kappa) }
    }

    /// The response at the offset that solves its own equation.
    fn settle_offset(&self, unknowns: &[f64]) -> Response<'a> {
        let start = self.offset.get();
        let mut last = self.respond(state_of(unknowns, start));
        let scale = self.equations.label_scale + last.state.total_deviation();
        // The imbalance rises at about D/T₁, so this is Newton's step.
        let stride = (last.imbalance() * last.sums.overlap(0).seen / last.pull.slope).abs().min(scale);

        let mut respond_at = |offset: f64| {
            if offset != last.state.means[0] {
                last = self.respond(state_of(unknowns, offset));
            }
            last
        };
        let range = -OFFSET_REACH * scale..=OFFSET_REACH * scale;
        let offset = roots::of_increasing(|offset| respond_at(offset).imbalance(), start, stride, range);
        self.offset.set(offset);
        respond_at(offset)
    }

    /// None if a residual is not finite.
    fn evaluate(&self, unknowns: Vec<f64>) -> Option<Point> {
        let Response { state, pull, sums } = self.settle_offset(&unknowns);
        let expected_freedom = self.equations.samples * pull.slope;

        let mut variance = pull.square / pull.slope * (sums.freedom.squared / expected_freedom);
        let mut of_means = Vec::new();
        for degree in 0..self.equations.degrees {
            let overlap = sums.overlap(degree);
            let mean = state.means[degree];
            let gain = pull.along[degree] / pull.slope;
            variance += (mean + gain).powi(2) * overlap.spread;
            of_means.push((gain * overlap.seen - mean * overlap.missed) / state.total_deviation());
        }

        let mut residuals = vec![(sums.freedom.used / expected_freedom).ln(), (variance.sqrt() / state.deviation).ln()];
        residuals.extend(&of_means[1..]);
        linalg::all_finite(&residuals).then_some(Point { unknowns, state, residuals })
    }

    fn jacobian(&self, point: &Point) -> Option<Array2<f64>> {
        let count = point.unknowns.len();
        let mut jacobian = Array2::zeros((count, count));
        for index in 0..count {
            let step = DIFFERENCE * unit_of(&point.unknowns, index);
            let mut unknowns = point.unknowns.clone();
            unknowns[index] += step;
            let residuals = self.evaluate(unknowns)?.residuals;
            for row in 0..count {
                jacobian[[row, index]] = (residuals[row] - point.residuals[row]) / step;
            }
        }
        Some(jacobian)
    }

    /// Newton's method with a line search, until a step is shorter than `accuracy`.
    fn newton(&self, start: Vec<f64>, accuracy: f64) -> Option<Point> {
        let mut point = self.evaluate(start)?;
        let mut kept_jacobian = None;
        for _ in 0..NEWTON_STEPS {
            let is_fresh = kept_jacobian.is_none();
            let jacobian = kept_jacobian.take().or_else(|| self.jacobian(&point))?;
            let step = linalg::solve_small(jacobian.clone(), point.residuals.clone())?;
            let length =
                (0..step.len()).map(|index| step[index].abs() / unit_of(&point.unknowns, index)).fold(0.0, f64::max);
            if length < accuracy {
                return Some(point);
            }

            let before = linalg::norm(&point.residuals);
            let longest = (LONGEST_STEP / length).min(1.0);
            let trials = (0..=HALVINGS)
                .filter_map(|halvings| self.evaluate(moved(&point.unknowns, -longest * 0.5_f64.powi(halvings), &step)));
            match trials.into_iter().find(|trial| linalg::norm(&trial.residuals) < before) {
                Some(better) => {
                    kept_jacobian = (linalg::norm(&better.residuals) < GOOD_PROGRESS * before).then_some(jacobian);
                    point = better;
                }
                None if is_fresh => return (before < ROUNDING).then_some(point),
                None => {}
            }
        }
        None
    }
}

/// The size of a large change in one unknown. The logarithms have the unit 1, and the ratios mₖ/s their joint length.
fn unit_of(unknowns: &[f64], index: usize) -> f64 {
    if index < 2 { 1.0 } else { linalg::norm(&unknowns[2..]).hypot(1.0) }
}
