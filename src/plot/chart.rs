//! What a chart holds before it is drawn.

use crate::estimate::Estimate;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Curve,
    /// With bars of one standard error.
    Dots,
    /// The outline of a histogram.
    Area,
    /// Atoms, as lines up from the axis.
    Stems,
    /// Eigenvalues apart from the bulk, on the axis.
    Outliers,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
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
    /// A line through points (x, y).
    pub fn curve(label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point { x, y, error: 0.0 }).collect();
        Self { label: label.to_owned(), mark: Mark::Curve, points }
    }

    /// Dots at points (x, y).
    pub fn points(label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Dots, ..Self::curve(label, points) }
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
    pub(super) log_x: bool,
    pub(super) log_y: bool,
    pub(super) y_range: Option<(f64, f64)>,
    pub(super) series: Vec<Series>,
}

impl Chart {
    pub(super) fn new(x_label: &str, y_label: &str, series: Vec<Series>) -> Self {
        Self { x_label: x_label.to_owned(), y_label: y_label.to_owned(), series, ..Self::default() }
    }

    /// The least and the greatest of the finite values.
    pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
        let finite = values.filter(|value| value.is_finite()).map(|value| (value, value));
        finite.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0))
    }
}

/// Points enough for a smooth curve.
pub(super) fn grid(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..=500).map(move |i| low + (high - low) * (f64::from(i) / 500.0))
}
