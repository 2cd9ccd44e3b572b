//! The few calls that differ between LAPACK and the embedded fallback.

use std::fmt;

#[cfg_attr(lapack, path = "lapack.rs")]
#[cfg_attr(not(lapack), path = "embedded.rs")]
mod calls;
#[cfg(lapack)]
mod drivers;
#[cfg(lapack)]
mod fortran;
#[cfg(lapack)]
mod library;
#[cfg(lapack)]
mod threads;

pub(crate) use calls::{Element, SingleThreaded, check_usable, multiply};
pub(super) use calls::{add_lower_gram, cholesky, eigenpairs, eigenvalues};

/// A library that does the O(N³) work. It is chosen when the crate is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Backend {
    /// The system's LAPACK and BLAS, or the ones that the program links.
    Lapack,
    /// `faer`, in pure Rust.
    Embedded,
}

/// The back end of this build.
///
/// ```
/// assert!(["LAPACK", "embedded (faer)"].contains(&gep::backend().to_string().as_str()));
/// ```
pub fn backend() -> Backend {
    if cfg!(lapack) { Backend::Lapack } else { Backend::Embedded }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lapack => "LAPACK",
            Self::Embedded => "embedded (faer)",
        })
    }
}
