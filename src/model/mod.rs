//! From σ to its equivalent model.

mod coefficients;
mod description;
mod display;
mod features;
mod outliers;
mod sample;
mod tails;

use std::sync::Arc;

pub use coefficients::Coefficients;
pub use description::Description;
#[cfg(feature = "serde")]
pub(crate) use description::Version;
pub use features::{Dimensions, RowKernel};
use ndarray::Array2;
use outliers::Outliers;
pub(crate) use tails::Tail;

use crate::ensemble::Entries;
use crate::error::{self, Result};
use crate::hermite::Expansion;
use crate::law::Law;
use crate::quadrature::{Nodes, Regression};

/// The equivalent model of σ applied entry by entry to a GOE.
///
/// With z standard normal, the mean is a₀ = E σ(z), α = E z·σ(z), and β² = E(σ(z) − a₀ − αz)².
///
/// ```
/// let model = gep::equivalent_model(|x| x.max(0.0))?;
/// assert!((model.alpha() - 0.5).abs() < 1e-15);
/// assert!((model.beta() - 0.301_405_137_494_543_5).abs() < 1e-15);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// σ is not finite on some interval, is not square-integrable, or is too noisy to resolve.
///
/// # Accuracy and cost
///
/// Nothing is sampled. About 2300 calls of σ give the coefficients to 1e-15 of its root mean square, and find kinks,
/// jumps, and features at least 0.01 wide within |x| ≤ 6. [`Expansion::with_breaks`] takes hints for narrower ones.
pub fn equivalent_model(sigma: impl Fn(f64) -> f64) -> Result<EquivalentModel> {
    EquivalentModel::with_input_variance(sigma, 1.0)
}

/// The claim that σ(g) acts on a spectrum like mean + α·g + β·(independent noise), with the spectrum that follows.
///
/// It is three things: [`Coefficients`], the law of the bulk, and the outliers. For a Wigner matrix the model of
/// Y = σ(√N·X)/√N is αX + βZ, with Z an independent GOE, and its law is a semicircle. A
/// [`Setting`](crate::setting::Setting) gives the same coefficients another law and other outliers.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct EquivalentModel {
    #[cfg(feature = "serde")]
    version: Version,
    setting: Description,
    #[cfg_attr(feature = "serde", serde(flatten))]
    coefficients: Coefficients,
    law: Law,
    #[cfg_attr(feature = "serde", serde(skip))]
    outliers: Outliers,
    /// σ as the quadrature resolved it, if it did. A check reads σ's tails from here instead of resolving it again.
    #[cfg_attr(feature = "serde", serde(skip))]
    nodes: Option<Arc<Nodes>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    dimensions: Option<Dimensions>,
    #[cfg_attr(feature = "serde", serde(skip))]
    row_kernel: Option<RowKernel>,
    #[cfg_attr(feature = "serde", serde(skip))]
    blocks: Option<Arc<Array2<Coefficients>>>,
}

impl EquivalentModel {
    /// A model with these coefficients, for instance a claim for [`Check::against`](crate::check::Check::against).
    ///
    /// # Errors
    ///
    /// A coefficient is not finite, or β is negative.
    pub fn new(mean: f64, alpha: f64, beta: f64) -> Result<Self> {
        let line = Regression { mean, slope: alpha, residual: beta, error: 0.0 };
        Self::from_coefficients(Coefficients::from_regression(line, 1.0))
    }

    /// The model of a Wigner matrix with these coefficients.
    ///
    /// # Errors
    ///
    /// A coefficient is not finite, β is negative, or the input variance is not positive.
    pub fn from_coefficients(coefficients: Coefficients) -> Result<Self> {
        coefficients.validate()?;
        let law = Law::point_mass(0.0)?.add_noise(coefficients.standard_deviation())?;
        Ok(Self {
            #[cfg(feature = "serde")]
            version: Version,
            setting: Description::new("Wigner"),
            coefficients,
            law,
            outliers: Outliers::OfWigner,
            nodes: None,
            dimensions: None,
            row_kernel: None,
            blocks: None,
        })
    }

    /// The model of σ for a GOE whose unscaled entries g have this variance. α is then Cov(g, σ(g))/Var g.
    ///
    /// # Errors
    ///
    /// The variance is not positive and finite; or as for [`equivalent_model`].
    pub fn with_input_variance(sigma: impl Fn(f64) -> f64, variance: f64) -> Result<Self> {
        Self::with_input_law(sigma, &Entries::Gaussian, variance)
    }

    /// The model of σ for a Wigner matrix with these entries. The coefficients depend on their law.
    ///
    /// ```
    /// use gep::{Entries, EquivalentModel, activation::relu};
    ///
    /// let model = EquivalentModel::with_entries(relu, &Entries::Uniform)?;
    /// assert!((model.law().variance() - 5.0 / 16.0).abs() < 1e-15); // 0.3408 for Gaussian entries
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The entry law is not valid; or as for [`equivalent_model`], under that law.
    pub fn with_entries(sigma: impl Fn(f64) -> f64, entries: &Entries) -> Result<Self> {
        let model = Self::with_input_law(sigma, entries, 1.0)?;
        // Unlike a GOE's, this diagonal has the law of the other entries.
        model.with_coefficients(Coefficients { diagonal_excess: 0.0, ..model.coefficients })
    }

    /// The model of σ for entries of a law that is scaled to a variance. Gaussian ones have the diagonal of a GOE.
    ///
    /// # Errors
    ///
    /// As for [`Self::with_input_variance`] and [`Self::with_entries`].
    pub fn with_input_law(sigma: impl Fn(f64) -> f64, entries: &Entries, variance: f64) -> Result<Self> {
        let deviation = error::positive("the input variance", variance)?.sqrt();
        let standardised = move |z: f64| sigma(deviation * z);
        let nodes =
            entries.magnified_nodes(&standardised, deviation).map_err(|error| error.relocated(|z| deviation * z))?;

        let coefficients = Coefficients::from_nodes(&standardised, &nodes, entries, variance);
        error::representable("α", coefficients.alpha)?;
        error::representable("σ's standard deviation", coefficients.standard_deviation())?;
        Ok(Self { nodes: Some(Arc::new(nodes)), ..Self::from_coefficients(coefficients)? })
    }

    /// The model of the function that an expansion stands for.
    ///
    /// The shortcut β = √2·a₂ is the model of the expansion truncated at degree 2. It is right only for quadratics.
    ///
    /// ```
    /// use gep::{EquivalentModel, hermite::Expansion};
    ///
    /// let expansion = Expansion::new(f64::tanh, 2)?;
    /// assert!((EquivalentModel::from_expansion(&expansion)?.beta() - 0.1656).abs() < 1e-4);
    /// assert_eq!(EquivalentModel::from_expansion(&expansion.truncated(2)?)?.beta(), 0.0);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The expansion has degree 0 but a tail, so that α is unknown.
    pub fn from_expansion(expansion: &Expansion) -> Result<Self> {
        Self::from_coefficients(Coefficients::from_expansion(expansion)?)
    }

    /// The model of a Wigner matrix with other coefficients for the same σ.
    fn with_coefficients(&self, coefficients: Coefficients) -> Result<Self> {
        Ok(Self { nodes: self.nodes.clone(), ..Self::from_coefficients(coefficients)? })
    }

    /// The same mean, α and β, read as the model of a Wigner matrix whose unscaled entries have this variance.
    ///
    /// A claim is made without a setting in mind, so [`Setting::predict`](crate::setting::Setting::predict) starts here.
    ///
    /// # Errors
    ///
    /// The variance is not positive and finite, or the output's variance overflows.
    pub fn at_input_variance(&self, input_variance: f64) -> Result<Self> {
        self.with_coefficients(Coefficients { input_variance, ..self.coefficients })
    }

    /// The model of a Wigner matrix on whose diagonal σ has this mean.
    ///
    /// # Errors
    ///
    /// The mean is not finite.
    pub fn with_diagonal_mean(&self, diagonal_mean: f64) -> Result<Self> {
        let diagonal_excess = error::finite("the diagonal's mean", diagonal_mean)? - self.mean();
        self.with_coefficients(Coefficients { diagonal_excess, ..self.coefficients })
    }

    /// The same coefficients with the spectrum that a setting predicts: the limit law, and the outliers at each size.
    ///
    /// This is what [`Setting::predict`](crate::setting::Setting::predict) returns.
    pub fn with_prediction(&self, law: Law, outliers: impl Fn(usize) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self {
            #[cfg(feature = "serde")]
            version: Version,
            setting: Description::new("unnamed"),
            coefficients: self.coefficients,
            law,
            outliers: Outliers::OfSetting(Arc::new(outliers)),
            nodes: self.nodes.clone(),
            dimensions: None,
            row_kernel: None,
            blocks: None,
        }
    }

    /// Names the setting that this is the model of.
    pub fn with_setting(self, setting: Description) -> Self {
        Self { setting, ..self }
    }

    /// The setting that this is the model of.
    pub fn setting(&self) -> &Description {
        &self.setting
    }

    /// Marks this as the model of a matrix in blocks, with these coefficients in each pair of blocks.
    pub fn with_blocks(self, blocks: Array2<Coefficients>) -> Self {
        Self { blocks: Some(Arc::new(blocks)), ..self }
    }

    /// The coefficients in each pair of blocks, if this is the model of a profile. Each is of σ's centred input.
    pub fn blocks(&self) -> Option<&Array2<Coefficients>> {
        self.blocks.as_deref()
    }

    /// The coefficients, with those that matter only for outliers and at finite sizes.
    pub fn coefficients(&self) -> Coefficients {
        self.coefficients
    }

    /// The mean a₀ of σ. It makes an outlier, and leaves the bulk alone.
    pub fn mean(&self) -> f64 {
        self.coefficients.mean
    }

    /// The slope α of σ's linear part.
    pub fn alpha(&self) -> f64 {
        self.coefficients.alpha
    }

    /// The root mean square β of all that is not linear in σ. It is exactly 0 for an affine σ.
    pub fn beta(&self) -> f64 {
        self.coefficients.beta
    }

    /// The variance of σ's input.
    pub fn input_variance(&self) -> f64 {
        self.coefficients.input_variance
    }

    /// The variance of σ's output: α² times the input's variance, plus β².
    pub fn output_variance(&self) -> f64 {
        self.deviation().powi(2)
    }

    /// The standard deviation of σ's output.
    pub(crate) fn deviation(&self) -> f64 {
        self.coefficients.standard_deviation()
    }

    /// An estimate of the absolute error of the mean, of β, and of α times the input's standard deviation.
    pub fn error_estimate(&self) -> f64 {
        self.coefficients.error_estimate
    }

    /// The limit law of the spectrum, outliers aside.
    pub fn law(&self) -> Law {
        self.law.clone()
    }

    /// σ of a standardised input on the quadrature's nodes, if this model was computed from σ.
    pub(crate) fn nodes(&self) -> Option<&Nodes> {
        self.nodes.as_deref()
    }
}
