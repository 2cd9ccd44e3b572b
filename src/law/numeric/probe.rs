//! The law at one point of the real axis.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::solver::{Accuracy, IMAGINARY_NOISE, Solver, Waypoint};
use crate::error::{self, Error, Result};
use crate::law::reciprocal;

/// Where |Im G| is above this share of |G|, it is a density and not the blur that comes of being above the axis.
const CLEAR_DENSITY: f64 = 1e-6;

/// Between two points of a band, this share is enough, if the density is also a fair part of its neighbour's.
const FAINT_DENSITY: f64 = 1e-11;
const FAIR_PART: f64 = 0.1;

/// The blur moves a mass of about |G|·Im z. Above this, as in a very narrow band, it is removed.
const BLURRED_MASS: f64 = 1e-12;

/// The blur is measured by lowering z to this share of its height.
const LOWERING: f64 = 1e-6;

/// The solution just above a real `x`.
#[derive(Clone)]
pub(super) struct Probe {
    pub(super) x: f64,
    pub(super) unknowns: Vec<Complex64>,
    /// Exactly 0 in a gap.
    pub(super) density: f64,
}

impl Probe {
    pub(super) fn is_in_gap(&self) -> bool {
        self.density == 0.0
    }
}

impl Solver<'_> {
    /// The probe at `x`, from far above.
    pub(super) fn probe(&self, x: f64) -> Result<Probe> {
        self.read(x, self.descend(self.lifted(x.into()))?, None)
    }

    /// The probe at `x`, from a `neighbour` if that works. A `guess` at the unknowns is tried first. If the two points
    /// are many times nearer to or further from some `origin`, the way between them is taken in strides.
    pub(super) fn probe_from(
        &self,
        neighbour: &Probe,
        guess: Option<Vec<Complex64>>,
        origin: Option<f64>,
        x: f64,
    ) -> Result<Probe> {
        /// A stride this short, in the logarithm of the distance, fails only at an edge, which it cannot cross.
        const LEAST_STRIDE: f64 = 0.3;

        let z = self.lifted(x.into());
        let from_neighbour = || {
            let Some(origin) = origin else { return self.newton(neighbour.unknowns.clone(), z, Accuracy::Full) };
            let target = (x - origin).abs().ln();
            let path = |place: f64| {
                if place == target { z } else { self.lifted((origin + place.exp().copysign(x - origin)).into()) }
            };
            let start = Waypoint { place: (neighbour.x - origin).abs().ln(), unknowns: neighbour.unknowns.clone() };
            self.follow(&path, start, target, LEAST_STRIDE)
        };
        let expected = guess.is_some().then_some(neighbour.density);
        let unknowns = guess.and_then(|guess| self.newton(guess, z, Accuracy::Full)).or_else(from_neighbour);

        // The branch test is weak on real solutions, so only a descent is trusted to say that a point is in a gap.
        match unknowns.map(|unknowns| self.read(x, unknowns, expected)) {
            Some(Ok(probe)) if !probe.is_in_gap() => Ok(probe),
            _ => self.probe(x),
        }
    }

    /// The distribution function at a probe.
    pub(super) fn level(&self, probe: &Probe) -> Result<f64> {
        let z = self.lifted(probe.x.into());

        // Being above the axis lowers the distribution function by Im z·Re G/π.
        let blur = z.im * self.equations.stieltjes(&probe.unknowns, z).re / PI;
        error::finite("the equations' distribution function", self.equations.cdf(&probe.unknowns, z) + blur)
    }

    /// The probe that a solution gives. Inside a band, a neighbour's density is `expected`.
    fn read(&self, x: f64, unknowns: Vec<Complex64>, expected: Option<f64>) -> Result<Probe> {
        let z = self.lifted(x.into());
        let transform = self.equations.stieltjes(&unknowns, z);
        if !transform.is_finite() {
            return Err(Error::NonFiniteFunction { x, value: transform.l1_norm() });
        }

        let scale = transform.l1_norm() / PI;
        let density = self.blurred_density(transform, z);
        let is_expected = expected.is_some_and(|expected| density > (FAIR_PART * expected).max(FAINT_DENSITY * scale));
        if (is_expected || density > CLEAR_DENSITY * scale) && scale * z.im < BLURRED_MASS {
            return Ok(Probe { x, unknowns, density });
        }

        // In a gap the blur is all there is, and it falls with the height. One more step first clears Im G of Newton's error.
        let density_after_step = |unknowns: &[Complex64], z: Complex64| {
            let next = self.step(unknowns, z)?;
            Some((self.blurred_density(self.equations.stieltjes(&next, z), z), next))
        };
        let (upper, unknowns) = density_after_step(&unknowns, z).unwrap_or((density, unknowns));
        let lower = density_after_step(&unknowns, Complex64::new(x, LOWERING * z.im)).map_or(upper, |(lower, _)| lower);

        let is_in_band = lower > 0.5 * upper && lower > IMAGINARY_NOISE * scale;
        Ok(Probe { x, unknowns, density: if is_in_band { lower } else { 0.0 } })
    }

    /// −Im G/π without the atoms.
    fn blurred_density(&self, transform: Complex64, z: Complex64) -> f64 {
        let atoms: f64 = self.outline.atoms.iter().map(|&(x, mass)| mass * reciprocal(z - x).im).sum();
        (atoms - transform.im) / PI
    }
}
