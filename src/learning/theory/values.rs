//! Means over samples whose labels are the values of a link, under Huber's loss with the threshold δ.
//!
//! Given ν and the part of the noise, the test residual e = y − z is normal. Let c be e clipped to ±b, with
//! b = δ·(1 + V), and let x = |e| − |c| be the excess. Then the pull is r = c·V/(1 + V), and the training residual has
//! the magnitude |c|/(1 + V) + x. All means follow from the first two moments of the excess on either side.
//!
//! An outlier's residual is nearly all excess, and those moments would cancel. Its c comes from a series in b instead.

use std::f64::consts::FRAC_1_SQRT_2;

use super::signal::{ByDegree, Signal, TOP_DEGREE};
use super::solver::{Pull, State};
use crate::activation::{erf, normal_cdf};
use crate::hermite::gaussian::density;
use crate::learning::errors::Column;
use crate::learning::target::Noise;
use crate::linalg::dot;
use crate::quadrature::Nodes;
use crate::setting::harmonics::Gegenbauer;

/// A node is dropped if its mass, and its share of the link's mean square, are below this.
const NEGLIGIBLE: f64 = 1e-20;
/// A normal law has no mass to speak of beyond this many standard deviations.
const NORMAL_REACH: f64 = 10.0;
/// The series is used where b is below this many standard deviations. On either side of it, c has eleven digits or more.
const NARROW: f64 = 5e-3;

/// The joint law of ν and the label.
#[derive(Clone, Debug)]
pub(super) struct Values {
    points: Vec<Point>,
    noise: Vec<Noise>,
    threshold: f64,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    hermite: ByDegree,
    mass: f64,
    /// g(ν).
    value: f64,
}

/// What a normal residual has beyond a bound.
#[derive(Clone, Copy, Default)]
struct Excess {
    probability: f64,
    mean: f64,
    square: f64,
}

impl Excess {
    /// The moments of max(x, 0) for a normal x.
    fn new(centre: f64, deviation: f64) -> Self {
        if centre < -NORMAL_REACH * deviation {
            return Self::default();
        }
        let probability = normal_cdf(centre / deviation);
        let mean = centre * probability + deviation * density(centre / deviation);
        Self { probability, mean, square: centre * mean + deviation * deviation * probability }
    }
}

/// A normal residual that is clipped to ±b.
struct Clipped {
    /// The probability that it is unchanged.
    inside: f64,
    mean: f64,
    square: f64,
}

impl Clipped {
    /// For a bound that is far below the deviation, to the second order in their ratio.
    fn narrowly(centre: f64, deviation: f64, bound: f64) -> Self {
        let ratio = bound / deviation;
        let standard = centre / deviation;
        let flat = 2.0 * ratio * density(standard);
        let curvature = ratio * ratio * (standard * standard - 1.0);
        Self {
            inside: flat * (1.0 + curvature / 6.0),
            mean: bound * (erf(standard * FRAC_1_SQRT_2) - flat * ratio * standard / 6.0),
            square: bound * bound * (1.0 - 2.0 / 3.0 * flat * (1.0 + curvature / 10.0)),
        }
    }
}

/// The means over all samples.
#[derive(Default)]
struct Means {
    /// E hₖ·c.
    along: ByDegree,
    /// E c².
    clipped_square: f64,
    /// The probability of no excess.
    inside: f64,
    /// E x.
    excess: f64,
    /// E x².
    excess_square: f64,
    /// E e².
    square: f64,
}

impl Values {
    /// For a link that is known on these nodes. Its coefficients are moved to those of the `signal`, which may allow for
    /// a radius that the nodes lack.
    pub(super) fn new(nodes: &Nodes, signal: &Signal, noise: Vec<Noise>, threshold: f64) -> Self {
        let point = |(root, value): (&f64, &f64)| Point {
            hermite: ByDegree::default(),
            mass: root * root,
            value: value * nodes.unit,
        };
        let mut points: Vec<Point> = nodes.roots.iter().zip(&nodes.values).map(point).collect();
        let total: f64 = points.iter().map(|point| point.mass).sum();
        points.iter_mut().for_each(|point| point.mass /= total);

        let mut basis = Gegenbauer::new(nodes);
        for degree in 0..=TOP_DEGREE {
            points.iter_mut().zip(&basis.current).for_each(|(point, weighted)| {
                point.hermite[degree] = weighted / point.mass.sqrt().max(f64::MIN_POSITIVE)
            });
            let own: f64 = points.iter().map(|point| point.mass * point.value * point.hermite[degree]).sum();
            let change = signal.coefficients[degree] - own;
            points.iter_mut().for_each(|point| point.value += change * point.hermite[degree]);
            basis.advance();
        }
        points.retain(|point| point.mass * (point.value / nodes.unit).powi(2).max(1.0) > NEGLIGIBLE);
        Self { points, noise, threshold }
    }

    /// The same link with another noise.
    pub(super) fn with_noise(&self, noise: Vec<Noise>) -> Self {
        Self { noise, ..self.clone() }
    }

    fn means(&self, state: &State) -> Means {
        let bound = self.threshold * (1.0 + state.reach);
        let mut means = Means::default();
        for part in &self.noise {
            let deviation = state.deviation.hypot(part.variance.sqrt());
            for point in &self.points {
                let centre = point.value - dot(&point.hermite, &state.means);
                let above = Excess::new(centre - bound, deviation);
                let below = Excess::new(-centre - bound, deviation);
                let excess = above.mean + below.mean;
                let excess_square = above.square + below.square;
                let square = centre * centre + deviation * deviation;

                let clipped = if bound < NARROW * deviation {
                    Clipped::narrowly(centre, deviation, bound)
                } else {
                    Clipped {
                        inside: 1.0 - above.probability - below.probability,
                        mean: centre - above.mean + below.mean,
                        square: square - excess_square - 2.0 * (bound.min(f64::MAX) * excess),
                    }
                };

                let mass = part.probability * point.mass;
                means
                    .along
                    .iter_mut()
                    .zip(point.hermite)
                    .for_each(|(mean, hermite)| *mean += mass * clipped.mean * hermite);
                means.clipped_square += mass * clipped.square;
                means.inside += mass * clipped.inside;
                means.excess += mass * excess;
                means.excess_square += mass * excess_square;
                means.square += mass * square;
            }
        }
        means
    }

    /// Whether no residual reaches the threshold, so that the loss is the square loss.
    pub(super) fn is_never_clipped(&self, state: &State) -> bool {
        let means = self.means(state);
        means.excess_square <= f64::EPSILON.powi(2) * means.square
    }

    pub(super) fn pull(&self, state: &State) -> Pull {
        let means = self.means(state);
        let gain = state.reach / (1.0 + state.reach);
        Pull {
            along: means.along.map(|mean| gain * mean),
            square: gain * gain * means.clipped_square,
            slope: gain * means.inside,
        }
    }

    /// E (g(ν) − z)².
    pub(super) fn excess_error(&self, state: &State) -> f64 {
        let of_point = |point: &Point| point.mass * (point.value - dot(&point.hermite, &state.means)).powi(2);
        self.points.iter().map(of_point).sum::<f64>() + state.deviation.powi(2)
    }

    pub(super) fn errors(&self, state: &State) -> Column {
        let means = self.means(state);
        let of_clipped = means.clipped_square / (1.0 + state.reach).powi(2);
        let training_loss = 0.5 * of_clipped + self.threshold * means.excess;
        Column {
            test_error: means.square,
            training_error: 2.0 * training_loss + means.excess_square,
            training_loss,
            misclassification: None,
        }
    }
}
