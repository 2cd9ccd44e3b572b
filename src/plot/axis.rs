//! An axis that is linear or logarithmic, at any scale that `f64` holds.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::chart::Extent;
use crate::number::Number;

/// A linear axis ends here at the latest, so that its length and its margins are finite.
const FARTHEST: f64 = 1e307;
/// Values closer than this share of their size, or than the least length, are one point: ticks could not tell them apart.
const LEAST_RELATIVE_LENGTH: f64 = 1e-12;
const LEAST_LENGTH: f64 = 1e-300;
/// The axis around one point reaches this share of its size to each side, or 1 if it is as good as 0.
const AROUND_POINT: f64 = 0.1;
const AS_GOOD_AS_ZERO: f64 = 1e-290;

/// Whether an axis has a place for a value.
pub(super) fn can_show(value: f64, is_log: bool) -> bool {
    value.is_finite() && (value > 0.0 || !is_log)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// The ends, as logarithms if the axis is logarithmic.
    low: f64,
    high: f64,
    is_log: bool,
}

impl Axis {
    /// The axis for those of the values that it can show, with these shares of their range free below and above.
    pub(super) fn new(values: impl Iterator<Item = f64>, is_log: bool, below: f64, above: f64) -> Self {
        let position = |value: f64| if is_log { value.log10() } else { value.clamp(-FARTHEST, FARTHEST) };
        let extent = Extent::of(values.filter(|&value| can_show(value, is_log)).map(position));

        let size = extent.high.max(-extent.low);
        if extent.high - extent.low <= (LEAST_RELATIVE_LENGTH * size).max(LEAST_LENGTH) {
            let half = if size < AS_GOOD_AS_ZERO { 1.0 } else { AROUND_POINT * size };
            return Self { low: extent.low - half, high: extent.high + half, is_log };
        }

        let Extent { low, high } = extent.padded(below, above);
        Self { low, high, is_log }
    }

    /// Where a value lies, from 0 to 1 along the axis. NaN if the axis cannot show it.
    pub(super) fn share(&self, value: f64) -> f64 {
        let position = if self.is_log { value.log10() } else { value };
        if position.is_finite() { (position - self.low) / (self.high - self.low) } else { f64::NAN }
    }

    /// Round numbers between two ends.
    fn round_numbers(low: f64, high: f64) -> Vec<f64> {
        let unit = 10f64.powf((high - low).log10().floor());
        RangedCoordf64::from(low / unit..high / unit)
            .key_points(8)
            .iter()
            .map(|tick| (tick * 100.0).round() / 100.0 * unit)
            .collect()
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let Range { start, end } = self.range();
        let decades = self.high - self.low;
        let ticks = match self.is_log {
            _ if hint.weight().allow_light_points() => Vec::new(),
            true if decades > 0.9 => {
                let multiples: &[f64] = if decades < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
                let powers = (self.low.floor() as i32..=self.high as i32).step_by((decades / 7.0).ceil() as usize);
                powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * 10f64.powi(power))).collect()
            }
            _ if end - start > 1e-305 => Self::round_numbers(start, end),
            _ => Vec::new(),
        };
        ticks.into_iter().filter(|tick| (start..=end).contains(tick)).collect()
    }

    fn range(&self) -> Range<f64> {
        if self.is_log { 10f64.powf(self.low)..10f64.powf(self.high).min(f64::MAX) } else { self.low..self.high }
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        Number::new(*value, 13).to_string().replace('-', "−")
    }
}
