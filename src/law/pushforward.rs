//! The law of σ(x) for a semicircular x.
//!
//! σ is replaced by polynomials that match it to rounding level, and those are cut into flat and monotone pieces.

use num_complex::Complex64;

use super::interpolant::Interpolant;
use super::{reciprocal, semicircle};
use crate::error::{Error, Result};
use crate::linalg::{binary_scale, largest_magnitude};
use crate::quadrature::{Domain, NODES, Panel, RULE};
use crate::roots;
use crate::sigma::Batch;

const MAX_PANELS: usize = 1 << 16;
/// Values this close, relative to σ's size, are the two sides of a kink rather than of a jump.
const JOINED: f64 = 1e-11;
/// A root's branch point is followed until it is this steep. Anything steeper is a jump.
const STEEPEST: f64 = 1e12;

#[derive(Debug)]
pub(super) struct Pushforward {
    atoms: Vec<(f64, f64)>,
    /// In the order of x.
    pieces: Vec<Piece>,
}

/// An interval of x on which σ is strictly monotone.
#[derive(Debug)]
struct Piece {
    polynomial: Interpolant,
    /// The ends, in the order in which σ rises, as (x, σ(x)).
    ends: [(f64, f64); 2],
    mass: f64,
}

impl Interpolant {
    /// The panel's ends, and the extrema between them that the values' `rounding` does not explain.
    fn turning_points(&self, rounding: f64) -> Vec<f64> {
        let nodes = Panel::nodes(self.panel.low, self.panel.high).into_iter().zip(self.slopes);
        let clear: Vec<_> = nodes.filter(|(_, slope)| slope.abs() > 250.0 * rounding).collect();
        let turns = clear.windows(2).filter(|pair| (pair[0].1 < 0.0) != (pair[1].1 < 0.0));
        let extrema = turns.map(|pair| roots::between(|x| self.slope(x), pair[0].0, pair[1].0));
        [self.panel.low].into_iter().chain(extrema).chain([self.panel.high]).collect()
    }
}

impl Piece {
    fn preimage(&self, y: f64) -> f64 {
        roots::between(|x| self.polynomial.value(x) - y, self.ends[0].0, self.ends[1].0)
    }

    fn covers(&self, y: f64) -> bool {
        (self.ends[0].1..self.ends[1].1).contains(&y)
    }
}

fn mass_between(a: f64, b: f64) -> f64 {
    (semicircle::cdf(b) - semicircle::cdf(a)).abs()
}

/// Panels on which a polynomial is σ, from left to right, and σ's typical size. Slivers around jumps are left out.
fn resolve(sigma: &dyn Batch) -> Result<(Vec<Panel>, f64)> {
    let starts = (-16..16).rev().map(|i| f64::from(i) * Domain::CORE_WIDTH);
    let mut pending = Panel::on(sigma, &starts.map(|low| (low, low + Domain::CORE_WIDTH)).collect::<Vec<_>>())?;
    let size = pending.iter().map(|panel| largest_magnitude(&panel.values[1..NODES - 1])).fold(0.0, f64::max);
    let mut resolved = Vec::new();
    for _ in 0..MAX_PANELS {
        let Some(panel) = pending.pop() else { return Ok((resolved, size)) };
        if size > 0.0 && largest_magnitude(&panel.values) > 1e6 * size {
            return Err(Error::NotIntegrable { near: panel.middle() });
        } else if RULE.defect(&panel.values) <= 1e-14 * size + 4.0 * panel.noise(Panel::range(&panel.values), STEEPEST)
        {
            resolved.push(panel);
        } else if !panel.is_sliver((0.1 * panel.reach() / STEEPEST).max(1e-40)) {
            pending.extend(Panel::on(sigma, &panel.halves())?.into_iter().rev());
        }
    }
    Err(Error::NotConverged {
        name: "the push-forward",
        advice: "σ is too noisy (computed in f32?) or has too many jumps on [−2, 2]",
    })
}

impl Pushforward {
    /// The law of (σ − origin)/unit, then the unit and the origin.
    pub(super) fn new(sigma: &dyn Batch) -> Result<(Self, f64, f64)> {
        let (panels, size) = resolve(sigma)?;
        // An offset that dwarfs σ's variation is taken out, which is exact.
        let middle = panels[panels.len() / 2].values[0];
        let spread =
            panels.iter().flat_map(|panel| panel.values).map(|value| (value - middle).abs()).fold(0.0, f64::max);
        let (unit, origin) =
            if spread < 0.01 * size { (binary_scale(spread), middle) } else { (binary_scale(size), 0.0) };
        let rounding_at = |value: f64| 4.0 * f64::EPSILON * (value + origin / unit).abs();
        let (mut flats, mut pieces, mut last) = (Vec::new(), Vec::new(), f64::NAN);
        for mut panel in panels {
            panel.values = panel.values.map(|value| (value - origin) / unit);
            let (least, most) = Panel::range(&panel.values);
            let rounding = rounding_at(least).max(rounding_at(most));
            if most - least <= rounding {
                last = panel.values[NODES / 2];
                flats.push((last, mass_between(panel.low, panel.high)));
                continue;
            }
            let blur = rounding + 64.0 * panel.noise((least, most), STEEPEST);
            let polynomial = Interpolant::new(panel);
            for pair in polynomial.turning_points(rounding).windows(2) {
                // Neighbours share their end exactly, so that no value is counted twice or missed.
                let first = polynomial.value(pair[0]);
                let start = if (first - last).abs() <= JOINED * first.abs().max(1e-6) + blur { last } else { first };
                last = polynomial.value(pair[1]);
                let mut ends = [(pair[0], start), (pair[1], last)];
                ends.sort_by(|a, b| a.1.total_cmp(&b.1));
                pieces.push(Piece { polynomial: polynomial.clone(), ends, mass: mass_between(pair[0], pair[1]) });
            }
        }
        flats.sort_by(|a, b| a.0.total_cmp(&b.0));
        let levels = flats.chunk_by(|a, b| b.0 - a.0 <= 2.0 * rounding_at(a.0));
        let merge = |level: &[(f64, f64)]| (level[level.len() / 2].0, level.iter().map(|flat| flat.1).sum::<f64>());
        Ok((Self { atoms: levels.map(merge).filter(|atom| atom.1 > 1e-13).collect(), pieces }, unit, origin))
    }

    pub(super) fn atoms(&self) -> &[(f64, f64)] {
        &self.atoms
    }

    pub(super) fn bands(&self) -> Vec<(f64, f64)> {
        let mut bands: Vec<_> = self.pieces.iter().map(|piece| (piece.ends[0].1, piece.ends[1].1)).collect();
        bands.sort_by(|a, b| a.0.total_cmp(&b.0));
        bands.dedup_by(|next, band| {
            let touches = next.0 <= band.1 + JOINED;
            if touches {
                band.1 = band.1.max(next.1);
            }
            touches
        });
        bands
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
            _ if piece.covers(y) => mass_between(piece.ends[0].0, piece.preimage(y)),
            _ if y >= piece.ends[1].1 => piece.mass,
            _ => 0.0,
        };
        self.pieces.iter().map(below).sum()
    }

    /// The integral over the bands.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64) -> Result<f64> {
        let panel = |x: f64| {
            let index = self.pieces.partition_point(|piece| piece.polynomial.panel.high < x);
            self.pieces.get(index).map(|piece| &piece.polynomial).filter(|polynomial| polynomial.panel.low <= x)
        };
        let ends = self.pieces.iter().flat_map(|piece| [piece.polynomial.panel.low, piece.polynomial.panel.high]);
        let mut angles: Vec<f64> = ends.map(semicircle::angle).collect();
        angles.sort_by(f64::total_cmp);
        angles.dedup();
        semicircle::integral(|x| panel(x).map_or(0.0, |polynomial| function(polynomial.value(x))), angles).map_err(
            |error| {
                error.relocated(|angle| panel(-2.0 * angle.cos()).map_or(f64::NAN, |p| p.value(-2.0 * angle.cos())))
            },
        )
    }

    pub(super) fn stieltjes(&self, z: Complex64) -> Complex64 {
        /// Closer to a band than this, the pole is too sharp to integrate, so the transform is extrapolated.
        const LEAST_HEIGHT: f64 = 1e-7;
        let of_bands = |height: f64| {
            let term = |y: f64| reciprocal(Complex64::new(z.re - y, height));
            let part = |part: &dyn Fn(f64) -> f64| self.integral(part).unwrap_or(f64::NAN);
            Complex64::new(part(&|y| term(y).re), part(&|y| term(y).im))
        };
        let bands = if z.im < LEAST_HEIGHT && self.pieces.iter().any(|piece| piece.covers(z.re)) {
            let (near, far) = (of_bands(LEAST_HEIGHT), of_bands(2.0 * LEAST_HEIGHT));
            near + (near - far) * (1.0 - z.im / LEAST_HEIGHT)
        } else {
            of_bands(z.im)
        };
        bands + self.atoms.iter().map(|&(x, mass)| mass * reciprocal(z - x)).sum::<Complex64>()
    }
}
