//! The training and test samples of one real fit, and their features.

use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::{Rng, RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;

use super::problem::{Problem, Sigma};
use super::target::Kind;
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg::{self, product};
use crate::setting::{expected_kernel, map_entries, preactivations};

/// The fresh samples on which errors are measured. A mean of this many normal squares is good to about 3%.
pub(super) const TEST_SAMPLES: usize = 2000;

/// Some samples, one a row.
pub(super) struct Samples {
    pub(super) rows: Array2<f64>,
    /// The labels, before a link's noise or any flips.
    pub(super) labels: Array2<f64>,
}

/// The same thing for the training samples and for the test samples.
pub(super) struct Split<T> {
    pub(super) training: T,
    pub(super) test: T,
}

/// Draws random data, or picks among the given rows.
pub(super) fn draw<R: Rng + ?Sized>(problem: &Problem, rng: &mut R) -> Result<Split<Samples>> {
    linalg::check_shape(problem.samples, problem.width.unwrap_or(1))?;
    let (Some(rows), Some(labels)) = (problem.data.rows(), problem.target.labels()) else {
        let training = by_rule(problem, problem.samples, rng)?;
        return Ok(Split { training, test: by_rule(problem, TEST_SAMPLES, rng)? });
    };

    let mut order: Vec<usize> = (0..rows.nrows()).collect();
    if problem.samples < rows.nrows() {
        order.shuffle(rng);
    }
    let (picked, others) = order.split_at(problem.samples);
    let select = |indices| Samples { rows: rows.select(Axis(0), indices), labels: labels.select(Axis(0), indices) };
    let test = match &problem.test_set {
        Some(set) => Samples { rows: linalg::copy(&set.rows)?, labels: set.labels.clone() },
        None if others.is_empty() => {
            let reason = "no row is left to test it on; use `with_test_set`, or `with_samples` for fewer rows";
            return Err(Error::Unsupported { request: "a real fit on all the given rows", reason });
        }
        None => select(others),
    };
    Ok(Split { training: select(picked), test })
}

/// Fresh samples of random data.
fn by_rule<R: Rng + ?Sized>(problem: &Problem, count: usize, rng: &mut R) -> Result<Samples> {
    let mut rows = problem.data.with_samples(count).draw(rng)?;
    let Direction { reading, writing } = Direction::of(problem)?;
    let target = &problem.target;
    let noise = |rng: &mut R| target.noise_variance.sqrt() * rng.sample::<f64, _>(StandardNormal);

    let mut labels = linalg::zeros(count, 1)?;
    for (mut row, label) in rows.rows_mut().into_iter().zip(&mut labels) {
        let along = row.dot(&reading);
        *label = match target.kind {
            Kind::Link(ref link) => error::finite_at(&*link.0, along)?,
            Kind::Clusters { positive_share } => {
                let is_positive = rng.random_bool(positive_share);
                let odds = (positive_share / (1.0 - positive_share)).sqrt();
                let centre = if is_positive { odds.recip() } else { -odds };
                row.scaled_add((centre + noise(rng)) / (1.0 + target.noise_variance).sqrt() - along, &writing);
                if is_positive { 1.0 } else { -1.0 }
            }
            Kind::Sign | Kind::Given(_) => (along + noise(rng) - target.threshold).signum(),
        };
    }
    Ok(Samples { rows, labels })
}

/// The target's direction in the coordinates of drawn rows.
struct Direction {
    /// b, so that ν = b·x.
    reading: Array1<f64>,
    /// Σb, which raises ν by 1 and leaves all that is independent of ν alone.
    writing: Array1<f64>,
}

impl Direction {
    fn of(problem: &Problem) -> Result<Self> {
        let (Some(variances), Some(shares)) = (problem.data.variances()?, &problem.shares) else {
            // No rotation changes white data or the weights, so the first axis serves as well as any.
            let axis = Array1::from_shape_fn(problem.data.inputs(), |index| f64::from(index == 0));
            return Ok(Self { reading: axis.clone(), writing: axis });
        };
        let of_input = |(&share, variance): (&f64, &f64)| if share > 0.0 { (share / variance).sqrt() } else { 0.0 };
        let reading: Array1<f64> = shares.iter().zip(&variances).map(of_input).collect();
        Ok(Self { writing: &reading * Array1::from(variances), reading })
    }
}

/// The features of both sets of samples, for one draw of the weights.
pub(super) fn features<R: Rng + ?Sized>(
    problem: &Problem,
    samples: &Split<Samples>,
    rng: &mut R,
) -> Result<Split<Array2<f64>>> {
    let inputs = problem.data.inputs();
    let of_both = |map: &dyn Fn(&Array2<f64>) -> Result<Array2<f64>>| {
        Ok(Split { training: map(&samples.training.rows)?, test: map(&samples.test.rows)? })
    };
    match (&problem.sigma, problem.width) {
        (None, _) => of_both(&|rows| Ok(rows / (inputs as f64).sqrt())),
        (Some(sigma), None) => kernel_features(sigma, samples),
        (Some(sigma), Some(width)) => {
            let weights = gaussian_matrix(width, inputs, rng)?;
            of_both(&|rows| {
                Ok(map_entries(&preactivations(rows, &weights, inputs)?, &*sigma.0)? / (width as f64).sqrt())
            })
        }
    }
}

/// Infinitely many features, in a basis of the span of the training samples. A fit has no part outside that span.
///
/// With the training samples' kernel UφUᵀ, those of a sample with the kernel column k are kᵀU/√φ.
fn kernel_features(sigma: &Sigma, samples: &Split<Samples>) -> Result<Split<Array2<f64>>> {
    let count = samples.training.rows.nrows();
    let rows = concatenate![Axis(0), samples.training.rows, samples.test.rows];
    let kernel = expected_kernel(&linalg::copy(&rows)?, &|x| sigma.0.at(x))?.into_array();
    let eigen = crate::matrix::Symmetric::from_array(&kernel.slice(s![..count, ..count]))?.eigen()?;

    let rounding = count as f64 * f64::EPSILON * linalg::largest_magnitude(eigen.eigenvalues());
    let inverse_root = |&value: &f64| if value > rounding { value.sqrt().recip() } else { 0.0 };
    let basis = &eigen.eigenvectors() * &eigen.eigenvalues().iter().map(inverse_root).collect::<Array1<f64>>();
    let training = product(kernel.slice(s![..count, ..count]), basis.view())?;
    Ok(Split { training, test: product(kernel.slice(s![count.., ..count]), basis.view())? })
}
