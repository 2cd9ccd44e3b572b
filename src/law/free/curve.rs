//! The curve u ↦ (z, G) of a chain of maps.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::innermost::Innermost;
use super::{Poisson, Series};
use crate::law::reciprocal;

/// How often a real u is moved off a pole, each time four times as far. A pole is a few units in the last place wide.
const MAX_NUDGES: i32 = 6;

#[derive(Clone, Copy, Debug)]
pub(in crate::law) enum Stage {
    Affine { scale: f64, shift: f64 },
    Semicircle { variance: f64 },
    Poisson(Poisson),
    Covariance { ratio: f64 },
    Gram { ratio: f64 },
}

/// A point of the curve, with derivatives in u.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jet {
    pub(super) z: Complex64,
    pub(super) dz: Complex64,
    pub(super) g: Complex64,
    pub(super) dg: Complex64,
    /// zG − 1, carried along because forming it cancels at a large z, and is 0·∞ at an atom at 0.
    pub(super) t: Complex64,
    pub(super) dt: Complex64,
}

/// A point before and after one stage.
struct Step {
    input: Jet,
    output: Jet,
}

/// The last stage at a real u.
pub(super) struct LastSlope {
    /// The stage's argument.
    pub(super) w: f64,
    /// dz/dw.
    pub(super) slope: f64,
}

impl Stage {
    /// An atom of the input lowers dz/dw, as a share of its value far away, by this over its squared distance from w.
    ///
    /// The poles of a Poisson term are not at the atoms, so that has none.
    pub(super) fn pull(self, location: f64, mass: f64) -> f64 {
        match self {
            Self::Affine { .. } | Self::Poisson(_) => 0.0,
            Self::Semicircle { variance } => mass * variance,
            Self::Covariance { ratio } => mass * location * location * ratio,
            Self::Gram { ratio } => mass * location * location / ratio,
        }
    }

    /// The maps, where t = wg − 1:
    ///
    /// | Stage | z | G |
    /// |---|---|---|
    /// | affine | aw + b | g/a |
    /// | semicircle | w + sg | g |
    /// | Poisson | w + R(g) | g |
    /// | covariance | w(1 + ct) | g/(1 + ct) |
    /// | Gram | w(r + t) | 1/(rw) |
    #[inline(always)]
    fn apply(self, input: Jet) -> Jet {
        let Jet { z: w, dz: dw, g, dg, t, dt } = input;

        // wg = 1 + t. Beside a hard edge it is small, and the sum would cancel. So would 1 + ct and r + t at a ratio
        // near 1, which are then formed from this product.
        let product = || if (t + 1.0).l1_norm() < 0.5 && g.is_finite() { w * g } else { t + 1.0 };

        match self {
            Self::Affine { scale, shift } => {
                let moved = Jet { z: scale * w + shift, dz: scale * dw, g: g / scale, dg: dg / scale, t, dt };
                if shift == 0.0 { moved } else { Jet { t: t + shift * moved.g, dt: dt + shift * moved.dg, ..moved } }
            }
            Self::Semicircle { variance: s } => {
                Jet { z: w + s * g, dz: dw + s * dg, g, dg, t: t + s * g * g, dt: dt + 2.0 * s * g * dg }
            }
            Self::Poisson(term) => term.apply(input),
            Self::Covariance { ratio: c } => {
                let k = if (c - 1.0).abs() < 0.5 { (1.0 - c) + c * product() } else { 1.0 + c * t };
                let dk = c * dt;
                let inverse = k.inv();
                Jet { z: w * k, dz: dw * k + w * dk, g: g * inverse, dg: (dg - g * inverse * dk) * inverse, t, dt }
            }
            Self::Gram { ratio: r } => {
                let k = if (r - 1.0).abs() < 0.5 { (r - 1.0) + product() } else { r + t };
                let g = reciprocal(r * w);
                Jet { z: w * k, dz: dw * k + w * dt, g, dg: -r * g * g * dw, t: t / r, dt: dt / r }
            }
        }
    }
}

/// |arg z|/π, which is 0 on the positive axis and 1 on the negative one.
pub(super) fn half_turns(z: Complex64) -> f64 {
    if z.im == 0.0 { f64::from(z.re < 0.0) } else { z.im.abs().atan2(z.re) / PI }
}

#[derive(Clone, Debug)]
pub(super) struct Curve {
    innermost: Innermost,
    stages: Vec<Stage>,
    orientation: f64,
    /// A bound on |x| in the support. Far beyond it every stage is nearly linear.
    radius: f64,
}

impl Curve {
    pub(super) fn discrete(atoms: &[(f64, f64)]) -> Self {
        Self {
            innermost: Innermost::new(atoms),
            stages: Vec::new(),
            orientation: 1.0,
            radius: atoms.iter().map(|(location, _)| location.abs()).fold(0.0, f64::max),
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
            Stage::Poisson(term) => self.radius + term.radius(),
            Stage::Covariance { ratio } | Stage::Gram { ratio } => self.radius * (1.0 + ratio.sqrt()).powi(2),
        };
    }

    /// The number of innermost atoms.
    pub(super) fn atom_count(&self) -> usize {
        self.innermost.atoms().count()
    }

    /// The number of free maps.
    pub(super) fn depth(&self) -> usize {
        self.stages.iter().filter(|stage| !matches!(stage, Stage::Affine { .. })).count()
    }

    /// Whether a tiny z is known to its last digits. It is so for a product, until something is added to it.
    pub(super) fn resolves_zero(&self) -> bool {
        let last = self.stages.iter().rfind(|stage| !matches!(stage, Stage::Affine { shift: 0.0, .. }));
        matches!(last, Some(Stage::Covariance { .. } | Stage::Gram { .. }))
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
            Stage::Poisson(term) => z - term.mean(),
            Stage::Gram { ratio } => z / ratio,
            _ => z,
        })
    }

    /// The point at `u`. `visit` sees each stage with its input and output.
    #[inline]
    fn trace(&self, u: Complex64, mut visit: impl FnMut(Stage, &Jet, &Jet)) -> Jet {
        self.stages.iter().fold(self.innermost.at(u), |input, &stage| {
            let output = stage.apply(input);
            visit(stage, &input, &output);
            output
        })
    }

    pub(super) fn at(&self, u: Complex64) -> Jet {
        self.trace(u, |_, _, _| {})
    }

    /// The last stage's input and output at a real `u`.
    ///
    /// Exactly on an atom G is infinite and the formulas give NaN, although z may be smooth there. A neighbour stands in.
    fn last_step(&self, u: f64) -> Step {
        let step_at = |u: f64| {
            let mut last_input = None;
            let output = self.trace(u.into(), |_, input, _| last_input = Some(*input));
            Step { input: last_input.unwrap_or(output), output }
        };

        let least_nudge = f64::EPSILON * u.abs().max(f64::EPSILON);
        let mut step = step_at(u);
        for nudges in 0..MAX_NUDGES {
            if step.output.z.is_finite() && step.output.dz.is_finite() {
                break;
            }
            step = step_at(u + least_nudge * 4f64.powi(nudges));
        }
        step
    }

    /// z at a real `u`.
    pub(super) fn position(&self, u: f64) -> f64 {
        self.last_step(u).output.z.re
    }

    /// dz/du at a real `u`.
    pub(super) fn velocity(&self, u: f64) -> f64 {
        self.last_step(u).output.dz.re
    }

    /// The last stage's argument w, and its dz/dw, at a real `u`.
    pub(super) fn last_slope(&self, u: f64) -> LastSlope {
        let Step { input, output } = self.last_step(u);
        LastSlope { w: input.z.re, slope: output.dz.re / input.dz.re }
    }

    /// The point at `u`, and whether every stage's argument is on the right side of the axis.
    ///
    /// Of all the roots of z(u) = z, exactly one passes.
    #[inline]
    pub(super) fn on_branch(&self, u: Complex64) -> (Jet, bool) {
        let mut side = self.orientation;
        let mut passes = true;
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
        let mut above = self.innermost.atoms().map(|(x, mass)| mass * half_turns(u - x)).sum::<f64>();
        self.trace(u, |stage, Jet { z: w, g, t, .. }, output| {
            above = match stage {
                Stage::Affine { scale, .. } if scale < 0.0 => 1.0 - above,
                Stage::Affine { .. } => above,
                Stage::Semicircle { variance } => above - variance * g.re * g.im.abs() / PI,
                Stage::Poisson(term) => above + term.mass_gained(*g),
                Stage::Covariance { ratio } => {
                    above - t.im.abs() / PI + (1.0 - ratio.recip()) * (half_turns(output.z) - half_turns(*w))
                }
                Stage::Gram { ratio } => (above - t.im.abs() / PI) / ratio + (1.0 - ratio.recip()) * half_turns(*w),
            };
        });
        above
    }

    pub(super) fn series(&self, order: usize) -> Series {
        let moment = |k: usize| self.innermost.atoms().map(|(x, mass)| mass * x.powi(k as i32)).sum();
        let innermost = Series::Moments([1.0].into_iter().chain((1..=order).map(moment)).collect());
        self.stages.iter().fold(innermost, |series, stage| series.then(*stage))
    }
}
