//! The edges and gaps of a profile's law.
//!
//! Off the support every Gₐ is real, and the distribution function equals the *level* Σ πₐ over the positive Gₐ. So each
//! gap has a pattern of signs of its own, which Re Gₐ also shows on both sides of the gap. Of the 2ᴷ patterns of K blocks,
//! only those that occur along the axis need a look:
//!
//! 1. Probe the positive half of the axis, and halve each interval until its ends differ in at most one sign.
//! 2. Keep halving an interval whose mass spans the level of one of its ends. A probe then lands in the gap, however
//!    narrow it is, or the interval shrinks to nothing.
//! 3. From a probe in a gap, follow the real solution both ways until it ceases to exist. Those are the edges.
//!
//! The law is even, so the negative half mirrors the positive.

use super::dyson::{BEYOND_SUPPORT, Dyson};
use super::row_average;
use crate::error::{Error, Result};
use crate::law::{self, SelfConsistent};

/// No interval keeps more than this share of the axis or of the mass, so that a sign that changes twice is seen.
const COARSEST: f64 = 1.0 / 32.0;
/// The narrowest interval that is probed. Beside a cusp its mass is at the rounding of the distribution function.
const FINEST: f64 = 1e-10;
/// Where an interval is split if the equations cannot be solved at its middle, which then lies next to a cusp.
const OFF_CENTRE: f64 = 0.25;
/// This close to a cusp, rounding can stop Newton's method. A gap that is missed for that reason is narrower still.
const NEAR_CUSP: f64 = 1e-7;
/// How far rounding may leave the distribution function from its level in a gap.
const LEVEL_ROUNDING: f64 = 1e-9;
/// The last stride towards an edge, relative to the edge.
const EDGE_ACCURACY: f64 = 1e-13;

/// A point off the support, with the solution there.
#[derive(Clone)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) g: Vec<f64>,
}

/// A gap on the positive half of the axis.
pub(super) struct Gap {
    pub(super) low: Point,
    pub(super) high: Point,
}

/// The edges on the positive half of the axis.
pub(super) struct Support {
    /// In ascending order.
    pub(super) gaps: Vec<Gap>,
    pub(super) top: Point,
}

/// What the solution shows at one point of the axis.
#[derive(Clone)]
struct Probe {
    x: f64,
    cdf: f64,
    /// Whether each Re Gₐ is positive.
    signs: Vec<bool>,
    level: f64,
}

fn signs(g: &[f64]) -> Vec<bool> {
    g.iter().map(|&g| g > 0.0).collect()
}

impl Support {
    pub(super) fn new(dyson: &Dyson) -> Result<Self> {
        let far = vec![BEYOND_SUPPORT.recip(); dyson.shares.len()];
        let g = dyson.real_solution(&far, BEYOND_SUPPORT)?.ok_or(Error::NotConverged {
            name: "the search for the edge of a profile's law",
            advice: "the blocks' shares or variances may span too many orders of magnitude",
        })?;
        let top = edge(dyson, Point { x: BEYOND_SUPPORT, g }, 0.0)?;

        let highest = Probe { x: top.x, cdf: 1.0, signs: signs(&top.g), level: 1.0 };
        let mut support = Self { gaps: Vec::new(), top };
        let mut intervals = vec![[support.probe(dyson, FINEST)?, highest]];
        while let Some([low, high]) = intervals.pop() {
            if support.may_hide_gap(&low, &high) {
                let mut at = |share: f64| support.probe(dyson, low.x + share * (high.x - low.x));
                match at(0.5).or_else(|_| at(OFF_CENTRE)).or_else(|_| at(1.0 - OFF_CENTRE)) {
                    Ok(middle) => intervals.extend([[low, middle.clone()], [middle, high]]),
                    Err(Error::NotConverged { .. }) if high.x - low.x < NEAR_CUSP => {}
                    Err(error) => return Err(error),
                }
            }
        }

        support.gaps.sort_by(|one, other| one.low.x.total_cmp(&other.low.x));
        Ok(support)
    }

    /// The intervals of the whole support, in ascending order.
    pub(super) fn bands(&self) -> Vec<(f64, f64)> {
        let positive: Vec<f64> = self.gaps.iter().flat_map(|gap| [gap.low.x, gap.high.x]).chain([self.top.x]).collect();
        let edges: Vec<f64> = positive.iter().rev().map(|x| -x).chain(positive.iter().copied()).collect();
        edges.chunks(2).map(|ends| (ends[0], ends[1])).collect()
    }

    /// Solves at `x`, and records the gap that it lies in, if that is a new one.
    fn probe(&mut self, dyson: &Dyson, x: f64) -> Result<Probe> {
        let solution = law::solve(dyson, x.into())?;
        let real: Vec<f64> = solution.iter().map(|g| g.re).collect();
        let signs = signs(&real);
        let level = row_average(&dyson.shares, |block| f64::from(signs[block]));
        let probe = Probe { x, cdf: dyson.cdf(&solution, x.into()), signs, level };

        if (probe.cdf - level).abs() <= LEVEL_ROUNDING
            && self.is_new(&probe.signs)
            && let Some(g) = dyson.real_solution(&real, x)?
        {
            let inside = Point { x, g };
            self.gaps.push(Gap { low: edge(dyson, inside.clone(), 0.0)?, high: edge(dyson, inside, self.top.x)? });
        }
        Ok(probe)
    }

    /// Whether no known stretch off the support has these signs.
    fn is_new(&self, pattern: &[bool]) -> bool {
        self.gaps.iter().map(|gap| &gap.low).chain([&self.top]).all(|point| signs(&point.g) != pattern)
    }

    fn may_hide_gap(&self, low: &Probe, high: &Probe) -> bool {
        let width = high.x - low.x;
        let is_coarse = width > COARSEST * self.top.x || high.cdf - low.cdf > COARSEST;
        let changes = low.signs.iter().zip(&high.signs).filter(|(one, other)| one != other).count();
        let spans_level = |end: &Probe| (low.cdf..=high.cdf).contains(&end.level) && self.is_new(&end.signs);
        width > FINEST && (is_coarse || changes > 1 || spans_level(low) || spans_level(high))
    }
}

/// The last point off the support on the way from `point` to `towards`.
///
/// The signs fix the distribution function, so a stride cannot jump over a band unnoticed. Each stride either halves the
/// next or covers a part of a bounded way, so the walk ends.
fn edge(dyson: &Dyson, mut point: Point, towards: f64) -> Result<Point> {
    let mut stride = 0.5 * (towards - point.x);
    while stride.abs() > EDGE_ACCURACY * point.x.max(FINEST) {
        let x = point.x + stride;
        let is_short_of_goal = (towards - x) * stride > 0.0;
        match if is_short_of_goal { dyson.real_solution(&point.g, x)? } else { None } {
            Some(g) => point = Point { x, g },
            None => stride *= 0.5,
        }
    }
    Ok(point)
}
