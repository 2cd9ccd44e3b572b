//! The law of σ(x) for a semicircular x.
//!
//! σ is replaced by polynomials that match it to rounding level, and those are cut into flat and monotone pieces. A flat
//! piece gives an atom. A monotone piece that takes the value y at x adds ρ(x)/|σ′(x)| to the density at y, where ρ is
//! the semicircle's density.

mod build;

use std::f64::consts::FRAC_2_PI;
use std::sync::Arc;

pub(super) use build::Scaled;
use num_complex::Complex64;

use super::interpolant::Interpolant;
use super::nodes::{Curve, Node};
use super::{reciprocal, semicircle};
use crate::error::Result;
use crate::linalg::largest_magnitude;
use crate::roots::Bracket;

/// Values this close, relative to σ's magnitude, are the two sides of a kink rather than of a jump.
const JOINED: f64 = 1e-11;

#[derive(Debug)]
pub(super) struct Pushforward {
    /// As (location, mass).
    atoms: Vec<(f64, f64)>,
    /// In the order of x.
    pieces: Vec<Piece>,
}

/// An interval of x on which σ is strictly monotone.
#[derive(Debug)]
struct Piece {
    polynomial: Interpolant,
    /// The end at which σ is least.
    bottom: Point,
    /// The end at which σ is greatest.
    top: Point,
    mass: f64,
    /// The polynomial at `bottom` and `top`, whose own heights may have been moved to meet a neighbour's.
    end_values: [f64; 2],
}

/// A point of the graph y = σ(x).
#[derive(Clone, Copy, Debug)]
struct Point {
    x: f64,
    y: f64,
}

impl Piece {
    fn new(polynomial: Interpolant, left: Point, right: Point) -> Self {
        let mut ends = [left, right];
        ends.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [bottom, top] = ends;
        let end_values = ends.map(|end| polynomial.value(end.x));
        Self { polynomial, bottom, top, mass: mass_between(left.x, right.x), end_values }
    }

    /// The x at which σ is `y`.
    fn preimage(&self, y: f64) -> f64 {
        let [at_bottom, at_top] = self.end_values;
        let bracket = Bracket::new((self.bottom.x, at_bottom - y), (self.top.x, at_top - y));
        bracket.along_chord().root_or_end(|x| self.polynomial.value(x) - y)
    }

    /// The piece as a curve, in the angle φ of x = 2 sin φ.
    fn curve(&self) -> Curve {
        let [from, to] = [self.bottom.x, self.top.x].map(|x| (0.5 * x).asin());
        let polynomial = self.polynomial.clone();
        let at = move |t: f64| {
            let (sine, cosine) = (from + t * (to - from)).sin_cos();
            Node { x: polynomial.value(2.0 * sine), mass: FRAC_2_PI * cosine * cosine * (to - from).abs() }
        };
        Curve { at: Arc::new(at), parts: 1, magnitude: largest_magnitude(&self.polynomial.panel.values) }
    }

    fn covers(&self, y: f64) -> bool {
        (self.bottom.y..self.top.y).contains(&y)
    }
}

/// The semicircle's mass between two points, in either order.
fn mass_between(a: f64, b: f64) -> f64 {
    (semicircle::cdf(b) - semicircle::cdf(a)).abs()
}

impl Pushforward {
    pub(super) fn atoms(&self) -> &[(f64, f64)] {
        &self.atoms
    }

    /// The ranges of the pieces, joined where they touch or overlap.
    pub(super) fn bands(&self) -> Vec<(f64, f64)> {
        let mut bands: Vec<_> = self.pieces.iter().map(|piece| (piece.bottom.y, piece.top.y)).collect();
        bands.sort_by(|a, b| a.0.total_cmp(&b.0));
        bands.dedup_by(|(next_low, next_high), (_, high)| {
            let touches = *next_low <= *high + JOINED;
            if touches {
                *high = high.max(*next_high);
            }
            touches
        });
        bands
    }

    pub(super) fn curves(&self) -> Vec<Curve> {
        self.pieces.iter().map(Piece::curve).collect()
    }

    pub(super) fn pdf(&self, y: f64) -> f64 {
        let density = |piece: &Piece| {
            let x = piece.preimage(y);
            semicircle::pdf(x) / piece.polynomial.slope(x).abs().max(f64::MIN_POSITIVE)
        };
        self.pieces.iter().filter(|piece| piece.covers(y)).map(density).fold(0.0, |sum, term| sum + term)
    }

    pub(super) fn cdf(&self, y: f64) -> f64 {
        let below = |piece: &Piece| match y {
            _ if piece.covers(y) => mass_between(piece.bottom.x, piece.preimage(y)),
            _ if y >= piece.top.y => piece.mass,
            _ => 0.0,
        };
        self.pieces.iter().map(below).sum()
    }

    /// The integral over the bands.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64) -> Result<f64> {
        let polynomial_at = |x: f64| {
            let index = self.pieces.partition_point(|piece| piece.polynomial.panel.high < x);
            self.pieces.get(index).map(|piece| &piece.polynomial).filter(|polynomial| polynomial.panel.low <= x)
        };
        let sigma = |x: f64| polynomial_at(x).map(|polynomial| polynomial.value(x));

        let ends = self.pieces.iter().flat_map(|piece| [piece.polynomial.panel.low, piece.polynomial.panel.high]);
        let mut angles: Vec<f64> = ends.map(semicircle::angle).collect();
        angles.sort_by(f64::total_cmp);
        angles.dedup();

        semicircle::integral(|x| sigma(x).map_or(0.0, function), angles)
            .map_err(|error| error.relocated(|angle| sigma(-2.0 * angle.cos()).unwrap_or(f64::NAN)))
    }

    /// The transform of the whole law, atoms included, for Im z ≥ 0.
    pub(super) fn stieltjes(&self, z: Complex64) -> Complex64 {
        /// Closer to a band than this, the pole is too sharp to integrate, so the transform is extrapolated.
        const LEAST_HEIGHT: f64 = 1e-7;

        let of_bands = |height: f64| {
            let term = |y: f64| reciprocal(Complex64::new(z.re - y, height));
            let integral = |part: &dyn Fn(f64) -> f64| self.integral(part).unwrap_or(f64::NAN);
            Complex64::new(integral(&|y| term(y).re), integral(&|y| term(y).im))
        };

        let bands = if z.im < LEAST_HEIGHT && self.pieces.iter().any(|piece| piece.covers(z.re)) {
            let near = of_bands(LEAST_HEIGHT);
            let far = of_bands(2.0 * LEAST_HEIGHT);
            near + (near - far) * (1.0 - z.im / LEAST_HEIGHT)
        } else {
            of_bands(z.im)
        };
        bands + self.atoms.iter().map(|&(x, mass)| mass * reciprocal(z - x)).sum::<Complex64>()
    }
}
