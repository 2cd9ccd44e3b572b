//! The test error of ridge regression on ReLU features, against their number. Writes `double_descent.svg`.

use gep::plot::{self, Series};
use gep::setting::{Data, RandomFeatures, Ridge};
use gep::{Estimate, Result, activation::relu, prelude::*, rand::rngs::ChaCha8Rng};

const SAMPLES: usize = 600;

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let features = |width| RandomFeatures::new(Data::gaussian(SAMPLES, 200)?, width);
    let mut series = Vec::new();
    for penalty in [1e-3, 1e-1] {
        let ridge = Ridge::new(penalty).signal_variance(1.0).noise_variance(0.25);
        let theory = |width| Ok::<_, gep::Error>(features(width)?.equivalent_model(relu)?.ridge(ridge)?.test_error());
        let curve = (60..=2400).step_by(5).map(|width| Ok((width as f64 / SAMPLES as f64, theory(width)?)));
        series.push(Series::curve(&format!("theory, λ = {penalty}"), curve.collect::<Result<Vec<_>>>()?));

        let mut points = Vec::new();
        for width in [60, 120, 240, 400, 520, 600, 720, 1000, 1500, 2400] {
            let runs = (0..8).map(|_| Ok(features(width)?.simulate_ridge(relu, ridge, &mut rng)?.test_error()));
            let seen = Estimate::from_draws(runs.collect::<Result<Vec<_>>>()?);
            println!("λ = {penalty:<6} width {width:>4}: test error {seen:<16} theory {:.3}", theory(width)?);
            assert!((seen.value / theory(width)? - 1.0).abs() < 0.15);
            points.push((width as f64 / SAMPLES as f64, seen));
        }
        series.push(Series::measured("simulation", points));
    }
    plot::curves("features / samples", "test error", series).log_x().title("Double descent").save("double_descent.svg")
}
