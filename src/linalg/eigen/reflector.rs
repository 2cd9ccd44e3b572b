//! One step of a bulge chase, on `B` columns of the band.
//!
//! The step sees a symmetric B × B block on the diagonal and a full one below it. Every loop takes four columns at a
//! time, so that each vector it loads serves four products. Every length is a multiple of the number of lanes.

use std::array;

use pulp::Simd;

use super::householder::Reflection;
use crate::linalg::Real;

/// The reflection I − τvvᵀ of `B` consecutive rows and columns.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Reflector<T, const B: usize> {
    v: [T; B],
    tau: T,
}

/// Each of the first four values, repeated across a register.
#[inline(always)]
fn splat<T: Real, S: Simd>(simd: S, values: &[T]) -> [T::Vector<S>; 4] {
    [T::splat(simd, values[0]), T::splat(simd, values[1]), T::splat(simd, values[2]), T::splat(simd, values[3])]
}

#[inline(always)]
fn dot<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let mut sums = [T::splat(simd, T::zero()); 2];
    for (i, (&a, &b)) in T::vectors::<S>(a).iter().zip(T::vectors::<S>(b)).enumerate() {
        sums[i % 2] = T::times_plus(simd, a, b, sums[i % 2]);
    }
    T::total(simd, T::plus(simd, sums[0], sums[1]))
}

/// `target = own·target + factor·source`.
#[inline(always)]
fn blend<T: Real, S: Simd>(simd: S, own: T, target: &mut [T], factor: T, source: &[T]) {
    let (own, factor) = (T::splat(simd, own), T::splat(simd, factor));
    for (target, &source) in T::vectors_mut::<S>(target).iter_mut().zip(T::vectors::<S>(source)) {
        *target = T::times_plus(simd, factor, source, T::times(simd, own, *target));
    }
}

/// `target += Σ factorₖ·columnₖ`.
#[inline(always)]
fn add_columns<T: Real, S: Simd>(simd: S, target: &mut [T], columns: &[&mut [T]; 4], factors: &[T]) {
    let factors = splat(simd, factors);
    for (i, target) in T::vectors_mut::<S>(target).iter_mut().enumerate() {
        let mut sum = T::times(simd, factors[0], T::vectors::<S>(columns[0])[i]);
        for k in 1..4 {
            sum = T::times_plus(simd, factors[k], T::vectors::<S>(columns[k])[i], sum);
        }
        *target = T::plus(simd, *target, sum);
    }
}

/// Writes four registers, whose lanes add up to `columnₖ · vector`.
#[inline(always)]
fn dot_columns<T: Real, S: Simd>(simd: S, parts: &mut [T::Vector<S>], columns: &[&mut [T]; 4], vector: &[T]) {
    let mut sums = [T::splat(simd, T::zero()); 4];
    for (i, &vector) in T::vectors::<S>(vector).iter().enumerate() {
        for k in 0..4 {
            sums[k] = T::times_plus(simd, vector, T::vectors::<S>(columns[k])[i], sums[k]);
        }
    }
    parts[..4].copy_from_slice(&sums);
}

/// The sum of the lanes of each register. Adding neighbours, again and again, compiles to a few shuffles a register.
#[inline(always)]
fn totals<T: Real, S: Simd, const B: usize>(registers: [T::Vector<S>; B]) -> [T; B] {
    #[inline(always)]
    fn halved<T: Real, S: Simd, const B: usize>(registers: [T::Vector<S>; B], lanes: usize) -> [T::Vector<S>; B] {
        if lanes == 0 {
            return registers;
        }
        let mut halved = registers;
        let (pairs, _) = bytemuck::cast_slice::<_, T>(&registers).as_chunks::<2>();
        let sums: &mut [T] = bytemuck::cast_slice_mut(&mut halved);
        for (sum, pair) in sums[..B * lanes].iter_mut().zip(pairs) {
            *sum = pair[0] + pair[1];
        }
        halved
    }

    // No register has more than 16 lanes.
    let lanes = T::lanes::<S>();
    let registers = halved::<T, S, B>(registers, lanes / 2);
    let registers = halved::<T, S, B>(registers, lanes / 4);
    let registers = halved::<T, S, B>(registers, lanes / 8);
    let registers = halved::<T, S, B>(registers, lanes / 16);
    *bytemuck::cast_slice::<_, T>(&registers).first_chunk().expect("a register has a lane")
}

/// The matrix whose column k is `factors[k]` times `vector`.
#[derive(Clone, Copy)]
struct Outer<'a, T> {
    vector: &'a [T],
    factors: &'a [T],
}

/// `columns += first + second`.
#[inline(always)]
fn add_rank_two<T: Real, S: Simd>(simd: S, columns: &mut [&mut [T]; 4], first: Outer<T>, second: Outer<T>) {
    let first_factors = splat(simd, first.factors);
    let second_factors = splat(simd, second.factors);
    for (i, (&a, &b)) in T::vectors::<S>(first.vector).iter().zip(T::vectors::<S>(second.vector)).enumerate() {
        for (k, column) in columns.iter_mut().enumerate() {
            let entry = &mut T::vectors_mut::<S>(column)[i];
            *entry = T::times_plus(simd, a, first_factors[k], T::times_plus(simd, b, second_factors[k], *entry));
        }
    }
}

impl<T: Real, const B: usize> Reflector<T, B> {
    /// Stored entries in a column: `B` above the diagonal, so that a block on it is kept whole, and room for the bulges
    /// below. The one more aligns the entries of a row alike.
    pub(super) const HEIGHT: usize = 3 * B + 1;

    pub(super) fn identity() -> Self {
        Self { v: [T::zero(); B], tau: T::zero() }
    }

    /// Where an entry is stored, with row and column counted from the step's first column.
    #[inline(always)]
    const fn at(row: usize, column: usize) -> usize {
        column * (Self::HEIGHT - 1) + B + row
    }

    /// `length` rows from `top`, of the four columns from `first`.
    #[inline(always)]
    fn four(entries: &mut [T], first: usize, top: usize, length: usize) -> [&mut [T]; 4] {
        let (a, rest) = entries[Self::at(top, first)..].split_at_mut(Self::HEIGHT - 1);
        let (b, rest) = rest.split_at_mut(Self::HEIGHT - 1);
        let (c, d) = rest.split_at_mut(Self::HEIGHT - 1);
        [&mut a[..length], &mut b[..length], &mut c[..length], &mut d[..length]]
    }

    /// Reflects `column` onto its first entry.
    #[inline(always)]
    pub(super) fn annihilate<S: Simd>(simd: S, column: &mut [T]) -> Self {
        // Whole registers are written throughout. A load that follows the store of a single lane has to wait for it.
        let first_axis: [T; B] = array::from_fn(|i| if i == 0 { T::one() } else { T::zero() });
        let head = column[0];
        let mut v: [T; B] = *column.first_chunk().expect("the column has B entries");
        blend(simd, T::one(), &mut v, -head, &first_axis);
        let Reflection { tau, image, factor } = Reflection::new(head, dot(simd, &v, &v));

        blend(simd, factor, &mut v, T::one(), &first_axis);
        blend(simd, T::zero(), column, image, &first_axis);
        Self { v, tau }
    }

    /// Reflects the symmetric block D on both sides: D + vwᵀ + wvᵀ, with w = −τDv + ½τ²(vᵀDv)v.
    #[inline(always)]
    pub(super) fn reflect_diagonal_block<S: Simd>(&self, simd: S, entries: &mut [T]) {
        let v = &self.v;

        // The block has moved on by one since the last sweep, so the top of its last column is stale.
        for j in 0..B - 1 {
            entries[Self::at(j, B - 1)] = entries[Self::at(B - 1, j)];
        }

        let mut w = [T::zero(); B];
        for j in (0..B).step_by(4) {
            add_columns(simd, &mut w, &Self::four(entries, j, 0, B), &v[j..]);
        }
        let correction = T::narrow(0.5) * self.tau * self.tau * dot(simd, &w, v);
        blend(simd, -self.tau, &mut w, correction, v);

        for j in (0..B).step_by(4) {
            let vw = Outer { vector: v, factors: &w[j..] };
            let wv = Outer { vector: &w, factors: &v[j..] };
            add_rank_two(simd, &mut Self::four(entries, j, 0, B), vw, wv);
        }
    }

    /// Reflects the block below the diagonal one from the right, clears its first column from the left, and returns
    /// the reflection that did so.
    ///
    /// With I − τ′uuᵀ for that reflection, the block C becomes C + yvᵀ + uzᵀ, where y = −τCv and z = −τ′(Cᵀu + (uᵀy)v).
    #[inline(always)]
    pub(super) fn push_bulge<S: Simd>(&self, simd: S, entries: &mut [T]) -> Self {
        let mut y = [T::zero(); B];
        for j in (0..B).step_by(4) {
            add_columns(simd, &mut y, &Self::four(entries, j, B, B), &self.v[j..]);
        }
        y.iter_mut().for_each(|entry| *entry *= -self.tau);

        // The first column of C + yvᵀ, since v₀ = 1.
        let mut first = y;
        blend(simd, T::one(), &mut first, T::one(), &entries[Self::at(B, 0)..][..B]);
        let next = Self::annihilate(simd, &mut first);

        let mut parts = [T::splat(simd, T::zero()); B];
        for j in (0..B).step_by(4) {
            dot_columns(simd, &mut parts[j..], &Self::four(entries, j, B, B), &next.v);
        }
        let mut z = totals::<T, S, B>(parts);
        blend(simd, -next.tau, &mut z, -next.tau * dot(simd, &next.v, &y), &self.v);

        for j in (0..B).step_by(4) {
            let yv = Outer { vector: &y, factors: &self.v[j..] };
            let uz = Outer { vector: &next.v, factors: &z[j..] };
            add_rank_two(simd, &mut Self::four(entries, j, B, B), yv, uz);
        }
        entries[Self::at(B, 0)..][..B].copy_from_slice(&first);
        next
    }
}
