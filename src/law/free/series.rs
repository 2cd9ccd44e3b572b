//! Moments through free cumulants, on which each map acts term by term.
//!
//! A free sum adds cumulants. The Gram map of ratio r gives the cumulants rᵏ⁻¹·mₖ, where mₖ are its input's moments.

use super::Stage;

/// The first moments or free cumulants of a law, indexed by order.
#[derive(Clone, Debug)]
pub(in crate::law) enum Series {
    Moments(Vec<f64>),
    Cumulants(Vec<f64>),
}

impl Series {
    /// Beyond this order, going from moments to cumulants and back loses more digits than quadrature.
    pub(in crate::law) const MAX_ORDER: usize = 12;

    pub(in crate::law) fn semicircle(order: usize) -> Self {
        Self::Cumulants((0..=order).map(|k| f64::from(k == 2)).collect())
    }

    pub(in crate::law) fn affine(self, scale: f64, shift: f64) -> Self {
        self.then(Stage::Affine { scale, shift })
    }

    pub(super) fn then(self, stage: Stage) -> Self {
        let map =
            |values: Vec<f64>, term: &dyn Fn(i32, f64) -> f64| (0..).zip(values).map(|(k, v)| term(k, v)).collect();
        let only_at = |order: i32, k: i32, value: f64| if k == order { value } else { 0.0 };

        match stage {
            Stage::Affine { scale, shift } => {
                Self::Cumulants(map(self.cumulants(), &|k, cumulant| scale.powi(k) * cumulant + only_at(1, k, shift)))
            }
            Stage::Semicircle { variance } => {
                Self::Cumulants(map(self.cumulants(), &|k, cumulant| cumulant + only_at(2, k, variance)))
            }
            Stage::Poisson(term) => Self::Cumulants(map(self.cumulants(), &|k, cumulant| cumulant + term.cumulant(k))),
            // ZᵀTZ is a compound free Poisson law, and the covariance has the same nonzero eigenvalues.
            Stage::Gram { ratio } => Self::Cumulants(map(self.moments(), &|k, moment| ratio.powi(k - 1) * moment)),
            Stage::Covariance { ratio } => {
                let other_side = self.then(Stage::Gram { ratio: ratio.recip() }).moments();
                Self::Moments(map(other_side, &|k, moment| if k == 0 { 1.0 } else { ratio.powi(k - 1) * moment }))
            }
        }
    }

    pub(in crate::law) fn moments(self) -> Vec<f64> {
        match self {
            Self::Moments(moments) => moments,
            Self::Cumulants(cumulants) => (1..cumulants.len()).fold(vec![1.0], |mut moments, order| {
                moments.push(cumulants[order] + lower_terms(&cumulants, &moments, order));
                moments
            }),
        }
    }

    fn cumulants(self) -> Vec<f64> {
        match self {
            Self::Cumulants(cumulants) => cumulants,
            Self::Moments(moments) => (1..moments.len()).fold(vec![0.0], |mut cumulants, order| {
                cumulants.push(moments[order] - lower_terms(&cumulants, &moments, order));
                cumulants
            }),
        }
    }
}

/// mₙ − κₙ: the sum over s < n of κₛ times the coefficient of xⁿ⁻ˢ in the s-th power of Σ mⱼxʲ.
fn lower_terms(cumulants: &[f64], moments: &[f64], order: usize) -> f64 {
    let mut power = moments[..order].to_vec();
    let mut sum = 0.0;
    for (s, cumulant) in cumulants.iter().enumerate().take(order).skip(1) {
        sum += cumulant * power[order - s];
        power = (0..order - s).map(|j| (0..=j).map(|i| power[i] * moments[j - i]).sum()).collect();
    }
    sum
}
