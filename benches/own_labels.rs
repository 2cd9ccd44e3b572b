//! The accuracy and the cost of predictions on given rows: `cargo bench --bench own_labels`.
//!
//! Each case draws rows, σ, a width, a penalty and an intercept, and compares `predict` with the mean of real fits.
//! After `--`, two `.npy` files give the rows and the labels instead; with one, the labels are made up. The rows are used
//! as they are. A number sets the count of cases, and `speed` times a prediction against `Learner::new`.

#[path = "../examples/common/npy.rs"]
mod npy;

use std::process::ExitCode;
use std::time::Instant;

use gep::learning::{Errors, Learner, Loss, Target};
use gep::ndarray::{Array1, Array2, Axis, s};
use gep::rand::{RngExt, rngs::ChaCha8Rng, seq::IndexedRandom, seq::SliceRandom};
use gep::setting::{Data, RandomFeatures};
use gep::{Estimate, activation, prelude::*};
use npy::{Result, read};
use rand_distr::StandardNormal;

const CASES: u64 = 630;
/// Lower seeds were used to set the bounds at which `predict` refuses.
const FIRST_SEED: u64 = 1000;
/// A case has at most this many rows, test rows included.
const MOST_ROWS: usize = 450;
/// Real fits are added in batches, until their standard error is this share of the promise or they reach the most.
const PRECISION: f64 = 0.2;
const BATCH: usize = 40;
const MOST_FITS: usize = 400;
/// A case breaks its promise if it is off by this many standard errors more.
const STANDARD_ERRORS: f64 = 2.0;

type Sigma = (&'static str, fn(f64) -> f64);
const SIGMAS: [Sigma; 6] = [
    ("relu", activation::relu),
    ("tanh", activation::tanh),
    ("erf", activation::erf),
    ("abs", activation::abs),
    ("gelu", activation::gelu),
    ("sign", activation::sign),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rows {
    White,
    Clustered,
    Correlated,
    FewInputs,
    HeavyTailed,
    Repeated,
    Uncentred,
    FromFile,
}

impl Rows {
    const SYNTHETIC: [Self; 7] = [
        Self::White,
        Self::Clustered,
        Self::Correlated,
        Self::FewInputs,
        Self::HeavyTailed,
        Self::Repeated,
        Self::Uncentred,
    ];

    /// Rows of mean square 1.
    fn draw(self, count: usize, rng: &mut ChaCha8Rng) -> Array2<f64> {
        let inputs = if self == Self::FewInputs { rng.random_range(3..10) } else { rng.random_range(15..100) };
        let mut rows = normal(count, inputs, rng);
        match self {
            Self::Clustered => {
                let clusters = rng.random_range(4..30);
                let members: Vec<usize> = (0..count).map(|row| row % clusters).collect();
                rows += &normal(clusters, inputs, rng).select(Axis(0), &members);
            }
            Self::Correlated => {
                let decay = rng.random_range(0.25..0.8);
                rows *= &Array1::from_shape_fn(inputs, |input| (1.0 + input as f64).powf(-decay));
            }
            Self::HeavyTailed => rows *= &(normal(count, 1, rng) * rng.random_range(0.3..0.8)).exp(),
            Self::Repeated => {
                let picks: Vec<usize> = (0..count).map(|_| rng.random_range(0..2 * count / 3)).collect();
                rows = rows.select(Axis(0), &picks);
            }
            Self::Uncentred => rows += rng.random_range(0.5..2.0),
            Self::White | Self::FewInputs | Self::FromFile => {}
        }
        let mean_square = rows.pow2().sum() / rows.len() as f64;
        rows / mean_square.sqrt()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    TestSet,
    OtherRows,
    TestSetFromFewer,
}

impl Mode {
    const ALL: [Self; 3] = [Self::TestSet, Self::OtherRows, Self::TestSetFromFewer];

    fn promise(self) -> f64 {
        if self == Self::TestSet { 0.05 } else { 0.15 }
    }
}

struct Samples {
    rows: Array2<f64>,
    labels: Array2<f64>,
}

struct Case {
    rows: Rows,
    test: Mode,
    /// How far the prediction is off, as a share of the real fits' mean. None if it was refused.
    miss: Option<Estimate>,
}

impl Case {
    fn breaks_promise(&self) -> bool {
        self.miss.is_some_and(|miss| miss.value.abs() > self.test.promise() + STANDARD_ERRORS * miss.standard_error)
    }
}

fn normal(rows: usize, columns: usize, rng: &mut ChaCha8Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

/// A noisy function of two directions of the rows, or its sign.
fn made_up_labels(rows: &Array2<f64>, rng: &mut ChaCha8Rng) -> Array2<f64> {
    let along = rows.dot(&normal(rows.ncols(), 2, rng));
    let along = (&along - along.sum_axis(Axis(0)) / rows.nrows() as f64) / along.std_axis(Axis(0), 0.0);
    let noise = normal(rows.nrows(), 1, rng) * rng.random_range(0.0..0.6);
    let values = noise + along.slice(s![.., ..1]) + along.slice(s![.., 1..]).abs() * rng.random_range(0.0..1.0);
    if rng.random_bool(0.5) { values.signum() } else { values }
}

/// At most `count` of the samples, in a random order.
fn shuffled(samples: &Samples, count: usize, rng: &mut ChaCha8Rng) -> Samples {
    let mut order: Vec<usize> = (0..samples.rows.nrows()).collect();
    order.shuffle(rng);
    order.truncate(count);
    Samples { rows: samples.rows.select(Axis(0), &order), labels: samples.labels.select(Axis(0), &order) }
}

fn real_error(learner: &Learner, penalty: f64, promise: f64, rng: &mut ChaCha8Rng) -> Result<Estimate> {
    let mut errors = Vec::new();
    loop {
        errors.extend(learner.mean_of_fits(penalty, BATCH, rng)?.fits().iter().map(Errors::test_error));
        let mean = Estimate::from_draws(errors.iter().copied());
        if mean.standard_error <= PRECISION * promise * mean.value || errors.len() >= MOST_FITS {
            return Ok(mean);
        }
    }
}

fn measure(index: u64, file: Option<&Samples>) -> Result<Case> {
    let rng = &mut ChaCha8Rng::seed_from_u64(FIRST_SEED + index);
    let test = Mode::ALL[index as usize % Mode::ALL.len()];
    let kind = if file.is_some() { Rows::FromFile } else { Rows::SYNTHETIC[index as usize % Rows::SYNTHETIC.len()] };
    let count = rng.random_range(MOST_ROWS / 3..=MOST_ROWS);
    let Samples { rows, labels } = match file {
        Some(samples) => shuffled(samples, count, rng),
        None => {
            let rows = kind.draw(count, rng);
            Samples { labels: made_up_labels(&rows, rng), rows }
        }
    };

    let known = if test == Mode::OtherRows { rows.nrows() } else { 2 * rows.nrows() / 3 };
    let share = if test == Mode::TestSet { 1.0 } else { rng.random_range(0.1..0.6) };
    let samples = (share * known as f64).ceil();
    let width = (samples * 2f64.powf(rng.random_range(-3.0..3.0))).ceil() as usize;
    let penalty = if rng.random_bool(0.15) { 0.0 } else { 10f64.powf(rng.random_range(-4.0..1.0)) };
    let &(mut name, sigma) = SIGMAS.choose(rng).ok_or("there is no σ")?;
    let has_intercept = rng.random_bool(0.3);

    // On all rows a linear model has no chance in it, and its prediction is exact.
    let data = Data::from_rows(&rows.slice(s![..known, ..]))?;
    let target = Target::given(&labels.slice(s![..known, ..]))?;
    let mut learner = if test != Mode::TestSet && rng.random_bool(0.15) {
        name = "linear";
        Learner::linear(&data, Loss::Square, target)?
    } else {
        Learner::new(&RandomFeatures::new(data, width)?, sigma, Loss::Square, target)?
    };
    if has_intercept {
        learner = learner.with_intercept();
    }
    if test != Mode::OtherRows {
        learner = learner.with_test_set(&rows.slice(s![known.., ..]), &labels.slice(s![known.., ..]))?;
    }
    let learner = learner.with_samples(samples as usize)?;

    let Ok(predicted) = learner.predict(penalty) else { return Ok(Case { rows: kind, test, miss: None }) };
    let real = real_error(&learner, penalty, test.promise(), rng)?;
    let miss =
        Estimate { value: predicted.test_error() / real.value - 1.0, standard_error: real.standard_error / real.value };
    if miss.value.abs() > test.promise() {
        let sizes = format!("{samples} of {known} × {}, width {width}, λ = {penalty:.1e}", rows.ncols());
        println!("- case {index}: {test:?}, {kind:?}, {name}, {sizes}, intercept {has_intercept}: off by {miss}");
    }
    Ok(Case { rows: kind, test, miss: Some(miss) })
}

fn print_row(name: &str, cases: &[&Case]) {
    let mut misses: Vec<f64> = cases.iter().filter_map(|case| case.miss).map(|miss| miss.value.abs()).collect();
    misses.sort_by(f64::total_cmp);
    let Some(worst) = misses.last() else { return };

    let refused = cases.len() - misses.len();
    let within =
        cases.iter().filter(|case| case.miss.is_some_and(|miss| miss.value.abs() <= case.test.promise())).count();
    let broken = cases.iter().filter(|case| case.breaks_promise()).count();
    let median = 100.0 * misses[misses.len() / 2];
    println!("| {name} | {} | {refused} | {within} | {broken} | {median:.1}% | {:.1}% |", cases.len(), 100.0 * worst);
}

/// Says whether at least 99% of the cases kept their promise or were refused.
fn accuracy(count: u64, file: Option<&Samples>) -> Result<bool> {
    let cases = (0..count).map(|index| measure(index, file)).collect::<Result<Vec<_>>>()?;

    println!("\n| | Cases | Refused | Within the promise | Beyond it by two standard errors | Median | Worst |");
    println!("|---|---|---|---|---|---|---|");
    for test in Mode::ALL {
        print_row(&format!("{test:?}"), &cases.iter().filter(|case| case.test == test).collect::<Vec<_>>());
    }
    for rows in Rows::SYNTHETIC {
        print_row(&format!("{rows:?}"), &cases.iter().filter(|case| case.rows == rows).collect::<Vec<_>>());
    }
    Ok(100 * cases.iter().filter(|case| case.breaks_promise()).count() <= cases.len())
}

/// Says whether a further prediction on 3000 rows costs under 1% of `Learner::new`.
fn speed() -> Result<bool> {
    const KNOWN: usize = 3000;
    const WIDTHS: [usize; 5] = [300, 1000, 2000, 5000, 20_000];

    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let rows = normal(KNOWN + 1000, 100, rng);
    let labels = made_up_labels(&rows, rng);
    let features = RandomFeatures::new(Data::from_rows(&rows.slice(s![..KNOWN, ..]))?, KNOWN)?;

    let start = Instant::now();
    let learner =
        Learner::new(&features, activation::relu, Loss::Square, Target::given(&labels.slice(s![..KNOWN, ..]))?)?;
    let first = start.elapsed().as_secs_f64();
    println!("`Learner::new`: {first:.2} s");

    let tested = learner.with_test_set(&rows.slice(s![KNOWN.., ..]), &labels.slice(s![KNOWN.., ..]))?;
    let learners = [tested.clone(), learner.with_samples(KNOWN / 2)?, tested.with_samples(KNOWN / 2)?];
    let mut is_fast = true;
    for (test, learner) in Mode::ALL.iter().zip(learners) {
        let start = Instant::now();
        for width in WIDTHS {
            learner.with_width(width)?.predict(0.01)?;
        }
        let share = start.elapsed().as_secs_f64() / WIDTHS.len() as f64 / first;
        println!("{test:?}: {:.2}% of that", 100.0 * share);
        is_fast &= share < 0.01;
    }
    Ok(is_fast)
}

fn from_files(paths: &[&String]) -> Result<Option<Samples>> {
    let Some(path) = paths.first() else { return Ok(None) };
    let rows = read(path)?;
    let labels = match paths.get(1) {
        Some(path) => read(path)?,
        None => made_up_labels(&rows, &mut ChaCha8Rng::seed_from_u64(0)),
    };
    if rows.nrows() != labels.nrows() {
        return Err(format!("there are {} rows, but {} labels", rows.nrows(), labels.nrows()).into());
    }
    Ok(Some(Samples { rows, labels }))
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let paths: Vec<&String> = arguments.iter().filter(|argument| argument.ends_with(".npy")).collect();
    let count = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(CASES);

    let is_timed = arguments.iter().any(|argument| argument == "speed");
    let is_kept = if is_timed { speed()? } else { accuracy(count, from_files(&paths)?.as_ref())? };
    Ok(if is_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
