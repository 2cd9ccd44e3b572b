//! An ESD under its laws.

mod bins;
mod density;
mod layout;
mod outliers;
mod windows;

use outliers::Split;

use super::chart::Chart;
use super::figure::Figure;
use super::scale::Extent;
use super::series::{Mark, Series};
use super::style::DISTINCT_CURVES;
use crate::error::{self, Result};
use crate::law::Law;
use crate::model::EquivalentModel;
use crate::number::Number;
use crate::spectrum::Spectrum;

/// More atoms than this, as an empirical law has, would fill the legend. None of them is marked.
const MAX_ATOMS: usize = 4;
/// Equal eigenvalues that no law expects get a stem if they are this many, and this share of all.
const LEAST_PILE: usize = 4;
const LEAST_PILE_SHARE: f64 = 0.02;
/// The digits of a number in the legend.
const LEGEND_DIGITS: usize = 3;

/// The histogram of an ESD under the densities of some labelled laws.
///
/// Outliers are marked on the axis, and far ones at its end, so that they do not flatten the bulk. They are the few
/// eigenvalues that stand clearly apart from the others, beyond the edges of the laws or in a gap. [`model`] marks those
/// that a model predicts instead.
///
/// Eigenvalues on a law's atom, or many equal ones, are left out of the histogram. A stem of no particular height marks
/// them, and the legend gives their share.
///
/// Unless the figure's options say otherwise, the axes suit the spectrum:
///
/// | Spectrum | Axes |
/// |---|---|
/// | positive, and crowded at its lower end | x is logarithmic |
/// | a band on less than a tenth of the axis | x is broken, and each band gets the same length |
/// | a long thin tail | x ends short of it, and the legend counts the eigenvalues beyond |
/// | a tenth of it in bars 40 times lower than the tallest | y is logarithmic |
///
/// Where x is logarithmic and y is linear, heights are densities per decade, ln 10·x·ρ(x), so that areas are still masses.
///
/// Around eight or more bands too fine to see, a law's curve is its mean density over a twentieth of the axis, and the legend
/// says so. A shorter [range](Figure::x_range) shows them one by one.
///
/// # Errors
///
/// There are more than 36 laws.
pub fn spectrum(esd: &Spectrum, laws: &[(&str, &Law)]) -> Result<Figure> {
    let unlabelled: Vec<&Law> = laws.iter().map(|&(_, law)| law).collect();
    figure(esd, &Split::by_gaps(esd, &unlabelled), laws)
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
/// Those of [`spectrum`], which also says how the axes are chosen.
pub fn model(esd: &Spectrum, model: &EquivalentModel) -> Result<Figure> {
    figure(esd, &Split::by_difference(esd, &model.bulk(esd)), &[("equivalent model", &model.law())])
}

fn figure(esd: &Spectrum, split: &Split, laws: &[(&str, &Law)]) -> Result<Figure> {
    error::at_most("the number of laws", laws.len(), DISTINCT_CURVES)?;
    Ok(Chart { histogram: Some(Histogram::new(esd, split, laws)), ..Chart::default() }.into())
}

/// An ESD sorted into what is drawn in each way, and its laws.
#[derive(Clone, Debug)]
pub(super) struct Histogram {
    /// The label and the style of the bars, as a series without points. Each law has such a key too.
    key: Series,
    laws: Vec<(Series, Law)>,
    /// The eigenvalues that go into bars, in ascending order.
    spread: Vec<f64>,
    stems: Vec<Stem>,
    /// The outliers below the bulk, in its gaps and above it. Each list has a row in the legend, and none is empty.
    outliers: Vec<Vec<f64>>,
    /// The number of all eigenvalues.
    count: f64,
    resolution: f64,
    /// The number of bins, if one was asked for.
    pub(super) bins: Option<usize>,
}

/// Eigenvalues that are equal up to rounding, or an atom that expects some.
#[derive(Clone, Copy, Debug)]
struct Stem {
    place: f64,
    /// Their share of all eigenvalues.
    seen: f64,
    /// The mass of the law's atom there.
    mass: Option<f64>,
}

impl Histogram {
    fn new(esd: &Spectrum, split: &Split, laws: &[(&str, &Law)]) -> Self {
        let count = esd.eigenvalues().len() as f64;
        let resolution = esd.resolution();
        let mut spread = split.bulk.clone();
        let mut stems = Vec::new();

        // The marked atoms are those of the first law that has a few.
        let atoms = laws.iter().map(|(_, law)| law.atoms()).find(|atoms| (1..=MAX_ATOMS).contains(&atoms.len()));
        for &(place, mass) in atoms.unwrap_or(&[]) {
            let before = spread.len();
            spread.retain(|value| (value - place).abs() > resolution);
            stems.push(Stem { place, seen: (before - spread.len()) as f64 / count, mass: Some(mass) });
        }

        for pile in piles(&spread, resolution, count) {
            let before = spread.len();
            spread.retain(|&value| !pile.contains(value));
            let place = if pile.low.abs() <= resolution { 0.0 } else { pile.low };
            stems.push(Stem { place, seen: (before - spread.len()) as f64 / count, mass: None });
        }

        let hull = Extent::of(split.bulk.iter().copied());
        let side = |x: f64| x.partial_cmp(&x.clamp(hull.low, hull.high));
        Self {
            key: Series::marked(Mark::Bars, "simulation", []),
            laws: laws.iter().map(|&(label, law)| (Series::curve(label, []), law.clone())).collect(),
            spread,
            stems,
            outliers: split.outliers.chunk_by(|&a, &b| side(a) == side(b)).map(<[f64]>::to_vec).collect(),
            count,
            resolution,
            bins: None,
        }
    }

    /// The keys of the bars and then of the laws.
    pub(super) fn keys(&mut self) -> impl Iterator<Item = &mut Series> {
        std::iter::once(&mut self.key).chain(self.laws.iter_mut().map(|(key, _)| key))
    }
}

/// Where many or all of some ascending values differ only by rounding, if that is in a few places.
fn piles(values: &[f64], resolution: f64, count: f64) -> Vec<Extent> {
    let least = LEAST_PILE.max((LEAST_PILE_SHARE * count) as usize).min(values.len());
    let runs = values.chunk_by(|a, b| b - a <= 2.0 * resolution).filter(|run| run.len() >= least);
    let extents = runs.map(|run| Extent { low: run[0], high: run[run.len() - 1] });

    let piles: Vec<Extent> = extents.filter(|run| run.length() <= 2.0 * resolution).collect();
    if piles.len() <= MAX_ATOMS { piles } else { Vec::new() }
}

/// A number as the legend shows it.
fn short(value: f64) -> String {
    Number::new(value, LEGEND_DIGITS).to_string().replace('-', "−")
}
