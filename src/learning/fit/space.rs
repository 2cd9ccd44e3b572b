//! The coordinates in which the iterative solvers work, and the linear system that each of their steps solves.
//!
//! Sample i pulls on its prediction zᵢ = aᵀuᵢ + c with the force fᵢ = −∂ℓ/∂z, which falls at the rate dᵢ, its
//! curvature. At the optimum the forces balance the penalty λ. A step (δa, δc) makes that true to first order:
//!
//! ```text
//! λ(a + δa) = Σ (fᵢ − dᵢ·δzᵢ) uᵢ,    and with an intercept    0 = Σ (fᵢ − dᵢ·δzᵢ).
//! ```
//!
//! There is one unknown for each independent direction of the features U, in one of three ways:
//!
//! - Tall features of full rank: the weights themselves.
//! - Wide features of full rank: the θ of a = Uᵀθ. A step then needs only the kernel K = UUᵀ, and no product.
//! - Any others: the weights along the principal directions. The features have orthogonal columns in those, and
//!   Cholesky's method does not mind how unequal their lengths are.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis};

use super::design::{Design, Shape};
use super::least_squares;
use crate::error::{Error, Result};
use crate::linalg::{self, Cholesky, combine_rows, dot_rows};

/// The condition number of a tall Gram matrix from which principal directions are used. Unequal curvatures multiply it.
const LARGEST_TALL_CONDITION: f64 = 1e6;

/// The same for a kernel. Curvatures only add to its diagonal, so it may be nearer to singular.
const LARGEST_KERNEL_CONDITION: f64 = 1e8;

/// The shares by which the diagonal of a system is raised, in turn, until rounding leaves it positive definite.
/// That shortens the step along the directions which rounding has spoilt, and the next step makes up for it.
const DIAGONAL_SHARES: [f64; 5] = [0.0, 1e-15, 1e-14, 1e-12, 1e-9];

/// In the kernel's system a curvature is at least this share of the penalty. A smaller one has the same effect: none.
const LEAST_CURVATURE: f64 = 1e-130;

pub(super) struct Space<'a> {
    design: &'a Design<'a>,
    coordinates: Coordinates,
    /// The least eigenvalue of the Gram matrix that is not 0.
    least_eigenvalue: f64,
}

enum Coordinates {
    Weights,
    Samples { kernel: Array2<f64>, factor: Cholesky },
    Principal { directions: Array2<f64>, rows: Array2<f64> },
}

/// A fit, or a step from one fit to another.
#[derive(Clone)]
pub(super) struct Point {
    coordinates: Array1<f64>,
    /// aᵀuᵢ for each sample.
    scores: Array1<f64>,
    pub(super) offset: f64,
}

impl Point {
    pub(super) fn predictions(&self) -> Array1<f64> {
        &self.scores + self.offset
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self { coordinates: self.coordinates * factor, scores: self.scores * factor, offset: self.offset * factor }
    }
}

impl<'a> Space<'a> {
    pub(super) fn new(design: &'a Design<'a>) -> Result<Self> {
        let limit = match design.shape() {
            Shape::Wide => LARGEST_KERNEL_CONDITION,
            Shape::Tall => LARGEST_TALL_CONDITION,
        };
        let gram = design.gram()?;
        let Some(system) = design.factorise(linalg::copy(&gram)?, limit)? else {
            return Self::principal(design);
        };

        let coordinates = match design.shape() {
            Shape::Wide => Coordinates::Samples { kernel: gram, factor: system.factor },
            Shape::Tall => Coordinates::Weights,
        };
        Ok(Self { design, coordinates, least_eigenvalue: system.least_eigenvalue })
    }

    fn principal(design: &'a Design<'a>) -> Result<Self> {
        let Some(directions) = least_squares::principal_directions(design)? else {
            // One direction of length 0 leaves the work to the intercept.
            let directions = linalg::zeros(1, design.rows().ncols())?;
            let rows = linalg::zeros(design.rows().nrows(), 1)?;
            return Ok(Self {
                design,
                coordinates: Coordinates::Principal { directions, rows },
                least_eigenvalue: 1.0,
            });
        };

        let rows = linalg::product(design.rows().view(), directions.t())?;
        let least_eigenvalue = rows.pow2().sum_axis(Axis(0)).into_iter().fold(f64::INFINITY, f64::min);
        Ok(Self { design, coordinates: Coordinates::Principal { directions, rows }, least_eigenvalue })
    }

    pub(super) fn least_eigenvalue(&self) -> f64 {
        self.least_eigenvalue
    }

    pub(super) fn has_intercept(&self) -> bool {
        self.design.has_intercept()
    }

    /// The matrix that takes coordinates to scores.
    fn matrix(&self) -> &ArrayRef2<f64> {
        match &self.coordinates {
            Coordinates::Weights => self.design.rows(),
            Coordinates::Samples { kernel, .. } => kernel,
            Coordinates::Principal { rows, .. } => rows,
        }
    }

    /// The fit that predicts the `offset` everywhere.
    pub(super) fn constant(&self, offset: f64) -> Point {
        let (samples, unknowns) = self.matrix().dim();
        Point { coordinates: Array1::zeros(unknowns), scores: Array1::zeros(samples), offset }
    }

    /// The fit without weights that gives every label exactly, if there is one.
    pub(super) fn exact_constant(&self, labels: ArrayView1<f64>) -> Option<Point> {
        let offset = if self.has_intercept() { labels[0] } else { 0.0 };
        labels.iter().all(|&label| label == offset).then(|| self.constant(offset))
    }

    /// Takes a step, and computes the scores anew, so that the rounding of long early steps does not stay in them.
    pub(super) fn advance(&self, point: &mut Point, length: f64, step: &Point) {
        point.coordinates.scaled_add(length, &step.coordinates);
        point.scores = dot_rows(self.matrix(), &point.coordinates);
        point.offset += length * step.offset;
    }

    /// The weights a.
    pub(super) fn weights(&self, point: &Point) -> Array1<f64> {
        match &self.coordinates {
            Coordinates::Weights => point.coordinates.clone(),
            Coordinates::Samples { factor, .. } => {
                // The sum Uᵀθ cancels where θ is large. A correction makes the weights give the scores that were fitted.
                let rows = self.design.rows();
                let weights = combine_rows(rows, &point.coordinates);
                let missing = &point.scores - dot_rows(rows, &weights);
                weights + combine_rows(rows, &factor.solve(missing))
            }
            Coordinates::Principal { directions, .. } => combine_rows(directions, &point.coordinates),
        }
    }

    /// The inner product of the weights of two points.
    pub(super) fn inner(&self, first: &Point, second: &Point) -> f64 {
        match self.coordinates {
            Coordinates::Samples { .. } => first.coordinates.dot(&second.scores),
            Coordinates::Weights | Coordinates::Principal { .. } => first.coordinates.dot(&second.coordinates),
        }
    }

    /// Factorises the equations of a step. The penalty is positive, and so is some curvature.
    pub(super) fn system(&self, curvatures: &Array1<f64>, penalty: f64) -> Result<System<'_>> {
        let equations = match &self.coordinates {
            Coordinates::Samples { kernel, .. } => Equations::BySamples(BySamples::new(kernel, curvatures, penalty)?),
            _ => Equations::ByWeights(ByWeights::new(self.matrix(), curvatures, penalty, self.has_intercept())?),
        };
        Ok(System { space: self, penalty, equations })
    }
}

/// The equations of a step, ready for any forces.
pub(super) struct System<'a> {
    space: &'a Space<'a>,
    penalty: f64,
    equations: Equations,
}

enum Equations {
    ByWeights(ByWeights),
    BySamples(BySamples),
}

impl System<'_> {
    /// The step from a `point` at which the samples have these `forces`.
    pub(super) fn step(&self, point: &Point, forces: &Array1<f64>) -> Point {
        let matrix = self.space.matrix();
        let has_intercept = self.space.has_intercept();
        let shrinkage = &point.coordinates * self.penalty;

        let mut offset = 0.0;
        let coordinates = match &self.equations {
            Equations::ByWeights(ByWeights { factor, centre, total_curvature }) => {
                let total_force = forces.sum();
                let change = factor.solve(combine_rows(matrix, forces) - centre * total_force - shrinkage);
                if has_intercept {
                    offset = total_force / total_curvature - centre.dot(&change);
                }
                change
            }
            Equations::BySamples(BySamples { factor, curvatures, per_offset }) => {
                let change = factor.solve((forces - &shrinkage) / curvatures);
                if has_intercept {
                    offset = (point.coordinates.sum() + change.sum()) / per_offset.sum();
                }
                change - per_offset * offset
            }
        };
        Point { scores: dot_rows(matrix, &coordinates), coordinates, offset }
    }
}

/// With the centre m = Σdᵢuᵢ/Σdᵢ, or m = 0 without an intercept, the equations are
///
/// ```text
/// (Σ dᵢ(uᵢ − m)(uᵢ − m)ᵀ + λ)·δa = Σ fᵢ(uᵢ − m) − λa,    δc = Σfᵢ/Σdᵢ − mᵀδa.
/// ```
struct ByWeights {
    factor: Cholesky,
    centre: Array1<f64>,
    total_curvature: f64,
}

impl ByWeights {
    fn new(rows: &ArrayRef2<f64>, curvatures: &Array1<f64>, penalty: f64, has_intercept: bool) -> Result<Self> {
        let total_curvature = curvatures.sum();
        let centre =
            if has_intercept { combine_rows(rows, curvatures) / total_curvature } else { Array1::zeros(rows.ncols()) };

        let curved: Vec<usize> = (0..rows.nrows()).filter(|&sample| curvatures[sample] > 0.0).collect();
        let mut weighted = linalg::zeros(curved.len().max(1), rows.ncols())?;
        for (target, &sample) in weighted.rows_mut().into_iter().zip(&curved) {
            let root = curvatures[sample].sqrt();
            ndarray::azip!((target in target, &entry in rows.row(sample), &mean in &centre) *target = root * (entry - mean));
        }

        let gram = linalg::gram(1.0, weighted.t())?;
        let factor = factorise(&gram, &Array1::from_elem(rows.ncols(), penalty))?;
        Ok(Self { factor, centre, total_curvature })
    }
}

/// With D the diagonal matrix of curvatures, the equations are
///
/// ```text
/// (K + λD⁻¹)·δθ + δc = D⁻¹(f − λθ),    and with an intercept    Σ(θᵢ + δθᵢ) = 0.
/// ```
struct BySamples {
    factor: Cholesky,
    curvatures: Array1<f64>,
    /// What δθ loses for each unit of δc.
    per_offset: Array1<f64>,
}

impl BySamples {
    fn new(kernel: &Array2<f64>, curvatures: &Array1<f64>, penalty: f64) -> Result<Self> {
        let least = (LEAST_CURVATURE * penalty).max(f64::MIN_POSITIVE);
        let curvatures = curvatures.mapv(|curvature| curvature.max(least));
        let factor = factorise(kernel, &(penalty / &curvatures))?;
        let per_offset = factor.solve(Array1::ones(kernel.nrows()));
        Ok(Self { factor, curvatures, per_offset })
    }
}

/// The factor of a Gram matrix plus a positive `diagonal`.
fn factorise(gram: &Array2<f64>, diagonal: &Array1<f64>) -> Result<Cholesky> {
    for share in DIAGONAL_SHARES {
        let mut matrix = linalg::copy(gram)?;
        matrix.diag_mut().zip_mut_with(diagonal, |entry, added| *entry = (*entry + added) * (1.0 + share));
        if let Some(factor) = Cholesky::new(matrix)? {
            return Ok(factor);
        }
    }
    Err(Error::NotConverged { name: "a step of the fit", advice: "use a larger penalty" })
}
