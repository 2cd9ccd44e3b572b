//! A function on a discrete measure, and its least-squares line.

use super::accurate_sum;
use crate::linalg::{self, add_scaled, binary_scale, dot};

/// A coefficient above this share of the unit is never set to zero, however large the error estimate is.
const LARGEST_ROUNDING: f64 = 1e-14;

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
    /// An estimate of the absolute error of each of the three.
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
        if value.abs() <= self.error.min(LARGEST_ROUNDING) { 0.0 } else { value * self.unit }
    }

    /// The least-squares line, by Gram–Schmidt: the function is projected on 1, and then on x less its mean.
    ///
    /// The residual is summed itself: a difference of squares would lose half the digits of a small one.
    pub(crate) fn regress(&self) -> Regression {
        // Each vector holds a function's values times the roots, so that a dot product is an expectation.
        let ones = &self.roots;
        let mut line = products(&self.x, &self.roots);
        let mut residual = self.weighted_values();

        let mass = accurate_dot(ones, ones);
        let centre = accurate_dot(&line, ones) / mass;
        add_scaled(&mut line, -centre, ones);
        let spread = accurate_dot(&line, &line);

        let mut take_out = |direction: &[f64], squared_norm: f64| {
            let coefficient = dot(&residual, direction) / squared_norm;
            add_scaled(&mut residual, -coefficient, direction);
            coefficient
        };

        // The second round takes out what rounding left in the first.
        let mut mean = 0.0;
        let mut slope = 0.0;
        for _ in 0..2 {
            mean += take_out(ones, mass);
            slope += take_out(&line, spread);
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
    /// A block of this many terms is summed plainly, which is fast, and the blocks accurately.
    const BLOCK: usize = 128;

    accurate_sum(a.chunks(BLOCK).zip(b.chunks(BLOCK)).map(|(a, b)| dot(a, b)))
}
