//! Linear systems of a few unknowns, as in Newton's method. A back-end call would cost more than they do.

use ndarray::Array2;
use num_complex::ComplexFloat;

/// The x with `matrix`·x = `right`, by Gaussian elimination with row pivoting. None if it is not finite.
pub(crate) fn solve_small<T: ComplexFloat<Real = f64>>(mut matrix: Array2<T>, mut right: Vec<T>) -> Option<Vec<T>> {
    let size = right.len();
    for step in 0..size {
        let magnitude = |row: usize| matrix[[row, step]].l1_norm();
        let pivot = (step..size).max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)))?;
        right.swap(step, pivot);
        for column in step..size {
            matrix.swap([step, column], [pivot, column]);
        }

        let inverse = matrix[[step, step]].recip();
        for row in step + 1..size {
            let factor = matrix[[row, step]] * inverse;
            for column in step + 1..size {
                matrix[[row, column]] = matrix[[row, column]] - factor * matrix[[step, column]];
            }
            right[row] = right[row] - factor * right[step];
        }
    }

    for row in (0..size).rev() {
        let rest = (row + 1..size).fold(right[row], |rest, column| rest - matrix[[row, column]] * right[column]);
        right[row] = rest / matrix[[row, row]];
    }
    right.iter().all(|value| value.is_finite()).then_some(right)
}
