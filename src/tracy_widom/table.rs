//! Painlevé II, q″ = sq + 2q³, solved between the two asymptotic series.
//!
//! Stepping from either end is unstable, so the equation is solved as a boundary-value problem. The interval is cut
//! into cells of width h. A value qₖ and a slope at the centre of cell k give a Taylor series Tₖ, and the solution is
//! found when every series meets its neighbours' values: Tₖ(±h) = qₖ₊₁ and qₖ₋₁.
//!
//! Newton's method does that, with the Jacobian taken to leading order in h. The corrections δ of the values solve
//!
//! (2 + h²(s + 6qₖ²))·δₖ − δₖ₋₁ − δₖ₊₁ = qₖ₊₁ + qₖ₋₁ − Tₖ(h) − Tₖ(−h),
//!
//! and each slope then moves by (qₖ₊₁ − qₖ₋₁ − Tₖ(h) + Tₖ(−h))/2h.

use std::array;
use std::sync::LazyLock;

use super::series::{Series, TERMS, evaluate, product, product_term};
use super::{Painleve, left, right};

/// The table covers |s| up to this. Beyond it both asymptotic series are exact to rounding.
pub(super) const REACH: f64 = 14.0;

/// The width h of a cell. It keeps h²(s + 6q²) below ½, so that the approximate Jacobian is good to a tenth.
const WIDTH: f64 = 0.125;

const CELLS: usize = (2.0 * REACH / WIDTH) as usize;

/// Each step gains about a digit, so these reach rounding with several to spare.
const NEWTON_STEPS: usize = 24;

/// The Taylor series of q, I, R and U about the centre of a cell.
struct Cell {
    q: Series,
    i: Series,
    r: Series,
    u: Series,
}

impl Cell {
    /// The cell with this series of `q`, whose integrals have the given values at its right `end`.
    fn new(q: Series, end: &Painleve) -> Self {
        let r = tail_integral(&product(&q, &q), end.r);
        Self { q, i: tail_integral(&q, end.i), r, u: tail_integral(&r, end.u) }
    }

    fn at(&self, offset: f64) -> Painleve {
        let value = |series| evaluate(series, offset);
        Painleve { q: value(&self.q), i: value(&self.i), r: value(&self.r), u: value(&self.u) }
    }
}

/// The functions at an `s` within [`REACH`].
pub(super) fn at(s: f64) -> Painleve {
    static TABLE: LazyLock<Vec<Cell>> = LazyLock::new(tabulate);

    let index = (((s + REACH) / WIDTH) as usize).min(CELLS - 1);
    TABLE[index].at(s - centre(index))
}

fn centre(index: usize) -> f64 {
    (index as f64 + 0.5) * WIDTH - REACH
}

/// The cells from left to right. The integrals are summed from the right, so they keep their digits where they are small.
fn tabulate() -> Vec<Cell> {
    let mut cells = Vec::with_capacity(CELLS);
    let mut end = right::at(REACH);
    for q in solve().into_iter().rev() {
        let cell = Cell::new(q, &end);
        end = cell.at(-WIDTH / 2.0);
        cells.push(cell);
    }

    cells.reverse();
    cells
}

/// The series of the integral of `integrand` from a point to ∞, which is `at_end` at the cell's right end.
fn tail_integral(integrand: &Series, at_end: f64) -> Series {
    let mut integral = array::from_fn(|n| if n == 0 { 0.0 } else { -integrand[n - 1] / n as f64 });
    integral[0] = at_end - evaluate(&integral, WIDTH / 2.0);
    integral
}

/// The Taylor series of q in each cell.
fn solve() -> Vec<Series> {
    // Cell k's value is at index k + 1, between two fixed values just outside the table.
    let mut values = vec![left::at(centre(0) - WIDTH).q];
    values.extend((0..CELLS).map(|k| first_guess(centre(k))));
    values.push(right::at(centre(CELLS)).q);
    let mut slopes: Vec<f64> = (0..CELLS).map(|k| (values[k + 2] - values[k]) / (2.0 * WIDTH)).collect();

    let expand = |values: &[f64], slopes: &[f64]| -> Vec<Series> {
        (0..CELLS).map(|k| taylor(centre(k), values[k + 1], slopes[k])).collect()
    };
    for _ in 0..NEWTON_STEPS {
        let series = expand(&values, &slopes);
        let ahead: Vec<f64> = series.iter().map(|q| evaluate(q, WIDTH)).collect();
        let behind: Vec<f64> = series.iter().map(|q| evaluate(q, -WIDTH)).collect();

        let diagonal = (0..CELLS).map(|k| 2.0 + WIDTH * WIDTH * (centre(k) + 6.0 * values[k + 1].powi(2)));
        let misses = (0..CELLS).map(|k| (values[k + 2] - ahead[k]) + (values[k] - behind[k]));
        let corrections = solve_tridiagonal(diagonal.collect(), misses.collect());
        for (value, correction) in values[1..].iter_mut().zip(corrections) {
            *value += correction;
        }

        for (k, slope) in slopes.iter_mut().enumerate() {
            *slope += ((values[k + 2] - ahead[k]) - (values[k] - behind[k])) / (2.0 * WIDTH);
        }
    }
    expand(&values, &slopes)
}

/// A positive function that grows like q on the left and decays like it on the right.
fn first_guess(s: f64) -> f64 {
    let growth = (s.hypot(1.0) - s).sqrt() / 2.0;
    growth * (-2.0 / 3.0 * s.max(0.0).powf(1.5)).exp()
}

/// The Taylor series about `s` of the solution with this `value` and `slope` there.
fn taylor(s: f64, value: f64, slope: f64) -> Series {
    let mut q = [0.0; TERMS];
    q[0] = value;
    q[1] = slope;

    let mut square = [0.0; TERMS];
    for n in 0..TERMS - 2 {
        square[n] = product_term(&q, &q, n);
        let linear = s * q[n] + if n == 0 { 0.0 } else { q[n - 1] };
        q[n + 2] = (linear + 2.0 * product_term(&square, &q, n)) / ((n + 1) * (n + 2)) as f64;
    }
    q
}

/// Solves a system with −1 on both sides of a dominant `diagonal`, by elimination.
fn solve_tridiagonal(mut diagonal: Vec<f64>, mut values: Vec<f64>) -> Vec<f64> {
    for k in 1..values.len() {
        diagonal[k] -= diagonal[k - 1].recip();
        values[k] += values[k - 1] / diagonal[k - 1];
    }

    let mut following = 0.0;
    for (value, pivot) in values.iter_mut().zip(diagonal).rev() {
        *value = (*value + following) / pivot;
        following = *value;
    }
    values
}
