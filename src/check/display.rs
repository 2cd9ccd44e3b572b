//! A report as a table.

use std::fmt;
use std::mem::discriminant;

use super::{Quantity, Reason, Report, Statistic, Verdict};
use crate::number::Number;
use crate::setting::Convergence;

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Equivalent => "Equivalent",
            Self::NotEquivalent => "NotEquivalent",
            Self::Inconclusive => "Inconclusive",
        })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantile { percent } => f.pad(&format!("{percent}% quantile of Y")),
            Self::ResidualQuantile { percent } => f.pad(&format!("{percent}% quantile of Y − αX")),
            Self::CrossMoment => f.pad("tr XY/N"),
            Self::Mean => f.pad("mean of the entries"),
            Self::KolmogorovDistance => f.pad("Kolmogorov distance"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WithinTolerance => write!(f, "every gap is within the tolerance"),
            Self::BeyondTolerance { quantity } => write!(f, "a gap is beyond the tolerance ({quantity})"),
            Self::SlowConvergence { size } => {
                write!(f, "the spectrum converges too slowly for the budget; N = {size} should settle it")
            }
            Self::BudgetSpent => write!(f, "the budget ended before the gaps were known well enough; raise it"),
            Self::Cancelled => write!(f, "the run was cancelled"),
        }
    }
}

fn percent(share: f64) -> String {
    if share.abs() < 10.0 { format!("{:+.2}%", 100.0 * share) } else { format!("{:+.1e}%", 100.0 * share) }
}

impl Report {
    /// Of each kind of statistic, the one that is furthest out.
    fn worst_statistics(&self) -> Vec<&Statistic> {
        let kinds = self.statistics().chunk_by(|a, b| discriminant(&a.quantity) == discriminant(&b.quantity));
        let severity = |statistic: &Statistic| match statistic.least_size() {
            refuted if refuted > self.tolerance() => (1, refuted),
            _ => (0, statistic.greatest_size()),
        };
        let is_worse =
            |a: &&Statistic, b: &&Statistic| severity(a).partial_cmp(&severity(b)).unwrap_or(std::cmp::Ordering::Equal);
        kinds.filter_map(|kind| kind.iter().max_by(is_worse)).collect()
    }

    fn write_statistics(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let statistics = if f.alternate() { self.statistics().iter().collect() } else { self.worst_statistics() };
        if statistics.is_empty() {
            return Ok(());
        }
        let (heading, sign) = match self.convergence() {
            Convergence::FixedSize => ("against the twin", ""),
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
                tolerance if statistic.greatest_size() <= tolerance => "within",
                tolerance if statistic.least_size() > tolerance => "BEYOND",
                _ => "across",
            };
            let interval = format!("[{}, {}]", percent(statistic.low), percent(statistic.high));
            writeln!(f, "  {:<24}{:>9}   {interval:<21} {state}", statistic.quantity, percent(statistic.gap))?;
        }
        Ok(())
    }

    fn write_evidence(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(step), Some(ks), Some(wasserstein)) =
            (self.steps().last(), self.ks_distance(), self.wasserstein_distance())
        else {
            return Ok(());
        };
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
        let twin =
            if self.convergence() == Convergence::FixedSize { "the setting's Gaussian twin; σ has " } else { "" };
        writeln!(f, "  model     {twin}{}", self.model().coefficients(6))?;
        self.write_statistics(f)?;
        self.write_evidence(f)?;
        match self.convergence() {
            Convergence::FixedSize => writeln!(
                f,
                "  rate      none: fixed data has no limit, so it is compared at its own size, with the twin and not the law"
            )?,
            Convergence::Limit { rate, .. } => {
                let seen = self.observed_rate().map_or(String::new(), |rate| {
                    format!("; one draw's gap went as N^{}", Number::new((-100.0 * rate).round() / 100.0, 3))
                });
                writeln!(f, "  rate      extrapolated as N^-{rate}{seen}")?;
            }
        }
        let steps: Vec<_> = self.steps().iter().map(|step| format!("{} at N = {}", step.trials, step.size)).collect();
        let steps = if steps.is_empty() { "none".to_owned() } else { steps.join(", ") };
        write!(f, "  run       seed {}; trials: {steps}; back end: {}", self.seed(), self.backend())
    }
}
