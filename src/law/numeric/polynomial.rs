//! Polynomials on [0, 1], as series of Chebyshev polynomials of the second kind.
//!
//! With s = cos²(θ/2), such a series is Σ bₖ·sin(kθ)/sin θ. Its nodes θ = jπ/n avoid the ends, where a density may be
//! infinite, and doubling n keeps them all.

use std::f64::consts::PI;

#[derive(Clone, Debug)]
pub(super) struct Polynomial {
    /// b₁, b₂, …
    coefficients: Vec<f64>,
}

impl Polynomial {
    /// The `count` nodes, from near 1 down to near 0.
    pub(super) fn nodes(count: usize) -> impl Iterator<Item = f64> {
        (1..=count).map(move |index| (0.5 * PI * index as f64 / (count + 1) as f64).cos().powi(2))
    }

    /// The polynomial with these values at the nodes.
    pub(super) fn through(values: &[f64]) -> Self {
        let parts = values.len() + 1;
        let sines: Vec<f64> = (0..2 * parts).map(|index| (PI * index as f64 / parts as f64).sin()).collect();

        let coefficient = |order: usize| {
            let terms = (1..).zip(values).map(|(node, value)| value * sines[node] * sines[node * order % (2 * parts)]);
            2.0 * terms.sum::<f64>() / parts as f64
        };
        Self { coefficients: (1..parts).map(coefficient).collect() }
    }

    /// The number of nodes.
    pub(super) fn len(&self) -> usize {
        self.coefficients.len()
    }

    /// The value at `s`, by Clenshaw's recurrence.
    pub(super) fn at(&self, s: f64) -> f64 {
        let twice_cosine = 4.0 * s - 2.0;
        let mut value = 0.0;
        let mut previous = 0.0;
        for coefficient in self.coefficients.iter().rev() {
            let next = (coefficient - previous) + twice_cosine * value;
            previous = value;
            value = next;
        }
        value
    }

    /// An estimate of the distance from the function that gave the values: the sum of the last few |bₖ|.
    pub(super) fn defect(&self) -> f64 {
        /// Enough coefficients that neither a symmetry nor chance makes them all small.
        const LAST: usize = 4;

        self.coefficients.iter().rev().take(LAST).map(|coefficient| coefficient.abs()).sum()
    }
}
