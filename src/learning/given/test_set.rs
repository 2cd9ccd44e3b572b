//! The errors on a test set (Louart, Liao and Couillet).
//!
//! Over draws of p features, the prediction at a row x with the kernel column k is normal. With G = (Φ + γ)⁻¹, the
//! coefficients A = Gy and df₂ = tr(ΦG)²,
//!
//! ```text
//! mean = kᵀA,    variance = spread·AᵀΦA/(p − df₂),    spread = Φ(x, x) − kᵀGk − γ·kᵀG²k.
//! ```
//!
//! Picking n of the N rows at random acts as noise on all N labels. Its variance is v = (N/n − 1)·E, where E is the error
//! on the rows that are left out. It adds v·‖Gk‖² to the variance, and v·tr ΦG² to AᵀΦA. This step is derived and
//! simulated only.

use ndarray::{Array1, Array2, Axis, Zip, stack};

use super::basis::Projection;
use super::correction::Correction;
use super::solution::Solution;
use super::training::Training;
use super::{Tested, ratio, refusal, weighted_squares};
use crate::activation::normal_cdf;
use crate::error::Result;
use crate::learning::problem::{Problem, TestSet};
use crate::learning::target::are_signs;
use crate::linalg::product;

#[derive(Debug)]
pub(super) struct Test {
    projection: Projection,
    /// Standardised as the training labels are, with one row a label column.
    labels: Array2<f64>,
    /// The labels as they were given, if they and the training labels are all ±1.
    signs: Option<Array2<f64>>,
    /// None for a linear model.
    correction: Option<Correction>,
}

/// The law of the predictions, with one row a label column and one column a test sample.
struct Predictions {
    /// The labels less the mean predictions.
    residuals: Array2<f64>,
    variances: Array2<f64>,
}

impl Test {
    pub(super) fn new(problem: &Problem, training: &Training, set: &TestSet) -> Result<Self> {
        let projection = training.basis.project(problem, &set.rows)?;
        let has_signs = are_signs(&set.labels) && problem.target.labels().is_some_and(|labels| are_signs(labels));
        let correction = match (&problem.sigma, &training.pilot) {
            (Some(sigma), Some(pilot)) => {
                Some(Correction::new(&projection, pilot.on(sigma, &training.basis, &set.rows)?)?)
            }
            _ => None,
        };
        let labels = training.standardised(&set.labels);
        Ok(Self { projection, labels, signs: has_signs.then(|| set.labels.t().to_owned()), correction })
    }

    pub(super) fn errors(&self, solution: &Solution) -> Result<Vec<Tested>> {
        let predictions = self.predictions(solution)?;
        let count = self.labels.ncols() as f64;
        let variances = predictions.variances.sum_axis(Axis(1)) / count;
        let mut errors = predictions.residuals.pow2().sum_axis(Axis(1)) / count + &variances;

        if solution.uses_all_rows() {
            let width_shares = Zip::from(&variances).and(&errors).map_collect(|&part, &whole| ratio(part, whole));
            errors *= &self.factors(solution, &width_shares)?;
        }

        let tested = errors.iter().enumerate().map(|(column, &squared_error)| Tested {
            squared_error,
            misclassification: self.misclassification(&predictions, column),
        });
        Ok(tested.collect())
    }

    fn predictions(&self, solution: &Solution) -> Result<Predictions> {
        let training = solution.training;
        let basis = &training.basis;
        let gamma = solution.effective_penalty();
        let gains = (&basis.values + gamma).recip();
        let coefficients = &training.labels * &gains;
        let residuals = &self.labels - &product(self.projection.coordinates.view(), coefficients.t())?.t();

        let mut noises = Array1::zeros(self.labels.nrows());
        if !solution.uses_all_rows() {
            let excess = basis.size() / solution.samples - 1.0;
            noises = solution.on_other_rows()?.iter().map(|tested| excess * tested.squared_error).collect();
        }

        let weights = stack![Axis(0), gains.pow2(), &gains * (1.0 + gamma * &gains)];
        let forms = weighted_squares(&weights, &self.projection.coordinates);
        let mut variances = outer(&noises, &(&forms.row(0) + basis.free_modes() / basis.size()));

        if let Some(width) = solution.width {
            let spreads = (&self.projection.diagonal - &forms.row(1)).mapv(|spread| spread.max(0.0));
            let powers = coefficients.pow2().dot(&basis.values) + noises * gains.pow2().dot(&basis.values);
            let spare = spare_width(solution, width);
            refusal::require_spare_width(spare)?;
            variances += &outer(&(powers / spare), &spreads);
        }
        Ok(Predictions { residuals, variances })
    }

    /// The factor on each column's error for a fit on all rows, unless the prediction cannot be trusted.
    fn factors(&self, solution: &Solution, width_shares: &Array1<f64>) -> Result<Array1<f64>> {
        let training = solution.training;
        let (Some(width), Some(pilot), Some(correction)) = (solution.width, &training.pilot, &self.correction) else {
            return Ok(Array1::ones(width_shares.len()));
        };

        let gains = (&training.basis.values + solution.effective_penalty()).recip();
        let largest_share = width_shares.fold(0.0, |largest, &share| share.max(largest));
        let unevenness = pilot.unevenness(&training.basis, &gains);
        refusal::refuse_irregular_width(largest_share, spare_width(solution, width), unevenness)?;

        let terms = correction.next_terms(solution, width, pilot, &self.projection, &self.labels)?;
        terms.iter().map(|term| refusal::refuse_large_term(term).map(|()| term.factor(self.labels.ncols()))).collect()
    }

    /// The mean probability of a wrong sign. A prediction of exactly 0 counts as half wrong.
    fn misclassification(&self, predictions: &Predictions, column: usize) -> Option<f64> {
        let signs = self.signs.as_ref()?.row(column);
        let samples = Zip::from(signs).and(predictions.residuals.row(column)).and(predictions.variances.row(column));
        let wrong = samples.fold(0.0, |sum, &sign, &residual, &variance| {
            let margin = 1.0 - sign * residual;
            sum + normal_cdf(-ratio(margin, variance.sqrt()))
        });
        Some(wrong / signs.len() as f64)
    }
}

/// p − df₂.
fn spare_width(solution: &Solution, width: f64) -> f64 {
    let values = &solution.training.basis.values;
    width - (values / (values + solution.effective_penalty())).pow2().sum()
}

fn outer(column: &Array1<f64>, row: &Array1<f64>) -> Array2<f64> {
    &column.view().insert_axis(Axis(1)) * row
}
