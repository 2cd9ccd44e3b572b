//! Means over samples whose labels are ±1. Each is an integral over the margin t = y·z, for y = 1 and for y = −1.

use super::margins::{Margins, NODES, NORMAL_KNOTS, Response, Rule, mapped};
use super::signal::{ByDegree, hermite_values, standard_threshold};
use super::solver::{Pull, State};
use crate::activation::normal_cdf;
use crate::hermite::gaussian::density;
use crate::learning::errors::Column;
use crate::learning::target::Kind;
use crate::learning::{Loss, Target};
use crate::linalg::{add_scaled, dot, vectorized};

const NORMAL_REACH: f64 = NORMAL_KNOTS[NORMAL_KNOTS.len() - 1];
const NORMAL_PANEL: f64 = NORMAL_KNOTS[1] - NORMAL_KNOTS[0];
/// The panels in ν where a prediction is not linear in it. They leave out a mass of 4e-8.
const SIGNAL_KNOTS: [f64; 4] = [-5.5, -1.5, 1.5, 5.5];

/// The joint law of ν and the label.
#[derive(Clone, Debug)]
pub(super) struct Labels {
    law: Joint,
    flips: f64,
}

#[derive(Clone, Debug)]
enum Joint {
    /// A standard normal ν, with y = sign(ν − threshold). For a linear prediction the margin's density is explicit.
    Threshold(f64),
    /// Some values of ν: two clusters, or the nodes of a rule.
    Points(Vec<Point>),
}

#[derive(Clone, Copy, Debug)]
struct Point {
    hermite: ByDegree,
    mass: f64,
    /// The label before any flip.
    label: f64,
}

/// The samples with one label, on a rule in their margin.
struct Class {
    rule: Margins,
    /// The probability of this label and each node's margin.
    masses: Vec<f64>,
    /// E hₖ·ρ over these samples.
    along: ByDegree,
}

impl Labels {
    /// For a prediction that has this many degrees, 0 included.
    pub(super) fn new(target: &Target, degrees: usize) -> Self {
        let threshold = standard_threshold(target);
        let law = match target.kind {
            Kind::Clusters { positive_share: share } => {
                let odds = (share / (1.0 - share)).sqrt();
                Joint::Points(points(&[odds.recip(), -odds], &[share, 1.0 - share], 0.0))
            }
            _ if degrees <= 2 => Joint::Threshold(threshold),
            _ => {
                let Rule { nodes, weights } = Rule::new(SIGNAL_KNOTS.to_vec(), [threshold]);
                let masses: Vec<f64> =
                    nodes.iter().zip(weights).map(|(&node, weight)| weight * density(node)).collect();
                Joint::Points(points(&nodes, &masses, threshold))
            }
        };
        Self { law, flips: target.flips }
    }

    pub(super) fn pull(&self, response: Response, state: &State) -> Pull {
        // If the classes are mirror images, one stands for both. The offset then feels no pull.
        if matches!(self.law, Joint::Threshold(0.0)) && state.means[0] == 0.0 {
            let mut pull = Pull::default();
            self.class(1.0, response, state).add_to(&mut pull, 1.0, 2.0);
            pull.along[0] = 0.0;
            return pull;
        }

        let mut pull = Pull::default();
        for label in [1.0, -1.0] {
            self.class(label, response, state).add_to(&mut pull, label, 1.0);
        }
        pull
    }

    pub(super) fn errors(&self, loss: Loss, state: &State) -> Column {
        let classes = [1.0, -1.0].map(|label| self.class(label, Response::new(loss, state.reach), state));
        let mean =
            |of: &dyn Fn(&Margins) -> Vec<f64>| classes.iter().map(|class| dot(&class.masses, &of(&class.rule))).sum();
        let is_wrong = |margin: f64| f64::from(margin < 0.0);

        let test_error = mean(&|rule| mapped(&rule.margins, is_wrong));
        Column {
            test_error,
            training_error: mean(&|rule| mapped(&rule.fitted, is_wrong)),
            training_loss: mean(&|rule| mapped(&rule.fitted, |margin| loss.value(1.0, margin))),
            misclassification: Some(test_error),
        }
    }

    fn class(&self, label: f64, response: Response, state: &State) -> Class {
        match &self.law {
            Joint::Threshold(threshold) => self.class_of_threshold(*threshold, label, response, state),
            Joint::Points(points) => self.class_of_points(points, label, response, state),
        }
    }

    /// Put Q² = m² + s² and z = c + Qζ. Given ζ, ν is normal, and lies A = (mζ − θQ)/s of its deviations above the
    /// threshold θ. With flips f, the label y has the probability P = f + (1 − 2f)·Φ(yA), and
    /// E[ν; y] = (mζP + y·(1 − 2f)·s·φ(A))/Q.
    fn class_of_threshold(&self, threshold: f64, label: f64, response: Response, state: &State) -> Class {
        let offset = state.means[0];
        let total = state.total_deviation();
        let correlation = state.means[1] / total;
        let residual = state.deviation / total;

        // Where the prediction is good, P has a step that is narrower than the law of ζ.
        let mut knots = NORMAL_KNOTS.to_vec();
        if correlation.abs() > residual {
            let of_step = NORMAL_KNOTS.map(|knot| (threshold + residual * knot) / correlation);
            knots.extend(of_step.into_iter().filter(|knot| knot.abs() < NORMAL_REACH));
        }
        let rule = Margins::new(response, knots.iter().map(|knot| label * (offset + total * knot)).collect());

        let standardised = mapped(&rule.margins, |margin| (label * margin - offset) / total);
        let above = mapped(&standardised, |zeta| (correlation * zeta - threshold) / residual);
        let contrast = 1.0 - 2.0 * self.flips;
        let mut either_label = mapped(&standardised, |zeta| density(zeta) / total);
        either_label.iter_mut().zip(&rule.weights).for_each(|(mass, weight)| *mass *= weight);

        let probabilities = above.iter().map(|&above| self.flips + contrast * saturating_cdf(label * above));
        let masses: Vec<f64> = probabilities.zip(&either_label).map(|(probability, mass)| probability * mass).collect();
        let pulled =
            |masses: &[f64]| masses.iter().zip(&rule.pulls).map(|(mass, pull)| mass * pull).collect::<Vec<_>>();

        let mut along = ByDegree::default();
        along[0] = dot(&masses, &rule.pulls);
        along[1] = correlation * dot(&pulled(&masses), &standardised)
            + label * contrast * residual * dot(&pulled(&either_label), &mapped(&above, density));
        Class { rule, masses, along }
    }

    /// Given ν, the margin is normal with the deviation s.
    fn class_of_points(&self, points: &[Point], label: f64, response: Response, state: &State) -> Class {
        let deviation = state.deviation;
        let mass_of = |point: &Point| point.mass * if point.label == label { 1.0 - self.flips } else { self.flips };
        let points: Vec<&Point> = points.iter().filter(|point| mass_of(point) > 0.0).collect();
        let centres: Vec<f64> = points.iter().map(|point| label * dot(&point.hermite, &state.means)).collect();
        let rule = Margins::new(response, covering_knots(&centres, deviation));

        let mut masses = vec![0.0; rule.margins.len()];
        let mut along = ByDegree::default();
        for (point, centre) in points.into_iter().zip(centres) {
            let pull = add_normal(&mut masses, &rule, mass_of(point), centre, deviation);
            along.iter_mut().zip(point.hermite).for_each(|(mean, hermite)| *mean += pull * hermite);
        }
        Class { rule, masses, along }
    }
}

impl Class {
    /// Adds the means over these samples, counted some number of `times`.
    fn add_to(&self, pull: &mut Pull, label: f64, times: f64) {
        add_scaled(&mut pull.along, times * label, &self.along);
        pull.square += times * dot(&self.masses, &mapped(&self.rule.pulls, |pull| pull * pull));
        pull.slope += times * dot(&self.masses, &self.rule.slopes);
    }
}

/// Adds a normal law of this mass to the masses of a rule's nodes, and returns the total pull on it.
fn add_normal(masses: &mut [f64], rule: &Margins, mass: f64, centre: f64, deviation: f64) -> f64 {
    let margins = rule.margins.as_chunks::<NODES>().0;
    let first = margins.partition_point(|panel| panel[NODES - 1] < centre - NORMAL_REACH * deviation);
    let end = margins.partition_point(|panel| panel[0] < centre + NORMAL_REACH * deviation);
    let masses = masses.as_chunks_mut::<NODES>().0;
    let weights = rule.weights.as_chunks::<NODES>().0;
    let pulls = rule.pulls.as_chunks::<NODES>().0;

    let inverse = deviation.recip();
    let mut totals = [0.0; NODES];
    vectorized(
        #[inline(always)]
        || {
            for panel in first..end {
                let mut own = [0.0; NODES];
                for node in 0..NODES {
                    own[node] =
                        mass * inverse * weights[panel][node] * density((margins[panel][node] - centre) * inverse);
                }
                totals = std::array::from_fn(|node| totals[node] + own[node] * pulls[panel][node]);
                masses[panel] = std::array::from_fn(|node| masses[panel][node] + own[node]);
            }
        },
    );
    totals.iter().sum()
}

fn points(values: &[f64], masses: &[f64], threshold: f64) -> Vec<Point> {
    let with_hermite = values.iter().zip(masses).zip(hermite_values(values));
    with_hermite.map(|((value, &mass), hermite)| Point { hermite, mass, label: (value - threshold).signum() }).collect()
}

/// Φ(x), which is not computed where it is 0 or 1 to 2e-19.
fn saturating_cdf(x: f64) -> f64 {
    if x.abs() < NORMAL_REACH { normal_cdf(x) } else { f64::from(x > 0.0) }
}

/// Knots whose panels cover the normal laws of one deviation around some centres.
fn covering_knots(centres: &[f64], deviation: f64) -> Vec<f64> {
    let mut ascending = centres.to_vec();
    ascending.sort_by(f64::total_cmp);

    let mut knots = Vec::new();
    let mut end = f64::NEG_INFINITY;
    for centre in ascending {
        if end < centre - NORMAL_REACH * deviation {
            end = centre - NORMAL_REACH * deviation;
            knots.push(end);
        }
        for _ in 1..NORMAL_KNOTS.len() {
            if end < centre + NORMAL_REACH * deviation {
                end += NORMAL_PANEL * deviation;
                knots.push(end);
            }
        }
    }
    knots
}
