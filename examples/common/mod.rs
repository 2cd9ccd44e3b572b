//! What the examples share: a progress bar.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish};

/// A progress callback that draws a bar, and clears it when the run ends.
pub fn progress_bar() -> impl FnMut(gep::Progress) -> ControlFlow<()> + Send {
    let bar = ProgressBar::new(1).with_finish(ProgressFinish::AndClear);
    move |progress| {
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        ControlFlow::Continue(())
    }
}
