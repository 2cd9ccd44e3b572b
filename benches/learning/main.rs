//! How far `Learner::predict` is from the mean of real fits: `cargo bench --bench learning`.
//!
//! Two arguments after `--` give the first seed and the number of cases.

mod cases;

use std::process::ExitCode;

use cases::{Case, Sizes, between};
use gep::learning::{Errors, Learner, Loss};
use gep::rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use gep::{Estimate, Result};

const FIRST_SEED: u64 = 10_000;
const CASES: u64 = 240;
/// The promised accuracy, relative to the real error.
const PROMISE: f64 = 0.07;
/// Fits are added in rounds until the mean is known to this share, or is clearly within the promise.
const AIM: f64 = 0.01;
const ROUND: usize = 8;
/// A mean outside the promise takes at least these, since errors near chance level are skewed.
const FITS_OF_A_MISS: usize = 64;
const MOST_FITS: usize = 400;
const CLEAR: f64 = 3.0;

/// One case's relative gaps from the real fits. A gap is None if the call refuses.
struct Row {
    loss: Loss,
    is_white: bool,
    predicted: Option<f64>,
    limit: Option<f64>,
}

fn real_error(learner: &Learner, penalty: f64, predicted: f64, rng: &mut ChaCha8Rng) -> Result<Estimate> {
    let mut errors = Vec::new();
    loop {
        errors.extend(learner.mean_of_fits(penalty, ROUND, rng)?.fits().iter().map(Errors::test_error));
        let mean = Estimate::from_draws(errors.iter().copied());
        let is_clear = (predicted - mean.value).abs() + CLEAR * mean.standard_error < PROMISE * mean.value;
        let is_within = (predicted - mean.value).abs() <= PROMISE * mean.value;
        let is_known = mean.standard_error <= AIM * mean.value && (is_within || errors.len() >= FITS_OF_A_MISS);
        if is_clear || is_known || errors.len() >= MOST_FITS {
            return Ok(mean);
        }
    }
}

fn measure(seed: u64) -> Result<Row> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut size = |low: f64, high: f64| between(low, high, &mut rng) as usize;
    let sizes = Sizes { samples: size(60.0, 1200.0), inputs: size(30.0, 300.0), width: size(60.0, 1200.0) };
    let Case { name, loss, is_white, learner } = Case::new(sizes, &mut rng)?;
    let penalty = if rng.random_bool(0.1) { 0.0 } else { between(1e-4, 10.0, &mut rng) };

    let mut row = Row { loss, is_white, predicted: None, limit: None };
    match learner.predict(penalty) {
        Ok(errors) => {
            let real = real_error(&learner, penalty, errors.test_error(), &mut rng)?;
            // An exact fit leaves rounding alone, which has no relative accuracy.
            let gap = |error: f64| (error - real.value) / real.value.max(f64::EPSILON);
            row.predicted = Some(gap(errors.test_error()));
            row.limit = learner.limit(penalty).ok().map(|errors| gap(errors.test_error()));
            println!("{seed}: {:+.1}% from {real}; {name}, penalty {penalty:.1e}", 100.0 * gap(errors.test_error()));
        }
        Err(error) => println!("{seed}: refused; {name}, penalty {penalty:.1e}: {error}"),
    }
    Ok(row)
}

/// The median and the largest magnitude of some gaps, as cells of a table.
fn cells(gaps: impl Iterator<Item = f64>) -> String {
    let mut percents: Vec<f64> = gaps.map(|gap| 100.0 * gap.abs()).collect();
    percents.sort_by(f64::total_cmp);
    percents.last().map_or(" | ".into(), |worst| format!("{:.1}% | {worst:.1}%", percents[percents.len() / 2]))
}

fn main() -> Result<ExitCode> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let first = numbers.next().unwrap_or(FIRST_SEED);
    let rows: Vec<Row> = (first..first + numbers.next().unwrap_or(CASES)).map(measure).collect::<Result<_>>()?;

    println!("\n| Loss | Data | Cases | Refused | `predict`, median | worst | `limit`, median | worst |");
    println!("|---|---|---|---|---|---|---|---|");
    for loss in ["Square", "Huber", "Logistic", "Hinge"] {
        for (data, is_white) in [("white", true), ("covariance", false)] {
            let is_wanted = |row: &&Row| row.is_white == is_white && format!("{:?}", row.loss).starts_with(loss);
            let own: Vec<&Row> = rows.iter().filter(is_wanted).collect();
            let refused = own.iter().filter(|row| row.predicted.is_none()).count();
            let of_predict = cells(own.iter().filter_map(|row| row.predicted));
            let of_limit = cells(own.iter().filter_map(|row| row.limit));
            println!("| {loss} | {data} | {} | {refused} | {of_predict} | {of_limit} |", own.len());
        }
    }
    let is_kept = rows.iter().filter_map(|row| row.predicted).all(|gap| gap.abs() <= PROMISE);
    Ok(if is_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
