//! Scales and intervals. A *position* is a value on a linear scale, and its logarithm on a logarithmic one.

/// A linear position is no larger than this, so that an axis's length and its margins are finite.
const FARTHEST: f64 = 1e307;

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

    pub(super) fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear => value.clamp(-FARTHEST, FARTHEST),
            Self::Log => value.log10(),
        }
    }

    pub(super) fn value(self, position: f64) -> f64 {
        match self {
            Self::Linear => position,
            Self::Log => 10f64.powf(position).min(f64::MAX),
        }
    }

    /// The positions of those of the values that have one.
    pub(super) fn positions(self, values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f64> {
        values.into_iter().filter(move |&value| self.can_show(value)).map(move |value| self.position(value))
    }
}

/// A closed interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Extent {
    pub(super) const UNIT: Self = Self { low: 0.0, high: 1.0 };

    pub(super) fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// From the least to the greatest of the finite values, or from 0 to 1 if there are none.
    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let each = values.into_iter().filter(|value| value.is_finite()).map(Self::point);
        each.reduce(Self::hull).unwrap_or(Self::UNIT)
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(super) fn length(self) -> f64 {
        self.high - self.low
    }

    pub(super) fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The point at this share of the way from `low` to `high`.
    pub(super) fn at(self, share: f64) -> f64 {
        self.low + self.length() * share
    }

    /// The inverse of [`Self::at`].
    pub(super) fn share(self, value: f64) -> f64 {
        (value - self.low) / self.length()
    }

    /// With these shares of its length added below and above.
    pub(super) fn padded(self, below: f64, above: f64) -> Self {
        Self { low: self.low - below * self.length(), high: self.high + above * self.length() }
    }

    /// The ends of this many equal parts.
    pub(super) fn cut(self, parts: usize) -> impl Iterator<Item = f64> {
        (0..parts).map(move |i| self.at(i as f64 / parts as f64)).chain([self.high])
    }

    /// Evenly spaced points, about one for each pixel of a chart's width, so that a curve looks smooth.
    pub(super) fn grid(self) -> impl Iterator<Item = f64> {
        self.cut(500)
    }
}
