//! One draw of the pair (X, Y), reduced to what the statistics need.

use ndarray::Array2;

use crate::error::Result;
use crate::linalg::{self, Shared, dot, flat, flat_mut};
use crate::setting::{Inputs, gram, map_entries};
use crate::spectrum::Spectrum;

/// What was measured on one draw. Averages over entries are of the unscaled entries, off the diagonal.
pub(super) struct Trial {
    /// Of Y, with the entries' mean removed.
    pub(super) spectrum: Spectrum,
    /// Of Y − αX, likewise.
    pub(super) residual: Spectrum,
    pub(super) mean: f64,
    pub(super) deviation: f64,
    /// The mean of input × (σ(input) − α·input), centred.
    pub(super) cross: f64,
    /// For a Gram matrix, its rows over the columns of its factor.
    pub(super) aspect: Option<f64>,
}

impl Trial {
    /// Removing the mean and the diagonal takes out the two largest finite-size effects: the mean's outlier, and the
    /// shift of the whole spectrum by the diagonal's mean over √N.
    pub(super) fn measure(inputs: Inputs, sigma: Shared, alpha: f64) -> Result<Self> {
        let (x, mut y, aspect) = match inputs {
            Inputs::Symmetric(x) | Inputs::ZeroDiagonal(x) => {
                let y = x.off_diagonal_scaled(sigma)?.into_array();
                (x.with_zero_diagonal().into_array(), y, None)
            }
            Inputs::Rectangular(inputs) => {
                let aspect = inputs.nrows() as f64 / inputs.ncols() as f64;
                (linalg::copy(&inputs)?, map_entries(&inputs, sigma)?, Some(aspect))
            }
        };
        let (rows, columns) = y.dim();
        let (count, unscale) = match aspect {
            Some(_) => ((rows * columns) as f64, 1.0),
            None => ((rows * (rows - 1)) as f64, (rows as f64).sqrt()),
        };
        let ones = vec![1.0; columns];
        let centre = |matrix: &mut Array2<f64>| {
            let mean = flat(matrix).chunks(columns).map(|row| dot(row, &ones) / count).sum::<f64>();
            *matrix -= mean;
            if aspect.is_none() {
                matrix.diag_mut().fill(0.0);
            }
            mean
        };
        let spectrum_of = |matrix: &Array2<f64>| match aspect {
            Some(_) => gram(matrix)?.spectrum(),
            None => Spectrum::from_eigenvalues(&linalg::eigenvalues(matrix.view())?),
        };

        let mean = unscale * centre(&mut y);
        let (spectrum, deviation) = (spectrum_of(&y)?, unscale * linalg::norm(flat(&y)) / count.sqrt());
        linalg::add_scaled(flat_mut(&mut y), -alpha, flat(&x));
        centre(&mut y);
        let cross = dot(flat(&x), flat(&y)) * (unscale * unscale / count);
        Ok(Self { spectrum, residual: spectrum_of(&y)?, mean, deviation, cross, aspect })
    }
}
