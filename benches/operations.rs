//! The main operations on a small and a large input: `cargo bench --bench operations`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use gep::activation::{erf, gelu, relu, sign, tanh};
use gep::hermite::{Expansion, GaussHermite, Polynomial};
use gep::learning::Ridge;
use gep::moments::{self, Exact, Fluctuations};
use gep::ndarray::{Array1, Array2, s};
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Spiked};
use gep::{Complex64, Entries, EquivalentModel, Goe, Haar, Law, Streamed, Symmetric, TridiagonalGoe, Wigner};
use gep::{Result, lanczos, prelude::*, rand::rngs::ChaCha8Rng};

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

struct Bench(Criterion);

impl Bench {
    fn time<T>(&mut self, name: &str, input: impl std::fmt::Display, operation: impl Fn() -> Result<T>) {
        let mut group = self.0.benchmark_group(name);
        group.bench_function(BenchmarkId::from_parameter(input), |timer| {
            timer.iter(|| operation().expect("the input is valid"))
        });
    }

    fn functions(&mut self) -> Result<()> {
        self.time("equivalent_model", "tanh", || gep::equivalent_model(tanh));
        self.time("equivalent_model", "gelu", || gep::equivalent_model(gelu));
        self.time("equivalent_model", "floor(3x)", || gep::equivalent_model(|x| (3.0 * x).floor()));
        self.time("equivalent_model", "Student", || {
            EquivalentModel::with_entries(relu, &Entries::StudentT { freedom: 5.0 })
        });
        for degree in [9, 90, 900] {
            self.time("Expansion", degree, || Expansion::new(relu, degree));
            self.time("GaussHermite", 10 * degree, || GaussHermite::new(10 * degree));

            let points = Array1::linspace(-3.0, 3.0, 1000);
            let expansion = Expansion::new(relu, degree)?;
            self.time("Polynomial at 1000 points", degree, || {
                Ok(Polynomial::orthonormal(degree)?.evaluate_array(&points))
            });
            self.time("Expansion at 1000 points", degree, || Ok(expansion.evaluate_array(&points)));
        }
        self.time("Exact::moment", 8, || Exact::new(relu).moment(8, 1000));
        self.time("linear_statistic", "cos", || Fluctuations::new(0.0, 2.0)?.linear_statistic(f64::cos));
        self.time("Law::spectral", "gelu", || Law::spectral(gelu));
        Ok(())
    }

    fn law(&mut self, name: &str, law: &Law) -> Result<()> {
        let x = law.quantile(0.7);
        let draws: Vec<f64> = law.sample_iter(rng()).take(500).collect();
        let esd = gep::Spectrum::from_eigenvalues(&draws)?;

        self.time("Law::pdf", name, || Ok(law.pdf(black_box(x))));
        self.time("Law::cdf", name, || Ok(law.cdf(black_box(x))));
        self.time("Law::quantile", name, || Ok(law.quantile(black_box(0.3))));
        self.time("Law::moment", name, || Ok(law.moment(black_box(4))));
        self.time("Law::stieltjes", name, || Ok(law.stieltjes(Complex64::new(black_box(x), 0.01))));
        self.time("Law::expectation", name, || law.expectation(f64::cos));
        self.time("ks_distance of 500", name, || Ok(esd.ks_distance(law)));
        self.time("wasserstein_distance of 500", name, || Ok(esd.wasserstein_distance(law)));
        Ok(())
    }

    fn matrices(&mut self, size: usize) -> Result<()> {
        let x = Goe::new(size)?.sample(&mut rng());
        let y = x.entrywise_scaled(relu)?;
        let rotation = Haar::new(size)?.sample(&mut rng());
        let model = gep::equivalent_model(relu)?;

        self.time("Goe", size, || Goe::new(size)?.try_sample(&mut rng()));
        self.time("Wigner, sparse", size, || {
            Wigner::new(size, Entries::Sparse { density: 0.1 })?.sample_nonlinear(relu, &mut rng())
        });
        self.time("Haar", size, || Haar::new(size)?.try_sample(&mut rng()));

        self.time("from_array", size, || Symmetric::from_array(&x.view()));
        self.time("from_array, transposed", size, || Symmetric::from_array(&x.view().t()));
        self.time("entrywise, tanh", size, || x.entrywise_scaled(tanh));
        self.time("entrywise, erf", size, || x.entrywise_scaled(erf));
        self.time("plus", size, || x.plus(&y));
        self.time("conjugated", size, || x.conjugated(&rotation));
        self.time("split", size, || x.split(relu));
        self.time("sample_with", size, || model.sample_with(&x, &mut rng()));
        self.time("spectrum", size, || y.spectrum());
        self.time("spectral", size, || x.spectral(relu));

        self.time("from_traces to 6", size, || moments::from_traces(&x, 6));
        self.time("from_probes to 6", size, || moments::from_probes(&x, 6, 20, &mut rng()));
        self.time("mixed XYXY", size, || moments::mixed(&[&x, &y, &x, &y]));
        self.time("lanczos::density", size, || lanczos::density(&y).run());
        self.time("lanczos::largest, outlier", size, || lanczos::largest(&y, 1));
        self.time("lanczos::smallest, edge", size, || lanczos::smallest(&y, 1));

        self.time("Streamed", 4 * size, || {
            Streamed::goe(4 * size, tanh, &mut rng())?.apply(Array2::ones((4 * size, 8)).view())
        });
        self.time("sample_spectrum", 10 * size, || model.sample_spectrum(10 * size, &mut rng()));
        self.time("TridiagonalGoe histogram", 1000 * size, || {
            TridiagonalGoe::new(1000 * size)?.sample(&mut rng()).histogram(100)
        });

        let esd = x.spectrum()?;
        self.time("histogram", size, || esd.histogram(50));
        self.time("smoothed_density", size, || esd.smoothed_density(0.3, 0.05));
        self.time("add_semicircle", size, || esd.law().add_semicircle(0.1));
        self.time("add_marchenko_pastur", size, || esd.law().add_marchenko_pastur(0.1, 0.5));
        self.law(&format!("{size} atoms"), &esd.law().add_semicircle(0.1)?)?;

        let rows = x.view().slice(s![.., ..size / 8]).mapv(|entry| entry * (size as f64).sqrt());
        self.settings(size, Data::from_rows(&rows)?)
    }

    fn settings(&mut self, size: usize, rows: Data) -> Result<()> {
        let given = RandomFeatures::new(rows, size)?;
        let data = Data::gaussian(size, size / 2)?;
        let features = RandomFeatures::new(data.clone(), 2 * size)?;
        let invariant = Invariant::new(&[-1.0, 1.0].repeat(size / 2))?;
        let spiked = Spiked::new(Entries::Gaussian, Entries::Rademacher, 2.0)?;
        let goe = Goe::new(size)?;

        self.time("simulate, 4 trials", size, || gep::simulate(tanh).on(&goe).trials(4).run());
        self.time("expected_kernel, relu", size, || given.expected_kernel(relu));
        self.time("expected_kernel, sign", size, || given.expected_kernel(sign));
        self.time("model of given rows", size, || given.equivalent_model(relu));
        self.time("ridge", size, || features.equivalent_model(relu)?.ridge(Ridge::new(0.1)));
        self.time("simulate_ridge", size, || features.simulate_ridge(relu, Ridge::new(0.1), &mut rng()));
        self.time("RandomFeatures", size, || features.sample_nonlinear(relu, &mut rng()));
        self.time("sample_features", size, || features.sample_features(relu, &mut rng()));
        self.time("InnerProductKernel", size, || {
            InnerProductKernel::new(data.clone())?.sample_nonlinear(relu, &mut rng())
        });
        self.time("Invariant", size, || invariant.sample_nonlinear(relu, &mut rng()));
        self.time("Spiked", size, || spiked.sample(tanh, size, &mut rng()));
        Ok(())
    }
}

fn main() -> Result<()> {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let mut bench = Bench(brief.measurement_time(Duration::from_secs(1)).configure_from_args());

    bench.functions()?;
    bench.law("semicircle", &Law::semicircle(1.0)?)?;
    bench.law("push-forward", &Law::spectral(gelu)?)?;
    bench.law("features", &RandomFeatures::new(Data::gaussian(300, 100)?, 600)?.equivalent_model(tanh)?.law())?;
    for size in [150, 1500] {
        bench.matrices(size)?;
    }
    bench.time("check", "tanh", || gep::check(tanh).run());
    bench.0.final_summary();
    Ok(())
}
