//! Stage 3: the eigenvalues of a symmetric tridiagonal matrix.
//!
//! Bisection on Sturm counts isolates each eigenvalue, and interpolation of the determinant then converges on it. All
//! searches advance together, so that the recurrence always has a batch of points.

use rayon::prelude::*;

use super::sturm::{EXPONENT_BIAS, EXPONENT_SHIFT, Probe, Sturm};
use crate::linalg::{Real, binary_scale, largest_magnitude};
use crate::roots::Bracket;

/// A bound on the eigenvalues of the scaled matrix, in which a row has three entries, each below 2 in magnitude.
const REACH: f64 = 6.5;
/// An entry beside the diagonal that is at most this is taken as 0, which moves eigenvalues by far less than ε.
const NEGLIGIBLE: f64 = 0.05 * f64::EPSILON;
/// Ratios of determinants are cut off at 2 to this power, so that they and their products stay finite.
const MAX_EXPONENT_GAP: i64 = 400;
/// Stands in for a determinant of 0. An exact zero may be the neighbouring eigenvalue, so it must not end a search.
const LEAST_MANTISSA: f64 = 1e-100;

/// The points that one job counts at.
const JOB_POINTS: usize = 32;
/// From this size on, a block is worth several threads.
const SHARED_SIZE: usize = 256;
/// More searches than this are split between two jobs. Each half is still a large batch for the recurrence.
const JOB_SEARCHES: usize = 192;

/// A finite symmetric tridiagonal matrix.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tridiagonal {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
}

impl Tridiagonal {
    pub(crate) fn new(diagonal: Vec<f64>, beside: Vec<f64>) -> Self {
        assert_eq!(diagonal.len(), beside.len() + 1);
        Self { diagonal, beside }
    }

    pub(crate) fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    pub(crate) fn beside(&self) -> &[f64] {
        &self.beside
    }

    /// Gershgorin's interval, which holds every eigenvalue.
    pub(crate) fn bounds(&self) -> (f64, f64) {
        let before = [0.0].iter().chain(&self.beside);
        let after = self.beside.iter().chain(&[0.0]);
        let discs = self.diagonal.iter().zip(before.zip(after).map(|(a, b)| a.abs() + b.abs()));
        discs.fold((f64::MAX, f64::MIN), |(low, high), (d, radius)| (low.min(d - radius), high.max(d + radius)))
    }

    pub(super) fn scale(&self) -> f64 {
        binary_scale(largest_magnitude(&self.diagonal).max(largest_magnitude(&self.beside)))
    }

    /// For each point, the number of eigenvalues below it, in O(N) operations.
    pub(crate) fn count_below(&self, points: &[f64]) -> Vec<usize> {
        let scale = self.scale();
        let sturm = Sturm::new(&self.diagonal, &self.beside, scale);
        let points: Vec<f64> = points.iter().map(|x| (x / scale).clamp(-REACH, REACH)).collect();
        points.par_chunks(JOB_POINTS).flat_map_iter(|points| sturm.probe(points)).map(|probe| probe.below).collect()
    }

    /// All eigenvalues in ascending order, to a few ε times the norm.
    pub(crate) fn eigenvalues(&self) -> Vec<f64> {
        self.eigenvalues_as::<f64>()
    }

    /// The same, to the ε of another type.
    pub(super) fn eigenvalues_as<T: Real>(&self) -> Vec<f64> {
        let tolerance = 0.5 * T::epsilon().widen();
        let size = self.diagonal.len();
        let scale = self.scale();

        // Negligible entries cut the matrix into blocks. A block of one row is its own eigenvalue.
        let ends_block = |&end: &usize| end == size || self.beside[end - 1].abs() <= NEGLIGIBLE * scale;
        let mut values = self.diagonal.clone();
        let mut start = 0;
        for end in (1..=size).filter(ends_block) {
            if end - start > 1 {
                let sturm = Sturm::new(&self.diagonal[start..end], &self.beside[start..end - 1], scale);
                let limits = sturm.probe(&[-REACH, REACH]);
                let all = Search::Several { low: limits[0], high: limits[1] };
                let threads = if end - start >= SHARED_SIZE { Threads::Several } else { Threads::One };
                let found = solve(&sturm, vec![all], tolerance, threads);
                values[start..end].iter_mut().zip(found).for_each(|(value, root)| *value = root * scale);
            }
            start = end;
        }

        values.sort_unstable_by(f64::total_cmp);
        values
    }
}

/// An interval that holds eigenvalues.
enum Search {
    /// More than one eigenvalue, which bisection has yet to separate.
    Several { low: Probe, high: Probe },
    /// One eigenvalue, above `low`. The bracket's values are [`signed_value`]s relative to that probe.
    One { low: Probe, bracket: Bracket },
}

/// What a search needs next.
enum Step {
    ProbeAt(f64),
    /// Nothing: the interval cannot be narrowed, and holds this many copies of one eigenvalue.
    Found {
        eigenvalue: f64,
        copies: usize,
    },
}

impl Search {
    /// The search between two probes, if any eigenvalue lies there.
    fn between(low: Probe, high: Probe) -> Option<Self> {
        match high.below - low.below {
            0 => None,
            1 => {
                let bracket = Bracket::new((low.x, signed_value(low, low)), (high.x, signed_value(high, low)));
                Some(Self::One { low, bracket })
            }
            _ => Some(Self::Several { low, high }),
        }
    }

    fn next(&self, tolerance: f64) -> Step {
        match self {
            Self::One { bracket, .. } => match bracket.next(tolerance) {
                Some(x) => Step::ProbeAt(x),
                None => Step::Found { eigenvalue: bracket.root(), copies: 1 },
            },
            Self::Several { low, high } => {
                let middle = low.x.midpoint(high.x);
                let can_halve = high.x - low.x > 2.0 * tolerance && low.x < middle && middle < high.x;
                if can_halve {
                    Step::ProbeAt(middle)
                } else {
                    Step::Found { eigenvalue: middle, copies: high.below - low.below }
                }
            }
        }
    }
}

/// The determinant at `probe` over 2^`low.exponent`, made negative below the eigenvalue that follows `low`.
fn signed_value(probe: Probe, low: Probe) -> f64 {
    let exponent = (probe.exponent - low.exponent).clamp(-MAX_EXPONENT_GAP, MAX_EXPONENT_GAP);
    let power_of_two = f64::from_bits((exponent + EXPONENT_BIAS).cast_unsigned() << EXPONENT_SHIFT);
    let magnitude = probe.mantissa.max(LEAST_MANTISSA) * power_of_two;
    if probe.below <= low.below { -magnitude } else { magnitude }
}

/// The threads that a block's searches may use.
#[derive(Clone, Copy, PartialEq)]
enum Threads {
    One,
    Several,
}

/// The eigenvalues of all `searches`, in any order.
fn solve(sturm: &Sturm, mut searches: Vec<Search>, tolerance: f64, threads: Threads) -> Vec<f64> {
    let mut found = Vec::new();
    while !searches.is_empty() {
        if threads == Threads::Several && searches.len() > JOB_SEARCHES {
            let others = searches.split_off(searches.len() / 2);
            let (first, second) =
                rayon::join(|| solve(sturm, searches, tolerance, threads), || solve(sturm, others, tolerance, threads));
            return [found, first, second].concat();
        }

        // Drop the searches that have ended, and take one point from each of the others.
        let mut points = Vec::with_capacity(searches.len());
        searches.retain(|search| match search.next(tolerance) {
            Step::ProbeAt(x) => {
                points.push(x);
                true
            }
            Step::Found { eigenvalue, copies } => {
                found.extend(std::iter::repeat_n(eigenvalue, copies));
                false
            }
        });

        // Narrow each search. One whose halves both hold eigenvalues becomes two.
        let mut added = Vec::new();
        for (search, probe) in searches.iter_mut().zip(sturm.probe(&points)) {
            match search {
                Search::One { low, bracket } => bracket.update(probe.x, signed_value(probe, *low)),
                &mut Search::Several { low, high } => {
                    // Rounding can make the counts a little out of order.
                    let middle = Probe { below: probe.below.clamp(low.below, high.below), ..probe };
                    let mut halves = Search::between(low, middle).into_iter().chain(Search::between(middle, high));
                    *search = halves.next().expect("one half holds an eigenvalue");
                    added.extend(halves);
                }
            }
        }
        searches.append(&mut added);
    }
    found
}
