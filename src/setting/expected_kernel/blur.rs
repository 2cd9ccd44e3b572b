//! An entry of the expected kernel for nearly parallel rows, as a single integral.
//!
//! Two standard normal numbers with correlation ρ are a common part plus noise of their own:
//!
//! ```text
//! u = √|ρ|·z + √(1 − |ρ|)·t₁,    v = ±√|ρ|·z + √(1 − |ρ|)·t₂.
//! ```
//!
//! Averaging over t₁ and t₂ blurs σ. With G(x, τ) = E σ(x + τt),
//!
//! ```text
//! Φ = E G(s₁√|ρ|·z, s₁√(1 − |ρ|)) · G(±s₂√|ρ|·z, s₂√(1 − |ρ|)).
//! ```
//!
//! G is smooth and depends on σ alone, so one [`Table`] of it serves all pairs whose blur τ lies in its band. An entry
//! then takes no call of σ.

use std::sync::OnceLock;

use super::convolution::{RULE, WIDEST};
use super::series::{self, Panels, Profile};
use super::table::{self, Band, Section, Table};
use super::{Angle, Sigma};
use crate::error::Result;
use crate::hermite::gaussian;
use crate::linalg::vectorized;

/// The tables of G, each made when it is first needed.
pub(super) struct Blur<'a> {
    sigma: Sigma<'a>,
    profiles: &'a [Profile],
    edges: OnceLock<Result<Vec<f64>>>,
    tables: Vec<OnceLock<Result<Table>>>,
}

/// One factor of the integrand, z ↦ G(slope·z, τ).
struct Factor<'a> {
    section: Section<'a>,
    slope: f64,
}

impl<'a> Blur<'a> {
    /// For rows with these `profiles`, in ascending order of scale.
    pub(super) fn new(sigma: Sigma<'a>, profiles: &'a [Profile]) -> Self {
        Self { sigma, profiles, edges: OnceLock::new(), tables: (0..Band::COUNT).map(|_| OnceLock::new()).collect() }
    }

    /// The entry of Φ for two rows whose gap 1 − |ρ| is below [`series::SAFE_GAP`].
    pub(super) fn integral(&self, first: &Profile, second: &Profile, angle: Angle) -> Result<f64> {
        /// Far out, the rule integrates the normal density while its logarithm changes by no more than this.
        const STEEPEST: f64 = 32.0;

        let common = (1.0 - angle.gap).sqrt();
        let own = angle.gap.sqrt();
        let factors = [
            Factor { section: self.section(first.scale * own)?, slope: first.scale * common },
            Factor { section: self.section(second.scale * own)?, slope: angle.sign * second.scale * common },
        ];

        // Cut the line so that each factor is one polynomial on each interval.
        let reach = table::blurred_reach(first.reach.min(second.reach), own);
        let mut cuts = vec![-reach, reach];
        for Factor { section, slope } in &factors {
            cuts.extend(section.edges_within(reach * slope.abs()).iter().map(|x| x / slope));
        }
        cuts.sort_by(f64::total_cmp);

        let widest = WIDEST.min(STEEPEST / reach);
        Ok(vectorized(
            #[inline(always)]
            || {
                let mut sum = 0.0;
                for ends in cuts.windows(2) {
                    let mut low = ends[0];
                    while low < ends[1] {
                        let high = ends[1].min(low + widest);
                        sum += integral_between(&factors, low, high);
                        low = high;
                    }
                }
                sum
            },
        ))
    }

    /// G at one blur τ.
    fn section(&self, blur: f64) -> Result<Section<'_>> {
        let band = Band::around(blur);
        let table = self.tables[band.index()].get_or_init(|| {
            let edges = self.edges.get_or_init(|| self.find_edges()).as_ref().map_err(Clone::clone)?;
            Table::new(self.sigma, edges, self.profiles, band)
        });
        Ok(table.as_ref().map_err(Clone::clone)?.section(blur))
    }

    /// Points from −∞ to ∞ between which σ is smooth, wherever a row's inputs fall.
    ///
    /// Rows whose scales are within a factor of 2 see the same features of σ, so few of them need to be asked.
    fn find_edges(&self) -> Result<Vec<f64>> {
        let mut scales: Vec<f64> = self.profiles.iter().rev().map(|profile| profile.scale).collect();
        scales.dedup_by(|smaller, kept| 2.0 * *smaller > *kept);

        let mut edges = vec![f64::NEG_INFINITY, f64::INFINITY];
        for scale in scales {
            edges.extend(series::resolve(self.sigma, scale, Panels::Fine)?.edges().map(|z| scale * z));
        }
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        Ok(edges)
    }
}

/// The integral of both factors times the normal density, on an interval where each is one polynomial.
#[inline(always)]
fn integral_between(factors: &[Factor; 2], low: f64, high: f64) -> f64 {
    let nodes = RULE.nodes_on(low, high);

    // Each factor takes the root of the density, so that neither overflows where the density underflows.
    let mut roots = nodes;
    for root in &mut roots {
        *root = gaussian::root_density(*root);
    }

    let mut terms = RULE.weights;
    for Factor { section, slope } in factors {
        let values = section.on_one_piece(&RULE.nodes_on(slope * low, slope * high));
        for ((term, value), root) in terms.iter_mut().zip(values).zip(roots) {
            *term *= value * root;
        }
    }
    0.5 * (high - low) * terms.iter().sum::<f64>()
}
