//! Moment estimators and exact moments.

use gep::activation::relu;
use gep::moments::{self, Exact, Fluctuations};
use gep::prelude::*;
use gep::{Entries, Error, Estimate, Wigner};
use proptest::prelude::*;

use crate::common::*;

fn quadratic(x: f64) -> f64 {
    x * x + x - 1.0
}

#[test]
fn expected_traces_match_the_reference() {
    let reference = &reference("symmetric")["wigner_moments"];
    let identity = Exact::new(function("identity"));
    let signs = identity.clone().with_entries(Entries::Rademacher, 0.0).unwrap();
    for (name, exact) in
        [("goe", identity), ("rademacher_zero_diagonal", signs), ("x^2+x-1_of_goe", Exact::new(quadratic))]
    {
        for (size, traces) in reference["traces"][name]["E_tr_A^l_for_l_1_to_8_by_N"].as_object().unwrap() {
            let size: usize = size.parse().unwrap();
            for (order, trace) in (1..).zip(numbers(traces)) {
                near(exact.moment(order, size).unwrap(), trace / (size as f64).powf(1.0 + order as f64 / 2.0), 1e-11);
            }
        }
    }
    for case in items(&reference["words"]["cases"]) {
        let (word, exact) = (case["word"].as_str().unwrap(), Exact::new(quadratic));
        near(exact.limit(word).unwrap(), number(&case["limit"]), 1e-13);
        near(
            exact.word(word, 10).unwrap(),
            number(&case["E_tr_unscaled_N10"]) / 10f64.powf(1.0 + word.len() as f64 / 2.0),
            1e-12,
        );
    }
}

#[test]
fn corrections_match_the_reference() {
    for case in items(&reference("symmetric")["wigner_moments"]["corrections"]) {
        let theory = Fluctuations::new(number(&case["kappa4"]), number(&case["s2"])).unwrap();
        for (order, value) in case["moment_1_over_N"].as_object().unwrap() {
            near(theory.moment_correction(order.parse().unwrap()).unwrap(), number(value), 1e-13);
        }
        for point in items(&case["stieltjes"]) {
            near_complex(theory.stieltjes_correction(complex(&point["z"])), complex(&point["G1"]), 1e-13);
        }
        for (name, expected) in case["clt_mean_variance"].as_object().unwrap() {
            let statistic = theory.linear_statistic(function(name)).unwrap();
            all_close(&[statistic.mean, statistic.variance], &numbers(expected), 1e-10);
        }
    }
}

#[test]
fn exact_moments_match_simulation() {
    let ensemble = Wigner::new(6, Entries::Uniform).unwrap();
    let exact = Exact::new(relu).with_entries(Entries::Uniform, 1.0).unwrap();
    let pairs: Vec<_> =
        ensemble.sample_iter(rng(1)).take(5000).map(|x| (x.entrywise_scaled(relu).unwrap(), x)).collect();
    for word in ["Y", "YYY", "XY", "XYXY", "XXYY", "YYYYYY"] {
        let seen = Estimate::from_draws(pairs.iter().map(|(y, x)| {
            moments::mixed(&word.chars().map(|letter| if letter == 'X' { x } else { y }).collect::<Vec<_>>()).unwrap()
        }));
        assert_agrees(seen, exact.word(word, 6).unwrap());
        assert!(!agrees(seen, Exact::new(relu).word(word, 6).unwrap()), "{word}");
    }
}

#[test]
fn linear_statistics_match_simulation() {
    let theory = Exact::new(|x| x).with_entries(Entries::Uniform, 1.0).unwrap().fluctuations().unwrap();
    close(theory.excess_kurtosis(), -1.2, 1e-13);
    let predicted = theory.linear_statistic(f64::cos).unwrap();
    let limit = gep::Law::semicircle(1.0).unwrap().expectation(f64::cos).unwrap();
    let statistic = |x: gep::Symmetric| 80.0 * (x.spectrum().unwrap().expectation(f64::cos).unwrap() - limit);
    let draws: Vec<f64> =
        Wigner::new(80, Entries::Uniform).unwrap().sample_iter(rng(1)).take(1000).map(statistic).collect();
    assert_agrees(Estimate::from_draws(draws.iter().copied()), predicted.mean);
    let variance = Estimate::from_draws(draws.iter().map(|draw| (draw - predicted.mean).powi(2)));
    assert_agrees(variance, predicted.variance);
    assert!(!agrees(variance, Fluctuations::new(0.0, 2.0).unwrap().linear_statistic(f64::cos).unwrap().variance));
}

#[test]
fn probes_estimate_the_traces() {
    let y = goe(120, 1).entrywise_scaled(f64::tanh).unwrap();
    let (exact, estimates) =
        (moments::from_traces(&y, 5).unwrap(), moments::from_probes(&y, 5, 400, &mut rng(2)).unwrap());
    estimates.iter().zip(&exact).for_each(|(&estimate, &exact)| assert_agrees(estimate, exact));
    assert!(!agrees(estimates[2], 1.1 * exact[2]));
}

#[test]
fn bad_requests_are_refused() {
    fails!(Exact::new(relu).word("XZ", 5), Error::UnknownLetter { letter: 'Z' });
    fails!(Exact::new(relu).moment(9, 5), Error::LimitExceeded { .. });
    fails!(
        Exact::new(relu).with_entries(Entries::StudentT { freedom: 4.0 }, 1.0).unwrap().moment(4, 5),
        Error::NotIntegrable { .. }
    );
    fails!(Fluctuations::new(0.0, 2.0).unwrap().linear_statistic(f64::signum), Error::NotConverged { .. });
    fails!(moments::mixed(&[]), Error::Empty { .. });
    fails!(moments::from_traces(&diagonal(&[1e200]), 2), Error::Overflow { .. });
    fails!(moments::from_probes(&goe(4, 1), 2, 1, &mut rng(1)), Error::InvalidParameter { .. });
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn traces_equal_eigenvalue_moments(size in 1..150_usize, order in 0..9_usize, seed: u64) {
        let y = goe(size, seed).entrywise_scaled(relu).unwrap();
        let (traces, esd) = (moments::from_traces(&y, order).unwrap(), y.spectrum().unwrap());
        assert_eq!(traces.len(), order + 1);
        traces.iter().enumerate().for_each(|(k, &trace)| near(trace, esd.moment(k), 1e-11));
    }
}
