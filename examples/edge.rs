//! A spike too weak to see in a histogram, found by the p-value of the largest eigenvalue. Writes `edge.svg`.

use gep::plot::{self, Series};
use gep::setting::Spiked;
use gep::{Entries, Result, Wigner, activation::tanh, prelude::*, rand::rngs::ChaCha8Rng};

const SIZE: usize = 1000;
/// The signal's strength, over the threshold at which an eigenvalue leaves the bulk as N → ∞.
const STRENGTH: f64 = 1.3;
const NULL_DRAWS: usize = 100;

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let noise = Wigner::new(SIZE, Entries::Gaussian)?;
    let null_law = noise.top_eigenvalue(tanh, &mut rng)?;

    let spiked = |strength| Spiked::new(Entries::Gaussian, Entries::Rademacher, strength);
    let threshold = spiked(1.0)?.predict(tanh)?.threshold;
    let spectrum = spiked(STRENGTH * threshold)?.sample(tanh, SIZE, &mut rng)?.matrix.spectrum()?;
    let seen = spectrum.quantile(1.0);
    let p_value = null_law.p_value(seen);
    println!(
        "the largest eigenvalue is {seen:.4}, and noise stays below {:.4} 95 times in 100",
        null_law.quantile(0.95)
    );
    println!("p = {p_value:.1e}; the mean spacing ratio is {:.3}", spectrum.mean_spacing_ratio()?);

    // The share of null draws that reach each of their own values.
    let mut null_tops = Vec::new();
    for _ in 0..NULL_DRAWS {
        null_tops.push(noise.sample_nonlinear(tanh, &mut rng)?.spectrum()?.quantile(1.0));
    }
    null_tops.sort_by(f64::total_cmp);
    let shares = null_tops.iter().enumerate().map(|(rank, &top)| (top, 1.0 - rank as f64 / NULL_DRAWS as f64));

    let low = null_tops[0];
    let high = seen.max(null_tops[NULL_DRAWS - 1]);
    let grid = (0..=200).map(|step| low + (high - low) * f64::from(step) / 200.0);
    let series = [
        Series::curve("Tracy–Widom at this size", grid.map(|x| (x, null_law.p_value(x)))),
        Series::points("noise alone", shares),
        Series::points("with the spike", [(seen, p_value)]),
    ];
    let tail = plot::curves("largest eigenvalue", "p-value", series).log_y().title(&format!("p = {p_value:.0e}"));
    let law = noise.finite_law(tanh)?;
    plot::spectrum(&spectrum, &[("noise alone", &law)])?.title("tanh of a spiked matrix").beside(tail).save("edge.svg")
}
