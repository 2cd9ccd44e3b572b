//! The laws of a Wigner matrix's entries: how to draw from them, and how to integrate against them.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::fmt;

use rand::{RngExt, distr::Distribution};
use rand_distr::{Exp1, StandardNormal, StudentT};

use super::custom::{CustomEntries, Knowledge};
use super::stand_in::StandIn;
use super::tiles::Stream;
use crate::error::{self, Result};
use crate::hermite::gaussian;
use crate::number::pad;
use crate::quadrature::{Domain, FULL_ACCURACY, Mesh, Nodes, Norm, weighted_sum};
use crate::sigma::Batch;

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

/// A law in the form that integrals need.
enum Measure<'a> {
    Atoms(Vec<(f64, f64)>),
    /// The square root of the density, and where to look.
    Density(Box<dyn Batch + 'a>, Domain),
    Draws(&'a StandIn),
}

impl Entries {
    pub(crate) fn validate(&self) -> Result<()> {
        match *self {
            Self::StudentT { freedom } => error::require(
                (2.1..f64::INFINITY).contains(&freedom),
                "the degrees of freedom",
                freedom,
                "finite and at least 2.1",
            )?,
            Self::Sparse { density } => {
                error::require((f64::MIN_POSITIVE..=1.0).contains(&density), "the density", density, "in (0, 1]")?
            }
            _ => 0.0,
        };
        Ok(())
    }

    /// Fills a slice with independent draws from a validated law.
    pub(crate) fn fill(&self, values: &mut [f64], rng: &mut Stream) {
        fn each(values: &mut [f64], rng: &mut Stream, draw: impl Fn(&mut Stream) -> f64) {
            values.iter_mut().for_each(|value| *value = draw(rng));
        }
        let sign = |rng: &mut Stream| f64::from_bits(1.0_f64.to_bits() | rng.random::<u64>() & 1 << 63);
        match *self {
            Self::Gaussian => each(values, rng, |rng| rng.sample(StandardNormal)),
            Self::Rademacher => each(values, rng, sign),
            Self::Uniform => each(values, rng, |rng| 3.0_f64.sqrt() * (2.0 * rng.random::<f64>() - 1.0)),
            Self::Laplace => each(values, rng, |rng| FRAC_1_SQRT_2 * rng.sample::<f64, _>(Exp1) * sign(rng)),
            Self::StudentT { freedom } => {
                let (law, scale) = (StudentT::new(freedom).expect("it was validated"), (1.0 - 2.0 / freedom).sqrt());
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
        atoms.retain(|atom| atom.1 > 0.0);
        atoms
    }

    fn measure(&self) -> Result<Measure<'_>> {
        /// The user's density underflows before its square root is taken.
        const FAINTEST_USER_ROOT: f64 = 1e-150;

        self.validate()?;
        let line = |faintest| Domain::line(None, faintest);
        Ok(match self {
            Self::Gaussian => Measure::Density(Box::new(gaussian::root_density), gaussian::domain(1.0)),
            Self::Uniform => Measure::Density(Box::new(|_: f64| 12.0_f64.powf(-0.25)), Domain::fine(3.0_f64.sqrt())),
            Self::Laplace => Measure::Density(
                Box::new(|x: f64| FRAC_1_SQRT_2.sqrt() * (-x.abs() * FRAC_1_SQRT_2).exp()),
                line(Domain::FAINTEST),
            ),
            &Self::StudentT { freedom } => {
                Measure::Density(Box::new(student_root_density(freedom)), line(Domain::FAINTEST))
            }
            Self::Custom(CustomEntries { knowledge: Knowledge::Density(density), .. }) => {
                Measure::Density(Box::new(|x: f64| density(x).sqrt()), line(FAINTEST_USER_ROOT))
            }
            Self::Custom(custom @ CustomEntries { knowledge: Knowledge::Draws(kept), .. }) => {
                Measure::Draws(kept.get_or_init(|| custom.draw_stand_in()).as_ref().map_err(Clone::clone)?)
            }
            Self::Rademacher | Self::Sparse { .. } | Self::Custom(_) => Measure::Atoms(self.atoms()),
        })
    }

    /// σ on nodes that stand for this law.
    pub(crate) fn nodes(&self, sigma: &dyn Batch) -> Result<Nodes> {
        self.magnified_nodes(sigma, 1.0)
    }

    /// Like [`Self::nodes`], for a function ξ ↦ σ(`scale`·ξ): σ's features are also sought at their own scale.
    pub(crate) fn magnified_nodes(&self, function: &dyn Batch, scale: f64) -> Result<Nodes> {
        match self.measure()? {
            Measure::Density(root, domain) => {
                Ok(Mesh::resolve(function, &*root, &domain.magnified(scale), Norm::Square, FULL_ACCURACY)?.nodes())
            }
            Measure::Atoms(atoms) => {
                let (x, roots): (Vec<f64>, Vec<f64>) = atoms.iter().map(|&(x, mass)| (x, mass.sqrt())).unzip();
                let values = x.iter().map(|&x| error::finite_at(|x| function.at(x), x)).collect::<Result<_>>()?;
                Ok(Nodes::discrete(x, roots, values))
            }
            Measure::Draws(stand_in) => stand_in.nodes(function),
        }
    }

    /// Whether E σ(ξ)⁴ is finite. Without that, the largest entries of σ of a Wigner matrix make eigenvalues far
    /// beyond the bulk.
    ///
    /// A moment too nearly infinite to tell counts as infinite: that of σ(x) = x under Student's law with fewer than
    /// 4.05 degrees of freedom, or one that a few of a sampler's draws carry. Under a density it starts from fewer than
    /// half the panels that [`Self::nodes`] does.
    pub(crate) fn has_fourth_moment(&self, sigma: &dyn Fn(f64) -> f64) -> bool {
        match self.measure() {
            Ok(Measure::Density(root, domain)) => {
                Mesh::converges(&sigma, &|x| root.at(x).sqrt(), domain.for_power(0.5), Norm::Fourth)
            }
            Ok(Measure::Atoms(atoms)) => atoms.iter().all(|&(x, _)| sigma(x).is_finite()),
            Ok(Measure::Draws(stand_in)) => stand_in.settles_fourth_moment(&sigma),
            Err(_) => false,
        }
    }

    /// E f(ξ) for an entry ξ.
    ///
    /// # Errors
    ///
    /// The law's parameter is out of range; `function` is not finite or not integrable under it; or the law is
    /// [known only by its draws](Self::from_sampler), and a few of them carry the mean.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> Result<f64> {
        match self.measure()? {
            Measure::Density(root, domain) => {
                let density = |x| root.at(x).powi(2);
                Mesh::resolve(&function, &density, &domain.for_power(2.0), Norm::Absolute, FULL_ACCURACY)?.integral()
            }
            Measure::Atoms(atoms) => weighted_sum(atoms, function),
            Measure::Draws(stand_in) => stand_in.expectation(&function),
        }
    }
}

/// The square root of the density of Student's t, scaled to variance 1.
fn student_root_density(freedom: f64) -> impl Fn(f64) -> f64 {
    // Γ(a + ½)/Γ(a), by its asymptotic series where the gamma functions would overflow.
    let a = 0.5 * freedom;
    let ratio = if a < 150.0 {
        libm::tgamma(a + 0.5) / libm::tgamma(a)
    } else {
        a.sqrt() * (-1.0 / (8.0 * a) + 1.0 / (192.0 * a.powi(3)) - 1.0 / (640.0 * a.powi(5))).exp()
    };
    let (peak, width) = ((ratio / (freedom - 2.0).sqrt() / PI.sqrt()).sqrt(), (freedom - 2.0).sqrt());
    move |x| {
        let t = (x / width).abs();
        let logarithm = if t < 1e100 { (t * t).ln_1p() } else { 2.0 * t.ln() };
        peak * (-0.25 * (freedom + 1.0) * logarithm).exp()
    }
}
