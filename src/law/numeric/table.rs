//! A density as pieces, side by side.

use super::piece::Piece;
use super::{Outline, mass_mismatch};
use crate::error::Result;
use crate::law::nodes::Curve;
use crate::quadrature::accurate_sum;

/// A band that is lighter than this may be rounding noise, and is left out.
const LEAST_BAND_MASS: f64 = 1e-11;

/// The pieces must hold the mass that the atoms leave to within this.
const TOTAL_TOLERANCE: f64 = 1e-8;

#[derive(Debug)]
pub(super) struct Table {
    /// In ascending order.
    pieces: Vec<Piece>,
    /// The mass below each piece, and last the mass of them all.
    below: Vec<f64>,
    /// The factor, next to 1, that makes the total mass exact.
    correction: f64,
    pub(super) bands: Vec<(f64, f64)>,
}

impl Table {
    pub(super) fn new(mut pieces: Vec<Piece>, outline: &Outline) -> Result<Self> {
        pieces.sort_by(|a, b| a.chart.low().total_cmp(&b.chart.low()));
        let runs: Vec<&[Piece]> = pieces
            .chunk_by(|a, b| a.chart.high() == b.chart.low())
            .filter(|run| run.iter().map(Piece::mass).sum::<f64>() >= LEAST_BAND_MASS)
            .collect();
        let found: Vec<_> = runs.iter().map(|run| (run[0].chart.low(), run[run.len() - 1].chart.high())).collect();
        let pieces = runs.concat();

        let mut below = vec![0.0];
        for piece in &pieces {
            below.push(below[below.len() - 1] + piece.mass());
        }
        let total = below[pieces.len()];
        let expected = 1.0 - outline.mass_of_atoms();
        let Some(&(_, top)) = found.last().filter(|_| (total - expected).abs() <= TOTAL_TOLERANCE) else {
            return Err(mass_mismatch());
        };

        let cut_off = |&(low, high): &(f64, f64)| (low, if high.is_finite() { high } else { top.max(low) });
        let bands = outline.bands.as_ref().map_or(found, |given| given.iter().map(cut_off).collect());
        let table = Self { pieces, below, correction: expected / total, bands };

        let in_bands: f64 = table.bands.iter().map(|&(low, high)| table.cdf(high) - table.cdf(low)).sum();
        let is_whole = !table.bands.is_empty() && (in_bands - expected).abs() <= TOTAL_TOLERANCE;
        if is_whole { Ok(table) } else { Err(mass_mismatch()) }
    }

    /// The index of the first piece that ends above `x`.
    fn index(&self, x: f64) -> usize {
        self.pieces.partition_point(|piece| piece.chart.high() <= x)
    }

    pub(super) fn pdf(&self, x: f64) -> f64 {
        let band = self.bands.get(self.bands.partition_point(|&(_, high)| high <= x));
        match self.pieces.get(self.index(x)) {
            Some(piece) if piece.chart.low() <= x && band.is_some_and(|&(low, _)| low < x) => {
                self.correction * piece.pdf(x)
            }
            _ => 0.0,
        }
    }

    /// The mass of the bands up to `x`.
    pub(super) fn cdf(&self, x: f64) -> f64 {
        let index = self.index(x);
        let Some(piece) = self.pieces.get(index).filter(|piece| piece.chart.low() < x) else {
            return self.correction * self.below[index];
        };

        let before = self.below[index];
        let after = self.below[index + 1];
        let ascends = piece.chart.start < piece.chart.end;
        let level = if ascends { before + piece.mass_from_start(x) } else { after - piece.mass_from_start(x) };
        self.correction * level.clamp(before, after)
    }

    /// The integral over the bands. `function` is not called closer to a steep edge than `least_distance`.
    pub(super) fn integral(&self, function: &dyn Fn(f64) -> f64, least_distance: f64) -> Result<f64> {
        let parts = self.pieces.iter().map(|piece| piece.integral(function, least_distance));
        Ok(self.correction * accurate_sum(parts.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn curves(&self) -> impl Iterator<Item = Curve> {
        self.pieces.iter().map(|piece| piece.curve(self.correction))
    }
}
