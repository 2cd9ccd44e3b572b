//! The three-term recurrence at many points at once.

use ndarray::{Array, ArrayRef, Dimension};

use crate::linalg::{add_scaled, vectorized};

/// The polynomials at a set of points, one degree after another, each point with a factor of its own.
pub(crate) struct Basis<'a> {
    x: &'a [f64],
    degree: usize,
    previous: Vec<f64>,
    current: Vec<f64>,
}

impl<'a> Basis<'a> {
    pub(crate) fn new(x: &'a [f64], factors: Vec<f64>) -> Self {
        Self { x, degree: 0, previous: vec![0.0; x.len()], current: factors }
    }

    pub(crate) fn current(&self) -> &[f64] {
        &self.current
    }

    /// Goes from hₖ to hₖ₊₁.
    pub(crate) fn advance(&mut self) {
        self.step((self.degree as f64).sqrt(), ((self.degree + 1) as f64).sqrt().recip());
    }

    /// Goes from Heₖ to Heₖ₊₁.
    pub(super) fn advance_plain(&mut self) {
        self.step(self.degree as f64, 1.0);
    }

    /// next = (x·current − back·previous)·forth, written over the previous values.
    fn step(&mut self, back: f64, forth: f64) {
        let points = self.previous.iter_mut().zip(&self.current).zip(self.x);
        vectorized(
            #[inline(always)]
            move || points.for_each(|((older, current), x)| *older = (x * current - back * *older) * forth),
        );
        std::mem::swap(&mut self.previous, &mut self.current);
        self.degree += 1;
    }

    /// Σ cₖhₖ at each point.
    pub(super) fn sum(mut self, coefficients: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.x.len()];
        for &coefficient in coefficients {
            add_scaled(&mut sums, coefficient, &self.current);
            self.advance();
        }
        sums
    }
}

/// Maps an array through `fast`, a block at a time, and through `careful` wherever that overflows.
pub(super) fn map_array<D: Dimension>(
    points: &ArrayRef<f64, D>,
    fast: impl Fn(Basis) -> Vec<f64>,
    careful: impl Fn(f64) -> f64,
) -> Array<f64, D> {
    /// This many points go through all the degrees together, so that their values stay in the cache.
    const BLOCK: usize = 512;

    let mut values = points.as_standard_layout().into_owned();
    for block in values.as_slice_mut().expect("the array is row-major").chunks_mut(BLOCK) {
        let results = fast(Basis::new(block, vec![1.0; block.len()]));
        for (x, result) in block.iter_mut().zip(results) {
            *x = if result.is_finite() && !x.is_nan() { result } else { careful(*x) };
        }
    }
    values
}
