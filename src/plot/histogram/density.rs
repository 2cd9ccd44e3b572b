//! A law's density along an axis.
//!
//! A law that is built on a matrix's own eigenvalues may end in a *comb*: many fine bands, each of which holds one or two of
//! them. Drawn exactly, a comb hides the bars. So around it the curve is the mean density over a short stretch.

use std::f64::consts::PI;

use super::windows::MAX_BANDS;
use crate::law::Law;
use crate::plot::axis::Axis;
use crate::plot::scale::Extent;

/// A curve has this many more points on each band, gathered towards its edges, where the density is steep.
const BAND_POINTS: usize = 48;

/// A band is fine if it has less than this mass, on less than this share of the axis. A comb has this many or more.
const FINE_MASS: f64 = 0.02;
const FINE_SHARE: f64 = 0.02;
const LEAST_COMB: usize = 8;
/// The mean is over this share of the axis to each side, which is about one bar.
const MEAN_REACH: f64 = 0.025;
/// It is taken this far from a fine band, as a share of the axis, since the band before a comb ends in ripples.
const COMB_REACH: f64 = 0.1;

pub(super) struct Density {
    pub(super) points: Vec<(f64, f64)>,
    /// Whether some of the heights are means.
    pub(super) is_averaged: bool,
}

impl Density {
    pub(super) fn new(law: &Law, x: &Axis) -> Self {
        let comb = comb(law, x);
        let height = |place: f64| {
            let share = x.share(place);
            if comb.iter().any(|fine| (fine - share).abs() < COMB_REACH) { mean(law, x, place) } else { law.pdf(place) }
        };
        let points = places(law, x).into_iter().map(|place| (place, height(place))).collect();
        Self { points, is_averaged: !comb.is_empty() }
    }
}

/// Where the curve has its points, in ascending order.
fn places(law: &Law, x: &Axis) -> Vec<f64> {
    let mut places: Vec<f64> = Vec::new();
    for piece in &x.pieces {
        places.extend(piece.positions.grid().map(|position| x.scale.value(position)));
    }
    for &(low, high) in law.bands().iter().take(MAX_BANDS) {
        let gathered = Extent { low: 0.0, high: PI }.cut(BAND_POINTS).map(|angle| 0.5 - 0.5 * angle.cos());
        let on_band = gathered.map(|share| Extent { low, high }.at(share)).chain([low, high]);
        places.extend(on_band.filter(|&place| x.shows(place)));
    }
    places.sort_by(f64::total_cmp);
    places
}

/// Where the bands of a comb start, from 0 to 1 along the axis. A law with atoms there, or a broken axis, has no comb.
fn comb(law: &Law, x: &Axis) -> Vec<f64> {
    let is_fine = |&&(low, high): &&(f64, f64)| {
        x.shows(low) && x.share(high) - x.share(low) < FINE_SHARE && law.cdf(high) - law.cdf(low) < FINE_MASS
    };
    let fine: Vec<f64> = law.bands().iter().filter(is_fine).map(|&(low, _)| x.share(low)).collect();

    let reach = Extent::of(fine.iter().copied());
    let reach = Extent { low: reach.low - COMB_REACH - MEAN_REACH, high: reach.high + COMB_REACH + MEAN_REACH };
    let has_atom = law.atoms().iter().any(|&(place, _)| reach.contains(x.share(place)));
    if fine.len() >= LEAST_COMB && x.pieces.len() == 1 && !has_atom { fine } else { Vec::new() }
}

/// The mean density around a place on an unbroken axis.
fn mean(law: &Law, x: &Axis, place: f64) -> f64 {
    let reach = MEAN_REACH * x.pieces[0].positions.length();
    let [low, high] = [-reach, reach].map(|offset| x.scale.value(x.scale.position(place) + offset));
    (law.cdf(high) - law.cdf(low)).max(0.0) / (high - low)
}
