//! Whichever matrix the system refuses to allocate, the caller gets an error and no abort. The allocator is the whole
//! program's, so this test has a process to itself.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gep::{Error, Goe, Haar, prelude::*, rand::rngs::ChaCha8Rng};

const SIZE: usize = 600;
/// Allocations of half a matrix or more are counted. Smaller ones are workspaces of a few columns.
const LARGE: usize = SIZE * SIZE * size_of::<f64>() / 2;

/// How many more large allocations succeed.
static ALLOWED: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Rationed;

// SAFETY: every request is passed to the system's allocator or refused, which an allocator may do.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && ALLOWED.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
            return std::ptr::null_mut();
        }
        // SAFETY: the layout is the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the system's allocator gave out this pointer.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

/// Refuses the first large allocation of the `job`, then the second, and so on until the job succeeds.
fn survives_each_refusal<T>(job: impl Fn() -> gep::Result<T>) {
    // A back end may keep buffers from its first call on.
    job().unwrap();

    for allowed in 0.. {
        ALLOWED.store(allowed, SeqCst);
        let result = job();
        ALLOWED.store(usize::MAX, SeqCst);
        match result {
            Ok(_) => return assert!(allowed > 0, "nothing was refused"),
            Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
        }
    }
}

#[test]
fn a_refused_matrix_is_an_error() {
    let rng = || ChaCha8Rng::seed_from_u64(1);
    let matrix = Goe::new(SIZE).unwrap().sample(&mut rng());

    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        survives_each_refusal(|| Haar::new(SIZE)?.try_sample(&mut rng()));
        survives_each_refusal(|| matrix.spectrum());
        survives_each_refusal(|| matrix.spectral(f64::tanh));
    });
}
