//! The edge between a point in a band and a point in a gap.
//!
//! At a square-root edge x is a smooth function of ρ², and at a hard edge of ρ⁻². So the last three densities inside the
//! band give an estimate, and the next probe goes most of the way to it. Where that fails, the bracket is halved.

use super::chart::Chart;
use super::fit::NEGLIGIBLE_MASS;
use super::probe::Probe;
use super::solver::Solver;
use crate::error::{Error, Result};

/// The share of the way to the estimate that the next probe leaves, so that it stays inside the band.
const MARGIN: f64 = 0.03;

/// Two estimates in a row must agree to this share of the distance covered. The later one is far better still.
const AGREEMENT: f64 = 1e-10;

/// What looks like a hard edge may be rounded off at a much smaller scale, where it still has a fair mass. So it is
/// followed to this distance, relative to its place.
const HARD_REACH: f64 = 1e-9;

/// A bracket this short, relative to its place, is as short as rounding allows.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// The bracket halves at least at every other probe, and reaches rounding in about sixty halvings.
const MAX_PROBES: usize = 200;

pub(super) struct Edge {
    pub(super) x: f64,
    /// The density goes as this power of the distance: ±½, or 0 where it fades away.
    pub(super) power: f64,
    /// The probe in the band that is nearest to the edge.
    pub(super) nearest: Probe,
}

/// An edge between a probe `inside` a band and a point `outside`. `singular` are the known singular points.
pub(super) fn find(solver: Solver, singular: &[f64], inside: &Probe, mut outside: f64) -> Result<Edge> {
    let mut probes = vec![inside.clone()];
    let mut previous: Option<f64> = None;
    let mut was_too_far = false;

    for _ in 0..MAX_PROBES {
        let nearest = &probes[probes.len() - 1];
        let bracket = Chart::avoiding(singular, nearest.x, outside);
        let rounding = ROUNDING * nearest.x.abs();
        let edge = extrapolate(&probes).filter(|edge| (bracket.low()..=bracket.high()).contains(&edge.x));

        let drift = edge.as_ref().zip(previous).map(|(edge, previous)| (edge.x - previous).abs());
        let has_settled = drift.is_some_and(|drift| drift <= AGREEMENT * (nearest.x - inside.x).abs() + rounding);
        let is_fresh = !was_too_far;
        let is_over = bracket.width() <= rounding || nearest.density * bracket.width() <= NEGLIGIBLE_MASS;
        let is_close = |edge: &Edge| edge.power > 0.0 || (edge.x - nearest.x).abs() <= HARD_REACH * edge.x.abs();
        if has_settled && is_fresh && !is_over && edge.as_ref().is_some_and(is_close) {
            return Ok(edge.expect("a drift is measured from an estimate"));
        }
        if is_over {
            return Ok(Edge { x: nearest.x, power: 0.0, nearest: nearest.clone() });
        }

        // Where a density fades away, each estimate lies well beyond the one before.
        let is_converging =
            |edge: &&Edge| is_fresh && drift.is_none_or(|drift| drift < 0.9 * (edge.x - nearest.x).abs());
        let target = edge.as_ref().filter(is_converging).map(|edge| edge.x + MARGIN * (nearest.x - edge.x));
        let probe = solver.probe_from(nearest, None, bracket.origin, target.unwrap_or_else(|| bracket.point(0.5)))?;

        was_too_far = probe.is_in_gap();
        if was_too_far {
            outside = probe.x;
        } else {
            previous = edge.map(|edge| edge.x);
            probes.push(probe);
        }
    }
    Err(Error::NotConverged { name: "the search for an edge", advice: "give the bands in the outline" })
}

/// The edge that the last few probes point to.
fn extrapolate(probes: &[Probe]) -> Option<Edge> {
    let [.., before, nearest] = probes else { return None };
    let power = if nearest.density < before.density { 0.5 } else { -0.5 };
    let last = &probes[probes.len().saturating_sub(3)..];
    let heights: Vec<f64> = last.iter().map(|probe| (probe.density / nearest.density).powf(1.0 / power)).collect();

    // Lagrange's polynomial for x, at height 0.
    let term = |own: usize| {
        let others = (0..last.len()).filter(|&other| other != own);
        (last[own].x - nearest.x)
            * others.map(|other| heights[other] / (heights[other] - heights[own])).product::<f64>()
    };
    Some(Edge { x: nearest.x + (0..last.len()).map(term).sum::<f64>(), power, nearest: nearest.clone() })
}
