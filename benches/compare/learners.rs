//! Predicted errors and real fits. `learners.py` has the peers.

use std::f64::consts::SQRT_2;

use gep::activation::relu;
use gep::learning::{Errors, Learner, Loss, Ridge, Target};
use gep::ndarray::{Array1, Array2, Axis, concatenate, s};
use gep::setting::{Data, RandomFeatures};
use serde_json::json;

use crate::peer::{Peer, Result};
use crate::row::{Row, normal_rows};
use crate::{rng, share};

const PENALTY: f64 = 0.1;
const NOISE_VARIANCE: f64 = 0.25;
const HUBER_THRESHOLD: f64 = 0.5;
/// The last of the given rows are the test set.
const TEST_ROWS: usize = 200;

pub fn run(peer: &mut Peer) -> Result<()> {
    ridge(peer)?;
    limits(peer)?;
    given_rows(peer)?;
    fits(peer)
}

/// The errors are compared in logarithms. `scatter` is the standard deviation of one fit's, as the peer measures it.
fn ridge(peer: &mut Peer) -> Result<()> {
    for (samples, inputs, width, fits, scatter) in [(100, 50, 200, 20, 0.09), (2000, 500, 1000, 1, 0.035)] {
        let features = RandomFeatures::new(Data::gaussian(samples, inputs)?, width)?;
        let dimensions = format!("n, d, p = {samples}, {inputs}, {width}");
        let arguments = |fits: usize| json!([samples, inputs, width, PENALTY, NOISE_VARIANCE, fits]);

        let name = format!("a real ridge fit, {dimensions}");
        let row = Row { name, job: "ridge", arguments: arguments(1), tolerance: 4.0 * SQRT_2 * scatter };
        let ridge = Ridge::new(PENALTY).noise_variance(NOISE_VARIANCE);
        row.race(peer, || features.simulate_ridge(relu, ridge, &mut rng()), |risk| vec![risk.test_error().ln()])?;

        // Without the theory, a user averages enough fits for an error of a few percent.
        let name = format!("`Learner::predict` of ridge, {dimensions}");
        let row = Row { name, job: "ridge", arguments: arguments(fits), tolerance: 0.14 };
        let target = || Target::linear().noise_variance(NOISE_VARIANCE);
        let predict = || Learner::new(&features, relu, Loss::Square, target())?.predict(PENALTY);
        row.race(peer, predict, |errors| vec![errors.test_error().ln()])?;
    }
    Ok(())
}

fn limits(peer: &mut Peer) -> Result<()> {
    let features = RandomFeatures::new(Data::gaussian(600, 200)?, 400)?;
    for points in [1, 20] {
        let counts: Vec<usize> = (1..=points).map(|step| 2000 * step / points).collect();
        let curve = || {
            let learner = Learner::new(&features, relu, Loss::Logistic, Target::sign())?;
            counts.iter().map(|&samples| Ok(learner.with_samples(samples)?.limit(PENALTY)?.test_error())).collect()
        };
        let name = format!("`Learner::limit` of a logistic fit, points: {points}");
        let row = Row { name, job: "logistic_limit", arguments: json!([200, 400, counts, PENALTY]), tolerance: 1e-7 };
        row.race(peer, curve, Vec::clone)?;
    }
    Ok(())
}

/// Rows with labels ±1 that no plane separates.
struct Labelled {
    rows: Array2<f64>,
    labels: Array1<f64>,
    samples: usize,
}

impl Labelled {
    fn new(samples: usize, inputs: usize) -> Self {
        let rows = normal_rows(samples + TEST_ROWS, inputs);
        let labels = rows.map_axis(Axis(1), |row| (row[0] + row[1] * row[2]).signum());
        Self { rows, labels, samples }
    }

    /// Hands the rows to the peer, with the labels as their last column.
    fn share(&self) -> Result<String> {
        share(concatenate![Axis(1), self.rows, self.labels.view().insert_axis(Axis(1))].view())
    }

    fn data(&self) -> gep::Result<Data> {
        Data::from_rows(&self.rows.slice(s![..self.samples, ..]))
    }

    fn target(&self) -> gep::Result<Target<'static>> {
        Target::given(&self.labels.slice(s![..self.samples]))
    }

    fn tested<'a>(&self, learner: Learner<'a>) -> gep::Result<Learner<'a>> {
        learner.with_test_set(&self.rows.slice(s![self.samples.., ..]), &self.labels.slice(s![self.samples..]))
    }
}

fn given_rows(peer: &mut Peer) -> Result<()> {
    for (samples, inputs) in [(300, 100), (2000, 500)] {
        let set = Labelled::new(samples, inputs);
        let widths: Vec<usize> = (2..12).map(|factor| factor * samples).collect();
        let curve = || {
            let features = RandomFeatures::new(set.data()?, samples)?;
            let learner = set.tested(Learner::new(&features, relu, Loss::Square, set.target()?)?)?;
            widths.iter().map(|&width| Ok(learner.with_width(width)?.predict(PENALTY)?.test_error().ln())).collect()
        };

        // The peer leaves out the next term in 1/width.
        let name = format!("a learner on {samples} × {inputs} given rows, at 10 widths");
        let row = Row {
            name,
            job: "given_rows",
            arguments: json!([set.share()?, samples, widths, PENALTY]),
            tolerance: 0.05,
        };
        row.race(peer, curve, Vec::clone)?;
    }
    Ok(())
}

/// Both sides fit a linear model to the same rows, so their training losses agree as far as the peer has converged.
fn fits(peer: &mut Peer) -> Result<()> {
    let losses =
        [("logistic", Loss::Logistic), ("hinge", Loss::Hinge), ("Huber", Loss::Huber { threshold: HUBER_THRESHOLD })];
    for (label, loss) in losses {
        for (samples, inputs) in [(200, 50), (2000, 500)] {
            let name = format!("a real {label} fit on {samples} × {inputs} rows");
            if !peer.wants(&name) {
                continue;
            }
            let set = Labelled::new(samples, inputs);
            let learner = set.tested(Learner::linear(&set.data()?, loss, set.target()?)?)?;

            let arguments = json!([set.share()?, samples, label, PENALTY, HUBER_THRESHOLD]);
            let row = Row { name, job: "fit", arguments, tolerance: 1e-6 };
            row.race(peer, || learner.simulate(PENALTY, &mut rng()), |errors: &Errors| vec![errors.training_loss()])?;
        }
    }
    Ok(())
}
