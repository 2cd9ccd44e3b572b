//! Charts side by side, and the file that they are saved to.

use std::path::Path;
use std::sync::Arc;

use super::chart::{Chart, Scale, Series};
use super::render;
use crate::error::{Error, Result};

/// Any curves and measured points on one pair of axes. The n-th curve and the n-th set of points share a colour.
///
/// There are 12 colours.
pub fn curves(x_label: &str, y_label: &str, series: impl IntoIterator<Item = Series>) -> Figure {
    Chart::new(x_label, y_label, series.into_iter().collect()).into()
}

/// One or more charts side by side. Figures also `collect` into one.
///
/// The methods that change a chart apply to the last one. Labels stay text, whatever characters they hold.
#[derive(Clone, Debug)]
#[must_use = "nothing is drawn until `save` or `to_svg` is called"]
pub struct Figure {
    charts: Vec<Chart>,
    columns: usize,
}

impl FromIterator<Self> for Figure {
    fn from_iter<I: IntoIterator<Item = Self>>(figures: I) -> Self {
        Self { charts: figures.into_iter().flat_map(|figure| figure.charts).collect(), columns: usize::MAX }
    }
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        Self { charts: vec![chart], columns: usize::MAX }
    }
}

impl Figure {
    fn change(mut self, change: impl FnOnce(&mut Chart)) -> Self {
        self.charts.last_mut().map(change);
        self
    }

    /// Sets the title.
    pub fn title(self, title: &str) -> Self {
        self.change(|chart| title.clone_into(&mut chart.title))
    }

    /// Makes the horizontal axis logarithmic. Points that are not positive are left out.
    pub fn log_x(self) -> Self {
        self.change(|chart| chart.x_scale = Scale::Log)
    }

    /// Makes the vertical axis logarithmic. Points that are not positive are left out.
    pub fn log_y(self) -> Self {
        self.change(|chart| {
            chart.y_scale = Scale::Log;
            chart.y_range = None;
        })
    }

    /// Adds another figure's charts on the right.
    pub fn beside(mut self, other: Self) -> Self {
        self.charts.extend(other.charts);
        self
    }

    /// Starts a new row after this many charts.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        render::svg(&self.charts, self.columns.min(self.charts.len()).max(1))
    }

    /// Writes the figure to a file as SVG.
    ///
    /// # Errors
    ///
    /// The file's name has an extension other than `svg`, and then nothing is written; or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg")) {
            return Err(Error::Unsupported {
                request: "saving a figure under an extension other than .svg",
                reason: "figures are written as SVG only; save a .svg file, and convert it with a program such as \
                         rsvg-convert",
            });
        }

        std::fs::write(path, self.to_svg())
            .map_err(|source| Error::Io { path: path.to_owned(), source: Arc::new(source) })
    }
}
