//! The options of a check.

use crate::error::{self, Result};
use crate::linalg::{Precision, check_shape};

/// The least size that a user may ask for. At half of it, a window of ranks holds a single eigenvalue.
pub(super) const LEAST_SIZE: usize = 32;
/// Beyond this confidence, the quantiles of Student's t lose their digits.
const MAX_CONFIDENCE: f64 = 1.0 - 1e-9;

/// What the user has set.
#[derive(Clone, Debug)]
pub(super) struct Options {
    pub(super) tolerance: f64,
    pub(super) confidence: f64,
    pub(super) sizes: Option<Vec<usize>>,
    pub(super) trials: Option<usize>,
    pub(super) budget: Option<f64>,
    pub(super) seed: u64,
    pub(super) precision: Precision,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tolerance: 0.02,
            confidence: 0.99,
            sizes: None,
            trials: None,
            budget: None,
            seed: 0,
            precision: Precision::Single,
        }
    }
}

impl Options {
    pub(super) const MAX_SIZES: usize = 64;
    /// The most trials at one size.
    pub(super) const MAX_TRIALS: usize = 100_000;

    /// The share of its scale by which rounding may move a gap.
    pub(super) fn rounding(&self) -> f64 {
        const SHARE_OF_TOLERANCE: f64 = 0.1;
        if self.precision == Precision::Single { SHARE_OF_TOLERANCE * self.tolerance } else { 0.0 }
    }

    pub(super) fn validate(&self) -> Result<()> {
        error::positive("the tolerance", self.tolerance)?;
        let is_probability = (0.5..=MAX_CONFIDENCE).contains(&self.confidence);
        error::require(is_probability, "the confidence", self.confidence, "from 0.5 to 1 − 1e-9")?;
        if let Some(budget) = self.budget {
            error::positive("the budget", budget)?;
        }
        if let Some(trials) = self.trials {
            error::require(trials >= 2, "the number of trials", trials as f64, "at least 2, for a standard error")?;
            error::at_most("the number of trials", trials, Self::MAX_TRIALS / 2)?;
        }
        if let Some(sizes) = &self.sizes {
            error::count("the number of sizes", sizes.len(), Self::MAX_SIZES)?;
            for &size in sizes {
                error::require(size >= LEAST_SIZE, "a size", size as f64, "at least 32")?;
                check_shape(size, size)?;
            }
        }
        Ok(())
    }
}
