//! A series as shapes, cut off at the axes. Lengths are in pixels, from the chart's top left corner.

use super::axis::Axis;
use super::scale::Extent;
use super::series::{Mark, Point, Series};
use super::style::{Colour, Dash, INK, PAPER, Pen, Style};

/// Half the width of an outlier's triangle.
const MARKER: f64 = 4.0;
const DOT_RADIUS: f64 = 3.0;
/// The bars stop this far short of the axis, so that its line stays whole.
const ABOVE_AXIS: f64 = 0.5;

/// A place to the right and down.
pub(super) type Spot = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub(super) struct Rectangle {
    pub(super) x: Extent,
    pub(super) y: Extent,
}

impl Rectangle {
    pub(super) fn grown(self, by: f64) -> Self {
        let grow = |side: Extent| Extent { low: side.low - by, high: side.high + by };
        Self { x: grow(self.x), y: grow(self.y) }
    }

    fn overlaps(self, other: Self) -> bool {
        let meet = |a: Extent, b: Extent| a.low <= b.high && b.low <= a.high;
        meet(self.x, other.x) && meet(self.y, other.y)
    }

    /// The part of a straight line that lies inside, by Liang and Barsky's method. An end inside stays as it is.
    fn clip(self, from: Spot, to: Spot) -> Option<[Spot; 2]> {
        let run = Extent { low: from.0, high: to.0 };
        let rise = Extent { low: from.1, high: to.1 };

        let mut inside = Extent::UNIT;
        for (line, side) in [(run, self.x), (rise, self.y)] {
            if line.length().is_nan() || (line.length() == 0.0 && !side.contains(line.low)) {
                return None;
            }
            if line.length() != 0.0 {
                let crossings = [line.share(side.low), line.share(side.high)];
                inside.low = inside.low.max(crossings[0].min(crossings[1]));
                inside.high = inside.high.min(crossings[0].max(crossings[1]));
            }
        }
        let at = |share: f64| if share == 1.0 { to } else { (run.at(share), rise.at(share)) };
        (inside.low <= inside.high).then(|| [at(inside.low), at(inside.high)])
    }
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Line { spots: Vec<Spot>, pen: Pen },
    Polygon { corners: Vec<Spot>, colour: Colour },
    Disc { centre: Spot, radius: f64, colour: Colour },
}

impl Shape {
    /// Whether the shape may reach into an area. A polygon counts as filled down to its lowest corner.
    pub(super) fn touches(&self, area: Rectangle) -> bool {
        match self {
            Self::Line { spots, pen } => {
                let area = area.grown(0.5 * pen.width);
                spots.windows(2).any(|step| area.clip(step[0], step[1]).is_some())
            }
            Self::Polygon { corners, .. } => {
                let foot = Extent::of(corners.iter().map(|corner| corner.1)).high;
                corners.windows(2).any(|side| {
                    let x = Extent::of([side[0].0, side[1].0]);
                    area.overlaps(Rectangle { x, y: Extent::of([side[0].1, side[1].1, foot]) })
                })
            }
            Self::Disc { centre, radius, .. } => {
                area.grown(*radius).overlaps(Rectangle { x: Extent::point(centre.0), y: Extent::point(centre.1) })
            }
        }
    }
}

/// A chart's axes, and the area between them.
pub(super) struct Frame<'a> {
    pub(super) x: &'a Axis,
    pub(super) y: &'a Axis,
    pub(super) area: Rectangle,
}

impl Frame<'_> {
    fn across(&self, x: f64) -> f64 {
        self.area.x.at(self.x.share(x))
    }

    fn down(&self, y: f64) -> f64 {
        self.area.y.at(1.0 - self.y.share(y))
    }

    /// The same, but at the nearer end for a value that the axis does not reach.
    fn down_within(&self, y: f64) -> f64 {
        self.area.y.at(1.0 - share_within(self.y, y))
    }

    fn spot(&self, point: &Point) -> Spot {
        (self.across(point.x), self.down(point.y))
    }

    pub(super) fn shapes(&self, series: &Series, pen: Pen) -> Vec<Shape> {
        match series.mark {
            Mark::Curve => self.curve(&series.points, pen),
            Mark::Dots => series.points.iter().flat_map(|point| self.dot(point, pen)).collect(),
            Mark::Bars => self.bars(&series.points, pen.colour),
            Mark::Stems | Mark::Outliers | Mark::Strays => self.standing(series, pen),
        }
    }

    /// A curve is broken where it leaves the chart, and at a point that is left out.
    fn curve(&self, points: &[Point], pen: Pen) -> Vec<Shape> {
        let mut runs: Vec<Vec<Spot>> = Vec::new();
        let steps = points.windows(2).filter_map(|step| self.area.clip(self.spot(&step[0]), self.spot(&step[1])));
        for [from, to] in steps {
            match runs.last_mut() {
                Some(run) if run.last() == Some(&from) => run.push(to),
                _ => runs.push(vec![from, to]),
            }
        }
        runs.into_iter().map(|spots| Shape::Line { spots, pen }).collect()
    }

    fn dot(&self, point: &Point, pen: Pen) -> Vec<Shape> {
        let (x, y) = self.spot(point);
        if !(self.area.x.contains(x) && self.area.y.contains(y)) {
            return Vec::new();
        }
        let ends = [point.y + point.error, point.y - point.error].map(|end| (x, self.down_within(end)));
        let bar = Shape::Line { spots: ends.to_vec(), pen: Pen { dash: Dash::Solid, ..pen } };
        (point.error > 0.0).then_some(bar).into_iter().chain(dot((x, y), pen)).collect()
    }

    /// One outline for each run of bars that touch.
    fn bars(&self, corners: &[Point], colour: Colour) -> Vec<Shape> {
        let foot = self.area.y.high - ABOVE_AXIS;
        let place = |corner: &Point| (self.area.x.at(share_within(self.x, corner.x)), self.down_within(corner.y));
        let bars = corners.chunks_exact(2).map(|bar| [place(&bar[0]), place(&bar[1])]);
        let bars: Vec<[Spot; 2]> = bars.filter(|[left, _]| left.1 < foot).collect();

        let outline = |run: &[[Spot; 2]]| {
            let tops = run.as_flattened();
            let feet = [(tops[tops.len() - 1].0, foot), (tops[0].0, foot)];
            Shape::Polygon { corners: [tops, &feet].concat(), colour }
        };
        bars.chunk_by(|[_, right], [left, _]| right.0 == left.0).map(outline).collect()
    }

    /// The legend names these marks, so one that the axis does not reach stands at its end.
    fn standing(&self, series: &Series, pen: Pen) -> Vec<Shape> {
        let Extent { low: left, high: right } = self.area.x;
        let across = |x: f64| self.area.x.at(share_within(self.x, x)).clamp(left + MARKER, right - MARKER);
        let mut tops: Vec<Spot> = series.points.iter().map(|top| (across(top.x), self.down_within(top.y))).collect();
        tops.dedup();
        tops.into_iter().flat_map(|top| standing(series.mark, top, self.area.y.high, pen)).collect()
    }

    /// Two slanted strokes across the horizontal axis at each of its breaks.
    pub(super) fn breaks(&self) -> Vec<Shape> {
        const SLANT: f64 = 2.0;

        let floor = self.area.y.high;
        let pen = Style::new().colour(INK).width(1.0).pen(0);
        let stroke = |x: f64| [(x - SLANT, floor + MARKER), (x + SLANT, floor - MARKER)];
        let marks = self.x.breaks().flat_map(|gap| {
            let middle = self.area.x.at(gap.shares.at(0.5));
            let [left, right] = [stroke(middle - SLANT), stroke(middle + SLANT)];
            let blank = Shape::Polygon { corners: vec![left[0], left[1], right[1], right[0]], colour: PAPER };
            [blank, Shape::Line { spots: left.to_vec(), pen }, Shape::Line { spots: right.to_vec(), pen }]
        });
        marks.collect()
    }
}

/// Where a value lies from 0 to 1 along an axis. One that the axis does not reach is at the nearer end.
fn share_within(axis: &Axis, value: f64) -> f64 {
    match axis.share(value) {
        share if share.is_nan() => f64::from(value > 0.0),
        share => share.clamp(0.0, 1.0),
    }
}

fn dot(centre: Spot, pen: Pen) -> Vec<Shape> {
    let disc = Shape::Disc { centre, radius: DOT_RADIUS, colour: pen.colour };
    match pen.dash {
        Dash::Solid => vec![disc, Shape::Disc { centre, radius: 0.5 * DOT_RADIUS, colour: PAPER }],
        Dash::Dashed => vec![disc],
        Dash::Dotted => {
            let (x, y) = centre;
            let corners = vec![(x - MARKER, y), (x, y - MARKER), (x + MARKER, y), (x, y + MARKER)];
            vec![Shape::Polygon { corners, colour: pen.colour }]
        }
    }
}

/// A mark that stands on the line at depth `floor`. Only a stem reaches up to `top`.
fn standing(mark: Mark, top: Spot, floor: f64, pen: Pen) -> Vec<Shape> {
    let x = top.0;
    let low_top = floor - 2.0 * MARKER;
    match mark {
        Mark::Stems => vec![
            Shape::Line { spots: vec![(x, floor), top], pen },
            Shape::Disc { centre: top, radius: DOT_RADIUS, colour: pen.colour },
        ],
        Mark::Outliers => {
            let corners = vec![(x, floor), (x - MARKER, low_top), (x + MARKER, low_top)];
            vec![Shape::Polygon { corners, colour: pen.colour }]
        }
        _ => vec![Shape::Line { spots: vec![(x, floor), (x, low_top - MARKER)], pen }],
    }
}

/// What stands for a series in the legend, across `x` at the depth `middle`.
pub(super) fn sample(mark: Mark, pen: Pen, x: Extent, middle: f64) -> Vec<Shape> {
    let top = middle - MARKER;
    let foot = middle + MARKER + 1.0;
    match mark {
        Mark::Curve => vec![Shape::Line { spots: vec![(x.low, middle), (x.high, middle)], pen }],
        Mark::Dots => dot((x.at(0.5), middle), pen),
        Mark::Bars => {
            let corners = vec![(x.low, top), (x.high, top), (x.high, foot), (x.low, foot)];
            vec![Shape::Polygon { corners, colour: pen.colour }]
        }
        Mark::Stems | Mark::Outliers | Mark::Strays => standing(mark, (x.at(0.5), top + 1.0), foot, pen),
    }
}
