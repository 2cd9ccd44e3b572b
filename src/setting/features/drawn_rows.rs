//! Random features of random data.
//!
//! Given the rows of the factor's own side, its columns act like normal vectors of covariance Φ = α²·S + β²·I, where S
//! is the Gram matrix of those rows. The law is the Marchenko–Pastur map of Φ's.

use super::{Shape, Side};
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::model::{Coefficients, EquivalentModel, Proportions};
use crate::setting::Data;
use crate::setting::convergence::{LEAST_DIRECTIONS, least_size};
use crate::setting::data::Source;
use crate::setting::inner_products::Length;
use crate::setting::isolated::{Isolated, Origin, Search};
use crate::setting::low_rank::{self, Block};
use crate::setting::norms;
use crate::setting::resize::resample;

/// A covariance is concentrated once its variance lies in fewer than one in this many of the directions that
/// have any.
const CONCENTRATED: f64 = 2.0;
/// The checker's rule for rare entries and its windows of ranks need this many nonzero eigenvalues.
const LEAST_RANK: usize = 64;
/// A Wishart term whose variance is below this share of its squared mean is taken as a constant.
const NEGLIGIBLE_SPREAD: f64 = 1e-5;
/// A part of σ's variance below this share is the rounding of the others.
const VARIANCE_ROUNDING: f64 = 1e-12;

pub(super) struct DrawnRows<'a> {
    pub(super) data: &'a Data,
    pub(super) side: Side,
    pub(super) shape: Shape,
    /// These dimensions over the setting's own.
    pub(super) growth: f64,
}

/// The data's covariance and the factor's dimensions, without the directions that give outliers.
struct Span {
    covariance: Law,
    inputs: usize,
    shape: Shape,
}

impl DrawnRows<'_> {
    /// σ's nonlinear part is noise only if many directions share the variance, and their squares span more dimensions
    /// than the factor's rank. White data meets that by growing. A concentrated covariance was given at one size.
    pub(super) fn refuse_few_directions(&self, coefficients: &EquivalentModel) -> Result<()> {
        let Source::Correlated(covariance) = &self.data.source else { return Ok(()) };
        let directions = self.data.directions();
        let are_few = directions < LEAST_DIRECTIONS || 0.5 * directions * directions < self.shape.rank() as f64;
        let is_concentrated = self.data.anisotropy() * (1.0 - covariance.mass_at(0.0)) > CONCENTRATED;
        if are_few && is_concentrated && coefficients.beta() > 0.0 {
            return Err(Error::FewDirections { directions, inputs: self.data.inputs() });
        }
        Ok(())
    }

    /// The size from which the spectrum converges as 1/N.
    pub(super) fn least_size(&self) -> usize {
        let rank = self.shape.rank() as f64;
        let least_rank = least_size(rank / self.data.directions()).max(LEAST_RANK);
        (least_rank as f64 * self.shape.size as f64 / rank).ceil() as usize
    }

    pub(super) fn model(&self, coefficients: &EquivalentModel) -> Result<EquivalentModel> {
        let model = coefficients.at_input_variance(self.data.mean_square())?;
        let sigma = model.coefficients();
        let (span, isolated) = self.split(&sigma)?;
        let bulk = self.law(&sigma, &span, f64::INFINITY)?;

        let low_rank = self.low_rank_outliers(sigma, bulk.clone());
        let model = model.with_prediction(bulk, move |size| [isolated.positions.clone(), low_rank(size)].concat());
        if self.data.white_length().is_none() {
            return Ok(model);
        }
        let width = if self.side == Side::Samples { self.shape.other } else { self.shape.size };
        Ok(model.with_proportions(Proportions::new(self.data.samples(), self.data.inputs(), width)?))
    }

    /// The law at this size, with the entries' mean removed.
    ///
    /// The quadratic part of Φ's constant β² is still a Wishart matrix, with d²/2 degrees of freedom. And each row and
    /// each column of the factor has a variance of its own. Scaling the rows by a small relative variance acts like a
    /// Marchenko–Pastur map of that ratio; for the columns, the ratio is multiplied by size/other.
    pub(super) fn law_from_coefficients(&self, coefficients: &EquivalentModel) -> Result<Law> {
        let directions = self.data.directions();
        let of_weights = 2.0 / directions;
        let of_samples = if self.is_spherical() { 0.0 } else { of_weights };
        let [of_rows, of_columns] =
            if self.side == Side::Samples { [of_samples, of_weights] } else { [of_weights, of_samples] };

        let sigma = coefficients.at_input_variance(self.data.mean_square())?.coefficients();
        let (span, _) = self.split(&sigma)?;
        let sigma = norms::in_bulk(sigma, 3.0 * of_samples, of_rows + of_columns);
        let mut law = self.law(&sigma, &span, 0.5 * directions * (directions + 1.0))?;

        let aspect = self.shape.size as f64 / self.shape.other as f64;
        let noise_share = if sigma.beta == 0.0 { 0.0 } else { (sigma.beta / sigma.standard_deviation()).powi(2) };
        for spread in [norms::noise_spread(&sigma, of_rows), aspect * norms::noise_spread(&sigma, of_columns)] {
            let ratio = spread * noise_share * noise_share;
            if ratio > NEGLIGIBLE_SPREAD {
                law = law.sample_covariance(ratio)?;
            }
        }
        Ok(law)
    }

    fn is_spherical(&self) -> bool {
        self.data.white_length() == Some(Length::Fixed)
    }

    /// The law in a span, where σ's quadratic part acts as this many `squares`: further inputs, beside the linear ones.
    fn law(&self, sigma: &Coefficients, span: &Span, squares: f64) -> Result<Law> {
        let variance = error::representable("the features' variance", sigma.standard_deviation().powi(2))?;
        let size = span.shape.size as f64;
        let inputs = span.inputs as f64;
        let power_of_input = sigma.alpha.powi(2) / self.data.inputs() as f64;
        let quadratic = sigma.quadratic.abs().min(sigma.beta).powi(2);

        let phi = if size / squares < NEGLIGIBLE_SPREAD || quadratic <= VARIANCE_ROUNDING * variance {
            span.covariance.gram(size / inputs)?.affine(power_of_input * inputs, sigma.beta.powi(2))?
        } else {
            // What one input of each kind adds to Φ's mean, and the number of inputs that do.
            let linear = span.covariance.atoms().iter().map(|&(value, mass)| (power_of_input * value, mass * inputs));
            let (powers, counts): (Vec<f64>, Vec<f64>) = linear.chain([(quadratic / squares, squares)]).unzip();
            let noise = sigma.beyond_quadratic().powi(2);
            let noise = if noise > VARIANCE_ROUNDING * variance { noise } else { 0.0 };
            Law::discrete(&powers, &counts)?.gram(size / (inputs + squares))?.affine(inputs + squares, noise)?
        };
        span.shape.sample_covariance(&phi, self.shape.other)
    }

    /// Takes out the directions of a covariance that stand so far apart that they give outliers.
    fn split(&self, sigma: &Coefficients) -> Result<(Span, Isolated)> {
        let inputs = self.data.inputs();
        let Source::Correlated(covariance) = &self.data.source else {
            return Ok((Span { covariance: Law::point_mass(1.0)?, inputs, shape: self.shape }, Isolated::default()));
        };
        let whole = Span { covariance: covariance.clone(), inputs, shape: self.shape };
        // Some of each dimension must be left for the bulk.
        let rank = self.shape.rank().min(inputs) - 1;
        let search = Search { origin: Origin::Zero, sources: inputs, rank, growth: self.growth };
        // The maps only close gaps, so most covariances need not be put through them to see that nothing stands apart.
        if Isolated::find(covariance, inputs, search).is_empty() {
            return Ok((whole, Isolated::default()));
        }

        let isolated = Isolated::find(&self.law(sigma, &whole, f64::INFINITY)?, self.shape.size, search);
        let span = Span {
            covariance: Law::empirical(&isolated.remove_from(&resample(covariance, inputs)?))?,
            inputs: inputs - isolated.len(),
            shape: self.shape.without(isolated.len()),
        };
        Ok((span, isolated))
    }

    /// The outliers that σ's mean and quadratic part give at each size.
    ///
    /// The norms of the weights fluctuate, and so do those of Gaussian samples. Then the factor's low-rank term is the
    /// whole [`Block`]; for samples on the sphere it is the block's first row. With c = size/other, a singular value θ
    /// of that term gives an outlier where G(z)·(c·z·G(z) + 1 − c) = 1/θ².
    fn low_rank_outliers(&self, sigma: Coefficients, bulk: Law) -> impl Fn(usize) -> Vec<f64> + use<> {
        let ratio = self.shape.size as f64 / self.shape.other as f64;
        let norm_fluctuation = self.shape.size as f64 / self.data.directions();
        let is_spherical = self.is_spherical();
        move |size| {
            let size = size.max(1);
            let excess_kurtosis = if is_spherical { 0.0 } else { 6.0 * norm_fluctuation / size as f64 };
            let block = Block::new(&sigma, size, norm_fluctuation, excess_kurtosis);
            let singular_values = if is_spherical { vec![block.norm_of_first_row()] } else { block.eigenvalues() };

            let of_spike = |singular_value: f64| {
                let spike = singular_value * singular_value;
                let reach = 4.0 * (1.0 + ratio) * spike + bulk.support().1;
                low_rank::outliers(&bulk, size, spike, reach, |z, g| g * (ratio * z * g + 1.0 - ratio))
            };
            singular_values.into_iter().flat_map(of_spike).collect()
        }
    }
}
