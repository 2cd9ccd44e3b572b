//! How a user's σ reaches the inner loops.

use crate::linalg::map_into;

/// A function together with its own [`map_into`] loop.
///
/// Behind `dyn`, the code that uses a user's closure is compiled once, while the loop still has the closure inlined.
pub(crate) trait Batch {
    /// The value at one point.
    fn at(&self, x: f64) -> f64;

    /// Writes the value at each input, and says whether all are finite.
    fn map(&self, outputs: &mut [f64], inputs: &[f64]) -> bool;
}

/// A function that several threads may call.
pub(crate) type SyncBatch<'a> = &'a (dyn Batch + Sync);

impl<F: Fn(f64) -> f64> Batch for F {
    fn at(&self, x: f64) -> f64 {
        self(x)
    }

    fn map(&self, outputs: &mut [f64], inputs: &[f64]) -> bool {
        map_into(outputs, inputs, self)
    }
}
