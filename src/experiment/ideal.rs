//! The spectrum of a matrix that follows a law perfectly. Real spectra are measured against it, rank for rank.

use crate::law::Law;
use crate::linalg::MAX_SIZE;

/// Predicted eigenvalues are interpolated between ranks wherever that is right to this share of the law's spread.
const INTERPOLATION_ERROR: f64 = 1e-4;
/// That is tested at the middle of a stretch of ranks, and trusted for stretches of one in this many ranks.
const LEAST_STRETCHES: usize = 40;

/// The eigenvalues of a matrix of this size that follows a law and its outliers perfectly, in ascending order.
///
/// Beyond the largest dense matrix, more eigenvalues would change no window.
pub(super) fn ideal_spectrum(law: &Law, outliers: &[f64], size: usize) -> Vec<f64> {
    let size = size.min(MAX_SIZE);
    let outliers = if outliers.len() < size { outliers } else { &[] };
    let count = size - outliers.len();
    let at_rank = |rank: usize| law.quantile((rank as f64 + 0.5) / count as f64);

    let mut values = vec![0.0; count];
    values[0] = at_rank(0);
    values[count - 1] = at_rank(count - 1);
    let allowed = INTERPOLATION_ERROR * law.standard_deviation();
    // Each stretch has its ends filled in. It is halved until it is short, and straight as far as its middle shows.
    let mut stretches = vec![(0, count - 1)];
    while let Some((first, last)) = stretches.pop() {
        if last - first < 2 {
            continue;
        }
        let low = values[first];
        let high = values[last];
        let on_chord = |rank: usize| low + (high - low) * ((rank - first) as f64 / (last - first) as f64);
        let middle = first.midpoint(last);
        values[middle] = if low == high { low } else { at_rank(middle) };
        let is_short = low == high || (last - first) * LEAST_STRETCHES <= count;
        if is_short && (values[middle] - on_chord(middle)).abs() <= allowed {
            (first + 1..last).for_each(|rank| values[rank] = on_chord(rank));
        } else {
            stretches.extend([(first, middle), (middle, last)]);
        }
    }
    values.extend(outliers);
    values.sort_by(f64::total_cmp);
    values
}

/// Moves one eigenvalue of an ideal spectrum out of its band, to an outlier's `position` outside the `limit` law.
///
/// By interlacing, a spike takes it from one of the two neighbouring bands, and no other band's count changes. A positive
/// spike takes it from below, and G has the spike's sign at its outlier. The rest of that band spreads out to fill it.
pub(super) fn push_out(ascending: &mut Vec<f64>, limit: &Law, position: f64) {
    let is_from_below = limit.stieltjes(position.into()).re > 0.0;
    let mut bands = limit.bands().iter();
    let band =
        if is_from_below { bands.rfind(|band| band.1 <= position) } else { bands.find(|band| band.0 >= position) };
    let Some(&(low, high)) = band else { return };
    let rank = |x: f64| (limit.cdf(x) * ascending.len() as f64).round() as usize;
    let ranks = rank(low)..rank(high);
    let before = &ascending[ranks.clone()];
    if before.len() < 2 {
        return;
    }

    let count = before.len() - 1;
    let between =
        |index: usize| before[index] + (before[index + 1] - before[index]) * (index as f64 + 0.5) / count as f64;
    let after: Vec<f64> = (0..count).map(between).chain([position]).collect();
    ascending.splice(ranks, after);
    ascending.sort_by(f64::total_cmp);
}
