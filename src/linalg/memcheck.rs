//! Every `unsafe` path once, at sizes small enough for valgrind.

use ndarray::Array2;

use super::*;

#[test]
fn the_unsafe_paths_agree_with_each_other() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // The largest size has two threads in the bulge chase.
    for size in [1, 2, 31, 67, 263] {
        let wavy = |j: usize, vector: &mut [f64]| {
            for (i, entry) in vector.iter_mut().enumerate() {
                *entry = ((i * i + 3 * j * j + i * j + 1) as f64).sin();
            }
        };
        let q = rotation(size, &wavy).unwrap();
        let expected: Vec<f64> = (0..size).map(|i| i as f64).collect();
        let matrix = symmetric_product(1.0, (&q * &ndarray::aview1(&expected)).view(), q.view()).unwrap();
        for found in [pool.install(|| eigenvalues(matrix.view())).unwrap(), eigenpairs(matrix.view()).unwrap().0] {
            assert!(found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-10));
        }

        // The square of the matrix has the squares of its eigenvalues, and the same eigenvectors.
        for rows in [matrix.view(), matrix.t()] {
            let shifted_square = gram(1.0, rows).unwrap() + Array2::<f64>::eye(size);
            let last = q.column(size - 1).to_owned();
            let solved = Cholesky::new(shifted_square).unwrap().unwrap().solve(last.clone());
            let errors = solved * (expected[size - 1].powi(2) + 1.0) - last;
            assert!(errors.iter().all(|error| error.abs() < 1e-9));

            let squares =
                Triangle::<f32>::gram(1.0, narrowed(rows, 1.0).unwrap().view()).unwrap().eigenvalues().unwrap();
            assert!((squares[size - 1].sqrt() - expected[size - 1]).abs() < 1e-2);
        }
    }
    // Large enough to ask for huge pages.
    assert_eq!(largest_magnitude(&zeroed(1 << 20).unwrap()), 0.0);
}
