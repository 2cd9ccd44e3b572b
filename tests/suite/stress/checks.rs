//! The checker: its options, its claims, and the settings that it runs on.

use gep::activation::relu;
use gep::check::Check;
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures};
use gep::{EquivalentModel, Goe, Law, Report, Verdict};
use proptest::array::uniform3;

use super::draws::{coefficients, hostile, parameter, size};
use super::tally::{Tally, stress};

/// The least sizes that the checker takes, and a budget of some fifteen trials at them.
const SIZES: [usize; 2] = [32, 40];
const BUDGET: f64 = 0.005;
/// The same for other settings. Features have no statistics below a rank of 64.
const SETTING_SIZES: [usize; 2] = [64, 72];
const SETTING_BUDGET: f64 = 0.012;
/// The work may exceed the budget by this share.
const BUDGET_ROUNDING: f64 = 1e-9;

/// The cheapest check of a scaled ReLU that still computes statistics.
fn small_check(scale: f64) -> Check<'static, impl Fn(f64) -> f64 + Sync, Goe> {
    gep::check(move |x| scale * relu(x)).sizes(SIZES).trials(2).budget(BUDGET)
}

/// A check often gives a report with trials and statistics, and any report is sound. It gives the verdict.
fn exercise(tally: Tally, result: gep::Result<Report>, budget: f64) -> Option<Verdict> {
    let report = tally.ok(result)?;
    tally.often(report.steps().iter().any(|step| step.trials >= 2));
    tally.often(!report.statistics().is_empty());

    assert!(report.work() <= budget * (1.0 + BUDGET_ROUNDING), "{report}");
    assert!(report.to_string().starts_with(&report.verdict().to_string()), "{report}");
    assert!(report.statistics().iter().all(|statistic| statistic.low <= statistic.high), "{report:#}");
    assert!(report.verdict() == Verdict::Inconclusive || !report.statistics().is_empty(), "{report}");
    Some(report.verdict())
}

/// All cases share the checker's default seed, and so their matrices. A false alarm is as rare as in a few checks.
#[test]
fn no_option_refutes_a_true_model() {
    let strategy = (hostile(), hostile(), parameter(0.9..1.0), size(), parameter(0.0..BUDGET));

    stress(150, strategy, |tally, (scale, tolerance, confidence, count, budget)| {
        let check = || small_check(scale);
        // A large budget is no hostile input: the check is then meant to take long.
        let budget = if budget.is_finite() { budget.min(BUDGET) } else { budget };
        // The small counts are all below the least size.
        let size = count.saturating_add(SIZES[0] - 2);

        let verdicts = [
            exercise(tally.of("a tolerance"), check().tolerance(tolerance).run(), BUDGET),
            exercise(tally.of("a confidence"), check().confidence(confidence).run(), BUDGET),
            exercise(tally.of("a number of trials"), check().trials(count).run(), BUDGET),
            exercise(tally.of("a size"), check().sizes([size]).run(), BUDGET),
            exercise(tally.of("a budget"), check().budget(budget).run(), budget),
        ];
        assert!(!verdicts.contains(&Some(Verdict::NotEquivalent)), "{verdicts:?}");
    });
}

#[test]
fn claimed_coefficients() {
    stress(150, (hostile(), coefficients()), |tally, (scale, coefficients)| {
        let Some(claim) = tally.ok(EquivalentModel::from_coefficients(coefficients)) else { return };
        exercise(tally, small_check(scale).against(claim).run(), BUDGET);
    });
}

#[test]
fn claimed_laws() {
    stress(150, (hostile(), uniform3(hostile())), |tally, (scale, [a, b, c])| {
        let laws = [
            ("a semicircle", Law::semicircle(a)),
            ("a Marchenko–Pastur law", Law::marchenko_pastur(a)),
            ("an empirical law", Law::empirical(&[a, b, c])),
        ];
        for (subject, law) in laws {
            let tally = tally.of(subject);
            let Some(law) = tally.ok(law) else { continue };
            exercise(tally, small_check(scale).against(law).run(), BUDGET);
        }
    });
}

#[test]
fn boxed_settings() {
    fn boxed(setting: impl Setting + 'static) -> Box<dyn Setting> {
        Box::new(setting)
    }

    stress(50, (hostile(), parameter(0.5..2.0)), |tally, (scale, spread)| {
        let size = SETTING_SIZES[0];
        let rows = Array2::from_shape_fn((size, size), |(i, j)| spread * (((i + 1) * (j + 1)) as f64).sin());
        let white = || Data::gaussian(size, 2 * size);
        let features = |data| RandomFeatures::new(data, size).map(boxed);

        let settings = [
            ("an invariant matrix", Invariant::new(&[-spread, spread]).map(boxed)),
            ("a kernel", white().and_then(InnerProductKernel::new).map(boxed)),
            ("features of white data", white().and_then(features)),
            ("features of given rows", Data::from_rows(&rows).and_then(features)),
        ];
        for (subject, setting) in settings {
            let tally = tally.of(subject);
            let Some(setting) = tally.ok(setting) else { continue };

            let check = small_check(scale).on(setting).sizes(SETTING_SIZES).budget(SETTING_BUDGET);
            exercise(tally, check.run(), SETTING_BUDGET);
        }
    });
}
