//! The neurons of each layer, as all widths grow.
//!
//! A layer's kernel is c·11ᵀ plus a bulk whose diagonal is u. The next layer's neurons then have normal offsets of
//! variance m = w·c + b, and private inputs of variance p = w·u. They give
//!
//! ```text
//! c⁺ = E(E[σ | η])²,    u⁺ = E Var[σ | η].
//! ```
//!
//! The law of the offsets is replaced by a quadrature rule, whose nodes are the [kinds](Kind) of neuron.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::Layer;
use super::neuron::Kind;
use crate::error::{self, Error, Result};
use crate::hermite::gaussian::density;
use crate::model::EquivalentModel;
use crate::quadrature::GaussLegendre;
use crate::sigma::SyncBatch;

const NODES: usize = 16;
static RULE: LazyLock<GaussLegendre<NODES>> = LazyLock::new(GaussLegendre::new);

/// The panels of a normal offset above 0, in its standard deviations.
const KNOTS: [f64; 6] = [0.0, 0.8, 1.7, 2.8, 4.5, 8.0];
const PHASE_PANELS: usize = 8;
/// A panel is halved while its share of u is uncertain by more than this, up to a number of times.
const TOLERANCE: f64 = 1e-8;
const MOST_HALVINGS: u32 = 16;
/// Offsets with a variance below this share of p change nothing.
const NO_OFFSETS: f64 = 1e-20;
/// A bulk below this share of c is lost in the rounding of σ.
const LEAST_BULK: f64 = 1e-22;

/// How finely the offsets are cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fineness {
    /// For a layer that later noise smooths.
    Plain,
    /// For the layer whose neurons' variances show in the spectrum directly.
    Fine,
}

/// The two parts of a layer's kernel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    /// c.
    pub(super) common: f64,
    /// u.
    pub(super) private: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Population {
    pub(super) kinds: Vec<Kind>,
    /// The kernel of the layer below.
    pub(super) input: Kernel,
    /// m.
    pub(super) offset_variance: f64,
    /// p.
    pub(super) private_variance: f64,
}

/// A span of offsets, in the variable of their rule.
struct Panel {
    low: f64,
    high: f64,
    kinds: Vec<Kind>,
}

impl Population {
    pub(super) fn new(
        layer: &Layer,
        sigma: SyncBatch,
        derivative: Option<SyncBatch>,
        input: Kernel,
        fineness: Fineness,
    ) -> Result<Self> {
        let offset_variance =
            error::representable("a layer's input", layer.weight_variance * input.common + layer.bias_variance)?;
        let private_variance = error::representable("a layer's input", layer.weight_variance * input.private)?;
        if private_variance <= LEAST_BULK * offset_variance || private_variance < f64::MIN_POSITIVE.sqrt() {
            return Err(COLLAPSED);
        }
        // This finds a σ that is not square-integrable, which the bounded panels of a kind cannot.
        EquivalentModel::with_input_variance(|x| sigma.at(x), offset_variance + private_variance)?;

        let kind = |offset: f64, mass: f64| Kind::new(sigma, derivative, offset, private_variance.sqrt(), mass);
        let kinds = if layer.has_phase {
            let knots = (0..=PHASE_PANELS).map(|index| index as f64 / PHASE_PANELS as f64).collect();
            rule(knots, fineness, &|turns, weight| kind(TAU * turns, weight))?
        } else if offset_variance > NO_OFFSETS * private_variance {
            let knots = KNOTS.iter().rev().map(|knot| -knot).chain(KNOTS[1..].iter().copied()).collect();
            rule(knots, fineness, &|z, weight| kind(offset_variance.sqrt() * z, weight * density(z)))?
        } else {
            vec![kind(0.0, 1.0)?]
        };
        Ok(Self { kinds, input, offset_variance, private_variance })
    }

    pub(super) fn mean(&self, of: impl Fn(&Kind) -> f64) -> f64 {
        self.kinds.iter().map(|kind| kind.mass * of(kind)).sum()
    }

    /// This layer's own kernel.
    pub(super) fn output(&self) -> Kernel {
        Kernel { common: self.mean(|kind| kind.mean * kind.mean), private: self.mean(Kind::variance) }
    }
}

pub(super) const COLLAPSED: Error = Error::Unsupported {
    request: "the spectrum of this network",
    reason: "its layers map all samples to one point, to within rounding; raise the weight variances, or use fewer layers",
};

/// The kinds on panels between some knots. Where p ≪ m, a kink of σ is a narrow feature in the offset, so the panels are
/// halved until the neurons' variance is resolved.
fn rule(knots: Vec<f64>, fineness: Fineness, kind: &(dyn Fn(f64, f64) -> Result<Kind> + Sync)) -> Result<Vec<Kind>> {
    let panel = |&(low, high): &(f64, f64)| {
        let nodes = RULE.nodes_on(low, high).into_iter().zip(RULE.weights);
        let kinds = nodes.map(|(node, weight)| kind(node, 0.5 * (high - low) * weight)).collect::<Result<_>>()?;
        Ok(Panel { low, high, kinds })
    };
    let halves = |low: f64, high: f64| [(low, low.midpoint(high)), (low.midpoint(high), high)];

    let mut spans: Vec<(f64, f64)> = knots.windows(2).map(|pair| (pair[0], pair[1])).collect();
    if fineness == Fineness::Fine {
        spans = spans.into_iter().flat_map(|(low, high)| halves(low, high)).collect();
    }

    let mut kinds: Vec<Kind> = Vec::new();
    for halvings in 0..=MOST_HALVINGS {
        let panels: Vec<Panel> =
            spans.par_iter().map(panel).collect::<Vec<Result<_>>>().into_iter().collect::<Result<_>>()?;
        let all = panels.iter().flat_map(|panel| &panel.kinds).chain(&kinds);
        let total: f64 = all.map(|kind| kind.mass * kind.variance()).sum();

        spans.clear();
        for panel in panels {
            if halvings < MOST_HALVINGS && panel.uncertainty() > TOLERANCE * total && !panel.is_rounding() {
                spans.extend(halves(panel.low, panel.high));
            } else {
                kinds.extend(panel.kinds);
            }
        }
    }
    let total: f64 = kinds.iter().map(|kind| kind.mass).sum();
    Ok(kinds.into_iter().map(|kind| Kind { mass: kind.mass / total, ..kind }).collect())
}

impl Panel {
    /// The size of the last two Legendre coefficients of the variance.
    fn defect(&self) -> f64 {
        let coefficients = RULE.coefficients(&std::array::from_fn(|index| self.kinds[index].variance()));
        coefficients[NODES - 1].abs() + coefficients[NODES - 2].abs()
    }

    /// A bound on the error of the panel's share of u. A Gauss rule is exact to twice the degree, so the relative
    /// defect counts twice.
    fn uncertainty(&self) -> f64 {
        let mass: f64 = self.kinds.iter().map(|kind| kind.mass).sum();
        let largest = self.kinds.iter().map(Kind::variance).fold(f64::MIN_POSITIVE, f64::max);
        mass * self.defect() * (self.defect() / largest).sqrt()
    }

    /// Whether the rounding of σ explains the defect.
    fn is_rounding(&self) -> bool {
        const ROUNDING: f64 = 100.0 * f64::EPSILON;
        self.kinds.iter().any(|kind| self.defect() <= ROUNDING * kind.mean.abs() * kind.variance().sqrt())
    }
}
