//! A Monte Carlo value with its standard error.

use std::fmt;

use crate::linalg;
use crate::number::Number;
use crate::quadrature::accurate_sum;

/// The mean of independent draws, with its standard error.
///
/// ```
/// let estimate = gep::Estimate::from_draws([1.0, 2.0, 3.0, 6.0]);
/// assert_eq!(estimate.to_string(), "3 ± 1.1");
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

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The value shows the digits that the error's two leading digits reach.
        let digits = (self.value.abs().log10().floor() - self.standard_error.log10().floor() + 2.0).clamp(1.0, 6.0);
        let value = Number::new(self.value, if digits.is_nan() { 6 } else { digits as usize });
        f.pad(&format!("{value} ± {}", Number::new(self.standard_error, 2)))
    }
}
