//! Which stretches of the line a histogram shows, and on what kind of axis.
//!
//! The eigenvalues fall into *bands*, parted by wide gaps. Each band, of theirs or of a law, asks for a *window*: its own
//! extent, less any long thin tail. Windows that nearly touch are joined. If one is then too narrow to read, the axis is
//! broken between them. Everything here is in positions, so it serves both scales.

use crate::law::Law;
use crate::plot::scale::{Extent, Scale};

/// A gap parts two bands if it is this many times longer than the stretch that [`NEIGHBOURS`] values fill on either side.
/// Among independent values that happens to about one gap in 50,000.
const GAP_RATIO: f64 = 2.0;
const NEIGHBOURS: usize = 8;
/// A gap of this share of the whole parts two bands as soon as it is longer than those stretches.
const PLAIN_GAP: f64 = 0.1;
/// A shorter gap than this share of the whole would not show.
const LEAST_GAP: f64 = 0.01;
/// An axis in more pieces has no room for their ticks.
const MAX_PIECES: usize = 5;
/// A curve passes through the edges of this many bands of a law. More would be too narrow to see.
pub(super) const MAX_BANDS: usize = 100;

/// A band's core lacks this share of its mass on each side.
const TAIL_MASS: f64 = 0.05;
/// A tail is long if it reaches this many lengths of the core beyond it. It is then shown for half that distance.
const LONG_TAIL: f64 = 1.5;
/// A law's band is followed until half an eigenvalue is expected beyond, and at least until this share of it is left.
const HIDDEN_MASS: f64 = 0.02;
/// It is followed to its very edge if that adds less than this share of its length.
const NEAR_EDGE: f64 = 0.2;
/// Windows are joined across a gap shorter than this share of the shorter one.
const JOINED_GAP: f64 = 0.3;

/// A band is narrow if it has this share of the values or more, on less than this share of the axis.
const NOTABLE_MASS: f64 = 0.03;
const NARROW: f64 = 0.1;
/// Values are crowded if this share of them lies on this share of the axis. Marchenko and Pastur's law of ratio 1, which
/// reads well on a linear axis, has a quarter there.
const CROWD: f64 = 0.35;
const CROWDED_LENGTH: f64 = 0.04;
/// A logarithmic axis differs too little from a linear one unless the values span this ratio.
const LEAST_LOG_RATIO: f64 = 10.0;
/// The choice of a scale ignores this share of the values at each end.
const IGNORED_ENDS: f64 = 0.005;

/// Some ascending positions, cut at their widest gaps.
pub(super) fn bands(positions: &[f64]) -> Vec<&[f64]> {
    let Some((first, last)) = positions.first().zip(positions.last()) else { return Vec::new() };
    let gap = |start: usize| positions[start] - positions[start - 1];
    let is_wide = |&start: &usize| {
        let below = positions[start - 1] - positions[start - NEIGHBOURS];
        let above = positions[start + NEIGHBOURS - 1] - positions[start];
        let ratio = if gap(start) > PLAIN_GAP * (last - first) { 1.0 } else { GAP_RATIO };
        gap(start) > (ratio * below.max(above)).max(LEAST_GAP * (last - first))
    };

    let mut cuts: Vec<usize> = (NEIGHBOURS..=positions.len().saturating_sub(NEIGHBOURS)).filter(is_wide).collect();
    cuts.sort_by(|&a, &b| gap(b).total_cmp(&gap(a)));
    cuts.truncate(MAX_PIECES - 1);
    cuts.extend([0, positions.len()]);
    cuts.sort_unstable();
    cuts.windows(2).map(|ends| &positions[ends[0]..ends[1]]).collect()
}

/// The window of a band that has these quantiles.
fn without_long_tails(quantile: impl Fn(f64) -> f64) -> Extent {
    let whole = Extent { low: quantile(0.0), high: quantile(1.0) };
    let core = Extent { low: quantile(TAIL_MASS), high: quantile(1.0 - TAIL_MASS) };
    if core.length() <= 0.0 {
        return whole;
    }
    let long = core.padded(LONG_TAIL, LONG_TAIL);
    let shown = core.padded(0.5 * LONG_TAIL, 0.5 * LONG_TAIL);
    Extent {
        low: if whole.low < long.low { shown.low } else { whole.low },
        high: if whole.high > long.high { shown.high } else { whole.high },
    }
}

fn quantile(ascending: &[f64], level: f64) -> f64 {
    ascending[(level * (ascending.len() - 1) as f64).round() as usize]
}

/// The windows of some ascending positions.
pub(super) fn of_positions(positions: &[f64]) -> Vec<Extent> {
    bands(positions).into_iter().map(|band| without_long_tails(|level| quantile(band, level))).collect()
}

/// The windows of those bands of a law, above `floor`, in which one of `count` eigenvalues is expected.
pub(super) fn of_law(law: &Law, scale: Scale, floor: f64, count: f64) -> Vec<Extent> {
    let window = |&(low, high): &(f64, f64)| {
        let low = low.max(floor);
        let levels = Extent { low: law.cdf(low), high: law.cdf(high) - law.mass_at(high) };
        if count * levels.length() < 0.5 {
            return None;
        }
        let hidden = HIDDEN_MASS.min(0.5 / (count * levels.length()));
        let levels = levels.padded(-hidden, -hidden);
        let inner = without_long_tails(|level| scale.position(law.quantile(levels.at(level)).max(low).min(high)));

        let near = inner.padded(NEAR_EDGE, NEAR_EDGE);
        let edges = scale.positions([low, high]).filter(|&edge| near.contains(edge));
        Some(Extent::of(edges.chain([inner.low, inner.high])))
    };
    law.bands().iter().take(MAX_BANDS).filter_map(window).collect()
}

/// The windows in ascending order, with those that overlap or nearly touch as one.
pub(super) fn joined(mut windows: Vec<Extent>) -> Vec<Extent> {
    windows.sort_by(|a, b| a.low.total_cmp(&b.low));
    let mut joined: Vec<Extent> = Vec::new();
    for window in windows {
        match joined.last_mut() {
            Some(last) if window.low - last.high <= JOINED_GAP * window.length().min(last.length()) => {
                *last = last.hull(window);
            }
            _ => joined.push(window),
        }
    }
    joined
}

/// Whether an axis over these joined windows should be broken, for the sake of a narrow band of the `positions`.
pub(super) fn need_breaks(windows: &[Extent], positions: &[f64]) -> bool {
    let whole = Extent::of(windows.iter().flat_map(|window| [window.low, window.high]));
    let is_narrow = |window: &Extent| {
        let held = positions.iter().filter(|&&position| window.contains(position)).count();
        let is_notable = held >= NEIGHBOURS && held as f64 >= NOTABLE_MASS * positions.len() as f64;
        is_notable && window.length() < NARROW * whole.length()
    };
    windows.len() <= MAX_PIECES && windows.iter().any(is_narrow)
}

/// Whether some ascending positive values crowd a linear axis, and span enough for a logarithmic one to help.
pub(super) fn need_logarithm(values: &[f64]) -> bool {
    if values.len() < 2 * NEIGHBOURS {
        return false;
    }
    let span = Extent { low: quantile(values, IGNORED_ENDS), high: quantile(values, 1.0 - IGNORED_ENDS) };
    let crowd = (CROWD * values.len() as f64) as usize;
    let is_crowded = values.windows(crowd).any(|run| run[crowd - 1] - run[0] < CROWDED_LENGTH * span.length());

    span.high > LEAST_LOG_RATIO * span.low && (is_crowded || need_breaks(&joined(of_positions(values)), values))
}
