//! A signal seen through σ, in Laplace noise, where sign finds it sooner than the identity. Writes `spiked.svg`.

use gep::plot::{self, Series};
use gep::{Entries, Estimate, Result, activation::sign, lanczos, prelude::*, rand::rngs::ChaCha8Rng, setting::Spiked};

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let model = |strength| Spiked::new(Entries::Laplace, Entries::Rademacher, strength);
    let (mut eigenvalues, mut overlaps) = (Vec::new(), Vec::new());
    for (name, sigma) in [("identity", (|x| x) as fn(f64) -> f64), ("sign", sign)] {
        println!("{name}: an outlier appears at strength {:.4}", model(1.0)?.predict(sigma)?.threshold);
        let strengths = (0..=200).map(|i| 0.01 * f64::from(i));
        let theory =
            strengths.map(|strength| Ok((strength, model(strength)?.predict(sigma)?))).collect::<Result<Vec<_>>>()?;
        eigenvalues.push(Series::curve(name, theory.iter().map(|(strength, spike)| (*strength, spike.eigenvalue))));
        overlaps.push(Series::curve(name, theory.iter().map(|(strength, spike)| (*strength, spike.direction_overlap))));

        let mut seen = (Vec::new(), Vec::new());
        for &(strength, spike) in theory.iter().skip(25).step_by(25) {
            let draw = |_| {
                let sample = model(strength)?.sample(sigma, 1500, &mut rng)?;
                let top = lanczos::largest(&sample.matrix, 1)?;
                Ok((top.eigenvalues()[0], top.eigenvectors().column(0).dot(&sample.direction).powi(2)))
            };
            let (values, cosines): (Vec<f64>, Vec<f64>) = (0..6).map(draw).collect::<Result<_>>()?;
            let value = Estimate::from_draws(values);
            assert!((value.value - spike.eigenvalue).abs() < 0.15);
            seen.0.push((strength, value));
            seen.1.push((strength, Estimate::from_draws(cosines)));
        }
        eigenvalues.push(Series::measured("simulation, N = 1500", seen.0));
        overlaps.push(Series::measured("simulation, N = 1500", seen.1));
    }
    plot::curves("strength", "largest eigenvalue", eigenvalues)
        .title("The outlier")
        .beside(plot::curves("strength", "squared overlap", overlaps).title("Its eigenvector and the signal"))
        .save("spiked.svg")
}
