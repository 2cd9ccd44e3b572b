//! The transform of the atoms from which a chain starts: g = Σ m/(u − x), and t = ug − 1 = Σ mx/(u − x).

use num_complex::Complex64;

use super::curve::Jet;
use crate::linalg::vectorized;

/// This many atoms are summed side by side, which lets the compiler use vector instructions.
const LANES: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Innermost {
    /// The atoms but for the one at 0, which has no part in t.
    locations: Vec<f64>,
    masses: Vec<f64>,
    null_mass: f64,
}

/// The real and the imaginary parts of g, dg, t and dt.
type Sums = [f64; 8];

/// What one atom adds to the sums.
#[inline(always)]
fn terms(u: Complex64, location: f64, mass: f64) -> Sums {
    let offset = u - location;
    let inverse = offset.conj() * offset.norm_sqr().recip();
    let g = mass * inverse;
    let dg = -g * inverse;
    [g.re, g.im, dg.re, dg.im, location * g.re, location * g.im, location * dg.re, location * dg.im]
}

impl Innermost {
    pub(super) fn new(atoms: &[(f64, f64)]) -> Self {
        let (locations, masses) = atoms.iter().copied().filter(|atom| atom.0 != 0.0).unzip();
        let null_mass = atoms.iter().find(|atom| atom.0 == 0.0).map_or(0.0, |atom| atom.1);
        Self { locations, masses, null_mass }
    }

    /// All the atoms, as (location, mass).
    pub(super) fn atoms(&self) -> impl Iterator<Item = (f64, f64)> {
        let null = (self.null_mass > 0.0).then_some((0.0, self.null_mass));
        self.locations.iter().copied().zip(self.masses.iter().copied()).chain(null)
    }

    #[inline(always)]
    pub(super) fn at(&self, u: Complex64) -> Jet {
        let (location_blocks, last_locations) = self.locations.as_chunks();
        let (mass_blocks, last_masses) = self.masses.as_chunks();

        let mut sums =
            if location_blocks.is_empty() { Sums::default() } else { sum_blocks(u, location_blocks, mass_blocks) };
        for (&location, &mass) in last_locations.iter().zip(last_masses) {
            sums.iter_mut().zip(terms(u, location, mass)).for_each(|(sum, term)| *sum += term);
        }
        let [mut g, mut dg, t, dt] = std::array::from_fn(|index| Complex64::new(sums[2 * index], sums[2 * index + 1]));

        if self.null_mass > 0.0 {
            let inverse = u.inv();
            g += self.null_mass * inverse;
            dg -= self.null_mass * inverse * inverse;
        }
        Jet { z: u, dz: Complex64::ONE, g, dg, t, dt }
    }
}

#[inline(never)]
fn sum_blocks(u: Complex64, locations: &[[f64; LANES]], masses: &[[f64; LANES]]) -> Sums {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = Sums::default().map(|_| [0.0; LANES]);
            for (locations, masses) in locations.iter().zip(masses) {
                for lane in 0..LANES {
                    for (sum, term) in sums.iter_mut().zip(terms(u, locations[lane], masses[lane])) {
                        sum[lane] += term;
                    }
                }
            }

            // Seeing the totals, the compiler would pair real with imaginary parts in its vectors, not lane with lane.
            let sums = std::hint::black_box(sums);
            sums.map(|lanes| lanes.iter().sum())
        },
    )
}
