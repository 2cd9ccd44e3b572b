//! A table of the blurred function G(x, τ) = E σ(x + τt), for standard normal t and a narrow band of blurs τ.
//!
//! The line is cut into pieces, on each of which G is a polynomial in x and ln τ. Pieces are split until they fit, and
//! neighbours are then merged where one polynomial fits both, because every piece costs time in every integral.

use std::array;
use std::ops::Range;
use std::sync::LazyLock;

use super::Sigma;
use super::convolution::{Convolution, NODES, RULE};
use super::series::{Profile, SAFE_GAP};
use crate::error::{Error, Result};
use crate::hermite::gaussian;
use crate::linalg::largest_magnitude;
use crate::quadrature::GaussLegendre;

/// The error allowed on one piece, relative to √(ΦᵢᵢΦⱼⱼ). It oscillates, so an integral keeps very little of it.
const TOLERANCE: f64 = 1e-8;
/// The interpolation nodes in ln τ. Across half an octave, each further node divides the error by 9.
const BLURS: usize = 12;
/// A table with more pieces than this, which take 200 MB, is given up.
const MAX_PIECES: usize = 1 << 17;
/// The relative error of the place of one of σ's edges, which has been divided and multiplied by a scale.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

static BLUR_RULE: LazyLock<GaussLegendre<BLURS>> = LazyLock::new(GaussLegendre::new);

/// How far out the common part z matters to a function of this `reach`, if the noise has the deviation `own`.
pub(super) fn blurred_reach(reach: f64, own: f64) -> f64 {
    /// A normal number is beyond this with probability 3e-12.
    const NOISE_REACH: f64 = 7.0;

    reach + NOISE_REACH * own
}

/// Half an octave of blurs. The lowest band also stands for no blur at all.
#[derive(Clone, Copy)]
pub(super) struct Band {
    /// 2·log₂ of the least blur.
    start: f64,
}

impl Band {
    /// The start of the lowest band, at the least normal number.
    const LOWEST: f64 = 2.0 * (f64::MIN_EXP - 1) as f64;
    pub(super) const COUNT: usize = 2 * (f64::MAX_EXP - f64::MIN_EXP + 2) as usize;

    fn half_octaves(blur: f64) -> f64 {
        (2.0 * blur.log2()).max(Self::LOWEST)
    }

    pub(super) fn around(blur: f64) -> Self {
        Self { start: Self::half_octaves(blur).floor() }
    }

    pub(super) fn index(self) -> usize {
        (self.start - Self::LOWEST) as usize
    }

    /// The blur at a `position`, which runs from −1 at the least blur of the band to 1 at the greatest.
    fn blur(self, position: f64) -> f64 {
        (0.5 * self.start).exp2() * (0.25 * (position + 1.0)).exp2()
    }

    /// The weights that interpolate from the band's nodes to a `blur`.
    fn weights_at(self, blur: f64) -> [f64; BLURS] {
        BLUR_RULE.interpolation_weights(2.0 * (Self::half_octaves(blur) - self.start) - 1.0)
    }
}

/// G on one interval.
struct Piece {
    low: f64,
    high: f64,
    /// At each of the band's nodes, the coefficients of the powers of the position in the interval, from −1 to 1.
    coefficients: [[f64; NODES]; BLURS],
}

impl Piece {
    /// The values at some `points`, for the blur that has these interpolation `weights`.
    #[inline(always)]
    fn evaluate<const N: usize>(&self, weights: &[f64; BLURS], points: &[f64; N]) -> [f64; N] {
        let mut coefficients = [0.0; NODES];
        for (power, coefficient) in coefficients.iter_mut().enumerate() {
            *coefficient = (0..BLURS).fold(0.0, |sum, blur| sum + weights[blur] * self.coefficients[blur][power]);
        }

        // Rounding can put a point just outside a very narrow piece.
        let middle = self.low.midpoint(self.high);
        let half = 0.5 * (self.high - self.low);
        let mut positions = *points;
        for position in &mut positions {
            *position = ((*position - middle) / half).clamp(-1.0, 1.0);
        }

        // Horner's rule, at all points side by side.
        let mut values = [0.0; N];
        for coefficient in coefficients.iter().rev() {
            for (value, position) in values.iter_mut().zip(&positions) {
                *value = *value * position + coefficient;
            }
        }
        values
    }
}

/// G on one band, wherever the rows need it.
pub(super) struct Table {
    band: Band,
    pieces: Vec<Piece>,
    /// The points at which one piece ends and the next begins.
    edges: Vec<f64>,
}

impl Table {
    /// Tabulates σ, which is smooth between `edges` from −∞ to ∞, well enough for rows with these `profiles`.
    pub(super) fn new(sigma: Sigma, edges: &[f64], profiles: &[Profile], band: Band) -> Result<Self> {
        let pieces = Fitter::new(sigma, edges, profiles, band).pieces()?;
        let edges = pieces[1..].iter().map(|piece| piece.low).collect();
        Ok(Self { band, pieces, edges })
    }

    pub(super) fn section(&self, blur: f64) -> Section<'_> {
        Section { table: self, weights: self.band.weights_at(blur) }
    }
}

/// G at one blur, as a function of x.
pub(super) struct Section<'a> {
    table: &'a Table,
    weights: [f64; BLURS],
}

impl Section<'_> {
    /// The edges of pieces with |x| below `reach`.
    pub(super) fn edges_within(&self, reach: f64) -> &[f64] {
        let edges = &self.table.edges;
        let above = &edges[edges.partition_point(|&x| x <= -reach)..];
        &above[..above.partition_point(|&x| x < reach)]
    }

    /// The values at `points` that have no edge between them.
    #[inline(always)]
    pub(super) fn on_one_piece(&self, points: &[f64; NODES]) -> [f64; NODES] {
        let index = self.table.edges.partition_point(|&edge| edge <= points[NODES / 2]);
        self.table.pieces[index].evaluate(&self.weights, points)
    }
}

/// A value of G at the band's largest blur, with which a fit must agree.
struct Probe {
    x: f64,
    value: f64,
}

/// Makes the pieces of one table.
struct Fitter<'a> {
    convolution: Convolution<'a>,
    /// σ is smooth between these.
    edges: &'a [f64],
    band: Band,
    /// The profiles of the rows that can have a blur in this band.
    profiles: &'a [Profile],
    /// One between every two of σ's edges, so that no feature of σ hides between a piece's nodes.
    probes: Vec<Probe>,
}

impl<'a> Fitter<'a> {
    fn new(sigma: Sigma<'a>, edges: &'a [f64], profiles: &'a [Profile], band: Band) -> Self {
        // A row's blur is at most √SAFE_GAP of its scale. The next lower band leaves room for rounding.
        let least_scale = band.blur(-3.0) / SAFE_GAP.sqrt();
        let too_small = profiles.partition_point(|profile| profile.scale < least_scale);
        let profiles = &profiles[too_small.min(profiles.len() - 1)..];

        let middles = edges.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        let mut middles: Vec<f64> = middles.filter(|middle| middle.is_finite()).collect();
        middles.dedup_by(|later, kept| *later - *kept < band.blur(-1.0));

        let convolution = Convolution::new(sigma, edges, band.blur(-1.0));
        let mut fitter = Self { convolution, edges, band, profiles, probes: Vec::new() };
        fitter.probes = middles.into_iter().map(|x| fitter.probe(x)).collect();
        fitter
    }

    /// Pieces that fit, in ascending order.
    fn pieces(&self) -> Result<Vec<Piece>> {
        /// G is smooth on the scale of its blur, so a piece that is this many blurs wide fits to rounding.
        const NARROWEST: f64 = 1.5;

        let extent_of = |profile: &Profile| profile.scale * blurred_reach(profile.reach, SAFE_GAP.sqrt());
        let extent = self.profiles.iter().map(extent_of).fold(f64::MIN_POSITIVE, f64::max);

        let mut pieces = Vec::new();
        let mut pending = vec![-extent..extent];
        while let Some(Range { start: low, end: high }) = pending.pop() {
            let least_width = (NARROWEST * self.band.blur(-1.0)).max(4.0 * ROUNDING * low.abs());
            let allowed = if high - low <= least_width { f64::INFINITY } else { self.allowed_error(low, high) };
            if let Some(piece) = self.fit(low, high, allowed) {
                self.append(&mut pieces, piece);
            } else {
                let cut = self.cut(low, high);
                pending.extend([cut..high, low..cut]);
            }

            if pieces.len() > MAX_PIECES {
                return Err(Error::NotConverged {
                    name: "the expected kernel of nearly parallel rows",
                    advice: "σ has too many jumps or oscillations at the rows' scale; smooth σ, or centre the rows",
                });
            }
        }
        Ok(pieces)
    }

    /// Where to split an interval: at one of σ's edges, which may be a jump, if there is one in the middle half.
    fn cut(&self, low: f64, high: f64) -> f64 {
        let middle = low.midpoint(high);
        let above = self.edges.partition_point(|&edge| edge < middle);
        let mut nearest = self.edges[above - 1..=above].iter().copied();
        nearest.find(|edge| (edge - middle).abs() < 0.25 * (high - low)).unwrap_or(middle)
    }

    /// Adds the `next` piece, as part of the last one if a polynomial fits both.
    fn append(&self, pieces: &mut Vec<Piece>, next: Piece) {
        if let Some(last) = pieces.last_mut()
            && let Some(both) = self.fit(last.low, next.high, self.allowed_error(last.low, next.high))
        {
            *last = both;
        } else {
            pieces.push(next);
        }
    }

    /// The interpolant of G from `low` to `high`, unless its error is more than is `allowed`.
    fn fit(&self, low: f64, high: f64, allowed: f64) -> Option<Piece> {
        let blurs = BLUR_RULE.nodes.map(|position| self.band.blur(position));
        let values = RULE.nodes_on(low, high).map(|x| self.convolution.at(x, blurs));
        let series: [_; BLURS] = array::from_fn(|blur| RULE.coefficients(&values.map(|at_x| at_x[blur])));
        let piece = Piece { low, high, coefficients: series.map(|series| RULE.to_powers(&series)) };

        // The last two coefficients of a series estimate its error.
        let is_rough = |blur: usize| {
            let rounding = f64::EPSILON * largest_magnitude(&piece.coefficients[blur]);
            series[blur][NODES - 2].abs() + series[blur][NODES - 1].abs() + rounding > allowed
        };
        if (0..BLURS).any(is_rough) {
            return None;
        }

        // The ends show a jump that lies beyond the outermost nodes. One that is on an end, up to rounding, is harmless.
        let ends = [low + ROUNDING * low.abs(), high - ROUNDING * high.abs()].map(|x| self.probe(x));
        let first = self.probes.partition_point(|probe| probe.x <= low);
        let inside = self.probes[first..].iter().take_while(|probe| probe.x < high);
        let weights = BLUR_RULE.interpolation_weights(1.0);
        let is_missed = |probe: &Probe| (piece.evaluate(&weights, &[probe.x])[0] - probe.value).abs() > allowed;
        if ends.iter().chain(inside).any(is_missed) { None } else { Some(piece) }
    }

    /// The error that G may have from `low` to `high`.
    ///
    /// An error δ on an interval of probability p moves a row's entries by at most δ·√p times the other row's norm.
    /// Where σ is noisy, the table need be no better than the row's own coefficients.
    fn allowed_error(&self, low: f64, high: f64) -> f64 {
        let nearest = 0.0_f64.clamp(low, high);
        let for_row = |profile: &Profile| {
            let root_mass = gaussian::root_density(nearest / profile.scale) * ((high - low) / profile.scale).sqrt();
            (TOLERANCE * profile.norm).max(profile.error) / root_mass.min(1.0)
        };
        self.profiles.iter().filter(|profile| profile.norm > 0.0).map(for_row).fold(f64::INFINITY, f64::min)
    }

    fn probe(&self, x: f64) -> Probe {
        Probe { x, value: self.convolution.at(x, [self.band.blur(1.0)])[0] }
    }
}
