//! A profile's limit law and outliers.
//!
//! The blocks' means M add a matrix of low rank. An outlier is a point x off the support at which
//!
//! ```text
//! diag(1/Gₐ(x)) − √N·[√πₐ M_ab √π_b]
//! ```
//!
//! is singular. Each eigenvalue of this matrix increases with x between two bands, so it has at most one root there.

use ndarray::Array2;

use super::blocks::{Block, Blocks};
use super::dyson::{BEYOND_SUPPORT, Dyson};
use super::support::{Point, Support};
use super::{block_sizes, row_average};
use crate::error::{self, Error, Result};
use crate::law::{self, Law};
use crate::linalg::{self, flat};
use crate::roots::Bracket;

/// A variance below this share of the largest row's counts as none. It would make a band a millionth as wide.
const NO_VARIANCE: f64 = 1e-12;
/// Two sums of shares that are this close are equal.
const SHARE_ROUNDING: f64 = 1e-12;
/// The accuracy of an outlier, relative to the bulk's width or to the outlier.
const OUTLIER_ACCURACY: f64 = 1e-12;

pub(super) struct Limit {
    shares: Vec<f64>,
    means: Array2<f64>,
    /// There is none if σ is constant in every pair of blocks.
    noise: Option<Noise>,
}

/// The centred entries.
struct Noise {
    /// The largest root mean square of a row, which is the unit of the equations.
    unit: f64,
    dyson: Dyson,
    support: Support,
}

impl Limit {
    pub(super) fn new(blocks: &Blocks, shares: &[f64]) -> Result<Self> {
        let deviations = blocks.0.map(Block::deviation);
        let has_noise = deviations.iter().any(|&deviation| deviation > 0.0);
        let noise = has_noise.then(|| Noise::new(&deviations, shares)).transpose()?;
        Ok(Self { shares: shares.to_vec(), means: blocks.0.map(|block| block.mean), noise })
    }

    pub(super) fn law(&self) -> Result<Law> {
        let Some(Noise { unit, dyson, support }) = &self.noise else { return Law::point_mass(0.0) };

        // At a cusp the table can need a point at which the solver fails. Without the bands, it takes other points.
        let with_bands = Law::from_equations(Dyson { bands: Some(support.bands()), ..dyson.clone() });
        with_bands.or_else(|_| Law::from_equations(dyson.clone()))?.affine(*unit, 0.0)
    }

    /// The outliers of a matrix of this size, whose blocks hold whole rows.
    pub(super) fn outliers(&self, size: usize) -> Result<Vec<f64>> {
        let unit = self.noise.as_ref().map_or(1.0, |noise| noise.unit);
        let root_size = (size.max(1) as f64).sqrt();
        let roots: Vec<f64> = block_sizes(&self.shares, size).iter().map(|&rows| (rows as f64).sqrt()).collect();
        let entry = |(a, b): (usize, usize)| roots[a] * roots[b] / root_size * (self.means[[a, b]] / unit);
        let spike = Array2::from_shape_fn(self.means.dim(), entry);

        // No eigenvalue of the spike exceeds its Frobenius norm.
        let reach = error::representable("the largest outlier", linalg::norm(flat(&spike)))?;
        let outliers = match &self.noise {
            Some(noise) => noise.outliers(&spike, reach)?,
            None => {
                let eigenvalues = linalg::eigenvalues(spike.view())?;
                let resolution = linalg::resolution(&eigenvalues);
                eigenvalues.into_iter().filter(|value| value.abs() > resolution).collect()
            }
        };
        outliers.into_iter().map(|outlier| error::representable("an outlier", unit * outlier)).collect()
    }
}

impl Noise {
    fn new(deviations: &Array2<f64>, shares: &[f64]) -> Result<Self> {
        let largest = linalg::largest_magnitude(flat(deviations));
        let row_variance = |a: usize| row_average(shares, |b| (deviations[[a, b]] / largest).powi(2));
        let unit = largest * (0..shares.len()).map(row_variance).fold(0.0, f64::max).sqrt();
        let variances = deviations.mapv(|deviation| (deviation / unit).powi(2));
        require_bounded_density(&variances, shares)?;

        let dyson = Dyson { shares: shares.to_vec(), variances, bands: None };
        Ok(Self { unit, support: Support::new(&dyson)?, dyson })
    }

    /// The outliers of a `spike` whose eigenvalues are within ±`reach`.
    fn outliers(&self, spike: &Array2<f64>, reach: f64) -> Result<Vec<f64>> {
        // The noise is symmetric in sign, so the outliers below 0 mirror those that the opposite spike has above 0.
        let mut outliers: Vec<f64> = self.positive_outliers(&-spike, reach)?.iter().map(|x| -x).collect();
        outliers.extend(self.positive_outliers(spike, reach)?);
        Ok(outliers)
    }

    fn positive_outliers(&self, spike: &Array2<f64>, reach: f64) -> Result<Vec<f64>> {
        let beyond = 2.0 * (reach + BEYOND_SUPPORT);
        let far = self.point(beyond, &vec![beyond.recip(); spike.nrows()])?;
        let gaps = self.support.gaps.iter().map(|gap| [&gap.low, &gap.high]);

        let mut outliers = Vec::new();
        for [low, high] in gaps.chain([[&self.support.top, &far]]) {
            let mut known = vec![Levels::new(low.clone(), spike)?, Levels::new(high.clone(), spike)?];
            for index in 0..spike.nrows() {
                outliers.extend(self.root(index, spike, &mut known)?);
            }
        }
        Ok(outliers)
    }

    /// The root of one eigenvalue between the `known` points, which are in ascending order. The points that it visits are
    /// added, and narrow the search for the next.
    fn root(&self, index: usize, spike: &Array2<f64>, known: &mut Vec<Levels>) -> Result<Option<f64>> {
        let place = known.partition_point(|levels| levels.eigenvalues[index] < 0.0);
        if place == 0 || place == known.len() {
            return Ok(None);
        }

        let [below, above] = [place - 1, place].map(|place| (known[place].point.x, known[place].eigenvalues[index]));
        let mut bracket = Bracket::new(below, above).along_chord();
        while let Some(x) = bracket.next(OUTLIER_ACCURACY * bracket.root().max(1.0)) {
            let place = known.partition_point(|other| other.point.x < x);
            let levels = Levels::new(self.point(x, &known[place].point.g)?, spike)?;
            bracket.update(x, levels.eigenvalues[index]);
            known.insert(place, levels);
        }
        Ok(Some(bracket.root()))
    }

    /// The solution at a point off the support. It is sought on the axis from `guess` first, which is far cheaper.
    fn point(&self, x: f64, guess: &[f64]) -> Result<Point> {
        let g = match self.dyson.real_solution(guess, x)? {
            Some(g) => g,
            None => law::solve(&self.dyson, x.into())?.iter().map(|g| g.re).collect(),
        };
        Ok(Point { x, g })
    }
}

/// The ascending eigenvalues of diag(1/Gₐ) − spike at one point.
struct Levels {
    point: Point,
    eigenvalues: Vec<f64>,
}

impl Levels {
    fn new(point: Point, spike: &Array2<f64>) -> Result<Self> {
        let mut matrix = -spike;
        matrix.diag_mut().iter_mut().zip(&point.g).for_each(|(entry, g)| *entry += g.recip());
        Ok(Self { point, eigenvalues: linalg::eigenvalues(matrix.view())? })
    }
}

/// Refuses a profile whose law may have an atom or a pole at 0.
///
/// That takes a set of rows with no variance among them, and with variance in no more columns than the set has rows. If
/// the set holds a row of block a, it lies within the blocks that have no variance with themselves or with a. So it is
/// enough that those hold fewer rows than the blocks with which a has variance.
fn require_bounded_density(variances: &Array2<f64>, shares: &[f64]) -> Result<()> {
    let is_still = |a: usize, b: usize| variances[[a, b]] < NO_VARIANCE;
    for a in (0..shares.len()).filter(|&a| is_still(a, a)) {
        let rows = row_average(shares, |b| f64::from(is_still(a, b) && is_still(b, b)));
        let columns = row_average(shares, |b| f64::from(!is_still(a, b)));
        if rows + SHARE_ROUNDING >= columns {
            return Err(Error::Unsupported {
                request: "the limit law of this profile",
                reason: "σ has no variance on a square of blocks so large that the law can have an atom or a pole at 0, \
                         as in a bipartite graph; give those blocks some variance, or use `simulate`",
            });
        }
    }
    Ok(())
}
