//! Figures, read back as XML.

use gep::activation::relu;
use gep::plot::{self, Figure, Series};
use gep::{Error, Law, Spectrum, equivalent_model, hermite::Expansion};

use crate::common::*;

fn texts(figure: &Figure) -> Vec<String> {
    let svg = figure.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let known = ["svg", "rect", "text", "polyline", "polygon", "line", "circle"];
    assert!(
        document.descendants().filter(|node| node.is_element()).all(|node| known.contains(&node.tag_name().name()))
    );
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(|node| node.text().unwrap_or("").trim().to_owned())
        .collect()
}

#[test]
fn labels_stay_text() {
    let label = "</text><script>a & b</script> \"σ\" ]]>";
    let figure = plot::curves(label, label, [Series::curve(label, [(0.0, 1.0), (1.0, 2.0)])])
        .title(&format!("{label}\u{0}\u{1b}"));
    assert_eq!(texts(&figure).iter().filter(|text| *text == label).count(), 4);
}

#[test]
fn an_outlier_is_marked_and_does_not_flatten_the_bulk() {
    let esd = goe(400, 1).entrywise_scaled(relu).unwrap().spectrum().unwrap();
    for laws in [&[("limit", &equivalent_model(relu).unwrap().law())][..], &[]] {
        let texts = texts(&plot::spectrum(&esd, laws).unwrap());
        assert!(texts.iter().any(|text| text.starts_with("outlier at") && text.ends_with("(off scale)")), "{texts:?}");
        assert!(texts.iter().filter_map(|text| text.parse::<f64>().ok()).all(|tick| tick < 1.5));
    }
}

#[test]
fn atoms_are_counted_apart() {
    let esd = Spectrum::from_eigenvalues(&[-1e-16, 1e-16, 1.0, 2.0, 3.0]).unwrap();
    let figure = plot::spectrum(&esd, &[("limit", &Law::marchenko_pastur(2.0).unwrap())]).unwrap();
    assert!(texts(&figure).contains(&"atom at 0: mass 0.5, seen 0.4".to_owned()));
}

#[test]
fn reports_and_expansions_have_their_panels() {
    let report = gep::check(relu).sizes([64]).trials(3).tolerance(0.9).run().unwrap();
    let panels = texts(&plot::report(&report).unwrap());
    assert!(
        ["Y − αX", "Gap of one draw", "a true model: slope −1"].iter().all(|title| panels.contains(&title.to_string()))
    );
    fails!(plot::report(&gep::check(relu).budget(1e-9).run().unwrap()), Error::Empty { .. });
    assert!(
        texts(&plot::expansion(relu, &Expansion::new(relu, 300).unwrap()))
            .contains(&"expansion to degree 300".to_owned())
    );
}

#[test]
fn odd_values_still_draw() {
    for scale in [0.0, 5e-324, 1e-150, 1.0, 1e150, 8e307] {
        for values in [vec![scale], vec![scale; 3], vec![-scale, 0.5 * scale, scale]] {
            let esd = Spectrum::from_eigenvalues(&values).unwrap();
            for figure in
                [plot::spectrum(&esd, &[("own", &esd.law())]), plot::spectrum(&esd, &[]), plot::distribution(&esd, &[])]
            {
                assert!(texts(&figure.unwrap()).contains(&"eigenvalue".to_owned()));
            }
            let points = values.iter().map(|&x| (x, x)).chain([(f64::NAN, 1.0), (1.0, f64::INFINITY)]);
            assert!(
                texts(&plot::curves("x", "y", [Series::curve("c", points)]).log_x().log_y()).contains(&"c".to_owned())
            );
        }
    }
}

#[test]
fn figures_collect_into_a_grid() {
    let figure: Figure = (0..5).map(|_| plot::curves("x", "y", [Series::points("p", [(0.0, 1.0)])])).collect();
    assert!(figure.columns(3).to_svg().starts_with(r#"<svg width="1320" height="680""#));
}

#[test]
fn a_failed_save_names_the_file() {
    let error = plot::curves("x", "y", []).save("no/such/folder/figure.svg").unwrap_err();
    assert!(matches!(error, Error::Io { .. }) && error.to_string().contains("figure.svg"));
}
