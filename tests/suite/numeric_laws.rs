//! Laws from self-consistent equations, against the same laws in closed form.

use std::f64::consts::PI;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::law::{Outline, SelfConsistent, solve};
use gep::rand::RngExt;
use gep::{Complex64, Error, Law, Spectrum};

use crate::common::*;
use crate::laws::conform;

/// The law of ZᵀTZ/k, whose only unknown solves z = 1/G + Σ mass·t/(1 − ratio·t·G) over the atoms of T.
#[derive(Clone)]
struct Gram {
    population: Vec<(f64, f64)>,
    ratio: f64,
    outline: Outline,
    steps: Arc<AtomicUsize>,
}

impl Gram {
    fn new(population: &Law, ratio: f64) -> Self {
        let high = 1.5 * population.support().1 * (1.0 + ratio.sqrt()).powi(2);
        let outline = Outline::new(0.0, high).with_atoms(vec![(0.0, (1.0 - 1.0 / ratio).max(0.0))]);
        Self { population: population.atoms().to_vec(), ratio, outline, steps: Arc::default() }
    }

    /// The mean over T of `term(t, 1 − ratio·t·G)`.
    fn mean(&self, g: Complex64, term: impl Fn(f64, Complex64) -> Complex64) -> Complex64 {
        self.population.iter().map(|&(t, mass)| mass * term(t, 1.0 - self.ratio * t * g)).sum()
    }
}

/// A function of t and of 1 − ratio·t·G.
type Term<T> = fn(T, Complex64) -> Complex64;

/// Newton's step for the equation of any Gram law, whose population enters through the `mean` of a term.
fn gram_step<T: Into<Complex64>>(
    g: Complex64,
    z: Complex64,
    mean: impl Fn(Term<T>) -> Complex64,
) -> Option<Vec<Complex64>> {
    let residual = 1.0 + g * mean(|t, pivot| t.into() / pivot) - z * g;
    Some(vec![residual / (mean(|t, pivot| t.into() / pivot / pivot) - z)])
}

impl SelfConsistent for Gram {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![z.inv()]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        self.steps.fetch_add(1, Ordering::Relaxed);
        gram_step(unknowns[0], z, |term| self.mean(unknowns[0], term))
    }

    fn stieltjes(&self, unknowns: &[Complex64], _: Complex64) -> Complex64 {
        unknowns[0]
    }

    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64 {
        let g = unknowns[0];
        let angles = self.mean(g, |_, pivot| pivot.arg().abs().into()).re / self.ratio;
        1.0 - ((z * g).im + g.arg().abs() + angles) / PI
    }
}

/// The product of `factors` square Wishart matrices. With w = zG, its equation is w^(factors + 1) = z·(w − 1).
///
/// The unknowns are G, Gw, Gw², …, since G alone lies below the axis on several branches.
struct Product {
    factors: i32,
    steps: Arc<AtomicUsize>,
}

impl SelfConsistent for Product {
    fn outline(&self) -> Outline {
        Outline::new(0.0, 3.0 * f64::from(self.factors + 1))
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![z.inv(); self.factors as usize]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        self.steps.fetch_add(1, Ordering::Relaxed);
        let g = unknowns[0];
        let power = (z * g).powi(self.factors);
        let next = g - (g * power - z * g + 1.0).fdiv(f64::from(self.factors + 1) * power - z);
        Some((0..).zip(unknowns).map(|(order, unknown)| unknown - next * (z * next).powi(order)).collect())
    }

    fn stieltjes(&self, unknowns: &[Complex64], _: Complex64) -> Complex64 {
        unknowns[0]
    }

    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64 {
        let w = z * unknowns[0];
        1.0 - (f64::from(self.factors) * w.im + (w - 1.0).arg().abs()) / PI
    }
}

/// Compares a numeric law with the `expected` one, to the accuracy that is promised.
#[track_caller]
pub fn assert_same_law(found: &Law, expected: &Law) {
    let (low, high) = expected.support();
    let width = high - low;
    all_close(&flatten(found.atoms()), &flatten(expected.atoms()), 1e-13 * width.max(1.0));
    all_close(&flatten(found.bands()), &flatten(expected.bands()), 1e-9 * width);

    for &(start, end) in expected.bands() {
        for x in [0.001, 0.02, 0.23, 0.51, 0.87, 0.999].map(|share| start + share * (end - start)) {
            close(found.cdf(x), expected.cdf(x), 1e-9);
            close(found.pdf(x), expected.pdf(x), 1e-8 * expected.pdf(x).max(1.0 / width));
            for z in [x.into(), Complex64::new(x, 1e-3 * width)] {
                near_complex(found.stieltjes(z), expected.stieltjes(z), 1e-8);
            }
        }
    }
}

#[test]
fn random_gram_laws_match_their_chains() {
    let mut rng = rng(1);
    for case in 0..60 {
        let count = rng.random_range(1..6);
        let points: Vec<f64> = (0..count).map(|_| 10f64.powf(rng.random_range(-2.0..1.0))).collect();
        let weights: Vec<f64> = (0..count).map(|_| 10f64.powf(rng.random_range(-3.0..0.0))).collect();
        let ratio = if case % 5 == 0 { 1.0 } else { 10f64.powf(rng.random_range(-2.5..1.5)) };
        let population = Law::discrete(&points, &weights).unwrap();
        let expected = population.gram(ratio).unwrap();

        let mut equations = Gram::new(&population, ratio);
        if case % 3 == 0 {
            equations.outline = equations.outline.with_bands(expected.bands().to_vec());
        }
        let law = Law::from_equations(equations.clone()).unwrap();
        let steps = equations.steps.load(Ordering::Relaxed);
        assert!(steps < 2000 * expected.bands().len(), "{steps} steps for {law}");
        assert_same_law(&law, &expected);
        conform(&law, 1e-8);
    }
}

#[test]
fn products_of_square_matrices_keep_their_steep_edge() {
    for factors in [1, 2, 3, 7, 20, 50] {
        let steps = Arc::<AtomicUsize>::default();
        let law = Law::from_equations(Product { factors, steps: steps.clone() }).unwrap();

        // Newton's basin shrinks as 1/factors, and the strides with it.
        assert!(steps.load(Ordering::Relaxed) < 1500 + 100 * factors as usize, "{steps:?} steps for {factors} factors");

        let square = Law::marchenko_pastur(1.0).unwrap();
        let expected = (1..factors).fold(square, |law, _| law.gram(1.0).unwrap());
        assert_same_law(&law, &expected);
        for x in [1e-5, 1e-12, 1e-30, 1e-80, 1e-135] {
            close(law.cdf(x), expected.cdf(x), 1e-9);
        }
        close(law.cdf(1e-200), expected.cdf(1e-200), 1e-6);
        near(law.variance(), f64::from(factors), 1e-9);
        assert!(matches!(law.expectation(f64::recip), Err(Error::NotIntegrable { .. })));
        conform(&law, 1e-8);
    }
}

/// The Gram law of a log-normal or an exponential population, which has no edge at one end or both.
///
/// The population is a trapezoid rule in ln t, on a ray that is turned away from the poles. So the rule stays exact on the
/// real axis, where a population of atoms would break the tail into bands.
struct Fading {
    /// The nodes t and their complex weights.
    rule: Vec<(Complex64, Complex64)>,
    ratio: f64,
    steps: Arc<AtomicUsize>,
}

impl Fading {
    /// `density` is that of ln t.
    fn new(density: impl Fn(Complex64) -> Complex64, ratio: f64) -> Self {
        const SPACING: f64 = 0.08;
        const TURN: f64 = -0.5;

        let logarithms = (-450..70).map(|index| Complex64::new(SPACING * f64::from(index), TURN));
        Self { rule: logarithms.map(|u| (u.exp(), SPACING * density(u))).collect(), ratio, steps: Arc::default() }
    }

    fn exponential(ratio: f64) -> Self {
        Self::new(|u| (u - u.exp()).exp(), ratio)
    }

    /// ln t has the variance ¼.
    fn log_normal(ratio: f64) -> Self {
        Self::new(|u| (-2.0 * u * u).exp() * (2.0 / PI).sqrt(), ratio)
    }

    fn mean(&self, g: Complex64, term: impl Fn(Complex64, Complex64) -> Complex64) -> Complex64 {
        self.rule.iter().map(|&(t, weight)| weight * term(t, 1.0 - self.ratio * t * g)).sum()
    }
}

impl SelfConsistent for Fading {
    fn outline(&self) -> Outline {
        let atoms = vec![(0.0, (1.0 - 1.0 / self.ratio).max(0.0))];
        Outline::new(0.0, 4.0 * (1.0 + self.ratio)).with_atoms(atoms).without_upper_edge()
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![z.inv()]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        self.steps.fetch_add(1, Ordering::Relaxed);
        gram_step(unknowns[0], z, |term| self.mean(unknowns[0], term))
    }

    fn stieltjes(&self, unknowns: &[Complex64], _: Complex64) -> Complex64 {
        unknowns[0]
    }

    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64 {
        // On the turned ray a pivot's angle runs from 0 to beyond π.
        let logarithm =
            |pivot: Complex64| pivot.ln() + if pivot.arg() < -1.0 { 2.0 * PI * Complex64::I } else { Complex64::ZERO };
        let g = unknowns[0];
        1.0 - ((z * g).im + g.arg().abs() + self.mean(g, |_, pivot| logarithm(pivot)).im / self.ratio) / PI
    }
}

/// A law with an exponential tail, mean 1 and variance 2·`ratio`.
pub fn law_with_a_tail(ratio: f64) -> Law {
    Law::from_equations(Fading::exponential(ratio)).unwrap()
}

#[test]
fn densities_without_edges_have_their_moments() {
    for ratio in [0.05, 0.5, 1.0, 3.0, 20.0_f64] {
        let exponential = [1.0, 2.0, 6.0];
        let log_normal = [1.0, 2.0, 3.0_f64].map(|order| (order * order / 8.0).exp());
        for (equations, moments) in [(Fading::exponential(ratio), exponential), (Fading::log_normal(ratio), log_normal)]
        {
            let steps = equations.steps.clone();
            let law = Law::from_equations(equations).unwrap();
            assert!(steps.load(Ordering::Relaxed) < 3000);

            // The free cumulants are ratioᵏ⁻¹ times the population's moments.
            let third = law.expectation(|x| (x - moments[0]).powi(3)).unwrap();
            near(law.mean(), moments[0], 1e-9);
            near(law.variance(), ratio * moments[1], 1e-8);
            near(third, ratio * ratio * moments[2], 1e-7);
            assert_eq!(law.support().1, f64::INFINITY);
            conform(&law, 1e-8);

            let direct = Fading::new(
                |u| if moments == exponential { (u - u.exp()).exp() } else { (-2.0 * u * u).exp() * (2.0 / PI).sqrt() },
                ratio,
            );
            for x in [0.96, 0.98, 0.999, 0.999_999].map(|probability| law.quantile(probability)) {
                let solution = solve(&direct, x.into()).unwrap();
                near(law.pdf(x), -solution[0].im / PI, 1e-9);
                close(law.cdf(x), direct.cdf(&solution, x.into()), 1e-9);
            }
        }
    }
}

#[test]
fn a_tail_can_be_moved_and_measured() {
    let law = law_with_a_tail(0.5);
    let mirrored = law.affine(-2.0, 1.0).unwrap();
    assert_eq!(mirrored.support(), (f64::NEG_INFINITY, 1.0 - 2.0 * law.support().0));
    close(mirrored.cdf(-3.0), 1.0 - law.cdf(2.0), 1e-14);
    conform(&mirrored, 1e-8);
    fails!(mirrored.gram(1.0), Error::InvalidParameter { .. });

    close(law.wasserstein_distance(&law.affine(1.0, 0.25).unwrap()), 0.25, 1e-8);
    close(law.ks_distance(&Law::point_mass(law.quantile(0.3)).unwrap()), 0.7, 1e-9);

    let quantiles: Vec<f64> = (0..500).map(|rank| law.quantile((f64::from(rank) + 0.5) / 500.0)).collect();
    let spectrum = Spectrum::from_eigenvalues(&quantiles).unwrap();
    close(spectrum.ks_distance(&law), 0.001, 1e-9);
    assert!(spectrum.wasserstein_distance(&law) < 0.01);
}

#[test]
fn a_band_may_touch_its_atom_or_be_very_narrow() {
    for (points, weights, ratio) in [
        (&[1.0][..], &[1.0][..], 1.0001),
        (&[1.0], &[1.0], 0.9999),
        (&[1.0, 100.0], &[1.0, 1e-7], 1.0),
        (&[1e-5, 1.0], &[1.0, 1.0], 1e3),
        (&[1e-9, 1e-4, 1.0], &[1.0, 1.0, 1.0], 30.0),
        (&[0.0, 1.0], &[1.0, 1.0], 0.5),
        (&[1.0], &[1.0], 1e-6),
    ] {
        let population = Law::discrete(points, weights).unwrap();
        let expected = population.gram(ratio).unwrap();
        let mut equations = Gram::new(&population, ratio);
        equations.outline = equations.outline.with_atoms(expected.atoms().to_vec());
        assert_same_law(&Law::from_equations(equations).unwrap(), &expected);
    }
}

#[test]
fn a_wrong_outline_is_an_error() {
    let with =
        |outline: Outline| Law::from_equations(Gram { outline, ..Gram::new(&Law::point_mass(1.0).unwrap(), 2.0) });
    let atom = |mass: f64| vec![(0.0, mass)];
    assert!(with(Outline::new(-1.0, 6.0).with_atoms(atom(0.5))).is_ok());

    for outline in [
        Outline::new(0.0, 6.0),
        Outline::new(-1.0, 6.0).with_atoms(vec![(-0.5, 0.5)]),
        Outline::new(0.0, 6.0).with_atoms(atom(0.500_001)),
        Outline::new(0.0, 6.0).with_atoms(atom(1.0)),
        Outline::new(0.0, 5.8).with_atoms(atom(0.5)),
        Outline::new(0.0, 6.0).with_atoms(atom(0.5)).with_bands(vec![(0.2, 5.8)]),
    ] {
        fails!(with(outline), Error::NotConverged { .. });
    }
    for outline in [
        Outline::new(1.0, 0.0),
        Outline::new(0.0, 0.0),
        Outline::new(0.0, f64::NAN),
        Outline::new(0.0, 6.0).with_atoms(atom(1.5)),
        Outline::new(1.0, 6.0).with_atoms(atom(0.5)),
        Outline::new(0.0, 6.0).with_bands(vec![(2.0, 1.0)]),
    ] {
        fails!(with(outline), Error::InvalidParameter { .. });
    }
    fails!(solve(&Fading::exponential(1.0), -Complex64::I), Error::InvalidParameter { .. });
}
