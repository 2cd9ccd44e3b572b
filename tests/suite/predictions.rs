//! Ridge regression and the spiked model.

use gep::activation::{abs, relu, sign, tanh};
use gep::prelude::*;
use gep::setting::{Data, RandomFeatures, Ridge, Risk, Spiked};
use gep::{Entries, Error, Estimate, lanczos};

use crate::common::*;

fn features(samples: usize, inputs: usize, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::gaussian(samples, inputs).unwrap(), width).unwrap()
}

#[test]
fn ridge_matches_the_reference() {
    for case in items(&reference("learning")["ridge"]) {
        let [samples, width] = ["n_over_d", "p_over_d"].map(|field| (400.0 * number(&case[field])) as usize);
        let [penalty, signal, noise] = ["lambda", "signal", "noise"].map(|field| number(&case[field]));
        for scale in [1.0, 1e-100, 1e100] {
            let model =
                features(samples, 400, width).equivalent_model(|x| scale * function_in(case, "activation")(x)).unwrap();
            let risk =
                model.ridge(Ridge::new(penalty * scale * scale).signal_variance(signal).noise_variance(noise)).unwrap();
            near(risk.test_error(), number(&case["test"]), 1e-10);
            near(risk.training_error(), number(&case["train"]), 1e-10);
            near(risk.bias(), signal * number(&case["bias"]), 1e-10);
            near(risk.variance(), noise * number(&case["variance"]), 1e-10);
        }
    }
}

#[test]
fn ridge_has_its_limits() {
    let risk = |width, penalty| {
        features(300, 100, width)
            .equivalent_model(relu)
            .unwrap()
            .ridge(Ridge::new(penalty).noise_variance(0.5))
            .unwrap()
    };
    assert_eq!((risk(300, 0.0).test_error(), risk(300, 0.0).training_error()), (f64::INFINITY, 0.0));
    for width in [150, 600] {
        close(risk(width, 1e-13).test_error(), risk(width, 0.0).test_error(), 1e-9);
        close(risk(width, 1e-300).training_error(), risk(width, 0.0).training_error(), 1e-12);
        all_close(&[risk(width, 1e300).test_error(), risk(width, 1e300).training_error()], &[1.5, 1.5], 1e-12);
    }
    fails!(gep::equivalent_model(relu).unwrap().ridge(Ridge::new(1.0)), Error::Unsupported { .. });
    // Linear features span the inputs, and least squares on d of them adds d/(n − d) times the noise.
    let of_linear = features(30, 20, 40).equivalent_model(|x| x).unwrap().ridge(Ridge::new(0.0).noise_variance(0.5));
    close(of_linear.unwrap().test_error(), 1.5, 1e-12);
    fails!(features(3, 2, 4).equivalent_model(relu).unwrap().ridge(Ridge::new(-1.0)), Error::InvalidParameter { .. });
}

#[test]
fn ridge_matches_simulation() {
    for (width, penalty) in [(120, 0.05), (120, 0.0), (500, 0.0)] {
        let (setting, ridge, mut rng) = (features(240, 160, width), Ridge::new(penalty).noise_variance(0.25), rng(1));
        let theory = setting.equivalent_model(tanh).unwrap().ridge(ridge).unwrap();
        let runs: Vec<Risk> = (0..30).map(|_| setting.simulate_ridge(tanh, ridge, &mut rng).unwrap()).collect();
        for part in [Risk::test_error, Risk::training_error, Risk::bias, Risk::variance] {
            assert_agrees(Estimate::from_draws(runs.iter().map(part)), part(&theory));
        }
        assert!(!agrees(Estimate::from_draws(runs.iter().map(Risk::test_error)), 1.3 * theory.test_error()));
    }
}

#[test]
fn a_ridgeless_fit_interpolates_however_ill_conditioned_the_features() {
    let ridgeless = Ridge::new(0.0).noise_variance(0.25);
    let sigmas: [fn(f64) -> f64; 5] =
        [|x| 1e6 + tanh(x), |x| tanh(x / 1000.0), |x| (x / 3000.0).exp(), |x| 1e-200 * tanh(x), |x| 1e200 * relu(x)];
    for (index, sigma) in sigmas.into_iter().enumerate() {
        let risk = features(120, 40, 300).simulate_ridge(sigma, ridgeless, &mut rng(1)).unwrap();
        assert!(risk.training_error() < 1e-12, "σ number {index}: {risk:?}");
    }
}

#[test]
fn a_ridgeless_fit_leaves_the_noise_outside_the_features_span() {
    // Features that span the signal and r directions in all leave χ² with n − r degrees of freedom of the noise.
    // Rounding must not count as a direction, and a weak direction must.
    type Case = (fn(f64) -> f64, usize, f64);
    let cases: [Case; 4] =
        [(|x| x, 200, 20.0), (|x| 1e6 + x, 200, 21.0), (|x| 1e6 + x, 50, 21.0), (|x| tanh(x / 1000.0), 50, 50.0)];
    for (sigma, width, rank) in cases {
        let mut rng = rng(1);
        let setting = features(80, 20, width);
        let run = |_| setting.simulate_ridge(sigma, Ridge::new(0.0).noise_variance(1.0), &mut rng).unwrap();
        let error = Estimate::from_draws((0..30).map(run).map(|risk| risk.training_error()));
        assert_agrees(error, 1.0 - rank / 80.0);
        assert!(!agrees(error, 0.0));
    }
}

#[test]
fn spikes_match_the_reference() {
    for case in items(&reference("symmetric")["spiked"]) {
        let prior = Entries::discrete(&numbers(&case["prior"][0]), &numbers(&case["prior"][1])).unwrap();
        let model = Spiked::new(entries(&case["noise"]), prior, number(&case["gamma0"])).unwrap();
        let spike =
            if case["centred"] == true { model } else { model.uncentred() }.predict(function_in(case, "f")).unwrap();
        assert_eq!((spike.index as f64, spike.has_outlier), (number(&case["k"]), case["has_outlier"] == true));
        for (found, field) in [
            (spike.coefficient, "information_coefficient"),
            (spike.effective_strength, "theta"),
            (spike.threshold, "gamma0_critical"),
            (spike.eigenvalue, "extreme_eigenvalue"),
            (spike.direction_overlap, "overlap2_direction"),
            (spike.signal_overlap, "overlap2_x"),
        ] {
            near(found, number(&case[field]), 1e-10);
        }
    }
}

#[test]
fn derivatives_under_other_noise() {
    // E(ξ + ε)² = 1 + ε² under any noise.
    for noise in [Entries::Uniform, Entries::Laplace, Entries::StudentT { freedom: 9.0 }] {
        let model = Spiked::new(noise, Entries::Gaussian, 1.0).unwrap();
        let (line, square) = (model.predict(|x| x).unwrap(), model.predict(|x| x * x).unwrap());
        assert_eq!((line.index, square.index), (1, 2));
        all_close(&[line.coefficient, square.coefficient], &[1.0, 2.0], 1e-10);
    }
    fails!(Spiked::new(Entries::Rademacher, Entries::Gaussian, 1.0).unwrap().predict(sign), Error::Unsupported { .. });
}

#[test]
fn a_spike_needs_a_finite_fourth_moment() {
    let student = |freedom| Entries::StudentT { freedom };
    // Under Student's law, E|ξ|ᵖ is finite for p below the degrees of freedom.
    type Case = (Entries, fn(f64) -> f64, bool);
    let cases: [Case; 19] = [
        (student(3.0), |x| x, false),
        (student(3.0), relu, false),
        (student(3.0), |x| relu(-x), false),
        (student(3.0), tanh, true),
        (student(3.0), |x| sign(x) * x.abs().sqrt(), true),
        (student(4.0), |x| x, false),
        (student(4.0), |x| 1e3 + tanh(x) + 1e-6 * x, false),
        (student(4.1), |x| x, true),
        (student(8.0), |x| x * x, false),
        (student(8.5), |x| x * x, true),
        (Entries::Laplace, |x| (0.36 * x).exp(), false),
        (Entries::Laplace, |x| (0.34 * x).exp(), true),
        (Entries::Gaussian, |x| (x * x / 6.0).exp(), false),
        (Entries::Gaussian, |x| (x * x / 8.0).exp(), false),
        (Entries::Gaussian, |x| (x * x / 9.0).exp(), true),
        (Entries::Gaussian, |x| x.abs().powf(-0.3), false),
        (Entries::Gaussian, |x| x.abs().powf(-0.2), true),
        (Entries::Gaussian, |x| (x - 0.3).abs().powf(-0.27), false),
        (Entries::Uniform, |x| (x - 0.3).abs().ln(), true),
    ];
    for (index, (noise, sigma, is_finite)) in cases.into_iter().enumerate() {
        let model = Spiked::new(noise, Entries::Rademacher, 1.5).unwrap();
        for scale in [1.0, 1e-120, 1e120] {
            match model.predict(|x| scale * sigma(x)) {
                Ok(_) => assert!(is_finite, "case {index} at scale {scale:e}"),
                Err(error) => {
                    assert!(!is_finite && error.to_string().contains("fourth moment"), "case {index}: {error}");
                }
            }
        }
        // The matrix exists, whatever can be predicted of it.
        model.sample(sigma, 4, &mut rng(1)).unwrap();
    }
}

#[test]
fn spikes_match_simulation() {
    // One draw's eigenvalue moves by s·√(2/N) = 0.05·s, and at index 2 the limit is still N^(−1/4) away.
    let sparse = Entries::discrete(&[-(2f64.sqrt()), 0.0, 2f64.sqrt()], &[1.0, 2.0, 1.0]).unwrap();
    for (sigma, prior, strength) in
        [(tanh as fn(f64) -> f64, Entries::Rademacher, 2.0), (tanh, Entries::Rademacher, 0.5), (abs, sparse, 1.25)]
    {
        let (model, mut rng) = (Spiked::new(Entries::Gaussian, prior, strength).unwrap(), rng(1));
        let spike = model.predict(sigma).unwrap();
        let draw = |_| {
            let sample = model.sample(sigma, 800, &mut rng).unwrap();
            let top = lanczos::largest(&sample.matrix, 1).unwrap();
            (top.eigenvalues()[0], top.eigenvectors().column(0).dot(&sample.direction).powi(2))
        };
        let (values, overlaps): (Vec<f64>, Vec<f64>) = (0..8).map(draw).unzip();
        close(Estimate::from_draws(values).value, spike.eigenvalue, 0.06);
        close(Estimate::from_draws(overlaps).value, spike.direction_overlap, 0.06);
    }
}
