//! The crate is right on each build of OpenBLAS, or refuses it.
//!
//! `.ci/openblas` runs this program on each of Debian's builds, and names the build in `EXPECTED_OPENBLAS`. A race
//! shows in the results only now and then, so the program also stands between the crate and `dgemm_`, and watches.
#![cfg(all(openblas, target_os = "linux"))]
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, mem, thread};

use gep::ndarray::Array2;
use gep::rand::rngs::ChaCha8Rng;
use gep::{Error, Goe, Haar, Streamed, Symmetric, prelude::*};
use rayon::prelude::*;

unsafe extern "C" {
    safe fn openblas_get_config() -> *const c_char;
    safe fn openblas_get_parallel() -> c_int;
    safe fn openblas_get_num_threads() -> c_int;
    safe fn openblas_set_num_threads(count: c_int);
}

fn config() -> String {
    // SAFETY: OpenBLAS returns a terminated string in static memory.
    unsafe { CStr::from_ptr(openblas_get_config()) }.to_string_lossy().into_owned()
}

fn threading() -> &'static str {
    ["serial", "pthread", "openmp"][openblas_get_parallel() as usize]
}

/// The address of a function in the shared libraries, which passes over this program's own `dgemm_`.
fn address(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a terminated string.
    let address = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) };
    assert!(!address.is_null(), "{name:?} is not loaded");
    address
}

/// The threads that OpenBLAS would use for a call from this thread.
fn blas_threads() -> c_int {
    if threading() != "openmp" {
        return openblas_get_num_threads();
    }
    // SAFETY: this is the signature in `omp.h`.
    let omp_get_max_threads: extern "C" fn() -> c_int = unsafe { mem::transmute(address(c"omp_get_max_threads")) };
    omp_get_max_threads()
}

static CALLERS: AtomicUsize = AtomicUsize::new(0);
static MOST_CALLERS: AtomicUsize = AtomicUsize::new(0);
static MOST_BLAS_THREADS: AtomicI32 = AtomicI32::new(0);
/// Makes each call last, so that callers pile up as they would on a machine with many cores.
static LINGER: AtomicBool = AtomicBool::new(false);

/// An argument of `dgemm_`: a pointer, or the length of a string.
type Word = usize;

/// Defines a `dgemm_` that the linker prefers to OpenBLAS's, and that passes its arguments on.
macro_rules! watched_dgemm {
    ($($argument:ident)*) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn dgemm_($($argument: Word),*) {
            type Dgemm = unsafe extern "C" fn($($argument: Word),*);
            // SAFETY: the type has one word for each argument of `dgemm_`.
            static REAL: LazyLock<Dgemm> = LazyLock::new(|| unsafe { mem::transmute(address(c"dgemm_")) });

            MOST_CALLERS.fetch_max(CALLERS.fetch_add(1, SeqCst) + 1, SeqCst);
            MOST_BLAS_THREADS.fetch_max(blas_threads(), SeqCst);
            if LINGER.load(SeqCst) {
                thread::sleep(Duration::from_millis(if threading() == "serial" { 1 } else { 100 }));
            }
            // SAFETY: these are the caller's arguments.
            unsafe { REAL($($argument),*) };
            CALLERS.fetch_sub(1, SeqCst);
        }
    };
}
watched_dgemm!(transa transb m n k alpha a lda b ldb beta c ldc transa_length transb_length);

/// Asserts that the build is the expected one, and gives one test at a time the counters and OpenBLAS's settings.
fn start() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);

    if let Ok(expected) = env::var("EXPECTED_OPENBLAS") {
        let integers = if config().contains("USE64BITINT") { "64" } else { "" };
        assert_eq!(format!("openblas{integers}-{}", threading()), expected, "{}", config());
    }
    MOST_CALLERS.store(0, SeqCst);
    MOST_BLAS_THREADS.store(0, SeqCst);
    LINGER.store(false, SeqCst);
    turn
}

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn goe(size: usize, seed: u64) -> Symmetric {
    Goe::new(size).unwrap().sample(&mut rng(seed))
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Asserts that the crate's product agrees with ndarray's, which uses no BLAS.
fn assert_product_is_right(size: usize, seed: u64) {
    let matrix = goe(size, seed);
    let gaps = matrix.apply(matrix.view()).unwrap() - matrix.view().dot(&matrix.view());
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "N = {size}, seed {seed}");
}

#[test]
fn no_more_threads_enter_than_the_build_can_bear() {
    let _turn = start();
    let config = config();
    let limit = match config.split_whitespace().find_map(|word| word.strip_prefix("MAX_THREADS=")) {
        Some(count) => count.parse().unwrap(),
        None => 1,
    };

    LINGER.store(true, SeqCst);
    on_threads(256, || rayon::broadcast(|thread| assert_product_is_right(110, thread.index() as u64)));

    // More than one must enter where they may, or the crate would have lost its speed.
    let most = MOST_CALLERS.load(SeqCst);
    assert!((limit.min(2)..=limit).contains(&most), "{most} callers at once in {config}");
}

#[test]
fn nested_work_on_many_threads_is_right() {
    let _turn = start();
    let trial = |seed: u64| {
        let size = 130 + 3 * seed as usize;
        assert_product_is_right(size, seed);

        let matrix = goe(size, seed);
        let gaps = &matrix.spectral(|x| x).unwrap().view() - &matrix.view();
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "seed {seed}");

        let q = Haar::new(size).unwrap().sample(&mut rng(seed));
        assert!((q.dot(&q.t()) - Array2::<f64>::eye(size)).iter().all(|gap| gap.abs() < 1e-13), "seed {seed}");
    };
    on_threads(8, || (0..32).into_par_iter().for_each(trial));
}

#[test]
fn each_call_runs_on_one_thread_and_leaves_the_count_as_it_was() {
    let _turn = start();
    on_threads(4, || {
        // On OpenMP each thread has its own count.
        let counts = || rayon::broadcast(|_| blas_threads());
        openblas_set_num_threads(3);
        let before = counts();

        goe(600, 1).spectrum().unwrap();
        goe(600, 2).eigen().unwrap();
        assert_eq!(MOST_BLAS_THREADS.load(SeqCst), 1);
        assert_eq!(counts(), before);
    });
}

#[test]
fn eigenvectors_have_the_same_bits_on_any_threads() {
    let _turn = start();
    for size in [300, 800] {
        let matrix = goe(size, 1);
        let with = |threads: usize| {
            on_threads(threads, || {
                openblas_set_num_threads(threads as c_int);
                matrix.eigen().unwrap()
            })
        };
        let alone = with(1);
        assert!(with(2) == alone && with(5) == alone, "N = {size}");

        let (first, second) = rayon::join(|| matrix.eigen().unwrap(), || matrix.eigen().unwrap());
        assert!(first == alone && second == alone, "N = {size}, beside another call");
    }
}

#[test]
#[ignore = "needs a build with 64-bit integers, as `.ci/openblas` loads"]
fn wide_integers_are_refused() {
    let _turn = start();
    let refused = |result: gep::Result<()>| match result {
        Err(Error::Backend { detail }) => assert!(detail.contains("64-bit integers"), "{detail}"),
        other => panic!("{other:?}"),
    };

    for size in [5, 600] {
        let matrix = goe(size, 1);
        // Fewer vectors are multiplied without the library.
        let vectors = Array2::ones((size, 16));
        refused(matrix.spectrum().map(drop));
        refused(matrix.eigen().map(drop));
        refused(matrix.apply(vectors.view()).map(drop));
        refused(Haar::new(size).unwrap().try_sample(&mut rng(1)).map(drop));
        refused(Streamed::goe(size, f64::tanh, &mut rng(1)).unwrap().apply(vectors.view()).map(drop));
    }
    refused(gep::check(f64::tanh).run().map(drop));
    assert_eq!(MOST_CALLERS.load(SeqCst), 0);
}
