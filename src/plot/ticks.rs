//! Ticks at round numbers, as many as have room for their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::axis::Axis;
use super::scale::{Extent, Scale};
use crate::number::Number;

/// A piece shorter than this, near the least normal number, has no ticks.
const LEAST_TICKED_LENGTH: f64 = 1e-305;
/// The most ticks at round numbers.
const MAX_ROUND_TICKS: usize = 8;
/// A logarithmic axis of fewer decades holds too few powers of ten, and takes round numbers instead.
const LEAST_DECADES: f64 = 0.9;
/// One of fewer decades than this also has ticks at 2 and 5 times each power.
const FEW_DECADES: f64 = 2.5;
/// A longer one skips powers, so that it spans at most this many steps from tick to tick.
const MAX_POWER_STEPS: usize = 7;
/// A tick's label has up to this many digits: enough for the shortest axis.
const TICK_DIGITS: usize = 13;

pub(super) fn label(tick: f64) -> String {
    Number::new(tick, TICK_DIGITS).to_string().replace('-', "−")
}

/// An axis with its ticks, as plotters draws it.
#[derive(Clone, Debug)]
pub(super) struct Ticked {
    pub(super) axis: Axis,
    pub(super) ticks: Vec<f64>,
}

impl Ticked {
    /// `room` is the share of the axis that a tick's label needs, and `overhang` how far one may pass its upper end.
    pub(super) fn new(axis: Axis, room: impl Fn(f64) -> f64, overhang: f64) -> Self {
        let are_apart = |low: f64, high: f64| axis.share(high) - axis.share(low) >= 0.5 * (room(low) + room(high));

        let mut ticks: Vec<f64> = Vec::new();
        for piece in &axis.pieces {
            let values = Extent::of([piece.positions.low, piece.positions.high].map(|end| axis.scale.value(end)));
            let mut choices = choices(axis.scale, piece.positions, values);
            for choice in &mut choices {
                choice.retain(|&tick| axis.share(tick) + 0.5 * room(tick) <= 1.0 + overhang);
                choice.retain(|&tick| values.padded(1e-9, 1e-9).contains(tick));
                choice.retain(|&tick| ticks.last().is_none_or(|&last| are_apart(last, tick)));
            }

            // One tick gives no scale. So where no choice of several fits, two from the fullest are better.
            let fits = |choice: &&Vec<f64>| choice.len() > 1 && choice.windows(2).all(|two| are_apart(two[0], two[1]));
            match (choices.iter().find(fits), choices.first().map(Vec::as_slice)) {
                (Some(choice), _) => ticks.extend(choice),
                (None, Some(&[first, .., last])) if are_apart(first, last) => ticks.extend([first, last]),
                _ => ticks.extend(choices.iter().rev().find_map(|choice| choice.get(choice.len() / 2))),
            }
        }
        Self { axis, ticks }
    }

    /// Takes those of the user's ticks that the axis shows, if there are any `given`.
    pub(super) fn or_given(mut self, given: Option<&[f64]>) -> Self {
        if let Some(given) = given {
            self.ticks = given.iter().copied().filter(|&tick| self.axis.shows(tick)).collect();
        }
        self
    }
}

/// Sets of ticks for one piece of an axis, from the fullest to the sparsest.
fn choices(scale: Scale, positions: Extent, values: Extent) -> Vec<Vec<f64>> {
    let decades = positions.length();
    if scale == Scale::Log && decades > LEAST_DECADES {
        let fine = (decades < FEW_DECADES).then(|| powers_of_ten(positions, 1, &[1.0, 2.0, 5.0]));
        let stride = |steps: usize| (decades / steps as f64).ceil() as i32;
        let coarse = (1..=MAX_POWER_STEPS).rev().map(|steps| powers_of_ten(positions, stride(steps), &[1.0]));
        fine.into_iter().chain(coarse).collect()
    } else if values.length() > LEAST_TICKED_LENGTH {
        (2..=MAX_ROUND_TICKS).rev().map(|most| round_numbers(values, most)).collect()
    } else {
        Vec::new()
    }
}

fn round_numbers(values: Extent, most: usize) -> Vec<f64> {
    // plotters chooses them on a range of order 1. Rounding to two decimals then removes its rounding errors.
    let unit = 10f64.powf(values.length().log10().floor());
    let ticks = RangedCoordf64::from(values.low / unit..values.high / unit).key_points(most);
    ticks.iter().map(|tick| (tick * 100.0).round() / 100.0 * unit).collect()
}

/// Some multiples of every `stride`-th power of ten.
fn powers_of_ten(positions: Extent, stride: i32, multiples: &[f64]) -> Vec<f64> {
    let powers = (positions.low.floor() as i32..=positions.high as i32).filter(|power| power % stride == 0);
    powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * 10f64.powi(power))).collect()
}

impl Ranged for Ticked {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.axis.share(*value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        // plotters also asks for minor ticks, and there are none.
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        let Axis { scale, pieces } = &self.axis;
        scale.value(pieces[0].positions.low)..scale.value(pieces[pieces.len() - 1].positions.high)
    }

    fn axis_pixel_range(&self, (start, end): (i32, i32)) -> Range<i32> {
        start.min(end)..start.max(end)
    }
}

impl ValueFormatter<f64> for Ticked {
    fn format(value: &f64) -> String {
        label(*value)
    }
}
