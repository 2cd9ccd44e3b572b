//! How well a fit does.

use crate::error::{self, Result};

/// The errors of a fit, predicted or measured. With several label columns, each is the mean over the columns.
///
/// An *error* is the share of wrong signs if the target is [`sign`](super::Target::sign) or
/// [`clusters`](super::Target::clusters), or if the loss is logistic or hinge. Otherwise it is the mean squared error.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "mpi", derive(serde::Deserialize))]
pub struct Errors {
    columns: Vec<Column>,
    /// Only a rule has one, and a rule makes one column.
    excess_error: Option<f64>,
    argmax_error: Option<f64>,
}

/// The errors on one label column.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "mpi", derive(serde::Deserialize))]
pub(super) struct Column {
    pub(super) test_error: f64,
    pub(super) training_error: f64,
    pub(super) training_loss: f64,
    pub(super) misclassification: Option<f64>,
}

impl Errors {
    pub(super) fn new(columns: Vec<Column>) -> Self {
        Self { columns, excess_error: None, argmax_error: None }
    }

    pub(super) fn with_excess_error(self, excess_error: Option<f64>) -> Self {
        Self { excess_error, ..self }
    }

    pub(super) fn with_argmax_error(self, argmax_error: Option<f64>) -> Self {
        Self { argmax_error, ..self }
    }

    /// The errors, unless they have overflowed. Only the test error without a `penalty` can truly be infinite.
    pub(super) fn representable(self, penalty: f64) -> Result<Self> {
        error::representable("the error", self.training_error().max(self.training_loss()))?;
        if penalty > 0.0 {
            error::representable("the error", self.test_error())?;
        }
        Ok(self)
    }

    fn mean(&self, part: impl Fn(&Column) -> f64) -> f64 {
        self.columns.iter().map(|column| part(column) / self.columns.len() as f64).sum()
    }

    /// The error on fresh samples, whose labels have noise and flips too.
    pub fn test_error(&self) -> f64 {
        self.mean(|column| column.test_error)
    }

    /// The test error less what no fit can remove, where that is known.
    ///
    /// For a link, it is the mean squared distance from g(ν), so it keeps its digits beside any noise. For a sign or
    /// clusters, it leaves out the flips. It is `None` if those have noise too, and for given labels.
    ///
    /// ```
    /// use gep::{learning::{Learner, Loss, Target}, setting::Data};
    ///
    /// // Outliers decide the test error. Huber's fit hardly feels them.
    /// let target = Target::linear().noise_variance(0.1).outliers(0.1, 1e6);
    /// let learner = Learner::linear(&Data::gaussian(400, 60)?, Loss::Huber { threshold: 0.1 }, target)?;
    /// let errors = learner.predict(0.03)?;
    /// assert!(errors.test_error() > 1e5);
    /// assert!(errors.excess_error().is_some_and(|excess| excess < 0.05));
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn excess_error(&self) -> Option<f64> {
        self.excess_error
    }

    /// The error on the training samples.
    pub fn training_error(&self) -> f64 {
        self.mean(|column| column.training_error)
    }

    /// The mean loss of a training sample, without the penalty.
    pub fn training_loss(&self) -> f64 {
        self.mean(|column| column.training_loss)
    }

    /// The share of fresh samples that get the wrong sign, if all labels are ±1 and that share is known.
    pub fn misclassification(&self) -> Option<f64> {
        let total: Option<f64> = self.columns.iter().map(|column| column.misclassification).sum();
        total.map(|total| total / self.columns.len() as f64)
    }

    /// The share of test samples whose largest prediction is not in the column of their class.
    ///
    /// Only a real fit has it, and only if the labels encode classes: two or more columns of ±1, with one +1 in each row.
    /// A tie counts as a random choice among the tied columns.
    ///
    /// ```
    /// use gep::learning::{Learner, Loss, Target};
    /// use gep::{ndarray::{Array2, array}, prelude::*, rand::rngs::ChaCha8Rng, setting::Data};
    ///
    /// // Three classes, one along each axis. The last test sample lies nearer to another class's axis.
    /// let labels = 2.0 * Array2::<f64>::eye(3) - 1.0;
    /// let learner = Learner::linear(&Data::from_rows(&Array2::<f64>::eye(3))?, Loss::Square, Target::given(&labels)?)?;
    /// let tested = learner.with_test_set(&array![[2.0, 1.0, 0.0], [0.0, 2.0, 1.0], [2.0, 0.0, 1.0]], &labels)?;
    /// assert_eq!(tested.simulate(0.1, &mut ChaCha8Rng::seed_from_u64(1))?.argmax_error(), Some(1.0 / 3.0));
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn argmax_error(&self) -> Option<f64> {
        self.argmax_error
    }

    /// The errors of each label column alone.
    pub fn columns(&self) -> Vec<Self> {
        self.columns.iter().map(|&column| Self::from(column).with_excess_error(self.excess_error)).collect()
    }
}

impl From<Column> for Errors {
    fn from(column: Column) -> Self {
        Self::new(vec![column])
    }
}
