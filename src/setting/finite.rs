//! Where a matrix is too small for a law of its own size to be known.

use crate::error::{Error, Result};
use crate::model::{EquivalentModel, Tail};

/// The most of σ's variance that may lie in entries too large for the bulk.
const MOST_LOST: f64 = 0.1;

/// Refuses a σ whose variance lies in entries so large that they leave the bulk of a matrix of this size.
pub(super) fn refuse_rare_entries(model: &EquivalentModel, size: f64) -> Result<()> {
    model.nodes().map_or(Ok(()), |nodes| refuse_heavy_tail(&Tail::new(nodes, 0.0), size))
}

/// The same, from the tail of σ's entries.
pub(super) fn refuse_heavy_tail(tail: &Tail, size: f64) -> Result<()> {
    if tail.lost_share(size) <= MOST_LOST {
        return Ok(());
    }
    Err(Error::Unsupported {
        request: "the law at this size",
        reason: "too much of σ's variance lies in rare, large entries, which a matrix this small does not average; \
                 bound σ, enlarge the matrix, or use `simulate`",
    })
}

/// Refuses inputs whose variance lies in fewer `directions` than the `least` for which a law of this size holds.
pub(super) fn refuse_few_inputs(directions: f64, least: f64) -> Result<()> {
    // A count of directions comes from a quotient, so it is rounded.
    if directions.round() >= least { Ok(()) } else { Err(Error::TooFewInputs { directions, least }) }
}
