//! Sets aside the columns of Q that are eigenvectors of Q(D + zzᵀ)Qᵀ already, to within rounding.
//!
//! That is so where z has a negligible entry. Where two entries of D nearly agree, a rotation of their two columns
//! leaves D nearly diagonal and makes one entry of z zero. What remains has distinct entries in D and none near zero in
//! z, as the secular equation requires.

use ndarray::{ArrayViewMut2, Zip, s};

/// A column of Q, with its entries of D and z.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) index: usize,
    pub(super) value: f64,
    pub(super) z: f64,
    /// Whether it can differ from zero above the cut.
    pub(super) in_upper: bool,
    /// Whether it can differ from zero below the cut.
    pub(super) in_lower: bool,
}

pub(super) struct Deflated {
    /// The eigenvectors, with their eigenvalues.
    pub(super) finished: Vec<Column>,
    /// The other columns, with strictly ascending values.
    pub(super) coupled: Vec<Column>,
}

/// Sorts the `columns` into the two kinds. Each one that is set aside changes the matrix by about the `tolerance`.
pub(super) fn deflate(mut columns: Vec<Column>, mut q: ArrayViewMut2<f64>, tolerance: f64) -> Deflated {
    columns.sort_by(|a, b| a.value.total_cmp(&b.value));
    let length_of_z = columns.iter().map(|column| column.z * column.z).sum::<f64>().sqrt();

    let mut finished = Vec::new();
    let mut coupled: Vec<Column> = Vec::with_capacity(columns.len());
    for mut column in columns {
        if column.z.abs() * length_of_z <= tolerance {
            finished.push(column);
            continue;
        }
        if let Some(mut previous) = coupled.pop_if(|previous| left_by_rotation(previous, &column) <= tolerance) {
            rotate(&mut previous, &mut column, q.view_mut());
            finished.push(previous);
        }
        coupled.push(column);
    }
    Deflated { finished, coupled }
}

/// The magnitude of the entry that [`rotate`] would leave off the diagonal of D.
fn left_by_rotation(first: &Column, second: &Column) -> f64 {
    let cosine_times_sine = first.z * second.z / (first.z * first.z + second.z * second.z);
    ((second.value - first.value) * cosine_times_sine).abs()
}

/// Rotates two columns so that the `second` takes all of their part of z.
fn rotate(first: &mut Column, second: &mut Column, mut q: ArrayViewMut2<f64>) {
    let length = first.z.hypot(second.z);
    let cosine = second.z / length;
    let sine = first.z / length;

    let (left, right) = q.multi_slice_mut((s![.., first.index], s![.., second.index]));
    Zip::from(left).and(right).for_each(|left, right| {
        let rotated = cosine * *left - sine * *right;
        *right = sine * *left + cosine * *right;
        *left = rotated;
    });

    // The second value must not fall below the first one's old value, even by rounding: the order would be lost.
    let shift = sine * sine * (second.value - first.value);
    second.value = (second.value - shift).max(first.value);
    first.value += shift;

    first.z = 0.0;
    second.z = length;
    second.in_upper |= first.in_upper;
    second.in_lower |= first.in_lower;
}
