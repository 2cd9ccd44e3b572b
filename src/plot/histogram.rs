//! An ESD under its laws.

use super::chart::{Chart, Extent, Mark, Series, grid};
use super::figure::Figure;
use super::outliers::Split;
use super::render;
use crate::error::{self, Result};
use crate::law::Law;
use crate::model::EquivalentModel;
use crate::number::Number;
use crate::spectrum::Spectrum;

/// A histogram of n eigenvalues has this many times √n bins, within limits that keep it readable.
const BINS_PER_ROOT: f64 = 1.5;
const MIN_BINS: f64 = 8.0;
const MAX_BINS: f64 = 80.0;
/// More atoms than this, as an empirical law has, would fill the legend. None of them is marked.
const MAX_ATOMS: usize = 4;
/// A curve passes through the edges of this many bands. More would be too narrow to see.
const MAX_BANDS: usize = 100;
/// The axis may leave out this much of a law's mass on each side, where no eigenvalue is expected in it.
const HIDDEN_MASS: f64 = 0.02;
/// The axis grows by up to this share of the bulk's width to show an outlier in its place.
const OUTLIER_ROOM: f64 = 0.08;
/// An unbounded density is cut off at this multiple of the tallest bar.
const CUT_OFF: f64 = 1.3;
/// The room above the data, and for each row of the legend, as shares of the data's height.
const HEADROOM: f64 = 0.06;
const LEGEND_ROW: f64 = 0.1;
/// The digits of a number in the legend.
const LEGEND_DIGITS: usize = 3;

/// The histogram of an ESD under the densities of some labelled laws.
///
/// Outliers are marked on the axis, and far ones at its end, so that they do not flatten the bulk. They are the few
/// eigenvalues that stand clearly apart from the others, beyond the edges of the laws or in a gap. [`model`] marks those
/// that a model predicts instead.
///
/// Eigenvalues on a law's atom are left out of the histogram. A stem of no particular height marks them, and the legend
/// gives their share.
///
/// # Errors
///
/// There are more than 12 laws.
pub fn spectrum(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), render::COLOURS.len())?;
    let unlabelled: Vec<&Law> = laws.iter().map(|&(_, law)| law).collect();
    draw(esd, &Split::by_gaps(esd, &unlabelled), laws)
}

/// The histogram of an ESD under a model's law. The marked outliers are exactly those that
/// [`bulk`](EquivalentModel::bulk) drops.
///
/// ```
/// use gep::{Goe, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let esd = Goe::new(100)?.pooled_spectrum(relu, 3, &mut ChaCha8Rng::seed_from_u64(1))?;
/// let figure = plot::model(&esd, &gep::equivalent_model(relu)?)?;
/// assert!(figure.to_svg().contains("3 outliers"));
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The bulk cannot be cut into bins, as for [`Spectrum::histogram`].
pub fn model(esd: &Spectrum, model: &EquivalentModel) -> Result<Figure> {
    draw(esd, &Split::by_difference(esd, &model.bulk(esd)), &[("equivalent model", &model.law())])
}

fn draw(esd: &Spectrum, split: &Split, laws: &[(&str, &Law)]) -> Result<Figure> {
    let count = esd.eigenvalues().len() as f64;

    // The marked atoms are those of the first law that has a few. The histogram holds the rest of the bulk.
    let atoms = laws.iter().map(|(_, law)| law.atoms()).find(|atoms| (1..=MAX_ATOMS).contains(&atoms.len()));
    let atoms = atoms.unwrap_or(&[]);
    let is_on = |atom: f64, x: f64| (x - atom).abs() <= esd.resolution();
    let spread: Vec<f64> =
        split.bulk.iter().copied().filter(|&x| !atoms.iter().any(|&(atom, _)| is_on(atom, x))).collect();

    // Eigenvalues that differ only by rounding have no histogram. They get a stem.
    let pile = single_point(&spread, esd.resolution());
    let mut series = Vec::new();
    if pile.is_none() && !spread.is_empty() {
        series.push(bars(&spread, count)?);
    }
    let tallest_bar = tallest(&series);

    let range = bulk_range(esd, split, laws);
    series.extend(laws.iter().map(|(label, law)| density(label, law, range)));
    let top = match tallest(&series) {
        0.0 => 1.0,
        top if tallest_bar > 0.0 => top.min(CUT_OFF * tallest_bar),
        top => top,
    };

    let stem = |label: String, x: f64| Series::marked(Mark::Stems, &label, [(x, top)]);
    if let Some(x) = pile {
        let share = spread.len() as f64 / count;
        series.push(stem(format!("simulation: {} at {}", short(share), short(x)), x));
    }
    for &(atom, mass) in atoms {
        let seen = split.bulk.iter().filter(|&&x| is_on(atom, x)).count() as f64 / count;
        series.push(stem(format!("atom at {}: mass {}, seen {}", short(atom), short(mass), short(seen)), atom));
    }

    // The legend has one row each for the outliers below the bulk, in its gaps and above it.
    let hull = Extent::of(split.bulk.iter().copied());
    let side = |x: f64| x.partial_cmp(&x.clamp(hull.low, hull.high));
    let sides = split.outliers.chunk_by(|&a, &b| side(a) == side(b));
    series.extend(sides.map(|outliers| outlier_marks(outliers, range.padded(OUTLIER_ROOM, OUTLIER_ROOM))));

    let y_range = Extent { low: 0.0, high: top * (1.0 + HEADROOM + LEGEND_ROW * series.len() as f64) };
    Ok(Chart { x_range: Some(range), y_range: Some(y_range), ..Chart::new("eigenvalue", "density", series) }.into())
}

/// A number as the legend shows it.
fn short(value: f64) -> String {
    Number::new(value, LEGEND_DIGITS).to_string()
}

/// The common value of some ascending values, if they differ only by rounding.
fn single_point(values: &[f64], resolution: f64) -> Option<f64> {
    let first = *values.first()?;
    let last = *values.last()?;
    (last - first <= 2.0 * resolution).then_some(if first.abs() <= resolution { 0.0 } else { first })
}

/// The outline of the histogram of some eigenvalues, out of `count` in all.
fn bars(values: &[f64], count: f64) -> Result<Series> {
    let bins = (BINS_PER_ROOT * (values.len() as f64).sqrt()).clamp(MIN_BINS, MAX_BINS);
    let histogram = Spectrum::from_eigenvalues(values)?.histogram(bins as usize)?;
    let share = values.len() as f64 / count;

    let bars = histogram.edges().windows(2).zip(histogram.densities());
    let outline = bars.flat_map(|(bin, height)| [(bin[0], share * height), (bin[1], share * height)]);
    Ok(Series::marked(Mark::Area, "simulation", outline))
}

/// The greatest finite height, or 0.
fn tallest(series: &[Series]) -> f64 {
    let heights = series.iter().flat_map(|series| &series.points).map(|point| point.y);
    heights.filter(|height| height.is_finite()).fold(0.0, f64::max)
}

fn density(label: &str, law: &Law, range: Extent) -> Series {
    let edges = law.bands().iter().take(MAX_BANDS).flat_map(|&(low, high)| [low, high]);
    let mut points: Vec<f64> = grid(range.low, range.high).chain(edges.filter(|&x| range.contains(x))).collect();
    points.sort_by(f64::total_cmp);
    Series::curve(label, points.iter().map(|&x| (x, law.pdf(x))))
}

/// What the axis shows: the bulk, the central mass of each law, and every band in which an eigenvalue is expected.
fn bulk_range(esd: &Spectrum, split: &Split, laws: &[(&str, &Law)]) -> Extent {
    let count = esd.eigenvalues().len() as f64;
    let mut points = split.bulk.clone();
    for (_, law) in laws {
        points.extend([law.quantile(HIDDEN_MASS), law.quantile(1.0 - HIDDEN_MASS)]);
        let occupied =
            law.bands().iter().filter(|&&(low, high)| (count * (law.cdf(high) - law.cdf(low))).round() > 0.0);
        points.extend(occupied.flat_map(|&(low, high)| [low, high]).filter(|edge| edge.is_finite()));
    }
    let range = Extent::of(points.into_iter());

    // A bulk that is one point has no width of its own. The axis then reaches halfway to the nearest outlier.
    let Some(centre) = single_point(&[range.low, range.high], esd.resolution()) else { return range };
    let distances = split.outliers.iter().map(|x| (x - centre).abs()).filter(|&distance| distance > esd.resolution());
    let half = 0.5 * distances.reduce(f64::min).unwrap_or(0.0);
    Extent { low: centre - half, high: centre + half }
}

/// Marks for some ascending outliers. Those beyond the `visible` range are put at infinity, which is the axis's end.
fn outlier_marks(outliers: &[f64], visible: Extent) -> Series {
    let first = short(outliers[0]);
    let last = short(outliers[outliers.len() - 1]);
    let mut label = match outliers.len() {
        1 => format!("outlier at {first}"),
        count if first == last => format!("{count} outliers at {first}"),
        count => format!("{count} outliers, {first} to {last}"),
    };
    if !outliers.iter().all(|&x| visible.contains(x)) {
        label.push_str(" (off scale)");
    }

    let position = |&x: &f64| if visible.contains(x) { x } else { f64::INFINITY.copysign(x - visible.low) };
    let mut positions: Vec<f64> = outliers.iter().map(position).collect();
    positions.dedup();
    Series::marked(Mark::Outliers, &label, positions.iter().map(|&x| (x, 0.0)))
}
