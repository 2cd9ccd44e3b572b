//! Colours, dashes and widths.

/// Red, green and blue.
pub(super) type Colour = [u8; 3];

/// Okabe and Ito's colours, which readers with colour blindness can tell apart, then more for crowded charts.
const COLOURS: [Colour; 12] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [0, 0, 0],
    [106, 61, 154],
    [128, 128, 128],
    [140, 81, 10],
    [160, 190, 40],
    [200, 0, 80],
];
pub(super) const BARS: Colour = [200, 205, 212];
pub(super) const INK: Colour = [34, 34, 34];
pub(super) const PAPER: Colour = [255, 255, 255];

/// The colours repeat with each of these.
const DASHES: [Dash; 3] = [Dash::Solid, Dash::Dashed, Dash::Dotted];
/// This many curves differ from each other with no style given.
pub(super) const DISTINCT_CURVES: usize = COLOURS.len() * DASHES.len();

/// The usual, the least and the greatest width of a line, in pixels.
const WIDTH: f64 = 1.5;
const LEAST_WIDTH: f64 = 0.25;
const MAX_WIDTH: f64 = 8.0;

/// How a line is broken. Dots take a shape from it instead: a ring, a disc or a diamond.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dash {
    Solid,
    Dashed,
    Dotted,
}

/// How a series looks. What is not set follows from the series' place in its chart.
///
/// ```
/// use gep::plot::{self, Series, Style};
///
/// let guide = Series::curve("slope 1", [(0.0, 0.0), (1.0, 1.0)]).style(Style::new().dashed().colour([255, 0, 0]));
/// assert!(plot::curves("x", "y", [guide]).to_svg().contains("#FF0000"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Style {
    colour: Option<Colour>,
    dash: Option<Dash>,
    width: Option<f64>,
}

impl Style {
    /// The style that sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets red, green and blue.
    pub fn colour(self, colour: [u8; 3]) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// An unbroken line. Points are rings.
    pub fn solid(self) -> Self {
        Self { dash: Some(Dash::Solid), ..self }
    }

    /// A dashed line. Points are discs.
    pub fn dashed(self) -> Self {
        Self { dash: Some(Dash::Dashed), ..self }
    }

    /// A dotted line. Points are diamonds.
    pub fn dotted(self) -> Self {
        Self { dash: Some(Dash::Dotted), ..self }
    }

    /// Sets the line's width in pixels, which is kept between 0.25 and 8. It is 1.5 by default, and for NaN.
    pub fn width(self, pixels: f64) -> Self {
        Self { width: (!pixels.is_nan()).then(|| pixels.clamp(LEAST_WIDTH, MAX_WIDTH)), ..self }
    }

    /// The pen for the series that has this rank among those of its kind.
    pub(super) fn pen(self, rank: usize) -> Pen {
        Pen {
            colour: self.colour.unwrap_or(COLOURS[rank % COLOURS.len()]),
            dash: self.dash.unwrap_or(DASHES[rank / COLOURS.len() % DASHES.len()]),
            width: self.width.unwrap_or(WIDTH),
        }
    }

    /// With this colour, unless it has one.
    pub(super) fn or_colour(self, colour: Colour) -> Self {
        Self { colour: self.colour.or(Some(colour)), ..self }
    }
}

/// A style with everything decided.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pen {
    pub(super) colour: Colour,
    pub(super) dash: Dash,
    pub(super) width: f64,
}
