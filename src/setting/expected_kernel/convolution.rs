//! The blurred function G(x, τ) = E σ(x + τt) at single points, by quadrature between σ's edges.
//!
//! A normal density is a polynomial across a short interval, so only σ's projection on the polynomials matters there.
//! Where σ has several edges within such an interval, that projection is computed once and takes σ's place. The cost of
//! a point is then bounded, however many jumps σ has.

use std::array;
use std::sync::LazyLock;

use super::Sigma;
use crate::activation::exp;
use crate::linalg::vectorized;
use crate::quadrature::GaussLegendre;

/// Nodes on an interval. With polynomials of this many terms, a blurred jump takes about four intervals.
pub(super) const NODES: usize = 16;
pub(super) static RULE: LazyLock<GaussLegendre<NODES>> = LazyLock::new(GaussLegendre::new);

/// The rule integrates a normal density to rounding across this many standard deviations.
pub(super) const WIDEST: f64 = 4.0;
/// Across this many standard deviations, a polynomial through the nodes matches the density to 1e-11.
const WIDEST_PROJECTION: f64 = 2.0;
/// The noise t is followed this far. Its mass beyond is 2e-17.
const NOISE_REACH: f64 = 8.5;

/// σ, prepared for blurs that are not far above the least.
pub(super) struct Convolution<'a> {
    sigma: Sigma<'a>,
    least_blur: f64,
    /// The whole line, in ascending order.
    segments: Vec<Segment>,
}

struct Segment {
    low: f64,
    high: f64,
    /// The values of σ's projection at the nodes, or `None` for a wide segment, on which σ is smooth.
    projection: Option<[f64; NODES]>,
}

impl<'a> Convolution<'a> {
    /// For a σ that is smooth between the ascending `edges`, which start at −∞ and end at ∞.
    pub(super) fn new(sigma: Sigma<'a>, edges: &[f64], least_blur: f64) -> Self {
        let mut convolution = Self { sigma, least_blur, segments: Vec::new() };
        let mut rest = edges;
        while let [low, _, ..] = *rest {
            let near = rest[1..].partition_point(|&edge| edge - low <= WIDEST_PROJECTION * least_blur);
            let projection = (near > 0).then(|| convolution.project(&rest[..=near]));
            rest = &rest[near.max(1)..];
            convolution.segments.push(Segment { low, high: rest[0], projection });
        }
        convolution
    }

    /// σ, where it is finite. The rows' meshes have shown that it is, except at lone points and where it has no weight.
    fn sigma_at(&self, x: f64) -> f64 {
        let value = (self.sigma)(x);
        if value.is_finite() { value } else { 0.0 }
    }

    /// The values at the nodes of σ's projection, from the first of the `edges` to the last.
    fn project(&self, edges: &[f64]) -> [f64; NODES] {
        let low = edges[0];
        let width = edges[edges.len() - 1] - low;
        let position = |x: f64| 2.0 * ((x - low) / width) - 1.0;

        let mut moments = [0.0; NODES];
        for ends in edges.windows(2) {
            let nodes = RULE.nodes_on(ends[0], ends[1]);
            let share = (ends[1] - ends[0]) / width;
            let masses = array::from_fn(|i| share * RULE.weights[i] * self.sigma_at(nodes[i]));
            let positions = RULE.nodes_on(position(ends[0]), position(ends[1]));
            GaussLegendre::add_moments(&mut moments, &positions, &masses);
        }
        RULE.values_from_moments(&moments)
    }

    /// G(x, τ) for some ascending `blurs` τ.
    pub(super) fn at<const N: usize>(&self, x: f64, blurs: [f64; N]) -> [f64; N] {
        let start = x - NOISE_REACH * blurs[N - 1];
        let end = x + NOISE_REACH * blurs[N - 1];
        let first = self.segments.partition_point(|segment| segment.high <= start);

        let mut averages = blurs.map(|blur| Average { centre: x, blur, sums: [0.0; NODES], masses: [0.0; NODES] });
        for segment in self.segments[first..].iter().take_while(|segment| segment.low < end) {
            if let Some(values) = &segment.projection {
                Average::add(&mut averages, segment.low, segment.high, values);
                continue;
            }
            let mut low = segment.low.max(start);
            while low < segment.high.min(end) {
                let high = (low + WIDEST * self.least_blur).max(low.next_up()).min(segment.high);
                Average::add(&mut averages, low, high, &RULE.nodes_on(low, high).map(|y| self.sigma_at(y)));
                low = high;
            }
        }

        // Dividing by the computed mass cancels the rounding of the nodes. A blur so small that it
        // gathers no mass leaves σ as it is.
        averages.map(|average| match average.masses.iter().sum() {
            0.0 => self.sigma_at(x),
            mass => average.sums.iter().sum::<f64>() / mass,
        })
    }
}

/// A running average under a normal density. Each node of the rule has its own sums, so that they run side by side.
struct Average {
    centre: f64,
    blur: f64,
    sums: [f64; NODES],
    masses: [f64; NODES],
}

impl Average {
    /// Adds an interval, with these `values` at its nodes, to each average.
    fn add(averages: &mut [Self], low: f64, high: f64, values: &[f64; NODES]) {
        let rule = &*RULE;
        vectorized(
            #[inline(always)]
            || {
                for Self { centre, blur, sums, masses } in averages {
                    let noises = rule.nodes_on((low - *centre) / *blur, (high - *centre) / *blur);
                    let width = (high - low) / *blur;
                    let mut added = [0.0; NODES];
                    for i in 0..NODES {
                        added[i] = width * rule.weights[i] * exp(-0.5 * noises[i] * noises[i]);
                    }
                    *sums = array::from_fn(|i| sums[i] + added[i] * values[i]);
                    *masses = array::from_fn(|i| masses[i] + added[i]);
                }
            },
        );
    }
}
