//! Hostile numbers and sizes in every public call: each gives an error or a sound result, never a panic or a hang.

use gep::activation::{relu, tanh};
use gep::hermite::{Expansion, GaussHermite, Polynomial};
use gep::moments::{self, Exact, Fluctuations};
use gep::ndarray::{Array2, array};
use gep::prelude::*;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Ridge, Spiked};
use gep::{
    Complex64, Entries, EquivalentModel, Goe, Haar, Law, Spectrum, Streamed, Symmetric, TridiagonalGoe, Wigner, lanczos,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::*;

fn hostile() -> impl Strategy<Value = f64> {
    let sizes =
        [0.0, 5e-324, f64::MIN_POSITIVE, 1e-160, 1e-17, 1e-6, 1.0, 1e6, 1e17, 1e160, f64::MAX, f64::INFINITY, f64::NAN];
    (prop_oneof![select(sizes.to_vec()), 0.0..3.0], select(vec![1.0, 1.0, -1.0])).prop_map(|(size, sign)| size * sign)
}

/// Sizes that are either small or past every limit.
fn size() -> impl Strategy<Value = usize> {
    select(vec![0, 1, 2, 3, 7, 40, 1 << 31, 1 << 40, usize::MAX / 2, usize::MAX])
}

#[track_caller]
fn assert_sound(law: &Law, x: f64, y: f64) {
    let (low, high) = law.support();
    assert!(low.is_finite() && low <= high && !law.to_string().is_empty());
    assert!(
        x.is_nan() == law.cdf(x).is_nan() && !(law.cdf(x) < 0.0 || law.cdf(x) > 1.0),
        "cdf({x}) = {} for {law}",
        law.cdf(x)
    );
    assert!(if x.is_nan() { law.pdf(x).is_nan() } else { law.pdf(x) >= 0.0 }, "pdf({x}) = {} for {law}", law.pdf(x));
    assert_eq!((0.0..=1.0).contains(&x), (low..=high).contains(&law.quantile(x)), "quantile({x}) for {law}");
    let slack = 1e-9 * high.max(-low) + 1e-300;
    assert!((low - slack..=high + slack).contains(&law.mean()), "mean {} for {law}", law.mean());
    assert!(law.standard_deviation() <= high - low + slack && law.moment(4) >= 0.0, "{law}");
    assert!((low..=high).contains(&law.sample(&mut rng(0))));
    if x.is_finite() && y.is_finite() && y.abs() > 1e-6 * high.max(-low).max(1e-100) {
        let transform = law.stieltjes(Complex64::new(x, y));
        assert!(
            transform.norm() <= 1.001 / y.abs() && transform.im * y.signum() <= 1e-9 * transform.norm(),
            "G = {transform} for {law}"
        );
    }
}

fn assert_finite(matrix: gep::Result<Symmetric>) {
    if let Ok(matrix) = matrix {
        assert!(matrix.view().iter().all(|entry| entry.is_finite()) && matrix.view() == matrix.view().t());
    }
}

fn exercise(setting: gep::Result<impl Setting>, scale: f64, claim: &gep::Result<EquivalentModel>) {
    let Ok(setting) = setting else { return };
    let own = setting.equivalent_model(|x| scale * relu(x));
    for model in claim.iter().flat_map(|claim| setting.predict(claim, setting.size())).chain(own) {
        assert_sound(&model.law(), scale, 1.0);
        assert!(model.outliers(setting.size()).iter().all(|outlier| !outlier.is_nan()));
        assert_finite(setting.sample_twin(&model, &mut rng(0)));
        if let Ok(risk) = model.ridge(Ridge::new(scale).noise_variance(model.beta())) {
            assert!(risk.test_error() >= 0.0 && risk.training_error() >= 0.0, "{risk:?}");
        }
    }
    assert_finite(setting.sample_nonlinear(|x| scale * tanh(x), &mut rng(0)));
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn laws([a, b, c, x, y] in prop::array::uniform5(hostile()), order in size()) {
        let starts = [Law::semicircle(a), Law::marchenko_pastur(a), Law::discrete(&[a, b], &[c, 1.0]), Law::empirical(&[a, b, c])];
        for start in starts.into_iter().flatten() {
            for law in [start.affine(b, c), start.add_semicircle(b), start.sample_covariance(b), start.gram(c), Ok(start)].into_iter().flatten() {
                assert_sound(&law, x, y);
                assert_eq!(law.moment(order).is_nan(), order > Law::MAX_MOMENT, "{law}");
            }
        }
    }

    #[test]
    fn functions([a, b, c, x] in prop::array::uniform4(hostile()), degree in size()) {
        let sigma = |x: f64| a * relu(x - c) + b;
        let models = [gep::equivalent_model(sigma), EquivalentModel::with_input_variance(tanh, a), EquivalentModel::new(a, b, c)];
        let laws = [Entries::StudentT { freedom: c }, Entries::Sparse { density: c }];
        for model in models.into_iter().chain(laws.map(|entries| EquivalentModel::with_entries(relu, &entries))).flatten() {
            assert!(model.mean().is_finite() && model.alpha().is_finite() && model.beta() >= 0.0 && model.error_estimate() >= 0.0, "{model:?}");
            assert!(model.outliers(degree).iter().all(|outlier| !outlier.is_nan()));
            assert_finite(model.sample(degree, &mut rng(0)));
            assert!(model.sample_spectrum(degree, &mut rng(0)).is_err() || degree <= 40);
        }
        if let Ok(expansion) = Expansion::with_breaks(sigma, degree, &[c, x]) {
            assert!(expansion.coefficients().iter().all(|a| a.is_finite()) && expansion.tail_variance(0).unwrap() >= 0.0);
            assert_eq!(expansion.evaluate(x).is_nan(), x.is_nan());
        }
        Law::spectral(sigma).inspect(|law| assert_sound(law, x, 1.0)).ok();
        Polynomial::new(degree).inspect(|polynomial| assert_eq!(polynomial.evaluate(x).is_nan(), x.is_nan())).ok();
        GaussHermite::new(degree).and_then(|rule| rule.expectation(sigma)).inspect(|mean| assert!(!mean.is_nan())).ok();
        Exact::new(sigma).moment(2, degree).inspect(|&moment| assert!(moment >= 0.0)).ok();
        let statistic = Fluctuations::new(a, b).and_then(|theory| theory.linear_statistic(|x| c * x * x));
        statistic.inspect(|statistic| assert!(statistic.variance >= 0.0 && !statistic.mean.is_nan())).ok();
    }

    #[test]
    fn matrices([a, b, c, x] in prop::array::uniform4(hostile()), count in size(), large: bool) {
        let array = if large { Array2::from_shape_fn((37, 37), |(i, j)| [a, b, c][(i * j + i + j) % 3]) } else { array![[a, b], [b, c]] };
        let Ok(matrix) = Symmetric::from_array(&array) else { return Ok(()) };
        for result in [matrix.times(x), matrix.plus(&matrix), matrix.conjugated(&array), matrix.spectral(tanh), matrix.entrywise_scaled(|y| x * y)] {
            assert_finite(result);
        }
        match matrix.spectrum() {
            Ok(esd) => {
                assert_sound(&esd.law(), x, 1.0);
                let law = Law::marchenko_pastur(2.0).unwrap();
                assert!((0.0..=1.0).contains(&esd.ks_distance(&law)) && esd.wasserstein_distance(&law) >= 0.0);
                esd.histogram(count).inspect(|histogram| assert_eq!(histogram.counts().iter().sum::<usize>(), matrix.size())).ok();
                esd.smoothed_density(a, x).inspect(|&density| assert!(density >= 0.0)).ok();
                assert_eq!(Spectrum::pooled([&esd]).unwrap().trimmed(count, 0).is_ok(), count < matrix.size());
            }
            Err(error) => assert!(matches!(error, gep::Error::Overflow { .. }), "{error}"),
        }
        moments::from_traces(&matrix, count).inspect(|traces| assert!(traces.iter().all(|trace| trace.is_finite()))).ok();
        moments::from_probes(&matrix, 2, count, &mut rng(0)).inspect(|traces| assert!(traces[2].value >= 0.0)).ok();
        lanczos::density(&matrix).steps(count).run().inspect(|density| assert!((0.0..=1.0 + 1e-12).contains(&density.cdf(a).value))).ok();
        lanczos::largest(&matrix, count).inspect(|top| assert!(top.eigenvalues().iter().all(|value| value.is_finite()))).ok();
    }

    #[test]
    fn ensembles([a, b] in prop::array::uniform2(hostile()), size in size()) {
        for entries in [Entries::StudentT { freedom: a }, Entries::Sparse { density: a }].into_iter().chain(Entries::discrete(&[-a, a], &[b, b])) {
            let ensemble = Wigner::new(size, entries.clone()).and_then(|ensemble| ensemble.with_diagonal_variance(b));
            assert_finite(ensemble.and_then(|ensemble| ensemble.try_sample(&mut rng(0))));
            let image = Streamed::wigner(size, entries.clone(), b, tanh, &mut rng(0)).and_then(|y| y.apply(Array2::ones((3, 1)).view()));
            assert!(image.is_err() || size == 3);
            if let Ok(spiked) = Spiked::new(Entries::Gaussian, entries, b) {
                spiked.predict(tanh).inspect(|spike| assert!((0.0..=1.0).contains(&spike.direction_overlap) && spike.threshold > 0.0)).ok();
                assert_finite(spiked.sample(tanh, size, &mut rng(0)).map(|sample| sample.matrix));
            }
        }
        let is_small = (1..=40).contains(&size);
        assert_eq!([Goe::new(size).is_ok(), Haar::new(size).is_ok(), TridiagonalGoe::new(size).is_ok()], [is_small; 3]);
    }

    #[test]
    fn settings([a, b, c, scale] in prop::array::uniform4(hostile()), [samples, inputs, width] in prop::array::uniform3(size())) {
        let claim = EquivalentModel::new(a, b, c);
        exercise(Invariant::new(&[a, b, c]), scale, &claim);
        exercise(Data::spherical(samples, inputs).and_then(InnerProductKernel::new), scale, &claim);
        let covariance = Data::with_covariance(samples, &array![[a, 0.0], [0.0, b]]);
        for data in [Data::gaussian(samples, inputs), covariance, Data::from_rows(&array![[a, b], [c, 1.0]])] {
            let features = data.and_then(|data| RandomFeatures::new(data, width));
            let risk = features.as_ref().ok().and_then(|features| features.simulate_ridge(tanh, Ridge::new(scale), &mut rng(0)).ok());
            assert!(risk.is_none_or(|risk| risk.test_error() >= 0.0));
            exercise(features, scale, &claim);
        }
    }

    #[test]
    fn checks([scale, a, b, c] in prop::array::uniform4(hostile()), count in size(), option in 0..6) {
        let check = gep::check(|x| scale * relu(x)).sizes([32, 40]).trials(2).budget(0.005);
        let check = match (option, EquivalentModel::new(a, b, c)) {
            (0, _) => check.tolerance(a),
            (1, _) => check.confidence(a),
            (2, _) => check.trials(count),
            (3, _) => check.sizes([count]),
            (_, Ok(claim)) => check.against(claim),
            _ => check,
        };
        if let Ok(report) = check.run() {
            assert!(report.work() <= 0.005 * (1.0 + 1e-9) && report.to_string().starts_with(&report.verdict().to_string()));
            assert!(report.statistics().iter().all(|statistic| statistic.low <= statistic.high), "{report:#}");
            assert!(option >= 4 || report.verdict() != gep::Verdict::NotEquivalent, "{report}");
        }
    }
}

#[test]
fn public_types_are_debug_clone_send_and_sync() {
    fn holds<T: std::fmt::Debug + Clone + Send + Sync>() {}
    holds::<(gep::Error, Law, Spectrum, Symmetric, EquivalentModel, gep::Report, Expansion, Entries, Wigner, Haar)>();
    holds::<(
        Data,
        Invariant,
        InnerProductKernel,
        RandomFeatures,
        Spiked,
        lanczos::SpectralDensity,
        Streamed<fn(f64) -> f64>,
    )>();
    fails!(Goe::new(2).unwrap().pooled_spectrum(relu, usize::MAX, &mut rng(0)), gep::Error::LimitExceeded { .. });
}

#[test]
#[ignore = "needs a cap on memory below 8 GB, as `.ci/memory` sets"]
fn under_a_memory_cap_allocation_is_an_error() {
    fails!(Goe::new(gep::MAX_SIZE).unwrap().try_sample(&mut rng(0)), gep::Error::OutOfMemory { .. });
    fails!(gep::check(relu).sizes([gep::MAX_SIZE - 1, gep::MAX_SIZE]).run(), gep::Error::OutOfMemory { .. });
}
