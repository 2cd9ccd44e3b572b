//! Kolmogorov and Wasserstein distances.

use rayon::prelude::*;

use super::Spectrum;
use crate::law::Law;
use crate::quadrature::{accurate_sum, integrate};
use crate::roots;

/// A density with more mass than this within rounding of an eigenvalue is piled up there. An ordinary one has about
/// 1e-13, which is left alone so that the distance stays exact.
const PILE: f64 = 1e-9;

/// What a spectrum can be compared with: a [`Law`] or another [`Spectrum`].
pub trait Comparable: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// The law, and how far rounding may have moved its atoms.
        fn parts(&self) -> (&crate::law::Law, f64);
    }
}

impl Comparable for Law {}
impl sealed::Sealed for Law {
    fn parts(&self) -> (&Law, f64) {
        (self, 0.0)
    }
}

impl Comparable for Spectrum {}
impl sealed::Sealed for Spectrum {
    fn parts(&self) -> (&Law, f64) {
        (self.measure(), self.resolution)
    }
}

impl<T: Comparable> Comparable for &T {}
impl<T: Comparable> sealed::Sealed for &T {
    fn parts(&self) -> (&Law, f64) {
        (*self).parts()
    }
}

impl Spectrum {
    /// The Kolmogorov distance: the largest gap between the two distribution functions.
    ///
    /// An eigenvalue within rounding of an atom counts as lying on it, and a density that is piled up within rounding
    /// counts as an atom. Rounding is max(1e-13, Nε)·‖M‖, or that of `f32` for a matrix computed in it.
    ///
    /// Eigenvalues are far more evenly spread than independent draws, so the textbook p-values of this statistic do not
    /// apply.
    ///
    /// ```
    /// use gep::{Law, Spectrum};
    ///
    /// let esd = Spectrum::from_eigenvalues(&[-1e-16, 1e-16, 1.0, 1.0])?;
    /// assert_eq!(esd.ks_distance(&Law::empirical(&[0.0, 1.0])?), 0.0);
    /// assert_eq!(esd.ks_distance(&Law::point_mass(0.0)?), 0.5);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn ks_distance(&self, other: &impl Comparable) -> f64 {
        let (law, resolution) = other.parts();
        let slack = self.resolution.max(resolution);
        let count = self.eigenvalues.len() as f64;

        // The gap at one eigenvalue, if the law's distribution function goes from `before` to `after` there.
        let gap = |rank: usize, before: f64, after: f64| {
            ((rank + 1) as f64 / count - after).max(before - rank as f64 / count)
        };
        let gap_with_atoms = |(rank, &x): (usize, &f64)| {
            let level = law.cdf(x);
            gap(rank, level - law.mass_of_atoms((x - slack).next_down(), x), level + law.mass_of_atoms(x, x + slack))
        };
        let gaps: Vec<f64> = self.eigenvalues.par_iter().enumerate().with_min_len(256).map(gap_with_atoms).collect();

        let gap_with_piles = |rank: usize| {
            let x = self.eigenvalues[rank];
            let narrowed = gap(rank, law.cdf((x - slack).next_down()), law.cdf(x + slack));
            if narrowed < gaps[rank] - PILE { narrowed } else { gaps[rank] }
        };

        // A pile only narrows a gap, so it is looked for only at the gaps that could still be the widest.
        let mut ranks: Vec<usize> = (0..gaps.len()).collect();
        ranks.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));
        let widen =
            |widest: f64, rank: usize| if gaps[rank] > widest { widest.max(gap_with_piles(rank)) } else { widest };
        ranks.into_iter().fold(0.0, widen)
    }

    /// The Wasserstein distance W₁: the area between the two distribution functions, in the eigenvalues' units.
    ///
    /// ```
    /// use gep::Spectrum;
    ///
    /// let (a, b) = (Spectrum::from_eigenvalues(&[0.0, 1.0])?, Spectrum::from_eigenvalues(&[0.0, 4.0])?);
    /// assert_eq!(a.wasserstein_distance(&b), 1.5);
    /// # Ok::<(), gep::Error>(())
    /// ```
    pub fn wasserstein_distance(&self, other: &impl Comparable) -> f64 {
        let (own, law) = (self.measure(), other.parts().0);
        let mut cuts = [own.landmarks(), law.landmarks()].concat();
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let area = |cell: &[f64]| area_between(law, own.cdf(cell[0]), cell[0], cell[1]);
        accurate_sum(cuts.par_windows(2).with_min_len(128).map(area).collect::<Vec<_>>())
    }
}

/// The area between a `level` and the law's distribution function, over a cell with no landmark inside.
fn area_between(law: &Law, level: f64, low: f64, high: f64) -> f64 {
    let gap = |x: f64| law.cdf(x) - level - if x == high { law.mass_at(x) } else { 0.0 };
    if !law.has_density(low, high) {
        return gap(low).abs() * (high - low);
    }
    let one_signed = |(a, at_a): (f64, f64), (b, at_b): (f64, f64)| {
        let (middle, chord) = (gap(a.midpoint(b)), at_a.midpoint(at_b));
        let mean = if (middle - chord).abs() < 1e-6 {
            (2.0 * middle + chord) / 3.0 // Simpson's rule
        } else {
            // The offset makes the tolerance absolute.
            integrate(|t| 2.0 + gap(a + t * (b - a)), vec![0.0, 1.0], 1e-12).unwrap_or(f64::NAN) - 2.0
        };
        mean.abs() * (b - a)
    };
    let (start, end) = ((low, gap(low)), (high, gap(high)));
    if start.1 * end.1 >= 0.0 {
        return one_signed(start, end);
    }
    let crossing = (roots::between(gap, low, high), 0.0);
    one_signed(start, crossing) + one_signed(crossing, end)
}
