//! Inner-product kernel matrices.

use rand::Rng;

use super::convergence::least_size;
use super::norms::NORMAL_KURTOSIS;
use super::zero_diagonal::Dependence;
use super::{Convergence, Data, InputMoments, Inputs, Setting, finite, harmonics};
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::linalg::{self, Precision};
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};

/// The work of the rows' Gram matrix where they are square, in eigenproblem pairs.
const GRAM_WORK: f64 = 0.25;

/// Kᵢⱼ = σ(⟨xᵢ, xⱼ⟩/√d)/√n with a zero diagonal, for n samples in d dimensions and n/d fixed.
///
/// The limit law is a centred Marchenko–Pastur law, scaled to variance α², plus a free semicircle of variance β².
///
/// ```
/// use gep::{prelude::*, setting::{Data, InnerProductKernel}};
///
/// let model = InnerProductKernel::new(Data::gaussian(1600, 400)?)?.equivalent_model(f64::tanh)?;
/// // The third moment is α³√(n/d).
/// assert!((model.law().moment(3) - 2.0 * model.alpha().powi(3)).abs() < 1e-14);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InnerProductKernel {
    data: Data,
}

impl InnerProductKernel {
    /// The kernel matrix of Gaussian or spherical data.
    ///
    /// # Errors
    ///
    /// The data is given or has a covariance, for which this law does not hold.
    pub fn new(data: Data) -> Result<Self> {
        if data.white_length().is_none() {
            return Err(Error::Unsupported {
                request: "a kernel matrix of given or correlated data",
                reason: "its theory needs white samples of nearly equal norms; `RandomFeatures` takes any data",
            });
        }
        Ok(Self { data })
    }

    fn resized(&self, size: usize) -> Result<Self> {
        let size = error::count("the size", size, usize::MAX)?;
        Ok(Self { data: self.data.scaled(size as f64 / self.size() as f64)? })
    }

    /// γ = n/d.
    fn ratio(&self) -> f64 {
        self.data.samples() as f64 / self.data.inputs() as f64
    }

    /// The law of α·(X less its mean), where X is the Gram matrix scaled to variance 1.
    fn linear_law(&self, alpha: f64) -> Result<Law> {
        let slope = alpha / self.ratio().sqrt();
        Law::marchenko_pastur(self.ratio())?.affine(slope, -slope)
    }

    /// A normal row's squared norm has relative variance 2/d. An inner product over √d has excess kurtosis 6/d, or −6/d
    /// on the sphere.
    fn dependence(&self) -> Dependence {
        let ratio = self.ratio();
        let skewness = ratio.sqrt();
        if self.data.is_spherical() {
            Dependence { skewness, norm_fluctuation: 0.0, scaled_kurtosis: -6.0 * ratio, diagonal_variance: 0.0 }
        } else {
            Dependence { skewness, norm_fluctuation: ratio, scaled_kurtosis: 6.0 * ratio, diagonal_variance: 2.0 }
        }
    }
}

impl Setting for InnerProductKernel {
    fn description(&self) -> Description {
        self.data.describe("inner-product kernel")
    }

    fn size(&self) -> usize {
        self.data.samples()
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        self.inputs_in(Precision::Double, size, rng)
    }

    fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Inputs> {
        linalg::check_shape(size, size)?;
        let data = self.resized(size)?.data;
        let rows = data.draw_up_to_rotation(rng)?;
        let scale = (size as f64 * data.inputs() as f64).sqrt().recip();
        Symmetric::from_computed(precision.gram(scale, rows.view())?).map(Inputs::ZeroDiagonal)
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let model = coefficients.at_input_variance(1.0)?;
        let kernel = self.resized(size)?;
        let law = kernel.linear_law(model.alpha())?.add_noise(model.beta())?;
        Ok(kernel.dependence().model(&model, law, Vec::new()))
    }

    fn predict_finite(&self, coefficients: &EquivalentModel, size: usize) -> Result<Option<Law>> {
        let parts = coefficients.at_input_variance(1.0)?.coefficients();
        let kernel = self.resized(size)?;
        kernel.dependence().finite_law(parts, &kernel.linear_law(parts.alpha)?, size).map(Some)
    }

    /// On the sphere it has one term for each degree, and so also holds where n is near d²/2 and beyond.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        let model = self.equivalent_model(&sigma)?;
        finite::refuse_rare_entries(&model, self.size() as f64)?;
        if self.data.is_spherical() {
            return harmonics::kernel_law(&sigma, self.size(), self.data.inputs());
        }
        let linear = self.linear_law(model.alpha())?;
        self.dependence().law_with_mean(model.coefficients(), &linear, self.size())
    }

    fn convergence(&self, _: &EquivalentModel) -> Convergence {
        Convergence::Limit { rate: 1.0, least_size: least_size(self.ratio()) }
    }

    fn relative_work(&self) -> f64 {
        1.0 + GRAM_WORK * self.data.drawn_inputs(self.size()) as f64 / self.size() as f64
    }

    fn footprint(&self, size: usize) -> usize {
        let columns = self.data.drawn_inputs(self.size()).div_ceil(self.size());
        size.saturating_mul(size).saturating_mul(columns)
    }

    fn draws_from_inputs(&self) -> bool {
        true
    }

    fn input_moments(&self, size: usize) -> Option<InputMoments> {
        let data = self.resized(size).ok()?.data;
        let pair = 1.0 + data.norm_variance();
        let inputs = data.inputs() as f64;
        let of_direction = if data.is_spherical() { inputs / (inputs + 2.0) } else { 1.0 };
        Some(InputMoments::new(NORMAL_KURTOSIS * pair * of_direction, pair, pair))
    }
}
