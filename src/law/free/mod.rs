//! Laws made from atoms by a chain of free maps.
//!
//! Each map sends a point (w, G(w)) of its input's transform to a point (z, G(z)) of its output's, explicitly. So the
//! whole chain is one rational curve u ↦ (z, G), where u is the argument of the innermost transform. The real u at
//! which z moves the right way are the gaps; a density needs one complex root of z(u) = x; and the distribution
//! function is then in closed form.

mod curve;
mod gaps;
mod series;
mod solve;

use std::f64::consts::PI;

use curve::Curve;
pub(super) use curve::Stage;
use num_complex::Complex64;
use rayon::prelude::*;
pub(super) use series::Series;

use crate::error::{self, Result};

/// A stretch of real u.
type Interval = (f64, f64);

/// The most free maps in a chain.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Chain {
    curve: Curve,
    /// The u that map to the outside of the bands, in ascending order.
    gaps: Vec<Interval>,
    /// The atoms, as (location, mass, u).
    atoms: Vec<(f64, f64, f64)>,
    bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug)]
struct Band {
    edges: (f64, f64),
    /// The u of the lower and of the upper edge.
    parameters: (f64, f64),
    /// The mass of the bands up to the upper edge.
    cumulative: f64,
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
            atoms: atoms.iter().map(|&(x, mass)| (x, mass, x)).collect(),
            bands: Vec::new(),
        }
    }

    /// Applies one more map. After an affine one the result serves only as the input of the next.
    pub(super) fn then(mut self, stage: Stage) -> Result<Self> {
        let (null_mass, had_bands) = (self.null_mass(), !self.bands.is_empty());
        self.curve.push(stage);
        error::at_most("the number of free maps in a law", self.curve.depth(), MAX_DEPTH)?;
        let rank = match stage {
            Stage::Affine { scale, shift } => {
                self.atoms.iter_mut().for_each(|atom| atom.0 = scale * atom.0 + shift);
                return Ok(self);
            }
            Stage::Semicircle { .. } => None,
            Stage::Covariance { ratio } => Some(((1.0 - null_mass).min(ratio.recip()), (1.0 - null_mass) * ratio)),
            Stage::Gram { ratio } => Some((((1.0 - null_mass) / ratio).min(1.0), (1.0 - null_mass) / ratio)),
        };
        // A multiplicative map has no pole at an atom at 0.
        let poles = self.atoms.iter().filter(|atom| rank.is_none() || atom.0 != 0.0).map(|atom| atom.2).collect();
        self.gaps = gaps::surviving(&self.curve, &self.gaps, poles);
        self.atoms.clear();
        self.find_bands();
        if let Some((rank, load)) = rank {
            // The lower edge is 0 where the input's rank equals the number of samples, or where it is the input's own
            // edge and that is 0.
            let is_inherited = had_bands && self.curve.last_slope(self.bands[0].parameters.0).0.abs() < 1e-14;
            let lowest = &mut self.bands[0].edges.0;
            *lowest = if is_inherited || (load - 1.0).abs() < 1e-14 { 0.0 } else { lowest.max(0.0) };
            if rank < 1.0 - 1e-14 {
                self.atoms.push((0.0, 1.0 - rank, self.real_parameter(0.0)));
                self.bands.iter_mut().for_each(|band| band.cumulative -= 1.0 - rank);
            }
        }
        Ok(self)
    }

    fn find_bands(&mut self) {
        let mut gaps = self.gaps.clone();
        if self.curve.orientation() < 0.0 {
            gaps = gaps.iter().rev().map(|&(high, low)| (low, high)).collect();
        }
        let band = |pair: &[Interval]| {
            let (parameters, next) = ((pair[0].1, pair[1].0), pair[1]);
            let above = if next.1.is_finite() { self.curve.mass_above(next.0.midpoint(next.1).into()) } else { 0.0 };
            let (low, high) = (self.curve.position(parameters.0), self.curve.position(parameters.1));
            Band { edges: (low, high.max(low)), parameters, cumulative: 1.0 - above }
        };
        self.bands = gaps.par_windows(2).with_min_len(16).map(band).collect();
    }

    /// The mass of the atom at 0.
    pub(super) fn null_mass(&self) -> f64 {
        self.atoms.iter().find(|atom| atom.0 == 0.0).map_or(0.0, |atom| atom.1)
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
            (if self.atoms.is_empty() { point.g.im } else { point.t.im / x }).abs() / PI
        };
        self.locate(x).1.map_or(0.0, |band| self.power_law(band, x, (-1.0, 0.5), density))
    }

    /// The mass of the bands up to `x`.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let (index, band) = self.locate(x);
        let before = index.checked_sub(1).map_or(0.0, |index| self.bands[index].cumulative);
        band.map_or(before, |band| {
            let (edge, side) = if band.nearest_edge(x) < x { (before, 1.0) } else { (band.cumulative, -1.0) };
            let from_edge = |_, u| side * (1.0 - self.null_mass() - self.curve.mass_above(u) - edge);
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
