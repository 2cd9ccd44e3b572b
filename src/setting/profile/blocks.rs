//! σ's coefficients in each pair of blocks.

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Profile, average, row_average};
use crate::error::{self, Result};
use crate::linalg;
use crate::model::{Coefficients, EquivalentModel};

/// The split σ(m + s·g) = mean + slope·g + residual in one pair of blocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub(super) mean: f64,
    slope: f64,
    /// The root mean square of the residual.
    beta: f64,
    /// s.
    input_deviation: f64,
    pub(super) coefficients: Coefficients,
}

impl Block {
    fn new(sigma: impl Fn(f64) -> f64, input_mean: f64, input_deviation: f64) -> Result<Self> {
        let model = if input_deviation == 0.0 {
            EquivalentModel::new(error::finite_at(sigma, input_mean)?, 0.0, 0.0)?
        } else {
            EquivalentModel::with_input_variance(|x| sigma(input_mean + x), input_deviation.powi(2))
                .map_err(|error| error.relocated(|x| input_mean + x))?
        };

        let coefficients = model.coefficients();
        Ok(Self {
            mean: coefficients.mean,
            slope: coefficients.alpha * input_deviation,
            beta: coefficients.beta,
            input_deviation,
            coefficients,
        })
    }

    /// The standard deviation of σ's output.
    pub(super) fn deviation(&self) -> f64 {
        self.slope.hypot(self.beta)
    }
}

/// A [`Block`] for each pair of a profile's blocks.
pub(super) struct Blocks(pub(super) Array2<Block>);

impl Blocks {
    /// Pairs with the same input law share one quadrature.
    pub(super) fn new(profile: &Profile, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Self> {
        let key = |pair: (usize, usize)| [profile.means[pair], profile.deviations[pair]].map(f64::to_bits);
        let pairs = ndarray::indices_of(&profile.means);
        let distinct: BTreeMap<_, _> = pairs.into_iter().map(|pair| (key(pair), pair)).collect();

        let resolve = |pair| Block::new(|x| sigma(profile.input.of(x)), profile.means[pair], profile.deviations[pair]);
        let results: BTreeMap<_, _> = distinct.into_par_iter().map(|(key, pair)| (key, resolve(pair))).collect();

        // Errors are looked at in order, so that the same one is reported on any number of threads.
        let blocks = results.into_iter().map(|(key, block)| Ok((key, block?))).collect::<Result<BTreeMap<_, _>>>()?;
        Ok(Self(Array2::from_shape_fn(profile.means.dim(), |pair| blocks[&key(pair)])))
    }

    /// The model of one line through all blocks, each taken about its own means. Its output variance is that of the
    /// profile's law, and its kurtosis is that of a typical row.
    pub(super) fn averaged(&self, shares: &[f64]) -> Result<EquivalentModel> {
        let mean = |value: &dyn Fn(&Block) -> f64| average(shares, |a, b| value(&self.0[[a, b]]));
        let root_mean_square = |value: &dyn Fn(&Block) -> f64| {
            let weighted = self.0.indexed_iter().map(|((a, b), block)| (shares[a] * shares[b]).sqrt() * value(block));
            linalg::norm(&weighted.collect::<Vec<_>>())
        };

        // Without any noise in the input there is no slope, and any input variance will do.
        let input_deviation =
            Some(root_mean_square(&|block| block.input_deviation)).filter(|&s| s > 0.0).unwrap_or(1.0);
        let alpha = mean(&|block| block.slope * (block.input_deviation / input_deviation)) / input_deviation;
        let beta = root_mean_square(&|block| block.beta.hypot(block.slope - alpha * block.input_deviation));

        EquivalentModel::from_coefficients(Coefficients {
            input_variance: input_deviation.powi(2),
            error_estimate: mean(&|block| block.coefficients.error_estimate),
            excess_kurtosis: row_average(shares, |row| self.row_kurtosis(row, shares)).min(f64::MAX) - 3.0,
            has_fourth_moment: self.0.iter().all(|block| block.coefficients.has_fourth_moment),
            ..EquivalentModel::new(mean(&|block| block.mean), alpha, beta)?.coefficients()
        })
    }

    /// The kurtosis of the centred entries in a row of this block, or 0 if they are all constant.
    fn row_kurtosis(&self, block: usize, shares: &[f64]) -> f64 {
        let row = self.0.row(block);
        let largest = row.iter().map(Block::deviation).fold(0.0, f64::max);
        if largest == 0.0 {
            return 0.0;
        }

        let variance = |column: usize| (row[column].deviation() / largest).powi(2);
        let fourth_moment =
            row_average(shares, |column| (row[column].coefficients.excess_kurtosis + 3.0) * variance(column).powi(2));
        fourth_moment / row_average(shares, variance).powi(2)
    }
}
