//! The routines of BLAS and LAPACK that are called directly.
//!
//! Fortran takes the length of each string as a hidden argument after all the others, and may write to its place on
//! the stack. `lapack-sys` leaves those arguments out, so the routines are declared here.

use std::ffi::{c_char, c_int};

/// A number that BLAS multiplies.
pub(crate) trait Element: WithGemm + WithSyrk {}

impl<T: WithGemm + WithSyrk> Element for T {}

/// Declares a routine for each type, with one list of arguments, as the constant of a trait.
macro_rules! routine {
    ($trait:ident::$constant:ident: $pointer:ident, $arguments:tt, $($name:ident for $float:ty),*) => {
        type $pointer<T> = unsafe extern "C" fn $arguments;

        pub(crate) trait $trait: Sized {
            const $constant: $pointer<Self>;
        }

        $(impl $trait for $float {
            const $constant: $pointer<Self> = {
                type T = $float;
                unsafe extern "C" {
                    fn $name $arguments;
                }
                $name
            };
        })*
    };
}

routine!(
    WithGemm::GEMM: Gemm,
    (
        transa: *const c_char,
        transb: *const c_char,
        m: *const c_int,
        n: *const c_int,
        k: *const c_int,
        alpha: *const T,
        a: *const T,
        lda: *const c_int,
        b: *const T,
        ldb: *const c_int,
        beta: *const T,
        c: *mut T,
        ldc: *const c_int,
        transa_length: usize,
        transb_length: usize,
    ),
    sgemm_ for f32,
    dgemm_ for f64
);

routine!(
    WithSyrk::SYRK: Syrk,
    (
        uplo: *const c_char,
        trans: *const c_char,
        n: *const c_int,
        k: *const c_int,
        alpha: *const T,
        a: *const T,
        lda: *const c_int,
        beta: *const T,
        c: *mut T,
        ldc: *const c_int,
        uplo_length: usize,
        trans_length: usize,
    ),
    ssyrk_ for f32,
    dsyrk_ for f64
);

unsafe extern "C" {
    pub(super) fn dsyevd_(
        jobz: *const c_char,
        uplo: *const c_char,
        n: *const c_int,
        a: *mut f64,
        lda: *const c_int,
        w: *mut f64,
        work: *mut f64,
        lwork: *const c_int,
        iwork: *mut c_int,
        liwork: *const c_int,
        info: *mut c_int,
        jobz_length: usize,
        uplo_length: usize,
    );

    pub(super) fn dsytrd_(
        uplo: *const c_char,
        n: *const c_int,
        a: *mut f64,
        lda: *const c_int,
        d: *mut f64,
        e: *mut f64,
        tau: *mut f64,
        work: *mut f64,
        lwork: *const c_int,
        info: *mut c_int,
        uplo_length: usize,
    );

    pub(super) fn dstedc_(
        compz: *const c_char,
        n: *const c_int,
        d: *mut f64,
        e: *mut f64,
        z: *mut f64,
        ldz: *const c_int,
        work: *mut f64,
        lwork: *const c_int,
        iwork: *mut c_int,
        liwork: *const c_int,
        info: *mut c_int,
        compz_length: usize,
    );

    pub(super) fn ilaver_(major: *mut c_int, minor: *mut c_int, patch: *mut c_int);
}

/// A size as Fortran's integer.
pub(super) fn int(value: usize) -> c_int {
    value.try_into().expect("sizes are checked against MAX_SIZE")
}
