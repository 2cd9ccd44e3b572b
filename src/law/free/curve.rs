//! The curve u ↦ (z, G) of a chain of maps.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::Series;

#[derive(Clone, Copy, Debug)]
pub(in crate::law) enum Stage {
    Affine { scale: f64, shift: f64 },
    Semicircle { variance: f64 },
    Covariance { ratio: f64 },
    Gram { ratio: f64 },
}

/// A point of the curve, with derivatives in u.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jet {
    pub(super) z: Complex64,
    pub(super) dz: Complex64,
    pub(super) g: Complex64,
    dg: Complex64,
    /// zG − 1, carried along because forming it cancels at a large z, and is 0·∞ at an atom at 0.
    pub(super) t: Complex64,
    dt: Complex64,
}

impl Stage {
    #[inline]
    fn apply(self, Jet { z: w, dz: dw, g, dg, t, dt }: Jet) -> Jet {
        // 1 + t, which is small beside a hard edge.
        let product = || if (t + 1.0).l1_norm() < 0.5 && g.is_finite() { w * g } else { t + 1.0 };
        match self {
            Self::Affine { scale, shift } => {
                let (g, dg) = (g / scale, dg / scale);
                let (t, dt) = if shift == 0.0 { (t, dt) } else { (t + shift * g, dt + shift * dg) };
                Jet { z: scale * w + shift, dz: scale * dw, g, dg, t, dt }
            }
            Self::Semicircle { variance: s } => {
                Jet { z: w + s * g, dz: dw + s * dg, g, dg, t: t + s * g * g, dt: dt + 2.0 * s * g * dg }
            }
            Self::Covariance { ratio: c } => {
                let (k, dk) = (if (c - 1.0).abs() < 0.5 { (1.0 - c) + c * product() } else { 1.0 + c * t }, c * dt);
                let inverse = k.inv();
                Jet { z: w * k, dz: dw * k + w * dk, g: g * inverse, dg: (dg - g * inverse * dk) * inverse, t, dt }
            }
            Self::Gram { ratio: r } => {
                let (k, g) = (if (r - 1.0).abs() < 0.5 { (r - 1.0) + product() } else { r + t }, (r * w).inv());
                Jet { z: w * k, dz: dw * k + w * dt, g, dg: -r * g * g * dw, t: t / r, dt: dt / r }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Curve {
    /// The innermost atoms as (location, mass), but for the one at 0.
    atoms: Vec<(f64, f64)>,
    null_mass: f64,
    stages: Vec<Stage>,
    orientation: f64,
    /// A bound on |x| in the support. Far beyond it every stage is nearly linear.
    radius: f64,
}

impl Curve {
    pub(super) fn discrete(atoms: &[(f64, f64)]) -> Self {
        Self {
            atoms: atoms.iter().copied().filter(|atom| atom.0 != 0.0).collect(),
            null_mass: atoms.iter().find(|atom| atom.0 == 0.0).map_or(0.0, |atom| atom.1),
            stages: Vec::new(),
            orientation: 1.0,
            radius: atoms.iter().map(|atom| atom.0.abs()).fold(0.0, f64::max),
        }
    }

    pub(super) fn push(&mut self, stage: Stage) {
        self.stages.push(stage);
        self.radius = match stage {
            Stage::Affine { scale, shift } => {
                self.orientation *= scale.signum();
                scale.abs() * self.radius + shift.abs()
            }
            Stage::Semicircle { variance } => self.radius + 2.0 * variance.sqrt(),
            Stage::Covariance { ratio } | Stage::Gram { ratio } => self.radius * (1.0 + ratio.sqrt()).powi(2),
        };
    }

    /// The number of free maps.
    pub(super) fn depth(&self) -> usize {
        self.stages.iter().filter(|stage| !matches!(stage, Stage::Affine { .. })).count()
    }

    /// The sign of dz/du in the gaps, and of Im u where Im z > 0.
    pub(super) fn orientation(&self) -> f64 {
        self.orientation
    }

    pub(super) fn radius(&self) -> f64 {
        self.radius
    }

    /// The u of a point far from the support, roughly.
    pub(super) fn far_parameter(&self, z: Complex64) -> Complex64 {
        self.stages.iter().rev().fold(z, |z, stage| match *stage {
            Stage::Affine { scale, shift } => (z - shift) / scale,
            Stage::Gram { ratio } => z / ratio,
            _ => z,
        })
    }

    fn innermost(&self, u: Complex64) -> Jet {
        let zero = Complex64::ZERO;
        let mut jet = Jet { z: u, dz: Complex64::ONE, g: zero, dg: zero, t: zero, dt: zero };
        for &(x, mass) in &self.atoms {
            let inverse = (u - x).conj() * (u - x).norm_sqr().recip();
            let (term, slope) = (mass * inverse, -mass * inverse * inverse);
            (jet.g, jet.dg, jet.t, jet.dt) = (jet.g + term, jet.dg + slope, jet.t + x * term, jet.dt + x * slope);
        }
        if self.null_mass > 0.0 {
            let inverse = u.inv();
            (jet.g, jet.dg) = (jet.g + self.null_mass * inverse, jet.dg - self.null_mass * inverse * inverse);
        }
        jet
    }

    /// The point at `u`. `visit` sees each stage with its input and output.
    #[inline]
    fn trace(&self, u: Complex64, mut visit: impl FnMut(Stage, &Jet, &Jet)) -> Jet {
        self.stages.iter().fold(self.innermost(u), |input, &stage| {
            let output = stage.apply(input);
            visit(stage, &input, &output);
            output
        })
    }

    pub(super) fn at(&self, u: Complex64) -> Jet {
        self.trace(u, |_, _, _| {})
    }

    pub(super) fn position(&self, u: f64) -> f64 {
        self.at(u.into()).z.re
    }

    /// The last stage's argument w, and its dz/dw, at a real `u`.
    pub(super) fn last_slope(&self, u: f64) -> (f64, f64) {
        let mut last = (f64::NAN, f64::NAN);
        self.trace(u.into(), |_, input, output| last = (input.z.re, output.dz.re / input.dz.re));
        last
    }

    /// The point at `u`, and whether every stage's argument is on the right side of the axis.
    ///
    /// Of all the roots of z(u) = z, exactly one passes.
    pub(super) fn on_branch(&self, u: Complex64) -> (Jet, bool) {
        let (mut side, mut passes) = (self.orientation, true);
        let jet = self.trace(u, |stage, input, _| {
            passes &= side * input.z.im > 0.0;
            if let Stage::Affine { scale, .. } = stage {
                side *= scale.signum();
            }
        });
        (jet, passes)
    }

    /// The mass above the real point z(u), which is Im ∫log(z − x)dμ(x)/π. Each stage adds the integral of G dz.
    pub(super) fn mass_above(&self, u: Complex64) -> f64 {
        let turn = |z: Complex64| if z.im == 0.0 { f64::from(z.re < 0.0) } else { z.im.abs().atan2(z.re) / PI };
        let mut above = self.null_mass * turn(u) + self.atoms.iter().map(|&(x, mass)| mass * turn(u - x)).sum::<f64>();
        self.trace(u, |stage, Jet { z: w, g, t, .. }, output| {
            above = match stage {
                Stage::Affine { scale, .. } if scale < 0.0 => 1.0 - above,
                Stage::Affine { .. } => above,
                Stage::Semicircle { variance } => above - variance * g.re * g.im.abs() / PI,
                Stage::Covariance { ratio } => {
                    above - t.im.abs() / PI + (1.0 - ratio.recip()) * (turn(output.z) - turn(*w))
                }
                Stage::Gram { ratio } => (above - t.im.abs() / PI) / ratio + (1.0 - ratio.recip()) * turn(*w),
            };
        });
        above
    }

    pub(super) fn series(&self, order: usize) -> Series {
        let moment = |k: usize| self.atoms.iter().map(|&(x, mass)| mass * x.powi(k as i32)).sum();
        let innermost = Series::Moments([1.0].into_iter().chain((1..=order).map(moment)).collect());
        self.stages.iter().fold(innermost, |series, stage| series.then(*stage))
    }
}
