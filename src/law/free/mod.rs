//! Laws made from atoms by a chain of free maps.
//!
//! Each map sends a point (w, G(w)) of its input's transform to a point (z, G(z)) of its output's, explicitly. So the
//! whole chain is one rational curve u ↦ (z, G), where u is the argument of the innermost transform. The real u at
//! which z moves the right way are the gaps; a density needs one complex root of z(u) = x; and the distribution
//! function is then in closed form.

mod contour;
mod curve;
mod evaluate;
mod gaps;
mod innermost;
mod poisson;
mod series;
mod solve;

use curve::Curve;
pub(super) use curve::Stage;
pub(super) use poisson::Poisson;
use rayon::prelude::*;
pub(super) use series::Series;

use crate::error::{self, Result};

/// A stretch of real u.
type Interval = (f64, f64);

/// The most free maps in a chain.
const MAX_DEPTH: usize = 64;

/// In a chain of unit scale, masses and locations that differ by less than this differ by rounding.
const ROUNDING: f64 = 1e-14;

/// An atom and its pole, or two atoms, are told apart from this distance on. It leaves room for rounding at both.
pub(super) const LEAST_SEPARATION: f64 = 10.0 * ROUNDING;

/// An atom survives a Poisson term if it keeps this share of its mass. The share is also the map's slope at the atom,
/// and so must be clear of the slopes that count as a closed gap.
const LEAST_SURVIVING_SHARE: f64 = 1e-11;

/// From this many innermost atoms on, a contour costs less than quadrature on every band.
const MANY_ATOMS: usize = 32;

/// A law, as the curve of its maps with the gaps, atoms and bands that they leave.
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
    low: Edge,
    high: Edge,
    /// The mass of the bands up to the upper edge.
    cumulative: f64,
    /// The mass of the atoms below the band.
    atoms_below: f64,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    location: f64,
    /// The u of the location.
    parameter: f64,
}

impl Band {
    fn width(&self) -> f64 {
        self.high.location - self.low.location
    }

    fn nearest_edge(&self, x: f64) -> f64 {
        if x - self.low.location < self.high.location - x { self.low.location } else { self.high.location }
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
                let crowded = gaps::crowded(stage, &self.atoms);
                let poles = self.atoms.drain(..).map(|atom| atom.parameter).collect();
                self.push_free(stage, poles, &crowded)?;
            }
            Stage::Poisson(term) => self.add_poisson(term)?,
            Stage::Covariance { ratio } => self.multiply(stage, rank.min(ratio.recip()), rank * ratio)?,
            Stage::Gram { ratio } => self.multiply(stage, (rank / ratio).min(1.0), rank / ratio)?,
        }
        Ok(self)
    }

    /// Appends a free map whose poles are at these u, and finds the bands. The atoms must be those of the result.
    fn push_free(&mut self, stage: Stage, poles: Vec<f64>, crowded: &[Interval]) -> Result<()> {
        self.curve.push(stage);
        error::at_most("the number of free maps in a law", self.curve.depth(), MAX_DEPTH)?;

        self.gaps = gaps::surviving(&self.curve, &self.gaps, poles, crowded);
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
        self.push_free(Stage::Poisson(term), poles, &[])
    }

    /// Applies a covariance or Gram map. The result has the relative `rank`, and `load` is the input's rank over the
    /// number of samples.
    fn multiply(&mut self, stage: Stage, rank: f64, load: f64) -> Result<()> {
        let input_edge = self.bands.first().map(|band| band.low.location);
        let is_edge_exact = self.curve.resolves_zero();

        let crowded = gaps::crowded(stage, &self.atoms);
        // These maps have no pole at an atom at 0.
        let poles = self.atoms.drain(..).filter(|atom| atom.location != 0.0).map(|atom| atom.parameter).collect();
        self.push_free(stage, poles, &crowded)?;

        // The lower edge is 0 where the input's rank equals the number of samples, or where it is the input's own edge
        // and that is 0.
        let lowest = self.bands[0];
        let is_inherited = match input_edge {
            Some(edge) if is_edge_exact && edge > 0.0 => false,
            Some(_) => self.curve.last_slope(lowest.low.parameter).w.abs() < ROUNDING,
            None => false,
        };
        let reaches_zero = is_inherited || (load - 1.0).abs() < ROUNDING || lowest.low.location <= 0.0;
        if reaches_zero {
            self.bands[0].low.location = 0.0;
        }

        let mass = 1.0 - rank;
        if mass > ROUNDING {
            let parameter = if reaches_zero { lowest.low.parameter } else { self.real_parameter(0.0) };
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
        let (_, low_parameter) = below;
        let (high_parameter, _) = above;
        let mut low = self.curve.position(low_parameter);
        let mut high = self.curve.position(high_parameter);

        // Rounding must neither put an atom inside the band nor part it from an edge that it touches.
        let middle = low_parameter.midpoint(high_parameter);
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

        Band {
            low: Edge { location: low, parameter: low_parameter },
            high: Edge { location: high.max(low), parameter: high_parameter },
            cumulative: self.mass_of_bands_below(above),
            atoms_below,
        }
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
        self.bands.iter().map(|band| (band.low.location, band.high.location)).collect()
    }

    /// Whether the density has so much detail that an integral should avoid it.
    pub(super) fn is_costly(&self) -> bool {
        self.curve.atom_count() >= MANY_ATOMS
    }

    pub(super) fn series(&self, order: usize) -> Series {
        self.curve.series(order)
    }
}
