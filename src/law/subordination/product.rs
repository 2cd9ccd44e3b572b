//! The Marchenko–Pastur map of a numeric law T, and its other side.
//!
//! Let c = k/m and D = ∫t dμ(t)/(ω − t) = ω·G_T(ω) − 1. The sample covariance has z = ω·(1 + cD) and G = (1 + D)/z, with
//! ω above the axis. Its logarithmic potential is L_T(ω) + D + (1/c − 1)·ln(ω/z).
//!
//! The m × m matrix ZᵀTZ/m has the same eigenvalues but for zeros, the same ω, and G = 1/ω. Its potential is
//! ln ω + c·(L_T(ω) + D − ln ω).

use std::f64::consts::PI;

use num_complex::Complex64;

use super::operand::Operand;
use crate::error::Result;
use crate::law::{Law, Outline, SelfConsistent, reciprocal};
use crate::linalg::binary_scale;

/// Which product of T^½Z with its transpose is meant.
#[derive(Clone, Copy)]
pub(in crate::law) enum Side {
    /// T^½ZZᵀT^½/m.
    Covariance,
    /// ZᵀTZ/m.
    Gram,
}

impl Law {
    /// The law of one `side` of the product, for `ratio` = k/m. This law has no mass below 0.
    pub(in crate::law) fn numeric_product(&self, side: Side, ratio: f64) -> Result<Self> {
        let unit = binary_scale(self.radius());
        let population = self.affine(unit.recip(), 0.0)?;

        // The rank, as a share of the side's dimension.
        let rank = 1.0 - population.mass_at(0.0);
        let rank = match side {
            Side::Covariance => rank.min(ratio.recip()),
            Side::Gram => (rank * ratio).min(1.0),
        };
        let high = population.radius() * (1.0 + ratio.sqrt()).powi(2);
        let outline = Outline::new(0.0, high).with_atoms(vec![(0.0, 1.0 - rank)]);

        let product = Product { population: Operand::new(population), side, ratio, outline };
        Self::numeric(Box::new(product), self.tails())?.affine(unit, 0.0)
    }
}

/// The unknown is −ω.
struct Product {
    population: Operand,
    side: Side,
    ratio: f64,
    outline: Outline,
}

impl Product {
    /// D = −H/(ω + H).
    fn load(&self, omega: Complex64) -> Complex64 {
        let excess = self.population.excess(omega).value;
        -excess * reciprocal(omega + excess)
    }
}

impl SelfConsistent for Product {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }

    fn start(&self, z: Complex64) -> Vec<Complex64> {
        vec![self.ratio * self.population.mean - z]
    }

    fn newton_step(&self, unknowns: &[Complex64], z: Complex64) -> Option<Vec<Complex64>> {
        let omega = -unknowns[0];
        let excess = self.population.excess(omega);
        let transform = reciprocal(omega + excess.value);
        let load = -excess.value * transform;
        let load_slope = (excess.value - omega * excess.slope) * transform * transform;

        let stretch = 1.0 + self.ratio * load;
        Some(vec![(z - omega * stretch) * reciprocal(stretch + self.ratio * omega * load_slope)])
    }

    fn stieltjes(&self, unknowns: &[Complex64], z: Complex64) -> Complex64 {
        let omega = -unknowns[0];
        match self.side {
            Side::Covariance => omega * reciprocal(z) * reciprocal(omega + self.population.excess(omega).value),
            Side::Gram => reciprocal(omega),
        }
    }

    fn cdf(&self, unknowns: &[Complex64], z: Complex64) -> f64 {
        let omega = -unknowns[0];
        let own_angle = omega.arg().abs();
        let shared = self.population.angle(omega) + self.load(omega).im;
        let angle = match self.side {
            Side::Covariance => shared + (self.ratio.recip() - 1.0) * (own_angle - z.arg()),
            Side::Gram => own_angle + self.ratio * (shared - own_angle),
        };
        1.0 - angle / PI
    }
}
