//! The crate's error type, and the argument checks that produce it.

use std::{io, path::PathBuf, sync::Arc};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message names the value, what is wrong with it, and what to do.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Error {
    /// An argument is outside its domain.
    #[error("{name} is {value:?}, but must be {requirement}")]
    InvalidParameter { name: &'static str, value: f64, requirement: &'static str },

    /// A matrix or list has no elements, or a count is zero.
    #[error("{name} is empty or zero; give at least one")]
    Empty { name: &'static str },

    /// A count is past one of the crate's stated limits.
    #[error("{name} is {value}, but the limit is {limit}")]
    LimitExceeded { name: &'static str, value: usize, limit: usize },

    /// A dense matrix is past [`MAX_SIZE`](crate::MAX_SIZE).
    #[error(
        "a dense {rows} × {columns} matrix needs {:.3e} bytes, and the limit is {} × {1} entries; \
         `TridiagonalGoe`, `Streamed` and `lanczos` reach larger sizes",
        8.0 * *.rows as f64 * *.columns as f64, crate::MAX_SIZE
    )]
    TooLarge { rows: usize, columns: usize },

    /// The system refused an allocation.
    #[error("could not allocate {bytes} bytes; free some memory or use a smaller size")]
    OutOfMemory { bytes: usize },

    /// A matrix that must be square is not.
    #[error("the matrix is {rows} × {columns}, but must be square")]
    NotSquare { rows: usize, columns: usize },

    /// Two sizes that must agree do not.
    #[error("{name} is {found}, but must be {expected}")]
    SizeMismatch { name: &'static str, expected: usize, found: usize },

    /// Two mirrored entries differ by more than rounding explains.
    #[error(
        "entry ({row}, {column}) is {value:?} but entry ({column}, {row}) is {mirror:?}; \
         pass a symmetric matrix, such as (A + Aᵀ)/2"
    )]
    NotSymmetric { row: usize, column: usize, value: f64, mirror: f64 },

    /// A given or computed matrix holds NaN or an infinity.
    #[error("entry ({row}, {column}) is {value}; entries must be finite")]
    NonFiniteEntry { row: usize, column: usize, value: f64 },

    /// A list holds NaN or an infinity.
    #[error("element {index} of {name} is {value}; it must be finite")]
    NonFiniteElement { name: &'static str, index: usize, value: f64 },

    /// A function is NaN or infinite at a point where it is needed.
    #[error("the function is {value} at x = {x:?}; it must be finite wherever its input can fall")]
    NonFiniteFunction { x: f64, value: f64 },

    /// σ is NaN or infinite on an entry of a matrix.
    #[error("σ({x:?}) is {value}, at entry ({row}, {column}); σ must be finite on every entry")]
    NonFiniteImage { row: usize, column: usize, x: f64, value: f64 },

    /// σ has infinite variance under the law of its input.
    #[error(
        "σ is not square-integrable: it has infinite variance under the law of its input, or one too nearly infinite \
         to compute (the integral of σ² does not settle near x = {near:.4e}); bound σ or use lighter tails"
    )]
    NotSquareIntegrable { near: f64 },

    /// An expectation does not exist.
    #[error("the expectation is not finite (the integral does not settle near x = {near:.4e})")]
    NotIntegrable { near: f64 },

    /// A result is too large for `f64`.
    #[error("{name} overflows f64; rescale the input")]
    Overflow { name: &'static str },

    /// An iteration reached its cap.
    #[error("{name} did not converge: {advice}")]
    NotConverged { name: &'static str, advice: &'static str },

    /// The linear-algebra back end failed, or its answer failed verification.
    #[error("the linear-algebra back end failed ({detail}); update it, or build with another GEP_BACKEND")]
    Backend { detail: String },

    /// A word in matrices uses a letter that names none.
    #[error("the letter {letter:?} names no matrix; use X and Y")]
    UnknownLetter { letter: char },

    /// The theory, or this crate, does not cover the request.
    #[error("{request} is not supported: {reason}")]
    Unsupported { request: &'static str, reason: &'static str },

    /// A few directions carry so much of a covariance that the limit law describes no matrix of the given size.
    #[error(
        "the covariance's variance lies in about {directions:.1} of its {inputs} directions (its effective dimension), \
         too few for the limit law to describe a matrix of this size; `finite_law` gives the law that does"
    )]
    FewDirections { directions: f64, inputs: usize },

    /// So few directions make σ's inputs that no law is known even at the setting's own size.
    #[error(
        "σ's inputs come from about {directions:.0} directions (the data's effective dimension, which a steep covariance \
         lowers), but a prediction at this size needs at least {least:.0}; `simulate` gives the answer"
    )]
    TooFewInputs { directions: f64, least: f64 },

    /// A fit is so small, or so near to passing through every label, that its mean error depends on rare draws.
    #[error(
        "the fit has only about {spare_samples:.1} samples to spare, too few for a prediction: it has very few samples, or \
         is near the interpolation threshold; use more samples, raise the penalty, or use `limit` or `simulate`"
    )]
    NearInterpolation { spare_samples: f64 },

    /// The mean of given rows is so large that the errors of a fit on their features cannot be predicted.
    #[error(
        "the rows' mean holds {:.0}% of their energy, so that a few features decide this fit and its error cannot be \
         predicted; centre the rows and scale them with `Scaling`, or use `simulate`", 100.0 * .share
    )]
    UncentredRows { share: f64 },

    /// The features of given rows are too far from normal vectors for the errors of a fit to be predicted.
    #[error(
        "a few of the random features decide this fit, so its error cannot be predicted; that happens when the rows vary \
         in few directions; raise the penalty or the width, scale each column to variance 1, or use `simulate`"
    )]
    UnevenFeatures,

    /// Given rows differ too much in leverage for the errors of a fit on some of them to be predicted.
    #[error(
        "the error of this fit depends on whether a few unusual or repeated rows are picked, so it cannot be predicted; \
         raise the penalty, remove such rows, train on all rows with a test set, or use `simulate`"
    )]
    UnevenRows,

    /// A fit on given rows is too near the peak of the double descent, or too small, for its errors to be predicted.
    #[error(
        "this fit leaves only {spare:.1} of its samples or features unused, too few for its error to be predicted; raise \
         the penalty, move the width away from the number of samples, use more of both, or use `simulate`"
    )]
    FewSpareDimensions { spare: f64 },

    /// A function that was given as σ's derivative is not.
    #[error(
        "σ's slope around x = {near:.3} is {slope:.5}, but the given derivative says {claimed:.5}; pass σ's own derivative"
    )]
    WrongDerivative { near: f64, slope: f64, claimed: f64 },

    /// A call that is shared among MPI ranks failed on another rank, or panicked.
    #[error("the call failed on rank {rank}: {cause}")]
    OnRank { rank: usize, cause: String },

    /// The MPI ranks that share a call were given different jobs.
    #[error("the ranks disagree: rank 0 has {first}, but rank {rank} has {other}; give all the same arguments")]
    RanksDisagree { rank: usize, first: String, other: String },

    /// A user's own code failed, in a setting or an experiment. [`Error::other`] makes one.
    #[error(transparent)]
    Other(Arc<dyn std::error::Error + Send + Sync>),

    /// A file could not be written.
    #[error("could not write {}: {source}", .path.display())]
    Io { path: PathBuf, source: Arc<io::Error> },
}

impl Error {
    /// Wraps your own error, or a message, so that it passes through this crate's calls.
    ///
    /// ```
    /// let error = gep::Error::other("three".parse::<usize>().unwrap_err());
    /// let gep::Error::Other(own) = &error else { unreachable!() };
    /// assert!(own.is::<std::num::ParseIntError>());
    /// ```
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(Arc::from(error.into()))
    }

    /// The same error, with the point that it names in other coordinates.
    pub(crate) fn relocated(self, map: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::NonFiniteFunction { x, value } => Self::NonFiniteFunction { x: map(x), value },
            Self::NotSquareIntegrable { near } => Self::NotSquareIntegrable { near: map(near) },
            Self::NotIntegrable { near } => Self::NotIntegrable { near: map(near) },
            other => other,
        }
    }
}

/// `value`, if `holds`; otherwise the error that states the `requirement`.
pub(crate) fn require(holds: bool, name: &'static str, value: f64, requirement: &'static str) -> Result<f64> {
    if holds { Ok(value) } else { Err(Error::InvalidParameter { name, value, requirement }) }
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64> {
    require(value.is_finite(), name, value, "finite")
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64> {
    require(value.is_finite() && value > 0.0, name, value, "positive and finite")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64> {
    require(value.is_finite() && value >= 0.0, name, value, "finite and not negative")
}

pub(crate) fn at_most(name: &'static str, value: usize, limit: usize) -> Result<usize> {
    if value <= limit { Ok(value) } else { Err(Error::LimitExceeded { name, value, limit }) }
}

/// A count from 1 to `limit`.
pub(crate) fn count(name: &'static str, value: usize, limit: usize) -> Result<usize> {
    if value == 0 { Err(Error::Empty { name }) } else { at_most(name, value, limit) }
}

pub(crate) fn same_size(name: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::SizeMismatch { name, expected, found }) }
}

/// A list that is not empty and holds finite numbers only.
pub(crate) fn finite_list(name: &'static str, values: &[f64]) -> Result<()> {
    count(name, values.len(), usize::MAX)?;
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(Error::NonFiniteElement { name, index, value: values[index] }),
        None => Ok(()),
    }
}

/// A computed `value`, unless it has overflowed.
pub(crate) fn representable(name: &'static str, value: f64) -> Result<f64> {
    if value.is_finite() { Ok(value) } else { Err(Error::Overflow { name }) }
}

/// `function(x)`, unless it is not finite.
pub(crate) fn finite_at(function: impl Fn(f64) -> f64, x: f64) -> Result<f64> {
    let value = function(x);
    if value.is_finite() { Ok(value) } else { Err(Error::NonFiniteFunction { x, value }) }
}
