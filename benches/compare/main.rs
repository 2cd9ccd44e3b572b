//! The crate beside its Python peers, in one run. `benches/compare/run` starts it.

mod learners;
mod matrices;
mod peer;
mod row;
mod settings;

use std::time::Instant;

use gep::activation::{relu, tanh};
use gep::learning::{Learner, Loss, Target};
use gep::ndarray::{Array1, ArrayView2, Axis, aview1, s, stack};
use gep::setting::{Data, RandomFeatures};
use gep::{Goe, Precision, Symmetric, TridiagonalGoe, lanczos, prelude::*, rand::rngs::ChaCha8Rng};
use peer::{Answers, Peer, Result};
use serde_json::json;

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

/// Hands an array to the peer.
fn share(array: ArrayView2<f64>) -> Result<String> {
    let path = format!("{}/{}x{}.npy", env!("CARGO_TARGET_TMPDIR"), array.nrows(), array.ncols());
    ndarray_npy::write_npy(&path, &array)?;
    Ok(path)
}

/// Races on a GOE that both sides read.
fn on_goe<T>(size: usize, race: impl FnOnce(&Symmetric, &str) -> Result<T>) -> Result<T> {
    let matrix = Goe::new(size)?.sample(&mut rng());
    let path = share(matrix.view())?;
    let outcome = race(&matrix, &path);
    std::fs::remove_file(path)?;
    outcome
}

fn mean_square<'a>(values: impl ExactSizeIterator<Item = &'a f64>) -> f64 {
    let count = values.len() as f64;
    values.map(|value| value * value / count).sum()
}

fn given_matrices(peer: &mut Peer) -> Result<()> {
    let of_numpy = [16, 128, 1024, 4096].map(|size| ("eigenvalues", size, format!("eigenvalues, N = {size}")));
    let of_mkl = [1024, 4096].map(|size| ("mkl", size, format!("eigenvalues beside MKL, N = {size}")));
    for (job, size, name) in of_numpy.into_iter().chain(of_mkl) {
        if peer.wants(&name) {
            let race = on_goe(size, |matrix, path| peer.race(job, json!([path]), || matrix.spectrum()))?;
            let tolerance = 2.0 * (size as f64 * f64::EPSILON).max(1e-13);
            race.report(&name, Answers { ours: race.ours.eigenvalues(), theirs: &race.theirs, tolerance })?;
        }
    }

    for size in [256, 2048] {
        let name = format!("`spectral`, N = {size}");
        if peer.wants(&name) {
            let race = on_goe(size, |matrix, path| peer.race("spectral", json!([path]), || matrix.spectral(tanh)))?;
            race.report(
                &name,
                Answers { ours: &race.ours.view().row(size - 1).to_vec(), theirs: &race.theirs, tolerance: 1e-12 },
            )?;
        }
    }

    let name = "Lanczos density, N = 8192, 20 probes, 80 steps";
    if peer.wants(name) {
        let points = Array1::linspace(-2.2, 2.2, 100).to_vec();
        let bandwidth = 0.1;
        let kernel =
            |offset: f64| (-0.5 * (offset / bandwidth).powi(2)).exp() / (bandwidth * std::f64::consts::TAU.sqrt());
        let smoothed = |matrix: &Symmetric| {
            let density = lanczos::density(matrix).probes(20).steps(80).run()?;
            points.iter().map(|x| Ok(density.expectation(|y| kernel(y - x))?.value)).collect::<gep::Result<Vec<_>>>()
        };
        let race =
            on_goe(8192, |matrix, path| peer.race("lanczos", json!([path, points, bandwidth]), || smoothed(matrix)))?;
        // The two sides' probes differ, and each has a standard error of 0.002.
        race.report(name, Answers { ours: &race.ours, theirs: &race.theirs, tolerance: 0.015 })?;
    }
    Ok(())
}

/// The two sides draw different numbers, so their second moments are compared.
fn simulations(peer: &mut Peer, label: &str, sigma: impl Fn(f64) -> f64 + Sync + Copy) -> Result<()> {
    let name = format!("drawing a GOE and applying {label}, N = 4096");
    if peer.wants(&name) {
        let race =
            peer.race("draw", json!([4096, label]), || Goe::new(4096)?.sample(&mut rng()).entrywise_scaled(sigma))?;
        let ours = mean_square(race.ours.view().slice(s![-64.., ..]).iter());
        race.report(
            &name,
            Answers { ours: &[1.0], theirs: &[mean_square(race.theirs.iter()) / ours], tolerance: 0.03 },
        )?;
    }

    for (size, trials) in [(128, 256), (1024, 16), (4096, 4)] {
        for (precision, dtype) in [(Precision::Single, "float32"), (Precision::Double, "float64")] {
            let name = format!("pooled ESD of {label} in {precision}, {trials} trials, N = {size}");
            if label == "tanh" && peer.wants(&name) {
                let simulation = || gep::simulate(sigma).on(Goe::new(size)?).trials(trials).precision(precision).run();
                let race = peer.race("pooled", json!([size, trials, dtype]), simulation)?;
                let theirs = [mean_square(race.theirs.iter())];
                race.report(&name, Answers { ours: &[race.ours.moment(2)], theirs: &theirs, tolerance: 2e-3 })?;
            }
        }
    }

    for dtype in ["float32", "float64"] {
        let name = format!("default `check` of {label}, beside `{dtype}`");
        if peer.wants(&name) {
            let report = gep::check(sigma).run()?;
            let steps: Vec<_> = report.steps().iter().map(|step| (step.size, step.trials)).collect();
            let arguments = json!([label, report.model().alpha(), steps, dtype]);
            let race = peer.race("check", arguments, || gep::check(sigma).run())?;
            let ours = [race.ours.moments()[1].seen.value];
            race.report(&name, Answers { ours: &ours, theirs: &race.theirs, tolerance: 3e-3 })?;
        }
    }
    Ok(())
}

fn tridiagonal(peer: &mut Peer) -> Result<()> {
    let ensemble = TridiagonalGoe::new(10_000)?;
    let matrix = ensemble.sample(&mut rng());
    let padded = [matrix.off_diagonal(), &[0.0]].concat();
    let path = share(stack(Axis(0), &[aview1(matrix.diagonal()), aview1(&padded)])?.view())?;

    // Our times include the draw, and the peers' do not.
    let name = "all eigenvalues of a GOE, N = 10⁴";
    if peer.wants(name) {
        let race = peer.race("tridiagonal", json!([path]), || ensemble.sample(&mut rng()).spectrum())?;
        race.report(name, Answers { ours: race.ours.eigenvalues(), theirs: &race.theirs, tolerance: 1e-12 })?;
    }

    let name = "100-bin GOE histogram, N = 10⁴";
    if peer.wants(name) {
        let arguments = json!([path, matrix.histogram(100)?.edges()]);
        let race = peer.race("histogram", arguments, || ensemble.sample(&mut rng()).histogram(100))?;
        let counts: Vec<f64> = race.ours.counts().iter().map(|&count| count as f64).collect();
        race.report(name, Answers { ours: &counts, theirs: &race.theirs, tolerance: 0.0 })?;
    }
    Ok(())
}

fn coefficients(peer: &mut Peer, label: &str, theirs: &str, sigma: impl Fn(f64) -> f64 + Copy) -> Result<()> {
    let name = format!("`equivalent_model` of {label}");
    if peer.wants(&name) {
        let race = peer.race("coefficients", json!([theirs]), || gep::equivalent_model(sigma))?;
        race.report(
            &name,
            Answers {
                ours: &[race.ours.mean(), race.ours.alpha(), race.ours.beta()],
                theirs: &race.theirs,
                tolerance: 1e-8,
            },
        )?;
    }
    Ok(())
}

/// The peer fits one draw of the data, so its errors scatter by about 0.03.
fn logistic_curves(peer: &mut Peer) -> Result<()> {
    let counts: Vec<usize> = (1..=50).map(|step| 40 * step).collect();
    for (classes, threshold) in [("equal", 0.0), ("unequal", 0.5)] {
        let name = format!("50-point logistic curve, d = 200, p = 400, n ≤ 2000, {classes} classes");
        if peer.wants(&name) {
            let curve = || {
                let features = RandomFeatures::new(Data::gaussian(2000, 200)?, 400)?;
                let learner = Learner::new(&features, relu, Loss::Logistic, Target::sign().threshold(threshold))?;
                let error = |&samples: &usize| Ok(learner.with_samples(samples)?.predict(0.01)?.test_error());
                counts.iter().map(error).collect::<gep::Result<Vec<f64>>>()
            };
            let race = peer.race("logistic_curve", json!([200, 400, counts, 0.01, threshold]), curve)?;
            race.report(&name, Answers { ours: &race.ours, theirs: &race.theirs, tolerance: 0.08 })?;
        }
    }
    Ok(())
}

/// Figures that have no peer.
fn yardsticks(peer: &mut Peer) -> Result<()> {
    if peer.wants("floor") {
        let race = on_goe(4096, |matrix, _| peer.race("product", json!([4096]), || matrix.spectrum()))?;
        // A product takes 2N³ operations.
        let floor = race.their_seconds * 2.0 / 3.0;
        println!("\nAt N = 4096, 4N³/3 operations at the rate of NumPy's dgemm take {floor:.2} s.");
        println!("The eigenvalues take {:.2} times that floor.", race.our_seconds / floor);
    }
    if peer.wants("atoms") {
        let matrix = Goe::new(5000)?.sample(&mut rng());
        let start = Instant::now();
        let law = matrix.spectrum()?.law().affine(1.0, 3.0)?;
        println!("\n5000 eigenvalues take {:.2?}. Their Marchenko–Pastur map takes:", start.elapsed());
        for ratio in [0.5, 1e-5] {
            let start = Instant::now();
            let bands = law.sample_covariance(ratio)?.bands().len();
            println!("{:.2?} at ratio {ratio}, with {bands} bands.", start.elapsed());
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let peer = &mut Peer::start()?;
    println!("| Job | gep | Peer | Peer's fastest way | Ratio |\n|---|---|---|---|---|");
    given_matrices(peer)?;
    simulations(peer, "tanh", tanh)?;
    simulations(peer, "relu", relu)?;
    tridiagonal(peer)?;
    coefficients(peer, "tanh", "tanh", tanh)?;
    coefficients(peer, "`f64::tanh`", "tanh", f64::tanh)?;
    coefficients(peer, "relu", "relu", relu)?;
    logistic_curves(peer)?;
    matrices::run(peer)?;
    settings::run(peer)?;
    learners::run(peer)?;
    yardsticks(peer)
}
