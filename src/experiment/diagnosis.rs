//! Refutations that come from how a setting was declared, and not from the mathematics.

use rand::Rng;

use crate::error::Result;
use crate::law::Law;
use crate::linalg;
use crate::number::Number;
use crate::setting::{Inputs, Setting};

/// How far the mean cosine of the standardised inputs may be from its declared value: a finite-size allowance, and a
/// number of standard errors.
const COSINE_ALLOWANCE: f64 = 0.02;
const STANDARD_ERRORS: f64 = 5.0;

/// The likely cause of refuting `law`. A search that fails has found none, and the verdict stands without it.
pub(super) fn cause(setting: &impl Setting, law: &Law, size: usize, rng: &mut dyn Rng) -> Option<String> {
    misdeclared(setting, law, size, rng).ok().flatten().or_else(|| setting.diagnosis())
}

/// Says how one more draw of the inputs contradicts what the setting declares, if it does.
fn misdeclared(setting: &impl Setting, law: &Law, size: usize, rng: &mut dyn Rng) -> Result<Option<String>> {
    let inputs: Vec<f64> = match setting.inputs(size, rng)? {
        Inputs::Rectangular(_) if law.support().0 < 0.0 => {
            let cause = "a Gram matrix has no negative eigenvalue, but the law does; override `Setting::predict`";
            return Ok(Some(cause.to_owned()));
        }
        Inputs::Rectangular(inputs) => inputs.into_iter().collect(),
        Inputs::Symmetric(x) | Inputs::ZeroDiagonal(x) => {
            let root_size = (x.size() as f64).sqrt();
            (0..x.size()).flat_map(|row| &x.row(row)[..row]).map(|entry| entry * root_size).collect()
        }
    };
    let (entries, variance) = setting.input_law();
    let count = inputs.len() as f64;

    // The mean of a cosine has little noise even where the tails are heavy.
    let cosine = inputs.iter().map(|x| (x / variance.sqrt()).cos() / count).sum::<f64>();
    if (cosine - entries.expectation(f64::cos)?).abs() <= COSINE_ALLOWANCE + STANDARD_ERRORS / count.sqrt() {
        return Ok(None);
    }
    let seen = Number::new(linalg::norm(&inputs).powi(2) / count, 3);
    let declared = Number::new(variance, 3);
    Ok(Some(format!(
        "σ's inputs (variance {seen}) do not follow `Setting::input_law`, which is {entries} (variance {declared})"
    )))
}
