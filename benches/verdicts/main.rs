//! The checker's error rates: `cargo bench --bench verdicts`.
//!
//! Arguments after `--` choose a part (`wigner`, `slow`, `sweep` or `structure`). `only=TEXT` picks rows by name, `seeds=N` sets
//! the seeds of the fixed cases, and `budget=W` the budget of each check of the sweep.

mod cases;
mod networks;
mod pairs;
mod profiles;
mod rows;
mod structure;
mod sweep;

use std::process::ExitCode;
use std::time::Instant;

use cases::{Kind, Named};
use gep::{Report, Result, Verdict};
use rows::{Promise, Row};
use sweep::Case;

const TRUE_MODELS: u64 = 180;
const FALSE_CLAIMS: u64 = 80;
/// The share of the true models with a limit whose intervals must all hold 0.
const LEAST_COVERAGE: f64 = 0.97;
const VERDICTS: [Verdict; 3] = [Verdict::Equivalent, Verdict::NotEquivalent, Verdict::Inconclusive];

/// The value of the argument `name=value`.
fn argument<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::args().find_map(|argument| argument.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

fn count<'a>(reports: impl IntoIterator<Item = &'a Report>, verdict: Verdict) -> usize {
    reports.into_iter().filter(|report| report.verdict() == verdict).count()
}

/// The three counts of verdicts, as cells of a table.
fn cells(reports: &[&Report]) -> String {
    VERDICTS.map(|verdict| count(reports.iter().copied(), verdict).to_string()).join(" | ")
}

/// Runs each row on some seeds, and says whether all kept their promise.
fn fixed_cases(rows: Vec<Row>, seeds: u64) -> bool {
    println!("\nSeeds 0 to {}\n", seeds.saturating_sub(1));
    println!("| Case | `Equivalent` | `NotEquivalent` | `Inconclusive` | Error |\n|---|---|---|---|---|");
    let mut all_kept = true;
    let wanted: String = argument("only").unwrap_or_default();
    for row in rows.into_iter().filter(|row| row.name.contains(&wanted)) {
        let outcomes: Vec<_> = (0..seeds).map(&row.check).collect();
        let reports: Vec<&Report> = outcomes.iter().flatten().collect();
        let is_settled = match row.promise {
            Promise::Settles { verdict, percent } => {
                100 * count(reports.iter().copied(), verdict) >= percent * outcomes.len()
            }
            Promise::Slow | Promise::Diverges => true,
        };
        let is_kept = is_settled && !outcomes.iter().any(|outcome| row.promise.is_broken_by(outcome));
        let flag = if is_kept { "" } else { " BROKEN" };
        println!("| {} | {} | {} |{flag}", row.name, cells(&reports), outcomes.len() - reports.len());
        all_kept &= is_kept;
    }
    all_kept
}

/// Checks some random cases, lists those without the `right` verdict, and counts the verdicts by setting.
fn random_cases(cases: impl Iterator<Item = Result<Case>>, right: Verdict) -> Result<Vec<(Kind, Report)>> {
    let mut outcomes = Vec::new();
    for (index, case) in cases.enumerate() {
        let case = case?;
        let report = case.check(argument("budget"))?;
        if report.verdict() != right {
            println!("- {index}, {}: {:?}", case.name, report.reason());
        }
        outcomes.push((case.kind, report));
    }

    println!("\n| Setting | `Equivalent` | `NotEquivalent` | `Inconclusive` |\n|---|---|---|---|");
    for kind in Kind::ALL {
        let reports: Vec<&Report> =
            outcomes.iter().filter(|outcome| outcome.0 == kind).map(|outcome| &outcome.1).collect();
        println!("| {kind:?} | {} |", cells(&reports));
    }
    Ok(outcomes)
}

/// Says whether no verdict was wrong, and the intervals covered the truth often enough.
fn sweep() -> Result<bool> {
    println!("\nTrue models\n");
    let true_models = random_cases((0..TRUE_MODELS).map(Case::true_model), Verdict::Equivalent)?;
    // Given rows have no limit. Their gap from the twin is not 0, and can pass the tolerance, so they are only listed.
    let with_limit = || true_models.iter().filter(|outcome| outcome.0 != Kind::GivenRows).map(|outcome| &outcome.1);
    let with_intervals: Vec<&Report> = with_limit().filter(|report| !report.statistics().is_empty()).collect();
    let covering = with_intervals.iter().filter(|report| sweep::covers_zero(report)).count();
    println!("\nAll intervals hold 0 in {covering} of the {} reports with intervals for a limit", with_intervals.len());

    println!("\nFalse claims\n");
    let false_claims = random_cases((0..FALSE_CLAIMS).map(Case::false_claim), Verdict::NotEquivalent)?;
    let refuted = count(with_limit(), Verdict::NotEquivalent);
    let confirmed = count(false_claims.iter().map(|outcome| &outcome.1), Verdict::Equivalent);
    Ok(refuted + confirmed == 0 && covering as f64 >= LEAST_COVERAGE * with_intervals.len() as f64)
}

/// Runs the random networks, profiles and pairs, and says whether no verdict was wrong.
fn structure() -> bool {
    let wanted: String = argument("only").unwrap_or_default();
    let mut table =
        String::from("| Cases | `Equivalent` | `NotEquivalent` | `Inconclusive` | Error |\n|---|---|---|---|---|");
    let mut all_kept = true;
    for group in structure::GROUPS.iter().filter(|group| group.name.contains(&wanted)) {
        let mut reports = Vec::new();
        for index in 0..group.cases {
            match (group.check)(index) {
                Ok(Named { name, value: report }) => {
                    if report.verdict() != group.right {
                        println!("- {}, {index}, {name}: {:?}, {:?}", group.name, report.verdict(), report.reason());
                        all_kept &= report.verdict() == Verdict::Inconclusive;
                    }
                    reports.push(report);
                }
                Err(error) => println!("- {}, {index}: {error}", group.name),
            }
        }
        let errors = group.cases - reports.len() as u64;
        table += &format!("\n| {} | {} | {errors} |", group.name, cells(&reports.iter().collect::<Vec<_>>()));
    }
    println!("\n{table}");
    all_kept
}

fn main() -> Result<ExitCode> {
    const PARTS: [&str; 4] = ["wigner", "slow", "sweep", "structure"];
    let is_named = |part: &str| std::env::args().any(|argument| argument == part);
    let wants = |part: &str| is_named(part) || !PARTS.into_iter().any(is_named);

    println!("On {}", gep::backend());
    let start = Instant::now();
    let mut all_kept = true;
    if wants("wigner") {
        all_kept &= fixed_cases(rows::wigner()?, argument("seeds").unwrap_or(100));
    }
    if wants("slow") {
        all_kept &= fixed_cases(rows::slow()?, argument("seeds").unwrap_or(20));
    }
    if wants("sweep") {
        all_kept &= sweep()?;
    }
    if wants("structure") {
        all_kept &= structure();
    }
    println!("\nTook {:.0?}", start.elapsed());
    Ok(if all_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
