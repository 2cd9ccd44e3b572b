//! The modes of random features at the data's own dimension.
//!
//! The part of σ of degree k spans only the Nₖ spherical harmonics of that degree, about dᵏ/k!. On a sphere they are Nₖ
//! equal modes, which a fit learns once samples and width near Nₖ (Ghorbani, Mei, Misiakiewicz and Montanari).
//!
//! Normal samples and weights also have radii r and ρ, and the coefficient of degree k is cₖ(rρ). Each harmonic then comes
//! with several radial functions: the eigenvectors of that kernel in r and ρ. This matters for an exact target. Degree k
//! of the target grows as rᵏ, while the features of tanh, say, grow more slowly.
//!
//! Data with a covariance is given the harmonics and radii of its effective dimension. That, and the radial part, were
//! derived and simulated only.

use ndarray::{Array1, Array2};

use super::covariates::Inputs;
use super::modes::Mode;
use super::signal::TOP_DEGREE;
use crate::error::Result;
use crate::hermite::GaussHermite;
use crate::matrix::Symmetric;
use crate::setting::harmonics::{self, Harmonics};

/// The nodes of the rule in a radius. Each further radial function is weaker by a factor of about d.
const RADII: usize = 4;

/// The modes by degree, and the variance of all higher degrees.
pub(super) struct Degrees {
    pub(super) modes: Vec<Vec<Mode>>,
    pub(super) noise: f64,
}

/// A rule for the length of a vector, over its root mean square.
struct Radii {
    nodes: Array1<f64>,
    /// The square roots of the weights.
    roots: Array1<f64>,
}

impl Radii {
    fn fixed() -> Self {
        Self { nodes: Array1::ones(1), roots: Array1::ones(1) }
    }

    /// For a normal vector. The cube root of its squared length is very nearly normal (Wilson and Hilferty).
    fn normal(directions: f64) -> Result<Self> {
        let rule = GaussHermite::new(RADII)?;
        let variance = 2.0 / (9.0 * directions);
        let radius = |z: &f64| (1.0 - variance + variance.sqrt() * z).powf(1.5);
        Ok(Self {
            nodes: rule.nodes().iter().map(radius).collect(),
            roots: rule.weights().iter().map(|weight| weight.sqrt()).collect(),
        })
    }
}

/// One radial function of one degree.
#[derive(Clone, Copy)]
struct Radial {
    /// Its share of the features' variance, over all harmonics of the degree.
    power: f64,
    /// Its share of rᵏ.
    share: f64,
}

impl Degrees {
    /// For a σ of variance 1 whose input has variance 1.
    pub(super) fn new(inputs: &Inputs, sigma: &dyn Fn(f64) -> f64, is_spherical: bool) -> Result<Self> {
        let directions = inputs.directions();
        let radii = if is_spherical { Radii::fixed() } else { Radii::normal(directions)? };
        let count = radii.nodes.len();

        let mut kernels = vec![Array2::zeros((count, count)); TOP_DEGREE + 1];
        let mut noise = 0.0;
        for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let scale = radii.nodes[i] * radii.nodes[j];
            let root = radii.roots[i] * radii.roots[j];
            let series = Harmonics::new(&|x| sigma(scale * x), directions, TOP_DEGREE)?;
            for (kernel, coefficient) in kernels.iter_mut().zip(series.coefficients) {
                kernel[[i, j]] = root * coefficient;
                kernel[[j, i]] = root * coefficient;
            }
            noise += (root * series.remainder).powi(2) * if i == j { 1.0 } else { 2.0 };
        }

        let of_degree = |(degree, kernel)| Ok(modes(inputs, degree, &radial_functions(kernel, &radii, degree)?));
        Ok(Self { modes: kernels.iter().enumerate().map(of_degree).collect::<Result<_>>()?, noise })
    }
}

/// The radial functions of a degree, the strongest first.
fn radial_functions(kernel: &Array2<f64>, radii: &Radii, degree: usize) -> Result<Vec<Radial>> {
    let eigen = Symmetric::from_array(kernel)?.eigen()?;
    let of_target = &radii.roots * radii.nodes.powi(degree as i32);
    let shares = of_target.dot(&eigen.eigenvectors()).pow2() / of_target.dot(&of_target);

    let radial = |(value, share): (&f64, f64)| Radial { power: value * value, share };
    let mut functions: Vec<Radial> = eigen.eigenvalues().iter().zip(shares).map(radial).collect();
    functions.sort_by(|a, b| b.power.total_cmp(&a.power));
    Ok(functions)
}

/// The modes of one degree. Only the strongest linear ones keep the covariance's own eigenvalues.
fn modes(inputs: &Inputs, degree: usize, functions: &[Radial]) -> Vec<Mode> {
    let count = if degree == 0 { 1.0 } else { harmonics::count(degree, inputs.directions()) };
    // hₖ(ν) is a single direction among the harmonics. It is stronger than the others if ν lies along strong inputs.
    let along_target = inputs.strength_of_target().powi(degree as i32);
    let visible = inputs.visible_share.powi(degree as i32);

    let mut modes = vec![Mode::hidden(1.0 - visible)];
    for (index, &Radial { power, share }) in functions.iter().enumerate() {
        if degree == 1 && index == 0 {
            modes.extend(inputs.linear_modes(power, visible * share));
        } else {
            modes.push(Mode { variance: power / count, count, share: 0.0 });
            modes.push(Mode { variance: power / count * along_target, count: 0.0, share: visible * share });
        }
    }
    modes
}
