//! What a report shows besides the statistics that decide it.

use super::Observation;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::law::Law;
use crate::model::EquivalentModel;
use crate::spectrum::Spectrum;

/// The orders of the moments that a report shows.
const ORDERS: [usize; 4] = [1, 2, 3, 4];

/// A moment of the spectrum at the largest size, beside that of the law that it is compared with.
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

/// A predicted outlier at the largest size, beside the eigenvalue that stands for it in one draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outlier {
    /// The eigenvalue.
    pub seen: f64,
    /// The model's position for it.
    pub predicted: f64,
}

/// The spectra at the largest size of a check, and what the model says of them.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) spectrum: Spectrum,
    pub(crate) law: Law,
    pub(crate) residual: Option<(Spectrum, Law)>,
    pub(crate) moments: Vec<Moment>,
    pub(crate) outliers: Vec<Outlier>,
    pub(crate) ks_distance: f64,
    pub(crate) wasserstein_distance: f64,
}

impl Evidence {
    /// The spectra of some trials, and the law that they are compared with.
    ///
    /// # Errors
    ///
    /// There are no spectra.
    pub fn new(spectra: &[&Spectrum], law: Law) -> Result<Self> {
        let pooled = Spectrum::pooled(spectra.iter().copied())?;
        let moment = |order| Moment {
            order,
            seen: Estimate::from_draws(spectra.iter().map(|spectrum| spectrum.moment(order))),
            predicted: law.moment(order),
        };
        Ok(Self {
            spectrum: pooled,
            residual: None,
            moments: ORDERS.map(moment).to_vec(),
            outliers: Vec::new(),
            ks_distance: spectra[0].ks_distance(&law),
            wasserstein_distance: spectra[0].wasserstein_distance(&law),
            law,
        })
    }

    /// Exports the evidence of a report, with the same keys where there is none.
    #[cfg(feature = "serde")]
    pub(crate) fn export<S: serde::Serializer>(evidence: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let evidence = evidence.as_ref();
        let mut fields = serializer.serialize_struct("Evidence", 7)?;
        fields.serialize_field("spectrum", &evidence.map(|evidence| &evidence.spectrum))?;
        fields.serialize_field("law", &evidence.map(|evidence| &evidence.law))?;
        fields.serialize_field("residual", &evidence.map(|evidence| &evidence.residual))?;
        fields.serialize_field("moments", &evidence.map(|evidence| &evidence.moments))?;
        fields.serialize_field("outliers", &evidence.map(|evidence| &evidence.outliers))?;
        fields.serialize_field("ks_distance", &evidence.map(|evidence| evidence.ks_distance))?;
        fields.serialize_field("wasserstein_distance", &evidence.map(|evidence| evidence.wasserstein_distance))?;
        fields.end()
    }

    /// Adds the pooled spectrum of Y − αX, and its law.
    pub fn with_residual(self, spectrum: Spectrum, law: Law) -> Self {
        Self { residual: Some((spectrum, law)), ..self }
    }

    /// Adds a model's outliers, each beside its eigenvalue in the whole spectrum of one draw.
    pub fn with_outliers(self, model: &EquivalentModel, draw: &Spectrum) -> Self {
        let predicted = model.outliers(draw.eigenvalues().len());
        let pair = |(rank, predicted): (usize, f64)| Outlier { seen: draw.eigenvalues()[rank], predicted };
        Self { outliers: model.outlier_ranks(draw).into_iter().zip(predicted).map(pair).collect(), ..self }
    }
}

/// The spectrum at this place in each observation.
pub(super) fn spectra_at(observations: &[Observation], place: usize) -> Vec<&Spectrum> {
    observations.iter().map(|observation| &observation.spectra[place]).collect()
}
