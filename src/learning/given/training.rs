//! The training rows and labels in the kernel's modes, and the sums that they supply.
//!
//! N rows are too few for φ/N to stand for the modes of the population that they come from. But they give the
//! population's [sums](crate::learning::theory::sums) through a parameter γ. With G = (Φ + γ)⁻¹ and a label column y,
//!
//! ```text
//! κ = 1/tr G,    df₁ = tr ΦG,    df₁ − df₂ = tr ΦG²/(κ·tr G²),
//! 1 − T₁ = κ·yᵀGy,    1 − 2T₁ + T₂ = yᵀG²y/tr G².
//! ```

use std::cmp::Ordering;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

use super::basis::{Basis, column_means};
use super::pilot::Pilot;
use crate::error::Result;
use crate::learning::problem::Problem;
use crate::learning::theory::sums::{Freedom, Overlap, Source};
use crate::linalg::{self, product};

/// Here and in the other modules, each label column is a *row* of an array.
#[derive(Debug)]
pub(super) struct Training {
    pub(super) basis: Basis,
    /// None for a linear model.
    pub(super) pilot: Option<Pilot>,
    /// The power of 2 that each label column is divided by.
    pub(super) units: Array1<f64>,
    /// What an intercept takes from each label column before the features are fitted.
    offsets: Array1<f64>,
    /// Uᵀy.
    pub(super) labels: Array2<f64>,
    /// The part of y in the null space, at each sample.
    pub(super) null_labels: Array2<f64>,
    /// Its squared length.
    null_powers: Array1<f64>,
    /// The diagonal of the projection on the null space.
    pub(super) null_diagonal: Array1<f64>,
    /// The number of copies of each row that comes more than once.
    copies: Vec<f64>,
}

impl Training {
    pub(super) fn new(problem: &Problem, rows: &Arc<Array2<f64>>, labels: &Array2<f64>) -> Result<Self> {
        let basis = Basis::new(problem, rows)?;
        let pilot = problem.sigma.as_ref().map(|sigma| Pilot::new(sigma, &basis)).transpose()?;

        let units =
            labels.map_axis(Axis(0), |column| linalg::binary_scale(linalg::largest_magnitude(&column.to_vec())));
        let scaled = labels / &units;
        let offsets = column_means(&scaled) * basis.free_modes();
        let centred = (scaled - &offsets).reversed_axes();
        let labels = product(centred.view(), basis.vectors.view())?;

        let mut null_labels = Array2::zeros(centred.dim());
        let mut null_diagonal = Array1::zeros(rows.nrows());
        if basis.null_modes() > 0.0 {
            let penalised = 1.0 - basis.free_modes() / basis.size();
            null_labels = centred - product(labels.view(), basis.vectors.t())?;
            null_diagonal = basis.vectors.map_axis(Axis(1), |row| (penalised - row.dot(&row)).max(0.0));
        }
        let null_powers = null_labels.pow2().sum_axis(Axis(1));
        Ok(Self { basis, pilot, units, offsets, labels, null_labels, null_powers, null_diagonal, copies: copies(rows) })
    }

    /// About how many of so many randomly picked rows repeat one that was picked before.
    pub(super) fn repeats_among(&self, samples: f64) -> f64 {
        let share = samples / self.basis.size();
        self.copies.iter().map(|&copies| copies * share - (1.0 - (1.0 - share).powf(copies))).sum()
    }

    /// Other samples' labels, scaled and shifted as the training labels were. Each column becomes a row.
    pub(super) fn standardised(&self, labels: &Array2<f64>) -> Array2<f64> {
        (labels / &self.units - &self.offsets).reversed_axes()
    }

    /// The least eigenvalue of Φ. The source's parameter is γ plus this, so that κ vanishes with it.
    pub(super) fn least_value(&self) -> f64 {
        if self.basis.null_modes() > 0.0 { 0.0 } else { self.basis.values[0] }
    }

    /// The eigenvalues of G on the kept modes, times the parameter. On the null space that product is 1.
    pub(super) fn scaled_gains(&self, parameter: f64) -> Array1<f64> {
        let least = self.least_value();
        self.basis.values.mapv(|value| parameter / (value - least + parameter))
    }
}

impl Source for Training {
    fn freedom(&self, parameter: f64) -> Freedom {
        let nulls = self.basis.null_modes();
        let gains = self.scaled_gains(parameter);
        let learned = &self.basis.values * &gains / parameter;
        let trace = gains.sum() + nulls;

        let used = learned.sum() + self.basis.free_modes();
        let partial = learned.dot(&gains) * trace / (gains.dot(&gains) + nulls);

        // Rows without a null space set no bound on the population's rank.
        let rank = if nulls > 0.0 { self.basis.size() - nulls } else { f64::INFINITY };
        let unused = if nulls > 0.0 { gains.sum() } else { f64::INFINITY };
        Freedom { kappa: parameter / trace, used, squared: used - partial, partial, rank, unused }
    }

    /// Squared errors are linear in `missed` and in `spread + missed²`, so a column need not have a mean square of 1.
    fn overlap(&self, parameter: f64, column: usize) -> Overlap {
        let powers = self.labels.row(column).pow2();
        let mean_power = |weights: &Array1<f64>| {
            (powers.dot(weights) + self.null_powers[column]) / (weights.sum() + self.basis.null_modes())
        };

        let gains = self.scaled_gains(parameter);
        let missed = mean_power(&gains);
        Overlap { seen: 1.0 - missed, missed, spread: mean_power(&gains.pow2()) - missed * missed }
    }
}

fn copies(rows: &Array2<f64>) -> Vec<f64> {
    let mut sorted: Vec<&[f64]> = linalg::flat(rows).chunks_exact(rows.ncols()).collect();
    sorted.sort_by(|first, second| first.partial_cmp(second).unwrap_or(Ordering::Equal));
    sorted
        .chunk_by(|first, second| first == second)
        .map(|group| group.len() as f64)
        .filter(|&count| count > 1.0)
        .collect()
}
