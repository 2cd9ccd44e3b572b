//! The entry point: a problem, with what its theory has worked out in advance.

use std::sync::Arc;

use ndarray::{ArrayRef, ArrayRef2, Dimension};
use rand::Rng;

use super::given::{self, Given};
use super::problem::{Problem, Sigma, TestSet};
use super::target::{check_labels_suit, label_columns};
use super::theory::Drawn;
use super::{Architecture, Errors, Loss, MeanErrors, Target, best_penalty, simulate};
use crate::error::{self, Error, Result};
use crate::setting::Data;

const NETWORK_ON_ROWS: Error = Error::Unsupported {
    request: "a prediction for a network on given rows",
    reason: "they have a theory for one plain layer only; `simulate` runs a real fit for any network",
};

/// A model that is fitted to labelled samples, and the errors that it makes.
///
/// A sample's features are u = σ(Wx/√inputs)/√width, or x/√inputs for a linear model. The prediction is z = aᵀu, plus an
/// intercept if there is one. The fit minimises Σℓ(yᵢ, zᵢ) + penalty·‖a‖²/2. A penalty of 0 gives the fit of least
/// norm, or that of largest margin.
///
/// ```
/// use gep::learning::{Learner, Loss, Target};
/// use gep::{activation::relu, prelude::*, rand::rngs::ChaCha8Rng, setting::{Data, RandomFeatures}};
///
/// let features = RandomFeatures::new(Data::gaussian(600, 200)?, 400)?;
/// let learner = Learner::new(&features, relu, Loss::Logistic, Target::sign())?;
/// assert!((learner.limit(0.01)?.test_error() - 0.254_168).abs() < 1e-6);
///
/// let predicted = learner.predict(0.01)?.test_error();
/// let real = learner.simulate(0.01, &mut ChaCha8Rng::seed_from_u64(1))?.test_error();
/// assert!((real - predicted).abs() < 0.05);
/// assert!(learner.with_samples(2000)?.predict(0.01)?.test_error() < predicted);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// The costly work is done once, in [`new`](Self::new). Clones, and other sizes, are cheap.
/// [The manual](crate::manual::learning) has the measured accuracy.
#[derive(Clone, Debug)]
pub struct Learner<'a> {
    pub(super) problem: Problem<'a>,
    theory: Theory,
}

#[derive(Clone, Debug)]
enum Theory {
    Drawn(Arc<Drawn>),
    Given(Given),
    /// For a network on given rows.
    Missing,
}

impl<'a> Learner<'a> {
    /// A fit on [`RandomFeatures`](crate::setting::RandomFeatures), or on the last layer of a
    /// [`Network`](crate::setting::Network), without an intercept. On given rows, a network has real fits but no
    /// prediction, unless it is one plain layer.
    ///
    /// # Errors
    ///
    /// The target is not valid, or does not suit the loss or the data; σ or the target's link is not
    /// square-integrable; a network on random data has a bias, or a hidden layer with a mean; or the square loss is to
    /// be fitted on the features of more than [`MAX_SIZE`](crate::MAX_SIZE) given rows.
    pub fn new(
        features: impl Into<Architecture>,
        sigma: impl Fn(f64) -> f64 + Send + Sync + 'a,
        loss: Loss,
        target: Target<'a>,
    ) -> Result<Self> {
        let Architecture { data, width, network } = features.into();
        let linear = Problem::new(&data, loss, target)?;
        Self::of(Problem { sigma: Some(Sigma(Arc::new(sigma))), width: Some(width), network, ..linear })
    }

    /// A fit on the inputs themselves, without an intercept.
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn linear(data: &Data, loss: Loss, target: Target<'a>) -> Result<Self> {
        Self::of(Problem::new(data, loss, target)?)
    }

    fn of(problem: Problem<'a>) -> Result<Self> {
        let theory = match problem.data.rows() {
            Some(_) if problem.network.is_some() => Theory::Missing,
            Some(_) => Theory::Given(Given::default().prepared(&problem)?),
            None => Theory::Drawn(Arc::new(Drawn::new(&problem)?)),
        };
        Ok(Self { problem, theory })
    }

    /// The same theory for another size of the problem.
    fn changed(&self, change: impl FnOnce(&mut Problem<'a>)) -> Self {
        let mut learner = self.clone();
        change(&mut learner.problem);
        learner
    }

    /// The same learner with an intercept, which has no penalty.
    ///
    /// On given rows, its first prediction costs as much as [`new`](Self::new).
    #[must_use]
    pub fn with_intercept(&self) -> Self {
        let mut learner = self.changed(|problem| problem.has_intercept = true);
        if let Theory::Given(theory) = &mut learner.theory
            && !self.problem.has_intercept
        {
            *theory = Given::default();
            learner.problem.drop_large_constant();
        }
        learner
    }

    /// The same learner on another number of samples. Of given rows, that many are picked at random, and without a test
    /// set the fit is tested on the others.
    ///
    /// # Errors
    ///
    /// The number is 0, or more than the given rows.
    pub fn with_samples(&self, samples: usize) -> Result<Self> {
        let most = self.problem.data.rows().map_or(usize::MAX, |rows| rows.nrows());
        error::count("the number of training samples", samples, most)?;
        Ok(self.changed(|problem| problem.samples = samples))
    }

    /// The same learner with another number of random features, in the last layer.
    ///
    /// # Errors
    ///
    /// The width is 0, or the model is linear.
    pub fn with_width(&self, width: usize) -> Result<Self> {
        self.widened(Some(error::count("the width", width, usize::MAX)?))
    }

    /// The same learner with infinitely many random features: a kernel method, with their expected kernel.
    ///
    /// # Errors
    ///
    /// The model is linear.
    pub fn with_infinite_width(&self) -> Result<Self> {
        self.widened(None)
    }

    fn widened(&self, width: Option<usize>) -> Result<Self> {
        if self.problem.sigma.is_none() {
            let reason = "its features are its inputs; `Learner::new` makes random features";
            return Err(Error::Unsupported { request: "another width of a linear model", reason });
        }
        Ok(self.changed(|problem| problem.width = width))
    }

    /// The same learner of given rows, tested on these samples. The labels are as for [`Target::given`].
    ///
    /// # Errors
    ///
    /// The data is random; a value is not finite; or the shapes do not match each other or the training set.
    pub fn with_test_set<T: Copy + Into<f64>, L: Copy + Into<f64>, D: Dimension>(
        &self,
        rows: &ArrayRef2<T>,
        labels: &ArrayRef<L, D>,
    ) -> Result<Self> {
        let data = Data::from_rows(rows)?;
        let (Some(own_labels), Some(rows)) = (self.problem.target.labels(), data.rows()) else {
            let reason = "it is tested on fresh samples of its own law";
            return Err(Error::Unsupported { request: "a test set for random data", reason });
        };
        let labels = label_columns(labels)?;
        error::same_size("the number of inputs of the test set", self.problem.data.inputs(), rows.ncols())?;
        error::same_size("the number of labelled test samples", rows.nrows(), labels.nrows())?;
        error::same_size("the number of label columns of the test set", own_labels.ncols(), labels.ncols())?;
        check_labels_suit(&labels, self.problem.loss)?;

        let mut learner =
            self.changed(|problem| problem.test_set = Some(Arc::new(TestSet { rows: rows.clone(), labels })));
        if let Theory::Given(theory) = &mut learner.theory {
            *theory = theory.retested(&learner.problem)?;
        }
        Ok(learner)
    }

    /// The errors as samples, inputs and width grow in proportion, to 1e-8.
    ///
    /// Without a penalty, a squared error is infinite where the samples are as many as the features.
    ///
    /// ```
    /// use gep::{learning::{Learner, Loss, Target}, setting::Data};
    ///
    /// // Least squares on n samples of d inputs multiplies the noise by n/(n − d).
    /// let learner = Learner::linear(&Data::gaussian(400, 100)?, Loss::Square, Target::linear().noise_variance(0.3))?;
    /// assert!((learner.limit(0.0)?.test_error() - 0.4).abs() < 1e-8);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The penalty is negative or not finite; the rows are given; a few directions carry most of the covariance; the
    /// equations have no solution that can be resolved; or an error overflows.
    pub fn limit(&self, penalty: f64) -> Result<Errors> {
        match &self.theory {
            Theory::Drawn(theory) => theory.limit(&self.problem, penalty)?.representable(penalty),
            Theory::Given(_) | Theory::Missing => Err(given::NO_LIMIT),
        }
    }

    /// The mean errors of real fits at the problem's own dimensions.
    ///
    /// ```
    /// use gep::learning::{Learner, Loss, Target};
    /// use gep::{activation::relu, setting::{Data, RandomFeatures}};
    ///
    /// // On few inputs the features learn a quadratic target. In the limit, the error is at least its variance of 2.
    /// let features = RandomFeatures::new(Data::spherical(2000, 25)?, 1000)?;
    /// let learner = Learner::new(&features, relu, Loss::Square, Target::link(|x| x * x - 1.0))?;
    /// assert!(learner.predict(0.1)?.test_error() < 1.0 && learner.limit(0.1)?.test_error() > 2.0);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The penalty is negative or not finite; or the problem is one for which the prediction is known to fail, and the
    /// error says why.
    pub fn predict(&self, penalty: f64) -> Result<Errors> {
        match &self.theory {
            Theory::Drawn(theory) => theory.predict(&self.problem, penalty)?.representable(penalty),
            Theory::Given(theory) => theory.predict(&self.problem, penalty),
            Theory::Missing => Err(NETWORK_ON_ROWS),
        }
    }

    /// The errors of one real fit. The weights are drawn afresh, and so is random data, with 2000 test samples.
    ///
    /// # Errors
    ///
    /// The penalty is negative or not finite; the rows, the weights or the features have more than
    /// [`MAX_SIZE`](crate::MAX_SIZE)² entries, in training or in testing; σ or the link is not finite on an input; or all the
    /// given rows train, and there is no test set.
    pub fn simulate<R: Rng + ?Sized>(&self, penalty: f64, rng: &mut R) -> Result<Errors> {
        simulate::errors(&self.problem, penalty, rng)
    }

    /// The mean errors of this many [real fits](Self::simulate), with their standard errors.
    ///
    /// The fits run in parallel, as many at once as memory allows. The result is the same on any number of threads.
    ///
    /// ```
    /// use gep::learning::{Learner, Loss, Target};
    /// use gep::{prelude::*, rand::rngs::ChaCha8Rng, setting::Data};
    ///
    /// // Least squares on n normal samples of d inputs multiplies the noise by (n − 1)/(n − d − 1).
    /// let learner = Learner::linear(&Data::gaussian(61, 20)?, Loss::Square, Target::linear().noise_variance(1.0))?;
    /// let real = learner.mean_of_fits(0.0, 200, &mut ChaCha8Rng::seed_from_u64(1))?.test_error();
    /// assert!((real.value - 1.5).abs() < 4.0 * real.standard_error);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The number is 0, or above [`MeanErrors::MAX_FITS`], which is 100 000; or as for `simulate`.
    pub fn mean_of_fits<R: Rng + ?Sized>(&self, penalty: f64, fits: usize, rng: &mut R) -> Result<MeanErrors> {
        MeanErrors::new(&self.problem, penalty, fits, rng)
    }

    /// The penalty at which [`predict`](Self::predict) gives the least test error.
    ///
    /// It never looks at a [test set](Self::with_test_set), so the error there stays a fair one. On given rows it is tuned
    /// on the rows that a fit leaves out: each in turn, or those that [`with_samples`](Self::with_samples) does not pick.
    ///
    /// It may be 0. Where the error falls for ever, it is a penalty so large that more would change nothing.
    ///
    /// ```
    /// use gep::{learning::{Learner, Loss, Target}, setting::Data};
    ///
    /// // For a linear model it is the noise's variance over the signal's.
    /// let learner = Learner::linear(&Data::gaussian(4000, 2000)?, Loss::Square, Target::linear().noise_variance(0.5))?;
    /// assert!((learner.best_penalty()? - 0.5).abs() < 0.01);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Without a test set, `predict` fails at every penalty.
    pub fn best_penalty(&self) -> Result<f64> {
        let variance = match &self.theory {
            Theory::Drawn(theory) => theory.variance(),
            Theory::Given(theory) => theory.variance(&self.problem)?,
            Theory::Missing => return Err(NETWORK_ON_ROWS),
        };
        let untested = self.changed(|problem| problem.test_set = None);

        // The excess has the same minimum, and a large noise does not round it away.
        let error_at =
            |penalty| untested.predict(penalty).map(|errors| errors.excess_error().unwrap_or(errors.test_error()));
        best_penalty::search(error_at, variance, self.problem.samples)
    }

    /// The number of samples up to which the features separate the labels, in the limit. It may be infinite.
    ///
    /// ```
    /// use gep::{learning::{Learner, Loss, Target}, setting::Data};
    ///
    /// // Cover's theorem: a plane separates twice as many random labels as it has dimensions.
    /// let learner = Learner::linear(&Data::gaussian(500, 100)?, Loss::Hinge, Target::sign().flipped(0.5))?;
    /// assert!((learner.separability_threshold()? - 200.0).abs() < 1e-9);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The target is not a sign or clusters; or a few directions carry most of the covariance.
    pub fn separability_threshold(&self) -> Result<f64> {
        match &self.theory {
            Theory::Drawn(theory) if self.problem.target.is_classes() => theory.separability_threshold(&self.problem),
            _ => Err(Error::Unsupported {
                request: "the separability threshold of this target",
                reason: "it is known for `Target::sign` and `Target::clusters`",
            }),
        }
    }

    /// The least width whose features separate the learner's samples, in the limit.
    ///
    /// ```
    /// use gep::learning::{Learner, Loss, Target};
    /// use gep::{activation::tanh, setting::{Data, RandomFeatures}};
    ///
    /// // Random labels need half as many features as there are samples.
    /// let features = RandomFeatures::new(Data::gaussian(501, 100)?, 100)?;
    /// let learner = Learner::new(&features, tanh, Loss::Hinge, Target::sign().flipped(0.5))?;
    /// assert_eq!(learner.separating_width()?, 251);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The model is linear; no width is enough; or as for [`separability_threshold`](Self::separability_threshold).
    pub fn separating_width(&self) -> Result<usize> {
        let samples = self.problem.samples;
        let separates = |width| Ok::<_, Error>(self.with_width(width)?.separability_threshold()? >= samples as f64);

        // As many features as samples separate any labels, unless they span too few dimensions.
        if !separates(samples)? {
            let reason = "they span too few dimensions at any width; σ needs a nonlinear part";
            return Err(Error::Unsupported { request: "separating these labels with these features", reason });
        }
        let mut too_narrow = 0;
        let mut enough = samples;
        while enough - too_narrow > 1 {
            let middle = too_narrow.midpoint(enough);
            if separates(middle)? { enough = middle } else { too_narrow = middle }
        }
        Ok(enough)
    }
}
