//! The test error of ridge regression on ReLU features, against their number. Writes `double_descent.svg`.

use gep::learning::{Learner, Loss, Target};
use gep::plot::{self, Series};
use gep::setting::{Data, RandomFeatures};
use gep::{Result, activation::relu, prelude::*, rand::rngs::ChaCha8Rng};

const SAMPLES: usize = 600;
const INPUTS: usize = 200;
/// The regressions behind each measured point.
const RUNS: usize = 8;

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let features = RandomFeatures::new(Data::gaussian(SAMPLES, INPUTS)?, SAMPLES)?;
    let learner = Learner::new(&features, relu, Loss::Square, Target::linear().noise_variance(0.25))?;

    let mut series = Vec::new();
    for penalty in [1e-3, 1e-1] {
        let predicted = |width: usize| learner.with_width(width)?.limit(penalty).map(|errors| errors.test_error());

        let mut curve = Vec::new();
        for width in (60..=2400).step_by(5) {
            curve.push((width as f64 / SAMPLES as f64, predicted(width)?));
        }
        series.push(Series::curve(&format!("theory, λ = {penalty}"), curve));

        let mut points = Vec::new();
        for width in [60, 120, 240, 400, 520, 600, 720, 1000, 1500, 2400] {
            let seen = learner.with_width(width)?.mean_of_fits(penalty, RUNS, &mut rng)?.test_error();
            let theory = predicted(width)?;
            println!("λ = {penalty:<6} width {width:>4}: test error {seen:<16} theory {theory:.3}");
            assert!((seen.value / theory - 1.0).abs() < 0.15);
            points.push((width as f64 / SAMPLES as f64, seen));
        }
        series.push(Series::measured("simulation", points));
    }

    plot::curves("features / samples", "test error", series).log_x().title("Double descent").save("double_descent.svg")
}
