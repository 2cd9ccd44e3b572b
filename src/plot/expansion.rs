//! σ beside its Hermite expansion.

use super::chart::{Chart, Extent, Series, grid};
use super::figure::Figure;
use crate::hermite::Expansion;

/// The chart reaches this many standard deviations of the input to each side.
const REACH: f64 = 4.0;
/// The room around σ, as shares of its range. The legend is above it.
const ROOM_BELOW: f64 = 0.25;
const ROOM_ABOVE: f64 = 0.45;

/// σ, and the sum of an expansion's known terms, for |x| ≤ 4.
pub fn expansion(sigma: impl Fn(f64) -> f64, expansion: &Expansion) -> Figure {
    let graph = |function: &dyn Fn(f64) -> f64| grid(-REACH, REACH).map(|x| (x, function(x))).collect::<Vec<_>>();
    let exact = Series::curve("σ", graph(&sigma));
    let partial_sum =
        Series::curve(&format!("expansion to degree {}", expansion.degree()), graph(&|x| expansion.evaluate(x)));

    // A polynomial runs away where the weight is small, so σ alone sets the range.
    let y_range = Some(Extent::of(exact.points.iter().map(|point| point.y)).padded(ROOM_BELOW, ROOM_ABOVE));
    Chart { y_range, ..Chart::new("x", "σ(x)", vec![exact, partial_sum]) }.into()
}
