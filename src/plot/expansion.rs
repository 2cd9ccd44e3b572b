//! σ beside its Hermite expansion.

use super::chart::Chart;
use super::figure::Figure;
use super::scale::Extent;
use super::series::Series;
use crate::hermite::Expansion;

/// The chart reaches this many standard deviations of the input to each side.
const REACH: Extent = Extent { low: -4.0, high: 4.0 };
/// The room around σ, as a share of its range.
const ROOM: f64 = 0.25;

/// σ, and the sum of an expansion's known terms, for |x| ≤ 4.
pub fn expansion(sigma: impl Fn(f64) -> f64, expansion: &Expansion) -> Figure {
    let graph = |function: &dyn Fn(f64) -> f64| REACH.grid().map(|x| (x, function(x))).collect::<Vec<_>>();
    let exact = Series::curve("σ", graph(&sigma));
    let partial_sum =
        Series::curve(&format!("expansion to degree {}", expansion.degree()), graph(&|x| expansion.evaluate(x)));

    // A polynomial runs away where the weight is small, so σ alone sets the range.
    let own_heights = Some(Extent::of(exact.points.iter().map(|point| point.y)).padded(ROOM, ROOM));
    Chart { own_heights, ..Chart::new("x", "σ(x)", vec![exact, partial_sum]) }.into()
}
