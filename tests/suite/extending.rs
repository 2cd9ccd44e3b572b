//! What users build on: simulations, claimed laws, lists of settings, and experiments of their own.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{relu, tanh};
use gep::check::Reason;
use gep::experiment::{Claim, Expected, Experiment, Observation, Plan, Quantity, Subject};
use gep::prelude::*;
use gep::rand::{Rng, RngExt};
use gep::setting::{Convergence, Data, InnerProductKernel, Inputs, Invariant, RandomFeatures, Side};
use gep::{Error, Goe, Law, Progress, Result, Spectrum, Verdict, check, simulate};

use crate::common::*;

fn settings() -> Vec<Box<dyn Setting>> {
    vec![
        Box::new(Goe::new(60).unwrap()),
        Box::new(Invariant::new(&[-1.0, 1.0].repeat(30)).unwrap()),
        Box::new(InnerProductKernel::new(Data::gaussian(60, 40).unwrap()).unwrap()),
        Box::new(RandomFeatures::new(Data::gaussian(60, 40).unwrap(), 50).unwrap()),
    ]
}

#[test]
fn a_simulation_is_the_pooled_spectrum_on_any_threads() {
    for setting in &settings() {
        let pooled = setting.pooled_spectrum(relu, 11, &mut rng(5)).unwrap();
        for threads in [1, 5] {
            assert_eq!(on_threads(threads, || simulate(relu).on(setting).trials(11).seed(5).run().unwrap()), pooled);
        }
        assert_ne!(simulate(relu).on(setting).trials(11).seed(6).run().unwrap(), pooled);
    }
    fails!(simulate(relu).trials(0).run(), Error::Empty { .. });
}

#[test]
fn a_cancelled_simulation_pools_what_it_finished() {
    let mut seen = Vec::new();
    let stop = |progress: Progress| {
        seen.push(progress);
        if seen.len() == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let partial = on_threads(2, || simulate(tanh).on(Goe::new(20).unwrap()).trials(1000).progress(stop).run().unwrap());
    assert!(seen[0].done < seen[1].done && seen[1].done < 1000 && seen[1].total == 1000);
    assert_eq!(partial, simulate(tanh).on(Goe::new(20).unwrap()).trials(seen[1].done).run().unwrap());
}

#[test]
fn wide_factors_run_few_at_a_time() {
    // Each factor has 2²⁵ entries, so two fill the bound, though the Gram matrix is tiny.
    let wide = RandomFeatures::new(Data::gaussian(8, 1).unwrap(), 1 << 22).unwrap();
    let mut first = None;
    let stop = |progress: Progress| {
        first = Some(progress.done);
        ControlFlow::Break(())
    };
    on_threads(8, || simulate(relu).on(&wide).trials(64).progress(stop).run().unwrap());
    assert_eq!(first, Some(2));
}

#[test]
fn references_and_boxes_keep_an_override() {
    struct Constant;
    impl Setting for Constant {
        fn size(&self) -> usize {
            1
        }

        fn pooled_spectrum<R: Rng + ?Sized>(
            &self,
            _: impl Fn(f64) -> f64 + Sync,
            _: usize,
            _: &mut R,
        ) -> Result<Spectrum> {
            Spectrum::from_eigenvalues(&[42.0])
        }
    }
    fn pooled(setting: impl Setting) -> f64 {
        setting.pooled_spectrum(relu, 1, &mut rng(0)).unwrap().mean()
    }
    let boxed: Box<dyn Setting> = Box::new(Constant);
    assert_eq!([pooled(&Constant), pooled(&*boxed), pooled(&boxed), pooled(boxed)], [42.0; 4]);
}

#[test]
fn a_whole_law_can_be_claimed() {
    let kernel = InnerProductKernel::new(Data::gaussian(1000, 1000).unwrap()).unwrap();
    let model = kernel.equivalent_model(tanh).unwrap();
    let by_hand = Law::marchenko_pastur(1.0).unwrap().affine(model.alpha(), -model.alpha()).unwrap();
    let verdict = |law: Result<Law>| check(tanh).on(&kernel).against(law.unwrap()).run().unwrap().verdict();
    assert_eq!(verdict(by_hand.add_semicircle(model.beta().powi(2))), Verdict::Equivalent);
    assert_eq!(verdict(Ok(by_hand)), Verdict::NotEquivalent);
    assert_eq!(verdict(Law::semicircle(model.output_variance())), Verdict::NotEquivalent);

    // A claim that is right in every quantile, and puts a fiftieth of the mass far away.
    let unit = Law::semicircle(1.0).unwrap();
    let quantiles =
        (0..1000).map(|rank| if rank < 980 { unit.quantile((f64::from(rank) + 0.5) / 1000.0) } else { 5.0 });
    let report = check(|x| x).against(Law::empirical(&quantiles.collect::<Vec<_>>()).unwrap()).run().unwrap();
    assert_eq!(report.reason(), Reason::BeyondTolerance { quantity: Quantity::StandardDeviation });
}

#[test]
fn the_features_are_those_of_the_gram_matrix() {
    for side in [Side::Samples, Side::Features] {
        let setting = RandomFeatures::new(Data::gaussian(7, 5).unwrap(), 11).unwrap().with_side(side);
        let features = setting.sample_features(relu, &mut rng(1)).unwrap();
        assert_eq!(features.dim(), (7, 11));
        let gram =
            if side == Side::Samples { features.dot(&features.t()) / 11.0 } else { features.t().dot(&features) / 7.0 };
        arrays_close(&setting.sample_nonlinear(relu, &mut rng(1)).unwrap().view(), &gram, 1e-14);
    }
    fails!(Goe::new(3).unwrap().sample_features(relu, &mut rng(1)), Error::Unsupported { .. });
}

#[test]
fn a_users_error_passes_through_a_check() {
    struct Failing;
    impl Setting for Failing {
        fn size(&self) -> usize {
            100
        }

        fn inputs<R: Rng + ?Sized>(&self, _: usize, _: &mut R) -> Result<Inputs> {
            Err(Error::other(std::fmt::Error))
        }
    }
    fails!(check(tanh).on(Failing).run(), Error::Other(ref own) if own.is::<std::fmt::Error>());
}

/// Observes `limit + 20/N` and noise, of which the control variate explains all but a hundredth. It expects 1.
struct Synthetic<'a> {
    limit: f64,
    convergence: Convergence,
    has_control: bool,
    trials: &'a AtomicUsize,
}

impl Subject for Synthetic<'_> {
    fn experiment<'a>(
        &'a self,
        _: &'a (impl Fn(f64) -> f64 + Sync),
        _: Option<Claim>,
    ) -> Result<Box<dyn Experiment + 'a>> {
        Ok(Box::new(Synthetic { ..*self }))
    }
}

impl Experiment for Synthetic<'_> {
    fn plan(&self) -> Plan {
        Plan::new(400, self.convergence)
    }

    fn expected(&self, _: usize) -> Result<Vec<Expected>> {
        Ok(vec![Expected::new(Quantity::Named("level"), 1.0, 10.0)])
    }

    fn observe(&self, size: usize, rng: &mut dyn Rng) -> Result<Observation> {
        self.trials.fetch_add(1, Ordering::Relaxed);
        let [explained, left]: [f64; 2] = std::array::from_fn(|_| rng.sample(rand_distr::StandardNormal));
        let observation = Observation::new(vec![self.limit + 20.0 / size as f64 + explained + 0.01 * left]);
        Ok(if self.has_control { observation.with_controls(vec![explained]) } else { observation })
    }
}

#[test]
fn an_experiment_of_ones_own_is_extrapolated_and_judged() {
    let limit = Convergence::Limit { rate: 1.0, least_size: 1 };
    let run = |limit, convergence, has_control| {
        let trials = AtomicUsize::new(0);
        let report = check(relu).on(Synthetic { limit, convergence, has_control, trials: &trials }).run().unwrap();
        (report, trials.into_inner())
    };
    for has_control in [false, true] {
        for (level, verdict) in [(1.0, Verdict::Equivalent), (1.5, Verdict::NotEquivalent)] {
            let (report, trials) = run(level, limit, has_control);
            let statistic = report.statistics()[0];
            assert_eq!((report.verdict(), trials == 48), (verdict, has_control), "{report}");
            assert!((statistic.low..statistic.high).contains(&((level - 1.0) / 10.0)), "{report}");
            assert!(report.to_string().contains("level") && !report.to_string().contains("α"));
        }
    }
    // At its own size it is 20/400 from its limit, in a scale of 10.
    close(run(1.0, limit, true).0.gap_at_own_size().unwrap(), 0.005, 0.0015);
    close(run(1.0, Convergence::FixedSize, true).0.statistics()[0].gap, 0.005, 0.0015);
}
