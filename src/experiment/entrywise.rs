//! The experiment on a matrix that is σ applied once to some inputs.
//!
//! The spectrum of Y alone cannot tell α from β, and a wrong mean has rank one. So a claim of coefficients is also
//! tested on the spectrum of the residual Y − αX, and on two averages over the entries.
//!
//! The known effects of a size come from σ's own coefficients, whatever the claim: they are what the setting's finite
//! law adds to its limit law. They vanish as the size grows, so the limit is still what is tested.

use std::sync::OnceLock;

use rand::Rng;

use super::entries::{Averages, Entries, Form, LEAST_SCALE, rounding};
use super::evidence::spectra_at;
use super::ideal::{ideal_spectrum, push_out};
use super::rounding::Rounding;
use super::windows::{self, Bulk, Windows};
use super::{Claim, Evidence, Expected, Experiment, Observation, Plan, Quantity, diagnosis, of_setting};
use crate::ensemble::stream;
use crate::error::Result;
use crate::law::Law;
use crate::linalg::Precision;
use crate::model::{Coefficients, EquivalentModel, Tail};
use crate::setting::{Inputs, Setting};
use crate::sigma::SyncBatch;
use crate::spectrum::Spectrum;

/// The share of a trial's work that is left where it has one spectrum to compute. The draw costs the same.
const WORK_OF_ONE_SPECTRUM: f64 = 0.6;

pub(super) struct Entrywise<'a, S> {
    setting: &'a S,
    sigma: SyncBatch<'a>,
    own: EquivalentModel,
    /// The claim, at the setting's own dimensions. For a claimed law, it has σ's own coefficients.
    model: EquivalentModel,
    claimed_law: Option<Law>,
    bulk: Bulk,
    tail: Tail,
    /// None for a claimed law.
    residual: Option<Residual>,
    /// Read off one draw at the first size that is asked about. No trial sets it, since a rank may run none.
    layout: OnceLock<Layout>,
}

/// What follows from the kind of the setting's inputs.
#[derive(Clone, Copy)]
struct Layout {
    form: Form,
    /// √N times the shift of the bulk that removing the mean and the diagonal takes out.
    removed_shift: f64,
}

/// What tests a claim's split into α and β.
struct Residual {
    /// The coefficients of σ(x) − αx for the claimed α.
    own: Coefficients,
    /// The claimed ones: β alone.
    claimed: Coefficients,
    windows: Windows,
    averages: Averages,
    tail: Tail,
}

/// Predicted eigenvalues of one matrix at one size.
struct Prediction {
    claimed: Vec<f64>,
    own_limit: Vec<f64>,
    own_finite: Vec<f64>,
}

impl Prediction {
    /// What the `measure` of a spectrum should give for each of some quantities.
    fn expected(
        &self,
        quantities: impl IntoIterator<Item = Quantity>,
        scale: f64,
        measure: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Vec<Expected> {
        let claimed = measure(&self.claimed);
        let limit = measure(&self.own_limit);
        let finite = measure(&self.own_finite);
        let expected = |(index, quantity): (usize, Quantity)| {
            Expected::new(quantity, claimed[index], scale).with_finite_size_effect(finite[index] - limit[index])
        };
        quantities.into_iter().enumerate().map(expected).collect()
    }
}

/// The setting's prediction for a matrix with these coefficients, once its entries' mean is removed.
fn centred_model(setting: &impl Setting, coefficients: Coefficients, size: usize) -> Result<EquivalentModel> {
    setting.predict(&EquivalentModel::from_coefficients(Coefficients { mean: 0.0, ..coefficients })?, size)
}

/// A matrix of one size with its entries' mean removed, and the two kinds of outliers that it still has.
struct Ideal {
    size: usize,
    model: EquivalentModel,
    /// Those that the setting brings. They come on top of the law.
    lone: Vec<f64>,
    /// Those that σ's quadratic part pushes out of the law's bands.
    pushed: Vec<f64>,
}

impl Ideal {
    fn new(setting: &impl Setting, coefficients: Coefficients, size: usize) -> Result<Self> {
        let model = centred_model(setting, coefficients, size)?;
        let mut pushed = model.outliers(size);
        let mut lone = Vec::new();
        if !pushed.is_empty() {
            lone = centred_model(setting, Coefficients { quadratic: 0.0, ..coefficients }, size)?.outliers(size);
            pushed.retain(|position| !lone.contains(position));
        }
        Ok(Self { size, model, lone, pushed })
    }

    /// Its eigenvalues, if its bulk follows a law.
    fn spectrum(&self, law: &Law) -> Vec<f64> {
        let mut eigenvalues = ideal_spectrum(law, &self.lone, self.size);
        for &position in &self.pushed {
            push_out(&mut eigenvalues, &self.model.law(), position);
        }
        eigenvalues
    }
}

impl<'a, S: Setting> Entrywise<'a, S> {
    pub(super) fn new(
        setting: &'a S,
        sigma: SyncBatch<'a>,
        own: EquivalentModel,
        claim: Option<Claim>,
    ) -> Result<Self> {
        let (model, claimed_law) = of_setting::claimed_model(setting, &own, claim)?;
        let own_law = own.law();
        // The eigenvalues of a Gram matrix are squares of entries, and so is their rounding.
        let floor = rounding(&own.coefficients())
            .powi(if of_setting::looks_like_gram(&own_law) { 2 } else { 1 })
            .max(LEAST_SCALE);
        let bulk = match &claimed_law {
            Some(law) => Bulk::of_law(law, floor),
            None => Bulk::of_coefficients(&model.law(), &own_law, floor),
        };

        let tail_less = |alpha: f64| of_setting::tail(setting, sigma, &own, alpha);
        let tail = tail_less(0.0)?;
        let mut residual = None;
        if claimed_law.is_none() {
            let own_part = Coefficients { alpha: own.alpha() - model.alpha(), ..own.coefficients() };
            let claimed = Coefficients { alpha: 0.0, beta: model.beta(), ..own.coefficients() };
            let law_of = |coefficients| centred_model(setting, coefficients, setting.size()).map(|model| model.law());
            residual = Some(Residual {
                own: own_part,
                claimed,
                windows: Windows::new(&law_of(claimed)?, &law_of(own_part)?),
                averages: Averages::new(&own.coefficients(), model.coefficients()),
                tail: tail_less(model.alpha())?,
            });
        }
        Ok(Self { setting, sigma, own, model, claimed_law, bulk, tail, residual, layout: OnceLock::new() })
    }

    fn layout(&self, size: usize) -> Result<Layout> {
        if let Some(&layout) = self.layout.get() {
            return Ok(layout);
        }
        let inputs = self.setting.inputs_in(Precision::Single, size, &mut stream(0, 0))?;
        let removed_shift = match inputs {
            Inputs::Symmetric(_) => self.own.coefficients().diagonal_excess,
            Inputs::ZeroDiagonal(_) => -self.own.mean(),
            Inputs::Rectangular(_) => 0.0,
        };
        let form = Form::of(&inputs);
        form.refuse_underflow(self.own.deviation())?;
        Ok(*self.layout.get_or_init(|| Layout { form, removed_shift }))
    }

    /// Whether there is a residual that is not Y itself.
    fn has_two_spectra(&self) -> bool {
        self.residual.is_some() && self.model.alpha() != 0.0
    }

    /// For the matrix whose coefficients are `own`, and are claimed to be `claimed` unless a law is claimed.
    fn predict(&self, own: Coefficients, claimed: Coefficients, size: usize) -> Result<Prediction> {
        let matrix = Ideal::new(self.setting, own, size)?;
        let own_limit = matrix.spectrum(&matrix.model.law());
        let own_finite = match self.setting.predict_finite(&matrix.model, size)? {
            Some(law) => matrix.spectrum(&law),
            None => own_limit.clone(),
        };

        let claimed = match &self.claimed_law {
            Some(law) => matrix.spectrum(law),
            None if claimed.alpha == own.alpha && claimed.beta == own.beta => own_limit.clone(),
            None => {
                let matrix =
                    Ideal::new(self.setting, Coefficients { alpha: claimed.alpha, beta: claimed.beta, ..own }, size)?;
                matrix.spectrum(&matrix.model.law())
            }
        };
        Ok(Prediction { claimed, own_limit, own_finite })
    }
}

impl<S: Setting> Experiment for Entrywise<'_, S> {
    fn plan(&self) -> Plan {
        let share = if self.has_two_spectra() { 1.0 } else { WORK_OF_ONE_SPECTRUM };
        Plan::new(self.setting.size(), self.setting.convergence(&self.own))
            .with_relative_work(share * self.setting.relative_work())
    }

    fn expected(&self, size: usize) -> Result<Vec<Expected>> {
        let scale = self.bulk.scale;
        let of_bulk = self.predict(self.own.coefficients(), self.model.coefficients(), size)?;
        let mut expected = of_bulk.expected(self.bulk.quantities(), scale, |values| self.bulk.measure(values));
        let shift = self.layout(size)?.removed_shift / (size as f64).sqrt();
        expected[..windows::QUANTILES].iter_mut().for_each(|quantile| quantile.removed_effect = shift);
        if let Some(residual) = &self.residual {
            let names = windows::names(|percent| Quantity::ResidualQuantile { percent });
            let of_residual = self.predict(residual.own, residual.claimed, size)?;
            expected.extend(of_residual.expected(names, scale, |values| residual.windows.quantiles(values)));
            expected.extend(residual.averages.expected());
        }
        Ok(expected)
    }

    fn observe(&self, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        self.observe_roughly(0.0, size, rng)
    }

    fn observe_roughly(&self, rounding: f64, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        let mut rounding = Rounding::new(rounding, &self.bulk, &self.own.law(), size);
        let precision = rounding.precision;
        let inputs = self.setting.inputs_in(precision, size, rng)?;
        let mut entries = Entries::new(inputs, self.sigma, size)?;
        let mut spectra = vec![entries.spectrum(&mut rounding)?];
        let mut values = self.bulk.measure(spectra[0].eigenvalues());
        if let Some(residual) = &self.residual {
            let averages = residual.averages.observe(&mut entries);
            let spectrum = if self.has_two_spectra() { entries.spectrum(&mut rounding)? } else { spectra[0].clone() };
            values.extend(residual.windows.quantiles(spectrum.eigenvalues()));
            values.extend(averages);
            spectra.push(spectrum);
        }

        let controls = self.setting.input_moments(size).map(|exact| entries.controls(self.own.input_variance(), exact));
        Ok(Observation::new(values)
            .with_precision(precision)
            .with_spectra(spectra)
            .with_controls(controls.unwrap_or_default()))
    }

    fn footprint(&self, size: usize) -> usize {
        self.setting.footprint(size)
    }

    /// What entries too rare for these sizes may still add.
    fn allowances(&self, smaller: usize, larger: usize) -> Vec<f64> {
        let form = self.layout.get().map_or(Form::Symmetric, |layout| layout.form);
        // In an N × m factor, an entry leaves the bulk once its square passes √(N·m).
        let stretch = if let Form::Gram { aspect } = form { aspect.sqrt().recip() } else { 1.0 };
        let in_entries = |tail: &Tail| {
            tail.deviation() * tail.bias_after_extrapolation(stretch * smaller as f64, stretch * larger as f64)
        };
        // The eigenvalues of a Gram matrix are squares, and reach (1 + √aspect)² times the entries' variance.
        let in_bulk = |tail: &Tail| match form {
            Form::Symmetric => in_entries(tail) / self.bulk.scale,
            Form::Gram { aspect } => {
                in_entries(tail) / self.bulk.scale * tail.deviation() * (1.0 + aspect.sqrt()).powi(2)
            }
        };

        let mut allowances = vec![in_bulk(&self.tail); self.bulk.quantities().len()];
        if let Some(residual) = &self.residual {
            allowances.extend([in_bulk(&residual.tail); windows::QUANTILES]);
            let of_averages = in_entries(&self.tail).max(in_entries(&residual.tail)) / residual.averages.scale;
            allowances.extend(residual.averages.expected().map(|_| of_averages));
        }
        allowances
    }

    fn model(&self) -> Option<EquivalentModel> {
        Some(self.model.clone())
    }

    fn evidence(&self, size: usize, observations: &[Observation], rng: &mut dyn Rng) -> Result<Option<Evidence>> {
        let model = self.setting.predict(&self.model, size)?;
        let law = self.claimed_law.clone().unwrap_or_else(|| model.law());
        let mut evidence = Evidence::new(&spectra_at(observations, 0), law)?;
        if let Some(residual) = &self.residual {
            let law = centred_model(self.setting, residual.claimed, size)?.law();
            evidence = evidence.with_residual(Spectrum::pooled(spectra_at(observations, 1))?, law);
        }

        // The trials had their mean removed, so the outliers take one more draw. That draw has a diagonal, on which σ
        // need not be finite for the verdict to stand.
        if !model.outliers(size).is_empty()
            && let Ok(draw) =
                self.setting.inputs(size, rng).and_then(|inputs| inputs.spectrum(self.sigma, Precision::Double))
        {
            evidence = evidence.with_outliers(&model, &draw);
        }
        Ok(Some(evidence))
    }

    fn diagnosis(&self, size: usize, rng: &mut dyn Rng) -> Option<String> {
        diagnosis::cause(self.setting, &self.model.law(), size, rng)
    }
}
