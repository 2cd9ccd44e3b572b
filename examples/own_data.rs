//! The spectrum of ReLU features on your own data, as it is and once centred and scaled. Writes `own_data.svg`.
//!
//! Given rows have no limit law. So each panel compares the real spectrum with that of its Gaussian twins: normal
//! features that have the same expected kernel.
//!
//! Pass a `.npy` file with one sample a row. With no argument, the example makes clustered data.

mod common;

use std::process::ExitCode;

use gep::ndarray::{Array2, Axis};
use gep::setting::{Data, RandomFeatures};
use gep::{activation::relu, plot, prelude::*, rand::RngExt, rand::rngs::ChaCha8Rng};
use ndarray_npy::{ReadNpyError, ReadableElement};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The array as `f64`, or `None` if the file holds another type than `T`.
fn read_as<T: ReadableElement + Copy>(path: &str, convert: fn(T) -> f64) -> Option<Result<Array2<f64>>> {
    match ndarray_npy::read_npy::<_, Array2<T>>(path) {
        Err(ReadNpyError::WrongDescriptor(_)) => None,
        outcome => Some(outcome.map(|array| array.mapv(convert)).map_err(|error| format!("{path}: {error}").into())),
    }
}

fn read(path: &str) -> Result<Array2<f64>> {
    read_as::<f64>(path, f64::from)
        .or_else(|| read_as::<f32>(path, f64::from))
        .or_else(|| read_as::<u8>(path, f64::from))
        .or_else(|| read_as::<i32>(path, f64::from))
        .or_else(|| read_as::<i64>(path, |x| x as f64))
        .unwrap_or_else(|| Err(format!("{path}: save the array as float64, float32, uint8, int32 or int64").into()))
}

/// Twenty clusters of positive rows.
fn clusters() -> Array2<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let centres = Array2::from_shape_simple_fn((20, 100), || rng.random::<f64>());
    Array2::from_shape_fn((1000, 100), |(row, column)| centres[[row % 20, column]] + rng.random::<f64>())
}

/// Checks ReLU features of the rows, and plots the two distribution functions that the check compared.
fn panel(name: &str, rows: &Array2<f64>) -> Result<plot::Figure> {
    let features = RandomFeatures::new(Data::from_rows(rows)?, 2000)?;
    let report = gep::check(relu).on(&features).progress(common::progress_bar()).run()?;
    println!("{name}\n{report}\n");

    // The report's law is the pooled spectrum of the twins.
    let (esd, twins) = report.spectrum().ok_or("the check made no trial")?;
    Ok(plot::distribution(esd, &[("Gaussian twins, pooled", twins)])?.title(&format!("{name}: {}", report.verdict())))
}

fn run() -> Result<()> {
    let raw = match std::env::args().nth(1) {
        Some(path) => read(&path)?,
        None => clusters(),
    };
    let left = panel("As given", &raw)?;

    let mut centred = &raw - &raw.mean_axis(Axis(0)).ok_or("there are no rows")?;
    centred /= centred.std(0.0);
    let right = panel("Centred and scaled", &centred)?;

    Ok(left.beside(right).save("own_data.svg")?)
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
