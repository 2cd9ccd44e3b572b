//! From σ to its equivalent model.

mod display;
mod sample;

use std::any::Any;
use std::sync::Arc;

use crate::ensemble::Entries;
use crate::error::{self, Result};
use crate::hermite::{Expansion, gaussian};
use crate::law::Law;
use crate::quadrature::Regression;
use crate::spectrum::Spectrum;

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

type Outliers = dyn Fn(usize) -> Vec<f64> + Send + Sync;

/// The claim that σ(g) acts on a spectrum like mean + α·g + β·(independent noise), with the spectrum that follows.
///
/// For a Wigner matrix the model of Y = σ(√N·X)/√N is αX + βZ, with Z an independent GOE, and its law is a semicircle.
/// A [`Setting`](crate::setting::Setting) gives the same coefficients another law.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct EquivalentModel {
    mean: f64,
    alpha: f64,
    beta: f64,
    input_variance: f64,
    error_estimate: f64,
    law: Law,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) extras: Extras,
}

/// What a model knows beyond its three coefficients and its law.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// How much σ's mean on the diagonal exceeds its mean elsewhere.
    pub(crate) diagonal_excess: f64,
    /// The orthonormal Hermite coefficient c₂, which makes outliers in some settings.
    pub(crate) quadratic: f64,
    /// The outliers by size, where a setting has replaced the Wigner prediction.
    outliers: Option<Arc<Outliers>>,
    /// What the setting needs again when it is handed this model.
    pub(crate) detail: Option<Arc<dyn Any + Send + Sync>>,
}

impl EquivalentModel {
    /// A model with these coefficients, for instance a claim for [`Check::against`](crate::check::Check::against).
    ///
    /// # Errors
    ///
    /// A coefficient is not finite, or β is negative.
    pub fn new(mean: f64, alpha: f64, beta: f64) -> Result<Self> {
        let (mean, slope) = (error::finite("the mean", mean)?, error::finite("α", alpha)?);
        Self::from_regression(Regression { mean, slope, residual: error::non_negative("β", beta)?, error: 0.0 }, 1.0)
    }

    /// From the regression of σ on its standardised input.
    fn from_regression(line: Regression, input_variance: f64) -> Result<Self> {
        Ok(Self {
            mean: line.mean,
            alpha: error::representable("α", line.slope / input_variance.sqrt())?,
            beta: line.residual,
            input_variance,
            error_estimate: line.error,
            law: Law::point_mass(0.0)?.add_noise(error::representable("σ's standard deviation", line.deviation())?)?,
            extras: Extras::default(),
        })
    }

    /// The model of σ for a GOE whose unscaled entries g have this variance. α is then Cov(g, σ(g))/Var g.
    ///
    /// # Errors
    ///
    /// The variance is not positive and finite; or as for [`equivalent_model`].
    pub fn with_input_variance(sigma: impl Fn(f64) -> f64, variance: f64) -> Result<Self> {
        Self::under(sigma, &Entries::Gaussian, variance)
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
        let mut model = Self::under(sigma, entries, 1.0)?;
        model.extras.diagonal_excess = 0.0;
        Ok(model)
    }

    /// The model for entries scaled to a variance. If they are Gaussian, the diagonal is that of a GOE.
    pub(crate) fn under(sigma: impl Fn(f64) -> f64, entries: &Entries, variance: f64) -> Result<Self> {
        let deviation = error::positive("the input variance", variance)?.sqrt();
        let nodes =
            entries.nodes(&move |x| sigma(deviation * x)).map_err(|error| error.relocated(|x| deviation * x))?;
        let mut model = Self::from_regression(nodes.regress(), variance)?;
        if let Entries::Gaussian = entries {
            let (diagonal_mean, quadratic) = gaussian::even_parts(&nodes);
            (model.extras.diagonal_excess, model.extras.quadratic) = (diagonal_mean - model.mean, quadratic);
        }
        Ok(model)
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
        let (degree, c) =
            (expansion.degree(), |k: usize| expansion.orthonormal_coefficients().get(k).map_or(0.0, |c| *c));
        let residual = expansion.tail_deviation(degree.min(1));
        error::require(degree > 0 || residual == 0.0, "the expansion's degree", 0.0, "at least 1, to give α")?;
        let line = Regression { mean: c(0), slope: c(1), residual, error: expansion.error_estimate() };
        let mut model = Self::from_regression(line, 1.0)?;
        (model.extras.diagonal_excess, model.extras.quadratic) = (expansion.diagonal_mean() - c(0), c(2));
        Ok(model)
    }

    /// The same coefficients, read as a claim about a Wigner matrix whose unscaled entries have this variance.
    pub(crate) fn as_claim(&self, input_variance: f64) -> Result<Self> {
        let slope = self.alpha * error::positive("the input variance", input_variance)?.sqrt();
        let line = Regression { mean: self.mean, slope, residual: self.beta, error: self.error_estimate };
        let extras = Extras { outliers: None, detail: None, ..self.extras };
        Ok(Self { alpha: self.alpha, extras, ..Self::from_regression(line, input_variance)? })
    }

    /// The same coefficients with the spectrum that a setting predicts: the limit law, and the outliers at each size.
    ///
    /// This is what [`Setting::predict`](crate::setting::Setting::predict) returns.
    pub fn with_prediction(&self, law: Law, outliers: impl Fn(usize) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self { law, extras: Extras { outliers: Some(Arc::new(outliers)), detail: None, ..self.extras }, ..*self }
    }

    /// The mean a₀ of σ. It makes an outlier, and leaves the bulk alone.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The slope α of σ's linear part.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The root mean square β of all that is not linear in σ. It is exactly 0 for an affine σ.
    pub fn beta(&self) -> f64 {
        self.beta
    }

    /// The variance of σ's input.
    pub fn input_variance(&self) -> f64 {
        self.input_variance
    }

    /// The variance of σ's output: α² times the input's variance, plus β².
    pub fn output_variance(&self) -> f64 {
        self.deviation().powi(2)
    }

    /// The standard deviation of σ's output.
    pub(crate) fn deviation(&self) -> f64 {
        (self.alpha * self.input_variance.sqrt()).hypot(self.beta)
    }

    /// An estimate of the absolute error of the mean, of β, and of α times the input's standard deviation.
    pub fn error_estimate(&self) -> f64 {
        self.error_estimate
    }

    /// The limit law of the spectrum, outliers aside.
    pub fn law(&self) -> Law {
        self.law.clone()
    }

    /// Where the eigenvalues that leave the bulk are expected, in a matrix of this size. There may be none.
    ///
    /// For a Wigner matrix with v = Var σ and diagonal mean d₀, once a₀²N > v there is one at
    /// a₀√N + (v/a₀ + d₀ − a₀)/√N. It fluctuates by √(2v/N).
    ///
    /// ```
    /// let outliers = gep::equivalent_model(gep::activation::relu)?.outliers(400);
    /// assert!((outliers[0] - 8.03).abs() < 0.005);
    /// assert!(gep::equivalent_model(f64::tanh)?.outliers(400).is_empty());
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn outliers(&self, size: usize) -> Vec<f64> {
        if let Some(outliers) = &self.extras.outliers {
            return outliers(size);
        }
        let (root, deviation) = ((size as f64).sqrt(), self.deviation());
        let spike = self.mean * root;
        let position = spike + deviation * (deviation / spike) + self.extras.diagonal_excess / root;
        (spike.abs() > deviation).then_some(position).into_iter().collect()
    }

    /// How many of the outliers at this size lie below the bulk, and how many above.
    pub(crate) fn outlier_counts(&self, size: usize) -> (usize, usize) {
        let outliers = self.outliers(size);
        let below = outliers.iter().filter(|&&outlier| outlier < self.law.support().0).count();
        (below, outliers.len() - below)
    }

    /// A spectrum without the outliers that this model predicts. At least one eigenvalue stays.
    ///
    /// They are dropped by rank, never by clipping at the predicted edge, which would hide a wrong model.
    pub fn bulk(&self, spectrum: &Spectrum) -> Spectrum {
        let counts = spectrum.sizes().iter().map(|&size| self.outlier_counts(size));
        let (below, above) = counts.fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
        spectrum.trimmed(below, above).unwrap_or_else(|_| spectrum.clone())
    }
}
