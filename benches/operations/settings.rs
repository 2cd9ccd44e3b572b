//! Wigner and invariant matrices, kernels and features.

use gep::activation::{relu, sign, tanh};
use gep::learning::Ridge;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Spiked, TopEigenvalue};
use gep::{Entries, Goe, Precision, Result, prelude::*};

use super::{Bench, rng, rows};

pub fn settings(bench: &mut Bench, size: usize) -> Result<()> {
    let given = RandomFeatures::new(Data::from_rows(&rows(size, size / 8))?, size)?;
    let data = Data::gaussian(size, size / 2)?;
    let features = RandomFeatures::new(data.clone(), 2 * size)?;
    let invariant = Invariant::new(&[-1.0, 1.0].repeat(size / 2))?;
    let spiked = Spiked::new(Entries::Gaussian, Entries::Rademacher, 2.0)?;
    let goe = Goe::new(size)?;

    bench.time("simulate, 4 trials", size, || gep::simulate(tanh).on(&goe).trials(4).run());
    bench.time("simulate, 4 trials in single precision", size, || {
        gep::simulate(tanh).on(&goe).trials(4).precision(Precision::Single).run()
    });
    bench.time("Setting::sample_spectrum", size, || features.sample_spectrum(relu, Precision::Double, &mut rng()));
    bench.time("expected_kernel, relu", size, || given.expected_kernel(relu));
    bench.time("expected_kernel, sign", size, || given.expected_kernel(sign));
    bench.time("model of given rows", size, || given.equivalent_model(relu));
    bench.time("ridge", size, || features.equivalent_model(relu)?.ridge(Ridge::new(0.1)));
    bench.time("simulate_ridge", size, || features.simulate_ridge(relu, Ridge::new(0.1), &mut rng()));
    bench.time("RandomFeatures", size, || features.sample_nonlinear(relu, &mut rng()));
    bench.time("sample_features", size, || features.sample_features(relu, &mut rng()));
    bench
        .time("InnerProductKernel", size, || InnerProductKernel::new(data.clone())?.sample_nonlinear(relu, &mut rng()));
    bench.time("Invariant", size, || invariant.sample_nonlinear(relu, &mut rng()));
    bench.time("Spiked", size, || spiked.sample(tanh, size, &mut rng()));
    Ok(())
}

pub fn at_own_size(bench: &mut Bench, size: usize) -> Result<()> {
    let goe = Goe::new(size)?;
    let invariant = Invariant::new(&(0..size).map(|rank| rank as f64 / size as f64).collect::<Vec<_>>())?;
    let kernel = InnerProductKernel::new(Data::gaussian(size, size / 2)?)?;
    let spherical = InnerProductKernel::new(Data::spherical(size, 20)?)?;
    let features = RandomFeatures::new(Data::gaussian(size, size / 2)?, 2 * size)?;
    let given = RandomFeatures::new(Data::from_rows(&rows(size, size / 2))?, size)?;

    bench.time("finite_law, GOE", size, || goe.finite_law(relu));
    bench.time("finite_law, invariant", size, || invariant.finite_law(relu));
    bench.time("finite_law, kernel", size, || kernel.finite_law(relu));
    bench.time("finite_law, spherical kernel", size, || spherical.finite_law(relu));
    bench.time("finite_law, features", size, || features.finite_law(relu));
    bench.time("finite_law, given rows", size, || given.finite_law(relu));
    bench.time("top_eigenvalue, by formula", size, || goe.top_eigenvalue(tanh, &mut rng()));
    bench.time("top_eigenvalue, 10 draws", size, || TopEigenvalue::calibrate(&kernel, relu, 10, &mut rng()));
    Ok(())
}

/// Many draws of a small matrix.
pub fn of_draws(bench: &mut Bench, draws: usize) -> Result<()> {
    let goe = Goe::new(50)?;

    bench.time("simulate, trials", draws, || gep::simulate(relu).on(&goe).trials(draws).run());
    bench.time("top_eigenvalue, draws", draws, || TopEigenvalue::calibrate(&goe, relu, draws, &mut rng()));
    Ok(())
}
