//! `TracyWidom` for rand and statrs.

use rand::{Rng, RngExt, distr::Open01};
use statrs::distribution::{Continuous, ContinuousCDF, InverseCdfError};
use statrs::statistics::{self, Max, Median, Min};

use super::TracyWidom;

impl rand::distr::Distribution<f64> for TracyWidom {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}

impl Continuous<f64, f64> for TracyWidom {
    fn pdf(&self, x: f64) -> f64 {
        TracyWidom::pdf(self, x)
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        TracyWidom::ln_pdf(self, x)
    }
}

impl ContinuousCDF<f64, f64> for TracyWidom {
    fn cdf(&self, x: f64) -> f64 {
        TracyWidom::cdf(self, x)
    }

    fn sf(&self, x: f64) -> f64 {
        TracyWidom::sf(self, x)
    }

    fn inverse_cdf(&self, probability: f64) -> f64 {
        self.quantile(probability)
    }

    fn try_inverse_cdf(&self, probability: f64) -> Result<f64, InverseCdfError> {
        let is_valid = (0.0..=1.0).contains(&probability);
        is_valid.then(|| self.quantile(probability)).ok_or(InverseCdfError::ArgumentOutOfRange)
    }
}

impl Min<f64> for TracyWidom {
    fn min(&self) -> f64 {
        f64::NEG_INFINITY
    }
}

impl Max<f64> for TracyWidom {
    fn max(&self) -> f64 {
        f64::INFINITY
    }
}

impl Median<f64> for TracyWidom {
    fn median(&self) -> f64 {
        self.quantile(0.5)
    }
}

impl statistics::Distribution<f64> for TracyWidom {
    fn mean(&self) -> Option<f64> {
        Some(TracyWidom::mean(self))
    }

    fn variance(&self) -> Option<f64> {
        Some(TracyWidom::variance(self))
    }

    fn std_dev(&self) -> Option<f64> {
        Some(self.standard_deviation())
    }

    fn skewness(&self) -> Option<f64> {
        Some(TracyWidom::skewness(self))
    }
}
