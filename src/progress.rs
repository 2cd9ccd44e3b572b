//! Progress reports from long runs.

use std::fmt;
use std::ops::ControlFlow;

/// How far a long run has come.
///
/// A progress callback receives one after each batch of work, on the thread that started the run. It returns
/// [`ControlFlow::Break`] to stop the run, which then returns what it has finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The trials or steps finished.
    pub done: usize,
    /// The trials or steps planned so far. It grows when a check needs more.
    pub total: usize,
}

type Listener<'a> = dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a;

/// The user's progress callback, if any.
#[derive(Default)]
pub(crate) struct Callback<'a>(Option<Box<Listener<'a>>>);

impl<'a> Callback<'a> {
    pub(crate) fn new(listener: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        Self(Some(Box::new(listener)))
    }

    pub(crate) fn report(&mut self, done: usize, total: usize) -> ControlFlow<()> {
        self.0.as_mut().map_or(ControlFlow::Continue(()), |listener| listener(Progress { done, total }))
    }
}

impl fmt::Debug for Callback<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}
