//! The profiles of many scales, from those of a few.
//!
//! A coefficient of z ↦ σ(sz) is an integral of σ against a normal density of deviation s, times a polynomial. It is
//! therefore smooth in s, however rough σ is. So the scales are cut into runs, and across a run a profile is a
//! polynomial in ln s. That is tested at the run's two ends, where its error is largest, and a run that fails is halved.
//! The test also shows a feature that the nodes have missed, so those are first tried on coarse panels.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::Sigma;
use super::series::{Length, Panels, Profile, TARGET, TOLERANCE, Term};
use crate::error::Result;
use crate::linalg::vectorized;
use crate::quadrature::GaussLegendre;

/// The scales at which a run is expanded. Across an octave, each further one divides the error by 5 or more.
const NODES: usize = 16;
/// The largest ratio of two scales in a run.
const WIDEST_RUN: f64 = 2.0;
/// A run with fewer scales than this is expanded scale by scale: an attempt that may fail would save too little.
const SHORTEST_RUN: usize = 2 * NODES;
/// Interpolation magnifies the errors of the nodes' own coefficients by less than this.
const MAGNIFICATION: f64 = 8.0;
/// Up to this |cosine| a series ends by degree 100, which is as far as coarse panels reach.
const CLOSEST_FOR_COARSE: f64 = 0.74;

static RULE: LazyLock<GaussLegendre<NODES>> = LazyLock::new(GaussLegendre::new);

/// A profile for each of the distinct, ascending `scales`, for entries whose |cosine| is at most `closest`.
pub(super) fn profiles(sigma: Sigma, scales: &[f64], closest: f64) -> Result<Vec<Profile>> {
    if scales.len() < SHORTEST_RUN {
        let expand = |&scale: &f64| Profile::new(sigma, scale, Length::Needed { closest }, Panels::Fine);
        return scales.par_iter().map(expand).collect();
    }

    let least = scales[0];
    let greatest = scales[scales.len() - 1];
    if greatest <= WIDEST_RUN * least
        && let Some(run) = Run::that_fits(sigma, least, greatest, closest)?
    {
        return Ok(scales
            .par_iter()
            .with_min_len(SHORTEST_RUN)
            .map(|&scale| run.at(scale).shortened(closest))
            .collect());
    }

    // Both halves keep a scale, also where the least is 0.
    let middle = least.sqrt() * greatest.sqrt();
    let (lower, upper) = scales.split_at(scales.partition_point(|&scale| scale <= middle).clamp(1, scales.len() - 1));
    let (lower, upper) = rayon::join(|| profiles(sigma, lower, closest), || profiles(sigma, upper, closest));
    Ok(lower?.into_iter().chain(upper?).collect())
}

/// The profiles at the ends of a range of scales and at its nodes, all with the same number of terms.
struct Run {
    least: Arc<Profile>,
    greatest: Arc<Profile>,
    nodes: Vec<Profile>,
    /// ln of the ratio of the ends' scales.
    width: f64,
    /// At each node, ln of its norm over that of the least scale. It is linear in ln s for a homogeneous σ.
    growths: Vec<f64>,
    /// The largest error of any node, relative to its norm.
    relative_error: f64,
    /// The largest reach of any node or end.
    reach: f64,
}

impl Run {
    /// The run between two scales, if interpolation gives its ends.
    fn that_fits(sigma: Sigma, least: f64, greatest: f64, closest: f64) -> Result<Option<Self>> {
        let expand = |scale: f64, panels| Profile::new(sigma, scale, Length::ForAnyFunction { closest }, panels);
        let (least, greatest) = rayon::join(|| expand(least, Panels::Fine), || expand(greatest, Panels::Fine));
        let least = Arc::new(least?);
        let greatest = Arc::new(greatest?);

        let width = (greatest.scale / least.scale).ln();
        let scales = RULE.nodes_on(0.0, width).map(|logarithm| least.scale * logarithm.exp());
        let attempt = |panels| -> Result<Option<Self>> {
            let nodes = scales.par_iter().map(|&scale| expand(scale, panels)).collect::<Result<_>>()?;
            let run = Self::new(least.clone(), greatest.clone(), nodes, width);
            Ok(run.fits_its_ends(closest).then_some(run))
        };

        if closest <= CLOSEST_FOR_COARSE
            && let Ok(Some(run)) = attempt(Panels::Coarse)
        {
            return Ok(Some(run));
        }
        attempt(Panels::Fine)
    }

    fn new(least: Arc<Profile>, greatest: Arc<Profile>, nodes: Vec<Profile>, width: f64) -> Self {
        let reach = nodes.iter().map(|node| node.reach).fold(least.reach.max(greatest.reach), f64::max);
        let growths = nodes.iter().map(|node| (node.norm / least.norm).ln()).collect();
        let relative_error = nodes.iter().map(|node| node.error / node.norm).fold(0.0, f64::max);
        Self { least, greatest, nodes, width, growths, relative_error, reach }
    }

    /// The interpolated profile.
    fn at(&self, scale: f64) -> Profile {
        let weights = RULE.interpolation_weights(2.0 * (scale / self.least.scale).ln() / self.width - 1.0);

        let mut terms = vec![Term { coefficient: 0.0, tail: 0.0 }; self.least.terms.len()];
        vectorized(
            #[inline(always)]
            || {
                for (node, weight) in self.nodes.iter().zip(weights) {
                    for (term, at_node) in terms.iter_mut().zip(&node.terms) {
                        term.coefficient += weight * at_node.coefficient;
                        term.tail += weight * at_node.tail;
                    }
                }
            },
        );
        terms.iter_mut().for_each(|term| term.tail = term.tail.max(0.0));

        let growth: f64 = self.growths.iter().zip(weights).map(|(growth, weight)| weight * growth).sum();
        let norm = self.least.norm * growth.exp();
        Profile { scale, norm, error: self.relative_error * norm, reach: self.reach, terms }
    }

    /// Whether interpolation gives the profiles at both ends. A norm of 0 makes NaN, which fits nothing.
    fn fits_its_ends(&self, closest: f64) -> bool {
        let noise = MAGNIFICATION * self.relative_error;
        [&self.least, &self.greatest].into_iter().all(|exact| {
            let found = self.at(exact.scale);

            // The term of degree k enters an entry times ρᵏ, except for rows on one line.
            let term_fits = |(degree, (found, exact)): (i32, (&Term, &Term))| {
                let allowed = (TARGET / closest.powi(degree)).min(TOLERANCE).max(noise);
                (found.coefficient - exact.coefficient).abs() <= allowed
            };
            let norm_fits = (found.norm / exact.norm - 1.0).abs() <= TARGET.max(noise);
            norm_fits && (0..).zip(found.terms.iter().zip(&exact.terms)).all(term_fits)
        })
    }
}
