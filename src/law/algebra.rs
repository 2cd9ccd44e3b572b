//! The ways to build a law.

use std::sync::Arc;

use super::free::{Chain, LEAST_SEPARATION, Poisson, Stage};
use super::pushforward::Scaled;
use super::subordination::Side;
use super::{Atoms, Continuous, Law, continuous::Shape};
use crate::error::{self, Error, Result};
use crate::linalg::{binary_scale, largest_magnitude};
use crate::quadrature::accurate_sum;

/// Relative to a law's radius, locations this close are one location: eigenvalues are known no better.
pub(super) const ROUNDING: f64 = 1e-14;

/// Relative to its radius, a covariance's eigenvalue this close to 0 is 0.
const COVARIANCE_ROUNDING: f64 = 10.0 * ROUNDING;

/// The largest skewness of a Marchenko–Pastur term: its square is the largest ratio of dimensions.
const MAX_SKEWNESS: f64 = 1e3;

impl Law {
    /// The most atoms that a free map accepts. Its cost grows as their square.
    pub const MAX_ATOMS: usize = 65_536;

    /// All the mass at one point.
    ///
    /// # Errors
    ///
    /// The location is not finite.
    pub fn point_mass(location: f64) -> Result<Self> {
        Self::empirical(&[error::finite("the location", location)?])
    }

    /// Equal masses at some points, such as the eigenvalues of a matrix.
    ///
    /// # Errors
    ///
    /// There are no points, or one is not finite.
    pub fn empirical(points: &[f64]) -> Result<Self> {
        Self::discrete(points, &vec![1.0; points.len()])
    }

    /// Atoms at `points`, with masses in proportion to `weights`.
    ///
    /// # Errors
    ///
    /// The lists are empty, differ in length or are not finite; a weight is negative; or all are zero.
    pub fn discrete(points: &[f64], weights: &[f64]) -> Result<Self> {
        error::finite_list("the list of points", points)?;
        error::same_size("the number of weights", points.len(), weights.len())?;

        let unit = binary_scale(largest_magnitude(weights));
        let weights =
            weights.iter().map(|&w| Ok(error::non_negative("a weight", w)? / unit)).collect::<Result<Vec<_>>>()?;
        let total = error::positive("the sum of the weights", accurate_sum(weights.iter().copied()))?;
        Self::from_parts(Atoms::new(points.iter().copied().zip(weights), total), None)
    }

    /// The centred semicircle of this variance, whose edges are ±2√variance. Variance 0 gives a point mass.
    ///
    /// ```
    /// let law = gep::Law::semicircle(1.0)?.affine(1.0, 3.0)?; // centre 3, radius 2
    /// assert_eq!(law.support(), (1.0, 5.0));
    /// assert!((law.pdf(3.0) - std::f64::consts::FRAC_1_PI).abs() < 1e-16);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The variance is negative or not finite.
    pub fn semicircle(variance: f64) -> Result<Self> {
        Self::point_mass(0.0)?.add_semicircle(variance)
    }

    /// The law of ZZᵀ/m for a k × m standard normal Z, with `ratio` = k/m: mean 1, edges (1 ± √ratio)², and an atom
    /// at 0 when the ratio is above 1.
    ///
    /// # Errors
    ///
    /// The ratio is outside [1e-6, 1e6].
    pub fn marchenko_pastur(ratio: f64) -> Result<Self> {
        Self::point_mass(1.0)?.gram(ratio)
    }

    /// The limit law of σ applied to the *eigenvalues* of a GOE: the push-forward of the semicircle on [−2, 2].
    ///
    /// Each flat piece of σ gives an atom.
    ///
    /// ```
    /// let law = gep::Law::spectral(gep::activation::relu)?;
    /// assert!((law.cdf(0.0) - 0.5).abs() < 1e-14);
    /// assert!((law.moment(2) - 0.5).abs() < 1e-14);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// σ is not finite on [−2, 2], has a pole there, or is too noisy to resolve to 1e-14.
    pub fn spectral(sigma: impl Fn(f64) -> f64) -> Result<Self> {
        let Scaled { pushforward, unit, origin } = Scaled::new(&sigma)?;
        let atoms = Atoms::new(pushforward.atoms().iter().map(|&(x, mass)| (unit * x + origin, mass)), 1.0);
        let has_bands = !pushforward.bands().is_empty();
        let continuous = has_bands.then(|| Continuous::new(Arc::new(Shape::Pushforward(pushforward)), unit, origin));
        Self::from_parts(atoms, continuous)
    }

    /// The law of `scale`·x + `shift`. The scale may be negative or zero.
    ///
    /// # Errors
    ///
    /// An argument is not finite, or the result overflows.
    pub fn affine(&self, scale: f64, shift: f64) -> Result<Self> {
        error::finite("the scale", scale)?;
        error::finite("the shift", shift)?;

        let (low, high) = self.extent();
        if ((scale * high + shift) - (scale * low + shift)).abs() < f64::MIN_POSITIVE {
            return Self::point_mass(scale * low + shift);
        }

        let moved =
            |part: &Continuous| Continuous::new(part.shape.clone(), scale * part.scale, scale * part.shift + shift);
        Self::from_parts(self.0.atoms.moved(|x| scale * x + shift), self.0.continuous.as_ref().map(moved))
    }

    /// The free sum with a centred semicircle of this variance: the law of T + √variance·GOE.
    ///
    /// The cost grows as the square of the number of atoms, as it does for every free map but [`Self::add_free`].
    ///
    /// # Errors
    ///
    /// The variance is negative or not finite; or see [`Self::sample_covariance`] for laws that no free map accepts.
    pub fn add_semicircle(&self, variance: f64) -> Result<Self> {
        self.add_noise(error::non_negative("the variance", variance)?.sqrt())
    }

    /// The same by standard deviation, which stays in range where the variance does not.
    pub(crate) fn add_noise(&self, deviation: f64) -> Result<Self> {
        let (low, high) = self.extent();
        let centre = low.midpoint(high);
        let spread = 0.5 * (high - low);

        let semicircle = |deviation| {
            let standard = Continuous::new(Arc::new(Shape::Semicircle), 1.0, 0.0);
            let standard = Self::from_parts(Atoms::default(), Some(standard))?;
            standard.affine(error::representable("the standard deviation", deviation)?, centre)
        };

        match &self.0.continuous {
            _ if deviation <= ROUNDING * self.radius() => Ok(self.clone()),
            _ if spread <= ROUNDING * deviation => semicircle(deviation),
            Some(part) if matches!(*part.shape, Shape::Semicircle) => semicircle(part.scale.hypot(deviation)),
            _ if self.is_numeric() => self.add_free(&Self::point_mass(0.0)?.add_noise(deviation)?),
            _ => {
                let origin = self.origin();
                let unit = binary_scale(spread.max(deviation));
                let chain =
                    self.chain(origin, unit)?.then(Stage::Semicircle { variance: (deviation / unit).powi(2) })?;
                Self::from_chain(chain, unit, origin)
            }
        }
    }

    /// The free sum with a centred Marchenko–Pastur (free Poisson) term of this variance and skewness.
    ///
    /// The term is √variance·(W − 1)/skewness, where W has the Marchenko–Pastur law of ratio skewness². Its R-transform
    /// is variance·g/(1 − κg), with κ = skewness·√variance. Skewness 0 gives [`Self::add_semicircle`].
    ///
    /// Where skewness² > 1 the term is a constant plus a matrix of relative rank 1/skewness². A heavier atom of this law
    /// loses that much mass and survives, moved by −√variance/skewness.
    ///
    /// ```
    /// let law = gep::Law::point_mass(0.0)?.add_marchenko_pastur(1.0, 2.0)?;
    /// assert_eq!(law.atoms(), [(-0.5, 0.75)]);
    /// assert!((law.support().1 - 4.0).abs() < 1e-14);
    /// assert!((law.moment(3) - 2.0).abs() < 1e-13);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The skewness is outside [−1000, 1000]; or as for [`Self::add_semicircle`].
    pub fn add_marchenko_pastur(&self, variance: f64, skewness: f64) -> Result<Self> {
        self.add_skewed_noise(error::non_negative("the variance", variance)?.sqrt(), skewness)
    }

    /// The same by standard deviation, which stays in range where the variance does not.
    pub(crate) fn add_skewed_noise(&self, deviation: f64, skewness: f64) -> Result<Self> {
        error::require(skewness.abs() <= MAX_SKEWNESS, "the skewness", skewness, "between -1000 and 1000")?;
        if skewness.abs() < f64::EPSILON {
            return self.add_noise(deviation);
        }

        // The magnitude of the term's largest eigenvalues.
        let reach = error::representable("the law's support", deviation * skewness.abs().max(1.0))?;
        if reach <= ROUNDING * self.radius() {
            return Ok(self.clone());
        }
        if self.is_numeric() {
            return self.add_free(&Self::point_mass(0.0)?.add_skewed_noise(deviation, skewness)?);
        }

        let (low, high) = self.extent();
        let unit = binary_scale(reach.max(0.5 * (high - low)));

        // Between two atoms that survive there is a band, which needs room.
        let input = match self.0.continuous {
            _ if high - low <= LEAST_SEPARATION * unit => Self::point_mass(low.midpoint(high))?,
            None => Self::from_parts(self.0.atoms.merged(LEAST_SEPARATION * unit), None)?,
            Some(_) => self.clone(),
        };

        let origin = input.origin();
        let term = Poisson::new(deviation / unit, skewness);
        let chain = input.chain(origin, unit)?.then(Stage::Poisson(term))?;
        Self::from_chain(chain, unit, origin - unit * term.mean())
    }

    /// The point about which a free sum is computed, so that a large offset costs no digits.
    fn origin(&self) -> f64 {
        self.0.continuous.as_ref().map_or_else(|| self.mean(), |part| part.shift)
    }

    /// The Marchenko–Pastur map: the law of T^½ZZᵀT^½/m, the sample covariance of m Gaussian vectors whose k × k
    /// covariance T has this law, with `ratio` = k/m.
    ///
    /// ```
    /// let population = gep::Law::empirical(&[1.0, 3.0])?;
    /// let sample = population.sample_covariance(0.5)?;
    /// assert!((sample.variance() - 3.0).abs() < 1e-12); // its own variance, plus ratio·mean²
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The ratio is outside [1e-6, 1e6], or this law has mass below 0. No free map but [`Self::add_free`] accepts
    /// the bands of [`Self::spectral`], and none accepts more than [`Self::MAX_ATOMS`] atoms, or a law already made by 64
    /// free maps. A numeric law can fail as in [`Self::from_equations`].
    pub fn sample_covariance(&self, ratio: f64) -> Result<Self> {
        self.multiply(Stage::Covariance { ratio: checked_ratio(ratio)? })
    }

    /// The other side of [`Self::sample_covariance`]: the law of the m × m Gram matrix ZᵀTZ/k, with `ratio` = m/k.
    ///
    /// # Errors
    ///
    /// As for [`Self::sample_covariance`].
    pub fn gram(&self, ratio: f64) -> Result<Self> {
        self.multiply(Stage::Gram { ratio: checked_ratio(ratio)? })
    }

    /// Applies a covariance or a Gram map.
    fn multiply(&self, stage: Stage) -> Result<Self> {
        let (low, _) = self.support();
        let (_, high) = self.extent();
        let noise = COVARIANCE_ROUNDING * self.radius();
        error::require(low >= -noise, "the least point of a covariance's law", low, "at least 0")?;
        if high == 0.0 {
            return Ok(self.clone());
        }

        // What differs from 0, or from a single point, only by rounding is made exact.
        let cleaned = match self.0.continuous {
            _ if high - low <= noise => Self::point_mass(high)?,
            None => Self::from_parts(self.0.atoms.moved(|x| if x <= noise { 0.0 } else { x }), None)?,
            Some(_) if low < 0.0 && self.mass_at(low) > 0.0 => self.affine(1.0, -low)?,
            Some(_) => self.clone(),
        };

        match stage {
            Stage::Covariance { ratio } if cleaned.is_numeric() => {
                return cleaned.numeric_product(Side::Covariance, ratio);
            }
            Stage::Gram { ratio } if cleaned.is_numeric() => {
                return cleaned.numeric_product(Side::Gram, ratio.recip())?.affine(ratio, 0.0);
            }
            _ => {}
        }

        let unit = binary_scale(high);
        Self::from_chain(cleaned.chain(0.0, unit)?.then(stage)?, unit, 0.0)
    }

    /// The law of (x − origin)/unit, as the input of a free map.
    fn chain(&self, origin: f64, unit: f64) -> Result<Chain> {
        let Some(Continuous { shape, scale, shift, .. }) = &self.0.continuous else {
            error::at_most("the number of atoms", self.atoms().len(), Self::MAX_ATOMS)?;
            return Ok(Chain::discrete(self.0.atoms.moved(|x| (x - origin) / unit).list()));
        };
        let chain = match &**shape {
            Shape::Semicircle => Chain::discrete(&[(0.0, 1.0)]).then(Stage::Semicircle { variance: 1.0 })?,
            Shape::Chain(chain) => chain.clone(),
            Shape::Pushforward(_) | Shape::Numeric(_) => {
                return Err(Error::Unsupported {
                    request: "a free map of a spectral push-forward",
                    reason: "its transform has no closed form; use `add_free`, or pass its quantiles to `Law::empirical` first",
                });
            }
        };

        // An atom at the origin must land exactly on 0, whatever rounding its location has been through.
        let scale = scale / unit;
        let mut shift = (shift - origin) / unit;
        if self.mass_at(origin) > 0.0 {
            let exact_shifts = chain.atoms().map(|(location, _)| -scale * location);
            shift = exact_shifts.min_by(|a, b| (a - shift).abs().total_cmp(&(b - shift).abs())).unwrap_or(shift);
        }
        chain.then(Stage::Affine { scale, shift })
    }

    /// The law of unit·x + origin, where x has the law of the chain.
    fn from_chain(chain: Chain, unit: f64, origin: f64) -> Result<Self> {
        let atoms = Atoms::new(chain.atoms().map(|(location, mass)| (unit * location + origin, mass)), 1.0);
        Self::from_parts(atoms, Some(Continuous::new(Arc::new(Shape::Chain(chain)), unit, origin)))
    }
}

pub(crate) fn checked_ratio(ratio: f64) -> Result<f64> {
    error::require((1e-6..=1e6).contains(&ratio), "the ratio of dimensions", ratio, "between 1e-6 and 1e6")
}
