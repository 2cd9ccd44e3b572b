//! What a report shows besides the statistics that decide it.

use crate::error::Result;
use crate::estimate::Estimate;
use crate::law::Law;
use crate::spectrum::Spectrum;

/// The trials at one size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Step {
    /// The size N.
    pub size: usize,
    /// The number of trials.
    pub trials: usize,
    /// How far one draw is from the model: the root mean square of its quantile gaps, over the bulk's standard
    /// deviation. For given rows, its Kolmogorov distance from a twin.
    pub gap: Estimate,
}

/// A moment of the spectrum at the largest size, beside that of the limit law.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Moment {
    /// The order k.
    pub order: usize,
    /// tr Yᵏ/N over the trials.
    pub seen: Estimate,
    /// The law's moment.
    pub predicted: f64,
}

/// A predicted outlier at the largest size, beside the eigenvalue of the same rank in one draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outlier {
    /// The eigenvalue.
    pub seen: f64,
    /// The model's position for it.
    pub predicted: f64,
}

impl Outlier {
    /// Pairs the predictions, of which `below` are under the bulk, with a spectrum's extreme eigenvalues.
    pub(super) fn pair(mut predicted: Vec<f64>, below: usize, spectrum: &Spectrum) -> Vec<Self> {
        predicted.sort_by(f64::total_cmp);
        let values = spectrum.eigenvalues();
        let top = values.iter().skip(values.len().saturating_sub(predicted.len() - below));
        values.iter().take(below).chain(top).zip(predicted).map(|(&seen, predicted)| Self { seen, predicted }).collect()
    }
}

/// The spectra at the largest size, and what the model says of them.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub(super) struct Evidence {
    pub(super) spectrum: Spectrum,
    pub(super) law: Law,
    pub(super) residual: Option<(Spectrum, Law)>,
    pub(super) moments: Vec<Moment>,
    pub(super) outliers: Vec<Outlier>,
    pub(super) ks_distance: f64,
    pub(super) wasserstein_distance: f64,
}

impl Evidence {
    pub(super) fn new(spectra: &[&Spectrum], law: Law) -> Result<Self> {
        let moment = |order| Moment {
            order,
            seen: Estimate::from_draws(spectra.iter().map(|spectrum| spectrum.moment(order))),
            predicted: law.moment(order),
        };
        Ok(Self {
            spectrum: Spectrum::pooled(spectra.iter().copied())?,
            residual: None,
            moments: (1..=4).map(moment).collect(),
            outliers: Vec::new(),
            ks_distance: spectra[0].ks_distance(&law),
            wasserstein_distance: spectra[0].wasserstein_distance(&law),
            law,
        })
    }
}
