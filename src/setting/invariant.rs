//! Orthogonally invariant matrices.

use ndarray::aview1;
use rand::Rng;

use super::resize::{least_size, resample};
use super::{Convergence, Inputs, Setting, outliers};
use crate::ensemble::{Entries, Haar};
use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;

/// X = O·diag(eigenvalues)·Oᵀ with a Haar O, and Y = σ(√N·X)/√N with a zero diagonal.
///
/// σ sees normal inputs whose variance is that of the eigenvalues. The limit law is that of α(X − its mean), plus a
/// free semicircle of variance β².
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
        let (mean, variance) = (law.mean(), error::positive("the variance of the eigenvalues", law.variance())?);
        Ok(Self { size: eigenvalues.len(), centred: law.affine(1.0, -mean)?, mean, variance })
    }

    /// The eigenvalues at a size, less their mean.
    fn centred_eigenvalues(&self, size: usize) -> Result<Vec<f64>> {
        let mut values = resample(&self.centred, size)?;
        let resampled = Law::empirical(&values)?;
        if size != self.size && resampled.variance() > 0.0 {
            let (mean, stretch) = (resampled.mean(), self.variance.sqrt() / resampled.standard_deviation());
            values.iter_mut().for_each(|value| *value = stretch * (*value - mean));
        }
        Ok(values)
    }

    /// The kurtosis of the eigenvalues. Less 2, it is their fourth free cumulant over their variance squared.
    fn kurtosis(&self) -> f64 {
        self.centred.expectation(|x| (x / self.variance.sqrt()).powi(4)).unwrap_or(f64::INFINITY)
    }
}

impl Setting for Invariant {
    fn size(&self) -> usize {
        self.size
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        let rotation = Haar::new(size)?.try_sample(rng)?;
        let mut scaled = linalg::copy(&rotation)?;
        scaled *= &aview1(&self.centred_eigenvalues(size)?);
        let mut x = linalg::symmetric_product(1.0, scaled.view(), rotation.view())?;
        x.diag_mut().mapv_inplace(|entry| entry + self.mean);
        Symmetric::from_computed(x).map(Inputs::ZeroDiagonal)
    }

    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, self.variance)
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let model = coefficients.as_claim(self.variance)?;
        let law =
            Law::empirical(&self.centred_eigenvalues(size)?)?.affine(model.alpha(), 0.0)?.add_noise(model.beta())?;
        Ok(outliers::with_zero_diagonal(&model, law, self.kurtosis() - 2.0))
    }

    /// The entries are normal once many directions share the variance, and N/kurtosis counts those.
    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        Convergence::dependent(model, least_size(self.kurtosis()))
    }

    fn relative_work(&self) -> f64 {
        2.0
    }
}
