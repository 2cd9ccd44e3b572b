//! A quadrature rule in the margin t = y·z of a label ±1, with the pull of the loss at each node.
//!
//! The pull is ρ = y·r, and u = t + ρ is the margin after training.
//!
//! | Loss | ρ |
//! |---|---|
//! | square | V·(1 − t)/(1 + V) |
//! | Huber | that, clipped to ±V·threshold |
//! | hinge | 1 − t, clipped to [0, V] |
//! | logistic | V/(1 + eᵘ) |
//!
//! The logistic pull is explicit in u and not in t, so its panels lie in u. All panels end where the pull has a kink,
//! and where either margin changes sign.

use std::sync::LazyLock;

use crate::activation::exp;
use crate::learning::Loss;
use crate::linalg::{map_into, vectorized};
use crate::quadrature::GaussLegendre;

/// A panel of this many nodes integrates a normal density over 4.5 standard deviations to 1e-15.
pub(super) const NODES: usize = 16;
static RULE: LazyLock<GaussLegendre<NODES>> = LazyLock::new(GaussLegendre::new);

/// The panels that cover a normal law, in its standard deviations. It has a mass of 2e-19 beyond them.
pub(super) const NORMAL_KNOTS: [f64; 5] = [-9.0, -4.5, 0.0, 4.5, 9.0];

/// The logistic pull has poles at u = ±iπ, so its panels are no wider than this.
const LOGISTIC_PANEL: f64 = 3.0;
/// Beyond this margin the logistic function is 0 or 1 to the last digit.
const LOGISTIC_REACH: f64 = 36.0;
/// Newton's method for u gains at least 1 a step, and starts at most ln V away.
const INVERSION_STEPS: usize = 800;

/// Nodes with their weights.
#[derive(Default)]
pub(super) struct Rule {
    pub(super) nodes: Vec<f64>,
    pub(super) weights: Vec<f64>,
}

impl Rule {
    /// Gauss–Legendre panels between the least and the greatest of the `knots`, cut at those and at the `cuts`.
    pub(super) fn new(mut knots: Vec<f64>, cuts: impl IntoIterator<Item = f64>) -> Self {
        let low = knots.iter().copied().fold(f64::INFINITY, f64::min);
        let high = knots.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        knots.extend(cuts.into_iter().filter(|&cut| low < cut && cut < high));
        knots.sort_by(f64::total_cmp);
        knots.dedup();

        let capacity = NODES * knots.len();
        let mut rule = Self { nodes: Vec::with_capacity(capacity), weights: Vec::with_capacity(capacity) };
        for panel in knots.windows(2) {
            rule.nodes.extend(RULE.nodes_on(panel[0], panel[1]));
            rule.weights.extend(RULE.weights.map(|weight| weight * 0.5 * (panel[1] - panel[0])));
        }
        rule
    }
}

/// How a loss pulls on a margin.
#[derive(Clone, Copy, Debug)]
pub(super) enum Response {
    /// ρ = gain·(goal − t), clipped.
    Clipped {
        gain: f64,
        goal: f64,
        least: f64,
        most: f64,
    },
    Logistic {
        reach: f64,
    },
}

impl Response {
    /// The pull max(−t, 0), which just corrects a wrong sign.
    pub(super) const CORRECTING: Self = Self::Clipped { gain: 1.0, goal: 0.0, least: 0.0, most: f64::INFINITY };

    /// The pull of a hinge whose corner is rounded by a parabola of this width.
    pub(super) fn rounded_hinge(width: f64, reach: f64) -> Self {
        Self::Clipped { gain: reach / (reach + width), goal: 1.0, least: 0.0, most: reach }
    }

    pub(super) fn new(loss: Loss, reach: f64) -> Self {
        let linear_up_to = |most: f64| Self::Clipped { gain: reach / (1.0 + reach), goal: 1.0, least: -most, most };
        match loss {
            Loss::Square => linear_up_to(f64::INFINITY),
            Loss::Huber { threshold } => linear_up_to(reach * threshold),
            Loss::Hinge => Self::rounded_hinge(0.0, reach),
            Loss::Logistic => Self::Logistic { reach },
        }
    }
}

/// The rule, in ascending order of the margin.
pub(super) struct Margins {
    /// t.
    pub(super) margins: Vec<f64>,
    pub(super) weights: Vec<f64>,
    /// ρ.
    pub(super) pulls: Vec<f64>,
    /// −dρ/dt.
    pub(super) slopes: Vec<f64>,
    /// u.
    pub(super) fitted: Vec<f64>,
}

impl Margins {
    /// The rule for a density of t that is smooth between these knots, and negligible beyond them.
    pub(super) fn new(response: Response, knots: Vec<f64>) -> Self {
        match response {
            Response::Clipped { gain, goal, least, most } => {
                let fitted_is_zero = (-gain * goal / (1.0 - gain)).max(-most);
                let cuts = [goal - most / gain, goal - least / gain, 0.0, fitted_is_zero];
                let Rule { nodes: margins, weights } = Rule::new(knots, cuts);

                let free_pull = |margin: f64| gain * (goal - margin);
                let pulls = mapped(&margins, |margin| free_pull(margin).max(least).min(most));
                let slopes =
                    mapped(&margins, |margin| if (least..most).contains(&free_pull(margin)) { gain } else { 0.0 });
                let fitted = margins.iter().zip(&pulls).map(|(margin, pull)| margin + pull).collect();
                Self { margins, weights, pulls, slopes, fitted }
            }
            Response::Logistic { reach } => Self::logistic(reach, knots),
        }
    }

    fn logistic(reach: f64, knots: Vec<f64>) -> Self {
        let panels_to = |margin: f64| (margin / LOGISTIC_PANEL) as i32;
        let grid = panels_to(-LOGISTIC_REACH)..=panels_to(LOGISTIC_REACH + reach.ln_1p().min(f64::MAX.ln()));
        let cuts = grid.map(|index| f64::from(index) * LOGISTIC_PANEL).chain([logistic_fitted(reach, 0.0)]);
        let knots = knots.into_iter().map(|margin| logistic_fitted(reach, margin)).collect();
        let Rule { nodes: fitted, mut weights } = Rule::new(knots, cuts);

        let [mut margins, mut pulls, mut slopes] = [(); 3].map(|()| vec![0.0; fitted.len()]);
        vectorized(
            #[inline(always)]
            || {
                let outputs = margins.iter_mut().zip(&mut pulls).zip(&mut slopes).zip(&mut weights);
                for ((((margin, pull), slope), weight), &fitted) in outputs.zip(&fitted) {
                    let node = LogisticPull::at(reach, fitted);
                    *margin = fitted - node.pull;
                    *pull = node.pull;
                    *slope = node.curvature / (1.0 + node.curvature);
                    // dt = (1 + curvature)·du.
                    *weight *= 1.0 + node.curvature;
                }
            },
        );
        Self { margins, weights, pulls, slopes, fitted }
    }
}

/// A function of each value.
#[inline(always)]
pub(super) fn mapped(values: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut images = vec![0.0; values.len()];
    map_into(&mut images, values, function);
    images
}

struct LogisticPull {
    /// ρ.
    pull: f64,
    /// −dρ/du.
    curvature: f64,
}

impl LogisticPull {
    #[inline(always)]
    fn at(reach: f64, fitted: f64) -> Self {
        let odds = exp(-fitted.abs());
        let likelier = (1.0 + odds).recip();
        let wrong = if fitted > 0.0 { odds * likelier } else { likelier };
        Self { pull: reach * wrong, curvature: reach * odds * likelier * likelier }
    }
}

/// The u with u − ρ(u) = t. That function is convex below 0 and concave above, so Newton's method from 0 is monotone.
fn logistic_fitted(reach: f64, margin: f64) -> f64 {
    let mut fitted = 0.0;
    for _ in 0..INVERSION_STEPS {
        let node = LogisticPull::at(reach, fitted);
        let step = (margin - fitted + node.pull) / (1.0 + node.curvature);
        fitted += step;
        if step.abs()
            <= f64::EPSILON.sqrt() * fitted.abs().min(1.0)
                + f64::EPSILON * (fitted.abs() + margin.abs() / (1.0 + node.curvature))
        {
            break;
        }
    }
    fitted
}
