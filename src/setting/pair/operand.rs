//! One of the two matrices of a pair.

use rand::Rng;

use crate::ensemble::Goe;
use crate::error::Result;
use crate::linalg::Precision;
use crate::matrix::Symmetric;
use crate::setting::zero_diagonal::Dependence;
use crate::setting::{Invariant, Setting};

/// One of the two matrices of a [`Pair`](super::Pair). [`Pair::new`](super::Pair::new) converts to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// Given eigenvalues in a random basis.
    Invariant(Invariant),
    /// A GOE.
    Goe(Goe),
}

impl From<Invariant> for Operand {
    fn from(matrix: Invariant) -> Self {
        Self::Invariant(matrix)
    }
}

impl From<Goe> for Operand {
    fn from(matrix: Goe) -> Self {
        Self::Goe(matrix)
    }
}

impl Operand {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Invariant(matrix) => matrix.size(),
            Self::Goe(matrix) => matrix.size(),
        }
    }

    /// The standard deviation of the eigenvalues, which is also that of σ's input.
    pub(super) fn deviation(&self) -> f64 {
        match self {
            Self::Invariant(matrix) => matrix.input_law().1.sqrt(),
            Self::Goe(_) => 1.0,
        }
    }

    pub(super) fn dependence(&self) -> Dependence {
        match self {
            Self::Invariant(matrix) => matrix.dependence(),
            Self::Goe(_) => {
                Dependence { skewness: 0.0, norm_fluctuation: 0.0, scaled_kurtosis: 0.0, diagonal_variance: 2.0 }
            }
        }
    }

    /// A draw with its diagonal set to zero.
    pub(super) fn sample<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Symmetric> {
        let matrix = match self {
            Self::Invariant(matrix) => matrix.sample(Precision::Double, size, rng)?,
            Self::Goe(_) => Goe::new(size)?.try_sample(rng)?,
        };
        Ok(matrix.with_zero_diagonal())
    }
}
