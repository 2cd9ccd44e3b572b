//! Bins along an axis. Each band gets its own, so that none straddles an edge.

use std::ops::Range;

use super::windows;
use crate::plot::axis::{Axis, AxisOptions, Piece};
use crate::plot::scale::Extent;

/// A band of n values has this many times √n bins, within limits that keep it readable.
const BINS_PER_ROOT: f64 = 1.5;
const MIN_BINS: f64 = 8.0;
const MAX_BINS: f64 = 80.0;
/// A band with a sharp peak gets up to this many times more, so that its densest quarter fills this many bins.
const PEAK_FACTOR: f64 = 2.0;
const PEAK_BINS: f64 = 2.0;
/// No bin takes less of the axis than this: about three pixels.
const LEAST_SHARE: f64 = 0.008;

pub(super) struct Bin {
    /// Its edges, as values.
    pub(super) edges: Extent,
    /// Which of the positions it holds.
    pub(super) ranks: Range<usize>,
}

/// The bins of those of some ascending positions that an axis shows.
pub(super) fn by_bands(positions: &[f64], axis: &Axis) -> Vec<Bin> {
    let mut bins = Vec::new();
    for piece in &axis.pieces {
        let shown = ranks_on(positions, piece);
        let least_width = LEAST_SHARE * piece.positions.length() / piece.shares.length();

        let mut start = shown.start;
        for band in windows::bands(&positions[shown]) {
            let span = span(band, least_width);
            let count = wanted_bins(band, span).min(span.length() / least_width).max(1.0) as usize;

            bins.extend(cut(positions, start..start + band.len(), span, count, axis));
            start += band.len();
        }
    }
    bins
}

fn wanted_bins(band: &[f64], span: Extent) -> f64 {
    let usual = BINS_PER_ROOT * (band.len() as f64).sqrt();
    let quarters = band.windows(band.len() / 4 + 1).map(|run| run[run.len() - 1] - run[0]);
    let densest = quarters.fold(f64::INFINITY, f64::min);

    let for_peak = (PEAK_BINS * span.length() / densest).min(PEAK_FACTOR * usual);
    usual.max(for_peak).clamp(MIN_BINS, MAX_BINS)
}

/// This many equal bins along an unbroken axis. They reach to the ends that were asked for, or else as far as the values.
pub(super) fn equal(positions: &[f64], axis: &Axis, options: &AxisOptions, count: usize) -> Vec<Bin> {
    let piece = &axis.pieces[0];
    let shown = ranks_on(positions, piece);
    if shown.is_empty() {
        return Vec::new();
    }
    let ends = axis.scale.positions(options.low.into_iter().chain(options.high));
    let span = ends.map(Extent::point).fold(span(&positions[shown.clone()], 0.0), Extent::hull);
    cut(positions, shown, span, count, axis)
}

fn ranks_on(positions: &[f64], piece: &Piece) -> Range<usize> {
    let start = positions.partition_point(|&position| position < piece.positions.low);
    start..positions.partition_point(|&position| position <= piece.positions.high)
}

/// From the first position of a band to its last, or further if that is less than the `least_width`.
fn span(band: &[f64], least_width: f64) -> Extent {
    let own = Extent { low: band[0], high: band[band.len() - 1] };
    let lacking = (least_width - own.length()).max(0.0);
    Extent { low: own.low - 0.5 * lacking, high: own.high + 0.5 * lacking }
}

/// Cuts a span that holds these ranks. Each bin holds its lower edge, and the last also its upper one.
fn cut(positions: &[f64], ranks: Range<usize>, span: Extent, count: usize, axis: &Axis) -> Vec<Bin> {
    let edges: Vec<f64> = span.cut(count).collect();
    let held = &positions[ranks.clone()];
    let rank = |edge: usize| {
        if edge == count { ranks.end } else { ranks.start + held.partition_point(|&position| position < edges[edge]) }
    };
    let bin = |index: usize| Bin {
        edges: Extent { low: axis.scale.value(edges[index]), high: axis.scale.value(edges[index + 1]) },
        ranks: rank(index)..rank(index + 1),
    };
    (0..count).map(bin).collect()
}
