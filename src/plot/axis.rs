//! An axis that is linear or logarithmic, whole or broken, at any scale that `f64` holds.

use super::scale::{Extent, Scale};

/// Positions closer than this share of their magnitude, or than the least length, are one point:
/// ticks could not tell them apart.
const LEAST_RELATIVE_LENGTH: f64 = 1e-12;
const LEAST_LENGTH: f64 = 1e-300;
/// The axis around one point reaches this share of its magnitude to each side, or 1 if it is as good as 0.
const AROUND_POINT: f64 = 0.1;
const AS_GOOD_AS_ZERO: f64 = 1e-290;

/// A break takes this share of an axis.
const BREAK: f64 = 0.045;
/// On a broken axis, a window that is one point takes this share of the length of a band.
const POINT_WEIGHT: f64 = 0.3;
/// The room beside a window, as a share of its length. It takes at most a share of the gap to the next one.
const WINDOW_ROOM: f64 = 0.07;
const GAP_ROOM: f64 = 0.3;
/// A value is at most this many lengths of the axis away, so that a line towards it can be cut off without overflow.
const FARTHEST_SHARE: f64 = 1e9;

/// What has been asked of an axis. The rest follows from the data.
#[derive(Clone, Debug, Default)]
pub(super) struct AxisOptions {
    pub(super) label: Option<String>,
    pub(super) scale: Option<Scale>,
    pub(super) low: Option<f64>,
    pub(super) high: Option<f64>,
    pub(super) ticks: Option<Vec<f64>>,
}

impl AxisOptions {
    pub(super) fn labelled(label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..Self::default() }
    }

    pub(super) fn label_or(&self, default: &str) -> String {
        self.label.as_deref().unwrap_or(default).to_owned()
    }

    pub(super) fn has_range(&self) -> bool {
        self.low.is_some() || self.high.is_some()
    }

    /// The axis between the given ends. `data` supplies an end that is not given, or that the scale cannot show.
    pub(super) fn axis(&self, scale: Scale, data: Extent) -> Axis {
        let data = with_length(data);
        let low = scale.positions(self.low).next();
        let high = scale.positions(self.high).next();

        // Data that lie wholly beyond the one given end lend only their length.
        let positions = match (low, high) {
            (Some(low), Some(high)) => Extent { low, high },
            (Some(low), None) => Extent { low, high: if data.high > low { data.high } else { low + data.length() } },
            (None, Some(high)) => Extent { low: if data.low < high { data.low } else { high - data.length() }, high },
            (None, None) => data,
        };
        Axis { scale, pieces: vec![Piece { positions: with_length(positions), shares: Extent::UNIT }] }
    }
}

fn is_point(extent: Extent) -> bool {
    extent.length() <= (LEAST_RELATIVE_LENGTH * extent.high.max(-extent.low)).max(LEAST_LENGTH)
}

/// The extent itself, or one around it if it is one point.
fn with_length(extent: Extent) -> Extent {
    if !is_point(extent) {
        return extent;
    }
    let magnitude = extent.high.max(-extent.low);
    let half = if magnitude < AS_GOOD_AS_ZERO { 1.0 } else { AROUND_POINT * magnitude };
    Extent { low: extent.low - half, high: extent.high + half }
}

/// A stretch of an axis without a break: the positions on it, and where it lies from 0 to 1 along the axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) positions: Extent,
    pub(super) shares: Extent,
}

#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub(super) scale: Scale,
    /// In ascending order, and at least one.
    pub(super) pieces: Vec<Piece>,
}

impl Axis {
    /// The axis that gives equal lengths to two or more ascending, disjoint windows, and is broken between them.
    pub(super) fn broken(scale: Scale, windows: &[Extent]) -> Self {
        let weight = |window: &Extent| if is_point(*window) { POINT_WEIGHT } else { 1.0 };
        let unit = (1.0 - BREAK * (windows.len() - 1) as f64) / windows.iter().map(weight).sum::<f64>();
        let gaps: Vec<f64> = windows.windows(2).map(|pair| pair[1].low - pair[0].high).collect();

        let mut pieces = Vec::new();
        let mut start = 0.0;
        for (index, window) in windows.iter().enumerate() {
            let beside = &gaps[index.saturating_sub(1)..gaps.len().min(index + 1)];
            let most = GAP_ROOM * beside.iter().copied().fold(f64::INFINITY, f64::min);
            let room = if is_point(*window) { WINDOW_ROOM * most } else { most.min(WINDOW_ROOM * window.length()) };

            let shares = Extent { low: start, high: start + unit * weight(window) };
            pieces.push(Piece { positions: Extent { low: window.low - room, high: window.high + room }, shares });
            start = shares.high + BREAK;
        }
        Self { scale, pieces }
    }

    /// The same axis, with this share of its last piece's length added at the top.
    pub(super) fn stretched(&self, share: f64) -> Self {
        let mut axis = self.clone();
        if let Some(last) = axis.pieces.last_mut() {
            last.positions = last.positions.padded(0.0, share);
        }
        axis
    }

    /// The stretches that the breaks stand for.
    pub(super) fn breaks(&self) -> impl Iterator<Item = Piece> {
        self.pieces.windows(2).map(|pair| Piece {
            positions: Extent { low: pair[0].positions.high, high: pair[1].positions.low },
            shares: Extent { low: pair[0].shares.high, high: pair[1].shares.low },
        })
    }

    /// Whether a value lies on a piece of the axis.
    pub(super) fn shows(&self, value: f64) -> bool {
        let position = self.scale.position(value);
        self.scale.can_show(value) && self.pieces.iter().any(|piece| piece.positions.contains(position))
    }

    /// Where a value lies, from 0 to 1 along the axis, or beyond that. NaN if the scale cannot show it.
    pub(super) fn share(&self, value: f64) -> f64 {
        if !self.scale.can_show(value) {
            return f64::NAN;
        }
        let position = self.scale.position(value);
        let reached = self.pieces.iter().rfind(|piece| piece.positions.low <= position).unwrap_or(&self.pieces[0]);
        let piece = self.breaks().find(|gap| gap.positions.contains(position)).unwrap_or(*reached);
        piece.shares.at(piece.positions.share(position)).clamp(-FARTHEST_SHARE, FARTHEST_SHARE)
    }
}
