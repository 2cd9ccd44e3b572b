//! Single precision changes the time, and nothing that a user would see.

use gep::activation::{relu, tanh};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures};
use gep::{Goe, Precision, Spectrum, Verdict};

use crate::common::*;
use crate::verdicts::cases::{self, Kind};

fn largest_gap(first: &Spectrum, second: &Spectrum) -> f64 {
    assert_eq!(first.eigenvalues().len(), second.eigenvalues().len());
    first.eigenvalues().iter().zip(second.eigenvalues()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn radius(spectrum: &Spectrum) -> f64 {
    spectrum.quantile(0.0).abs().max(spectrum.quantile(1.0).abs())
}

fn small_settings(size: usize) -> Vec<Box<dyn Setting>> {
    let eight_decades: Vec<f64> = (0..size).map(|rank| 10f64.powf(-8.0 * rank as f64 / size as f64)).collect();
    vec![
        Box::new(Goe::new(size).unwrap()),
        Box::new(InnerProductKernel::new(Data::gaussian(size, size / 2).unwrap()).unwrap()),
        Box::new(RandomFeatures::new(Data::gaussian(size, size / 2).unwrap(), 2 * size).unwrap()),
        Box::new(RandomFeatures::new(Data::spherical(size, size).unwrap(), size / 2).unwrap()),
        Box::new(Invariant::new(&eight_decades).unwrap()),
    ]
}

#[test]
fn both_precisions_solve_the_matrix_that_the_setting_draws() {
    for seed in 0..12 {
        let size = rng(seed).random_range(4..300);
        for setting in small_settings(size) {
            let real = setting.sample_nonlinear(relu, &mut rng(seed)).unwrap().spectrum().unwrap();
            let [single, double] = [Precision::Single, Precision::Double]
                .map(|precision| setting.sample_spectrum(relu, precision, &mut rng(seed)).unwrap());
            assert!(largest_gap(&double, &real) < 1e-12 * radius(&real));
            assert!(largest_gap(&single, &real) < 1e-5 * radius(&real));
            assert!(size < 32 || largest_gap(&single, &real) > 1e-9 * radius(&real), "it did not round at {size}");
        }
    }
}

#[test]
fn a_simulation_never_loses_its_bulk_in_rounding() {
    let functions: [fn(f64) -> f64; 7] = [
        |x| 3.0 + tanh(x),
        |x| 100.0 + tanh(x),
        |x| 1e4 + tanh(x),
        |x| 1e60 * tanh(x),
        |x| 1e-60 * tanh(x),
        |x| 1e-20 * tanh(x),
        |x| 1e18 * tanh(x),
    ];
    for setting in small_settings(150) {
        for sigma in functions {
            let simulation = || gep::simulate(sigma).on(&setting).trials(1);
            let double = simulation().run().unwrap();
            let single = simulation().precision(Precision::Single).run().unwrap();
            let spread = double.quantile(0.9) - double.quantile(0.1);
            for level in [0.1, 0.3, 0.5, 0.7, 0.9] {
                close(single.quantile(level), double.quantile(level), 1e-3 * spread);
            }
        }
    }
}

#[test]
fn a_band_near_zero_and_the_edge_of_a_domain_fall_back_to_double() {
    let features = RandomFeatures::new(Data::gaussian(150, 50).unwrap(), 300).unwrap();
    let nearly_linear = || gep::simulate(|x| tanh(0.03 * x)).on(&features).trials(1);
    let single = nearly_linear().precision(Precision::Single).run().unwrap();
    // Its inputs are still rounded.
    near(single.quantile(0.3), nearly_linear().run().unwrap().quantile(0.3), 1e-2);

    let kernel = InnerProductKernel::new(Data::spherical(50, 1).unwrap()).unwrap();
    let bounded = || gep::simulate(f64::asin).on(&kernel).trials(1);
    assert_eq!(bounded().precision(Precision::Single).run().unwrap(), bounded().run().unwrap());
}

/// Some 4·10⁷ sums in `f32` would hold several exact zeros.
#[test]
fn single_precision_puts_no_input_on_a_pole() {
    let features = RandomFeatures::new(Data::gaussian(40, 2).unwrap(), 100_000).unwrap();
    gep::simulate(|x: f64| x.abs().ln()).on(features).trials(10).precision(Precision::Single).run().unwrap();
}

#[track_caller]
fn assert_same_verdict(sigma: impl Fn(f64) -> f64 + Sync, setting: &dyn Setting) -> Option<Precision> {
    let check =
        |precision| gep::check(&sigma).on(setting).sizes([256]).trials(4).budget(1.0).precision(precision).run();
    let (single, double) = match (check(Precision::Single), check(Precision::Double)) {
        (Ok(single), Ok(double)) => (single, double),
        (single, double) => {
            assert!(single.is_err() && double.is_err());
            return None;
        }
    };
    assert_eq!(double.precision(), Precision::Double);
    assert_eq!(single.verdict(), double.verdict());
    assert_eq!(single.statistics().len(), double.statistics().len());
    for (single, double) in single.statistics().iter().zip(double.statistics()) {
        close(single.gap, double.gap, 0.002);
    }
    Some(single.precision())
}

#[test]
fn hard_functions_and_spectra_keep_their_verdicts() {
    let functions: [fn(f64) -> f64; 4] =
        [|x| 1e6 + tanh(x), |x| x + 1e-7 * tanh(x), |x| 1e-40 * relu(x), |x| 1e40 * relu(x)];
    for setting in small_settings(256) {
        for sigma in functions {
            assert_same_verdict(sigma, &setting);
        }
    }
}

#[test]
fn random_checks_keep_their_verdicts() {
    let mut rng = rng(1);
    let mut singles = 0;
    for kind in [Kind::Wigner, Kind::Invariant, Kind::Kernel, Kind::Features].repeat(3) {
        let setting = cases::setting(kind, &mut rng).unwrap().value;
        singles += usize::from(assert_same_verdict(cases::sigma(&mut rng).value, &setting) == Some(Precision::Single));
    }
    assert!(singles > 0);
}

#[test]
fn a_report_says_which_precision_it_used() {
    let report = gep::check(tanh).run().unwrap();
    assert_eq!((report.verdict(), report.precision()), (Verdict::Equivalent, Precision::Single));
    assert!(report.to_string().contains("single precision"));
    assert_eq!(gep::check(tanh).tolerance(1e-5).budget(1.0).run().unwrap().precision(), Precision::Double);
}
