//! What one neuron does to the samples.
//!
//! Its input is h = η + √p·ξ. The offset η is shared by all samples, and the standard normal ξ is not. Given η, the pair
//! f = (σ(h), σ′(h)) splits into its mean, a part a·ξ, and a rest that acts as noise of covariance S.

use crate::error::{Error, Result};
use crate::hermite::gaussian::root_density;
use crate::linalg::{self, add_scaled, dot};
use crate::quadrature::{Domain, Mesh, Nodes, Norm};
use crate::sigma::SyncBatch;

/// The first panels in ξ. They are coarser than those of `equivalent_model`, since a layer has hundreds of offsets.
const EDGES: [f64; 13] = [-12.0, -9.0, -6.0, -4.0, -2.5, -1.25, 0.0, 1.25, 2.5, 4.0, 6.0, 9.0, 12.0];
const TOLERANCE: f64 = 1e-13;
/// A derivative may miss the identities of Stein by this share of σ's largest slope. A numerical one keeps to it.
const DERIVATIVE_TOLERANCE: f64 = 1e-4;

/// A symmetric matrix on the pair (σ, σ′).
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Covariance {
    pub(super) outputs: f64,
    pub(super) mixed: f64,
    pub(super) slopes: f64,
}

/// The neurons that have one offset. Without σ′, all that concerns it is 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Kind {
    /// Their share of the layer.
    pub(super) mass: f64,
    /// E σ.
    pub(super) mean: f64,
    /// E σ′.
    pub(super) mean_slope: f64,
    /// aaᵀ.
    pub(super) linear: Covariance,
    /// S.
    pub(super) noise: Covariance,
}

/// One function of ξ, split.
struct Parts {
    mean: f64,
    slope: f64,
    /// The rest at each node, times the root of the node's mass.
    rest: Vec<f64>,
}

impl Parts {
    fn new(nodes: &Nodes) -> Self {
        let line = nodes.regress();
        let mut rest: Vec<f64> = nodes.weighted_values().iter().map(|value| value * nodes.unit).collect();
        add_scaled(&mut rest, -line.mean, &nodes.roots);
        rest.iter_mut().zip(&nodes.x).zip(&nodes.roots).for_each(|((rest, x), root)| *rest -= line.slope * x * root);
        if line.residual == 0.0 {
            rest.fill(0.0);
        }
        Self { mean: line.mean, slope: line.slope, rest }
    }
}

impl Kind {
    /// The neurons with this offset, where √p is the `deviation`.
    pub(super) fn new(
        sigma: SyncBatch,
        derivative: Option<SyncBatch>,
        offset: f64,
        deviation: f64,
        mass: f64,
    ) -> Result<Self> {
        let input = |xi: f64| offset + deviation * xi;
        let resolve = |function: SyncBatch, edges: Vec<f64>| {
            Mesh::resolve(&|xi| function.at(input(xi)), &root_density, &Domain::bounded(edges), Norm::Square, TOLERANCE)
                .map_err(|error| error.relocated(input))
        };

        // Most kinks are at 0, and an edge there saves the search for them.
        let mut edges = EDGES.to_vec();
        edges.extend(Some(-offset / deviation).filter(|kink| kink.abs() < EDGES[EDGES.len() - 1]));
        let mesh = resolve(sigma, sorted(edges))?;
        let Some(derivative) = derivative else {
            let outputs = Parts::new(&mesh.nodes());
            let linear = Covariance { outputs: outputs.slope.powi(2), ..Covariance::default() };
            let noise = Covariance { outputs: dot(&outputs.rest, &outputs.rest), ..Covariance::default() };
            return Ok(Self { mass, mean: outputs.mean, mean_slope: 0.0, linear, noise });
        };

        // The derivative's mesh refines σ's, so its nodes serve both.
        let lift = lift(derivative, offset, deviation);
        let edges = sorted(mesh.edges().chain([EDGES[EDGES.len() - 1]]).collect());
        let lifted = resolve(&|x: f64| derivative.at(x) + lift, edges)?.nodes();
        let values = lifted.values.iter().map(|value| value * lifted.unit - lift).collect();
        let of_slopes = Nodes::discrete(lifted.x, lifted.roots, values);

        let values = of_slopes.x.iter().map(|&xi| sigma.at(input(xi))).collect();
        let of_outputs = Nodes::discrete(of_slopes.x.clone(), of_slopes.roots.clone(), values);
        let outputs = Parts::new(&of_outputs);
        let slopes = Parts::new(&of_slopes);

        let linear = Covariance {
            outputs: outputs.slope.powi(2),
            mixed: outputs.slope * slopes.slope,
            slopes: slopes.slope.powi(2),
        };
        let noise = Covariance {
            outputs: dot(&outputs.rest, &outputs.rest),
            mixed: dot(&outputs.rest, &slopes.rest),
            slopes: dot(&slopes.rest, &slopes.rest),
        };
        Ok(Self { mass, mean: outputs.mean, mean_slope: slopes.mean, linear, noise })
    }

    /// Var σ.
    pub(super) fn variance(&self) -> f64 {
        self.linear.outputs + self.noise.outputs
    }

    /// Var σ′.
    pub(super) fn slope_variance(&self) -> f64 {
        self.linear.slopes + self.noise.slopes
    }
}

/// A constant that is added to σ′ while it is resolved, so that the tolerance is relative to σ's usual slopes.
///
/// On a saturated neuron, a derivative such as 1 − tanh² is a staircase of rounding errors. Beside its own tiny values,
/// each step would be a jump to locate. The constant is twice the slopes, so that it cancels none.
fn lift(derivative: SyncBatch, offset: f64, deviation: f64) -> f64 {
    /// Slopes are read at this odd share of a deviation from 0 and from the offset, since a round point may be a pole.
    const ASIDE: f64 = 0.37;

    let aside = ASIDE * deviation;
    let lifts = [aside.min(ASIDE), -aside, aside, offset + aside].map(|x| 2.0 * derivative.at(x).abs());
    lifts.into_iter().filter(|lift| lift.is_finite()).fold(0.0, f64::max)
}

fn sorted(mut edges: Vec<f64>) -> Vec<f64> {
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|next, last| *next - *last < TOLERANCE);
    edges
}

/// Refuses a function that is not σ's derivative, on inputs of this standard deviation.
///
/// By Stein's lemma, E ξ·σ(h) = √p·E σ′(h). That is tested on narrow laws all across the inputs' range. An error that
/// oscillates averages out there, so short chords are tested too.
pub(super) fn check_derivative(sigma: SyncBatch, derivative: SyncBatch, deviation: f64) -> Result<()> {
    /// The laws' centres and their width, in deviations of the inputs.
    const CENTRES: [f64; 9] = [0.0, 0.6, -0.6, 1.3, -1.3, 2.0, -2.0, 3.0, -3.0];
    const WIDTH: f64 = 0.3;

    let width = WIDTH * deviation;
    let mut measured = Vec::new();
    let mut claimed = Vec::new();
    for centre in CENTRES {
        // Near 0 the sum rounds to 0 itself, where a derivative with a pole may have been given any value.
        let input =
            |xi: f64| Some(centre * deviation + width * xi).filter(|&x| x != 0.0).unwrap_or(f64::EPSILON * width);
        let of = |function: SyncBatch| {
            let shifted = |xi: f64| function.at(input(xi));
            let mesh =
                Mesh::resolve(&shifted, &root_density, &Domain::bounded(EDGES.to_vec()), Norm::Square, TOLERANCE);
            mesh.map(|mesh| mesh.nodes().regress()).map_err(|error| error.relocated(input))
        };
        measured.push(of(sigma)?.slope / width);
        claimed.push(of(derivative)?.mean);
    }

    let scale = linalg::largest_magnitude(&measured).max(linalg::largest_magnitude(&claimed));
    match (0..CENTRES.len()).find(|&index| (measured[index] - claimed[index]).abs() > DERIVATIVE_TOLERANCE * scale) {
        Some(index) => Err(Error::WrongDerivative {
            near: CENTRES[index] * deviation,
            slope: measured[index],
            claimed: claimed[index],
        }),
        None => CENTRES.iter().try_for_each(|&centre| check_chord(sigma, derivative, centre, deviation, scale)),
    }
}

/// The slope of a short chord of σ must lie among the derivative's values under it. It starts at `start` deviations, and
/// `scale` is the size of σ's slopes.
fn check_chord(sigma: SyncBatch, derivative: SyncBatch, start: f64, deviation: f64, scale: f64) -> Result<()> {
    /// In deviations. It is long enough for a σ that is computed in single precision.
    const LENGTH: f64 = 0.01;
    const STEPS: u32 = 16;
    /// The relative error of σ's values.
    const ROUNDING: f64 = 1e-12;

    let from = start * deviation;
    let length = LENGTH * deviation;
    let slope = (sigma.at(from + length) - sigma.at(from)) / length;

    let claims = (0..=STEPS).map(|step| derivative.at(from + length * f64::from(step) / f64::from(STEPS)));
    let least = claims.clone().fold(f64::INFINITY, f64::min);
    let most = claims.fold(f64::NEG_INFINITY, f64::max);

    // Between the steps the derivative may reach further, by about as much as it varies.
    let allowed =
        (most - least) + DERIVATIVE_TOLERANCE * scale.max(slope.abs()) + ROUNDING * sigma.at(from).abs() / length;
    if slope < least - allowed || slope > most + allowed {
        return Err(Error::WrongDerivative { near: from, slope, claimed: least.midpoint(most) });
    }
    Ok(())
}
