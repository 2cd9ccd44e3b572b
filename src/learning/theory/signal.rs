//! A target as a series in the orthonormal Hermite polynomials hₖ(ν).

use super::degrees::RadialLink;
use crate::activation::normal_cdf;
use crate::error::{self, Result};
use crate::hermite::{Basis, gaussian};
use crate::learning::Target;
use crate::learning::target::Kind;
use crate::linalg;
use crate::quadrature::Nodes;
use crate::setting::harmonics::Harmonics;

/// The highest degree that has modes of its own. From 20 inputs on, the next has millions.
pub(super) const TOP_DEGREE: usize = 8;

/// One value for each degree from 0.
pub(super) type ByDegree = [f64; TOP_DEGREE + 1];

/// The target's parts.
#[derive(Clone, Debug)]
pub(super) struct Signal {
    /// gₖ = E y·hₖ(ν).
    pub(super) coefficients: ByDegree,
    /// The variance of all the rest, but for a link's noise.
    rest: f64,
    /// The variance of that noise.
    pub(super) noise: f64,
}

impl Signal {
    /// The parts of a link that is known on these nodes. On a sphere the polynomials are Gegenbauer's.
    pub(super) fn of_link(nodes: &Nodes, target: &Target) -> Result<Self> {
        let series = Harmonics::of_nodes(nodes, TOP_DEGREE);
        let coefficients = std::array::from_fn(|degree| series.coefficients[degree]);
        Self::with_noise(coefficients, series.remainder.powi(2), target)
    }

    /// The parts of a link that also vary with the sample's radius. Each is the root mean square over that.
    pub(super) fn of_radial_link(link: &RadialLink, target: &Target) -> Result<Self> {
        let of_degree = |degree: usize| linalg::norm(&link.parts[degree].to_vec()).copysign(link.parts[degree].sum());
        Self::with_noise(std::array::from_fn(of_degree), link.rest, target)
    }

    fn with_noise(coefficients: ByDegree, rest: f64, target: &Target) -> Result<Self> {
        let signal = Self { coefficients, rest, noise: target.total_noise() };
        error::representable("the target's mean square", signal.power_from(0) + signal.noise)?;
        Ok(signal)
    }

    /// The parts of a sign or of clusters. Their noise counts as a part of ν that the data does not show.
    pub(super) fn of_classes(target: &Target) -> Self {
        let mut coefficients = ByDegree::default();
        if let Kind::Clusters { positive_share } = target.kind {
            coefficients[0] = 2.0 * positive_share - 1.0;
            coefficients[1] = 2.0 * (positive_share * (1.0 - positive_share)).sqrt();
        } else {
            // The integral of hₖ·φ from θ on is hₖ₋₁(θ)·φ(θ)/√k.
            let threshold = standard_threshold(target);
            let values = hermite_values(&[threshold])[0];
            coefficients[0] = normal_cdf(-threshold) - normal_cdf(threshold);
            for degree in 1..=TOP_DEGREE {
                coefficients[degree] = 2.0 * gaussian::density(threshold) * values[degree - 1] / (degree as f64).sqrt();
            }
        }
        let coefficients = coefficients.map(|coefficient| (1.0 - 2.0 * target.flips) * coefficient);
        let rest = (1.0 - coefficients.iter().map(|coefficient| coefficient * coefficient).sum::<f64>()).max(0.0);
        Self { coefficients, rest, noise: 0.0 }
    }

    /// The mean square of all that has this degree or more, without a link's noise.
    pub(super) fn power_from(&self, degree: usize) -> f64 {
        self.rest + self.coefficients[degree..].iter().map(|coefficient| coefficient * coefficient).sum::<f64>()
    }
}

/// The threshold of a sign, in standard deviations of ν + noise. Beyond 40 of them, all labels are the same.
pub(super) fn standard_threshold(target: &Target) -> f64 {
    const ALL_ALIKE: f64 = 40.0;
    (target.threshold / (1.0 + target.noise_variance).sqrt()).clamp(-ALL_ALIKE, ALL_ALIKE)
}

/// hₖ at each point.
pub(super) fn hermite_values(points: &[f64]) -> Vec<ByDegree> {
    let mut basis = Basis::new(points, vec![1.0; points.len()]);
    let mut values = vec![[0.0; TOP_DEGREE + 1]; points.len()];
    for degree in 0..=TOP_DEGREE {
        values.iter_mut().zip(basis.current()).for_each(|(of_point, &value)| of_point[degree] = value);
        basis.advance();
    }
    values
}
