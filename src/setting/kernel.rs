//! Inner-product kernel matrices.

use rand::Rng;

use super::data::Source;
use super::resize::least_size;
use super::{Convergence, Data, Inputs, Setting, outliers};
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::model::EquivalentModel;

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
        match data.source {
            Source::Gaussian | Source::Spherical => Ok(Self { data }),
            Source::Correlated(_) | Source::Rows(_) => Err(Error::Unsupported {
                request: "a kernel matrix of given or correlated data",
                reason: "its theory needs white samples of nearly equal norms; `RandomFeatures` takes any data",
            }),
        }
    }

    fn data_at(&self, size: usize) -> Result<Data> {
        self.data.scaled(size as f64 / self.size() as f64)
    }
}

/// n/d.
fn ratio(data: &Data) -> f64 {
    data.samples() as f64 / data.inputs() as f64
}

impl Setting for InnerProductKernel {
    fn size(&self) -> usize {
        self.data.samples()
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        linalg::check_shape(size, size)?;
        let rows = self.data_at(size)?.draw(rng)?;
        Symmetric::from_computed(linalg::gram((rows.len() as f64).sqrt().recip(), rows.view())?)
            .map(Inputs::ZeroDiagonal)
    }

    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let (model, ratio) = (coefficients.as_claim(1.0)?, ratio(&self.data_at(size)?));
        let slope = model.alpha() / ratio.sqrt();
        let law = Law::marchenko_pastur(ratio)?.affine(slope, -slope)?.add_noise(model.beta())?;
        let norm_fluctuation = if let Source::Spherical = self.data.source { 0.0 } else { ratio };
        Ok(outliers::with_zero_diagonal(&model, law, norm_fluctuation))
    }

    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        Convergence::dependent(model, least_size(ratio(&self.data)))
    }

    fn relative_work(&self) -> f64 {
        1.0 + 0.25 / ratio(&self.data)
    }
}
