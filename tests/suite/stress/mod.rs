//! Hostile numbers and sizes in the public calls: each gives an error or a sound result, never a panic or a hang.
//!
//! A crate that refused everything would meet that promise. So each fallible call goes through a [`tally::Tally`], and
//! a test fails unless every one of its calls has also succeeded often.

mod checks;
mod draws;
mod edges;
mod ensembles;
mod equations;
#[cfg(feature = "plot")]
mod figures;
mod finite_sizes;
mod functions;
mod laws;
mod learners;
mod limits;
mod matrices;
mod settings;
mod soundness;
mod tally;

use gep::activation::relu;
use gep::hermite::Expansion;
use gep::lanczos::SpectralDensity;
use gep::learning::Learner;
use gep::setting::{
    Data, InnerProductKernel, Invariant, Network, Pair, PairModel, Profile, RandomFeatures, Spiked, TangentKernel,
};
use gep::{
    Coefficients, Description, Entries, EquivalentModel, Error, Goe, Haar, Law, MAX_SIZE, Report, Spectrum, Streamed,
    Symmetric, TracyWidom, Wigner,
};

use crate::common::*;

/// The compiler is the judge of this test.
#[test]
fn public_types_are_debug_clone_send_and_sync() {
    fn holds<T: std::fmt::Debug + Clone + Send + Sync>() {}

    holds::<(Error, Law, Spectrum, Symmetric, Coefficients, EquivalentModel, Report, Expansion, SpectralDensity)>();
    holds::<(Entries, Wigner, Haar, Streamed<fn(f64) -> f64>)>();
    holds::<(Data, Invariant, InnerProductKernel, RandomFeatures, Spiked)>();
    holds::<(Network, TangentKernel, Profile, Pair, PairModel, Learner, TracyWidom, Description)>();
}

#[test]
#[ignore = "needs a cap on memory below 8 GB, as `.ci/memory` sets"]
fn under_a_memory_cap_allocation_is_an_error() {
    let largest = Goe::new(MAX_SIZE).unwrap();

    fails!(largest.try_sample(&mut rng(0)), Error::OutOfMemory { .. });
    fails!(gep::simulate(relu).on(largest).run(), Error::OutOfMemory { .. });
    fails!(gep::check(relu).sizes([MAX_SIZE - 1, MAX_SIZE]).run(), Error::OutOfMemory { .. });
}
