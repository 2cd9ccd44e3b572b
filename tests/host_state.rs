//! The crate leaves the host's OpenBLAS thread count as it found it. The count is process-wide, so this test has a
//! process to itself.
#![cfg(openblas)]
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

use gep::{Streamed, ndarray::Array2, prelude::*, rand::rngs::ChaCha8Rng};

unsafe extern "C" {
    safe fn openblas_get_num_threads() -> i32;
    safe fn openblas_set_num_threads(count: i32);
}

#[test]
fn the_thread_count_is_restored_after_overlapping_calls_and_a_panic() {
    openblas_set_num_threads(3);
    let before = openblas_get_num_threads();
    std::thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || gep::check(f64::tanh).sizes([128]).tolerance(0.2).seed(seed).run().unwrap());
        }
    });
    assert_eq!(openblas_get_num_threads(), before);

    // A streamed product calls σ while it holds the count at 1.
    let seen = AtomicUsize::new(0);
    let fragile = |_: f64| -> f64 {
        seen.store(openblas_get_num_threads() as usize, Ordering::Relaxed);
        panic!("σ gave up")
    };
    let matrix = Streamed::goe(300, fragile, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| matrix.apply(Array2::ones((300, 1)).view()))).is_err()
    );
    assert_eq!((seen.into_inner(), openblas_get_num_threads()), (1, before));
}
