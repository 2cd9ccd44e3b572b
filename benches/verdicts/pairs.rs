//! Default checks of functions of two matrices, each with its function, spectra and seed drawn from one seed.

use std::f64::consts::TAU;

use gep::activation::relu;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Invariant, Operand, Pair, PairModel};
use gep::{Goe, Law, Report, Result, prelude::*};

use super::cases::Named;
use super::sweep::{FALSE_GAPS, TOLERANCE};

/// The pair's own size. The checker resamples the spectra.
const SIZE: usize = 512;
/// The 95% quantile of a semicircle of variance 1, which is the outermost that the checker judges.
const OUTER_QUANTILE: f64 = 1.61;

type Function = fn(f64, f64) -> f64;

const FUNCTIONS: [(&str, Function); 10] = [
    ("max(x, y)", f64::max),
    ("min(x, y)", f64::min),
    ("|x − y|", |x, y| (x - y).abs()),
    ("sign(x + 2y)", |x, y| (x + 2.0 * y).signum()),
    ("x·y", |x, y| x * y),
    ("relu(x)·tanh(y)", |x, y| relu(x) * y.tanh()),
    ("hypot(x, y)", f64::hypot),
    ("x² + y² > 2", |x, y| f64::from(x * x + y * y > 2.0)),
    ("tanh(x + y)", |x, y| (x + y).tanh()),
    ("x + sin(y)", |x, y| x + y.sin()),
];

/// σ's own model.
pub fn true_model(seed: u64) -> Result<Named<Report>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let case = Case::draw(&mut rng)?;
    let report = case.pair.check(|x, y| case.sigma(x, y)).seed(rng.random()).run()?;
    Ok(Named { name: case.name, value: report })
}

/// A claim that is wrong in the slopes, in β, in the mean or in the law. The four take turns.
pub fn false_claim(seed: u64) -> Result<Named<Report>> {
    let mut rng = ChaCha8Rng::seed_from_u64(!seed);
    let case = Case::draw(&mut rng)?;
    let sigma = |x, y| case.sigma(x, y);
    let own = case.pair.equivalent_model(sigma)?;
    let share = TOLERANCE * rng.random_range(FALSE_GAPS);
    let gap = share * own.output_variance().sqrt();

    let check = case.pair.check(sigma).seed(rng.random());
    let (wrong, check) = match seed % 4 {
        0 => {
            let (sine, cosine) = rng.random_range(0.0..TAU).sin_cos();
            let errors = [sine, cosine].map(|part| gap * part / sine.abs().max(cosine.abs()));
            let slopes = [0, 1].map(|axis| own.slopes()[axis] + errors[axis] / case.deviations[axis]);
            ("slopes", check.against(PairModel::new(own.mean(), slopes, own.beta())?))
        }
        1 => ("β", check.against(PairModel::new(own.mean(), own.slopes(), own.beta() + gap / OUTER_QUANTILE)?)),
        2 => ("mean", check.against(PairModel::new(own.mean() + gap, own.slopes(), own.beta())?)),
        _ => ("law", check.against(own.law().affine(1.0 - share, 0.0)?)),
    };
    Ok(Named { name: format!("{}; wrong {wrong} by {:.1}%", case.name, 100.0 * share), value: check.run()? })
}

struct Case {
    name: String,
    function: Function,
    /// What is added to each of the function's arguments.
    offsets: [f64; 2],
    pair: Pair,
    deviations: [f64; 2],
}

impl Case {
    fn draw(rng: &mut ChaCha8Rng) -> Result<Self> {
        let (formula, function) = FUNCTIONS[rng.random_range(0..FUNCTIONS.len())];
        let offsets = [(); 2].map(|()| rng.random_range(-0.5..0.5));
        let first = Matrix::draw(rng)?;
        let second = Matrix::draw(rng)?;
        Ok(Self {
            name: format!("{formula} offset by {offsets:.2?}, of {} and {}", first.name, second.name),
            function,
            offsets,
            deviations: [first.deviation, second.deviation],
            pair: Pair::new(first.operand, second.operand)?,
        })
    }

    fn sigma(&self, x: f64, y: f64) -> f64 {
        (self.function)(x + self.offsets[0], y + self.offsets[1])
    }
}

struct Matrix {
    name: String,
    operand: Operand,
    deviation: f64,
}

impl Matrix {
    fn draw(rng: &mut ChaCha8Rng) -> Result<Self> {
        let shape: f64 = rng.random_range(0.2..0.8);
        let (kind, law) = match rng.random_range(0..5) {
            0 => return Ok(Self { name: "a GOE".to_owned(), operand: Goe::new(SIZE)?.into(), deviation: 1.0 }),
            1 => ("two levels", Law::discrete(&[0.0, 1.0], &[shape, 1.0 - shape])?),
            2 => ("three levels", Law::discrete(&[0.0, shape, 1.0], &[1.0, 2.0, 1.0])?),
            3 => ("a Wishart spectrum", Law::marchenko_pastur(shape)?),
            _ => ("signs and a lone eigenvalue", Law::discrete(&[-1.0, 1.0, 3.0 + 4.0 * shape], &[255.0, 256.0, 1.0])?),
        };

        let deviation = rng.random_range(0.6..1.6);
        let scale = deviation / law.standard_deviation();
        let eigenvalues: Vec<f64> =
            (0..SIZE).map(|rank| scale * law.quantile((rank as f64 + 0.5) / SIZE as f64)).collect();
        Ok(Self {
            name: format!("{kind} ({shape:.2}, deviation {deviation:.2})"),
            operand: Invariant::new(&eigenvalues)?.into(),
            deviation: Law::empirical(&eigenvalues)?.standard_deviation(),
        })
    }
}
