//! Laws at a setting's own size, and the test of its largest eigenvalue.

#[path = "../../benches/finite_size/edge.rs"]
#[expect(dead_code, reason = "the benchmark groups the cases by kind")]
mod edge;
#[path = "../../benches/finite_size/laws.rs"]
#[expect(dead_code, reason = "the benchmark groups the cases by kind")]
mod laws;

use gep::activation::{abs, relu, sigmoid, tanh};
use gep::prelude::*;
use gep::rand::{Rng, RngExt};
use gep::setting::{Data, InnerProductKernel, Inputs, Invariant, RandomFeatures, TopEigenvalue};
use gep::{Entries, Error, Goe, TracyWidom, Wigner};

use crate::common::*;
use crate::verdicts::cases;

fn kernel(data: gep::Result<Data>) -> InnerProductKernel {
    InnerProductKernel::new(data.unwrap()).unwrap()
}

#[test]
fn random_finite_laws_match_real_matrices() {
    let cases: Vec<_> = (1002..1020).map(|index| laws::measure(index).unwrap()).collect();
    let distance = |case: &laws::Distances| *case.finite.as_ref().unwrap();
    cases.iter().for_each(|case| assert!(distance(case) < 0.05, "{}: {}", case.name, distance(case)));
    assert!(cases.iter().filter(|case| distance(case) < 0.02).count() >= 16);
    assert!(cases.iter().any(|case| case.limit.is_some_and(|distance| distance > 0.1)));
}

#[test]
fn the_hard_cases_of_the_limit_law_are_predicted() {
    let projection: Vec<f64> = (0..1000).map(|rank| f64::from(rank < 80)).collect();
    let cases: [(cases::Function, Box<dyn Setting>); 4] = [
        (relu, Box::new(RandomFeatures::new(Data::gaussian(512, 64).unwrap(), 2048).unwrap())),
        (abs, Box::new(Invariant::new(&projection).unwrap())),
        (sigmoid, Box::new(kernel(Data::gaussian(512, 64)))),
        (relu, Box::new(kernel(Data::spherical(800, 40)))),
    ];
    for (sigma, setting) in &cases {
        let (model, law) = (setting.equivalent_model(sigma).unwrap(), setting.finite_law(sigma).unwrap());
        let bulk = model.bulk(&setting.pooled_spectrum(sigma, 3, &mut rng(1)).unwrap());
        assert!(bulk.ks_distance(&law) < 0.02 && bulk.ks_distance(&model.law()) > 0.04);
        // The mean's outlier is not part of it.
        assert!(law.support().1 < *model.outliers(setting.size()).last().unwrap());
    }
}

#[test]
fn a_concentrated_covariance_has_a_finite_law() {
    let variances: Vec<f64> = (1..=400).map(|k| f64::from(k).powi(-2)).collect();
    let scale = 400.0 / variances.iter().sum::<f64>();
    let steep = RandomFeatures::new(Data::with_covariance(600, &(&diagonal(&variances).view() * scale)).unwrap(), 1200)
        .unwrap();
    let law = steep.finite_law(relu).unwrap();
    // The median of an independent simulation.
    close(law.quantile(0.5), 0.0099, 0.0005);
    assert_eq!(on_threads(1, || steep.finite_law(relu).unwrap().quantile(0.5)), law.quantile(0.5));
}

#[test]
fn a_polynomial_kernel_on_the_sphere_has_its_exact_null_space() {
    // x² is of degrees 0 and 2, so it has rank d(d + 1)/2. The dropped diagonal is d/√n.
    let law = kernel(Data::spherical(900, 10)).finite_law(|x| x * x).unwrap();
    all_close(&flatten(law.atoms()), &[-10.0 / 30.0, 1.0 - 54.0 / 900.0], 1e-12);
}

#[test]
fn finite_laws_tend_to_the_limit() {
    let settings: [Box<dyn Setting>; 3] = [
        Box::new(kernel(Data::gaussian(400_000_000, 100_000_000))),
        Box::new(kernel(Data::spherical(400_000_000, 100_000_000))),
        Box::new(RandomFeatures::new(Data::gaussian(400_000, 100_000).unwrap(), 800_000).unwrap()),
    ];
    for setting in &settings {
        assert!(setting.finite_law(relu).unwrap().ks_distance(&setting.equivalent_model(relu).unwrap().law()) < 1e-3);
    }
}

#[test]
fn where_no_finite_law_holds_the_cause_is_named() {
    fails!(kernel(Data::gaussian(500, 15)).finite_law(relu), Error::TooFewInputs { .. });
    fails!(kernel(Data::gaussian(5000, 60)).finite_law(relu), Error::TooFewInputs { .. });
    fails!(kernel(Data::spherical(500, 3)).finite_law(relu), Error::TooFewInputs { .. });
    fails!(
        RandomFeatures::new(Data::gaussian(500, 3).unwrap(), 900).unwrap().finite_law(tanh),
        Error::TooFewInputs { .. }
    );
    let low_rank: Vec<f64> = (0..500).map(|rank| f64::from(rank < 5)).collect();
    fails!(Invariant::new(&low_rank).unwrap().finite_law(relu), Error::TooFewInputs { .. });
    fails!(Goe::new(500).unwrap().finite_law(|x| f64::from(x > 3.0)), Error::Unsupported { .. });
    let heavy_diagonal = Wigner::new(500, Entries::Gaussian).unwrap().with_diagonal_variance(10.0).unwrap();
    fails!(heavy_diagonal.finite_law(f64::exp), Error::InvalidParameter { .. });

    let rows = goe(300, 1).into_array() * 300f64.sqrt();
    let of_rows = |rows: gep::ndarray::Array2<f64>| RandomFeatures::new(Data::from_rows(&rows).unwrap(), 300).unwrap();
    fails!(of_rows(rows.slice(gep::ndarray::s![.., ..8]).to_owned()).finite_law(tanh), Error::TooFewInputs { .. });
    fails!(of_rows(&rows + 3.0).finite_law(relu), Error::InvalidParameter { .. });
    assert_follows_finite_law(of_rows(rows), relu, 0.02);
}

#[track_caller]
fn assert_follows_finite_law(setting: impl Setting, sigma: cases::Function, distance: f64) {
    let pooled = setting.pooled_spectrum(sigma, 2000 / setting.size(), &mut rng(1)).unwrap();
    let seen = setting.equivalent_model(sigma).unwrap().bulk(&pooled).ks_distance(&setting.finite_law(sigma).unwrap());
    assert!(seen < distance, "{seen}");
}

#[test]
fn a_wide_diagonal_and_a_few_samples_have_their_law() {
    assert_follows_finite_law(
        Wigner::new(500, Entries::Uniform).unwrap().with_diagonal_variance(20.0).unwrap(),
        relu,
        0.02,
    );
    // One eigenvalue is a tenth of this spectrum.
    assert_follows_finite_law(RandomFeatures::new(Data::gaussian(10, 100).unwrap(), 1000).unwrap(), relu, 0.05);
}

#[test]
fn a_report_says_how_far_the_own_size_is_from_the_limit() {
    let cases: [(cases::Function, Box<dyn Setting>); 3] = [
        (sigmoid, Box::new(kernel(Data::gaussian(256, 64)))),
        (abs, Box::new(kernel(Data::spherical(400, 100)))),
        (|x| x * x, Box::new(Goe::new(200).unwrap())),
    ];
    for (sigma, setting) in &cases {
        let reported = gep::check(sigma).on(setting).budget(3.0).run().unwrap().gap_at_own_size().unwrap();
        let model = setting.equivalent_model(sigma).unwrap();
        let (law, bulk) = (model.law(), model.bulk(&setting.pooled_spectrum(sigma, 20, &mut rng(1)).unwrap()));
        let gaps =
            (1..20).map(|step| 0.05 * f64::from(step)).map(|level| (bulk.quantile(level) - law.quantile(level)).abs());
        let real = gaps.fold(0.0, f64::max) / law.standard_deviation();
        close(reported, real, 0.02 + 0.2 * real);
    }
}

/// A GOE that says nothing about itself.
struct Plain;

impl Setting for Plain {
    fn size(&self) -> usize {
        120
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> gep::Result<Inputs> {
        Goe::new(size)?.inputs(size, rng)
    }
}

#[test]
fn a_users_setting_has_the_limit_law_and_a_calibrated_edge() {
    assert_eq!(Plain.finite_law(relu).unwrap().support(), gep::equivalent_model(relu).unwrap().law().support());
    // The calibration's 95% quantile has a standard error of a sixteenth of the deviation.
    let formula = Goe::new(120).unwrap().top_eigenvalue(relu, &mut rng(1)).unwrap();
    let calibrated = Plain.top_eigenvalue(relu, &mut rng(1)).unwrap();
    let deviation = formula.quantile(0.84) - formula.quantile(0.5);
    close(calibrated.quantile(0.95), formula.quantile(0.95), 0.35 * deviation);
}

#[test]
fn the_edge_of_a_goe_is_tracy_and_widoms() {
    // For σ(x) = x the finite-size edge is 2√(1 − 1/2N), to first order.
    let top = Goe::new(1000).unwrap().top_eigenvalue(|x| x, &mut rng(1)).unwrap();
    let quantile = 2.0 - 0.5 / 1000.0 + TracyWidom::new(1).unwrap().quantile(0.95) / 100.0;
    all_close(&[top.quantile(0.95), top.p_value(quantile), top.cdf(quantile)], &[quantile, 0.05, 0.95], 1e-9);
    assert!(top.quantile(1.5).is_nan() && top.p_value(f64::NAN).is_nan());
}

#[test]
fn a_five_percent_test_has_its_level_in_every_setting() {
    // The calibration and the 1000 null draws each add at most 0.7 points of noise, so a false alarm needs over 3 of both.
    for index in 1002..1008 {
        let case = edge::measure(index, 1000).unwrap();
        assert!((0.02..0.09).contains(&case.level), "{}: {}", case.name, case.level);
    }
}

#[test]
fn large_entries_keep_the_level() {
    // Entries of x² leave the bulk by themselves at this size, so the largest eigenvalue has a long tail.
    let (setting, square, mut rng) = (Wigner::new(60, Entries::Laplace).unwrap(), |x: f64| x * x - 1.0, rng(1));
    let top = setting.top_eigenvalue(square, &mut rng).unwrap();
    let mut p_value =
        |_| top.p_value(setting.sample_nonlinear(square, &mut rng).unwrap().spectrum().unwrap().quantile(1.0));
    let rejected = (0..4000).map(&mut p_value).filter(|&p| p < 0.05).count();
    assert!((80..360).contains(&rejected), "{rejected} of 4000");
}

#[test]
fn a_few_huge_draws_do_not_spoil_the_calibration() {
    // With barely a fourth moment, one draw in some hundreds is far out. Each level has a standard error of 0.9 points,
    // so a false alarm needs over 3 of them.
    for freedom in [4.5, 5.0, 6.0] {
        let setting = Wigner::new(40, Entries::StudentT { freedom }).unwrap();
        let mut rng = rng(1);
        let mut null = |_| setting.sample_nonlinear(|x| x, &mut rng).unwrap().spectrum().unwrap().quantile(1.0);
        let nulls: Vec<f64> = (0..3000).map(&mut null).collect();
        for _ in 0..8 {
            let top = setting.top_eigenvalue(|x| x, &mut rng).unwrap();
            let rejected = nulls.iter().filter(|&&null| top.p_value(null) < 0.05).count();
            assert!((60..270).contains(&rejected), "{rejected} of 3000 at {freedom} degrees of freedom");
            assert!(top.p_value(top.quantile(0.95).next_up()) <= 0.05 + 1e-9);
        }
    }
}

#[test]
fn few_draws_of_light_noise_seldom_lose_their_power() {
    // A skewness four standard errors out takes one far draw. At a rate of 0.3%, over 5 in 300 has a chance of 3e-4.
    let mut rng = rng(1);
    let mut is_ranked = || {
        let draws = rng.random_range(10..100);
        TopEigenvalue::calibrate(&Goe::new(30).unwrap(), |x| x, draws, &mut rng).unwrap().p_value(10.0) > 1e-6
    };
    let ranked = (0..300).filter(|_| is_ranked()).count();
    assert!(ranked <= 5, "{ranked} of 300");
}

#[test]
fn an_edge_without_a_law_is_refused() {
    let heavy = Wigner::new(300, Entries::StudentT { freedom: 3.5 }).unwrap();
    fails!(heavy.top_eigenvalue(relu, &mut rng(1)), Error::Unsupported { .. });
    fails!(
        kernel(Data::gaussian(40, 40)).top_eigenvalue(|x| (x * x / 6.0).exp(), &mut rng(1)),
        Error::Unsupported { .. }
    );
    fails!(Goe::new(150).unwrap().top_eigenvalue(|_| 0.0, &mut rng(1)), Error::Unsupported { .. });
    fails!(TopEigenvalue::calibrate(&Plain, relu, 3, &mut rng(1)), Error::InvalidParameter { .. });
}
