//! The modes of random features at the data's own dimension.
//!
//! The part of σ of degree k spans only the Nₖ spherical harmonics of that degree, about dᵏ/k!. On a sphere they are Nₖ
//! equal modes, which a fit learns once samples and width near Nₖ (Ghorbani, Mei, Misiakiewicz and Montanari). Two
//! extensions were derived and simulated only:
//!
//! - *Radii.* Normal samples and weights have radii r and ρ, and the coefficient of degree k is cₖ(rρ). Each harmonic then
//!   comes with several radial functions, the eigenvectors of that kernel in r and ρ. This matters where a link is learned
//!   almost exactly: a linear one grows as r, while the features of tanh grow more slowly.
//! - *A covariance.* The coefficients are those of its effective dimension, and the harmonics of degree k have the
//!   [products](super::products) of k of its eigenvalues.

use ndarray::{Array1, Array2, Axis};

use super::covariates::Inputs;
use super::modes::Mode;
use super::products::Products;
use super::signal::TOP_DEGREE;
use crate::error::Result;
use crate::hermite::GaussHermite;
use crate::linalg;
use crate::matrix::Symmetric;
use crate::setting::harmonics::Harmonics;

/// The nodes of the rule in a radius. Each further radial function is weaker by a factor of about d.
const RADII: usize = 4;

/// A rule for the length of a vector, over its root mean square.
pub(super) struct Radii {
    nodes: Array1<f64>,
    /// The square roots of the weights.
    roots: Array1<f64>,
    directions: f64,
}

/// A link of ν, by degree and by radius.
pub(super) struct RadialLink {
    /// For each degree, its coefficient at each radius, times the root of that radius's weight.
    pub(super) parts: Vec<Array1<f64>>,
    /// The variance of all higher degrees.
    pub(super) rest: f64,
}

impl Radii {
    pub(super) fn fixed(directions: f64) -> Self {
        Self { nodes: Array1::ones(1), roots: Array1::ones(1), directions }
    }

    /// For a normal vector. The cube root of its squared length is very nearly normal (Wilson and Hilferty).
    pub(super) fn normal(directions: f64) -> Result<Self> {
        let rule = GaussHermite::new(RADII)?;
        let variance = 2.0 / (9.0 * directions);
        let nodes = rule.nodes().iter().map(|z| (1.0 - variance + variance.sqrt() * z).powf(1.5)).collect();
        Ok(Self { nodes, roots: rule.weights().iter().map(|weight| weight.sqrt()).collect(), directions })
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.nodes.len() == 1
    }

    fn series(&self, function: &dyn Fn(f64) -> f64, scale: f64) -> Result<Harmonics> {
        Harmonics::new(&|x| function(scale * x), self.directions, TOP_DEGREE)
    }

    pub(super) fn expand(&self, link: &dyn Fn(f64) -> f64) -> Result<RadialLink> {
        let mut parts = vec![Array1::zeros(self.nodes.len()); TOP_DEGREE + 1];
        let mut rest = 0.0;
        for (index, (&radius, root)) in self.nodes.iter().zip(&self.roots).enumerate() {
            let series = self.series(link, radius)?;
            parts.iter_mut().zip(series.coefficients).for_each(|(part, coefficient)| part[index] = root * coefficient);
            rest += (root * series.remainder).powi(2);
        }
        Ok(RadialLink { parts, rest })
    }
}

/// The modes by degree, and the variance of all higher degrees.
pub(super) struct Degrees {
    pub(super) modes: Vec<Vec<Mode>>,
    /// Those of degree 0 beside an intercept, which is one of them.
    pub(super) with_intercept: Vec<Mode>,
    pub(super) noise: f64,
}

impl Degrees {
    /// For a σ of variance 1 whose input has variance 1. Without a link, the target is labels.
    pub(super) fn new(
        inputs: &Inputs,
        sigma: &dyn Fn(f64) -> f64,
        radii: &Radii,
        link: Option<&RadialLink>,
    ) -> Result<Self> {
        let count = radii.nodes.len();
        let mut kernels = vec![Array2::zeros((count, count)); TOP_DEGREE + 1];
        let mut noise = 0.0;
        for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let root = radii.roots[i] * radii.roots[j];
            let series = radii.series(sigma, radii.nodes[i] * radii.nodes[j])?;
            for (kernel, coefficient) in kernels.iter_mut().zip(series.coefficients) {
                kernel[[i, j]] = root * coefficient;
                kernel[[j, i]] = root * coefficient;
            }
            noise += (root * series.remainder).powi(2) * if i == j { 1.0 } else { 2.0 };
        }

        // The direction of the target's part of one degree among the radial functions. A sign does not change with a common
        // factor, so labels take the one that the linear features have.
        let of_linear = kernels[1].dot(&radii.roots);
        let direction = |degree: usize| {
            let of_labels = &of_linear * radii.nodes.powi(degree as i32 - 1);
            let part = link.map_or(&of_labels, |link| &link.parts[degree]);
            let part = if part.iter().any(|&value| value != 0.0) { part } else { &radii.roots };
            part / linalg::norm(&part.to_vec())
        };

        let mut modes = Vec::new();
        let mut products = Products::of_none();
        for (degree, kernel) in kernels.iter().enumerate() {
            let visible = inputs.visible_share.powi(degree as i32);
            let mut of_degree = vec![Mode::hidden(1.0 - visible)];
            for radial in radial_modes(kernel, &direction(degree))? {
                if degree == 1 {
                    of_degree.extend(inputs.linear_modes(radial.variance, visible * radial.share));
                } else {
                    of_degree.extend(products.modes(radial.variance, visible * radial.share));
                }
            }
            modes.push(of_degree);
            products = products.times(inputs);
        }
        Ok(Self { modes, with_intercept: beside_intercept(&kernels[0], &direction(0), &radii.roots)?, noise })
    }
}

/// The radial functions of a kernel, each with its share of a vector.
fn radial_modes(kernel: &Array2<f64>, target: &Array1<f64>) -> Result<Vec<Mode>> {
    let eigen = Symmetric::from_array(kernel)?.eigen()?;
    let mode = |(value, along): (&f64, f64)| Mode { variance: value * value, count: 1.0, share: along * along };
    Ok(eigen.eigenvalues().iter().zip(target.dot(&eigen.eigenvectors())).map(mode).collect())
}

/// The modes of degree 0 once the `constant` is free. The features and the target each keep what is orthogonal to it.
fn beside_intercept(kernel: &Array2<f64>, target: &Array1<f64>, constant: &Array1<f64>) -> Result<Vec<Mode>> {
    let along = target.dot(constant);
    let rest = kernel - &constant.view().insert_axis(Axis(1)) * constant.dot(kernel);
    let root = Symmetric::from_array(&rest.dot(&rest.t()))?.spectral(|value| value.max(0.0).sqrt())?;

    // The constant is in the root's null space, so the weakest mode makes way for it.
    let mut modes = radial_modes(&root.into_array(), &(target - along * constant))?;
    modes[0].count = 0.0;
    modes.push(Mode::free(1.0, along * along));
    Ok(modes)
}
