//! Drawing charts with plotters.

use plotters::coord::Shift;
use plotters::coord::ranged1d::{BoldPoints, ValueFormatter};
use plotters::prelude::*;

use super::axis::Axis;
use super::chart::{Chart, Mark, Point, Scale, Series};

/// plotters rounds to whole units, so a figure is drawn this many times larger and scaled back.
const UNIT: i32 = 8;
/// The dimensions of one chart, in pixels.
const WIDTH: i32 = 440;
const HEIGHT: i32 = 340;

/// The room around the data, as shares of their range: at the sides, below, above, and for each row of the legend.
const SIDE_ROOM: f64 = 0.04;
const ROOM_BELOW: f64 = 0.05;
const ROOM_ABOVE: f64 = 0.08;
const LEGEND_ROW: f64 = 0.09;
/// Half the width of an outlier's triangle.
const MARKER: i32 = 4 * UNIT;
const DOT_RADIUS: i32 = 3 * UNIT;
const LINE_WIDTH: u32 = 3 * UNIT as u32 / 2;
const TICK_LENGTH: i32 = 3 * UNIT;

/// The room around the axes: on every side, above them for the title, and below them for the numbers and the name.
const MARGIN: i32 = 12 * UNIT;
const TITLE_ROOM: i32 = 32 * UNIT;
const X_LABEL_ROOM: i32 = 38 * UNIT;
/// How far the title is below the top of the chart.
const TITLE_TOP: i32 = 10 * UNIT;

/// The heights of the text in pixels: the title, the names of the axes, and the numbers and the legend.
const TITLE_FONT: i32 = 17;
const AXIS_FONT: i32 = 15;
const LABEL_FONT: i32 = 14;

/// Okabe and Ito's colours, which readers with colour blindness can tell apart, then more for crowded charts.
pub(super) const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(106, 61, 154),
    RGBColor(128, 128, 128),
    RGBColor(140, 81, 10),
    RGBColor(160, 190, 40),
    RGBColor(200, 0, 80),
];
const BARS: RGBColor = RGBColor(200, 205, 212);
const INK: RGBColor = RGBColor(34, 34, 34);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) fn svg(charts: &[Chart], columns: usize) -> String {
    let rows = charts.len().div_ceil(columns).max(1);
    let width = WIDTH * columns as i32;
    let height = HEIGHT * rows as i32;

    let mut svg = String::new();
    let backend = SVGBackend::with_string(&mut svg, ((UNIT * width) as u32, (UNIT * height) as u32));
    draw_all(backend.into_drawing_area(), charts, rows, columns).expect("drawing into a string cannot fail");

    let dimensions = |unit: i32| format!(r#"width="{}" height="{}""#, unit * width, unit * height);
    svg.replacen(&dimensions(UNIT), &dimensions(1), 1)
}

fn draw_all(root: Area, charts: &[Chart], rows: usize, columns: usize) -> Drawn {
    root.fill(&WHITE)?;
    root.split_evenly((rows, columns)).iter().zip(charts).try_for_each(|(area, chart)| draw(area, chart))?;
    root.present()
}

fn font(pixels: i32) -> TextStyle<'static> {
    ("sans-serif", UNIT * pixels).into_font().color(&INK)
}

/// plotters escapes markup, but XML cannot hold these characters at all.
fn text(label: &str) -> String {
    label.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Whether a point is drawn where it is. A curve or a dot needs both coordinates; the other marks stand on the axis.
fn has_place(chart: &Chart, mark: Mark, point: &Point) -> bool {
    let needs_height = matches!(mark, Mark::Curve | Mark::Dots);
    chart.x_scale.can_show(point.x) && (!needs_height || chart.y_scale.can_show(point.y))
}

/// The points that set the axes. One that is left out sets neither.
fn placed_points(chart: &Chart) -> impl Iterator<Item = &Point> {
    chart.series.iter().flat_map(|series| series.points.iter().filter(|point| has_place(chart, series.mark, point)))
}

fn horizontal_axis(chart: &Chart) -> Axis {
    let given = chart.x_range.iter().flat_map(|range| [range.low, range.high]);
    Axis::new(placed_points(chart).map(|point| point.x).chain(given), chart.x_scale, SIDE_ROOM, SIDE_ROOM)
}

fn vertical_axis(chart: &Chart) -> Axis {
    if let Some(range) = chart.y_range {
        return Axis::new([range.low, range.high].into_iter(), Scale::Linear, 0.0, 0.0);
    }
    let heights = placed_points(chart).flat_map(|point| [point.y - point.error, point.y, point.y + point.error]);
    Axis::new(heights, chart.y_scale, ROOM_BELOW, ROOM_ABOVE + LEGEND_ROW * chart.series.len() as f64)
}

/// The room for the vertical axis's name and its numbers.
fn y_label_width(axis: &Axis) -> i32 {
    /// The usual room holds numbers of this many characters. A further character takes a digit's width.
    const USUAL_ROOM: i32 = 56 * UNIT;
    const USUAL_CHARACTERS: usize = 5;
    const DIGIT: i32 = 9 * UNIT;

    let ticks = axis.key_points(BoldPoints(usize::MAX));
    let longest = ticks.iter().map(|tick| Axis::format(tick).chars().count()).max().unwrap_or(0);
    USUAL_ROOM + DIGIT * longest.saturating_sub(USUAL_CHARACTERS) as i32
}

fn draw(area: &Area, chart: &Chart) -> Drawn {
    let x = horizontal_axis(chart);
    let y = vertical_axis(chart);

    let label_width = y_label_width(&y);
    area.draw_text(&text(&chart.title), &font(TITLE_FONT), (MARGIN + label_width, TITLE_TOP))?;

    let mut builder = ChartBuilder::on(area);
    builder.margin(MARGIN).margin_top(TITLE_ROOM).x_label_area_size(X_LABEL_ROOM).y_label_area_size(label_width);
    let mut axes = builder.build_cartesian_2d(x, y)?;
    axes.configure_mesh()
        .disable_mesh()
        .axis_style(INK.stroke_width(UNIT as u32))
        .set_all_tick_mark_size(TICK_LENGTH)
        .label_style(font(LABEL_FONT))
        .axis_desc_style(font(AXIS_FONT))
        .x_desc(text(&chart.x_label))
        .y_desc(text(&chart.y_label))
        .draw()?;

    let canvas = axes.plotting_area().strip_coord_spec();
    let (width, height) = canvas.dim_in_pixel();
    let frame = Frame { chart, x, y, width: width as i32, height: height as i32 };
    for (index, series) in chart.series.iter().enumerate() {
        let rank = chart.series[..index].iter().filter(|earlier| earlier.mark == series.mark).count();
        let colour = COLOURS[rank % COLOURS.len()];
        let points: Vec<_> = series.points.iter().map(|point| frame.place(series.mark, point)).collect();
        draw_marks(&canvas, series.mark, colour, &points, frame.height)?;
        draw_legend(&canvas, series, colour, index as i32)?;
    }
    Ok(())
}

/// A chart's axes, and their lengths in the canvas's units.
struct Frame<'a> {
    chart: &'a Chart,
    x: Axis,
    y: Axis,
    width: i32,
    height: i32,
}

impl Frame<'_> {
    /// Where a point is drawn, unless it is left out.
    fn place(&self, mark: Mark, point: &Point) -> Option<Placed> {
        let x = match mark {
            _ if has_place(self.chart, mark, point) => (self.x.share(point.x) * f64::from(self.width)) as i32,
            // The legend names these, so they must show.
            Mark::Outliers | Mark::Stems if point.x > 0.0 => self.width - MARKER,
            Mark::Outliers | Mark::Stems => MARKER,
            _ => return None,
        };
        let top = self.depth(point.y + point.error);
        let bottom = self.depth(point.y - point.error);
        Some(Placed { x, y: self.depth(point.y), top, bottom })
    }

    /// How far a value lies below the top of the canvas. One beyond the axis is put just outside the canvas.
    fn depth(&self, value: f64) -> i32 {
        let share = match value {
            _ if self.chart.y_scale.can_show(value) => self.y.share(value),
            _ if value > 0.0 => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        };
        (((1.0 - share) * f64::from(self.height)) as i32).clamp(-1, self.height + 1)
    }
}

/// A point in the canvas's units, with the ends of its error bar.
#[derive(Clone, Copy)]
struct Placed {
    x: i32,
    y: i32,
    top: i32,
    bottom: i32,
}

impl Placed {
    fn at(x: i32, y: i32) -> Option<Self> {
        Some(Self { x, y, top: y, bottom: y })
    }
}

/// Draws one series. `None` is a break in it, and `floor` is the depth of the horizontal axis.
fn draw_marks(canvas: &Area, mark: Mark, colour: RGBColor, points: &[Option<Placed>], floor: i32) -> Drawn {
    let line = |points: Vec<(i32, i32)>, colour: RGBColor| {
        canvas.draw(&PathElement::new(points, colour.stroke_width(LINE_WIDTH)))
    };
    let mut each = points.iter().flatten().copied();
    match mark {
        Mark::Curve => {
            // A curve is broken where it leaves the chart.
            let is_outside = |point: &Option<Placed>| point.is_none_or(|point| !(0..=floor).contains(&point.y));
            let mut runs = points.chunk_by(|a, b| a.is_some() && b.is_some() && !(is_outside(a) && is_outside(b)));
            runs.try_for_each(|run| line(run.iter().flatten().map(|point| (point.x, point.y)).collect(), colour))
        }
        Mark::Area => {
            // The bars stop short of the axis's line.
            let base = floor - UNIT / 2;
            let feet = [each.clone().next_back(), each.clone().next()].into_iter().flatten().map(|end| (end.x, base));
            let outline: Vec<_> = each.map(|point| (point.x, point.y.min(base))).chain(feet).collect();
            canvas.draw(&Polygon::new(outline, BARS))
        }
        Mark::Dots => each.try_for_each(|Placed { x, y, top, bottom }| {
            line(vec![(x, top.max(0)), (x, bottom.min(floor))], colour)?;
            canvas.draw(&Circle::new((x, y), DOT_RADIUS, colour.filled()))?;
            canvas.draw(&Circle::new((x, y), DOT_RADIUS / 2, WHITE.filled()))
        }),
        Mark::Stems => each.try_for_each(|Placed { x, y, .. }| {
            line(vec![(x, floor), (x, y)], INK)?;
            canvas.draw(&Circle::new((x, y), DOT_RADIUS, INK.filled()))
        }),
        Mark::Outliers => each.try_for_each(|Placed { x, .. }| {
            let top = floor - 2 * MARKER;
            canvas.draw(&Polygon::new([(x, floor), (x - MARKER, top), (x + MARKER, top)], INK))
        }),
    }
}

/// One row of the legend, in the top left corner. plotters' own needs fonts to measure the text.
fn draw_legend(canvas: &Area, series: &Series, colour: RGBColor, row: i32) -> Drawn {
    let left = 10 * UNIT;
    let centre = left + 9 * UNIT;
    let right = left + 18 * UNIT;
    let middle = (8 + 15 * row) * UNIT;

    let sample = match series.mark {
        Mark::Curve => vec![Placed::at(left, middle), Placed::at(right, middle)],
        Mark::Area => vec![Placed::at(left, middle - 4 * UNIT), Placed::at(right, middle - 4 * UNIT)],
        Mark::Stems => vec![Placed::at(centre, middle - 3 * UNIT)],
        Mark::Dots | Mark::Outliers => vec![Placed::at(centre, middle)],
    };
    draw_marks(canvas, series.mark, colour, &sample, middle + 5 * UNIT)?;
    canvas.draw_text(&text(&series.label), &font(LABEL_FONT), (left + 24 * UNIT, middle - 4 * UNIT))
}
