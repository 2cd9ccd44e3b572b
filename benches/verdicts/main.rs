//! The checker's error rates: `cargo bench --bench verdicts`, or with `-- 10` for 10 seeds a row instead of 100.

mod rows;

use std::process::ExitCode;
use std::time::Instant;

use gep::{Report, Verdict};
use rows::Promise;

fn main() -> gep::Result<ExitCode> {
    let seeds: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100);
    let mut all_kept = true;
    println!("Seeds 0 to {}, on {}\n", seeds.saturating_sub(1), gep::backend());
    println!("| Case | `Equivalent` | `NotEquivalent` | `Inconclusive` | Error | Promise |\n|---|---|---|---|---|---|");
    let start = Instant::now();
    for row in rows::rows()? {
        let outcomes: Vec<_> = (0..seeds as u64).map(&row.check).collect();
        let count =
            |verdict| outcomes.iter().filter(|outcome| outcome.as_ref().ok().map(Report::verdict) == verdict).count();
        let is_settled =
            if let Promise::Settles(verdict) = row.promise { 100 * count(Some(verdict)) >= 98 * seeds } else { true };
        let is_kept = is_settled && !outcomes.iter().any(|outcome| row.promise.is_broken_by(outcome));
        let counts =
            [Some(Verdict::Equivalent), Some(Verdict::NotEquivalent), Some(Verdict::Inconclusive), None].map(count);
        let counts = counts.map(|count| count.to_string()).join(" | ");
        println!("| {} | {counts} | {} |", row.name, if is_kept { "kept" } else { "BROKEN" });
        all_kept &= is_kept;
    }
    println!("\nTook {:.0?}", start.elapsed());
    Ok(if all_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
