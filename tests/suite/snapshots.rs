//! Seeded draws, predictions and reports, recorded from this crate. A change here changes users' results, and belongs in the changelog.

use gep::activation::relu;
use gep::prelude::*;
use gep::setting::{Data, InnerProductKernel, Invariant, RandomFeatures, Side};
use gep::{Entries, Goe, Haar, TridiagonalGoe, Wigner};

use crate::common::*;

#[test]
fn seeds_keep_their_values() {
    let corner = |entries| Wigner::new(200, entries).unwrap().sample(&mut rng(7)).view()[[199, 130]];
    let drawn = [
        goe(3, 7).view()[[2, 2]],
        corner(Entries::Uniform),
        corner(Entries::Laplace),
        corner(Entries::StudentT { freedom: 5.0 }),
        Haar::new(3).unwrap().sample(&mut rng(7))[[0, 1]],
        TridiagonalGoe::new(5000).unwrap().sample(&mut rng(7)).off_diagonal()[4500],
    ];
    let recorded = [
        -1.4028849958643699,
        -0.07396500450542656,
        -0.2247061623638412,
        -0.025680498047964392,
        0.8411462159443063,
        0.32002381963608173,
    ];
    all_close(&drawn, &recorded, 1e-15);
}

/// A draw, a twin, a prediction and a report of one setting, as a few numbers each.
fn fingerprint(setting: impl Setting) -> Vec<f64> {
    let model = setting.equivalent_model(relu).unwrap();
    let report = gep::check(relu)
        .on(&setting)
        .sizes([64, 128])
        .trials(8)
        .budget(0.3)
        .seed(7)
        .precision(gep::Precision::Double)
        .run()
        .unwrap();
    let statistic = report.statistics()[0];
    vec![
        setting.sample_nonlinear(relu, &mut rng(7)).unwrap().view()[[5, 3]],
        setting.sample_twin(&model, &mut rng(7)).unwrap().view()[[5, 3]],
        setting.pooled_spectrum(relu, 3, &mut rng(7)).unwrap().quantile(0.7),
        model.law().quantile(0.7),
        model.outliers(setting.size()).iter().sum(),
        statistic.gap,
        statistic.low,
        statistic.high,
        report.work(),
    ]
}

/// With `GEP_RECORD` set, this writes `tests/reference/snapshots.json` anew.
#[test]
fn settings_keep_their_draws_predictions_and_reports() {
    let features = |data: gep::Result<Data>| RandomFeatures::new(data.unwrap(), 120).unwrap();
    let kernel = |data: gep::Result<Data>| InnerProductKernel::new(data.unwrap()).unwrap();
    let rows = goe(60, 1).times(60f64.sqrt()).unwrap().into_array();
    let covariance = diagonal(&[0.5, 1.5].repeat(40));
    let found = serde_json::json!({
        "goe": fingerprint(Goe::new(80).unwrap()),
        "wigner": fingerprint(Wigner::new(80, Entries::Laplace).unwrap()),
        "invariant": fingerprint(Invariant::new(&[-1.0, 0.0, 2.0, 2.0].repeat(20)).unwrap()),
        "kernel": fingerprint(kernel(Data::gaussian(80, 50))),
        "spherical kernel": fingerprint(kernel(Data::spherical(80, 400))),
        "features": fingerprint(features(Data::gaussian(80, 50))),
        "features, other side": fingerprint(features(Data::spherical(160, 700)).with_side(Side::Features)),
        "correlated features": fingerprint(features(Data::with_covariance(80, &covariance.view()))),
        "given rows": fingerprint(features(Data::from_rows(&rows))),
    });
    if std::env::var_os("GEP_RECORD").is_some() {
        std::fs::write("tests/reference/snapshots.json", format!("{found:#}\n")).unwrap();
        panic!("the snapshots were recorded; run again without GEP_RECORD");
    }
    let recorded = reference("snapshots");
    for (name, values) in found.as_object().unwrap() {
        // The back ends round differently.
        all_close(&numbers(values), &numbers(&recorded[name]), 1e-8);
    }
}
