//! The free sum with a Marchenko–Pastur (free Poisson) term.
//!
//! The term has the free cumulants s·κᵏ⁻² for k ≥ 2, where s is its variance and κ its jump. Centred, its R-transform
//! is R(g) = s·g/(1 − κg), and the map is z = w + R(g), G = g.
//!
//! h = g/(1 − κg) is the transform of another law, with an atom wherever g = 1/κ. So z = w + s·h is the semicircle's
//! map with h for g, and its slope is concave between those poles. An atom of the input is no pole: the term has the
//! relative rank s/κ², takes that much of the atom's mass, and leaves the rest.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::curve::{Jet, half_turns};

/// From this skewness on the term is not centred, but has its null space at 0. An atom at 0 then stays there, where
/// `f64` resolves it best. A less skewed term leaves no atoms, and its mean would dwarf its deviation.
const UNCENTRED_SKEWNESS: f64 = 0.5;

/// Below this |κg|, the closed form of ∫g dR cancels and its power series is summed.
const SERIES_RADIUS: f64 = 0.25;

/// The last power in that series: 0.25²⁸ is below rounding.
const SERIES_DEGREE: u32 = 30;

#[derive(Clone, Copy, Debug)]
pub(in crate::law) struct Poisson {
    variance: f64,
    /// κ, the skewness times the standard deviation. Not zero.
    jump: f64,
    /// 0 or s/κ.
    mean: f64,
}

impl Poisson {
    pub(in crate::law) fn new(deviation: f64, skewness: f64) -> Self {
        let mean = if skewness.abs() < UNCENTRED_SKEWNESS { 0.0 } else { deviation / skewness };
        Self { variance: deviation * deviation, jump: skewness * deviation, mean }
    }

    /// The mean that the map adds. A caller who wants a centred term subtracts it afterwards.
    pub(in crate::law) fn mean(self) -> f64 {
        self.mean
    }

    /// The term's rank as a share of the dimension, if that is below 1.
    pub(super) fn rank(self) -> f64 {
        self.variance / (self.jump * self.jump)
    }

    /// The distance from a lone atom of this `mass` to its pole, near which the mass that it loses ends up.
    pub(super) fn displacement(self, mass: f64) -> f64 {
        self.jump.abs() * mass
    }

    /// A bound on |x| in the term's support.
    pub(super) fn radius(self) -> f64 {
        self.mean.abs() + self.jump.abs() + 2.0 * self.variance.sqrt()
    }

    pub(super) fn cumulant(self, order: i32) -> f64 {
        match order {
            0 => 0.0,
            1 => self.mean,
            _ => self.variance * self.jump.powi(order - 2),
        }
    }

    /// 1 − κg, which is zero at the map's poles.
    pub(super) fn denominator(self, g: Complex64) -> Complex64 {
        1.0 - self.jump * g
    }

    #[inline]
    pub(super) fn apply(self, input: Jet) -> Jet {
        let Jet { z: w, dz: dw, g, dg, t, dt } = input;
        let inverse = self.denominator(g).inv();
        let h = g * inverse;
        let dh = dg * inverse * inverse;
        let dz = dw + self.variance * dh;

        // zG − 1 gains g·R. With the mean, R = mean/(1 − κg), and so g·R = mean·h is finite at an atom.
        if self.mean == 0.0 {
            let r = self.variance * h;
            Jet { z: w + r, dz, g, dg, t: t + g * r, dt: dt + dg * r + self.variance * g * dh }
        } else {
            Jet { z: w + self.mean * inverse, dz, g, dg, t: t + self.mean * h, dt: dt + self.mean * dh }
        }
    }

    /// What the map adds to the mass above a point: Im ∫g dR/π, on the side of the axis where Im g ≤ 0.
    ///
    /// With y = κg, ∫g dR = (s/κ²)·(y/(1 − y) + ln(1 − y)) = s·g²·Σ (1 − 1/n)·yⁿ⁻², over n ≥ 2.
    pub(super) fn mass_gained(self, g: Complex64) -> f64 {
        let g = Complex64::new(g.re, -g.im.abs());
        let y = self.jump * g;

        if y.norm() < SERIES_RADIUS {
            let coefficients = (2..=SERIES_DEGREE).rev().map(|n| 1.0 - f64::from(n).recip());
            let series = coefficients.fold(Complex64::ZERO, |sum, coefficient| sum * y + coefficient);
            return self.variance * (g * g * series).im / PI;
        }

        let denominator = self.denominator(g);
        let fraction = y.im.abs() / denominator.norm_sqr();
        self.rank().copysign(self.jump) * (half_turns(denominator) - fraction / PI)
    }
}
