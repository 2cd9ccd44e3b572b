//! What is to be learned.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef, ArrayView1, Axis, Dimension, Ix2};

use super::Loss;
use crate::error::{self, Error, Result};
use crate::linalg;
use crate::matrix::check_finite;

/// The labels of the samples: a rule for random data, or the labels of given rows.
///
/// A rule sees a sample x through ν = b·x, which is scaled to variance 1. By default b is a random direction. The
/// settings chain freely, and [`Learner::new`](super::Learner::new) validates them.
///
/// ```
/// use gep::learning::Target;
///
/// let regression = Target::link(f64::tanh).noise_variance(0.1).outliers(0.05, 25.0);
/// let rare_class = Target::sign().threshold(1.0).flipped(0.02);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Target<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) noise_variance: f64,
    pub(super) outliers: Option<Noise>,
    pub(super) threshold: f64,
    pub(super) flips: f64,
    pub(super) alignment: Alignment,
}

#[derive(Clone, Debug)]
pub(super) enum Kind<'a> {
    Link(Link<'a>),
    Sign,
    Clusters { positive_share: f64 },
    Given(Arc<Array2<f64>>),
}

#[derive(Clone)]
pub(super) struct Link<'a>(pub(super) Arc<dyn Fn(f64) -> f64 + Send + Sync + 'a>);

impl fmt::Debug for Link<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("g")
    }
}

/// One of the normal laws that the label noise is a mixture of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    pub(super) probability: f64,
    pub(super) variance: f64,
}

/// How the direction b lies in the data's covariance.
#[derive(Clone, Debug)]
pub(super) enum Alignment {
    Random,
    /// Each principal component's share of ν's variance, the strongest component first.
    Shares(Arc<[f64]>),
    /// b itself.
    Direction(Arc<[f64]>),
}

impl<'a> Target<'a> {
    fn new(kind: Kind<'a>) -> Self {
        Self { kind, noise_variance: 0.0, outliers: None, threshold: 0.0, flips: 0.0, alignment: Alignment::Random }
    }

    /// The values y = ν + noise.
    pub fn linear() -> Self {
        Self::link(|x| x)
    }

    /// The values y = g(ν) + noise.
    pub fn link(g: impl Fn(f64) -> f64 + Send + Sync + 'a) -> Self {
        Self::new(Kind::Link(Link(Arc::new(g))))
    }

    /// The labels y = sign(ν + noise − threshold).
    pub fn sign() -> Self {
        Self::new(Kind::Sign)
    }

    /// Two classes with one covariance, of which the class +1 holds this share of the samples.
    ///
    /// Here the label comes first, and the data is not normal along b: ν is the standardised label plus the noise,
    /// scaled to variance 1. The data's covariance is that of both classes together.
    pub fn clusters(positive_share: f64) -> Self {
        Self::new(Kind::Clusters { positive_share })
    }

    /// The labels of [given rows](crate::setting::Data::from_rows): a vector, or a matrix with one row a sample and one
    /// column a label.
    ///
    /// # Errors
    ///
    /// The array is empty or has more than two axes, or a label is not finite.
    pub fn given<T: Copy + Into<f64>, D: Dimension>(labels: &ArrayRef<T, D>) -> Result<Self> {
        Ok(Self::new(Kind::Given(Arc::new(label_columns(labels)?))))
    }

    /// Sets the variance of the normal noise. The default is 0.
    pub fn noise_variance(self, noise_variance: f64) -> Self {
        Self { noise_variance, ..self }
    }

    /// Gives this share of a link's values a normal noise of this variance instead.
    pub fn outliers(self, share: f64, variance: f64) -> Self {
        Self { outliers: Some(Noise { probability: share, variance }), ..self }
    }

    /// Sets the threshold of [`Self::sign`]. The default is 0.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Flips each label ±1 with this probability, in training and in testing.
    pub fn flipped(self, probability: f64) -> Self {
        Self { flips: probability, ..self }
    }

    /// Sets b, in the coordinates of the data's covariance. Its length does not matter.
    pub fn direction(self, b: &[f64]) -> Self {
        Self { alignment: Alignment::Direction(b.into()), ..self }
    }

    /// Sets b by the share of ν's variance that each principal component of the data carries, the strongest component
    /// first. The shares are scaled to sum to 1.
    pub fn alignment(self, shares: &[f64]) -> Self {
        Self { alignment: Alignment::Shares(shares.into()), ..self }
    }

    /// The mixture that the noise of a link follows.
    pub(super) fn noise(&self) -> Vec<Noise> {
        let rare = self.outliers.map_or(0.0, |outliers| outliers.probability);
        let usual = Noise { probability: 1.0 - rare, variance: self.noise_variance };
        [usual].into_iter().chain(self.outliers).collect()
    }

    /// The variance of that mixture.
    pub(super) fn total_noise(&self) -> f64 {
        self.noise().iter().map(|part| part.probability * part.variance).sum()
    }

    /// The variance of the noise without its outliers. It is the scale that a robust fit sees.
    pub(super) fn usual_noise(&self) -> f64 {
        self.noise_variance.min(self.total_noise())
    }

    /// A share of wrong signs less the share that flips force on any fit. None unless ν alone decides the label.
    pub(super) fn excess_of_signs(&self, wrong_signs: f64) -> Option<f64> {
        let least = self.flips.min(1.0 - self.flips);
        (self.is_classes() && self.noise_variance == 0.0).then(|| (wrong_signs - least).max(0.0))
    }

    /// Whether a rule makes labels ±1.
    pub(super) fn is_classes(&self) -> bool {
        matches!(self.kind, Kind::Sign | Kind::Clusters { .. })
    }

    /// The labels, if they are given.
    pub(super) fn labels(&self) -> Option<&Arc<Array2<f64>>> {
        if let Kind::Given(labels) = &self.kind { Some(labels) } else { None }
    }

    pub(super) fn validate(&self, loss: Loss) -> Result<()> {
        error::non_negative("the noise's variance", self.noise_variance)?;
        error::finite("the target's threshold", self.threshold)?;
        error::require((0.0..=1.0).contains(&self.flips), "the probability of a flip", self.flips, "from 0 to 1")?;
        if let Some(Noise { probability, variance }) = self.outliers {
            error::require((0.0..=1.0).contains(&probability), "the share of outliers", probability, "from 0 to 1")?;
            error::non_negative("the outliers' variance", variance)?;
        }

        let refuse_if =
            |is_set: bool, request, reason| if is_set { Err(Error::Unsupported { request, reason }) } else { Ok(()) };
        let is_link = matches!(self.kind, Kind::Link(_));
        let is_sign = matches!(self.kind, Kind::Sign);
        refuse_if(self.threshold != 0.0 && !is_sign, "a threshold on this target", "only `Target::sign` has one")?;
        refuse_if(
            self.flips != 0.0 && !self.is_classes(),
            "flipping this target",
            "only `Target::sign` and `Target::clusters` have flips",
        )?;
        refuse_if(
            self.outliers.is_some() && !is_link,
            "outliers in this target",
            "only the values of a link have them",
        )?;
        refuse_if(
            loss.needs_signs() && is_link,
            "this loss on the values of a link",
            "it needs labels ±1; use `Target::sign`, or the square or Huber loss",
        )?;

        match &self.kind {
            Kind::Link(_) | Kind::Sign => Ok(()),
            Kind::Clusters { positive_share: share } => {
                error::require(*share > 0.0 && *share < 1.0, "the share of the class +1", *share, "between 0 and 1")
                    .map(drop)
            }
            Kind::Given(labels) => {
                let is_altered = self.noise_variance != 0.0 || !matches!(self.alignment, Alignment::Random);
                refuse_if(is_altered, "noise or a direction on given labels", "they are used as they are")?;
                check_labels_suit(labels, loss)
            }
        }
    }
}

/// A vector or a matrix of finite labels, as a row-major matrix.
pub(super) fn label_columns<T: Copy + Into<f64>, D: Dimension>(labels: &ArrayRef<T, D>) -> Result<Array2<f64>> {
    let labels = labels.view().into_dyn();
    let axes = labels.ndim();
    let labels = if axes == 1 { labels.insert_axis(Axis(1)) } else { labels };
    let labels = labels.into_dimensionality::<Ix2>().map_err(|_| Error::InvalidParameter {
        name: "the number of axes of the labels",
        value: axes as f64,
        requirement: "1 or 2",
    })?;
    error::count("the array of labels", labels.len(), usize::MAX)?;

    let mut columns = linalg::zeros(labels.nrows(), labels.ncols())?;
    columns.zip_mut_with(&labels, |copy, &label| *copy = label.into());
    check_finite(&columns)?;
    Ok(columns)
}

/// Whether all the labels are ±1.
pub(super) fn are_signs(labels: &Array2<f64>) -> bool {
    labels.iter().all(|label| label.abs() == 1.0)
}

/// Whether several columns of ±1 mark one class in each row.
pub(super) fn are_classes(labels: &Array2<f64>) -> bool {
    let has_one_class = |row: ArrayView1<f64>| row.iter().filter(|&&label| label == 1.0).count() == 1;
    labels.ncols() > 1 && are_signs(labels) && labels.rows().into_iter().all(has_one_class)
}

/// Refuses labels other than ±1 for a loss that needs those.
pub(super) fn check_labels_suit(labels: &Array2<f64>, loss: Loss) -> Result<()> {
    match labels.iter().find(|label| label.abs() != 1.0) {
        Some(&value) if loss.needs_signs() => Err(Error::InvalidParameter {
            name: "a label",
            value,
            requirement: "1 or −1 for this loss; turn labels 0 and 1 into 2y − 1",
        }),
        _ => Ok(()),
    }
}
