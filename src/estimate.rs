//! A Monte Carlo value with its standard error.

use std::fmt;

use crate::linalg;
use crate::number::{self, Number};
use crate::quadrature::accurate_sum;

/// The most significant digits of a value that are shown by default.
const MAX_DIGITS: usize = 6;

/// The mean of independent draws, with its standard error.
///
/// ```
/// let estimate = gep::Estimate::from_draws([1.0, 2.0, 3.0, 6.0]);
/// assert_eq!(estimate.to_string(), "3 ± 1.1");
/// assert_eq!(format!("{estimate:.2}"), "3.00 ± 1.08");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// The standard deviation of that mean. NaN from fewer than two draws.
    pub standard_error: f64,
}

impl Estimate {
    /// The mean and the standard error of some draws. Both are NaN if there are none.
    pub fn from_draws(draws: impl IntoIterator<Item = f64>) -> Self {
        let mut draws: Vec<f64> = draws.into_iter().collect();
        let count = draws.len() as f64;
        let value = if draws.is_empty() { f64::NAN } else { accurate_sum(draws.iter().map(|draw| draw / count)) };

        draws.iter_mut().for_each(|draw| *draw -= value);
        Self { value, standard_error: linalg::norm(&draws) / (count * (count - 1.0)).sqrt() }
    }
}

/// Two significant digits of the error and as many of the value as they reach; or both to the decimals given.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, standard_error } = *self;
        if let Some(decimals) = f.precision() {
            return number::pad(f, &format!("{value:.decimals$} ± {standard_error:.decimals$}"));
        }

        let decades_above_error = value.abs().log10().floor() - standard_error.log10().floor();
        let digits = (decades_above_error + 2.0).clamp(1.0, MAX_DIGITS as f64);
        let value = Number::new(value, if digits.is_nan() { MAX_DIGITS } else { digits as usize });
        number::pad(f, &format!("{value} ± {}", Number::new(standard_error, 2)))
    }
}
