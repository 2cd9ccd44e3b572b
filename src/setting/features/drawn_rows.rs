//! Random features of random data.
//!
//! Given the rows of the factor's own side, its columns act like normal vectors of covariance Φ = α²·S + β²·I, where S
//! is the Gram matrix of those rows. The law is the Marchenko–Pastur map of Φ's.

use super::from_kernel::KernelPlace;
use super::noise::{self, Term};
use super::{Shape, Side};
use crate::error::{self, Result};
use crate::law::Law;
use crate::model::{Coefficients, Dimensions, EquivalentModel};
use crate::setting::Data;
use crate::setting::convergence::least_size;
use crate::setting::data::Source;
use crate::setting::isolated::{Isolated, Origin, Search};
use crate::setting::low_rank::{self, Block};
use crate::setting::norms::{self, NEGLIGIBLE_SPREAD, NORMAL_KURTOSIS};
use crate::setting::resize::resample;

/// The checker's rule for rare entries and its windows of ranks need this many nonzero eigenvalues.
const LEAST_RANK: usize = 64;
/// A share of the noise below this is the rounding of the other shares.
const SHARE_ROUNDING: f64 = 1e-12;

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
    /// The size from which the spectrum converges as 1/N.
    pub(super) fn least_size(&self) -> usize {
        let rank = self.shape.rank() as f64;
        let least_rank = least_size(rank / self.data.directions()).max(LEAST_RANK);
        (least_rank as f64 * self.shape.size as f64 / rank).ceil() as usize
    }

    pub(super) fn model(&self, coefficients: &EquivalentModel) -> Result<EquivalentModel> {
        let model = coefficients.at_input_variance(self.data.mean_square())?;
        let parts = model.coefficients();
        let (span, isolated) = self.split(&parts)?;
        let bulk = self.law(&parts, &span)?;

        let low_rank = self.low_rank_outliers(parts, bulk.clone());
        let model = model.with_prediction(bulk, move |size| [isolated.positions.clone(), low_rank(size)].concat());
        let width = if self.side == Side::Samples { self.shape.other } else { self.shape.size };
        let dimensions = Dimensions::new(self.data.samples(), self.data.inputs(), width, self.data.covariance_law()?)?;
        Ok(model.with_dimensions(dimensions))
    }

    /// The law at this size, with the entries' mean removed.
    ///
    /// Φ is that of the factor's shorter side, with its [`noise`] not yet constant. The vectors along the longer side each
    /// have a noise level of their own too, which acts like one more Marchenko–Pastur map.
    pub(super) fn law_from_coefficients(&self, coefficients: &EquivalentModel) -> Result<Law> {
        let place = self.shorter_side();
        let [of_rows, of_columns] = self.norm_variances();
        let [of_shorter, of_longer] = if place.is_own_side { [of_rows, of_columns] } else { [of_columns, of_rows] };

        let parts = coefficients.at_input_variance(self.data.mean_square())?.coefficients();
        let (span, isolated) = self.split(&parts)?;
        let parts = norms::in_bulk(parts, self.excess_kurtosis(), of_rows + of_columns);
        let rank = span.shape.rank();
        let directions = self.data.directions();
        let terms = noise::terms(&parts, of_shorter, rank as f64 / (0.5 * directions * (directions + 1.0)));
        let law = place.law_of(&self.kernel_law(&parts, &span, rank, &terms)?, isolated.len())?;

        let noise_share = if parts.beta == 0.0 { 0.0 } else { (parts.beta / parts.standard_deviation()).powi(2) };
        let of_norms = norms::noise_spread(&parts, of_longer) * noise_share * noise_share;
        // A short vector's mean square also varies by chance, and more than a normal vector's if its entries are heavy.
        let of_entries = (parts.excess_kurtosis / rank as f64).clamp(0.0, 1.0);
        self.with_spread_of_longer_side(law, of_norms + of_entries)
    }

    pub(super) fn shorter_side(&self) -> KernelPlace {
        KernelPlace { shape: self.shape, is_own_side: self.shape.size <= self.shape.other }
    }

    /// The law once the vectors along the longer side are scaled by factors whose squares have this relative variance.
    pub(super) fn with_spread_of_longer_side(&self, law: Law, spread: f64) -> Result<Law> {
        let ratio = spread * self.shape.size as f64 / self.shape.size.max(self.shape.other) as f64;
        if ratio > NEGLIGIBLE_SPREAD { law.sample_covariance(ratio) } else { Ok(law) }
    }

    /// The relative variances of the squared norms behind the factor's rows and behind its columns.
    pub(super) fn norm_variances(&self) -> [f64; 2] {
        let of_samples = self.data.norm_variance();
        let of_weights = 2.0 / self.data.directions();
        if self.side == Side::Samples { [of_samples, of_weights] } else { [of_weights, of_samples] }
    }

    /// That of σ's inputs. A normal weight makes an input normal, given the sample, so only the samples' norms add any.
    pub(super) fn excess_kurtosis(&self) -> f64 {
        NORMAL_KURTOSIS * self.data.norm_variance()
    }

    /// The limit law in a span.
    fn law(&self, parts: &Coefficients, span: &Span) -> Result<Law> {
        span.shape.sample_covariance(&self.kernel_law(parts, span, span.shape.size, &[])?, self.shape.other)
    }

    /// The law of Φ for this many rows. Each of the noise's `terms` acts as further inputs, beside the linear ones.
    fn kernel_law(&self, parts: &Coefficients, span: &Span, rows: usize, terms: &[Term]) -> Result<Law> {
        error::representable("the features' variance", parts.standard_deviation().powi(2))?;
        let rows = rows as f64;
        let inputs = span.inputs as f64;
        let power_of_input = parts.alpha.powi(2) / self.data.inputs() as f64;
        let noise = parts.beta.powi(2);
        if terms.is_empty() {
            return span.covariance.gram(rows / inputs)?.affine(power_of_input * inputs, noise);
        }

        // What one input of each kind adds to Φ's mean, and the number of inputs that do.
        let linear = span.covariance.atoms().iter().map(|&(value, mass)| (power_of_input * value, mass * inputs));
        let of_noise = terms.iter().map(|term| (noise * term.jump / rows, rows * term.mean / term.jump));
        let (powers, counts): (Vec<f64>, Vec<f64>) = linear.chain(of_noise).unzip();
        let all_inputs: f64 = counts.iter().sum();
        let constant = 1.0 - terms.iter().map(|term| term.mean).sum::<f64>();
        let constant = if constant > SHARE_ROUNDING { noise * constant } else { 0.0 };
        Law::discrete(&powers, &counts)?.gram(rows / all_inputs)?.affine(all_inputs, constant)
    }

    /// Takes out the directions of a covariance that stand so far apart that they give outliers.
    fn split(&self, parts: &Coefficients) -> Result<(Span, Isolated)> {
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

        let isolated = Isolated::find(&self.law(parts, &whole)?, self.shape.size, search);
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
    fn low_rank_outliers(&self, parts: Coefficients, bulk: Law) -> impl Fn(usize) -> Vec<f64> + use<> {
        let ratio = self.shape.size as f64 / self.shape.other as f64;
        let norm_fluctuation = self.shape.size as f64 / self.data.directions();
        let is_spherical = self.data.is_spherical();
        move |size| {
            let size = size.max(1);
            let excess_kurtosis = if is_spherical { 0.0 } else { 6.0 * norm_fluctuation / size as f64 };
            let block = Block::new(&parts, size, norm_fluctuation, excess_kurtosis);
            let singular_values = if is_spherical { vec![block.norm_of_first_row()] } else { block.eigenvalues() };

            let of_spike = |singular_value: f64| {
                let spike = singular_value * singular_value;
                // An outlier is near (θ² + b)(θ² + c·b)/θ² for a bulk of mean b, so this is safely beyond it.
                let reach = 4.0 * (1.0 + ratio) * spike + bulk.support().1;
                low_rank::outliers(&bulk, size, spike, reach, |z, g| g * (ratio * z * g + 1.0 - ratio))
            };
            singular_values.into_iter().flat_map(of_spike).collect()
        }
    }
}
