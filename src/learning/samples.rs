//! The training and test samples of one real fit, and their features.

use ndarray::{Array1, Array2, Axis, concatenate};
use rand::{Rng, RngExt, seq::SliceRandom};
use rand_distr::StandardNormal;

use super::problem::Problem;
use super::target::Kind;
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg::{self, product};
use crate::setting::{Layer, Network, cross_kernel, expected_kernel, into_images};
use crate::sigma::SyncBatch;

/// The fresh samples on which errors are measured. A mean of this many normal squares is good to about 3%.
const TEST_SAMPLES: usize = 2000;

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

impl Split<Samples> {
    /// The rows, and the labels.
    pub(super) fn unzip(self) -> (Split<Array2<f64>>, Split<Array2<f64>>) {
        let rows = Split { training: self.training.rows, test: self.test.rows };
        (rows, Split { training: self.training.labels, test: self.test.labels })
    }
}

/// The number of entries in the widest layer of one fit's features.
pub(super) fn footprint(problem: &Problem) -> usize {
    let hidden = problem.network.iter().flat_map(|network| network.hidden()).map(|layer| layer.width);
    all_samples(problem).saturating_mul(hidden.fold(columns(problem), usize::max))
}

/// The numbers that one fit holds for each sample's features.
pub(super) fn columns(problem: &Problem) -> usize {
    match problem.sigma {
        None => problem.data.inputs(),
        Some(_) => problem.width.unwrap_or(all_samples(problem)),
    }
}

/// The training and the test samples of one fit together.
fn all_samples(problem: &Problem) -> usize {
    match (&problem.test_set, problem.data.rows()) {
        (Some(set), _) => problem.samples + set.rows.nrows(),
        (None, Some(rows)) => rows.nrows(),
        (None, None) => problem.samples.saturating_add(TEST_SAMPLES),
    }
}

/// Draws random data, or picks among the given rows.
pub(super) fn draw<R: Rng + ?Sized>(problem: &Problem, rng: &mut R) -> Result<Split<Samples>> {
    check_shapes(problem)?;
    let (Some(rows), Some(labels)) = (problem.data.rows(), problem.target.labels()) else {
        let training = by_rule(problem, problem.samples, rng)?;
        return Ok(Split { training, test: by_rule(problem, TEST_SAMPLES, rng)? });
    };

    let mut order: Vec<usize> = (0..rows.nrows()).collect();
    if problem.samples < rows.nrows() {
        order.shuffle(rng);
    }
    let (picked, others) = order.split_at(problem.samples);
    let select = |indices| -> Result<Samples> {
        Ok(Samples { rows: linalg::select_rows(rows, indices)?, labels: labels.select(Axis(0), indices) })
    };
    let test = match &problem.test_set {
        Some(set) => Samples { rows: linalg::copy(&set.rows)?, labels: set.labels.clone() },
        None if others.is_empty() => {
            let reason = "no row is left to test it on; use `with_test_set`, or `with_samples` for fewer rows";
            return Err(Error::Unsupported { request: "a real fit on all the given rows", reason });
        }
        None => select(others)?,
    };
    Ok(Split { training: select(picked)?, test })
}

/// Refuses a fit whose rows, weights or features are too large, before any is drawn.
fn check_shapes(problem: &Problem) -> Result<()> {
    let test_samples = all_samples(problem) - problem.samples;
    let most_samples = problem.samples.max(test_samples);
    let mut inputs = problem.data.inputs();
    linalg::check_shape(most_samples, inputs)?;

    // Both sets pass through the hidden layers together.
    if let Some(network) = &problem.network {
        network.check_shapes(network.hidden(), all_samples(problem))?;
        inputs = network.hidden().last().map_or(inputs, |layer| layer.width);
    }

    if let Some(width) = problem.width {
        linalg::check_shape(most_samples, width)?;
        linalg::check_shape(width, inputs)?;
    } else if problem.sigma.is_some() {
        linalg::check_shape(most_samples, problem.samples)?;
    }
    Ok(())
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
    rows: Split<Array2<f64>>,
    rng: &mut R,
) -> Result<Split<Array2<f64>>> {
    let Some(sigma) = &problem.sigma else {
        let root = (problem.data.inputs() as f64).sqrt();
        return Ok(Split { training: rows.training / root, test: rows.test / root });
    };
    let Some(network) = &problem.network else { return last_layer(&*sigma.0, problem.width, rows, rng) };

    let all = linalg::copy(&concatenate![Axis(0), rows.training, rows.test])?;
    let split = |all: Array2<f64>| {
        let (training, test) = all.view().split_at(Axis(0), problem.samples);
        Split { training: training.to_owned(), test: test.to_owned() }
    };
    let last = network.last();
    if last.bias_variance > 0.0 || last.has_phase {
        return Ok(split(biased_features(network, &*sigma.0, problem.width, all, rng)?));
    }
    let hidden = network.hidden_outputs(&*sigma.0, all, rng)? * last.weight_variance.sqrt();
    last_layer(last.sigma(&*sigma.0), problem.width, split(hidden), rng)
}

/// The features of a network whose last layer has a bias. Under the fit's readout, that layer is a hidden one.
fn biased_features<R: Rng + ?Sized>(
    network: &Network,
    sigma: SyncBatch,
    width: Option<usize>,
    rows: Array2<f64>,
    rng: &mut R,
) -> Result<Array2<f64>> {
    let width = width.ok_or(Error::Unsupported {
        request: "an infinite width for a last layer with a bias",
        reason: "its expected kernel is not computed; use a large width",
    })?;
    let mut with_readout = network.clone();
    with_readout.layers[network.depth() - 1].width = width;
    with_readout.layers.push(Layer::new(1));
    Ok(with_readout.hidden_outputs(sigma, rows, rng)? / (width as f64).sqrt())
}

/// Plain random features of some rows.
fn last_layer<R: Rng + ?Sized>(
    sigma: SyncBatch,
    width: Option<usize>,
    rows: Split<Array2<f64>>,
    rng: &mut R,
) -> Result<Split<Array2<f64>>> {
    let Some(width) = width else { return kernel_features(sigma, rows) };
    let weights = gaussian_matrix(width, rows.training.ncols(), rng)? / (rows.training.ncols() as f64).sqrt();
    let of = |rows: &Array2<f64>| into_images(product(rows.view(), weights.t())?, sigma, (width as f64).sqrt());
    Ok(Split { training: of(&rows.training)?, test: of(&rows.test)? })
}

/// Infinitely many features, in a basis of the span of the training samples. A fit has no part outside that span.
///
/// With the training samples' kernel UφUᵀ, those of a sample with the kernel column k are kᵀU/√φ.
fn kernel_features(sigma: SyncBatch, rows: Split<Array2<f64>>) -> Result<Split<Array2<f64>>> {
    let sigma = |x: f64| sigma.at(x);
    let kernel = expected_kernel(&rows.training, &sigma)?;
    let eigen = kernel.eigen()?;

    let rounding = kernel.size() as f64 * f64::EPSILON * linalg::largest_magnitude(eigen.eigenvalues());
    let inverse_root = |&value: &f64| if value > rounding { value.sqrt().recip() } else { 0.0 };
    let basis = &eigen.eigenvectors() * &eigen.eigenvalues().iter().map(inverse_root).collect::<Array1<f64>>();
    let between = cross_kernel(&rows.test, &rows.training, &sigma)?.between;
    Ok(Split { training: product(kernel.view(), basis.view())?, test: product(between.view(), basis.view())? })
}
