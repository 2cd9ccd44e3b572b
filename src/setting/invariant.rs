//! Orthogonally invariant matrices.

use rand::Rng;

use super::convergence::least_size;
use super::isolated::{Isolated, Origin, Search};
use super::resize::resample;
use super::zero_diagonal::Dependence;
use super::{Convergence, Inputs, Setting, finite};
use crate::ensemble::{Entries, randomly_rotated};
use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg::{self, Precision};
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};

/// X = O·diag(eigenvalues)·Oᵀ with a Haar O, and Y = σ(√N·X)/√N with a zero diagonal.
///
/// σ sees normal inputs whose variance is that of the eigenvalues. The limit law is that of α(X − its mean), plus a
/// free semicircle of variance β². A few eigenvalues that stand far apart from the others give outliers.
///
/// ```
/// use gep::{activation::relu, prelude::*, setting::Invariant};
///
/// let signs = Invariant::new(&[[-1.0; 500], [1.0; 500]].concat())?;
/// let gaps = signs.equivalent_model(relu)?.law().gaps();
/// assert!((gaps[0].1 - 0.132).abs() < 1e-3);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Invariant {
    size: usize,
    /// The law of the eigenvalues less their mean.
    centred: Law,
    mean: f64,
    variance: f64,
}

impl Invariant {
    /// The ensemble with these eigenvalues. At other sizes they are resampled by quantile, keeping mean and variance.
    ///
    /// # Errors
    ///
    /// The list is empty or not finite, or its variance is 0 or overflows.
    pub fn new(eigenvalues: &[f64]) -> Result<Self> {
        error::finite_list("the list of eigenvalues", eigenvalues)?;
        let law = Law::empirical(eigenvalues)?;
        let mean = law.mean();
        let variance = error::positive("the variance of the eigenvalues", law.variance())?;
        Ok(Self { size: eigenvalues.len(), centred: law.affine(1.0, -mean)?, mean, variance })
    }

    /// The eigenvalues at a size, less their mean.
    pub(super) fn centred_eigenvalues(&self, size: usize) -> Result<Vec<f64>> {
        let mut values = resample(&self.centred, size)?;
        let resampled = Law::empirical(&values)?;
        if size != self.size && resampled.variance() > 0.0 {
            let mean = resampled.mean();
            let stretch = self.variance.sqrt() / resampled.standard_deviation();
            values.iter_mut().for_each(|value| *value = stretch * (*value - mean));
        }
        Ok(values)
    }

    /// Draws X at a size.
    pub(super) fn sample<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Symmetric> {
        linalg::check_shape(size, size)?;
        let mut x = randomly_rotated(&self.centred_eigenvalues(size)?, precision, rng)?;
        x.diag_mut().mapv_inplace(|entry| entry + self.mean);
        Symmetric::from_computed(x)
    }

    /// The law of α·(X less its mean) at a size without its isolated eigenvalues, and the outliers that those give.
    fn linear_part(&self, model: &EquivalentModel, size: usize) -> Result<(Law, Vec<f64>)> {
        let mut eigenvalues = self.centred_eigenvalues(size)?;
        eigenvalues.iter_mut().for_each(|value| *value *= model.alpha());
        eigenvalues.sort_by(f64::total_cmp);

        let search =
            Search { origin: Origin::Median, sources: size, rank: size, growth: size as f64 / self.size as f64 };
        let whole = Law::empirical(&eigenvalues)?;
        // Noise only closes gaps, so most spectra need not be put through it to see that nothing stands apart.
        if Isolated::find(&whole, size, search).is_empty() {
            return Ok((whole, Vec::new()));
        }
        let isolated = Isolated::find(&whole.add_noise(model.beta())?, size, search);
        Ok((Law::empirical(&isolated.remove_from(&eigenvalues))?, isolated.positions))
    }

    /// A standardised moment of the eigenvalues.
    fn moment(&self, order: i32) -> f64 {
        let deviation = self.variance.sqrt();
        self.centred.expectation(|x| (x / deviation).powi(order)).unwrap_or(f64::INFINITY)
    }

    /// The fourth free cumulant of the standardised eigenvalues plays the part that n/d plays for a kernel.
    pub(super) fn dependence(&self) -> Dependence {
        let fourth_cumulant = self.moment(4) - 2.0;
        Dependence {
            skewness: self.moment(3),
            norm_fluctuation: fourth_cumulant,
            scaled_kurtosis: 6.0 * fourth_cumulant,
            diagonal_variance: 2.0,
        }
    }
}

impl Setting for Invariant {
    fn description(&self) -> Description {
        Description::new("invariant").with("size", self.size)
    }

    fn size(&self) -> usize {
        self.size
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        self.inputs_in(Precision::Double, size, rng)
    }

    fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Inputs> {
        self.sample(precision, size, rng).map(Inputs::ZeroDiagonal)
    }

    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, self.variance)
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let model = coefficients.at_input_variance(self.variance)?;
        let (linear, isolated) = self.linear_part(&model, size)?;
        Ok(self.dependence().model(&model, linear.add_noise(model.beta())?, isolated))
    }

    fn predict_finite(&self, coefficients: &EquivalentModel, size: usize) -> Result<Option<Law>> {
        let model = coefficients.at_input_variance(self.variance)?;
        let (linear, _) = self.linear_part(&model, size)?;
        self.dependence().finite_law(model.coefficients(), &linear, size).map(Some)
    }

    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        let model = EquivalentModel::with_input_variance(sigma, self.variance)?;
        finite::refuse_rare_entries(&model, self.size as f64)?;
        let (linear, _) = self.linear_part(&model, self.size)?;
        self.dependence().law_with_mean(model.coefficients(), &linear, self.size)
    }

    /// The entries are normal once many directions share the variance, and N over the kurtosis counts those.
    fn convergence(&self, _: &EquivalentModel) -> Convergence {
        Convergence::Limit { rate: 1.0, least_size: least_size(self.moment(4)) }
    }

    /// A rotation costs about as much as the two eigenproblems.
    fn relative_work(&self) -> f64 {
        2.0
    }

    fn draws_from_inputs(&self) -> bool {
        true
    }
}
