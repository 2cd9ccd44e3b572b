//! Functions of two matrices. The coefficients come from closed forms, and the laws are compared with real matrices.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use gep::activation::relu;
use gep::check::{Quantity, Reason};
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Invariant, Pair, PairModel};
use gep::{Entries, EquivalentModel, Error, Goe, Law, Verdict, Wigner, prelude::*};

use crate::common::{all_close, arrays_close, assert_stands, close, fails, goe, on_threads, rng, upper_tail};

/// The promised accuracy of the coefficients, for a σ of order 1.
const ACCURACY: f64 = 1e-9;
/// The random cases of each kind of curve.
const CASES: usize = 6;

fn density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

fn signs(deviation: f64, size: usize) -> Invariant {
    Invariant::new(&[-deviation, deviation].repeat(size / 2)).unwrap()
}

fn goes(size: usize) -> Pair {
    Pair::new(Goe::new(size).unwrap(), Goe::new(size).unwrap()).unwrap()
}

/// Asserts σ's coefficients for standard inputs, given its mean, its slopes and its mean square.
#[track_caller]
fn assert_moments(sigma: impl Fn(f64, f64) -> f64 + Sync, mean: f64, slopes: [f64; 2], mean_square: f64) {
    let model = goes(100).equivalent_model(sigma).unwrap();
    let beta = (mean_square - mean * mean - slopes[0].powi(2) - slopes[1].powi(2)).sqrt();
    let [first, second] = model.slopes();
    all_close(&[model.mean(), first, second, model.beta()], &[mean, slopes[0], slopes[1], beta], ACCURACY);
}

#[test]
fn named_functions_have_their_closed_forms() {
    // E z·tanh z and E tanh² z, from mpmath.
    const TANH_SLOPE: f64 = 0.605_705_509_602_158_8;
    const TANH_SQUARE: f64 = 0.394_294_490_397_841_2;

    assert_moments(f64::max, PI.sqrt().recip(), [0.5; 2], 1.0);
    assert_moments(f64::min, -PI.sqrt().recip(), [0.5; 2], 1.0);
    assert_moments(|x, y| (x - y).abs(), 2.0 / PI.sqrt(), [0.0; 2], 2.0);
    assert_moments(|x, y| (x + 2.0 * y).signum(), 0.0, [1.0, 2.0].map(|a| a * (0.4 / PI).sqrt()), 1.0);
    assert_moments(|x, y| x * y, 0.0, [0.0; 2], 1.0);
    assert_moments(|x, y| relu(x) * y.tanh(), 0.0, [0.0, density(0.0) * TANH_SLOPE], 0.5 * TANH_SQUARE);
    assert_moments(f64::hypot, FRAC_PI_2.sqrt(), [0.0; 2], 2.0);
    assert_moments(|x, y| f64::from(x * x + y * y > 1.7), (-0.85_f64).exp(), [0.0; 2], (-0.85_f64).exp());
    assert_moments(|x, y| x / x.hypot(y), 0.0, [0.5 * FRAC_PI_2.sqrt(), 0.0], 0.5);
    assert_eq!(goes(100).equivalent_model(|x, y| 1.0 + x - 3.0 * y).unwrap().beta(), 0.0);
}

/// P(χ² < `bound`) with 2·`half` degrees of freedom and this noncentrality, as a Poisson mixture.
fn noncentral(half: usize, noncentrality: f64, bound: f64) -> f64 {
    let poisson = |mean: f64, count: usize| (1..=count).fold((-mean).exp(), |mass, k| mass * mean / k as f64);
    let central = |half: usize| (half..80).map(|count| poisson(0.5 * bound, count)).sum::<f64>();
    (0..60).map(|count| poisson(0.5 * noncentrality, count) * central(half + count)).sum()
}

#[test]
fn a_disc_is_found_anywhere() {
    let mut rng = rng(1);
    for _ in 0..CASES {
        let centre: [f64; 2] = [rng.random_range(-1.5..1.5), rng.random_range(-1.5..1.5)];
        let radius: f64 = rng.random_range(0.05..2.0);
        let inside = |half| noncentral(half, centre[0].powi(2) + centre[1].powi(2), radius * radius);
        let disc = |x: f64, y: f64| f64::from((x - centre[0]).powi(2) + (y - centre[1]).powi(2) < radius * radius);
        assert_moments(disc, inside(1), centre.map(|c| c * (inside(1) - inside(2))), inside(1));
    }
}

/// σ = f(a)·g(b) in turned coordinates a and b, which are independent too. f and g are steps or ramps.
#[test]
fn a_corner_is_found_at_any_angle() {
    struct Factor {
        function: Box<dyn Fn(f64) -> f64 + Sync>,
        mean: f64,
        slope: f64,
        square: f64,
    }
    let factor = |is_step: bool, at: f64| {
        let tail = upper_tail(at);
        if is_step {
            return Factor {
                function: Box::new(move |z| f64::from(z > at)),
                mean: tail,
                slope: density(at),
                square: tail,
            };
        }
        let mean = density(at) - at * tail;
        Factor { function: Box::new(move |z| relu(z - at)), mean, slope: tail, square: tail - at * mean }
    };

    let mut rng = rng(2);
    for case in 0..CASES {
        let (sine, cosine) = rng.random_range(0.0..TAU).sin_cos();
        let f = factor(case % 3 < 2, rng.random_range(-1.0..1.0));
        let g = factor(case % 3 < 1, rng.random_range(-1.0..1.0));
        let sigma = |x: f64, y: f64| (f.function)(cosine * x + sine * y) * (g.function)(cosine * y - sine * x);
        let along = f.slope * g.mean;
        let across = f.mean * g.slope;
        let slopes = [cosine * along - sine * across, sine * along + cosine * across];
        assert_moments(sigma, f.mean * g.mean, slopes, f.square * g.square);
    }
}

#[test]
fn the_maximum_has_its_closed_form_at_any_scale() {
    for [first, second] in [[1.0, 2.0], [30.0, 0.1], [1e-100, 3e-100], [2e100, 1e100]] {
        let model = Pair::new(signs(first, 64), signs(second, 64)).unwrap().equivalent_model(f64::max).unwrap();
        let distance = f64::hypot(first, second);
        all_close(&model.slopes(), &[0.5; 2], ACCURACY * distance / first.min(second));
        close(model.mean() / distance, density(0.0), ACCURACY);
        close(model.beta() / distance, 0.5 * (1.0 - 2.0 / PI).sqrt(), ACCURACY);
        close(model.law().variance() / distance.powi(2), 0.5 - 0.5 / PI, 1e-7);
    }
}

#[test]
fn bad_input_is_refused() {
    let pair = goes(50);
    fails!(Pair::new(signs(1.0, 10), signs(1.0, 12)), Error::SizeMismatch { .. });
    fails!(pair.equivalent_model(|x, y| x + y.ln()), Error::NonFiniteFunction { .. });
    fails!(pair.equivalent_model(|x, y| x.sqrt() + y), Error::NonFiniteFunction { .. });
    fails!(pair.equivalent_model(|x, y| x / y), Error::NotSquareIntegrable { .. });
    fails!(pair.equivalent_model(|x, y| y / x), Error::NotSquareIntegrable { .. });
    fails!(pair.equivalent_model(|x, y| (x - y).recip()), Error::NotSquareIntegrable { .. });
    fails!(pair.equivalent_model(|x, y| (x * y).exp()), Error::NotSquareIntegrable { .. });
    fails!(pair.equivalent_model(|x, y| x.hypot(y).recip()), Error::NotSquareIntegrable { .. });
    fails!(pair.equivalent_model(|x, y| (0.3 * x * y).exp()).unwrap().try_outliers(50), Error::Unsupported { .. });
    fails!(pair.sample_nonlinear(|x, y| (x * y).ln(), &mut rng(0)), Error::NonFiniteEntry { .. });
    fails!(pair.sample_at(f64::max, 0, &mut rng(0)), Error::Empty { .. });
    fails!(pair.simulate(f64::max).trials(0).run(), Error::Empty { .. });

    fails!(PairModel::new(0.0, [f64::NAN, 0.0], 1.0), Error::NonFiniteElement { .. });
    let one_slope = EquivalentModel::new(0.0, 1.0, 0.0).unwrap();
    fails!(pair.check(|x, _| x).against(one_slope).run(), Error::Unsupported { .. });
    fails!(gep::check(|x| x).against(PairModel::new(0.0, [1.0, 0.0], 0.0).unwrap()).run(), Error::Unsupported { .. });
}

#[test]
fn two_matrices_combine_entry_by_entry() {
    let x = goe(150, 1);
    let y = goe(150, 2);
    let root = 150.0_f64.sqrt();
    let sigma = |x: f64, y: f64| x * x - y;
    let squares = x.view().mapv(|entry| entry * entry);
    arrays_close(&x.entrywise_unscaled_with(&y, sigma).unwrap().view(), &(&squares - &y.view()), 1e-15);
    arrays_close(&x.entrywise_scaled_with(&y, sigma).unwrap().view(), &(root * &squares - y.view()), 1e-14);
    fails!(x.entrywise_scaled_with(&goe(3, 1), sigma), Error::SizeMismatch { .. });

    // σ sees the values of a discrete law exactly.
    let coins = Wigner::new(150, Entries::Rademacher).unwrap().sample(&mut rng(3)).with_zero_diagonal();
    let exact = x.entrywise_scaled_with(&coins, |_, coin| f64::from(coin.abs() == 1.0)).unwrap();
    assert_eq!(exact.view().iter().filter(|&&entry| entry > 0.0).count(), 150 * 149);
}

/// Eigenvalues on two or three levels, or spread out and skewed.
fn random_spectrum(size: usize, rng: &mut ChaCha8Rng) -> Invariant {
    let levels = [2.0, 3.0, 40.0][rng.random_range(0..3)];
    let power = rng.random_range(0.7..2.0);
    let scale = rng.random_range(2.0..5.0);
    let value = |index| scale * ((levels * (index as f64 / size as f64).powf(power)).floor() / levels);
    Invariant::new(&(0..size).map(value).collect::<Vec<_>>()).unwrap()
}

/// The bound is 6 eigenvalues of one draw, whose counts fluctuate by about 1. A law without its noise must fail it.
#[test]
fn real_matrices_and_twins_follow_the_law() {
    const SIZE: usize = 400;
    let functions: [fn(f64, f64) -> f64; 4] =
        [f64::max, |x, y| (x + y).signum(), |x, y| relu(x) * y.tanh(), f64::hypot];

    let mut rng = rng(4);
    for function in functions {
        let pair = Pair::new(random_spectrum(SIZE, &mut rng), random_spectrum(SIZE, &mut rng)).unwrap();
        let weight = rng.random_range(-1.5..1.5);
        let sigma = |x: f64, y: f64| function(x, weight * y) + 0.2 * y;
        let model = pair.equivalent_model(sigma).unwrap();
        let law = pair.finite_law(sigma).unwrap();

        let real = model.bulk(&pair.pooled_spectrum(sigma, 2, &mut rng).unwrap());
        assert!(real.ks_distance(&law) < 0.015, "{model}: {}", real.ks_distance(&law));

        // The twin's zero diagonal lacks the mean.
        let shifted = model.law().affine(1.0, -model.mean() / (SIZE as f64).sqrt()).unwrap();
        let twin = model.bulk(&pair.sample_twin(&model, &mut rng).unwrap().spectrum().unwrap());
        assert!(twin.ks_distance(&shifted) < 0.015, "{model}: {}", twin.ks_distance(&shifted));

        let noiseless = pair.predict(&PairModel::new(0.0, model.slopes(), 0.0).unwrap()).unwrap();
        assert!(twin.ks_distance(&noiseless.law()) > 0.03, "{model}");
    }
}

/// Two free projections of rank N/2: the sum of two matrices of signs has the arcsine law on [−2, 2].
#[test]
fn a_sum_of_signs_has_the_arcsine_law() {
    let law = Pair::new(signs(1.0, 64), signs(1.0, 64)).unwrap().equivalent_model(|x, y| x + y).unwrap().law();
    for x in [-1.9, -0.4, 1.0] {
        close(law.cdf(x), 0.5 + f64::asin(0.5 * x) / PI, 1e-7);
    }
}

/// Each outlier is the mean of 8 draws, whose standard error is below 0.02.
#[test]
fn the_mean_and_lone_eigenvalues_give_outliers() {
    const SIZE: usize = 300;
    const DRAWS: usize = 8;
    let with_lone = |deviation: f64, lone: f64| {
        let mut eigenvalues = [-deviation, deviation].repeat(SIZE / 2);
        eigenvalues[0] = lone;
        Invariant::new(&eigenvalues).unwrap()
    };
    let assert_outliers = |pair: Pair, sigma: fn(f64, f64) -> f64, count: usize| {
        let model = pair.equivalent_model(sigma).unwrap();
        let predicted = model.outliers(SIZE);
        assert_eq!(predicted.len(), count, "{predicted:?}");

        let esd = pair.simulate(sigma).trials(DRAWS).run().unwrap();
        let bulk = model.bulk(&esd);
        let dropped: Vec<f64> = esd.eigenvalues().iter().copied().filter(|x| !bulk.eigenvalues().contains(x)).collect();
        let seen: Vec<f64> = dropped.chunks(DRAWS).map(|draws| draws.iter().sum::<f64>() / DRAWS as f64).collect();
        all_close(&seen, &predicted, 0.08);
    };

    assert_outliers(Pair::new(with_lone(1.0, 6.0), with_lone(1.0, -7.0)).unwrap(), f64::max, 3);
    assert_outliers(Pair::new(Goe::new(SIZE).unwrap(), with_lone(1.0, 5.0)).unwrap(), |x, y| x.tanh() - y, 1);
    // Beside each of the other matrix's two levels, one lone eigenvalue gives an outlier.
    assert_outliers(Pair::new(with_lone(0.2, 1.5), signs(2.0, SIZE)).unwrap(), |x, y| x + y, 2);
}

#[test]
fn a_simulation_depends_on_its_seed_alone() {
    let pair = Pair::new(signs(1.0, 80), Goe::new(80).unwrap()).unwrap();
    let pooled = on_threads(1, || pair.pooled_spectrum(f64::max, 3, &mut rng(5)).unwrap());
    let simulated = on_threads(3, || pair.simulate(|x, y| x.max(y)).trials(3).seed(5).run().unwrap());
    assert_eq!(pooled.eigenvalues(), simulated.eigenvalues());
}

/// A correct crate fails this in fewer than 1 of 100 seeds.
#[test]
fn the_checker_tells_true_claims_from_false() {
    let skewed = Invariant::new(&[-1.0, -1.0, -1.0, 2.0].repeat(64)).unwrap();
    let pair = Pair::new(skewed, signs(1.5, 256)).unwrap();
    let check = || pair.check(f64::max).sizes([96, 192]).trials(8).tolerance(0.08);
    let own = pair.equivalent_model(f64::max).unwrap();

    let report = check().run().unwrap();
    assert_stands(&report);
    assert_eq!(report.verdict(), Verdict::Equivalent, "{report}");
    assert_eq!(report.outliers().len(), 1);
    #[cfg(feature = "plot")]
    assert!(gep::plot::report(&report).unwrap().to_svg().contains("noise alone"));
    assert_eq!(check().against(own.law()).run().unwrap().verdict(), Verdict::Equivalent);

    let refuted_by = |slopes: [f64; 2], beta: f64| {
        let report = check().against(PairModel::new(own.mean(), slopes, beta).unwrap()).run().unwrap();
        let Reason::BeyondTolerance { quantity } = report.reason() else { panic!("{report}") };
        quantity
    };
    // The second spectrum is symmetric, so the sign of its slope does not show in the law.
    assert!(!matches!(refuted_by([0.5, -0.5], own.beta()), Quantity::Quantile { .. }));
    assert!(matches!(refuted_by([0.5; 2], 0.5 * own.beta()), Quantity::ResidualQuantile { .. }));

    let wide = Law::semicircle(1.5 * own.output_variance()).unwrap();
    assert_eq!(check().against(wide).run().unwrap().verdict(), Verdict::NotEquivalent);
}
