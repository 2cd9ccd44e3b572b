//! Figures, from the data to the SVG document.

use gep::plot::{self, Series};
use gep::{Law, Result, Spectrum, prelude::*};

use super::{Bench, rng};

pub fn figures(bench: &mut Bench, size: usize) -> Result<()> {
    let law = Law::semicircle(1.0)?;
    let draws: Vec<f64> = (&law).sample_iter(rng()).take(10 * size).collect();
    let esd = Spectrum::from_eigenvalues(&draws)?;
    let model = gep::equivalent_model(|x| x)?;
    let wave = |phase: usize, points: usize| {
        let point = |index: usize| (index as f64, (phase as f64 + 10.0 * index as f64 / points as f64).sin());
        Series::curve(&format!("wave {phase}"), (0..points).map(point))
    };

    bench.time("plot::model, eigenvalues", 10 * size, || Ok(plot::model(&esd, &model)?.to_svg()));
    bench.time("plot::spectrum, bins", size, || Ok(plot::spectrum(&esd, &[("law", &law)])?.bins(size).to_svg()));
    bench.time("plot::curves, points", 10 * size, || Ok(plot::curves("x", "y", [wave(0, 10 * size)]).to_svg()));
    bench.time("plot::curves, series", size / 30, || {
        Ok(plot::curves("x", "y", (0..size / 30).map(|phase| wave(phase, 100))).to_svg())
    });
    Ok(())
}
