//! Figures of hostile data, under hostile options.

use gep::plot::{self, Figure, Series, Style};
use gep::{Estimate, Spectrum};
use proptest::array::{uniform2, uniform4};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::draws::{hostile, law, parameter, size};
use super::tally::{Tally, stress};

/// One call that changes a figure.
#[derive(Clone, Debug)]
enum Change {
    XRange([f64; 2]),
    YRange([f64; 2]),
    XFrom(f64),
    YUpTo(f64),
    LogX,
    LogY,
    Linear,
    Bins(usize),
    Size([u32; 2]),
    LineWidth(f64),
    Curve([f64; 4]),
    ErrorBar([f64; 4]),
    Doubled { columns: usize },
    Chart(usize),
}

impl Change {
    fn apply(self, figure: Figure) -> Figure {
        match self {
            Self::XRange([low, high]) => figure.x_range(low..high),
            Self::YRange([low, high]) => figure.y_range(low..high),
            Self::XFrom(low) => figure.x_range(low..),
            Self::YUpTo(high) => figure.y_range(..high),
            Self::LogX => figure.log_x(),
            Self::LogY => figure.log_y(),
            Self::Linear => figure.linear_x().linear_y(),
            Self::Bins(bins) => figure.bins(bins),
            Self::Size([width, height]) => figure.size(width, height),
            Self::LineWidth(pixels) => figure.style("law", Style::new().dotted().width(pixels)),
            Self::Curve([a, b, c, d]) => {
                figure.with(Series::curve("<&>", [(a, b), (c, d)]).style(Style::new().dashed()))
            }
            Self::ErrorBar([a, b, value, standard_error]) => figure
                .with(Series::measured("", [(a, Estimate { value, standard_error }), (b, Estimate::from_draws([]))])),
            Self::Doubled { columns } => figure.clone().beside(figure).columns(columns),
            Self::Chart(index) => figure.chart(index),
        }
    }
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let sides = select(&[0, 140, 200, 500, 10_000, u32::MAX]);
    let change = prop_oneof![
        uniform2(hostile()).prop_map(Change::XRange),
        uniform2(hostile()).prop_map(Change::YRange),
        hostile().prop_map(Change::XFrom),
        hostile().prop_map(Change::YUpTo),
        Just(Change::LogX),
        Just(Change::LogY),
        Just(Change::Linear),
        size().prop_map(Change::Bins),
        uniform2(sides).prop_map(Change::Size),
        hostile().prop_map(Change::LineWidth),
        uniform4(hostile()).prop_map(Change::Curve),
        uniform4(hostile()).prop_map(Change::ErrorBar),
        size().prop_map(|columns| Change::Doubled { columns }),
        size().prop_map(Change::Chart),
    ];
    vec(change, 0..5)
}

/// The changed figure is often valid. Valid or not, it is well-formed, and has only finite coordinates.
fn exercise(tally: Tally, figure: Figure, changes: &[Change]) {
    let figure = changes.iter().cloned().fold(figure, |figure, change| change.apply(figure));
    tally.ok(figure.validate());

    let svg = figure.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        let value = attribute.value();
        assert!(!value.contains("NaN") && !value.contains("inf"), "{attribute:?}");
    }
}

#[test]
fn curves() {
    stress(300, (vec((hostile(), hostile()), 0..5), changes()), |tally, (points, changes)| {
        let series = [Series::curve("law", points.clone()), Series::points("dots", points)];
        exercise(tally, plot::curves("x", "y", series), &changes);
    });
}

#[test]
fn spectra() {
    stress(300, (vec(parameter(-2.0..2.0), 1..8), law(), changes()), |tally, (eigenvalues, law, changes)| {
        let (Some(esd), Some(law)) = (tally.ok(Spectrum::from_eigenvalues(&eigenvalues)), tally.ok(law)) else {
            return;
        };

        exercise(tally.of("a histogram"), plot::spectrum(&esd, &[("law", &law)]).unwrap(), &changes);
        exercise(tally.of("a distribution"), plot::distribution(&esd, &[("law", &law)]).unwrap(), &changes);
    });
}
