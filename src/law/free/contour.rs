//! The integral of a smooth function, without a visit to each band.
//!
//! A law made from a thousand atoms may have hundreds of bands, and each value of its density is a solve. But where f
//! is a polynomial p to rounding, ∫f dμ = ∮p(z)G(z)dz/(2πi) around the support, and away from the axis G is smooth.
//!
//! With the support scaled to [−1, 1], p is a Chebyshev series and the contour is the ellipse z = cos(θ − iη). The
//! trapezoidal rule in θ, on M points, has an error near exp(−η(M − degree)).

use std::f64::consts::PI;

use num_complex::Complex64;
use rayon::prelude::*;

use super::Chain;
use crate::linalg::largest_magnitude;
use crate::quadrature::accurate_sum;

/// The numbers of Chebyshev nodes that are tried. The last is enough for x¹⁰⁰⁰.
const NODE_COUNTS: [usize; 5] = [32, 64, 128, 256, 512];

/// A coefficient below this, relative to the largest |f|, is rounding.
const ROUNDING: f64 = 2e-15;

/// How closely p must match f in the bands, relative to the largest |f|.
const MATCH: f64 = 1e-13;

/// p is compared with f at this many points in each band, and at `SHARED_CHECKS` more, which bands share by width.
const CHECKS_PER_BAND: usize = 16;
const SHARED_CHECKS: f64 = 1024.0;

/// ∫|f| dμ is estimated on one slice of each band and this many more, which bands share by width.
const SHARED_SLICES: f64 = 32.0;

/// The error here is relative to the largest |f|. That may be this many times ∫|f| dμ.
const MAX_PEAK_RATIO: f64 = 1e4;

/// η times the degree. On the ellipse p is at most e² times larger than on the axis.
const GROWTH: f64 = 2.0;

/// The points on the upper half of the ellipse, per degree: η(M − degree) is then 38, and exp(−38) is below rounding.
const POINTS_PER_DEGREE: usize = 10;

/// A polynomial, as a Chebyshev series on `centre` ± `radius`.
struct Chebyshev {
    centre: f64,
    radius: f64,
    coefficients: Vec<f64>,
    /// The largest |f| at the nodes.
    peak: f64,
}

impl Chebyshev {
    /// Interpolates `function` on `count` nodes, if it is finite there and the last quarter of the series is rounding.
    fn fit(function: &dyn Fn(f64) -> f64, (low, high): (f64, f64), count: usize) -> Option<Self> {
        let centre = low.midpoint(high);
        let radius = 0.5 * (high - low);

        // Node j has the angle (2j + 1)π/(2·count), so all multiples of these angles are in one table.
        let cosines: Vec<f64> = (0..4 * count).map(|index| (index as f64 * PI / (2 * count) as f64).cos()).collect();
        let values: Vec<f64> = (0..count).map(|j| function(centre + radius * cosines[2 * j + 1])).collect();
        let coefficient = |degree: usize| {
            let weight = if degree == 0 { 1.0 } else { 2.0 } / count as f64;
            let terms = values.iter().enumerate().map(|(j, value)| value * cosines[degree * (2 * j + 1) % (4 * count)]);
            weight * accurate_sum(terms)
        };
        let mut coefficients: Vec<f64> = (0..count).map(coefficient).collect();
        if !coefficients.iter().all(|coefficient| coefficient.is_finite()) {
            return None;
        }

        let peak = largest_magnitude(&values);
        let degree = coefficients.iter().rposition(|coefficient| coefficient.abs() > ROUNDING * peak)?;
        coefficients.truncate(degree + 1);
        (4 * degree < 3 * count).then_some(Self { centre, radius, coefficients, peak })
    }

    /// p(z), by Clenshaw's recurrence bₖ = cₖ + 2t·bₖ₊₁ − bₖ₊₂.
    fn at(&self, z: Complex64) -> Complex64 {
        let t = (z - self.centre) / self.radius;
        let mut latest = Complex64::ZERO;
        let mut earlier = Complex64::ZERO;
        for coefficient in self.coefficients.iter().rev() {
            (latest, earlier) = (coefficient + 2.0 * t * latest - earlier, latest);
        }
        latest - t * earlier
    }
}

impl Chain {
    /// ∫f dμ over the bands, if f is smooth enough across the whole support for a contour to give it.
    pub(in crate::law) fn smooth_integral(&self, function: &dyn Fn(f64) -> f64) -> Option<f64> {
        let locations = || self.atoms.iter().map(|atom| atom.location);
        let low = locations().fold(self.bands.first()?.low.location, f64::min);
        let high = locations().fold(self.bands.last()?.high.location, f64::max);

        let polynomial = NODE_COUNTS.into_iter().find_map(|count| Chebyshev::fit(function, (low, high), count))?;
        if !self.can_replace(function, &polynomial) {
            return None;
        }

        let of_atoms = accurate_sum(self.atoms().map(|(location, mass)| mass * polynomial.at(location.into()).re));
        Some(self.around_support(&polynomial) - of_atoms).filter(|integral| integral.is_finite())
    }

    /// Whether the `polynomial` matches `function` in every band, and is not huge where there is little mass.
    fn can_replace(&self, function: &dyn Fn(f64) -> f64, polynomial: &Chebyshev) -> bool {
        let matches = |x: f64| (function(x) - polynomial.at(x.into()).re).abs() <= MATCH * polynomial.peak;

        let mut absolute_integral = 0.0;
        let mut mass_before = 0.0;
        for band in &self.bands {
            let width = band.width();
            let share = width / (2.0 * polynomial.radius);
            let point = |index: usize, count: usize| band.low.location + width * index as f64 / count as f64;

            // The edges are among the points, so that no jump lies outside them all.
            let checks = CHECKS_PER_BAND + (SHARED_CHECKS * share) as usize;
            if !(0..=checks).all(|index| matches(point(index, checks))) {
                return false;
            }

            let slices = 1 + (SHARED_SLICES * share) as usize;
            for slice in 1..=slices {
                let mass = if slice == slices { band.cumulative } else { self.cdf(point(slice, slices)) };
                absolute_integral += function(point(2 * slice - 1, 2 * slices)).abs() * (mass - mass_before);
                mass_before = mass;
            }
        }
        polynomial.peak <= MAX_PEAK_RATIO * absolute_integral
    }

    /// ∮p(z)G(z)dz/(2πi). The lower half of the contour mirrors the upper one.
    fn around_support(&self, polynomial: &Chebyshev) -> f64 {
        let length = polynomial.coefficients.len();
        let points = POINTS_PER_DEGREE * length;
        let term = |index: usize| {
            let angle = Complex64::new((index as f64 + 0.5) * PI / points as f64, -GROWTH / length as f64);
            let z = polynomial.centre + polynomial.radius * angle.cos();
            let dz = -polynomial.radius * angle.sin();
            (polynomial.at(z) * self.stieltjes(z) * dz).im
        };
        let terms: Vec<f64> = (0..points).into_par_iter().with_min_len(16).map(term).collect();
        accurate_sum(terms) / points as f64
    }
}
