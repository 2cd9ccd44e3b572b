//! Functions and settings drawn at random, over everything that the checker's promise covers.

use gep::activation::*;
use gep::ndarray::{Array1, Array2};
use gep::prelude::*;
use gep::rand::seq::IndexedRandom;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Side};
use gep::{Entries, Result, Wigner};
use rand_distr::StandardNormal;

pub type Sigma = Box<dyn Fn(f64) -> f64 + Sync>;

/// A random choice, and its description.
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

fn named<T>(name: String, value: T) -> Named<T> {
    Named { name, value }
}

pub type Function = fn(f64) -> f64;

pub const BUILT_IN: [(&str, Function); 12] = [
    ("relu", relu),
    ("leaky_relu", leaky_relu),
    ("elu", elu),
    ("gelu", gelu),
    ("silu", silu),
    ("softplus", softplus),
    ("sigmoid", sigmoid),
    ("tanh", tanh),
    ("erf", erf),
    ("sign", sign),
    ("step", step),
    ("abs", abs),
];

/// A number between 1/`most` and `most`, whose logarithm is uniform.
pub fn ratio(most: f64, rng: &mut ChaCha8Rng) -> f64 {
    most.powf(rng.random_range(-1.0..1.0))
}

/// A built-in activation a third of the time; otherwise an even function, a polynomial, an oscillation, a quantiser or
/// a shifted threshold.
pub fn sigma(rng: &mut ChaCha8Rng) -> Named<Sigma> {
    let a: f64 = rng.random_range(-1.0..1.0);
    let b: f64 = rng.random_range(-1.0..1.0);
    let size: f64 = rng.random_range(0.5..3.0);
    let power = size.min(2.0);
    match rng.random_range(0..12) {
        0..4 => {
            let &(name, function) = BUILT_IN.choose(rng).expect("the list is not empty");
            named(name.to_owned(), Box::new(function))
        }
        4 => named(format!("|x|^{power:.2}"), Box::new(move |x| x.abs().powf(power))),
        5 => named(format!("cos {size:.2}x"), Box::new(move |x| (size * x).cos())),
        6 => named(format!("{a:.2}x + {b:.2}x²"), Box::new(move |x| a * x + b * x * x)),
        7 => {
            named(format!("x + {a:.2}x²/4 + {b:.2}x³/10"), Box::new(move |x| x * (1.0 + x * (a / 4.0 + b * x / 10.0))))
        }
        8 => named(
            format!("{a:.2}x + sin({:.2}x + {b:.2})", 2.0 * size),
            Box::new(move |x| a * x + (2.0 * size * x + b).sin()),
        ),
        9 => named(format!("floor({size:.2}x + {a:.2})"), Box::new(move |x| (size * x + a).floor().clamp(-4.0, 3.0))),
        10 => named(format!("step(x − {:.2})", 2.0 * a), Box::new(move |x| step(x - 2.0 * a))),
        _ => named(format!("relu(x − {:.2})", 1.5 * a), Box::new(move |x| relu(x - 1.5 * a))),
    }
}

/// The kinds of setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Wigner,
    Invariant,
    Kernel,
    Features,
    CorrelatedFeatures,
    GivenRows,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Wigner, Self::Invariant, Self::Kernel, Self::Features, Self::CorrelatedFeatures, Self::GivenRows];
}

/// The ratios of dimensions run from 1 over this to this.
const MOST_RATIO: f64 = 64.0;

pub fn setting(kind: Kind, rng: &mut ChaCha8Rng) -> Result<Named<Box<dyn Setting>>> {
    const SIZE: usize = 1024;
    /// Enough that rounding keeps every ratio.
    const WHITE_SAMPLES: usize = 4096;
    /// The eigenvalues of a covariance, which is a dense matrix.
    const CORRELATED_INPUTS: usize = 512;

    let to_inputs = ratio(MOST_RATIO, rng);
    let to_width = ratio(MOST_RATIO, rng);
    let over = |count: usize, ratio: f64| ((count as f64 / ratio).round() as usize).max(1);
    Ok(match kind {
        Kind::Wigner => {
            let entries = entries(rng)?;
            named(format!("Wigner, {} entries", entries.name), Box::new(Wigner::new(SIZE, entries.value)?))
        }
        Kind::Invariant => {
            let spectrum = spectrum(SIZE, rng);
            named(format!("invariant, {}", spectrum.name), Box::new(Invariant::new(&spectrum.value)?))
        }
        Kind::Kernel => {
            let data = white(WHITE_SAMPLES, over(WHITE_SAMPLES, to_inputs), rng)?;
            named(format!("kernel, {}", data.name), Box::new(InnerProductKernel::new(data.value)?))
        }
        Kind::Features => {
            let data = white(WHITE_SAMPLES, over(WHITE_SAMPLES, to_inputs), rng)?;
            features(data, over(WHITE_SAMPLES, to_width), rng)?
        }
        Kind::CorrelatedFeatures => {
            let samples = over(CORRELATED_INPUTS, to_inputs.recip());
            let data = correlated(samples, CORRELATED_INPUTS, rng.random_range(0.1..0.8))?;
            features(data, over(samples, to_width), rng)?
        }
        Kind::GivenRows => {
            let data = given_rows(rng)?;
            let width = over(data.value.samples(), to_width.sqrt());
            features(data, width, rng)?
        }
    })
}

pub fn entries(rng: &mut ChaCha8Rng) -> Result<Named<Entries>> {
    let share: f64 = rng.random_range(0.1..0.5);
    let plain = match rng.random_range(0..7) {
        0 => Entries::Gaussian,
        1 => Entries::Uniform,
        2 => Entries::Laplace,
        3 => Entries::Rademacher,
        4 => Entries::StudentT { freedom: rng.random_range(7.0..30.0_f64).round() },
        5 => Entries::Sparse { density: (100.0 * share).round() / 100.0 },
        _ => {
            let odds = (share / (1.0 - share)).sqrt();
            let skewed = Entries::discrete(&[-odds, odds.recip()], &[1.0 - share, share])?;
            return Ok(named(format!("Bernoulli({share:.2})"), skewed));
        }
    };
    Ok(named(plain.to_string(), plain))
}

/// Eigenvalues of variance near 1, most of them skewed.
pub fn spectrum(size: usize, rng: &mut ChaCha8Rng) -> Named<Vec<f64>> {
    let at_levels =
        |quantile: &dyn Fn(f64) -> f64| (0..size).map(|rank| quantile((rank as f64 + 0.5) / size as f64)).collect();
    let share = f64::from(rng.random_range(2..=16)) / 32.0;
    let power: f64 = rng.random_range(1.0..6.0);
    let side = if rng.random() { 1.0 } else { -1.0 };
    match rng.random_range(0..3) {
        0 => {
            let height = side / (share * (1.0 - share)).sqrt();
            named(
                format!("{height:.2} × a projection of rank {share:.2}N"),
                at_levels(&|u| height * f64::from(u < share)),
            )
        }
        1 => named(format!("{side} × an exponential spectrum"), at_levels(&|u| -side * u.ln())),
        _ => named(format!("{side} × 3.5·uniform^{power:.1}"), at_levels(&|u| 3.5 * side * u.powf(power))),
    }
}

pub fn white(samples: usize, inputs: usize, rng: &mut ChaCha8Rng) -> Result<Named<Data>> {
    Ok(if rng.random() {
        named(format!("Gaussian {samples} × {inputs}"), Data::gaussian(samples, inputs)?)
    } else {
        named(format!("spherical {samples} × {inputs}"), Data::spherical(samples, inputs)?)
    })
}

/// Normal rows whose covariance has eigenvalues 1/k^`decay`, scaled to mean 1.
pub fn correlated(samples: usize, inputs: usize, decay: f64) -> Result<Named<Data>> {
    let mut variances = Array1::from_shape_fn(inputs, |k| (k as f64 + 1.0).powf(-decay));
    variances *= inputs as f64 / variances.sum();
    let data = Data::with_covariance(samples, &Array2::from_diag(&variances))?;
    Ok(named(format!("covariance 1/k^{decay:.2}, {samples} × {inputs}"), data))
}

/// Centred rows of unequal norms, in enough directions for their twin to be close to them.
pub fn given_rows(rng: &mut ChaCha8Rng) -> Result<Named<Data>> {
    let samples = rng.random_range(200..400);
    let inputs = rng.random_range(150..600);
    let mut rows = Array2::from_shape_simple_fn((samples, inputs), || rng.sample::<f64, _>(StandardNormal));
    for mut row in rows.rows_mut() {
        row *= ratio(1.5, rng);
    }
    Ok(named(format!("given rows {samples} × {inputs}"), Data::from_rows(&rows)?))
}

pub fn features(data: Named<Data>, width: usize, rng: &mut ChaCha8Rng) -> Result<Named<Box<dyn Setting>>> {
    let side = if rng.random() { Side::Samples } else { Side::Features };
    let features = RandomFeatures::new(data.value, width)?.with_side(side);
    Ok(named(format!("{width} features, {}, side {side:?}", data.name), Box::new(features)))
}
