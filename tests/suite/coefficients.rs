//! `equivalent_model` and its variants.

use std::cell::Cell;
use std::f64::consts::PI;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{relu, sigmoid, sign, softplus, tanh};
use gep::hermite::Expansion;
use gep::prelude::*;
use gep::{Entries, EquivalentModel, Error, Estimate, Spectrum, equivalent_model, moments};
use proptest::prelude::*;
use rand_distr::{Exp1, StandardNormal};

use crate::common::*;

fn coefficients(model: &EquivalentModel) -> [f64; 3] {
    [model.mean(), model.alpha(), model.beta()]
}

fn of(sigma: impl Fn(f64) -> f64) -> [f64; 3] {
    coefficients(&equivalent_model(sigma).unwrap())
}

#[test]
fn every_reference_case_holds() {
    for (name, case) in reference("coefficients").as_object().unwrap() {
        let expected = ["mean", "alpha", "beta"].map(|field| number(&case[field]));
        let size = expected.iter().map(|value| value * value).sum::<f64>().sqrt();
        let (model, expansion) =
            (equivalent_model(function(name)).unwrap(), Expansion::new(function(name), 8).unwrap());
        println!("{name}: {model:?}");
        all_close(&coefficients(&model), &expected, 1e-14 * size);
        all_close(expansion.orthonormal_coefficients(), &numbers(&case["orthonormal"]), 1e-14 * size);
        all_close(&coefficients(&EquivalentModel::from_expansion(&expansion).unwrap()), &expected, 1e-14 * size);
        all_close(&coefficients(&model), &expected, model.error_estimate());
        assert!(model.error_estimate() < 1e-13 * size);
    }
}

#[test]
fn a_small_beta_keeps_its_digits() {
    assert_eq!(of(|x| 3.0 * x + 2.0)[2], 0.0);
    close(of(function("nearly_linear"))[2] / (1e-6 * 2f64.sqrt()), 1.0, 1e-9);
    close(of(function("large_offset"))[2] / 0.165_575_741_083_741_65, 1.0, 1e-9);
}

#[test]
fn extreme_scales_and_constants() {
    for scale in [1e-300, 1e-150, 1e150, 1e300] {
        all_close(&of(|x| scale * x.tanh()).map(|value| value / scale), &of(f64::tanh), 1e-15);
    }
    for constant in [0.0, -0.7, 1e200] {
        let model = equivalent_model(|_| constant).unwrap();
        close(model.mean(), constant, 3e-16 * constant.abs());
        assert_eq!((model.alpha(), model.beta(), model.law().atoms()), (0.0, 0.0, &[(0.0, 1.0)][..]));
    }
}

#[test]
fn naive_formulas_and_lone_nans_are_no_error() {
    all_close(&of(|x| (1.0 + x.exp()).ln()), &of(softplus), 1e-15);
    all_close(&of(|x| x.exp() / (1.0 + x.exp())), &of(sigmoid), 1e-15);
    all_close(&of(|x| (60.0 * x).exp() / (1.0 + (60.0 * x).exp())), &of(|x| sigmoid(60.0 * x)), 1e-15);
    all_close(&of(|x| x / (1.0 - (-x).exp())), &of(|x| -x / (-x).exp_m1()), 1e-13);
    all_close(&of(|x| x / x.abs()), &of(sign), 1e-15);
    close(of(|x| x.sin() / x)[0], (PI / 2.0).sqrt() * libm::erf(0.5f64.sqrt()), 1e-15);
    close(of(|x| (x - 0.0625) / (x - 0.0625).abs())[0], 2.0 * upper_tail(0.0625) - 1.0, 1e-15);
}

#[test]
fn rounding_noise_shows_in_the_error_estimate() {
    let model = equivalent_model(|x| f64::from((x as f32).tanh())).unwrap();
    assert!((1e-10..1e-6).contains(&model.error_estimate()));
    all_close(&coefficients(&model), &of(f64::tanh), model.error_estimate());
}

#[test]
fn singularities_and_fine_staircases() {
    // E|z|^p = 2^(p/2)·Γ((p + 1)/2)/√π
    let absolute_moment = |p: f64| 2f64.powf(p / 2.0) * libm::tgamma((p + 1.0) / 2.0) / PI.sqrt();
    let [mean, _, beta] = of(|x| x.abs().powf(-0.4));
    close(mean, absolute_moment(-0.4), 1e-13);
    close(beta * beta + mean * mean, absolute_moment(-0.8), 1e-12);
    // Rounding to a step h adds noise of variance h²/12.
    close(of(|x| (100.0 * x).round() / 100.0)[2], 0.01 / 12f64.sqrt(), 1e-12);
    close(of(|x| (0.24 * x * x).exp())[0], 0.52f64.powf(-0.5), 1e-12);
}

/// The mean, α and β of the function that is `level(k)` from `edge(k)` to `edge(k + 1)`, for k below `count`.
fn staircase_coefficients(count: u32, edge: impl Fn(u32) -> f64, level: impl Fn(u32) -> f64) -> [f64; 3] {
    let density = |x: f64| (-0.5 * x * x).exp() / (2.0 * PI).sqrt();
    let mut mean = 0.0;
    let mut alpha = 0.0;
    let mut square = 0.0;
    for k in 0..count {
        let mass = upper_tail(edge(k)) - upper_tail(edge(k + 1));
        mean += level(k) * mass;
        alpha += level(k) * (density(edge(k)) - density(edge(k + 1)));
        square += level(k).powi(2) * mass;
    }
    [mean, alpha, (square - mean * mean - alpha * alpha).sqrt()]
}

#[test]
fn a_quantiser_of_any_depth_has_its_model() {
    for bits in 1..=24 {
        // Rounding to a step h ≤ ½ adds noise of variance h²/12, up to terms of order exp(−2π²/h²).
        let step = 0.5_f64.powi(bits);
        let model = equivalent_model(|x| (x / step).round() * step).unwrap();
        all_close(&coefficients(&model), &[0.0, 1.0, step / 12f64.sqrt()], model.error_estimate());
        assert!(model.error_estimate() < if bits <= 12 { 1e-13 } else { 1e-4 }, "{bits} bits: {model:?}");
    }
}

#[test]
fn a_saturating_quantiser_has_its_model() {
    // 2ᵇ levels from −1.3 to 2.1, so that no jump lies on the edge of a panel.
    for bits in [1, 2, 5, 14, 16, 18, 21] {
        let count = 1_u32 << bits;
        let step = 3.4 / f64::from(count);
        let level = |k: u32| step * f64::from(k) - 1.3;
        let edge = |k: u32| match k {
            0 => f64::NEG_INFINITY,
            _ if k == count => f64::INFINITY,
            _ => level(k),
        };
        let model = equivalent_model(|x| level((((x + 1.3) / step) as u32).min(count - 1))).unwrap();
        // The reference's own sums are good to about 1e-12.
        all_close(&coefficients(&model), &staircase_coefficients(count, edge, level), model.error_estimate() + 1e-12);
        assert!(model.error_estimate() < if bits <= 16 { 1e-13 } else { 1e-4 }, "{bits} bits: {model:?}");
    }
}

#[test]
fn ordinary_functions_take_few_calls() {
    for name in ["relu", "tanh", "gelu", "sign", "identity"] {
        let calls = Cell::new(0);
        of(|x| {
            calls.set(calls.get() + 1);
            function(name)(x)
        });
        assert!(calls.get() <= 2400, "{name} took {} calls", calls.get());
    }
}

#[test]
fn undefined_and_divergent_functions_are_named() {
    for sigma in [f64::ln, f64::sqrt] {
        fails!(equivalent_model(sigma), Error::NonFiniteFunction { x, .. } if x < 0.0);
    }
    let divergent: [fn(f64) -> f64; 6] =
        [f64::recip, |x| (x * x / 4.0).exp(), |x| (x * x).exp(), |x| 1.0 / (x - 0.3), |x| x.abs().powf(-0.5), f64::tan];
    for sigma in divergent {
        fails!(equivalent_model(sigma), Error::NotSquareIntegrable { .. });
    }
    fails!(
        equivalent_model(|x| (x.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63) as f64),
        Error::NotConverged { .. }
    );
    fails!(
        EquivalentModel::with_entries(|x| x * x, &Entries::StudentT { freedom: 4.0 }),
        Error::NotSquareIntegrable { .. }
    );
    fails!(
        EquivalentModel::with_entries(|x| (0.1 * x).exp(), &Entries::StudentT { freedom: 30.0 }),
        Error::NotSquareIntegrable { .. }
    );
    fails!(EquivalentModel::with_entries(f64::exp, &Entries::Laplace), Error::NotSquareIntegrable { .. });
}

#[test]
fn a_threshold_far_out_gives_nothing() {
    for threshold in (300..600).map(|tenths| f64::from(tenths) / 10.0) {
        all_close(&of(|x| f64::from(x > threshold)), &[0.0; 3], 1e-90);
    }
}

#[test]
fn hints_find_what_is_too_narrow() {
    let expansion = Expansion::with_breaks(|x| f64::from(0.3 < x && x < 0.300_01), 2, &[0.3, 0.300_01]).unwrap();
    close(expansion.coefficients()[0], upper_tail(0.3) - upper_tail(0.300_01), 1e-15);
}

#[test]
fn a_function_that_seems_constant_is_searched_again() {
    for (low, high, deviation) in [(10.0, 11.0, 255.0), (-2.0, -1.5, 1e6), (0.3, 0.3001, 1.0), (-7.31, -7.3, 1.0)] {
        let window = |x: f64| f64::from(low < x && x < high);
        let mass = upper_tail(f64::abs(low) / deviation) - upper_tail(f64::abs(high) / deviation);
        let model = EquivalentModel::with_input_variance(window, deviation * deviation).unwrap();
        close(model.mean(), mass.abs(), 1e-8 * mass.abs());
    }

    let notch = |x: f64| 2.0 - f64::from(0.3 < x && x < 0.3001);
    close(Entries::Uniform.expectation(notch).unwrap(), 2.0 - 1e-4 / 12f64.sqrt(), 1e-14);
}

#[test]
fn another_input_variance() {
    let model = EquivalentModel::with_input_variance(relu, 4.0).unwrap();
    all_close(&coefficients(&model), &[0.797_884_560_803, 0.5, 0.602_810_274_989], 1e-12);
    close(model.law().variance(), 4.0 * (0.5 - 0.5 / PI), 1e-14);
    fails!(EquivalentModel::with_input_variance(|x| (1.0 - x).sqrt(), 4.0), Error::NonFiniteFunction { x, .. } if x >= 1.0);
}

#[test]
fn other_entry_laws() {
    for case in items(&reference("symmetric")["coefficients"]) {
        let model = EquivalentModel::with_entries(function_in(case, "sigma"), &entries(&case["entries"])).unwrap();
        near(model.mean(), number(&case["a0"]), 1e-12);
        near(model.alpha(), number(&case["alpha"]), 1e-12);
        near(model.beta().powi(2), number(&case["beta2"]), 1e-12);
    }
    let under = |sigma: fn(f64) -> f64, entries: Entries| {
        coefficients(&EquivalentModel::with_entries(sigma, &entries).unwrap())
    };
    assert_eq!(under(|x| x * x, Entries::Rademacher), [1.0, 0.0, 0.0]);
    all_close(&under(|x| x * x, Entries::Sparse { density: 0.1 }), &[1.0, 0.0, 3.0], 1e-14);
    for freedom in [5.0, 40.0, 1e4, 1e15] {
        all_close(
            &under(|x| x * x, Entries::StudentT { freedom }),
            &[1.0, 0.0, (2.0 + 6.0 / (freedom - 4.0)).sqrt()],
            1e-12,
        );
    }
    for freedom in [2.1, 3.0] {
        // ReLU is (x + |x|)/2, and the law is symmetric with variance 1.
        let [mean, alpha, beta] = under(relu, Entries::StudentT { freedom });
        all_close(&[alpha, mean * mean + beta * beta], &[0.5, 0.25], 1e-10);
    }
}

#[test]
fn the_users_own_entry_laws() {
    let shifted = || Exp1.map(|x: f64| x - 1.0);
    let known = Entries::from_density(shifted(), |x| if x > -1.0 { (-x - 1.0).exp() } else { 0.0 }).unwrap();
    // The central moments of an exponential law are 1, 2 and 9.
    all_close(&coefficients(&EquivalentModel::with_entries(|x| x * x, &known).unwrap()), &[1.0, 2.0, 2.0], 1e-13);

    let drawn = EquivalentModel::with_entries(relu, &Entries::from_sampler(StandardNormal)).unwrap();
    all_close(&coefficients(&drawn), &of(relu), drawn.error_estimate());
    assert!(drawn.error_estimate() < 0.003);

    fails!(
        Entries::from_density(StandardNormal, |x| if x > -1.0 { (-x - 1.0).exp() } else { 0.0 }),
        Error::InvalidParameter { .. }
    );
    fails!(Entries::discrete(&[0.0, 1.0], &[1.0, 1.0]), Error::InvalidParameter { value: 0.5, .. });
    fails!(Entries::from_density(shifted(), |x| (-x * x).exp()), Error::InvalidParameter { .. });
    fails!(EquivalentModel::with_entries(relu, &Entries::from_sampler(Exp1)), Error::InvalidParameter { .. });
}

#[test]
fn a_sampler_gives_an_honest_error_estimate_or_an_error() {
    // The draws are fixed. On other draws, each of these comparisons at four standard errors fails 1 time in 1000 or less.
    let normal = Entries::from_sampler(StandardNormal);
    for rate in [0.25, 0.5, 1.0, 1.25, 1.5, 2.0, 3.0] {
        // With m = E exp(r·z) = exp(r²/2), α is r·m and β² is m⁴ − m² − α².
        let mean = f64::exp(0.5 * rate * rate);
        let expected = [mean, rate * mean, mean * (mean * mean - 1.0 - rate * rate).sqrt()];
        match EquivalentModel::with_entries(|x| (rate * x).exp(), &normal) {
            Ok(model) => all_close(&coefficients(&model), &expected, model.error_estimate()),
            Err(error) => assert!(rate > 1.5 && matches!(error, Error::NotConverged { .. }), "{rate}: {error}"),
        }
    }
    let fourth_power = EquivalentModel::with_entries(|x| x.powi(4), &normal).unwrap();
    all_close(&coefficients(&fourth_power), &[3.0, 0.0, 96f64.sqrt()], fourth_power.error_estimate());

    // x² has infinite variance under Student's law with three degrees of freedom.
    let heavy = Entries::from_sampler(rand_distr::StudentT::new(3.0).unwrap().map(|x: f64| x / 3f64.sqrt()));
    fails!(EquivalentModel::with_entries(|x| x * x, &heavy), Error::NotConverged { .. });
    fails!(heavy.expectation(|x| x.powi(4)), Error::NotConverged { .. });
    fails!(normal.expectation(|x| (4.0 * x).exp()), Error::NotConverged { .. });
}

#[test]
fn a_sampler_is_drawn_from_once() {
    let draws = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&draws);
    let entries = Entries::from_sampler(StandardNormal.map(move |x: f64| {
        counter.fetch_add(1, Ordering::Relaxed);
        x
    }));

    entries.expectation(f64::abs).unwrap();
    EquivalentModel::with_entries(relu, &entries.clone()).unwrap();
    assert_eq!(draws.load(Ordering::Relaxed), 1 << 20);
}

#[test]
fn the_degree_two_truncation_gives_the_shortcut() {
    let shortcut =
        |sigma| EquivalentModel::from_expansion(&Expansion::new(sigma, 8).unwrap().truncated(2).unwrap()).unwrap();
    close(shortcut(relu as fn(f64) -> f64).beta(), 0.5 / PI.sqrt(), 1e-15);
    assert_eq!(shortcut(tanh).beta(), 0.0);
    // x² has mean 2 on the diagonal, so its outlier is √N + 3/√N.
    close(shortcut(|x| x * x).outliers(100)[0], 10.3, 1e-13);
}

#[test]
fn relu_of_a_goe_has_one_outlier() {
    let model = equivalent_model(relu).unwrap();
    close(model.outliers(400)[0], 8.03, 0.005);
    close(model.law().support().1, 1.168, 5e-4);
    let spectra: Vec<Spectrum> =
        (0..30).map(|seed| goe(400, seed).entrywise_scaled(relu).unwrap().spectrum().unwrap()).collect();
    assert_agrees(Estimate::from_draws(spectra.iter().map(|esd| esd.quantile(1.0))), model.outliers(400)[0]);

    let pooled = Spectrum::pooled(&spectra).unwrap();
    let bulk = model.bulk(&pooled);
    assert_eq!(bulk.eigenvalues().len(), 30 * 399);
    assert_eq!(model.bulk(&bulk), bulk);
    assert!(bulk.quantile(1.0) < 1.3);
    close(bulk.variance(), 0.3408, 0.005);
    close(pooled.moment(2), 0.50, 0.01);

    let negated = equivalent_model(|x| -relu(x)).unwrap().bulk(&pooled);
    assert_eq!(negated.eigenvalues(), &pooled.eigenvalues()[30..]);
}

#[test]
fn samples_of_the_model_have_its_moments() {
    let (model, mut rng) = (EquivalentModel::new(5.0, 0.6, 0.8).unwrap(), rng(1));
    let mut draws = |draw: &dyn Fn(&mut _) -> f64| Estimate::from_draws((0..400).map(|_| draw(&mut rng)));
    // E tr X²/N = 1 + 1/N for a GOE.
    assert_agrees(draws(&|rng| model.sample(10, rng).unwrap().spectrum().unwrap().moment(2)), 1.1);
    assert_agrees(draws(&|rng| model.sample_spectrum(10, rng).unwrap().moment(2)), 1.1);
    let x = goe(10, 2);
    let cross = draws(&|rng| moments::mixed(&[&x, &model.sample_with(&x, rng).unwrap()]).unwrap());
    assert_agrees(cross, 0.6 * moments::mixed(&[&x, &x]).unwrap());
    assert!(!agrees(cross, 0.8 * moments::mixed(&[&x, &x]).unwrap()));
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn every_window_of_the_stated_width_is_found(start in -6.0..5.99) {
        let end = start + 0.01;
        close(of(|x| f64::from(start < x && x < end))[0], upper_tail(start) - upper_tail(end), 1e-15);
    }

    #[test]
    fn a_jump_beside_an_edge_is_found(edge in -24..24, offset in -15.0..-2.0_f64, side in prop::sample::select(vec![-1.0, 1.0])) {
        let at = f64::from(edge) / 8.0 + side * 10f64.powf(offset);
        close(of(|x| f64::from(x > at))[0], upper_tail(at), 2e-15);
    }

    #[test]
    fn affine_changes_of_sigma_act_on_the_coefficients(kink in -2.0..2.0, a in -5.0..5.0_f64, b in -5.0..5.0, c in -5.0..5.0) {
        let [mean, alpha, beta] = of(|x| relu(x - kink));
        all_close(&of(|x| a * relu(x - kink) + b + c * x), &[a * mean + b, a * alpha + c, a.abs() * beta], 1e-13);
        close(alpha, upper_tail(kink), 1e-14);
    }
}

#[test]
fn a_narrow_window_beside_a_step_is_found_at_its_own_scale() {
    let model =
        EquivalentModel::with_input_variance(|x| f64::from(x > 0.0) + f64::from(10.0 < x && x < 11.0), 255.0 * 255.0);
    close(model.unwrap().mean(), 0.5 + upper_tail(10.0 / 255.0) - upper_tail(11.0 / 255.0), 1e-12);
}
