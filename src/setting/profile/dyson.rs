//! The vector Dyson equation: 1/Gₐ = z − Σ_b V_ab π_b G_b.
//!
//! Above the axis exactly one solution has every Im Gₐ < 0. The law's transform is Σ πₐGₐ, and its distribution function
//! is 1 + (Σ πₐ arg Gₐ − ½ Im Σ πₐπ_b V_ab Gₐ G_b)/π, with each argument in [−π, 0].
//!
//! With Dₐ = √πₐ·Gₐ and the residual Fₐ = 1/Gₐ + Σ_b V_ab π_b G_b − z, Newton's method subtracts Gₐyₐ/√πₐ, where
//!
//! ```text
//! (I − DVD) y = −DF.
//! ```
//!
//! That matrix is symmetric. For real Gₐ it is positive definite just where the solution is the law's own, off its support.

use std::f64::consts::PI;

use ndarray::{Array1, Array2};
use num_complex::{Complex64, ComplexFloat};

use crate::error::Result;
use crate::law::{Outline, SelfConsistent};
use crate::linalg::{self, Cholesky, dot, flat};

/// The support lies within ±2 where no row's mean variance exceeds 1. This is safely beyond it.
pub(super) const BEYOND_SUPPORT: f64 = 2.01;
/// Up to this many blocks, elimination is faster than conjugate gradients.
const FEW_BLOCKS: usize = 24;
/// Conjugate gradients reduce the residual by this factor. Newton's next step removes what is left.
const GRADIENT_TOLERANCE: f64 = 1e-10;
/// Newton's method on the axis halves its error in each step next to an edge, so these reach full accuracy.
const REAL_STEPS: usize = 60;
/// A real solution's residual is at most this share of the terms that it is the sum of.
const REAL_RESIDUAL: f64 = 1e-14;

/// The equations of a profile, in units where the largest mean variance of a row is 1.
#[derive(Clone)]
pub(super) struct Dyson {
    pub(super) shares: Vec<f64>,
    /// V, row-major.
    pub(super) variances: Array2<f64>,
    /// The intervals of the support, once they are known.
    pub(super) bands: Option<Vec<(f64, f64)>>,
}

impl Dyson {
    /// V times a real vector.
    fn apply(&self, vector: &[f64]) -> Vec<f64> {
        flat(&self.variances).chunks(vector.len()).map(|row| dot(row, vector)).collect()
    }

    /// V times a complex vector.
    fn apply_complex(&self, vector: impl Iterator<Item = Complex64>) -> Vec<Complex64> {
        let (real, imaginary): (Vec<f64>, Vec<f64>) = vector.map(|value| (value.re, value.im)).unzip();
        self.apply(&real).into_iter().zip(self.apply(&imaginary)).map(|(re, im)| Complex64::new(re, im)).collect()
    }

    /// Σ_b V_ab π_b G_b for each a.
    fn self_energy(&self, g: &[Complex64]) -> Vec<Complex64> {
        self.apply_complex(g.iter().zip(&self.shares).map(|(g, share)| g * share))
    }

    /// D.
    fn weighted<T: ComplexFloat + From<f64>>(&self, g: &[T]) -> Vec<T> {
        g.iter().zip(&self.shares).map(|(&g, share)| g * share.sqrt().into()).collect()
    }

    /// I − DVD.
    fn stability<T: ComplexFloat + From<f64>>(&self, d: &[T]) -> Array2<T> {
        let entry = |(a, b)| {
            let identity: T = f64::from(a == b).into();
            identity - d[a] * d[b] * self.variances[[a, b]].into()
        };
        Array2::from_shape_fn(self.variances.dim(), entry)
    }

    /// Solves (I − DVD) y = `right` by conjugate gradients, with the bilinear product in place of the inner product.
    ///
    /// All but a few eigenvalues lie near 1, so a few steps of quadratic cost do. It gives up once elimination would
    /// have been as cheap.
    fn conjugate_gradients(&self, d: &[Complex64], right: &[Complex64]) -> Option<Vec<Complex64>> {
        let product = |u: &[Complex64], v: &[Complex64]| u.iter().zip(v).map(|(u, v)| u * v).sum::<Complex64>();
        let length = |u: &[Complex64]| u.iter().map(|u| u.l1_norm()).sum::<f64>();
        let target = GRADIENT_TOLERANCE * length(right);

        let mut solution = vec![Complex64::ZERO; d.len()];
        let mut residual = right.to_vec();
        let mut direction = right.to_vec();
        let mut square = product(&residual, &residual);
        for _ in 0..d.len() {
            if length(&residual) <= target {
                return Some(solution);
            }

            let coupled = self.apply_complex(d.iter().zip(&direction).map(|(d, p)| d * p));
            let image: Vec<Complex64> = (0..d.len()).map(|a| direction[a] - d[a] * coupled[a]).collect();
            let stride = square / product(&direction, &image);
            for a in 0..d.len() {
                solution[a] += stride * direction[a];
                residual[a] -= stride * image[a];
            }

            let previous = std::mem::replace(&mut square, product(&residual, &residual));
            let kept = square / previous;
            direction.iter_mut().zip(&residual).for_each(|(p, r)| *p = r + kept * *p);
        }
        None
    }

    /// The law's own solution at a real `x`, if `x` is off the support and Newton's method gets there from `start`
    /// without a change of sign.
    pub(super) fn real_solution(&self, start: &[f64], x: f64) -> Result<Option<Vec<f64>>> {
        let mut g = start.to_vec();
        for _ in 0..REAL_STEPS {
            if !g.iter().zip(start).all(|(g, start)| g * start > 0.0) {
                break;
            }
            let d = self.weighted(&g);
            let Some(factor) = Cholesky::new(self.stability(&d))? else { break };

            let terms: Vec<f64> = g.iter().zip(&self.shares).map(|(g, share)| g * share).collect();
            let energy = self.apply(&terms);
            let magnitude = self.apply(&terms.iter().map(|term| term.abs()).collect::<Vec<_>>());
            let residual = |a: usize| g[a].recip() + energy[a] - x;
            if (0..g.len()).all(|a| residual(a).abs() <= REAL_RESIDUAL * (x.abs() + magnitude[a])) {
                return Ok(Some(g));
            }

            let y = factor.solve(Array1::from_shape_fn(g.len(), |a| -d[a] * residual(a)));
            for a in 0..g.len() {
                g[a] -= g[a] * y[a] / self.shares[a].sqrt();
            }
        }
        Ok(None)
    }
}

impl SelfConsistent for Dyson {
    fn outline(&self) -> Outline {
        match &self.bands {
            Some(bands) => Outline::new(bands[0].0, -bands[0].0).with_bands(bands.clone()),
            None => Outline::new(-BEYOND_SUPPORT, BEYOND_SUPPORT),
        }
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![z.inv(); self.shares.len()]
    }

    fn newton_step(&self, g: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let d = self.weighted(g);
        let energy = self.self_energy(g);
        let right: Vec<Complex64> = (0..g.len()).map(|a| -d[a] * (g[a].inv() + energy[a] - z)).collect();

        let iterated = if g.len() > FEW_BLOCKS { self.conjugate_gradients(&d, &right) } else { None };
        let y = iterated.or_else(|| linalg::solve_small(self.stability(&d), right))?;
        Some((0..g.len()).map(|a| g[a] * y[a] / self.shares[a].sqrt()).collect())
    }

    fn stieltjes(&self, g: &[Complex64], _: Complex64) -> Complex64 {
        g.iter().zip(&self.shares).map(|(g, share)| g * share).sum()
    }

    fn cdf(&self, g: &[Complex64], _: Complex64) -> f64 {
        let energy = self.self_energy(g);
        let angle = |a: usize| -g[a].arg().abs() - 0.5 * (g[a] * energy[a]).im;
        1.0 + super::row_average(&self.shares, angle) / PI
    }
}
