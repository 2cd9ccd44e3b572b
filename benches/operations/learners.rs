//! Predicted and real errors of fits.

use gep::Result;
use gep::activation::{relu, tanh};
use gep::learning::{Learner, Loss, Target};
use gep::ndarray::{Array1, Array2};
use gep::setting::{Data, Layer, Network, RandomFeatures};

use super::{Bench, rng, rows};

const PENALTY: f64 = 0.1;
const LOSSES: [(&str, Loss); 4] = [
    ("square", Loss::Square),
    ("Huber", Loss::Huber { threshold: 0.5 }),
    ("logistic", Loss::Logistic),
    ("hinge", Loss::Hinge),
];

pub fn on_random_data(bench: &mut Bench, size: usize) -> Result<()> {
    let features = RandomFeatures::new(Data::gaussian(size, size / 2)?, 2 * size / 3)?;
    for (name, loss) in LOSSES {
        let learner = Learner::new(&features, relu, loss, Target::sign())?;
        bench.time(&format!("Learner::limit, {name}"), size, || learner.limit(PENALTY));
        bench.time(&format!("Learner::predict, {name}"), size, || learner.predict(PENALTY));
        bench.time(&format!("Learner::simulate, {name}"), size, || learner.simulate(PENALTY, &mut rng()));
    }

    let covariance = Array2::from_diag(&Array1::linspace(0.5, 1.5, size));
    let correlated = RandomFeatures::new(Data::with_covariance(size, &covariance)?, 2 * size)?;
    let new = || Learner::new(&correlated, relu, Loss::Logistic, Target::sign().flipped(0.1));
    let learner = new()?;
    bench.time("Learner::new, covariance", size, new);
    bench.time("Learner::best_penalty, covariance", size, || learner.best_penalty());
    bench.time("Learner::separability_threshold, covariance", size, || learner.separability_threshold());

    let network = Network::new(Data::gaussian(size, size)?, vec![Layer::new(size); 3])?;
    bench.time("Learner::predict, deep", size, || {
        Learner::new(&network, tanh, Loss::Logistic, Target::sign())?.predict(PENALTY)
    });
    Ok(())
}

pub fn on_given_rows(bench: &mut Bench, size: usize) -> Result<()> {
    let rows = rows(size, 30);
    let labels = rows.column(0).mapv(tanh);
    let test_rows = -&rows;
    let test_labels = -&labels;

    let data = Data::from_rows(&rows)?;
    let features = RandomFeatures::new(data.clone(), 2 * size)?;
    let new = || Learner::new(&features, relu, Loss::Square, Target::given(&labels)?);
    let learner = new()?;
    let tested = learner.with_test_set(&test_rows, &test_labels)?;
    let fewer = learner.with_samples(size / 2)?;

    bench.time("Learner::new, given rows", size, new);
    bench.time("Learner::linear, given rows", size, || Learner::linear(&data, Loss::Square, Target::given(&labels)?));
    bench.time("Learner::with_test_set", size, || learner.with_test_set(&test_rows, &test_labels));
    bench.time("Learner::predict, test set", size, || tested.predict(PENALTY));
    bench.time("Learner::predict, other rows", size, || fewer.predict(PENALTY));
    bench.time("Learner::best_penalty, given rows", size, || fewer.best_penalty());
    bench.time("Learner::simulate, given rows", size, || fewer.simulate(PENALTY, &mut rng()));
    Ok(())
}
