//! One real fit, and its errors.
//!
//! The test labels are drawn without a link's noise and without flips. Their effect on the error is known exactly, and
//! is added instead.

use ndarray::{Array2, ArrayView1, Axis, Zip, concatenate};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::errors::Column;
use super::fit::{Objective, fit};
use super::problem::Problem;
use super::target::{Kind, are_classes, are_signs};
use super::{Errors, Loss, Risk, Target, samples};
use crate::error::{self, Result};

pub(super) fn errors<R: Rng + ?Sized>(problem: &Problem, penalty: f64, rng: &mut R) -> Result<Errors> {
    let objective = objective(problem, penalty)?;
    let (rows, clean) = samples::draw(problem, rng)?.unzip();
    let features = samples::features(problem, rows, rng)?;
    let labels = clean.training.mapv(|label| corrupted(label, &problem.target, rng));

    let fit = fit(&features.training, &labels, objective)?;
    let on_training = fit.predictions(&features.training)?;
    let on_test = fit.predictions(&features.test)?;
    let has_signs = problem.target.is_classes()
        || problem.target.labels().is_some() && are_signs(&labels) && are_signs(&clean.test);

    let column = |index: usize| {
        let training = Outcome { labels: labels.column(index), predictions: on_training.column(index) };
        let test = Outcome { labels: clean.test.column(index), predictions: on_test.column(index) };
        let misclassification = problem.target.flips + (1.0 - 2.0 * problem.target.flips) * test.wrong_signs();
        let mut column = Column {
            test_error: misclassification,
            training_error: training.wrong_signs(),
            training_loss: if fit.is_max_margin() { 0.0 } else { training.mean(|y, z| problem.loss.value(y, z)) },
            misclassification: has_signs.then_some(misclassification),
        };
        if !problem.counts_wrong_signs() {
            column.test_error = test.squared_error()? + problem.target.total_noise();
            column.training_error = training.squared_error()?;
        }
        Ok(column)
    };
    let errors = Errors::new((0..labels.ncols()).map(column).collect::<Result<_>>()?);

    let excess_error = match problem.target.kind {
        Kind::Link(_) => {
            Some(Outcome { labels: clean.test.column(0), predictions: on_test.column(0) }.squared_error()?)
        }
        _ => problem.target.excess_of_signs(errors.test_error()),
    };
    let has_classes = are_classes(&labels) && are_classes(&clean.test);
    Ok(errors
        .with_excess_error(excess_error)
        .with_argmax_error(has_classes.then(|| argmax_error(&clean.test, &on_test))))
}

/// The chance that a random one of a row's largest predictions has the label −1.
fn argmax_error(labels: &Array2<f64>, predictions: &Array2<f64>) -> f64 {
    let wrong = Zip::from(labels.rows()).and(predictions.rows()).fold(0.0, |sum, labels, predictions| {
        let largest = predictions.fold(f64::NEG_INFINITY, |largest, &prediction| largest.max(prediction));
        let tied = labels.iter().zip(predictions).filter(|&(_, &prediction)| prediction == largest);
        sum + tied.clone().filter(|&(&label, _)| label < 0.0).count() as f64 / tied.count() as f64
    });
    wrong / labels.nrows() as f64
}

/// The errors of a ridge regression, split in two. It is linear in the labels, so signal and noise are fitted apart.
pub(super) fn risk<R: Rng + ?Sized>(problem: &Problem, penalty: f64, rng: &mut R) -> Result<Risk> {
    const SIGNAL: usize = 0;
    const NOISE: usize = 1;

    let objective = Objective { loss: Loss::Square, ..objective(problem, penalty)? };
    let (rows, clean) = samples::draw(problem, rng)?.unzip();
    let features = samples::features(problem, rows, rng)?;
    let noise = clean.training.mapv(|_| corrupted(0.0, &problem.target, rng));
    let labels = concatenate![Axis(1), clean.training, noise];

    let fit = fit(&features.training, &labels, objective)?;
    let training = fit.predictions(&features.training)? - labels;
    let mut test = fit.predictions(&features.test)?;
    test.column_mut(SIGNAL).scaled_add(-1.0, &clean.test.column(0));
    Ok(Risk {
        bias: mean_square(test.column(SIGNAL))?,
        variance: mean_square(test.column(NOISE))?,
        test_error: mean_square(test.sum_axis(Axis(1)).view())? + problem.target.total_noise(),
        training_error: mean_square(training.sum_axis(Axis(1)).view())?,
    })
}

fn objective(problem: &Problem, penalty: f64) -> Result<Objective> {
    let penalty = error::non_negative("the penalty", penalty)?;
    Ok(Objective { loss: problem.loss, penalty, has_intercept: problem.has_intercept })
}

/// A training label after the target's noise or flips.
fn corrupted<R: Rng + ?Sized>(label: f64, target: &Target, rng: &mut R) -> f64 {
    match target.kind {
        Kind::Link(_) => {
            let noise = target.noise();
            let part = if rng.random_bool(noise[0].probability) { noise[0] } else { noise[1] };
            label + part.variance.sqrt() * rng.sample::<f64, _>(StandardNormal)
        }
        Kind::Sign | Kind::Clusters { .. } if rng.random_bool(target.flips) => -label,
        _ => label,
    }
}

fn mean_square(residuals: ArrayView1<f64>) -> Result<f64> {
    error::representable("the error", residuals.dot(&residuals) / residuals.len() as f64)
}

/// One column of labels, and what a fit predicts for them.
struct Outcome<'a> {
    labels: ArrayView1<'a, f64>,
    predictions: ArrayView1<'a, f64>,
}

impl Outcome<'_> {
    fn mean(&self, of: impl Fn(f64, f64) -> f64) -> f64 {
        Zip::from(self.labels).and(self.predictions).fold(0.0, |sum, &y, &z| sum + of(y, z)) / self.labels.len() as f64
    }

    /// A prediction of 0 counts as half wrong.
    fn wrong_signs(&self) -> f64 {
        self.mean(|label, prediction| 0.5 - 0.5 * crate::activation::sign(label * prediction))
    }

    fn squared_error(&self) -> Result<f64> {
        mean_square((&self.labels - &self.predictions).view())
    }
}
