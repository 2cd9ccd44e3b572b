//! The fixed point of the Gaussian covariate model, for any convex loss.
//!
//! The prediction for a fresh sample is z = Σ mₖ·hₖ(ν) + s·ξ, with an independent standard normal ξ. A training sample
//! has pulled its prediction to z + r, where r minimises ℓ(y, z + r) + r²/2V. With D = −E ∂r/∂z, n samples and the
//! penalty λ, the sums are taken at κ = λV/(nD), and
//!
//! ```text
//! df₁ = nD,
//! mₖ  = μₖ·T₁ₖ,                                     where μₖ = mₖ + E[hₖ·r]/D,
//! s²  = Σ μₖ²·(T₂ₖ − T₁ₖ²) + E[r²]·df₂/(nD²).
//! ```
//!
//! With degrees 0 and 1 these are the equations of Loureiro and others; m₀ is the offset. The higher degrees, for a
//! finite size, were derived and simulated only.
//!
//! Plain iteration slows without bound at a threshold, and V can span thirty decades. So [Newton's method](super::newton)
//! runs from the solution for the square loss. If it
//! fails, the penalty is raised until it succeeds, and then lowered again in steps.

use super::newton::{AtPenalty, Unknowns};
use super::signal::ByDegree;
use super::sums::Features;
use crate::error::{Error, Result};
use crate::linalg;

/// The length of a Newton step that ends the search on the way to the wanted penalty.
const PASSING_ACCURACY: f64 = 1e-3;
/// ln of the factor by which the penalty is raised after a failed start.
const RETREAT: f64 = 4.0;
/// From this multiple of n on, the penalty dominates and a retreat gains nothing more.
const DOMINANT_PENALTY: f64 = 1e3;
/// The most attempts on the way back.
const STRIDES: usize = 200;

const NOT_CONVERGED: Error = Error::NotConverged {
    name: "the fixed point of the learning curve",
    advice: "the predictions may have almost no spread, as with noiseless labels that the features explain fully, or \
             with an extreme penalty; add noise, or move the penalty towards the features' variance",
};

/// The law of a prediction.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    /// V.
    pub(super) reach: f64,
    /// mₖ.
    pub(super) means: ByDegree,
    /// s.
    pub(super) deviation: f64,
}

impl State {
    /// The standard deviation of z.
    pub(super) fn total_deviation(&self) -> f64 {
        linalg::norm(&self.means[1..]).hypot(self.deviation)
    }
}

/// The means of the pull r over the training samples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pull {
    /// E hₖ·r.
    pub(super) along: ByDegree,
    /// E r².
    pub(super) square: f64,
    /// D.
    pub(super) slope: f64,
}

/// The equations of one problem.
pub(super) struct Equations<'a> {
    pub(super) features: Features<'a>,
    pub(super) pull: &'a dyn Fn(&State) -> Pull,
    /// The state of the same problem under the square loss, at a penalty.
    pub(super) start: &'a dyn Fn(f64) -> State,
    /// The number of degrees that are learned, 0 included.
    pub(super) degrees: usize,
    pub(super) samples: f64,
    /// The root mean square of the labels.
    pub(super) label_scale: f64,
    /// The length of a Newton step that ends the search.
    pub(super) accuracy: f64,
}

impl Equations<'_> {
    /// The solution at a positive penalty.
    pub(super) fn solve(&self, penalty: f64) -> Result<State> {
        let goal = penalty.ln();
        let newton = |log: f64, start: Unknowns| {
            let accuracy = if log == goal { self.accuracy } else { PASSING_ACCURACY };
            AtPenalty { equations: self, penalty: log.exp() }.newton(start, accuracy)
        };

        let mut log = goal;
        let mut found = loop {
            match newton(log, Unknowns::new(&(self.start)(log.exp()), self.degrees)) {
                Some(found) => break found,
                None if log > (DOMINANT_PENALTY * self.samples).ln() => return Err(NOT_CONVERGED),
                None => log += RETREAT,
            }
        };

        // The change of the unknowns for each unit by which ln λ falls, as last seen.
        let mut tangent = vec![0.0; found.0.len()];
        let mut stride: f64 = 1.0;
        for _ in 0..STRIDES {
            if log == goal {
                return Ok(found.state());
            }
            let next = goal.max(log - stride);
            stride = log - next;
            let Some(closer) = newton(next, found.moved(stride, &tangent)) else {
                stride /= 4.0;
                continue;
            };
            tangent = closer.0.iter().zip(&found.0).map(|(new, old)| (new - old) / stride).collect();
            found = closer;
            log = next;
            stride *= 2.0;
        }
        Err(NOT_CONVERGED)
    }
}
