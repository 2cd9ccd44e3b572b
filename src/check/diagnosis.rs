//! Refutations that come from how a setting was declared, and not from the mathematics.

use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::Report;
use crate::error::Result;
use crate::linalg;
use crate::number::Number;
use crate::setting::{Convergence, Inputs, Setting};

/// Says how one more draw of the inputs contradicts what the setting declares, if it does.
pub(super) fn misdeclared(setting: &impl Setting, report: &Report) -> Result<Option<String>> {
    let (Convergence::Limit { .. }, Some(step)) = (report.convergence(), report.steps().first()) else {
        return Ok(None);
    };
    let inputs: Vec<f64> = match setting.inputs(step.size, &mut ChaCha8Rng::seed_from_u64(report.seed()))? {
        Inputs::Rectangular(_) if report.model().law().support().0 < 0.0 => {
            return Ok(Some(
                "a Gram matrix has no negative eigenvalue, but the law does; override `Setting::predict`".into(),
            ));
        }
        Inputs::Rectangular(inputs) => inputs.into_iter().collect(),
        Inputs::Symmetric(x) | Inputs::ZeroDiagonal(x) => {
            (0..x.size()).flat_map(|row| &x.row(row)[..row]).map(|entry| entry * (x.size() as f64).sqrt()).collect()
        }
    };
    let ((entries, variance), count) = (setting.input_law(), inputs.len() as f64);
    // The mean of a cosine has little noise even where the tails are heavy.
    let seen = inputs.iter().map(|x| (x / variance.sqrt()).cos() / count).sum::<f64>();
    let is_off = (seen - entries.expectation(f64::cos)?).abs() > 0.02 + 5.0 / count.sqrt();
    let [seen, declared] = [linalg::norm(&inputs).powi(2) / count, variance].map(|variance| Number::new(variance, 3));
    Ok(is_off.then(|| {
        format!(
            "σ's inputs (variance {seen}) do not follow `Setting::input_law`, which is {entries} (variance {declared})"
        )
    }))
}
