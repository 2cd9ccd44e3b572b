//! A user's own equations: with hostile numbers in them, with a wrong outline, and with a faulty part.

use std::f64::consts::PI;

use gep::law::{Outline, SelfConsistent, solve};
use gep::{Complex64, Law};
use proptest::array::uniform2;
use proptest::sample::select;

use super::draws::{hostile, parameter};
use super::soundness::assert_sound_law;
use super::tally::stress;

/// A law that is accepted has the right distribution function to this.
const ACCURACY: f64 = 1e-6;

/// The part of the equations that is multiplied by a hostile factor.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    Start,
    Step,
    Transform,
    Cdf,
}

/// The semicircle, whose transform solves variance·G² − zG + 1 = 0.
#[derive(Clone)]
struct Semicircle {
    variance: f64,
    outline: Outline,
    fault: Fault,
    factor: f64,
}

impl Semicircle {
    fn factor_on(&self, part: Fault) -> f64 {
        if self.fault == part { self.factor } else { 1.0 }
    }

    /// Any law that comes of these equations is the semicircle, however they were spoiled.
    fn assert_is(&self, law: &Law, x: f64) {
        assert_sound_law(law, x, 1.0);
        let distance = law.ks_distance(&Law::semicircle(self.variance).unwrap());
        assert!(distance < ACCURACY, "{law} is off by {distance}");
    }
}

impl SelfConsistent for Semicircle {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![self.factor_on(Fault::Start) * z.finv()]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let g = unknowns[0];
        let step = ((self.variance * g - z) * g + 1.0).fdiv(2.0 * self.variance * g - z);
        Some(vec![self.factor_on(Fault::Step) * step])
    }

    fn stieltjes(&self, unknowns: &[Complex64], _: Complex64) -> Complex64 {
        self.factor_on(Fault::Transform) * unknowns[0]
    }

    fn cdf(&self, unknowns: &[Complex64], _: Complex64) -> f64 {
        let g = unknowns[0];
        self.factor_on(Fault::Cdf) * (1.0 - (g.arg().abs() + 0.5 * (self.variance * g * g).im) / PI)
    }
}

#[test]
fn hostile_scales_and_outlines() {
    let strategy = (parameter(0.1..3.0), uniform2(parameter(2.0..9.0)), uniform2(hostile()));

    stress(300, strategy, |tally, (variance, [below, above], [x, y])| {
        let deviation = variance.abs().sqrt();
        let interval = Outline::new(-below * deviation, above * deviation);
        let outlines = [
            ("an interval", interval.clone()),
            ("a mark", interval.clone().with_atoms(vec![(x, 0.0)])),
            ("no upper edge", interval.clone().without_upper_edge()),
        ];
        for (subject, outline) in outlines {
            let equations = Semicircle { variance, outline, fault: Fault::None, factor: 1.0 };
            if let Some(law) = tally.of(subject).ok(Law::from_equations(equations.clone())) {
                equations.assert_is(&law, x);
            }
        }

        let equations = Semicircle { variance, outline: interval, fault: Fault::None, factor: 1.0 };
        if let Some(solution) = tally.ok(solve(&equations, Complex64::new(x, y))) {
            assert!(solution[0].is_finite(), "{solution:?}");
        }
    });
}

#[test]
fn faulty_parts_give_an_error_or_the_right_law() {
    let faults = select(&[Fault::None, Fault::Start, Fault::Step, Fault::Transform, Fault::Cdf]);

    stress(100, (faults, hostile(), hostile()), |tally, (fault, factor, x)| {
        let equations = Semicircle { variance: 1.0, outline: Outline::new(-3.0, 3.0), fault, factor };
        if let Some(law) = tally.ok(Law::from_equations(equations.clone())) {
            equations.assert_is(&law, x);
        }
    });
}

#[test]
fn wrong_atoms_and_bands_give_an_error_or_the_right_law() {
    let edge = || proptest::option::of(hostile());

    stress(200, (edge(), edge(), uniform2(hostile())), |tally, (low, high, [x, mass])| {
        let interval = Outline::new(-3.0, 3.0);
        let outlines = [
            interval.clone().with_bands(vec![(low.unwrap_or(-2.0), high.unwrap_or(2.0))]),
            interval.with_atoms(vec![(x, mass)]),
        ];
        for outline in outlines {
            let equations = Semicircle { variance: 1.0, outline, fault: Fault::None, factor: 1.0 };
            if let Some(law) = tally.ok(Law::from_equations(equations.clone())) {
                equations.assert_is(&law, x);
            }
        }
    });
}
