//! The eigenpairs of D + zzᵀ, where D is diagonal with ascending entries dⱼ.
//!
//! The eigenvalues are the roots of the secular equation
//!
//! f(λ) = 1 + Σⱼ zⱼ²/(dⱼ − λ) = 0.
//!
//! Root i lies between the poles dᵢ and dᵢ₊₁, and the last at most |z|² above the last pole. Its eigenvector has the
//! entries zⱼ/(dⱼ − λᵢ). Two things keep these vectors orthogonal. A root is stored as its offset from the nearer pole,
//! so that dⱼ − λᵢ keeps all its digits. And z is replaced by the vector for which the computed roots are exact, as
//! Gu and Eisenstat proposed. That is Löwner's formula:
//!
//! zⱼ² = (λⱼ − dⱼ) · Πᵢ≠ⱼ (λᵢ − dⱼ)/(dᵢ − dⱼ).

use std::iter::zip;
use std::ops::Range;

use rayon::prelude::*;

use super::deflate::Column;
use crate::error::{Error, Result};
use crate::linalg::{norm, vectorized};

/// A root takes about five steps. At worst a step halves an offset, and deflation keeps offsets above 2⁻²⁵⁰.
const MAX_STEPS: usize = 400;
/// f counts as zero within this share of the magnitudes of its terms, which is what rounding leaves of it.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// The least number of roots that repays a job of its own.
const JOB: usize = 64;
/// Independent running sums, which the compiler turns into vector instructions.
const LANES: usize = 8;

pub(super) struct Secular {
    poles: Vec<f64>,
    roots: Vec<Point>,
    /// The z of Löwner's formula.
    z: Vec<f64>,
}

/// The number `pole + offset`.
#[derive(Clone, Copy)]
struct Point {
    pole: f64,
    offset: f64,
}

impl Point {
    /// `other` minus this number.
    #[inline(always)]
    fn to(self, other: f64) -> f64 {
        (other - self.pole) - self.offset
    }
}

impl Secular {
    pub(super) fn solve(columns: &[Column]) -> Result<Self> {
        let poles: Vec<f64> = columns.iter().map(|column| column.value).collect();
        let weights: Vec<f64> = columns.iter().map(|column| column.z * column.z).collect();
        let indices = (0..poles.len()).into_par_iter().with_min_len(JOB);

        let equation = Equation { poles: &poles, weights: &weights };
        let roots = indices.clone().map(|index| equation.root(index)).collect::<Result<Vec<_>>>()?;
        let z = indices.map(|j| exact_weight(&poles, &roots, j).sqrt().copysign(columns[j].z)).collect();
        Ok(Self { poles, roots, z })
    }

    pub(super) fn eigenvalue(&self, index: usize) -> f64 {
        self.roots[index].pole + self.roots[index].offset
    }

    pub(super) fn eigenvector(&self, index: usize) -> Vec<f64> {
        let root = self.roots[index];
        let mut vector = self.z.clone();
        vectorized(
            #[inline(always)]
            || zip(&mut vector, &self.poles).for_each(|(entry, &pole)| *entry /= root.to(pole)),
        );

        let factor = norm(&vector).recip();
        vector.iter_mut().for_each(|entry| *entry *= factor);
        vector
    }
}

/// zⱼ² by Löwner's formula.
fn exact_weight(poles: &[f64], roots: &[Point], j: usize) -> f64 {
    let own = poles[j];
    let ratios = |range: Range<usize>| {
        zip(&roots[range.clone()], &poles[range]).map(|(root, pole)| root.to(own) / (own - pole)).product::<f64>()
    };
    -roots[j].to(own) * ratios(0..j) * ratios(j + 1..poles.len())
}

/// The dⱼ and the zⱼ² of f.
struct Equation<'a> {
    poles: &'a [f64],
    weights: &'a [f64],
}

/// Some terms of f at one point.
struct Terms {
    sum: f64,
    slope: f64,
}

impl Equation<'_> {
    /// The root above the pole with this `index`.
    ///
    /// Each step replaces the terms on either side by one pole and a constant with the same value and slope, and moves
    /// to the root of that model. Where this would leave the interval known to hold the root, it bisects.
    fn root(&self, index: usize) -> Result<Point> {
        let next_pole = self.poles.get(index + 1).copied();
        let gap = next_pole.map(|next| next - self.poles[index]);
        let start = gap.map_or_else(|| self.weights.iter().sum(), |gap| 0.5 * gap);

        let mut point = Point { pole: self.poles[index], offset: start };
        let mut low = 0.0;
        let mut high = 2.0 * start;
        for step in 0..MAX_STEPS {
            let below = self.terms(0..index + 1, point);
            let above = self.terms(index + 1..self.poles.len(), point);
            let value = 1.0 + below.sum + above.sum;
            if value.abs() <= ROUNDING * (1.0 - below.sum + above.sum) {
                return Ok(point);
            }

            // f rises between its poles, so its sign at the midpoint tells which pole is nearer to the root.
            if step == 0
                && value < 0.0
                && let Some(pole) = next_pole
            {
                point = Point { pole, offset: -start };
                high = 0.0;
            }
            if value < 0.0 {
                low = point.offset;
            } else {
                high = point.offset;
            }

            let offset = point.offset;
            let proposal = match gap {
                Some(gap) if offset > 0.0 => two_pole_root(offset, value, below.slope, above.slope, gap),
                Some(gap) => two_pole_root(offset, value, above.slope, below.slope, -gap),
                None => one_pole_root(offset, value, below.slope),
            };
            match [proposal, low.midpoint(high)].into_iter().find(|&next| low < next && next < high) {
                Some(next) => point.offset = next,
                // No other number is left in the interval.
                None => return Ok(point),
            }
        }
        Err(Error::NotConverged { name: "an eigenvector", advice: "`spectrum` gives the eigenvalues without it" })
    }

    fn terms(&self, range: Range<usize>, point: Point) -> Terms {
        let (poles, last_poles) = self.poles[range.clone()].as_chunks::<LANES>();
        let (weights, last_weights) = self.weights[range].as_chunks::<LANES>();
        vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; LANES];
                let mut slopes = [0.0; LANES];
                let mut add = |poles: &[f64], weights: &[f64]| {
                    for (lane, (&pole, weight)) in zip(poles, weights).enumerate() {
                        let inverse = point.to(pole).recip();
                        sums[lane] += weight * inverse;
                        slopes[lane] += weight * inverse * inverse;
                    }
                };
                for (poles, weights) in zip(poles, weights) {
                    add(poles, weights);
                }
                add(last_poles, last_weights);
                Terms { sum: sums.iter().sum(), slope: slopes.iter().sum() }
            },
        )
    }
}

/// The root of c − a/t, the model that has this `value` and `slope` at t = `offset`.
fn one_pole_root(offset: f64, value: f64, slope: f64) -> f64 {
    let a = slope * offset * offset;
    let c = value + slope * offset;
    a / c
}

/// The root between 0 and `gap` of c − a/t + b/(gap − t).
///
/// At t = `offset` this model has the given `value`, and its two poles have the given slopes.
fn two_pole_root(offset: f64, value: f64, near_slope: f64, far_slope: f64, gap: f64) -> f64 {
    let to_far_pole = gap - offset;
    let a = near_slope * offset * offset;
    let b = far_slope * to_far_pole * to_far_pole;
    let c = value + near_slope * offset - far_slope * to_far_pole;

    // The equation is c·t² − linear·t + a·gap = 0. Each branch is the form of its root in which nothing cancels.
    let linear = c * gap + a + b;
    let radical = ((c * gap - a + b).powi(2) + 4.0 * a * b).sqrt();
    if linear > 0.0 { 2.0 * a * gap / (linear + radical) } else { (linear - radical) / (2.0 * c) }
}
