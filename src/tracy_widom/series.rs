//! Power series, cut off after a fixed number of terms.

use std::array;

/// Each series here, Taylor or asymptotic, has fallen below rounding by this term wherever it is used.
pub(super) const TERMS: usize = 18;

/// The coefficients of 1, x, x², …
pub(super) type Series = [f64; TERMS];

pub(super) fn evaluate(series: &Series, x: f64) -> f64 {
    series.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// The coefficient of xⁿ in a product.
pub(super) fn product_term(first: &Series, second: &Series, n: usize) -> f64 {
    (0..=n).map(|k| first[k] * second[n - k]).sum()
}

pub(super) fn product(first: &Series, second: &Series) -> Series {
    array::from_fn(|n| product_term(first, second, n))
}
