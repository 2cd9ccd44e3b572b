//! Figures, read back as XML.

use gep::activation::relu;
use gep::plot::{self, Figure, Series};
use gep::rand::RngExt;
use gep::setting::{Data, RandomFeatures};
use gep::{Error, Estimate, Goe, Law, Spectrum, equivalent_model, hermite::Expansion, prelude::*};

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

/// The rows of the legend that name outliers.
fn outlier_labels(figure: &Figure) -> Vec<String> {
    texts(figure).into_iter().filter(|text| text.contains("outlier")).collect()
}

/// The number of outliers that the legend gives.
fn outlier_count(figure: &Figure) -> usize {
    outlier_labels(figure).iter().map(|label| label.split(' ').next().unwrap().parse().unwrap_or(1)).sum()
}

/// Where the triangles on the horizontal axis of a single chart stand, from 0 to 1 along it.
fn markers(figure: &Figure) -> Vec<f64> {
    let svg = figure.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let shapes = |tag: &str| -> Vec<Vec<f64>> {
        let lists =
            document.descendants().filter(|node| node.has_tag_name(tag)).flat_map(|node| node.attribute("points"));
        lists.map(|list| list.split([' ', ',']).flat_map(str::parse).collect()).collect()
    };

    // The axis is the longest level line of two points. The legend's triangles are far above it.
    let level = shapes("polyline").into_iter().filter(|line| line.len() == 4 && line[1] == line[3]);
    let axis = level.max_by(|a, b| (a[2] - a[0]).total_cmp(&(b[2] - b[0]))).unwrap();
    let triangles = shapes("polygon").into_iter().filter(|shape| shape.len() == 6 && shape[1] > 0.99 * axis[1]);
    triangles.map(|triangle| (triangle[0] - axis[0]) / (axis[2] - axis[0])).collect()
}

/// The quantiles of a law, and some more eigenvalues.
fn quantiles_and(law: &Law, size: usize, more: &[f64]) -> Spectrum {
    let quantiles = (0..size).map(|i| law.quantile((i as f64 + 0.5) / size as f64));
    Spectrum::from_eigenvalues(&quantiles.chain(more.iter().copied()).collect::<Vec<_>>()).unwrap()
}

fn under(esd: &Spectrum, law: &Law) -> Figure {
    plot::spectrum(esd, &[("law", law)]).unwrap()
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

#[test]
fn other_formats_are_refused_and_nothing_is_written() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("figures-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let figure = plot::curves("x", "y", []);

    let converted: &[&str] = if cfg!(feature = "pdf-png") { &[] } else { &["figure.pdf", "figure.png"] };
    for name in converted.iter().chain(&["figure.svg.gz"]) {
        fails!(figure.save(folder.join(name)), Error::Unsupported { .. });
        assert!(!folder.join(name).exists());
    }
    for name in ["figure.svg", "figure.0.5.SVG", "figure"] {
        figure.save(folder.join(name)).unwrap();
        assert_eq!(std::fs::read_to_string(folder.join(name)).unwrap(), figure.to_svg());
    }
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_point_that_is_left_out_moves_no_axis() {
    let finite = [(1.0, 2.0), (2.0, 5.0), (4.0, 3.0)];
    let with = |more: &[(f64, f64)]| {
        let points = || finite.iter().chain(more).copied();
        plot::curves("x", "y", [Series::curve("c", points()), Series::points("p", points())])
    };
    let infinity = f64::INFINITY;
    for point in [(3.0, infinity), (90.0, -infinity), (infinity, 90.0), (f64::NAN, 90.0), (90.0, f64::NAN)] {
        assert_eq!(texts(&with(&[point])), texts(&with(&[])), "{point:?}");
    }
    assert_eq!(texts(&with(&[(90.0, 0.0)]).log_y()), texts(&with(&[]).log_y()));

    let measured = |standard_error: f64| {
        let points = finite.map(|(x, value)| (x, Estimate { value, standard_error }));
        texts(&plot::curves("x", "y", [Series::measured("m", points)]))
    };
    assert_eq!(measured(infinity), measured(0.0));
}

#[test]
fn a_light_band_beside_a_heavy_atom_is_bulk() {
    for (samples, features) in [(12, 800), (3, 300), (1, 200)] {
        let mut rng = rng(1);
        let data = gep::ndarray::Array2::from_shape_fn((samples, features), |_| rng.sample(rand_distr::StandardNormal));
        let covariance: gep::ndarray::Array2<f64> = data.t().dot(&data) / samples as f64;
        let esd = gep::Symmetric::from_array(&covariance).unwrap().spectrum().unwrap();
        let law = Law::marchenko_pastur(features as f64 / samples as f64).unwrap();

        let figure = under(&esd, &law);
        assert_eq!(outlier_count(&figure), 0);
        assert!(texts(&figure).iter().any(|text| text.starts_with("atom at 0")));
        assert!(texts(&figure).iter().flat_map(|text| text.parse()).any(|tick: f64| tick > law.bands()[0].0));
    }
}

#[test]
fn far_outliers_are_marked_at_the_ends_of_the_axis() {
    let zeros = Law::point_mass(0.0).unwrap();
    let band = Law::marchenko_pastur(0.5).unwrap();
    for (law, outliers) in [(&zeros, [1.0, 2.0, 3.0]), (&zeros, [1e-3, 2e-3, 3e-3]), (&band, [20.0, 30.0, 1e6])] {
        let esd = quantiles_and(law, 97, &outliers);
        for figure in [under(&esd, law), plot::spectrum(&esd, &[]).unwrap()] {
            for figure in [figure.clone().log_y(), figure.clone().log_x(), figure] {
                assert_eq!(outlier_count(&figure), 3);
                all_close(&markers(&figure), &[1.0], 0.02);
            }
        }
    }
    let negative = under(&quantiles_and(&band, 200, &[-9.0]), &band);
    all_close(&markers(&negative.log_x()), &[0.0], 0.02);
}

#[test]
fn outliers_in_a_gap_are_marked_in_their_place() {
    let law = Law::empirical(&[-1.0, 1.0]).unwrap().add_semicircle(0.05).unwrap();
    let figure = under(&quantiles_and(&law, 400, &[0.0, 0.0]), &law);
    assert_eq!(outlier_labels(&figure), ["2 outliers at 0"]);
    all_close(&markers(&figure), &[0.5], 0.01);
}

#[test]
fn a_light_atom_keeps_its_eigenvalues() {
    let law = Law::discrete(&[0.0, 5.0], &[0.98, 0.02]).unwrap();
    let esd = quantiles_and(&Law::semicircle(1e-4).unwrap(), 196, &[4.98, 4.99, 5.01, 5.02, 40.0]);
    assert_eq!(outlier_labels(&under(&esd, &law)), ["outlier at 40 (off scale)"]);
}

#[test]
fn a_wrong_law_makes_no_outliers_and_hides_none() {
    for seed in 0..40 {
        let mut rng = rng(seed);
        let size = rng.random_range(60..200);
        let trials = rng.random_range(1..4);
        let planted = &[9.0, -30.0, 1e5][..rng.random_range(0..4)];
        let draw = |trial: u64| {
            let bulk = goe(size, 10 * seed + trial).spectrum().unwrap();
            Spectrum::from_eigenvalues(&[bulk.eigenvalues(), planted].concat()).unwrap()
        };
        let esd = Spectrum::pooled((0..trials).map(draw)).unwrap();

        let right = Law::semicircle(1.0).unwrap();
        let wrong = right.affine(rng.random_range(0.01..1.2), rng.random_range(-2.0..2.0)).unwrap();
        for law in [right, wrong, Law::marchenko_pastur(2.0).unwrap(), Law::point_mass(0.0).unwrap()] {
            assert_eq!(outlier_count(&under(&esd, &law)), trials as usize * planted.len(), "seed {seed}");
        }
    }

    // A fifth of the spectrum, far from the law.
    let law = Law::semicircle(1.0).unwrap();
    let far: Vec<f64> = (0..50).map(|i| 20.0 + f64::from(i) / 50.0).collect();
    assert_eq!(outlier_count(&under(&quantiles_and(&law, 200, &far), &law)), 0);
}

#[test]
fn a_model_marks_exactly_what_its_bulk_drops() {
    let model = equivalent_model(relu).unwrap();
    let esd = Goe::new(100).unwrap().pooled_spectrum(relu, 3, &mut rng(1)).unwrap();
    assert_eq!(outlier_count(&plot::model(&esd, &model).unwrap()), 3);

    // The model predicts one outlier, so one of three equal eigenvalues is marked.
    let tied = quantiles_and(&model.law(), 200, &[5.0; 3]);
    assert_eq!(outlier_labels(&plot::model(&tied, &model).unwrap()), ["outlier at 5 (off scale)"]);

    // A model that predicts none marks none, however far an eigenvalue is.
    let odd = equivalent_model(f64::tanh).unwrap();
    assert_eq!(outlier_count(&plot::model(&tied, &odd).unwrap()), 0);

    let features = RandomFeatures::new(Data::gaussian(200, 100).unwrap(), 400).unwrap();
    let model = features.equivalent_model(relu).unwrap();
    let esd = features.pooled_spectrum(relu, 2, &mut rng(1)).unwrap();
    let dropped = esd.eigenvalues().len() - model.bulk(&esd).eigenvalues().len();
    assert!(dropped > 0);
    assert_eq!(outlier_count(&plot::model(&esd, &model).unwrap()), dropped);
}

#[test]
fn given_ticks_replace_the_round_ones() {
    let chart = || plot::curves("depth", "ratio", [Series::curve("", [(1.0, 10.0), (4.0, 90.0)])]).log_x();
    let found = texts(&chart().x_ticks(&[3.0, 1.0, -1.0, 500.0]).y_ticks(&[37.0]));
    let mut numbers: Vec<f64> = found.iter().filter_map(|text| text.parse().ok()).collect();
    numbers.sort_by(f64::total_cmp);
    assert_eq!(numbers, [1.0, 3.0, 37.0]);

    fails!(chart().x_ticks(&[f64::NAN]).validate(), Error::InvalidParameter { .. });
    fails!(chart().y_ticks(&[20.0; 101]).validate(), Error::LimitExceeded { .. });
}
