//! The density of tanh of a GOE at N = 50 000, which would take 20 GB to store. Writes `large_n.svg`.

mod common;

use gep::plot::{self, Series};
use gep::{Streamed, activation::tanh, lanczos, prelude::*, rand::rngs::ChaCha8Rng};

/// The plot reaches this far to each side, a little beyond the law's edges.
const REACH: f64 = 1.35;
/// An argument gives another.
const DEFAULT_SIZE: usize = 50_000;

fn main() -> gep::Result<()> {
    let size = std::env::args().nth(1).map_or(Ok(DEFAULT_SIZE), |text| text.parse()).map_err(gep::Error::other)?;
    let matrix = Streamed::goe(size, tanh, &mut ChaCha8Rng::seed_from_u64(1))?;
    let density = lanczos::density(&matrix).probes(8).steps(20).progress(common::progress_bar()).run()?;

    let law = gep::equivalent_model(tanh)?.law();
    let distance = density.ks_distance(&law);
    println!("Kolmogorov distance to the limit after {} passes: {distance:.4}", density.steps());
    println!("second moment {}, limit {:.5}", density.moment(2), law.moment(2));

    let grid = |points: i32| (0..=points).map(move |i| -REACH + 2.0 * REACH * f64::from(i) / f64::from(points));
    let limit = Series::curve("αX + βZ", grid(500).map(|x| (x, law.pdf(x))));
    let estimate = Series::measured("20 Lanczos steps", grid(24).map(|x| (x, density.pdf(x))));
    plot::curves("eigenvalue", "density", [limit, estimate])
        .title(&format!("tanh of a GOE, N = {size}"))
        .save("large_n.svg")
}
