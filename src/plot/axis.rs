//! An axis that is linear or logarithmic, at any scale that `f64` holds.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::chart::{Extent, Scale};
use crate::number::Number;

/// A linear axis ends here at the latest, so that its length and its margins are finite.
const FARTHEST: f64 = 1e307;
/// Values closer than this share of their magnitude, or than the least length, are one point:
/// ticks could not tell them apart.
const LEAST_RELATIVE_LENGTH: f64 = 1e-12;
const LEAST_LENGTH: f64 = 1e-300;
/// The axis around one point reaches this share of its magnitude to each side, or 1 if it is as good as 0.
const AROUND_POINT: f64 = 0.1;
const AS_GOOD_AS_ZERO: f64 = 1e-290;

/// An axis shorter than this, near the least normal number, has no ticks.
const LEAST_TICKED_LENGTH: f64 = 1e-305;
/// The most ticks at round numbers.
const MAX_ROUND_TICKS: usize = 8;
/// A logarithmic axis of fewer decades holds too few powers of ten, and takes round numbers instead.
const LEAST_DECADES: f64 = 0.9;
/// One of fewer decades than this also has ticks at 2 and 5 times each power.
const FEW_DECADES: f64 = 2.5;
/// A longer one skips powers, so that it spans at most this many steps from tick to tick.
const MAX_POWER_STEPS: f64 = 7.0;
/// A tick's label has up to this many digits: enough for an axis of [`LEAST_RELATIVE_LENGTH`].
const TICK_DIGITS: usize = 13;

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// The ends, as logarithms if the axis is logarithmic.
    low: f64,
    high: f64,
    scale: Scale,
}

impl Axis {
    /// The axis for those of the values that it can show, with these shares of their range free below and above.
    pub(super) fn new(values: impl Iterator<Item = f64>, scale: Scale, below: f64, above: f64) -> Self {
        let position = |value: f64| match scale {
            Scale::Log => value.log10(),
            Scale::Linear => value.clamp(-FARTHEST, FARTHEST),
        };
        let extent = Extent::of(values.filter(|&value| scale.can_show(value)).map(position));

        let magnitude = extent.high.max(-extent.low);
        if extent.high - extent.low <= (LEAST_RELATIVE_LENGTH * magnitude).max(LEAST_LENGTH) {
            let half = if magnitude < AS_GOOD_AS_ZERO { 1.0 } else { AROUND_POINT * magnitude };
            return Self { low: extent.low - half, high: extent.high + half, scale };
        }

        let Extent { low, high } = extent.padded(below, above);
        Self { low, high, scale }
    }

    /// Where a value lies, from 0 to 1 along the axis. NaN if the axis cannot show it.
    pub(super) fn share(&self, value: f64) -> f64 {
        let position = match self.scale {
            Scale::Log => value.log10(),
            Scale::Linear => value,
        };
        if position.is_finite() { (position - self.low) / (self.high - self.low) } else { f64::NAN }
    }

    /// Ticks at round numbers between two ends.
    fn round_numbers(low: f64, high: f64) -> Vec<f64> {
        // plotters chooses them on a range of order 1. Rounding to two decimals then removes its rounding errors.
        let unit = 10f64.powf((high - low).log10().floor());
        let ticks = RangedCoordf64::from(low / unit..high / unit).key_points(MAX_ROUND_TICKS);
        ticks.iter().map(|tick| (tick * 100.0).round() / 100.0 * unit).collect()
    }

    /// The ticks of a logarithmic axis.
    fn powers_of_ten(&self) -> Vec<f64> {
        let decades = self.high - self.low;
        let multiples: &[f64] = if decades < FEW_DECADES { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let stride = (decades / MAX_POWER_STEPS).ceil() as usize;

        let powers = (self.low.floor() as i32..=self.high as i32).step_by(stride);
        powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * 10f64.powi(power))).collect()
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
        let ticks = if hint.weight().allow_light_points() {
            // plotters is asking for minor ticks, and there are none.
            Vec::new()
        } else if self.scale == Scale::Log && self.high - self.low > LEAST_DECADES {
            self.powers_of_ten()
        } else if end - start > LEAST_TICKED_LENGTH {
            Self::round_numbers(start, end)
        } else {
            Vec::new()
        };
        ticks.into_iter().filter(|tick| (start..=end).contains(tick)).collect()
    }

    fn range(&self) -> Range<f64> {
        match self.scale {
            Scale::Log => 10f64.powf(self.low)..10f64.powf(self.high).min(f64::MAX),
            Scale::Linear => self.low..self.high,
        }
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        Number::new(*value, TICK_DIGITS).to_string().replace('-', "−")
    }
}
