//! The integer width and the threading of the loaded LAPACK and BLAS.
//!
//! A shared library can be swapped after the build, as Debian's alternatives and `LD_LIBRARY_PATH` do. So it is the
//! running library that is asked, once.

use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;

use super::fortran::ilaver_;

/// The library that this process has loaded.
pub(super) static LIBRARY: LazyLock<Library> = LazyLock::new(Library::loaded);

/// What `openblas_get_parallel` returns for a build without threads.
const SERIAL: c_int = 0;
/// What it returns for a build on OpenMP. The remaining kind has its own pool of threads.
const OPENMP: c_int = 2;
/// Every OpenBLAS has at least 50 buffers, and its own threads hold at most half of them.
const FEWEST_FREE_BUFFERS: usize = 25;

pub(super) struct Library {
    /// Whether it reads 64 bits where this crate passes 32.
    pub(super) has_wide_integers: bool,
    /// How many threads may be inside it at once.
    pub(super) max_callers: usize,
    /// Its thread count, where there is one for the whole process.
    pub(super) process_threads: Option<ThreadCount>,
    /// Its thread count, where each calling thread has its own.
    pub(super) caller_threads: Option<ThreadCount>,
}

impl Library {
    fn loaded() -> Self {
        // Other libraries have no common call for their threads, which are then the program's to set.
        let mut library = Self {
            has_wide_integers: lapack_has_wide_integers(),
            max_callers: usize::MAX,
            process_threads: None,
            caller_threads: None,
        };
        let Some(openblas) = OpenBlas::find() else { return library };

        // SAFETY: OpenBLAS returns a terminated string in static memory.
        let config = unsafe { CStr::from_ptr((openblas.config)()) }.to_string_lossy();
        library.has_wide_integers |= config.contains("USE64BITINT");
        library.max_callers = free_buffers(&config);

        match (openblas.parallel)() {
            // This build takes its buffers without a lock, so two callers can be given the same one.
            SERIAL => library.max_callers = 1,
            OPENMP => match ThreadCount::of_openmp() {
                Some(threads) => library.caller_threads = Some(threads),
                // OpenBLAS passes its own count on to OpenMP, but also frees buffers then, without a lock.
                None => {
                    library.caller_threads = Some(openblas.threads);
                    library.max_callers = 1;
                }
            },
            _ => library.process_threads = Some(openblas.threads),
        }
        library
    }
}

/// Has LAPACK write its version into 64-bit slots that are full of ones. A 32-bit library leaves half of the ones.
fn lapack_has_wide_integers() -> bool {
    let mut version = [-1_i64; 3];
    let [major, minor, patch] = version.each_mut().map(|slot| std::ptr::from_mut(slot).cast());
    // SAFETY: each slot has the room and the alignment for an integer of either width.
    unsafe { ilaver_(major, minor, patch) };
    u32::try_from(version[0]).is_ok()
}

/// How many buffers OpenBLAS always has for its callers, who need one each. It may crash when they run out.
///
/// There are 2·`MAX_THREADS` buffers, and each of its own threads keeps one.
fn free_buffers(config: &str) -> usize {
    let max_threads = config.split_whitespace().find_map(|word| word.strip_prefix("MAX_THREADS="));
    max_threads.and_then(|count| count.parse().ok()).unwrap_or(FEWEST_FREE_BUFFERS)
}

/// The calls that read and write a number of threads.
#[derive(Clone, Copy)]
pub(super) struct ThreadCount {
    get: extern "C" fn() -> c_int,
    set: extern "C" fn(c_int),
}

impl ThreadCount {
    /// Sets the count, and returns the one before.
    pub(super) fn replace(self, count: c_int) -> c_int {
        let previous = (self.get)();
        (self.set)(count);
        previous
    }

    fn of_openmp() -> Option<Self> {
        // SAFETY: the fields have the signatures in `omp.h`.
        unsafe { Some(Self { get: function(c"omp_get_max_threads")?, set: function(c"omp_set_num_threads")? }) }
    }
}

/// OpenBLAS's own calls, with the signatures in its `cblas.h`.
struct OpenBlas {
    config: extern "C" fn() -> *const c_char,
    parallel: extern "C" fn() -> c_int,
    threads: ThreadCount,
}

impl OpenBlas {
    /// The build has linked OpenBLAS by name, perhaps statically, where no look-up would find it.
    #[cfg(openblas)]
    fn find() -> Option<Self> {
        // SAFETY: the signatures are right, and the calls accept any argument.
        unsafe extern "C" {
            safe fn openblas_get_config() -> *const c_char;
            safe fn openblas_get_parallel() -> c_int;
            safe fn openblas_get_num_threads() -> c_int;
            safe fn openblas_set_num_threads(count: c_int);
        }
        let threads = ThreadCount { get: openblas_get_num_threads, set: openblas_set_num_threads };
        Some(Self { config: openblas_get_config, parallel: openblas_get_parallel, threads })
    }

    /// OpenBLAS may still be what stands behind `libblas`, or what the program has linked.
    #[cfg(not(openblas))]
    fn find() -> Option<Self> {
        // SAFETY: the fields have the signatures of these calls.
        unsafe {
            let get = function(c"openblas_get_num_threads")?;
            let set = function(c"openblas_set_num_threads")?;
            let config = function(c"openblas_get_config")?;
            let parallel = function(c"openblas_get_parallel")?;
            Some(Self { config, parallel, threads: ThreadCount { get, set } })
        }
    }
}

/// The function of this name in the shared libraries that are loaded.
///
/// # Safety
///
/// `F` must be the type of a pointer to that function.
#[cfg(unix)]
unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a terminated string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: the address is that of the function, whose type the caller vouches for.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

#[cfg(not(unix))]
unsafe fn function<F>(_: &CStr) -> Option<F> {
    None
}
