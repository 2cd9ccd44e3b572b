//! What a learner is asked to do, apart from any theory of it.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use super::target::Alignment;
use super::{Loss, Target};
use crate::error::{self, Error, Result};
use crate::linalg;
use crate::model::EquivalentModel;
use crate::setting::{Data, Network};
use crate::sigma::Batch;

#[derive(Clone, Debug)]
pub(super) struct Problem<'a> {
    pub(super) data: Data,
    /// The training samples. Of given rows, this many are picked at random.
    pub(super) samples: usize,
    /// None for a linear model, whose features are x/√inputs.
    pub(super) sigma: Option<Sigma<'a>>,
    /// None for a linear model, and for infinitely many random features.
    pub(super) width: Option<usize>,
    /// The layers, if they are more than one plain one. The width above overrides that of the last.
    pub(super) network: Option<Network>,
    pub(super) loss: Loss,
    pub(super) target: Target<'a>,
    pub(super) has_intercept: bool,
    /// For random data, each input's share of ν's variance, in the order in which rows are drawn. None for white data.
    pub(super) shares: Option<Arc<[f64]>>,
    pub(super) test_set: Option<Arc<TestSet>>,
}

/// The activation of random features.
#[derive(Clone)]
pub(super) struct Sigma<'a>(pub(super) Arc<dyn Batch + Send + Sync + 'a>);

impl fmt::Debug for Sigma<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("σ")
    }
}

/// Samples that go with given rows, and have as many inputs and label columns.
#[derive(Debug)]
pub(super) struct TestSet {
    pub(super) rows: Arc<Array2<f64>>,
    pub(super) labels: Array2<f64>,
}

impl<'a> Problem<'a> {
    /// A linear model on all the data's samples.
    pub(super) fn new(data: &Data, loss: Loss, target: Target<'a>) -> Result<Self> {
        loss.validate()?;
        target.validate(loss)?;
        match (data.rows(), target.labels()) {
            (Some(rows), Some(labels)) => {
                error::same_size("the number of labelled samples", rows.nrows(), labels.nrows())?
            }
            (None, None) => {}
            (Some(_), None) => {
                let reason = "they need their own labels; use `Target::given`";
                return Err(Error::Unsupported { request: "a rule for the labels of given rows", reason });
            }
            (None, Some(_)) => {
                let reason = "they need the rows that they belong to; use `Data::from_rows`";
                return Err(Error::Unsupported { request: "given labels for random data", reason });
            }
        }

        Ok(Self {
            data: data.clone(),
            samples: data.samples(),
            sigma: None,
            width: None,
            network: None,
            loss,
            shares: shares(data, &target.alignment)?,
            target,
            has_intercept: false,
            test_set: None,
        })
    }

    /// Takes σ's mean off where it dwarfs σ's variation. Under an intercept that changes no fit, but a kernel of the
    /// features would lose their variation in its rounding.
    pub(super) fn drop_large_constant(&mut self) {
        /// A mean of this many standard deviations costs a kernel four digits.
        const LARGE: f64 = 100.0;

        let Some(Sigma(sigma)) = self.sigma.clone() else { return };
        // A σ that has no model here is left for the kernel to judge.
        let Ok(model) = EquivalentModel::with_input_variance(|x| sigma.at(x), self.data.mean_square()) else { return };
        let mean = model.mean();
        if mean.abs() > LARGE * model.deviation() {
            self.sigma = Some(Sigma(Arc::new(move |x: f64| sigma.at(x) - mean)));
        }
    }

    /// The most modes that a fit can learn.
    pub(super) fn rank(&self) -> usize {
        self.samples.min(self.width.unwrap_or(usize::MAX))
    }

    /// Whether errors are shares of wrong signs, and not mean squares.
    pub(super) fn counts_wrong_signs(&self) -> bool {
        self.target.is_classes() || self.loss.needs_signs()
    }
}

/// Each eigenvector's share of ν's variance, by ascending eigenvalue. In white data all directions are alike.
fn shares(data: &Data, alignment: &Alignment) -> Result<Option<Arc<[f64]>>> {
    if let Alignment::Shares(values) | Alignment::Direction(values) = alignment {
        error::same_size("the length of the target's alignment or direction", data.inputs(), values.len())?;
        error::finite_list("the target's alignment or direction", values)?;
        error::positive("the largest entry of the target's alignment or direction", linalg::largest_magnitude(values))?;
    }
    if let Alignment::Shares(shares) = alignment {
        shares
            .iter()
            .try_for_each(|&share| error::non_negative("a share of the target's alignment", share).map(drop))?;
    }
    let Some(variances) = data.variances()? else { return Ok(None) };

    // The roots of the shares, up to a factor. They stay in range where the shares would not.
    let deviations = variances.iter().map(|variance| variance.sqrt());
    let roots: Vec<f64> = match alignment {
        Alignment::Random => deviations.collect(),
        Alignment::Direction(b) => deviations.zip(data.in_eigenbasis(b)?).map(|(deviation, b)| deviation * b).collect(),
        Alignment::Shares(shares) => shares.iter().rev().map(|share| share.sqrt()).collect(),
    };
    if roots.iter().zip(&variances).any(|(&root, &variance)| root > 0.0 && variance == 0.0) {
        let reason = "the data does not vary along that component; set its share to 0";
        return Err(Error::Unsupported { request: "a share of the target on a component of variance 0", reason });
    }
    let norm =
        error::positive("the standard deviation of the data along the target's direction", linalg::norm(&roots))?;
    Ok(Some(roots.iter().map(|root| (root / norm).powi(2)).collect()))
}
