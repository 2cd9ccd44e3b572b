//! An ESD under its laws.

use super::chart::{Chart, Mark, Series, grid};
use super::figure::Figure;
use super::render;
use crate::error::{self, Result};
use crate::law::Law;
use crate::number::Number;
use crate::spectrum::Spectrum;

/// The histogram of an ESD under the densities of some labelled laws.
///
/// Outliers are marked on the axis, and far ones at its end, so that they do not flatten the bulk. Eigenvalues on a
/// law's atom are left out of the histogram. A stem of no particular height marks them, and the legend gives their share.
///
/// # Errors
///
/// There are more than 12 laws.
pub fn spectrum(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), render::COLOURS.len())?;
    let (values, count) = (esd.eigenvalues(), esd.eigenvalues().len() as f64);
    let (low, high) = bulk_range(esd, laws);
    let atoms = laws.iter().map(|(_, law)| law.atoms()).find(|atoms| (1..=4).contains(&atoms.len())).unwrap_or(&[]);
    let is_on = |atom: f64, x: f64| (x - atom).abs() <= esd.resolution();

    let inside = values.iter().copied().filter(|x| (low..=high).contains(x));
    let spread: Vec<f64> = inside.filter(|&x| !atoms.iter().any(|atom| is_on(atom.0, x))).collect();
    let mut series = Vec::new();
    if !spread.is_empty() {
        let bins = (1.5 * (spread.len() as f64).sqrt()).clamp(8.0, 80.0) as usize;
        let (histogram, share) = (Spectrum::from_eigenvalues(&spread)?.histogram(bins)?, spread.len() as f64 / count);
        let bars = histogram.edges().windows(2).zip(histogram.densities());
        let outline: Vec<_> =
            bars.flat_map(|(bin, height)| [(bin[0], share * height), (bin[1], share * height)]).collect();
        series.push(Series { mark: Mark::Area, ..Series::curve("simulation", outline) });
    }
    let tallest =
        |series: &[Series]| series.iter().flat_map(|series| &series.points).map(|point| point.y).fold(0.0, f64::max);
    let bars = tallest(&series);

    for (label, law) in laws {
        let edges = law.bands().iter().take(100).flat_map(|band| [band.0, band.1]).filter(|x| (low..=high).contains(x));
        let mut points: Vec<f64> = grid(low, high).chain(edges).collect();
        points.sort_by(f64::total_cmp);
        series.push(Series::curve(label, points.iter().map(|&x| (x, law.pdf(x)))));
    }
    // An unbounded density is cut off a little above the bars.
    let top = Some(tallest(&series).min(if bars > 0.0 { 1.3 * bars } else { f64::MAX }))
        .filter(|&top| top > 0.0)
        .unwrap_or(1.0);

    for &(atom, mass) in atoms {
        let seen = values.iter().filter(|&&x| is_on(atom, x)).count() as f64 / count;
        let label =
            format!("atom at {}: mass {}, seen {}", Number::new(atom, 3), Number::new(mass, 3), Number::new(seen, 3));
        series.push(Series { mark: Mark::Stems, ..Series::curve(&label, [(atom, top)]) });
    }
    let margin = 0.08 * (high - low);
    let (below, above) = (values.partition_point(|&x| x < low), values.partition_point(|&x| x <= high));
    for outliers in [&values[..below], &values[above..]].into_iter().filter(|outliers| !outliers.is_empty()) {
        series.push(outlier_marks(outliers, (low - margin, high + margin)));
    }
    let y_range = Some((0.0, top * (1.06 + 0.1 * series.len() as f64)));
    Ok(Chart { y_range, ..Chart::new("eigenvalue", "density", series) }.into())
}

/// The range of the bulk: the central mass of the ESD and of each law, and all that continues it without a wide gap.
fn bulk_range(esd: &Spectrum, laws: &[(&str, &Law)]) -> (f64, f64) {
    let central = laws.iter().flat_map(|(_, law)| [law.quantile(0.02), law.quantile(0.98)]);
    let (mut low, mut high) = Chart::extent(central.chain([esd.quantile(0.05), esd.quantile(0.95)]));
    let (width, fence) = (high - low, (low - 0.6 * (high - low), high + 0.6 * (high - low)));
    for &(start, end) in laws.iter().flat_map(|(_, law)| law.bands()) {
        if start >= fence.0 && end <= fence.1 {
            (low, high) = (low.min(start), high.max(end));
        }
    }
    let gap =
        (0.05 * width).max(20.0 * width / esd.eigenvalues().len() as f64).min(0.5 * width) + 2.0 * esd.resolution();
    let near = |x: &&f64| (fence.0 - gap..=fence.1 + gap).contains(*x);
    let high =
        esd.eigenvalues().iter().filter(near).fold(high, |high, &x| if x <= high + gap { high.max(x) } else { high });
    let low = esd.eigenvalues().iter().filter(near).rfold(low, |low, &x| if x >= low - gap { low.min(x) } else { low });
    (low, high)
}

/// Marks for the outliers on one side, moved into the `visible` range where they lie beyond it.
fn outlier_marks(outliers: &[f64], visible: (f64, f64)) -> Series {
    let (first, last) = (outliers[0], outliers[outliers.len() - 1]);
    let [from, to] = [first, last].map(|x| Number::new(x, 3).to_string());
    let place = match outliers.len() {
        1 => format!("outlier at {from}"),
        count if from == to => format!("{count} outliers at {from}"),
        count => format!("{count} outliers, {from} to {to}"),
    };
    let label = if first < visible.0 || last > visible.1 { format!("{place} (off scale)") } else { place };
    let mut positions: Vec<f64> = outliers.iter().map(|x| x.clamp(visible.0, visible.1)).collect();
    positions.dedup();
    Series { mark: Mark::Outliers, ..Series::curve(&label, positions.iter().map(|&x| (x, 0.0))) }
}
