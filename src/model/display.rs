//! A model in words.

use std::fmt;

use super::EquivalentModel;
use crate::number::Number;

impl EquivalentModel {
    /// The three coefficients on one line.
    pub(crate) fn coefficients(&self, digits: usize) -> String {
        let [mean, alpha, beta] = [self.mean, self.alpha, self.beta].map(|value| Number::new(value, digits));
        let mut line = format!("mean = {mean}, α = {alpha}, β = {beta}");
        if self.error_estimate > 1e-6 * self.deviation().hypot(self.mean) {
            line += &format!(", each ± {}", Number::new(self.error_estimate, 2));
        }
        if self.input_variance == 1.0 {
            line
        } else {
            format!("{line}, at input variance {}", Number::new(self.input_variance, digits))
        }
    }
}

/// The coefficients and the law's support, to 6 significant digits or the precision given.
///
/// ```
/// let model = gep::equivalent_model(f64::tanh)?;
/// assert_eq!(format!("{model:.4}"), "mean = 0, α = 0.6057, β = 0.1656; the limit law has a density on [-1.256, 1.256]");
/// # Ok::<(), gep::Error>(())
/// ```
impl fmt::Display for EquivalentModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(6);
        write!(f, "{}; the limit law has {:.digits$}", self.coefficients(digits), self.law)
    }
}

impl fmt::Debug for EquivalentModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("EquivalentModel")
            .field("mean", &self.mean)
            .field("alpha", &self.alpha)
            .field("beta", &self.beta))
        .field("input_variance", &self.input_variance)
        .field("error_estimate", &self.error_estimate)
        .field("support", &self.law.support())
        .finish_non_exhaustive()
    }
}
