//! The loop that runs independent trials: on threads and ranks, within a bound on memory, with progress and cancelling.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::linalg;
use crate::progress::Callback;
use crate::ranks::{Portable, Ranks};

/// The trials in a batch for each thread. With several each, a thread that finishes early is not idle for long.
const TRIALS_PER_THREAD: usize = 4;

/// The most numbers that the largest arrays of a batch's trials hold together, 512 MiB. A trial that needs more runs
/// alone, and spreads its own work over the threads.
pub(crate) const BATCH_FOOTPRINT: usize = 1 << 26;

/// The state of a run of trials.
///
/// A trial is a function of its index alone, and outcomes are returned in the order of their indices. So no result
/// depends on the threads, the ranks or the batches.
#[derive(Debug, Default)]
pub(crate) struct Trials<'a> {
    pub(crate) progress: Callback<'a>,
    pub(crate) ranks: Ranks<'a>,
    done: usize,
    planned: usize,
    is_cancelled: bool,
}

impl Trials<'_> {
    /// Announces the trials that are about to run, for the total that progress reports.
    pub(crate) fn plan(&mut self, count: usize) {
        self.planned = self.done + count;
    }

    /// Whether the user has stopped the run.
    pub(crate) fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    /// Runs the trials with these indices, or as many as finish before the user cancels.
    ///
    /// `footprint` is the number of entries in a trial's largest array. The error is that of the first trial to fail.
    pub(crate) fn run<T: Send + Portable>(
        &mut self,
        indices: Range<usize>,
        footprint: usize,
        trial: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let within_memory = (BATCH_FOOTPRINT / footprint.max(1)).max(1);
        let own_room = within_memory.min(TRIALS_PER_THREAD * rayon::current_num_threads());
        // Ranks can have different numbers of threads, so each says how many trials of a batch it has room for.
        let rooms = self.ranks.gather(&format!("the trials {indices:?}, of {footprint} entries each"), own_room)?;
        let batch_length = rooms.iter().sum();

        linalg::prefer_reuse();
        let mut outcomes = Vec::new();
        for start in indices.clone().step_by(batch_length) {
            if self.is_cancelled {
                break;
            }
            let batch = start..indices.end.min(start + batch_length);
            self.done += batch.len();

            let own: Vec<Result<T>> =
                part(batch, &rooms, self.ranks.share().rank).into_par_iter().map(&trial).collect();
            let own: Vec<T> = own.into_iter().collect::<Result<_>>()?;
            outcomes.extend(self.ranks.gather("a batch of trials", own)?.into_iter().flatten());

            self.is_cancelled = self.ranks.any_cancels(self.progress.report(self.done, self.planned).is_break())?;
        }
        Ok(outcomes)
    }
}

/// One rank's part of a batch, in proportion to its room.
fn part(batch: Range<usize>, rooms: &[usize], rank: usize) -> Range<usize> {
    let all: usize = rooms.iter().sum();
    let start_of = |rank: usize| batch.start + batch.len() * rooms[..rank].iter().sum::<usize>() / all;
    start_of(rank)..start_of(rank + 1)
}
