//! One step of a bulge chase, on `B` columns of the band.
//!
//! The step sees a symmetric B × B block on the diagonal and a full one below it. Every loop takes four columns at a
//! time, so that each vector it loads serves four products.

use std::array;

use pulp::Simd;

use super::householder::Reflection;

/// Zeros kept above the diagonal of each column, so that a whole vector can be read across it.
pub(super) const MARGIN: usize = 8;

/// The reflection I − τvvᵀ of `B` consecutive rows and columns.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Reflector<const B: usize> {
    v: [f64; B],
    tau: f64,
}

/// The values as vector registers. Every length here is a multiple of the number of lanes.
#[inline(always)]
fn lanes<S: Simd>(values: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

#[inline(always)]
fn lanes_mut<S: Simd>(values: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

/// Each of the first four values, repeated across a register.
#[inline(always)]
fn splat<S: Simd>(simd: S, values: &[f64]) -> [S::f64s; 4] {
    [simd.splat_f64s(values[0]), simd.splat_f64s(values[1]), simd.splat_f64s(values[2]), simd.splat_f64s(values[3])]
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [simd.splat_f64s(0.0); 2];
    for (i, (&a, &b)) in lanes::<S>(a).iter().zip(lanes::<S>(b)).enumerate() {
        sums[i % 2] = simd.mul_add_e_f64s(a, b, sums[i % 2]);
    }
    simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]))
}

/// `target = own·target + factor·source`.
#[inline(always)]
fn blend<S: Simd>(simd: S, own: f64, target: &mut [f64], factor: f64, source: &[f64]) {
    let (own, factor) = (simd.splat_f64s(own), simd.splat_f64s(factor));
    for (target, &source) in lanes_mut::<S>(target).iter_mut().zip(lanes::<S>(source)) {
        *target = simd.mul_add_e_f64s(factor, source, simd.mul_f64s(own, *target));
    }
}

/// `target += Σ factorₖ·columnₖ`.
#[inline(always)]
fn add_columns<S: Simd>(simd: S, target: &mut [f64], columns: &[&mut [f64]; 4], factors: &[f64]) {
    let factors = splat(simd, factors);
    for (i, target) in lanes_mut::<S>(target).iter_mut().enumerate() {
        let mut sum = simd.mul_f64s(factors[0], lanes::<S>(columns[0])[i]);
        for k in 1..4 {
            sum = simd.mul_add_e_f64s(factors[k], lanes::<S>(columns[k])[i], sum);
        }
        *target = simd.add_f64s(*target, sum);
    }
}

/// `productsₖ = columnₖ · vector`.
#[inline(always)]
fn dot_columns<S: Simd>(simd: S, products: &mut [f64], columns: &[&mut [f64]; 4], vector: &[f64]) {
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (i, &vector) in lanes::<S>(vector).iter().enumerate() {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(vector, lanes::<S>(columns[k])[i], sums[k]);
        }
    }
    // Lane by lane across the four sums, which compiles to a transposition and vector additions.
    let sums: &[f64] = bytemuck::cast_slice(&sums);
    let mut totals = [0.0; 4];
    for lane in 0..S::F64_LANES {
        totals = array::from_fn(|k| totals[k] + sums[k * S::F64_LANES + lane]);
    }
    products[..4].copy_from_slice(&totals);
}

/// The matrix whose column k is `factors[k]` times `vector`.
#[derive(Clone, Copy)]
struct Outer<'a> {
    vector: &'a [f64],
    factors: &'a [f64],
}

/// `columns += first + second`.
#[inline(always)]
fn add_rank_two<S: Simd>(simd: S, columns: &mut [&mut [f64]; 4], first: Outer, second: Outer) {
    let first_factors = splat(simd, first.factors);
    let second_factors = splat(simd, second.factors);
    for (i, (&a, &b)) in lanes::<S>(first.vector).iter().zip(lanes::<S>(second.vector)).enumerate() {
        for (k, column) in columns.iter_mut().enumerate() {
            let entry = &mut lanes_mut::<S>(column)[i];
            *entry = simd.mul_add_e_f64s(a, first_factors[k], simd.mul_add_e_f64s(b, second_factors[k], *entry));
        }
    }
}

impl<const B: usize> Reflector<B> {
    pub(super) const IDENTITY: Self = Self { v: [0.0; B], tau: 0.0 };
    /// Stored entries in a column. One more than a multiple of 8, so that the entries of a row are aligned alike.
    pub(super) const HEIGHT: usize = MARGIN + 2 * B + 1;

    /// Where an entry is stored, with row and column counted from the step's first column.
    #[inline(always)]
    const fn at(row: usize, column: usize) -> usize {
        column * (Self::HEIGHT - 1) + MARGIN + row
    }

    /// `length` rows from `top`, of the four columns from `first`.
    #[inline(always)]
    fn four(entries: &mut [f64], first: usize, top: usize, length: usize) -> [&mut [f64]; 4] {
        let (a, rest) = entries[Self::at(top, first)..].split_at_mut(Self::HEIGHT - 1);
        let (b, rest) = rest.split_at_mut(Self::HEIGHT - 1);
        let (c, d) = rest.split_at_mut(Self::HEIGHT - 1);
        [&mut a[..length], &mut b[..length], &mut c[..length], &mut d[..length]]
    }

    /// Reflects `column` onto its first entry.
    #[inline(always)]
    pub(super) fn annihilate<S: Simd>(simd: S, column: &mut [f64]) -> Self {
        let is_first = |i: usize| f64::from(i == 0);
        let mut v: [f64; B] = array::from_fn(|i| column[i] * (1.0 - is_first(i)));
        let Reflection { tau, image, factor } = Reflection::new(column[0], dot(simd, &v, &v));
        blend(simd, factor, &mut v, 1.0, &array::from_fn::<_, B, _>(is_first));

        column.fill(0.0);
        column[0] = image;
        Self { v, tau }
    }

    /// Reflects the symmetric block D on both sides: D + vwᵀ + wvᵀ, with w = −τDv + ½τ²(vᵀDv)v.
    #[inline(always)]
    pub(super) fn reflect_diagonal_block<S: Simd>(&self, simd: S, entries: &mut [f64]) {
        let v = &self.v;

        // Dv is `w + transposed`, the products with the lower triangle and with its transpose. Both include the
        // diagonal, so `w` starts from minus the diagonal's part.
        let mut transposed = [0.0; B];
        let mut w: [f64; B] = array::from_fn(|j| -entries[Self::at(j, j)] * v[j]);
        for j in (0..B).step_by(4) {
            let top = j - j % S::F64_LANES;
            let columns = Self::four(entries, j, top, B - top);
            add_columns(simd, &mut w[top..], &columns, &v[j..]);
            dot_columns(simd, &mut transposed[j..], &columns, &v[top..]);
        }

        blend(simd, -self.tau, &mut w, -self.tau, &transposed);
        let correction = -0.5 * self.tau * dot(simd, &w, v);
        blend(simd, 1.0, &mut w, correction, v);

        for j in (0..B).step_by(4) {
            let top = j - j % S::F64_LANES;
            let vw = Outer { vector: &v[top..], factors: &w[j..] };
            let wv = Outer { vector: &w[top..], factors: &v[j..] };
            add_rank_two(simd, &mut Self::four(entries, j, top, B - top), vw, wv);

            // Whole registers reach above the diagonal, so the margin must be cleared again.
            for j in j..j + 4 {
                entries[Self::at(j, j) - MARGIN..][..MARGIN].fill(0.0);
            }
        }
    }

    /// Reflects the block below the diagonal one from the right, clears its first column from the left, and returns
    /// the reflection that did so.
    ///
    /// With I − τ′uuᵀ for that reflection, the block C becomes C + yvᵀ + uzᵀ, where y = −τCv and z = −τ′(Cᵀu + (uᵀy)v).
    #[inline(always)]
    pub(super) fn push_bulge<S: Simd>(&self, simd: S, entries: &mut [f64]) -> Self {
        let mut y = [0.0; B];
        for j in (0..B).step_by(4) {
            add_columns(simd, &mut y, &Self::four(entries, j, B, B), &self.v[j..]);
        }
        y.iter_mut().for_each(|entry| *entry *= -self.tau);

        // The first column of C + yvᵀ, since v₀ = 1.
        let mut first = y;
        blend(simd, 1.0, &mut first, 1.0, &entries[Self::at(B, 0)..][..B]);
        let next = Self::annihilate(simd, &mut first);

        let mut z = [0.0; B];
        for j in (0..B).step_by(4) {
            dot_columns(simd, &mut z[j..], &Self::four(entries, j, B, B), &next.v);
        }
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
