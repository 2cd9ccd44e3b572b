//! The law of the largest eigenvalue of a bulk, at a finite size.

use std::sync::Arc;

use rand::Rng;

use super::Pool;
use super::Setting;
use crate::error::{self, Error, Result};
use crate::estimate::Estimate;
use crate::linalg;
use crate::spectrum::Spectrum;
use crate::tracy_widom::TracyWidom;

/// Draws that are skewed this much more than Tracy and Widom's law have a heavier tail. It is four standard errors for the
/// default number of draws, and grows as the standard error does for fewer.
const EXCESS_SKEWNESS: f64 = 0.4;
/// Fewer draws say next to nothing about the spread.
const LEAST_DRAWS: usize = 10;

/// The law of the largest eigenvalue of a bulk. It is what noise alone gives.
///
/// [`Setting::top_eigenvalue`] makes one. Compare it with the top of `model.bulk(&spectrum)`, which is the largest
/// eigenvalue that the model does not list as an outlier. [The manual](crate::manual::finite_size) has the measured
/// levels of its tests.
#[derive(Clone, Debug, PartialEq)]
pub struct TopEigenvalue {
    shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    /// centre + scale·TW₁.
    TracyWidom { law: TracyWidom, centre: f64, scale: f64 },
    /// The draws themselves, in ascending order, where large entries or large rows have skewed them.
    Drawn(Arc<[f64]>),
}

impl TopEigenvalue {
    /// The draws of a default calibration. Their chance moves the level of a 5% test by 0.6 to 0.8 points.
    pub const DRAWS: usize = 800;

    pub(super) const REQUEST: &str = "the law of the largest eigenvalue";

    /// The law of `centre` + `scale`·TW₁.
    ///
    /// # Errors
    ///
    /// The centre is not finite, or the scale is not positive and finite.
    pub fn new(centre: f64, scale: f64) -> Result<Self> {
        let centre = error::finite("the centre", centre)?;
        let scale = error::positive("the scale", scale)?;
        Ok(Self { shape: Shape::TracyWidom { law: TracyWidom::new(1)?, centre, scale } })
    }

    /// Draws real matrices, and gives Tracy and Widom's law the mean and the variance of the top of their bulks.
    ///
    /// At a finite size the limit's edge is off by more than the fluctuations, and only for Wigner matrices is the
    /// correction known. Where the draws are clearly more skewed than that law, no shape is assumed: a p-value is
    /// a rank among them, and so at least 1/(`draws` + 1).
    ///
    /// # Errors
    ///
    /// There are fewer than 10 draws, or more than [`Setting::pooled_spectrum`] takes; the largest eigenvalue is the same in
    /// all; or as for [`Setting::top_eigenvalue`].
    pub fn calibrate<R: Rng + ?Sized>(
        setting: &impl Setting,
        sigma: impl Fn(f64) -> f64 + Sync,
        draws: usize,
        rng: &mut R,
    ) -> Result<Self> {
        error::require(draws >= LEAST_DRAWS, "the number of draws", draws as f64, "at least 10")?;
        let pool = Pool::new(draws, rng);
        linalg::check_shape(setting.size(), setting.size())?;
        pool.validate(setting.size())?;

        let model = setting.equivalent_model(&sigma)?;
        model.require_fourth_moment(Self::REQUEST)?;
        let spectra = pool.of_setting(setting, sigma)?;

        // The outliers are the same in every draw, so they are predicted once.
        let outliers = model.outliers(setting.size());
        let model = model.with_prediction(model.law(), move |_| outliers.clone());
        let top = |spectrum: &Spectrum| model.bulk(spectrum).quantile(1.0);
        let mut tops: Vec<f64> = spectra.iter().map(top).collect();

        let mean = Estimate::from_draws(tops.iter().copied());
        let deviation = mean.standard_error * (draws as f64).sqrt();
        if deviation <= spectra[0].resolution() {
            return Err(Error::Unsupported {
                request: Self::REQUEST,
                reason: "it is the same in every draw, to rounding, so any other value is signal",
            });
        }
        let skewness = Estimate::from_draws(tops.iter().map(|top| ((top - mean.value) / deviation).powi(3))).value;
        let law = TracyWidom::new(1)?;
        if skewness > law.skewness() + EXCESS_SKEWNESS * (Self::DRAWS as f64 / draws as f64).max(1.0).sqrt() {
            tops.sort_by(f64::total_cmp);
            return Ok(Self { shape: Shape::Drawn(tops.into()) });
        }

        let scale = deviation / law.standard_deviation();
        Self::new(mean.value - scale * law.mean(), scale)
    }

    /// The probability that noise alone gives an eigenvalue this large. A small one says that it is signal.
    ///
    /// Levels were measured at 5%. Far smaller values rest on the shape of the tail, and are a guide only.
    pub fn p_value(&self, eigenvalue: f64) -> f64 {
        match &self.shape {
            _ if eigenvalue.is_nan() => eigenvalue,
            Shape::TracyWidom { law, centre, scale } => law.sf((eigenvalue - centre) / scale),
            // The eigenvalue counts as one more draw.
            Shape::Drawn(tops) => {
                let below = tops.partition_point(|&top| top < eigenvalue);
                1.0 - below as f64 / (tops.len() + 1) as f64
            }
        }
    }

    /// The probability that the largest eigenvalue is at most this.
    pub fn cdf(&self, eigenvalue: f64) -> f64 {
        1.0 - self.p_value(eigenvalue)
    }

    /// The value that the largest eigenvalue stays below with this probability. NaN outside [0, 1].
    ///
    /// It is infinite where skewed draws are too few to reach the probability.
    pub fn quantile(&self, probability: f64) -> f64 {
        match &self.shape {
            _ if !(0.0..=1.0).contains(&probability) => f64::NAN,
            Shape::TracyWidom { law, centre, scale } => centre + scale * law.quantile(probability),
            Shape::Drawn(tops) => {
                let rank = (probability * (tops.len() + 1) as f64).ceil() as usize;
                tops.get(rank.saturating_sub(1)).copied().unwrap_or(f64::INFINITY)
            }
        }
    }
}
