//! The Hermite expansion of a function.

use ndarray::{Array, ArrayRef, Dimension};

use super::basis::{Basis, map_array};
use super::gaussian;
use super::recurrence::Recurrence;
use crate::error::{self, Result};
use crate::linalg::{self, add_scaled, dot};
use crate::quadrature::{NODES, Nodes, Panel, RULE};

/// The expansion σ = Σ aₖHeₖ = Σ cₖHeₖ/√k!, known up to a degree, with the norm of the terms beyond it.
///
/// ```
/// use gep::{activation::relu, hermite::Expansion};
///
/// let expansion = Expansion::new(relu, 8)?;
/// assert!((expansion.orthonormal_coefficients()[1] - 0.5).abs() < 1e-15);
/// let beta_squared = 0.25 - 0.5 / std::f64::consts::PI;
/// assert!((expansion.tail_variance(1)? - beta_squared).abs() < 1e-15);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// Kinks, jumps and integrable singularities are found without hints, and so is any feature at least 0.01 wide within
/// |x| ≤ 6. Coefficients are good to about 1e-15 of σ's root mean square; [`Self::error_estimate`] says when not.
#[derive(Clone, Debug, PartialEq)]
pub struct Expansion {
    plain: Vec<f64>,
    orthonormal: Vec<f64>,
    /// The root mean square of the terms beyond the degree.
    remainder: f64,
    /// E σ(√2·z), which places the outlier of σ of a GOE.
    diagonal_mean: f64,
    error: f64,
}

impl Expansion {
    /// The highest degree.
    pub const MAX_DEGREE: usize = 1000;

    /// Expands `sigma` up to and including `degree`.
    ///
    /// # Errors
    ///
    /// σ is not finite on some interval, not square-integrable, or too noisy to resolve; or the degree is above
    /// [`Self::MAX_DEGREE`].
    pub fn new(sigma: impl Fn(f64) -> f64, degree: usize) -> Result<Self> {
        Self::with_breaks(sigma, degree, &[])
    }

    /// Like [`Self::new`], for a σ with features too narrow or too far out to be found: `breaks` are their ends.
    ///
    /// # Errors
    ///
    /// As for [`Self::new`], and a break that is not finite.
    pub fn with_breaks(sigma: impl Fn(f64) -> f64, degree: usize, breaks: &[f64]) -> Result<Self> {
        error::at_most("the degree", degree, Self::MAX_DEGREE)?;
        breaks.iter().try_for_each(|&x| error::finite("a break point", x).map(drop))?;

        // hₖ² oscillates 2√k radians per unit, and a panel integrates some 16 radians exactly.
        let width = linalg::binary_scale(8.0 / (degree as f64 + 1.0).sqrt()).min(1.0);
        let nodes = gaussian::resolve(&sigma, &gaussian::domain(width).with_breaks(breaks))?.nodes();
        let Projection { coefficients, mut residual } = Projection::new(&nodes, degree);

        for side in [1.0, -1.0] {
            let reach = nodes.x.iter().map(|x| side * x).fold(0.0, f64::max);
            residual.extend(series_beyond(&coefficients, reach, side, width));
        }

        let (diagonal_mean, _) = gaussian::even_parts(&nodes);
        Ok(Self::from_parts(
            coefficients.iter().map(|&c| nodes.coefficient(c)).collect(),
            nodes.coefficient(linalg::norm(&residual)),
            diagonal_mean,
            nodes.error * nodes.unit,
        ))
    }

    fn from_parts(orthonormal: Vec<f64>, remainder: f64, diagonal_mean: f64, error: f64) -> Self {
        let unnormalize = |(k, c): (usize, &f64)| (1..=k).fold(*c, |a, j| a / (j as f64).sqrt());
        let plain = orthonormal.iter().enumerate().map(unnormalize).collect();
        Self { plain, orthonormal, remainder, diagonal_mean, error }
    }

    /// The highest degree whose coefficient is known.
    pub fn degree(&self) -> usize {
        self.orthonormal.len() - 1
    }

    /// aₖ = E[σ(z)Heₖ(z)]/k!, from k = 0. They underflow from about k = 300.
    pub fn coefficients(&self) -> &[f64] {
        &self.plain
    }

    /// cₖ = aₖ√k!, from k = 0. Their squares sum to E σ(z)².
    pub fn orthonormal_coefficients(&self) -> &[f64] {
        &self.orthonormal
    }

    /// Σ cₖ² over all k > `degree`, also those beyond this expansion's. Degree 0 gives Var σ(z), and 1 gives β².
    ///
    /// # Errors
    ///
    /// `degree` is above [`Self::degree`].
    pub fn tail_variance(&self, degree: usize) -> Result<f64> {
        Ok(self.tail_deviation(error::at_most("the degree", degree, self.degree())?).powi(2))
    }

    pub(crate) fn tail_deviation(&self, degree: usize) -> f64 {
        linalg::norm(&self.orthonormal[degree + 1..]).hypot(self.remainder)
    }

    pub(crate) fn diagonal_mean(&self) -> f64 {
        self.diagonal_mean
    }

    /// An estimate of the largest absolute error of any cₖ.
    pub fn error_estimate(&self) -> f64 {
        self.error
    }

    /// The expansion of the polynomial that keeps the terms up to `degree`. It has no tail.
    ///
    /// # Errors
    ///
    /// `degree` is above [`Self::degree`].
    pub fn truncated(&self, degree: usize) -> Result<Self> {
        let kept = &self.orthonormal[..=error::at_most("the degree", degree, self.degree())?];

        // E hₖ(√2·z) is 0 for odd k, and the square root of (k − 1)!!/k!! for even k.
        let mut diagonal_mean = 0.0;
        let mut mean = 1.0;
        for (k, coefficient) in kept.iter().enumerate().step_by(2) {
            diagonal_mean += coefficient * mean;
            mean *= ((k + 1) as f64 / (k + 2) as f64).sqrt();
        }
        Ok(Self::from_parts(kept.to_vec(), 0.0, diagonal_mean, self.error))
    }

    /// The sum of the known terms at `x`.
    pub fn evaluate(&self, x: f64) -> f64 {
        let last_term = self.orthonormal.iter().rposition(|&c| c != 0.0).unwrap_or(0);
        let unit = linalg::binary_scale(linalg::largest_magnitude(&self.orthonormal));

        let mut recurrence = Recurrence::new(x);
        recurrence.sum = self.orthonormal[0] / unit;
        for coefficient in &self.orthonormal[1..=last_term] {
            recurrence = recurrence.advance_orthonormal();
            recurrence.sum += coefficient / unit * recurrence.current;
        }
        recurrence.unscaled(recurrence.sum) * unit
    }

    /// The sum of the known terms at each element of an array.
    pub fn evaluate_array<D: Dimension>(&self, points: &ArrayRef<f64, D>) -> Array<f64, D> {
        map_array(points, |basis| basis.sum(&self.orthonormal), |x| self.evaluate(x))
    }
}

/// A function's first coefficients, in the `unit` of its nodes.
struct Projection {
    /// c₀, c₁, …
    coefficients: Vec<f64>,
    /// The function less Σ cₖhₖ at each node, times the root of the node's mass.
    residual: Vec<f64>,
}

impl Projection {
    /// Takes cₖ = E[σ(z)hₖ(z)] as a sum over the nodes, up to and including `degree`.
    fn new(nodes: &Nodes, degree: usize) -> Self {
        let function = nodes.weighted_values();
        let mut basis = Basis::new(&nodes.x, nodes.roots.clone());
        let mut residual = function.clone();

        let mut coefficients = Vec::with_capacity(degree + 1);
        for _ in 0..=degree {
            let coefficient = dot(&function, basis.current());
            add_scaled(&mut residual, -coefficient, basis.current());
            coefficients.push(coefficient);
            basis.advance();
        }
        Self { coefficients, residual }
    }
}

/// The weighted series on one `side`, beyond the `reach` of σ's own nodes.
///
/// There σ is negligible but hₖ, which lives out to 2√k, is not, so the series is all residual.
fn series_beyond(coefficients: &[f64], reach: f64, side: f64, width: f64) -> Vec<f64> {
    /// How far the series is followed beyond 2√k, where the weighted hₖ stops oscillating and falls away.
    const MARGIN: f64 = 8.0;

    let end = 2.0 * (coefficients.len() as f64).sqrt() + MARGIN;
    let starts = (0..).map(|i| reach + f64::from(i) * width).take_while(|&start| start < end);
    let x: Vec<f64> = starts.flat_map(|start| Panel::nodes(start, start + width)).map(|x| side * x).collect();

    // The root density would underflow, so half of it goes in before the recurrence and half after.
    let halves: Vec<f64> = x.iter().map(|x| (-x * x / 8.0).exp()).collect();
    let series = Basis::new(&x, halves.clone()).sum(coefficients);
    let root = |i: usize| gaussian::root_density(0.0) * halves[i] * (0.5 * width * RULE.weights[i % NODES]).sqrt();
    series.iter().enumerate().map(|(i, value)| value * root(i)).collect()
}
