//! Newton's method on the [equations](super::solver) at one penalty.
//!
//! The unknowns are ln V, ln s, the offset m₀, and the ratios m₁/s, m₂/s, … In those, the equations stay nearly linear
//! while V and s span many decades. The exception is the offset: under the hinge, its equation can be a step. It is
//! monotone, though, so after each move the offset is settled by a bracketed search.

use ndarray::Array2;

use super::signal::ByDegree;
use super::solver::{Equations, Pull, State};
use super::sums::Sums;
use crate::{linalg, roots};

/// The places of the unknowns, and of their equations. The ratio of degree k is at `OFFSET` + k.
const REACH: usize = 0;
const DEVIATION: usize = 1;
const OFFSET: usize = 2;

/// The hinge's D underflows at a large penalty. By then D cancels from all the equations.
const LEAST_SLOPE: f64 = 1e-30;
/// The offset is settled once its residual is this share of all residuals before the move, or is rounding.
const OFFSET_SLACK: f64 = 1e-2;
const OFFSET_ROUNDING: f64 = 1e-14;
/// The offset is sought within this many root mean squares of the labels and of the prediction.
const OFFSET_RANGE: f64 = 100.0;

const STEPS: usize = 40;
/// The step of the finite differences. It balances their truncation and their rounding.
const DIFFERENCE: f64 = 1e-7;
/// No unknown but the offset moves further than this in one step.
const LONGEST_STEP: f64 = 2.0;
/// A step that does not lower the residuals is halved up to this many times.
const HALVINGS: i32 = 5;
/// A Jacobian is kept for the next step if it cut the residuals by this factor.
const GOOD_PROGRESS: f64 = 0.2;
/// Residuals that no step can lower are rounding if they are below this.
const ROUNDING: f64 = 1e-9;

#[derive(Clone)]
pub(super) struct Unknowns(pub(super) Vec<f64>);

impl Unknowns {
    pub(super) fn new(state: &State, degrees: usize) -> Self {
        let ratios = state.means[1..degrees].iter().map(|mean| mean / state.deviation);
        Self([state.reach.ln(), state.deviation.ln(), state.means[0]].into_iter().chain(ratios).collect())
    }

    pub(super) fn state(&self) -> State {
        let deviation = self.0[DEVIATION].exp();
        let mut means = ByDegree::default();
        means.iter_mut().zip(&self.0[OFFSET..]).for_each(|(mean, ratio)| *mean = ratio * deviation);
        means[0] = self.0[OFFSET];
        State { reach: self.0[REACH].exp(), means, deviation }
    }

    pub(super) fn moved(&self, length: f64, direction: &[f64]) -> Self {
        Self(self.0.iter().zip(direction).map(|(unknown, change)| unknown + length * change).collect())
    }

    fn with(&self, index: usize, value: f64) -> Self {
        let mut changed = self.clone();
        changed.0[index] = value;
        changed
    }

    /// The size of a large change in one unknown.
    fn unit(&self, index: usize) -> f64 {
        /// An offset is not resolved more finely than this share of itself.
        const OF_OFFSET: f64 = 1e-4;
        match index {
            REACH | DEVIATION => 1.0,
            OFFSET => self.state().total_deviation().max(OF_OFFSET * self.0[OFFSET].abs()),
            _ => linalg::norm(&self.0[OFFSET + 1..]).hypot(1.0),
        }
    }
}

/// Some unknowns, and how far they are from solving the equations.
struct Point {
    unknowns: Unknowns,
    residuals: Vec<f64>,
    /// Newton's step for the offset's equation alone.
    offset_step: f64,
}

impl Point {
    /// The norm of the residuals, with those of the ratios in the unit that they have at `base`.
    fn distance(&self, base: &Self) -> f64 {
        let (plain, of_ratios) = self.residuals.split_at(OFFSET + 1);
        linalg::norm(plain).hypot(linalg::norm(of_ratios) / base.unknowns.unit(OFFSET + 1))
    }
}

pub(super) struct AtPenalty<'a> {
    pub(super) equations: &'a Equations<'a>,
    pub(super) penalty: f64,
}

impl AtPenalty<'_> {
    /// The solution, once a step is shorter than `accuracy`. None if the steps stop making progress.
    pub(super) fn newton(&self, start: Unknowns, accuracy: f64) -> Option<Unknowns> {
        let mut point = self.settled(start, OFFSET_SLACK)?;
        let mut kept_jacobian = None;
        for _ in 0..STEPS {
            let is_fresh = kept_jacobian.is_none();
            let jacobian = kept_jacobian.take().unwrap_or_else(|| self.jacobian(&point));
            let step = linalg::solve_small(jacobian.clone(), point.residuals.clone())?;
            let length_in = |index: usize| step[index].abs() / point.unknowns.unit(index);
            let length = (0..step.len()).filter(|&index| index != OFFSET).map(length_in).fold(0.0, f64::max);
            if length.max(length_in(OFFSET)) < accuracy {
                return Some(point.unknowns.moved(-1.0, &step));
            }

            let before = point.distance(&point);
            let longest = (LONGEST_STEP / length).min(1.0);
            let shortened = |halvings: i32| point.unknowns.moved(-longest * 0.5_f64.powi(halvings), &step);
            let mut trials =
                (0..=HALVINGS).filter_map(|halvings| self.settled(shortened(halvings), OFFSET_SLACK * before));
            match trials.find(|trial| trial.distance(&point) < before) {
                Some(better) => {
                    kept_jacobian = (better.distance(&point) < GOOD_PROGRESS * before).then_some(jacobian);
                    point = better;
                }
                None if is_fresh => return (before < ROUNDING).then_some(point.unknowns),
                None => {}
            }
        }
        None
    }

    /// The point whose offset solves its own equation to within the `slack`. None if a residual is not finite.
    fn settled(&self, unknowns: Unknowns, slack: f64) -> Option<Point> {
        let start = unknowns.0[OFFSET];
        let scale = self.equations.label_scale + unknowns.state().total_deviation();
        let mut last = self.evaluate(unknowns);
        let stride = last.offset_step.abs().min(scale);

        let mut residual_at = |offset: f64| {
            if offset != last.unknowns.0[OFFSET] {
                last = self.evaluate(last.unknowns.with(OFFSET, offset));
            }
            Some(last.residuals[OFFSET]).filter(|residual| residual.abs() > slack.max(OFFSET_ROUNDING)).unwrap_or(0.0)
        };
        let offset =
            roots::of_increasing(&mut residual_at, start, stride, -OFFSET_RANGE * scale..=OFFSET_RANGE * scale);
        residual_at(offset);
        linalg::all_finite(&last.residuals).then_some(last)
    }

    fn jacobian(&self, point: &Point) -> Array2<f64> {
        let count = point.residuals.len();
        let mut jacobian = Array2::zeros((count, count));
        for (index, &unknown) in point.unknowns.0.iter().enumerate() {
            let shifted = unknown + DIFFERENCE * point.unknowns.unit(index);
            let residuals = self.evaluate(point.unknowns.with(index, shifted)).residuals;
            for row in 0..count {
                jacobian[[row, index]] = (residuals[row] - point.residuals[row]) / (shifted - unknown);
            }
        }

        // Where no sample's pull changes with the offset, any offset nearby is as good. It then stays where it is.
        let unit = point.unknowns.unit(OFFSET);
        if jacobian[[OFFSET, OFFSET]] * unit < DIFFERENCE {
            jacobian.row_mut(OFFSET).fill(0.0);
            jacobian[[OFFSET, OFFSET]] = unit.recip();
        }
        jacobian
    }

    fn evaluate(&self, unknowns: Unknowns) -> Point {
        let Equations { features, samples, degrees, .. } = *self.equations;
        let state = unknowns.state();
        let mut pull = (self.equations.pull)(&state);
        pull.slope = pull.slope.max(LEAST_SLOPE);
        let expected_freedom = samples * pull.slope;
        let sums = features.at(self.penalty * state.reach / expected_freedom);

        let mut residuals = vec![0.0; unknowns.0.len()];
        let mut variance = pull.square / pull.slope * (sums.freedom.squared / expected_freedom);
        for degree in 0..degrees {
            let overlap = sums.overlap(degree);
            let mean = state.means[degree];
            let gain = pull.along[degree] / pull.slope;
            variance += (mean + gain).powi(2) * overlap.spread;
            residuals[OFFSET + degree] = (mean * overlap.missed - gain * overlap.seen) / state.deviation;
        }

        let offset_step = residuals[OFFSET] * state.deviation;
        residuals[OFFSET] = offset_residual(&state, &pull, &sums);
        residuals[REACH] = (sums.freedom.used / expected_freedom).ln();
        residuals[DEVIATION] = (variance.sqrt() / state.deviation).ln();
        Point { unknowns, residuals, offset_step }
    }
}

/// The offset's equation as a balance of pulls, relative to r's root mean square. It rises with the offset.
fn offset_residual(state: &State, pull: &Pull, sums: &Sums) -> f64 {
    let constant = sums.overlap(0);
    if constant.seen == 0.0 {
        return state.means[0] / state.deviation;
    }
    (constant.missed / constant.seen * pull.slope * state.means[0] - pull.along[0]) / pull.square.sqrt()
}
