//! From a dense symmetric matrix to a tridiagonal one, by one reflection for each column.
//!
//! The reflection I − τvvᵀ changes the rest of the matrix from A to A − vwᵀ − wvᵀ, where
//!
//! y = Av,  w = τy − ½τ²(yᵀv)v.
//!
//! The changes of a panel of columns are collected in V and W, and applied at once by matrix products. Until then the
//! true matrix is the stored one minus VWᵀ + WVᵀ. Only the lower triangle is read.

use std::iter::zip;

use ndarray::{ArrayViewMut2, Axis, s};

use crate::linalg::eigen::Tridiagonal;
use crate::linalg::eigen::band::subtract_symmetric;
use crate::linalg::eigen::householder::{Reflection, columns};
use crate::linalg::products::column_major;
use crate::linalg::symmetric_times;
use crate::linalg::{add_scaled, dot, join_if};

/// From this many rows on, a column's correction is worth a thread of its own.
const SHARED_ROWS: usize = 192;

/// Columns in a panel. A wide one makes the products faster, and each column's correction slower.
fn panel_width(size: usize) -> usize {
    if size < 1000 { 16 } else { 32 }
}

pub(super) struct Reduced {
    pub(super) tridiagonal: Tridiagonal,
    /// The τ of each reflection.
    pub(super) scalars: Vec<f64>,
}

/// Reduces a column-major matrix. Column j keeps its v below the diagonal.
pub(super) fn tridiagonalize(mut matrix: ArrayViewMut2<f64>) -> Reduced {
    let size = matrix.nrows();
    let panel = panel_width(size);
    let mut reflections = Vec::with_capacity(size);

    for start in (0..size).step_by(panel) {
        let mut rest = matrix.slice_mut(s![start.., start..]);
        let width = panel.min(rest.ncols());
        let mut changes = Vec::with_capacity(width);
        for j in 0..width {
            reflections.extend(reduce_column(rest.slice_mut(s![j.., j..]), &mut changes));
        }
        apply(&changes, rest.slice_move(s![width.., width..]));
    }

    let beside = reflections.iter().map(|reflection| reflection.image).collect();
    let scalars = reflections.iter().map(|reflection| reflection.tau).collect();
    Reduced { tridiagonal: Tridiagonal::new(matrix.diag().to_vec(), beside), scalars }
}

/// The term vwᵀ + wvᵀ, which has yet to be subtracted from the matrix.
struct Change {
    v: Vec<f64>,
    w: Vec<f64>,
}

/// The parts of a change's v and w in the last rows of the matrix.
struct Tail<'a> {
    v: &'a [f64],
    w: &'a [f64],
}

impl Change {
    fn last(&self, rows: usize) -> Tail<'_> {
        let skipped = self.v.len() - rows;
        Tail { v: &self.v[skipped..], w: &self.w[skipped..] }
    }
}

/// Reflects the first column of what remains of the matrix, and adds to the `changes`. The last column needs none.
fn reduce_column(rest: ArrayViewMut2<f64>, changes: &mut Vec<Change>) -> Option<Reflection<f64>> {
    let (first, others) = rest.split_at(Axis(1), 1);
    let column = columns(first).next().expect("there is one column");
    for change in changes.iter() {
        let Tail { v, w } = change.last(column.len());
        add_scaled(column, -w[0], v);
        add_scaled(column, -v[0], w);
    }

    let v = &mut column[1..];
    let (head, tail) = v.split_first_mut()?;
    let reflection = Reflection::new(*head, dot(tail, tail));
    *head = 1.0;
    tail.iter_mut().for_each(|entry| *entry *= reflection.factor);

    let (mut y, correction) =
        join_if(v.len() >= SHARED_ROWS, || symmetric_times(others.slice(s![1.., ..]), v), || changes_times(changes, v));
    add_scaled(&mut y, -1.0, &correction);

    let tau = reflection.tau;
    let along_v = 0.5 * tau * tau * dot(&y, v);
    let w = zip(&y, &*v).map(|(y, v)| tau * y - along_v * v).collect();
    changes.push(Change { v: v.to_vec(), w });
    Some(reflection)
}

/// (VWᵀ + WVᵀ)·x.
fn changes_times(changes: &[Change], x: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; x.len()];
    for change in changes {
        let Tail { v, w } = change.last(x.len());
        add_scaled(&mut sum, dot(w, x), v);
        add_scaled(&mut sum, dot(v, x), w);
    }
    sum
}

/// Subtracts VWᵀ + WVᵀ, as the product of [V W] and the transpose of [W V].
fn apply(changes: &[Change], rest: ArrayViewMut2<f64>) {
    if rest.is_empty() {
        return;
    }
    let rows = rest.nrows();
    let count = changes.len();
    let v = changes.iter().map(|change| change.last(rows).v);
    let w = changes.iter().map(|change| change.last(rows).w);

    let mut sides = column_major(rows, 3 * count);
    for (target, source) in zip(columns(sides.view_mut()), v.clone().chain(w).chain(v)) {
        target.copy_from_slice(source);
    }
    subtract_symmetric(rest, sides.slice(s![.., ..2 * count]), sides.slice(s![.., count..]));
}
