//! The penalty with the least test error: a scan over the decades, and then a golden-section search in its logarithm.

use std::f64::consts::LN_10;

use crate::error::{self, Result};

/// The scan starts at this multiple of the features' variance. Only a penalty of 0 is tried below it.
const LEAST: f64 = 1e-8;
/// It ends at this multiple of the variance times the number of samples, where a fit is a thousandth of its labels.
const MOST: f64 = 1e3;
const SCAN_STEP: f64 = 0.5 * LN_10;
/// The search ends at this width in the logarithm. Near a minimum the error changes as its square.
const RESOLUTION: f64 = 1e-4;
/// (√5 − 1)/2.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// A penalty's logarithm, and the error there. That is infinite where there is no prediction.
#[derive(Clone, Copy)]
struct Trial {
    log: f64,
    error: f64,
}

/// The best penalty for features of this variance. If no penalty has a prediction, the error is that of the largest.
pub(super) fn search(test_error: impl Fn(f64) -> Result<f64>, variance: f64, samples: usize) -> Result<f64> {
    let trial = |log: f64| Trial { log, error: test_error(log.exp()).unwrap_or(f64::INFINITY) };
    let better = |first: Trial, second: Trial| if second.error < first.error { second } else { first };

    let low = (LEAST * error::positive("the features' variance", variance)?).ln();
    let steps = ((MOST * samples as f64 / LEAST).ln() / SCAN_STEP).ceil();
    let scanned = (1..=steps as usize).map(|step| trial(low + step as f64 * SCAN_STEP)).fold(trial(low), better);
    if scanned.error.is_infinite() {
        test_error((low + steps * SCAN_STEP).exp())?;
    }

    // The minimum lies between `near` and `far`, and `best` divides that span in the golden ratio.
    let mut near = scanned.log - SCAN_STEP;
    let mut far = scanned.log + SCAN_STEP;
    let mut best = trial(far + GOLDEN * (near - far));
    while (far - near).abs() > RESOLUTION {
        let other = trial(near + GOLDEN * (far - near));
        if other.error < best.error {
            near = std::mem::replace(&mut best, other).log;
        } else {
            far = std::mem::replace(&mut near, other.log);
        }
    }

    let best = better(scanned, best);
    Ok(if test_error(0.0).is_ok_and(|error| error <= best.error) { 0.0 } else { best.log.exp() })
}
