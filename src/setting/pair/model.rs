//! The equivalent model of a function of two matrices.

use std::fmt;
use std::ops::Deref;

use super::Parts;
use crate::error::{self, Result};
use crate::model::EquivalentModel;
use crate::number::Number;

/// The claim that σ(x, y) acts on a spectrum like mean + α₁x + α₂y + β·(independent noise), with the spectrum that follows.
///
/// It dereferences to an [`EquivalentModel`], which has the mean, β, the law and the outliers, and which the plots take.
/// That model's one input is the linear part scaled to variance 1, so its α is the linear part's standard deviation.
///
/// ```
/// use gep::{Goe, setting::Pair};
///
/// let model = Pair::new(Goe::new(100)?, Goe::new(100)?)?.equivalent_model(|x, y| 3.0 * x - 4.0 * y + x * y)?;
/// let [first, second] = model.slopes();
/// assert!((first - 3.0).abs() < 1e-12 && (second + 4.0).abs() < 1e-12);
/// assert!((model.alpha() - 5.0).abs() < 1e-12 && (model.beta() - 1.0).abs() < 1e-12);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct PairModel {
    pub(super) slopes: [f64; 2],
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub(crate) combined: EquivalentModel,
    /// The outliers that lone eigenvalues of the two matrices give, before σ's mean shifts them.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) lone: Vec<f64>,
}

impl PairModel {
    /// A model with these coefficients, as a claim for [`Check::against`](crate::check::Check::against).
    ///
    /// Its law is that for two GOEs. [`Pair::predict`](super::Pair::predict) gives that of another pair.
    ///
    /// # Errors
    ///
    /// A coefficient is not finite, or β is negative.
    pub fn new(mean: f64, slopes: [f64; 2], beta: f64) -> Result<Self> {
        error::finite_list("the slopes", &slopes)?;
        let combined = EquivalentModel::new(mean, slopes[0].hypot(slopes[1]), beta)?;
        Ok(Self { slopes, combined, lone: Vec::new() })
    }

    /// α₁ = Cov(x, σ)/Var x and α₂ = Cov(y, σ)/Var y.
    pub fn slopes(&self) -> [f64; 2] {
        self.slopes
    }

    /// The mean, the slopes and β alone.
    pub(crate) fn claim(&self) -> Parts {
        Parts { mean: self.mean(), slopes: self.slopes, beta: self.beta(), ..Parts::default() }
    }
}

impl Deref for PairModel {
    type Target = EquivalentModel;

    fn deref(&self) -> &EquivalentModel {
        &self.combined
    }
}

/// The coefficients and the law's support, to 6 significant digits or the precision given.
impl fmt::Display for PairModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(6);
        let [mean, first, second, beta] =
            [self.mean(), self.slopes[0], self.slopes[1], self.beta()].map(|value| Number::new(value, digits));
        write!(f, "mean = {mean}, α₁ = {first}, α₂ = {second}, β = {beta}; the limit law has {:.digits$}", self.law())
    }
}
