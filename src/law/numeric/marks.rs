//! The neighbourhoods of the marks: the atoms, 0, and the ends of the outline.
//!
//! The equations cannot be solved on a mark, and the density may be infinite there. So a probe on each side moves closer
//! until the mass between the two is what the atom and two power laws explain. Those power laws are then the density.

use super::chart::Chart;
use super::piece::Piece;
use super::probe::Probe;
use super::solver::Solver;
use super::survey::{LEVEL_TOLERANCE, Post};
use super::{Outline, mass_mismatch};
use crate::error::Result;

/// The distances of the first probe that are tried in turn, relative to that of the next mark.
const FIRST_DISTANCES: [f64; 3] = [1e-7, 1e-5, 1e-3];

/// No probe is closer than this share of the outline's width: the equations must be able to square G.
const REACH: f64 = 1e-140;

/// Nor closer than this share of the mark's own magnitude, where the distance would have only a few digits.
const RELATIVE_REACH: f64 = 1e-12;

/// Each move aims to leave this share of the mass between the probe and the mark.
const MASS_LEFT: f64 = 0.03;

/// The least and the greatest share of the distance that a move leaves. From a gap it leaves the greatest.
const DISTANCE_LEFT: [f64; 2] = [1e-40, 1e-3];

/// At the end of the solver's reach, a power law may misjudge the mass that it continues by this share.
const LAST_RESORT: f64 = 0.5;

pub(super) struct Mark {
    pub(super) x: f64,
    /// The mass of the atom there, or 0.
    mass: f64,
}

/// The marks in ascending order. Those that rounding cannot tell apart are one, at the place of the heaviest.
pub(super) fn of(outline: &Outline) -> Vec<Mark> {
    /// Room for the probes on both sides, relative to the marks' magnitude.
    const SEPARATION: f64 = 100.0 * RELATIVE_REACH;

    let masses = outline.atoms.iter().map(|&(_, mass)| mass).chain(std::iter::repeat(0.0));
    let mut marks: Vec<Mark> = outline.marks().zip(masses).map(|(x, mass)| Mark { x, mass }).collect();
    marks.sort_by(|a, b| a.x.total_cmp(&b.x));

    let merge = |run: &[Mark]| {
        let heaviest = run.iter().fold(&run[0], |best, mark| if mark.mass > best.mass { mark } else { best });
        Mark { x: heaviest.x, mass: run.iter().map(|mark| mark.mass).sum() }
    };
    let are_one = |a: &Mark, b: &Mark| b.x - a.x <= SEPARATION * b.x.abs() + f64::EPSILON * outline.width();
    marks.chunk_by(are_one).map(merge).collect()
}

/// What is found around a mark.
pub(super) struct Surroundings {
    /// The probes below the mark, and those above it, each in ascending order.
    pub(super) below: Vec<Post>,
    pub(super) above: Vec<Post>,
    /// The density between the innermost two.
    pub(super) pieces: Vec<Piece>,
    /// Whether the mark turns out to be a point like any other, inside a band or in the empty part of the outline.
    pub(super) is_ordinary: bool,
}

impl Mark {
    /// Explores the mark. The neighbours are the next marks, or none at an end of the outline.
    pub(super) fn explore(&self, solver: Solver, neighbours: [Option<f64>; 2]) -> Result<Surroundings> {
        let [below, above] = neighbours.map(|next| next.map(|next| Side::new(solver, self.x, next)).transpose());
        let mut sides = [below?, above?];

        let correction = loop {
            let [below, above] = &sides;
            let level = |side: &Option<Side>, outside: f64| side.as_ref().map_or(outside, |side| side.level);
            let between = level(above, 1.0) - level(below, 0.0) - self.mass;
            let explained: f64 = sides.iter().flatten().map(Side::mass).sum();
            if (between - explained).abs() <= LEVEL_TOLERANCE {
                break 1.0;
            }

            let moves = sides.iter_mut().flatten().map(|side| side.move_closer(solver));
            if moves.filter(|&has_moved| has_moved).count() == 0 {
                if (between - explained).abs() <= LAST_RESORT * between {
                    break between / explained;
                }
                return Err(mass_mismatch());
            }
        };

        let bridge = if let [Some(below), Some(above)] = &sides { below.bridge(above) } else { None };
        let is_smooth = bridge.is_some();
        let power_laws = || sides.iter().flatten().filter_map(|side| side.piece(correction)).collect();
        let pieces: Vec<Piece> = bridge.map_or_else(power_laws, |piece| vec![piece]);
        let is_ordinary = self.mass == 0.0 && (is_smooth || pieces.is_empty() && self.x != 0.0);

        let [below, mut above] = sides.map(|side| side.map_or(Vec::new(), |side| side.posts));
        above.reverse();
        Ok(Surroundings { below, above, pieces, is_ordinary })
    }
}

/// The approach to a mark from one side.
struct Side {
    mark: f64,
    /// The probes so far, from the furthest to the nearest.
    posts: Vec<Post>,
    nearest: Probe,
    /// The distribution function at the nearest probe.
    level: f64,
    /// The mass between the mark and the nearest probe goes as this power of their distance, if they are in a band.
    exponent: Option<f64>,
    is_stuck: bool,
}

impl Side {
    fn new(solver: Solver, mark: f64, neighbour: f64) -> Result<Self> {
        let at = |share: f64| {
            let distance = (share * (neighbour - mark).abs()).max(RELATIVE_REACH * mark.abs());
            Self::at(solver, mark, solver.probe(mark + distance.copysign(neighbour - mark))?)
        };
        FIRST_DISTANCES[1..].iter().fold(at(FIRST_DISTANCES[0]), |side, &share| side.or_else(|_| at(share)))
    }

    /// The side whose only probe is `nearest`.
    fn at(solver: Solver, mark: f64, nearest: Probe) -> Result<Self> {
        /// The exponent is read between the probe and one that is this many times as far from the mark.
        const BASELINE: f64 = 2.0;

        let mut exponent = None;
        if !nearest.is_in_gap() {
            let further = solver.probe_from(&nearest, None, None, mark + BASELINE * (nearest.x - mark))?;
            let slope = (further.density / nearest.density).ln() / ((further.x - mark) / (nearest.x - mark)).ln();
            exponent = Some(slope + 1.0).filter(|&exponent| exponent > 0.0 && exponent.is_finite());
        }

        let post = Post::new(solver, nearest.clone())?;
        Ok(Self { mark, level: post.level, posts: vec![post], nearest, exponent, is_stuck: false })
    }

    fn distance(&self) -> f64 {
        (self.nearest.x - self.mark).abs()
    }

    /// The mass of the power law between the mark and the nearest probe.
    fn mass(&self) -> f64 {
        self.exponent.map_or(0.0, |exponent| self.nearest.density * self.distance() / exponent)
    }

    /// The power law, with its mass multiplied by `correction` and its density at the probe kept.
    fn piece(&self, correction: f64) -> Option<Piece> {
        let chart = Chart::linear(self.mark, self.nearest.x);
        self.exponent.map(|exponent| Piece::power_law(chart, correction * self.mass(), exponent / correction))
    }

    /// The piece from this side to the `other`, if the density goes on with no sign of a singularity.
    fn bridge(&self, other: &Self) -> Option<Piece> {
        /// A smooth density changes by far less than this share between probes that are so close.
        const FLAT: f64 = 1e-4;

        let is_flat = |side: &Self| side.exponent.is_some_and(|exponent| (exponent - 1.0).abs() < FLAT);
        let [start, end] = [&self.nearest, &other.nearest];
        let is_smooth = is_flat(self) && is_flat(other) && (start.density / end.density - 1.0).abs() < FLAT;
        is_smooth.then(|| Piece::line(Chart::linear(start.x, end.x), start.density, end.density))
    }

    /// Adds a probe that is closer to the mark, unless the solver's reach ends here.
    fn move_closer(&mut self, solver: Solver) -> bool {
        let [least, greatest] = DISTANCE_LEFT;
        let share = self.exponent.map_or(greatest, |exponent| MASS_LEFT.powf(exponent.recip()).clamp(least, greatest));
        let reach = (REACH * solver.outline.width()).max(RELATIVE_REACH * self.mark.abs());
        let distance = (share * self.distance()).max(reach);
        if self.is_stuck || distance > 0.5 * self.distance() {
            return false;
        }

        let x = self.mark + distance.copysign(self.nearest.x - self.mark);
        let probe = solver.probe_from(&self.nearest, None, Some(self.mark), x);
        match probe.and_then(|probe| Self::at(solver, self.mark, probe)) {
            Ok(mut closer) => {
                self.posts.append(&mut closer.posts);
                *self = Self { posts: std::mem::take(&mut self.posts), ..closer };
            }
            Err(_) => self.is_stuck = true,
        }
        !self.is_stuck
    }
}
