//! What a setting is.

use ndarray::Array2;
use rand::Rng;

use super::forwarding::Erased;
use super::{Convergence, Inputs, Pool, TopEigenvalue};
use crate::ensemble::Entries;
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg::Precision;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::spectrum::Spectrum;

/// A family of random inputs for σ, one for each size, with the spectrum that the principle predicts for it.
///
/// Write [`size`](Self::size) and [`inputs`](Self::inputs), and the defaults claim that the ensemble acts like a GOE.
/// A matrix that is not σ applied once to some inputs needs [`sample_at`](Self::sample_at) and
/// [`equivalent_model`](Self::equivalent_model) instead of `inputs`. Different settings fit in one
/// `Vec<Box<dyn Setting>>`.
///
/// ```
/// use gep::setting::Inputs;
/// use gep::{Goe, Haar, Result, Verdict, prelude::*, rand::Rng};
///
/// /// A GOE in a random basis.
/// struct Rotated;
///
/// impl Setting for Rotated {
///     fn size(&self) -> usize {
///         500
///     }
///
///     fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
///         let x = Goe::new(size)?.sample(rng);
///         Ok(Inputs::Symmetric(x.conjugated(&Haar::new(size)?.sample(rng))?))
///     }
/// }
///
/// assert_eq!(gep::check(f64::tanh).on(Rotated).run()?.verdict(), Verdict::Equivalent);
/// # Ok::<(), gep::Error>(())
/// ```
pub trait Setting: Sync + Erased {
    /// The number of eigenvalues at the setting's own dimensions.
    fn size(&self) -> usize;

    /// Draws what σ is applied to, with all dimensions scaled so that the result has `size` eigenvalues.
    ///
    /// # Errors
    ///
    /// The setting cannot be drawn at that size. The default is the error of a setting that has no such inputs.
    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs>
    where
        Self: Sized,
    {
        let _ = (size, rng);
        Err(Error::Unsupported {
            request: "drawing the inputs of σ in this setting",
            reason: "it does not say that its matrix is σ applied once; implement `Setting::inputs` if it is",
        })
    }

    /// [`inputs`](Self::inputs), whose matrix products may run in this precision. By default they do not.
    ///
    /// # Errors
    ///
    /// As for `inputs`.
    fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Inputs>
    where
        Self: Sized,
    {
        let _ = precision;
        self.inputs(size, rng)
    }

    /// The limiting law of one input of σ: a standardised law, and the variance that it is scaled to.
    fn input_law(&self) -> (Entries, f64) {
        (Entries::Gaussian, 1.0)
    }

    /// The spectrum that a model's coefficients imply, at the dimensions that [`inputs`](Self::inputs) uses for `size`.
    ///
    /// The default is the Wigner prediction, which is wrong for [`Inputs::Rectangular`]. Others are made with
    /// [`EquivalentModel::with_prediction`]. The law leaves the mean out, and must follow from the α and β that are
    /// passed: the checker also calls this with a claim, and with α = 0 for the law of the residual Y − αX.
    ///
    /// # Errors
    ///
    /// The setting has no theory for these coefficients.
    fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
        let _ = size;
        coefficients.at_input_variance(self.input_law().1)
    }

    /// The law of [`predict`](Self::predict) with the effects of this size that are known, which vanish in the limit.
    ///
    /// It is for the matrix that the checker measures: with the entries' mean removed, and without the diagonal of a
    /// symmetric input. The checker takes these effects out before it extrapolates. By default none is known.
    ///
    /// # Errors
    ///
    /// As for `predict`.
    fn predict_finite(&self, coefficients: &EquivalentModel, size: usize) -> Result<Option<Law>> {
        let _ = (coefficients, size);
        Ok(None)
    }

    /// How the spectrum for a model approaches its limit, once the known effects are out. The default is as 1/N, from
    /// any size.
    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        let _ = model;
        Convergence::Limit { rate: 1.0, least_size: 1 }
    }

    /// The work of one trial of the checker, relative to that on a Wigner matrix of the same size.
    fn relative_work(&self) -> f64 {
        1.0
    }

    /// The number of entries in the largest array of one draw at this size. It bounds how many draws run at once.
    fn footprint(&self, size: usize) -> usize {
        size.saturating_mul(size)
    }

    /// Promises that the setting's matrices are those that σ makes of its [`inputs`](Self::inputs). Without the promise
    /// the checker compares a draw of each, to find out.
    fn draws_from_inputs(&self) -> bool {
        false
    }

    /// Moments of σ's inputs that are exact at this size, if any are known. They take much noise out of a check.
    fn input_moments(&self, size: usize) -> Option<InputMoments> {
        let _ = size;
        None
    }

    /// The name and dimensions that exported models and reports carry. By default, those are its type and its size.
    fn description(&self) -> Description {
        Description::new(std::any::type_name::<Self>()).with("size", self.size())
    }

    /// What about this setting is likely to break the equivalence. A report that refutes it quotes this.
    fn diagnosis(&self) -> Option<String> {
        None
    }

    /// The coefficients of σ, the limit law and the outliers in this setting.
    ///
    /// ```
    /// use gep::{activation::relu, prelude::*, setting::{Data, RandomFeatures}};
    ///
    /// let model = RandomFeatures::new(Data::gaussian(500, 250)?, 1000)?.equivalent_model(relu)?;
    /// assert!((model.law().mean() - model.output_variance()).abs() < 1e-12);
    /// assert!(model.outliers(500).iter().any(|&outlier| outlier > 75.0)); // σ's mean makes one near 500/2π
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`equivalent_model`](crate::equivalent_model), under the law of the inputs; or as for
    /// [`predict`](Self::predict).
    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel>
    where
        Self: Sized,
    {
        let (entries, variance) = self.input_law();
        let coefficients = EquivalentModel::with_input_law(sigma, &entries, variance)?;
        Ok(self.predict(&coefficients, self.size())?.with_setting(self.description()))
    }

    /// The law of the bulk at the setting's own dimensions. By default it is the limit law.
    ///
    /// It is a prediction and not a simulation: the same call gives the same law.
    /// [The manual](crate::manual::finite_size) has the measured accuracy of the built-in settings.
    ///
    /// ```
    /// use gep::{activation::relu, prelude::*, setting::{Data, InnerProductKernel}};
    ///
    /// let kernel = InnerProductKernel::new(Data::gaussian(512, 64)?)?;
    /// let model = kernel.equivalent_model(relu)?;
    /// let bulk = model.bulk(&gep::simulate(relu).on(&kernel).trials(4).run()?);
    /// assert!(bulk.ks_distance(&kernel.finite_law(relu)?) < 0.02);
    /// assert!(bulk.ks_distance(&model.law()) > 0.04);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The dimensions are too small for any known law to hold, and the error says why; or σ is not square-integrable.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law>
    where
        Self: Sized,
    {
        Ok(self.equivalent_model(sigma)?.law())
    }

    /// Draws the real, nonlinear matrix, with all dimensions scaled so that it has `size` eigenvalues.
    ///
    /// # Errors
    ///
    /// The setting cannot be drawn at that size, or σ is not finite on an input.
    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric>
    where
        Self: Sized,
    {
        crate::linalg::check_shape(size, size)?;
        self.inputs(size, rng)?.nonlinear(sigma)
    }

    /// A draw with the same limit as [`sample_at`](Self::sample_at) and less noise, if there is one.
    ///
    /// The checker uses it for a setting that draws its matrix in its own way. By default it is `sample_at`.
    ///
    /// # Errors
    ///
    /// As for `sample_at`.
    fn sample_steadily<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric>
    where
        Self: Sized,
    {
        self.sample_at(sigma, size, rng)
    }

    /// Draws the real, nonlinear matrix at the setting's own dimensions.
    ///
    /// ```
    /// use gep::{Goe, activation::sign, prelude::*, rand::rngs::ChaCha8Rng};
    ///
    /// let y = Goe::new(100)?.sample_nonlinear(sign, &mut ChaCha8Rng::seed_from_u64(1))?;
    /// assert!(y.view().iter().all(|entry| (entry.abs() - 0.1).abs() < 1e-15)); // ±1/√N
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The matrix is too large, or σ is not finite on an input.
    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric>
    where
        Self: Sized,
    {
        self.sample_at(sigma, self.size(), rng)
    }

    /// The spectrum of the matrix that [`sample_nonlinear`](Self::sample_nonlinear) gives for the same generator.
    ///
    /// It is one trial of [`simulate`](crate::simulate()), and is faster than the two steps.
    ///
    /// # Errors
    ///
    /// As for `sample_nonlinear` and [`Symmetric::spectrum`].
    fn sample_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        precision: Precision,
        rng: &mut R,
    ) -> Result<Spectrum>
    where
        Self: Sized,
    {
        if self.draws_from_inputs() {
            return self.inputs_in(precision, self.size(), rng)?.spectrum(&sigma, precision);
        }
        self.sample_nonlinear(sigma, rng)?.spectrum_in(precision)
    }

    /// Draws the features F whose Gram matrix [`sample_nonlinear`](Self::sample_nonlinear) gives for the same generator.
    ///
    /// # Errors
    ///
    /// The setting's matrix is not a Gram matrix; or as for `sample_nonlinear`.
    fn sample_features<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Array2<f64>>
    where
        Self: Sized,
    {
        self.inputs(self.size(), rng)?.features(sigma)
    }

    /// Draws the Gaussian twin: the same matrix, with mean + α·input + β·noise in place of σ(input).
    ///
    /// ```
    /// use gep::{activation::tanh, prelude::*, rand::rngs::ChaCha8Rng, setting::{Data, InnerProductKernel}};
    ///
    /// let mut rng = ChaCha8Rng::seed_from_u64(1);
    /// let kernel = InnerProductKernel::new(Data::gaussian(300, 200)?)?;
    /// let twin = kernel.sample_twin(&kernel.equivalent_model(tanh)?, &mut rng)?.spectrum()?;
    /// assert!(twin.ks_distance(&kernel.sample_nonlinear(tanh, &mut rng)?.spectrum()?) < 0.04);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The matrix is too large, or overflows.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric>
    where
        Self: Sized,
    {
        self.inputs(self.size(), rng)?.twin(model, rng)
    }

    /// The pooled spectra of independent draws of the nonlinear matrix, made in parallel.
    ///
    /// [`simulate`](crate::simulate()) is the long form, with progress and cancelling.
    ///
    /// # Errors
    ///
    /// The number of trials is 0, is over 2²⁴, or gives over 2³⁰ eigenvalues; or as for
    /// [`sample_nonlinear`](Self::sample_nonlinear).
    fn pooled_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        trials: usize,
        rng: &mut R,
    ) -> Result<Spectrum>
    where
        Self: Sized,
    {
        Spectrum::pooled(Pool::new(trials, rng).of_setting(self, sigma)?)
    }

    /// The law of the largest eigenvalue of the bulk, at the setting's own dimensions.
    ///
    /// It tells signal from noise. Wigner matrices have a formula. By default it is [calibrated](TopEigenvalue::calibrate)
    /// on 800 real draws.
    ///
    /// ```
    /// use gep::{Goe, activation::relu, prelude::*, rand::rngs::ChaCha8Rng};
    ///
    /// let mut rng = ChaCha8Rng::seed_from_u64(1);
    /// let noise = Goe::new(400)?;
    /// let top = noise.top_eigenvalue(relu, &mut rng)?;
    /// assert!(top.p_value(1.3) < 1e-4 && top.p_value(1.15) > 0.5); // the bulk ends near 1.17
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// σ has no fourth moment, so that single entries make the largest eigenvalues; or as for
    /// [`equivalent_model`](Self::equivalent_model) and [`sample_nonlinear`](Self::sample_nonlinear).
    fn top_eigenvalue<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<TopEigenvalue>
    where
        Self: Sized,
    {
        TopEigenvalue::calibrate(self, sigma, TopEigenvalue::DRAWS, rng)
    }
}

/// Exact moments of the inputs P of σ at one size. The checker uses the moments of each draw as control variates.
///
/// To give them is also to promise that E Pᵢⱼ² is exactly the variance v of [`Setting::input_law`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputMoments {
    /// E Pᵢⱼ⁴/v².
    pub kurtosis: f64,
    /// E Pᵢⱼ²Pᵢₖ²/v² for two different entries of one row.
    pub along_row: f64,
    /// The same for two different entries of one column.
    pub along_column: f64,
}

impl InputMoments {
    /// The kurtosis, and the moments along a row and along a column. Independent normal entries have 3, 1 and 1.
    pub fn new(kurtosis: f64, along_row: f64, along_column: f64) -> Self {
        Self { kurtosis, along_row, along_column }
    }
}
