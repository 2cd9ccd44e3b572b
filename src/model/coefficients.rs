//! What a spectrum can see of σ.

use crate::ensemble::Entries;
use crate::error::{self, Result};
use crate::hermite::{Expansion, gaussian};
use crate::number::Number;
use crate::quadrature::{Nodes, Regression};

/// A normal σ(z) whose kurtosis on the quadrature's nodes is below this has a fourth moment. The nodes follow σ² until
/// it has died away, and by then a σ⁴ that diverges has grown far larger.
const PLAIN_KURTOSIS: f64 = 100.0;

/// The split σ(g) = mean + α·g + residual, and what else of σ shows in outliers and at finite sizes.
///
/// The limit law depends on α, β and the input variance alone.
///
/// ```
/// let square = gep::equivalent_model(|x| x * x)?.coefficients();
/// assert!((square.quadratic - square.beta).abs() < 1e-14); // all of its residual is of degree 2
/// # Ok::<(), gep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Coefficients {
    /// a₀ = E σ(g).
    pub mean: f64,
    /// α = Cov(g, σ(g))/Var g.
    pub alpha: f64,
    /// β, the root mean square of the residual.
    pub beta: f64,
    /// Var g.
    pub input_variance: f64,
    /// An estimate of the absolute error of the mean, of β, and of α times the input's standard deviation.
    pub error_estimate: f64,
    /// The orthonormal Hermite coefficient c₂ of z ↦ σ(z·√Var g). Like the next five, it is 0 unless it was
    /// computed from σ under a normal g.
    pub quadratic: f64,
    /// The coefficient c₃, likewise.
    pub cubic: f64,
    /// The coefficient c₄, likewise.
    pub quartic: f64,
    /// d(ln β²)/d(ln Var g): how the noise grows with the input. It is 1 for ReLU and 2 for x².
    pub noise_elasticity: f64,
    /// The relative change of β² for each unit of excess kurtosis in a nearly normal g.
    pub noise_per_kurtosis: f64,
    /// The excess kurtosis of σ(g), as far as the quadrature follows its tails.
    pub excess_kurtosis: f64,
    /// How much σ's mean on the diagonal of a Wigner matrix exceeds its mean elsewhere.
    pub diagonal_excess: f64,
    /// Whether E σ(g)⁴ is finite. If not, the largest entries make eigenvalues of their own beyond the bulk.
    pub has_fourth_moment: bool,
}

impl Coefficients {
    /// From the regression of σ on its input over that input's standard deviation.
    pub(super) fn from_regression(line: Regression, input_variance: f64) -> Self {
        Self {
            mean: line.mean,
            alpha: line.slope / input_variance.sqrt(),
            beta: line.residual,
            input_variance,
            error_estimate: line.error,
            quadratic: 0.0,
            cubic: 0.0,
            quartic: 0.0,
            noise_elasticity: 0.0,
            noise_per_kurtosis: 0.0,
            excess_kurtosis: 0.0,
            diagonal_excess: 0.0,
            has_fourth_moment: true,
        }
    }

    /// From `sigma` of a standardised entry, and its values on `nodes`. Normal entries have the diagonal of a GOE.
    pub(super) fn from_nodes(
        sigma: &dyn Fn(f64) -> f64,
        nodes: &Nodes,
        entries: &Entries,
        input_variance: f64,
    ) -> Self {
        let line = nodes.regress();
        let mut coefficients = Self::from_regression(line, input_variance);
        if *entries != Entries::Gaussian {
            coefficients.has_fourth_moment = entries.has_fourth_moment(sigma);
            return coefficients;
        }

        let (diagonal_mean, quadratic) = gaussian::even_parts(nodes);
        coefficients.diagonal_excess = diagonal_mean - line.mean;
        coefficients.quadratic = quadratic;
        if line.residual > 0.0 {
            let moments = ResidualMoments::new(nodes, line);
            coefficients.cubic = line.residual * moments.with_cubic;
            coefficients.quartic = line.residual * moments.with_quartic;
            coefficients.noise_elasticity = 0.5 * moments.square_with_quadratic;
            coefficients.noise_per_kurtosis = moments.square_with_quartic / 24.0;
            coefficients.excess_kurtosis = (moments.kurtosis - 3.0).min(f64::MAX);
            coefficients.has_fourth_moment = moments.kurtosis < PLAIN_KURTOSIS || entries.has_fourth_moment(sigma);
        }
        coefficients
    }

    /// Those of the function that an expansion stands for. An expansion does not know σ's tails or how its noise varies,
    /// so those keep the values of a claim.
    pub(super) fn from_expansion(expansion: &Expansion) -> Result<Self> {
        let degree = expansion.degree();
        let coefficient = |k: usize| expansion.orthonormal_coefficients().get(k).copied().unwrap_or(0.0);
        let residual = expansion.tail_deviation(degree.min(1));
        error::require(degree > 0 || residual == 0.0, "the expansion's degree", 0.0, "at least 1, to give α")?;

        let line =
            Regression { mean: coefficient(0), slope: coefficient(1), residual, error: expansion.error_estimate() };
        Ok(Self {
            quadratic: coefficient(2),
            cubic: coefficient(3),
            quartic: coefficient(4),
            diagonal_excess: expansion.diagonal_mean() - line.mean,
            ..Self::from_regression(line, 1.0)
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        error::finite("the mean", self.mean)?;
        error::positive("the input variance", self.input_variance)?;
        error::finite("α", self.alpha)?;
        error::non_negative("β", self.beta)?;
        error::non_negative("the error estimate", self.error_estimate)?;
        error::finite("the diagonal's excess", self.diagonal_excess)?;
        error::finite("c₂", self.quadratic)?;
        error::finite("the excess kurtosis", self.excess_kurtosis)?;
        error::finite("c₃", self.cubic)?;
        error::finite("c₄", self.quartic)?;
        error::finite("the noise's elasticity", self.noise_elasticity)?;
        error::finite("the noise per kurtosis", self.noise_per_kurtosis)?;
        error::representable("σ's standard deviation", self.standard_deviation())?;
        Ok(())
    }

    /// The standard deviation of σ(g).
    pub fn standard_deviation(&self) -> f64 {
        (self.alpha * self.input_variance.sqrt()).hypot(self.beta)
    }

    /// The root mean square of the degrees above 2: √(β² − c₂²), or 0 where a claim's β is below |c₂|.
    pub fn beyond_quadratic(&self) -> f64 {
        let quadratic = self.quadratic.abs().min(self.beta);
        (self.beta - quadratic).sqrt() * (self.beta + quadratic).sqrt()
    }

    /// The mean, α and β on one line.
    pub(crate) fn summary(&self, digits: usize) -> String {
        /// An error below this share of σ's root mean square would not show in the digits that are printed.
        const VISIBLE_ERROR: f64 = 1e-6;

        let show = |value: f64| Number::new(value, digits);
        let mut line = format!("mean = {}, α = {}, β = {}", show(self.mean), show(self.alpha), show(self.beta));
        if self.error_estimate > VISIBLE_ERROR * self.standard_deviation().hypot(self.mean) {
            line += &format!(", each ± {}", Number::new(self.error_estimate, 2));
        }
        if self.input_variance != 1.0 {
            line += &format!(", at input variance {}", show(self.input_variance));
        }
        line
    }
}

/// Expectations of r = (σ(z) − mean − slope·z)/β, for a standard normal z.
#[derive(Default)]
struct ResidualMoments {
    /// E r·He₃(z)/√6.
    with_cubic: f64,
    /// E r·He₄(z)/√24.
    with_quartic: f64,
    /// E r²·He₂(z), which is twice the derivative of E r² in the variance of z.
    square_with_quadratic: f64,
    /// E r²·He₄(z).
    square_with_quartic: f64,
    /// The kurtosis of σ(z) itself.
    kurtosis: f64,
}

impl ResidualMoments {
    fn new(nodes: &Nodes, line: Regression) -> Self {
        let mean = line.mean / nodes.unit;
        let slope = line.slope / nodes.unit;
        let per_beta = nodes.unit / line.residual;
        let per_deviation = nodes.unit / line.deviation();

        let mut sums = Self::default();
        for ((&z, &root_mass), &value) in nodes.x.iter().zip(&nodes.roots).zip(&nodes.values) {
            let residual = (value - mean - slope * z) * per_beta;
            let weighted = root_mass * residual;
            let square = z * z;
            let quartic = square * (square - 6.0) + 3.0;
            sums.with_cubic += weighted * root_mass * z * (square - 3.0);
            sums.with_quartic += weighted * root_mass * quartic;
            sums.square_with_quartic += weighted * weighted * quartic;
            sums.square_with_quadratic += weighted * weighted * (square - 1.0);
            let standardised = (value - mean) * per_deviation;
            sums.kurtosis += (root_mass * standardised * standardised).powi(2);
        }
        sums.with_cubic /= 6.0_f64.sqrt();
        sums.with_quartic /= 24.0_f64.sqrt();
        sums
    }
}
