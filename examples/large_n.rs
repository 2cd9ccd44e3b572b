//! The density of tanh of a GOE at N = 50 000, which would take 20 GB to store. Writes `large_n.svg`.

mod common;

use gep::plot::{self, Series};
use gep::{Streamed, activation::tanh, lanczos, prelude::*, rand::rngs::ChaCha8Rng};

/// The plot reaches this far to each side, a little beyond the law's edges.
const REACH: f64 = 1.35;

fn main() -> gep::Result<()> {
    let matrix = Streamed::goe(50_000, tanh, &mut ChaCha8Rng::seed_from_u64(1))?;
    let density = lanczos::density(&matrix).probes(8).steps(20).progress(common::progress_bar()).run()?;

    let law = gep::equivalent_model(tanh)?.law();
    let distance = density.ks_distance(&law);
    println!("Kolmogorov distance to the limit after {} passes: {distance:.4}", density.steps());
    println!("second moment {}, limit {:.5}", density.moment(2), law.moment(2));
    assert!(distance < 0.01);

    let grid = |points: i32| (0..=points).map(move |i| -REACH + 2.0 * REACH * f64::from(i) / f64::from(points));
    let limit = Series::curve("αX + βZ", grid(500).map(|x| (x, law.pdf(x))));
    let estimate = Series::measured("20 Lanczos steps", grid(24).map(|x| (x, density.pdf(x))));
    plot::curves("eigenvalue", "density", [limit, estimate]).title("tanh of a GOE, N = 50 000").save("large_n.svg")
}
