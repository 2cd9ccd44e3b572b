//! One draw of σ's inputs and outputs, as arrays of entries.

use ndarray::Array2;

use super::rounding::Rounding;
use super::{Expected, Quantity};
use crate::error::{self, Result};
use crate::linalg::{self, dot, flat, flat_mut};
use crate::model::Coefficients;
use crate::setting::{InputMoments, Inputs, map_entries};
use crate::sigma::SyncBatch;
use crate::spectrum::Spectrum;

/// The least scale of a gap, as a share of σ's root mean square. It lets a constant σ be checked.
const LEAST_RELATIVE_SCALE: f64 = 1e-11;
/// The least scale of all, far enough above the subnormal numbers that gaps can be divided by it.
pub(super) const LEAST_SCALE: f64 = 1e-290;

/// How the matrix of interest is made from the entries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// The entries are the matrix. They are divided by √N, and the diagonal is zero.
    Symmetric,
    /// The matrix is the Gram matrix of the entries' rows. `aspect` is the rows over the columns.
    Gram { aspect: f64 },
}

impl Form {
    pub(super) fn of(inputs: &Inputs) -> Self {
        match inputs {
            Inputs::Symmetric(_) | Inputs::ZeroDiagonal(_) => Self::Symmetric,
            Inputs::Rectangular(inputs) => Self::Gram { aspect: inputs.nrows() as f64 / inputs.ncols() as f64 },
        }
    }

    /// Refuses entries of a standard deviation at which the eigenvalues are lost below the least scale.
    pub(super) fn refuse_underflow(self, deviation: f64) -> Result<()> {
        let eigenvalue = if self == Self::Symmetric { deviation } else { deviation * deviation };
        let is_clear = deviation == 0.0 || eigenvalue * LEAST_RELATIVE_SCALE >= LEAST_SCALE;
        error::require(
            is_clear,
            "σ's standard deviation",
            deviation,
            "0 or large enough that no eigenvalue underflows",
        )?;
        Ok(())
    }
}

/// The inputs X and the outputs Y = σ(X) of one draw, with the outputs' mean removed.
///
/// Removing the mean and the diagonal takes out two large finite-size effects: the mean's outlier, and the shift of the
/// whole spectrum by the diagonal's mean over √N. Averages are of the unscaled entries, off the diagonal.
pub(super) struct Entries {
    pub(super) form: Form,
    inputs: Array2<f64>,
    outputs: Array2<f64>,
    /// The mean that was removed from σ's outputs.
    pub(super) mean: f64,
}

impl Entries {
    pub(super) fn new(inputs: Inputs, sigma: SyncBatch, size: usize) -> Result<Self> {
        error::same_size("the size of the setting's inputs", size, inputs.size())?;
        let form = Form::of(&inputs);
        let mut entries = match inputs {
            Inputs::Symmetric(x) | Inputs::ZeroDiagonal(x) => {
                let outputs = x.off_diagonal_scaled(sigma)?.into_array();
                Self { form, inputs: x.with_zero_diagonal().into_array(), outputs, mean: 0.0 }
            }
            Inputs::Rectangular(inputs) => {
                let inputs = if inputs.is_standard_layout() { inputs } else { linalg::copy(&inputs)? };
                Self { form, outputs: map_entries(&inputs, sigma)?, inputs, mean: 0.0 }
            }
        };
        entries.mean = entries.centre_outputs() * entries.unscaling();
        Ok(entries)
    }

    /// The number of entries that are averaged over.
    fn count(&self) -> f64 {
        let (rows, columns) = self.outputs.dim();
        (if self.form == Form::Symmetric { rows * (rows - 1) } else { rows * columns }) as f64
    }

    /// The factor that turns a stored entry into one of order 1.
    fn unscaling(&self) -> f64 {
        if self.form == Form::Symmetric { (self.outputs.nrows() as f64).sqrt() } else { 1.0 }
    }

    /// Subtracts the outputs' mean, and returns it.
    fn centre_outputs(&mut self) -> f64 {
        let count = self.count();
        let ones = vec![1.0; self.outputs.ncols()];
        let mean = flat(&self.outputs).chunks(ones.len()).map(|row| dot(row, &ones) / count).sum::<f64>();
        linalg::shift(flat_mut(&mut self.outputs), -mean);
        if self.form == Form::Symmetric {
            self.outputs.diag_mut().fill(0.0);
        }
        mean
    }

    /// Turns the outputs into the centred residual Y − αX.
    pub(super) fn subtract_linear_part(&mut self, alpha: f64) {
        if alpha != 0.0 {
            linalg::add_scaled(flat_mut(&mut self.outputs), -alpha, flat(&self.inputs));
            self.centre_outputs();
        }
    }

    /// The mean of input × output.
    pub(super) fn cross_moment(&self) -> f64 {
        dot(flat(&self.inputs), flat(&self.outputs)) * (self.unscaling().powi(2) / self.count())
    }

    /// How far the inputs' mean square, mean fourth power and mean products of two squares are from the exact expectations.
    pub(super) fn controls(&self, variance: f64, exact: InputMoments) -> Vec<f64> {
        let (rows, columns) = self.inputs.dim();
        let standardising = self.unscaling() / variance.sqrt();
        let mut squares = vec![0.0; columns];
        let mut column_sums = vec![0.0; columns];
        let mut squared_row_sums = 0.0;
        let mut fourth_powers = 0.0;
        let ones = vec![1.0; columns];
        for row in flat(&self.inputs).chunks(columns) {
            linalg::map_into(&mut squares, row, |input| (standardising * input).powi(2));
            linalg::add_scaled(&mut column_sums, 1.0, &squares);
            squared_row_sums += dot(&squares, &ones).powi(2);
            fourth_powers += dot(&squares, &squares);
        }

        // A squared sum less the fourth powers is the sum over the pairs of different entries.
        let mean_of_pairs =
            |squared_sums: f64, partners: usize| (squared_sums - fourth_powers) / (self.count() * partners as f64);
        let mut controls = vec![dot(&column_sums, &ones) / self.count() - 1.0];
        controls.push(fourth_powers / self.count() - exact.kurtosis);
        if self.form == Form::Symmetric {
            controls.push(mean_of_pairs(squared_row_sums, rows - 2) - exact.along_row);
        } else if rows.min(columns) > 1 {
            let along_row = mean_of_pairs(squared_row_sums, columns - 1) - exact.along_row;
            let along_column = mean_of_pairs(dot(&column_sums, &column_sums), rows - 1) - exact.along_column;
            // The norms of the shorter side matter most.
            controls.extend(if rows <= columns { [along_row, along_column] } else { [along_column, along_row] });
        }
        controls
    }

    /// The spectrum of the matrix that the outputs make.
    pub(super) fn spectrum(&self, rounding: &mut Rounding) -> Result<Spectrum> {
        let outputs = self.outputs.view();
        match self.form {
            Form::Symmetric => rounding.of_matrix(outputs),
            Form::Gram { .. } => {
                rounding.spectrum((outputs.len() as f64).sqrt(), |precision| Spectrum::of_gram(outputs, precision))
            }
        }
    }
}

/// The two averages over entries that test a claim's α and mean directly.
#[derive(Clone, Copy, Debug)]
pub(super) struct Averages {
    pub(super) claim: Coefficients,
    /// The larger of σ's own standard deviation and the claimed one.
    pub(super) scale: f64,
}

impl Averages {
    pub(super) fn new(own: &Coefficients, claim: Coefficients) -> Self {
        Self { claim, scale: own.standard_deviation().max(claim.standard_deviation()).max(rounding(own)) }
    }

    pub(super) fn expected(&self) -> [Expected; 2] {
        [
            Expected::new(Quantity::CrossMoment, 0.0, self.scale),
            Expected::new(Quantity::Mean, self.claim.mean, self.scale),
        ]
    }

    /// Their values in a draw. It leaves the entries as the claim's residual.
    pub(super) fn observe(&self, entries: &mut Entries) -> [f64; 2] {
        entries.subtract_linear_part(self.claim.alpha);
        [entries.cross_moment() / self.claim.input_variance.sqrt(), entries.mean]
    }
}

/// The size below which differences between σ's outputs are rounding.
pub(super) fn rounding(sigma: &Coefficients) -> f64 {
    (LEAST_RELATIVE_SCALE * sigma.mean.hypot(sigma.standard_deviation())).max(LEAST_SCALE)
}
