//! The modes of linear and random features of random data.
//!
//! *In the limit*, σ's linear part has the inputs' own modes, and the rest of σ is noise.
//!
//! *At a finite size*, the part of degree k spans only the Nₖ spherical harmonics of that degree, about dᵏ/k!. They are
//! Nₖ equal modes, which a fit learns once samples and width near Nₖ (Ghorbani, Mei, Misiakiewicz and Montanari). Data
//! with a covariance is given the harmonics of its effective dimension, which was derived and simulated only.

use super::modes::{Mode, Modes};
use super::signal::TOP_DEGREE;
use super::sums::{Features, Layer};
use crate::error::{self, Result};
use crate::law::Law;
use crate::model::Coefficients;
use crate::setting::harmonics::{self, Harmonics};

/// The eigenvectors of the data's covariance, with their variances scaled to sum to 1.
#[derive(Clone, Debug)]
pub(in crate::learning) struct Inputs {
    modes: Vec<Mode>,
    /// The share of ν's variance that lies in the data at all.
    visible_share: f64,
}

impl Inputs {
    /// For this law of the covariance's eigenvalues, and a target in a random direction.
    pub(in crate::learning) fn of_law(covariance: &Law, inputs: usize) -> Self {
        let mode = |&(value, mass): &(f64, f64)| {
            let relative = value / covariance.mean();
            Mode { variance: relative / inputs as f64, count: (mass * inputs as f64).round(), share: mass * relative }
        };
        Self { modes: covariance.atoms().iter().map(mode).collect(), visible_share: 1.0 }
    }

    /// For these eigenvalues, each with its share of the target.
    pub(super) fn aligned(variances: &[f64], shares: &[f64]) -> Self {
        let trace: f64 = variances.iter().sum();
        let mode = |(variance, &share): (&f64, &f64)| Mode { variance: variance / trace, count: 1.0, share };
        Self { modes: variances.iter().zip(shares).map(mode).collect(), visible_share: 1.0 }
    }

    pub(super) fn with_visible_share(self, visible_share: f64) -> Self {
        Self { visible_share, ..self }
    }

    /// The effective dimension (tr Σ)²/tr Σ².
    pub(super) fn directions(&self) -> f64 {
        self.modes.iter().map(|mode| mode.count * mode.variance * mode.variance).sum::<f64>().recip()
    }

    /// The modes of degree 1, for features whose linear part has this variance.
    fn linear_modes(&self, power: f64) -> Vec<Mode> {
        let scaled =
            |mode: &Mode| Mode { variance: power * mode.variance, share: self.visible_share * mode.share, ..*mode };
        self.modes.iter().map(scaled).chain([Mode::hidden(1.0 - self.visible_share)]).collect()
    }

    /// The modes of a degree from 2, for features whose part of that degree has this variance.
    ///
    /// hₖ(ν) is a single direction among them. It is stronger than the others if ν lies along strong inputs.
    fn higher_modes(&self, degree: usize, power: f64) -> Vec<Mode> {
        let count = harmonics::count(degree, self.directions());
        let along_target = self.directions() * self.modes.iter().map(|mode| mode.share * mode.variance).sum::<f64>();
        let share = self.visible_share.powi(degree as i32);
        vec![
            Mode { variance: power / count, count, share: 0.0 },
            Mode { variance: power / count * along_target.powi(degree as i32), count: 0.0, share },
            Mode::hidden(1.0 - share),
        ]
    }
}

/// The features of a problem, scaled to variance 1.
#[derive(Clone, Debug)]
pub(in crate::learning) struct Covariates {
    modes: Modes,
    layers: Vec<Layer>,
    /// The standard deviation that they were divided by.
    unit: f64,
}

impl Covariates {
    fn new(modes: Vec<Vec<Mode>>, noise: f64, unit: f64) -> Self {
        Self { modes: Modes(modes), layers: vec![Layer { gain: 1.0, noise, width: None }], unit }
    }

    /// The limit for a σ with these coefficients, at an infinite width.
    ///
    /// A mean of σ is one mode that is infinitely stronger than the others, so it acts as an intercept. Even without
    /// one, the unequal norms of the weights give each feature a mean of its own, of variance c₂²/d.
    pub(in crate::learning) fn in_the_limit(inputs: &Inputs, sigma: &Coefficients) -> Self {
        let unit = unit_of(sigma);
        let power = |coefficient: f64| (coefficient / unit).powi(2);
        let of_constant = if sigma.mean == 0.0 { power(sigma.quadratic) / inputs.directions() } else { f64::INFINITY };
        let constant = Mode { variance: of_constant, count: 0.0, share: 1.0 };
        let linear = inputs.linear_modes(power(sigma.alpha * sigma.input_variance.sqrt()));
        Self::new(vec![vec![constant], linear], power(sigma.beta), unit)
    }

    /// The same at the data's own dimension. `standardised` is σ of an input of variance 1.
    pub(super) fn by_degree(inputs: &Inputs, sigma: &Coefficients, standardised: &dyn Fn(f64) -> f64) -> Result<Self> {
        let unit = unit_of(sigma);
        let power = |coefficient: f64| (coefficient / unit).powi(2);
        let Harmonics { coefficients, remainder } = Harmonics::new(standardised, inputs.directions(), TOP_DEGREE)?;

        let of_constant = power(coefficients[0]) + power(sigma.quadratic) / inputs.directions();
        let constant = Mode { variance: of_constant, count: 1.0, share: 1.0 };
        let mut modes = vec![vec![constant], inputs.linear_modes(power(coefficients[1]))];
        modes.extend((2..=TOP_DEGREE).map(|degree| inputs.higher_modes(degree, power(coefficients[degree]))));
        Ok(Self::new(modes, power(remainder), unit))
    }

    /// The same features at another width.
    pub(in crate::learning) fn with_width(mut self, width: Option<usize>) -> Self {
        if let Some(last) = self.layers.last_mut() {
            last.width = width;
        }
        self
    }

    /// The same features and a constant without a penalty.
    pub(super) fn with_intercept(mut self) -> Self {
        self.modes.0[0] = vec![Mode { variance: f64::INFINITY, count: 0.0, share: 1.0 }];
        self
    }

    pub(in crate::learning) fn features(&self) -> Features<'_> {
        Features { source: &self.modes, layers: &self.layers }
    }

    /// The number of degrees that have modes.
    pub(super) fn degrees(&self) -> usize {
        self.modes.0.len()
    }

    /// The penalty on the scaled features that acts like this one on the real ones.
    pub(in crate::learning) fn scaled_penalty(&self, penalty: f64) -> Result<f64> {
        let scaled = (error::non_negative("the penalty", penalty)?.sqrt() / self.unit).powi(2);
        Ok(if penalty > 0.0 { scaled.clamp(f64::MIN_POSITIVE, f64::MAX) } else { 0.0 })
    }

    /// The variance of the real features.
    pub(super) fn variance(&self) -> f64 {
        self.unit * self.unit
    }
}

/// σ's standard deviation, or 1 for a constant.
fn unit_of(sigma: &Coefficients) -> f64 {
    Some(sigma.standard_deviation()).filter(|&deviation| deviation > 0.0).unwrap_or(1.0)
}
