//! Kolmogorov and Wasserstein distances.

use rayon::prelude::*;

use super::Spectrum;
use crate::law::{Law, Stretch};
use crate::quadrature::integrate;
use crate::roots;

/// A density with more mass than this within rounding of an eigenvalue is piled up there. An ordinary one has about
/// 1e-13, which is left alone so that the distance stays exact.
const PILE: f64 = 1e-9;

/// Where a difference is this close to its chord at the middle, it is nearly straight and Simpson's rule serves.
const NEARLY_STRAIGHT: f64 = 1e-6;

/// The tolerance for the mean of a difference that is more curved than that.
const MEAN_TOLERANCE: f64 = 1e-12;

/// What a spectrum can be compared with: a [`Law`] or another [`Spectrum`].
pub trait Comparable: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// The distribution, exactly as it is stored.
        fn distribution(&self) -> &crate::law::Law;

        /// How far rounding may have moved its atoms.
        fn rounding(&self) -> f64;
    }
}

impl Comparable for Law {}
impl sealed::Sealed for Law {
    fn distribution(&self) -> &Law {
        self
    }

    fn rounding(&self) -> f64 {
        0.0
    }
}

impl Comparable for Spectrum {}
impl sealed::Sealed for Spectrum {
    fn distribution(&self) -> &Law {
        self.measure()
    }

    fn rounding(&self) -> f64 {
        self.resolution
    }
}

impl<T: Comparable> Comparable for &T {}
impl<T: Comparable> sealed::Sealed for &T {
    fn distribution(&self) -> &Law {
        (*self).distribution()
    }

    fn rounding(&self) -> f64 {
        (*self).rounding()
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
        let law = other.distribution();
        let slack = self.resolution.max(other.rounding());
        let count = self.eigenvalues.len() as f64;

        // The gap at one eigenvalue, if the law's distribution function goes from `before` to `after` there.
        let gap = |rank: usize, before: f64, after: f64| {
            ((rank + 1) as f64 / count - after).max(before - rank as f64 / count)
        };
        let gap_with_atoms = |(rank, &x): (usize, &f64)| {
            let level = law.cdf(x);
            if law.atoms().is_empty() {
                return gap(rank, level, level);
            }
            gap(rank, level - law.mass_of_atoms((x - slack).next_down(), x), level + law.mass_of_atoms(x, x + slack))
        };
        let gaps: Vec<f64> = self.eigenvalues.par_iter().enumerate().with_min_len(256).map(gap_with_atoms).collect();

        let gap_with_piles = |rank: usize| {
            let x = self.eigenvalues[rank];
            let narrowed = gap(rank, law.cdf((x - slack).next_down()), law.cdf(x + slack));
            if narrowed < gaps[rank] - PILE { narrowed } else { gaps[rank] }
        };

        // A pile only narrows a gap, so it is looked for only at the gaps that could still be the widest.
        let leader = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]));
        let at_least = leader.map_or(0.0, gap_with_piles).max(0.0);
        let mut ranks: Vec<usize> = (0..gaps.len()).filter(|&rank| gaps[rank] > at_least).collect();
        ranks.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));

        let widen =
            |widest: f64, rank: usize| if gaps[rank] > widest { widest.max(gap_with_piles(rank)) } else { widest };
        ranks.into_iter().fold(at_least, widen)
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
        /// A stretch costs only a few values of the law, so a thread takes many at a time.
        const BATCH: usize = 128;

        other.distribution().area_between(self.measure(), BATCH, monotone_area)
    }
}

/// A value of the difference between two distribution functions.
#[derive(Clone, Copy)]
struct Point {
    x: f64,
    difference: f64,
}

/// The area between the two distribution functions on a stretch. The spectrum's is constant there, so they cross at
/// most once.
fn monotone_area(stretch: &Stretch) -> f64 {
    let difference = |x: f64| stretch.difference(x);
    let start = Point { x: stretch.low, difference: difference(stretch.low) };
    let end = Point { x: stretch.high, difference: difference(stretch.high) };
    if start.difference * end.difference >= 0.0 {
        return one_signed_area(stretch, start, end);
    }

    let crossing = Point { x: roots::between(difference, start.x, end.x), difference: 0.0 };
    one_signed_area(stretch, start, crossing) + one_signed_area(stretch, crossing, end)
}

/// The area between two points with no crossing between them.
fn one_signed_area(stretch: &Stretch, start: Point, end: Point) -> f64 {
    /// This keeps the integrand away from 0, which turns the relative tolerance into an absolute one.
    const OFFSET: f64 = 2.0;

    let width = end.x - start.x;
    let middle = stretch.difference(start.x.midpoint(end.x));
    let chord = start.difference.midpoint(end.difference);
    let mean = if (middle - chord).abs() < NEARLY_STRAIGHT {
        (2.0 * middle + chord) / 3.0
    } else {
        let raised = |t: f64| OFFSET + stretch.difference(start.x + t * width);
        integrate(raised, vec![0.0, 1.0], MEAN_TOLERANCE).unwrap_or(f64::NAN) - OFFSET
    };
    mean.abs() * width
}
