//! Random features.

mod drawn_rows;
mod from_kernel;
mod given_rows;
mod noise;

use drawn_rows::DrawnRows;
use from_kernel::KernelPlace;
pub(super) use from_kernel::refuse_lost_bulk;
use given_rows::GivenRows;
use ndarray::Array2;
use rand::Rng;

use super::data::RowsAndWeights;
use super::expected_kernel::expected_kernel;
use super::norms::NORMAL_KURTOSIS;
use super::resize::scale;
use super::{Convergence, Data, InputMoments, Inputs, Setting, finite};
use crate::ensemble::Entries;
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg::{self, Precision};
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};

/// The work of a trial's parts, in pairs of eigenproblems of the smaller Gram matrix, where all dimensions are equal.
/// They were timed near a size of 512. Each grows in proportion to its dimensions.
const GRAM_WORK: f64 = 0.5;
const PRODUCT_WORK: f64 = 0.3;

/// Which Gram matrix of the samples × width features F is meant. The two share their nonzero eigenvalues up to scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// FFᵀ/width, the conjugate kernel.
    Samples,
    /// FᵀF/samples, the features' second moments.
    Features,
}

/// The features F = σ(XWᵀ/√inputs) of data X, for standard normal weights W, and the spectrum of FFᵀ/width.
///
/// For random data the law is a Marchenko–Pastur map of α²·(the data's Gram matrix) + β². For given rows it is the
/// same map of the exact [expected kernel](Self::expected_kernel), whose few isolated eigenvalues give the outliers.
/// The model's three coefficients, taken at the data's mean square, then only describe σ.
///
/// ```
/// use gep::{activation::relu, prelude::*, setting::{Data, RandomFeatures, Side}};
///
/// let features = RandomFeatures::new(Data::gaussian(1000, 500)?, 2000)?.with_side(Side::Features);
/// assert_eq!(features.equivalent_model(relu)?.law().atoms(), [(0.0, 0.5)]);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RandomFeatures {
    pub(crate) data: Data,
    pub(crate) width: usize,
    side: Side,
}

/// The rows and the columns of the factor whose Gram matrix is taken.
#[derive(Clone, Copy, Debug)]
struct Shape {
    size: usize,
    other: usize,
}

impl Shape {
    /// The size of the smaller Gram matrix, which bounds the rank.
    fn rank(self) -> usize {
        self.size.min(self.other)
    }

    /// The size of a square matrix in which a single entry weighs as much.
    fn geometric_mean(self) -> f64 {
        (self.size as f64 * self.other as f64).sqrt()
    }

    /// What is left of both dimensions once some outliers have each taken one.
    fn without(self, outliers: usize) -> Self {
        Self { size: self.size - outliers, other: self.other - outliers }
    }

    /// The law of the Gram matrix, over `divisor` columns, of normal columns whose covariance has this law.
    fn sample_covariance(self, population: &Law, divisor: usize) -> Result<Law> {
        population
            .sample_covariance(self.size as f64 / self.other as f64)?
            .affine(self.other as f64 / divisor as f64, 0.0)
    }
}

/// The two theories of random features.
enum Theory<'a> {
    Drawn(DrawnRows<'a>),
    Given(GivenRows<'a>),
}

impl RandomFeatures {
    /// `width` features of the data.
    ///
    /// # Errors
    ///
    /// The width is 0.
    pub fn new(data: Data, width: usize) -> Result<Self> {
        Ok(Self { data, width: error::count("the width", width, usize::MAX)?, side: Side::Samples })
    }

    /// Chooses the Gram matrix. The default is [`Side::Samples`].
    pub fn with_side(self, side: Side) -> Self {
        Self { side, ..self }
    }

    /// Φᵢⱼ = E σ(w·xᵢ/√inputs)·σ(w·xⱼ/√inputs) over the weights w, for given rows, to 1e-6·√(ΦᵢᵢΦⱼⱼ).
    ///
    /// # Errors
    ///
    /// The data is random; σ is not square-integrable at a row's scale; or rows are nearly parallel and σ has more
    /// than some 100 000 jumps at their scale.
    pub fn expected_kernel(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Symmetric> {
        let rows = self.data.rows().ok_or(Error::Unsupported {
            request: "the expected kernel of random data",
            reason: "it is defined for `Data::from_rows`",
        })?;
        expected_kernel(rows, &sigma)
    }

    /// The model of features of given rows that have this expected kernel.
    pub(super) fn model_of_kernel(&self, coefficients: &EquivalentModel, kernel: Symmetric) -> Result<EquivalentModel> {
        match self.theory() {
            Theory::Given(theory) => theory.model_of_kernel(coefficients, kernel),
            Theory::Drawn(_) => Err(given_rows::NOT_COEFFICIENTS),
        }
    }

    fn shape(&self) -> Shape {
        match self.side {
            Side::Samples => Shape { size: self.data.samples(), other: self.width },
            Side::Features => Shape { size: self.width, other: self.data.samples() },
        }
    }

    /// The inputs of the shorter side that are drawn in full only to be rotated into fewer, as a covariance needs.
    fn rotated_inputs(&self) -> usize {
        let is_rotated =
            self.data.white_length().is_none() && self.data.drawn_inputs(self.shape().rank()) < self.data.inputs();
        if is_rotated { self.data.inputs() } else { 0 }
    }

    fn theory(&self) -> Theory<'_> {
        match self.data.rows() {
            Some(rows) => Theory::Given(GivenRows {
                rows,
                place: KernelPlace { shape: self.shape(), is_own_side: self.side == Side::Samples },
            }),
            None => Theory::Drawn(DrawnRows { data: &self.data, side: self.side, shape: self.shape(), growth: 1.0 }),
        }
    }

    fn resized(&self, size: usize) -> Result<Self> {
        if self.data.rows().is_some() {
            error::same_size("the size, for given rows,", self.size(), size)?;
        }
        let factor = error::count("the size", size, usize::MAX)? as f64 / self.size() as f64;
        Ok(Self { data: self.data.scaled(factor)?, width: scale(self.width, factor), side: self.side })
    }

    /// Runs `work` on the theory of drawn rows at a size, if that holds for these coefficients.
    fn drawn_at<T>(
        &self,
        coefficients: &EquivalentModel,
        size: usize,
        work: impl FnOnce(DrawnRows) -> Result<T>,
    ) -> Result<T> {
        if coefficients.beta() > 0.0 {
            self.data.refuse_few_directions(self.shape().rank())?;
        }
        match self.resized(size)?.theory() {
            Theory::Drawn(theory) => work(DrawnRows { growth: size as f64 / self.size() as f64, ..theory }),
            Theory::Given(_) => Err(given_rows::NOT_COEFFICIENTS),
        }
    }
}

/// The inner products of the rows of `left` with those of `right`, over √`inputs`.
pub(crate) fn preactivations(left: &Array2<f64>, right: &Array2<f64>, inputs: usize) -> Result<Array2<f64>> {
    Precision::Double.product((inputs as f64).sqrt().recip(), left.view(), right.t())
}

impl Setting for RandomFeatures {
    fn description(&self) -> Description {
        self.data.describe("random features").with("width", self.width).with("size", self.size())
    }

    fn size(&self) -> usize {
        self.shape().size
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        self.inputs_in(Precision::Double, size, rng)
    }

    fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Inputs> {
        let Self { data, width, side } = self.resized(size)?;
        linalg::check_shape(data.samples(), width)?;
        let RowsAndWeights { rows, weights } = data.draw_with_weights(width, rng)?;
        let [left, right] = if side == Side::Samples { [&rows, &weights] } else { [&weights, &rows] };
        // Given rows can differ only in digits that single precision lacks.
        let precision = if data.rows().is_some() { Precision::Double } else { precision };
        precision.product((data.inputs() as f64).sqrt().recip(), left.view(), right.t()).map(Inputs::Rectangular)
    }

    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, self.data.mean_square())
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        self.drawn_at(coefficients, size, |theory| theory.model(coefficients))
    }

    fn predict_finite(&self, coefficients: &EquivalentModel, size: usize) -> Result<Option<Law>> {
        self.drawn_at(coefficients, size, |theory| theory.law_from_coefficients(coefficients)).map(Some)
    }

    fn convergence(&self, _: &EquivalentModel) -> Convergence {
        match self.theory() {
            Theory::Drawn(theory) => Convergence::Limit { rate: 1.0, least_size: theory.least_size() },
            Theory::Given(_) => Convergence::FixedSize,
        }
    }

    fn relative_work(&self) -> f64 {
        let shape = self.shape();
        let size = shape.size as f64;
        let other = shape.other as f64;
        // The check of given rows diagonalises the whole matrix, and the others the smaller Gram matrix.
        let solved = if self.data.rows().is_some() { size } else { shape.rank() as f64 };
        let inputs = self.data.drawn_inputs(shape.rank()) as f64;
        let products = size * other * (GRAM_WORK * solved + PRODUCT_WORK * inputs);
        let rotation = PRODUCT_WORK * solved * solved * self.rotated_inputs() as f64;
        (solved.powi(3) + products + rotation) / size.powi(3)
    }

    fn footprint(&self, size: usize) -> usize {
        let shape = self.shape();
        let factor = size as f64 / shape.size as f64;
        let longer = shape.size.max(shape.other) as f64;
        let wider = shape.size.max(self.data.drawn_inputs(shape.rank())) as f64;
        let rotated = shape.rank() as f64 * self.rotated_inputs() as f64;
        (factor * factor * rotated.max(longer * wider)) as usize
    }

    fn draws_from_inputs(&self) -> bool {
        true
    }

    fn input_moments(&self, size: usize) -> Option<InputMoments> {
        let resized = self.resized(size).ok()?;
        let Theory::Drawn(theory) = resized.theory() else { return None };
        let [of_rows, of_columns] = theory.norm_variances();
        Some(InputMoments::new(NORMAL_KURTOSIS + theory.excess_kurtosis(), 1.0 + of_rows, 1.0 + of_columns))
    }

    fn diagnosis(&self) -> Option<String> {
        self.data.diagnosis()
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let coefficients = EquivalentModel::with_input_variance(&sigma, self.data.mean_square())?;
        let model = match self.theory() {
            Theory::Drawn(_) => self.predict(&coefficients, self.size())?,
            Theory::Given(theory) => theory.model(&coefficients, &sigma)?,
        };
        Ok(model.with_setting(self.description()))
    }

    /// For random data it draws the rows of the factor's shorter side a few times, and takes their exact kernels. That
    /// holds for any covariance. For given rows it is the model's own law, where that is known to hold.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        match self.theory() {
            Theory::Drawn(theory) => theory.law_from_draws(&sigma),
            Theory::Given(theory) => {
                self.data.refuse_dominant_mean()?;
                theory.refuse_few_inputs()?;
                let model = self.equivalent_model(sigma)?;
                finite::refuse_rare_entries(&model, self.shape().geometric_mean())?;
                Ok(model.law())
            }
        }
    }

    /// F has one row a sample, on either side.
    fn sample_features<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Array2<f64>> {
        let factor = self.inputs(self.size(), rng)?.features(sigma)?;
        match self.side {
            Side::Samples => Ok(factor),
            Side::Features => linalg::copy(&factor.t()),
        }
    }

    /// For given rows the twin's features are normal, with the expected kernel as their covariance.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        linalg::check_shape(self.size(), self.size())?;
        match self.theory() {
            Theory::Drawn(_) => self.inputs(self.size(), rng)?.twin(model, rng),
            Theory::Given(theory) => theory.sample_twin(model, rng),
        }
    }
}
