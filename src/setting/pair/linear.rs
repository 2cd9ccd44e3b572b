//! The linear part α₁X₁ + α₂X₂ of a pair's model: its law, and the outliers that lone eigenvalues give.
//!
//! Outside the support of μ₁ ⊞ μ₂ ⊞ semicircle(t), the transform g = G(z) and the subordination points ω₁, ω₂ satisfy
//!
//! ```text
//! g = G₁(ω₁) = G₂(ω₂),     z = ω₁ + ω₂ − 1/g + t·g,     dz/dg = 1/G₁′(ω₁) + 1/G₂′(ω₂) + 1/g² + t < 0.
//! ```
//!
//! A lone eigenvalue θ of the first matrix gives an outlier at each z where ω₁ = θ. Each gap of μ₂ has at most one ω₂, so
//! one eigenvalue can give several outliers, or none.

use super::Operand;
use crate::error::Result;
use crate::law::Law;
use crate::roots;
use crate::setting::Setting;
use crate::setting::isolated::{Isolated, Origin, Search};

/// At g = 0 the point ω₂ is infinite. So |g| is at least this over the standard deviation of the sum, which moves an
/// outlier by at most that share of the standard deviation.
const LEAST_TRANSFORM: f64 = 1e-5;

/// αX for both matrices of a pair, less their means.
pub(super) struct Linear {
    terms: [Term; 2],
    /// The standard deviation of the terms that are GOEs.
    wigner: f64,
}

/// The eigenvalues of one term. A GOE, or a term of slope 0, has the single eigenvalue 0.
#[derive(Clone)]
struct Term {
    together: Vec<f64>,
    /// Those that stand far apart from the others.
    lone: Vec<f64>,
}

impl Term {
    fn zero() -> Self {
        Self { together: vec![0.0], lone: Vec::new() }
    }

    /// `growth` is the size over the matrix's own.
    fn new(mut eigenvalues: Vec<f64>, growth: f64) -> Result<Self> {
        eigenvalues.sort_by(f64::total_cmp);
        let size = eigenvalues.len();
        let search = Search { origin: Origin::Median, sources: size, rank: size, growth };
        let isolated = Isolated::find(&Law::empirical(&eigenvalues)?, size, search);
        Ok(Self { together: isolated.remove_from(&eigenvalues), lone: isolated.positions })
    }
}

impl Linear {
    pub(super) fn new(operands: &[Operand; 2], slopes: [f64; 2], size: usize) -> Result<Self> {
        let mut linear = Self { terms: [Term::zero(), Term::zero()], wigner: 0.0 };
        for ((term, operand), slope) in linear.terms.iter_mut().zip(operands).zip(slopes) {
            match operand {
                Operand::Goe(_) => linear.wigner = linear.wigner.hypot(slope),
                Operand::Invariant(_) if slope == 0.0 => {}
                Operand::Invariant(matrix) => {
                    let eigenvalues = matrix.centred_eigenvalues(size)?.iter().map(|value| slope * value).collect();
                    *term = Term::new(eigenvalues, size as f64 / matrix.size() as f64)?;
                }
            }
        }
        Ok(linear)
    }

    /// Takes out the lone eigenvalues that give outliers under noise of this standard deviation, and returns those outliers.
    pub(super) fn remove_outliers(&mut self, beta: f64) -> Result<Vec<f64>> {
        let noise = self.wigner.hypot(beta);
        let bulks = [Law::empirical(&self.terms[0].together)?, Law::empirical(&self.terms[1].together)?];

        let mut outliers = Vec::new();
        for (index, term) in self.terms.iter_mut().enumerate() {
            for lone in std::mem::take(&mut term.lone) {
                let positions = outliers_of(lone, &bulks[index], &bulks[1 - index], noise)?;
                if positions.is_empty() {
                    term.together.push(lone);
                }
                outliers.extend(positions);
            }
        }
        Ok(outliers)
    }

    /// The law of the free sum of both terms and of what `add_noise` adds to a law.
    ///
    /// Free sums commute. The noise goes on one term first, since its maps are exact on atoms.
    pub(super) fn law(&self, add_noise: impl Fn(&Law) -> Result<Law>) -> Result<Law> {
        let law_of = |term: &Term| Law::empirical(&[&term.together[..], &term.lone].concat());
        let mut laws = [law_of(&self.terms[0])?, law_of(&self.terms[1])?];
        laws.sort_by_key(|law| law.atoms().len());
        let [simpler, richer] = laws;

        let with_noise = |law: &Law| add_noise(&law.add_noise(self.wigner)?);
        match simpler.atoms() {
            [(location, _)] => with_noise(&richer)?.affine(1.0, *location),
            _ => with_noise(&simpler)?.add_free(&richer),
        }
    }
}

/// The outliers of a `lone` eigenvalue of the matrix whose other eigenvalues have the law `own`. Both laws are of atoms.
fn outliers_of(lone: f64, own: &Law, other: &Law, noise: f64) -> Result<Vec<f64>> {
    // In units of the sum's standard deviation, no square leaves the range of `f64`.
    let deviation = own.standard_deviation().hypot(other.standard_deviation()).hypot(noise);
    if deviation == 0.0 {
        return Ok(vec![lone + other.mean()]);
    }
    let own = own.affine(deviation.recip(), 0.0)?;
    let other = other.affine(deviation.recip(), 0.0)?;
    let theta = lone / deviation;
    let t = (noise / deviation).powi(2);

    let transform = |law: &Law, at: f64| law.atoms().iter().map(|(x, mass)| mass / (at - x)).sum::<f64>();
    let steepness = |law: &Law, at: f64| law.atoms().iter().map(|(x, mass)| mass / (at - x).powi(2)).sum::<f64>();
    let exact = transform(&own, theta);
    if let [(location, _)] = other.atoms() {
        let is_outside = t * steepness(&own, theta) < 1.0;
        return Ok(Vec::from_iter(is_outside.then_some(deviation * (theta + location + t * exact))));
    }

    // dz/dg < 0 says that 1/|G₂′(ω₂)| is above this.
    let g = exact.abs().max(LEAST_TRANSFORM).copysign(exact);
    let least_flatness = g.powi(-2) + t - steepness(&own, theta).recip();

    // In a gap, |G₂′| is at least the mass at its two ends over its squared width.
    let is_wide = |ends: &&[(f64, f64)]| (ends[1].0 - ends[0].0).powi(2) > least_flatness * (ends[0].1 + ends[1].1);
    let mut stretches: Vec<_> = other.atoms().windows(2).filter(is_wide).map(|ends| ends[0].0..ends[1].0).collect();
    let (low, high) = other.support();
    stretches.push(if g > 0.0 { high..high + 2.0 / g } else { low + 2.0 / g..low });

    let excess = |omega: f64| transform(&other, omega) - g;
    let mut outliers = Vec::new();
    for stretch in stretches {
        let from = stretch.start.next_up();
        let to = stretch.end.next_down();
        if from < to && excess(from) > 0.0 && excess(to) < 0.0 {
            let omega = roots::between(excess, from, to);
            if steepness(&other, omega).recip() > least_flatness {
                outliers.push(deviation * (theta + omega - g.recip() + t * g));
            }
        }
    }
    Ok(outliers)
}
