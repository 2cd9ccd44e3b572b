//! Centring and scaling of a user's rows.

use ndarray::{Array1, Array2, ArrayRef2, Axis};

use super::data::widened;
use crate::error::{self, Result};
use crate::linalg;

/// A column that varies by less than this share of its magnitude is constant but for rounding.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// The map that centres and scales some training rows, to apply to them and to their test set.
///
/// The theories of given rows want them centred, and σ sees inputs of order 1 if their mean square is 1.
///
/// ```
/// use gep::{ndarray::array, setting::Scaling};
///
/// let rows = array![[1.0, 500.0], [3.0, 100.0]];
/// let scaling = Scaling::by_column(&rows)?;
/// let test = scaling.apply(&array![[2.0, 700.0]])?;
/// assert!(test[[0, 0]] == 0.0 && (test[[0, 1]] - 2.0).abs() < 1e-14);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    means: Array1<f64>,
    divisors: Array1<f64>,
}

impl Scaling {
    /// Gives each column the mean 0 and the variance 1, as suits columns in different units. A constant one is only centred.
    ///
    /// # Errors
    ///
    /// The array is empty or too large, an entry is not finite, or the entries' differences overflow.
    pub fn by_column<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Self> {
        let Moments { means, deviations } = Moments::of(rows)?;
        Ok(Self { means, divisors: deviations.mapv(divisor) })
    }

    /// Gives each column the mean 0, and all entries together the mean square 1, as suits pixels.
    ///
    /// # Errors
    ///
    /// As for [`Self::by_column`].
    pub fn overall<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Self> {
        let Moments { means, deviations } = Moments::of(rows)?;
        let divisors = Array1::from_elem(means.len(), divisor(root_mean_square(deviations)));
        Ok(Self { means, divisors })
    }

    /// The centred and scaled rows.
    ///
    /// # Errors
    ///
    /// They have another number of columns; or as for [`Self::by_column`].
    pub fn apply<T: Copy + Into<f64>>(&self, rows: &ArrayRef2<T>) -> Result<Array2<f64>> {
        error::same_size("the number of columns", self.means.len(), rows.ncols())?;
        let scaled = (widened(rows)? - &self.means) / &self.divisors;
        error::representable("a scaled entry", linalg::largest_magnitude(linalg::flat(&scaled)))?;
        Ok(scaled)
    }
}

/// Of each column. The deviation of a constant one is exactly 0.
struct Moments {
    means: Array1<f64>,
    deviations: Array1<f64>,
}

impl Moments {
    fn of<T: Copy + Into<f64>>(rows: &ArrayRef2<T>) -> Result<Self> {
        let rows = widened(rows)?;
        let count = rows.nrows() as f64;

        // Taking off the first entry first keeps a large mean from rounding the sum.
        let means = rows.map_axis(Axis(0), |column| column[0] + ((&column - column[0]) / count).sum());
        let mut deviations = Array1::zeros(rows.ncols());
        for ((column, &mean), target) in rows.columns().into_iter().zip(&means).zip(&mut deviations) {
            let deviation = error::representable("a column's deviation", root_mean_square(&column - mean))?;
            *target = if deviation > ROUNDING * mean.abs() { deviation } else { 0.0 };
        }
        Ok(Self { means, deviations })
    }
}

fn root_mean_square(values: Array1<f64>) -> f64 {
    let root = (values.len() as f64).sqrt();
    linalg::norm(&(values / root).to_vec())
}

fn divisor(deviation: f64) -> f64 {
    if deviation == 0.0 { 1.0 } else { deviation }
}
