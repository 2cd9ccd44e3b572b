//! The experiment on a function of two matrices.
//!
//! It judges what the experiment on one matrix does: the spectrum of Y and, for a claim of coefficients, that of the
//! residual Y − α₁X₁ − α₂X₂ and the averages over the entries. The trials remove the entries' mean. The other known
//! effects of a size come from σ's own coefficients, whatever the claim, and vanish as the size grows.

use rand::Rng;

use super::entries::{Form, rounding};
use super::evidence::spectra_at;
use super::ideal::{ideal_spectrum, push_out};
use super::rounding::Rounding;
use super::windows::{self, Bulk, Windows};
use super::{Claim, Evidence, Expected, Experiment, Observation, Plan, Quantity};
use crate::error::{Error, Result};
use crate::law::Law;
use crate::linalg::{dot, flat};
use crate::matrix::Symmetric;
use crate::model::{EquivalentModel, Tail};
use crate::setting::{Binary, Pair, PairModel, Parts, Plane};
use crate::spectrum::Spectrum;

/// The work of one spectrum and of one rotation. A trial on a Wigner matrix has two spectra.
const WORK_OF_SPECTRUM: f64 = 0.5;
const WORK_OF_ROTATION: f64 = 1.0;

/// The averages over the entries. A slope's gap is its error times its input's standard deviation.
const AVERAGES: [Quantity; 3] = [Quantity::Named("first slope"), Quantity::Named("second slope"), Quantity::Mean];

pub(crate) struct OfPair<'a> {
    pair: &'a Pair,
    sigma: Binary<'a>,
    /// The claim. For a claimed law, it has σ's own coefficients.
    model: PairModel,
    whole: Judged,
    bulk: Bulk,
    /// None for a claimed law.
    residual: Option<Residual>,
}

/// What tests a claim's split into slopes and β.
struct Residual {
    matrix: Judged,
    windows: Windows,
    /// The scale of the averages: the larger of σ's own standard deviation and the claimed one.
    scale: f64,
}

/// A matrix whose spectrum is judged, with its entries' mean removed.
struct Judged {
    parts: Parts,
    own: PairModel,
    /// None where the claim is σ's own model.
    claimed: Option<Claimed>,
    tail: Tail,
}

/// A claimed bulk, and the outliers of lone eigenvalues that come on top of it.
struct Claimed {
    law: Law,
    lone: Vec<f64>,
}

impl Claimed {
    fn of(model: &PairModel) -> Self {
        Self { law: model.law(), lone: model.lone.clone() }
    }
}

impl Judged {
    /// The matrix of σ(x, y) − slopes·(x, y), where σ has these parts.
    fn new(pair: &Pair, plane: &Plane, sigma: &Parts, slopes: [f64; 2]) -> Result<Self> {
        let parts = Parts { mean: 0.0, slopes: [0, 1].map(|axis| sigma.slopes[axis] - slopes[axis]), ..*sigma };
        Ok(Self { own: pair.model_of(&parts)?, parts, claimed: None, tail: plane.tail(sigma.mean, slopes) })
    }

    fn claimed_law(&self) -> Law {
        self.claimed.as_ref().map_or_else(|| self.own.law(), |claimed| claimed.law.clone())
    }

    /// What the `measure` of its spectrum should give for each of some quantities.
    fn expected(
        &self,
        pair: &Pair,
        size: usize,
        quantities: impl IntoIterator<Item = Quantity>,
        scale: f64,
        measure: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Vec<Expected>> {
        let own_law = self.own.law();
        let limit = measure(&ideal_spectrum(&own_law, &self.own.lone, size));
        let claimed = match &self.claimed {
            Some(claimed) => measure(&ideal_spectrum(&claimed.law, &claimed.lone, size)),
            None => limit.clone(),
        };

        // The finite law lacks only the outliers that σ's quadratic part pushes out of its bands.
        let mut eigenvalues = ideal_spectrum(&pair.whole_finite_law(&self.parts, size)?, &[], size);
        for position in self.own.outliers(size).into_iter().filter(|position| !self.own.lone.contains(position)) {
            push_out(&mut eigenvalues, &own_law, position);
        }
        let finite = measure(&eigenvalues);

        let expected = |(index, quantity): (usize, Quantity)| {
            Expected::new(quantity, claimed[index], scale).with_finite_size_effect(finite[index] - limit[index])
        };
        Ok(quantities.into_iter().enumerate().map(expected).collect())
    }

    /// What entries too rare for two sizes may still add to an eigenvalue.
    fn bias(&self, smaller: usize, larger: usize) -> f64 {
        self.tail.deviation() * self.tail.bias_after_extrapolation(smaller as f64, larger as f64)
    }
}

impl<'a> OfPair<'a> {
    pub(crate) fn new(pair: &'a Pair, sigma: Binary<'a>, claim: Option<Claim>) -> Result<Self> {
        let plane = pair.resolve(sigma)?;
        let parts = plane.parts()?;
        let own = pair.model_of(&parts)?;
        Form::Symmetric.refuse_underflow(own.deviation())?;
        let floor = rounding(&own.coefficients());
        let mut whole = Judged::new(pair, &plane, &parts, [0.0; 2])?;

        let model = match claim {
            None => own.clone(),
            Some(Claim::Pair(claim)) => {
                let model = pair.model_of(&Parts { higher: parts.higher, ..claim.claim() })?;
                whole.claimed = Some(Claimed::of(&model));
                model
            }
            Some(Claim::Law(law)) => {
                let mut model = own.clone();
                model.combined = own.clone().with_prediction(law.clone(), move |size| own.outliers(size));
                whole.claimed = Some(Claimed::of(&model));
                return Ok(Self { pair, sigma, model, whole, bulk: Bulk::of_law(&law, floor), residual: None });
            }
            Some(Claim::Coefficients(_)) => {
                return Err(Error::Unsupported {
                    request: "a model with one slope as the claim about a pair",
                    reason: "a pair has two slopes; use `PairModel::new`, or claim a law",
                });
            }
        };

        let mut matrix = Judged::new(pair, &plane, &parts, model.slopes())?;
        let noise = Law::point_mass(0.0)?.add_noise(model.beta())?;
        let windows = Windows::new(&noise, &matrix.own.law());
        matrix.claimed = Some(Claimed { law: noise, lone: Vec::new() });
        let residual = Residual { matrix, windows, scale: own.deviation().max(model.deviation()).max(floor) };

        let bulk = Bulk::of_coefficients(&model.law(), &own.law(), floor);
        Ok(Self { pair, sigma, model, whole, bulk, residual: Some(residual) })
    }

    /// Whether there is a residual that is not Y itself.
    fn has_two_spectra(&self) -> bool {
        self.residual.is_some() && self.model.slopes() != [0.0; 2]
    }
}

/// A matrix with a zero diagonal, from whose other entries their mean has been removed.
struct Centred {
    matrix: Symmetric,
    /// The mean that was removed, times √N.
    mean: f64,
}

impl Centred {
    fn new(matrix: Symmetric) -> Result<Self> {
        let size = matrix.size() as f64;
        let entries = matrix.into_array();
        let mean = entries.rows().into_iter().map(|row| row.sum() / (size * (size - 1.0))).sum::<f64>();
        Ok(Self { matrix: Symmetric::from_computed(entries - mean)?.with_zero_diagonal(), mean: mean * size.sqrt() })
    }
}

impl Experiment for OfPair<'_> {
    fn plan(&self) -> Plan {
        let spectra = if self.has_two_spectra() { 2.0 } else { 1.0 };
        Plan::new(self.pair.size(), self.pair.convergence())
            .with_relative_work(spectra * WORK_OF_SPECTRUM + self.pair.rotations() as f64 * WORK_OF_ROTATION)
            .with_method("αX is the linear part α₁X₁ + α₂X₂ of the two matrices, and α its standard deviation")
    }

    fn expected(&self, size: usize) -> Result<Vec<Expected>> {
        let scale = self.bulk.scale;
        let measure = |values: &[f64]| self.bulk.measure(values);
        let mut expected = self.whole.expected(self.pair, size, self.bulk.quantities(), scale, measure)?;
        let shift = -self.model.mean() / (size as f64).sqrt();
        expected[..windows::QUANTILES].iter_mut().for_each(|quantile| quantile.removed_effect = shift);

        if let Some(residual) = &self.residual {
            let names = windows::names(|percent| Quantity::ResidualQuantile { percent });
            let measure = |values: &[f64]| residual.windows.quantiles(values);
            expected.extend(residual.matrix.expected(self.pair, size, names, scale, measure)?);

            let averages = AVERAGES.into_iter().zip([0.0, 0.0, self.model.mean()]);
            expected.extend(averages.map(|(quantity, value)| Expected::new(quantity, value, residual.scale)));
        }
        Ok(expected)
    }

    fn observe(&self, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        self.observe_roughly(0.0, size, rng)
    }

    fn observe_roughly(&self, rounding: f64, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        let mut rounding = Rounding::new(rounding, &self.bulk, &self.model.law(), size);
        let inputs = self.pair.inputs(size, rng)?;
        let whole = Centred::new(inputs[0].off_diagonal_scaled_with(&inputs[1], self.sigma)?)?;
        let mut spectra = vec![rounding.of_matrix(whole.matrix.view())?];
        let mut values = self.bulk.measure(spectra[0].eigenvalues());

        if let Some(residual) = &self.residual {
            let [first, second] = self.model.slopes();
            let rest = Centred::new(whole.matrix.minus(&inputs[0].combine(first, &inputs[1], second)?)?)?.matrix;
            let spectrum = if self.has_two_spectra() { rounding.of_matrix(rest.view())? } else { spectra[0].clone() };
            values.extend(residual.windows.quantiles(spectrum.eigenvalues()));
            spectra.push(spectrum);

            for (input, deviation) in inputs.iter().zip(self.pair.deviations()) {
                let standardised = input.times((deviation * (size - 1) as f64).recip())?;
                values.push(dot(flat(&standardised.view()), flat(&rest.view())));
            }
            values.push(whole.mean);
        }
        Ok(Observation::new(values).with_precision(rounding.precision).with_spectra(spectra))
    }

    fn footprint(&self, size: usize) -> usize {
        Pair::footprint(size)
    }

    fn allowances(&self, smaller: usize, larger: usize) -> Vec<f64> {
        let of_whole = self.whole.bias(smaller, larger);
        let mut allowances = vec![of_whole / self.bulk.scale; self.bulk.quantities().len()];
        if let Some(residual) = &self.residual {
            let of_residual = residual.matrix.bias(smaller, larger);
            allowances.extend([of_residual / self.bulk.scale; windows::QUANTILES]);
            allowances.extend(AVERAGES.map(|_| of_whole.max(of_residual) / residual.scale));
        }
        allowances
    }

    fn model(&self) -> Option<EquivalentModel> {
        Some(self.model.combined.clone())
    }

    fn evidence(&self, size: usize, observations: &[Observation], rng: &mut dyn Rng) -> Result<Option<Evidence>> {
        let mut evidence = Evidence::new(&spectra_at(observations, 0), self.whole.claimed_law())?;
        if let Some(residual) = &self.residual {
            let pooled = Spectrum::pooled(spectra_at(observations, 1))?;
            evidence = evidence.with_residual(pooled, residual.matrix.claimed_law());
        }

        // The trials had their mean removed, so the outliers take one more draw. Resampling changes the lone eigenvalues.
        let model = self.pair.model_at(&Parts { higher: self.whole.parts.higher, ..self.model.claim() }, size)?;
        if !model.outliers(size).is_empty() {
            evidence = evidence.with_outliers(&model, &self.pair.sample_at(self.sigma, size, rng)?.spectrum()?);
        }
        Ok(Some(evidence))
    }
}
