//! Wigner matrices as settings.

use rand::Rng;

use super::{Inputs, Setting};
use crate::ensemble::{Entries, Goe, Wigner};
use crate::error::Result;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;

impl Setting for Wigner {
    fn size(&self) -> usize {
        Wigner::size(self)
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        self.sample_at(size, rng).map(Inputs::Symmetric)
    }

    fn input_law(&self) -> (Entries, f64) {
        (self.entries().clone(), 1.0)
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let mut model = EquivalentModel::with_entries(&sigma, self.entries())?;
        // The diagonal moves the outlier by O(1/√N) and nothing else, so one that has no mean is no error.
        let deviation = self.diagonal_variance().sqrt();
        if let Ok(diagonal_mean) = self.entries().expectation(|x| sigma(deviation * x)) {
            model.extras.diagonal_excess = diagonal_mean - model.mean();
        }
        Ok(model)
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

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        Wigner::from(*self).sample_image(&sigma, rng)
    }
}
