//! The modes of the training rows' kernel Φ = UφUᵀ, and other rows in their coordinates.
//!
//! For random features Φ is the expected kernel, and for a linear model it is XXᵀ/inputs. Only the modes whose eigenvalue
//! φ stands above rounding are kept. The others make up the null space.
//!
//! An intercept is a constant mode without a penalty. The rest of the fit is then one of centred labels on centred
//! features, whose kernel is Φ centred on both sides.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef2, Axis, s};

use crate::error::{self, Error, Result};
use crate::learning::problem::{Problem, Sigma};
use crate::linalg::{self, product};
use crate::setting::{cross_kernel, expected_kernel};

const NO_FEATURES: Error = Error::Unsupported {
    request: "a prediction without any feature",
    reason: "the features of all rows are 0, or they are all the same to rounding and the intercept absorbs them",
};

#[derive(Debug)]
pub(super) struct Basis {
    pub(super) rows: Arc<Array2<f64>>,
    /// The mean of Φ's diagonal. Eigenvalues, kernels and penalties are in this unit.
    pub(super) variance: f64,
    /// φ, in ascending order. There is at least one.
    pub(super) values: Array1<f64>,
    /// U, row-major, with one row a sample.
    pub(super) vectors: Array2<f64>,
    /// The size of the errors in Φ's eigenvalues. Modes below it count as null.
    pub(super) noise: f64,
    pub(super) has_intercept: bool,
    /// The mean of each row of an expected kernel, before it was centred.
    kernel_means: Array1<f64>,
}

/// Other rows, as the training rows' modes see them.
#[derive(Debug)]
pub(super) struct Projection {
    /// kᵀU for each row's kernel column k against the training rows. It is row-major.
    pub(super) coordinates: Array2<f64>,
    /// The kernel of each row with itself.
    pub(super) diagonal: Array1<f64>,
}

impl Basis {
    pub(super) fn new(problem: &Problem, rows: &Arc<Array2<f64>>) -> Result<Self> {
        match &problem.sigma {
            Some(sigma) => Self::of_features(sigma, rows, problem.has_intercept),
            None => Self::of_inputs(rows, problem.has_intercept),
        }
    }

    fn of_features(sigma: &Sigma, rows: &Arc<Array2<f64>>, has_intercept: bool) -> Result<Self> {
        let mut kernel = expected_kernel(rows, &|x| sigma.0.at(x))?.into_array();
        let variance = normalise(&mut kernel, rows.nrows())?;
        let kernel_means = column_means(&kernel);

        // Centring makes the constant a null vector. It gets the largest eigenvalue instead, which tells it apart.
        if has_intercept {
            let lift = 2.0 * linalg::norm(linalg::flat(&kernel)) / rows.nrows() as f64;
            let offset = kernel_means.sum() / rows.nrows() as f64 + lift;
            for ((i, j), entry) in kernel.indexed_iter_mut() {
                *entry += offset - (kernel_means[i] + kernel_means[j]);
            }
        }
        let Modes { values, vectors, noise } = Modes::of(kernel, usize::from(has_intercept))?;
        Ok(Self { rows: rows.clone(), variance, values, vectors, noise, has_intercept, kernel_means })
    }

    /// With more rows than inputs it decomposes the smaller matrix XᵀX = VφVᵀ. Then U = XV/√φ.
    fn of_inputs(rows: &Arc<Array2<f64>>, has_intercept: bool) -> Result<Self> {
        let features = linear_features(rows, rows, has_intercept);
        let is_tall = features.nrows() > features.ncols();
        let mut gram = linalg::gram(1.0, if is_tall { features.t() } else { features.view() })?;
        let variance = normalise(&mut gram, rows.nrows())?;

        let Modes { values, mut vectors, noise } = Modes::of(gram, 0)?;
        if is_tall {
            vectors = product(features.view(), vectors.view())? / variance.sqrt() / values.sqrt();
        }
        Ok(Self { rows: rows.clone(), variance, values, vectors, noise, has_intercept, kernel_means: Array1::zeros(0) })
    }

    /// The number of rows, N.
    pub(super) fn size(&self) -> f64 {
        self.rows.nrows() as f64
    }

    /// The number of modes without a penalty.
    pub(super) fn free_modes(&self) -> f64 {
        f64::from(self.has_intercept)
    }

    /// The dimension of the null space.
    pub(super) fn null_modes(&self) -> f64 {
        (self.size() - self.values.len() as f64 - self.free_modes()).max(0.0)
    }

    pub(super) fn project(&self, problem: &Problem, others: &Array2<f64>) -> Result<Projection> {
        let Some(sigma) = &problem.sigma else { return self.project_inputs(others) };
        let kernel = cross_kernel(others, &self.rows, &|x| sigma.0.at(x))?;
        let mut between = kernel.between / self.variance;
        let mut diagonal = kernel.diagonal / self.variance;

        // U is orthogonal to constants, so the kernel columns need centring on one side only.
        if self.has_intercept {
            diagonal += &(self.kernel_means.sum() / self.size() - 2.0 * column_means(&between.t()));
            between -= &self.kernel_means;
        }
        Ok(Projection { coordinates: product(between.view(), self.vectors.view())?, diagonal })
    }

    fn project_inputs(&self, others: &Array2<f64>) -> Result<Projection> {
        let own = linear_features(&self.rows, &self.rows, self.has_intercept) / self.variance.sqrt();
        let others = linear_features(others, &self.rows, self.has_intercept) / self.variance.sqrt();
        let axes = product(own.t(), self.vectors.view())?;
        Ok(Projection { coordinates: product(others.view(), axes.view())?, diagonal: others.pow2().sum_axis(Axis(1)) })
    }
}

/// The eigenpairs of a positive semidefinite matrix that stand above rounding.
struct Modes {
    values: Array1<f64>,
    vectors: Array2<f64>,
    noise: f64,
}

impl Modes {
    /// Leaves out the `dropped` largest.
    fn of(matrix: Array2<f64>, dropped: usize) -> Result<Self> {
        let (values, vectors) = linalg::eigenpairs(matrix.view())?;

        // The most negative eigenvalue shows the size of the errors in the entries.
        let noise = linalg::resolution(&values).max(-2.0 * values[0]);
        let kept = values.partition_point(|&value| value <= noise)..values.len() - dropped;
        if kept.is_empty() {
            return Err(NO_FEATURES);
        }
        Ok(Self {
            values: values[kept.clone()].to_vec().into(),
            vectors: linalg::copy(&vectors.slice(s![.., kept]))?,
            noise,
        })
    }
}

/// Divides a Gram matrix by its trace over the number of samples, and returns that divisor.
fn normalise(gram: &mut Array2<f64>, samples: usize) -> Result<f64> {
    let variance = gram.diag().iter().map(|entry| entry / samples as f64).sum();
    if error::representable("the features' variance", variance)? < f64::MIN_POSITIVE {
        return Err(NO_FEATURES);
    }
    *gram /= variance;
    Ok(variance)
}

/// x/√inputs for each row. With an intercept, x is measured from the mean of the training rows.
fn linear_features(rows: &Array2<f64>, training: &Array2<f64>, has_intercept: bool) -> Array2<f64> {
    let shifted = if has_intercept { rows - column_means(training) } else { rows.clone() };
    shifted / (rows.ncols() as f64).sqrt()
}

pub(super) fn column_means(matrix: &ArrayRef2<f64>) -> Array1<f64> {
    matrix.sum_axis(Axis(0)) / matrix.nrows() as f64
}
