//! Refutes the shortcut β = √2·a₂ for ReLU. Writes `refutation.svg` and `expansion.svg`.

mod common;

use gep::{EquivalentModel, Verdict, activation::relu, hermite::Expansion, plot};

fn main() -> gep::Result<()> {
    let expansion = Expansion::new(relu, 8)?;
    let quadratic = expansion.truncated(2)?;
    plot::expansion(relu, &quadratic).title("ReLU").beside(plot::expansion(relu, &expansion)).save("expansion.svg")?;

    let claim = EquivalentModel::from_expansion(&quadratic)?;
    let report = gep::check(relu).against(claim).sizes([128, 256, 512, 1024]).progress(common::progress_bar()).run()?;
    println!("{report}");
    assert_eq!(report.verdict(), Verdict::NotEquivalent);
    plot::report(&report)?.save("refutation.svg")
}
