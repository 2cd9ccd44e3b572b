//! The spectrum of ReLU features on your own data, as it is and once centred and scaled. Writes `own_data.svg`.
//!
//! Given rows have no limit law. So each panel compares the real spectrum with that of its Gaussian twins: normal
//! features that have the same expected kernel.
//!
//! Pass a `.npy` file with one sample a row. With no argument, the example makes clustered data.

mod common;
#[path = "common/npy.rs"]
mod npy;

use std::process::ExitCode;

use gep::ndarray::Array2;
use gep::setting::{Data, RandomFeatures, Scaling};
use gep::{activation::relu, plot, prelude::*, rand::RngExt, rand::rngs::ChaCha8Rng};
use npy::{Result, read};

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
    if raw.nrows() > 0 && raw.rows().into_iter().all(|row| row == raw.row(0)) {
        return Err("all rows are the same, so nothing is left once they are centred".into());
    }
    let left = panel("As given", &raw)?;

    let centred = Scaling::overall(&raw)?.apply(&raw)?;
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
