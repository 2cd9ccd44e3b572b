//! The modes of linear and random features of random data.
//!
//! In the limit, σ's linear part has the inputs' own modes, and the rest of σ is noise. At a finite size that rest has
//! [modes of its own](super::degrees).

use super::deep::Stack;
use super::degrees::{Degrees, RadialLink, Radii};
use super::modes::{Mode, Modes};
use super::sums::{Features, Layer};
use crate::error::{self, Result};
use crate::law::Law;
use crate::model::Coefficients;

/// The eigenvectors of the data's covariance, with their variances scaled to sum to 1.
#[derive(Clone, Debug)]
pub(in crate::learning) struct Inputs {
    modes: Vec<Mode>,
    /// The share of ν's variance that lies in the data at all.
    pub(super) visible_share: f64,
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

    /// The share of the variance in one direction, averaged over the directions that the target lies in.
    pub(super) fn weight_of_target(&self) -> f64 {
        self.modes.iter().map(|mode| mode.share * mode.variance).sum()
    }

    /// The modes of linear features that have this variance, and that see this share of ν.
    pub(super) fn linear_modes(&self, power: f64, share: f64) -> impl Iterator<Item = Mode> {
        self.modes.iter().map(move |mode| Mode { variance: power * mode.variance, share: share * mode.share, ..*mode })
    }
}

/// The features of a problem, scaled to variance 1.
#[derive(Clone, Debug)]
pub(in crate::learning) struct Covariates {
    modes: Modes,
    /// The modes of degree 0 if there is an intercept.
    with_intercept: Vec<Mode>,
    layers: Vec<Layer>,
    /// The standard deviation that they were divided by.
    unit: f64,
}

impl Covariates {
    fn new(Degrees { modes, with_intercept, noise }: Degrees, unit: f64) -> Self {
        Self { modes: Modes(modes), with_intercept, layers: vec![Layer { gain: 1.0, noise, width: None }], unit }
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
        let linear = inputs.linear_modes(power(sigma.alpha * sigma.input_variance.sqrt()), inputs.visible_share);
        let linear = linear.chain([Mode::hidden(1.0 - inputs.visible_share)]).collect();
        let with_intercept = vec![Mode::free(0.0, 1.0)];
        Self::new(Degrees { modes: vec![vec![constant], linear], with_intercept, noise: power(sigma.beta) }, unit)
    }

    /// The limit for several layers. Each is scaled to variance 1.
    pub(super) fn deep(inputs: &Inputs, stack: &Stack) -> Self {
        let mut covariates = Self::in_the_limit(inputs, &stack.0[0].0);
        for pair in stack.0.windows(2) {
            let (_, width_below) = pair[0];
            let (sigma, _) = pair[1];
            let own = Self::in_the_limit(inputs, &sigma);
            let gain = (sigma.alpha * sigma.input_variance.sqrt() / own.unit).powi(2);
            // A layer without a linear part forgets all that is below it.
            if gain == 0.0 {
                covariates = own;
                continue;
            }
            covariates = covariates.with_width(Some(width_below));
            covariates.layers.push(Layer { gain, ..own.layers[0] });
            covariates.modes.0[0].clone_from(&own.modes.0[0]);
            covariates.unit = own.unit;
        }
        covariates
    }

    /// The same modes at a finite size, where a constant takes one degree of freedom, and that of this `mean` has a penalty.
    pub(super) fn with_finite_constant(mut self, mean: f64) -> Self {
        let gain: f64 = self.layers.iter().map(|layer| layer.gain).product();
        self.modes.0[0] = vec![Mode { variance: (mean / self.unit).powi(2) / gain, count: 1.0, share: 1.0 }];
        Self { with_intercept: vec![Mode::free(1.0, 1.0)], ..self }
    }

    /// Any other σ at the data's own dimension.
    pub(super) fn by_degree(
        inputs: &Inputs,
        sigma: &Coefficients,
        function: &dyn Fn(f64) -> f64,
        radii: &Radii,
        link: Option<&RadialLink>,
    ) -> Result<Self> {
        let unit = unit_of(sigma);
        let standardised = |z: f64| function(sigma.input_variance.sqrt() * z) / unit;
        let mut degrees = Degrees::new(inputs, &standardised, radii, link)?;
        if radii.is_fixed() {
            // The weights' unequal norms matter at leading order in this one place.
            let of_weights = (sigma.quadratic / unit).powi(2) / inputs.directions();
            degrees.modes[0].iter_mut().filter(|mode| mode.count > 0.0).for_each(|mode| mode.variance += of_weights);
        }
        Ok(Self::new(degrees, unit))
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
        self.modes.0[0].clone_from(&self.with_intercept);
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
