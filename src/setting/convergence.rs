//! How a setting approaches its limit.

/// Inner products look normal once about this many directions share their variance.
pub(super) const LEAST_DIRECTIONS: f64 = 32.0;

/// How a setting's spectrum approaches its limit, which decides how the checker judges it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Convergence {
    /// The checker extrapolates over sizes.
    Limit {
        /// The gap to the limit falls as N^(−rate).
        rate: f64,
        /// The size from which it does so.
        least_size: usize,
    },
    /// There is no limit, as with given data. The checker judges the own size alone: a setting against its Gaussian twin.
    FixedSize,
}

/// The size N from which a matrix of inner products converges at its rate, where N is `ratio` times the number d of
/// directions that share their variance.
///
/// The inner products must look normal. Their squares span d²/2 dimensions, which must not be far fewer than N.
pub(super) fn least_size(ratio: f64) -> usize {
    (LEAST_DIRECTIONS * ratio).max(ratio * ratio).ceil() as usize
}
