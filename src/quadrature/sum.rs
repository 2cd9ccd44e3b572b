//! Sums whose error does not grow with the number of terms.

use crate::error::{self, Result};

/// Σ weight·f(x) over pairs (x, weight), unless f is not finite at one of them.
pub(crate) fn weighted_sum(pairs: impl IntoIterator<Item = (f64, f64)>, function: impl Fn(f64) -> f64) -> Result<f64> {
    let terms = pairs.into_iter().map(|(x, weight)| Ok(weight * error::finite_at(&function, x)?));
    Ok(accurate_sum(terms.collect::<Result<Vec<_>>>()?))
}

/// A sum that carries its own rounding errors along, by Neumaier's form of compensated summation.
pub(crate) fn accurate_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = 0.0_f64;
    let mut lost = 0.0;
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}
