//! Stage 2: from a band to a tridiagonal matrix, by chasing bulges.
//!
//! Sweep s reflects column s onto the subdiagonal. That fills in a block further down, whose first column is reflected
//! away in turn, and so on to the end of the band, `B` columns a step. Step k of sweep s touches only the columns
//! s + 1 + kB and the `B − 1` after it, so it may run once the previous sweep has finished its step k + 1. Groups of
//! sweeps travel together, which keeps their columns in the cache, and threads follow each other down the band.

use std::sync::atomic::{AtomicUsize, Ordering};

use pulp::{Arch, Simd, WithSimd};

use super::Tridiagonal;
use super::householder::Reflection;

/// Sweeps that travel together.
const GROUP: usize = 8;
/// Zeros kept above the diagonal, so that a whole vector can be read across it.
const MARGIN: usize = 8;

/// The lower half of a symmetric band matrix, with room for the bulges and zero columns past the end.
pub(super) struct Band<const B: usize> {
    size: usize,
    entries: Vec<f64>,
}

impl<const B: usize> Band<B> {
    /// Stored entries in a column. One more than a multiple of 8, so that the entries of a row are aligned alike.
    const HEIGHT: usize = MARGIN + 2 * B + 1;

    pub(super) fn zeros(size: usize) -> Self {
        Self { size, entries: vec![0.0; (size + B + 1) * Self::HEIGHT] }
    }

    /// A column, from its diagonal entry down.
    pub(super) fn column_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.entries[index * Self::HEIGHT..][MARGIN..Self::HEIGHT]
    }

    pub(super) fn tridiagonalize(mut self) -> Tridiagonal {
        let groups = (self.size - 1).div_ceil(GROUP);
        let chase = Chase::<B> {
            size: self.size,
            entries: self.entries.as_mut_ptr(),
            claimed: AtomicUsize::new(0),
            finished: (0..groups).map(|_| Steps(AtomicUsize::new(0))).collect(),
        };
        // A group spans about 2·GROUP steps, and a thread is of use only if there is room for it on the band.
        let helpers = (self.size / (2 * GROUP * B)).min(rayon::current_num_threads() - 1);
        rayon::in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| Arch::new().dispatch(&chase));
            }
            Arch::new().dispatch(&chase);
        });
        let diagonal = (0..self.size).map(|j| self.column_mut(j)[0]).collect();
        let beside = (0..self.size - 1).map(|j| self.column_mut(j)[1]).collect();
        Tridiagonal::new(diagonal, beside)
    }
}

/// How many steps the last sweep of a group has finished, on a cache line of its own.
#[repr(align(64))]
struct Steps(AtomicUsize);

struct Chase<const B: usize> {
    size: usize,
    entries: *mut f64,
    /// Groups are claimed in order, so a thread only ever waits for one that is running.
    claimed: AtomicUsize,
    finished: Vec<Steps>,
}

// SAFETY: threads reach `entries` only through `columns`, whose callers hold disjoint ranges.
unsafe impl<const B: usize> Sync for Chase<B> {}

impl<const B: usize> Chase<B> {
    /// The stored entries of `count` columns.
    ///
    /// # Safety
    ///
    /// Nothing else may use these columns while the slice lives.
    #[allow(clippy::mut_from_ref)]
    #[inline(always)]
    unsafe fn columns(&self, first: usize, count: usize) -> &mut [f64] {
        assert!(first + count <= self.size + B + 1);
        let height = Band::<B>::HEIGHT;
        // SAFETY: the range is inside the band, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.entries.add(first * height), count * height) }
    }

    #[inline(always)]
    fn wait_for(&self, group: usize, steps: usize) {
        let mut spins = 0;
        while self.finished[group].0.load(Ordering::Acquire) < steps {
            spins += 1;
            if spins < 1000 { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }

    #[inline(always)]
    fn run_group<S: Simd>(&self, simd: S, group: usize) {
        let first = group * GROUP;
        let sweeps = GROUP.min(self.size - 1 - first);
        let mut reflectors = [Reflector::<B> { v: [0.0; B], tau: 0.0 }; GROUP];
        for tick in 0..(self.size - 1 - first).div_ceil(B) + sweeps {
            if group > 0 {
                self.wait_for(group - 1, tick + 2);
            }
            for (lag, reflector) in reflectors.iter_mut().enumerate().take(sweeps.min(tick + 1)) {
                let (sweep, step) = (first + lag, tick - lag);
                let column = sweep + 1 + step * B;
                if step == 0 {
                    // SAFETY: the previous sweep is past this column, and later ones start beyond it.
                    let entries = unsafe { self.columns(sweep, 1) };
                    *reflector = Reflector::annihilate(&mut entries[MARGIN + 1..][..B]);
                }
                if column < self.size {
                    // SAFETY: the previous sweep has finished step `step + 1`, the last that meets these columns.
                    // The next one follows on this thread, or waits until `finished` says that this step is done.
                    let entries = unsafe { self.columns(column, B) };
                    reflector.reflect_diagonal_block(simd, entries);
                    *reflector = reflector.push_bulge(simd, entries);
                }
            }
            self.finished[group].0.store((tick + 2).saturating_sub(sweeps), Ordering::Release);
        }
        self.finished[group].0.store(usize::MAX, Ordering::Release);
    }
}

impl<const B: usize> WithSimd for &Chase<B> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        loop {
            let group = self.claimed.fetch_add(1, Ordering::Relaxed);
            if group >= self.finished.len() {
                return;
            }
            self.run_group(simd, group);
        }
    }
}

/// The reflection I − τvvᵀ of `B` consecutive rows and columns.
#[derive(Clone, Copy)]
struct Reflector<const B: usize> {
    v: [f64; B],
    tau: f64,
}

#[inline(always)]
fn lanes<S: Simd>(values: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

#[inline(always)]
fn lanes_mut<S: Simd>(values: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [simd.splat_f64s(0.0); 2];
    for (i, (&a, &b)) in lanes::<S>(a).iter().zip(lanes::<S>(b)).enumerate() {
        sums[i % 2] = simd.mul_add_e_f64s(a, b, sums[i % 2]);
    }
    simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]))
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, target: &mut [f64], factor: f64, source: &[f64]) {
    let factor = simd.splat_f64s(factor);
    for (target, &source) in lanes_mut::<S>(target).iter_mut().zip(lanes::<S>(source)) {
        *target = simd.mul_add_e_f64s(factor, source, *target);
    }
}

impl<const B: usize> Reflector<B> {
    /// Where row `row` of column `column` is stored, both counted from the first of a step's columns.
    #[inline(always)]
    const fn at(row: usize, column: usize) -> usize {
        column * (Band::<B>::HEIGHT - 1) + MARGIN + row
    }

    /// Reflects `column` onto its first entry.
    #[inline(always)]
    fn annihilate(column: &mut [f64]) -> Self {
        let mut v = [0.0; B];
        v[1..].copy_from_slice(&column[1..B]);
        let rest = v.as_chunks::<8>().0.iter().fold([0.0; 8], |sums, v| std::array::from_fn(|i| sums[i] + v[i] * v[i]));
        let Reflection { tau, image, factor } = Reflection::new(column[0], rest.iter().sum());
        v.iter_mut().for_each(|entry| *entry *= factor);
        v[0] = 1.0;
        column.fill(0.0);
        column[0] = image;
        Self { v, tau }
    }

    /// Reflects the symmetric block D on both sides: D − vwᵀ − wvᵀ, with w = τDv − ½τ²(vᵀDv)v.
    #[inline(always)]
    fn reflect_diagonal_block<S: Simd>(&self, simd: S, entries: &mut [f64]) {
        let (v, mut w, mut transposed) = (&self.v, [0.0; B], [0.0; B]);
        for top in (0..B).step_by(MARGIN) {
            for j in top..top + MARGIN {
                let column = &entries[Self::at(top, j)..Self::at(B, j)];
                add_scaled(simd, &mut w[top..], v[j], column);
                transposed[j] = dot(simd, column, &v[top..]) - column[j - top] * v[j];
            }
        }
        for (w, transposed) in w.iter_mut().zip(transposed) {
            *w = self.tau * (*w + transposed);
        }
        let correction = -0.5 * self.tau * dot(simd, &w, v);
        add_scaled(simd, &mut w, correction, v);
        for top in (0..B).step_by(MARGIN) {
            for j in top..top + MARGIN {
                let column = &mut entries[Self::at(top, j)..Self::at(B, j)];
                let (vj, wj) = (simd.splat_f64s(-v[j]), simd.splat_f64s(-w[j]));
                let sides = lanes::<S>(&v[top..]).iter().zip(lanes::<S>(&w[top..]));
                for (entry, (&v, &w)) in lanes_mut::<S>(column).iter_mut().zip(sides) {
                    *entry = simd.mul_add_e_f64s(v, wj, simd.mul_add_e_f64s(w, vj, *entry));
                }
                entries[Self::at(j, j) - MARGIN..][..MARGIN].fill(0.0);
            }
        }
    }

    /// Reflects the block below the diagonal one from the right, clears its first column from the left, and returns
    /// the reflection that did so.
    #[inline(always)]
    fn push_bulge<S: Simd>(&self, simd: S, entries: &mut [f64]) -> Self {
        let mut image = [0.0; B];
        for j in 0..B {
            add_scaled(simd, &mut image, -self.tau * self.v[j], &entries[Self::at(B, j)..][..B]);
        }
        let first = &mut entries[Self::at(B, 0)..][..B];
        add_scaled(simd, first, 1.0, &image);
        let next = Self::annihilate(first);
        let overlap = dot(simd, &next.v, &image);
        let mut weights = [0.0; B];
        for j in 1..B {
            weights[j] = -next.tau * (dot(simd, &next.v, &entries[Self::at(B, j)..][..B]) + overlap * self.v[j]);
        }
        for j in 1..B {
            let (right, left) = (simd.splat_f64s(self.v[j]), simd.splat_f64s(weights[j]));
            let sides = lanes::<S>(&image).iter().zip(lanes::<S>(&next.v));
            for (entry, (&image, &u)) in lanes_mut::<S>(&mut entries[Self::at(B, j)..][..B]).iter_mut().zip(sides) {
                *entry = simd.mul_add_e_f64s(u, left, simd.mul_add_e_f64s(image, right, *entry));
            }
        }
        next
    }
}
