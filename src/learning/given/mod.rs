//! The errors of a ridge regression on the user's own rows and labels.
//!
//! The rows' expected kernel is decomposed once. Each width, penalty and number of samples then comes down to one
//! effective penalty γ on that kernel.
//!
//! | Module | Job |
//! |---|---|
//! | [`basis`] | the kernel's modes, and other rows in their coordinates |
//! | [`training`] | the labels in those coordinates, and the sums that they supply |
//! | [`solution`] | γ, and the error on the rows that a fit leaves out |
//! | [`leverage`] | a further factor on that error, for rows that are unlike each other |
//! | [`test_set`] | the error on a test set |
//! | [`pilot`] | a fixed draw of real features, which shows how far from normal they are |
//! | [`correction`] | the next term of the error on a test set, in powers of 1/width |
//! | [`refusal`] | where the predictions end |

mod basis;
mod correction;
mod leverage;
mod pilot;
mod refusal;
mod solution;
mod test_set;
mod training;

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayRef2};
use rayon::prelude::*;

use super::errors::Column;
use super::problem::Problem;
use super::{Errors, Loss};
use crate::error::{self, Error, Result};
use crate::linalg;
use solution::Solution;
use test_set::Test;
use training::Training;

pub(super) const NO_LIMIT: Error = Error::Unsupported {
    request: "a limit on given rows",
    reason: "they have a fixed size; `predict` gives the errors at that size, and `simulate` those of a real fit",
};

const OTHER_LOSS: Error = Error::Unsupported {
    request: "a prediction for this loss on given rows",
    reason: "only that for `Loss::Square` is accurate; `simulate` runs a real fit for any loss",
};

/// What has been worked out for one problem. Clones share it.
#[derive(Clone, Debug, Default)]
pub(super) struct Given {
    training: Arc<OnceLock<Training>>,
    test: Arc<OnceLock<Test>>,
}

impl Given {
    /// Does the costly work that is still missing, unless the loss has no prediction that could use it.
    pub(super) fn prepared(self, problem: &Problem) -> Result<Self> {
        if matches!(problem.loss, Loss::Square) {
            linalg::in_pool_if(problem.sigma.is_some(), || self.test(problem, self.training(problem)?))?;
        }
        Ok(self)
    }

    /// The same work on the training rows, and that on the problem's new test set.
    pub(super) fn retested(&self, problem: &Problem) -> Result<Self> {
        Self { training: self.training.clone(), test: Arc::default() }.prepared(problem)
    }

    /// The mean squared length of a sample's features, which is the scale of penalties.
    pub(super) fn variance(&self, problem: &Problem) -> Result<f64> {
        Ok(self.training(problem)?.basis.variance)
    }

    pub(super) fn predict(&self, problem: &Problem, penalty: f64) -> Result<Errors> {
        error::non_negative("the penalty", penalty)?;
        let training = self.training(problem)?;
        let solution = Solution::new(training, problem, penalty);
        solution.refuse_lost_modes(penalty)?;
        let tested = match self.test(problem, training)? {
            Some(test) => linalg::in_pool_if(training.pilot.is_some(), || test.errors(&solution)),
            None => solution.on_other_rows(),
        };
        let tested = tested.map_err(|error| refusal::blame_mean(error, problem))?;

        let column = |(index, tested): (usize, Tested)| {
            let unit = training.units[index];
            let in_units = |error: f64| error::representable("the error", error * unit * unit);
            let training_error = in_units(solution.columns[index].training_error)?;
            Ok(Column {
                test_error: in_units(tested.squared_error)?,
                training_error,
                training_loss: 0.5 * training_error,
                misclassification: tested.misclassification,
            })
        };
        Ok(Errors::new(tested.into_iter().enumerate().map(column).collect::<Result<_>>()?))
    }

    fn training(&self, problem: &Problem) -> Result<&Training> {
        match (problem.loss, problem.data.rows(), problem.target.labels()) {
            (Loss::Square, Some(rows), Some(labels)) => cached(&self.training, || Training::new(problem, rows, labels)),
            _ => Err(OTHER_LOSS),
        }
    }

    fn test(&self, problem: &Problem, training: &Training) -> Result<Option<&Test>> {
        problem.test_set.as_ref().map(|set| cached(&self.test, || Test::new(problem, training, set))).transpose()
    }
}

/// The test errors of one label column, in that column's unit.
struct Tested {
    squared_error: f64,
    misclassification: Option<f64>,
}

/// The cell's value, which is computed if it is missing.
///
/// No lock is held during the work. A rayon thread that waits there may take up another job that needs the same cell.
fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}

/// Σⱼ wⱼ·Mᵢⱼ² for a row-major matrix M, with one row for each row w of the weights and one column for each i.
fn weighted_squares(weights: &ArrayRef2<f64>, matrix: &ArrayRef2<f64>) -> Array2<f64> {
    let weights: Vec<Vec<f64>> = weights.rows().into_iter().map(|row| row.to_vec()).collect();
    let mut sums = Array2::zeros((matrix.nrows(), weights.len()));
    let columns = matrix.ncols();
    let targets = linalg::flat_mut(&mut sums).par_chunks_exact_mut(weights.len());
    let rows = linalg::flat(matrix).par_chunks_exact(columns).zip(targets).with_min_len(linalg::job_rows(matrix));
    rows.for_each_with(vec![0.0; columns], |squares, (row, sums)| {
        linalg::map_into(squares, row, |entry| entry * entry);
        for (sum, weights) in sums.iter_mut().zip(&weights) {
            *sum = linalg::dot(squares, weights);
        }
    });
    sums.reversed_axes()
}

/// `part/whole`, where nothing is no share of nothing.
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}
