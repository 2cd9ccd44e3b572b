//! Labelled points, and the way that they are drawn.

use super::style::{INK, Style};
use crate::estimate::Estimate;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    Curve,
    /// With bars of one standard error.
    Dots,
    /// A histogram. Each two points are the upper corners of a bar.
    Bars,
    /// Atoms, as lines up from the axis.
    Stems,
    /// Eigenvalues apart from the bulk, as triangles on the axis.
    Outliers,
    /// Eigenvalues of the bulk that no bar holds, as strokes on the axis.
    Strays,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    /// The standard error of `y`.
    pub(super) error: f64,
}

/// A curve or a set of measured points, for [`curves`](super::curves) or [`Figure::with`](super::Figure::with).
///
/// Points that are not finite are left out. A series with an empty label has no row in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) label: String,
    pub(super) mark: Mark,
    pub(super) style: Style,
    pub(super) points: Vec<Point>,
}

impl Series {
    pub(super) fn marked(mark: Mark, label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point { x, y, error: 0.0 }).collect();
        Self { label: label.to_owned(), mark, style: Style::new(), points }
    }

    /// Marks that stand on the horizontal axis. One that the axis cannot show is drawn at its end.
    pub(super) fn on_axis(mark: Mark, label: &str, places: &[f64], height: f64) -> Self {
        Self::marked(mark, label, places.iter().map(|&x| (x, height))).style(Style::new().solid().colour(INK))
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
        Self { points: points.into_iter().map(point).collect(), ..Self::points(label, []) }
    }

    /// Sets the colour, the dashes or the width.
    #[must_use]
    pub fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }
}
