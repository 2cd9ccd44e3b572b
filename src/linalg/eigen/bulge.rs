//! Stage 2: from a band to a tridiagonal matrix, by chasing bulges.
//!
//! Sweep s reflects column s onto the subdiagonal. That fills in a block further down, whose first column is reflected
//! away in turn, and so on to the end of the band, `B` columns a step. Step k of sweep s touches only the columns
//! s + 1 + kB and the `B − 1` after it, so it may run once the previous sweep has finished its step k + 1. Groups of
//! sweeps travel together, which keeps their columns in the cache, and threads follow each other down the band.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use pulp::{Arch, Simd, WithSimd};

use super::Tridiagonal;
use super::reflector::Reflector;
use crate::linalg::Real;

/// Sweeps that travel together.
const GROUP: usize = 8;
/// How often a waiting thread looks at the group ahead before it starts to yield its core.
const SPINS: usize = 1000;
/// A longer wait is a stall: a step takes far less, so the thread ahead must have lost its core.
const STALL: Duration = Duration::from_micros(500);
/// A helper thread leaves after this many stalls, and one more for every [`GROUPS_PER_STALL`] groups.
const LEAST_PATIENCE: usize = 3;
/// A long chase meets more stalls by chance, so it is allowed more.
const GROUPS_PER_STALL: usize = 64;

/// A symmetric band matrix, with room for the bulges and zero columns past the end.
pub(super) struct Band<T, const B: usize> {
    size: usize,
    entries: Vec<T>,
}

impl<T: Real, const B: usize> Band<T, B> {
    const HEIGHT: usize = Reflector::<T, B>::HEIGHT;

    pub(super) fn zeros(size: usize) -> Self {
        Self { size, entries: vec![T::zero(); (size + B + 1) * Self::HEIGHT] }
    }

    /// A column, from its diagonal entry down.
    pub(super) fn column_mut(&mut self, index: usize) -> &mut [T] {
        &mut self.entries[index * Self::HEIGHT..][B..Self::HEIGHT]
    }

    pub(super) fn tridiagonalize(mut self) -> Tridiagonal {
        for column in 0..self.size {
            for distance in 1..B {
                self.entries[(column + distance) * Self::HEIGHT + B - distance] = self.column_mut(column)[distance];
            }
        }

        let groups = (self.size - 1).div_ceil(GROUP);
        let chase = Chase::<T, B> {
            size: self.size,
            entries: self.entries.as_mut_ptr(),
            claimed: AtomicUsize::new(0),
            stalls: AtomicUsize::new(0),
            finished: (0..groups).map(|_| Steps(AtomicUsize::new(0))).collect(),
        };

        // A group spans about 2·GROUP steps, and a thread is of use only if there is room for it on the band.
        let helpers = (self.size / (2 * GROUP * B)).min(rayon::current_num_threads() - 1);
        let patience = LEAST_PATIENCE + groups / GROUPS_PER_STALL;
        rayon::in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| Arch::new().dispatch(Worker { chase: &chase, patience }));
            }
            Arch::new().dispatch(Worker { chase: &chase, patience: usize::MAX });
        });

        let diagonal = (0..self.size).map(|j| self.column_mut(j)[0].widen()).collect();
        let beside = (0..self.size - 1).map(|j| self.column_mut(j)[1].widen()).collect();
        Tridiagonal::new(diagonal, beside)
    }
}

/// How many steps the last sweep of a group has finished, on a cache line of its own.
#[repr(align(64))]
struct Steps(AtomicUsize);

struct Chase<T, const B: usize> {
    size: usize,
    entries: *mut T,
    /// Groups are claimed in order, so a thread only ever waits for one that is running.
    claimed: AtomicUsize,
    /// The number of waits longer than [`STALL`].
    stalls: AtomicUsize,
    finished: Vec<Steps>,
}

// SAFETY: threads reach `entries` only through `columns`, whose callers hold disjoint ranges.
unsafe impl<T: Real, const B: usize> Sync for Chase<T, B> {}

impl<T: Real, const B: usize> Chase<T, B> {
    /// The stored entries of `count` columns.
    ///
    /// # Safety
    ///
    /// Nothing else may use these columns while the slice lives.
    #[allow(clippy::mut_from_ref)]
    #[inline(always)]
    unsafe fn columns(&self, first: usize, count: usize) -> &mut [T] {
        assert!(first + count <= self.size + B + 1);
        let height = Band::<T, B>::HEIGHT;
        // SAFETY: the range is inside the band, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.entries.add(first * height), count * height) }
    }

    /// Waits until the last sweep of `group` has finished this many `steps`.
    #[inline(always)]
    fn wait_for(&self, group: usize, steps: usize) {
        let is_ready = || self.finished[group].0.load(Ordering::Acquire) >= steps;
        for _ in 0..SPINS {
            if is_ready() {
                return;
            }
            std::hint::spin_loop();
        }

        let start = Instant::now();
        while !is_ready() {
            std::thread::yield_now();
        }
        if start.elapsed() > STALL {
            self.stalls.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Runs the sweeps of one group. In each tick every sweep takes a step, one behind that of the sweep before it.
    #[inline(always)]
    fn run_group<S: Simd>(&self, simd: S, group: usize) {
        let first = group * GROUP;
        let sweeps = GROUP.min(self.size - 1 - first);
        let mut reflectors = [Reflector::<T, B>::identity(); GROUP];

        for tick in 0..(self.size - 1 - first).div_ceil(B) + sweeps {
            if group > 0 {
                self.wait_for(group - 1, tick + 2);
            }
            for (lag, reflector) in reflectors.iter_mut().enumerate().take(sweeps.min(tick + 1)) {
                let sweep = first + lag;
                let step = tick - lag;
                let column = sweep + 1 + step * B;
                if step == 0 {
                    // SAFETY: the previous sweep is past this column, and later ones start beyond it.
                    let entries = unsafe { self.columns(sweep, 1) };
                    *reflector = Reflector::annihilate(simd, &mut entries[B + 1..][..B]);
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

struct Worker<'a, T, const B: usize> {
    chase: &'a Chase<T, B>,
    /// The stalls after which this thread leaves. On a busy machine one thread is far faster than several in step.
    patience: usize,
}

impl<T: Real, const B: usize> WithSimd for Worker<'_, T, B> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        while self.chase.stalls.load(Ordering::Relaxed) < self.patience {
            let group = self.chase.claimed.fetch_add(1, Ordering::Relaxed);
            if group >= self.chase.finished.len() {
                return;
            }
            self.chase.run_group(simd, group);
        }
    }
}
