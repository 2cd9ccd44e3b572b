//! The integral of a function against the density of one band.
//!
//! In the angle θ of x = start + (end − start)·sin²(θ/2), a density that goes as the square root of the distance to an
//! edge, or as its reciprocal, is smooth. A product of k square Wishart matrices is steeper: its mass within x of 0
//! goes as the (k + 1)-th root of x, and so spreads over hundreds of decades. There the variable is ln x.

use std::f64::consts::PI;

use crate::error::{self, Error, Result};
use crate::quadrature::{FULL_ACCURACY, integrate};

/// The tolerance for a wide band. The density is the result of a solve, and is no smoother than this.
const TOLERANCE: f64 = 100.0 * FULL_ACCURACY;

/// Rounding moves a point by a few units in its last place, which in a narrow band is noise in the density.
const POSITION_NOISE: f64 = 8.0 * f64::EPSILON;

/// A band narrower than this, relative to its place, is taken for a semicircle.
const NARROW: f64 = 1e-7;

/// The first panels of a band that holds all the mass. A lighter band starts with fewer.
const PANELS: f64 = 8.0;

/// An edge's steepness is read between these two distances from it, relative to the band's width.
const STEEPNESS_PROBES: [f64; 2] = [1e-12, 1e-24];

/// Between the probes, the mass next to the edge falls by 1e-6 as a square root, and by 1e-4 as a cube root.
const STEEP: f64 = 1e-5;

/// The angle below which a steep edge is integrated in ln x.
const JOINT: f64 = PI / PANELS;

/// A steep edge is followed until the mass and the integrand, per unit of ln x, are this small.
const NEGLIGIBLE: f64 = 1e-18;

/// The relative error allowed in what is extrapolated beyond the range of `f64`.
const TAIL_TOLERANCE: f64 = 1e-7;

pub(super) struct Band<'a> {
    /// The edge nearer to 0, where a steep edge lies and `f64` is finest.
    start: f64,
    end: f64,
    mass: f64,
    density: &'a dyn Fn(f64) -> f64,
}

impl<'a> Band<'a> {
    pub(super) fn new((low, high): (f64, f64), mass: f64, density: &'a dyn Fn(f64) -> f64) -> Self {
        if low.abs() <= high.abs() {
            Self { start: low, end: high, mass, density }
        } else {
            Self { start: high, end: low, mass, density }
        }
    }

    /// ∫f dμ over the band. `function` is not called closer to a steep edge than `least_distance`.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        if self.width() <= NARROW * self.end.abs() {
            // Rounding blurs the density of so narrow a band, and a semicircle's two Gauss nodes are enough.
            let [left, right] = [1.0, 2.0].map(|thirds| error::finite_at(function, self.at_angle(thirds * PI / 3.0)));
            return Ok(self.mass * left?.midpoint(right?));
        }
        if self.is_steep(least_distance) {
            return self.steep_integral(function, least_distance);
        }

        let panels = (PANELS * self.mass.sqrt()).ceil().max(1.0);
        let angles = (0..=panels as u32).map(|index| f64::from(index) * PI / panels).collect();
        let tolerance = TOLERANCE.max(POSITION_NOISE * self.end.abs() / self.width());
        integrate(|angle| self.per_angle(function, angle), angles, tolerance)
            .map_err(|error| error.relocated(|angle| self.at_angle(angle)))
    }

    fn width(&self) -> f64 {
        (self.end - self.start).abs()
    }

    /// The point that is this `share` of the way from the start to the end.
    fn at_share(&self, share: f64) -> f64 {
        self.start + (self.end - self.start) * share
    }

    fn at_angle(&self, angle: f64) -> f64 {
        self.at_share(share_at(angle))
    }

    /// f·dμ/dθ.
    fn per_angle(&self, function: &dyn Fn(f64) -> f64, angle: f64) -> f64 {
        let x = self.at_angle(angle);
        function(x) * (self.density)(x) * ((x - self.start) * (self.end - x)).max(0.0).sqrt()
    }

    /// dμ/d ln|x − start|.
    fn mass_per_logarithm(&self, x: f64) -> f64 {
        (self.density)(x) * (x - self.start).abs()
    }

    fn is_steep(&self, least_distance: f64) -> bool {
        let [outer, inner] = STEEPNESS_PROBES.map(|share| self.at_share(share));
        (inner - self.start).abs() > least_distance
            && self.mass_per_logarithm(inner) > STEEP * self.mass_per_logarithm(outer)
    }

    /// The integral in a variable that is θ above the joint. Below, it falls by 1 as x − start falls by the factor e.
    fn steep_integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        let at_depth = |depth: f64| self.at_share(share_at(JOINT) * (-depth).exp());
        let per_depth = |depth: f64| function(at_depth(depth)) * self.mass_per_logarithm(at_depth(depth));
        let deepest = (share_at(JOINT) * self.width() / least_distance).ln();

        // Panels of doubling length, until nothing is left or the range of f64 ends.
        let mut edges: Vec<f64> = (1..=PANELS as u32).map(|index| f64::from(index) * JOINT).collect();
        let mut depth = 1.0;
        let mut peak = 0.0_f64;
        let tail = loop {
            edges.insert(0, JOINT - depth);
            let magnitude = per_depth(depth).abs();
            if magnitude.is_infinite() {
                return Err(Error::NotIntegrable { near: self.start });
            }
            peak = peak.max(magnitude);
            if magnitude.is_nan()
                || magnitude <= NEGLIGIBLE * peak && self.mass_per_logarithm(at_depth(depth)) < NEGLIGIBLE
            {
                break Tail::default();
            }
            if depth == deepest {
                break Tail::beyond(depth, per_depth).ok_or(Error::NotIntegrable { near: self.start })?;
            }
            depth = deepest.min(2.0 * depth);
        };

        let integrand = |t: f64| if t < JOINT { per_depth(JOINT - t) } else { self.per_angle(function, t) };
        let point = |t: f64| if t < JOINT { at_depth(JOINT - t) } else { self.at_angle(t) };
        let integral = integrate(integrand, edges, TOLERANCE).map_err(|error| error.relocated(point))?;
        if tail.error > TAIL_TOLERANCE * integral.abs().max(peak) {
            return Err(Error::NotConverged {
                name: "the expectation",
                advice: "too much of it lies closer to an edge than f64 can express; bound the function there",
            });
        }
        Ok(integral + tail.value)
    }
}

/// sin²(θ/2).
fn share_at(angle: f64) -> f64 {
    (0.5 * angle).sin().powi(2)
}

/// The rest of an integral, from a point on to infinity.
#[derive(Default)]
struct Tail {
    value: f64,
    error: f64,
}

impl Tail {
    /// Continues `integrand` from `start` as an exponential, unless it does not decay. The error is what comes of using
    /// the rate that it had one decay length earlier.
    fn beyond(start: f64, integrand: impl Fn(f64) -> f64) -> Option<Self> {
        let last = integrand(start);
        if last == 0.0 {
            return Some(Self::default());
        }

        let rate_at = |t: f64| (integrand(t - 1.0) / integrand(t)).abs().ln();
        let rate = rate_at(start);
        let decays = rate * start > 1.0;
        decays.then(|| {
            let value = last / rate;
            Self { value, error: (value - last / rate_at(start - rate.recip())).abs() }
        })
    }
}
