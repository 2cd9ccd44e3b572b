//! The density, the distribution function and the transform of a chain at a given point.
//!
//! Each solves z(u) = x for u. The density is then |Im G(u)|/π, and the mass above x is the curve's closed form.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use num_complex::Complex64;

use super::{Band, Chain, solve};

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

/// Below this share of the distance to an edge, a height's square is lost in rounding, and the curve is linear in it.
const NEAR_AXIS: f64 = 1e-9;

/// The point of the curve at which z is `x`, as nearly as a solve finds it.
struct Solution {
    x: f64,
    u: Complex64,
}

impl Chain {
    /// The number of bands that end at or below `x`, and the band that `x` is inside, if any.
    fn locate(&self, x: f64) -> (usize, Option<&Band>) {
        let index = self.bands.partition_point(|band| band.high.location <= x);
        (index, self.bands.get(index).filter(|band| band.low.location < x))
    }

    /// The u of a point outside the bands.
    pub(super) fn real_parameter(&self, x: f64) -> f64 {
        let (index, _) = self.locate(x);
        let below = index.checked_sub(1).map(|index| self.bands[index].high.parameter);
        solve::in_gap(&self.curve, x, below, self.bands.get(index).map(|band| band.low.parameter))
    }

    pub(in crate::law) fn pdf(&self, x: f64) -> f64 {
        let density = |point: &Solution| {
            let jet = self.curve.at(point.u);

            // Beside an atom at 0, G is nearly real and huge, and xG − 1 has the better imaginary part.
            let imaginary = if self.null_mass() > 0.0 { jet.t.im / point.x } else { jet.g.im };
            imaginary.abs() / PI
        };
        let (_, band) = self.locate(x);
        band.map_or(0.0, |band| self.power_law(band, x, DENSITY_EXPONENTS, density))
    }

    /// The mass of the bands up to `x`.
    pub(in crate::law) fn cdf(&self, x: f64) -> f64 {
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
        let width = band.width();
        let solve = |x: f64| Solution { x, u: solve::in_band(&self.curve, band, x) };
        let is_clear = |point: &Solution| {
            let distance = (point.x - edge).abs();
            distance > INTERIOR * width || (self.curve.at(point.u).z - point.x).l1_norm() < CLEAR * distance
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
    pub(in crate::law) fn stieltjes(&self, z: Complex64) -> Complex64 {
        let (index, band) = self.locate(z.re);
        let nearby = &self.bands[index.saturating_sub(1)..self.bands.len().min(index + 1)];
        let edges = nearby.iter().flat_map(|band| [band.low.location, band.high.location]);
        let clearance = edges.map(|edge| (z.re - edge).abs()).fold(f64::INFINITY, f64::min);

        if z.im > NEAR_AXIS * clearance {
            return self.curve.at(solve::descend(&self.curve, z, 0.0)).g;
        }

        // So close to the axis, one step from it is exact.
        let on_axis =
            band.map_or_else(|| self.real_parameter(z.re).into(), |band| solve::in_band(&self.curve, band, z.re));
        let point = self.curve.at(on_axis);
        if z.im == 0.0 { point.g } else { self.curve.at(on_axis + Complex64::new(0.0, z.im) / point.dz).g }
    }
}
