//! From σ to its flat and monotone pieces on [−2, 2].

use super::{JOINED, Piece, Point, Pushforward, mass_between};
use crate::error::{Error, Result};
use crate::law::interpolant::Interpolant;
use crate::linalg::{binary_scale, largest_magnitude};
use crate::quadrature::{Domain, NODES, Panel, RULE, Range};
use crate::roots;
use crate::sigma::Batch;

/// The most panels that are examined.
const MAX_PANELS: usize = 1 << 16;

/// How closely a polynomial must match σ, relative to σ's magnitude.
const TOLERANCE: f64 = 1e-14;

/// A defect up to this many times a panel's rounding noise is allowed on top of that.
const NOISE_MARGIN: f64 = 4.0;

/// A value this many times σ's magnitude on the first panels shows a pole.
const POLE: f64 = 1e6;

/// A branch point, such as that of √|x − 1|, is followed until it is this steep. Anything steeper is a jump.
const STEEPEST: f64 = 1e12;

/// At 0, where `f64` sets no near limit, a jump or a branch point is followed down to this width.
const LEAST_WIDTH: f64 = 1e-40;

/// If σ varies by less than this share of its magnitude, its offset is taken out.
const SMALL_VARIATION: f64 = 0.01;

/// The relative rounding error of a value of σ.
const VALUE_ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Differentiation magnifies the rounding of the values. A slope has a known sign from this many times that rounding.
const CLEAR_SLOPE: f64 = 250.0;

/// The ends of two neighbouring panels may differ by this many times the rounding noise, and still meet.
const END_NOISE_MARGIN: f64 = 64.0;

/// [`JOINED`] is relative to the value at the joint, or to this where the value is smaller.
const LEAST_JOINT_MAGNITUDE: f64 = 1e-6;

/// A flat piece with no more mass than this is no atom: any σ is flat to rounding on a short enough panel.
const LEAST_MASS: f64 = 1e-13;

/// The law of σ, as that of unit·y + origin for a y of about unit magnitude.
pub(in crate::law) struct Scaled {
    /// The law of y.
    pub(in crate::law) pushforward: Pushforward,
    pub(in crate::law) unit: f64,
    pub(in crate::law) origin: f64,
}

/// A panel on which σ is constant to rounding.
struct Flat {
    value: f64,
    mass: f64,
}

impl Scaled {
    pub(in crate::law) fn new(sigma: &dyn Batch) -> Result<Self> {
        let Resolved { panels, magnitude } = Resolved::new(sigma)?;

        // An offset that dwarfs σ's variation is taken out, which is exact.
        let middle = panels[panels.len() / 2].values[0];
        let deviations = panels.iter().flat_map(|panel| panel.values).map(|value| (value - middle).abs());
        let spread = deviations.fold(0.0, f64::max);
        let has_offset = spread < SMALL_VARIATION * magnitude;
        let unit = binary_scale(if has_offset { spread } else { magnitude });
        let origin = if has_offset { middle } else { 0.0 };
        let rounding_at = |value: f64| VALUE_ROUNDING * (value + origin / unit).abs();

        let mut flats = Vec::new();
        let mut pieces = Vec::new();
        let mut last_value = f64::NAN;
        for mut panel in panels {
            panel.values = panel.values.map(|value| (value - origin) / unit);
            let range = Range::of(&panel.values);
            let rounding = rounding_at(range.least).max(rounding_at(range.most));
            if range.length() <= rounding {
                last_value = panel.values[NODES / 2];
                flats.push(Flat { value: last_value, mass: mass_between(panel.low, panel.high) });
                continue;
            }

            let blur = rounding + END_NOISE_MARGIN * panel.noise(range, STEEPEST);
            let polynomial = Interpolant::new(panel);
            for pair in turning_points(&polynomial, rounding).windows(2) {
                let [mut left, right] = [pair[0], pair[1]].map(|x| Point { x, y: polynomial.value(x) });

                // Neighbours share their end exactly, so that no value is counted twice or missed.
                if (left.y - last_value).abs() <= JOINED * left.y.abs().max(LEAST_JOINT_MAGNITUDE) + blur {
                    left.y = last_value;
                }
                last_value = right.y;
                pieces.push(Piece::new(polynomial.clone(), left, right));
            }
        }

        let pushforward = Pushforward { atoms: atoms(flats, rounding_at), pieces };
        Ok(Self { pushforward, unit, origin })
    }
}

/// σ as a polynomial on each of some panels.
struct Resolved {
    /// From left to right. Slivers around jumps are left out.
    panels: Vec<Panel>,
    /// The largest |σ| inside the first panels.
    magnitude: f64,
}

impl Resolved {
    /// Halves panels, from the left, until a polynomial matches σ on each.
    fn new(sigma: &dyn Batch) -> Result<Self> {
        /// This many first panels cover each side of 0, out to 2.
        const PER_SIDE: i32 = (2.0 / Domain::CORE_WIDTH) as i32;

        // The pending panels are a stack, with the leftmost on top.
        let starts = (-PER_SIDE..PER_SIDE).rev().map(|i| f64::from(i) * Domain::CORE_WIDTH);
        let spans: Vec<_> = starts.map(|low| (low, low + Domain::CORE_WIDTH)).collect();
        let mut pending = Panel::on(sigma, &spans)?;
        let magnitude = pending.iter().map(|panel| largest_magnitude(&panel.values[1..NODES - 1])).fold(0.0, f64::max);

        let mut panels = Vec::new();
        for _ in 0..MAX_PANELS {
            let Some(panel) = pending.pop() else { return Ok(Self { panels, magnitude }) };
            if magnitude > 0.0 && largest_magnitude(&panel.values) > POLE * magnitude {
                return Err(Error::NotIntegrable { near: panel.middle() });
            }

            let noise = panel.noise(Range::of(&panel.values), STEEPEST);
            let least_width = (0.1 * panel.reach() / STEEPEST).max(LEAST_WIDTH);
            if RULE.defect(&panel.values) <= TOLERANCE * magnitude + NOISE_MARGIN * noise {
                panels.push(panel);
            } else if !panel.is_sliver(least_width) {
                pending.extend(Panel::on(sigma, &panel.halves())?.into_iter().rev());
            }
        }
        Err(Error::NotConverged {
            name: "the push-forward",
            advice: "σ is too noisy (computed in f32?) or has too many jumps on [−2, 2]",
        })
    }
}

/// The panel's ends, and the extrema between them that the values' `rounding` does not explain.
fn turning_points(polynomial: &Interpolant, rounding: f64) -> Vec<f64> {
    let Interpolant { panel, slopes } = polynomial;
    let nodes = Panel::nodes(panel.low, panel.high);

    let clear: Vec<usize> = (0..NODES).filter(|&i| slopes[i].abs() > CLEAR_SLOPE * rounding).collect();
    let turns = clear.windows(2).filter(|pair| (slopes[pair[0]] < 0.0) != (slopes[pair[1]] < 0.0));
    let extrema = turns.map(|pair| roots::between(|x| polynomial.slope(x), nodes[pair[0]], nodes[pair[1]]));
    [panel.low].into_iter().chain(extrema).chain([panel.high]).collect()
}

/// One atom, as (location, mass), for each set of flat panels whose values differ only by rounding.
fn atoms(mut flats: Vec<Flat>, rounding_at: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    flats.sort_by(|a, b| a.value.total_cmp(&b.value));
    let levels = flats.chunk_by(|a, b| b.value - a.value <= 2.0 * rounding_at(a.value));

    let merge = |level: &[Flat]| (level[level.len() / 2].value, level.iter().map(|flat| flat.mass).sum::<f64>());
    levels.map(merge).filter(|&(_, mass)| mass > LEAST_MASS).collect()
}
