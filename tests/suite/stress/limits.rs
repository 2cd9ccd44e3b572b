//! A size past a stated limit is refused before the work begins. These calls get a σ that must not be called.

use gep::law::{Outline, SelfConsistent};
use gep::learning::{Learner, Loss, Target};
use gep::ndarray::{Array1, Array2};
use gep::prelude::*;
use gep::rand::{Rng, TryRng};
use gep::setting::{Data, Invariant, Layer, Network, Pair, Profile, RandomFeatures, TopEigenvalue};
use gep::{Complex64, Error, Goe, Law, MAX_SIZE};

use crate::common::*;

/// A side that is too long for a square matrix.
const TOO_LONG: usize = MAX_SIZE + 1;

fn never(_: f64) -> f64 {
    panic!("σ was called")
}

/// A generator that must not be drawn from.
struct NoDraws;

impl TryRng for NoDraws {
    type Error = std::convert::Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        panic!("a number was drawn")
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        self.try_next_u32().map(u64::from)
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
        self.try_next_u32().map(drop)
    }
}

/// Equations that must not be solved.
struct OnlyOutline(Outline);

impl SelfConsistent for OnlyOutline {
    fn outline(&self) -> Outline {
        self.0.clone()
    }

    fn start(&self, _: Complex64) -> Vec<Complex64> {
        panic!("the equations were started")
    }

    fn newton_step(&self, _: &[Complex64], _: Complex64) -> Option<Vec<Complex64>> {
        unreachable!()
    }

    fn stieltjes(&self, _: &[Complex64], _: Complex64) -> Complex64 {
        unreachable!()
    }

    fn cdf(&self, _: &[Complex64], _: Complex64) -> f64 {
        unreachable!()
    }
}

fn network(samples: usize, widths: &[usize]) -> Network {
    let layers = widths.iter().map(|&width| Layer::new(width).bias_variance(1.0));
    Network::new(Data::gaussian(samples, 10).unwrap(), layers).unwrap()
}

#[test]
fn trials_and_draws() {
    let goe = Goe::new(2).unwrap();
    let pair = Pair::new(goe, goe).unwrap();

    for count in [(1 << 24) + 1, usize::MAX] {
        fails!(goe.pooled_spectrum(never, count, &mut rng(0)), Error::LimitExceeded { .. });
        fails!(gep::simulate(never).on(goe).trials(count).run(), Error::LimitExceeded { .. });
        fails!(pair.simulate(|x, _| never(x)).trials(count).run(), Error::LimitExceeded { .. });
        fails!(TopEigenvalue::calibrate(&goe, never, count, &mut rng(0)), Error::LimitExceeded { .. });
    }
    fails!(gep::simulate(never).trials((1 << 20) + 1).run(), Error::LimitExceeded { .. });
    fails!(network(TOO_LONG, &[10]).top_eigenvalue(never, &mut rng(0)), Error::TooLarge { .. });
}

#[test]
fn layers_and_widths() {
    let data = Data::gaussian(10, 10).unwrap();
    assert!(Network::new(data.clone(), vec![Layer::new(1); Network::MAX_DEPTH]).is_ok());
    fails!(Network::new(data, std::iter::repeat(Layer::new(1))), Error::LimitExceeded { .. });

    // Only the third layer's weights are too many.
    let wide = network(10, &[10, TOO_LONG, TOO_LONG, 10]);
    let tangent = wide.tangent_kernel(never, Layer::new(1)).unwrap();
    fails!(wide.sample_nonlinear(never, &mut NoDraws), Error::TooLarge { .. });
    fails!(wide.sample_features(never, &mut NoDraws), Error::TooLarge { .. });
    fails!(wide.finite_law(never), Error::TooLarge { .. });
    fails!(tangent.sample_nonlinear(never, &mut NoDraws), Error::TooLarge { .. });
    fails!(network(TOO_LONG, &[10]).finite_law(never), Error::TooLarge { .. });

    for lopsided in [network(10, &[10, 10_000_001]), network(1_000_001, &[1, 10])] {
        let tangent = lopsided.tangent_kernel(never, Layer::new(1)).unwrap();
        fails!(lopsided.equivalent_model(never), Error::InvalidParameter { name: "the ratio of dimensions", .. });
        fails!(lopsided.averaged_law(never), Error::InvalidParameter { .. });
        fails!(tangent.equivalent_model(never), Error::InvalidParameter { .. });
    }
    fails!(network(10, &[10_000_001]).finite_law(never), Error::InvalidParameter { .. });
}

#[test]
fn blocks() {
    let table = Array2::zeros((1, 1));
    fails!(Profile::smooth(10, 1001, |x, _| never(x), |x, _| never(x)), Error::LimitExceeded { limit: 1000, .. });
    fails!(Profile::new(10, &[1.0; 1001], &table, &table), Error::LimitExceeded { .. });
    fails!(Profile::block_model(10, &[1.0; 1001], &table), Error::LimitExceeded { .. });

    let large = Profile::block_model(TOO_LONG, &[1.0], &table).unwrap();
    fails!(large.sample_nonlinear(never, &mut NoDraws), Error::TooLarge { .. });
}

#[test]
fn atoms_and_bands() {
    let values: Vec<f64> = (0..=Law::MAX_ATOMS).map(|index| index as f64).collect();
    let many = Law::empirical(&values).unwrap();
    fails!(many.add_free(&Law::marchenko_pastur(1.0).unwrap()), Error::LimitExceeded { .. });
    fails!(many.add_marchenko_pastur(1.0, 1.0), Error::LimitExceeded { .. });

    let invariant = Invariant::new(&values).unwrap();
    let pair = Pair::new(invariant.clone(), invariant).unwrap();
    fails!(pair.equivalent_model(|x, y| x + y), Error::LimitExceeded { .. });
    fails!(pair.sample_nonlinear(|x, _| never(x), &mut NoDraws), Error::TooLarge { .. });

    let parts = vec![(0.0, 0.0); Outline::MAX_PARTS + 1];
    for outline in [Outline::new(0.0, 1.0).with_atoms(parts.clone()), Outline::new(0.0, 1.0).with_bands(parts)] {
        fails!(Law::from_equations(OnlyOutline(outline)), Error::LimitExceeded { .. });
    }
}

#[test]
fn real_fits() {
    let fit = |learner: gep::Result<Learner>| learner.unwrap().simulate(0.1, &mut NoDraws as &mut dyn Rng);
    let features = RandomFeatures::new(Data::gaussian(10, 30).unwrap(), 10).unwrap();
    let learner = Learner::new(&features, f64::tanh, Loss::Square, Target::linear()).unwrap();

    // These are too large only for the 2000 test samples.
    let million = Data::gaussian(1, 1_000_000).unwrap();
    fails!(fit(learner.with_width(1_000_000)), Error::TooLarge { rows: 2000, .. });
    fails!(fit(Learner::linear(&million, Loss::Square, Target::linear())), Error::TooLarge { rows: 2000, .. });

    let deep = Network::new(Data::gaussian(10, 10).unwrap(), [10, TOO_LONG, TOO_LONG].map(Layer::new)).unwrap();
    fails!(fit(Learner::new(&deep, f64::tanh, Loss::Square, Target::linear())), Error::TooLarge { .. });
    fails!(fit(learner.with_samples(TOO_LONG).unwrap().with_infinite_width()), Error::TooLarge { .. });
    fails!(fit(learner.with_samples(usize::MAX)), Error::TooLarge { .. });
}

#[test]
fn given_rows() {
    let rows = Data::from_rows(&Array2::from_shape_fn((TOO_LONG, 1), |(row, _)| row as f64)).unwrap();
    let features = RandomFeatures::new(rows, 10).unwrap();
    let labels = Target::given(&Array1::<f64>::ones(TOO_LONG)).unwrap();
    fails!(Learner::new(&features, never, Loss::Square, labels), Error::TooLarge { .. });
}
