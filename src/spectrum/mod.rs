//! Empirical spectral distributions (ESDs), and their distances to laws and to each other.

mod distance;
mod histogram;
mod solve;
mod source;
mod spacing;
#[cfg(feature = "serde")]
mod stored;

use std::borrow::Borrow;
use std::sync::OnceLock;

pub use distance::Comparable;
pub use histogram::Histogram;
use num_complex::Complex64;
pub(crate) use source::is_single_precision;
use spacing::Origins;

use crate::error::{self, Result};
use crate::hermite::gaussian;
use crate::law::Law;
use crate::linalg;

/// The relative error of a computation in `f32`. A sum of k terms is off by about 0.1·√k·ε, so this covers plain sums of
/// some 10⁴ terms, and far longer ones in blocks.
pub(crate) const SINGLE_ROUNDING: f64 = 16.0 * f32::EPSILON as f64;

/// Rounding scatters a multiple eigenvalue to both sides. It may reach this many times further on one than on the other.
const SCATTER_RATIO: f64 = 16.0;
/// It may also fall on one side only, and then reaches this many units of rounding of the largest eigenvalue.
const LEAST_SCATTER: f64 = 4.0 * f64::EPSILON;

/// The eigenvalues of a matrix, or of several, as a distribution with equal mass on each.
///
/// With the `serde` feature it can be [stored and loaded back](crate::manual::conventions#stored-spectra).
///
/// ```
/// let esd = gep::Spectrum::from_eigenvalues(&[3.0, 1.0, 2.0, 2.0])?;
/// assert_eq!(esd.eigenvalues(), [1.0, 2.0, 2.0, 3.0]);
/// assert_eq!((esd.cdf(2.0), esd.quantile(0.5), esd.moment(2)), (0.75, 2.0, 4.5));
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spectrum {
    eigenvalues: Vec<f64>,
    /// The sizes of the matrices whose whole spectra are here. Empty once extremes have been dropped.
    sizes: Vec<usize>,
    /// How far rounding may have moved an eigenvalue.
    resolution: f64,
    origins: Origins,
    law: OnceLock<Law>,
}

/// Eigenvalues within `radius` of `centre`, which they would equal but for rounding.
#[derive(Clone, Copy)]
struct Scatter {
    centre: f64,
    radius: f64,
}

impl Scatter {
    fn gather(self, x: f64) -> f64 {
        if (x - self.centre).abs() <= self.radius { self.centre } else { x }
    }
}

impl PartialEq for Spectrum {
    fn eq(&self, other: &Self) -> bool {
        self.eigenvalues == other.eigenvalues
    }
}

impl Spectrum {
    /// The spectrum of one matrix, from its eigenvalues in any order.
    ///
    /// Eigenvalues that were computed in `f32` are recognised by their bits, and taken to have its rounding.
    ///
    /// # Errors
    ///
    /// There are none, or one is not finite.
    pub fn from_eigenvalues(eigenvalues: &[f64]) -> Result<Self> {
        let relative = if is_single_precision(eigenvalues.iter().copied()) { SINGLE_ROUNDING } else { 0.0 };
        Self::with_rounding(eigenvalues, relative * linalg::largest_magnitude(eigenvalues))
    }

    /// The same for a matrix whose own `rounding` may have moved its eigenvalues by that much.
    pub(crate) fn with_rounding(eigenvalues: &[f64], rounding: f64) -> Result<Self> {
        error::finite_list("the list of eigenvalues", eigenvalues)?;
        Self::new(eigenvalues.to_vec(), vec![eigenvalues.len()], linalg::resolution(eigenvalues).max(rounding))
    }

    fn new(mut eigenvalues: Vec<f64>, sizes: Vec<usize>, resolution: f64) -> Result<Self> {
        error::count("the spectrum", eigenvalues.len(), usize::MAX)?;
        eigenvalues.sort_by(f64::total_cmp);
        error::representable("the width of the spectrum", eigenvalues[eigenvalues.len() - 1] - eigenvalues[0])?;
        Ok(Self { eigenvalues, sizes, resolution, origins: Origins::default(), law: OnceLock::new() })
    }

    /// The eigenvalues of several trials together. A model's `bulk` drops the outliers of every trial from it.
    ///
    /// ```
    /// use gep::Spectrum;
    ///
    /// let trials = [Spectrum::from_eigenvalues(&[1.0, 3.0])?, Spectrum::from_eigenvalues(&[2.0, 4.0])?];
    /// assert_eq!(Spectrum::pooled(&trials)?.eigenvalues(), [1.0, 2.0, 3.0, 4.0]);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There are no spectra.
    pub fn pooled(spectra: impl IntoIterator<Item = impl Borrow<Self>>) -> Result<Self> {
        let mut eigenvalues = Vec::new();
        let mut sizes = Vec::new();
        let mut resolution = 0.0_f64;
        let mut origins = Origins::default();
        for spectrum in spectra {
            let spectrum = spectrum.borrow();
            eigenvalues.extend(&spectrum.eigenvalues);
            sizes.extend(&spectrum.sizes);
            resolution = resolution.max(spectrum.resolution);
            origins.append(spectrum);
        }

        origins.sort_with(&mut eigenvalues);
        Ok(Self { origins, ..Self::new(eigenvalues, sizes, resolution)? })
    }

    /// The spectrum without its `lowest` and its `highest` eigenvalues, by count.
    ///
    /// # Errors
    ///
    /// No eigenvalue would be left.
    pub fn trimmed(&self, lowest: usize, highest: usize) -> Result<Self> {
        let count = self.eigenvalues.len();
        error::at_most("the number of eigenvalues to drop", lowest.saturating_add(highest), count - 1)?;
        self.select(lowest..count - highest)
    }

    /// The spectrum without the eigenvalues at these `ranks`, which ascend and count from 0 at the least eigenvalue.
    pub(crate) fn without_ranks(&self, ranks: &[usize]) -> Result<Self> {
        let last = self.eigenvalues.len() - 1;
        error::at_most("the number of eigenvalues to drop", ranks.len(), last)?;
        error::at_most("the rank of an eigenvalue to drop", ranks.last().copied().unwrap_or(0), last)?;

        self.select((0..=last).filter(|rank| ranks.binary_search(rank).is_err()))
    }

    /// The spectrum of the eigenvalues at these ascending `ranks`.
    fn select(&self, ranks: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        let eigenvalues = ranks.clone().map(|rank| self.eigenvalues[rank]).collect();
        Ok(Self { origins: self.origins.select(ranks), ..Self::new(eigenvalues, Vec::new(), self.resolution)? })
    }

    /// The eigenvalues, in ascending order.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    pub(crate) fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    pub(crate) fn resolution(&self) -> f64 {
        self.resolution
    }

    /// The eigenvalues as a law, exactly as they are. It is built at the first use.
    fn measure(&self) -> &Law {
        self.law.get_or_init(|| Law::empirical(&self.eigenvalues).expect("the eigenvalues were checked"))
    }

    /// The ESD as a law, to which the free maps apply.
    ///
    /// Where rounding alone has made the least eigenvalue negative, the null space is an atom at exactly 0.
    pub fn law(&self) -> Law {
        match self
            .scatter(self.eigenvalues[0], 1.0)
            .filter(|scatter| scatter.centre == 0.0 && self.eigenvalues[0] < 0.0)
        {
            Some(scatter) => {
                let gathered: Vec<f64> = self.eigenvalues.iter().map(|&x| scatter.gather(x)).collect();
                Law::empirical(&gathered).expect("the eigenvalues were checked")
            }
            None => self.measure().clone(),
        }
    }

    /// The scatter around a whole number that explains an `extreme` eigenvalue on it or just beyond it, if rounding can.
    /// `inwards` is the sign of the direction towards the other eigenvalues.
    fn scatter(&self, extreme: f64, inwards: f64) -> Option<Scatter> {
        // Adding 0 turns −0 into 0.
        let centre = extreme.round() + 0.0;
        let overshoot = inwards * (centre - extreme);
        let least = LEAST_SCATTER * linalg::largest_magnitude(&self.eigenvalues);
        let radius = self.resolution.min(least.max(SCATTER_RATIO * overshoot));
        (0.0..=self.resolution).contains(&overshoot).then_some(Scatter { centre, radius })
    }

    /// `function`, but with the eigenvalues that rounding has scattered around an end of its domain put on that end.
    pub(crate) fn within_domain(&self, function: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
        let beyond_domain = |extreme: f64, inwards: f64| {
            self.scatter(extreme, inwards)
                .filter(|scatter| function(scatter.centre - inwards * scatter.radius).is_nan())
        };
        let lower = beyond_domain(self.eigenvalues[0], 1.0);
        let upper = beyond_domain(self.eigenvalues[self.eigenvalues.len() - 1], -1.0);
        move |x| function(lower.iter().chain(&upper).fold(x, |x, scatter| scatter.gather(x)))
    }

    /// The share of the eigenvalues at or below `x`.
    pub fn cdf(&self, x: f64) -> f64 {
        self.measure().cdf(x)
    }

    /// The least eigenvalue x with `cdf(x)` ≥ `probability`. NaN outside [0, 1].
    pub fn quantile(&self, probability: f64) -> f64 {
        self.measure().quantile(probability)
    }

    /// The mean of λᵏ over every eigenvalue, outliers included. NaN above [`Law::MAX_MOMENT`].
    pub fn moment(&self, order: usize) -> f64 {
        self.measure().moment(order)
    }

    /// The mean of the eigenvalues.
    pub fn mean(&self) -> f64 {
        self.measure().mean()
    }

    /// The variance of the eigenvalues.
    pub fn variance(&self) -> f64 {
        self.measure().variance()
    }

    /// The standard deviation of the eigenvalues.
    pub fn standard_deviation(&self) -> f64 {
        self.measure().standard_deviation()
    }

    /// The mean of a test function over the eigenvalues, tr f(M)/N.
    ///
    /// Where the function's domain ends at a whole number, as for √x or arccos x, and rounding alone has put an
    /// eigenvalue on or beyond it, the eigenvalues scattered around that number count as equal to it.
    ///
    /// # Errors
    ///
    /// `function` is not finite at an eigenvalue.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<f64> {
        self.measure().expectation(self.within_domain(function))
    }

    /// The Stieltjes transform, the mean of 1/(z − λ).
    pub fn stieltjes(&self, z: Complex64) -> Complex64 {
        self.measure().stieltjes(z)
    }

    /// The density at `x` once each eigenvalue is spread into a normal law of standard deviation `bandwidth`.
    ///
    /// Eigenvalues are evenly spread, so a few of their spacings make a good bandwidth.
    ///
    /// # Errors
    ///
    /// The bandwidth is not positive and finite.
    pub fn smoothed_density(&self, x: f64, bandwidth: f64) -> Result<f64> {
        /// Beyond this many standard deviations the normal density underflows.
        const REACH: f64 = 39.0;

        let reach = REACH * error::positive("the bandwidth", bandwidth)?;
        let first = self.eigenvalues.partition_point(|&value| value < x - reach);
        let offsets = self.eigenvalues[first..].iter().map(|value| (value - x) / bandwidth);
        let near = offsets.take_while(|&offset| offset <= REACH || offset.is_nan());

        let sum = near.fold(0.0, |sum, offset| sum + gaussian::density(offset));
        Ok(sum / self.eigenvalues.len() as f64 / bandwidth)
    }

    /// A histogram from the least eigenvalue to the greatest, with every one counted.
    ///
    /// # Errors
    ///
    /// There are no bins, or more than [`Histogram::MAX_BINS`].
    pub fn histogram(&self, bins: usize) -> Result<Histogram> {
        let values = &self.eigenvalues;
        let count = values.len();
        let below = |edges: &[f64]| edges.iter().map(|&edge| values.partition_point(|&value| value < edge)).collect();
        Histogram::new((values[0], values[count - 1]), bins, count, below)
    }
}
