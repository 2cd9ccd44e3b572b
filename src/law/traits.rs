//! `Law` for rand, statrs and `Display`.

use std::fmt;

use rand::{Rng, RngExt, distr::Open01};
use statrs::distribution::{Continuous, ContinuousCDF, InverseCdfError};
use statrs::statistics::{self, Max, Median, Min};

use super::Law;
use crate::number::{self, Number};

impl rand::distr::Distribution<f64> for Law {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}

impl Continuous<f64, f64> for Law {
    fn pdf(&self, x: f64) -> f64 {
        Law::pdf(self, x)
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        Law::pdf(self, x).ln()
    }
}

impl ContinuousCDF<f64, f64> for Law {
    fn cdf(&self, x: f64) -> f64 {
        Law::cdf(self, x)
    }

    fn inverse_cdf(&self, probability: f64) -> f64 {
        self.quantile(probability)
    }

    fn try_inverse_cdf(&self, probability: f64) -> Result<f64, InverseCdfError> {
        let is_valid = (0.0..=1.0).contains(&probability);
        is_valid.then(|| self.quantile(probability)).ok_or(InverseCdfError::ArgumentOutOfRange)
    }
}

impl Min<f64> for Law {
    fn min(&self) -> f64 {
        self.support().0
    }
}

impl Max<f64> for Law {
    fn max(&self) -> f64 {
        self.support().1
    }
}

impl Median<f64> for Law {
    fn median(&self) -> f64 {
        self.quantile(0.5)
    }
}

impl statistics::Distribution<f64> for Law {
    fn mean(&self) -> Option<f64> {
        Some(Law::mean(self))
    }

    fn variance(&self) -> Option<f64> {
        Some(Law::variance(self))
    }

    fn std_dev(&self) -> Option<f64> {
        Some(self.standard_deviation())
    }

    fn skewness(&self) -> Option<f64> {
        let deviation = self.standard_deviation();
        (deviation > 0.0).then(|| self.standardized_moment(3, Law::mean(self), deviation))
    }
}

/// Where the mass lies, such as "a density on [0.171573, 5.82843]; mass 0.5 at 0".
impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |x| Number::new(x, f.precision().unwrap_or(6));

        // Up to three bands or atoms are listed, and more are summed up.
        let mut parts = Vec::new();
        match self.bands() {
            [] => {}
            bands @ &[(low, _), _, _, .., (_, high)] => {
                parts.push(format!("a density on {} bands from {} to {}", bands.len(), show(low), show(high)));
            }
            bands => {
                let bands: Vec<_> =
                    bands.iter().map(|&(low, high)| format!("[{}, {}]", show(low), show(high))).collect();
                parts.push(format!("a density on {}", bands.join(" and ")));
            }
        }
        match self.atoms() {
            atoms @ &[(low, _), _, _, .., (high, _)] => {
                parts.push(format!("{} atoms from {} to {}", atoms.len(), show(low), show(high)));
            }
            atoms => parts.extend(atoms.iter().map(|&(x, mass)| format!("mass {} at {}", show(mass), show(x)))),
        }
        number::pad(f, &parts.join("; "))
    }
}

/// A summary for export: the bands, the atoms, the mean and the standard deviation.
#[cfg(feature = "serde")]
impl serde::Serialize for Law {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("Law", 4)?;
        fields.serialize_field("bands", self.bands())?;
        fields.serialize_field("atoms", self.atoms())?;
        fields.serialize_field("mean", &self.mean())?;
        fields.serialize_field("standard_deviation", &self.standard_deviation())?;
        fields.end()
    }
}
