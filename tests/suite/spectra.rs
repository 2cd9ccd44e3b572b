//! Empirical spectral distributions and their distances.

use std::f64::consts::PI;

use gep::ndarray::Array2;
use gep::{Complex64, Error, Estimate, Law, Spectrum, Symmetric};
use proptest::prelude::*;

use crate::common::*;

fn esd(values: &[f64]) -> Spectrum {
    Spectrum::from_eigenvalues(values).unwrap()
}

#[test]
fn statistics_of_a_small_spectrum() {
    let spectrum = esd(&[4.0, -1.0, 1.0, 1.0, 0.0]);
    all_close(&[-2.0, -1.0, 0.5, 1.0, 4.0].map(|x| spectrum.cdf(x)), &[0.0, 0.2, 0.4, 0.8, 1.0], 0.0);
    all_close(&[0.0, 0.2, 0.21, 0.8, 0.81].map(|p| spectrum.quantile(p)), &[-1.0, -1.0, 0.0, 1.0, 4.0], 0.0);
    all_close(&[spectrum.mean(), spectrum.variance(), spectrum.moment(3)], &[1.0, 2.8, 13.0], 1e-14);
    close(spectrum.expectation(f64::abs).unwrap(), 1.4, 1e-15);
    near_complex(esd(&[-1.0, 1.0]).stieltjes(Complex64::I), Complex64::new(0.0, -0.5), 1e-16);
    close(esd(&[0.0, 50.0]).smoothed_density(0.5, 0.5).unwrap(), (-0.5f64).exp() / (2.0 * PI).sqrt(), 1e-16);
    assert!(spectrum.cdf(f64::NAN).is_nan() && spectrum.smoothed_density(f64::NAN, 1.0).unwrap().is_nan());
    assert_eq!(spectrum.trimmed(1, 2).unwrap().eigenvalues(), [0.0, 1.0]);

    fails!(spectrum.expectation(f64::recip), Error::NonFiniteFunction { x: 0.0, .. });
    fails!(spectrum.trimmed(3, 2), Error::LimitExceeded { .. });
    fails!(spectrum.histogram(0), Error::Empty { .. });
    fails!(Spectrum::pooled(Vec::<Spectrum>::new()), Error::Empty { .. });
}

#[test]
fn distances_to_the_semicircle() {
    let law = Law::semicircle(1.0).unwrap();
    assert_eq!(esd(&[0.0]).ks_distance(&law), 0.5);
    close(esd(&[0.0]).wasserstein_distance(&law), 8.0 / (3.0 * PI), 1e-12);
    close(esd(&[5.0]).wasserstein_distance(&law), 5.0, 1e-12);

    // Each eigenvalue takes the slice of the law around its own quantile.
    let even: Vec<f64> = (0..50).map(|i| law.quantile((f64::from(i) + 0.5) / 50.0)).collect();
    close(esd(&even).ks_distance(&law), 0.01, 1e-14);
    let transport = law.expectation(|x| (x - even[((50.0 * law.cdf(x)) as usize).min(49)]).abs()).unwrap();
    close(esd(&even).wasserstein_distance(&law), transport, 1e-10);
}

#[test]
fn distances_across_an_atom() {
    let law = Law::marchenko_pastur(2.0).unwrap();
    close(esd(&[-1e-16, 1e-16, 9.0, 9.0]).ks_distance(&law), 0.5, 1e-15);
    close(esd(&[-1e-16, 1e-16, 1.0, 3.0]).ks_distance(&law), (law.cdf(1.0) - 0.5).max(law.cdf(3.0) - 0.75), 1e-15);
    close(esd(&[0.0]).wasserstein_distance(&law), 1.0, 1e-11);
    assert_eq!(esd(&[-1e-16, 2e-16, 1.0]).ks_distance(&esd(&[1e-16, 3e-16, 1.0])), 0.0);
    assert_eq!(esd(&[1e-6, 1.0]).ks_distance(&esd(&[0.0, 1.0])), 0.5);
}

#[test]
fn rounding_beyond_a_domain_is_no_error() {
    let ones = Symmetric::from_array(&Array2::ones((5, 5))).unwrap().spectrum().unwrap();
    close(ones.expectation(f64::sqrt).unwrap(), 5f64.sqrt() / 5.0, 1e-15);

    close(esd(&[0.0, 0.0, 2e-16, 4.0]).expectation(f64::sqrt).unwrap(), 0.5, 1e-15);

    // A projection has both ends of the domain as eigenvalues.
    let projection = esd(&[-2e-16, 1e-16, 1.0 - 2e-16, 1.0 + 4e-16]);
    assert_eq!(projection.expectation(|x| (x * (1.0 - x)).sqrt()).unwrap(), 0.0);

    close(esd(&[1e-20, 1.0]).expectation(f64::ln).unwrap(), -10.0 * 10f64.ln(), 1e-14);
    fails!(esd(&[-1e-9, 1.0]).expectation(f64::sqrt), Error::NonFiniteFunction { x: -1e-9, .. });
    fails!(ones.expectation(f64::ln), Error::NonFiniteFunction { .. });
}

#[test]
fn eigenvalues_in_single_precision_have_its_rounding() {
    let values = [-2.3e-8, 3.1e-8, 0.713, 1.937, 2.459];
    close(esd(&values.map(|x| f64::from(x as f32))).law().cdf(0.0), 0.4, 1e-15);
    close(esd(&values).law().cdf(0.0), 0.2, 1e-15);
}

#[test]
fn a_precision_gives_an_estimate_decimals() {
    let estimate = Estimate { value: 123.4, standard_error: 1.1 };
    assert_eq!(format!("{estimate:.2}"), "123.40 ± 1.10");
    assert_eq!(format!("{estimate:*>10.0}"), "***123 ± 1");
    assert_eq!(format!("{estimate:^14}|{estimate:12}|"), " 123.4 ± 1.1  |123.4 ± 1.1 |");
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_histogram_drops_no_eigenvalue(
        values in prop::collection::vec(prop_oneof![Just(1.0), Just(1.0 + f64::EPSILON), -3.0..3.0], 1..6),
        scale in prop::sample::select(vec![0.0, 1e-310, 1e-150, 1.0, 1e300]),
        bins in 1..40_usize,
    ) {
        let histogram = esd(&values.iter().map(|x| x * scale).collect::<Vec<_>>()).histogram(bins).unwrap();
        assert_eq!(histogram.counts().iter().sum::<usize>(), values.len());
        close(histogram.densities().iter().zip(histogram.edges().windows(2)).map(|(height, bin)| height * (bin[1] - bin[0])).sum(), 1.0, 1e-12);
    }

    #[test]
    fn distances_between_spectra_follow_their_definitions(pairs in prop::collection::vec((-4..4, -4..4), 1..30)) {
        let (a, b): (Vec<f64>, Vec<f64>) = pairs.into_iter().map(|(a, b)| (f64::from(a), f64::from(b))).unzip();
        let count = |values: &[f64], x: i32| values.iter().filter(|&&value| value <= f64::from(x)).count() as f64;
        let gaps: Vec<f64> = (-4..4).map(|x| (count(&a, x) - count(&b, x)).abs() / a.len() as f64).collect();
        close(esd(&a).ks_distance(&esd(&b)), gaps.iter().copied().fold(0.0, f64::max), 1e-15);
        close(esd(&a).wasserstein_distance(&esd(&b)), gaps.iter().sum(), 1e-14);
    }
}
