//! A function on a discrete measure, and its least-squares line.

use crate::error::{self, Result};
use crate::linalg::{self, add_scaled, binary_scale, dot};

/// Points with masses, and a function's values there.
#[derive(Clone, Debug)]
pub(crate) struct Nodes {
    pub(crate) x: Vec<f64>,
    /// The square roots of the masses, which stay in range where the masses underflow.
    pub(crate) roots: Vec<f64>,
    /// The values, divided by `unit`.
    pub(crate) values: Vec<f64>,
    /// A power of two near the root mean square of the function.
    pub(crate) unit: f64,
    /// The error of a coefficient, divided by `unit`.
    pub(crate) error: f64,
}

/// The split f(x) = mean + slope · x + residual, for x of mean 0 and variance 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Regression {
    pub(crate) mean: f64,
    pub(crate) slope: f64,
    /// The root mean square of the residual.
    pub(crate) residual: f64,
    pub(crate) error: f64,
}

impl Regression {
    /// The standard deviation of f(x).
    pub(crate) fn deviation(&self) -> f64 {
        self.slope.hypot(self.residual)
    }
}

impl Nodes {
    /// Nodes on which sums are exact.
    pub(crate) fn discrete(x: Vec<f64>, roots: Vec<f64>, mut values: Vec<f64>) -> Self {
        let unit = binary_scale(linalg::norm(&products(&values, &roots)));
        values.iter_mut().for_each(|value| *value /= unit);
        Self { x, roots, values, unit, error: 4.0 * f64::EPSILON }
    }

    /// The values times the roots, whose plain inner products are expectations.
    pub(crate) fn weighted_values(&self) -> Vec<f64> {
        products(&self.values, &self.roots)
    }

    /// A coefficient in the function's own units. One that rounding explains is exactly zero.
    pub(crate) fn coefficient(&self, value: f64) -> f64 {
        if value.abs() <= self.error.min(1e-14) { 0.0 } else { value * self.unit }
    }

    /// The residual is summed itself: a difference of squares would lose half the digits of a small one.
    pub(crate) fn regress(&self) -> Regression {
        let (ones, mut line, mut residual) = (&self.roots, products(&self.x, &self.roots), self.weighted_values());
        let mass = accurate_dot(ones, ones);
        let centre = accurate_dot(&line, ones) / mass;
        add_scaled(&mut line, -centre, ones);
        let spread = accurate_dot(&line, &line);

        // The second round takes out what rounding left in the first.
        let (mut mean, mut slope) = (0.0, 0.0);
        for _ in 0..2 {
            for (coefficient, direction, size) in [(&mut mean, ones, mass), (&mut slope, &line, spread)] {
                let step = dot(&residual, direction) / size;
                add_scaled(&mut residual, -step, direction);
                *coefficient += step;
            }
        }
        Regression {
            mean: self.coefficient(mean - slope * centre),
            slope: self.coefficient(slope),
            residual: self.coefficient((accurate_dot(&residual, &residual) / mass).sqrt()),
            error: self.error * self.unit,
        }
    }
}

fn products(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

fn accurate_dot(a: &[f64], b: &[f64]) -> f64 {
    accurate_sum(a.chunks(128).zip(b.chunks(128)).map(|(a, b)| dot(a, b)))
}

/// Σ weight·f(x) over pairs (x, weight), unless f is not finite at one of them.
pub(crate) fn weighted_sum(pairs: impl IntoIterator<Item = (f64, f64)>, function: impl Fn(f64) -> f64) -> Result<f64> {
    let terms = pairs.into_iter().map(|(x, weight)| Ok(weight * error::finite_at(&function, x)?));
    Ok(accurate_sum(terms.collect::<Result<Vec<_>>>()?))
}

/// A sum that carries its own rounding errors along.
pub(crate) fn accurate_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0_f64, 0.0);
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}
