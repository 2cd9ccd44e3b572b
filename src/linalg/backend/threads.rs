//! Keeps OpenBLAS to one thread while rayon spreads the work.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

/// The number of live guards, and the thread count that the first of them found.
static HELD: Mutex<(usize, c_int)> = Mutex::new((0, 1));

/// While any of these lives, BLAS calls run on the calling thread. The last to go restores the host's setting.
///
/// The setting is process-wide, and threaded calls from several threads would queue behind each other.
pub(crate) struct SingleThreaded(());

impl SingleThreaded {
    pub(crate) fn new() -> Self {
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        if held.0 == 0 {
            held.1 = replace_thread_count(1);
        }
        held.0 += 1;
        Self(())
    }
}

impl Drop for SingleThreaded {
    fn drop(&mut self) {
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        held.0 -= 1;
        if held.0 == 0 {
            replace_thread_count(held.1);
        }
    }
}

#[cfg(openblas)]
fn replace_thread_count(count: c_int) -> c_int {
    // SAFETY: these are the signatures in OpenBLAS's `cblas.h`, and both calls accept any argument.
    unsafe extern "C" {
        safe fn openblas_get_num_threads() -> c_int;
        safe fn openblas_set_num_threads(count: c_int);
    }
    let previous = openblas_get_num_threads();
    openblas_set_num_threads(count);
    previous
}

/// Other libraries have no common call for this, so their threads are the program's to set.
#[cfg(not(openblas))]
fn replace_thread_count(count: c_int) -> c_int {
    count
}
