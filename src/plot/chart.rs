//! What a chart holds, and the axes that follow from it.

use super::axis::{Axis, AxisOptions};
use super::histogram::Histogram;
use super::scale::{Extent, Scale};
use super::series::{Mark, Point, Series};
use super::style::Style;

/// The room around the data, as shares of their range.
pub(super) const SIDE_ROOM: f64 = 0.04;
pub(super) const VERTICAL_ROOM: f64 = 0.05;

/// One pair of axes.
#[derive(Clone, Debug, Default)]
pub(super) struct Chart {
    pub(super) title: String,
    pub(super) x: AxisOptions,
    pub(super) y: AxisOptions,
    /// Its bars and curves depend on the axes, so they are made only when the chart is drawn.
    pub(super) histogram: Option<Histogram>,
    /// The series that the chart was made with.
    pub(super) own: Vec<Series>,
    /// What a linear vertical axis shows of those, if not all.
    pub(super) own_heights: Option<Extent>,
    /// The series that were drawn over it later.
    pub(super) added: Vec<Series>,
}

/// A chart with its axes decided.
pub(super) struct Layout {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) x_label: String,
    pub(super) y_label: String,
    pub(super) series: Vec<Series>,
}

impl Chart {
    pub(super) fn new(x_label: &str, y_label: &str, own: Vec<Series>) -> Self {
        Self { x: AxisOptions::labelled(x_label), y: AxisOptions::labelled(y_label), own, ..Self::default() }
    }

    /// The styles of everything that has this label.
    pub(super) fn styles(&mut self, label: &str) -> Vec<&mut Style> {
        let of_histogram = self.histogram.iter_mut().flat_map(Histogram::keys);
        let series = of_histogram.chain(&mut self.own).chain(&mut self.added);
        series.filter(|series| series.label == label).map(|series| &mut series.style).collect()
    }

    /// The series that stands for the ESD: the bars of a histogram, or else the chart's first own dots.
    pub(super) fn measured(&mut self) -> Option<&mut Series> {
        match &mut self.histogram {
            Some(histogram) => histogram.keys().next(),
            None => self.own.iter_mut().find(|series| series.mark == Mark::Dots),
        }
    }

    pub(super) fn lay_out(&self) -> Layout {
        if let Some(histogram) = &self.histogram {
            return histogram.lay_out(self);
        }
        let x_scale = self.x.scale.unwrap_or_default();
        let y_scale = self.y.scale.unwrap_or_default();
        let series = [self.own.as_slice(), &self.added].concat();

        let places = x_scale.positions(shown_points(&series, y_scale).map(|point| point.x));
        let x = self.x.axis(x_scale, Extent::of(places).padded(SIDE_ROOM, SIDE_ROOM));

        let padded = |heights: Vec<f64>| Extent::of(heights).padded(VERTICAL_ROOM, VERTICAL_ROOM);
        let heights = match self.own_heights.filter(|_| y_scale == Scale::Linear) {
            Some(own) => including(own, &heights(&self.added, &x, y_scale)),
            None => padded(heights(&series, &x, y_scale)),
        };
        let y = self.y.axis(y_scale, heights);

        Layout { x, y, x_label: self.x.label_or(""), y_label: self.y.label_or(""), series }
    }
}

/// The points that have a height. One that is left out sets neither axis.
pub(super) fn shown_points(series: &[Series], y_scale: Scale) -> impl Iterator<Item = &Point> {
    series.iter().flat_map(|series| &series.points).filter(move |point| y_scale.can_show(point.y))
}

/// The vertical positions that some series reach above a horizontal axis, with their error bars.
pub(super) fn heights(series: &[Series], x: &Axis, y_scale: Scale) -> Vec<f64> {
    let within = shown_points(series, y_scale).filter(|point| Extent::UNIT.contains(x.share(point.x)));
    let reached = within.flat_map(|point| [point.y - point.error, point.y, point.y + point.error]);
    let mut heights: Vec<f64> = y_scale.positions(reached).collect();

    // A curve also has a height where it crosses an end of the axis.
    let curves = series.iter().filter(|series| series.mark == Mark::Curve);
    for step in curves.flat_map(|curve| curve.points.windows(2)) {
        if step.iter().all(|point| y_scale.can_show(point.y)) {
            let run = Extent { low: x.share(step[0].x), high: x.share(step[1].x) };
            let rise = Extent { low: y_scale.position(step[0].y), high: y_scale.position(step[1].y) };
            let crossings = [run.share(0.0), run.share(1.0)].into_iter().filter(|&at| Extent::UNIT.contains(at));
            heights.extend(crossings.map(|at| rise.at(at)));
        }
    }
    heights
}

/// An extent, with room made for those of the heights that lie beyond it.
pub(super) fn including(extent: Extent, heights: &[f64]) -> Extent {
    let all = Extent::of(heights.iter().copied().chain([extent.low, extent.high]));
    let room = |has_grown: bool| if has_grown { VERTICAL_ROOM } else { 0.0 };
    all.padded(room(all.low < extent.low), room(all.high > extent.high))
}
