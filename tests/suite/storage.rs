//! Spectra that are stored and loaded, and exported models and reports.

use gep::activation::{relu, step};
use gep::ndarray::array;
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, InnerProductKernel, Invariant, Layer, Network, Pair, Profile, RandomFeatures};
use gep::{Entries, Goe, Precision, Spectrum, Wigner};
use serde_json::{Value, json};

use crate::common::*;

/// Every release must go on reading this file.
const FORMAT_1: &str = include_str!("../reference/spectrum-format-1.json");

#[test]
fn the_first_format_loads_whole() {
    let loaded: Spectrum = serde_json::from_str(FORMAT_1).unwrap();
    assert_eq!(loaded.eigenvalues(), [-1.0, 0.0, 0.1, 1.0, 2.0, 4.0, 5.0]);
    // The trials have the spacings 1.1, 4.9 and 1, 1, 2.
    close(loaded.mean_spacing_ratio().unwrap(), (1.1 / 4.9 + 1.0 + 0.5) / 3.0, 1e-15);
    assert_eq!(json!(loaded), serde_json::from_str::<Value>(FORMAT_1).unwrap());
}

#[test]
fn a_loaded_spectrum_acts_as_the_stored_one() {
    let model = gep::equivalent_model(relu).unwrap();
    let mut rng = rng(0);
    for seed in 0..20 {
        let goe = Goe::new(rng.random_range(20..60)).unwrap();
        let precision = if rng.random() { Precision::Single } else { Precision::Double };
        let pooled = gep::simulate(relu).on(goe).trials(3).seed(seed).precision(precision).run().unwrap();
        let one = goe.sample(&mut rng).spectrum().unwrap();

        for stored in [pooled.trimmed(1, 2).unwrap(), pooled.clone(), one] {
            let loaded: Spectrum = serde_json::from_str(&json!(stored).to_string()).unwrap();
            assert_eq!(loaded, stored);
            assert_eq!(model.bulk(&loaded), model.bulk(&stored));
            let [loaded, stored] = [loaded, stored].map(|first| Spectrum::pooled([&first, &pooled]).unwrap());
            assert_eq!(loaded.mean_spacing_ratio().unwrap(), stored.mean_spacing_ratio().unwrap());
        }
    }
}

#[test]
fn a_damaged_spectrum_is_refused_with_the_cause() {
    for (key, value, cause) in [
        ("format", json!(2), "format"),
        ("eigenvalues", json!([]), "empty"),
        ("eigenvalues", json!([1, 0, 2, 3, 4, 5, 6]), "the one before"),
        ("eigenvalues", json!([-1.7e308, 0, 2, 3, 4, 5, 1.7e308]), "overflows"),
        ("sizes", json!([3, 3]), "sizes"),
        ("sizes", json!([u64::MAX, 8]), "size of a trial"),
        ("resolution", json!(-1), "resolution"),
        ("trials", json!([0, 1]), "list of trials"),
        ("trial_resolutions", json!([0]), "number of trials"),
    ] {
        let mut stored: Value = serde_json::from_str(FORMAT_1).unwrap();
        stored[key] = value;
        let error = serde_json::from_value::<Spectrum>(stored).unwrap_err().to_string();
        assert!(error.contains(cause), "{key}: {error}");
    }
}

fn keys(value: &Value) -> Vec<&String> {
    value.as_object().unwrap().keys().collect()
}

#[test]
fn exports_name_their_setting_and_have_the_same_keys() {
    let data = || Data::gaussian(60, 50).unwrap();
    let rows = Data::from_rows(&Goe::new(60).unwrap().sample(&mut rng(0)).into_array()).unwrap();
    let network = Network::new(data(), [Layer::new(70)]).unwrap();
    let settings: [(&str, Box<dyn Setting>); 9] = [
        ("GOE", Box::new(Goe::new(60).unwrap())),
        ("Wigner", Box::new(Wigner::new(60, Entries::Uniform).unwrap())),
        ("invariant", Box::new(Invariant::new(&[-1.0, 1.0].repeat(30)).unwrap())),
        ("inner-product kernel", Box::new(InnerProductKernel::new(data()).unwrap())),
        ("features of Gaussian", Box::new(RandomFeatures::new(data(), 70).unwrap())),
        ("features of given rows", Box::new(RandomFeatures::new(rows, 70).unwrap())),
        ("tangent", Box::new(network.tangent_kernel(step, Layer::new(1)).unwrap())),
        ("conjugate", Box::new(network)),
        ("profile", Box::new(Profile::new(60, &[1.0], &array![[0.0]], &array![[1.0]]).unwrap())),
    ];

    let plain = json!(gep::check(relu).sizes([48]).trials(2).budget(0.01).seed(9).run().unwrap());
    assert_eq!(plain["seed"], 9);
    close(number(&plain["model"]["alpha"]), 0.5, 1e-15);

    let assert_named = |export: &Value, name: &str| {
        assert_eq!(export["version"], env!("CARGO_PKG_VERSION"));
        assert!(export["setting"]["name"].as_str().unwrap().contains(name), "{}", export["setting"]);
        assert_eq!(export["setting"]["dimensions"][0][1], 60);
    };
    for (name, setting) in settings {
        let model = json!(setting.equivalent_model(relu).unwrap());
        assert_named(&model, name);
        assert_eq!(keys(&model), keys(&plain["model"]));

        // The smaller budget allows no trial.
        for budget in [1e-9, 0.02] {
            let report = json!(gep::check(relu).on(&setting).sizes([48]).trials(2).budget(budget).run().unwrap());
            assert_named(&report, name);
            assert_eq!(keys(&report), keys(&plain));
            assert_eq!(report["spectrum"].is_null(), budget < 0.01);
        }
    }

    let pair = Pair::new(Goe::new(60).unwrap(), Goe::new(60).unwrap()).unwrap();
    assert_named(&json!(pair.equivalent_model(|x, y| x * y).unwrap()), "pair");
    assert_named(&json!(pair.check(|x, y| x * y).budget(1e-9).run().unwrap()), "pair");
}
