//! How many labels the features can separate (Candès and Sur).
//!
//! Let the features see a share T of ν's variance. With a standard normal ξ, put
//!
//! ```text
//! z = c + τ·√T·ν + s·ξ,    s² = 1 + τ²·(1 − T).
//! ```
//!
//! The labels are separable while rank/n is above the least E max(−yz, 0)², over τ and over the offset c if that is free.
//! The mean is convex in both. With the pull r = y·max(−yz, 0), its derivatives are
//!
//! ```text
//! −2·E r    in c,        −2·(√T·E[ν·r] − τ·(1 − T)·D)    in τ.
//! ```

use super::labels::Labels;
use super::margins::Response;
use super::signal::ByDegree;
use super::solver::{Pull, State};
use super::sums::Features;
use crate::roots;

/// At this κ every mode that the width allows is learned.
const VANISHING_KAPPA: f64 = 1e-100;
/// A τ of this size means labels that a noiseless direction separates.
const FARTHEST: f64 = 1e6;

/// The number of samples up to which the labels are separable. It may be infinite.
pub(super) fn threshold(features: Features, labels: &Labels) -> f64 {
    let sums = features.at(VANISHING_KAPPA);
    let linear = sums.overlap(1);
    let constant = sums.overlap(0);
    if sums.freedom.rank.is_infinite() {
        return f64::INFINITY;
    }

    // A constant that the features see only in part brings noise with it, just as ν does.
    let pull_at = |tau: f64, offset: f64| {
        let mut means = ByDegree::default();
        means[0] = offset * constant.seen.sqrt();
        means[1] = tau * linear.seen.sqrt();
        let deviation = (1.0 + tau * tau * linear.missed + offset * offset * constant.missed).sqrt();
        labels.pull(Response::CORRECTING, &State { reach: 1.0, means, deviation })
    };
    let best_for = |tau: f64| -> Pull {
        let slope = |offset: f64| {
            let pull = pull_at(tau, offset);
            offset * constant.missed * pull.slope - constant.seen.sqrt() * pull.along[0]
        };
        pull_at(tau, roots::of_increasing(slope, 0.0, 1.0, -FARTHEST..=FARTHEST))
    };

    let slope = |tau: f64| {
        let pull = best_for(tau);
        tau * linear.missed * pull.slope - linear.seen.sqrt() * pull.along[1]
    };
    let tau = roots::of_increasing(slope, 0.0, 1.0, -FARTHEST..=FARTHEST);
    if tau.abs() == FARTHEST { f64::INFINITY } else { sums.freedom.rank / best_for(tau).square }
}
