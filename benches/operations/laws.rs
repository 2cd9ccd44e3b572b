//! Laws and spectra: their values, their free maps and their distances.

use std::hint::black_box;

use gep::activation::{gelu, tanh};
use gep::setting::{Data, RandomFeatures};
use gep::{Complex64, Goe, Law, Result, Spectrum, TracyWidom, prelude::*};

use super::{Bench, rng};

fn values(bench: &mut Bench, name: &str, law: &Law) -> Result<()> {
    let x = law.quantile(0.7);
    let draws: Vec<f64> = law.sample_iter(rng()).take(500).collect();
    let esd = Spectrum::from_eigenvalues(&draws)?;

    bench.time("Law::pdf", name, || Ok(law.pdf(black_box(x))));
    bench.time("Law::cdf", name, || Ok(law.cdf(black_box(x))));
    bench.time("Law::quantile", name, || Ok(law.quantile(black_box(0.3))));
    bench.time("Law::moment", name, || Ok(law.moment(black_box(4))));
    bench.time("Law::stieltjes", name, || Ok(law.stieltjes(Complex64::new(black_box(x), 0.01))));
    bench.time("Law::expectation", name, || law.expectation(f64::cos));
    bench.time("ks_distance of 500", name, || Ok(esd.ks_distance(law)));
    bench.time("wasserstein_distance of 500", name, || Ok(esd.wasserstein_distance(law)));
    Ok(())
}

pub fn of_each_kind(bench: &mut Bench) -> Result<()> {
    let features = RandomFeatures::new(Data::gaussian(300, 100)?, 600)?;
    let wishart = Law::marchenko_pastur(0.5)?;

    values(bench, "semicircle", &Law::semicircle(1.0)?)?;
    values(bench, "push-forward", &Law::spectral(gelu)?)?;
    values(bench, "features", &features.equivalent_model(tanh)?.law())?;
    values(bench, "free sum", &wishart.add_free(&wishart)?)
}

/// The spectrum of one matrix, and the laws that are made from its eigenvalues as atoms.
pub fn of_spectrum(bench: &mut Bench, size: usize) -> Result<()> {
    let esd = Goe::new(size)?.sample(&mut rng()).spectrum()?;
    let pooled = Spectrum::pooled([&esd; 10])?;
    let smooth = esd.law().add_semicircle(0.1)?;
    let wishart = Law::marchenko_pastur(0.5)?;

    bench.time("histogram", size, || esd.histogram(50));
    bench.time("smoothed_density", size, || esd.smoothed_density(0.3, 0.05));
    bench.time("mean_spacing_ratio, 10 trials", size, || pooled.mean_spacing_ratio());
    bench.time("add_semicircle", size, || esd.law().add_semicircle(0.1));
    bench.time("add_marchenko_pastur", size, || esd.law().add_marchenko_pastur(0.1, 0.5));
    bench.time("add_free, atoms", size, || esd.law().add_free(&wishart));
    bench.time("Law::ks_distance, atoms", size, || Ok(smooth.ks_distance(&wishart)));
    bench.time("Law::wasserstein_distance, atoms", size, || Ok(smooth.wasserstein_distance(&wishart)));
    bench.time("stored and loaded, 10 trials", size, || {
        let text = serde_json::to_string(&pooled).map_err(gep::Error::other)?;
        serde_json::from_str::<Spectrum>(&text).map_err(gep::Error::other)
    });
    values(bench, &format!("{size} atoms"), &smooth)
}

/// A free sum with this many bands. It is tabulated as any law from equations is.
pub fn of_bands(bench: &mut Bench, bands: usize) -> Result<()> {
    let atoms = Law::empirical(&(0..bands).map(|atom| atom as f64).collect::<Vec<_>>())?;
    let narrow = Law::marchenko_pastur(0.5)?.affine(0.1, 0.0)?;
    let sum = atoms.add_free(&narrow)?;
    let shifted = sum.affine(1.0, 0.01)?;

    bench.time("add_free, bands", bands, || atoms.add_free(&narrow));
    bench.time("Law::ks_distance, bands", bands, || Ok(sum.ks_distance(&shifted)));
    bench.time("Law::wasserstein_distance, bands", bands, || Ok(sum.wasserstein_distance(&shifted)));
    Ok(())
}

pub fn largest_eigenvalue(bench: &mut Bench) -> Result<()> {
    let law = TracyWidom::new(1)?;
    for x in [2.0, 20.0] {
        bench.time("TracyWidom::sf", x, || Ok(law.sf(black_box(x))));
    }
    for digits in [2, 20] {
        bench.time("TracyWidom::quantile, digits", digits, || Ok(law.quantile(black_box(0.1_f64.powi(digits)))));
    }
    Ok(())
}
