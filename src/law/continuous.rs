//! The continuous part of a law: a shape of about unit width, scaled and shifted into place.

use std::sync::Arc;

use num_complex::Complex64;

use super::band::Band;
use super::free::{Chain, Series};
use super::nodes::Curve;
use super::numeric::{Numeric, Tails};
use super::pushforward::Pushforward;
use super::{reciprocal, semicircle};
use crate::error::Result;
use crate::quadrature::accurate_sum;

/// An integral comes no closer than this to an edge at 0, before or after scaling. Distances and densities are then
/// well within the range of `f64`.
const LEAST_DISTANCE: f64 = 1e-280;

/// From this many of its own widths away, a shape is a point mass to rounding.
const FAR: f64 = 1e30;

#[derive(Debug)]
pub(super) enum Shape {
    Semicircle,
    Chain(Chain),
    Pushforward(Pushforward),
    Numeric(Numeric),
}

/// The law of scale·x + shift, where x has the shape.
#[derive(Clone, Debug)]
pub(super) struct Continuous {
    pub(super) shape: Arc<Shape>,
    /// Not zero; negative for a reflection.
    pub(super) scale: f64,
    pub(super) shift: f64,
    bands: Vec<(f64, f64)>,
}

impl Shape {
    fn bands(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Semicircle => vec![(-2.0, 2.0)],
            Self::Chain(chain) => chain.bands(),
            Self::Pushforward(pushforward) => pushforward.bands(),
            Self::Numeric(numeric) => numeric.bands(),
        }
    }

    fn pdf(&self, x: f64) -> f64 {
        match self {
            Self::Semicircle => semicircle::pdf(x),
            Self::Chain(chain) => chain.pdf(x),
            Self::Pushforward(pushforward) => pushforward.pdf(x),
            Self::Numeric(numeric) => numeric.pdf(x),
        }
    }

    /// The mass of the bands up to `x`.
    fn cdf(&self, x: f64) -> f64 {
        match self {
            Self::Semicircle => semicircle::cdf(x),
            Self::Chain(chain) => chain.cdf(x),
            Self::Pushforward(pushforward) => pushforward.cdf(x),
            Self::Numeric(numeric) => numeric.cdf(x),
        }
    }

    /// The transform of the whole law, atoms included, for Im z ≥ 0.
    fn stieltjes(&self, z: Complex64) -> Complex64 {
        match self {
            Self::Semicircle => semicircle::stieltjes(z),
            Self::Chain(chain) => chain.stieltjes(z),
            Self::Pushforward(pushforward) => pushforward.stieltjes(z),
            Self::Numeric(numeric) => numeric.stieltjes(z),
        }
    }

    /// The integral over the bands. `function` is not called closer to a steep edge than `least_distance`.
    fn integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        match self {
            Self::Pushforward(pushforward) => return pushforward.integral(function),
            Self::Numeric(numeric) => return numeric.integral(function, least_distance),
            Self::Chain(chain) if chain.is_costly() => {
                if let Some(integral) = chain.smooth_integral(function) {
                    return Ok(integral);
                }
            }
            _ => {}
        }

        let density = |x| self.pdf(x);
        let on_band = |(low, high): (f64, f64)| {
            let mass = self.cdf(high) - self.cdf(low.next_down());
            Band::new((low, high), mass, &density).integral(function, least_distance)
        };
        Ok(accurate_sum(self.bands().into_iter().map(on_band).collect::<Result<Vec<_>>>()?))
    }
}

impl Continuous {
    pub(super) fn new(shape: Arc<Shape>, scale: f64, shift: f64) -> Self {
        let mut bands: Vec<_> =
            shape.bands().iter().map(|&(low, high)| (scale * low + shift, scale * high + shift)).collect();
        if scale < 0.0 {
            bands = bands.iter().rev().map(|&(high, low)| (low, high)).collect();
        }
        Self { shape, scale, shift, bands }
    }

    /// The bands. A tail is cut off where its density is lost in rounding.
    pub(super) fn bands(&self) -> &[(f64, f64)] {
        &self.bands
    }

    pub(super) fn tails(&self) -> Tails {
        match &*self.shape {
            Shape::Numeric(numeric) if self.scale > 0.0 => numeric.tails,
            Shape::Numeric(numeric) => Tails { lower: numeric.tails.upper, upper: numeric.tails.lower },
            _ => Tails::default(),
        }
    }

    /// The density as curves, for a shape whose transform has no closed form.
    pub(super) fn curves(&self) -> Option<Vec<Curve>> {
        let curves = match &*self.shape {
            Shape::Semicircle | Shape::Chain(_) => return None,
            Shape::Pushforward(pushforward) => pushforward.curves(),
            Shape::Numeric(numeric) => numeric.curves(),
        };
        Some(curves.into_iter().map(|curve| curve.moved(self.scale, self.shift)).collect())
    }

    /// How far rounding may move a point, even at 0. A push-forward knows σ only relative to its largest values.
    pub(super) fn absolute_rounding(&self) -> f64 {
        match *self.shape {
            Shape::Pushforward(_) => f64::EPSILON * self.scale.abs(),
            Shape::Semicircle | Shape::Chain(_) | Shape::Numeric(_) => 0.0,
        }
    }

    /// A point in the shape's coordinates. One that is outside the bands stays outside, whatever the rounding.
    fn inner(&self, x: f64) -> f64 {
        let (low, _) = self.bands[0];
        let (_, high) = self.bands[self.bands.len() - 1];
        match x {
            _ if x >= high => f64::INFINITY * self.scale,
            _ if x <= low => f64::NEG_INFINITY * self.scale,
            _ => (x - self.shift) / self.scale,
        }
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        self.shape.pdf(self.inner(x)) / self.scale.abs()
    }

    pub(super) fn cdf(&self, x: f64) -> f64 {
        let below = self.shape.cdf(self.inner(x));
        if self.scale > 0.0 { below } else { self.shape.cdf(f64::INFINITY) - below }
    }

    /// The transform of the whole law, atoms included, for Im z ≥ 0.
    pub(super) fn stieltjes(&self, z: Complex64) -> Complex64 {
        let inner = Complex64::new((z.re - self.shift) / self.scale, (z.im / self.scale).abs());
        if inner.l1_norm() > FAR {
            return reciprocal(z - self.shift);
        }
        let value = self.shape.stieltjes(inner);
        (if self.scale > 0.0 { value } else { value.conj() }) / self.scale
    }

    /// The integral of `function(x − centre)`. The difference is formed before a large shift can round it.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64, centre: f64) -> Result<f64> {
        let outer = |x: f64| self.scale * x + (self.shift - centre);
        let least_distance = LEAST_DISTANCE / self.scale.abs().min(1.0);
        self.shape.integral(&|x| function(outer(x)), least_distance).map_err(|error| error.relocated(outer))
    }

    /// ∫((x − centre)/unit)ᵏ over the whole law, atoms included, where free cumulants give it.
    pub(super) fn exact_moment(&self, order: usize, centre: f64, unit: f64) -> Option<f64> {
        let series = match &*self.shape {
            _ if order > Series::MAX_ORDER => return None,
            Shape::Semicircle => Series::semicircle(order),
            Shape::Chain(chain) => chain.series(order),
            Shape::Pushforward(_) | Shape::Numeric(_) => return None,
        };
        Some(series.affine(self.scale / unit, (self.shift - centre) / unit).moments()[order])
    }
}
