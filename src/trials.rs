//! The loop that runs independent trials: in parallel, within a bound on memory, with progress and cancelling.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::linalg;
use crate::progress::Callback;

/// The trials in a batch for each thread. With several each, a thread that finishes early is not idle for long.
const TRIALS_PER_THREAD: usize = 4;

/// The most numbers that the largest arrays of a batch's trials hold together, 512 MiB. A trial that needs more runs
/// alone, and spreads its own work over the threads.
pub(crate) const BATCH_FOOTPRINT: usize = 1 << 26;

/// The state of a run of trials.
///
/// A trial is a function of its index alone, and outcomes are returned in the order of their indices. So no result
/// depends on the threads or on the batches.
#[derive(Debug, Default)]
pub(crate) struct Trials<'a> {
    progress: Callback<'a>,
    done: usize,
    planned: usize,
    is_cancelled: bool,
}

impl<'a> Trials<'a> {
    pub(crate) fn with_progress(self, progress: Callback<'a>) -> Self {
        Self { progress, ..self }
    }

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
    pub(crate) fn run<T: Send>(
        &mut self,
        indices: Range<usize>,
        footprint: usize,
        trial: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let within_memory = (BATCH_FOOTPRINT / footprint.max(1)).max(1);
        let batch_length = within_memory.min(TRIALS_PER_THREAD * rayon::current_num_threads());

        linalg::prefer_reuse();
        let mut outcomes = Vec::new();
        for start in indices.clone().step_by(batch_length) {
            if self.is_cancelled {
                break;
            }
            let batch = start..indices.end.min(start + batch_length);
            self.done += batch.len();
            for outcome in batch.into_par_iter().map(&trial).collect::<Vec<_>>() {
                outcomes.push(outcome?);
            }
            self.is_cancelled = self.progress.report(self.done, self.planned).is_break();
        }
        Ok(outcomes)
    }
}
