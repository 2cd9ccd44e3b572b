//! The main operations on an input and on one ten times as large: `cargo bench -p operations`.
//!
//! A row's name ends in its size, so the two rows of a name show how its cost grows.

mod figures;
mod functions;
mod laws;
mod learners;
mod matrices;
mod settings;
mod structures;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use gep::activation::tanh;
use gep::ndarray::Array2;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::{Result, prelude::*};
use rand_distr::StandardNormal;

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

/// Rows of independent entries with mean 0 and variance 1.
fn rows(samples: usize, inputs: usize) -> Array2<f64> {
    let mut rng = rng();
    Array2::from_shape_simple_fn((samples, inputs), || rng.sample(StandardNormal))
}

struct Bench(Criterion);

impl Bench {
    fn time<T>(&mut self, name: &str, input: impl std::fmt::Display, operation: impl Fn() -> Result<T>) {
        let mut group = self.0.benchmark_group(name);
        group.bench_function(BenchmarkId::from_parameter(input), |timer| {
            timer.iter(|| operation().expect("the input is valid"))
        });
    }
}

fn main() -> Result<()> {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let bench = &mut Bench(brief.measurement_time(Duration::from_secs(1)).configure_from_args());

    functions::functions(bench)?;
    laws::of_each_kind(bench)?;
    laws::largest_eigenvalue(bench)?;
    for size in [150, 1500] {
        matrices::matrices(bench, size)?;
        laws::of_spectrum(bench, size)?;
        settings::settings(bench, size)?;
        settings::at_own_size(bench, size)?;
        structures::of_size(bench, size)?;
        learners::on_random_data(bench, size)?;
        learners::on_given_rows(bench, size)?;
        figures::figures(bench, size)?;
    }
    for count in [3, 30] {
        laws::of_bands(bench, count)?;
        structures::of_depth(bench, count)?;
        structures::of_blocks(bench, 3 * count)?;
        settings::of_draws(bench, 10 * count)?;
    }
    bench.time("check", "tanh", || gep::check(tanh).run());
    bench.0.final_summary();
    Ok(())
}
