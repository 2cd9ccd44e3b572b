//! The free sum of two laws.
//!
//! Its transform is G(z) = G₁(ω₁) = G₂(ω₂) = 1/(ω₁ + ω₂ − z), where ω₁ = z + H₂(ω₂) and ω₂ = z + H₁(ω₁). Exactly one
//! solution has both ω above the axis. The logarithmic potential is L₁(ω₁) + L₂(ω₂) + ln G.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::operand::Operand;
use crate::error::{self, Error, Result};
use crate::law::algebra::ROUNDING;
use crate::law::continuous::Shape;
use crate::law::numeric::Tails;
use crate::law::{Law, Outline, SelfConsistent, reciprocal};
use crate::linalg::binary_scale;

/// Two masses whose sum is this close to 1 sum to 1.
const MASS_ROUNDING: f64 = 1e-13;

/// A law that lies this many of the sum's widths from 0 is centred first, so that its offset costs no digits.
const FAR_OFF: f64 = 4.0;

const UNRESOLVED: Error = Error::NotConverged {
    name: "the free sum",
    advice: "it has too many bands, or a feature too narrow beside its whole width; leave out far atoms, or merge close ones",
};

impl Law {
    /// The free sum: the law of A + QBQᵀ, where A and B have the two laws and Q is a Haar orthogonal matrix.
    ///
    /// Two atoms whose masses sum to more than 1 leave an atom with the excess, at the sum of their locations.
    ///
    /// ```
    /// // Two laws on ±1 sum to the arcsine law on [−2, 2].
    /// let signs = gep::Law::empirical(&[-1.0, 1.0])?;
    /// let sum = signs.add_free(&signs)?;
    /// assert_eq!(sum.support(), (-2.0, 2.0));
    /// assert!((sum.cdf(1.0) - 2.0 / 3.0).abs() < 1e-9);
    /// # Ok::<(), gep::Error>(())
    /// ```
    ///
    /// A point mass only shifts the other law, and a semicircle gives [`Self::add_semicircle`]. Any other sum has the
    /// accuracy of [`Self::from_equations`].
    ///
    /// # Errors
    ///
    /// A law has more than [`Self::MAX_ATOMS`] atoms, the sum overflows, it has more than a few thousand bands, or one
    /// is so narrow that rounding hides its mass.
    pub fn add_free(&self, other: &Law) -> Result<Self> {
        for [law, term] in [[self, other], [other, self]] {
            let (low, high) = term.extent();
            if high - low <= ROUNDING * law.width() {
                return law.affine(1.0, term.mean());
            }
            if let Some(part) = &term.0.continuous
                && matches!(*part.shape, Shape::Semicircle)
                && law.is_rational()
            {
                return law.add_noise(part.scale.abs())?.affine(1.0, part.shift);
            }
        }

        error::at_most("the number of atoms", self.atoms().len().max(other.atoms().len()), Self::MAX_ATOMS)?;
        let unit = binary_scale(error::representable("the law's support", self.width() + other.width())?);
        let offset = |law: &Law| if law.radius() > FAR_OFF * unit { law.mean() } else { 0.0 };
        let standard = |law: &Law| law.affine(1.0, -offset(law))?.affine(unit.recip(), 0.0);
        let first = standard(self)?;
        let second = standard(other)?;

        let tails = Tails {
            lower: self.tails().lower || other.tails().lower,
            upper: self.tails().upper || other.tails().upper,
        };
        let outline = outline_of_sum(&first, &second);
        let sum = Sum { terms: [first, second].map(Operand::new), outline };
        // The solver's own advice is for the authors of equations.
        let in_terms_of_laws = |error| if matches!(error, Error::NotConverged { .. }) { UNRESOLVED } else { error };
        Self::numeric(Box::new(sum), tails).map_err(in_terms_of_laws)?.affine(unit, offset(self) + offset(other))
    }
}

/// Two atoms whose masses sum to exactly 1 leave no atom, but the density may be infinite there.
fn outline_of_sum(first: &Law, second: &Law) -> Outline {
    let heaviest = second.atoms().iter().map(|&(_, mass)| mass).fold(0.0, f64::max);
    let mut atoms = Vec::new();
    for &(location, mass) in first.atoms().iter().filter(|&&(_, mass)| mass + heaviest >= 1.0 - MASS_ROUNDING) {
        for &(other_location, other_mass) in second.atoms() {
            let excess = mass + other_mass - 1.0;
            if excess >= -MASS_ROUNDING {
                atoms.push((location + other_location, if excess > MASS_ROUNDING { excess } else { 0.0 }));
            }
        }
    }

    let (low, high) = first.extent();
    let (other_low, other_high) = second.extent();
    Outline::new(low + other_low, high + other_high).with_atoms(atoms)
}

/// The unknowns are −ω₁ and −ω₂.
struct Sum {
    terms: [Operand; 2],
    outline: Outline,
}

impl SelfConsistent for Sum {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![self.terms[1].mean - z, self.terms[0].mean - z]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let [first, second] = [0, 1].map(|index| self.terms[index].excess(-unknowns[index]));
        let residuals = [unknowns[0] + z + second.value, unknowns[1] + z + first.value];

        let inverse = reciprocal(1.0 - first.slope * second.slope);
        Some(vec![
            (residuals[0] + second.slope * residuals[1]) * inverse,
            (residuals[1] + first.slope * residuals[0]) * inverse,
        ])
    }

    /// The right solution attracts the iteration of the two equations. The others on the real axis repel it.
    fn admits(&self, unknowns: &[Complex64], _: Complex64) -> bool {
        /// At an edge the two kinds meet, and there the slopes' own error must not count.
        const MARGIN: f64 = 1e-6;

        let [first, second] = [0, 1].map(|index| self.terms[index].excess(-unknowns[index]));
        (first.slope * second.slope).re <= 1.0 + MARGIN
    }

    fn stieltjes(&self, unknowns: &[Complex64], z: Complex64) -> Complex64 {
        -reciprocal(unknowns[0] + unknowns[1] + z)
    }

    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64 {
        let angles = self.terms[0].angle(-unknowns[0]) + self.terms[1].angle(-unknowns[1]);
        1.0 - (angles - self.stieltjes(unknowns, z).arg().abs()) / PI
    }
}
