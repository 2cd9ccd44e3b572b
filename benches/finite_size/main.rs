//! The accuracy of predictions at a setting's own size: `cargo bench --bench finite_size`.
//!
//! The arguments `laws` or `edge`, after `--`, choose one part.

#[path = "../verdicts/cases.rs"]
#[expect(dead_code, reason = "the random functions are for the verdicts")]
mod cases;
mod edge;
mod laws;

use std::ops::RangeInclusive;
use std::process::ExitCode;

use gep::Result;

const LAW_CASES: u64 = 180;
/// This share of the laws must be within the first distance, and all within the second.
const LEAST_SHARE: f64 = 0.9;
const GOOD: f64 = 0.02;
const WORST: f64 = 0.05;

const EDGE_CASES: u64 = 48;
/// They measure a level to 0.4 points.
const NULL_DRAWS: usize = 3000;
const LEVELS: RangeInclusive<f64> = 0.03..=0.08;

/// The least, the median and the greatest of some values.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    [0, values.len() / 2, values.len().saturating_sub(1)].map(|rank| values.get(rank).copied().unwrap_or(f64::NAN))
}

/// Says whether the laws kept their promise.
fn laws() -> Result<bool> {
    let cases = (0..LAW_CASES).map(laws::measure).collect::<Result<Vec<_>>>()?;
    let is_good = |case: &&laws::Distances| case.finite.as_ref().is_ok_and(|&distance| distance <= GOOD);
    for case in cases.iter().filter(|case| !is_good(case)) {
        println!("- {}: {:.3?}", case.name, case.finite);
    }

    println!(
        "\n| Setting | Within {GOOD} | Refused | Median | Worst | Limit law: median | worst |\n|---|---|---|---|---|---|---|"
    );
    for kind in laws::Kind::ALL {
        let of_kind = || cases.iter().filter(|case| case.kind == kind);
        let [_, median, worst] = spread(of_kind().filter_map(|case| case.finite.clone().ok()));
        let [_, limit_median, limit_worst] = spread(of_kind().filter_map(|case| case.limit));
        let good = of_kind().filter(is_good).count();
        let refused = of_kind().filter(|case| case.finite.is_err()).count();
        println!("| {kind:?} | {good} | {refused} | {median:.3} | {worst:.3} | {limit_median:.3} | {limit_worst:.3} |");
    }
    let [.., worst] = spread(cases.iter().filter_map(|case| case.finite.clone().ok()));
    Ok(cases.iter().filter(is_good).count() as f64 >= LEAST_SHARE * cases.len() as f64 && worst <= WORST)
}

/// Says whether every test had its level.
fn edge() -> Result<bool> {
    let cases = (0..EDGE_CASES).map(|index| edge::measure(index, NULL_DRAWS)).collect::<Result<Vec<_>>>()?;
    for case in cases.iter().filter(|case| !LEVELS.contains(&case.level)) {
        println!("- {}: {:.1}%", case.name, 100.0 * case.level);
    }

    println!("\n| Setting | Least level | Median | Greatest |\n|---|---|---|---|");
    for kind in cases::Kind::ALL {
        let levels = spread(cases.iter().filter(|case| case.kind == kind).map(|case| case.level));
        println!("| {kind:?} | {} |", levels.map(|level| format!("{:.1}%", 100.0 * level)).join(" | "));
    }
    Ok(cases.iter().all(|case| LEVELS.contains(&case.level)))
}

fn main() -> Result<ExitCode> {
    let is_named = |part: &str| std::env::args().any(|argument| argument == part);
    let mut all_kept = true;
    if is_named("laws") || !is_named("edge") {
        all_kept &= laws()?;
    }
    if is_named("edge") || !is_named("laws") {
        all_kept &= edge()?;
    }
    Ok(if all_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
