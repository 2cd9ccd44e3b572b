//! Outliers, beyond the edges and in gaps, against simulation.

use gep::activation::{abs, relu, tanh};
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Side};
use gep::{Entries, EquivalentModel, Error, Estimate, Goe, Law, Spectrum, Wigner};

use crate::common::*;
use crate::verdicts::cases;

fn kernel(samples: usize, inputs: usize) -> InnerProductKernel {
    InnerProductKernel::new(Data::gaussian(samples, inputs).unwrap()).unwrap()
}

fn features(data: gep::Result<Data>, width: usize) -> RandomFeatures {
    RandomFeatures::new(data.unwrap(), width).unwrap()
}

fn given_rows(samples: usize, inputs: usize) -> gep::Result<Data> {
    Data::from_rows(&normal_rows(samples, inputs, 9))
}

fn centred_relu(x: f64) -> f64 {
    relu(x) - std::f64::consts::TAU.sqrt().recip()
}

/// The eigenvalues that `bulk` drops, in ascending order.
fn dropped(model: &EquivalentModel, esd: &Spectrum) -> Vec<f64> {
    let bulk = model.bulk(esd);
    let mut kept = bulk.eigenvalues().iter().peekable();
    esd.eigenvalues().iter().copied().filter(|value| kept.next_if_eq(&value).is_none()).collect()
}

/// How far a point is from the law's support.
fn clearance(law: &Law, x: f64) -> f64 {
    let pieces = law.bands().iter().copied().chain(law.atoms().iter().map(|atom| (atom.0, atom.0)));
    pieces.map(|(low, high)| (low - x).max(x - high).max(0.0)).fold(f64::INFINITY, f64::min)
}

/// The eigenvalues that the model calls outliers are where it says, to 6% of their size, and clear of the bulk.
///
/// Only the mean of the sizes is compared: a double outlier splits, and a pair shifts together, by O(N^(−1/2)).
#[track_caller]
fn assert_outliers(setting: impl Setting, sigma: impl Fn(f64) -> f64 + Sync, count: usize) -> Vec<f64> {
    let model = setting.equivalent_model(&sigma).unwrap();
    let predicted = model.outliers(setting.size());
    assert_eq!(predicted.len(), count, "{predicted:?}");
    let seen = dropped(&model, &setting.pooled_spectrum(&sigma, 4, &mut rng(1)).unwrap());
    assert!(seen.iter().chain(&predicted).all(|&x| clearance(&model.law(), x) > 0.0), "{seen:?}, {predicted:?}");
    assert!(seen.chunks(4).zip(&predicted).all(|(seen, position)| seen[0] * position > 0.0), "{seen:?}, {predicted:?}");
    let mean_size = |values: &[f64]| Estimate::from_draws(values.iter().map(|x| x.abs())).value;
    close(mean_size(&seen), mean_size(&predicted), 0.06 * mean_size(&predicted));
    predicted
}

#[test]
fn outliers_are_where_they_are_predicted() {
    let centred = |x: f64| abs(x) - (2.0 / std::f64::consts::PI).sqrt();
    assert_outliers(Goe::new(500).unwrap(), |x| -relu(x), 1);
    assert_outliers(kernel(600, 300), abs, 1);
    assert_outliers(kernel(800, 200), centred, 2);
    assert_outliers(features(Data::gaussian(500, 400), 700), relu, 1);
    assert_outliers(features(Data::gaussian(600, 600), 600), |x| tanh(x) + 0.06, 1);
    assert_outliers(features(Data::gaussian(800, 200), 400), centred, 2);
    assert_outliers(features(Data::spherical(800, 200), 400), centred, 1);
    let spiky = [vec![-(10f64.sqrt()), 10f64.sqrt()], vec![0.0; 18]].concat().repeat(40);
    assert_outliers(Invariant::new(&spiky).unwrap(), |x| x * x - 1.0, 2);
}

#[test]
fn a_small_mean_couples_to_the_quadratic_part_of_features() {
    // The values are means over draws of an independent simulation.
    let wider = Data::with_covariance(1000, &(Array2::eye(250) * 1.1));
    let top = |model: gep::Result<EquivalentModel>| *model.unwrap().outliers(1000).last().unwrap();
    close(top(features(wider, 1000).equivalent_model(|x| x * x - 1.0)), 31.4, 1.0);
    close(top(features(Data::gaussian(1000, 250), 1000).equivalent_model(|x| (2.0 * x).cos())), 21.3, 0.4);
}

#[test]
fn outliers_in_gaps_are_listed_and_dropped() {
    let in_gap = assert_outliers(features(Data::gaussian(1500, 150), 3000), centred_relu, 2);
    all_close(&in_gap, &[0.75; 2], 0.02);
    // Taking the all-ones vector out of a spectrum of ±1 leaves an eigenvalue where G is 0, beside the mean's own.
    let signs = Invariant::new(&[-1.0, 1.0].repeat(300)).unwrap();
    let model = signs.equivalent_model(|x| 1.0 + tanh(x)).unwrap();
    let seen = dropped(&model, &signs.pooled_spectrum(|x| 1.0 + tanh(x), 3, &mut rng(1)).unwrap());
    let predicted: Vec<f64> = model.outliers(600).iter().flat_map(|&position| [position; 3]).collect();
    assert_eq!(predicted.len(), 6);
    all_close(&seen, &predicted, 0.15);
}

#[test]
fn given_rows_have_the_outliers_of_random_ones() {
    for side in [Side::Samples, Side::Features] {
        let given = features(given_rows(400, 200), 800).with_side(side);
        let drawn = features(Data::gaussian(400, 200), 800).with_side(side).equivalent_model(relu).unwrap();
        let (outlier, edge) = (drawn.outliers(given.size())[0], drawn.law().support().1);
        close(given.equivalent_model(relu).unwrap().law().support().1, edge, 0.1 * edge);
        close(assert_outliers(given, relu, 1)[0], outlier, 0.02 * outlier);
    }
    // Of the pair in the gap, the rows hold one. The other comes from the weights' norms, through the same kernel.
    let in_gap = features(given_rows(900, 60), 3000).equivalent_model(centred_relu).unwrap();
    let (outliers, law) = (in_gap.outliers(900), in_gap.law());
    assert!(
        !outliers.is_empty() && outliers.iter().all(|&x| clearance(&law, x) > 0.0 && x < law.support().1),
        "{outliers:?}"
    );
}

#[test]
fn a_lone_eigenvalue_of_the_setting_is_an_outlier() {
    let mut variances = vec![1.0; 300];
    variances[0] = 16.0;
    assert_outliers(features(Data::with_covariance(400, &diagonal(&variances).view()), 600), tanh, 1);
    variances[0] = 4.0;
    assert_outliers(features(Data::with_covariance(600, &diagonal(&variances).view()), 900), tanh, 1);
    // Rows around ten centres.
    let noise = goe(400, 2).into_array() * 20.0;
    let clusters = Array2::from_shape_fn((400, 300), |(i, j)| 0.7 * (noise[[i, j]] + noise[[390 + i % 10, j]]));
    assert_outliers(features(Data::from_rows(&clusters), 800), tanh, 10);
    let mut eigenvalues = [-1.0, 0.0, 1.0].repeat(200);
    eigenvalues[0] = -4.0;
    assert_outliers(Invariant::new(&eigenvalues).unwrap(), |x| -tanh(x), 1);
    // A spectrum of distinct atoms has a gap between any two, and no outlier in them.
    let even: Vec<f64> = (0..400).map(|rank| f64::from(rank) / 400.0).collect();
    assert_outliers(Invariant::new(&even).unwrap(), |x| x + 1.0, 1);
}

#[test]
fn random_outliers_match_simulation() {
    const SIZE: usize = 600;
    let mut clear_outliers = 0;
    for index in 0..30 {
        let mut rng = rng(index);
        // The mean is between a third and three times what it takes to matter, and the quadratic part is large.
        let mean = cases::ratio(3.0, &mut rng) * 3.0 / (SIZE as f64).sqrt() * if rng.random() { 1.0 } else { -1.0 };
        let (slope, weight): (f64, f64) = (rng.random_range(-0.5..0.5), rng.random_range(-1.5..1.5));
        let sigma = move |x: f64| mean + slope * x + weight * (x.abs() - (2.0 / std::f64::consts::PI).sqrt());
        let data = cases::white(SIZE, (SIZE as f64 / rng.random_range(1.0..6.0)) as usize, &mut rng).unwrap();
        let setting: Box<dyn Setting> = match index % 3 {
            0 => Box::new(InnerProductKernel::new(data.value).unwrap()),
            1 => cases::features(data, (SIZE as f64 * cases::ratio(2.0, &mut rng)) as usize, &mut rng).unwrap().value,
            _ => {
                let values = Spectrum::from_eigenvalues(&cases::spectrum(SIZE, &mut rng).value).unwrap();
                let standardised = values.eigenvalues().iter().map(|x| x / values.standard_deviation());
                Box::new(Invariant::new(&standardised.collect::<Vec<_>>()).unwrap())
            }
        };

        let model = setting.equivalent_model(sigma).unwrap();
        let (law, predicted) = (model.law(), model.outliers(setting.size()));
        let esd = setting.pooled_spectrum(sigma, 4, &mut rng).unwrap();
        // At this size an edge, and an outlier beside it, is still up to a fifth of the bulk's width from its limit.
        let blur = 0.2 * (law.support().1 - law.support().0);
        assert!(predicted.iter().all(|&x| clearance(&law, x) > 1e-4 * blur), "case {index}: {predicted:?} for {law}");
        let far = model.bulk(&esd).eigenvalues().iter().map(|&x| clearance(&law, x)).fold(0.0, f64::max);
        assert!(far < blur, "case {index}: an eigenvalue {far} outside {law} is not among {predicted:?}");
        for (seen, &position) in dropped(&model, &esd).chunks(4).zip(&predicted) {
            if clearance(&law, position) > blur {
                let seen = Estimate::from_draws(seen.iter().copied());
                let allowed = 0.06 * position.abs() + 3.0 * seen.standard_error;
                assert!((seen.value - position).abs() < allowed, "case {index}: {seen} against {position}");
                clear_outliers += 1;
            }
        }
    }
    assert!(clear_outliers >= 15, "{clear_outliers}");
}

#[test]
fn without_a_fourth_moment_no_outlier_is_predicted() {
    let student = |freedom| Wigner::new(400, Entries::StudentT { freedom }).unwrap();
    for model in [student(3.0).equivalent_model(relu), gep::equivalent_model(|x| (x * x / 6.0).exp())] {
        let model = model.unwrap();
        fails!(model.try_outliers(400), Error::Unsupported { .. });
        assert!(model.outliers(400).is_empty());
    }
    assert_outliers(student(3.0), |x| relu(x).min(2.0), 1);
    assert_outliers(student(9.0), relu, 1);
}

#[test]
fn a_constant_has_its_one_eigenvalue() {
    let outliers = |setting: &dyn Setting| (&setting).equivalent_model(|_| 0.5).unwrap().outliers(setting.size());
    all_close(&outliers(&features(Data::gaussian(400, 50), 100)), &[0.25 * 400.0], 1e-9);
    all_close(&outliers(&kernel(400, 50)), &[0.5 * 399.0 / 20.0], 1e-9);
}
