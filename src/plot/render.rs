//! Arranging each chart in its panel, and drawing the panels with plotters.

use std::collections::HashMap;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Chart, Layout};
use super::legend::{Legend, PlacedLegend};
use super::scale::Extent;
use super::series::Series;
use super::shapes::{self, Frame, Shape, Spot};
use super::style::{Colour, Dash, INK, PAPER, Pen};
use super::text::{self, AXIS_FONT, LABEL_FONT, TITLE_FONT};
use super::ticks::{self, Ticked};

/// plotters rounds to whole units, so a figure is drawn this many times larger and scaled back.
const UNIT: f64 = 8.0;
/// plotters divides the height of a font by this.
const FONT_SCALE: f64 = 1.24;

/// The room around the axes, in pixels: on every side, above them for the title, below them for the numbers and the name,
/// and on their left for the name and the ticks. The numbers there take at least the room of five digits.
const MARGIN: f64 = 12.0;
const TITLE_ROOM: f64 = 32.0;
const X_LABEL_ROOM: f64 = 38.0;
const Y_NAME_ROOM: f64 = 24.0;
const LEAST_NUMBER_ROOM: f64 = 32.0;
/// How far the middle of the title is below the top of the panel.
const TITLE_MIDDLE: f64 = 16.0;
const TICK_LENGTH: f64 = 3.0;
/// The least space between the labels of two ticks.
const BETWEEN_TICKS: f64 = 8.0;

/// The vertical axis may grow by these shares to make room for the legend. More would flatten the data.
const STRETCHES: [f64; 6] = [0.0, 0.08, 0.16, 0.25, 0.35, 0.5];

/// The width and the height of one chart, in pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub(super) width: u32,
    pub(super) height: u32,
}

/// A chart in which everything has its place.
struct Panel<'a> {
    title: &'a str,
    layout: Layout,
    scene: Scene,
    legend: PlacedLegend,
}

/// A chart's axes and data, for one length of its vertical axis.
struct Scene {
    x: Ticked,
    y: Ticked,
    area: shapes::Rectangle,
    shapes: Vec<Shape>,
}

impl Scene {
    fn new(chart: &Chart, layout: &Layout, pens: &[Pen], size: Size, stretch: f64) -> Self {
        let down = Extent { low: TITLE_ROOM, high: f64::from(size.height) - MARGIN - X_LABEL_ROOM };
        let y = Ticked::new(layout.y.stretched(stretch), |_| (LABEL_FONT + BETWEEN_TICKS) / down.length(), 1.0)
            .or_given(chart.y.ticks.as_deref());

        let label_width = |tick: f64| text::width(&ticks::label(tick), LABEL_FONT);
        let numbers = y.ticks.iter().map(|&tick| label_width(tick)).fold(LEAST_NUMBER_ROOM, f64::max);
        let across = Extent { low: MARGIN + Y_NAME_ROOM + numbers.ceil(), high: f64::from(size.width) - MARGIN };
        let room = |tick: f64| (label_width(tick) + BETWEEN_TICKS) / across.length();
        let x = Ticked::new(layout.x.clone(), room, (MARGIN + 0.5 * BETWEEN_TICKS) / across.length())
            .or_given(chart.x.ticks.as_deref());

        let area = shapes::Rectangle { x: across, y: down };
        let frame = Frame { x: &x.axis, y: &y.axis, area };
        let data = layout.series.iter().zip(pens).flat_map(|(series, &pen)| frame.shapes(series, pen));
        let shapes = data.chain(frame.breaks()).collect();
        Self { x, y, area, shapes }
    }
}

impl<'a> Panel<'a> {
    /// The legend goes where it is clear of the data, if need be under a longer vertical axis, or else below the axes.
    fn new(chart: &'a Chart, size: Size) -> Self {
        let layout = chart.lay_out();
        let pens = pens(&layout.series);
        let across = Extent { low: MARGIN, high: f64::from(size.width) - MARGIN };
        let legend = Legend::new(&layout.series, &pens, across.length());

        let stretches = if chart.y.high.is_some() { &STRETCHES[..1] } else { &STRETCHES };
        let inside = stretches.iter().find_map(|&stretch| {
            let scene = Scene::new(chart, &layout, &pens, size, stretch);
            legend.inside(scene.area, &scene.shapes).map(|legend| (scene, legend))
        });
        let below = || (Scene::new(chart, &layout, &pens, size, 0.0), legend.below(across, f64::from(size.height)));
        let (scene, legend) = inside.unwrap_or_else(below);
        Self { title: &chart.title, layout, scene, legend }
    }

    /// More than the chart's own height if the legend is below the axes.
    fn height(&self, size: Size) -> f64 {
        f64::from(size.height).max((self.legend.area.y.high + MARGIN).ceil())
    }
}

/// The n-th curve and the n-th set of points share a colour.
fn pens(series: &[Series]) -> Vec<Pen> {
    let mut counts = HashMap::new();
    let pen = |series: &Series| {
        let count = counts.entry(series.mark).or_insert(0);
        *count += 1;
        series.style.pen(*count - 1)
    };
    series.iter().map(pen).collect()
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) fn svg(charts: &[Chart], columns: usize, size: Size) -> String {
    let panels: Vec<Panel> = charts.iter().map(|chart| Panel::new(chart, size)).collect();
    let rows: Vec<&[Panel]> = panels.chunks(columns).collect();
    let width = f64::from(size.width) * columns as f64;
    let height = rows.iter().map(|row| row_height(row, size)).sum::<f64>().max(f64::from(size.height));

    let mut svg = String::new();
    let backend = SVGBackend::with_string(&mut svg, (units(width) as u32, units(height) as u32));
    draw_rows(backend.into_drawing_area(), &rows, size).expect("drawing into a string cannot fail");

    let dimensions = |unit: f64| format!(r#"width="{}" height="{}""#, unit * width, unit * height);
    svg.replacen(&dimensions(UNIT), &dimensions(1.0), 1)
}

fn row_height(row: &[Panel], size: Size) -> f64 {
    row.iter().map(|panel| panel.height(size)).fold(0.0, f64::max)
}

fn units(pixels: f64) -> i32 {
    (UNIT * pixels).round() as i32
}

fn place((x, y): Spot) -> (i32, i32) {
    (units(x), units(y))
}

fn paint([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn font(pixels: f64) -> TextStyle<'static> {
    ("sans-serif", FONT_SCALE * UNIT * pixels).into_font().color(&paint(INK))
}

fn draw_rows(root: Area, rows: &[&[Panel]], size: Size) -> Drawn {
    root.fill(&paint(PAPER))?;
    let width = f64::from(size.width);
    let mut top = 0.0;
    for row in rows {
        let height = row_height(row, size);
        for (column, panel) in row.iter().enumerate() {
            let area = root.clone().shrink(place((width * column as f64, top)), place((width, height)));
            draw_axes(&area, panel, height)?;
            panel.scene.shapes.iter().try_for_each(|shape| draw_shape(&area, shape))?;
            draw_legend(&area, &panel.legend)?;
        }
        top += height;
    }
    root.present()
}

fn draw_axes(area: &Area, panel: &Panel, height: f64) -> Drawn {
    let Scene { x, y, area: frame, .. } = &panel.scene;
    let Layout { x_label, y_label, .. } = &panel.layout;

    let title_font = text::fitting_font(panel.title, TITLE_FONT, frame.x.length());
    draw_label(area, panel.title, title_font, (frame.x.low, TITLE_MIDDLE))?;

    // A name is centred on its axis, and may reach as far as the panel does on the nearer side.
    let x_font = text::fitting_font(x_label, AXIS_FONT, frame.x.length() + 2.0 * MARGIN);
    let y_font = text::fitting_font(y_label, AXIS_FONT, frame.y.length() + 2.0 * TITLE_ROOM);

    let mut builder = ChartBuilder::on(area);
    builder.margin(units(MARGIN)).margin_top(units(TITLE_ROOM));
    builder.margin_bottom(units(height - frame.y.high - X_LABEL_ROOM));
    builder.x_label_area_size(units(X_LABEL_ROOM)).y_label_area_size(units(frame.x.low - MARGIN));
    builder
        .build_cartesian_2d(x.clone(), y.clone())?
        .configure_mesh()
        .disable_mesh()
        .axis_style(paint(INK).stroke_width(UNIT as u32))
        .set_all_tick_mark_size(units(TICK_LENGTH))
        .label_style(font(LABEL_FONT))
        .axis_desc_style(font(x_font.min(y_font)))
        .x_desc(text::printable(x_label))
        .y_desc(text::printable(y_label))
        .draw()
}

/// Draws a text from the middle of its left end. plotters escapes markup.
fn draw_label(area: &Area, label: &str, pixels: f64, start: Spot) -> Drawn {
    area.draw_text(&text::printable(label), &font(pixels).pos(Pos::new(HPos::Left, VPos::Center)), place(start))
}

fn draw_legend(area: &Area, legend: &PlacedLegend) -> Drawn {
    if legend.labels.is_empty() {
        return Ok(());
    }
    // The blank ground marks the legend's bounds for whoever edits the file.
    let shapes::Rectangle { x, y } = legend.area;
    area.draw(&Rectangle::new([place((x.low, y.low)), place((x.high, y.high))], paint(PAPER).filled()))?;

    legend.samples.iter().try_for_each(|shape| draw_shape(area, shape))?;
    legend.labels.iter().try_for_each(|(label, start)| draw_label(area, label, LABEL_FONT, *start))
}

fn draw_shape(area: &Area, shape: &Shape) -> Drawn {
    let places = |spots: &[Spot]| spots.iter().copied().map(place).collect::<Vec<_>>();
    match shape {
        Shape::Polygon { corners, colour } => area.draw(&Polygon::new(places(corners), paint(*colour))),
        Shape::Disc { centre, radius, colour } => {
            area.draw(&Circle::new(place(*centre), units(*radius), paint(*colour).filled()))
        }
        Shape::Line { spots, pen } => {
            let stroke = paint(pen.colour).stroke_width(units(pen.width) as u32);
            let mut points = places(spots);
            points.dedup();

            // The lengths of a dash and of the space after it, in widths of the line.
            let (dash, space) = match pen.dash {
                Dash::Solid => return area.draw(&PathElement::new(points, stroke)),
                Dash::Dashed => (4.0, 2.0),
                Dash::Dotted => (1.0, 1.5),
            };
            let width = pen.width.max(1.0);
            area.draw(&DashedPathElement::new(points, units(dash * width), units(space * width), stroke))
        }
    }
}
