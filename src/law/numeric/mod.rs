//! Laws that are known only through self-consistent equations.
//!
//! The density −Im G/π is tabulated once, as polynomials on pieces of the axis. The equations' own distribution function
//! shows where mass has been missed, and checks the mass of every piece. After that only the transform solves anything.
//!
//! | File | Job |
//! |---|---|
//! | `solver`, `probe` | the solution at a point, and the density that it gives |
//! | `marks` | the power laws at atoms and hard edges |
//! | `edge` | the other edges |
//! | `fit`, `survey` | one piece, and all of them |
//! | `chart`, `polynomial`, `piece`, `table` | the result |

mod chart;
mod edge;
mod equations;
mod fit;
mod marks;
mod piece;
mod polynomial;
mod probe;
mod solver;
mod survey;
mod table;

use std::f64::consts::PI;
use std::fmt;
use std::sync::Arc;

pub use equations::{Outline, SelfConsistent};
use num_complex::Complex64;
use solver::Solver;
pub use solver::solve;
use table::Table;

use super::continuous::{Continuous, Shape};
use super::nodes::{Cluster, Curve};
use super::{Atoms, Law, reciprocal};
use crate::error::{self, Error, Result};
use crate::linalg::binary_scale;

impl Law {
    /// The law whose Stieltjes transform solves some equations.
    ///
    /// The density is tabulated here, with some hundreds to thousands of Newton steps. After that only
    /// [`Self::stieltjes`] solves the equations. Away from the edges, the density, the distribution function and the
    /// transform are right to about 1e-8. [The manual](crate::manual::extending#a-law) has an example.
    ///
    /// # Errors
    ///
    /// The outline is not valid, or has more than [`Outline::MAX_PARTS`] atoms or bands; Newton's method loses the
    /// solution; or the density, the distribution function and the outline disagree about the mass.
    pub fn from_equations(equations: impl SelfConsistent) -> Result<Self> {
        Self::numeric(Box::new(equations), Tails::default())
    }

    /// The same, with `tails` that the equations have cut off.
    pub(super) fn numeric(equations: Box<dyn SelfConsistent>, mut tails: Tails) -> Result<Self> {
        let outline = equations.outline().validated()?;
        tails.upper |= !outline.has_upper_edge;

        let mass_of_atoms = outline.mass_of_atoms();
        if mass_of_atoms >= 1.0 - survey::LEVEL_TOLERANCE {
            let atoms = Self::from_parts(Atoms::new(outline.atoms.iter().copied(), mass_of_atoms), None)?;
            return if solves(&*equations, &outline, &atoms)? { Ok(atoms) } else { Err(mass_mismatch()) };
        }

        let unit = binary_scale(error::positive("the outline's width", outline.width())?);
        let pieces = survey::pieces(Solver { equations: &*equations, outline: &outline })?;
        let table = Table::new(pieces, &outline)?;

        let atoms = Atoms::new(outline.atoms.iter().copied(), 1.0);
        let shape = Shape::Numeric(Numeric { equations, outline, table, unit, tails });
        Self::from_parts(atoms, Some(Continuous::new(Arc::new(shape), unit, 0.0)))
    }
}

/// Whether a `law` has the transform that the equations give, at a point well above the axis.
fn solves(equations: &dyn SelfConsistent, outline: &Outline, law: &Law) -> Result<bool> {
    /// The accuracy that is promised for the transform.
    const TOLERANCE: f64 = 1e-8;

    let height = if outline.width() > 0.0 { outline.width() } else { outline.low.abs().max(1.0) };
    let z = Complex64::new(outline.low, height);
    let transform = equations.stieltjes(&solve(equations, z)?, z);
    Ok((transform - law.stieltjes(z)).norm() <= TOLERANCE * transform.norm())
}

/// The sides on which a density goes on for ever. Its table stops where it is lost in rounding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tails {
    pub(super) lower: bool,
    pub(super) upper: bool,
}

/// The law of x/unit, where x has the law of the equations.
pub(super) struct Numeric {
    equations: Box<dyn SelfConsistent>,
    outline: Outline,
    table: Table,
    /// A power of 2, so that scaling is exact.
    unit: f64,
    pub(super) tails: Tails,
}

impl Numeric {
    pub(super) fn bands(&self) -> Vec<(f64, f64)> {
        self.table.bands.iter().map(|&(low, high)| (low / self.unit, high / self.unit)).collect()
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        self.unit * self.table.pdf(self.unit * x)
    }

    /// The mass of the bands up to `x`.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        self.table.cdf(self.unit * x)
    }

    /// The integral over the bands. `function` is not called closer to a steep edge than `least_distance`.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        let integral = self.table.integral(&|x| function(x / self.unit), least_distance * self.unit.max(1.0));
        integral.map_err(|error| error.relocated(|x| x / self.unit))
    }

    /// The transform of the whole law, atoms included, for Im z ≥ 0. Where the solver fails, the table gives it.
    pub(super) fn stieltjes(&self, z: Complex64) -> Complex64 {
        let solver = Solver { equations: &*self.equations, outline: &self.outline };
        let lifted = solver.lifted(self.unit * z);
        let solved = solver.descend(lifted).map(|unknowns| self.unit * self.equations.stieltjes(&unknowns, lifted));

        let value = solved.ok().filter(|value| value.is_finite()).unwrap_or_else(|| {
            let curves: Vec<Curve> = self.table.curves().collect();
            let mut sum: Complex64 = self.outline.atoms.iter().map(|&(x, mass)| mass * reciprocal(lifted - x)).sum();
            Cluster::of_curves(&curves).visit(lifted, &mut |node| sum += node.mass * reciprocal(lifted - node.x));
            self.unit * sum
        });
        if z.im == 0.0 { Complex64::new(value.re, -PI * self.pdf(z.re)) } else { value }
    }

    pub(super) fn curves(&self) -> Vec<Curve> {
        self.table.curves().map(|curve| curve.moved(self.unit.recip(), 0.0)).collect()
    }
}

impl fmt::Debug for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Numeric").field("outline", &self.outline).finish_non_exhaustive()
    }
}

fn mass_mismatch() -> Error {
    Error::NotConverged {
        name: "the mass of the law",
        advice: "its density, its distribution function and its outline disagree; the outline must hold the whole \
                 support and list every atom",
    }
}
