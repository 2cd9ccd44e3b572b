//! Where a figure's legend, bars and curves land, on random charts read back from their SVG.

use gep::plot::{self, Figure, Series, Style};
use gep::rand::RngExt;
use gep::rand::rngs::ChaCha8Rng;
use gep::{Error, Law, Spectrum};

use crate::common::*;

/// Right and down from the top left corner, in pixels.
type Spot = [f64; 2];

const RED: [u8; 3] = [255, 0, 0];
const RED_IN_SVG: &str = "#FF0000";
const GREY_OF_BARS: &str = "#C8CDD4";

/// One element of an SVG. A rectangle has two opposite corners, and a circle or a text has one spot.
struct Element {
    tag: String,
    colour: String,
    text: String,
    spots: Vec<Spot>,
}

impl Element {
    fn read(node: roxmltree::Node, unit: f64) -> Self {
        let number = |name: &str| node.attribute(name).unwrap().parse::<f64>().unwrap();
        let tag = node.tag_name().name();
        let coordinates = match tag {
            "rect" => vec![number("x"), number("y"), number("x") + number("width"), number("y") + number("height")],
            "text" => vec![number("x"), number("y")],
            "circle" => vec![number("cx"), number("cy")],
            "line" => ["x1", "y1", "x2", "y2"].map(number).to_vec(),
            _ => node.attribute("points").unwrap().split([' ', ',']).flat_map(str::parse).collect(),
        };
        let colour = node.attribute("fill").filter(|&fill| fill != "none").or(node.attribute("stroke"));
        Self {
            tag: tag.to_owned(),
            colour: colour.unwrap_or("").to_owned(),
            text: node.text().unwrap_or("").trim().to_owned(),
            spots: coordinates.chunks(2).map(|spot| [spot[0] / unit, spot[1] / unit]).collect(),
        }
    }

    /// The length that the element covers across (0) or down (1).
    fn length(&self, direction: usize) -> f64 {
        let places = || self.spots.iter().map(|spot| spot[direction]);
        places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min)
    }

    /// Its spots, and more between them, about a pixel apart.
    fn outline(&self) -> Vec<Spot> {
        let mut spots = self.spots.clone();
        for side in self.spots.windows(2) {
            let steps = (side[1][0] - side[0][0]).hypot(side[1][1] - side[0][1]).ceil();
            let at = |share: f64| [0, 1].map(|i| side[0][i] + share * (side[1][i] - side[0][i]));
            spots.extend((1..steps as u32).map(|step| at(f64::from(step) / steps)));
        }
        spots
    }

    /// Whether a spot is within a polygon: an odd number of its sides pass above it.
    fn covers(&self, [x, y]: Spot) -> bool {
        let sides = self.spots.iter().zip(self.spots.iter().cycle().skip(1));
        let across = sides.filter(|(a, b)| (a[0] <= x) != (b[0] <= x));
        let above = across.filter(|(a, b)| a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]) < y);
        self.tag == "polygon" && above.count() % 2 == 1
    }
}

/// A figure of one chart that has a legend.
struct Drawing {
    size: Spot,
    /// The axes, their labels and the data.
    chart: Vec<Element>,
    /// The legend's blank ground, and then its samples and labels.
    legend: Vec<Element>,
}

impl Drawing {
    fn new(figure: &Figure) -> Self {
        figure.validate().unwrap();
        let svg = figure.to_svg();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let root = document.root_element();
        let size: Spot = ["width", "height"].map(|side| root.attribute(side).unwrap().parse().unwrap());
        let view_width: f64 = root.attribute("viewBox").unwrap().split(' ').nth(2).unwrap().parse().unwrap();

        // The first element is the paper.
        let nodes = root.children().filter(|node| node.is_element()).skip(1);
        let mut chart: Vec<Element> = nodes.map(|node| Element::read(node, view_width / size[0])).collect();
        let legend = chart.split_off(chart.iter().rposition(|element| element.tag == "rect").unwrap());
        Self { size, chart, legend }
    }

    fn coloured(&self, colour: &str) -> Vec<&Element> {
        self.chart.iter().filter(|element| element.colour == colour).collect()
    }

    fn says(&self, text: &str) -> bool {
        self.chart.iter().chain(&self.legend).any(|element| element.text == text)
    }

    /// The top left and bottom right corners of the axes, which are the longest dark lines.
    fn frame(&self) -> [Spot; 2] {
        let axis = |direction: usize| {
            let lines = self.coloured("#222222").into_iter().filter(|element| element.tag == "polyline");
            let longest = lines.max_by(|a, b| a.length(direction).total_cmp(&b.length(direction))).unwrap();
            let [from, to] = [0, 1].map(|end| longest.spots[end][direction]);
            [from.min(to), from.max(to)]
        };
        let [left, right] = axis(0);
        let [top, bottom] = axis(1);
        [[left, top], [right, bottom]]
    }

    #[track_caller]
    fn assert_legend_is_clear(&self, seed: u64) {
        let [start, end] = self.legend[0].spots[..] else { unreachable!() };
        let holds = |spot: &Spot| (0..2).all(|i| (start[i]..=end[i]).contains(&spot[i]));

        assert!((0..2).all(|i| start[i] >= 0.0 && end[i] <= self.size[i]), "seed {seed}: the legend leaves the figure");
        assert!(self.legend.iter().flat_map(|element| &element.spots).all(holds), "seed {seed}: a row is outside");
        for element in &self.chart {
            let is_covered = element.outline().iter().any(holds) || element.covers(start);
            assert!(!is_covered, "seed {seed}: the legend covers a {}", element.tag);
        }
    }
}

fn quantiles(size: u32, quantile: impl Fn(f64) -> f64) -> Spectrum {
    let values: Vec<f64> = (0..size).map(|i| quantile((f64::from(i) + 0.5) / f64::from(size))).collect();
    Spectrum::from_eigenvalues(&values).unwrap()
}

fn wave(label: &str, rng: &mut ChaCha8Rng) -> Series {
    let height = rng.random_range(0.1..2.0);
    let pace = rng.random_range(0.0..0.5);
    let phase = rng.random_range(0.0..6.0);
    let points = (0..30).map(f64::from).map(|x| (x, height * (pace * x + phase).sin()));
    if rng.random_bool(0.7) { Series::curve(label, points) } else { Series::points(label, points) }
}

#[test]
fn a_legend_of_up_to_twenty_curves_covers_nothing() {
    for seed in 0..60 {
        let mut rng = rng(seed);
        let labels: Vec<String> =
            (0..=seed % 20).map(|i| format!("{i}{}", "w".repeat(rng.random_range(0..12)))).collect();
        let series: Vec<Series> = labels.iter().map(|label| wave(label, &mut rng)).collect();
        let figure = plot::curves("x", "y", series).size(rng.random_range(200..700), rng.random_range(140..500));

        let drawing = Drawing::new(&figure);
        drawing.assert_legend_is_clear(seed);
        assert!(labels.iter().all(|label| drawing.says(label)), "seed {seed}");
    }
}

#[test]
fn a_legend_covers_no_bar_and_no_stem() {
    for seed in 0..30 {
        let mut rng = rng(seed);
        let law = Law::marchenko_pastur(10f64.powf(rng.random_range(-1.5..1.0))).unwrap();
        let law = law.affine(if rng.random() { 1.0 } else { -1.0 }, 0.0).unwrap();
        let figure = plot::spectrum(&quantiles(400, |level| law.quantile(level)), &[("law", &law)]).unwrap();

        Drawing::new(&figure).assert_legend_is_clear(seed);
        Drawing::new(&figure.log_y()).assert_legend_is_clear(seed);
    }
}

#[test]
fn every_band_is_resolved_however_narrow() {
    const PER_BAND: u32 = 200;
    let semicircle = Law::semicircle(1.0).unwrap();
    let shape = quantiles(PER_BAND, |level| semicircle.quantile(level));

    for seed in 0..40 {
        let mut rng = rng(seed);
        let bands = rng.random_range(2..5);
        let first = rng.random_range(-3.0..1.0);
        let mut values = Vec::new();
        for band in 0..bands {
            let radius = 10f64.powf(rng.random_range(-4.0..-0.5));
            values.extend(shape.eigenvalues().iter().map(|x| first + f64::from(band) + 0.5 * radius * x));
        }
        let drawing = Drawing::new(&plot::spectrum(&Spectrum::from_eigenvalues(&values).unwrap(), &[]).unwrap());
        drawing.assert_legend_is_clear(seed);

        // Bars that touch are one polygon, with two corners for each bar and two feet.
        let runs = drawing.coloured(GREY_OF_BARS);
        assert_eq!(runs.len(), bands as usize, "seed {seed}");
        for run in runs {
            let bars = run.spots.len() / 2 - 1;
            assert!(bars >= 8 && run.length(0) >= 25.0 && run.length(1) >= 5.0, "seed {seed}: {:?}", run.spots);
        }
    }
}

#[test]
fn four_decades_get_a_logarithmic_axis_unless_a_linear_one_is_asked_for() {
    let figure = plot::spectrum(&quantiles(1000, |level| 1e4f64.powf(level)), &[]).unwrap();
    let drawing = Drawing::new(&figure);
    assert!(["1", "10", "100", "1000", "density per decade"].iter().all(|text| drawing.says(text)));
    assert!(Drawing::new(&figure.linear_x()).says("density"));
}

#[test]
fn a_comb_of_fine_bands_is_averaged_and_keeps_its_mass() {
    let places: Vec<f64> = (0..100).map(f64::from).collect();
    let law = Law::empirical(&places).unwrap().add_semicircle(0.01).unwrap();
    let figure = plot::spectrum(&quantiles(1000, |level| law.quantile(level)), &[("law", &law)]).unwrap();
    let figure = figure.style("law", Style::new().colour(RED)).y_range(0.0..0.02);

    // Each band has mass 0.01, and there is one to a unit of length.
    let drawing = Drawing::new(&figure.clone().x_range(20.0..80.0));
    let [[_, ceiling], [_, floor]] = drawing.frame();
    assert!(drawing.says("law (fine bands averaged)"));
    drawing.coloured(RED_IN_SVG)[0].spots.iter().for_each(|spot| close(spot[1], 0.5 * (ceiling + floor), 1.0));

    assert!(Drawing::new(&figure.x_range(20.0..25.0)).says("law"));
}

#[test]
fn ranges_bins_sizes_labels_and_styles_are_honoured() {
    const COUNT: usize = 2000;
    for seed in 0..30 {
        let mut rng = rng(seed);
        let values: Vec<f64> = (0..COUNT).map(|_| rng.random()).collect();
        let low = rng.random_range(0.0..0.3);
        let high = rng.random_range(0.7..1.0);
        let top = rng.random_range(3.0..5.0);
        let bins: u32 = rng.random_range(1..20);
        let size = [rng.random_range(400..900), rng.random_range(300..700)];

        let figure = plot::spectrum(&Spectrum::from_eigenvalues(&values).unwrap(), &[]).unwrap();
        let figure = figure.x_range(low..high).y_range(0.0..top).bins(bins as usize).size(size[0], size[1]);
        let figure = figure.x_label("across").y_label("up").histogram_label("mine");
        let figure = figure.with(Series::curve("guide", [(low, 0.0), (high, top)]));
        let drawing = Drawing::new(&figure.style("guide", Style::new().colour(RED)));

        assert_eq!(drawing.size, size.map(f64::from));
        assert!(["across", "up", "mine", "guide"].iter().all(|text| drawing.says(text)));

        // The guide is the diagonal of the axes.
        let [[left, ceiling], [right, floor]] = drawing.frame();
        all_close(drawing.coloured(RED_IN_SVG)[0].spots.as_flattened(), &[left, floor, right, ceiling], 0.5);

        let corners = &drawing.coloured(GREY_OF_BARS)[0].spots;
        assert_eq!(corners.len(), 2 * bins as usize + 2);
        let width = (high - low) / f64::from(bins);
        for (bin, bar) in (0..bins).map(f64::from).zip(corners.chunks(2)) {
            let held = values.iter().filter(|&&value| ((value - low) / width).floor() == bin).count();
            let density = held as f64 / COUNT as f64 / width;
            close(bar[0][0], left + (right - left) * bin / f64::from(bins), 0.5);
            close(bar[0][1], floor - (floor - ceiling) * density / top, 0.5);
        }
    }
}

#[test]
fn a_dashed_line_is_in_pieces_of_its_width() {
    let line = |style: Style| {
        let series = Series::curve("line", [(0.0, 1.0), (1.0, 1.0)]).style(style.colour(RED));
        Drawing::new(&plot::curves("x", "y", [series]))
    };
    assert_eq!(line(Style::new()).coloured(RED_IN_SVG).len(), 1);
    close(line(Style::new().dashed().width(3.0)).coloured(RED_IN_SVG)[0].length(0), 12.0, 0.5);
    close(line(Style::new().dotted().width(2.0)).coloured(RED_IN_SVG)[0].length(0), 2.0, 0.5);
}

#[test]
fn an_invalid_option_is_left_out_and_reported() {
    let plain = || plot::curves("x", "y", [Series::curve("line", [(0.0, 1.0), (1.0, 2.0)])]);
    let invalid = [
        plain().x_range(2.0..1.0),
        plain().y_range(f64::NAN..),
        plain().size(10, 300),
        plain().chart(1),
        plain().bins(10),
        plain().histogram_label("mine"),
        plain().style("no such line", Style::new().dashed()),
    ];
    for figure in invalid {
        assert_eq!(figure.to_svg(), plain().to_svg());
        let error = figure.save("no/such/folder/figure.svg").unwrap_err();
        assert!(!matches!(error, Error::Io { .. }));
        assert_eq!(error.to_string(), figure.validate().unwrap_err().to_string());
    }
}
