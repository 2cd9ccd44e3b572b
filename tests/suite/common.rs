//! Helpers that the tests share.

use gep::activation::*;
use gep::ndarray::{Array2, ArrayRef2};
use gep::prelude::*;
use gep::rand::rngs::ChaCha8Rng;
use gep::{Complex64, Entries, Estimate, Goe, Law, Symmetric};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn goe(size: usize, seed: u64) -> Symmetric {
    Goe::new(size).unwrap().sample(&mut rng(seed))
}

pub fn normal_rows(samples: usize, inputs: usize, seed: u64) -> Array2<f64> {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((samples, inputs), || rand_distr::StandardNormal.sample(&mut rng))
}

pub fn diagonal(values: &[f64]) -> Symmetric {
    Symmetric::from_array(&Array2::from_diag(&gep::ndarray::aview1(values))).unwrap()
}

/// Proptest with a fixed seed. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` explore further.
pub fn cases(count: u32) -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(0) } else { config.rng_seed };
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { config.cases } else { count };
    Config { cases, rng_seed, failure_persistence: None, ..config }
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
pub fn close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found:e} is not within {tolerance:e} of {expected:e}");
}

/// Within the tolerance, relative to the larger of 1 and the expected value.
#[track_caller]
pub fn near(found: f64, expected: f64, tolerance: f64) {
    close(found, expected, tolerance * expected.abs().max(1.0));
}

#[track_caller]
pub fn near_complex(found: Complex64, expected: Complex64, tolerance: f64) {
    assert!((found - expected).norm() <= tolerance * expected.norm().max(1.0), "{found} is not {expected}");
}

#[track_caller]
pub fn all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{found:?} against {expected:?}");
    found.iter().zip(expected).for_each(|(&found, &expected)| close(found, expected, tolerance));
}

#[track_caller]
pub fn arrays_close(found: &ArrayRef2<f64>, expected: &ArrayRef2<f64>, tolerance: f64) {
    assert_eq!(found.dim(), expected.dim());
    found.iter().zip(expected).for_each(|(&found, &expected)| close(found, expected, tolerance));
}

/// Within five standard errors. From 30 draws or more, a false alarm has probability below 3e-5.
pub fn agrees(estimate: Estimate, expected: f64) -> bool {
    (estimate.value - expected).abs() <= 5.0 * estimate.standard_error + 1e-12
}

#[track_caller]
pub fn assert_agrees(estimate: Estimate, expected: f64) {
    assert!(agrees(estimate, expected), "{estimate} does not agree with {expected}");
}

/// A true model was really tested, and stands: trials were drawn, and every interval is finite and holds 0.
#[track_caller]
pub fn assert_stands(report: &gep::Report) {
    assert_ne!(report.verdict(), gep::Verdict::NotEquivalent, "{report}");
    assert!(report.steps().len() >= 2 && report.steps().iter().all(|step| step.trials >= 6), "{report}");
    assert!(report.statistics().len() >= 20, "{report}");
    for statistic in report.statistics() {
        let is_finite = (statistic.high - statistic.low).is_finite();
        assert!(is_finite && (statistic.low..=statistic.high).contains(&0.0), "{statistic:?} in {report}");
    }
}

/// Asserts that a call fails with an error of this shape.
macro_rules! fails {
    ($call:expr, $($pattern:tt)+) => {
        match $call {
            Err(error) => assert!(matches!(error, $($pattern)+), "unexpected error: {error:?}"),
            Ok(_) => panic!("`{}` succeeded", stringify!($call)),
        }
    };
}
pub(crate) use fails;

pub fn reference(name: &str) -> Value {
    let path = format!("{}/tests/reference/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// A JSON number, or an exact fraction written as a string.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| {
        let mut parts = value.as_str().unwrap().split('/').map(|part| part.parse::<f64>().unwrap());
        parts.next().unwrap() / parts.next().unwrap_or(1.0)
    })
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// All the numbers in a nested list.
pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(|| vec![number(value)], |list| list.iter().flat_map(numbers).collect())
}

pub fn complex(value: &Value) -> Complex64 {
    Complex64::new(number(&value[0]), number(&value[1]))
}

pub fn flatten(pairs: &[(f64, f64)]) -> Vec<f64> {
    pairs.iter().flat_map(|&(a, b)| [a, b]).collect()
}

/// Compares a law with a case of `learning.json`.
pub fn assert_learning_case(law: &Law, case: &Value) {
    all_close(&flatten(law.bands()), &numbers(&case["bands"]), 1e-9);
    all_close(&flatten(law.atoms()), &numbers(&case["atoms"]), 1e-9);
    for row in items(&case["stieltjes"]).iter().map(numbers) {
        near_complex(law.stieltjes(Complex64::new(row[0], row[1])), Complex64::new(row[2], row[3]), 1e-9);
    }
    items(&case["density"]).iter().map(numbers).for_each(|row| near(law.pdf(row[0]), row[1], 1e-9));
    (1..).zip(numbers(&case["moments"])).for_each(|(order, moment)| near(law.moment(order), moment, 1e-10));
}

/// Compares a law with a case of `symmetric.json`, on whichever of the fields it has.
pub fn assert_symmetric_case(law: &Law, case: &Value) {
    let edges = case.get("edges").or(case.get("continuous_support")).unwrap();
    all_close(&flatten(law.bands()), &numbers(edges), 1e-10);
    (0..).zip(numbers(&case["moments_0_to_8"])).for_each(|(order, moment)| near(law.moment(order), moment, 1e-10));
    for point in items(&case["stieltjes"]) {
        near_complex(law.stieltjes(complex(&point["z"])), complex(&point["G"]), 1e-9);
    }
    let rows = |name: &str| case.get(name).into_iter().flat_map(items).map(numbers);
    rows("density").chain(rows("y_density_cdf")).for_each(|row| near(law.pdf(row[0]), row[1], 1e-10));
    rows("cdf").chain(rows("y_density_cdf")).for_each(|row| near(law.cdf(row[0]), row[row.len() - 1], 1e-10));
}

pub fn entries(name: &Value) -> Entries {
    match name.as_str().unwrap() {
        "gaussian" => Entries::Gaussian,
        "uniform" => Entries::Uniform,
        "laplace" => Entries::Laplace,
        other => panic!("no entry law is called {other}"),
    }
}

pub fn he3(x: f64) -> f64 {
    x * x * x - 3.0 * x
}

/// A function by its name in the reference files.
pub fn function(name: &str) -> fn(f64) -> f64 {
    match name {
        "relu" => relu,
        "leaky_relu" => leaky_relu,
        "abs" => abs,
        "sign" => sign,
        "step" => step,
        "tanh" => tanh,
        "sigmoid" => sigmoid,
        "erf" => erf,
        "gelu" => gelu,
        "silu" => silu,
        "softplus" => softplus,
        "elu" => elu,
        "identity" | "x" => |x| x,
        "hard_tanh" => |x| x.clamp(-1.0, 1.0),
        "square" | "x^2" => |x| x * x,
        "x^3" => |x| x.powi(3),
        "x^4" => |x| x.powi(4),
        "he2" => |x| x * x - 1.0,
        "he3" => he3,
        "he5" => |x| x.powi(5) - 10.0 * x.powi(3) + 15.0 * x,
        "cos" => f64::cos,
        "cos(2x)" => |x| (2.0 * x).cos(),
        "exp" => f64::exp,
        "affine" => |x| 3.0 * x + 2.0,
        "shifted_relu" => |x| (x - 0.37).max(0.0),
        "tail_step" => |x| f64::from(x > 4.2),
        "window" => |x| f64::from(1.0 < x && x < 1.1),
        "floor" => f64::floor,
        "steep_tanh" => |x| (50.0 * x).tanh(),
        "fast_sine" => |x| (20.0 * x).sin(),
        "sqrt_abs" => |x| x.abs().sqrt(),
        "log_abs" => |x| x.abs().ln(),
        "fast_growth" => |x| (x * x / 8.0).exp(),
        "nearly_linear" => |x| x + 1e-6 * (x * x - 1.0),
        "large_offset" => |x| 1e6 + x.tanh(),
        other => panic!("no function is called {other}"),
    }
}

/// The function that a reference case names in this field.
pub fn function_in(case: &Value, field: &str) -> fn(f64) -> f64 {
    function(case[field].as_str().unwrap())
}

/// The standard normal mass above `x`.
pub fn upper_tail(x: f64) -> f64 {
    0.5 * libm::erfc(x / 2f64.sqrt())
}
