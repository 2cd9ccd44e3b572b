//! Limit laws, and the algebra of free probability that builds them.
//!
//! Start from [`Law::semicircle`], [`Law::marchenko_pastur`], [`Law::discrete`] or [`Law::empirical`], and apply any
//! chain of these maps. T is a k × k matrix with the given law, and Z is k × m with standard normal entries.
//!
//! | Map | Matrix |
//! |---|---|
//! | [`Law::affine`] | aT + b |
//! | [`Law::add_free`] | T + QSQᵀ, for a matrix S with any other law and a Haar orthogonal Q |
//! | [`Law::add_semicircle`] | T + √s·GOE |
//! | [`Law::add_marchenko_pastur`] | T + a(ZZᵀ/m − 1), with variance a²k/m and skewness ±√(k/m) |
//! | [`Law::sample_covariance`] | T^½ZZᵀT^½/m, the Marchenko–Pastur map, with ratio k/m |
//! | [`Law::gram`] | ZᵀTZ/k, its other side, with ratio m/k |
//!
//! A law that no chain reaches can be given by its equations: see [`Law::from_equations`].
//!
//! ```
//! use gep::Law;
//!
//! // Noise of variance 1 closes the gap between the eigenvalues ±1.
//! let signs = Law::empirical(&[-1.0, 1.0])?;
//! assert_eq!(signs.add_semicircle(0.99)?.gaps().len(), 1);
//! assert_eq!(signs.add_semicircle(1.01)?.gaps().len(), 0);
//! # Ok::<(), gep::Error>(())
//! ```

mod algebra;
mod atoms;
mod band;
mod continuous;
mod distance;
mod free;
mod interpolant;
mod nodes;
mod numeric;
mod pushforward;
pub(crate) mod semicircle;
mod subordination;
mod traits;

use std::sync::Arc;

pub(crate) use algebra::checked_ratio;
use atoms::Atoms;
use continuous::{Continuous, Shape};
pub(crate) use distance::Stretch;
use num_complex::Complex64;
use numeric::Tails;
pub use numeric::{Outline, SelfConsistent, solve};

use crate::error::{self, Result};
use crate::{linalg, roots};

/// A probability law on the line: atoms, and a density on some bands. Clones are cheap.
///
/// ```
/// let law = gep::Law::marchenko_pastur(2.0)?;
/// assert_eq!(law.atoms(), [(0.0, 0.5)]);
/// assert_eq!(law.quantile(0.25), 0.0);
/// assert!((law.cdf(1.0) - 0.659_154_943_1).abs() < 1e-10);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// Nothing is smoothed, and nothing needs tuning. A NaN argument gives NaN. `Law` implements rand's
/// `Distribution` and statrs's distribution traits.
#[derive(Clone, Debug)]
pub struct Law(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    atoms: Atoms,
    continuous: Option<Continuous>,
    /// The bands, with an infinite end for a tail.
    bands: Vec<(f64, f64)>,
    /// The atoms and the edges of the bands, in ascending order. A tail ends where it is lost in rounding.
    landmarks: Vec<f64>,
}

impl Law {
    /// The highest order of [`Self::moment`].
    pub const MAX_MOMENT: usize = 1000;

    fn from_parts(atoms: Atoms, continuous: Option<Continuous>) -> Result<Self> {
        let edges = continuous.iter().flat_map(Continuous::bands).flat_map(|&(low, high)| [low, high]);
        let mut landmarks: Vec<f64> = atoms.list().iter().map(|&(location, _)| location).chain(edges).collect();
        landmarks.sort_by(f64::total_cmp);
        landmarks.dedup();

        error::representable("the law's support", landmarks[landmarks.len() - 1] - landmarks[0])?;

        let mut bands = continuous.as_ref().map_or(Vec::new(), |part| part.bands().to_vec());
        let tails = continuous.as_ref().map_or(Tails::default(), Continuous::tails);
        if let Some((low, _)) = bands.first_mut().filter(|_| tails.lower) {
            *low = f64::NEG_INFINITY;
        }
        if let Some((_, high)) = bands.last_mut().filter(|_| tails.upper) {
            *high = f64::INFINITY;
        }
        Ok(Self(Arc::new(Parts { atoms, continuous, bands, landmarks })))
    }

    /// The atoms, as (location, mass), in ascending order.
    pub fn atoms(&self) -> &[(f64, f64)] {
        self.0.atoms.list()
    }

    /// The intervals on which there is a density, as (lower edge, upper edge), in ascending order. A tail
    /// without an edge has an infinite end.
    pub fn bands(&self) -> &[(f64, f64)] {
        &self.0.bands
    }

    /// The open intervals inside the support's hull that carry no mass.
    pub fn gaps(&self) -> Vec<(f64, f64)> {
        let pairs = self.landmarks().windows(2).map(|pair| (pair[0], pair[1]));
        pairs.filter(|&(low, high)| !self.has_density(low, high)).collect()
    }

    /// The least and the greatest point of the support. A tail without an edge has an infinite end.
    pub fn support(&self) -> (f64, f64) {
        let (low, high) = self.extent();
        let bottom = self.bands().first().map_or(low, |&(start, _)| start.min(low));
        let top = self.bands().last().map_or(high, |&(_, end)| end.max(high));
        (bottom, top)
    }

    /// The support, with a tail cut off where its density is lost in rounding. Both ends are finite.
    pub(crate) fn extent(&self) -> (f64, f64) {
        (self.0.landmarks[0], self.0.landmarks[self.0.landmarks.len() - 1])
    }

    /// The atoms and the edges of the bands, in ascending order.
    pub(crate) fn landmarks(&self) -> &[f64] {
        &self.0.landmarks
    }

    /// Whether an interval with no landmark inside lies in a band.
    pub(crate) fn has_density(&self, low: f64, high: f64) -> bool {
        let index = self.bands().partition_point(|&(_, end)| end < high);
        self.bands().get(index).is_some_and(|&(start, _)| start <= low)
    }

    /// The largest |x| in the [extent](Self::extent).
    pub(crate) fn radius(&self) -> f64 {
        let (low, high) = self.extent();
        high.max(-low)
    }

    /// The length of the [extent](Self::extent).
    fn width(&self) -> f64 {
        let (low, high) = self.extent();
        high - low
    }

    fn tails(&self) -> Tails {
        self.0.continuous.as_ref().map_or(Tails::default(), Continuous::tails)
    }

    /// Whether the density is a table, made from equations.
    fn is_numeric(&self) -> bool {
        self.0.continuous.as_ref().is_some_and(|part| matches!(*part.shape, Shape::Numeric(_)))
    }

    /// Whether the law is atoms, or a chain of free maps of them. More maps of it are then exact.
    fn is_rational(&self) -> bool {
        self.0.continuous.as_ref().is_none_or(|part| matches!(*part.shape, Shape::Semicircle | Shape::Chain(_)))
    }

    /// The density of the continuous part. Atoms do not show in it.
    pub fn pdf(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { self.0.continuous.as_ref().map_or(0.0, |part| part.pdf(x)) }
    }

    /// The mass at or below `x`, atoms included.
    pub fn cdf(&self, x: f64) -> f64 {
        match x {
            _ if x.is_nan() => x,
            _ if x >= self.extent().1 => 1.0,
            _ => (self.0.atoms.mass_up_to(x) + self.0.continuous.as_ref().map_or(0.0, |part| part.cdf(x))).min(1.0),
        }
    }

    /// The mass of the atom at `x`, or 0.
    pub(crate) fn mass_at(&self, x: f64) -> f64 {
        self.0.atoms.mass_at(x)
    }

    /// The mass of the atoms in (`low`, `high`].
    pub(crate) fn mass_of_atoms(&self, low: f64, high: f64) -> f64 {
        self.0.atoms.mass_up_to(high) - self.0.atoms.mass_up_to(low)
    }

    /// The least x with `cdf(x)` ≥ `probability`. NaN outside [0, 1].
    pub fn quantile(&self, probability: f64) -> f64 {
        if !(0.0..=1.0).contains(&probability) {
            return f64::NAN;
        }
        if probability == 0.0 {
            return self.support().0;
        }
        if probability == 1.0 {
            return self.support().1;
        }

        // The quantile is the first landmark at which the probability is reached, or lies in the band just below it.
        let landmarks = self.landmarks();
        let index = landmarks.partition_point(|&x| self.cdf(x) < probability);
        let high = landmarks[index];
        let atom = self.mass_at(high);
        if index == 0 || self.cdf(high) - atom <= probability {
            return high;
        }

        let without_atom = |x: f64| self.cdf(x) - if x == high { atom } else { 0.0 };
        roots::between(|x| without_atom(x) - probability, landmarks[index - 1], high)
    }

    /// The raw moment ∫xᵏ dμ of order k, to about 1e-14 of the k-th power of the support's radius, or 1e-9 for a
    /// numeric law. NaN above [`Self::MAX_MOMENT`].
    pub fn moment(&self, order: usize) -> f64 {
        let unit = self.radius().max(f64::MIN_POSITIVE);
        match self.standardized_moment(order, 0.0, unit) {
            0.0 => 0.0,
            moment if order.is_multiple_of(2) => moment.abs() * unit.powf(order as f64),
            moment => moment * unit.powf(order as f64),
        }
    }

    /// ∫((x − centre)/unit)ᵏ dμ.
    fn standardized_moment(&self, order: usize, centre: f64, unit: f64) -> f64 {
        if order > Self::MAX_MOMENT {
            return f64::NAN;
        }
        let exact = self.0.continuous.as_ref().and_then(|part| part.exact_moment(order, centre, unit));
        exact.unwrap_or_else(|| self.integral(&|x| (x / unit).powi(order as i32), centre).unwrap_or(f64::NAN))
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.moment(1)
    }

    /// The variance.
    pub fn variance(&self) -> f64 {
        self.standard_deviation().powi(2)
    }

    /// The standard deviation, which stays in range where the variance overflows.
    pub fn standard_deviation(&self) -> f64 {
        let (low, high) = self.extent();
        let unit = linalg::binary_scale(high - low);
        if low == high { 0.0 } else { unit * self.standardized_moment(2, self.mean(), unit).abs().sqrt() }
    }

    /// The integral ∫f dμ of a test function.
    ///
    /// The function is also tried in the gaps, where it may be NaN or infinite.
    ///
    /// # Errors
    ///
    /// `function` is not finite on the support, or not integrable.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<f64> {
        self.integral(&function, 0.0)
    }

    /// ∫f(x − centre) dμ.
    fn integral(&self, function: &dyn Fn(f64) -> f64, centre: f64) -> Result<f64> {
        let continuous = self.0.continuous.as_ref().map_or(Ok(0.0), |part| part.integral(function, centre))?;
        Ok(self.0.atoms.integral(|x| function(x - centre))? + continuous)
    }

    /// The Stieltjes transform G(z) = ∫dμ(x)/(z − x), so G ~ 1/z, and Im G < 0 where Im z > 0.
    ///
    /// At a real z in a band it is the limit from above. Many papers use m = −G.
    pub fn stieltjes(&self, z: Complex64) -> Complex64 {
        match &self.0.continuous {
            _ if z.is_nan() => Complex64::new(f64::NAN, f64::NAN),
            _ if z.is_infinite() => Complex64::ZERO,
            _ if z.im < 0.0 => self.stieltjes(z.conj()).conj(),
            _ if z.im == 0.0 && self.mass_at(z.re) > 0.0 => Complex64::new(0.0, f64::NEG_INFINITY),
            Some(part) => part.stieltjes(z),
            None => self.atoms().iter().map(|&(x, mass)| mass * reciprocal(z - x)).sum(),
        }
    }
}

/// 1/z, without the overflow or underflow of |z|².
#[inline]
pub(crate) fn reciprocal(z: Complex64) -> Complex64 {
    if (f64::MIN_POSITIVE..f64::INFINITY).contains(&z.norm_sqr()) { z.inv() } else { rescaled_reciprocal(z) }
}

#[cold]
fn rescaled_reciprocal(z: Complex64) -> Complex64 {
    // The difference of two finite points can overflow.
    if z.is_infinite() {
        return Complex64::ZERO;
    }
    let unit = linalg::binary_scale(z.re.abs().max(z.im.abs()));
    (z / unit).inv() / unit
}
