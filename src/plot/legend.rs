//! A legend, and a place for it that covers nothing. plotters' own needs fonts to measure its text, and ignores the data.

use super::scale::Extent;
use super::series::{Mark, Series};
use super::shapes::{self, Rectangle, Shape, Spot};
use super::style::Pen;
use super::text::{self, LABEL_FONT};

/// In pixels: the height of a line, the width of a series' sample, and where its label starts.
const LINE: f64 = 15.0;
const SAMPLE: f64 = 20.0;
const INDENT: f64 = 26.0;
const BETWEEN_COLUMNS: f64 = 14.0;
/// The legend keeps this far from the axes, and this far from the data.
const INSET: f64 = 8.0;
const CLEARANCE: f64 = 4.0;

/// The places that are tried between the axes, as shares of the free room to the right and down.
const PLACES: [Spot; 7] = [(0.0, 0.0), (1.0, 0.0), (0.5, 0.0), (1.0, 1.0), (0.0, 1.0), (1.0, 0.5), (0.0, 0.5)];

/// One line of the legend. A label that is too long goes on in lines without a sample.
struct Line {
    sample: Option<(Mark, Pen)>,
    text: String,
}

pub(super) struct Legend {
    lines: Vec<Line>,
    column_width: f64,
}

/// A legend at its place.
pub(super) struct PlacedLegend {
    pub(super) area: Rectangle,
    pub(super) samples: Vec<Shape>,
    /// Each line of text, with the middle of its left end.
    pub(super) labels: Vec<(String, Spot)>,
}

impl Legend {
    /// The legend of the series that have a label, no wider than `room`.
    pub(super) fn new(series: &[Series], pens: &[Pen], room: f64) -> Self {
        let mut lines = Vec::new();
        for (series, &pen) in series.iter().zip(pens).filter(|(series, _)| !series.label.is_empty()) {
            let texts = text::wrap(&series.label, LABEL_FONT, room - INDENT).into_iter().enumerate();
            lines.extend(texts.map(|(index, text)| Line { sample: (index == 0).then_some((series.mark, pen)), text }));
        }
        let widest = lines.iter().map(|line| text::width(&line.text, LABEL_FONT)).fold(0.0, f64::max);
        Self { lines, column_width: INDENT + widest }
    }

    /// The legend in one column within `frame`, if there is a place where it touches none of the `data`.
    pub(super) fn inside(&self, frame: Rectangle, data: &[Shape]) -> Option<PlacedLegend> {
        let left = Extent { low: frame.x.low + INSET, high: frame.x.high - self.column_width };
        let top = Extent { low: frame.y.low, high: frame.y.high - INSET - LINE * self.lines.len() as f64 };
        if left.length() < 0.0 || top.length() < 0.0 {
            return None;
        }
        let mut places = PLACES.iter().map(|&(right, down)| self.at((left.at(right), top.at(down)), 1));
        let is_clear = |legend: &PlacedLegend| !data.iter().any(|shape| shape.touches(legend.area.grown(CLEARANCE)));
        places.find(|legend| self.lines.is_empty() || is_clear(legend))
    }

    /// The legend from the depth `top` down, in as many columns as fit across `x`.
    pub(super) fn below(&self, x: Extent, top: f64) -> PlacedLegend {
        let pitch = self.column_width + BETWEEN_COLUMNS;
        let is_wrapped = self.lines.iter().any(|line| line.sample.is_none());
        let fitting = if is_wrapped { 1 } else { ((x.length() + BETWEEN_COLUMNS) / pitch) as usize };
        let columns = fitting.min(self.lines.len()).max(1);

        let spare = x.length() - (pitch * columns as f64 - BETWEEN_COLUMNS);
        self.at((x.low + 0.5 * spare, top), columns)
    }

    fn at(&self, (left, top): Spot, columns: usize) -> PlacedLegend {
        let pitch = self.column_width + BETWEEN_COLUMNS;
        let rows = self.lines.len().div_ceil(columns);

        let mut samples = Vec::new();
        let mut labels = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let start = left + pitch * (index / rows) as f64;
            let middle = top + LINE * ((index % rows) as f64 + 0.5);
            if let Some((mark, pen)) = line.sample {
                samples.extend(shapes::sample(mark, pen, Extent { low: start, high: start + SAMPLE }, middle));
            }
            labels.push((line.text.clone(), (start + INDENT, middle)));
        }

        let x = Extent { low: left, high: left + pitch * columns as f64 - BETWEEN_COLUMNS };
        let y = Extent { low: top, high: top + LINE * rows as f64 };
        PlacedLegend { area: Rectangle { x, y }, samples, labels }
    }
}
