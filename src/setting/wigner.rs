//! Wigner matrices as settings.

use rand::Rng;

use super::{Guarantees, Inputs, Setting, finite};
use crate::ensemble::{Entries, Goe, Wigner};
use crate::error::Result;
use crate::law::Law;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;

impl Setting for Wigner {
    fn size(&self) -> usize {
        Wigner::size(self)
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        Wigner::sample_at(self, size, rng).map(Inputs::Symmetric)
    }

    fn input_law(&self) -> (Entries, f64) {
        (self.entries().clone(), 1.0)
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let model = EquivalentModel::with_entries(&sigma, self.entries())?;
        // The diagonal moves the outlier by O(1/√N) and nothing else, so one that has no mean is no error.
        let deviation = self.diagonal_variance().sqrt();
        match self.entries().expectation(|x| sigma(deviation * x)) {
            Ok(diagonal_mean) => model.with_diagonal_mean(diagonal_mean),
            Err(_) => Ok(model),
        }
    }

    /// The diagonal's mean shifts the whole semicircle.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        let model = self.equivalent_model(sigma)?;
        finite::refuse_rare_entries(&model, self.size() as f64)?;
        model.law().affine(1.0, model.coefficients().diagonal_excess / (self.size() as f64).sqrt())
    }

    fn guarantees(&self) -> Guarantees {
        Guarantees::FROM_INPUTS
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        self.sample_image(&sigma, rng)
    }
}

impl Setting for Goe {
    fn size(&self) -> usize {
        Goe::size(self)
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        Wigner::from(*self).inputs(size, rng)
    }

    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        Wigner::from(*self).finite_law(sigma)
    }

    fn guarantees(&self) -> Guarantees {
        Guarantees::FROM_INPUTS
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        Wigner::from(*self).sample_image(&sigma, rng)
    }
}
