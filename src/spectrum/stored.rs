//! The stored form of a spectrum. `docs/conventions.md` describes it, and every later release must read it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Spectrum;
use super::spacing::Origins;
use crate::error::{self, Result};

const FORMAT: usize = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Spectrum")]
struct Stored<'a> {
    format: usize,
    eigenvalues: Cow<'a, [f64]>,
    sizes: Cow<'a, [usize]>,
    resolution: f64,
    trials: Cow<'a, [usize]>,
    trial_resolutions: Cow<'a, [f64]>,
}

impl Serialize for Spectrum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            format: FORMAT,
            eigenvalues: Cow::from(&self.eigenvalues),
            sizes: Cow::from(&self.sizes),
            resolution: self.resolution,
            trials: Cow::from(&self.origins.trials),
            trial_resolutions: Cow::from(&self.origins.resolutions),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Spectrum {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.validated().map_err(serde::de::Error::custom)
    }
}

impl Stored<'_> {
    fn validated(self) -> Result<Spectrum> {
        error::count("the format of the stored spectrum", self.format, FORMAT)?;
        let count = self.eigenvalues.len();
        error::finite_list("the list of eigenvalues", &self.eigenvalues)?;
        if let Some(pair) = self.eigenvalues.windows(2).find(|pair| pair[0] > pair[1]) {
            error::require(false, "a stored eigenvalue", pair[1], "at least the one before it")?;
        }

        for &size in self.sizes.iter() {
            error::count("the size of a trial", size, count)?;
        }
        if !self.sizes.is_empty() {
            error::same_size("the sum of the trials' sizes", count, self.sizes.iter().sum())?;
        }

        for &resolution in self.trial_resolutions.iter().chain([&self.resolution]) {
            error::non_negative("a resolution", resolution)?;
        }
        let least_trials = self.trials.iter().max().map_or(0, |last| last.saturating_add(1));
        if least_trials > 0 {
            error::same_size("the length of the list of trials", count, self.trials.len())?;
            error::at_most("the number of trials", least_trials, self.trial_resolutions.len())?;
        }

        let origins = Origins { trials: self.trials.into_owned(), resolutions: self.trial_resolutions.into_owned() };
        let spectrum = Spectrum::new(self.eigenvalues.into_owned(), self.sizes.into_owned(), self.resolution)?;
        Ok(Spectrum { origins, ..spectrum })
    }
}
