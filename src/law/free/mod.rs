//! Laws made from atoms by a chain of free maps.
//!
//! Each map sends a point (w, G(w)) of its input's transform to a point (z, G(z)) of its output's, explicitly. So the
//! whole chain is one rational curve u ↦ (z, G), where u is the argument of the innermost transform. The real u at
//! which z moves the right way are the gaps; a density needs one complex root of z(u) = x; and the distribution
//! function is then in closed form.

mod contour;
mod curve;
mod gaps;
mod innermost;
mod poisson;
mod series;
mod solve;

use std::f64::consts::PI;
use std::ops::RangeInclusive;

pub(super) use curve::Stage;
use curve::{Curve, Jet};
use num_complex::Complex64;
pub(super) use poisson::Poisson;
use rayon::prelude::*;
pub(super) use series::Series;

use crate::error::{self, Result};

/// A stretch of real u.
type Interval = (f64, f64);

/// The most free maps in a chain.
const MAX_DEPTH: usize = 64;

/// In a chain of unit size, masses and locations that differ by less than this differ by rounding.
const ROUNDING: f64 = 1e-14;

/// An atom and its pole, or two atoms, are told apart from this distance on. It leaves room for rounding at both.
pub(super) const LEAST_SEPARATION: f64 = 10.0 * ROUNDING;

/// An atom survives a Poisson term if it keeps this share of its mass. The share is also the map's slope at the atom,
/// and so must be clear of the slopes that count as a closed gap.
const LEAST_SURVIVING_SHARE: f64 = 1e-11;

/// From this many innermost atoms on, a contour costs less than quadrature on every band.
const MANY_ATOMS: usize = 32;

/// Beside an edge the density goes as a power of the distance, from the steepest hard edge to a square root.
const DENSITY_EXPONENTS: RangeInclusive<f64> = -1.0..=0.5;
const MASS_EXPONENTS: RangeInclusive<f64> = 0.0..=1.5;

/// A point is clear of an edge if its solve misses it by less than this share of the distance between them.
const CLEAR: f64 = 1e-5;

/// A point this share of the width inside a band is as clear of the edge as any.
const INTERIOR: f64 = 1e-3;

/// From a point that is not clear, the next one tried is this many times further from the edge.
const RETREAT: f64 = 100.0;

/// Beside 0 a point may be hundreds of decades too close. Up to this share of the width, each retreat squares the last.
const LEAPS_END: f64 = 1e-30;

/// Eight leaps cross the range of `f64`, and 14 plain retreats lead on to the interior.
const MAX_RETREATS: usize = 24;

#[derive(Clone, Debug)]
pub(super) struct Chain {
    curve: Curve,
    /// The u that map to the outside of the bands, in ascending order.
    gaps: Vec<Interval>,
    atoms: Vec<Atom>,
    bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug)]
struct Atom {
    location: f64,
    mass: f64,
    /// The u of the location.
    parameter: f64,
    /// Whether the atom lies on the edge of a band. If it survives a map, it still does.
    touches_band: bool,
}

#[derive(Clone, Copy, Debug)]
struct Band {
    edges: (f64, f64),
    /// The u of the lower and of the upper edge.
    parameters: (f64, f64),
    /// The mass of the bands up to the upper edge.
    cumulative: f64,
    /// The mass of the atoms below the band.
    atoms_below: f64,
}

/// The point of the curve at which z is `x`, as nearly as a solve finds it.
struct Solution {
    x: f64,
    u: Complex64,
    jet: Jet,
}

impl Band {
    fn nearest_edge(&self, x: f64) -> f64 {
        if x - self.edges.0 < self.edges.1 - x { self.edges.0 } else { self.edges.1 }
    }
}

impl Chain {
    pub(super) fn discrete(atoms: &[(f64, f64)]) -> Self {
        Self {
            curve: Curve::discrete(atoms),
            gaps: vec![(f64::NEG_INFINITY, f64::INFINITY)],
            atoms: atoms
                .iter()
                .map(|&(location, mass)| Atom { location, mass, parameter: location, touches_band: false })
                .collect(),
            bands: Vec::new(),
        }
    }

    /// Applies one more map. After an affine one the result serves only as the input of the next.
    pub(super) fn then(mut self, stage: Stage) -> Result<Self> {
        let rank = 1.0 - self.null_mass();
        match stage {
            Stage::Affine { scale, shift } => {
                self.curve.push(stage);
                self.atoms.iter_mut().for_each(|atom| atom.location = scale * atom.location + shift);
            }
            Stage::Semicircle { .. } => {
                let poles = self.atoms.drain(..).map(|atom| atom.parameter).collect();
                self.push_free(stage, poles)?;
            }
            Stage::Poisson(term) => self.add_poisson(term)?,
            Stage::Covariance { ratio } => self.multiply(stage, rank.min(ratio.recip()), rank * ratio)?,
            Stage::Gram { ratio } => self.multiply(stage, (rank / ratio).min(1.0), rank / ratio)?,
        }
        Ok(self)
    }

    /// Appends a free map whose poles are at these u, and finds the bands. The atoms must be those of the result.
    fn push_free(&mut self, stage: Stage, poles: Vec<f64>) -> Result<()> {
        self.curve.push(stage);
        error::at_most("the number of free maps in a law", self.curve.depth(), MAX_DEPTH)?;

        self.gaps = gaps::surviving(&self.curve, &self.gaps, poles);
        self.find_bands();
        Ok(())
    }

    fn add_poisson(&mut self, term: Poisson) -> Result<()> {
        let parameters = self.atoms.iter().map(|atom| atom.parameter).collect();
        let mut poles = gaps::poles_of(term, &self.curve, &self.gaps, parameters);

        // No gap reaches across an atom that is used up. Cutting there also covers a pole too close to it to be found.
        for atom in std::mem::take(&mut self.atoms) {
            let mass = atom.mass - term.rank();
            let is_apart = term.displacement(atom.mass) > LEAST_SEPARATION;
            if is_apart && mass > LEAST_SURVIVING_SHARE * atom.mass {
                self.atoms.push(Atom { mass, ..atom });
            } else {
                poles.push(atom.parameter);
            }
        }
        self.push_free(Stage::Poisson(term), poles)
    }

    /// Applies a covariance or Gram map. The result has the relative `rank`, and `load` is the input's rank over the
    /// number of samples.
    fn multiply(&mut self, stage: Stage, rank: f64, load: f64) -> Result<()> {
        let input_edge = self.bands.first().map(|band| band.edges.0);
        let is_edge_exact = self.curve.resolves_zero();

        // These maps have no pole at an atom at 0.
        let poles = self.atoms.drain(..).filter(|atom| atom.location != 0.0).map(|atom| atom.parameter).collect();
        self.push_free(stage, poles)?;

        // The lower edge is 0 where the input's rank equals the number of samples, or where it is the input's own edge
        // and that is 0.
        let lowest = self.bands[0];
        let is_inherited = match input_edge {
            Some(edge) if is_edge_exact && edge > 0.0 => false,
            Some(_) => self.curve.last_slope(lowest.parameters.0).0.abs() < ROUNDING,
            None => false,
        };
        let reaches_zero = is_inherited || (load - 1.0).abs() < ROUNDING || lowest.edges.0 <= 0.0;
        if reaches_zero {
            self.bands[0].edges.0 = 0.0;
        }

        let mass = 1.0 - rank;
        if mass > ROUNDING {
            let parameter = if reaches_zero { lowest.parameters.0 } else { self.real_parameter(0.0) };
            self.atoms.push(Atom { location: 0.0, mass, parameter, touches_band: reaches_zero });
            for band in &mut self.bands {
                band.cumulative -= mass;
                band.atoms_below = mass;
            }
        }
        Ok(())
    }

    fn find_bands(&mut self) {
        // From here on each gap runs from its lower end in z to its upper one.
        let mut gaps = self.gaps.clone();
        if self.curve.orientation() < 0.0 {
            gaps = gaps.iter().rev().map(|&(high, low)| (low, high)).collect();
        }
        self.bands = gaps.par_windows(2).with_min_len(16).map(|pair| self.band_between(pair[0], pair[1])).collect();
    }

    /// The band between two neighbouring gaps.
    fn band_between(&self, below: Interval, above: Interval) -> Band {
        let parameters = (below.1, above.0);
        let mut low = self.curve.position(parameters.0);
        let mut high = self.curve.position(parameters.1);

        // Rounding must neither put an atom inside the band nor part it from an edge that it touches.
        let middle = parameters.0.midpoint(parameters.1);
        let mut atoms_below = 0.0;
        for atom in &self.atoms {
            let reach = if atom.touches_band { LEAST_SEPARATION } else { 0.0 };
            if self.curve.orientation() * (atom.parameter - middle) < 0.0 {
                atoms_below += atom.mass;
                low = if low <= atom.location + reach { atom.location } else { low };
            } else if high >= atom.location - reach {
                high = atom.location;
            }
        }

        Band { edges: (low, high.max(low)), parameters, cumulative: self.mass_of_bands_below(above), atoms_below }
    }

    /// The mass of the bands below a gap.
    fn mass_of_bands_below(&self, (start, end): Interval) -> f64 {
        if end.is_infinite() {
            return 1.0 - self.atoms.iter().map(|atom| atom.mass).sum::<f64>();
        }

        // The gap holds at most one atom, so one of these two points is well clear of it.
        let clearance = |u: f64| self.atoms.iter().map(|atom| (atom.parameter - u).abs()).fold(f64::INFINITY, f64::min);
        let [first, second] = [1.0, 2.0].map(|thirds| start + (end - start) * thirds / 3.0);
        let u = if clearance(first) >= clearance(second) { first } else { second };

        let atoms_below = self.atoms.iter().filter(|atom| self.curve.orientation() * (atom.parameter - u) < 0.0);
        1.0 - self.curve.mass_above(u.into()) - atoms_below.map(|atom| atom.mass).sum::<f64>()
    }

    /// The mass of the atom at 0.
    fn null_mass(&self) -> f64 {
        self.atoms.iter().find(|atom| atom.location == 0.0).map_or(0.0, |atom| atom.mass)
    }

    /// The atoms, as (location, mass).
    pub(super) fn atoms(&self) -> impl Iterator<Item = (f64, f64)> {
        self.atoms.iter().map(|atom| (atom.location, atom.mass))
    }

    pub(super) fn bands(&self) -> Vec<(f64, f64)> {
        self.bands.iter().map(|band| band.edges).collect()
    }

    /// Whether the density has so much detail that an integral should avoid it.
    pub(super) fn is_costly(&self) -> bool {
        self.curve.atom_count() >= MANY_ATOMS
    }

    pub(super) fn series(&self, order: usize) -> Series {
        self.curve.series(order)
    }

    /// The number of bands that end at or below `x`, and the band that `x` is inside, if any.
    fn locate(&self, x: f64) -> (usize, Option<&Band>) {
        let index = self.bands.partition_point(|band| band.edges.1 <= x);
        (index, self.bands.get(index).filter(|band| band.edges.0 < x))
    }

    /// The u of a point outside the bands.
    fn real_parameter(&self, x: f64) -> f64 {
        let index = self.locate(x).0;
        let below = index.checked_sub(1).map(|index| self.bands[index].parameters.1);
        solve::in_gap(&self.curve, x, below, self.bands.get(index).map(|band| band.parameters.0))
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let density = |point: &Solution| {
            // Beside an atom at 0, G is nearly real and huge, and xG − 1 has the better imaginary part.
            let imaginary = if self.null_mass() > 0.0 { point.jet.t.im / point.x } else { point.jet.g.im };
            imaginary.abs() / PI
        };
        self.locate(x).1.map_or(0.0, |band| self.power_law(band, x, DENSITY_EXPONENTS, density))
    }

    /// The mass of the bands up to `x`.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let (index, band) = self.locate(x);
        let before = index.checked_sub(1).map_or(0.0, |index| self.bands[index].cumulative);
        let Some(band) = band else { return before };

        let is_lower = band.nearest_edge(x) < x;
        let at_edge = if is_lower { before } else { band.cumulative };
        let side = if is_lower { 1.0 } else { -1.0 };
        let from_edge = |point: &Solution| side * (1.0 - band.atoms_below - self.curve.mass_above(point.u) - at_edge);
        (at_edge + side * self.power_law(band, x, MASS_EXPONENTS, from_edge)).max(before).min(band.cumulative)
    }

    /// A `quantity` at `x` inside a band. Where rounding cannot tell `x` from the edge, it is continued from further in
    /// as a power of the distance, with an exponent in the range that edges can have.
    fn power_law(
        &self,
        band: &Band,
        x: f64,
        exponents: RangeInclusive<f64>,
        quantity: impl Fn(&Solution) -> f64,
    ) -> f64 {
        let edge = band.nearest_edge(x);
        let width = band.edges.1 - band.edges.0;
        let solve = |x: f64| {
            let u = solve::in_band(&self.curve, band, x);
            Solution { x, u, jet: self.curve.at(u) }
        };
        let is_clear = |point: &Solution| {
            let distance = (point.x - edge).abs();
            distance > INTERIOR * width || (point.jet.z - point.x).l1_norm() < CLEAR * distance
        };

        let mut near = solve(x);
        if is_clear(&near) {
            return quantity(&near);
        }

        let mut offset = x - edge;
        let mut leap = RETREAT;
        for _ in 0..MAX_RETREATS {
            let leapt = (leap * offset.abs()).min(LEAPS_END * width);
            offset = (RETREAT * offset.abs()).max(leapt).copysign(offset);
            leap *= leap;

            near = solve(edge + offset);
            if is_clear(&near) {
                break;
            }
        }

        let far = solve(edge + 4.0 * offset);
        let exponent = (quantity(&far) / quantity(&near)).log(4.0).min(*exponents.end()).max(*exponents.start());
        quantity(&near) * ((x - edge) / offset).powf(exponent)
    }

    /// For Im z ≥ 0.
    pub(super) fn stieltjes(&self, z: Complex64) -> Complex64 {
        let (index, band) = self.locate(z.re);
        let nearby = &self.bands[index.saturating_sub(1)..self.bands.len().min(index + 1)];
        let edges = nearby.iter().flat_map(|band| [band.edges.0, band.edges.1]);
        let clearance = edges.map(|edge| (z.re - edge).abs()).fold(f64::INFINITY, f64::min);
        if z.im > 1e-9 * clearance {
            return self.curve.at(solve::descend(&self.curve, z, 0.0)).g;
        }
        // So close to the axis, one step from it is exact.
        let on_axis =
            band.map_or_else(|| self.real_parameter(z.re).into(), |band| solve::in_band(&self.curve, band, z.re));
        let point = self.curve.at(on_axis);
        if z.im == 0.0 { point.g } else { self.curve.at(on_axis + Complex64::new(0.0, z.im) / point.dz).g }
    }
}
