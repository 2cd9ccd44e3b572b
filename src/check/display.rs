//! A report as a table.

use std::fmt;
use std::mem::discriminant;

use super::{Quantity, Reason, Report, Statistic, Verdict};
use crate::linalg::MAX_SIZE;
use crate::number::Number;
use crate::setting::Convergence;

/// What to do about a spectrum that converges too slowly.
const ADVICE: &str =
    "rare large entries or few input directions are the usual cause, and a wider tolerance may still be met";

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Equivalent => "Equivalent",
            Self::NotEquivalent => "NotEquivalent",
            Self::Inconclusive => "Inconclusive",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WithinTolerance => write!(f, "every gap is within the tolerance"),
            Self::BeyondTolerance { quantity } => write!(f, "a gap is beyond the tolerance ({quantity})"),
            Self::SlowConvergence { size } if *size > MAX_SIZE => write!(
                f,
                "the spectrum converges too slowly for any budget: it needs N near {}, beyond the largest dense matrix; {ADVICE}",
                Number::new(*size as f64, 1)
            ),
            Self::OutOfReach => write!(f, "no matrix that can be drawn is near enough to its limit; {ADVICE}"),
            Self::SlowConvergence { size } => {
                write!(f, "the spectrum converges too slowly for the budget; N = {size} should settle it")
            }
            Self::TooSmall => {
                write!(f, "the one size that can be drawn is too small for this tolerance; enlarge either")
            }
            Self::BudgetSpent => write!(f, "the budget ended before the gaps were known well enough; raise it"),
            Self::Cancelled => write!(f, "the run was cancelled"),
        }
    }
}

fn percent(share: f64) -> String {
    if share.abs() < 10.0 { format!("{:+.2}%", 100.0 * share) } else { format!("{:+.1e}%", 100.0 * share) }
}

/// Whether a short report shows only the worse of two statistics.
fn is_same_kind(a: &Statistic, b: &Statistic) -> bool {
    !matches!(a.quantity, Quantity::Named(_)) && discriminant(&a.quantity) == discriminant(&b.quantity)
}

impl Report {
    /// Of each kind of statistic, the one that refutes most clearly, or else the one that reaches furthest out.
    fn worst_statistics<'a>(&'a self) -> Vec<&'a Statistic> {
        let kinds = self.statistics().chunk_by(is_same_kind);
        let worst = |kind: &'a [Statistic]| {
            let refuting = kind.iter().filter(|statistic| statistic.least_magnitude() > self.tolerance());
            let clearest = refuting.max_by(|a, b| a.least_magnitude().total_cmp(&b.least_magnitude()));
            clearest.or_else(|| kind.iter().max_by(|a, b| a.greatest_magnitude().total_cmp(&b.greatest_magnitude())))
        };
        kinds.filter_map(worst).collect()
    }

    fn write_statistics(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let statistics = if f.alternate() { self.statistics().iter().collect() } else { self.worst_statistics() };
        if statistics.is_empty() {
            return Ok(());
        }
        let (heading, sign) = match self.convergence() {
            Convergence::FixedSize => ("at this size", ""),
            Convergence::Limit { .. } if f.alternate() => ("as N → ∞", "±"),
            Convergence::Limit { .. } => ("worst as N → ∞", "±"),
        };
        let interval = format!("{}% interval", Number::new(100.0 * self.confidence(), 9));
        writeln!(
            f,
            "\n  {heading:<24}{:>9}   {interval:<22}tolerance {sign}{}%",
            "gap",
            Number::new(100.0 * self.tolerance(), 4)
        )?;
        for statistic in statistics {
            let state = match self.tolerance() {
                tolerance if statistic.greatest_magnitude() <= tolerance => "within",
                tolerance if statistic.least_magnitude() > tolerance => "BEYOND",
                _ => "across",
            };
            let interval = format!("[{}, {}]", percent(statistic.low), percent(statistic.high));
            writeln!(f, "  {:<24}{:>9}   {interval:<21} {state}", statistic.quantity, percent(statistic.gap))?;
        }
        Ok(())
    }

    fn write_evidence(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(step) = self.steps().last() else { return Ok(()) };
        let Some((ks, wasserstein)) = self.ks_distance().zip(self.wasserstein_distance()) else { return Ok(()) };
        writeln!(f, "\n  {:<24}{:<24}predicted", format!("at N = {}", step.size), "seen")?;
        for moment in self.moments() {
            writeln!(f, "  moment {:<17}{:<23} {}", moment.order, moment.seen, Number::new(moment.predicted, 5))?;
        }
        for outlier in self.outliers() {
            writeln!(
                f,
                "  {:<24}{:<23} {}",
                "outlier",
                Number::new(outlier.seen, 5),
                Number::new(outlier.predicted, 5)
            )?;
        }
        writeln!(
            f,
            "\n  one draw  Kolmogorov distance {}, Wasserstein distance {}",
            Number::new(ks, 2),
            Number::new(wasserstein, 2)
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.verdict(), self.reason())?;
        if let Some(diagnosis) = self.diagnosis() {
            writeln!(f, "  cause     {diagnosis}")?;
        }
        if self.tests_model {
            writeln!(f, "  model     {}", self.model().coefficients().summary(6))?;
        }
        if let Some(method) = self.method {
            writeln!(f, "  method    {method}")?;
        }
        self.write_statistics(f)?;
        self.write_evidence(f)?;
        if let Convergence::Limit { rate, .. } = self.convergence() {
            write!(f, "  rate      extrapolated as N^-{rate}")?;
            if let Some(seen) = self.observed_rate() {
                write!(f, "; one draw's gap went as N^{}", Number::new((-100.0 * seen).round() / 100.0, 3))?;
            }
            writeln!(f)?;
        }
        if let Some(gap) = self.gap_at_own_size() {
            writeln!(f, "  own size  at N = {} the matrix is {:.1}% from its limit", self.own_size, 100.0 * gap)?;
        }
        let steps: Vec<_> = self.steps().iter().map(|step| format!("{} at N = {}", step.trials, step.size)).collect();
        let steps = if steps.is_empty() { "none".to_owned() } else { steps.join(", ") };
        write!(
            f,
            "  run       seed {}; trials: {steps}; back end: {}, {}",
            self.seed(),
            self.backend(),
            self.precision()
        )
    }
}
