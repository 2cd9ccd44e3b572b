//! A pair as one invariant matrix, for the outliers of low rank and the effects of a finite size.
//!
//! Write c₂₀, c₁₁ and c₀₂ for σ's orthonormal Hermite coefficients of degree 2, q² for the sum of their squares, and sₐ and
//! kₐ for the skewness and the fourth free cumulant of each standardised spectrum. The two matrices are independent, so
//! their effects add:
//!
//! ```text
//! the coupling of the all-ones vector to the rows' norms:   t² = c₂₀²k₁ + c₀₂²k₂
//! √N times the third cumulant of the quadratic part:        √2·(c₂₀³s₁² + c₀₂³s₂²) + c₁₁³s₁s₂
//! ```
//!
//! One matrix with q²k = t² and √2·q³s² equal to that cumulant has the same outliers, and the same effects of order
//! N^(−1/2). Those of order 1/N are exact where σ ignores one input, and otherwise of the right size. These formulas were
//! derived and simulated; they are not published theorems.

use std::f64::consts::FRAC_1_SQRT_2;

use super::parts::Axis;
use super::{Operand, Parts};
use crate::error::Result;
use crate::linalg;
use crate::model::{Coefficients, EquivalentModel};
use crate::setting::zero_diagonal::Dependence;

/// A function of one input of variance 1, and the matrix that it is applied to.
pub(super) struct Reduction {
    pub(super) coefficients: Coefficients,
    pub(super) dependence: Dependence,
}

impl Reduction {
    pub(super) fn new(operands: &[Operand; 2], parts: &Parts) -> Result<Self> {
        let matrices = operands.each_ref().map(Operand::dependence);
        let axes = parts.higher.axes;
        let sum = |term: &dyn Fn(usize) -> f64| term(0) + term(1);
        let share = |part: f64, whole: f64| if whole == 0.0 { 0.0 } else { part / whole };

        let slopes = [0, 1].map(|a| parts.slopes[a] * operands[a].deviation());
        let alpha = linalg::norm(&slopes);
        let direction = slopes.map(|slope| share(slope, alpha));
        let linear_skewness = sum(&|a| direction[a].powi(3) * matrices[a].skewness);

        let quadratic = linalg::norm(&[axes[0].quadratic, axes[1].quadratic, parts.higher.product]);
        let squares = axes.map(|axis| share(axis.quadratic, quadratic));
        let of_product = share(parts.higher.product, quadratic).powi(3) * matrices[0].skewness * matrices[1].skewness;
        let third = sum(&|a| squares[a].powi(3) * matrices[a].skewness.powi(2)) + FRAC_1_SQRT_2 * of_product;

        // Without a quadratic part, the two matrices count as they do in the linear part.
        let weights = if quadratic == 0.0 { direction } else { squares };
        let dependence = Dependence {
            skewness: if quadratic == 0.0 { linear_skewness } else { third.abs().sqrt().copysign(linear_skewness) },
            norm_fluctuation: sum(&|a| weights[a].powi(2) * matrices[a].norm_fluctuation),
            // The kurtosis only ever multiplies a coefficient, so each input's is folded into those.
            scaled_kurtosis: 1.0,
            diagonal_variance: matrices[0].diagonal_variance,
        };
        let with_kurtosis = |part: fn(&Axis) -> f64| sum(&|a| part(&axes[a]) * matrices[a].scaled_kurtosis);

        let coefficients = Coefficients {
            error_estimate: parts.error_estimate,
            quadratic: quadratic.copysign(third),
            cubic: sum(&|a| direction[a] * axes[a].cubic),
            quartic: with_kurtosis(|axis| axis.quartic),
            noise_elasticity: sum(&|a| weights[a].powi(2) * axes[a].noise_elasticity),
            noise_per_kurtosis: with_kurtosis(|axis| axis.noise_per_kurtosis),
            excess_kurtosis: parts.higher.excess_kurtosis,
            has_fourth_moment: !parts.higher.lacks_fourth_moment,
            ..EquivalentModel::new(parts.mean, alpha, parts.beta)?.coefficients()
        };
        Ok(Self { coefficients, dependence })
    }
}
