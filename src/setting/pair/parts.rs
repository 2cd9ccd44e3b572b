//! What a spectrum can see of σ(x, y).

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use rayon::prelude::*;

use super::plane::{Fit, Line, Plane};
use crate::ensemble::Entries;
use crate::error::{self, Result};
use crate::linalg;
use crate::model::Tail;
use crate::quadrature::Nodes;

/// Below this kurtosis on the nodes, σ has a fourth moment. One that diverges has grown far larger by their end.
const PLAIN_KURTOSIS: f64 = 100.0;
/// Beyond it, σ⁴ must be integrable along this many lines, which pass the origin at this distance.
const LINES: u32 = 16;
const LINE_OFFSET: f64 = 0.3;

/// The split σ(x, y) = mean + α₁x + α₂y + residual, and what else of σ shows in outliers and at finite sizes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Parts {
    pub(crate) mean: f64,
    pub(crate) slopes: [f64; 2],
    pub(crate) beta: f64,
    pub(crate) error_estimate: f64,
    pub(crate) higher: Higher,
}

/// What is known of σ beyond its plane. For a claim it is all 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Higher {
    pub(super) axes: [Axis; 2],
    /// E σ·uv, for the standardised inputs u and v.
    pub(super) product: f64,
    pub(super) excess_kurtosis: f64,
    pub(super) lacks_fourth_moment: bool,
}

/// The [`Coefficients`](crate::Coefficients) of these names, with respect to one input.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Axis {
    pub(super) quadratic: f64,
    pub(super) cubic: f64,
    pub(super) quartic: f64,
    pub(super) noise_elasticity: f64,
    pub(super) noise_per_kurtosis: f64,
}

impl Axis {
    /// Adds the sums of the residual, and those of its square.
    fn add(&mut self, first: Degrees, second: Degrees) {
        self.quadratic += first[2];
        self.cubic += first[3];
        self.quartic += first[4];
        self.noise_elasticity += second[2];
        self.noise_per_kurtosis += second[4];
    }
}

/// One number for each of He₀ to He₄.
type Degrees = [f64; 5];

#[inline(always)]
fn polynomials(z: f64) -> Degrees {
    let second = z * z - 1.0;
    let third = z * (second - 2.0);
    [1.0, z, second, third, z * third - 3.0 * second]
}

/// The sums over one line. They are of r = residual/β, which is of order 1 at any scale.
struct LineSums {
    u: f64,
    /// Of r·Heₖ(v).
    first: Degrees,
    /// Of r²·Heₖ(v).
    second: Degrees,
    /// Of the fourth power of σ, standardised.
    fourth: f64,
}

impl LineSums {
    fn new(line: &Line, fit: &Fit) -> Self {
        let deviation = linalg::norm(&[fit.slopes[0], fit.slopes[1], fit.residual]);
        let mut sums = Self { u: line.u, first: [0.0; 5], second: [0.0; 5], fourth: 0.0 };
        for ((&v, &root_mass), &value) in line.v.iter().zip(&line.root_masses).zip(&line.values) {
            let centred = value - fit.mean;
            let weighted = root_mass * (centred - fit.slopes[0] * line.u - fit.slopes[1] * v) / fit.residual;
            for (degree, polynomial) in polynomials(v).into_iter().enumerate() {
                sums.first[degree] += root_mass * weighted * polynomial;
                sums.second[degree] += weighted * weighted * polynomial;
            }
            let standardised = centred / deviation;
            sums.fourth += (root_mass * standardised * standardised).powi(2);
        }
        sums
    }
}

impl Plane<'_> {
    /// σ's parts.
    pub(crate) fn parts(&self) -> Result<Parts> {
        let fit = self.fit();
        let slope = |axis: usize| error::representable("a slope", fit.slopes[axis] / self.deviations[axis]);
        let plain = Parts {
            mean: fit.mean,
            slopes: [slope(0)?, slope(1)?],
            beta: fit.residual,
            error_estimate: fit.error,
            higher: Higher::default(),
        };
        if fit.residual == 0.0 {
            return Ok(plain);
        }

        let lines = (0..self.line_count()).into_par_iter();
        let lines: Vec<LineSums> = lines.map(|index| LineSums::new(&self.line(index), &fit)).collect();

        let mut higher = Higher { excess_kurtosis: -3.0, ..Higher::default() };
        for LineSums { u, first, second, fourth } in lines {
            // A sum against a polynomial in u is that polynomial times the plain sum.
            let along_u = |sums: Degrees| polynomials(u).map(|polynomial| polynomial * sums[0]);
            higher.axes[0].add(along_u(first), along_u(second));
            higher.axes[1].add(first, second);
            higher.product += u * first[1];
            higher.excess_kurtosis += fourth;
        }

        let coefficient = |sum: f64| if sum.abs() * fit.residual <= fit.error { 0.0 } else { sum * fit.residual };
        for axis in &mut higher.axes {
            axis.quadratic = coefficient(axis.quadratic * FRAC_1_SQRT_2);
            axis.cubic = coefficient(axis.cubic / 6.0_f64.sqrt());
            axis.quartic = coefficient(axis.quartic / 24.0_f64.sqrt());
            axis.noise_elasticity /= 2.0;
            axis.noise_per_kurtosis /= 24.0;
        }
        higher.product = coefficient(higher.product);
        higher.excess_kurtosis = higher.excess_kurtosis.min(f64::MAX);
        higher.lacks_fourth_moment = higher.excess_kurtosis > PLAIN_KURTOSIS && !self.has_fourth_moment();
        Ok(Parts { higher, ..plain })
    }

    fn has_fourth_moment(&self) -> bool {
        (0..LINES).all(|index| {
            let (sine, cosine) = (PI * f64::from(index) / f64::from(LINES)).sin_cos();
            let along = |t: f64| self.at(t * cosine - LINE_OFFSET * sine, t * sine + LINE_OFFSET * cosine);
            Entries::Gaussian.has_fourth_moment(&along)
        })
    }

    /// The tail of σ(x, y) − mean − slopes·(x, y).
    ///
    /// A tail depends on magnitudes alone. So the nodes are merged by magnitude, and each class is split between both signs.
    pub(crate) fn tail(&self, mean: f64, slopes: [f64; 2]) -> Tail {
        /// Without these bits, numbers within 7% of each other are equal.
        const FINE_BITS: u32 = 48;
        /// Nodes of a smaller mass than the square of this are too rare to count, and their masses would underflow.
        const LEAST_ROOT_MASS: f64 = 1e-150;

        let mut masses = vec![0.0; 1 << (u64::BITS - 1 - FINE_BITS)];
        let [along_u, along_v] = [0, 1].map(|axis| slopes[axis] * self.deviations[axis]);
        for line in (0..self.line_count()).map(|index| self.line(index)) {
            for ((v, root_mass), value) in line.v.into_iter().zip(line.root_masses).zip(line.values) {
                let magnitude = (value - mean - along_u * line.u - along_v * v).abs();
                if root_mass > LEAST_ROOT_MASS && magnitude.is_finite() {
                    masses[(magnitude.to_bits() >> FINE_BITS) as usize] += root_mass * root_mass;
                }
            }
        }

        let mut roots = Vec::new();
        let mut values = Vec::new();
        for (class, mass) in (0_u64..).zip(masses).filter(|&(_, mass)| mass > 0.0) {
            let middle = f64::from_bits(class << FINE_BITS | 1 << (FINE_BITS - 1));
            roots.extend([(0.5 * mass).sqrt(); 2]);
            values.extend(if class == 0 { [0.0; 2] } else { [-middle, middle] });
        }
        Tail::new(&Nodes::discrete(vec![0.0; roots.len()], roots, values), 0.0)
    }
}
