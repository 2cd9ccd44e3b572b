//! The answers of scikit-learn and SciPy.

use ndarray::{Array1, Array2};
use serde_json::Value;

use super::{Loss, Objective, distance, fit_column};

/// The stored fits are converged to rounding, except SVC's, which keeps its kernel in single precision.
const TOLERANCE: f64 = 1e-9;
const SVC_TOLERANCE: f64 = 1e-4;

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn vector(value: &Value) -> Array1<f64> {
    items(value).iter().map(|entry| entry.as_f64().unwrap()).collect()
}

#[test]
fn fits_match_the_stored_ones() {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference/fits.json")).unwrap();
    let reference: Value = serde_json::from_str(&text).unwrap();

    for problem in items(&reference["problems"]) {
        let rows: Vec<Array1<f64>> = items(&problem["rows"]).iter().map(vector).collect();
        let features = Array2::from_shape_fn((rows.len(), rows[0].len()), |(row, column)| rows[row][column]);
        let labels = vector(&problem["labels"]);

        for case in items(&problem["fits"]) {
            let loss = match case["loss"].as_str().unwrap() {
                "square" => Loss::Square,
                "huber" => Loss::Huber { threshold: reference["huber_threshold"].as_f64().unwrap() },
                "logistic" => Loss::Logistic,
                _ => Loss::Hinge,
            };
            let penalty = case["penalty"].as_f64().unwrap();
            let objective = Objective { loss, penalty, has_intercept: case["has_intercept"] == true };
            let labels = if loss.needs_signs() { labels.signum() } else { labels.clone() };

            let fit = fit_column(&features, &labels, objective);
            assert_eq!(case["is_max_margin"], fit.is_max_margin(), "{objective:?}");

            let is_from_svc = fit.is_max_margin() || (loss == Loss::Hinge && penalty > 0.0);
            let tolerance = if is_from_svc { SVC_TOLERANCE } else { TOLERANCE };
            let distance = distance(&fit, &vector(&case["weights_and_intercept"]));
            assert!(distance < tolerance, "{objective:?} on {:?} is off by {distance:e}", features.dim());
        }
    }
}
