//! The processes that share a call: this one alone, or the ranks of an MPI communicator.

#[cfg(feature = "mpi")]
mod cluster;

#[cfg(not(feature = "mpi"))]
pub(crate) use alone::{Cluster, Portable};
#[cfg(feature = "mpi")]
pub(crate) use cluster::{Cluster, Portable};

use crate::error::Result;

/// One process's place among those that share some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// This process's number, from 0.
    pub rank: usize,
    /// The number of processes.
    pub ranks: usize,
}

impl Share {
    /// All of the work.
    pub const WHOLE: Self = Self { rank: 0, ranks: 1 };

    /// Whether a piece of work falls to this process, if the pieces are dealt out in turn.
    pub fn holds(self, piece: usize) -> bool {
        piece % self.ranks == self.rank
    }
}

/// All ranks must make the same calls, in the same order, inside one [`Self::together`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranks<'a>(Option<Cluster<'a>>);

impl<'a> Ranks<'a> {
    #[cfg(feature = "mpi")]
    pub(crate) fn of(communicator: &'a impl mpi::topology::Communicator) -> Self {
        Self(Some(Cluster::new(communicator)))
    }

    pub(crate) fn share(&self) -> Share {
        self.0.as_ref().map_or(Share::WHOLE, Cluster::share)
    }

    /// Runs a whole call, so that an error or a panic on one rank is an error on all.
    pub(crate) fn together<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        match &self.0 {
            Some(cluster) => cluster.together(call),
            None => call(),
        }
    }

    /// Every rank's value, in the order of the ranks. It is an error if they describe this `step` differently.
    pub(crate) fn gather<T: Portable>(&self, step: &str, own: T) -> Result<Vec<T>> {
        match &self.0 {
            Some(cluster) => cluster.gather(step, own),
            None => Ok(vec![own]),
        }
    }

    /// Fails unless all ranks describe their job alike.
    pub(crate) fn agree(&self, job: &str) -> Result<()> {
        self.gather(job, ()).map(drop)
    }

    /// Whether any rank wants to stop.
    pub(crate) fn any_cancels(&self, cancels: bool) -> Result<bool> {
        Ok(self.gather("the question whether to go on", cancels)?.contains(&true))
    }

    /// Replaces each value by its sum over the ranks, with the same bits on all.
    pub(crate) fn sum(&self, values: &mut [f64]) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |cluster| cluster.sum(values))
    }
}

/// Without MPI there is no cluster, and nothing is ever sent.
#[cfg(not(feature = "mpi"))]
mod alone {
    use std::convert::Infallible;
    use std::marker::PhantomData;

    use super::{Result, Share};

    pub(crate) trait Portable {}

    impl<T> Portable for T {}

    #[derive(Clone, Debug)]
    pub(crate) struct Cluster<'a>(Infallible, PhantomData<&'a ()>);

    impl Cluster<'_> {
        pub(super) fn share(&self) -> Share {
            match self.0 {}
        }

        pub(super) fn together<T>(&self, _: impl FnOnce() -> Result<T>) -> Result<T> {
            match self.0 {}
        }

        pub(super) fn gather<T>(&self, _: &str, _: T) -> Result<Vec<T>> {
            match self.0 {}
        }

        pub(super) fn sum(&self, _: &mut [f64]) -> Result<()> {
            match self.0 {}
        }
    }
}
