//! The law of the largest eigenvalue of a bulk, at a finite size.

use rand::Rng;
use statrs::distribution::{ContinuousCDF, Gamma};

use super::Pool;
use super::Setting;
use crate::error::{self, Error, Result};
use crate::estimate::Estimate;
use crate::spectrum::Spectrum;
use crate::tracy_widom::TracyWidom;

/// Draws that are skewed beyond this have a heavier tail than Tracy and Widom's law, whose skewness is 0.29. The excess
/// is four standard errors for the default number of draws.
const HEAVY_SKEWNESS: f64 = 0.7;
/// Fewer draws say next to nothing about the spread.
const LEAST_DRAWS: usize = 10;

/// The law of the largest eigenvalue of a bulk: centre + scale·TW₁. It is what noise alone gives.
///
/// [`Setting::top_eigenvalue`] makes one. Compare it with the top of `model.bulk(&spectrum)`, which is the largest
/// eigenvalue that the model does not list as an outlier. [The manual](crate::manual::finite_size) has the measured
/// levels of its tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TopEigenvalue {
    centre: f64,
    scale: f64,
    shape: Shape,
}

/// The law of (eigenvalue − centre)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    TracyWidom(TracyWidom),
    /// For draws that large entries or large rows have skewed.
    Gamma(Gamma),
}

impl TopEigenvalue {
    /// The draws of a default calibration. They fix the 95% quantile to a sixteenth of a standard deviation, which moves
    /// the level of a 5% test by about 0.6 points.
    pub const DRAWS: usize = 800;

    pub(super) const REQUEST: &str = "the law of the largest eigenvalue";

    /// The law of `centre` + `scale`·TW₁.
    ///
    /// # Errors
    ///
    /// The centre is not finite, or the scale is not positive and finite.
    pub fn new(centre: f64, scale: f64) -> Result<Self> {
        let centre = error::finite("the centre", centre)?;
        Ok(Self { centre, scale: error::positive("the scale", scale)?, shape: Shape::TracyWidom(TracyWidom::new(1)?) })
    }

    /// Draws real matrices, and gives Tracy and Widom's law the mean and the variance of the top of their bulks.
    ///
    /// At a finite size the limit's edge is off by more than the fluctuations, and only for Wigner matrices is the
    /// correction known. Where the draws are clearly more skewed than that law, a gamma law takes their skewness too.
    ///
    /// # Errors
    ///
    /// There are fewer than 10 draws, or the largest eigenvalue is the same in all; or as for
    /// [`Setting::top_eigenvalue`].
    pub fn calibrate<R: Rng + ?Sized>(
        setting: &impl Setting,
        sigma: impl Fn(f64) -> f64 + Sync,
        draws: usize,
        rng: &mut R,
    ) -> Result<Self> {
        error::require(draws >= LEAST_DRAWS, "the number of draws", draws as f64, "at least 10")?;
        let model = setting.equivalent_model(&sigma)?;
        model.require_fourth_moment(Self::REQUEST)?;
        let spectra = Pool::new(draws, rng).of_setting(setting, sigma)?;

        // The outliers are the same in every draw, so they are predicted once.
        let outliers = model.outliers(setting.size());
        let model = model.with_prediction(model.law(), move |_| outliers.clone());
        let top = |spectrum: &Spectrum| model.bulk(spectrum).quantile(1.0);
        let tops: Vec<f64> = spectra.iter().map(top).collect();

        let mean = Estimate::from_draws(tops.iter().copied());
        let deviation = mean.standard_error * (draws as f64).sqrt();
        if deviation <= spectra[0].resolution() {
            return Err(Error::Unsupported {
                request: Self::REQUEST,
                reason: "it is the same in every draw, to rounding, so any other value is signal",
            });
        }
        let skewness = Estimate::from_draws(tops.iter().map(|top| ((top - mean.value) / deviation).powi(3))).value;
        Self::from_moments(mean.value, deviation, skewness)
    }

    fn from_moments(mean: f64, deviation: f64, skewness: f64) -> Result<Self> {
        // A gamma law of shape k and rate 1 has mean k, variance k and skewness 2/√k.
        let order = (2.0 / skewness).powi(2);
        if skewness > HEAVY_SKEWNESS
            && let Ok(gamma) = Gamma::new(order, 1.0)
        {
            let scale = deviation / order.sqrt();
            return Ok(Self { centre: mean - scale * order, scale, shape: Shape::Gamma(gamma) });
        }
        let law = TracyWidom::new(1)?;
        let scale = deviation / law.standard_deviation();
        Self::new(mean - scale * law.mean(), scale)
    }

    /// The probability that noise alone gives an eigenvalue this large. A small one says that it is signal.
    ///
    /// Levels were measured at 5%. Far smaller values rest on the shape of the tail, and are a guide only.
    pub fn p_value(&self, eigenvalue: f64) -> f64 {
        let x = (eigenvalue - self.centre) / self.scale;
        match self.shape {
            _ if x.is_nan() => x,
            Shape::TracyWidom(law) => law.sf(x),
            Shape::Gamma(law) => law.sf(x),
        }
    }

    /// The probability that the largest eigenvalue is at most this.
    pub fn cdf(&self, eigenvalue: f64) -> f64 {
        1.0 - self.p_value(eigenvalue)
    }

    /// The value that the largest eigenvalue stays below with this probability. NaN outside [0, 1].
    pub fn quantile(&self, probability: f64) -> f64 {
        let x = match self.shape {
            _ if !(0.0..=1.0).contains(&probability) => f64::NAN,
            Shape::TracyWidom(law) => law.quantile(probability),
            Shape::Gamma(law) => law.inverse_cdf(probability),
        };
        self.centre + self.scale * x
    }
}
