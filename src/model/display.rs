//! A model in words.

use std::fmt;

use super::EquivalentModel;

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
        write!(f, "{}; the limit law has {:.digits$}", self.coefficients.summary(digits), self.law)
    }
}

impl fmt::Debug for EquivalentModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EquivalentModel")
            .field("coefficients", &self.coefficients)
            .field("support", &self.law.support())
            .finish_non_exhaustive()
    }
}
