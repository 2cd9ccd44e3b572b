//! The law of random features from the exact kernel of one side's rows.
//!
//! Given the rows of one side of the factor, the vectors along the other side are independent, and act like normal ones
//! whose covariance is the rows' expected kernel Φ. So the law is a Marchenko–Pastur map of Φ's eigenvalues.

use rayon::prelude::*;

use super::Shape;
use super::drawn_rows::DrawnRows;
use crate::ensemble::stream;
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;
use crate::setting::expected_kernel::expected_kernel;
use crate::setting::isolated::{Isolated, Origin, Search};
use crate::setting::{Data, Side, finite, norms};

/// The kernels of random data are drawn until they have about this many eigenvalues together, up to `MOST_DRAWS` times.
const POOLED_EIGENVALUES: usize = 3000;
const MOST_DRAWS: usize = 64;
/// Above this rank, and with at least this many directions, the law from the coefficients serves. The norms' effects,
/// which it has to first order only, are then small, and a kernel would take many seconds.
const LARGE_RANK: usize = 4096;
const MANY_DIRECTIONS: f64 = 200.0;
/// Eigenvalues are known to 1e-13 of the largest. With the mean's this many times σ's variance, that is 1% of the bulk.
const LARGEST_SPIKE: f64 = 1e11;
/// With fewer inputs than this that count, the features of a smooth σ are far from normal vectors.
const LEAST_BREADTH: f64 = 10.0;

/// Which side of a factor a kernel belongs to.
#[derive(Clone, Copy, Debug)]
pub(super) struct KernelPlace {
    pub(super) shape: Shape,
    /// Whether it is the side whose Gram matrix is taken.
    pub(super) is_own_side: bool,
}

impl KernelPlace {
    /// The law that Φ's eigenvalues give, once those of this many `outliers` have been removed.
    pub(super) fn law(self, eigenvalues: &[f64], outliers: usize) -> Result<Law> {
        self.law_of(&Law::empirical(eigenvalues)?, outliers)
    }

    /// The same from the law of those eigenvalues.
    pub(super) fn law_of(self, population: &Law, outliers: usize) -> Result<Law> {
        let span = self.shape.without(outliers);
        if self.is_own_side {
            return span.sample_covariance(population, self.shape.other);
        }
        let shrinkage = span.other as f64 / self.shape.other as f64;
        population.gram(span.size as f64 / span.other as f64)?.affine(shrinkage, 0.0)
    }

    /// The law that all of Φ's eigenvalues give, and the outliers in it.
    pub(super) fn whole_law(self, eigenvalues: &[f64]) -> Result<(Law, Isolated)> {
        let law = self.law(eigenvalues, 0)?;
        let nonzero = eigenvalues.iter().filter(|&&value| value > 0.0).count();
        // Some of each dimension must be left for the bulk.
        let rank = (self.shape.rank() - 1).min(nonzero);
        let search = Search { origin: Origin::Zero, sources: eigenvalues.len(), rank, growth: 1.0 };
        let isolated = Isolated::find(&law, self.shape.size, search);
        Ok((law, isolated))
    }
}

/// Refuses a σ whose mean dwarfs its variation, so that the bulk of a kernel of this size is lost in its rounding.
pub(in crate::setting) fn refuse_lost_bulk(coefficients: &EquivalentModel, size: usize) -> Result<()> {
    let spike = size as f64 * (coefficients.mean() / coefficients.deviation()).powi(2);
    if coefficients.deviation() == 0.0 || spike <= LARGEST_SPIKE {
        return Ok(());
    }
    Err(Error::Unsupported {
        request: "the exact kernel's law for this σ",
        reason: "its mean is so large beside its variation on these rows that the bulk is lost in rounding; \
                 subtract the mean from σ, or scale the rows up",
    })
}

/// Φ's eigenvalues in ascending order, with those that its errors explain set to 0.
pub(super) fn kernel_eigenvalues(kernel: &Symmetric) -> Result<Vec<f64>> {
    let spectrum = kernel.spectrum()?;
    // Φ is positive semidefinite, so its most negative eigenvalue shows the size of the errors.
    let noise = spectrum.resolution().max(-2.0 * spectrum.eigenvalues()[0]);
    Ok(spectrum.eigenvalues().iter().map(|&value| if value > noise { value } else { 0.0 }).collect())
}

impl DrawnRows<'_> {
    /// The law of the bulk at these dimensions, from the pooled kernels of a few fixed draws of the shorter side.
    pub(super) fn law_from_draws(&self, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Law> {
        let coefficients = EquivalentModel::with_input_variance(sigma, self.data.mean_square())?;
        let rank = self.shape.rank();
        finite::refuse_rare_entries(&coefficients, self.shape.geometric_mean())?;
        let is_concentrated = coefficients.beta() > 0.0 && self.data.refuse_few_directions(self.shape.rank()).is_err();
        if rank > LARGE_RANK && self.data.directions() >= MANY_DIRECTIONS && !is_concentrated {
            return self.law_from_coefficients(&coefficients);
        }

        refuse_lost_bulk(&coefficients, rank)?;
        finite::refuse_few_inputs(self.data.breadth(), LEAST_BREADTH)?;

        // Where there is no model to list the outliers, the mean's is the only one.
        let model = (!is_concentrated).then(|| self.model(&coefficients)).transpose()?;
        let outliers = model.as_ref().map(|model| model.outliers(self.shape.size));
        let most_outliers = outliers.as_ref().map_or(usize::from(coefficients.mean() != 0.0), Vec::len);
        let top_edge = model.map_or(f64::INFINITY, |model| model.law().support().1);
        let has_mean_outlier =
            coefficients.mean() != 0.0 && outliers.iter().flatten().any(|&position| position > top_edge);
        let place = self.shorter_side();
        linalg::check_shape(rank, rank)?;
        let draws = POOLED_EIGENVALUES.div_ceil(rank).min(MOST_DRAWS);
        let bulk_of = |draw: usize| {
            let eigenvalues = kernel_eigenvalues(&self.draw_kernel(sigma, place, draw)?)?;
            let isolated = if most_outliers == 0 { Isolated::default() } else { place.whole_law(&eigenvalues)?.1 };
            let mut bulk = isolated.truncated(most_outliers).remove_from(&eigenvalues);
            // Among a few eigenvalues none counts as isolated, but the mean's outlier is still one.
            if bulk.len() == rank && rank > 1 && has_mean_outlier {
                bulk.pop();
            }
            Ok(bulk)
        };
        let bulks: Vec<Result<Vec<f64>>> = (0..draws).into_par_iter().map(bulk_of).collect();
        let pooled = bulks.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let law = place.law(&pooled, rank - pooled.len().div_ceil(draws))?;
        self.with_noise_of_longer_side(law, &coefficients, place)
    }

    /// Normal vectors along the longer side would all have the same noise. Real ones each have their own level, which
    /// acts like one more Marchenko–Pastur map. A covariance's strong directions are in Φ already, so all inputs count alike.
    fn with_noise_of_longer_side(&self, law: Law, coefficients: &EquivalentModel, place: KernelPlace) -> Result<Law> {
        let has_equal_norms = self.data.is_spherical() && !self.is_of_samples(place);
        let norm_variance = if has_equal_norms { 0.0 } else { 2.0 / self.data.inputs() as f64 };
        self.with_spread_of_longer_side(law, norms::noise_spread(&coefficients.coefficients(), norm_variance))
    }

    fn is_of_samples(&self, place: KernelPlace) -> bool {
        place.is_own_side == (self.side == Side::Samples)
    }

    /// The expected kernel of one draw of the shorter side. Samples and weights play the same part in F.
    fn draw_kernel(&self, sigma: &(dyn Fn(f64) -> f64 + Sync), place: KernelPlace, draw: usize) -> Result<Symmetric> {
        let rank = self.shape.rank();
        let shorter: Data = if self.is_of_samples(place) { self.data.clone() } else { self.data.as_weights(rank)? };
        let rows = shorter.draw_up_to_rotation(&mut stream(0, draw))?;
        // The kernel divides by the root of the number of columns, which the rotation may have cut.
        let rescaling = (rows.ncols() as f64 / self.data.inputs() as f64).sqrt();
        expected_kernel(&(rows * rescaling), sigma)
    }
}
