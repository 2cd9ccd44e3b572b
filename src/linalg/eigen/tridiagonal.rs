//! Stage 3: the eigenvalues of a symmetric tridiagonal matrix.
//!
//! Bisection on Sturm counts isolates each eigenvalue, and interpolation of the determinant then converges on it. All
//! searches advance together, so that the recurrence always has a batch of points.

use rayon::prelude::*;

use super::sturm::{Probe, Sturm};
use crate::linalg::{binary_scale, largest_magnitude};
use crate::roots::Bracket;

/// A bound on the eigenvalues of a tridiagonal matrix whose entries are below 2 in size.
const REACH: f64 = 6.5;
/// How closely eigenvalues are found, at that scale.
const TOLERANCE: f64 = 0.5 * f64::EPSILON;

/// A finite symmetric tridiagonal matrix.
#[derive(Clone, Debug)]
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
        let (before, after) = ([0.0].iter().chain(&self.beside), self.beside.iter().chain(&[0.0]));
        let discs = self.diagonal.iter().zip(before.zip(after).map(|(a, b)| a.abs() + b.abs()));
        discs.fold((f64::MAX, f64::MIN), |(low, high), (d, radius)| (low.min(d - radius), high.max(d + radius)))
    }

    fn scale(&self) -> f64 {
        binary_scale(largest_magnitude(&self.diagonal).max(largest_magnitude(&self.beside)))
    }

    /// For each point, the number of eigenvalues below it, in O(N) operations.
    pub(crate) fn count_below(&self, points: &[f64]) -> Vec<usize> {
        let scale = self.scale();
        let sturm = Sturm::new(&self.diagonal, &self.beside, scale);
        let points: Vec<f64> = points.iter().map(|x| (x / scale).clamp(-REACH, REACH)).collect();
        points.par_chunks(32).flat_map_iter(|points| sturm.probe(points)).map(|probe| probe.below).collect()
    }

    /// All eigenvalues in ascending order, to a few ε times the norm.
    pub(crate) fn eigenvalues(&self) -> Vec<f64> {
        let (size, scale) = (self.diagonal.len(), self.scale());
        let mut values = self.diagonal.clone();
        let mut start = 0;
        for end in (1..=size).filter(|&end| end == size || self.beside[end - 1].abs() <= 0.1 * TOLERANCE * scale) {
            if end - start > 1 {
                let sturm = Sturm::new(&self.diagonal[start..end], &self.beside[start..end - 1], scale);
                let ends = sturm.probe(&[-REACH, REACH]);
                let found = solve(&sturm, vec![Search::Several(ends[0], ends[1])], end - start >= 256);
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
    Several(Probe, Probe),
    /// One eigenvalue, above the probe, whose exponent is the unit of the bracket's values.
    One(Probe, Bracket),
}

impl Search {
    fn between(low: Probe, high: Probe) -> Option<Self> {
        match high.below - low.below {
            0 => None,
            1 => Some(Self::One(low, Bracket::new((low.x, signed_value(low, low)), (high.x, signed_value(high, low))))),
            _ => Some(Self::Several(low, high)),
        }
    }

    /// The next point to probe; or `None`, once the eigenvalues have been added to `found`.
    fn next(&self, found: &mut Vec<f64>) -> Option<f64> {
        let (next, root, copies) = match self {
            Self::One(_, bracket) => (bracket.next(TOLERANCE), bracket.root(), 1),
            Self::Several(low, high) => {
                let middle = low.x.midpoint(high.x);
                let open = high.x - low.x > 2.0 * TOLERANCE && low.x < middle && middle < high.x;
                (open.then_some(middle), middle, high.below - low.below)
            }
        };
        if next.is_none() {
            found.extend(std::iter::repeat_n(root, copies));
        }
        next
    }
}

/// The determinant at `probe` in the units of `low`, negative below the eigenvalue that follows `low`.
fn signed_value(probe: Probe, low: Probe) -> f64 {
    let power = f64::from_bits(((probe.exponent - low.exponent).clamp(-400, 400) + 1023).cast_unsigned() << 52);
    // An exact zero may be the neighbouring eigenvalue, so it must not end the search.
    let size = probe.mantissa.max(1e-100) * power;
    if probe.below <= low.below { -size } else { size }
}

/// The eigenvalues of all `searches`, in any order.
fn solve(sturm: &Sturm, mut searches: Vec<Search>, shared: bool) -> Vec<f64> {
    let mut found = Vec::new();
    while !searches.is_empty() {
        if shared && searches.len() > 192 {
            let others = searches.split_off(searches.len() / 2);
            let halves = rayon::join(|| solve(sturm, searches, shared), || solve(sturm, others, shared));
            return [found, halves.0, halves.1].concat();
        }
        let mut points = Vec::with_capacity(searches.len());
        searches.retain(|search| search.next(&mut found).map(|x| points.push(x)).is_some());
        let mut added = Vec::new();
        for (search, probe) in searches.iter_mut().zip(sturm.probe(&points)) {
            match search {
                Search::One(low, bracket) => bracket.update(probe.x, signed_value(probe, *low)),
                &mut Search::Several(low, high) => {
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
