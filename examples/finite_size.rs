//! A kernel matrix of |x| under its limit law and under the law of its own size, and both gaps against N.
//! Writes `finite_size.svg`.

use gep::plot::{self, Series};
use gep::setting::{Data, InnerProductKernel};
use gep::{Law, Result, Spectrum, activation::abs, prelude::*};

const SIZES: [usize; 4] = [256, 512, 1024, 2048];
/// The eigenvalues that are pooled at each size.
const POOLED: usize = 8192;

struct Comparison {
    bulk: Spectrum,
    limit: Law,
    finite: Law,
}

/// For eight samples an input.
fn compare(samples: usize) -> Result<Comparison> {
    let kernel = InnerProductKernel::new(Data::gaussian(samples, samples / 8)?)?;
    let model = kernel.equivalent_model(abs)?;
    let pooled = gep::simulate(abs).on(&kernel).trials(POOLED / samples).seed(1).run()?;
    Ok(Comparison { bulk: model.bulk(&pooled), limit: model.law(), finite: kernel.finite_law(abs)? })
}

fn main() -> Result<()> {
    let mut to_limit = Vec::new();
    let mut to_finite = Vec::new();
    for size in SIZES {
        let Comparison { bulk, limit, finite } = compare(size)?;
        let from_limit = bulk.ks_distance(&limit);
        let from_finite = bulk.ks_distance(&finite);
        println!(
            "N = {size}: Kolmogorov distance {from_limit:.3} from the limit law, {from_finite:.3} from the finite law"
        );
        assert!(from_finite < 0.02);
        to_limit.push((size as f64, from_limit));
        to_finite.push((size as f64, from_finite));
    }

    let Comparison { bulk, limit, finite } = compare(512)?;
    let laws = [("limit law", &limit), ("finite law", &finite)];
    let histogram = plot::spectrum(&bulk, &laws)?.title("The kernel of |x|: n, d = 512, 64");
    let series = [Series::curve("limit law", to_limit), Series::curve("finite law", to_finite)];
    let gaps = plot::curves("N", "Kolmogorov distance", series).log_x().log_y().title("The gap at the same ratio");
    histogram.beside(gaps).save("finite_size.svg")
}
