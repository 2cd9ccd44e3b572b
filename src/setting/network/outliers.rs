//! The outliers of a kernel's common part c·11ᵀ.
//!
//! That part is a spike θ = n·c. It gives an outlier at each z outside the bulk where θ·G(z)·D(z) = 1. A spike that is
//! simply added has D = 1. One that the neurons of a layer carry is also multiplied by their sample covariance. From the
//! top layer down, with k = 1 and T = z·G − 1 there,
//!
//! ```text
//! ρ = 1 + γ·T,    D = ρ·(1 − h + h·D⁻),    T⁻ = T − k·ρ·β²·G,    k⁻ = k·ρ·α²,
//! ```
//!
//! where h is the share of the layer's common part that comes from the layer below. This treats a layer's neurons as
//! alike. They are, where the spike is weak enough for D to matter.

use crate::law::Law;
use crate::roots;
use crate::setting::low_rank;

/// A layer whose neurons all have its mean α² and β².
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// γ: samples over width.
    pub(super) ratio: f64,
    /// α².
    pub(super) gain: f64,
    /// β².
    pub(super) noise: f64,
    /// h.
    pub(super) inherited: f64,
}

/// The spectrum of a kernel.
pub(super) struct Spectrum {
    pub(super) bulk: Law,
    /// c.
    pub(super) common: f64,
    /// The layers that carry the common part, from the data upwards. Without any, it is simply added.
    pub(super) links: Vec<Link>,
}

impl Spectrum {
    /// The outliers for this many samples.
    pub(super) fn outliers(&self, size: usize) -> Vec<f64> {
        let spike = size as f64 * self.common;
        if spike == 0.0 {
            return Vec::new();
        }
        if self.bulk.bands().is_empty() {
            return vec![self.bulk.mean() + spike];
        }

        // The law has half an eigenvalue beyond this point, so a tail that reaches much further is empty at this size.
        let highest = self.bulk.quantile(1.0 - 0.5 / size as f64);
        let deviation = self.bulk.standard_deviation();
        let edge = self.bulk.support().1.min(highest + deviation).next_up();

        let mut outliers = low_rank::outliers(&self.bulk, size, spike, 0.0, |z, g| self.response(z, g));
        outliers.retain(|&in_gap| in_gap < highest);

        let excess = |z: f64| self.response(z, self.bulk.stieltjes(z.into()).re).recip() - spike;
        if excess(edge) < 0.0 {
            outliers.push(roots::of_increasing(excess, edge.max(spike), deviation, edge..=f64::MAX));
        }
        outliers
    }

    /// G·D at a real z, where G is `g`.
    fn response(&self, z: f64, g: f64) -> f64 {
        let mut t = z * g - 1.0;
        let mut k = 1.0;
        let mut carried = g;
        let mut response = 0.0;
        for link in self.links.iter().rev() {
            let rho = 1.0 + link.ratio * t;
            response += carried * rho * (1.0 - link.inherited);
            carried *= rho * link.inherited;
            t -= k * rho * link.noise * g;
            k *= rho * link.gain;
        }
        response + carried
    }
}
