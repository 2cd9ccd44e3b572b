//! Integrals against an entry law.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::Entries;
use super::custom::{CustomEntries, Knowledge};
use super::stand_in::StandIn;
use crate::error::{self, Result};
use crate::hermite::gaussian;
use crate::quadrature::{Domain, FULL_ACCURACY, Mesh, Nodes, Norm, weighted_sum};
use crate::sigma::Batch;

/// A law in the form that integrals need.
enum Measure<'a> {
    /// (value, probability) pairs.
    Atoms(Vec<(f64, f64)>),
    Density {
        /// The square root of the density.
        root: Box<dyn Batch + 'a>,
        /// Where to integrate.
        domain: Domain,
    },
    Draws(&'a StandIn),
}

impl<'a> Measure<'a> {
    fn density(root: impl Fn(f64) -> f64 + 'a, domain: Domain) -> Self {
        Self::Density { root: Box::new(root), domain }
    }
}

impl Entries {
    fn measure(&self) -> Result<Measure<'_>> {
        /// The user's density underflows before its square root is taken.
        const FAINTEST_USER_ROOT: f64 = 1e-150;

        self.validate()?;
        let line = |faintest| Domain::line(None, faintest);
        Ok(match self {
            Self::Gaussian => Measure::density(gaussian::root_density, gaussian::domain(1.0)),
            Self::Uniform => Measure::density(|_| 12.0_f64.powf(-0.25), Domain::fine(3.0_f64.sqrt())),
            Self::Laplace => Measure::density(laplace_root_density, line(Domain::FAINTEST)),
            &Self::StudentT { freedom } => Measure::density(student_root_density(freedom), line(Domain::FAINTEST)),
            Self::Custom(CustomEntries { knowledge: Knowledge::Density(density), .. }) => {
                Measure::density(|x| density(x).sqrt(), line(FAINTEST_USER_ROOT))
            }
            Self::Custom(custom @ CustomEntries { knowledge: Knowledge::Draws(kept), .. }) => {
                let stand_in = kept.get_or_init(|| custom.draw_stand_in());
                Measure::Draws(stand_in.as_ref().map_err(Clone::clone)?)
            }
            Self::Rademacher | Self::Sparse { .. } | Self::Custom(_) => Measure::Atoms(self.atoms()),
        })
    }

    /// Quadrature nodes for this law, with the values of σ on them.
    pub(crate) fn nodes(&self, sigma: &dyn Batch) -> Result<Nodes> {
        self.magnified_nodes(sigma, 1.0)
    }

    /// Like [`Self::nodes`], for a function ξ ↦ σ(`scale`·ξ): σ's features are also sought at their own scale.
    pub(crate) fn magnified_nodes(&self, function: &dyn Batch, scale: f64) -> Result<Nodes> {
        match self.measure()? {
            Measure::Density { root, domain } => {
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
    /// 4.05 degrees of freedom, or one that a few of a sampler's draws carry. Under a density, the search starts from
    /// fewer than half as many panels as that of [`Self::nodes`].
    pub(crate) fn has_fourth_moment(&self, sigma: &dyn Fn(f64) -> f64) -> bool {
        match self.measure() {
            Ok(Measure::Density { root, domain }) => {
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
            Measure::Density { root, domain } => {
                let density = |x| root.at(x).powi(2);
                Mesh::resolve(&function, &density, &domain.for_power(2.0), Norm::Absolute, FULL_ACCURACY)?.integral()
            }
            Measure::Atoms(atoms) => weighted_sum(atoms, function),
            Measure::Draws(stand_in) => stand_in.expectation(&function),
        }
    }
}

/// The square root of the density e^(−√2|x|)/√2.
fn laplace_root_density(x: f64) -> f64 {
    FRAC_1_SQRT_2.sqrt() * (-x.abs() * FRAC_1_SQRT_2).exp()
}

/// The square root of the density of Student's t with ν degrees of freedom, scaled to variance 1.
///
/// With a = ν/2 and t = x/√(ν − 2), the density is Γ(a + ½)/(Γ(a)·√(π(ν − 2))) · (1 + t²)^(−(ν + 1)/2).
fn student_root_density(freedom: f64) -> impl Fn(f64) -> f64 {
    /// From this a on, the ratio of gamma functions comes from its asymptotic series. Γ overflows near 171.
    const SERIES_FROM: f64 = 150.0;
    /// From this t on, ln(1 + t²) is taken as 2 ln t, since t² may overflow.
    const HUGE: f64 = 1e100;

    let a = 0.5 * freedom;
    let gamma_ratio = if a < SERIES_FROM {
        libm::tgamma(a + 0.5) / libm::tgamma(a)
    } else {
        a.sqrt() * (-1.0 / (8.0 * a) + 1.0 / (192.0 * a.powi(3)) - 1.0 / (640.0 * a.powi(5))).exp()
    };
    let width = (freedom - 2.0).sqrt();
    let peak = (gamma_ratio / width / PI.sqrt()).sqrt();

    move |x| {
        let t = (x / width).abs();
        let logarithm = if t < HUGE { (t * t).ln_1p() } else { 2.0 * t.ln() };
        peak * (-0.25 * (freedom + 1.0) * logarithm).exp()
    }
}
