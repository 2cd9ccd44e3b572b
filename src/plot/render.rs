//! Drawing charts with plotters.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::axis::Axis;
use super::chart::{Chart, Mark, Point, Series};

/// plotters rounds to whole units, so a figure is drawn this many times larger and scaled back.
const UNIT: i32 = 8;
const WIDTH: i32 = 440;
const HEIGHT: i32 = 340;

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
    let (width, height, mut svg) = (WIDTH * columns as i32, HEIGHT * rows as i32, String::new());
    let backend = SVGBackend::with_string(&mut svg, ((UNIT * width) as u32, (UNIT * height) as u32));
    draw_all(backend.into_drawing_area(), charts, (rows, columns)).expect("drawing into a string cannot fail");
    let size = |unit: i32| format!(r#"width="{}" height="{}""#, unit * width, unit * height);
    svg.replacen(&size(UNIT), &size(1), 1)
}

fn draw_all(root: Area, charts: &[Chart], grid: (usize, usize)) -> Drawn {
    root.fill(&WHITE)?;
    root.split_evenly(grid).iter().zip(charts).try_for_each(|(area, chart)| draw(area, chart))?;
    root.present()
}

fn font(size: i32) -> TextStyle<'static> {
    ("sans-serif", UNIT * size).into_font().color(&INK)
}

/// plotters escapes markup, but XML cannot hold these characters at all.
fn text(label: &str) -> String {
    label.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

fn draw(area: &Area, chart: &Chart) -> Drawn {
    let points = || chart.series.iter().flat_map(|series| &series.points);
    let x = Axis::new(points().map(|point| point.x), chart.log_x, (0.04, 0.04));
    let y = match chart.y_range {
        Some((low, high)) => Axis::new([low, high].into_iter(), false, (0.0, 0.0)),
        None => {
            let ends = points().flat_map(|point| [point.y - point.error, point.y + point.error]);
            Axis::new(ends, chart.log_y, (0.05, 0.08 + 0.09 * chart.series.len() as f64))
        }
    };
    area.draw_text(&text(&chart.title), &font(17), (68 * UNIT, 10 * UNIT))?;
    let mut builder = ChartBuilder::on(area);
    builder.margin(12 * UNIT).margin_top(32 * UNIT).x_label_area_size(38 * UNIT).y_label_area_size(56 * UNIT);
    let mut axes = builder.build_cartesian_2d(x, y)?;
    (axes.configure_mesh().disable_mesh().axis_style(INK.stroke_width(UNIT as u32)).set_all_tick_mark_size(3 * UNIT))
        .label_style(font(14))
        .axis_desc_style(font(15))
        .x_desc(text(&chart.x_label))
        .y_desc(text(&chart.y_label))
        .draw()?;

    let canvas = axes.plotting_area().strip_coord_spec();
    let (width, height) = canvas.dim_in_pixel();
    let place = |point: &Point| (x.share(point.x) * f64::from(width), (1.0 - y.share(point.y)) * f64::from(height));
    for (index, series) in chart.series.iter().enumerate() {
        let rank = chart.series[..index].iter().filter(|earlier| earlier.mark == series.mark).count();
        let colour = COLOURS[rank % COLOURS.len()];
        let shown = |point: &Point| {
            let (at, top) = (place(point), place(&Point { y: point.y + point.error, ..*point }));
            (at.0.is_finite() && at.1.is_finite())
                .then(|| (at.0 as i32, at.1.clamp(-1.0, f64::from(height) + 1.0) as i32, (at.1 - top.1) as i32))
        };
        draw_marks(&canvas, series.mark, colour, &series.points.iter().map(shown).collect::<Vec<_>>(), height as i32)?;
        draw_legend(&canvas, series, colour, index as i32)?;
    }
    Ok(())
}

/// A point in the canvas's units, with the half-length of its error bar; or a break in the series.
type Placed = Option<(i32, i32, i32)>;

fn draw_marks(canvas: &Area, mark: Mark, colour: RGBColor, points: &[Placed], floor: i32) -> Drawn {
    let line = |points: Vec<(i32, i32)>, colour: RGBColor| {
        canvas.draw(&PathElement::new(points, colour.stroke_width(3 * UNIT as u32 / 2)))
    };
    let mut each = points.iter().flatten().copied();
    match mark {
        Mark::Curve => {
            // A curve is broken where it leaves the chart.
            let is_outside = |point: &Placed| point.is_none_or(|point| !(0..=floor).contains(&point.1));
            let mut runs = points.chunk_by(|a, b| a.is_some() && b.is_some() && !(is_outside(a) && is_outside(b)));
            runs.try_for_each(|run| line(run.iter().flatten().map(|point| (point.0, point.1)).collect(), colour))
        }
        Mark::Area => {
            let feet = [each.clone().next_back(), each.clone().next()]
                .into_iter()
                .flatten()
                .map(|point| (point.0, floor - UNIT / 2));
            canvas.draw(&Polygon::new(
                each.map(|(x, y, _)| (x, y.min(floor - UNIT / 2))).chain(feet).collect::<Vec<_>>(),
                BARS,
            ))
        }
        Mark::Dots => each.try_for_each(|(x, y, error)| {
            let error = error.clamp(0, floor);
            line(vec![(x, (y - error).max(0)), (x, (y + error).min(floor))], colour)?;
            canvas.draw(&Circle::new((x, y), 3 * UNIT, colour.filled()))?;
            canvas.draw(&Circle::new((x, y), 3 * UNIT / 2, WHITE.filled()))
        }),
        Mark::Stems => each.try_for_each(|(x, y, _)| {
            line(vec![(x, floor), (x, y)], INK)?;
            canvas.draw(&Circle::new((x, y), 3 * UNIT, INK.filled()))
        }),
        Mark::Outliers => each.try_for_each(|(x, ..)| {
            canvas.draw(&Polygon::new(
                [(x, floor), (x - 4 * UNIT, floor - 8 * UNIT), (x + 4 * UNIT, floor - 8 * UNIT)],
                INK,
            ))
        }),
    }
}

/// One row of the legend, in the top left corner. plotters' own needs fonts to measure the text.
fn draw_legend(canvas: &Area, series: &Series, colour: RGBColor, row: i32) -> Drawn {
    let (left, middle) = (10 * UNIT, (8 + 15 * row) * UNIT);
    let sample = match series.mark {
        Mark::Curve => vec![(left, middle, 0), (left + 18 * UNIT, middle, 0)],
        Mark::Area => vec![(left, middle - 4 * UNIT, 0), (left + 18 * UNIT, middle - 4 * UNIT, 0)],
        Mark::Stems => vec![(left + 9 * UNIT, middle - 3 * UNIT, 0)],
        Mark::Dots | Mark::Outliers => vec![(left + 9 * UNIT, middle, 0)],
    };
    draw_marks(canvas, series.mark, colour, &sample.into_iter().map(Some).collect::<Vec<_>>(), middle + 5 * UNIT)?;
    canvas.draw_text(&text(&series.label), &font(14), (left + 24 * UNIT, middle - 4 * UNIT))
}
