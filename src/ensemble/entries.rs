//! The laws of a Wigner matrix's entries, and how to draw from them.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt;

use rand::{RngExt, distr::Distribution};
use rand_distr::{Exp1, StandardNormal, StudentT};

use super::custom::{CustomEntries, Knowledge};
use super::tiles::Stream;
use crate::error::{self, Result};
use crate::number::pad;

/// The fewest degrees of freedom of Student's law. At 2 its variance is infinite, and cannot be scaled to 1.
const LEAST_FREEDOM: f64 = 2.1;
/// The sign bit of an `f64`.
const SIGN_BIT: u64 = 1 << 63;

/// A law of mean 0 and variance 1, for the entries of √N·X.
///
/// ```
/// use gep::Entries;
///
/// assert!((Entries::Laplace.expectation(|x| x.powi(4))? - 6.0).abs() < 1e-13);
/// assert_eq!(Entries::discrete(&[-0.5, 2.0], &[0.8, 0.2])?.expectation(f64::abs)?, 0.8);
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Entries {
    /// Standard normal.
    Gaussian,
    /// ±1.
    Rademacher,
    /// Uniform on [−√3, √3].
    Uniform,
    /// The density e^(−√2|x|)/√2.
    Laplace,
    /// Student's t, scaled to variance 1.
    StudentT {
        /// The degrees of freedom, at least 2.1.
        freedom: f64,
    },
    /// ±1/√density with probability `density`, and 0 otherwise.
    Sparse {
        /// The probability of a nonzero entry, in (0, 1].
        density: f64,
    },
    /// The user's own law, from [`Self::discrete`], [`Self::from_density`] or [`Self::from_sampler`].
    Custom(CustomEntries),
}

impl fmt::Display for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StudentT { freedom } => pad(f, &format!("Student({freedom})")),
            Self::Sparse { density } => pad(f, &format!("Sparse({density})")),
            Self::Custom(_) => f.pad("Custom"),
            plain => pad(f, &format!("{plain:?}")),
        }
    }
}

impl Entries {
    pub(crate) fn validate(&self) -> Result<()> {
        match *self {
            Self::StudentT { freedom } => {
                let is_valid = (LEAST_FREEDOM..f64::INFINITY).contains(&freedom);
                error::require(is_valid, "the degrees of freedom", freedom, "finite and at least 2.1").map(drop)
            }
            Self::Sparse { density } => {
                let is_valid = (f64::MIN_POSITIVE..=1.0).contains(&density);
                error::require(is_valid, "the density", density, "in (0, 1]").map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Fills a slice with independent draws from a validated law.
    pub(crate) fn fill(&self, values: &mut [f64], rng: &mut Stream) {
        fn each(values: &mut [f64], rng: &mut Stream, draw: impl Fn(&mut Stream) -> f64) {
            values.iter_mut().for_each(|value| *value = draw(rng));
        }
        let sign = |rng: &mut Stream| f64::from_bits(1.0_f64.to_bits() | (rng.random::<u64>() & SIGN_BIT));

        match *self {
            Self::Gaussian => each(values, rng, |rng| rng.sample(StandardNormal)),
            Self::Rademacher => each(values, rng, sign),
            Self::Uniform => each(values, rng, |rng| 3.0_f64.sqrt() * (2.0 * rng.random::<f64>() - 1.0)),
            Self::Laplace => each(values, rng, |rng| FRAC_1_SQRT_2 * rng.sample::<f64, _>(Exp1) * sign(rng)),
            Self::StudentT { freedom } => {
                let law = StudentT::new(freedom).expect("it was validated");
                let scale = (1.0 - 2.0 / freedom).sqrt();
                each(values, rng, |rng| scale * law.sample(rng));
            }
            Self::Sparse { density } => {
                let level = density.sqrt().recip();
                each(values, rng, |rng| if rng.random_bool(density) { level * sign(rng) } else { 0.0 });
            }
            Self::Custom(ref custom) => custom.fill(values, rng),
        }
    }

    /// The (value, probability) pairs of a discrete law, in ascending order; none for any other.
    pub(crate) fn atoms(&self) -> Vec<(f64, f64)> {
        let mut atoms = match self {
            Self::Rademacher => vec![(-1.0, 0.5), (1.0, 0.5)],
            Self::Sparse { density } => {
                let level = density.sqrt().recip();
                vec![(-level, 0.5 * density), (0.0, 1.0 - density), (level, 0.5 * density)]
            }
            Self::Custom(CustomEntries { knowledge: Knowledge::Atoms(law), .. }) => law.atoms().to_vec(),
            _ => Vec::new(),
        };
        atoms.retain(|&(_, probability)| probability > 0.0);
        atoms
    }
}
