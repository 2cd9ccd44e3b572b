//! The next term of the error on a test set, in powers of 1/p. It is derived and simulated only.
//!
//! Let K be the real features' kernel on the training and the test rows, and y the labels of both. Let the diagonal
//! matrix D hold the penalty for training rows and 1/ε for test rows. The summed test error is then ∂ε∂t of
//! log det(K + D + t·yyᵀ) at ε = t = 0. The mean of that log det is its deterministic equivalent, which gives the
//! [leading term](super::test_set), plus
//!
//! ```text
//! ½·ln(1 − df₂/p) − (Var q − 2·df₂)/(2p) + O(1/p²).
//! ```
//!
//! Here q is the leverage of one feature s, and 2·df₂ is the variance that q would have if s were normal. With ε and t
//! rescaled by the penalty,
//!
//! ```text
//! q = sᵀGs + (ε/γ)·Σr(x)² − tγ·a² − 2εt·a·Σe(x)r(x).
//! ```
//!
//! The sums are over the test rows; a = sᵀA; r(x) = s(x) − kᵀGs is what kernel ridge misses of the feature; and e(x) is
//! what it misses of the label. The mean of q and df₂ follow from Φ. Var q is taken from the [pilot](super::pilot).
//!
//! γ moves with ε and t, so as to keep λ/γ = 1 − E q/p. Derivatives in ln γ are central differences.

use ndarray::{Array1, Array2, ArrayRef1, ArrayView2, Axis, concatenate, s, stack};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::basis::Projection;
use super::pilot::Pilot;
use super::solution::Solution;
use super::training::Training;
use super::{ratio, weighted_squares};
use crate::ensemble::gaussian_matrix;
use crate::error::Result;
use crate::linalg::{product, thin_product};

/// Σr(x)² is estimated from this many random mixtures of the test rows. Their noise adds about as much to the
/// estimate as the pilot's own does.
const MIXTURES: usize = 16;
/// The step in ln γ. The differences are then good to four digits.
const STEP: f64 = 0.02;
/// γ is at least this multiple of the least eigenvalue. Below that the term has reached its limit.
const LEAST_GAMMA: f64 = 1e-6;

/// A term below this share of the error is left out, because it is little more than the pilot's chance.
const NEGLIGIBLE: f64 = 0.03;
/// So is one below the weight of this many test rows in their mean, which is far less than the chance of the test set
/// itself. That keeps the published formula on the reference cases, whose 30 test rows give terms of up to 8%.
const NEGLIGIBLE_ROWS: f64 = 2.5;

/// What the term needs to know of a test set.
#[derive(Debug)]
pub(super) struct Correction {
    /// The pilot's features on the test rows, with one column a feature.
    features: Array2<f64>,
    /// Their mixtures.
    mixed_features: Array2<f64>,
    /// The same mixtures of the rows' coordinates kᵀU.
    mixed_coordinates: Array2<f64>,
    /// The sum of each coordinate's squares.
    powers: Array1<f64>,
}

/// The next term of one label column, as a share of the leading one.
pub(super) struct Term(pub(super) f64);

impl Term {
    /// The factor on the leading term. So that curves have no jumps, the term fades in, and is whole at twice the size
    /// that is negligible.
    pub(super) fn factor(&self, test_rows: usize) -> f64 {
        let negligible = NEGLIGIBLE.max(NEGLIGIBLE_ROWS / test_rows as f64);
        let size = self.0.abs();
        1.0 + (2.0 * (size - negligible)).max(0.0).min(size).copysign(self.0)
    }
}

/// The coefficients of 1, ε, t and εt in a function at a fixed γ.
#[derive(Clone, Copy)]
struct Jet {
    value: f64,
    test: f64,
    label: f64,
    mixed: f64,
}

/// The moments of q for one label column at one γ.
struct Moments {
    mean: Jet,
    /// df₂.
    squared: Jet,
    variance: Jet,
    /// Σe(x)².
    bias: f64,
}

/// Kernel ridge at one γ.
struct Stage {
    gamma: f64,
    /// The eigenvalues of G.
    gains: Array1<f64>,
    /// A, with one row a label column.
    coefficients: Array2<f64>,
}

impl Stage {
    fn new(training: &Training, gamma: f64) -> Self {
        let gains = (&training.basis.values + gamma).recip();
        Self { gamma, coefficients: &training.labels * &gains, gains }
    }
}

impl Correction {
    pub(super) fn new(projection: &Projection, features: Array2<f64>) -> Result<Self> {
        let mut rng = ChaCha8Rng::from_seed(*b"the random mixtures of test rows");
        let mixing = gaussian_matrix(MIXTURES, features.nrows(), &mut rng)? / (MIXTURES as f64).sqrt();
        Ok(Self {
            mixed_features: product(mixing.view(), features.view())?,
            mixed_coordinates: product(mixing.view(), projection.coordinates.view())?,
            powers: projection.coordinates.pow2().sum_axis(Axis(0)),
            features,
        })
    }

    /// The term of each label column, for a fit of this width on all the training rows.
    pub(super) fn next_terms(
        &self,
        solution: &Solution,
        width: f64,
        pilot: &Pilot,
        projection: &Projection,
        labels: &Array2<f64>,
    ) -> Result<Vec<Term>> {
        let training = solution.training;
        let gamma = solution.effective_penalty().max(LEAST_GAMMA * training.basis.values[0]);
        let stages = [-STEP, 0.0, STEP].map(|step| Stage::new(training, gamma * step.exp()));
        let moments = self.moments(&stages, &training.basis.values, pilot, projection, labels)?;
        Ok((0..labels.nrows()).map(|column| term(moments.each_ref().map(|stage| &stage[column]), width)).collect())
    }

    /// For each stage, the moments of each label column.
    fn moments(
        &self,
        stages: &[Stage; 3],
        values: &Array1<f64>,
        pilot: &Pilot,
        projection: &Projection,
        labels: &Array2<f64>,
    ) -> Result<[Vec<Moments>; 3]> {
        let columns = labels.nrows();

        // On the test rows: kᵀA above kᵀGA. From the residuals e: Σe(x)·k and Σe(x)·s(x).
        let factors = stages.each_ref().map(|at| concatenate![Axis(0), at.coefficients, &at.coefficients * &at.gains]);
        let on_test = products(&factors, projection.coordinates.t())?;
        let residuals = on_test.each_ref().map(|on_test| labels - &on_test.slice(s![..columns, ..]));
        let pulls = products(&residuals, projection.coordinates.view())?;
        let feature_pulls = products(&residuals, self.features.view())?;

        // For each feature: a, then Σe(x)·kᵀGs, then the mixtures of kᵀGs. And sᵀGs.
        let factors = std::array::from_fn(|index| {
            let at = &stages[index];
            concatenate![Axis(0), at.coefficients, &pulls[index] * &at.gains, &self.mixed_coordinates * &at.gains]
        });
        let on_pilot = products(&factors, pilot.coordinates.t())?;
        let gains = stack![Axis(0), stages[0].gains, stages[1].gains, stages[2].gains];
        let leverages = weighted_squares(&gains, &pilot.coordinates);

        Ok(std::array::from_fn(|index| {
            let Stage { gamma, ref gains, ref coefficients } = stages[index];
            let learned = values * gains;
            let unlearned = gamma * gains;
            let leverage = leverages.row(index);
            let missed =
                (&self.mixed_features - &on_pilot[index].slice(s![2 * columns.., ..])).pow2().sum_axis(Axis(0));

            let of_column = |column: usize| {
                let coefficients = coefficients.row(column);
                let pull = &pulls[index].row(column) * &unlearned;
                let mean = Jet {
                    value: learned.sum(),
                    test: (projection.diagonal.sum() - self.powers.dot(&(gains * (1.0 + &unlearned)))) / gamma,
                    label: -gamma * values.dot(&coefficients.pow2()),
                    mixed: -2.0 * pull.dot(&coefficients),
                };
                let squared = Jet {
                    value: learned.dot(&learned),
                    test: 2.0 * self.powers.dot(&(&unlearned * gains.pow2())),
                    label: -2.0 * gamma * (values * &learned).dot(&coefficients.pow2()),
                    mixed: -2.0 * (gamma * &on_test[index].row(columns + column)).pow2().sum()
                        - 4.0 * (pull * &learned).dot(&coefficients),
                };

                let weight = on_pilot[index].row(column);
                let effect = &feature_pulls[index].row(column) - &on_pilot[index].row(columns + column);
                let variance = Jet {
                    value: leverage.var(0.0),
                    test: 2.0 * covariance(&leverage, &missed) / gamma,
                    label: -2.0 * gamma * covariance(&leverage, &weight.pow2()),
                    mixed: -2.0 * covariance(&missed, &weight.pow2()) - 4.0 * covariance(&leverage, &(effect * weight)),
                };
                Moments { mean, squared, variance, bias: residuals[index].row(column).pow2().sum() }
            };
            (0..columns).map(of_column).collect()
        }))
    }
}

/// The term, from the moments just below, at and just above the solution's γ.
fn term(moments: [&Moments; 3], width: f64) -> Term {
    let mean = Around(moments.map(|at| at.mean));
    let squared = Around(moments.map(|at| at.squared));
    let variance = Around(moments.map(|at| at.variance));
    let spare = width - squared.centre().value;

    // How ln γ moves. The slope of pλ/γ + E q in it is −(p − df₂), and the curvature of pλ/γ is p − df₁.
    let by_test = mean.centre().test / spare;
    let by_label = mean.centre().label / spare;
    let first_order = Jet { value: 0.0, test: by_test, label: by_label, mixed: 0.0 };
    let curvature = (width - mean.centre().value) * by_test * by_label;
    let path = Jet { mixed: (mean.along(first_order).mixed + curvature) / spare, ..first_order };

    let squared = squared.along(path);
    let normal = -0.5 * squared.mixed / spare - 0.5 * squared.test * squared.label / (spare * spare);
    let excess = -0.5 * (variance.along(path).mixed - 2.0 * squared.mixed) / width;

    let leading = moments[1].bias - by_test * mean.centre().label;
    Term(ratio(normal + excess, leading))
}

/// A function at three values of ln γ, one [`STEP`] apart.
struct Around([Jet; 3]);

impl Around {
    fn centre(&self) -> Jet {
        self.0[1]
    }

    /// The function's coefficients, when ln γ moves with ε and t as the `path` says. This is the chain rule.
    fn along(&self, path: Jet) -> Jet {
        let [below, centre, above] = self.0;
        let slope = |of: fn(Jet) -> f64| (of(above) - of(below)) / (2.0 * STEP);
        let curvature = (above.value - 2.0 * centre.value + below.value) / (STEP * STEP);
        let value_slope = slope(|jet| jet.value);
        let crossed = slope(|jet| jet.test) * path.label + slope(|jet| jet.label) * path.test;
        Jet {
            value: centre.value,
            test: centre.test + value_slope * path.test,
            label: centre.label + value_slope * path.label,
            mixed: centre.mixed + crossed + curvature * path.test * path.label + value_slope * path.mixed,
        }
    }
}

/// Three factors of one shape, each times a large matrix that is read only once.
fn products(factors: &[Array2<f64>; 3], matrix: ArrayView2<f64>) -> Result<[Array2<f64>; 3]> {
    let rows = factors[0].nrows();
    let all = thin_product(matrix.t(), concatenate![Axis(0), factors[0], factors[1], factors[2]].t())?;
    Ok(std::array::from_fn(|index| all.t().slice(s![index * rows..(index + 1) * rows, ..]).to_owned()))
}

fn covariance(first: &ArrayRef1<f64>, second: &ArrayRef1<f64>) -> f64 {
    let count = first.len() as f64;
    (first - first.sum() / count).dot(second) / count
}
