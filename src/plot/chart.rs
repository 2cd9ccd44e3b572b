//! What a chart holds before it is drawn.

use crate::estimate::Estimate;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Curve,
    /// With bars of one standard error.
    Dots,
    /// The outline of a histogram.
    Area,
    /// Atoms, as lines up from the axis.
    Stems,
    /// Eigenvalues apart from the bulk, on the axis. One that the axis cannot show is marked at its end.
    Outliers,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    /// The standard error of `y`.
    pub(super) error: f64,
}

/// A curve or a set of measured points, for [`curves`](super::curves). Points that are not finite are left out.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) label: String,
    pub(super) mark: Mark,
    pub(super) points: Vec<Point>,
}

impl Series {
    pub(super) fn marked(mark: Mark, label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point { x, y, error: 0.0 }).collect();
        Self { label: label.to_owned(), mark, points }
    }

    /// A line through points (x, y).
    pub fn curve(label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::marked(Mark::Curve, label, points)
    }

    /// Dots at points (x, y).
    pub fn points(label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::marked(Mark::Dots, label, points)
    }

    /// Dots with bars of one standard error.
    pub fn measured(label: &str, points: impl IntoIterator<Item = (f64, Estimate)>) -> Self {
        let point = |(x, y): (f64, Estimate)| Point { x, y: y.value, error: y.standard_error.max(0.0) };
        Self { label: label.to_owned(), mark: Mark::Dots, points: points.into_iter().map(point).collect() }
    }
}

/// One pair of axes.
#[derive(Clone, Debug, Default)]
pub(super) struct Chart {
    pub(super) title: String,
    pub(super) x_label: String,
    pub(super) y_label: String,
    pub(super) x_scale: Scale,
    pub(super) y_scale: Scale,
    /// What the horizontal axis shows besides the points.
    pub(super) x_range: Option<Extent>,
    /// What the vertical axis shows, whatever the points.
    pub(super) y_range: Option<Extent>,
    pub(super) series: Vec<Series>,
}

impl Chart {
    pub(super) fn new(x_label: &str, y_label: &str, series: Vec<Series>) -> Self {
        Self { x_label: x_label.to_owned(), y_label: y_label.to_owned(), series, ..Self::default() }
    }
}

/// How values are spaced along an axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Scale {
    #[default]
    Linear,
    Log,
}

impl Scale {
    /// Whether an axis of this scale has a place for a value.
    pub(super) fn can_show(self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || self == Self::Linear)
    }
}

/// A closed interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Extent {
    /// From the least to the greatest of the finite values, or from 0 to 1 if there are none.
    pub(super) fn of(values: impl Iterator<Item = f64>) -> Self {
        let each = values.filter(|value| value.is_finite()).map(|value| Self { low: value, high: value });
        let hull = each.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) });
        hull.unwrap_or(Self { low: 0.0, high: 1.0 })
    }

    pub(super) fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// With these shares of its length added below and above.
    pub(super) fn padded(self, below: f64, above: f64) -> Self {
        let length = self.high - self.low;
        Self { low: self.low - below * length, high: self.high + above * length }
    }
}

/// Evenly spaced points from `low` to `high`.
pub(super) fn grid(low: f64, high: f64) -> impl Iterator<Item = f64> {
    /// About one for each pixel of a chart's width, so that a curve looks smooth.
    const INTERVALS: i32 = 500;

    (0..=INTERVALS).map(move |i| low + (high - low) * (f64::from(i) / f64::from(INTERVALS)))
}
