//! The moments of the three laws, integrated once from their densities.

use std::sync::LazyLock;

use super::{Class, TracyWidom};
use crate::quadrature::GaussLegendre;

/// Beyond this distance from 0, every density is below 1e-19.
const REACH: i32 = 16;

/// This many nodes on each unit interval integrate the densities to rounding.
const NODES: usize = 16;

pub(super) struct Moments {
    pub(super) mean: f64,
    pub(super) variance: f64,
    pub(super) skewness: f64,
}

pub(super) fn of(class: Class) -> &'static Moments {
    static MOMENTS: LazyLock<[Moments; 3]> = LazyLock::new(|| Class::ALL.map(integrate));

    &MOMENTS[class as usize]
}

fn integrate(class: Class) -> Moments {
    let law = TracyWidom { class };
    let rule = GaussLegendre::<NODES>::new();
    let starts = (-REACH..REACH).map(f64::from);
    let points: Vec<f64> = starts.flat_map(|start| rule.nodes_on(start, start + 1.0)).collect();

    // The rule's weights are for an interval of length 2.
    let weights = rule.weights.iter().cycle().map(|weight| weight / 2.0);
    let masses: Vec<f64> = points.iter().zip(weights).map(|(&x, weight)| weight * law.pdf(x)).collect();
    let moment = |order: i32, centre: f64| -> f64 {
        points.iter().zip(&masses).map(|(x, mass)| mass * (x - centre).powi(order)).sum()
    };

    let mean = moment(1, 0.0);
    let variance = moment(2, mean);
    Moments { mean, variance, skewness: moment(3, mean) / variance.powf(1.5) }
}
