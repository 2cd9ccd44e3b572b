//! Laws made from atoms by a chain of free maps.
//!
//! Each map sends a point (w, G(w)) of its input's transform to a point (z, G(z)) of its output's, explicitly. So the
//! whole chain is one rational curve u ↦ (z, G), where u is the argument of the innermost transform. The real u at
//! which z moves the right way are the gaps; a density needs one complex root of z(u) = x; and the distribution
//! function is then in closed form.

mod curve;
mod gaps;
mod poisson;
mod series;
mod solve;

use std::f64::consts::PI;

use curve::Curve;
pub(super) use curve::Stage;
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

/// An atom survives a Poisson term if it keeps this share of its mass. The share is also the map's slope at the atom,
/// and so must be clear of the slopes that count as a closed gap.
const LEAST_SURVIVING_SHARE: f64 = 1e-11;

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
            atoms: atoms.iter().map(|&(location, mass)| Atom { location, mass, parameter: location }).collect(),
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
            if mass > LEAST_SURVIVING_SHARE * atom.mass {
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
        let had_bands = !self.bands.is_empty();
        // These maps have no pole at an atom at 0.
        let poles = self.atoms.drain(..).filter(|atom| atom.location != 0.0).map(|atom| atom.parameter).collect();
        self.push_free(stage, poles)?;

        // The lower edge is 0 where the input's rank equals the number of samples, or where it is the input's own edge
        // and that is 0.
        let lowest = self.bands[0];
        let is_inherited = had_bands && self.curve.last_slope(lowest.parameters.0).0.abs() < ROUNDING;
        let reaches_zero = is_inherited || (load - 1.0).abs() < ROUNDING || lowest.edges.0 <= 0.0;
        if reaches_zero {
            self.bands[0].edges.0 = 0.0;
        }

        let mass = 1.0 - rank;
        if mass > ROUNDING {
            let parameter = if reaches_zero { lowest.parameters.0 } else { self.real_parameter(0.0) };
            self.atoms.push(Atom { location: 0.0, mass, parameter });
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

        // An atom may touch the band, but rounding must not put it inside.
        let middle = parameters.0.midpoint(parameters.1);
        let mut atoms_below = 0.0;
        for atom in &self.atoms {
            if self.curve.orientation() * (atom.parameter - middle) < 0.0 {
                atoms_below += atom.mass;
                low = low.max(atom.location);
            } else {
                high = high.min(atom.location);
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
        let density = |x: f64, u| {
            // Beside an atom at 0, G is nearly real and huge, and xG − 1 has the better imaginary part.
            let point = self.curve.at(u);
            (if self.null_mass() > 0.0 { point.t.im / x } else { point.g.im }).abs() / PI
        };
        self.locate(x).1.map_or(0.0, |band| self.power_law(band, x, (-1.0, 0.5), density))
    }

    /// The mass of the bands up to `x`.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let (index, band) = self.locate(x);
        let before = index.checked_sub(1).map_or(0.0, |index| self.bands[index].cumulative);
        band.map_or(before, |band| {
            let (edge, side) = if band.nearest_edge(x) < x { (before, 1.0) } else { (band.cumulative, -1.0) };
            let from_edge = |_, u| side * (1.0 - band.atoms_below - self.curve.mass_above(u) - edge);
            (edge + side * self.power_law(band, x, (0.0, 1.5), from_edge)).max(before).min(band.cumulative)
        })
    }

    /// `quantity(x, u)` inside a band. Where rounding cannot tell `x` from the edge, it is continued from further in as
    /// a power of the distance, with an exponent in the range that edges can have.
    fn power_law(&self, band: &Band, x: f64, exponents: (f64, f64), quantity: impl Fn(f64, Complex64) -> f64) -> f64 {
        let (edge, width) = (band.nearest_edge(x), band.edges.1 - band.edges.0);
        let solve = |x| solve::in_band(&self.curve, band, x);
        let mut offset = x - edge;
        let u = loop {
            let u = solve(edge + offset);
            let is_clear = || (self.curve.at(u).z - (edge + offset)).l1_norm() < 1e-5 * offset.abs();
            if offset.abs() > 1e-3 * width || is_clear() {
                break u;
            }
            offset = (100.0 * offset.abs()).max(1e-30 * width).copysign(offset);
        };
        if offset == x - edge {
            return quantity(x, u);
        }
        let (near, far) = (quantity(edge + offset, u), quantity(edge + 4.0 * offset, solve(edge + 4.0 * offset)));
        near * ((x - edge) / offset).powf((far / near).log(4.0).min(exponents.1).max(exponents.0))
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
