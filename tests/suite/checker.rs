//! The checker. With 99% confidence, and a tolerance far from the true gaps, a wrong verdict is rarer than 1 in 100.

#[path = "../../benches/verdicts/rows.rs"]
#[expect(dead_code, reason = "the slow rows are for the benchmark")]
mod rows;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{relu, tanh};
use gep::check::{Quantity, Reason};
use gep::prelude::*;
use gep::rand::Rng;
use gep::setting::{Data, InnerProductKernel, Inputs, Invariant, RandomFeatures};
use gep::{Entries, EquivalentModel, Error, Goe, Progress, Report, Verdict, Wigner, check, equivalent_model};
use rows::Promise;

use crate::common::*;
use crate::verdicts::cases;

/// A check that takes milliseconds.
fn small(seed: u64) -> Report {
    check(relu).sizes([48, 96]).trials(12).tolerance(0.3).seed(seed).run().unwrap()
}

#[test]
fn every_promised_row_holds() {
    for (seed, row) in (1000..).step_by(2).zip(rows::wigner().unwrap()) {
        for outcome in [seed, seed + 1].map(&row.check) {
            assert!(!row.promise.is_broken_by(&outcome), "{}: {outcome:?}", row.name);
            match (row.promise, outcome) {
                (Promise::Settles { verdict, .. }, Ok(report)) => {
                    assert_eq!(report.verdict(), verdict, "{}: {report}", row.name)
                }
                (Promise::Slow, Ok(report)) => {
                    assert!(matches!(report.reason(), Reason::SlowConvergence { size } if size > 1024))
                }
                _ => {}
            }
        }
    }
}

#[test]
fn rare_entries_never_refute_a_true_model() {
    for threshold in [2.3, 2.7, 3.1, 3.6, 6.0] {
        assert_stands(&check(|x| f64::from(x > threshold)).budget(12.0).run().unwrap());
    }
    for entries in
        [Entries::Sparse { density: 0.004 }, Entries::Sparse { density: 1e-9 }, Entries::StudentT { freedom: 2.2 }]
    {
        assert_stands(&check(|x| x).on(Wigner::new(100, entries).unwrap()).budget(12.0).run().unwrap());
    }
}

#[test]
fn a_gap_that_hides_in_rare_entries_is_not_confirmed() {
    // Half the variance is in entries that no matrix here is likely to hold.
    let sigma = |x: f64| x + f64::from(x > 6.0) / upper_tail(6.0).sqrt();
    let report = check(sigma).against(EquivalentModel::new(0.0, 1.0, 0.0).unwrap()).run().unwrap();
    assert!(matches!(report.reason(), Reason::SlowConvergence { .. } | Reason::OutOfReach), "{report}");
    assert_eq!(report.statistics().len(), 40);
}

#[test]
fn the_intervals_hold_the_true_gaps() {
    // With both coefficients 10% too large, the gap of a quantile q of the unit semicircle is −q/11.
    let model = equivalent_model(tanh).unwrap();
    let claim = EquivalentModel::new(0.0, 1.1 * model.alpha(), 1.1 * model.beta()).unwrap();
    let (report, unit) = (check(tanh).against(claim).run().unwrap(), gep::Law::semicircle(1.0).unwrap());
    assert_eq!(report.statistics().len(), 40);
    for statistic in report.statistics() {
        let gap = match statistic.quantity {
            Quantity::Quantile { percent } => -unit.quantile(f64::from(percent) / 100.0) / 11.0,
            Quantity::CrossMoment => -model.alpha() / model.law().standard_deviation() / 11.0,
            Quantity::Mean => 0.0,
            _ => continue,
        };
        assert!((statistic.low..statistic.high).contains(&gap), "{statistic:?} misses {gap}");
    }
    assert!(report.observed_rate().unwrap() < 0.2);
}

#[test]
fn odd_scales_change_no_verdict() {
    for sigma in [|x: f64| 1e-150 * x.tanh(), |x: f64| 1e150 * x.tanh(), |x: f64| 1e6 + x.tanh(), |_| 0.0] {
        assert_eq!(check(sigma).sizes([128]).tolerance(0.1).run().unwrap().verdict(), Verdict::Equivalent);
    }
}

fn assert_confirms_tanh_and_refutes_a_swap(setting: impl Setting) {
    let report = check(tanh).on(&setting).run().unwrap();
    assert_eq!(report.verdict(), Verdict::Equivalent, "{report}");
    let swapped = EquivalentModel::new(0.0, report.model().beta(), report.model().alpha()).unwrap();
    assert_eq!(check(tanh).on(&setting).against(swapped).run().unwrap().verdict(), Verdict::NotEquivalent);
}

#[test]
fn the_promises_carry_over_to_other_settings() {
    assert_confirms_tanh_and_refutes_a_swap(Invariant::new(&[-2.0, 0.0, 0.0, 3.0]).unwrap());
    assert_confirms_tanh_and_refutes_a_swap(InnerProductKernel::new(Data::gaussian(1000, 500).unwrap()).unwrap());
    assert_confirms_tanh_and_refutes_a_swap(RandomFeatures::new(Data::gaussian(1000, 1000).unwrap(), 1500).unwrap());
}

#[test]
fn slowly_converging_kernels_are_not_refuted() {
    for inputs in [1000, 250, 125] {
        let kernel = InnerProductKernel::new(Data::gaussian(1000, inputs).unwrap()).unwrap();
        assert_stands(&check(relu).on(kernel).budget(20.0).run().unwrap());
    }
    // At n/d = 100 the squares of the inputs span as many dimensions as N only from N = 10⁴ on.
    let report = check(relu).on(InnerProductKernel::new(Data::gaussian(1000, 10).unwrap()).unwrap()).run().unwrap();
    assert!(matches!(report.reason(), Reason::SlowConvergence { size } if size >= 10_000), "{report}");
    assert!(report.statistics().is_empty() && report.spectrum().is_some());
}

#[test]
fn an_affine_sigma_is_not_refuted_where_the_law_has_atoms() {
    let kernel = InnerProductKernel::new(Data::gaussian(1000, 250).unwrap()).unwrap();
    assert_stands(&check(|x| x).on(kernel).budget(10.0).run().unwrap());

    /// Declares the rate 1 where it is 1/2.
    struct Hasty(Invariant);
    impl Setting for Hasty {
        fn size(&self) -> usize {
            self.0.size()
        }

        fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> gep::Result<Inputs> {
            self.0.inputs(size, rng)
        }

        fn predict(&self, coefficients: &EquivalentModel, size: usize) -> gep::Result<EquivalentModel> {
            self.0.predict(coefficients, size)
        }
    }
    let report =
        check(|x| x).on(Hasty(Invariant::new(&[-1.0, 1.0]).unwrap())).tolerance(0.01).budget(10.0).run().unwrap();
    assert_eq!(report.verdict(), Verdict::Inconclusive, "{report}");
    assert_stands(&report);
}

#[test]
fn a_refutation_names_a_misdeclared_setting() {
    struct Unscaled;
    impl Setting for Unscaled {
        fn size(&self) -> usize {
            100
        }

        fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> gep::Result<Inputs> {
            Goe::new(size)?.sample(rng).times(2.0).map(Inputs::Symmetric)
        }
    }
    assert!(check(tanh).on(Unscaled).sizes([128]).run().unwrap().diagnosis().unwrap().contains("input_law"));
    let wrong = check(tanh).against(EquivalentModel::new(0.0, 1.0, 0.0).unwrap()).sizes([128]).run().unwrap();
    assert_eq!((wrong.verdict(), wrong.diagnosis()), (Verdict::NotEquivalent, None));
}

#[test]
fn sigma_need_not_be_finite_on_the_diagonal() {
    let hollow = Wigner::new(500, Entries::Gaussian).unwrap().with_diagonal_variance(0.0).unwrap();
    let report = check(|x| x.abs().ln()).on(hollow).sizes([128]).tolerance(0.3).run().unwrap();
    assert_eq!(report.verdict(), Verdict::Equivalent);
}

#[test]
fn a_users_ensemble_that_is_no_goe_is_refuted() {
    /// Every entry appears four times.
    struct Doubled;
    impl Setting for Doubled {
        fn size(&self) -> usize {
            100
        }

        fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> gep::Result<Inputs> {
            let half = Goe::new(size / 2)?.sample(rng);
            let entries =
                gep::ndarray::Array2::from_shape_fn((size, size), |(i, j)| half.view()[[i / 2, j / 2]] / 2f64.sqrt());
            Ok(Inputs::Symmetric(entries.try_into()?))
        }
    }
    assert_eq!(check(tanh).on(Doubled).run().unwrap().verdict(), Verdict::NotEquivalent);
}

#[test]
fn one_seed_gives_one_report_on_any_threads() {
    let alone = on_threads(1, || small(3));
    assert_eq!(alone.statistics(), on_threads(8, || small(3)).statistics());
    assert_ne!(alone.statistics(), small(4).statistics());
    std::thread::scope(|scope| {
        let at_once: Vec<_> = (0..8).map(|_| scope.spawn(|| small(3))).collect();
        at_once.into_iter().for_each(|thread| assert_eq!(thread.join().unwrap().statistics(), alone.statistics()));
    });
}

#[test]
fn a_panic_in_sigma_reaches_the_caller_and_harms_nothing() {
    let calls = AtomicUsize::new(0);
    let fragile = |x: f64| if calls.fetch_add(1, Ordering::Relaxed) > 50_000 { panic!("σ gave up") } else { x };
    let before = small(1);
    assert!(std::panic::catch_unwind(|| check(&fragile).run().map(drop).is_ok()).is_err());
    assert_eq!(small(1).statistics(), before.statistics());
}

#[test]
fn the_budget_is_kept() {
    for budget in [1e-9, 0.5, 3.0] {
        let report = check(tanh).tolerance(1e-3).budget(budget).run().unwrap();
        assert!(report.verdict() == Verdict::Inconclusive && report.work() <= budget, "{report}");
        assert_eq!(report.steps().is_empty(), budget == 1e-9);
        assert!(report.to_string().contains("budget"));
    }
}

#[test]
fn cancelling_keeps_the_finished_trials() {
    let mut last = None;
    let stop = |progress: Progress| {
        last = Some(progress);
        if progress.done > 34 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let report = check(tanh).progress(stop).run().unwrap();
    assert_eq!((report.verdict(), report.reason()), (Verdict::Inconclusive, Reason::Cancelled));
    assert_eq!(
        (report.steps().iter().map(|step| step.trials).sum::<usize>(), 48),
        (last.unwrap().done, last.unwrap().total)
    );
    assert!(report.spectrum().is_some() && !report.statistics().is_empty());
}

#[test]
fn the_report_says_what_repeats_it() {
    let report = small(9);
    let text = report.to_string();
    for part in
        ["Equivalent: ", "α = 0.5, β = 0.301405", "tolerance ±30%", "outlier", "seed 9", "24 at N = 48, 12 at N = 96"]
    {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    assert!(text.ends_with(&format!("{}, {}", gep::backend(), report.precision())));
    assert_eq!(format!("{report:#}").lines().count(), text.lines().count() + 36);
    close(report.outliers()[0].seen, report.outliers()[0].predicted, 5.0 * (2.0 * 0.34 / 96.0_f64).sqrt());
}

#[test]
fn bad_options_are_refused() {
    fails!(check(relu).tolerance(0.0).run(), Error::InvalidParameter { .. });
    fails!(check(relu).confidence(99.0).run(), Error::InvalidParameter { .. });
    fails!(check(relu).budget(f64::INFINITY).run(), Error::InvalidParameter { .. });
    fails!(check(relu).trials(1).run(), Error::InvalidParameter { .. });
    fails!(check(relu).sizes([]).run(), Error::Empty { .. });
    fails!(check(relu).sizes([256, 1_000_000]).run(), Error::TooLarge { .. });
    fails!(check(relu).sizes(32..).run(), Error::LimitExceeded { .. });
    fails!(check(f64::ln).run(), Error::NonFiniteFunction { .. });
}
