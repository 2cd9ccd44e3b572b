//! The expected kernel of random features on given rows.
//!
//! With each row's own Hermite coefficients, and ρ the cosine between two rows, Φᵢⱼ = Σ cₖ(i)·cₖ(j)·ρᵏ. By
//! Cauchy–Schwarz the terms beyond k add at most √(Tₖ(i)·Tₖ(j))·|ρ|ᵏ⁺¹, where T is a tail's variance. Pairs for which
//! that bound stays too large are integrated directly.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::error::{self, Result};
use crate::hermite::{Basis, gaussian};
use crate::linalg::{self, dot};
use crate::matrix::Symmetric;
use crate::quadrature::{FULL_ACCURACY, integrate};

/// The error allowed in a series, relative to √(ΦᵢᵢΦⱼⱼ).
const TOLERANCE: f64 = 8e-7;
/// The error aimed for. Unless two rows are nearly parallel, it takes only twice the terms.
const TARGET: f64 = 1e-13;
/// By this degree the tail of a function with kinks, though not of one with jumps, is within the tolerance.
const MAX_DEGREE: usize = 4000;
const MAX_INTEGRALS: usize = 250_000;
/// Rows with a larger cosine are integrated without trying the series. That keeps the null space of repeated rows.
const PARALLEL: f64 = 1.0 - 1e-13;
/// Below this sine, two rows are on one line and the integral is single.
const LEAST_SINE: f64 = 1e-11;

/// σ(scale·z) for one row.
struct Row {
    scale: f64,
    /// √Φᵢᵢ.
    size: f64,
    /// cₖ and Tₖ of the function divided by its size.
    terms: Vec<[f64; 2]>,
    breaks: Vec<f64>,
    /// Beyond this |z| the function has no weight to speak of.
    reach: f64,
}

pub(super) fn expected_kernel(data: &Array2<f64>, sigma: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Symmetric> {
    let (count, inputs) = data.dim();
    linalg::check_shape(count, count)?;
    let lengths: Vec<f64> = linalg::flat(data).chunks(inputs).map(linalg::norm).collect();
    let mut directions = linalg::copy(data)?;
    directions
        .rows_mut()
        .into_iter()
        .zip(&lengths)
        .filter(|(_, length)| **length > 0.0)
        .for_each(|(mut row, &length)| row /= length);
    let mut kernel = linalg::gram(1.0, directions.view())?;
    kernel.mapv_inplace(|cosine| if cosine.abs() > PARALLEL { f64::NAN } else { cosine });

    let expand = |(cosines, length): (&[f64], &f64)| {
        let scale = length / (inputs as f64).sqrt();
        Row::new(sigma, scale, linalg::largest_magnitude(cosines)).map_err(|error| error.relocated(|z| scale * z))
    };
    let rows: Vec<Row> = linalg::flat(&kernel).par_chunks(count).zip(&lengths).map(expand).collect::<Result<_>>()?;

    // The lower triangle turns from cosines into Φ, with NaN where the series fails.
    kernel.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(i, mut entries)| {
        (0..i).for_each(|j| entries[j] = series(&rows[i], &rows[j], entries[j]).unwrap_or(f64::NAN));
        entries[i] = rows[i].size.powi(2);
    });
    // The sine comes from a difference, because the cosine has lost the digits of a small angle.
    let angle = |(i, j): (usize, usize)| {
        let (a, b) = (directions.row(i), directions.row(j));
        let cosine = a.dot(&b).clamp(-1.0, 1.0);
        (cosine, a.iter().zip(b).map(|(a, b)| (a - cosine * b).powi(2)).sum::<f64>().sqrt())
    };
    let open = (0..count).flat_map(|i| (0..i).map(move |j| (i, j))).filter(|&pair| kernel[pair].is_nan());
    let double = open.clone().filter(|&pair| angle(pair).1 >= LEAST_SINE).count();
    error::at_most("the number of nearly parallel pairs of rows", double, MAX_INTEGRALS)?;
    let open: Vec<(usize, usize)> = open.collect();
    let integral = |&(i, j): &(usize, usize)| direct_integral(sigma, &rows[i], &rows[j], angle((i, j)));
    for (&(i, j), value) in open.iter().zip(open.par_iter().map(integral).collect::<Result<Vec<_>>>()?) {
        kernel[[i, j]] = value;
    }
    linalg::mirror_lower(kernel.view_mut());
    Symmetric::from_computed(kernel)
}

impl Row {
    /// Expands far enough for a partner at the `closest` cosine, whatever that partner's own tail.
    fn new(sigma: impl Fn(f64) -> f64, scale: f64, closest: f64) -> Result<Self> {
        let mesh = gaussian::resolve(&|z| sigma(scale * z), &gaussian::domain(0.25))?;
        let nodes = mesh.nodes();
        let mut function = nodes.weighted_values();
        let size = linalg::norm(&function);
        function.iter_mut().for_each(|value| *value /= size.max(f64::MIN_POSITIVE));

        let (mut basis, mut terms) = (Basis::new(&nodes.x, nodes.roots.clone()), Vec::new());
        let (mut tail, mut power) = (dot(&function, &function), 1.0);
        while terms.len() <= MAX_DEGREE && (terms.is_empty() || tail > 1e-14 && tail.sqrt() * power > TARGET) {
            let coefficient = dot(&function, basis.current());
            (tail, power) = ((tail - coefficient * coefficient).max(0.0), power * closest);
            terms.push([coefficient, tail]);
            basis.advance();
        }
        // Each break gets a sliver of its own, so that rounding cannot put it inside a panel.
        let breaks = mesh.breaks().into_iter().chain([0.0]).flat_map(|z| [z - 1e-12, z + 1e-12]).collect();
        let weighty = nodes.x.iter().zip(&function).filter(|(_, value)| value.abs() > 1e-9);
        let reach = weighty.fold(6.0, |reach, (z, _)| z.abs().max(reach));
        Ok(Self { scale, size: size * nodes.unit, terms, breaks, reach })
    }

    fn at(&self, sigma: impl Fn(f64) -> f64, z: f64) -> f64 {
        sigma(self.scale * z) / self.size
    }
}

fn series(first: &Row, second: &Row, cosine: f64) -> Option<f64> {
    if first.size == 0.0 || second.size == 0.0 {
        return Some(0.0);
    } else if cosine.is_nan() {
        return None;
    }
    let (mut sum, mut power, mut squared_bound) = (0.0, 1.0, 1.0);
    for (a, b) in first.terms.iter().zip(&second.terms) {
        sum += a[0] * b[0] * power;
        power *= cosine;
        squared_bound = a[1] * b[1] * power * power;
        if squared_bound <= TARGET * TARGET {
            break;
        }
    }
    (squared_bound <= TOLERANCE * TOLERANCE).then_some(sum * first.size * second.size)
}

/// E σ₁(z)·σ₂(cosine·z + sine·t), for independent standard normal z and t.
fn direct_integral(sigma: impl Fn(f64) -> f64, first: &Row, second: &Row, (cosine, sine): (f64, f64)) -> Result<f64> {
    /// The edges for one normal variable, cut at some breaks.
    fn edges(reach: f64, breaks: impl Iterator<Item = f64>) -> Vec<f64> {
        let steps = (-4..=4).map(|step| f64::from(step) * reach / 4.0);
        let mut edges: Vec<f64> = breaks.filter(|x| x.abs() < reach).chain(steps).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        edges
    }
    let smoothed = |z: f64| {
        if sine < LEAST_SINE {
            return second.at(&sigma, cosine * z);
        }
        let breaks = second.breaks.iter().map(|at| (at - cosine * z) / sine);
        let integrand = |t: f64| second.at(&sigma, cosine * z + sine * t) * gaussian::density(t);
        integrate(integrand, edges(7.0, breaks), 1e-7).unwrap_or(f64::NAN)
    };
    // The second function's breaks are blurred over a few sines.
    let blurred =
        second.breaks.iter().step_by(2).flat_map(|at| [-6.0, 0.0, 6.0].map(|step| (at + step * sine) / cosine));
    let integrand = |z: f64| match first.at(&sigma, z) * gaussian::density(z) {
        0.0 => 0.0,
        weight => weight * smoothed(z),
    };
    let edges = edges(first.reach.max(second.reach), first.breaks.iter().copied().chain(blurred));
    Ok(integrate(integrand, edges, if sine < LEAST_SINE { FULL_ACCURACY } else { 1e-7 })? * first.size * second.size)
}
