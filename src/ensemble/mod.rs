//! Random matrices.
//!
//! Wigner matrices have off-diagonal variance 1/N, so their spectrum fills [−2, 2]. Every sampler implements rand's
//! `Distribution`, and one seed gives one matrix on any number of threads. `try_sample` returns the errors that
//! `sample` can only panic on: a failed allocation, and a user's entry law that gives NaN.

mod custom;
mod entries;
mod haar;
mod measure;
mod stand_in;
mod streamed;
mod tiles;
mod tridiagonal;
mod wigner;

pub use custom::CustomEntries;
pub use entries::Entries;
pub use haar::Haar;
pub(crate) use haar::randomly_rotated;
pub use streamed::Streamed;
pub(crate) use tiles::{Stream, gaussian_matrix, stream};
pub use tridiagonal::{TridiagonalGoe, TridiagonalMatrix};
pub(crate) use wigner::check_diagonal_variance;
pub use wigner::{Goe, Wigner};

/// Implements `Distribution` through a sampler's `try_sample`.
macro_rules! impl_distribution {
    ($sampler:ty => $output:ty) => {
        impl rand::distr::Distribution<$output> for $sampler {
            /// # Panics
            ///
            /// Where `try_sample` returns an error.
            fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> $output {
                self.try_sample(rng).unwrap_or_else(|error| panic!("{error}"))
            }
        }
    };
}
use impl_distribution;
