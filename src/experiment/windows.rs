//! The quantiles of a spectrum, each as the mean over the ranks within 2.5% of it.
//!
//! A single rank is noisier, and has no limit where it falls in a gap of the law. A quantile inside an atom would pass
//! any claim about the rest, so where a law also has a density, the quantiles are those of the ranks outside its atoms.

use std::ops::Range;

use super::Quantity;
use super::ideal::ideal_spectrum;
use crate::law::Law;
use crate::linalg;

/// The quantiles at 5%, 10%, …, 95%.
pub(super) const QUANTILES: usize = 19;
/// The windows begin and end at odd multiples of 1/40.
const HALF_STEPS: usize = 2 * (QUANTILES + 1);
/// The eigenvalues at each end that the standard deviation leaves out: a term of rank two can make that many outliers.
const EXTREMES: usize = 2;
/// A claimed law may have a little mass far out, which no matrix of a small size shows. So that this cannot inflate the
/// scale, that is at most a few times the standard deviation that such a matrix would have.
const SMALL_SIZE: usize = 512;
const MOST_UNSEEN: f64 = 1.5;
/// The share of the ranks on each side of a gap that [`Bulk::away_from_gaps`] passes over, and the most for all gaps.
const GAP_MARGIN: f64 = 0.01;
const ALL_MARGINS: f64 = 0.1;

/// Which ranks of a spectrum are judged.
#[derive(Clone, Debug)]
pub(super) struct Windows {
    /// The atoms that are passed over, each as the shares of the spectrum at which it begins and ends.
    atoms: Vec<Range<f64>>,
    /// The shares around gaps that are not judged at all.
    margins: Vec<Range<f64>>,
}

impl Windows {
    /// The windows for whichever of two laws has more of its mass in a density.
    pub(super) fn new(first: &Law, second: &Law) -> Self {
        let law = if atom_mass(first) <= atom_mass(second) { first } else { second };
        let shares = |&(location, mass): &(f64, f64)| law.cdf(location) - mass..law.cdf(location);
        let atoms = if law.bands().is_empty() { Vec::new() } else { law.atoms().iter().map(shares).collect() };
        Self { atoms, margins: Vec::new() }
    }

    pub(super) fn skips_atoms(&self) -> bool {
        !self.atoms.is_empty()
    }

    /// The eigenvalues in atoms, and the others. If a spectrum is too short to have others, all count as such.
    pub(super) fn partition(&self, ascending: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut in_atoms = Vec::new();
        let mut others = Vec::new();
        for (rank, &value) in ascending.iter().enumerate() {
            let share = (rank as f64 + 0.5) / ascending.len() as f64;
            if self.margins.iter().any(|margin| margin.contains(&share)) && rank > 0 {
                continue;
            }
            let part = if self.atoms.iter().any(|atom| atom.contains(&share)) { &mut in_atoms } else { &mut others };
            part.push(value);
        }
        if others.is_empty() { (others, in_atoms) } else { (in_atoms, others) }
    }

    /// The 19 quantiles.
    pub(super) fn quantiles(&self, ascending: &[f64]) -> Vec<f64> {
        let (_, judged) = self.partition(ascending);
        let rank = |half_steps: usize| (judged.len() * half_steps + HALF_STEPS / 2) / HALF_STEPS;
        let quantile = |index: usize| {
            let start = rank(2 * index + 1).min(judged.len() - 1);
            let end = rank(2 * index + 3).max(start + 1);
            mean(&judged[start..end])
        };
        (0..QUANTILES).map(quantile).collect()
    }

    /// The standard deviation of the part of a law that is judged.
    pub(super) fn scale(&self, law: &Law) -> f64 {
        let deviation = law.standard_deviation();
        if !self.skips_atoms() || law.bands().is_empty() {
            return deviation;
        }
        // The standardised law has moments 0 and 1, and the density has what the atoms leave of them.
        let mean = law.mean();
        let of_atoms =
            |order| law.atoms().iter().map(|&(x, mass)| mass * ((x - mean) / deviation).powi(order)).sum::<f64>();
        let mass = 1.0 - of_atoms(0);
        let variance = (1.0 - of_atoms(2)) / mass - (of_atoms(1) / mass).powi(2);
        deviation * variance.max(0.0).sqrt()
    }
}

/// The names of the 19 quantiles.
pub(super) fn names(name: fn(u8) -> Quantity) -> impl Iterator<Item = Quantity> {
    (1..=QUANTILES as u8).map(move |index| name(5 * index))
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

pub(super) fn standard_deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
    linalg::norm(&centred) / (values.len() as f64).sqrt()
}

fn atom_mass(law: &Law) -> f64 {
    law.atoms().iter().map(|atom| atom.1).sum()
}

/// What is judged of the spectrum of Y itself.
#[derive(Clone, Debug)]
pub(super) struct Bulk {
    windows: Windows,
    pub(super) scale: f64,
    /// The claim is a law, so nothing else tests its atoms and its tails.
    is_whole_claim: bool,
}

impl Bulk {
    /// For a claim of coefficients, whose law and σ's own share the scale. No scale is below `floor`.
    pub(super) fn of_coefficients(claimed: &Law, own: &Law, floor: f64) -> Self {
        let windows = Windows::new(claimed, own);
        let scale = windows.scale(claimed).max(windows.scale(own)).max(floor);
        Self { windows, scale, is_whole_claim: false }
    }

    /// For a claimed law.
    pub(super) fn of_law(claimed: &Law, floor: f64) -> Self {
        let whole = Self { is_whole_claim: true, ..Self::of_coefficients(claimed, claimed, floor) };
        let seen = whole.trimmed_deviation(&ideal_spectrum(claimed, &[], SMALL_SIZE));
        Self { scale: whole.scale.min(MOST_UNSEEN * seen).max(floor), ..whole }
    }

    /// Passes over the ranks next to each gap between the law's bands.
    ///
    /// Rounded dimensions and outliers put a few ranks on the other side of a gap than the limit law does. Each would move
    /// a quantile by a share of the whole gap, and in a way that no extrapolation removes.
    pub(super) fn away_from_gaps(mut self, law: &Law) -> Self {
        let gaps = law.bands().windows(2);
        let margin = GAP_MARGIN.min(0.5 * ALL_MARGINS / gaps.len() as f64);
        let levels = gaps.map(|bands| law.cdf(bands[0].1));
        self.windows.margins = levels.map(|level| level - margin..level + margin).collect();
        self
    }

    /// The standard deviation outside the atoms. Outliers that no model lists would set it at every size, so the
    /// extremes are left out.
    fn trimmed_deviation(&self, ascending: &[f64]) -> f64 {
        let (_, others) = self.windows.partition(ascending);
        let extremes = EXTREMES.min((others.len() - 1) / 2);
        standard_deviation(&others[extremes..others.len() - extremes])
    }

    /// The ranks that a quantile is the mean of, at this size.
    pub(super) fn window(&self, size: usize) -> f64 {
        let passed_over: f64 = self.windows.atoms.iter().map(|atom| atom.end - atom.start).sum();
        (2.0 * (1.0 - passed_over) * size as f64 / HALF_STEPS as f64).max(1.0)
    }

    pub(super) fn quantities(&self) -> Vec<Quantity> {
        let mut quantities: Vec<Quantity> = names(|percent| Quantity::Quantile { percent }).collect();
        if self.is_whole_claim {
            quantities.push(Quantity::StandardDeviation);
            quantities.extend(self.windows.skips_atoms().then_some(Quantity::Atoms));
        }
        quantities
    }

    /// The values of the quantities, from the eigenvalues of a draw or from predicted ones.
    pub(super) fn measure(&self, ascending: &[f64]) -> Vec<f64> {
        let mut values = self.windows.quantiles(ascending);
        if self.is_whole_claim {
            values.push(self.trimmed_deviation(ascending));
            values.extend(self.windows.skips_atoms().then(|| mean(&self.windows.partition(ascending).0)));
        }
        values
    }
}
