//! A symmetric matrix times a few vectors, in one pass over the lower triangle.
//!
//! The speed is that of memory. So each entry aᵢⱼ, once loaded, serves twice: yᵢ += aᵢⱼxⱼ and yⱼ += aᵢⱼxᵢ.
//! And as the eigensolver's matrix loses one column from call to call, odd sizes are read backwards: each pass then
//! begins with the columns that the one before has left in the cache.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::ArrayView2;
use pulp::{Arch, Simd, WithSimd};

use super::add_scaled;

/// Columns that share one pass over x and y.
const GROUP: usize = 4;
/// The least number of columns that repays a job of its own.
const PART_COLUMNS: usize = 128;
/// Each part has a vector of its own, so more parts than this would cost more to add up than they give.
const MAX_PARTS: usize = 32;

/// The products of a column-major symmetric matrix with the vectors that lie end to end in `x`.
///
/// How the sums are grouped depends on the size alone.
pub(crate) fn symmetric_times(matrix: ArrayView2<f64>, x: &[f64]) -> Vec<f64> {
    let step = 1 << (matrix.nrows() / PART_COLUMNS).clamp(1, MAX_PARTS).ilog2();
    let sums = vec![OnceLock::new(); step];

    let claimed = AtomicUsize::new(0);
    let work = || {
        while let Some(left) = step.checked_sub(claimed.fetch_add(1, Ordering::Relaxed) + 1) {
            let first = if runs_backwards(matrix) { left } else { step - 1 - left };
            sums[first].get_or_init(|| Arch::new().dispatch(Part { matrix, x, first, step }));
        }
    };
    // The calling thread works too. Outside the pool, a `join` would put it to sleep for each product.
    rayon::in_place_scope(|scope| {
        (1..step.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| work()));
        work();
    });

    let add = |mut total: Vec<f64>, part: Vec<f64>| {
        add_scaled(&mut total, 1.0, &part);
        total
    };
    sums.into_iter().filter_map(OnceLock::into_inner).reduce(add).expect("there is a part")
}

fn runs_backwards(matrix: ArrayView2<f64>) -> bool {
    matrix.nrows() % 2 == 1
}

/// The terms of every `step`-th group of columns, from the `first`. Such parts are all about equally large.
///
/// Groups are counted from the right, so that a column stays in its part from call to call.
#[derive(Clone, Copy)]
struct Part<'a, 'b> {
    matrix: ArrayView2<'a, f64>,
    x: &'b [f64],
    first: usize,
    step: usize,
}

impl Part<'_, '_> {
    /// Adds the terms of the `WIDTH` columns from `start`, and of their mirror images, to two products at a time.
    #[inline(always)]
    fn add_columns<S: Simd, const WIDTH: usize>(self, simd: S, start: usize, y: &mut [f64]) {
        let size = self.matrix.nrows();
        let columns: [&[f64]; WIDTH] =
            array::from_fn(|c| &self.matrix.column(start + c).to_slice().expect("columns are contiguous")[start..]);
        for (x, y) in self.x.chunks(2 * size).zip(y.chunks_mut(2 * size)) {
            let (x, second_x) = x.split_at(size);
            let (y, second_y) = y.split_at_mut(size);
            if second_x.is_empty() {
                add_terms(simd, columns, [&x[start..]], [&mut y[start..]]);
            } else {
                add_terms(simd, columns, [&x[start..], &second_x[start..]], [&mut y[start..], &mut second_y[start..]]);
            }
        }
    }
}

/// Adds the terms of some `columns` to `COUNT` products. All slices start at the top of the diagonal block.
#[inline(always)]
fn add_terms<S: Simd, const WIDTH: usize, const COUNT: usize>(
    simd: S,
    columns: [&[f64]; WIDTH],
    xs: [&[f64]; COUNT],
    mut ys: [&mut [f64]; COUNT],
) {
    // The rows below the diagonal block, a register at a time.
    let rows = xs[0].len();
    let (registers, left_over) = S::as_simd_f64s(&xs[0][WIDTH..]);
    let count = registers.len();
    let mut entries: [&[S::f64s]; WIDTH] = [&[]; WIDTH];
    let mut x_registers: [&[S::f64s]; COUNT] = [&[]; COUNT];
    let mut y_registers: [&mut [S::f64s]; COUNT] = array::from_fn(|_| &mut [] as &mut [_]);
    let mut sums = [[simd.splat_f64s(0.0); WIDTH]; COUNT];
    let mut weights = sums;
    for c in 0..WIDTH {
        entries[c] = &S::as_simd_f64s(&columns[c][WIDTH..]).0[..count];
    }
    for (v, y) in ys.iter_mut().enumerate() {
        x_registers[v] = &S::as_simd_f64s(&xs[v][WIDTH..]).0[..count];
        y_registers[v] = &mut S::as_mut_simd_f64s(&mut y[WIDTH..]).0[..count];
        for c in 0..WIDTH {
            weights[v][c] = simd.splat_f64s(xs[v][c]);
        }
    }

    for i in 0..count {
        let mut loaded = weights[0];
        for c in 0..WIDTH {
            loaded[c] = entries[c][i];
        }
        for v in 0..COUNT {
            let x = x_registers[v][i];
            let mut total = y_registers[v][i];
            for c in 0..WIDTH {
                total = simd.mul_add_e_f64s(loaded[c], weights[v][c], total);
                sums[v][c] = simd.mul_add_e_f64s(loaded[c], x, sums[v][c]);
            }
            y_registers[v][i] = total;
        }
    }

    // The diagonal block, and the last rows that fill no register.
    for (v, (x, y)) in xs.into_iter().zip(ys).enumerate() {
        for (c, column) in columns.into_iter().enumerate() {
            let mut sum = simd.reduce_sum_f64s(sums[v][c]) + column[c] * x[c];
            for i in (c + 1..WIDTH).chain(rows - left_over.len()..rows) {
                y[i] += column[i] * x[c];
                sum += column[i] * x[i];
            }
            y[c] += sum;
        }
    }
}

impl WithSimd for Part<'_, '_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let size = self.matrix.nrows();
        let mut y = vec![0.0; self.x.len()];

        // The columns that fill no group come first, so that the rows below each group fill whole registers.
        let single = size % GROUP;
        for start in (self.first..single).step_by(self.step) {
            self.add_columns::<S, 1>(simd, start, &mut y);
        }
        let groups = (self.first..size / GROUP).step_by(self.step);
        let mut starts = groups.map(|group| size - (group + 1) * GROUP);
        while let Some(start) = if runs_backwards(self.matrix) { starts.next_back() } else { starts.next() } {
            self.add_columns::<S, GROUP>(simd, start, &mut y);
        }
        y
    }
}
