//! A histogram's axes, bars, curves and marks, once the options of its chart are known.

use std::f64::consts::LN_10;

use super::bins::{self, Bin};
use super::density::Density;
use super::{Histogram, MAX_ATOMS, short, windows};
use crate::law::Law;
use crate::plot::axis::Axis;
use crate::plot::chart::{self, Chart, Layout, SIDE_ROOM, VERTICAL_ROOM};
use crate::plot::scale::{Extent, Scale};
use crate::plot::series::{Mark, Point, Series};
use crate::plot::style::BARS;

/// The axis grows by up to this share of the bulk's width to show an outlier in its place.
const OUTLIER_ROOM: f64 = 0.08;
/// A logarithmic axis may leave out this share of the bulk, where that is negative.
const NEGATIVE_SHARE: f64 = 0.01;
/// A density that passes the first of these multiples of the tallest bar, as an unbounded one does, is cut off at the second.
const TOO_TALL: f64 = 1.8;
const CUT_OFF: f64 = 1.3;
/// The vertical axis is logarithmic if this share of the bulk lies in bars below this share of the tallest: six pixels.
const FLAT_MASS: f64 = 0.1;
const FLAT_HEIGHT: f64 = 0.025;
/// A logarithmic axis starts at this share of the lowest bar, so that it shows.
const BELOW_LOWEST: f64 = 0.5;

/// What the heights measure.
#[derive(Clone, Copy, PartialEq)]
enum Heights {
    Density,
    /// The density of log₁₀ x. Above a logarithmic axis, areas are then still masses.
    PerDecade,
}

impl Heights {
    fn new(x: Scale, y: Scale) -> Self {
        if x == Scale::Log && y == Scale::Linear { Self::PerDecade } else { Self::Density }
    }

    fn of_bar(self, edges: Extent, mass: f64) -> f64 {
        match self {
            Self::Density => mass / edges.length(),
            Self::PerDecade => mass / (edges.high / edges.low).log10(),
        }
    }

    /// A series of densities in these units.
    fn convert(self, mut series: Series) -> Series {
        if self == Self::PerDecade {
            for Point { x, y, error } in &mut series.points {
                *y *= LN_10 * *x;
                *error *= LN_10 * *x;
            }
        }
        series
    }
}

/// Whether a law is many atoms and nothing else, as an empirical one is. It is drawn as the outline of its own histogram.
fn is_sample(law: &Law) -> bool {
    law.bands().is_empty() && law.atoms().len() > MAX_ATOMS
}

impl Histogram {
    pub(in crate::plot) fn lay_out(&self, chart: &Chart) -> Layout {
        let x_scale = chart.x.scale.unwrap_or_else(|| self.horizontal_scale(chart));
        let values = self.above_floor(&self.spread, x_scale);
        let positions: Vec<f64> = x_scale.positions(values.iter().copied()).collect();
        let x = self.horizontal_axis(chart, x_scale, &positions);

        let bins = self.bins_of(&positions, &x, chart);
        let y_scale = chart.y.scale.unwrap_or_else(|| self.vertical_scale(chart, &bins, x_scale));
        let heights = Heights::new(x_scale, y_scale);

        let corners = bins.iter().flat_map(|bin| top_corners(bin, self.mass(bin), heights));
        let bars = Series::marked(Mark::Bars, &self.key.label, corners).style(self.key.style.or_colour(BARS));
        let mut series: Vec<Series> = (!self.spread.is_empty()).then_some(bars).into_iter().collect();
        let of_bars = chart::heights(&series, &x, y_scale);

        series.extend(self.laws.iter().map(|(key, law)| self.curve(key, law, &x, chart, heights)));
        let reach = reach(&of_bars, &chart::heights(&series, &x, y_scale), y_scale);
        if y_scale == Scale::Log {
            series.iter_mut().for_each(lift_zeros);
        }

        let added: Vec<Series> = chart.added.iter().map(|series| heights.convert(series.clone())).collect();
        let shown = chart::including(reach.padded(0.0, VERTICAL_ROOM), &chart::heights(&added, &x, y_scale));
        let y = chart.y.axis(y_scale, shown);

        series.extend(added);
        series.extend(self.stems(&x, y_scale.value(reach.high)));
        series.extend(self.strays(&x).filter(|_| !chart.x.has_range()));
        series.extend(self.outliers.iter().map(|outliers| outlier_marks(outliers, &x)));

        let y_label = chart.y.label_or(if heights == Heights::PerDecade { "density per decade" } else { "density" });
        Layout { x, y, x_label: chart.x.label_or("eigenvalue"), y_label, series }
    }

    /// What a scale can show lies above this. A logarithmic one has no place for what is 0 up to rounding.
    fn floor(&self, scale: Scale) -> f64 {
        if scale == Scale::Log { self.resolution } else { f64::NEG_INFINITY }
    }

    fn above_floor<'a>(&self, ascending: &'a [f64], scale: Scale) -> &'a [f64] {
        &ascending[ascending.partition_point(|&value| value <= self.floor(scale))..]
    }

    /// The places of a law's atoms that a scale can show, as positions.
    fn atom_positions(&self, law: &Law, scale: Scale) -> Vec<f64> {
        scale.positions(law.atoms().iter().map(|&(place, _)| place).filter(|&x| x > self.floor(scale))).collect()
    }

    fn mass(&self, bin: &Bin) -> f64 {
        bin.ranks.len() as f64 / self.count
    }

    fn horizontal_scale(&self, chart: &Chart) -> Scale {
        let negative = self.spread.partition_point(|&value| value < -self.resolution);
        let is_positive = negative as f64 <= NEGATIVE_SHARE * self.spread.len() as f64
            && self.laws.iter().all(|(_, law)| law.cdf(-self.resolution) <= NEGATIVE_SHARE)
            && chart.x.low.into_iter().chain(chart.x.high).all(|end| end > 0.0)
            && !chart::shown_points(&chart.added, Scale::Linear).any(|point| point.x < 0.0);

        let is_needed = || windows::need_logarithm(self.above_floor(&self.spread, Scale::Log));
        if is_positive && is_needed() { Scale::Log } else { Scale::Linear }
    }

    fn horizontal_axis(&self, chart: &Chart, scale: Scale, positions: &[f64]) -> Axis {
        let mut wanted = windows::of_positions(positions);
        for (_, law) in &self.laws {
            wanted.extend(windows::of_law(law, scale, self.floor(scale), self.count));
            wanted.extend(windows::of_positions(&self.atom_positions(law, scale)));
        }
        let stems = self.stems.iter().map(|stem| stem.place).filter(|&place| place > self.floor(scale));
        wanted.extend(scale.positions(stems).map(Extent::point));
        let wanted = windows::joined(wanted);

        let is_free = chart.x.scale != Some(Scale::Linear) && !chart.x.has_range() && self.bins.is_none();
        if is_free && chart.added.is_empty() && windows::need_breaks(&wanted, positions) {
            return Axis::broken(scale, &wanted);
        }

        let bulk = self.bulk_extent(&wanted, scale);
        let near = bulk.padded(OUTLIER_ROOM, OUTLIER_ROOM);
        let outliers = scale.positions(self.outliers.concat()).filter(|&outlier| near.contains(outlier));
        let added = scale.positions(chart::shown_points(&chart.added, Scale::Linear).map(|point| point.x));
        let shown = outliers.chain(added).map(Extent::point).fold(bulk, Extent::hull);
        chart.x.axis(scale, shown.padded(SIDE_ROOM, SIDE_ROOM))
    }

    /// The hull of the windows. A bulk that is one point has no width, and then reaches halfway to the nearest outlier.
    fn bulk_extent(&self, windows: &[Extent], scale: Scale) -> Extent {
        let outliers = self.outliers.concat();
        let Some(hull) = windows.iter().copied().reduce(Extent::hull) else {
            // The bulk is 0, on a logarithmic axis. That shows a decade short of the outliers.
            let high = Extent::of(scale.positions(outliers.iter().map(|outlier| 0.5 * outlier))).low;
            return Extent { low: high - 1.0, high };
        };
        if scale.value(hull.high) - scale.value(hull.low) > 2.0 * self.resolution {
            return hull;
        }
        let centre = self.stems.iter().flat_map(|stem| scale.positions([stem.place])).next().unwrap_or(hull.low);
        let apart = outliers.into_iter().filter(|outlier| (outlier - scale.value(centre)).abs() > self.resolution);
        let nearest = scale.positions(apart).map(|outlier| (outlier - centre).abs()).reduce(f64::min);
        let half = 0.5 * nearest.unwrap_or(0.0);
        Extent { low: centre - half, high: centre + half }
    }

    fn bins_of(&self, positions: &[f64], x: &Axis, chart: &Chart) -> Vec<Bin> {
        match self.bins {
            Some(count) => bins::equal(positions, x, &chart.x, count),
            None => bins::by_bands(positions, x),
        }
    }

    fn vertical_scale(&self, chart: &Chart, bins: &[Bin], x_scale: Scale) -> Scale {
        let height = |bin: &Bin| Heights::new(x_scale, Scale::Linear).of_bar(bin.edges, self.mass(bin));
        let tallest = bins.iter().map(height).fold(0.0, f64::max);
        let flat: usize =
            bins.iter().filter(|bin| height(bin) < FLAT_HEIGHT * tallest).map(|bin| bin.ranks.len()).sum();

        let is_needed = flat as f64 > FLAT_MASS * self.spread.len() as f64;
        if is_needed && !chart.y.has_range() { Scale::Log } else { Scale::Linear }
    }

    /// A law's curve, with the label and the style of its `key`.
    fn curve(&self, key: &Series, law: &Law, x: &Axis, chart: &Chart, heights: Heights) -> Series {
        if !is_sample(law) {
            let density = Density::new(law, x);
            let note = if density.is_averaged && !key.label.is_empty() { " (fine bands averaged)" } else { "" };
            return heights.convert(Series::curve(&format!("{}{note}", key.label), density.points).style(key.style));
        }
        let positions = self.atom_positions(law, x.scale);
        let atoms = &law.atoms()[law.atoms().len() - positions.len()..];
        let mass = |bin: &Bin| atoms[bin.ranks.clone()].iter().map(|&(_, mass)| mass).sum();

        let mut outline = Vec::new();
        for run in self.bins_of(&positions, x, chart).chunk_by(|a, b| a.edges.high == b.edges.low) {
            outline.push((run[0].edges.low, 0.0));
            outline.extend(run.iter().flat_map(|bin| top_corners(bin, mass(bin), heights)));
            outline.push((run[run.len() - 1].edges.high, 0.0));
        }
        Series::curve(&key.label, outline).style(key.style)
    }

    fn stems(&self, x: &Axis, height: f64) -> Vec<Series> {
        let series = self.stems.iter().map(|stem| {
            let place = short(stem.place);
            let seen = short(stem.seen);
            let label = match stem.mass {
                Some(mass) => format!("atom at {place}: mass {}, seen {seen}", short(mass)),
                None if self.key.label.is_empty() => format!("{seen} at {place}"),
                None => format!("{}: {seen} at {place}", self.key.label),
            };
            Series::on_axis(Mark::Stems, &(label + off_scale(&[stem.place], x)), &[stem.place], height)
        });
        series.collect()
    }

    /// The eigenvalues of the bulk that the axis leaves out, if there are any.
    fn strays(&self, x: &Axis) -> Option<Series> {
        let is_stray = |&value: &f64| value <= self.floor(x.scale) || !x.shows(value);
        let strays: Vec<f64> = self.spread.iter().copied().filter(is_stray).collect();
        let label = format!("{} more off scale, {}", strays.len(), whereabouts(strays.first()?, strays.last()?));
        Some(Series::on_axis(Mark::Strays, &label, &strays, 0.0))
    }
}

fn top_corners(bin: &Bin, mass: f64, heights: Heights) -> [(f64, f64); 2] {
    let height = heights.of_bar(bin.edges, mass);
    [(bin.edges.low, height), (bin.edges.high, height)]
}

/// Puts heights of 0 far below a logarithmic axis, so that a curve runs down to the axis at the edge of a band.
fn lift_zeros(series: &mut Series) {
    for point in series.points.iter_mut().filter(|point| point.y == 0.0) {
        point.y = f64::MIN_POSITIVE;
    }
}

/// The vertical positions to show, given those of the bars and those of the bars and the curves together.
fn reach(of_bars: &[f64], of_all: &[f64], scale: Scale) -> Extent {
    let leading = Extent::of(if of_bars.is_empty() { of_all } else { of_bars }.iter().copied());
    let tallest = Extent::of(of_all.iter().copied()).high;
    let times_leading = |multiple: f64| scale.position(multiple * scale.value(leading.high));
    let high = if tallest > times_leading(TOO_TALL) { times_leading(CUT_OFF) } else { tallest };
    match scale {
        Scale::Linear => Extent { low: 0.0, high: if high > 0.0 { high } else { 1.0 } },
        Scale::Log => Extent { low: leading.low + BELOW_LOWEST.log10(), high },
    }
}

fn off_scale(values: &[f64], x: &Axis) -> &'static str {
    if values.iter().all(|&value| x.shows(value)) { "" } else { " (off scale)" }
}

fn whereabouts(first: &f64, last: &f64) -> String {
    let [first, last] = [short(*first), short(*last)];
    if first == last { format!("at {first}") } else { format!("{first} to {last}") }
}

/// Marks for some ascending outliers.
fn outlier_marks(outliers: &[f64], x: &Axis) -> Series {
    let place = whereabouts(&outliers[0], &outliers[outliers.len() - 1]);
    let label = match outliers.len() {
        1 => format!("outlier {place}"),
        count if place.starts_with("at") => format!("{count} outliers {place}"),
        count => format!("{count} outliers, {place}"),
    };
    Series::on_axis(Mark::Outliers, &(label + off_scale(outliers, x)), outliers, 0.0)
}
