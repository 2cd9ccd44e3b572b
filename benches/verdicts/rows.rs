//! The cases whose verdicts the checker promises. The tests run two seeds of each Wigner case.

use gep::activation::{abs, gelu, relu, sign, tanh};
use gep::hermite::Expansion;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Setting};
use gep::{Entries, EquivalentModel, Error, Goe, Report, Result, Verdict, Wigner, equivalent_model};

use super::cases::BUILT_IN;

/// What a row must give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    /// This verdict at least so many times in 100, and never the opposite one.
    Settles { verdict: Verdict, percent: usize },
    /// Never `NotEquivalent`.
    Slow,
    /// An error that names the infinite variance.
    Diverges,
}

pub struct Row {
    pub name: String,
    pub promise: Promise,
    /// Runs the check with default settings and this seed.
    pub check: Box<dyn Fn(u64) -> Result<Report> + Sync>,
}

impl Promise {
    /// Whether an outcome is one that must never happen.
    pub fn is_broken_by(self, outcome: &Result<Report>) -> bool {
        match (self, outcome.as_ref().map(Report::verdict)) {
            (Self::Diverges, outcome) => !matches!(outcome, Err(Error::NotSquareIntegrable { .. })),
            (_, Err(_)) => true,
            (Self::Slow, Ok(verdict)) => verdict == Verdict::NotEquivalent,
            (Self::Settles { verdict: promised, .. }, Ok(verdict)) => {
                verdict != promised && verdict != Verdict::Inconclusive
            }
        }
    }
}

type Sigma = fn(f64) -> f64;

fn row(name: &str, promise: Promise, sigma: Sigma, entries: Option<Entries>, claim: Option<EquivalentModel>) -> Row {
    let check = move |seed| {
        let ensemble =
            entries.clone().map_or(Goe::new(1024).map(Wigner::from), |entries| Wigner::new(1024, entries))?;
        let check = gep::check(sigma).on(ensemble).seed(seed);
        if let Some(claim) = &claim { check.against(claim.clone()) } else { check }.run()
    };
    Row { name: name.to_owned(), promise, check: Box::new(check) }
}

/// Wigner matrices.
pub fn wigner() -> Result<Vec<Row>> {
    let holds = Promise::Settles { verdict: Verdict::Equivalent, percent: 98 };
    let fails = Promise::Settles { verdict: Verdict::NotEquivalent, percent: 98 };
    let square: Sigma = |x| x * x;
    let he3: Sigma = |x| x * x * x - 3.0 * x;
    let mut rows = Vec::new();

    let others: [(&str, Sigma); 4] =
        [("x²", square), ("cos x", f64::cos), ("3x + 2", |x| 3.0 * x + 2.0), ("a constant", |_| 0.7)];
    let usual = BUILT_IN.into_iter().chain(others);
    rows.extend(usual.map(|(name, sigma)| row(name, holds, sigma, None, None)));
    for entries in [Entries::Uniform, Entries::Laplace, Entries::Rademacher] {
        rows.push(row(&format!("relu on {entries:?} entries"), holds, relu, Some(entries), None));
    }
    for (name, sigma) in [("He₃", he3), ("exp", f64::exp), ("1{x > 4.2}", |x| f64::from(x > 4.2))] {
        rows.push(row(name, Promise::Slow, sigma, None, None));
    }

    for (name, sigma) in [("relu", relu as Sigma), ("tanh", tanh), ("sign", sign), ("He₃", he3)] {
        let shortcut = EquivalentModel::from_expansion(&Expansion::new(sigma, 2)?.truncated(2)?)?;
        rows.push(row(&format!("{name} with β = √2·a₂"), fails, sigma, None, Some(shortcut)));
    }
    let (of_tanh, of_relu) = (equivalent_model(tanh)?, equivalent_model(relu)?);
    let (alpha, beta) = (of_tanh.alpha(), of_tanh.beta());
    for (name, alpha, beta) in
        [("α and β swapped", beta, alpha), ("−α", -alpha, beta), ("α and β 3% too large", 1.03 * alpha, 1.03 * beta)]
    {
        rows.push(row(&format!("tanh with {name}"), fails, tanh, None, Some(EquivalentModel::new(0.0, alpha, beta)?)));
    }
    rows.extend([
        row("relu with mean 0.2", fails, relu, None, Some(EquivalentModel::new(0.2, of_relu.alpha(), of_relu.beta())?)),
        row("relu on Uniform entries, Gaussian coefficients", fails, relu, Some(Entries::Uniform), Some(of_relu)),
        row(
            "x² on Rademacher entries, Gaussian coefficients",
            fails,
            square,
            Some(Entries::Rademacher),
            Some(equivalent_model(square)?),
        ),
        row(
            "x² on Student entries with 3 degrees of freedom",
            Promise::Diverges,
            square,
            Some(Entries::StudentT { freedom: 3.0 }),
            None,
        ),
    ]);
    Ok(rows)
}

/// Functions with a large quadratic part, on inputs with a skewed spectrum. Those converge slowest.
pub fn slow() -> Result<Vec<Row>> {
    let projection: Vec<f64> = (0..1000).map(|rank| f64::from(rank < 100)).collect();
    let mut rows = slow_rows("a kernel, n/d = 8", InnerProductKernel::new(Data::gaussian(1024, 128)?)?);
    rows.extend(slow_rows("a projection of rank N/10", Invariant::new(&projection)?));
    rows.extend(slow_rows("features, n : d : p = 8 : 1 : 16", RandomFeatures::new(Data::gaussian(1024, 128)?, 2048)?));
    Ok(rows)
}

fn slow_rows(place: &str, setting: impl Setting + Clone + 'static) -> Vec<Row> {
    let functions: [(&str, Sigma); 4] = [("relu", relu), ("gelu", gelu), ("abs", abs), ("x²", |x| x * x)];
    let row = |(name, sigma): (&str, Sigma)| {
        let setting = setting.clone();
        Row {
            name: format!("{name} on {place}"),
            promise: Promise::Settles { verdict: Verdict::Equivalent, percent: 90 },
            check: Box::new(move |seed| gep::check(sigma).on(&setting).seed(seed).run()),
        }
    };
    functions.into_iter().map(row).collect()
}
