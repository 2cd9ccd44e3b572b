//! Integrals of σ(u, v) over two independent standard normal variables.
//!
//! They are iterated: each node of an adaptive mesh in u is a [`Slice`], which has an adaptive mesh in v. A break that
//! crosses the slices is found by their meshes. One that runs along them, or turns, or ends, makes the slices' integrals
//! rough in u, and is found by the outer mesh.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use super::slice::Slice;
use crate::error::{Error, Result};
use crate::hermite::gaussian::{self, root_density};
use crate::linalg;
use crate::quadrature::{Domain, Mesh, NODES, Nodes, Norm, Panel, RULE, Regression};

/// The tolerances of the outer mesh that are tried in turn. The second serves a σ as noisy as `f32`.
const TOLERANCES: [f64; 2] = [1e-11, 1e-6];
/// The slices are held to this share of that, so that their errors do not look like roughness.
const SLICE_SHARE: f64 = 1e-2;
/// The calls of σ at one tolerance. A kink takes 2 million, and a circle of jumps 7.
const MAX_CALLS: usize = 40_000_000;
/// The outer mesh is made again, at most this often, while it has missed something that a later slice found.
const MAX_PASSES: usize = 8;
/// A slice that changes by this many tolerances when it is resolved again had missed something.
const MISSED: f64 = 100.0;
/// Refinement that ends among slices this many times the typical one was following a pole.
const POLE: f64 = 1e3;
/// Slices that fail one after another over this stretch of u do not fail at a lone point.
const FAILING_STRETCH: f64 = 1e-3;
/// A coefficient below these shares of σ's standard deviation and of its mean is the quadrature's error, and is 0.
const ZERO_BESIDE_DEVIATION: f64 = 1e-11;
const ZERO_BESIDE_MEAN: f64 = 1e-14;

const TOO_ROUGH: Error = Error::NotConverged {
    name: "the integral of σ(x, y)",
    advice: "the function is too noisy, or has too many jumps or oscillations, to resolve",
};

/// A function of two arguments.
pub(crate) type Binary<'a> = &'a (dyn Fn(f64, f64) -> f64 + Sync);

/// The split σ = mean + slopes·(u, v) + residual.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    pub(super) mean: f64,
    pub(super) slopes: [f64; 2],
    /// The root mean square of the residual.
    pub(super) residual: f64,
    /// An estimate of the absolute error of each.
    pub(super) error: f64,
}

/// The points (u, v) of one slice, with the square roots of their masses and σ's values.
pub(super) struct Line {
    pub(super) u: f64,
    pub(super) v: Vec<f64>,
    pub(super) root_masses: Vec<f64>,
    pub(super) values: Vec<f64>,
}

/// σ, resolved for normal inputs of two standard deviations.
pub(crate) struct Plane<'a> {
    sigma: Binary<'a>,
    pub(super) deviations: [f64; 2],
    outer: Nodes,
    /// One for each outer node.
    slices: Vec<Slice>,
}

impl<'a> Plane<'a> {
    pub(super) fn resolve(sigma: Binary<'a>, deviations: [f64; 2]) -> Result<Self> {
        for tolerance in TOLERANCES {
            match Survey::new(sigma, deviations, tolerance).run() {
                Err(Error::NotConverged { .. }) => {}
                outcome => return outcome.map_err(|error| error.relocated(|u| deviations[0] * u)),
            }
        }
        Err(TOO_ROUGH)
    }

    /// σ of standardised inputs.
    pub(super) fn at(&self, u: f64, v: f64) -> f64 {
        (self.sigma)(self.deviations[0] * u, self.deviations[1] * v)
    }

    /// The least-squares plane. With m(u), s(u) and r(u) the mean, slope and residual of a slice,
    ///
    /// ```text
    /// mean = E m,   slopes = (E u·m, E s),   residual² = E(m − mean − slope₁·u)² + Var s + E r².
    /// ```
    ///
    /// No term is a difference of squares, so a small residual keeps its digits.
    pub(super) fn fit(&self) -> Fit {
        let regress = |part: fn(&Regression) -> f64| {
            let values = self.slices.iter().map(|slice| part(&slice.line)).collect();
            Nodes::discrete(self.outer.x.clone(), self.outer.roots.clone(), values).regress()
        };
        let means = regress(|line| line.mean);
        let slopes = regress(|line| line.slope);
        let residuals = regress(|line| line.residual);
        let residual = linalg::norm(&[means.residual, slopes.deviation(), residuals.mean, residuals.deviation()]);

        let deviation = linalg::norm(&[means.slope, slopes.mean, residual]);
        let zero = ZERO_BESIDE_DEVIATION * deviation + ZERO_BESIDE_MEAN * means.mean.abs();
        let cleaned = |value: f64| if value.abs() < zero { 0.0 } else { value };
        Fit {
            mean: cleaned(means.mean),
            slopes: [means.slope, slopes.mean].map(cleaned),
            residual: cleaned(residual),
            error: self.outer.error * self.outer.unit + regress(|line| line.error).mean + zero,
        }
    }

    /// The number of lines that the nodes lie on.
    pub(super) fn line_count(&self) -> usize {
        self.slices.len()
    }

    /// The nodes of one slice. Those of all are too many to keep, so σ is called again.
    ///
    /// The last panel, which lies where σ has died away, is left out. A lone point where σ is undefined gets no mass.
    pub(super) fn line(&self, index: usize) -> Line {
        let u = self.outer.x[index];
        let edges = &self.slices[index].edges;
        let v = edges.windows(2).map(|ends| Panel::nodes(ends[0], ends[1])).collect::<Vec<_>>().into_flattened();

        let mut root_masses = vec![0.0; v.len()];
        linalg::map_into(&mut root_masses, &v, root_density);
        let rule_roots = RULE.weights.map(f64::sqrt);
        for (panel, ends) in root_masses.chunks_mut(NODES).zip(edges.windows(2)) {
            let panel_root = self.outer.roots[index] * (0.5 * (ends[1] - ends[0])).sqrt();
            panel.iter_mut().zip(rule_roots).for_each(|(root_mass, rule_root)| *root_mass *= panel_root * rule_root);
        }

        let mut values: Vec<f64> = v.iter().map(|&v| self.at(u, v)).collect();
        for (value, root_mass) in values.iter_mut().zip(&mut root_masses) {
            if !value.is_finite() || *root_mass == 0.0 {
                *value = 0.0;
                *root_mass = 0.0;
            }
        }
        Line { u, v, root_masses, values }
    }
}

/// The first panels for an input of this standard deviation. Within 3 deviations, their nodes are under 0.02 apart.
fn domain(deviation: f64) -> Domain {
    const TAIL_WIDTH: f64 = 2.0;
    const WIDTH: f64 = 0.25;
    const PANELS_A_SIDE: i32 = 12;
    /// After this many halvings, the panel beside 0 has a mass below 1e-10.
    const HALVINGS: i32 = 32;

    let even = (1..PANELS_A_SIDE).map(|index| WIDTH * f64::from(index));
    // σ's features lie at arguments of order 1, which a large deviation squeezes towards 0.
    let squeezed = (1..=HALVINGS).map(|count| WIDTH * 0.5_f64.powi(count)).take_while(|z| z * deviation >= WIDTH);
    let breaks: Vec<f64> = even.chain(squeezed).flat_map(|z| [-z, z]).collect();
    gaussian::domain(TAIL_WIDTH).coarse().with_breaks(&breaks)
}

/// A whole number that sorts as `u` does.
fn key(u: f64) -> i64 {
    let magnitude = u.abs().to_bits() as i64;
    if u < 0.0 { -magnitude } else { magnitude }
}

/// A slice, and where it lies.
struct Placed {
    u: f64,
    slice: Slice,
}

/// One attempt at a tolerance, with the slices so far.
struct Survey<'a> {
    sigma: Binary<'a>,
    deviations: [f64; 2],
    tolerance: f64,
    inner_domain: Domain,
    slices: RefCell<BTreeMap<i64, Placed>>,
    /// Why each slice that failed did so.
    failures: RefCell<BTreeMap<i64, Error>>,
    /// Where the slices began to fail, if the last one did.
    failing_since: Cell<Option<f64>>,
    /// A failure that no other slice can make up for.
    fatal: OnceCell<Error>,
    calls: Cell<usize>,
}

impl<'a> Survey<'a> {
    fn new(sigma: Binary<'a>, deviations: [f64; 2], tolerance: f64) -> Self {
        Self {
            sigma,
            deviations,
            tolerance,
            inner_domain: domain(deviations[1]),
            slices: RefCell::default(),
            failures: RefCell::default(),
            failing_since: Cell::new(None),
            fatal: OnceCell::new(),
            calls: Cell::new(0),
        }
    }

    fn run(self) -> Result<Plane<'a>> {
        let outer_domain = domain(self.deviations[0]);
        for _ in 0..MAX_PASSES {
            let signature = |u| self.signature(u);
            let mesh = Mesh::resolve(&signature, &root_density, &outer_domain, Norm::Square, self.tolerance);
            if let Some(error) = self.fatal.get() {
                return Err(error.clone());
            }
            if self.calls.get() > MAX_CALLS {
                return Err(self.pole().map_or(TOO_ROUGH, |near| Error::NotSquareIntegrable { near }));
            }

            let outer = mesh.map_err(|error| self.cause(error))?.nodes();
            if !self.has_missed(&outer) {
                let slices = outer.x.iter().map(|&u| self.nearest(u)).collect();
                return Ok(Plane { sigma: self.sigma, deviations: self.deviations, outer, slices });
            }
        }
        Err(TOO_ROUGH)
    }

    /// Resolves and keeps the slice at `u`, and returns its signature. That is NaN if it fails.
    fn signature(&self, u: f64) -> f64 {
        if self.calls.get() > MAX_CALLS || self.fatal.get().is_some() {
            return f64::NAN;
        }
        let x = self.deviations[0] * u;
        let along = |v: f64| {
            self.calls.set(self.calls.get() + 1);
            (self.sigma)(x, self.deviations[1] * v)
        };

        match Slice::resolve(along, &self.inner_domain, &self.hints(u), SLICE_SHARE * self.tolerance) {
            Ok(slice) => {
                let signature = slice.signature();
                self.slices.borrow_mut().insert(key(u), Placed { u, slice });
                self.failing_since.set(None);
                signature
            }
            Err(error) => {
                self.record_failure(u, error.relocated(|_| u));
                f64::NAN
            }
        }
    }

    /// The outer mesh passes over a lone failure, and over one in a tail that has died away. Any other ends the survey.
    fn record_failure(&self, u: f64, error: Error) {
        let since = self.failing_since.get().unwrap_or(u);
        self.failing_since.set(Some(since));
        if u.abs().max(since.abs()) <= Domain::CORE && (u - since).abs() > FAILING_STRETCH {
            self.fatal.get_or_init(|| error.clone());
        }
        self.failures.borrow_mut().insert(key(u), error);
    }

    /// Where the slices on either side of `u` suggest that it has two close breaks.
    fn hints(&self, u: f64) -> Vec<f64> {
        /// A line through two slices is followed for at most the reciprocal of this many times their distance.
        const BASELINE: f64 = 0.1;
        /// The nearest slices may themselves have missed the breaks, so this many on each side are asked.
        const ASKED: usize = 3;
        /// Slices further away than this say nothing.
        const REACH: f64 = 0.25;

        let slices = self.slices.borrow();
        let outwards = |from: f64, side: f64| -> Box<dyn Iterator<Item = &Placed>> {
            let found: Box<dyn Iterator<Item = _>> = if side < 0.0 {
                Box::new(slices.range(..key(from)).rev())
            } else {
                Box::new(slices.range(key(from) + 1..))
            };
            let within_reach =
                found.map(|(_, placed)| placed).take_while(move |placed| (placed.u - from).abs() < REACH);
            Box::new(within_reach.take(2 * NODES).filter(|placed| !placed.slice.middles.is_empty()))
        };

        let mut hints = Vec::new();
        for side in [-1.0, 1.0] {
            for near in outwards(u, side).take(ASKED) {
                hints.extend(&near.slice.middles);

                // The tip of a slanted wedge moves by more than its width, so its middle is followed along a line.
                let Some(far) = outwards(near.u + BASELINE * (near.u - u), side).next() else { continue };
                let stretch = (u - near.u) / (near.u - far.u);
                for &middle in &near.slice.middles {
                    let moves = far.slice.middles.iter().map(|earlier| middle - earlier);
                    hints.extend(moves.min_by(|a, b| a.abs().total_cmp(&b.abs())).map(|step| middle + stretch * step));
                }
            }
        }
        hints
    }

    /// Whether a slice at the end of an outer panel changes, now that the panel beside it can give it hints.
    fn has_missed(&self, outer: &Nodes) -> bool {
        let ends = (0..outer.x.len()).filter(|index| [0, NODES - 1].contains(&(index % NODES)));
        let mut changes = ends.filter(|&index| !self.hints(outer.x[index]).is_empty()).map(|index| {
            let u = outer.x[index];
            (self.signature(u) / outer.unit - outer.values[index]).abs() * root_density(u)
        });
        changes.any(|change| change > MISSED * self.tolerance)
    }

    /// The slice at an outer node, or the one that stood in for it.
    fn nearest(&self, u: f64) -> Slice {
        let slices = self.slices.borrow();
        let (_, placed) = slices.range(key(u)..).next().or(slices.last_key_value()).expect("the mesh has a slice");
        placed.slice.clone()
    }

    /// The error of the slice behind an error of the outer mesh, if there is one.
    fn cause(&self, error: Error) -> Error {
        let Error::NonFiniteFunction { x: u, .. } = error else { return error };
        self.failures.borrow_mut().remove(&key(u)).unwrap_or(Error::Overflow { name: "σ's root mean square" })
    }

    /// Where the slices grow without bound, if they do.
    fn pole(&self) -> Option<f64> {
        let slices = self.slices.borrow();
        let height = |placed: &Placed| placed.slice.root_mean_square() * root_density(placed.u);
        let highest = slices.values().max_by(|a, b| height(a).total_cmp(&height(b)))?;
        let distant = slices.values().filter(|placed| (placed.u - highest.u).abs() > 1.0);
        let typical = distant.map(height).fold(0.0, f64::max);
        (typical > 0.0 && height(highest) > POLE * typical).then_some(highest.u)
    }
}
