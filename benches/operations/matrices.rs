//! Drawing matrices, their algebra, and their spectra.

use gep::activation::{erf, relu, tanh};
use gep::ndarray::Array2;
use gep::{Entries, Goe, Haar, Result, Streamed, Symmetric, TridiagonalGoe, Wigner, lanczos, moments, prelude::*};

use super::{Bench, rng};

pub fn matrices(bench: &mut Bench, size: usize) -> Result<()> {
    let x = Goe::new(size)?.sample(&mut rng());
    let y = x.entrywise_scaled(relu)?;
    let rotation = Haar::new(size)?.sample(&mut rng());
    let model = gep::equivalent_model(relu)?;

    bench.time("Goe", size, || Goe::new(size)?.try_sample(&mut rng()));
    bench.time("Wigner, sparse", size, || {
        Wigner::new(size, Entries::Sparse { density: 0.1 })?.sample_nonlinear(relu, &mut rng())
    });
    bench.time("Haar", size, || Haar::new(size)?.try_sample(&mut rng()));

    bench.time("from_array", size, || Symmetric::from_array(&x.view()));
    bench.time("from_array, transposed", size, || Symmetric::from_array(&x.view().t()));
    bench.time("entrywise, tanh", size, || x.entrywise_scaled(tanh));
    bench.time("entrywise, erf", size, || x.entrywise_scaled(erf));
    bench.time("entrywise of two, max", size, || x.entrywise_scaled_with(&y, f64::max));
    bench.time("plus", size, || x.plus(&y));
    bench.time("conjugated", size, || x.conjugated(&rotation));
    bench.time("split", size, || x.split(relu));
    bench.time("sample_with", size, || model.sample_with(&x, &mut rng()));
    bench.time("spectrum", size, || y.spectrum());
    bench.time("spectral", size, || x.spectral(relu));

    bench.time("from_traces to 6", size, || moments::from_traces(&x, 6));
    bench.time("from_probes to 6", size, || moments::from_probes(&x, 6, 20, &mut rng()));
    bench.time("mixed XYXY", size, || moments::mixed(&[&x, &y, &x, &y]));
    bench.time("lanczos::density", size, || lanczos::density(&y).run());
    bench.time("lanczos::largest, outlier", size, || lanczos::largest(&y, 1));
    bench.time("lanczos::smallest, edge", size, || lanczos::smallest(&y, 1));

    bench.time("Streamed", 4 * size, || {
        Streamed::goe(4 * size, tanh, &mut rng())?.apply(Array2::ones((4 * size, 8)).view())
    });
    bench.time("sample_spectrum", 10 * size, || model.sample_spectrum(10 * size, &mut rng()));
    bench.time("TridiagonalGoe histogram", 1000 * size, || {
        TridiagonalGoe::new(1000 * size)?.sample(&mut rng()).histogram(100)
    });
    Ok(())
}
