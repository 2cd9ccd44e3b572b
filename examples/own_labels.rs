//! The test error of ridge regression on ReLU features of your own rows and labels. Writes `own_labels.svg`.
//!
//! The left panel varies the width, and tests on a quarter of the rows that is held out. The right panel varies the number
//! of training samples, and needs no test set. All curves come from one decomposition; each dot is some real fits.
//!
//! Pass two `.npy` files: the rows, with one sample a row, and their labels, as a vector or as columns. With no argument,
//! the example makes clustered data.

#[path = "common/npy.rs"]
mod npy;

use std::process::ExitCode;

use gep::learning::{Learner, Loss, Target};
use gep::ndarray::{Array2, Axis};
use gep::plot::{self, Series};
use gep::rand::{RngExt, rngs::ChaCha8Rng, seq::SliceRandom};
use gep::setting::{Data, RandomFeatures, Scaling};
use gep::{activation::relu, prelude::*};
use npy::{Result, read};

const PENALTIES: [f64; 2] = [1e-3, 1e-1];
/// The real fits behind each dot.
const FITS: usize = 12;
/// The points of a curve, and how many of them there are to one dot.
const POINTS: usize = 73;
const POINTS_PER_DOT: usize = 9;

struct Samples {
    rows: Array2<f64>,
    labels: Array2<f64>,
}

impl Samples {
    /// Forty overlapping clusters, of which every other one has the label 1.
    fn clusters(rng: &mut ChaCha8Rng) -> Self {
        let centres = Array2::from_shape_simple_fn((40, 60), || rng.random::<f64>());
        let rows =
            Array2::from_shape_fn((800, 60), |(row, input)| centres[[row % 40, input]] + 1.5 * rng.random::<f64>());
        let labels = Array2::from_shape_fn((800, 1), |(row, _)| if row % 2 == 0 { 1.0 } else { -1.0 });
        Self { rows, labels }
    }

    fn from_arguments(rng: &mut ChaCha8Rng) -> Result<Self> {
        let paths: Vec<String> = std::env::args().skip(1).collect();
        let samples = match paths.as_slice() {
            [] => Self::clusters(rng),
            [rows, labels] => Self { rows: read(rows)?, labels: read(labels)? },
            _ => return Err("pass two files, the rows and their labels, or none".into()),
        };
        if samples.rows.nrows() != samples.labels.nrows() {
            return Err(
                format!("there are {} rows, but {} labels", samples.rows.nrows(), samples.labels.nrows()).into()
            );
        }
        Ok(samples)
    }

    fn select(&self, indices: &[usize]) -> Self {
        Self { rows: self.rows.select(Axis(0), indices), labels: self.labels.select(Axis(0), indices) }
    }
}

/// The test error against a size that runs from `least` to `most`. Sizes without a prediction are reported and left out.
fn panel<'a>(
    name: &str,
    least: f64,
    most: f64,
    resized: impl Fn(usize) -> gep::Result<Learner<'a>>,
    rng: &mut ChaCha8Rng,
) -> Result<plot::Figure> {
    let mut series = Vec::new();
    for penalty in PENALTIES {
        let mut curve = Vec::new();
        let mut dots = Vec::new();
        for point in 0..POINTS {
            let size = (least * (most / least).powf(point as f64 / (POINTS - 1) as f64)).round().max(1.0);
            let learner = resized(size as usize)?;
            let predicted = learner.predict(penalty).map(|errors| errors.test_error());
            curve.extend(predicted.iter().map(|&error| (size, error)));

            if point % POINTS_PER_DOT == 0 {
                let seen = learner.mean_of_fits(penalty, FITS, rng)?.test_error();
                let theory = predicted.map_or_else(|error| error.to_string(), |error| format!("{error:.3}"));
                println!("λ = {penalty:<6} {name} {size:>5}: real fits {seen:<16} theory: {theory}");
                dots.push((size, seen));
            }
        }
        series.push(Series::curve(&format!("theory, λ = {penalty}"), curve));
        series.push(Series::measured("real fits", dots));
    }
    Ok(plot::curves(name, "test error", series).log_x())
}

fn run() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut samples = Samples::from_arguments(&mut rng)?;
    samples.rows = Scaling::overall(&samples.rows)?.apply(&samples.rows)?;

    let mut order: Vec<usize> = (0..samples.rows.nrows()).collect();
    order.shuffle(&mut rng);
    let (held_out, kept) = order.split_at(order.len() / 4);
    let test = samples.select(held_out);
    let training = samples.select(kept);

    let features = RandomFeatures::new(Data::from_rows(&training.rows)?, 2 * kept.len())?;
    let learner = Learner::new(&features, relu, Loss::Square, Target::given(&training.labels)?)?;
    let tested = learner.with_test_set(&test.rows, &test.labels)?;

    let count = kept.len() as f64;
    let by_width = panel("width", count / 8.0, 8.0 * count, |width| tested.with_width(width), &mut rng)?;
    let by_samples = panel("samples", count / 20.0, 0.6 * count, |samples| learner.with_samples(samples), &mut rng)?;

    let kernel = tested.with_infinite_width()?;
    let best = kernel.best_penalty()?;
    println!(
        "At infinite width the best penalty is {best:.3}, with a test error of {:.3}",
        kernel.predict(best)?.test_error()
    );

    let by_width = by_width.log_y().title(&format!("{count} samples, on a test set"));
    let by_samples = by_samples.title(&format!("{} features, on the other rows", 2 * kept.len()));
    Ok(by_width.beside(by_samples).save("own_labels.svg")?)
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
