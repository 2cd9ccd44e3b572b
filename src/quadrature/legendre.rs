//! Legendre polynomials and the Gauss rule on [−1, 1], for functions that are known to be smooth.
//!
//! The rule has no nodes at the ends, so it does not mind on which side of an end a jump has been rounded.

use std::array;
use std::f64::consts::PI;

/// From a cosine's root, Newton's method reaches a Legendre polynomial's to rounding in far fewer steps than these.
pub(super) const NEWTON_STEPS: usize = 12;

/// Pₖ₊₁(x), from Pₖ(x) and Pₖ₋₁(x).
#[inline(always)]
fn next(k: usize, x: f64, current: f64, previous: f64) -> f64 {
    let k = k as f64;
    ((2.0 * k + 1.0) * x * current - k * previous) / (k + 1.0)
}

/// The first `N` Legendre polynomials at `x`.
pub(super) fn polynomials<const N: usize>(x: f64) -> [f64; N] {
    let mut values = [1.0; N];
    values[1] = x;
    for k in 1..N - 1 {
        values[k + 1] = next(k, x, values[k], values[k - 1]);
    }
    values
}

/// The rule on `N` nodes, which is exact to degree 2N − 1.
pub(crate) struct GaussLegendre<const N: usize> {
    pub(crate) nodes: [f64; N],
    pub(crate) weights: [f64; N],
    /// For each node, the Legendre coefficients of the polynomial that is 1 there and 0 at the others.
    cardinals: [[f64; N]; N],
    /// For each Legendre polynomial, its coefficients of 1, x, x², …
    powers: [[f64; N]; N],
}

impl<const N: usize> GaussLegendre<N> {
    pub(crate) fn new() -> Self {
        // The nodes are the roots of Pₙ, and (1 − x²)·Pₙ′ = n·(Pₙ₋₁ − x·Pₙ).
        let n = N as f64;
        let value_and_slope = |x: f64| {
            let lower: [f64; N] = polynomials(x);
            let value = next(N - 1, x, lower[N - 1], lower[N - 2]);
            (value, n * (lower[N - 1] - x * value) / (1.0 - x * x))
        };
        let newton = |x: f64, _| {
            let (value, slope) = value_and_slope(x);
            x - value / slope
        };
        let nodes = array::from_fn(|i| (0..NEWTON_STEPS).fold(-(PI * (i as f64 + 0.75) / (n + 0.5)).cos(), newton));
        let weights = nodes.map(|x| 2.0 / ((1.0 - x * x) * value_and_slope(x).1.powi(2)));

        let cardinals = array::from_fn(|i| {
            let values: [f64; N] = polynomials(nodes[i]);
            array::from_fn(|k| (k as f64 + 0.5) * weights[i] * values[k])
        });

        let mut powers = [[0.0; N]; N];
        powers[0][0] = 1.0;
        powers[1][1] = 1.0;
        for k in 1..N - 1 {
            // Multiplying by x moves each coefficient up by one power.
            let shifted = |power: usize| power.checked_sub(1).map_or(0.0, |lower| powers[k][lower]);
            powers[k + 1] = array::from_fn(|power| next(k, 1.0, shifted(power), powers[k - 1][power]));
        }
        Self { nodes, weights, cardinals, powers }
    }

    /// The nodes, moved to the interval from `start` to `end`.
    #[inline(always)]
    pub(crate) fn nodes_on(&self, start: f64, end: f64) -> [f64; N] {
        let middle = 0.5 * start + 0.5 * end;
        let half = 0.5 * end - 0.5 * start;
        self.nodes.map(|t| middle + half * t)
    }

    /// The Legendre coefficients of the polynomial that has these `values` at the nodes.
    pub(crate) fn coefficients(&self, values: &[f64; N]) -> [f64; N] {
        array::from_fn(|k| values.iter().zip(&self.cardinals).map(|(value, cardinal)| value * cardinal[k]).sum())
    }

    /// The weights with which values at the nodes give their interpolant at `t`.
    pub(crate) fn interpolation_weights(&self, t: f64) -> [f64; N] {
        let values: [f64; N] = polynomials(t);
        array::from_fn(|i| dot(&self.cardinals[i], &values))
    }

    /// Adds Σ mass·Pₖ(point) to the k-th of the `moments`.
    pub(crate) fn add_moments(moments: &mut [f64; N], points: &[f64; N], masses: &[f64; N]) {
        let mut previous = [0.0; N];
        let mut current = *masses;
        for (k, moment) in moments.iter_mut().enumerate() {
            *moment += current.iter().sum::<f64>();
            let following = array::from_fn(|i| next(k, points[i], current[i], previous[i]));
            previous = current;
            current = following;
        }
    }

    /// The values at the nodes of the polynomial f that has these `moments` ∫f·Pₖ.
    pub(crate) fn values_from_moments(&self, moments: &[f64; N]) -> [f64; N] {
        array::from_fn(|i| dot(&self.cardinals[i], moments) / self.weights[i])
    }

    /// The coefficients of 1, x, x², … in the polynomial that has these Legendre `coefficients`.
    ///
    /// Those of Pₖ are as large as 2.4ᵏ, so this is for series that fall at least as fast.
    pub(crate) fn to_powers(&self, coefficients: &[f64; N]) -> [f64; N] {
        array::from_fn(|power| coefficients.iter().zip(&self.powers).map(|(c, powers)| c * powers[power]).sum())
    }
}

fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
