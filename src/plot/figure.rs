//! Charts side by side, their options, and the file that they are saved to.

use std::io;
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;

use super::axis::AxisOptions;
use super::chart::Chart;
use super::render::{self, Size};
use super::scale::Scale;
use super::series::Series;
use super::style::Style;
use crate::error::{self, Error, Result};

const DEFAULT_SIZE: Size = Size { width: 440, height: 340 };
/// A smaller chart has no room between its labels. A larger one is wider than a poster.
const LEAST_SIZE: Size = Size { width: 200, height: 140 };
const MAX_SIDE: u32 = 10_000;
/// More bins than the widest chart has pixels would not show.
const MAX_BINS: usize = 10_000;

/// Any curves and measured points on one pair of axes. The n-th curve and the n-th set of points share a colour.
///
/// There are 12 colours. They repeat with dashed and then with dotted lines.
pub fn curves(x_label: &str, y_label: &str, series: impl IntoIterator<Item = Series>) -> Figure {
    Chart::new(x_label, y_label, series.into_iter().collect()).into()
}

/// One or more charts side by side. Figures also `collect` into one.
///
/// The methods that change a chart apply to the last one, or to the one that [`chart`](Self::chart) picks. They chain
/// freely: an invalid option is left out, and [`save`](Self::save) and [`validate`](Self::validate) return its error.
/// Labels stay text, whatever characters they hold.
///
/// ```
/// use gep::plot::{self, Series, Style};
///
/// let esd = gep::Spectrum::from_eigenvalues(&[-1.2, -0.4, 0.1, 0.5, 1.3])?;
/// let figure = plot::spectrum(&esd, &[("semicircle", &gep::Law::semicircle(1.0)?)])?
///     .histogram_label("my matrix")
///     .bins(4)
///     .x_range(-3.0..3.0)
///     .x_label("λ")
///     .style("semicircle", Style::new().dashed())
///     .with(Series::curve("uniform", [(-2.0, 0.25), (2.0, 0.25)]))
///     .size(320, 240);
/// assert!(figure.to_svg().contains("my matrix"));
/// # figure.validate()?;
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is drawn until `save` or `to_svg` is called"]
pub struct Figure {
    charts: Vec<Chart>,
    /// The chart that changes apply to, if not the last.
    picked: Option<usize>,
    columns: usize,
    size: Option<Size>,
    /// The error of the first invalid option.
    fault: Option<Error>,
}

impl FromIterator<Self> for Figure {
    fn from_iter<I: IntoIterator<Item = Self>>(figures: I) -> Self {
        figures.into_iter().fold(Self::of(Vec::new()), Self::beside)
    }
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        Self::of(vec![chart])
    }
}

impl Figure {
    fn of(charts: Vec<Chart>) -> Self {
        Self { charts, picked: None, columns: usize::MAX, size: None, fault: None }
    }

    fn checked(self, outcome: Result<()>) -> Self {
        Self { fault: self.fault.or(outcome.err()), ..self }
    }

    fn try_change(mut self, change: impl FnOnce(&mut Chart) -> Result<()>) -> Self {
        let index = self.picked.unwrap_or(self.charts.len().saturating_sub(1));
        let outcome = self.charts.get_mut(index).map_or(Ok(()), change);
        self.checked(outcome)
    }

    fn change(self, change: impl FnOnce(&mut Chart)) -> Self {
        self.try_change(|chart| {
            change(chart);
            Ok(())
        })
    }

    /// Picks the chart that the next changes apply to, counting from 0.
    pub fn chart(self, index: usize) -> Self {
        let outcome = error::at_most("the index of the chart", index, self.charts.len().saturating_sub(1));
        Self { picked: Some(index), ..self }.checked(outcome.map(drop))
    }

    /// Sets the title.
    pub fn title(self, title: &str) -> Self {
        self.change(|chart| title.clone_into(&mut chart.title))
    }

    /// Names the horizontal axis.
    pub fn x_label(self, label: &str) -> Self {
        self.change(|chart| chart.x.label = Some(label.to_owned()))
    }

    /// Names the vertical axis.
    pub fn y_label(self, label: &str) -> Self {
        self.change(|chart| chart.y.label = Some(label.to_owned()))
    }

    /// Sets the ends of the horizontal axis, as in `0.0..4.0`, or one of them, as in `0.0..`. What lies beyond is cut off.
    ///
    /// The ends must be finite and ascend. A logarithmic axis ignores one that is not positive.
    pub fn x_range(self, range: impl RangeBounds<f64>) -> Self {
        self.try_change(|chart| set_range(&mut chart.x, range))
    }

    /// Sets the ends of the vertical axis, like [`x_range`](Self::x_range).
    pub fn y_range(self, range: impl RangeBounds<f64>) -> Self {
        self.try_change(|chart| set_range(&mut chart.y, range))
    }

    /// Puts the horizontal axis's ticks at up to 100 finite values. Those beyond its ends are left out.
    pub fn x_ticks(self, ticks: &[f64]) -> Self {
        self.try_change(|chart| set_ticks(&mut chart.x, ticks))
    }

    /// Puts the vertical axis's ticks, like [`x_ticks`](Self::x_ticks).
    pub fn y_ticks(self, ticks: &[f64]) -> Self {
        self.try_change(|chart| set_ticks(&mut chart.y, ticks))
    }

    /// Makes the horizontal axis logarithmic. Points that are not positive are left out.
    ///
    /// A histogram gets logarithmic bins, and its heights are as [`spectrum`](super::spectrum) describes.
    pub fn log_x(self) -> Self {
        self.change(|chart| chart.x.scale = Some(Scale::Log))
    }

    /// Makes the vertical axis logarithmic. Points that are not positive are left out.
    pub fn log_y(self) -> Self {
        self.change(|chart| chart.y.scale = Some(Scale::Log))
    }

    /// Makes the horizontal axis linear and unbroken, whatever the data.
    pub fn linear_x(self) -> Self {
        self.change(|chart| chart.x.scale = Some(Scale::Linear))
    }

    /// Makes the vertical axis linear, whatever the data.
    pub fn linear_y(self) -> Self {
        self.change(|chart| chart.y.scale = Some(Scale::Linear))
    }

    /// Cuts a histogram into this many bins, from 1 to 10,000, of equal width along its axis.
    ///
    /// They span the [range](Self::x_range) where one is given, and otherwise the eigenvalues.
    pub fn bins(self, bins: usize) -> Self {
        self.try_change(|chart| {
            let histogram = chart.histogram.as_mut().ok_or(no_histogram("setting the bins"))?;
            histogram.bins = Some(error::count("the number of bins", bins, MAX_BINS)?);
            Ok(())
        })
    }

    /// Names a histogram, or the dots of a [`distribution`](super::distribution()), in place of "simulation".
    pub fn histogram_label(self, label: &str) -> Self {
        self.try_change(|chart| {
            label.clone_into(&mut chart.measured().ok_or(no_histogram("naming the histogram"))?.label);
            Ok(())
        })
    }

    /// Sets the style of the law, the histogram or the series that has this label.
    pub fn style(self, label: &str, style: Style) -> Self {
        self.try_change(|chart| {
            let styles = chart.styles(label);
            if styles.is_empty() {
                return Err(Error::other(format!("no series of the chart is labelled {label:?}, so none is styled")));
            }
            styles.into_iter().for_each(|old| *old = style);
            Ok(())
        })
    }

    /// Draws a series over the chart. The axes grow to show it. Over a histogram, its heights are densities.
    pub fn with(self, series: Series) -> Self {
        self.change(|chart| chart.added.push(series))
    }

    /// Adds another figure's charts on the right.
    pub fn beside(mut self, other: Self) -> Self {
        self.charts.extend(other.charts);
        Self { picked: None, size: self.size.or(other.size), fault: self.fault.or(other.fault), ..self }
    }

    /// Starts a new row after this many charts.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Sets the size of every chart in pixels, 96 to the inch: from 200 × 140 to 10,000 each way, and 440 × 340 by default.
    ///
    /// Text keeps its size. A legend that finds no room between the axes goes below them, and adds its height.
    pub fn size(self, width: u32, height: u32) -> Self {
        let check = |name: &'static str, side: u32, least: u32, requirement: &'static str| {
            error::require((least..=MAX_SIDE).contains(&side), name, f64::from(side), requirement)
        };
        let outcome = check("a chart's width", width, LEAST_SIZE.width, "from 200 to 10,000 pixels").and(check(
            "a chart's height",
            height,
            LEAST_SIZE.height,
            "from 140 to 10,000 pixels",
        ));
        match outcome {
            Ok(_) => Self { size: Some(Size { width, height }), ..self },
            Err(error) => self.checked(Err(error)),
        }
    }

    /// Checks the options that were set.
    ///
    /// # Errors
    ///
    /// That of the first invalid option.
    pub fn validate(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        render::svg(&self.charts, self.columns.min(self.charts.len()).max(1), self.size.unwrap_or(DEFAULT_SIZE))
    }

    /// Writes the figure in the format that the file's extension names: `svg` or none, `pdf`, or `png`.
    ///
    /// PDF and PNG need the feature `pdf-png`. Their text is set in the first installed of Arial, Helvetica, Liberation
    /// Sans, DejaVu Sans and Noto Sans, or else in any font, and other fonts supply missing characters. A PDF embeds its
    /// fonts, and a PNG has four dots along each pixel.
    ///
    /// # Errors
    ///
    /// An option was invalid; the extension is another, or needs the feature; or no installed font has a character of a
    /// label. Then nothing is written. Or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.validate()?;
        let path = path.as_ref();
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());

        let bytes: io::Result<Vec<u8>> = match extension.as_deref() {
            None | Some("svg") => Ok(self.to_svg().into_bytes()),
            #[cfg(feature = "pdf-png")]
            Some("pdf") => super::convert::pdf(&self.to_svg()),
            #[cfg(feature = "pdf-png")]
            Some("png") => super::convert::png(&self.to_svg()),
            #[cfg(not(feature = "pdf-png"))]
            Some("pdf" | "png") => {
                return Err(Error::Unsupported {
                    request: "saving a PDF or a PNG in this build",
                    reason: "turn on the crate's feature `pdf-png`, or save a .svg file",
                });
            }
            Some(_) => {
                return Err(Error::Unsupported {
                    request: "saving a figure under this extension",
                    reason: "use .svg, or .pdf or .png with the crate's feature `pdf-png`",
                });
            }
        };
        let written = bytes.and_then(|bytes| std::fs::write(path, bytes));
        written.map_err(|source| Error::Io { path: path.to_owned(), source: Arc::new(source) })
    }
}

fn no_histogram(request: &'static str) -> Error {
    Error::Unsupported { request, reason: "this chart has no histogram; `chart` picks another" }
}

fn set_ticks(axis: &mut AxisOptions, ticks: &[f64]) -> Result<()> {
    /// More labels than these would not fit on any axis.
    const MAX_TICKS: usize = 100;

    error::at_most("the number of ticks", ticks.len(), MAX_TICKS)?;
    axis.ticks = Some(ticks.iter().map(|&tick| error::finite("a tick", tick)).collect::<Result<_>>()?);
    Ok(())
}

fn set_range(axis: &mut AxisOptions, range: impl RangeBounds<f64>) -> Result<()> {
    let end = |bound: Bound<&f64>| match bound {
        Bound::Included(&end) | Bound::Excluded(&end) => error::finite("the end of an axis", end).map(Some),
        Bound::Unbounded => Ok(None),
    };
    let low = end(range.start_bound())?;
    let high = end(range.end_bound())?;
    if let Some((low, high)) = low.zip(high) {
        error::require(low < high, "the upper end of an axis", high, "above its lower end")?;
    }
    axis.low = low;
    axis.high = high;
    Ok(())
}
