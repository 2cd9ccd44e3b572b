//! Ridge regression on random features: the limiting errors, and a simulation.

use ndarray::{Array2, ArrayView1, Axis, aview1};
use rand::Rng;

use super::data::Source;
use super::features::preactivations;
use super::{RandomFeatures, map_entries};
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg::{self, product};
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use crate::roots;

/// A regression of y = b·x + noise on the features σ(Wx/√inputs)/√width.
///
/// The fit a minimises Σ(yᵢ − predictionᵢ)² + penalty·‖a‖². A penalty of 0 gives the fit of least norm.
///
/// ```
/// use gep::{activation::relu, prelude::*, setting::{Data, RandomFeatures, Ridge}};
///
/// let model = RandomFeatures::new(Data::gaussian(900, 300)?, 450)?.equivalent_model(relu)?;
/// let risk = model.ridge(Ridge::new(0.01).signal_variance(1.0).noise_variance(0.25))?;
/// assert!((risk.test_error() - 1.018_364).abs() < 1e-6);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ridge {
    penalty: f64,
    signal: f64,
    noise: f64,
}

impl Ridge {
    /// The regression with this penalty, a signal of variance 1 and no noise.
    pub fn new(penalty: f64) -> Self {
        Self { penalty, signal: 1.0, noise: 0.0 }
    }

    /// Sets ‖b‖², the variance of the linear target.
    pub fn signal_variance(self, variance: f64) -> Self {
        Self { signal: variance, ..self }
    }

    /// Sets the variance of the label noise. A nonlinear part of the target acts as noise, so add its variance here.
    pub fn noise_variance(self, variance: f64) -> Self {
        Self { noise: variance, ..self }
    }

    fn validate(self) -> Result<Self> {
        error::non_negative("the penalty", self.penalty)?;
        error::non_negative("the signal's variance", self.signal)?;
        error::non_negative("the noise's variance", self.noise).map(|_| self)
    }
}

/// The mean squared errors of a [`Ridge`] regression.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Risk {
    bias: f64,
    variance: f64,
    test_error: f64,
    training_error: f64,
}

impl Risk {
    /// The error on fresh, noisy labels: bias + variance + the noise's variance.
    pub fn test_error(&self) -> f64 {
        self.test_error
    }

    /// The mean squared residual on the training set, without the penalty.
    pub fn training_error(&self) -> f64 {
        self.training_error
    }

    /// The test error that there would be without noise.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// What fitting the noise adds to the test error.
    pub fn variance(&self) -> f64 {
        self.variance
    }
}

/// The ratios on which the limit depends.
pub(super) struct Proportions {
    width_to_inputs: f64,
    samples_to_width: f64,
}

const NO_THEORY: Error = Error::Unsupported {
    request: "ridge regression in this setting",
    reason: "its theory needs `RandomFeatures` of Gaussian or spherical data, and does not hold for given or correlated data",
};

impl Proportions {
    pub(super) fn of(RandomFeatures { data, width, .. }: &RandomFeatures) -> Result<Self> {
        if !matches!(data.source, Source::Gaussian | Source::Spherical) {
            return Err(NO_THEORY);
        }
        let width = *width as f64;
        Ok(Self { width_to_inputs: width / data.inputs() as f64, samples_to_width: data.samples() as f64 / width })
    }
}

impl EquivalentModel {
    /// The limiting errors of a regression on this model's random features.
    ///
    /// Without a penalty they are infinite where samples and width are equal. They hold while samples and width are
    /// well below inputs²/2.
    ///
    /// # Errors
    ///
    /// The model is not of [`RandomFeatures`] on Gaussian or spherical data; a parameter is negative or not finite; or
    /// both the penalty and β are 0.
    pub fn ridge(&self, ridge: Ridge) -> Result<Risk> {
        let Ridge { penalty, signal, noise } = ridge.validate()?;
        let &Proportions { width_to_inputs: psi, samples_to_width: r } =
            self.extras.detail.as_ref().and_then(|detail| detail.downcast_ref()).ok_or(NO_THEORY)?;
        error::require(penalty > 0.0 || self.beta() > 0.0, "the penalty", penalty, "positive for an affine σ")?;
        // Only the ratios of α², β² and the penalty matter.
        let unit = self.deviation().max(penalty.sqrt());
        let [a, s, lambda] = [self.alpha(), self.beta(), penalty.sqrt()].map(|size| (size / unit).powi(2));

        // ∫ν(dx)/(x + κ), where ν is the law of the features' covariance.
        let resolvent = |kappa: f64| {
            let (b, product) = (kappa + s + a * (1.0 - psi), (kappa + s) * psi * a);
            let root = b.hypot(2.0 * product.sqrt());
            if b >= 0.0 { 2.0 / (b + root) } else { (root - b) / (2.0 * product) }
        };
        // The effective penalty κ solves λ = κ·slack(κ).
        let slack = |kappa: f64| r - 1.0 + kappa * resolvent(kappa);
        let (least, most) = (lambda / r, 2.0 * (lambda + a + s) / r);
        let kappa = match lambda {
            0.0 if r >= 1.0 => 0.0,
            0.0 => roots::between(slack, 0.0, most),
            _ => roots::between(|kappa| slack(kappa) - lambda / kappa, least, most),
        };

        let first = resolvent(kappa);
        // κ·∫ν(dx)/(x + κ)² over `first`, arranged so that nothing overflows for a small κ + s.
        let second = kappa * first / (1.0 - psi * (a * first / (1.0 + psi * a * first)).powi(2));
        let load = (1.0 - kappa * first * (2.0 - second)) / r;
        let missed = 1.0 - psi * (1.0 - s * first - (kappa + s) * first * second);
        let amplified = |power: f64| if power == 0.0 { 0.0 } else { power / (1.0 - load).max(0.0) };
        let (bias, variance) = (amplified(signal * missed.max(0.0)), amplified(noise * load.max(0.0)));
        let test_error = bias + variance + noise;
        let shrinkage = if lambda == 0.0 && r <= 1.0 { 0.0 } else { slack(kappa) / r };
        let training_error = if shrinkage == 0.0 { 0.0 } else { shrinkage * shrinkage * test_error };
        Ok(Risk { bias, variance, test_error, training_error })
    }
}

impl RandomFeatures {
    /// Runs one regression on fresh data, weights and labels, and measures its errors on 2000 more samples.
    ///
    /// # Errors
    ///
    /// The data is not Gaussian or spherical, a parameter is negative or not finite, a matrix is too large, or σ is
    /// not finite on an input.
    pub fn simulate_ridge<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        ridge: Ridge,
        rng: &mut R,
    ) -> Result<Risk> {
        const TEST_SAMPLES: usize = 2000;
        let (Ridge { penalty, signal, noise }, _) = (ridge.validate()?, Proportions::of(self)?);
        let (samples, inputs) = (self.data.samples(), self.data.inputs());
        linalg::check_shape(samples, self.width)?;
        let (weights, target) = (gaussian_matrix(self.width, inputs, rng)?, gaussian_matrix(1, inputs, rng)?);
        let target = target.row(0).mapv(|entry| entry * signal.sqrt()) / linalg::norm(linalg::flat(&target));
        let features = |rows: &Array2<f64>| {
            Ok::<_, Error>(map_entries(&preactivations(rows, &weights)?, &sigma)? / (self.width as f64).sqrt())
        };

        // The fit is linear in the labels, so the signal (column 0) and the noise (column 1) are fitted apart.
        let rows = self.data.draw(rng)?;
        let mut labels = gaussian_matrix(samples, 2, rng)? * noise.sqrt();
        labels.column_mut(0).assign(&rows.dot(&target));
        let training = features(&rows)?;
        let fit = solve(&training, &labels, penalty)?;
        let residuals = product(training.view(), fit.view())? - labels;

        let fresh = self.data.with_samples(TEST_SAMPLES).draw(rng)?;
        let mut errors = product(features(&fresh)?.view(), fit.view())?;
        errors.column_mut(0).scaled_add(-1.0, &fresh.dot(&target));
        let mean_square =
            |values: ArrayView1<f64>| error::representable("the error", values.dot(&values) / values.len() as f64);
        Ok(Risk {
            bias: mean_square(errors.column(0))?,
            variance: mean_square(errors.column(1))?,
            test_error: mean_square(errors.sum_axis(Axis(1)).view())? + noise,
            training_error: mean_square(residuals.sum_axis(Axis(1)).view())?,
        })
    }
}

/// The ridge fits of the columns of `labels`, through the eigenvectors of the smaller Gram matrix.
fn solve(features: &Array2<f64>, labels: &Array2<f64>, penalty: f64) -> Result<Array2<f64>> {
    let is_wide = features.nrows() <= features.ncols();
    let gram = linalg::gram(1.0, if is_wide { features.view() } else { features.t() })?;
    let eigen = Symmetric::from_computed(gram)?.eigen()?;
    let null = linalg::resolution(eigen.eigenvalues());
    let inverses = aview1(eigen.eigenvalues()).mapv(|value| if value > null { (value + penalty).recip() } else { 0.0 });
    let invert = |vectors: &Array2<f64>| {
        let coordinates = product(eigen.eigenvectors().t(), vectors.view())? * inverses.view().insert_axis(Axis(1));
        product(eigen.eigenvectors(), coordinates.view())
    };
    if is_wide { product(features.t(), invert(labels)?.view()) } else { invert(&product(features.t(), labels.view())?) }
}
