//! The Tracy–Widom laws, against Fredholm determinants and against Painlevé II in 70 digits; and spacing ratios.

use std::f64::consts::LN_2;

use gep::activation::relu;
use gep::setting::{Data, RandomFeatures, Setting};
use gep::{Error, Goe, Spectrum, TracyWidom};
use rand::RngExt;
use rayon::prelude::*;
use serde_json::Value;
use statrs::distribution::{Continuous, ContinuousCDF};
use statrs::statistics::{Distribution, Max, Median, Min};

use crate::common::{close, fails, goe, items, near, number, numbers, on_threads, reference, rng};

fn laws() -> [TracyWidom; 3] {
    [1, 2, 4].map(|beta| TracyWidom::new(beta).unwrap())
}

fn law_of(case: &Value) -> TracyWidom {
    TracyWidom::new(number(&case["beta"]) as u32).unwrap()
}

fn rows(table: &Value) -> impl Iterator<Item = Vec<f64>> {
    items(table).iter().map(numbers)
}

#[test]
fn values_match_the_fredholm_determinant() {
    for case in items(&reference("edge")["fredholm"]) {
        let law = law_of(case);
        for row in rows(&case["log_cdf_log_tail"]) {
            near(law.ln_cdf(row[0]), row[1], 1e-9);
            near(law.ln_sf(row[0]), row[2], 1e-9);
        }
        for row in rows(&case["quantiles"]) {
            close(law.quantile(row[0]), row[1], 1e-11);
        }

        let moments = numbers(&case["mean_variance_skewness"]);
        close(law.mean(), moments[0], 1e-10);
        close(law.variance(), moments[1], 1e-10);
        close(law.standard_deviation(), moments[1].sqrt(), 1e-10);
        close(law.skewness(), moments[2], 1e-10);
    }
}

#[test]
fn random_points_match_seventy_digits() {
    for case in items(&reference("edge")["painleve"]) {
        let law = law_of(case);
        for row in rows(&case["log_cdf_log_tail_log_pdf"]) {
            let x = row[0];
            near(law.ln_cdf(x), row[1], 1e-11);
            near(law.ln_sf(x), row[2], 1e-11);
            near(law.ln_pdf(x), row[3], 1e-11);
            close(law.cdf(x), row[1].exp(), 1e-13);
            close(law.sf(x), row[2].exp(), 1e-13);
            close(law.pdf(x), row[3].exp(), 1e-13);
        }
    }
}

#[test]
fn the_density_integrates_to_both_tails() {
    let step = 1.0 / 4096.0;
    for law in laws() {
        let simpson = |x: f64| step / 6.0 * (law.pdf(x) + 4.0 * law.pdf(x + step / 2.0) + law.pdf(x + step));
        let mass = |start: i32| (0..4096).map(|k| simpson(f64::from(start) + f64::from(k) * step)).sum::<f64>();
        for start in -16..20 {
            let x = f64::from(start);
            let expected = if start < -2 { law.cdf(x + 1.0) - law.cdf(x) } else { law.sf(x) - law.sf(x + 1.0) };
            close(mass(start), expected, 1e-8 * expected);
        }
    }
}

#[test]
fn quantiles_invert_both_tails() {
    let mut rng = rng(1);
    for law in laws() {
        for _ in 0..500 {
            let small = rng.random_range(-744.0..0.0_f64).exp();
            near(law.ln_cdf(law.quantile(small)), small.ln(), 1e-12);

            let large = 1.0 - rng.random_range(-36.0..0.0_f64).exp();
            near(law.ln_sf(law.quantile(large)), (1.0 - large).ln(), 1e-12);
        }
    }
}

#[test]
fn far_tails_have_their_leading_exponents() {
    // ln F ~ −a·|x|³ on the left and ln(1 − F) ~ −b·x^(3/2) on the right, with these a and b.
    let left_rates = [1.0 / 24.0, 1.0 / 12.0, 8f64.sqrt() / 24.0];
    let right_rates = [2.0 / 3.0, 4.0 / 3.0, 4.0 / 3.0 * 8f64.powf(0.25)];
    for (index, law) in laws().into_iter().enumerate() {
        for x in [1e10_f64, 1e50, 1e100] {
            near(law.ln_cdf(-x), -left_rates[index] * x.powi(3), 1e-12);
            near(law.ln_pdf(-x), -left_rates[index] * x.powi(3), 1e-12);
            near(law.ln_sf(x * x), -right_rates[index] * x.powi(3), 1e-12);
            near(law.ln_pdf(x * x), -right_rates[index] * x.powi(3), 1e-12);
        }
    }
}

#[test]
fn extreme_and_invalid_arguments() {
    for beta in [0, 3, 5, u32::MAX] {
        assert!(matches!(TracyWidom::new(beta), Err(Error::InvalidParameter { name: "beta", .. })));
    }
    for law in laws() {
        let values = |x| [law.cdf(x), law.sf(x), law.pdf(x)];
        for x in [1e3, 1e103, 1e200, 1e300, f64::MAX, f64::INFINITY] {
            assert_eq!(values(-x), [0.0, 1.0, 0.0]);
            assert_eq!(values(x), [1.0, 0.0, 0.0]);
        }
        assert!(values(f64::NAN).iter().all(|value| value.is_nan()));

        assert_eq!(law.quantile(0.0), f64::NEG_INFINITY);
        assert_eq!(law.quantile(1.0), f64::INFINITY);
        assert!([-1e-300, 1.5, f64::NAN].iter().all(|&probability| law.quantile(probability).is_nan()));
    }
}

#[test]
fn statrs_sees_the_same_law() {
    for law in laws() {
        assert_eq!(ContinuousCDF::cdf(&law, -1.0), law.cdf(-1.0));
        assert_eq!(ContinuousCDF::sf(&law, 20.0), law.sf(20.0));
        assert_eq!(Continuous::pdf(&law, -1.0), law.pdf(-1.0));
        assert_eq!(Continuous::ln_pdf(&law, 500.0), law.ln_pdf(500.0));
        assert_eq!(law.inverse_cdf(0.5), law.median());
        assert!(law.try_inverse_cdf(2.0).is_err());
        assert_eq!([Min::min(&law), Max::max(&law)], [f64::NEG_INFINITY, f64::INFINITY]);
        assert_eq!(Distribution::mean(&law), Some(law.mean()));
        assert_eq!(Distribution::variance(&law), Some(law.variance()));
        assert_eq!(Distribution::skewness(&law), Some(law.skewness()));
    }
}

/// By the Dvoretzky–Kiefer–Wolfowitz inequality, each law fails with a probability below 3e-7.
#[test]
fn samples_follow_their_own_law_and_no_other() {
    let count = 5000;
    for law in laws() {
        let mut samples: Vec<f64> = rng(2).sample_iter(law).take(count).collect();
        samples.sort_by(f64::total_cmp);
        for other in laws() {
            let gaps = samples.iter().enumerate().map(|(rank, &x)| other.cdf(x) - rank as f64 / count as f64);
            let distance = gaps.map(f64::abs).fold(0.0, f64::max);
            assert_eq!(distance < 0.04, other == law, "{distance}");
        }
    }
}

#[test]
fn a_pool_of_threads_gives_the_same_bits() {
    let value = |k: i32| laws().map(|law| law.ln_pdf(f64::from(k)) + law.mean());
    let parallel: Vec<_> = on_threads(4, || (-20..20).into_par_iter().map(value).collect());
    assert_eq!(parallel, (-20..20).map(value).collect::<Vec<_>>());
}

/// The mean spacing ratio of large real symmetric matrices (Atas, Bogomolny, Giraud and Roux).
const GOE_RATIO: f64 = 0.5307;

const POISSON_RATIO: f64 = 2.0 * LN_2 - 1.0;

fn esd(values: &[f64]) -> Spectrum {
    Spectrum::from_eigenvalues(values).unwrap()
}

/// A mean of n ratios has a standard error of about 0.3/√n. Five of those are exceeded about once in a million.
#[track_caller]
fn assert_ratio(spectrum: &Spectrum, expected: f64, levels: u32) {
    close(spectrum.mean_spacing_ratio().unwrap(), expected, 1.5 / f64::from(levels).sqrt());
}

#[test]
fn spacing_ratios_tell_repulsion_from_independence() {
    assert_ratio(&goe(1000, 3).spectrum().unwrap(), GOE_RATIO, 1000);

    let pooled = Goe::new(300).unwrap().pooled_spectrum(|x| x, 60, &mut rng(4)).unwrap();
    assert_ratio(&pooled, GOE_RATIO, 18_000);
    // The same eigenvalues without their trials hardly repel.
    assert!(esd(pooled.eigenvalues()).mean_spacing_ratio().unwrap() < 0.42);

    let independent: Vec<f64> = rng(5).random_iter().take(100_000).collect();
    assert_ratio(&esd(&independent), POISSON_RATIO, 100_000);
}

#[test]
fn a_null_space_and_dropped_outliers_leave_the_spacing_ratio() {
    let features = RandomFeatures::new(Data::gaussian(400, 300).unwrap(), 250).unwrap();
    let model = features.equivalent_model(relu).unwrap();
    let pooled = features.pooled_spectrum(relu, 30, &mut rng(6)).unwrap();
    assert!(pooled.cdf(1e-9) > 0.37);
    assert_ratio(&pooled, GOE_RATIO, 7500);

    let bulk = model.bulk(&pooled);
    assert!(bulk.eigenvalues().len() < pooled.eigenvalues().len());
    assert_ratio(&bulk, GOE_RATIO, 7500);
    close(
        Spectrum::pooled([&bulk, &bulk]).unwrap().mean_spacing_ratio().unwrap(),
        bulk.mean_spacing_ratio().unwrap(),
        1e-12,
    );
}

#[test]
fn spacings_stay_within_trials_through_trimming_and_pooling() {
    let mut rng = rng(7);
    for _ in 0..100 {
        let mut parts = Vec::new();
        let mut ratios = Vec::new();
        for _ in 0..3 {
            let mut draw = || esd(&(0..rng.random_range(10..30)).map(|_| rng.random()).collect::<Vec<f64>>());
            let trials = [draw(), draw(), draw()];
            let part =
                Spectrum::pooled(&trials).unwrap().trimmed(rng.random_range(0..9), rng.random_range(0..9)).unwrap();
            for trial in &trials {
                let kept: Vec<&f64> = trial.eigenvalues().iter().filter(|x| part.eigenvalues().contains(x)).collect();
                let quotients = kept.windows(3).map(|x| (x[2] - x[1]) / (x[1] - x[0]));
                ratios.extend(quotients.map(|quotient| quotient.min(quotient.recip())));
            }
            parts.push(part);
        }

        let expected = ratios.iter().sum::<f64>() / ratios.len() as f64;
        close(Spectrum::pooled(parts).unwrap().mean_spacing_ratio().unwrap(), expected, 1e-13);
    }
}

#[test]
fn a_spacing_ratio_needs_three_levels_in_one_trial() {
    let two = esd(&[-1e-16, 0.0, 2e-16, 1.0]);
    let interleaved = Spectrum::pooled([&two, &esd(&[0.5, 2.0])]).unwrap();
    for spectrum in [&esd(&[1.0]), &esd(&[0.0; 5]), &two, &interleaved] {
        fails!(spectrum.mean_spacing_ratio(), Error::InvalidParameter { .. });
    }

    // Each trial is judged by its own rounding.
    let tiny = esd(&[0.0, 1e-20, 5e-20]);
    close(Spectrum::pooled([two, tiny]).unwrap().mean_spacing_ratio().unwrap(), 0.25, 1e-15);
}
