//! Which threads may call LAPACK and BLAS, and how many threads those may use.
//!
//! Every call goes through [`call`], which keeps the library to the calling thread and admits no more callers than
//! it can bear. The library's own threads would queue behind each other, and would make rounding depend on their number.

use std::ffi::c_int;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::library::LIBRARY;
use crate::error::{Error, Result};

static STATE: Mutex<State> = Mutex::new(State { holds: 0, host_threads: 1, callers: 0, waiting: 0 });
/// Signalled when a caller leaves the library.
static VACANCY: Condvar = Condvar::new();

struct State {
    /// The live [`SingleThreaded`] guards and [`Permit`]s.
    holds: usize,
    /// The process-wide thread count that the first of them found.
    host_threads: c_int,
    /// The threads inside the library.
    callers: usize,
    /// The threads that wait to enter it.
    waiting: usize,
}

impl State {
    fn lock() -> MutexGuard<'static, Self> {
        STATE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hold(&mut self) {
        if self.holds == 0
            && let Some(threads) = LIBRARY.process_threads
        {
            self.host_threads = threads.replace(1);
        }
        self.holds += 1;
    }

    fn release(&mut self) {
        self.holds -= 1;
        if self.holds == 0
            && let Some(threads) = LIBRARY.process_threads
        {
            threads.replace(self.host_threads);
        }
    }
}

/// Refuses a library that cannot give right results.
pub(crate) fn check_usable() -> Result<()> {
    if LIBRARY.has_wide_integers {
        let detail = "the loaded LAPACK or BLAS has 64-bit integers, and this crate needs a build with 32-bit ones";
        return Err(Error::Backend { detail: detail.into() });
    }
    Ok(())
}

/// Runs a `routine` that calls the library, as soon as there is room in it.
///
/// The routine must use neither rayon nor `call`. A thread that waits in rayon takes up other jobs, and one of those
/// could wait for the very permit that the thread holds.
pub(super) fn call<T>(routine: impl FnOnce() -> T) -> Result<T> {
    check_usable()?;
    let _permit = Permit::wait();
    Ok(routine())
}

/// One thread's right to be inside the library.
struct Permit {
    /// The thread count that this thread had, where each has its own.
    own_threads: Option<c_int>,
}

impl Permit {
    fn wait() -> Self {
        let is_full = |state: &mut State| state.callers >= LIBRARY.max_callers;

        let mut state = State::lock();
        state.waiting += 1;
        state = VACANCY.wait_while(state, is_full).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.callers += 1;
        state.hold();
        drop(state);

        Self { own_threads: LIBRARY.caller_threads.map(|threads| threads.replace(1)) }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(threads) = LIBRARY.caller_threads
            && let Some(count) = self.own_threads
        {
            threads.replace(count);
        }

        let mut state = State::lock();
        state.release();
        state.callers -= 1;
        // A signal costs a system call even if nobody listens.
        if state.waiting > 0 {
            VACANCY.notify_one();
        }
    }
}

/// Keeps a process-wide thread count at 1 between calls, so that a run of them need not set it each time.
///
/// The last guard to go restores the host's count. A guard is no [`Permit`], and may be held across rayon's calls.
pub(crate) struct SingleThreaded(());

impl SingleThreaded {
    pub(crate) fn new() -> Self {
        State::lock().hold();
        Self(())
    }
}

impl Drop for SingleThreaded {
    fn drop(&mut self) {
        State::lock().release();
    }
}
