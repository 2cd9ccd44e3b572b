//! An axis that is linear or logarithmic, at any scale that `f64` holds.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::chart::Chart;
use crate::number::Number;

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// The ends, as logarithms if the axis is logarithmic.
    low: f64,
    high: f64,
    is_log: bool,
}

impl Axis {
    /// The axis that shows some values, with these shares of their range free below and above.
    pub(super) fn new(values: impl Iterator<Item = f64>, is_log: bool, margins: (f64, f64)) -> Self {
        let (low, high) =
            Chart::extent(values.map(|value| if is_log { value.log10() } else { value.clamp(-1e307, 1e307) }));
        let size = high.max(-low);
        if high - low <= (1e-12 * size).max(1e-300) {
            let half = if size < 1e-290 { 1.0 } else { 0.1 * size };
            return Self { low: low - half, high: high + half, is_log };
        }
        Self { low: low - margins.0 * (high - low), high: high + margins.1 * (high - low), is_log }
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
