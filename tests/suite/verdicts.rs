//! Verdicts beyond Wigner matrices. At 99% confidence, each check here misses a true gap less than once in 100.

#[path = "../../benches/verdicts/cases.rs"]
pub mod cases;
#[path = "../../benches/verdicts/networks.rs"]
pub mod networks;
#[path = "../../benches/verdicts/sweep.rs"]
mod sweep;

use gep::activation::{abs, gelu, relu, sign, tanh};
use gep::check::{Quantity, Reason};
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::rand::Rng;
use gep::setting::{Convergence, Data, InnerProductKernel, Inputs, Invariant, RandomFeatures, Side};
use gep::{Entries, EquivalentModel, Error, Goe, Law, Result, Symmetric, Verdict, Wigner, check, equivalent_model};

use crate::common::*;

fn kernel(samples: usize, inputs: usize) -> InnerProductKernel {
    InnerProductKernel::new(Data::gaussian(samples, inputs).unwrap()).unwrap()
}

fn of_rows(rows: &Array2<f64>, width: usize) -> RandomFeatures {
    RandomFeatures::new(Data::from_rows(rows).unwrap(), width).unwrap()
}

#[test]
fn even_functions_of_skewed_inputs_stand() {
    let square = |x: f64| x * x;
    let projection: Vec<f64> = (0..1000).map(|rank| f64::from(rank < 100)).collect();
    let exponential: Vec<f64> = (0..1000).map(|rank| -((f64::from(rank) + 0.5) / 1000.0).ln()).collect();
    let cases: [(cases::Function, Box<dyn Setting>); 6] = [
        (square, Box::new(kernel(1000, 200))),
        (gelu, Box::new(kernel(1000, 125))),
        (abs, Box::new(kernel(1000, 125))),
        (abs, Box::new(Invariant::new(&projection).unwrap())),
        (square, Box::new(Invariant::new(&exponential).unwrap())),
        (|x| -x.cos(), Box::new(RandomFeatures::new(Data::spherical(600, 100).unwrap(), 1500).unwrap())),
    ];
    for (sigma, setting) in cases {
        assert_stands(&check(sigma).on(setting).budget(8.0).run().unwrap());
    }
}

#[test]
fn a_quantile_that_stands_still_does_not_refute_while_the_others_move() {
    /// A kernel that knows nothing of its finite-size effects, so that its spectrum moves as N^(−1/2).
    struct Bare(InnerProductKernel);
    impl Setting for Bare {
        fn size(&self) -> usize {
            self.0.size()
        }

        fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
            self.0.inputs(size, rng)
        }

        fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
            self.0.predict(coefficients, size)
        }

        fn convergence(&self, _: &EquivalentModel) -> Convergence {
            Convergence::Limit { rate: 0.5, least_size: 256 }
        }
    }
    assert_stands(&check(|x| x * x).on(Bare(kernel(1000, 200))).budget(4.0).run().unwrap());
    assert_stands(&check(abs).on(Bare(kernel(1000, 125))).budget(4.0).run().unwrap());
}

#[test]
fn random_true_models_stand_and_random_false_claims_fall() {
    let true_models: Vec<_> = (0..12).map(|index| sweep::Case::true_model(1000 + index).unwrap()).collect();
    let mut confirmed = 0;
    for case in &true_models {
        let report = case.check(Some(20.0)).unwrap();
        assert_ne!(report.verdict(), Verdict::NotEquivalent, "{}: {report}", case.name);
        assert!(case.kind == cases::Kind::GivenRows || sweep::covers_zero(&report), "{}: {report:#}", case.name);
        confirmed += usize::from(report.verdict() == Verdict::Equivalent);
    }
    let mut refuted = 0;
    for case in (0..10).map(|index| sweep::Case::false_claim(1000 + index).unwrap()) {
        let report = case.check(Some(20.0)).unwrap();
        assert_ne!(report.verdict(), Verdict::Equivalent, "{}: {report}", case.name);
        refuted += usize::from(report.verdict() == Verdict::NotEquivalent);
    }
    // A twentieth of the default budget settles most cases.
    assert!(confirmed >= 4 && refuted >= 4, "{confirmed} confirmed, {refuted} refuted");
}

#[test]
fn an_atom_hides_no_wrong_claim() {
    let narrow = RandomFeatures::new(Data::gaussian(4000, 1000).unwrap(), 100).unwrap();
    let few_samples = RandomFeatures::new(Data::spherical(60, 90).unwrap(), 3000).unwrap().with_side(Side::Features);
    for (setting, factor) in [(narrow, 3.0), (few_samples, 0.9)] {
        let own = setting.equivalent_model(sign).unwrap();
        let claim = EquivalentModel::new(0.0, own.alpha(), factor * own.beta()).unwrap();
        let report = check(sign).on(&setting).against(claim).run().unwrap();
        assert_eq!(report.verdict(), Verdict::NotEquivalent, "{report}");
        assert_stands(&check(sign).on(&setting).budget(1.0).run().unwrap());
    }

    // All but a thirtieth of this law is the atom at 0, and the claim has that atom too.
    let linear = RandomFeatures::new(Data::gaussian(900, 30).unwrap(), 900).unwrap();
    let law = linear.equivalent_model(|x| x).unwrap().law().affine(1.2, 0.0).unwrap();
    assert_eq!(check(|x| x).on(&linear).against(law).run().unwrap().verdict(), Verdict::NotEquivalent);
}

#[test]
fn a_low_rank_does_not_cap_the_distance_of_given_rows() {
    // Both sides have the same nonzero eigenvalues, and at width 8 the side of the features has no others.
    for (rows, width) in [(normal_rows(400, 100, 1) + 2.0, 8), (normal_rows(300, 3, 1), 5)] {
        let on_side = |side| check(relu).on(of_rows(&rows, width).with_side(side)).run().unwrap();
        let (samples, features) = (on_side(Side::Samples), on_side(Side::Features));
        assert_eq!([samples.verdict(), features.verdict()], [Verdict::NotEquivalent; 2], "{samples}\n{features}");
        let (a, b) = (samples.statistics()[0], features.statistics()[0]);
        assert!(a.low <= b.high && b.low <= a.high, "{a:?} and {b:?}");
    }
}

/// A GOE times a factor, by way of one overridden method.
struct Scaled<const AT_ANY_SIZE: bool> {
    factor: f64,
    /// The factor that its prediction has.
    declared: f64,
}

impl<const AT_ANY_SIZE: bool> Scaled<AT_ANY_SIZE> {
    fn draw<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, size: usize, rng: &mut R) -> Result<Symmetric> {
        rng.next_u64();
        Goe::new(size)?.sample_nonlinear(sigma, rng)?.times(self.factor)
    }
}

impl<const AT_ANY_SIZE: bool> Setting for Scaled<AT_ANY_SIZE> {
    fn size(&self) -> usize {
        600
    }

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        Goe::new(size)?.inputs(size, rng)
    }

    fn predict(&self, model: &EquivalentModel, _: usize) -> Result<EquivalentModel> {
        Ok(model.with_prediction(Law::semicircle(self.declared.powi(2) * model.output_variance())?, |_| Vec::new()))
    }

    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        if AT_ANY_SIZE { self.draw(sigma, size, rng) } else { self.inputs(size, rng)?.nonlinear(sigma) }
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        self.draw(sigma, self.size(), rng)
    }
}

#[test]
fn the_matrix_that_a_setting_draws_is_the_one_judged() {
    for (factor, declared, verdict) in [
        (2.0, 1.0, Verdict::NotEquivalent),
        (1.0, 1.0, Verdict::Equivalent),
        (3.0, 3.0, Verdict::Equivalent),
        (1.0, 1.05, Verdict::NotEquivalent),
    ] {
        let own_size = check(tanh).on(Scaled::<false> { factor, declared }).run().unwrap();
        assert_eq!((own_size.verdict(), own_size.convergence()), (verdict, Convergence::FixedSize), "{own_size}");
        let any_size = check(tanh).on(Scaled::<true> { factor, declared }).run().unwrap();
        assert_eq!((any_size.verdict(), any_size.steps().len()), (verdict, 2), "{any_size}");
    }
    // The spectrum alone cannot tell α from β.
    let own = equivalent_model(tanh).unwrap();
    let swapped = EquivalentModel::new(0.0, own.beta(), own.alpha()).unwrap();
    let report = check(tanh).on(Scaled::<false> { factor: 1.0, declared: 1.0 }).against(swapped).run().unwrap();
    assert_eq!(report.reason(), Reason::BeyondTolerance { quantity: Quantity::CrossMoment });
    let strict = check(tanh).on(Scaled::<false> { factor: 1.0, declared: 1.0 }).tolerance(0.002).run().unwrap();
    assert_eq!(strict.reason(), Reason::TooSmall);
}

/// A GOE of a fixed size times a factor, with a twin of its own.
struct Fixed {
    size: usize,
    factor: f64,
}

impl Setting for Fixed {
    fn size(&self) -> usize {
        self.size
    }

    fn convergence(&self, _: &EquivalentModel) -> Convergence {
        Convergence::FixedSize
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        Goe::new(self.size)?.sample_nonlinear(sigma, rng)?.times(self.factor)
    }

    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        model.sample(self.size, rng)?.times(self.factor)
    }
}

#[test]
fn a_fixed_size_report_predicts_the_twins_moments() {
    for (sigma, factor) in [(tanh as fn(f64) -> f64, 3.0), (sign, 0.1)] {
        let report = check(sigma).on(Fixed { size: 300, factor }).run().unwrap();
        let variance = factor * factor * equivalent_model(sigma).unwrap().output_variance();
        assert_eq!(report.verdict(), Verdict::Equivalent);
        close(report.moments()[1].predicted, variance, 0.02 * variance);
        assert!(report.ks_distance().unwrap() < 0.03);
    }
}

#[test]
fn a_large_fixed_size_keeps_the_default_budget() {
    for size in [10_000, 6200] {
        let report = check(tanh).on(Fixed { size, factor: 1.0 }).run().unwrap();
        assert_eq!((report.reason(), report.work()), (Reason::BudgetSpent, 0.0));
    }
}

#[test]
fn a_size_that_cannot_be_drawn_is_not_advised() {
    let heavy = check(|x| x).on(Wigner::new(100, Entries::StudentT { freedom: 2.2 }).unwrap()).run().unwrap();
    assert_eq!(heavy.reason(), Reason::OutOfReach);
    let flat = check(tanh).on(kernel(100_000, 3)).run().unwrap();
    for report in [heavy, flat, check(|x| f64::from(x > 4.2)).run().unwrap()] {
        let text = format!("{report:#}");
        assert!(!text.contains("should settle") && !text.contains("inf") && text.contains("tolerance"), "{text}");
    }
}

#[test]
fn a_cause_is_named_only_where_it_is_found() {
    let rows = normal_rows(200, 150, 1);
    let wrong = Law::marchenko_pastur(0.5).unwrap();
    let report = check(relu).on(of_rows(&rows, 400)).against(wrong).run().unwrap();
    assert_eq!((report.verdict(), report.diagnosis()), (Verdict::NotEquivalent, None));
    let report = check(tanh).on(of_rows(&normal_rows(200, 3, 1), 100)).run().unwrap();
    assert!(report.diagnosis().unwrap().contains("about 3 directions"), "{report}");
}

#[test]
fn a_failed_diagnosis_keeps_the_verdict() {
    /// Fails after the draw that shows the kind of its inputs, and 48 trials.
    struct Tiring(std::sync::atomic::AtomicUsize);
    impl Setting for Tiring {
        fn size(&self) -> usize {
            100
        }

        fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
            if size != self.size() && self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= 49 {
                return Err(Error::other("tired"));
            }
            Goe::new(size)?.inputs(size, rng)
        }
    }
    for sigma in [tanh, relu] {
        let claim = EquivalentModel::new(0.5, 3.0, 0.0).unwrap();
        let setting = Tiring(0.into());
        let report = check(sigma).on(&setting).against(claim).sizes([128]).run().unwrap();
        assert!(setting.0.into_inner() > 49);
        assert_eq!((report.verdict(), report.diagnosis()), (Verdict::NotEquivalent, None));
    }
}

#[test]
fn a_little_far_mass_does_not_inflate_the_scale_of_a_claimed_law() {
    let far = Law::discrete(&[0.0, 1e5], &[0.9999, 0.0001]).unwrap().add_semicircle(4.0).unwrap();
    let with_outlier = goe(1000, 1).entrywise_scaled(|x| 1000.0 + 3.0 * tanh(x)).unwrap().spectrum().unwrap().law();
    for law in [far, with_outlier] {
        assert_eq!(check(tanh).against(law).run().unwrap().verdict(), Verdict::NotEquivalent);
    }
}

#[test]
fn lone_eigenvalues_stay_outliers_at_every_size() {
    let mut eigenvalues = [-1.0, 1.0].repeat(100);
    eigenvalues[..7].fill(4.0);
    let setting = Invariant::new(&eigenvalues).unwrap();
    let law = setting.equivalent_model(tanh).unwrap().law();
    assert_stands(&check(tanh).on(&setting).against(law).sizes([400, 800]).trials(6).budget(12.0).run().unwrap());
}

#[test]
fn a_dominant_mean_decides_no_verdict_on_given_rows() {
    let setting = of_rows(&normal_rows(200, 100, 1), 300);
    for sigma in [|_: f64| 2.0, |x: f64| 1e3 + tanh(x)] {
        assert_eq!(check(sigma).on(&setting).run().unwrap().verdict(), Verdict::Equivalent);
    }
    for sigma in [|x: f64| 1e6 + tanh(x), |x: f64| (1e-3 * x).cos()] {
        fails!(check(sigma).on(&setting).run(), Error::Unsupported { .. });
    }
}

#[test]
fn eigenvalues_that_underflow_are_refused() {
    let features = RandomFeatures::new(Data::gaussian(400, 400).unwrap(), 400).unwrap();
    fails!(check(|x| 1e-150 * sign(x)).on(features).run(), Error::InvalidParameter { .. });
    fails!(check(|x| 1e-295 * sign(x)).run(), Error::InvalidParameter { .. });
}

/// A control variate whose mean is not 0 would shift every gap. At these few inputs, an error of order 1/d shows.
#[test]
fn control_variates_have_mean_zero() {
    use gep::experiment::Subject;

    let mut rng = rng(1);
    let covariance = diagonal(&[0.5, 1.0, 3.0].repeat(3));
    let features = |data: Result<Data>, side| RandomFeatures::new(data.unwrap(), 14).unwrap().with_side(side);
    let settings: [Box<dyn Setting>; 5] = [
        Box::new(kernel(12, 5)),
        Box::new(InnerProductKernel::new(Data::spherical(12, 5).unwrap()).unwrap()),
        Box::new(features(Data::gaussian(12, 5), Side::Samples)),
        Box::new(features(Data::spherical(12, 5), Side::Features)),
        Box::new(features(Data::with_covariance(12, &covariance.view()), Side::Samples)),
    ];
    for setting in settings {
        let experiment = setting.experiment(&tanh, None).unwrap();
        let draws: Vec<_> = (0..4000).map(|_| experiment.observe(setting.size(), &mut rng).unwrap().controls).collect();
        assert!(draws[0].len() >= 3);
        for index in 0..draws[0].len() {
            let mean = gep::Estimate::from_draws(draws.iter().map(|controls| controls[index]));
            assert_agrees(mean, 0.0);
        }
        let of_kurtosis = gep::Estimate::from_draws(draws.iter().map(|controls| controls[1]));
        assert!(!agrees(of_kurtosis, 0.5));
    }
}
