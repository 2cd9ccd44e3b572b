//! The norms in which a mesh measures its integrand.

use crate::error::Error;
use crate::linalg;

/// The sense in which the integrand g = function · weight must be resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Norm {
    /// For ∫g. The weight is a density.
    Absolute,
    /// For ∫g², and the inner products of g. The weight is the square root of a density.
    Square,
    /// For ∫g⁴. The weight is the fourth root of a density.
    Fourth,
}

impl Norm {
    /// The power of g that is integrated.
    pub(super) fn power(self) -> i32 {
        match self {
            Self::Absolute => 1,
            Self::Square => 2,
            Self::Fourth => 4,
        }
    }

    /// The norm on a union of intervals, from the norms on each.
    pub(super) fn join(self, parts: &[f64]) -> f64 {
        match self {
            Self::Absolute => parts.iter().sum(),
            Self::Square => linalg::norm(parts),
            Self::Fourth => {
                let unit = linalg::binary_scale(linalg::largest_magnitude(parts));
                unit * parts.iter().map(|part| (part / unit).powi(4)).sum::<f64>().sqrt().sqrt()
            }
        }
    }

    /// The error for an integral that does not settle `near` a point.
    pub(super) fn divergence(self, near: f64) -> Error {
        match self {
            Self::Square => Error::NotSquareIntegrable { near },
            Self::Absolute | Self::Fourth => Error::NotIntegrable { near },
        }
    }
}
