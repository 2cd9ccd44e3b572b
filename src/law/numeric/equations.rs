//! What a caller says about a law that is known only through equations.

use num_complex::Complex64;

use crate::error::{self, Result};

/// Equations whose solution at each z above the real axis gives a law's Stieltjes transform.
///
/// [`Law::from_equations`](crate::Law::from_equations) makes the law, and [`solve`](super::solve) solves them at one
/// point.
pub trait SelfConsistent: Send + Sync + 'static {
    /// What is known about the law without solving.
    fn outline(&self) -> Outline;

    /// The unknowns far above the real axis. No unknown ever has a positive imaginary part: that is the branch test.
    ///
    /// It must single out the right solution. If other solutions pass it, add unknowns that they fail on.
    fn start(&self, z: Complex64) -> Vec<Complex64>;

    /// What Newton's method subtracts from the unknowns; `None` if it is not finite.
    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>>;

    /// A further branch test, for a solution that has passed the first.
    ///
    /// In a gap the imaginary parts are next to 0, and those of a wrong solution may be lost in rounding.
    fn admits(&self, _unknowns: &[Complex64], _z: Complex64) -> bool {
        true
    }

    /// G(z) of the whole law, atoms included, from the solution at z.
    fn stieltjes(&self, unknowns: &[Complex64], z: Complex64) -> Complex64;

    /// The distribution function at Re z, atoms included, from the solution at a z just above the axis. It must be
    /// right to about 1e-10.
    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64;
}

/// Where the law of some [`SelfConsistent`] equations lies, and its atoms.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) atoms: Vec<(f64, f64)>,
    pub(super) has_upper_edge: bool,
    pub(super) bands: Option<Vec<(f64, f64)>>,
}

impl Outline {
    /// The most atoms, and the most bands. A law's table has room for only a few thousand bands.
    pub const MAX_PARTS: usize = 10_000;

    /// An interval that holds the support. It need not be tight.
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high, atoms: Vec::new(), has_upper_edge: true, bands: None }
    }

    /// The exact atoms, as (location, mass).
    ///
    /// A mass of 0 marks a point at which the density may be infinite. The ends of the interval and 0 need no mark.
    #[must_use]
    pub fn with_atoms(self, atoms: Vec<(f64, f64)>) -> Self {
        Self { atoms, ..self }
    }

    /// Says that the density has an exponential tail. The upper end of the interval is then only a scale.
    #[must_use]
    pub fn without_upper_edge(self) -> Self {
        Self { has_upper_edge: false, ..self }
    }

    /// The exact bands, as (lower edge, upper edge) in ascending order. Without them, they are searched for.
    #[must_use]
    pub fn with_bands(self, bands: Vec<(f64, f64)>) -> Self {
        Self { bands: Some(bands), ..self }
    }

    pub(super) fn validated(self) -> Result<Self> {
        /// Masses that sum to 1 may exceed it by this much through rounding.
        const MASS_ROUNDING: f64 = 1e-12;

        error::finite("the outline's lower end", self.low)?;
        error::finite("the outline's upper end", self.high)?;
        error::non_negative("the outline's width", self.width())?;

        error::at_most("the number of atoms in the outline", self.atoms.len(), Self::MAX_PARTS)?;
        error::at_most("the number of bands in the outline", self.bands.as_ref().map_or(0, Vec::len), Self::MAX_PARTS)?;

        for &(location, mass) in &self.atoms {
            let is_inside = location >= self.low && (location <= self.high || !self.has_upper_edge);
            error::require(is_inside && location.is_finite(), "an atom's location", location, "inside the outline")?;
            error::non_negative("an atom's mass", mass)?;
        }
        let mass = self.mass_of_atoms();
        error::require(mass <= 1.0 + MASS_ROUNDING, "the mass of the atoms", mass, "at most 1")?;

        let mut previous = f64::NEG_INFINITY;
        for edge in self.edges() {
            let is_open_end = edge == f64::INFINITY && !self.has_upper_edge;
            let is_valid = edge >= previous && (edge.is_finite() || is_open_end);
            previous = error::require(is_valid, "a band's edge", edge, "finite and in ascending order")?;
        }
        Ok(self)
    }

    pub(super) fn width(&self) -> f64 {
        self.high - self.low
    }

    pub(super) fn mass_of_atoms(&self) -> f64 {
        self.atoms.iter().map(|&(_, mass)| mass).sum()
    }

    /// The edges of the given bands.
    pub(super) fn edges(&self) -> impl Iterator<Item = f64> {
        self.bands.iter().flatten().flat_map(|&(low, high)| [low, high])
    }

    /// The points near which the law may have detail at every scale: the atoms, 0, and the ends.
    pub(super) fn marks(&self) -> impl Iterator<Item = f64> {
        let holds_zero = self.low < 0.0 && (self.high > 0.0 || !self.has_upper_edge);
        let atoms = self.atoms.iter().map(|&(location, _)| location);
        atoms.chain(holds_zero.then_some(0.0)).chain([self.low]).chain(self.has_upper_edge.then_some(self.high))
    }
}
