//! Symmetric matrices whose independent entries have a mean and a deviation that depend on their block.
//!
//! | File | Job |
//! |---|---|
//! | `blocks` | σ's coefficients in each pair of blocks |
//! | `dyson` | the equations of the limit law |
//! | `support` | its edges and gaps |
//! | `limit` | the law and the outliers, in σ's units |
//! | `sample` | real matrices and their twins |

mod blocks;
mod dyson;
mod limit;
mod sample;
mod support;

use blocks::Blocks;
use limit::Limit;
use ndarray::{Array2, ArrayRef2};
use rand::Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Convergence, Setting};
use crate::ensemble::Entries;
use crate::error::{self, Error, Result};
use crate::law::Law;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};

/// The most blocks. The law takes a few thousand solves of that many equations.
const MAX_BLOCKS: usize = 1000;
/// A row of N entries with kurtosis κ has about N/κ that count, as a graph's vertex has its neighbours. With fewer than
/// this, the matrix is sparse and the law does not describe it.
const LEAST_NEIGHBOURS: f64 = 4.0;
/// With this many, the gap to the limit falls as 1/N.
const CONVERGING_NEIGHBOURS: f64 = 8.0;
/// Each outlier moves the bulk by up to one rank. This many rows for each keep that small.
const ROWS_PER_OUTLIER: usize = 10;
/// Blocks hold whole rows, and one row more or less changes the variance by up to (edge/deviation)²/N. A size of this
/// many times (edge/deviation)² keeps that to a fraction of the checker's tolerance.
const ROWS_PER_SQUARED_EDGE: f64 = 16.0;
/// Whole rows, and each outlier, can put a rank on the other side of a gap. The checker passes over a hundredth of the
/// ranks there, so it needs this many rows for each.
const ROWS_PER_STRAY_RANK: f64 = 100.0;

/// A variance profile: Yᵢⱼ = σ(m + s·gᵢⱼ)/√N, where m and s depend on the blocks of i and j.
///
/// The gᵢⱼ = gⱼᵢ are independent and standard normal, the diagonal included. Block a holds a share πₐ of the rows. With
/// V the variance of σ(m + s·g) in each pair of blocks, the limit law has the transform G = Σ πₐGₐ, where
///
/// ```text
/// 1/Gₐ = z − Σ_b V_ab π_b G_b.
/// ```
///
/// It is even, and may have gaps and cusps. The means of σ make up to one outlier for each block.
///
/// ```
/// use gep::{activation::relu, ndarray::array, prelude::*, setting::Profile};
///
/// let means = array![[0.0, 0.0], [0.0, 0.0]];
/// let deviations = array![[0.5, 4.0], [4.0, 0.5]];
/// let profile = Profile::new(400, &[0.1, 0.9], &means, &deviations)?;
///
/// let model = profile.equivalent_model(relu)?;
/// assert_eq!(model.law().gaps().len(), 2);
/// let esd = gep::simulate(relu).on(&profile).trials(4).run()?;
/// assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.02);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// The model's mean, α and β are averages over the blocks, and the law does not follow from them. So the checker takes a
/// [`Law`] as a claim here, and refuses coefficients. [The manual](crate::manual::profiles) has the limits and the
/// measured accuracy.
#[derive(Clone, Debug)]
pub struct Profile {
    size: usize,
    /// They are positive and add up to 1.
    shares: Vec<f64>,
    means: Array2<f64>,
    deviations: Array2<f64>,
    input: Input,
}

/// What σ is given, of a normal variable x = m + s·g.
#[derive(Clone, Copy, Debug)]
enum Input {
    /// x itself.
    Normal,
    /// 1 if x is positive and 0 if not: whether a graph has an edge.
    Edge,
}

impl Input {
    fn of(self, normal: f64) -> f64 {
        match self {
            Self::Normal => normal,
            Self::Edge => f64::from(normal > 0.0),
        }
    }
}

impl Profile {
    /// A matrix of this size with blocks in the proportions `shares`, and the mean and the deviation of σ's input in each
    /// pair of blocks. The blocks follow each other down the diagonal.
    ///
    /// A model's cost grows up to the cube of the number of blocks. A few hundred take seconds.
    ///
    /// # Errors
    ///
    /// The size is 0; there are no shares or over 1000; a share is not positive and finite; an array is not finite and
    /// symmetric with a row for each share; or a deviation is negative.
    pub fn new(size: usize, shares: &[f64], means: &ArrayRef2<f64>, deviations: &ArrayRef2<f64>) -> Result<Self> {
        let size = error::count("the size", size, usize::MAX)?;
        let shares = normalised(shares)?;
        let means = table("the number of rows of the means", means, shares.len())?;
        let deviations = table("the number of rows of the deviations", deviations, shares.len())?;
        for &deviation in &deviations {
            error::non_negative("a block's deviation", deviation)?;
        }
        Ok(Self { size, shares, means, deviations, input: Input::Normal })
    }

    /// A profile that varies smoothly, as this many equal blocks.
    ///
    /// `mean` and `deviation` are symmetric functions of two positions in [0, 1], and are read at the middle of each
    /// block. For functions with two derivatives, the law is within O(1/blocks²) of the smooth profile's.
    ///
    /// ```
    /// use gep::{prelude::*, setting::Profile};
    ///
    /// let profile = Profile::smooth(1000, 40, |_, _| 0.0, |x, y| (x + y).sqrt())?;
    /// assert!((profile.equivalent_model(|x| x)?.law().variance() - 1.0).abs() < 1e-7);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn smooth(
        size: usize,
        blocks: usize,
        mean: impl Fn(f64, f64) -> f64,
        deviation: impl Fn(f64, f64) -> f64,
    ) -> Result<Self> {
        error::count("the number of blocks", blocks, MAX_BLOCKS)?;
        let middle = |block: usize| (block as f64 + 0.5) / blocks as f64;
        let means = Array2::from_shape_fn((blocks, blocks), |(a, b)| mean(middle(a), middle(b)));
        let deviations = Array2::from_shape_fn((blocks, blocks), |(a, b)| deviation(middle(a), middle(b)));
        Self::new(size, &vec![1.0; blocks], &means, &deviations)
    }

    /// The dense stochastic block model: σ's input is 1 with the probability for its pair of blocks, and otherwise 0.
    ///
    /// With the identity for σ, the matrix is the adjacency matrix over √N. Loops are drawn like other edges.
    ///
    /// ```
    /// use gep::{ndarray::array, prelude::*, setting::Profile};
    ///
    /// let graph = Profile::block_model(1000, &[0.5, 0.5], &array![[0.6, 0.4], [0.4, 0.6]])?;
    /// // One outlier is the mean degree, and the other reveals the communities.
    /// assert_eq!(graph.equivalent_model(|x| x)?.outliers(1000).len(), 2);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A probability is outside [0, 1]; or as for [`Self::new`].
    pub fn block_model(size: usize, shares: &[f64], probabilities: &ArrayRef2<f64>) -> Result<Self> {
        let blocks = normalised(shares)?.len();
        let probabilities = table("the number of rows of the probabilities", probabilities, blocks)?;
        for &probability in &probabilities {
            error::require((0.0..=1.0).contains(&probability), "an edge's probability", probability, "from 0 to 1")?;
        }

        // Φ⁻¹(p) + g is positive with probability p. An edge that is certain either way needs only the right sign.
        let is_random = |p: f64| 0.0 < p && p < 1.0;
        let means = probabilities.mapv(|p| if is_random(p) { Normal::standard().inverse_cdf(p) } else { p - 0.5 });
        let deviations = probabilities.mapv(|p| f64::from(is_random(p)));
        Ok(Self { input: Input::Edge, ..Self::new(size, shares, &means, &deviations)? })
    }

    /// The number of rows in each block, in order. Each is within one of its share of the size, and may be 0.
    pub fn block_sizes(&self) -> Vec<usize> {
        block_sizes(&self.shares, self.size)
    }
}

impl Setting for Profile {
    fn description(&self) -> Description {
        Description::new("profile").with("size", self.size).with("blocks", self.shares.len())
    }

    fn size(&self) -> usize {
        self.size
    }

    /// The inputs have no one law. This is the centred normal law with their mean square.
    fn input_law(&self) -> (Entries, f64) {
        let square = |a, b| self.means[[a, b]].powi(2) + self.deviations[[a, b]].powi(2);
        (Entries::Gaussian, average(&self.shares, square).clamp(f64::MIN_POSITIVE, f64::MAX))
    }

    fn predict(&self, _: &EquivalentModel, _: usize) -> Result<EquivalentModel> {
        Err(Error::Unsupported {
            request: "predicting a profile's spectrum from one mean, α and β",
            reason: "each pair of blocks has its own; call `equivalent_model` with σ, or claim a `Law`",
        })
    }

    fn convergence(&self, model: &EquivalentModel) -> Convergence {
        if is_lost_in_rounding(model, self.size) {
            return Convergence::Limit { rate: 1.0, least_size: usize::MAX };
        }

        let law = model.law();
        let per_deviation = if law.bands().is_empty() { 0.0 } else { law.standard_deviation().recip() };
        let stray_ranks = if law.gaps().is_empty() { 0 } else { 1 + model.outliers(self.size).len() };

        let sizes = [
            CONVERGING_NEIGHBOURS * kurtosis(model),
            ROWS_PER_SQUARED_EDGE * (law.support().1 * per_deviation).powi(2),
            ROWS_PER_STRAY_RANK * stray_ranks as f64,
        ];
        Convergence::Limit { rate: 1.0, least_size: sizes.into_iter().fold(1.0, f64::max).ceil() as usize }
    }

    /// # Errors
    ///
    /// σ is not square-integrable in some block; or it has no variance on so many entries that the law has an atom or a
    /// pole at 0, as in a bipartite graph.
    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        let blocks = Blocks::new(self, &sigma)?;
        let limit = Limit::new(&blocks, &self.shares)?;

        // The model cannot report a failure later, so the outliers at the profile's own size are found now.
        let own_size = self.size;
        let own_outliers = limit.outliers(own_size)?;
        let law = limit.law()?;
        let outliers = move |size| match size == own_size {
            true => own_outliers.clone(),
            false => limit.outliers(size).unwrap_or_default(),
        };
        Ok(blocks
            .averaged(&self.shares)?
            .with_prediction(law, outliers)
            .with_setting(self.description())
            .with_blocks(blocks.0.map(|block| block.coefficients)))
    }

    /// The limit law for the shares that the blocks really have, in whole rows.
    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        const REQUEST: &str = "the law of this profile at its own size";

        let model = self.in_whole_rows()?.equivalent_model(sigma)?;
        if (self.size as f64) < LEAST_NEIGHBOURS * kurtosis(&model) {
            return Err(Error::Unsupported {
                request: REQUEST,
                reason: "fewer than 4 entries carry the variance of a row, so the matrix is sparse; use `simulate`",
            });
        }
        if self.size < ROWS_PER_OUTLIER * model.outliers(self.size).len() {
            return Err(Error::Unsupported {
                request: REQUEST,
                reason: "over a tenth of its eigenvalues are outliers, which deform the bulk; use `simulate`",
            });
        }
        Ok(model.law())
    }

    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        crate::linalg::check_shape(size, size)?;
        sample::nonlinear(self, &sigma, &block_sizes(&self.shares, size), rng)
    }

    /// Each pair of blocks has its own coefficients, so the model must be a profile's.
    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        let blocks = model.blocks().filter(|blocks| blocks.dim() == self.means.dim()).ok_or(Error::Unsupported {
            request: "drawing a profile's twin from this model",
            reason: "it lacks the coefficients of each pair of blocks; use the profile's own `equivalent_model`",
        })?;
        sample::twin(self, blocks, rng)
    }
}

impl Profile {
    /// The profile whose shares are exactly those of this one's matrix. Blocks without a row are dropped.
    fn in_whole_rows(&self) -> Result<Self> {
        let sizes = self.block_sizes();
        let kept: Vec<usize> = (0..sizes.len()).filter(|&block| sizes[block] > 0).collect();
        let shares: Vec<f64> = kept.iter().map(|&block| sizes[block] as f64).collect();
        let select = |table: &Array2<f64>| Array2::from_shape_fn([kept.len(); 2], |(a, b)| table[[kept[a], kept[b]]]);
        Ok(Self {
            input: self.input,
            ..Self::new(self.size, &shares, &select(&self.means), &select(&self.deviations))?
        })
    }
}

/// Whether the bulk is so small beside an outlier that the eigenvalues' rounding hides it. Then no size shows its law.
pub(super) fn is_lost_in_rounding(model: &EquivalentModel, size: usize) -> bool {
    const LEAST_SHARE: f64 = 1e-11;

    model.law().standard_deviation() < LEAST_SHARE * crate::linalg::largest_magnitude(&model.outliers(size))
}

/// Checks a user's shares, and scales them to add up to 1.
fn normalised(shares: &[f64]) -> Result<Vec<f64>> {
    error::count("the number of blocks", shares.len(), MAX_BLOCKS)?;
    for &share in shares {
        error::positive("a block's share", share)?;
    }

    let total = error::representable("the sum of the shares", shares.iter().sum())?;
    shares.iter().map(|share| error::positive("a block's share of the whole", share / total)).collect()
}

/// Checks and copies a user's symmetric array with one entry for each pair of blocks.
fn table(name: &'static str, array: &ArrayRef2<f64>, blocks: usize) -> Result<Array2<f64>> {
    error::same_size(name, blocks, array.nrows())?;
    Ok(Symmetric::from_array(array)?.into_array())
}

/// The rows of each block. The boundaries are rounded, not the sizes, so that the errors of many blocks do not add up.
fn block_sizes(shares: &[f64], size: usize) -> Vec<usize> {
    let mut sizes = Vec::new();
    let mut share_so_far = 0.0;
    let mut start = 0;
    for share in &shares[..shares.len() - 1] {
        share_so_far += share;
        let end = ((share_so_far * size as f64).round() as usize).min(size);
        sizes.push(end - start);
        start = end;
    }
    sizes.push(size - start);
    sizes
}

/// The mean over a row's entries of a value that depends on the column's block.
fn row_average(shares: &[f64], value: impl Fn(usize) -> f64) -> f64 {
    shares.iter().enumerate().map(|(block, share)| share * value(block)).sum()
}

/// The mean over all entries of a value that depends on their pair of blocks.
fn average(shares: &[f64], value: impl Fn(usize, usize) -> f64) -> f64 {
    row_average(shares, |a| row_average(shares, |b| value(a, b)))
}

/// The kurtosis of the centred entries of a typical row.
fn kurtosis(model: &EquivalentModel) -> f64 {
    model.coefficients().excess_kurtosis + 3.0
}
