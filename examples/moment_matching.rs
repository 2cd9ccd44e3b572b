//! The proof of the principle, step by step, in numbers.

use gep::moments::{self, Exact};
use gep::{Estimate, Goe, Symmetric, activation::relu, hermite::Expansion, prelude::*, rand::rngs::ChaCha8Rng};

fn second_moment(matrix: &Symmetric) -> gep::Result<f64> {
    moments::mixed(&[matrix, matrix])
}

fn main() -> gep::Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let model = gep::equivalent_model(relu)?;
    let expansion = Expansion::new(relu, 2)?;
    let c = expansion.orthonormal_coefficients();
    let higher_variance = expansion.tail_variance(2)?;
    println!("σ = ReLU: {model}");

    println!("\n1. Y = a₀11ᵀ/√N + αX + a₂Q + R. At N = 1000, tr M²/N of each term, and its limit:");
    let x = Goe::new(1000)?.sample(&mut rng);
    let split = x.split(relu)?;
    let terms = [("mean", &split.mean), ("αX", &split.linear), ("a₂Q", &split.quadratic), ("R", &split.remainder)];
    for ((name, term), limit) in terms.into_iter().zip([c[0] * c[0], c[1] * c[1], c[2] * c[2], higher_variance]) {
        println!("   {name:<6}{:.5}   {limit:.5}", second_moment(term)?);
    }

    println!("\n2. The mean has rank one: it moves one eigenvalue, which then dominates the moments.");
    let esd = x.entrywise_scaled(relu)?.spectrum()?;
    println!("   outlier {:.3}, predicted {:.3}", esd.quantile(1.0), model.outliers(1000)[0]);
    println!("   fourth moment {:.3} with it, {:.4} without", esd.moment(4), model.bulk(&esd).moment(4));

    println!("\n3. Without the mean, E tr Y⁴/N tends to that of αX + βZ.");
    println!("   {:>9}   {:<10}{:<22}αX + βZ, by counting walks", "N", "by walks", "simulated");
    let centred = |x| relu(x) - model.mean();
    let real = Exact::new(centred);
    let twin = Exact::new(|x| model.law().standard_deviation() * x);
    for size in [10, 40, 160, 640] {
        let fourth = |_| Ok(moments::from_traces(&Goe::new(size)?.sample_nonlinear(centred, &mut rng)?, 4)?[4]);
        let draws = 20_000 / size;
        let seen = Estimate::from_draws((0..draws).map(fourth).collect::<gep::Result<Vec<_>>>()?);
        println!("   {size:>9}   {:<10.5}{seen:<22}{:.5}", real.moment(4, size)?, twin.moment(4, size)?);
        assert!((seen.value - real.moment(4, size)?).abs() < 5.0 * seen.standard_error);
    }
    println!("   {:>9}   {:<32.5}{:.5}", "∞", real.limit("YYYY")?, model.law().moment(4));

    println!("\n4. So do mixed words, which tell α from β. At N = 1000, with Y and with αX + βZ, and the limit:");
    let y = x.entrywise_scaled(centred)?;
    let linear = model.sample_with(&x, &mut rng)?;
    for word in ["XY", "XYXY", "XXYY"] {
        let trace =
            |y| moments::mixed(&word.chars().map(|letter| if letter == 'X' { &x } else { y }).collect::<Vec<_>>());
        println!("   {word:<6}{:.4}   {:.4}   {:.4}", trace(&y)?, trace(&linear)?, real.limit(word)?);
    }

    println!("\n5. The terms of degree 3 and above do not vanish. Their share of β²:");
    for size in [100, 400, 1600] {
        let remainder = Goe::new(size)?.sample(&mut rng).split(relu)?.remainder;
        println!("   {size:>9}   {:.1}%", 100.0 * second_moment(&remainder)? / model.beta().powi(2));
    }
    println!("   {:>9}   {:.1}%", "∞", 100.0 * higher_variance / model.beta().powi(2));
    Ok(())
}
