//! Random features.

use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use rand::Rng;

use super::data::Source;
use super::expected_kernel::expected_kernel;
use super::outliers::beyond_edge;
use super::resize::{least_size, scale};
use super::ridge::Proportions;
use super::{Convergence, Data, Inputs, Setting, gram};
use crate::ensemble::{Entries, gaussian_matrix};
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;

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
/// same map of the exact [expected kernel](Self::expected_kernel), and the model's three coefficients, taken at the
/// data's mean square, only describe σ.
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
    pub(super) data: Data,
    pub(super) width: usize,
    side: Side,
}

/// The expected kernel behind a model of given rows, and its square root once a twin has needed that.
struct Kernel {
    matrix: Symmetric,
    root: OnceLock<Symmetric>,
}

const NOT_COEFFICIENTS: Error = Error::Unsupported {
    request: "a model of three coefficients on given rows",
    reason: "their spectrum follows from the expected kernel, which only `equivalent_model(sigma)` of the same setting computes",
};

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
    /// The data is random; σ is not square-integrable at a row's scale; or σ has jumps and more than 250 000 pairs of
    /// rows are nearly parallel, each of which needs a double integral.
    pub fn expected_kernel(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Symmetric> {
        let rows = self.data.rows().ok_or(Error::Unsupported {
            request: "the expected kernel of random data",
            reason: "it is defined for `Data::from_rows`",
        })?;
        expected_kernel(rows, &sigma)
    }

    /// The rows and the columns of the matrix whose Gram matrix is taken.
    fn shape(&self) -> (usize, usize) {
        match self.side {
            Side::Samples => (self.data.samples(), self.width),
            Side::Features => (self.width, self.data.samples()),
        }
    }

    fn resized(&self, size: usize) -> Result<Self> {
        if self.data.rows().is_some() {
            error::same_size("the size, for given rows,", self.size(), size)?;
        }
        let factor = error::count("the size", size, usize::MAX)? as f64 / self.size() as f64;
        Ok(Self { data: self.data.scaled(factor)?, width: scale(self.width, factor), side: self.side })
    }

    /// The size over the number of inputs, and over the other dimension of F.
    fn ratios(&self) -> (f64, f64) {
        let (size, other) = self.shape();
        (size as f64 / self.data.inputs() as f64, size as f64 / other as f64)
    }

    /// The outliers of a model of random data whose bulk has this law.
    fn outliers(&self, model: &EquivalentModel, law: Law) -> impl Fn(usize) -> Vec<f64> + use<> {
        let ((to_inputs, to_other), mean) = (self.ratios(), model.mean());
        // The fluctuating norms of the weights, and of Gaussian samples, each couple to σ's quadratic part.
        let strength = model.extras.quadratic.powi(2) * to_inputs * self.data.anisotropy();
        let copies = if let Source::Spherical = self.data.source { 1 } else { 2 };
        let outlier = move |strength: f64| {
            let excess = |z: f64, g: f64| strength * g * (to_other * z * g + 1.0 - to_other) - 1.0;
            beyond_edge(&law, 1.0, 4.0 * (1.0 + to_other) * strength + law.support().1, excess)
        };
        // The mean acts along the same vector as they do, so the stronger of the two decides.
        move |size| match mean * mean * size as f64 {
            spike if spike > strength => outlier(spike).into_iter().collect(),
            _ => outlier(strength).map_or(Vec::new(), |position| vec![position; copies]),
        }
    }
}

/// XWᵀ/√inputs.
pub(super) fn preactivations(left: &Array2<f64>, right: &Array2<f64>) -> Result<Array2<f64>> {
    Ok(linalg::product(left.view(), right.t())? / (left.ncols() as f64).sqrt())
}

impl Setting for RandomFeatures {
    fn size(&self) -> usize {
        self.shape().0
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        linalg::check_shape(size, size)?;
        let Self { data, width, side } = self.resized(size)?;
        linalg::check_shape(data.samples(), width)?;
        let (rows, weights) = (data.draw(rng)?, gaussian_matrix(width, data.inputs(), rng)?);
        let (left, right) = if side == Side::Samples { (&rows, &weights) } else { (&weights, &rows) };
        preactivations(left, right).map(Inputs::Rectangular)
    }

    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, self.data.mean_square())
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let features = self.resized(size)?;
        let covariance = match &features.data.source {
            Source::Rows(_) => return Err(NOT_COEFFICIENTS),
            Source::Correlated(law) => law.clone(),
            Source::Gaussian | Source::Spherical => Law::point_mass(1.0)?,
        };
        let (model, (to_inputs, to_other)) = (coefficients.as_claim(self.data.mean_square())?, features.ratios());
        error::representable("the features' variance", model.deviation().powi(2))?;
        let law = covariance
            .gram(to_inputs)?
            .affine(model.alpha().powi(2), model.beta().powi(2))?
            .sample_covariance(to_other)?;
        let mut model = model.with_prediction(law.clone(), features.outliers(&model, law));
        model.extras.detail = Proportions::of(&features).ok().map(|proportions| Arc::new(proportions) as _);
        Ok(model)
    }

    fn convergence(&self, _: &EquivalentModel) -> Convergence {
        if self.data.rows().is_some() {
            return Convergence::FixedSize;
        }
        let (to_inputs, to_other) = self.ratios();
        let least_size = least_size(to_inputs * self.data.anisotropy()).max((32.0 * to_other) as usize);
        Convergence::Limit { rate: 1.0, least_size }
    }

    fn relative_work(&self) -> f64 {
        let (to_inputs, to_other) = self.ratios();
        1.0 + (1.0 + to_inputs.recip()) / to_other / 3.0
    }

    fn diagnosis(&self) -> Option<String> {
        self.data.diagnosis()
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let coefficients = EquivalentModel::with_input_variance(&sigma, self.data.mean_square())?;
        if self.data.rows().is_none() {
            return self.predict(&coefficients, self.size());
        }
        let matrix = self.expected_kernel(sigma)?;
        let spectrum = matrix.spectrum()?;
        // Φ is positive semidefinite, so its most negative eigenvalue shows the size of the errors.
        let noise = spectrum.resolution().max(-2.0 * spectrum.eigenvalues()[0]);
        let cleaned: Vec<f64> = spectrum.eigenvalues().iter().map(|&x| if x > noise { x } else { 0.0 }).collect();
        let (population, ratio) = (Law::empirical(&cleaned)?, self.ratios().1);
        let law =
            if self.side == Side::Samples { population.sample_covariance(ratio) } else { population.gram(ratio) }?;
        // The large eigenvalues of Φ are bands of the law, so nothing is left to be an outlier.
        let mut model = coefficients.with_prediction(law, |_| Vec::new());
        model.extras.detail = Some(Arc::new(Kernel { matrix, root: OnceLock::new() }));
        Ok(model)
    }

    /// For given rows the twin's features are normal, with the expected kernel as their covariance.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        if self.data.rows().is_none() {
            return self.inputs(self.size(), rng)?.twin(model, rng);
        }
        let kernel: &Kernel =
            model.extras.detail.as_ref().and_then(|detail| detail.downcast_ref()).ok_or(NOT_COEFFICIENTS)?;
        error::same_size("the number of rows behind the model", self.data.samples(), kernel.matrix.size())?;
        // Not `get_or_init`: waiting in it on a rayon thread could deadlock.
        if kernel.root.get().is_none() {
            let _ = kernel.root.set(kernel.matrix.spectral(|x| x.max(0.0).sqrt())?);
        }
        let root = kernel.root.get().expect("it was just set");
        let features = linalg::product(root.view(), gaussian_matrix(root.size(), self.width, rng)?.view())?;
        gram(&if self.side == Side::Samples { features } else { features.reversed_axes() })
    }
}
