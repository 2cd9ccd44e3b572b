//! The test error of three losses on ReLU features, against their number. Writes `classification.svg`.

use gep::learning::{Learner, Loss, Target};
use gep::plot::{self, Series};
use gep::setting::{Data, RandomFeatures};
use gep::{Result, activation::relu, prelude::*, rand::rngs::ChaCha8Rng};

const SAMPLES: usize = 400;
const INPUTS: usize = 100;
const PENALTY: f64 = 1e-4;
/// The real fits behind each measured point.
const FITS: usize = 10;

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let features = RandomFeatures::new(Data::gaussian(SAMPLES, INPUTS)?, SAMPLES)?;
    let ratio = |width: usize| width as f64 / SAMPLES as f64;

    let mut series = Vec::new();
    for (name, loss) in [("square", Loss::Square), ("logistic", Loss::Logistic), ("hinge", Loss::Hinge)] {
        let learner = Learner::new(&features, relu, loss, Target::sign().flipped(0.05))?;
        let predicted = |width: usize| learner.with_width(width)?.predict(PENALTY).map(|errors| errors.test_error());

        let mut curve = Vec::new();
        for width in (20..=2000).step_by(4) {
            curve.push((ratio(width), predicted(width)?));
        }
        series.push(Series::curve(name, curve));

        let mut points = Vec::new();
        for width in [20, 50, 100, 160, 250, 400, 700, 2000] {
            let seen = learner.with_width(width)?.mean_of_fits(PENALTY, FITS, &mut rng)?.test_error();
            let theory = predicted(width)?;
            println!("{name:<9} width {width:>4}: test error {seen:<18} theory {theory:.3}");
            assert!((seen.value - theory).abs() < 0.03);
            points.push((ratio(width), seen));
        }
        series.push(Series::measured("real fits", points));
    }

    let title = "Each loss peaks where it first fits every label";
    plot::curves("features / samples", "share of wrong labels", series).log_x().title(title).save("classification.svg")
}
