//! The samples that kernels and features are built on.

use std::sync::Arc;

use ndarray::{Array2, ArrayRef2, Axis, aview1};
use rand::Rng;

use super::convergence::LEAST_DIRECTIONS;
use super::inner_products::{self, Length, is_worth_reducing};
use super::resize::{resample, scale};
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::{Symmetric, check_finite};
use crate::model::Description;

/// A covariance's eigenvalue may be this far below 0, relative to the greatest: the rounding of a product in `f32`.
const COVARIANCE_ROUNDING: f64 = 1e-5;
/// The share of the rows' energy from which their mean is named as the cause of a refutation.
const DOMINANT_MEAN: f64 = 0.2;
/// A covariance is concentrated once its variance lies in fewer than one in this many of the directions that
/// have any.
const CONCENTRATED: f64 = 2.0;

/// A data matrix of `samples` rows and `inputs` columns: drawn afresh each time, or given. Clones are cheap.
///
/// ```
/// use gep::{ndarray::array, setting::Data};
///
/// let pixels = Data::from_rows(&array![[0_u8, 255, 3], [9, 1, 0]])?;
/// assert_eq!((pixels.samples(), pixels.inputs()), (2, 3));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Data {
    samples: usize,
    inputs: usize,
    pub(super) source: Source,
    /// The covariance as it was given. Only a target's direction needs more of it than its eigenvalues.
    covariance: Option<Arc<Symmetric>>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    /// Rows whose law no rotation changes.
    White(Length),
    /// Gaussian, with this law for the eigenvalues of the covariance.
    Correlated(Law),
    Rows(Arc<Array2<f64>>),
}

impl Data {
    fn new(samples: usize, inputs: usize, source: Source) -> Result<Self> {
        let samples = error::count("the number of samples", samples, usize::MAX)?;
        let inputs = error::count("the number of inputs", inputs, usize::MAX)?;
        Ok(Self { samples, inputs, source, covariance: None })
    }

    /// Independent standard normal entries.
    ///
    /// # Errors
    ///
    /// A dimension is 0.
    pub fn gaussian(samples: usize, inputs: usize) -> Result<Self> {
        Self::new(samples, inputs, Source::White(Length::Natural))
    }

    /// Rows uniform on the sphere of radius √inputs.
    ///
    /// # Errors
    ///
    /// A dimension is 0.
    pub fn spherical(samples: usize, inputs: usize) -> Result<Self> {
        Self::new(samples, inputs, Source::White(Length::Fixed))
    }

    /// Normal rows with this covariance. Only its eigenvalues matter, so rows are drawn in its eigenbasis.
    ///
    /// # Errors
    ///
    /// There are no samples; or the covariance is zero, has a negative eigenvalue beyond rounding, or fails
    /// [`Symmetric::from_array`].
    pub fn with_covariance(samples: usize, covariance: &ArrayRef2<f64>) -> Result<Self> {
        let covariance = Symmetric::from_array(covariance)?;
        let spectrum = covariance.spectrum()?;
        let (least, greatest) = spectrum.law().support();
        error::require(
            least >= -COVARIANCE_ROUNDING * greatest,
            "the covariance's least eigenvalue",
            least,
            "at least 0",
        )?;
        error::positive("the covariance's greatest eigenvalue", greatest)?;
        let variances: Vec<f64> = spectrum.eigenvalues().iter().map(|value| value.max(0.0)).collect();
        let data = Self::new(samples, variances.len(), Source::Correlated(Law::empirical(&variances)?))?;
        Ok(Self { covariance: Some(Arc::new(covariance)), ..data })
    }

    /// The user's own samples, one a row, as they are: nothing is centred or scaled. [`Scaling`](super::Scaling) does that.
    ///
    /// # Errors
    ///
    /// The array is empty or too large, or an entry is not finite.
    pub fn from_rows<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Self> {
        Self::new(rows.nrows(), rows.ncols(), Source::Rows(Arc::new(widened(rows)?)))
    }

    /// The number of rows.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The number of columns.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub(crate) fn rows(&self) -> Option<&Arc<Array2<f64>>> {
        if let Source::Rows(rows) = &self.source { Some(rows) } else { None }
    }

    /// The law of the eigenvalues of the covariance of random data.
    pub(crate) fn covariance_law(&self) -> Result<Law> {
        if let Source::Correlated(law) = &self.source { Ok(law.clone()) } else { Law::point_mass(1.0) }
    }

    /// The variance of each coordinate of a drawn row, in ascending order, if the data has a covariance.
    pub(crate) fn variances(&self) -> Result<Option<Vec<f64>>> {
        if let Source::Correlated(law) = &self.source { resample(law, self.inputs).map(Some) } else { Ok(None) }
    }

    /// A vector in the coordinates of drawn rows, up to the sign of each.
    pub(crate) fn in_eigenbasis(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let Some(covariance) = &self.covariance else { return Ok(vector.to_vec()) };
        Ok(aview1(vector).dot(&covariance.eigen()?.eigenvectors()).to_vec())
    }

    /// Whether the rows lie on a sphere.
    pub(crate) fn is_spherical(&self) -> bool {
        self.white_length() == Some(Length::Fixed)
    }

    /// The length of the rows, if the data is white.
    pub(super) fn white_length(&self) -> Option<Length> {
        if let Source::White(length) = self.source { Some(length) } else { None }
    }

    /// The mean square of an entry.
    pub(crate) fn mean_square(&self) -> f64 {
        match &self.source {
            Source::White(_) => 1.0,
            Source::Correlated(law) => law.mean(),
            Source::Rows(rows) => linalg::norm(linalg::flat(rows)).powi(2) / rows.len() as f64,
        }
    }

    /// The number of inputs over the number that effectively share the variance: tr Σ²·d/(tr Σ)².
    pub(crate) fn anisotropy(&self) -> f64 {
        if let Source::Correlated(law) = &self.source {
            1.0 + (law.standard_deviation() / law.mean()).powi(2)
        } else {
            1.0
        }
    }

    /// The number of directions that effectively share the variance of random data: (tr Σ)²/tr Σ².
    pub(super) fn directions(&self) -> f64 {
        self.inputs as f64 / self.anisotropy()
    }

    /// Refuses a covariance under which the nonlinear part of features of this rank is not noise.
    ///
    /// Many directions must share the variance, and their squares must span more dimensions than the rank. White data
    /// meets that by growing. A concentrated covariance was given at one size.
    pub(crate) fn refuse_few_directions(&self, rank: usize) -> Result<()> {
        let Source::Correlated(covariance) = &self.source else { return Ok(()) };
        let directions = self.directions();
        let are_few = directions < LEAST_DIRECTIONS || 0.5 * directions * directions < rank as f64;
        let is_concentrated = self.anisotropy() * (1.0 - covariance.mass_at(0.0)) > CONCENTRATED;
        if are_few && is_concentrated { Err(Error::FewDirections { directions, inputs: self.inputs }) } else { Ok(()) }
    }

    /// The relative variance of a random row's squared norm.
    pub(super) fn norm_variance(&self) -> f64 {
        if self.is_spherical() { 0.0 } else { 2.0 / self.directions() }
    }

    /// The number of inputs that count at all for random data, (tr √Σ)²/tr Σ. It gives the weak directions more weight
    /// than [`Self::directions`] does.
    pub(super) fn breadth(&self) -> f64 {
        let Source::Correlated(law) = &self.source else { return self.inputs as f64 };
        let mean_root: f64 = law.atoms().iter().map(|&(variance, mass)| mass * variance.sqrt()).sum();
        self.inputs as f64 * mean_root * mean_root / law.mean()
    }

    pub(crate) fn with_samples(&self, samples: usize) -> Self {
        Self { samples, ..self.clone() }
    }

    /// The description of a setting of this name on this data.
    pub(super) fn describe(&self, setting: &str) -> Description {
        let kind = match self.source {
            Source::White(Length::Natural) => "Gaussian data",
            Source::White(Length::Fixed) => "spherical data",
            Source::Correlated(_) => "correlated data",
            Source::Rows(_) => "given rows",
        };
        Description::new(&format!("{setting} of {kind}")).with("samples", self.samples).with("inputs", self.inputs)
    }

    /// The same random data with both dimensions multiplied by a factor.
    pub(super) fn scaled(&self, factor: f64) -> Result<Self> {
        let samples = scale(self.samples, factor);
        let inputs = scale(self.inputs, factor);
        let source = match &self.source {
            Source::Correlated(law) if inputs != self.inputs => {
                Source::Correlated(Law::empirical(&resample(law, inputs)?)?)
            }
            source => source.clone(),
        };
        Self::new(samples, inputs, source)
    }

    /// Draws the rows, or copies the given ones.
    pub(crate) fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Array2<f64>> {
        let white = |length, rng: &mut R| {
            inner_products::leading_coordinates(self.samples, self.inputs, self.inputs, length, rng)
        };
        match &self.source {
            Source::Rows(rows) => linalg::copy(rows),
            Source::White(length) => white(*length, rng),
            Source::Correlated(law) => {
                let rows = white(Length::Natural, rng)?;
                Ok(rows * aview1(&resample(law, self.inputs)?).mapv(f64::sqrt))
            }
        }
    }

    /// The coordinates that are drawn of each row, where only the inner products with `partners` rows are wanted.
    pub(super) fn drawn_inputs(&self, partners: usize) -> usize {
        if self.rows().is_none() && is_worth_reducing(partners, self.inputs) { partners } else { self.inputs }
    }

    /// Draws rows whose inner products with each other are those of the data.
    pub(super) fn draw_up_to_rotation<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Array2<f64>> {
        match self.white_length() {
            _ if self.drawn_inputs(self.samples) == self.inputs => self.draw(rng),
            Some(length) => inner_products::triangle(self.samples, self.inputs, length, rng),
            None => inner_products::square_factor(&self.draw(rng)?),
        }
    }

    /// Draws the data and `width` standard normal weights, as rows whose inner products across are theirs.
    ///
    /// Where there are far more inputs than rows on the shorter side, that side is rotated into as many coordinates as
    /// it has rows, and only those are drawn of the other. A covariance may be moved from the data to the weights.
    pub(super) fn draw_with_weights<R: Rng + ?Sized>(&self, width: usize, rng: &mut R) -> Result<RowsAndWeights> {
        let kept = self.drawn_inputs(self.samples.min(width));
        if kept == self.inputs {
            let rows = self.draw(rng)?;
            return Ok(RowsAndWeights { rows, weights: gaussian_matrix(width, kept, rng)? });
        }
        if kept == self.samples {
            let rows = self.draw_up_to_rotation(rng)?;
            return Ok(RowsAndWeights { rows, weights: gaussian_matrix(width, kept, rng)? });
        }
        let length = self.white_length().unwrap_or(Length::Natural);
        let rows = inner_products::leading_coordinates(self.samples, kept, self.inputs, length, rng)?;
        Ok(RowsAndWeights { rows, weights: self.as_weights(width)?.draw_up_to_rotation(rng)? })
    }

    /// The weights of `width` features of random data, with the data's covariance moved over to them.
    pub(super) fn as_weights(&self, width: usize) -> Result<Self> {
        if self.white_length().is_some() { Self::gaussian(width, self.inputs) } else { Ok(self.with_samples(width)) }
    }

    /// The share of the energy of given rows that their mean carries.
    fn mean_share(&self) -> Option<f64> {
        let mean = self.rows()?.mean_axis(Axis(0))? / self.mean_square().sqrt();
        Some(mean.dot(&mean) / self.inputs as f64)
    }

    /// The share of given rows' energy in their mean, if it is dominant.
    pub(crate) fn dominant_mean(&self) -> Option<f64> {
        self.mean_share().filter(|&share| share > DOMINANT_MEAN)
    }

    /// Refuses given rows whose mean is so large that their features are far from normal vectors.
    pub(super) fn refuse_dominant_mean(&self) -> Result<()> {
        let Some(share) = self.mean_share() else { return Ok(()) };
        let requirement = "at most 0.2 for a law of their size; centre the rows, or use `simulate`";
        error::require(share <= DOMINANT_MEAN, "the share of the rows' energy in their mean", share, requirement)?;
        Ok(())
    }

    /// Says which directions dominate given rows, if a few do. The principle needs many to share the energy.
    pub(super) fn diagnosis(&self) -> Option<String> {
        let mean_share = self.mean_share()?;
        if mean_share > DOMINANT_MEAN {
            let percent = 100.0 * mean_share;
            return Some(format!("the data's mean is dominant, with {percent:.0}% of its energy; centre the rows"));
        }

        let rows = &**self.rows()? / self.mean_square().sqrt();
        let short_side = if self.samples < self.inputs { rows.view() } else { rows.t() };
        let shares = linalg::gram((rows.len() as f64).recip(), short_side).ok()?;
        let directions = linalg::norm(linalg::flat(&shares)).powi(-2);
        (directions < LEAST_DIRECTIONS)
            .then(|| format!("the data's energy lies in about {directions:.0} directions, too few for σ at this scale"))
    }
}

/// One draw of the samples and of the weights that act on them, one a row.
pub(super) struct RowsAndWeights {
    pub(super) rows: Array2<f64>,
    pub(super) weights: Array2<f64>,
}

/// A row-major copy of a user's rows in `f64`, if they are finite.
pub(super) fn widened<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Array2<f64>> {
    let mut copy = linalg::zeros(rows.nrows(), rows.ncols())?;
    copy.zip_mut_with(rows, |target, &entry| *target = entry.into());
    check_finite(&copy)?;
    Ok(copy)
}
