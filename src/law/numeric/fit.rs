//! One attempt at a piece.
//!
//! The density is solved for at 15 nodes, each from the solutions before it. If the polynomial through them is converging
//! fast enough, the nodes are doubled, at most twice. Otherwise the stretch is to be split.

use super::chart::Chart;
use super::piece::{MAX_NODES, Piece};
use super::polynomial::Polynomial;
use super::probe::Probe;
use super::solver::{Solver, Waypoint, predict};
use crate::error::Result;

const FIRST_NODES: usize = 15;

/// The defect allowed, relative to the least density of the piece. The error is usually far below the defect.
const TOLERANCE: f64 = 1e-9;

/// A mass that is too small to chase.
pub(super) const NEGLIGIBLE_MASS: f64 = 1e-12;

/// Rounding moves a node by a few units in its last place, which is noise in the density.
pub(super) const POSITION_NOISE: f64 = 16.0 * f64::EPSILON;

/// The number of solutions from which a guess is made ahead of them all, and between them.
const EXTRAPOLATED_FROM: usize = 5;
const INTERPOLATED_FROM: usize = 10;

pub(super) struct Attempt {
    /// The piece, if the polynomial has converged.
    pub(super) piece: Option<Piece>,
    /// Where to split the stretch otherwise: in a gap if a node has met one.
    pub(super) split: Probe,
}

/// Tries to write the density on a `chart` as s^`power` times a polynomial. `end` is the probe at the chart's end.
pub(super) fn attempt(solver: Solver, chart: Chart, power: f64, end: &Probe) -> Result<Attempt> {
    // At an edge the unknowns are smooth in √s.
    let place_of = |s: f64| if power == 0.0 { s } else { s.sqrt() };
    let mut waypoints = vec![Waypoint { place: 1.0, unknowns: end.unknowns.clone() }];
    let mut probes: Vec<Probe> = Vec::new();

    loop {
        let is_first = probes.is_empty();
        let count = if is_first { FIRST_NODES } else { 2 * probes.len() + 1 };
        let mut earlier = std::mem::take(&mut probes).into_iter();
        for (index, s) in Polynomial::nodes(count).enumerate() {
            if let Some(probe) = (index % 2 == 1).then(|| earlier.next()).flatten() {
                probes.push(probe);
                continue;
            }

            let place = place_of(s);
            let mut nearest: Vec<&Waypoint> = waypoints.iter().collect();
            nearest.sort_by(|a, b| (a.place - place).abs().total_cmp(&(b.place - place).abs()));
            nearest.truncate(if is_first { EXTRAPOLATED_FROM } else { INTERPOLATED_FROM });
            let guess = (nearest.len() > 1).then(|| predict(&nearest, place));

            let probe = solver.probe_from(probes.last().unwrap_or(end), guess, chart.origin, chart.point(s))?;
            if probe.is_in_gap() {
                return Ok(Attempt { piece: None, split: probe });
            }
            waypoints.push(Waypoint { place, unknowns: probe.unknowns.clone() });
            probes.push(probe);
        }

        let value = |(probe, s): (&Probe, f64)| probe.density * chart.stretch(probe.x) / s.powf(power);
        let values: Vec<f64> = probes.iter().zip(Polynomial::nodes(count)).map(value).collect();
        let polynomial = Polynomial::through(&values);
        let largest = values.iter().copied().fold(0.0, f64::max);
        let defect = polynomial.defect() / largest;
        let allowed = allowed_defect(chart, &values) / largest;

        // Each doubling of the nodes about squares the defect.
        let is_hopeless = count == MAX_NODES || defect.powi(((MAX_NODES + 1) / (count + 1)) as i32) > allowed;
        if defect <= allowed || is_hopeless {
            // What spoils a piece at an edge is usually close to the edge.
            let split = probes.swap_remove(if power == 0.0 { count / 2 } else { 3 * count / 4 });
            return Ok(Attempt { piece: (defect <= allowed).then(|| Piece::new(chart, power, polynomial)), split });
        }
    }
}

/// The defect at which a polynomial through these `values` is good enough, or as good as rounding lets it be.
fn allowed_defect(chart: Chart, values: &[f64]) -> f64 {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let blur = |(value, s): (&f64, f64)| {
        let x = chart.point(s);
        let length = chart.origin.map_or(chart.width(), |origin| (x - origin).abs());
        value * POSITION_NOISE * x.abs() / length
    };
    let noise = values.iter().zip(Polynomial::nodes(values.len())).map(blur).fold(0.0, f64::max);
    TOLERANCE * least + NEGLIGIBLE_MASS + noise
}
