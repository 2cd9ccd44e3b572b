//! Distances between two laws, from the difference D = F − G of their distribution functions.
//!
//! The atoms and the edges of both laws cut the line into stretches, on each of which D is continuous. Where neither
//! law has a density D is constant, and where only one has, D is monotone. In general D is replaced by polynomials,
//! whose extrema and roots are cheap to find.

use std::array;
use std::collections::VecDeque;

use rayon::prelude::*;

use super::Law;
use super::interpolant::Interpolant;
use crate::quadrature::{NODES, Panel, RULE, accurate_sum};
use crate::roots;

/// How closely a polynomial must match each distribution function: a tenth of the accuracy that is promised.
const TOLERANCE: f64 = 1e-10;

/// Rounding moves a point by a few units in its last place, which under a high density is noise in the mass.
const POSITION_NOISE: f64 = 4.0 * f64::EPSILON;

/// The most splits in half a stretch. An edge can take some 500 before `f64` ends, and a cusp some 50. The limit keeps
/// noise in a distribution function from being chased for ever.
const MAX_SPLITS: usize = 1 << 14;

/// A polynomial's sign is read at this many steps across its panel. Two roots within one step enclose next to nothing.
const SCAN_STEPS: u32 = 512;

impl Law {
    /// The Kolmogorov distance sup |F − G| between the two distribution functions, to about 1e-9.
    ///
    /// Atoms count as the same only at exactly the same place. [`Spectrum::ks_distance`](crate::Spectrum::ks_distance)
    /// allows for the rounding of eigenvalues.
    ///
    /// ```
    /// use gep::Law;
    ///
    /// let law = Law::semicircle(1.0)?;
    /// assert_eq!(law.ks_distance(&Law::point_mass(0.0)?), 0.5);
    /// let shifted = law.affine(1.0, 1.0)?;
    /// assert!((law.ks_distance(&shifted) - (law.cdf(0.5) - law.cdf(-0.5))).abs() < 1e-9);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn ks_distance(&self, other: &Law) -> f64 {
        largest(self.on_stretches(other, 1, Stretch::largest_gap))
    }

    /// The Wasserstein distance W₁ = ∫|F − G| dx, to about 1e-9 of the width of the two supports.
    ///
    /// ```
    /// let law = gep::Law::marchenko_pastur(2.0)?;
    /// assert!((law.wasserstein_distance(&law.affine(1.0, 0.25)?) - 0.25).abs() < 1e-9);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn wasserstein_distance(&self, other: &Law) -> f64 {
        self.area_between(other, 1, |stretch| stretch.pieces().map(|piece| piece.area()).sum())
    }

    /// ∫|F − G| dx, where `curved_area` gives the part of each stretch on which a law has a density.
    ///
    /// A thread takes at least `batch` stretches at a time.
    pub(crate) fn area_between(&self, other: &Law, batch: usize, curved_area: impl Fn(&Stretch) -> f64 + Sync) -> f64 {
        let area = |stretch: &Stretch| {
            if stretch.is_flat() {
                stretch.difference(stretch.low).abs() * (stretch.high - stretch.low)
            } else {
                curved_area(stretch)
            }
        };
        accurate_sum(self.on_stretches(other, batch, area))
    }

    /// A `quantity` on each stretch, from left to right.
    fn on_stretches<'a>(
        &'a self,
        other: &'a Law,
        batch: usize,
        quantity: impl Fn(&Stretch<'a>) -> f64 + Sync,
    ) -> Vec<f64> {
        let mut cuts = [other.landmarks(), self.landmarks()].concat();
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();

        let on_stretch = |ends: &[f64]| quantity(&Stretch::new(self, other, ends[0], ends[1]));
        cuts.par_windows(2).with_min_len(batch).map(on_stretch).collect()
    }
}

/// An interval with no atom or edge of either law inside.
pub(crate) struct Stretch<'a> {
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// The law of F.
    first: &'a Law,
    /// The law of G.
    second: &'a Law,
    /// G, if it is constant here.
    second_level: Option<f64>,
}

impl<'a> Stretch<'a> {
    fn new(first: &'a Law, second: &'a Law, low: f64, high: f64) -> Self {
        let second_level = (!second.has_density(low, high)).then(|| second.cdf(low));
        Self { low, high, first, second, second_level }
    }

    fn is_flat(&self) -> bool {
        self.second_level.is_some() && !self.first.has_density(self.low, self.high)
    }

    /// D at `x`. At the upper end it is the limit from below.
    #[inline]
    pub(crate) fn difference(&self, x: f64) -> f64 {
        let second = self.second_level.unwrap_or_else(|| self.cdf(self.second, x));
        self.first.cdf(x) - second - self.jump(self.first, x)
    }

    /// A law's distribution function, continuous up to the upper end.
    fn cdf(&self, law: &Law, x: f64) -> f64 {
        law.cdf(x) - self.jump(law, x)
    }

    /// The mass of an atom at `x` that belongs to the next stretch.
    #[inline]
    fn jump(&self, law: &Law, x: f64) -> f64 {
        if x == self.high { law.mass_at(x) } else { 0.0 }
    }

    /// sup |D|.
    fn largest_gap(&self) -> f64 {
        let mut differences = vec![self.difference(self.low), self.difference(self.high)];

        let is_monotone = self.second_level.is_some() || !self.first.has_density(self.low, self.high);
        if !is_monotone {
            for Piece { half, difference } in self.pieces() {
                let extrema = sign_changes(|t| difference.slope(t), &difference.panel);
                differences.extend(extrema.map(|t| self.difference(half.point(t))));
                differences.extend(difference.panel.values);
            }
        }
        largest(differences)
    }

    /// Polynomials that together match D on the whole stretch.
    fn pieces(&self) -> impl Iterator<Item = Piece> {
        let length = 0.5 * self.high - 0.5 * self.low;
        let halves = [Half { end: self.low, length }, Half { end: self.high, length: -length }];
        halves.into_iter().flat_map(|half| self.pieces_on(half))
    }

    /// Halves the panels in t until both F and G are resolved. D alone could hide two steep rises that lie close.
    fn pieces_on(&self, half: Half) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut pending = VecDeque::from([(0.0, 1.0)]);
        let mut splits = 0;
        while let Some((low, high)) = pending.pop_front() {
            let points = Panel::nodes(low, high).map(|t| half.point(t));
            let first = points.map(|x| self.cdf(self.first, x));
            let second = points.map(|x| self.cdf(self.second, x));
            let panel = Panel { low, high, values: array::from_fn(|i| first[i] - second[i]) };

            if splits < MAX_SPLITS && (is_rough(self.first, &points, &first) || is_rough(self.second, &points, &second))
            {
                pending.extend(panel.halves());
                splits += 1;
            } else {
                pieces.push(Piece { half, difference: Interpolant::new(panel) });
            }
        }
        pieces
    }
}

/// Half a stretch, as x = end + length·t² for t in [0, 1]. The square roots at a band's edge are smooth in t.
#[derive(Clone, Copy)]
struct Half {
    end: f64,
    /// Negative for the upper half.
    length: f64,
}

impl Half {
    fn point(self, t: f64) -> f64 {
        self.end + self.length * t * t
    }
}

/// D on one panel of a half, as a polynomial in t.
struct Piece {
    half: Half,
    difference: Interpolant,
}

impl Piece {
    /// ∫|D| dx, with |dx| = 2|length|·t·dt. Between two roots the integrand is a polynomial, and the rule is exact.
    fn area(&self) -> f64 {
        let panel = &self.difference.panel;
        let roots = sign_changes(|t| self.difference.value(t), panel);
        let cuts: Vec<f64> = [panel.low].into_iter().chain(roots).chain([panel.high]).collect();

        let between = |ends: &[f64]| {
            let nodes = Panel::nodes(ends[0], ends[1]);
            (ends[1] - ends[0]) * RULE.sum(|i| nodes[i] * self.difference.value(nodes[i])).abs()
        };
        self.half.length.abs() * cuts.windows(2).map(between).sum::<f64>()
    }
}

/// Whether a polynomial misses a law's distribution function, which has these `levels` at the `points`, by more than
/// rounding explains.
fn is_rough(law: &Law, points: &[f64; NODES], levels: &[f64; NODES]) -> bool {
    let Some(part) = &law.0.continuous else { return false };

    let mass = (levels[NODES - 1] - levels[0]).abs();
    let width = (points[NODES - 1] - points[0]).abs();
    let blur = (POSITION_NOISE * points[0].abs()).max(part.absolute_rounding()).max(f64::MIN_POSITIVE);
    width > blur && RULE.defect(levels) > TOLERANCE + mass * (blur / width)
}

/// The points of a panel at which `function` changes sign, in ascending order.
fn sign_changes(function: impl Fn(f64) -> f64, panel: &Panel) -> impl Iterator<Item = f64> {
    let point = |step: u32| panel.low + panel.width() * f64::from(step) / f64::from(SCAN_STEPS);
    let mut was_negative = function(panel.low) < 0.0;
    (1..=SCAN_STEPS).filter_map(move |step| {
        let is_negative = function(point(step)) < 0.0;
        let has_changed = is_negative != was_negative;
        was_negative = is_negative;
        has_changed.then(|| roots::between(&function, point(step - 1), point(step)))
    })
}

/// The largest magnitude, or 0 if there is none. Unlike `f64::max`, it passes a NaN on.
fn largest(values: Vec<f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}
