//! What is computed from σ alone.

use gep::activation::{gelu, relu, tanh};
use gep::hermite::{Expansion, GaussHermite, Polynomial};
use gep::moments::{Exact, Fluctuations};
use gep::ndarray::Array1;
use gep::{Entries, EquivalentModel, Law, Result};

use super::Bench;

pub fn functions(bench: &mut Bench) -> Result<()> {
    bench.time("equivalent_model", "tanh", || gep::equivalent_model(tanh));
    bench.time("equivalent_model", "gelu", || gep::equivalent_model(gelu));
    bench.time("equivalent_model", "floor(3x)", || gep::equivalent_model(|x| (3.0 * x).floor()));
    bench.time("equivalent_model", "Student", || {
        EquivalentModel::with_entries(relu, &Entries::StudentT { freedom: 5.0 })
    });
    for degree in [9, 90, 900] {
        bench.time("Expansion", degree, || Expansion::new(relu, degree));
        bench.time("GaussHermite", 10 * degree, || GaussHermite::new(10 * degree));

        let points = Array1::linspace(-3.0, 3.0, 1000);
        let expansion = Expansion::new(relu, degree)?;
        bench.time(
            "Polynomial at 1000 points",
            degree,
            || Ok(Polynomial::orthonormal(degree)?.evaluate_array(&points)),
        );
        bench.time("Expansion at 1000 points", degree, || Ok(expansion.evaluate_array(&points)));
    }
    bench.time("Exact::moment", 8, || Exact::new(relu).moment(8, 1000));
    bench.time("linear_statistic", "cos", || Fluctuations::new(0.0, 2.0)?.linear_statistic(f64::cos));
    bench.time("Law::spectral", "gelu", || Law::spectral(gelu));
    Ok(())
}
