//! Wigner matrices as settings.

use rand::Rng;

use super::{Inputs, Setting, TopEigenvalue, finite};
use crate::ensemble::{Entries, Goe, Wigner};
use crate::error::{self, Result};
use crate::law::Law;
use crate::linalg::Precision;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::spectrum::Spectrum;

/// The formula for the edge is used from this size, while each of its terms in 1/N is within this many times the scale of
/// the fluctuations. The terms that it leaves out are then a small part of that scale.
const LEAST_FOR_FORMULA: f64 = 100.0;
const MOST_CORRECTION: f64 = 0.6;
/// An entry whose square is this share of N times the variance begins to pull an eigenvalue out by itself. The formula
/// needs the expected number of those to be below `RARELY`.
const LARGE_ENTRY: f64 = 0.5;
const RARELY: f64 = 0.02;
/// Up to this share of the variance, the diagonal acts like more noise, whatever its law.
const MOST_DIAGONAL_SPREAD: f64 = 0.05;

impl Setting for Wigner {
    fn description(&self) -> Description {
        Description::new(&format!("Wigner, {} entries", self.entries())).with("size", self.size())
    }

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
        let model = match self.entries().expectation(|x| sigma(deviation * x)) {
            Ok(diagonal_mean) => model.with_diagonal_mean(diagonal_mean)?,
            Err(_) => model,
        };
        Ok(model.with_setting(self.description()))
    }

    /// The diagonal's mean shifts the whole semicircle, and its variance widens it.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        let model = self.equivalent_model(&sigma)?;
        finite::refuse_rare_entries(&model, self.size() as f64)?;
        let spread = diagonal_variance(self, &sigma, &model) / self.size() as f64;
        let requirement = "at most 0.05 for a law of this size; shrink the diagonal, or use `simulate`";
        error::require(spread <= MOST_DIAGONAL_SPREAD, "the diagonal's share of the variance", spread, requirement)?;

        let law = model.law().add_noise(model.deviation() * (spread - (self.size() as f64).recip()).max(0.0).sqrt())?;
        law.affine(1.0, model.coefficients().diagonal_excess / (self.size() as f64).sqrt())
    }

    fn draws_from_inputs(&self) -> bool {
        true
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        self.sample_image(&sigma, rng)
    }

    fn sample_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        precision: Precision,
        rng: &mut R,
    ) -> Result<Spectrum> {
        self.image_spectrum(&sigma, precision, rng.next_u64())
    }

    /// By formula where that holds, and otherwise calibrated.
    fn top_eigenvalue<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<TopEigenvalue> {
        match edge_by_formula(self, &sigma)? {
            Some(top) => Ok(top),
            None => TopEigenvalue::calibrate(self, sigma, TopEigenvalue::DRAWS, rng),
        }
    }
}

/// s₂: the variance of σ on the diagonal over that elsewhere. It is 0 for a constant σ, and may be infinite.
fn diagonal_variance(ensemble: &Wigner, sigma: &dyn Fn(f64) -> f64, model: &EquivalentModel) -> f64 {
    let scale = ensemble.diagonal_variance().sqrt();
    let mean = model.mean() + model.coefficients().diagonal_excess;
    let square = |x: f64| ((sigma(scale * x) - mean) / model.deviation()).powi(2);
    if model.deviation() == 0.0 { 0.0 } else { ensemble.entries().expectation(square).unwrap_or(f64::INFINITY) }
}

/// The top of the bulk is edge + √v·N^(−2/3)·TW₁, with
///
/// ```text
/// edge = 2√v + (d₀ − a₀)/√N + √v·(κ₄ + s₂ − 5/2 + θ/(1 − θ))/N.
/// ```
///
/// Here v is the variance of σ's entries and κ₄ their excess kurtosis, d₀ and s₂·v are the mean and the variance on the
/// diagonal, and θ = a₀√(N/v) is the mean's spike. There is none where the terms in 1/N are not small.
fn edge_by_formula(ensemble: &Wigner, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Option<TopEigenvalue>> {
    let model = ensemble.equivalent_model(sigma)?;
    model.require_fourth_moment(TopEigenvalue::REQUEST)?;
    let size = ensemble.size() as f64;
    let deviation = model.deviation();
    let diagonal_excess = model.coefficients().diagonal_excess;

    let standardised = |x: f64| (sigma(x) - model.mean()) / deviation;
    let moment = |function: &dyn Fn(f64) -> f64| ensemble.entries().expectation(function).unwrap_or(f64::INFINITY);
    let excess_kurtosis = moment(&|x| standardised(x).powi(4)) - 3.0;
    let diagonal_variance = diagonal_variance(ensemble, sigma, &model);
    let spike = model.mean() * size.sqrt() / deviation;

    // Tracy and Widom's scale is N^(1/3) in units of √v/N.
    let room = MOST_CORRECTION * size.cbrt();
    let of_spike = spike / (1.0 - spike);
    let large_entries = size * size * moment(&|x| f64::from(standardised(x).powi(2) > LARGE_ENTRY * size));
    // Near its threshold the spike also widens the fluctuations, so its term gets half the room.
    let are_small = [excess_kurtosis, diagonal_variance - 2.0, 2.0 * of_spike].iter().all(|term| term.abs() <= room);
    if !(size >= LEAST_FOR_FORMULA && are_small && large_entries < RARELY) {
        return Ok(None);
    }
    let correction = excess_kurtosis + diagonal_variance - 2.5 + of_spike;
    let edge = 2.0 * deviation + diagonal_excess / size.sqrt() + deviation * correction / size;
    TopEigenvalue::new(edge, deviation / size.cbrt().powi(2)).map(Some)
}

impl Setting for Goe {
    fn description(&self) -> Description {
        Description::new("GOE").with("size", self.size())
    }

    fn size(&self) -> usize {
        Goe::size(self)
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        Wigner::from(*self).inputs(size, rng)
    }

    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        Wigner::from(*self).finite_law(sigma)
    }

    fn draws_from_inputs(&self) -> bool {
        true
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        Wigner::from(*self).sample_image(&sigma, rng)
    }

    fn sample_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        precision: Precision,
        rng: &mut R,
    ) -> Result<Spectrum> {
        Wigner::from(*self).image_spectrum(&sigma, precision, rng.next_u64())
    }

    fn top_eigenvalue<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<TopEigenvalue> {
        Wigner::from(*self).top_eigenvalue(sigma, rng)
    }
}
