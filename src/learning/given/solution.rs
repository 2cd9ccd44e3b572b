//! A fit on n of the N rows, and its error on the others.
//!
//! The [training rows](super::training) supply the sums, p random features add one layer (Defilippis, Loureiro and
//! Misiakiewicz), and the [square loss](crate::learning::theory::square) gives γ and the errors. On average the fit is
//! kernel ridge on all N rows with the penalty γ.
//!
//! Those formulas give every row the same leverage. So the test error is multiplied by
//!
//! ```text
//! L = Σ((Gy)ᵢ/Gᵢᵢ)² · (tr G/N)²/‖Gy‖².
//! ```
//!
//! For a kernel at n = N that turns generalised cross-validation into exact leave-one-out. Elsewhere it is a heuristic,
//! which a [further factor](super::leverage) corrects.

use ndarray::{Array1, Axis, stack};

use super::leverage::{Shift, Weights};
use super::refusal::{Doubts, LOST_MODES};
use super::training::Training;
use super::{Tested, ratio, weighted_squares};
use crate::error::Result;
use crate::learning::problem::Problem;
use crate::learning::theory::square::Shrinkage;
use crate::learning::theory::sums::{Features, Freedom, Layer, Source};
use crate::linalg::product;

/// With a null space, the penalty is at least this multiple of the least kept eigenvalue. That changes no error by more
/// than about this share, and keeps the kept modes' part of G above the rounding of the null space's part.
const LEAST_PENALTY: f64 = 1e-8;

pub(super) struct Solution<'a> {
    pub(super) training: &'a Training,
    /// n.
    pub(super) samples: f64,
    /// p, unless the model is linear or infinitely wide.
    pub(super) width: Option<f64>,
    /// The source's parameter.
    parameter: f64,
    /// The source's sums, before the layer.
    freedom: Freedom,
    /// n − df₂, after the layer.
    distance_from_peak: f64,
    pub(super) columns: Vec<ColumnErrors>,
}

/// The errors on one label column.
pub(super) struct ColumnErrors {
    pub(super) training_error: f64,
    /// Before the factor L.
    test_error: f64,
    /// The part of it that does not come from the chance of the rows or of the features.
    bias: f64,
}

impl<'a> Solution<'a> {
    pub(super) fn new(training: &'a Training, problem: &Problem, penalty: f64) -> Self {
        let basis = &training.basis;
        let samples = problem.samples as f64;
        let least = if basis.null_modes() > 0.0 { LEAST_PENALTY * basis.values[0] } else { 0.0 };
        let penalty = (penalty / basis.variance).max(least);

        // An intercept uses up none of the p features, so it counts as one more. The gain keeps their scale.
        let total_width = problem.width.map(|width| width.saturating_add(usize::from(basis.has_intercept)));
        let width = problem.width.map(|width| width as f64);
        let gain = width.map_or(1.0, |width| 1.0 + basis.free_modes() / width);
        let layers = [Layer { gain, noise: 0.0, width: total_width }];
        let shrinkage = Shrinkage::new(Features { source: training, layers: &layers }, samples, penalty);

        let parameter = shrinkage.sums.parameter;
        let errors = |column: usize| {
            let unexplained = shrinkage.sums.overlap(column).squared_error().max(0.0);
            ColumnErrors {
                training_error: shrinkage.training_error(unexplained),
                test_error: shrinkage.test_error(unexplained),
                bias: training.overlap(parameter, column).squared_error().max(0.0),
            }
        };
        Self {
            training,
            samples,
            width,
            parameter,
            freedom: training.freedom(parameter),
            distance_from_peak: shrinkage.distance_from_peak(),
            columns: (0..training.units.len()).map(errors).collect(),
        }
    }

    /// γ.
    pub(super) fn effective_penalty(&self) -> f64 {
        (self.parameter - self.training.least_value()).max(0.0)
    }

    pub(super) fn uses_all_rows(&self) -> bool {
        self.samples == self.training.basis.size()
    }

    /// The errors on the rows that the fit leaves out. If it uses all, they are those of leaving out one.
    pub(super) fn on_other_rows(&self) -> Result<Vec<Tested>> {
        let training = self.training;
        let basis = &training.basis;

        // G, and so Gy, carry the parameter as a factor, which cancels in each use.
        let gains = training.scaled_gains(self.parameter);
        let diagonals = weighted_squares(&stack![Axis(0), gains, &gains * &basis.values], &basis.vectors);
        let resolvent = &diagonals.row(0) + &training.null_diagonal;
        let residuals = product(basis.vectors.view(), (&training.labels * &gains).t())? + training.null_labels.t();

        // (ΦG)ᵢᵢ/Gᵢᵢ is the variance of a row's features that the other rows do not explain.
        let novelties = &diagonals.row(1) / &resolvent;
        let novelties = &novelties * basis.size() / novelties.sum();
        let is_exact = self.uses_all_rows() && self.width.is_none();
        if !is_exact {
            self.refuse_doubts(&novelties, &gains)?;
        }

        let weights = (!is_exact).then(|| Weights::new(&novelties, self.freedom.used / self.samples));
        let mean_resolvent = resolvent.sum() / basis.size();
        let tested = self.columns.iter().zip(residuals.columns()).map(|(errors, residuals)| {
            let left_out = &residuals / &resolvent;
            let leverage = ratio(left_out.dot(&left_out) * mean_resolvent.powi(2), residuals.dot(&residuals));
            let mut squared_error = errors.test_error * leverage;

            if let Some(weights) = weights.as_ref().filter(|_| squared_error != 0.0) {
                let of_chasing = weights.excess(&left_out) * self.further_chasing() / squared_error;
                squared_error *= Shift { of_chasing, width_share: self.width_share(errors), leverage }.factor()?;
            }
            Ok(Tested { squared_error, misclassification: None })
        });
        tested.collect()
    }

    /// (Γ − Γ₀)/(1 − Γ): how much more this fit chases a residual than a kernel on all rows does.
    fn further_chasing(&self) -> f64 {
        let spare_on_all_rows = 1.0 - self.freedom.squared / self.training.basis.size();
        spare_on_all_rows * self.samples / self.distance_from_peak - 1.0
    }

    /// The share of a column's error that an infinite width would remove.
    fn width_share(&self, errors: &ColumnErrors) -> f64 {
        let at_infinite_width = errors.bias / (1.0 - self.freedom.squared / self.samples);
        (1.0 - at_infinite_width / errors.test_error).max(0.0)
    }

    /// Refuses a fit that would use modes which were lost in the kernel's rounding.
    ///
    /// A weak mode of variance ω takes ω/κ degrees of freedom, where κ = penalty/((n − df₁)·(1 − df₁/p)).
    pub(super) fn refuse_lost_modes(&self, penalty: f64) -> Result<()> {
        let basis = &self.training.basis;
        let Some(pilot) = &self.training.pilot else { return Ok(()) };
        let used = self.freedom.used;
        let spare_samples = self.samples - used;
        let spare_width = self.width.map_or(f64::INFINITY, |width| width + basis.free_modes() - used);

        let has_room = spare_samples.min(spare_width) >= 0.5;
        let spare_share = self.width.map_or(1.0, |width| spare_width / width);
        let is_used = pilot.lost_variance * spare_samples * spare_share > penalty / basis.variance;
        if has_room && is_used { Err(LOST_MODES) } else { Ok(()) }
    }

    fn refuse_doubts(&self, novelties: &Array1<f64>, gains: &Array1<f64>) -> Result<()> {
        let basis = &self.training.basis;
        let pilot = self.width.and(self.training.pilot.as_ref());
        let uneven_features = pilot.map_or(0.0, |pilot| pilot.unevenness(basis, gains));
        let uneven_rows = novelties.var(0.0);
        let repeats = self.training.repeats_among(self.samples);
        let spare_width = self.width.map_or(f64::INFINITY, |width| width + basis.free_modes() - self.freedom.squared);

        self.columns.iter().filter(|errors| errors.test_error != 0.0).try_for_each(|errors| {
            let doubts = Doubts {
                chance_share: 1.0 - errors.bias / errors.test_error,
                width_share: self.width_share(errors),
                freedom: self.freedom.used,
                spare_samples: self.distance_from_peak,
                spare_width,
                uneven_rows,
                repeats,
                uneven_features,
            };
            doubts.refuse()
        })
    }
}
