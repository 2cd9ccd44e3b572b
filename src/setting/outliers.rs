//! Where low-rank terms push eigenvalues out of a bulk.

use crate::law::Law;
use crate::model::EquivalentModel;
use crate::roots;

/// The real z beyond the upper (`side` 1) or lower (−1) edge at which `excess(z, G(z))` falls through 0, if it is
/// positive at the edge. It must be negative `reach` beyond the edge.
pub(super) fn beyond_edge(law: &Law, side: f64, reach: f64, excess: impl Fn(f64, f64) -> f64) -> Option<f64> {
    let edge = if side > 0.0 { law.support().1.next_up() } else { law.support().0.next_down() };
    let at = |z: f64| excess(z, law.stieltjes(z.into()).re);
    (at(edge) > 0.0).then(|| roots::between(at, edge, (edge + side * reach).clamp(f64::MIN, f64::MAX)))
}

/// The model of a symmetric matrix with a zero diagonal, whose bulk has this `law`.
///
/// σ's mean adds a₀√N along the all-ones vector. Its quadratic part couples that vector to the fluctuations of the
/// rows' norms, with strength c₂ times the root of `norm_fluctuation`. The two eigenvalues θ of that 2 × 2 block each
/// give an outlier where G(z) = 1/θ, if anywhere; so a mean absorbs the pair that a centred σ can have.
pub(super) fn with_zero_diagonal(model: &EquivalentModel, law: Law, norm_fluctuation: f64) -> EquivalentModel {
    let (mean, coupling) = (model.mean(), model.extras.quadratic * norm_fluctuation.max(0.0).sqrt());
    model.with_prediction(law.clone(), move |size| {
        let root = (size.max(1) as f64).sqrt();
        let half = 0.5 * mean * root;
        let outlier = |side: f64| {
            let strength = half + side * half.hypot(coupling);
            let position = beyond_edge(&law, side, 2.0 * strength.abs(), |_, g| strength * g - 1.0)?;
            (strength != 0.0).then_some(position - mean / root)
        };
        [-1.0, 1.0].into_iter().filter_map(outlier).collect()
    })
}
